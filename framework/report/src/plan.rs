//! What a scenario would do, for `run --dry-run`.

use rollcage_core::history::ShortenedTimeout;
use rollcage_core::scenario::Scenario;

use crate::printable;

pub fn plan(scenario: &Scenario, shortened: &[ShortenedTimeout], remarks: &[String]) -> String {
    let (rollout, expect) = (&scenario.rollout, &scenario.expect);
    let list = |words: Vec<String>| words.join(", ");
    let mut lines = vec![
        ("cluster", format!("{}, behind a {} endpoint", scenario.initial(), scenario.cluster.endpoint)),
        (
            "rollout",
            format!("{} to {}{}", rollout.driver, scenario.desired(), if rollout.force { ", forced" } else { "" }),
        ),
    ];
    if !rollout.command.is_empty() {
        lines.push(("command", format!("{:?}", Vec::from_iter(rollout.command.iter().map(|word| &**word)))));
    }
    if !rollout.via.is_empty() {
        lines.push(("via", list(rollout.via.iter().map(ToString::to_string).collect())));
    }
    lines.extend(remarks.iter().map(|remark| ("note", remark.clone())));
    if !rollout.disable.is_empty() {
        lines.push(("disabled", list(rollout.disable.iter().map(ToString::to_string).collect())));
    }
    for fault in &scenario.faults {
        lines.push(("fault", format!("at {}: {} on {}, {}", fault.when, fault.inject, fault.target(), fault.until)));
    }
    if let Some(workload) = &scenario.workload {
        let words: Vec<_> = workload.command.iter().map(|word| &**word).collect();
        lines.push(("workload", format!("at {}: {words:?}", workload.when)));
    }
    for words in &scenario.cluster.setup {
        lines.push(("setup", format!("{:?}", Vec::from_iter(words.iter().map(|word| &**word)))));
    }
    for check in &scenario.checks {
        lines.push(("check", format!("{}: {}", check.name, list(check.at.iter().map(ToString::to_string).collect()))));
    }
    if rollout.correction.is_some() {
        lines.push(("correction", scenario.corrected().to_string()));
    }
    lines.push(("timeouts", format!("{} for the rollout, and a stall is {}", rollout.timeout, rollout.stall_after())));
    if !shortened.is_empty() {
        lines.push((
            "shortened",
            list(shortened.iter().map(|cut| format!("{} {} to {}", cut.name, cut.default, cut.used)).collect()),
        ));
    }
    lines.push(match expect.violation.as_slice() {
        [] => (
            "expect",
            format!("{}, with no unexplained outage over {}", scenario.expected_outcome(), expect.max_outage),
        ),
        broken => ("expect", format!("a violation of {}", list(broken.iter().map(ToString::to_string).collect()))),
    });
    let lines: String = lines.into_iter().map(|(label, text)| format!("  {label:<10} {text}\n")).collect();
    printable(&format!("{}\n{lines}", scenario.name))
}
