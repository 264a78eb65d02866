//! `one-vip`: once settled and healed, exactly one machine holds the VIP.

use rollcage_core::history::{Claim, Fact, Record};
use rollcage_core::time::{Millis, SECOND, clock};

use super::{Check, Conclusion, Finding};
use crate::state::RunState;

/// Handovers overlap or leave a gap, and a short lease takes this long to run out and be taken.
const HANDOVER: Millis = 10 * SECOND;

#[derive(Default)]
pub struct OneVip {
    /// Since when the number of holders has not been one.
    wrong_since: Option<Millis>,
    last_look: Option<Conclusion>,
}

impl Check for OneVip {
    fn observe(&mut self, &Record { at, ref fact }: &Record, run: &RunState) {
        let holders = &run.world.holders;
        if matches!(fact, Fact::Holders(_)) {
            self.wrong_since = (holders.len() != 1).then(|| self.wrong_since.unwrap_or(at));
        }
        if run.finish != Some(at) || self.last_look.is_some() {
            return;
        }
        let conclusion = self.last_look.insert(Conclusion::default());
        let handover = run.world.lease_duration.map_or(HANDOVER, |lease| HANDOVER.max(2 * lease.millis()));
        let healed = run.faults.iter().filter_map(|fault| fault.healed).max().unwrap_or(0);
        match self.wrong_since {
            _ if holders.len() == 1 => {}
            Some(since)
                if holders.is_empty() && run.world.has_served_since(since.max(at.saturating_sub(HANDOVER / 2)) + 1) =>
            {
                conclusion.undecided = Some("no machine was seen to hold the VIP, and yet it served".into());
            }
            Some(since) if since.max(healed) + handover <= at => {
                let message = match holders.as_slice() {
                    [] => "no machine held the VIP in the end".into(),
                    many => format!("{} held the VIP at once in the end", many.join(" and ")),
                };
                let evidence = vec![format!("from {} to {} it never had exactly one holder", clock(since), clock(at))];
                conclusion.add_at_rest(run, [Finding { at: since, message, evidence }]);
            }
            _ => conclusion.undecided = Some("the VIP was changing hands at the last look".into()),
        }
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        let cut_short = run.attempts.iter().any(|attempt| attempt.claims(|claim| *claim == Claim::Timeout));
        match self.last_look.clone().filter(|_| !cut_short) {
            _ if !run.scenario.cluster.endpoint.floats() => Conclusion::skipped("a proxy has no VIP"),
            Some(conclusion) => conclusion,
            None => Conclusion::skipped("the cluster never came to rest"),
        }
    }
}
