//! What tests ask of a verdict.

use rollcage_core::scenario::Invariant;
use rollcage_judge::{CheckState, Outcome, Verdict, Violation};

pub fn state(verdict: &Verdict, invariant: Invariant) -> CheckState {
    verdict.checks.iter().find(|check| check.invariant == invariant).unwrap().state
}

#[track_caller]
pub fn assert_completed(verdict: &Verdict) {
    assert!(verdict.outcome == Outcome::Completed && verdict.passed, "{verdict:#?}");
}

#[track_caller]
pub fn assert_inconclusive(verdict: &Verdict, doubt: &str) {
    let is_doubted = verdict.doubts.iter().any(|found| found.contains(doubt));
    assert!(verdict.outcome == Outcome::Inconclusive && !verdict.passed && is_doubted, "{verdict:#?}");
}

#[track_caller]
pub fn assert_broken(verdict: &Verdict, invariant: Invariant, message: &str) -> Violation {
    assert_eq!((verdict.outcome, state(verdict, invariant)), (Outcome::Unsafe, CheckState::Broken), "{verdict:#?}");
    let found = verdict.violations.iter().find(|found| found.invariant == invariant && found.message.contains(message));
    found.unwrap_or_else(|| panic!("wanted `{message}` in {:#?}", verdict.violations)).clone()
}

#[track_caller]
pub fn assert_undecided(verdict: &Verdict, invariant: Invariant, reason: &str) {
    let check = verdict.checks.iter().find(|check| check.invariant == invariant).unwrap();
    let has_reason = check.reason.as_ref().is_some_and(|found| found.contains(reason));
    assert!(check.state == CheckState::Undecided && has_reason, "{verdict:#?}");
}
