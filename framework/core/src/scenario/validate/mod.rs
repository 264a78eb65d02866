//! Refuses scenarios that are well formed but cannot be run, or could prove nothing.

mod attach;
mod checks;
mod cluster_api;
mod events;
mod faults;
mod machines;
mod own_tools;
mod sources;
mod unused;

pub(super) use faults::FaultReview;

use super::Expect;
use super::checks::Moment;
use super::*;
use crate::release::{Release, Version};
use crate::scenario::DriverKind;
use crate::time::Period;

/// A run's subnet has room for these beside the control planes and their replacements.
const MOST_WORKERS: usize = 10;
/// Half of etcd's quota.
const MOST_ETCD_DATA: Size = Size(1 << 30);

/// Returns each mistake with the dotted path of its field.
pub(super) fn mistakes(scenario: &Scenario) -> Vec<(String, String)> {
    let mut review = Review { scenario, found: Vec::new() };
    review.name();
    review.specs();
    review.fields_of_other_drivers();
    review.fields_that_need_another();
    review.removals();
    review.patches_of_add_ons();
    review.cluster();
    match scenario.rollout.driver {
        DriverKind::Replace => {}
        DriverKind::KubeadmUpgrade => review.kubeadm_upgrade(),
        DriverKind::Exec => review.exec(),
        DriverKind::ClusterApi => review.cluster_api(),
    }
    review.attach();
    review.sources();
    review.machines();
    review.add_ons();
    review.setup();
    review.checks();
    review.workload();
    review.periods();
    for (index, fault) in scenario.faults.iter().enumerate() {
        review.trigger(&format!("faults.{index}"), fault);
        review.injection(format!("faults.{index}"), fault);
    }
    review.expectation();
    review.found
}

struct Review<'a> {
    scenario: &'a Scenario,
    found: Vec<(String, String)>,
}

