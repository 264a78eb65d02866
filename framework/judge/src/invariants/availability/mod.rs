//! `availability`: failures at the endpoint that no fault explains stay within `expect`.

mod excuses;

use std::collections::BTreeMap;

use rollcage_core::history::{ErrorKind, Fact, ProbeResult, Record, Route};
use rollcage_core::time::{Millis, clock, seconds};

use super::{Check, Conclusion, Finding};
use crate::spans::{Span, Spans};
use crate::story::Story;
use crate::{Cause, Outage, Requests, Share};
use excuses::Excuses;

#[derive(Default)]
pub struct Availability {
    /// Each request's span and error, for the two routes through the endpoint.
    requests: BTreeMap<Route, Vec<(Span, Option<ErrorKind>)>>,
    /// When some API server answered directly.
    servers_up: Spans,
    excuses: Excuses,
}

impl Check for Availability {
    fn observe(&mut self, record: &Record, story: &Story) {
        if !story.is_under_test() {
            return;
        }
        self.excuses.observe(record, story);
        let Fact::Probe(probe) = &record.fact else { return };
        if let Route::Server(_) = probe.route {
            self.servers_up.track(record.at, story.world.live().any(|view| view.serving));
        } else {
            let error = if let ProbeResult::Failed(kind) = probe.result { Some(kind) } else { None };
            let span = Span { from: probe.start.min(record.at), to: record.at };
            self.requests.entry(probe.route.clone()).or_default().push((span, error));
        }
    }

    fn conclude(&self, story: &Story) -> Conclusion {
        if self.requests.is_empty() {
            return Conclusion::skipped("no request was sent after a healthy start");
        }
        let (expect, excuses) = (&story.scenario.expect, self.excuses.spans(story));
        let up_to = |last| excuses.iter().filter(|(fault, _)| *fault <= last).map(|(_, span)| *span).collect::<Spans>();
        let (excused, excused_in_turn) = (up_to(usize::MAX), Vec::from_iter((0..story.faults.len()).map(up_to)));
        let (mut conclusion, mut totals, mut too_long) = (Conclusion::default(), Requests::default(), Vec::new());
        let mut unexplained_failures = Vec::new();
        for (route, requests) in &self.requests {
            totals.sent += requests.len();
            for (span, kind) in requests.iter().filter_map(|(span, error)| Some((*span, (*error)?))) {
                *totals.failed.entry(kind).or_default() += 1;
                // A refusal can come within the millisecond.
                let span = Span { to: span.to + 1, ..span };
                if excused.cover(span) == 0 {
                    unexplained_failures.push(span);
                }
            }
            for outage in outages(requests).iter() {
                let unexplained = outage.length() - excused.cover(outage);
                totals.outages.push(assign(route, outage, &excused_in_turn, story));
                totals.longest_outage_millis = totals.longest_outage_millis.max(outage.length());
                totals.longest_unexplained_millis = totals.longest_unexplained_millis.max(unexplained);
                if unexplained > expect.max_outage.millis() {
                    too_long.push((unexplained, outage, route));
                }
            }
        }
        unexplained_failures.sort_unstable();
        totals.outages.sort_by_key(|outage| outage.at_millis);
        totals.unexplained_failures = unexplained_failures.len();

        // Starvation voids an outage that would be within the limit without it.
        let (voided, real): (Vec<_>, Vec<_>) = too_long.into_iter().partition(|(unexplained, outage, _)| {
            unexplained.saturating_sub(story.host_share(*outage)) <= expect.max_outage.millis()
        });
        if let Some((_, outage, _)) = voided.first() {
            conclusion.undecided = Some(format!("the host was starved during the outage at {}", clock(outage.from)));
        }
        if let Some(&(unexplained, outage, route)) = real.iter().max_by_key(|(unexplained, ..)| *unexplained) {
            conclusion.findings.push(self.describe(route, outage, unexplained, story));
        }

        judge_count(story, &unexplained_failures, &totals, &mut conclusion);
        judge_workload(story, &mut conclusion);
        Conclusion { requests: Some(totals), ..conclusion }
    }
}

