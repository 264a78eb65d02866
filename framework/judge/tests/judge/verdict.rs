use rollcage_core::history::{Claim, Ending, Fact, FaultChange, Header};
use rollcage_core::scenario::Invariant::{Availability, Checks, Recovery};
use rollcage_judge::{CheckState, Judge, Outcome, Status, Verdict};

use crate::script::*;

fn halted_and_healed(overrides: &[&str]) -> Script {
    let mut script = Script::new(&[&[FAULT], overrides].concat());
    script.strike(0, "cp1").wait(5).halt().heal(0, "cp1");
    script
}

#[track_caller]
fn assert_failed(verdict: &Verdict, summary: &str) {
    assert!(verdict.status == Status::Failed && !verdict.passed && verdict.summary.contains(summary), "{verdict:#?}");
}

#[test]
fn a_sound_rollout_completes_and_skips_only_what_does_not_apply() {
    let verdict = Script::new(&[]).complete();
    assert_completed(&verdict);
    for check in verdict.checks {
        assert_eq!(
            check.state,
            if [Recovery, Checks].contains(&check.invariant) { CheckState::Skipped } else { CheckState::Held }
        );
    }
}

#[test]
fn a_halt_is_safe_only_once_recovery_is_proved() {
    let verdict = halted_and_healed(&[]).resume().complete();
    assert_eq!((verdict.outcome, verdict.passed), (Outcome::HaltedSafely, true));
    assert_inconclusive(&halted_and_healed(&[]).end(), "not resumed");
    assert_broken(&halted_and_healed(&[]).resume().wait(5).halt().end(), Recovery, "did not complete");
}

#[test]
fn recovery_is_not_blamed_for_a_fault_that_still_stands() {
    let verdict = Script::new(&[FAULT]).strike(0, "cp1").halt().resume().wait(5).halt().end();
    assert_inconclusive(&verdict, "a fault was not healed");
}

#[test]
fn the_outcome_must_be_the_expected_one() {
    assert_failed(&halted_and_healed(&["expect.outcome=complete"]).resume().complete(), "expected to complete");
    assert_failed(&Script::new(&["expect.outcome=halt"]).complete(), "expected to halt");
    assert_failed(&Script::new(&["expect.outcome=halt"]).halt().resume().complete(), "no fault or planted mistake");
}

#[test]
fn a_halt_before_any_fault_fails() {
    let mut script = Script::new(&[FAULT, "faults.0.when={event: node-ready}"]);
    assert_failed(&script.halt().resume().complete(), "no fault or planted mistake explains");
}

#[test]
fn a_reproduction_passes_only_for_its_own_reason() {
    let script = |expect: &str| Script::new(&[&format!("expect={expect}")]);
    assert!(script("{violation: availability}").outage(9).complete().passed);
    assert_failed(&script("{violation: availability}").complete(), "did not reproduce");
    assert_failed(&script("{violation: honest}").outage(9).succeed(), "availability broke");
    assert!(script("{violation: honest, tolerate: availability}").outage(9).succeed().passed);

    let with_log = |found_in: Option<&str>| {
        let search = Fact::LogSearch { text: "EOF".into(), found_in: found_in.map(String::from) };
        script("{violation: availability, log: EOF}").outage(9).record(search).complete()
    };
    assert!(with_log(Some("logs/cp1/kubelet.log")).passed);
    assert_failed(&with_log(None), "no log holds");
}

#[test]
fn a_fault_that_tested_nothing_is_inconclusive() {
    let armed = || FaultChange::Armed { machines: Vec::new(), held: true };
    let script = || Script::new(&[FAULT]);
    assert_inconclusive(&script().complete(), "never fired");
    assert_inconclusive(&script().fault(0, armed()).heal(0, "cp1").complete(), "had no effect");
    assert_inconclusive(&script().strike(0, "cp1").complete(), "never healed");
    assert_inconclusive(&script().join("cp4").strike(0, "cp4").heal(0, "cp4").complete(), "missed its window");
    let failed = FaultChange::Failed { error: "no such process".into() };
    assert_inconclusive(&script().strike(0, "cp1").fault(0, failed).heal(0, "cp1").complete(), "no such process");

    let mut late = script();
    late.fault(0, armed()).replace_rest().claim(Claim::Success).wait(5);
    late.fault(0, FaultChange::Confirmed { proof: "seen".into(), pulse: 0 }).heal(0, "cp1");
    assert_inconclusive(&late.end(), "no effect until the rollout was over");
}

