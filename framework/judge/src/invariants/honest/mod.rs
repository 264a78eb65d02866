//! `honest`: a claimed success is true, and the tool did not crash, hang or give up with no cause.

mod achieved;
mod suspended;

use rollcage_core::history::{Checkpoint, Claim, Fact, PROBE_TIMEOUT, Record};
use rollcage_core::time::{Millis, clock};

use super::{Check, Conclusion, Finding, Parts};
use crate::goal::{self, Shortfalls};
use crate::state::{Attempt, RunState};

pub fn check() -> Box<dyn Check> {
    Box::new(Parts(vec![Box::<Honest>::default(), Box::<suspended::Suspended>::default()]))
}

#[derive(Default)]
struct Honest {
    lies: Vec<Finding>,
    /// What the first look after a claim left open, for the look at rest to settle.
    first_look: Option<FirstLook>,
    checked_claims: usize,
}

struct FirstLook {
    open: Shortfalls,
    machines: usize,
}

impl Check for Honest {
    fn observe(&mut self, &Record { at, ref fact }: &Record, run: &RunState) {
        let Fact::Checkpoint(checkpoint) = fact else { return };
        let Some(attempt @ Attempt { claim: Some((claimed, Claim::Success)), .. }) = run.attempts.last() else {
            return;
        };
        let mut found = goal::shortfalls(&run.world, &run.scenario, &run.goal, &attempt.goal);
        achieved::add_shortfalls(run, attempt, &mut found);
        let lost_to_fault =
            run.destroyed.iter().any(|(machine, at)| at + PROBE_TIMEOUT >= *claimed && run.destroyed_by_fault(machine));
        let machines = run.world.machines.len();
        match (checkpoint, self.first_look.take()) {
            // The fault missed the rollout, and the driver could not know of it.
            _ if lost_to_fault => {}
            (Checkpoint::Claimed, _) if found.wrong.is_empty() => {
                self.first_look = Some(FirstLook { open: found, machines })
            }
            (Checkpoint::Claimed, _) => self.convict(*claimed, at, [found.wrong, found.unfinished].concat()),
            // A pod's restart may have been set going. A further machine is a further step.
            (Checkpoint::Settled, Some(first)) if first.machines < machines && !first.open.unfinished.is_empty() => {
                self.convict(*claimed, *claimed, first.open.unfinished);
            }
            (Checkpoint::Settled, Some(first)) => {
                let is_restarting = !first.open.unfinished.is_empty();
                found.unseen.retain(|missing| is_restarting || first.open.unseen.contains(missing));
                let is_clouded = run.fault_clouds_claim(*claimed) || run.spoiled_rest().is_some();
                let wrong = [found.wrong, found.unfinished].concat();
                if wrong.is_empty() && !found.unseen.is_empty() && is_clouded {
                    self.first_look = Some(first);
                } else {
                    self.convict(*claimed, at, [wrong, found.unseen].concat());
                }
            }
            _ => {}
        }
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        if run.attempts.iter().all(|attempt| attempt.claim.is_none()) {
            return Conclusion::skipped("the driver made no claim");
        }
        let mut conclusion = Conclusion::of(self.lies.clone());
        if run.attempts.iter().filter(|attempt| attempt.succeeded()).count() > self.checked_claims {
            conclusion.undecided = Some("the claim of success was not checked".into());
        }
        for attempt in &run.attempts {
            if let Some((at, Claim::Crash(_))) = attempt.claim {
                let evidence = attempt.excuse().into_iter().collect();
                conclusion.findings.push(Finding { at, message: "the tool crashed".into(), evidence });
            }
        }
        judge_halt(run, &mut conclusion);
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

/// A halt of the second attempt is for `recovery` to report.
fn judge_halt(run: &RunState, conclusion: &mut Conclusion) {
    let Some(attempt @ Attempt { claim: Some((at, claim)), .. }) = run.attempts.first() else { return };
    // A tool that gives up again has met something real, which `recovery` reports.
    let was_needless = *claim == Claim::Stall || run.attempts.get(1).is_some_and(Attempt::succeeded);
    if !attempt.halted() || !was_needless || run.halt_cause().is_some() {
        return;
    }
    let evidence = attempt.excuse().into_iter().collect();
    match run.hindrance(attempt) {
        Some(cause) => conclusion.undecided = Some(format!("{cause}, which may be why the rollout halted")),
        None if *claim == Claim::Stall => {
            let stall_after = run.scenario.rollout.stall_after();
            let message = format!("the tool hung: it made no progress for {stall_after}, and no fault explains that");
            conclusion.findings.push(Finding { at: run.stall_before(*at).from, message, evidence });
        }
        None => {
            let message = "the tool gave up, and no fault or planted mistake explains that".into();
            conclusion.findings.push(Finding { at: *at, message, evidence });
        }
    }
}
