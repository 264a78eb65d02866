//! Which faults a sweep tries at which events, and in what order.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rollcage_core::scenario::{Event, Fault, When};
use rollcage_core::time::{Millis, SECOND};
use serde::Deserialize;
use serde_json::{Map, Value};

/// Most faults of the catalogue are over in this time.
const APART: Millis = 20 * SECOND;

#[derive(Debug, Clone, PartialEq)]
pub struct Trial {
    /// The catalogue's name for the fault.
    pub name: String,
    pub fault: Fault,
    /// Why it could have no effect.
    pub obstacle: Option<String>,
    /// When its event came in the clean run.
    pub at: Millis,
    pub may_halt: bool,
}

/// An event of the clean run.
pub struct Moment {
    pub when: When,
    pub at: Millis,
    pub voters: usize,
}

/// Each [`Entry`] by its name.
pub type Catalogue = Map<String, Value>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    #[serde(default)]
    may_halt: bool,
    at: Option<Vec<Event>>,
    #[serde(default)]
    voters: usize,
    #[serde(flatten)]
    fault: Map<String, Value>,
}

impl Trial {
    pub fn moment(&self) -> String {
        format!("{}-{}", self.fault.when.event, self.fault.when.nth)
    }

    /// Whether one of the two may halt the rollout before the other's event has come.
    fn may_forestall(&self, other: &Self) -> bool {
        (self.may_halt && self.at < other.at) || (other.may_halt && other.at < self.at)
    }

    /// Whether the later of the two waits for a restart, which the earlier may cause.
    fn may_hasten(&self, other: &Self) -> bool {
        std::cmp::max_by_key(self, other, |trial| trial.at).fault.when.event == Event::ComponentRestarted
    }
}

/// Each fault of the catalogue at each moment that its entry allows.
pub fn cross(catalogue: Catalogue, moments: &[Moment]) -> anyhow::Result<Vec<Trial>> {
    let mut trials = Vec::new();
    for (name, entry) in catalogue {
        let Entry { may_halt, at, voters, fault } = serde_json::from_value(entry)?;
        let fault: Fault = serde_json::from_value(fault.into())?;
        let fitting = moments.iter().filter(|moment| at.as_ref().is_none_or(|at| at.contains(&moment.when.event)));
        trials.extend(fitting.map(|moment| Trial {
            name: name.clone(),
            at: moment.at,
            may_halt,
            fault: Fault { when: moment.when, ..fault.clone() },
            obstacle: (moment.voters < voters).then(|| format!("it needs {voters} voting members")),
        }));
    }
    Ok(trials)
}

/// A short budget should touch many things, so each next trial is of the kind, fault and event that were tried least.
pub fn spread(mut trials: Vec<Trial>, seed: u64) -> Vec<Trial> {
    trials.shuffle(&mut StdRng::seed_from_u64(seed));
    trials.sort_by_key(|trial| !trial.may_halt);
    let (mut ordered, mut tried) = (Vec::new(), BTreeMap::<String, usize>::new());
    let aspects =
        |trial: &Trial| [trial.name.clone(), trial.fault.inject.kind().into(), trial.fault.when.event.to_string()];
    while let Some(next) =
        (0..trials.len()).min_by_key(|index| aspects(&trials[*index]).map(|aspect| tried.get(&aspect)))
    {
        let trial = trials.remove(next);
        aspects(&trial).into_iter().for_each(|aspect| *tried.entry(aspect).or_default() += 1);
        ordered.push(trial);
    }
    ordered
}

/// Puts up to `most` faults in one run, each in the first that has room. None of them comes near another, or moves its event.
///
/// `go_together` says whether a scenario may have all of some faults.
pub fn batches(trials: Vec<Trial>, most: usize, go_together: impl Fn(&[Trial]) -> bool) -> Vec<Vec<Trial>> {
    let mut batches: Vec<Vec<Trial>> = Vec::new();
    for trial in trials {
        let is_clear = |other: &Trial| {
            other.at.abs_diff(trial.at) >= APART && !trial.may_forestall(other) && !trial.may_hasten(other)
        };
        let has_room = |batch: &[Trial]| {
            batch.len() < most
                && batch.iter().all(is_clear)
                && go_together(&[batch, std::slice::from_ref(&trial)].concat())
        };
        match batches.iter_mut().find(|batch| has_room(batch)) {
            Some(batch) => batch.insert(batch.partition_point(|other| other.at < trial.at), trial),
            None => batches.push(vec![trial]),
        }
    }
    batches
}

/// Parts a batch that has not passed. The likeliest culprit goes alone. With none, neighbours are parted.
pub fn split<T>(mut batch: Vec<T>, first_unproved: Option<usize>, has_failed: bool) -> [Vec<T>; 2] {
    // A failure ends the run, so the faults that were still to come are not to blame.
    match first_unproved.map(|index| index.saturating_sub(has_failed.into())) {
        Some(suspect) => [vec![batch.remove(suspect)], batch],
        None => {
            let mut is_odd = [true, false].into_iter().cycle();
            <(Vec<T>, Vec<T>)>::into(batch.into_iter().partition(|_| is_odd.next() == Some(true)))
        }
    }
}

