//! A verdict for people to read.

use std::fmt::Write;

use rollcage_core::time::{clock, seconds};
use rollcage_judge::{CheckState, Status, Verdict};

/// Replaces whatever a terminal would obey or XML forbids. All text that leaves Rollcage for either passes here.
pub fn printable(text: &str) -> String {
    let is_unsafe = |c: char| (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(is_unsafe, "\u{fffd}")
}

pub fn headline(verdict: &Verdict) -> String {
    let status = match verdict.status {
        Status::Passed => "PASSED",
        Status::Failed => "FAILED",
        Status::Inconclusive => "INCONCLUSIVE",
        Status::Error => "ERROR",
    };
    printable(&format!(
        "{status} {} ({}, {:.0}s): {}",
        verdict.name,
        verdict.outcome.name(),
        verdict.seconds,
        verdict.summary
    ))
}

/// The grounds for the verdict, one labelled line for each.
pub fn details(verdict: &Verdict) -> String {
    let mut out = String::new();
    let mut line = |label: &str, text: String| {
        let _ = writeln!(out, "  {label:<10} {}", text.replace('\n', "\n             "));
    };
    for fault in &verdict.faults {
        let state = match (&fault.proof, fault.fired) {
            (Some(proof), _) => format!("hit {}; {proof}", fault.struck.join(", ")),
            (None, true) => "fired, with no proof of effect".into(),
            (None, false) => "never fired".into(),
        };
        line("fault", format!("{}: {state}", fault.description));
    }
    if let Some(reason) = &verdict.halt_reason {
        line("halt", reason.clone());
    }
    let requests = &verdict.requests;
    if requests.sent > 0 {
        let kinds: Vec<_> = requests.failed.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        let failed = if kinds.is_empty() { "none".into() } else { kinds.join(", ") };
        let (longest, unexplained) =
            (seconds(requests.longest_outage_millis), seconds(requests.longest_unexplained_millis));
        line(
            "requests",
            format!(
                "{} sent; failed: {failed}; longest outage {longest}, longest unexplained {unexplained}",
                requests.sent
            ),
        );
    }
    let shortened = verdict
        .shortened_timeouts
        .iter()
        .map(|timeout| format!("{} {} to {}", timeout.name, timeout.default, timeout.used));
    let shortened = shortened.collect::<Vec<_>>().join(", ");
    line(
        "timeouts",
        format!(
            "a stall is {}; shortened in kubeadm: {}",
            verdict.stall_after,
            if shortened.is_empty() { "none" } else { &shortened }
        ),
    );

    let held: Vec<_> = verdict
        .checks
        .iter()
        .filter(|check| check.state == CheckState::Held)
        .map(|check| check.invariant.name())
        .collect();
    if !held.is_empty() {
        line("held", held.join(", "));
    }
    for check in &verdict.checks {
        if let Some(reason) = &check.reason {
            line(
                if check.state == CheckState::Skipped { "skipped" } else { "undecided" },
                format!("{}: {reason}", check.invariant),
            );
        }
    }
    for violation in &verdict.violations {
        let step = violation.after_step.as_ref().map(|step| format!(", after \"{step}\"")).unwrap_or_default();
        line(
            "BROKEN",
            format!("{} at {}{step}: {}", violation.invariant, clock(violation.at_millis), violation.message),
        );
        violation.evidence.iter().for_each(|evidence| line("", format!("- {evidence}")));
    }
    verdict.doubts.iter().for_each(|doubt| line("doubt", doubt.clone()));
    printable(&out)
}