impl Review<'_> {
    fn require(&mut self, holds: bool, path: impl Into<String>, cause: impl Into<String>) {
        if !holds {
            self.found.push((path.into(), cause.into()));
        }
    }

    fn name(&mut self) {
        let name = &self.scenario.name;
        let valid = name.len() <= 100
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let rule = "a name becomes a folder: use up to 100 letters, digits, `-`, `_` and `.`, a letter or digit first";
        self.require(valid, "name", rule);
        let taken = ["junit.xml", "result.json", "index.html", "summary.md", "campaign.json"].contains(&&**name);
        self.require(!taken, "name", "that name belongs to a report in the output folder");
    }

    fn specs(&mut self) {
        let Scenario { cluster, rollout, .. } = self.scenario;
        self.spec("cluster", Some(cluster.version), Some(cluster.control_planes), Some(cluster.workers));
        for (field, _, flags) in self.scenario.initial().machine.args() {
            self.flags(&format!("cluster.{field}"), flags.keys());
        }
        for (path, change) in rollout.changes() {
            self.spec(path, change.version, change.control_planes, change.workers);
            for (field, _, flags) in change.args() {
                self.flags(&format!("{path}.{field}"), flags.keys());
            }
            if let Some(to) = change.version.filter(|to| Release::refusal(*to).is_none()) {
                let (from, path) = (rollout.via.last().copied().unwrap_or(cluster.version), format!("{path}.version"));
                let skips = format!("{from} to {to} skips a minor version, which Kubernetes forbids");
                self.require(to.minor <= from.minor.saturating_add(1), &path, skips);
                self.require(to.minor >= from.minor, &path, format!("{from} to {to} goes back a minor version"));
            }
        }
        let changes = self.scenario.initial() != self.scenario.desired();
        let is_told = rollout.driver.profile().is_users_tool
            && self.scenario.checks.iter().any(|check| check.at.contains(&Moment::End));
        let rule = "`to` changes nothing; change something, set `force: true`, or let a check at the `end` say what your tool must achieve";
        self.require(changes || rollout.force || is_told || rollout.cluster_api.upgrade_to.is_some(), "rollout", rule);
        let corrects = rollout.correction.is_none() || self.scenario.corrected() != self.scenario.desired();
        self.require(corrects, "rollout.correction", "the correction changes nothing in `to`");
    }

    fn spec(&mut self, path: &str, version: Option<Version>, control_planes: Option<usize>, workers: Option<usize>) {
        if let Some(refusal) = version.and_then(Release::refusal) {
            self.require(false, format!("{path}.version"), refusal);
        }
        let supported = control_planes.is_none_or(|count| [1, 3, 5].contains(&count));
        self.require(supported, format!("{path}.controlPlanes"), "a cluster has 1, 3 or 5 control planes");
        self.require(workers <= Some(MOST_WORKERS), format!("{path}.workers"), format!("at most {MOST_WORKERS}"));
    }

    fn via(&mut self) {
        let Scenario { cluster, rollout, .. } = self.scenario;
        let mut from = cluster.version;
        for (index, &to) in rollout.via.iter().enumerate() {
            let is_next = to > from && to.minor <= from.minor.saturating_add(1);
            let refusal = Release::refusal(to)
                .or((!is_next).then(|| format!("{from} to {to} is not a step up of at most one minor")));
            if let Some(refusal) = refusal {
                self.require(false, format!("rollout.via.{index}"), refusal);
            }
            from = to;
        }
        let goes_on = rollout.via.is_empty() || rollout.to.version > Some(from);
        self.require(goes_on, "rollout.to.version", format!("give a version after {from}, the last of `via`"));
    }

    fn cluster(&mut self) {
        let Scenario { cluster, rollout, .. } = self.scenario;
        let has_agent = cluster.endpoint == Endpoint::Lease || cluster.endpoint_manifest.is_none();
        self.require(has_agent, "cluster.endpointManifest", "this goes with `endpoint: lease`");
        self.require(cluster.etcd_data <= Some(MOST_ETCD_DATA), "cluster.etcdData", "at most 1Gi");
        let newest = self.scenario.releases().into_iter().map(|release| release.kubernetes.minor).max();
        let rule = "`learner-join` can be off only up to Kubernetes 1.31; a later kubeadm always joins a learner";
        self.require(rollout.has(Safeguard::LearnerJoin) || newest <= Some(31), "rollout.disable", rule);
    }

    fn workload(&mut self) {
        let Some(workload) = &self.scenario.workload else { return };
        let has_program = workload.command.first().is_some_and(|program| !program.is_empty());
        self.require(has_program, "workload.command", "give the program and its arguments, as in [sh, client.sh]");
        self.event("workload.when", workload.when.event, Some(workload.when.nth));
    }

    fn flags<'a>(&mut self, path: &str, flags: impl Iterator<Item = &'a String>) {
        for flag in flags {
            let valid = flag.starts_with(|c: char| c.is_ascii_alphanumeric())
                && flag.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            self.require(valid, format!("{path}.{flag}"), "write the flag's bare name, as in `audit-log-maxage: 7`");
        }
    }

    fn periods(&mut self) {
        let rollout = &self.scenario.rollout;
        for (field, period) in [
            ("timeout", rollout.timeout),
            ("stallAfter", rollout.stall_after()),
            ("bootstrapTokenTtl", rollout.bootstrap_token_ttl),
            ("nodeStartupTimeout", rollout.node_startup_timeout()),
        ] {
            self.require(period >= Period::from_secs(1), format!("rollout.{field}"), "must be at least 1s");
        }
        // Otherwise a halt that the driver does not announce could never be seen.
        let (stall, timeout) = (rollout.stall_after(), rollout.timeout);
        match rollout.stall_after {
            Some(_) => self.require(
                stall < timeout,
                "rollout.stallAfter",
                format!("must be shorter than `timeout`, {timeout}"),
            ),
            None => self.require(
                stall < timeout,
                "rollout.timeout",
                format!("must be longer than `stallAfter`, by default {stall}; set that too"),
            ),
        }
    }

    fn expectation(&mut self) {
        let expect = &self.scenario.expect;
        let reproduces = !expect.violation.is_empty();
        let conflict = "a scenario that expects a `violation` ends `unsafe`; remove `outcome`";
        self.require(!reproduces || expect.outcome.is_none(), "expect.outcome", conflict);
        let has_vip = self.scenario.cluster.endpoint.floats();
        let possible = has_vip || !expect.violation.contains(&Invariant::OneVip);
        self.require(possible, "expect.violation", "`one-vip` does not apply to `endpoint: proxy`");
        self.require(reproduces || expect.tolerate.is_empty(), "expect.tolerate", "`tolerate` goes with `violation`");
        let is_enough = expect.max_downtime.is_none_or(|total| total >= expect.max_outage);
        self.require(is_enough, "expect.maxDowntime", format!("must be at least `maxOutage`, {}", expect.max_outage));
        for (index, change) in expect.changes.iter().enumerate() {
            let subject = change.split('/').next().unwrap_or_default();
            let rule = format!(
                "`{change}` names nothing; start with one of {}, as in kube-apiserver/audit-log-path",
                Expect::SUBJECTS.join(", ")
            );
            self.require(Expect::SUBJECTS.contains(&subject), format!("expect.changes.{index}"), rule);
        }
        self.require(expect.log.iter().all(|text| !text.trim().is_empty()), "expect.log", "any log holds empty text");
    }
}