/// Up to `most` different pairs, each of two kinds of fault that are near enough to meet.
pub fn pairs(trials: &[Trial], most: usize, seed: u64, go_together: impl Fn(&[Trial]) -> bool) -> Vec<Vec<Trial>> {
    let meet = |(one, other): &(&Trial, &Trial)| {
        one.fault.inject.kind() != other.fault.inject.kind()
            && one.at.abs_diff(other.at) < APART
            && !one.may_forestall(other)
    };
    let all = trials.iter().enumerate().flat_map(|(index, one)| trials[..index].iter().map(move |other| (other, one)));
    let mut meeting = Vec::from_iter(all.filter(meet));
    meeting.shuffle(&mut StdRng::seed_from_u64(seed));
    let pairs = meeting.into_iter().map(|(one, other)| vec![one.clone(), other.clone()]);
    pairs.filter(|pair| go_together(pair)).take(most).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn all() -> Vec<Trial> {
        with_voters(3)
    }

    fn with_voters(voters: usize) -> Vec<Trial> {
        let moments = Event::ALL.iter().zip(0..).map(|(event, index)| Moment {
            when: When { event: *event, ..When::default() },
            at: index * 8 * SECOND,
            voters,
        });
        cross(
            serde_saphyr::from_str(include_str!("../../../../fixtures/sweep.yaml")).unwrap(),
            &Vec::from_iter(moments),
        )
        .unwrap()
    }

    #[test]
    fn a_lone_member_is_not_asked_to_hand_over_the_lead() {
        let is_hindered = |trial: &Trial| trial.name == "leader-transfer" && trial.obstacle.is_some();
        assert!(with_voters(1).iter().any(is_hindered) && all().iter().all(|trial| trial.obstacle.is_none()));
    }

    #[test]
    fn every_fault_comes_once_before_any_comes_twice_and_the_seed_decides_the_order() {
        let (names, ordered) = (BTreeSet::from_iter(all().into_iter().map(|trial| trial.name)), spread(all(), 1));
        assert_eq!(BTreeSet::from_iter(ordered[..names.len()].iter().map(|trial| trial.name.clone())), names);
        assert_eq!(BTreeSet::from_iter(ordered[..9].iter().map(|trial| trial.fault.inject.kind())).len(), 9);
        assert!(ordered.len() == all().len() && ordered == spread(all(), 1) && ordered != spread(all(), 2));
    }

    #[test]
    fn batches_hold_every_trial_once_with_none_near_another_or_after_a_halt() {
        let (ordered, mut seen) = (spread(all(), 1), Vec::new());
        let batched = batches(ordered.clone(), 4, |_| true);
        for batch in &batched {
            assert!(batch.len() <= 4 && batch.windows(2).all(|two| !two[0].may_halt && two[0].at + APART <= two[1].at));
            assert!(batch[1..].iter().all(|trial| trial.fault.when.event != Event::ComponentRestarted));
            seen.extend(batch);
        }
        assert!(seen.len() == ordered.len() && ordered.iter().all(|trial| seen.contains(&trial)));
        assert!(2 * batched.len() < ordered.len() && ordered[0].may_halt);
        assert_eq!(batches(ordered.clone(), 1, |_| true).concat(), ordered);
    }

    #[test]
    fn faults_that_no_scenario_may_have_together_share_no_run() {
        let go_together = |trials: &[Trial]| {
            !["slow-disk", "machine-paused"].iter().all(|name| trials.iter().any(|it| it.name == *name))
        };
        let groups =
            |rule: &dyn Fn(&[Trial]) -> bool| [batches(spread(all(), 1), 8, rule), pairs(&all(), 1000, 1, rule)];
        assert!(groups(&|_| true).iter().all(|groups| groups.iter().any(|group| !go_together(group))));
        assert!(groups(&go_together).concat().iter().all(|group| go_together(group)));
    }

    #[test]
    fn a_batch_is_split_where_its_run_points() {
        let parts = |first_unproved, has_failed| split(vec![0, 1, 2, 3], first_unproved, has_failed);
        assert_eq!(parts(Some(2), false), [vec![2], vec![0, 1, 3]]);
        assert_eq!(parts(Some(2), true), [vec![1], vec![0, 2, 3]]);
        assert_eq!(parts(Some(0), true), [vec![0], vec![1, 2, 3]]);
        assert_eq!(parts(None, true), [vec![0, 2], vec![1, 3]]);
    }

    #[test]
    fn pairs_differ_and_their_faults_can_meet() {
        let drawn = pairs(&all(), 50, 1, |_| true);
        let distinct = BTreeSet::from_iter(drawn.iter().map(|pair| format!("{pair:?}")));
        assert!(
            distinct.len() == 50 && drawn.iter().all(|pair| pair[0].fault.inject.kind() != pair[1].fault.inject.kind())
        );
        for mut pair in drawn {
            pair.sort_by_key(|trial| trial.at);
            assert!(pair[1].at == pair[0].at || (!pair[0].may_halt && pair[1].at < pair[0].at + APART), "{pair:?}");
        }
        assert!(pairs(&all()[..1], 5, 1, |_| true).is_empty() && pairs(&[], 5, 1, |_| true).is_empty());
    }
}
