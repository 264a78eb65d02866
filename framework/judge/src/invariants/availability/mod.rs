//! `availability`: failures at the endpoint and of a Service that no fault explains stay within `expect`.

mod excuses;
mod service;

use std::collections::BTreeMap;

use rollcage_core::history::{ErrorKind, Fact, HELD_IDLE, HELD_PING_TIMEOUT, ProbeResult, Record, Route};
use rollcage_core::time::{Millis, Period, clock, seconds};

use super::{Check, Conclusion, Finding};
use crate::spans::{Span, Spans};
use crate::state::RunState;
use crate::verdict::{Cause, Outage, Requests, Share};
use excuses::{Excuses, stale_through_host};

pub struct Availability {
    /// Each request's span and error, for the routes through the endpoint.
    requests: BTreeMap<Route, Vec<(Span, Option<ErrorKind>)>>,
    /// When some API server answered directly.
    servers_up: Spans,
    excuses: Excuses,
    service: service::Service,
    dns: service::Service,
}

impl Default for Availability {
    fn default() -> Self {
        let (requests, servers_up, excuses, service) = Default::default();
        Self { requests, servers_up, excuses, service, dns: service::Service::dns() }
    }
}

/// One outage, with the part that no fault explains, and the part of that which the host cannot have caused either.
struct Lapse<'a> {
    route: &'a Route,
    span: Span,
    unexplained: Millis,
    beyond_doubt: Millis,
}

impl Check for Availability {
    fn observe(&mut self, record: &Record, run: &RunState) {
        self.service.observe(record, run);
        self.dns.observe(record, run);
        if !run.is_under_test() {
            return;
        }
        self.excuses.observe(record, run);
        let Fact::Probe(probe) = &record.fact else { return };
        if let Route::Server(_) = probe.route {
            self.servers_up.track(record.at, run.world.live().any(|view| view.serving));
        } else {
            let error = if let ProbeResult::Failed(kind) = probe.result { Some(kind) } else { None };
            let span = Span { from: probe.start.min(record.at), to: record.at };
            self.requests.entry(probe.route.clone()).or_default().push((span, error));
        }
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        if self.requests.is_empty() {
            return Conclusion::skipped("no request was sent after a healthy start");
        }
        let excuses = self.excuses.spans(run);
        let up_to = |last| excuses.iter().filter(|(fault, _)| *fault <= last).map(|(_, span)| *span).collect::<Spans>();
        let (excused, excused_in_turn) = (up_to(usize::MAX), Vec::from_iter((0..run.faults.len()).map(up_to)));
        let (mut conclusion, mut totals) = (Conclusion::default(), Requests::default());
        let (mut unexplained_failures, mut all) = (Vec::new(), Vec::new());
        for (route, requests) in &self.requests {
            let lapse = |span: Span| {
                let unexplained = span.length() - excused.cover(span);
                Lapse {
                    route,
                    span,
                    unexplained,
                    beyond_doubt: unexplained.saturating_sub(run.starvation.share_of(span)),
                }
            };
            let lapses: Vec<_> = outages(requests).iter().map(lapse).collect();
            let longest = lapses.iter().map(|lapse| lapse.span.length()).max().unwrap_or_default();
            if *route == Route::Held {
                totals.longest_held_outage_millis = Some(longest);
                all.extend(lapses);
                continue;
            }
            totals.sent += requests.len();
            for (span, kind) in requests.iter().filter_map(|(span, error)| Some((*span, (*error)?))) {
                *totals.failed.entry(kind).or_default() += 1;
                // A refusal can come within the millisecond.
                let span = Span { to: span.to + 1, ..span };
                unexplained_failures.extend((excused.cover(span) == 0).then_some(span));
            }
            totals.outages.extend(lapses.iter().map(|lapse| assign(route, lapse.span, &excused_in_turn, run)));
            totals.longest_outage_millis = totals.longest_outage_millis.max(longest);
            let unexplained = || lapses.iter().map(|lapse| lapse.unexplained);
            totals.longest_unexplained_millis = unexplained().fold(totals.longest_unexplained_millis, Millis::max);
            totals.unexplained_downtime_millis = totals.unexplained_downtime_millis.max(unexplained().sum());
            all.extend(lapses);
        }
        unexplained_failures.sort_unstable();
        totals.outages.sort_by_key(|outage| outage.at_millis);
        totals.unexplained_failures = unexplained_failures.len();
        totals.longest_service_outage_millis = self.service.longest(run);
        totals.longest_dns_outage_millis = self.dns.longest(run);

        self.judge_longest(&all, run, &mut conclusion);
        judge_downtime(&all, run, &mut conclusion);
        let api_down = all.iter().filter(|lapse| *lapse.route == Route::New).map(|lapse| lapse.span).collect();
        let mut conclusion = conclusion.and(self.judge_services(&api_down, &excused, run));
        judge_count(run, &unexplained_failures, &totals, &mut conclusion);
        judge_workload(run, &mut conclusion);
        Conclusion { requests: Some(totals), ..conclusion }
    }
}

