//! A verdict for people to read.

use rollcage_core::history::Route;
use rollcage_core::time::{SECOND, clock, seconds};
use rollcage_judge::{Cause, CheckState, Status, Verdict, tally};

/// Replaces whatever a terminal would obey or XML forbids. All text that leaves Rollcage for either passes here.
pub fn printable(text: &str) -> String {
    let is_unsafe = |c: char| (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(is_unsafe, "\u{fffd}")
}

pub fn headline(verdict: &Verdict) -> String {
    let status = verdict.status.name().to_uppercase();
    printable(&format!(
        "{status} {} ({}, {:.0}s): {}",
        verdict.label(),
        verdict.outcome.name(),
        verdict.seconds,
        verdict.summary
    ))
}

/// The worst status, and the counts in a sentence. With no verdict at all, nothing is proved.
pub fn overall(verdicts: &[Verdict]) -> (Status, String) {
    let count = |status| verdicts.iter().filter(|verdict| verdict.status == status).count();
    let mut parts = vec![format!("{} of {} passed", count(Status::Passed), verdicts.len())];
    for (status, words) in
        [(Status::Failed, "failed"), (Status::Error, "could not run"), (Status::Inconclusive, "proved nothing")]
    {
        parts.extend((count(status) > 0).then(|| format!("{} {words}", count(status))));
    }
    (verdicts.iter().map(|verdict| verdict.status).max().unwrap_or(Status::Inconclusive), parts.join(", ") + ".")
}

fn cause(cause: &Cause, verdict: &Verdict) -> String {
    match cause {
        Cause::Fault(index) => format!("fault {}, {}", index + 1, verdict.faults[*index].kind),
        Cause::StarvedHost => "a starved host".into(),
        Cause::Step(Some(step)) => format!("the step \"{step}\""),
        Cause::Step(None) => "the rollout".into(),
    }
}

/// The grounds for the verdict, one labelled line for each.
pub fn details(verdict: &Verdict) -> String {
    let mut lines = grounds(verdict);
    for violation in &verdict.violations {
        let step = violation.after_step.as_ref().map(|step| format!(", after \"{step}\"")).unwrap_or_default();
        let moment = clock(violation.at_millis);
        lines.push(("BROKEN", format!("{} at {moment}{step}: {}", violation.invariant, violation.message)));
        lines.extend(violation.evidence.iter().map(|evidence| ("", format!("- {evidence}"))));
    }
    lines.extend(verdict.doubts.iter().map(|doubt| ("doubt", doubt.clone())));
    let indented = |(label, text): (&str, String)| format!("  {label:<10} {}\n", text.replace('\n', "\n             "));
    printable(&lines.into_iter().map(indented).collect::<String>())
}

/// All but the violations and the doubts.
pub(crate) fn grounds(verdict: &Verdict) -> Vec<(&'static str, String)> {
    let mut lines = Vec::new();
    if verdict.checks.is_empty() {
        return lines;
    }
    let mut line = |label, text| lines.push((label, text));
    verdict.remarks.iter().for_each(|remark| line("note", remark.clone()));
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
    for (name, object) in verdict.cluster_api.iter().flat_map(|state| &state.machines) {
        let machine = object.machine.as_deref().unwrap_or("no machine");
        let node = if object.node.is_some() { "" } else { ", no Node" };
        line("Machine", format!("{name}: {machine}, {}, {}{node}", object.version, object.phase));
    }
    let requests = &verdict.requests;
    if requests.sent > 0 {
        let failed = tally(&requests.failed);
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
    // The two routes mostly fail together, and result.json has them both.
    for outage in requests.outages.iter().filter(|outage| outage.route == Route::New && outage.millis >= SECOND) {
        let causes: Vec<_> = outage
            .causes
            .iter()
            .map(|share| format!("{} to {}", seconds(share.millis), cause(&share.cause, verdict)))
            .collect();
        line("outage", format!("at {}: {}", clock(outage.at_millis), causes.join(", ")));
    }
    if let Some(workload) = &verdict.workload {
        let ending = if workload.overran { "was stopped" } else { workload.failure.as_deref().unwrap_or("exited 0") };
        line("workload", format!("{ending}; errors: {}", tally(&workload.errors)));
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
    lines
}