fn judge_count(story: &Story, unexplained: &[Span], totals: &Requests, conclusion: &mut Conclusion) {
    let Some(limit) = story.scenario.expect.max_failed_requests.filter(|limit| unexplained.len() > *limit) else {
        return;
    };
    let beyond_doubt = unexplained.iter().filter(|span| story.starvation().cover(**span) == 0).count();
    if beyond_doubt > limit {
        let message = format!("{beyond_doubt} requests failed that no fault explains, and the limit is {limit}");
        let evidence = vec![format!("all failures: {}", tally(&totals.failed))];
        conclusion.findings.push(Finding { at: unexplained[limit].from, message, evidence });
    } else {
        conclusion.undecided = Some("the host was starved while requests failed".into());
    }
}

/// The user's client is its own judge of what it can bear, so no fault excuses its failure.
fn judge_workload(story: &Story, conclusion: &mut Conclusion) {
    let (Some(from), Some((to, result))) = (story.workload_started, &story.workload) else { return };
    let Some(failure) = &result.failure else { return };
    if story.starvation().cover(Span { from, to: *to }) > 0 {
        conclusion.undecided = Some(format!("the workload {failure}, and the host was starved while it ran"));
    } else {
        let evidence = vec![format!("the errors in workload.log: {}", tally(&result.errors))];
        conclusion.findings.push(Finding { at: *to, message: format!("the workload {failure}"), evidence });
    }
}

/// Shares an outage out: to the faults that excuse it, in order, then to a starved host, then to the rollout.
///
/// `excused` has, for each fault, what it and those before it excuse.
fn assign(route: &Route, outage: Span, excused: &[Spans], story: &Story) -> Outage {
    let (mut causes, mut assigned) = (Vec::new(), 0);
    for (fault, so_far) in excused.iter().enumerate() {
        let covered = so_far.cover(outage);
        causes.push(Share { cause: Cause::Fault(fault), millis: covered - assigned });
        assigned = covered;
    }
    let step = story.step_before(outage.from).map(String::from);
    let left = outage.length() - assigned;
    let starved = story.host_share(outage).min(left);
    causes.push(Share { cause: Cause::StarvedHost, millis: starved });
    causes.push(Share { cause: Cause::Step(step), millis: left - starved });
    causes.retain(|share| share.millis > 0);
    Outage { route: route.clone(), at_millis: outage.from, millis: outage.length(), causes }
}

impl Availability {
    fn describe(&self, route: &Route, outage: Span, unexplained: Millis, story: &Story) -> Finding {
        let mut kinds = BTreeMap::new();
        let during = self.requests[route].iter().filter(|(span, _)| (outage.from..outage.to).contains(&span.from));
        during.filter_map(|(_, error)| *error).for_each(|kind| *kinds.entry(kind).or_default() += 1);
        let limit = story.scenario.expect.max_outage;
        Finding {
            at: outage.from,
            message: format!(
                "{route} failed for {} that no fault explains, and the limit is {limit}",
                seconds(unexplained)
            ),
            evidence: vec![
                format!("from {} to {} no request succeeded: {}", clock(outage.from), clock(outage.to), tally(&kinds)),
                format!(
                    "some API server answered directly for {} of that time",
                    seconds(self.servers_up.cover(outage))
                ),
            ],
        }
    }
}

/// An outage runs from the start of a failed request until a request that began no earlier succeeds.
fn outages(requests: &[(Span, Option<ErrorKind>)]) -> Spans {
    let mut latest_first = requests.to_vec();
    latest_first.sort_unstable_by_key(|(span, _)| std::cmp::Reverse(span.from));
    let mut recovered = requests.iter().map(|(span, _)| span.to).max().unwrap_or_default();
    let outage = |(span, error): (Span, Option<ErrorKind>)| {
        if error.is_none() {
            recovered = recovered.min(span.to);
        }
        error.map(|_| Span { from: span.from, to: recovered })
    };
    latest_first.into_iter().filter_map(outage).collect()
}

/// Counts by kind, as in `3 timeout, 1 dropped`.
pub fn tally(kinds: &BTreeMap<impl std::fmt::Display, usize>) -> String {
    let counts: Vec<_> = kinds.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    if counts.is_empty() { "none".into() } else { counts.join(", ") }
}
