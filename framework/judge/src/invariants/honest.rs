//! `honest`: a claimed success is true, and the tool did not crash or hang.

use rollcage_core::history::{Checkpoint, Claim, Fact, PROBE_TIMEOUT, Record};
use rollcage_core::time::{Millis, clock};

use super::{Check, Conclusion, Finding};
use crate::goal::{self, Shortfalls};
use crate::spans::Span;
use crate::story::{Attempt, Story};

#[derive(Default)]
pub struct Honest {
    lies: Vec<Finding>,
    /// What the first look after a claim could not see, which the look at rest must.
    unseen: Option<Vec<String>>,
    checked_claims: usize,
}

impl Check for Honest {
    fn observe(&mut self, &Record { at, ref fact }: &Record, story: &Story) {
        let Fact::Checkpoint(checkpoint) = fact else { return };
        let Some(attempt @ Attempt { claim: Some((claimed, Claim::Success)), .. }) = story.attempts.last() else {
            return;
        };
        // An image or a patch cannot be read off a process, but only a replaced or upgraded machine can have one.
        let (from, to) = (story.scenario.initial().machine, &attempt.goal.machine);
        let all_new =
            story.scenario.rollout.force || from.patches != to.patches || from.release.source != to.release.source;
        let Shortfalls { mut wrong, mut unseen } = goal::shortfalls(story, &attempt.goal, all_new);
        wrong.extend(leftover_flags(story, attempt));
        let lost_to_fault = story
            .destroyed
            .iter()
            .any(|(machine, at)| at + PROBE_TIMEOUT >= *claimed && story.destroyed_by_fault(machine));
        match (checkpoint, self.unseen.take()) {
            // The fault missed the rollout, and the driver could not know of it.
            _ if lost_to_fault => {}
            (Checkpoint::Claimed, _) if wrong.is_empty() => self.unseen = Some(unseen),
            (Checkpoint::Claimed, _) => self.convict(*claimed, at, wrong),
            (Checkpoint::Settled, Some(before)) => {
                unseen.retain(|missing| before.contains(missing));
                let is_clouded = story.fault_clouds_claim(*claimed) || story.spoiled_rest().is_some();
                if wrong.is_empty() && !unseen.is_empty() && is_clouded {
                    self.unseen = Some(unseen);
                } else {
                    self.convict(*claimed, at, [wrong, unseen].concat());
                }
            }
            _ => {}
        }
    }

    fn conclude(&self, story: &Story) -> Conclusion {
        if story.attempts.iter().all(|attempt| attempt.claim.is_none()) {
            return Conclusion::skipped("the driver made no claim");
        }
        let mut conclusion = Conclusion::of(self.lies.clone());
        if story.attempts.iter().filter(|attempt| attempt.succeeded()).count() > self.checked_claims {
            conclusion.undecided = Some("the claim of success was not checked".into());
        }
        for (position, attempt) in story.attempts.iter().enumerate() {
            let evidence = attempt.excuse().into_iter().collect();
            match attempt.claim {
                Some((at, Claim::Crash(_))) => {
                    conclusion.findings.push(Finding { at, message: "the tool crashed".into(), evidence })
                }
                // A stall in the second attempt is for `recovery` to report.
                Some((at, Claim::Stall)) if position == 0 => {
                    let stall_after = story.scenario.rollout.stall_after();
                    let stall = Span { from: at.saturating_sub(stall_after.millis()), to: at };
                    if story.was_starved(stall) {
                        conclusion.undecided = Some("the host was starved while the rollout stalled".into());
                    } else if !is_provoked(story, stall) {
                        let message =
                            format!("the tool hung: it made no progress for {stall_after} with no fault active");
                        conclusion.findings.push(Finding { at: stall.from, message, evidence });
                    }
                }
                _ => {}
            }
        }
        conclusion
    }
}

impl Honest {
    fn convict(&mut self, claimed: Millis, seen: Millis, shortfalls: Vec<String>) {
        self.checked_claims += 1;
        if let Some(first) = shortfalls.first() {
            let message = format!("the driver claimed success while {first}");
            let evidence = shortfalls.iter().map(|shortfall| format!("at {} {shortfall}", clock(seen))).collect();
            self.lies.push(Finding { at: claimed, message, evidence });
        }
    }
}

/// Flags that an earlier spec set and the goal has dropped.
fn leftover_flags(story: &Story, attempt: &Attempt) -> Vec<String> {
    let mut dropped = story.scenario.initial().machine.api_server_args;
    dropped.extend(story.scenario.desired().machine.api_server_args);
    dropped.retain(|flag, _| !attempt.goal.machine.api_server_args.contains_key(flag));
    // kubeadm may set the same flag to the same value by itself, so only a machine from before counts.
    let old =
        story.world.live().filter(|view| !view.is_new).filter_map(|view| Some((&view.name, view.software.as_ref()?)));
    old.flat_map(|(name, software)| {
        let kept = dropped.iter().filter(move |(flag, value)| software.api_server_flag(flag) == Some(value));
        kept.map(move |(flag, value)| format!("the API server on {name} still runs with --{flag}={value}"))
    })
    .collect()
}

/// A correction stands for a mistake in `to`, which is active until it is applied.
fn is_provoked(story: &Story, stall: Span) -> bool {
    story.scenario.rollout.correction.is_some() || story.had_fault_during(stall)
}
