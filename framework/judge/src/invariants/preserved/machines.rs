//! Cluster API replaces no machine whose spec has stayed as it was.

use rollcage_core::history::{Fact, Record, Victim};
use rollcage_core::scenario::Pool;

use crate::invariants::{Check, Conclusion, Finding};
use crate::spans::Span;
use crate::state::RunState;

#[derive(Default)]
pub struct Machines(Conclusion);

impl Check for Machines {
    fn observe(&mut self, &Record { at, ref fact }: &Record, run: &RunState) {
        let (Fact::MachineCreated { machine, programs, .. }, Some(attempt)) = (fact, run.attempts.first()) else {
            return;
        };
        let (rollout, goal, pool) = (&run.scenario.rollout, &run.goal, programs.pool());
        let is_asked_for = [&goal.desired, &goal.corrected].into_iter().any(|spec| {
            spec.pool(pool) != goal.initial.pool(pool) || spec.topology_variables != goal.initial.topology_variables
        });
        // A MachineHealthCheck replaces what a fault or a mistake has broken.
        let may_be_repair = run.strikes().any(|strike| strike.victim != Victim::Driver) || rollout.correction.is_some();
        if !rollout.driver.profile().has_managers || rollout.force || is_asked_for || may_be_repair {
            return;
        }
        if rollout.node_startup_timeout.is_some() && run.was_starved(Span { from: attempt.began, to: at }) {
            self.0.undecided = Some(format!("the host was starved before {machine} was made"));
            return;
        }
        let kind = if pool == Pool::Worker { "workers" } else { "control planes" };
        let message = format!("Cluster API replaced {kind} whose spec had not changed");
        self.0.add([Finding { at, message, evidence: vec![format!("the first new one was {machine}")] }]);
    }

    fn conclude(&self, _: &RunState) -> Conclusion {
        self.0.clone()
    }
}
