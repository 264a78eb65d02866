//! Which faults a sweep tries at which events, and in what order.

use std::collections::BTreeMap;

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rollcage_core::scenario::{Event, Fault, When};
use serde_json::{Map, Value};

#[derive(Debug, Clone, PartialEq)]
pub struct Trial {
    /// The catalogue's name for the fault.
    pub name: String,
    pub fault: Fault,
}

impl Trial {
    pub fn moment(&self) -> String {
        format!("{}-{}", self.fault.when.event, self.fault.when.nth)
    }
}

/// Each fault of the catalogue at each moment at which it can have an effect.
pub fn cross(catalogue: &str, moments: &[When]) -> anyhow::Result<Vec<Trial>> {
    let mut trials = Vec::new();
    for (name, mut entry) in serde_saphyr::from_str::<Map<String, Value>>(catalogue)? {
        let events = entry.as_object_mut().and_then(|fields| fields.remove("at"));
        let events: Option<Vec<Event>> = events.map(serde_json::from_value).transpose()?;
        let fault: Fault = serde_json::from_value(entry)?;
        let fitting = moments.iter().filter(|when| events.as_ref().is_none_or(|events| events.contains(&when.event)));
        trials.extend(fitting.map(|when| Trial { name: name.clone(), fault: Fault { when: *when, ..fault.clone() } }));
    }
    Ok(trials)
}

/// A short budget should touch many things, so each next trial is of the kind, fault and event that were tried least.
pub fn spread(mut trials: Vec<Trial>, seed: u64) -> Vec<Trial> {
    trials.shuffle(&mut StdRng::seed_from_u64(seed));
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

/// Up to `most` different pairs, each of two kinds of fault.
pub fn pairs(trials: &[Trial], most: usize, seed: u64) -> Vec<Vec<Trial>> {
    let (mut random, mut drawn) = (StdRng::seed_from_u64(seed), Vec::new());
    for _ in 0..if trials.is_empty() { 0 } else { 20 * most } {
        let mut pair = [(); 2].map(|()| random.random_range(0..trials.len()));
        pair.sort();
        let differs = trials[pair[0]].fault.inject.kind() != trials[pair[1]].fault.inject.kind();
        drawn.extend((differs && drawn.len() < most && !drawn.contains(&pair)).then_some(pair));
    }
    drawn.into_iter().map(|pair| pair.map(|index| trials[index].clone()).into()).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn all() -> Vec<Trial> {
        let moments: Vec<_> = Event::ALL.iter().map(|event| When { event: *event, ..When::default() }).collect();
        cross(include_str!("../../../../fixtures/sweep.yaml"), &moments).unwrap()
    }

    #[test]
    fn every_fault_comes_once_before_any_comes_twice_and_the_seed_decides_the_order() {
        let (names, ordered) = (BTreeSet::from_iter(all().into_iter().map(|trial| trial.name)), spread(all(), 1));
        assert_eq!(BTreeSet::from_iter(ordered[..names.len()].iter().map(|trial| trial.name.clone())), names);
        assert_eq!(BTreeSet::from_iter(ordered[..9].iter().map(|trial| trial.fault.inject.kind())).len(), 9);
        assert!(ordered.len() == all().len() && ordered == spread(all(), 1) && ordered != spread(all(), 2));
    }

    #[test]
    fn pairs_differ() {
        let drawn = pairs(&all(), 50, 1);
        let distinct = BTreeSet::from_iter(drawn.iter().map(|pair| format!("{pair:?}")));
        assert!(
            distinct.len() == 50 && drawn.iter().all(|pair| pair[0].fault.inject.kind() != pair[1].fault.inject.kind())
        );
        assert!(pairs(&all()[..1], 5, 1).is_empty() && pairs(&[], 5, 1).is_empty());
    }
}