/// Many outages that are each within the limit still add up.
fn judge_downtime(lapses: &[Lapse<'_>], run: &RunState, conclusion: &mut Conclusion) {
    let limit = run.goal.max_downtime;
    for route in [Route::New, Route::Reused] {
        let own = || lapses.iter().filter(|lapse| *lapse.route == route && lapse.unexplained > 0);
        let total: Millis = own().map(|lapse| lapse.unexplained).sum();
        let Some(first) = own().next().filter(|_| total > limit.millis() && conclusion.findings.is_empty()) else {
            continue;
        };
        if own().map(|lapse| lapse.beyond_doubt).sum::<Millis>() <= limit.millis() {
            conclusion.undecided.get_or_insert("the host was starved during the outages".into());
            continue;
        }
        let message =
            format!("{route} failed for {} in all that no fault explains, and the limit is {limit}", seconds(total));
        let evidence = vec![format!("there were {} outages, the first at {}", own().count(), clock(first.span.from))];
        conclusion.findings.push(Finding { at: first.span.from, message, evidence });
    }
}

fn judge_count(run: &RunState, unexplained: &[Span], totals: &Requests, conclusion: &mut Conclusion) {
    let Some(limit) = run.scenario.expect.max_failed_requests.filter(|limit| unexplained.len() > *limit) else {
        return;
    };
    let beyond_doubt = unexplained.iter().filter(|span| 2 * run.starvation.share_of(**span) < span.length()).count();
    if beyond_doubt > limit {
        let message = format!("{beyond_doubt} requests failed that no fault explains, and the limit is {limit}");
        let evidence = vec![format!("all failures: {}", tally(&totals.failed))];
        conclusion.findings.push(Finding { at: unexplained[limit].from, message, evidence });
    } else {
        conclusion.undecided = Some("the host was starved while requests failed".into());
    }
}

/// The user's client is its own judge of what it can bear, so no fault excuses its failure.
fn judge_workload(run: &RunState, conclusion: &mut Conclusion) {
    let (Some(from), Some((to, result))) = (run.workload_started, &run.workload) else { return };
    let Some(failure) = &result.failure else { return };
    // One stall of the host is enough to fail a client that bears no error.
    if run.starvation.was_late(Span { from, to: *to }) || run.was_starved(Span { from, to: *to }) {
        conclusion.undecided = Some(format!("the workload {failure}, and the host was starved while it ran"));
    } else {
        let evidence = vec![format!("the errors in workload.log: {}", tally(&result.errors))];
        conclusion.findings.push(Finding { at: *to, message: format!("the workload {failure}"), evidence });
    }
}

/// Shares an outage out: to the faults that excuse it, in order, then to a starved host, then to the rollout.
///
/// `excused` has, for each fault, what it and those before it excuse.
fn assign(route: &Route, outage: Span, excused: &[Spans], run: &RunState) -> Outage {
    let (mut causes, mut assigned) = (Vec::new(), 0);
    for (fault, so_far) in excused.iter().enumerate() {
        let covered = so_far.cover(outage);
        causes.push(Share { cause: Cause::Fault(fault), millis: covered - assigned });
        assigned = covered;
    }
    let step = run.step_before(outage.from).map(String::from);
    let left = outage.length() - assigned;
    let starved = run.starvation.share_of(outage).min(left);
    causes.push(Share { cause: Cause::StarvedHost, millis: starved });
    causes.push(Share { cause: Cause::Step(step), millis: left - starved });
    causes.retain(|share| share.millis > 0);
    Outage { route: route.clone(), at_millis: outage.from, millis: outage.length(), causes }
}

/// client-go takes a while to notice that a silent connection is lost, which no rollout can help.
fn limit_of(route: &Route, run: &RunState) -> Period {
    let notice = if *route == Route::Held { HELD_IDLE + HELD_PING_TIMEOUT } else { 0 };
    Period::from_millis(run.scenario.expect.max_outage.millis() + notice)
}

impl Availability {
    fn judge_services(&self, api_down: &Spans, excused: &Spans, run: &RunState) -> Conclusion {
        let judge =
            |stale: &Spans| self.service.conclude(api_down, stale, run).and(self.dns.conclude(api_down, stale, run));
        let stale = self.excuses.stale_endpoints(excused, run);
        let is_hosts_doing = || judge(&stale.iter().chain(stale_through_host(run)).collect()).findings.is_empty();
        let conclusion = judge(&stale);
        match conclusion.findings.first().filter(|_| is_hosts_doing()) {
            Some(Finding { at, .. }) => Conclusion::undecided(format!(
                "the host was starved, which moved the endpoint before a Service failed at {}",
                clock(*at)
            )),
            None => conclusion,
        }
    }

    /// The host voids an outage that would be within the limit without it.
    fn judge_longest(&self, lapses: &[Lapse<'_>], run: &RunState, conclusion: &mut Conclusion) {
        let limit = |lapse: &Lapse<'_>| limit_of(lapse.route, run).millis();
        let too_long = lapses.iter().filter(|lapse| lapse.unexplained > limit(lapse));
        let (real, voided): (Vec<_>, Vec<_>) = too_long.partition(|lapse| lapse.beyond_doubt > limit(lapse));
        if let Some(lapse) = voided.first() {
            conclusion.undecided =
                Some(format!("the host was starved during the outage at {}", clock(lapse.span.from)));
        }
        let worst = real.into_iter().max_by_key(|lapse| lapse.unexplained - limit(lapse));
        conclusion.findings.extend(worst.map(|lapse| self.describe(lapse, run)));
    }

    fn describe(&self, &Lapse { route, span: outage, unexplained, .. }: &Lapse<'_>, run: &RunState) -> Finding {
        let mut kinds = BTreeMap::new();
        let during = self.requests[route].iter().filter(|(span, _)| (outage.from..outage.to).contains(&span.from));
        during.filter_map(|(_, error)| *error).for_each(|kind| *kinds.entry(kind).or_default() += 1);
        let limit = limit_of(route, run);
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
