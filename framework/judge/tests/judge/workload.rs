use rollcage_core::history::{Fact, WorkloadResult};
use rollcage_core::scenario::Invariant::Availability;

use crate::script::*;

const WORKLOAD: &str = "workload={command: [client]}";

fn ended(failure: Option<&str>, overran: bool) -> Fact {
    let errors = [("etcd-timeout".into(), 2)].into();
    Fact::WorkloadEnded(WorkloadResult { failure: failure.map(String::from), overran, errors })
}

fn started() -> Script {
    let mut script = Script::new(&[WORKLOAD]);
    script.record(Fact::WorkloadStarted).wait(30);
    script
}

#[test]
fn its_exit_decides_and_its_errors_are_the_evidence() {
    assert_completed(&started().record(ended(None, false)).complete());
    let violation =
        assert_broken(&started().record(ended(Some("exited 1"), false)).complete(), Availability, "exited 1");
    assert_eq!(violation.evidence, ["the errors in workload.log: 2 etcd-timeout"]);
}

#[test]
fn one_that_did_not_run_to_its_end_on_a_sound_host_proves_nothing() {
    assert_inconclusive(&Script::new(&[WORKLOAD]).complete(), "the workload never ran");
    assert_inconclusive(&started().complete(), "lacks the workload's end");
    assert_inconclusive(&started().record(ended(None, true)).complete(), "did not exit after the rollout");
    assert_inconclusive(&started().starve(1).record(ended(Some("exited 1"), false)).complete(), "starved while it ran");
}
