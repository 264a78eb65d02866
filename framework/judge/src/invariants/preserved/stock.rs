//! Compares the stock that was taken after a rollout with that from before it.

use std::collections::BTreeMap;

use rollcage_core::history::{Claim, Fact, ProbeKind, Record, Stock};
use rollcage_core::time::Millis;

use super::kubectl::Orders;
use super::settings;
use crate::invariants::{Check, Conclusion, Finding};
use crate::state::{Attempt, RunState};

const MOST_EVIDENCE: usize = 12;

#[derive(Default)]
pub struct Stocks {
    first: Option<Stock>,
    is_due: bool,
    conclusion: Conclusion,
}

/// One thing that is not as it was.
pub struct Difference {
    /// As `expect.changes` would list it.
    pub name: String,
    /// Differences with the same summary make one finding.
    pub summary: String,
    pub detail: String,
}

impl Check for Stocks {
    fn observe(&mut self, record: &Record, run: &RunState) {
        match (&record.fact, run.attempts.last(), &self.first) {
            (Fact::Claim(Claim::Success), ..) => self.is_due = true,
            (Fact::Stock(stock), None, _) => self.first = Some(Stock::clone(stock)),
            (Fact::Stock(after), Some(attempt @ Attempt { claim: Some((claimed, _)), .. }), Some(before)) => {
                let mut found = objects(before, after, run, attempt);
                found.extend(settings::differences(before, after, run, attempt));
                // A halt may leave a node drained.
                let mut unready: Vec<_> = workloads(before, after).filter(|_| attempt.succeeded()).collect();
                for differences in [&mut found, &mut unready] {
                    differences.retain(|difference| !run.scenario.expect.allows_change(&difference.name));
                }
                if let Some(unseen) = before.unseen.iter().chain(&after.unseen).next() {
                    self.conclusion.undecided = Some(format!("the stock is not whole: {unseen}"));
                }
                // Only readiness is a matter of time.
                self.conclusion.add(findings(found, *claimed));
                self.conclusion.add_at_rest(run, findings(unready, *claimed));
                self.is_due = false;
            }
            _ => {}
        }
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        match self.is_due && run.has(ProbeKind::Stock) {
            true => {
                self.conclusion.clone().and(Conclusion::undecided("no stock was taken before and after the rollout"))
            }
            false => self.conclusion.clone(),
        }
    }
}

fn findings(differences: Vec<Difference>, at: Millis) -> impl Iterator<Item = Finding> {
    let mut groups = BTreeMap::<String, Vec<String>>::new();
    for Difference { name, summary, detail } in differences {
        groups.entry(summary).or_default().push(format!("{name}: {detail}"));
    }
    groups.into_iter().map(move |(message, mut evidence)| {
        let more = evidence.len().saturating_sub(MOST_EVIDENCE);
        evidence.truncate(MOST_EVIDENCE);
        evidence.extend((more > 0).then(|| format!("and {more} more")));
        Finding { at, message, evidence }
    })
}

/// As in `secrets`, for `objects/secrets/shop/db`.
fn resource(name: &str) -> &str {
    name.split('/').nth(1).unwrap_or_default()
}

fn objects(before: &Stock, after: &Stock, run: &RunState, attempt: &Attempt) -> Vec<Difference> {
    let is_new_release = run.goal.initial.machine.release != attempt.goal.machine.release
        || run.goal.initial.machine.release != run.goal.desired.machine.release;
    let lost_pods = run.lost_a_machine_to_faults();
    let mut found = Vec::new();
    let orders = Orders::in_commands(&run.changed_commands(attempt));
    let is_asked = |name: &String| orders.cover(name, !after.objects.contains_key(name), before);
    for (name, object) in before.objects.iter().filter(|(name, _)| !is_asked(name)) {
        let (resource, kind) = (resource(name), format!("objects/{}", resource(name)));
        let (summary, detail) =
            match (after.unreadable.get(name).or(after.unreadable.get(&kind)), after.objects.get(name)) {
                (Some(_), _) if *name != kind && after.unreadable.contains_key(&kind) => continue,
                (Some(error), _) => (format!("{resource} can no longer be read"), error.clone()),
                (_, None) if resource == "pods" && lost_pods => continue,
                (_, None) if *name == kind => {
                    (format!("{resource} are no longer served"), "it is not in discovery".into())
                }
                (_, None) => (format!("{resource} were lost"), "it is gone".into()),
                (_, Some(now)) if now.digest == object.digest || (object.builtin && is_new_release) => continue,
                _ => (format!("{resource} were changed"), "a field that it had is gone or differs".into()),
            };
        found.push(Difference { name: name.clone(), summary, detail });
    }
    found
}

/// One that is gone is reported as an object.
fn workloads<'a>(before: &'a Stock, after: &'a Stock) -> impl Iterator<Item = Difference> {
    before.workloads.iter().filter_map(|(name, then)| {
        let now = after.workloads.get(name).filter(|now| now.is_worse_than(*then))?;
        let of = |nodes: Option<u64>| nodes.map(|nodes| format!(" of {nodes}")).unwrap_or_default();
        let detail = format!("{}{} ready, and before {}{}", now.ready, of(now.nodes), then.ready, of(then.nodes));
        Some(Difference { name: name.clone(), summary: "workloads are less ready than they were".into(), detail })
    })
}
