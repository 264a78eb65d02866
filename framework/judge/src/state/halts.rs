//! What a halt is blamed on.

use rollcage_core::history::Claim;
use rollcage_core::time::{Millis, SECOND};

use super::harm::LAG;
use super::{Attempt, RunState, Strike};
use crate::spans::Span;
use crate::verdict::HaltCause;

/// A tool may take this long to give up over harm that has passed, as its request has a timeout.
const PATIENCE: Millis = 60 * SECOND;
/// Steps that were under way still end in this time. A later one shows that the tool had got over the harm.
const MOMENTUM: Millis = 15 * SECOND;
/// No timeout is shorter, so a tool that gives up sooner has not been waiting for anything.
const SHORTEST_WAIT: Millis = SECOND;
/// How a shell says that a command does not exist, or cannot be run.
const NOT_RUNNABLE: [i32; 2] = [126, 127];

impl RunState {
    /// Why the first attempt halted, if it did and anything explains it.
    pub fn halt_cause(&self) -> Option<HaltCause> {
        let attempt = self.attempts.first().filter(|attempt| attempt.halted())?;
        let is_typo = attempt.exit_status.is_some_and(|status| NOT_RUNNABLE.contains(&status));
        let commands = [&self.goal.desired, &self.goal.corrected].map(|spec| &spec.machine.pre_kubeadm_commands);
        let strike = self.strikes().filter(|strike| !is_typo && self.explains(strike, attempt)).max_by_key(|strike| {
            // Of several, the one whose harm lasted longest into the halt, and then the latest.
            (self.harm(strike).iter().next_back().map(|span| span.to), strike.span.from)
        });
        let is_mistaken = self.scenario.rollout.correction.is_some() && (!is_typo || commands[0] != commands[1]);
        strike.map(|strike| HaltCause::Fault(strike.fault)).or(is_mistaken.then_some(HaltCause::Mistake))
    }

    fn explains(&self, strike: &Strike, attempt: &Attempt) -> bool {
        let (Some((halted, claim)), harm) = (&attempt.claim, self.harm(strike)) else { return false };
        if *claim == Claim::Stall {
            let stall = self.stall_before(*halted);
            return self.had_fault_during(stall) && 4 * harm.cover(stall) >= stall.length();
        }
        let advanced = attempt.progress.advanced_at();
        harm.iter()
            .filter(|span| span.from <= halted + LAG && strike.span.from <= *halted)
            .any(|span| span.to.saturating_add(PATIENCE) >= *halted && span.to.saturating_add(MOMENTUM) >= advanced)
    }

    pub fn stall_before(&self, stopped: Millis) -> Span {
        Span { from: stopped.saturating_sub(self.scenario.rollout.stall_after().millis()), to: stopped }
    }

    /// What, other than the tool itself, may have kept an attempt from getting further.
    pub fn hindrance(&self, attempt: &Attempt) -> Option<String> {
        let (ended, _) = *attempt.claim.as_ref()?;
        let stuck_since = attempt.progress.advanced_at().min(ended.saturating_sub(MOMENTUM)).max(attempt.began);
        let stuck = Span { from: stuck_since, to: ended };
        let starved = stuck.length() >= SHORTEST_WAIT && self.was_starved(stuck);
        starved.then(|| "the host was starved".into()).or_else(|| self.tight_limit(ended))
    }
}
