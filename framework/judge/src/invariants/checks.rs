//! `checks`: the user's own checks pass. Each is its own judge of what it can bear, so no fault excuses a failure.

use rollcage_core::history::{Fact, Record};
use rollcage_core::scenario::{Moment, UserCheck};
use rollcage_core::time::{Millis, clock, seconds};

use super::{Check, Conclusion, Finding};
use crate::spans::{OPEN, Span};
use crate::state::{Attempt, RunState};
use crate::verdict::UserCheckResult;

/// The tries that the history has, in order.
#[derive(Default)]
pub struct Checks(Vec<Try>);

struct Try {
    index: usize,
    moment: Moment,
    span: Span,
    error: Option<String>,
}

impl Check for Checks {
    fn observe(&mut self, &Record { at, ref fact }: &Record, _: &RunState) {
        if let Fact::Check { index, moment, start, error } = fact {
            self.0.push(Try {
                index: *index,
                moment: *moment,
                span: Span { from: at.min(*start), to: at },
                error: error.clone(),
            });
        }
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        let mut all = Conclusion::skipped("the scenario has none");
        for (index, check) in run.scenario.checks.iter().enumerate() {
            let own = self.of_one(index, check, run);
            let quoted =
                own.findings.iter().flat_map(|finding| [&finding.message].into_iter().chain(&finding.evidence));
            let (state, reason) = own.state();
            let detail = reason.unwrap_or_else(|| Vec::from_iter(quoted.cloned()).join("\n"));
            all.user_checks.push(UserCheckResult { name: check.name.to_string(), state, detail });
            all.skipped = all.skipped.and(own.skipped);
            all = all.and(own);
        }
        all
    }
}

impl Checks {
    fn of_one(&self, index: usize, check: &UserCheck, run: &RunState) -> Conclusion {
        let tries =
            |moment| Vec::from_iter(self.0.iter().filter(|tried| (tried.index, tried.moment) == (index, moment)));
        if let Some(error) = tries(Moment::Before).iter().find_map(|tried| tried.error.as_ref()) {
            return Conclusion::undecided(format!("`{}` failed before the rollout: {error}", check.name));
        }
        let has_completed = run.attempts.last().is_some_and(Attempt::succeeded);
        let due = Vec::from_iter(
            Moment::ALL.iter().filter(|moment| check.is_due(**moment) && (**moment != Moment::End || has_completed)),
        );
        let mut conclusion = match due.iter().find(|moment| tries(***moment).is_empty()) {
            Some(moment) => Conclusion::undecided(format!("`{}` was not made at `{moment}`", check.name)),
            None if check.is_due(Moment::End) && !has_completed && !check.is_due(Moment::Throughout) => {
                Conclusion::skipped("the rollout did not complete")
            }
            None => Conclusion::default(),
        };
        let limit = check.max_outage.map(|limit| limit.millis());
        for (outage, error) in outages(&tries(Moment::Throughout), run.finish.unwrap_or(run.now)) {
            if limit.is_some_and(|limit| outage.length() <= limit) {
                continue;
            }
            let beyond_doubt = outage.length() - run.starvation.share_of(outage);
            if beyond_doubt <= limit.unwrap_or(outage.length() / 2) && beyond_doubt < outage.length() {
                conclusion.undecided =
                    Some(format!("the host was starved while `{}` failed at {}", check.name, clock(outage.from)));
                continue;
            }
            let allowed = check.max_outage.map(|limit| format!(", and the limit is {limit}")).unwrap_or_default();
            conclusion.findings.push(finding(
                check,
                outage.from,
                &format!("for {}{allowed}", seconds(outage.length())),
                error,
            ));
            break;
        }
        let at_end = tries(Moment::End).into_iter().filter_map(|tried| Some((tried.span.from, tried.error.as_ref()?)));
        conclusion.findings.extend(at_end.map(|(at, error)| finding(check, at, "at the end", error)));
        conclusion
    }
}

/// Each runs from the start of a try that failed to the start of the next that passed.
fn outages<'a>(tries: &[&'a Try], end: Millis) -> Vec<(Span, &'a String)> {
    let outage = |(position, tried): (usize, &&'a Try)| {
        let recovered =
            tries[position..].iter().find(|later| later.error.is_none()).map_or(OPEN, |later| later.span.from);
        Some((Span { from: tried.span.from, to: recovered.min(end).max(tried.span.to) }, tried.error.as_ref()?))
    };
    tries.iter().enumerate().filter_map(outage).collect()
}

fn finding(check: &UserCheck, at: Millis, when: &str, error: &str) -> Finding {
    Finding {
        at,
        message: format!("the check `{}` failed {when}", check.name),
        evidence: error.lines().map(String::from).collect(),
    }
}
