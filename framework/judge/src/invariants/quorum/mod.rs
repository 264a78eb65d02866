//! `quorum`: no act of the rollout leaves etcd without a healthy majority.
//!
//! The acts are a change of voters, the destruction of a voter's machine, and the restart of a member beside others
//! that are down. A majority lost at any other moment is for `availability` to judge.

mod restarts;

use std::collections::BTreeMap;

use rollcage_core::history::{Fact, MachineView, MemberId, Part, Record};
use rollcage_core::time::{Millis, SECOND, clock};

use super::{Check, Conclusion, Finding};
use crate::spans::{Span, Spans};
use crate::state::{RunState, Strike};
use restarts::Restarts;

/// A member must have been seen down this long before an act, or the tool could not have known.
const FORESEEABLE: Millis = SECOND;
/// It must stay down this long after it, or it was one slow answer or an election.
const LASTING: Millis = 2 * SECOND;
/// The observer may see a member die this long before it learns of the act that killed it.
const REPORTING_LAG: Millis = 3 * SECOND;

#[derive(Default)]
pub struct Quorum {
    voters: Vec<MemberId>,
    /// From when each was first listed.
    down: BTreeMap<MemberId, Spans>,
    acts: Vec<Act>,
    restarts: Restarts,
}

struct Act {
    at: Millis,
    description: String,
    before: Vec<MemberId>,
    after: Vec<MemberId>,
    /// The members that it adds, removes or destroys.
    subjects: Vec<MemberId>,
    /// Those of them that were learners, and so have run.
    promoted: Vec<MemberId>,
}

impl Check for Quorum {
    fn observe(&mut self, &Record { at, ref fact }: &Record, run: &RunState) {
        let world = &run.world;
        self.restarts.observe(at, fact, run);
        if !matches!(fact, Fact::Members(_) | Fact::MachineDestroyed { .. } | Fact::Etcd { .. }) {
            return;
        }
        let before = self.voters.clone();
        if matches!(fact, Fact::Members(_)) {
            self.voters = world.voters().map(|voter| voter.id).collect();
        }
        let added = self.voters.iter().filter(|id| !before.contains(id));
        let promoted = added.clone().filter(|id| self.down.contains_key(id)).copied().collect();
        let (description, subjects) = match fact {
            Fact::Members(_) => {
                let added = added.map(|id| ("making a voter of", id));
                let removed = before.iter().filter(|id| !self.voters.contains(id)).map(|id| ("removing", id));
                let (phrases, ids): (Vec<_>, Vec<_>) =
                    added.chain(removed).map(|(verb, id)| (format!("{verb} {}", name(run, id)), *id)).unzip();
                (phrases.join(" and "), ids)
            }
            Fact::MachineDestroyed { machine } => {
                let voter = world.voter_of(machine).filter(|_| !run.destroyed_by_fault(machine));
                (
                    format!("destroying {machine}, which was still a voter,"),
                    voter.map(|voter| voter.id).into_iter().collect(),
                )
            }
            _ => Default::default(),
        };
        for member in &world.members {
            self.down.entry(member.id).or_default().track(at, !world.is_up(member.id));
        }
        if run.is_under_test() && !subjects.is_empty() {
            self.acts.push(Act { at, description, before, after: self.voters.clone(), subjects, promoted });
        }
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        if self.acts.is_empty() && self.restarts.by_rollout(run).next().is_none() {
            return Conclusion::skipped("the rollout changed no voter, and restarted none of several");
        }
        let findings = self.acts.iter().filter_map(|act| self.examine(act, run)).chain(self.restarts.finding(run));
        // A member whose port is silent may still vote, and a write that is acknowledged proves that it did.
        let findings = findings
            .filter(|finding| run.health.first_write_after(finding.at).is_none_or(|at| at >= finding.at + LASTING));
        // A starved member answers too late, and looks down.
        let (voided, real): (Vec<_>, Vec<_>) = findings.partition(|finding| {
            // The loss of a majority that lasts far longer than the wait for the processor is not owed to that.
            let regained = run.health.first_write_after(finding.at).unwrap_or(run.now).max(finding.at + LASTING);
            let window = Span { from: finding.at.saturating_sub(REPORTING_LAG), to: regained };
            let share = run.starvation.share_of(window);
            share > 0 && (regained - finding.at).saturating_sub(share) < LASTING
        });
        let undecided = voided.first().map(|finding| format!("the host was starved at {}", clock(finding.at)));
        Conclusion { undecided, ..Conclusion::of(real) }
    }
}

impl Act {
    /// A member that has just been promoted votes before it answers. Only a write shows that, and a fault can prevent it.
    fn may_have_voted(&self, id: &MemberId, run: &RunState) -> bool {
        let before = self.at.saturating_sub(FORESEEABLE);
        let was_struck =
            |view: &MachineView| run.was_harmed(&view.name, &[Part::Etcd], Span { from: before, to: before + 1 });
        let blocks_writes = |strike: &Strike| {
            strike.effect.hits(&[Part::Etcd, Part::ApiServer, Part::Endpoint])
                && run.harm(strike).cover(Span { from: self.at, to: self.at + LASTING }) > 0
        };
        self.promoted.contains(id)
            && !run.world.owner_of(*id).is_some_and(was_struck)
            && run.strikes().any(blocks_writes)
    }
}

impl Quorum {
    fn examine(&self, act: &Act, run: &RunState) -> Option<Finding> {
        let down_since = |id: &MemberId| {
            let span = self.down.get(id)?.around(act.at)?;
            (span.to.min(run.now) >= act.at + LASTING).then_some(span.from)
        };
        let was_down = |id: &MemberId| {
            if act.subjects.contains(id) {
                self.down
                    .get(id)
                    .and_then(|spans| spans.around(act.at))
                    .is_some_and(|span| span.from + REPORTING_LAG < act.at)
            } else {
                down_since(id).is_some_and(|since| since + FORESEEABLE <= act.at)
            }
        };
        let is_down = |id: &MemberId| match act.subjects.contains(id) {
            true => down_since(id).is_some() && !act.may_have_voted(id, run),
            false => was_down(id),
        };
        let healthy_before = act.before.iter().filter(|id| !was_down(id)).count();
        let healthy_after = act.after.iter().filter(|id| !is_down(id)).count();

        let made_it_worse = 2 * healthy_before > act.before.len() || healthy_after < healthy_before;
        (made_it_worse && 2 * healthy_after <= act.after.len()).then(|| Finding {
            at: act.at,
            message: format!("{} left {healthy_after} of {} etcd voters healthy", act.description, act.after.len()),
            evidence: (act.after.iter())
                .map(|id| match down_since(id).filter(|_| is_down(id)) {
                    Some(since) => format!("{} was down from {}", name(run, id), clock(since)),
                    None => format!("{} was healthy", name(run, id)),
                })
                .collect(),
        })
    }
}

fn name(run: &RunState, &id: &MemberId) -> String {
    run.world.owner_of(id).map_or(format!("member {id}"), |view| format!("{}'s member {id}", view.name))
}
