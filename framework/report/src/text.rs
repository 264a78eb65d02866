//! A verdict for people to read.

use rollcage_core::history::{MachineObject, Route, WorkloadResult};
use rollcage_core::time::{SECOND, clock, seconds};
use rollcage_judge::{
    Cause, CheckResult, CheckState, FaultResult, HaltCause, Rate, Requests, Share, Status, Verdict, tally,
};

use crate::printable;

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

/// A label, and the text beside it.
type Line = (&'static str, String);

/// All but the violations and the doubts.
pub(crate) fn grounds(verdict: &Verdict) -> Vec<Line> {
    if verdict.checks.is_empty() {
        return Vec::new();
    }
    let mut lines = Vec::from_iter(verdict.remarks.iter().map(|remark| ("note", remark.clone())));
    lines.extend(verdict.faults.iter().map(fault));
    lines.extend(verdict.halt_reason.clone().map(|reason| ("halt", reason)));
    lines.extend(
        verdict.halt_reason.as_ref().and(verdict.halt_cause).map(|cause| ("cause", halt_cause(cause, verdict))),
    );
    lines.extend(verdict.cluster_api.iter().flat_map(|state| &state.machines).map(machine_object));
    lines.extend(verdict.cluster_api.iter().flat_map(|state| &state.requests_per_second).map(manager_requests));
    lines.extend((verdict.requests.sent > 0).then(|| requests(&verdict.requests)));
    lines.extend(clients(&verdict.requests));
    lines.extend(outages(verdict));
    lines.extend(verdict.workload.as_ref().map(workload));
    lines.push(timeouts(verdict));
    lines.extend(checks(&verdict.checks));
    lines
}

fn fault(fault: &FaultResult) -> Line {
    let state = match (&fault.proof, fault.fired) {
        (Some(proof), _) => format!("hit {}; {proof}", fault.struck.join(", ")),
        (None, true) => "fired, with no proof of effect".into(),
        (None, false) if fault.struck.is_empty() => "never fired".into(),
        (None, false) => "could not be put in place".into(),
    };
    ("fault", format!("{}: {state}", fault.description))
}

fn machine_object((name, object): (&String, &MachineObject)) -> Line {
    let machine = object.machine.as_deref().unwrap_or("no machine");
    let node = if object.node.is_some() { "" } else { ", no Node" };
    let domain = object.failure_domain.as_ref().map(|domain| format!(", in {domain}")).unwrap_or_default();
    ("Machine", format!("{name}: {machine}, {}, {}{node}{domain}", object.version, object.phase))
}

fn manager_requests((cluster, Rate { mean, peak }): (&&str, &Rate)) -> Line {
    ("managers", format!("{mean} requests a second to the {cluster} cluster, and {peak} at the most"))
}

fn requests(requests: &Requests) -> Line {
    let (sent, failed) = (requests.sent, tally(&requests.failed));
    let [longest, unexplained] = [requests.longest_outage_millis, requests.longest_unexplained_millis].map(seconds);
    ("requests", format!("{sent} sent; failed: {failed}; longest outage {longest}, longest unexplained {unexplained}"))
}

fn halt_cause(cause: HaltCause, verdict: &Verdict) -> String {
    match cause {
        HaltCause::Fault(index) => format!("fault {}, {}", index + 1, verdict.faults[index].description),
        HaltCause::Mistake => "the mistake in `to` that the correction takes back".into(),
    }
}

fn clients(requests: &Requests) -> Option<Line> {
    let [held, service] = [requests.longest_held_outage_millis?, requests.longest_service_outage_millis?].map(seconds);
    Some((
        "clients",
        format!("longest outage {held} on a connection held as client-go does, and {service} from a pod to a Service"),
    ))
}

/// The two routes mostly fail together, and result.json has them both.
fn outages(verdict: &Verdict) -> impl Iterator<Item = Line> {
    let share = |share: &Share| format!("{} to {}", seconds(share.millis), cause(&share.cause, verdict));
    let notable =
        verdict.requests.outages.iter().filter(|outage| outage.route == Route::New && outage.millis >= SECOND);
    notable.map(move |outage| {
        let shares = Vec::from_iter(outage.causes.iter().map(share)).join(", ");
        ("outage", format!("at {}: {shares}", clock(outage.at_millis)))
    })
}

fn workload(workload: &WorkloadResult) -> Line {
    let ending = if workload.overran { "was stopped" } else { workload.failure.as_deref().unwrap_or("exited 0") };
    ("workload", format!("{ending}; errors: {}", tally(&workload.errors)))
}

fn timeouts(verdict: &Verdict) -> Line {
    let cuts = verdict.shortened_timeouts.iter().map(|cut| format!("{} {} to {}", cut.name, cut.default, cut.used));
    let cuts = if verdict.shortened_timeouts.is_empty() { "none".into() } else { Vec::from_iter(cuts).join(", ") };
    ("timeouts", format!("a stall is {}; shortened in kubeadm: {cuts}", verdict.stall_after))
}

fn checks(checks: &[CheckResult]) -> impl Iterator<Item = Line> {
    let held = checks.iter().filter(|check| check.state == CheckState::Held);
    let held = Vec::from_iter(held.map(|check| check.invariant.name()));
    let unsettled = checks.iter().filter_map(|check| {
        let label = if check.state == CheckState::Skipped { "skipped" } else { "undecided" };
        Some((label, format!("{}: {}", check.invariant, check.reason.as_ref()?)))
    });
    (!held.is_empty()).then(|| ("held", held.join(", "))).into_iter().chain(unsettled)
}