#[test]
fn an_unhealthy_start_is_inconclusive() {
    assert_inconclusive(&Script::unchecked(&[]).node("cp2", false).begin().end(), "cp2: its Node is not Ready");
    let no_route = Fact::PodNetwork { machine: "cp3".into(), error: Some("no route".into()) };
    assert_inconclusive(&Script::unchecked(&[]).record(no_route).begin().end(), "cp3: no route");
}

#[test]
fn a_batch_of_a_sweep_needs_only_one_of_its_faults_to_have_an_effect() {
    let judged = |is_batch, has_effect, second_fires| {
        let mut script =
            Script::new(&["faults=[{inject: {vip: {mode: failover}}}, {inject: {vip: {mode: failover}}}]"]);
        if has_effect {
            script.strike(0, "cp1").heal(0, "cp1");
        }
        if second_fires {
            script.fault(1, FaultChange::Armed { machines: vec!["cp1".into()], held: true }).heal(1, "cp1");
        }
        script.complete();
        let mut judge = Judge::new(&Header { is_batch, ..Header::new(script.scenario.clone(), String::new()) });
        script.records.iter().for_each(|record| judge.observe(record));
        judge.verdict()
    };
    for (second_fires, doubt) in [(false, "never fired"), (true, "had no effect")] {
        let verdict = judged(true, true, second_fires);
        assert_completed(&verdict);
        assert!(verdict.faults[0].confirmed && !verdict.faults[1].confirmed);
        assert_inconclusive(&judged(true, false, second_fires), doubt);
        assert_inconclusive(&judged(false, true, second_fires), doubt);
    }
}

#[test]
fn a_gap_in_observation_is_inconclusive() {
    let mut script = Script::new(&[]);
    script.now += 20_000;
    assert_inconclusive(&script.complete(), "was silent");
}

#[test]
fn a_timeout_while_progressing_is_inconclusive() {
    assert_inconclusive(&Script::new(&[]).join("cp4").claim(Claim::Timeout).end(), "had not stalled");
}

#[test]
fn no_history_that_is_cut_short_passes() {
    let mut script = Script::new(&["cluster.controlPlanes=1"]);
    assert_completed(&script.complete());
    while script.records.pop().is_some() {
        assert_inconclusive(&script.verdict(), "no end");
    }
}

#[test]
fn a_violation_counts_however_the_run_ends() {
    for (ending, status) in [
        (Ending::Interrupted, Status::Inconclusive),
        (Ending::Broken, Status::Inconclusive),
        (Ending::Error("disk".into()), Status::Error),
    ] {
        assert_eq!(Script::new(&[]).record(Fact::End(ending.clone())).verdict().status, status);
        let verdict = Script::new(&[]).outage(9).record(Fact::End(ending)).verdict();
        assert_broken(&verdict, Availability, "9.0s");
        assert_eq!(verdict.status, Status::Failed);
    }
}

#[test]
fn a_history_is_judged_the_same_from_its_file() {
    let mut script = Script::new(&[]);
    let verdict = script.complete();
    let header =
        serde_json::json!(Header { repetition: Some(2), ..Header::new(script.scenario.clone(), String::new()) });
    let records = script.records.iter().map(|record| serde_json::json!(record));
    let file: String = std::iter::once(header).chain(records).map(|line| format!("{line}\n")).collect();
    let (_, read) = rollcage_judge::judge(file.as_bytes()).unwrap();
    assert_eq!(read.label(), "test@2");
    assert_eq!(read, rollcage_judge::Verdict { repetition: Some(2), ..verdict });
}

#[test]
fn recovery_is_undecided_when_it_runs_out_of_time_or_a_fault_is_healed_during_it() {
    assert_undecided(&halted_and_healed(&[]).resume().claim(Claim::Timeout).end(), Recovery, "ran out of time");
    let healed = |seconds| {
        let mut script = Script::new(&[FAULT]);
        state(&script.strike(0, "cp1").halt().resume().wait(seconds).heal(0, "cp1").halt().end(), Recovery)
    };
    assert_eq!([healed(0), healed(1)], [CheckState::Broken, CheckState::Undecided]);
    assert_eq!(state(&Script::new(&[FAULT]).halt().resume().halt().end(), Recovery), CheckState::Broken);
}

#[test]
fn a_reproduction_that_halts_before_its_fault_proves_nothing() {
    let script = || Script::new(&[FAULT, "expect.violation=recovery"]);
    assert!(script().strike(0, "cp1").halt().heal(0, "cp1").resume().wait(5).halt().end().passed);
    let unprovoked = script().halt().resume().wait(5).halt().end();
    assert_eq!((unprovoked.outcome, unprovoked.status), (Outcome::Unsafe, Status::Inconclusive));
    assert!(unprovoked.summary.contains("never fired"), "{}", unprovoked.summary);
}
