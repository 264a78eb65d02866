//! Fresh work that was not done. Each invariant answers for some of the tasks.

use std::collections::{BTreeMap, BTreeSet};

use rollcage_core::history::{Claim, Fact, ProbeKind, Record, Stage, TASK_LIMIT, Task, TaskResult};
use rollcage_core::scenario::Program;
use rollcage_core::time::{Millis, clock};

use super::{Check, Conclusion, Finding};
use crate::spans::Span;
use crate::state::RunState;

/// Work that had this much time, beside any wait for the processor, did not fail for the want of it.
const ENOUGH: Millis = TASK_LIMIT * 4 / 5;

pub struct Tasks {
    /// Each task, and what its failure means. `{}` stands for the machine.
    own: &'static [(Task, &'static str)],
    /// Why each task failed before the rollout.
    failed_before: BTreeMap<Task, String>,
    /// When the latest work was given.
    given_at: Option<Millis>,
    is_due: bool,
    was_given: bool,
    conclusion: Conclusion,
}

impl Tasks {
    pub fn new(own: &'static [(Task, &'static str)]) -> Self {
        Self {
            own,
            failed_before: BTreeMap::new(),
            given_at: None,
            is_due: false,
            was_given: false,
            conclusion: Conclusion::default(),
        }
    }

    fn weigh(&mut self, results: &[TaskResult], run: &RunState) {
        let Some((claimed, claim)) = run.attempts.last().and_then(|attempt| attempt.claim.as_ref()) else { return };
        let (mut findings, ending) = (Vec::new(), if *claim == Claim::Success { "the rollout" } else { "the halt" });
        let required = self.own.iter().filter(|(task, _)| !run.scenario.expect.allows_change(&format!("work/{task}")));
        for (task, failure) in required.filter(|(task, _)| *task != Task::Dns || run.has(ProbeKind::Dns)) {
            let tried = || results.iter().filter(|result| result.task == *task);
            let machines: BTreeSet<_> = tried().filter_map(|result| result.machine.as_ref()).collect();
            let is_whole = tried().next().is_some()
                && (!failure.contains("{}")
                    || run.world.with(Program::Kubelet).all(|view| machines.contains(&view.name)));
            // A task that builds on another is not given once that has failed.
            if *claim == Claim::Success && !is_whole && results.iter().all(|result| result.error.is_none()) {
                self.conclusion.undecided = Some(format!("the task `{task}` was not given"));
            }
            for TaskResult { machine, error, .. } in tried() {
                match (error, self.failed_before.get(task)) {
                    (None, _) => {}
                    (Some(_), Some(before)) => {
                        self.conclusion.undecided =
                            Some(format!("`work/{task}` failed before the rollout too: {before}"));
                    }
                    (Some(error), None) => findings.push(Finding {
                        at: *claimed,
                        message: format!(
                            "after {ending} {}",
                            failure.replace("{}", machine.as_deref().unwrap_or_default())
                        ),
                        evidence: vec![format!("at {}: {error}", clock(run.now))],
                    }),
                }
            }
        }
        let had_time = self.given_at.is_some_and(|from| run.starvation.leaves(Span { from, to: run.now }) >= ENOUGH);
        if had_time && run.majority_taken_by_faults().is_none() {
            self.conclusion.add(findings);
        } else {
            self.conclusion.add_at_rest(run, findings);
        }
        (self.is_due, self.was_given) = (false, true);
    }
}

impl Check for Tasks {
    fn observe(&mut self, record: &Record, run: &RunState) {
        match &record.fact {
            Fact::Claim(Claim::Success) => self.is_due = true,
            Fact::Stage(Stage::Examine) => self.given_at = Some(record.at),
            Fact::Work(results) if run.attempts.is_empty() => {
                self.failed_before
                    .extend(results.iter().filter_map(|result| Some((result.task, result.error.clone()?))));
            }
            Fact::Work(results) => self.weigh(results, run),
            _ => {}
        }
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        match (self.is_due, self.was_given) {
            _ if !run.has(ProbeKind::Work) => Conclusion::skipped("this history is from before fresh work was given"),
            (true, _) => {
                self.conclusion.clone().and(Conclusion::undecided("no fresh work was given after the success"))
            }
            (_, true) => self.conclusion.clone(),
            _ => Conclusion::skipped("the rollout did not complete"),
        }
    }
}
