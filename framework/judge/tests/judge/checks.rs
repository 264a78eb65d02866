use rollcage_core::history::{Claim, Fact};
use rollcage_core::scenario::Invariant::Checks;
use rollcage_core::scenario::Moment::{self, *};

use crate::script::*;

fn tried(script: &mut Script, moment: Moment, error: Option<&str>) {
    script.record(Fact::Check { index: 0, moment, start: script.now, error: error.map(String::from) });
}

fn begun(fields: &str, error: Option<&str>) -> Script {
    let mut script = Script::unchecked(&[&format!("checks=[{{name: shop, command: [probe], {fields}}}]")]);
    tried(&mut script, Before, error);
    script.begin();
    script
}

fn failing_for(seconds: u64, fields: &str) -> Script {
    let mut script = begun(fields, None);
    tried(&mut script, Throughout, Some("status 503"));
    tried(script.wait(seconds), Throughout, None);
    script
}

#[test]
fn one_that_fails_at_the_end_is_quoted_and_one_that_was_not_made_proves_nothing() {
    let ending = |tries: &[Option<&str>]| {
        let mut script = begun("", None);
        script.replace_rest().claim(Claim::Success);
        tries.iter().for_each(|error| tried(&mut script, End, *error));
        script.end()
    };
    assert_completed(&ending(&[None]));
    assert_eq!(assert_broken(&ending(&[Some("0 orders")]), Checks, "`shop` failed at the end").evidence, ["0 orders"]);
    assert_inconclusive(&ending(&[]), "`shop` was not made at `end`");
}

#[test]
fn one_that_fails_before_the_rollout_says_nothing_of_it() {
    assert_inconclusive(&begun("at: before", Some("no such host")).complete(), "failed before the rollout");
}

#[test]
fn one_that_runs_throughout_may_fail_only_as_long_as_it_says() {
    assert_broken(&failing_for(1, "at: throughout").complete(), Checks, "failed for 1.0s");
    assert_completed(&failing_for(5, "at: throughout, maxOutage: 5s").complete());
    assert_broken(&failing_for(6, "at: throughout, maxOutage: 5s").complete(), Checks, "the limit is 5s");
}

#[test]
fn a_run_that_was_paused_never_passes() {
    assert_inconclusive(&Script::new(&[]).record(Fact::Paused).complete(), "the run was paused");
}
