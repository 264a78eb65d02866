//! The scenario file. A loaded [`Scenario`] is valid, and writes back as a file with its defaults filled in.

mod attachments;
mod checks;
mod cluster;
mod cluster_api;
mod driver;
mod expect;
mod fault;
mod files;
mod kind;
mod load;
mod rollout;
mod schema;
mod size;
mod spec;
mod trigger;
mod validate;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::secrets;
use crate::time::Period;

pub use attachments::{Attachments, ReadPath, is_document};
pub use checks::{HttpCheck, Moment, UserCheck};
pub use cluster::{Change, ClusterConfig, Endpoint, EtcdStorage, Provider, ProxyMode};
pub use cluster_api::{ClusterApi, Management};
pub use driver::{DriverKind, DriverProfile};
pub use expect::{Expect, ExpectedOutcome, Invariant, RequestRates};
pub use fault::*;
pub use files::MachineFile;
pub use load::{
    COMMAND_FIELDS, Cell, FILE_FIELDS, FOLDER_FIELDS, Override, Problem, load, load_all, load_with, texts_at,
};
pub use rollout::{CloudInit, KubeadmUpgrade, Rollout, Safeguard};
pub use schema::schema;
pub use size::Size;
pub use spec::{ClusterSpec, Flags, MachineSpec, Patches};
pub use trigger::{Event, Role, Target, Until, When};

pub use crate::machine::{Pool, Program, Programs};
pub use crate::text::Text;

named_enum! { ApiVersion { V1 = "rollcage/v1", } }
named_enum! { Kind { Scenario = "Scenario", } }

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Scenario {
    pub api_version: ApiVersion,
    pub kind: Kind,
    pub name: Text,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<Text>,
    #[serde(default)]
    pub tags: Vec<Text>,
    pub cluster: ClusterConfig,
    pub rollout: Rollout,
    #[serde(default)]
    pub faults: Vec<Fault>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workload: Option<Workload>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<UserCheck>,
    #[serde(default)]
    pub expect: Expect,
    #[serde(skip)]
    pub attachments: Attachments,
    /// For a built-in scenario, the text of each file that its commands name, by the path that they give.
    #[serde(skip)]
    pub command_files: std::collections::BTreeMap<String, String>,
    /// Where its relative paths start, and its commands run.
    #[serde(skip)]
    pub folder: std::path::PathBuf,
    #[serde(skip)]
    pub cell: Option<Cell>,
}

/// The user's own client, which must exit 0.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    pub command: Vec<Text>,
    #[serde(default)]
    pub when: When,
}

/// Splits a script wherever a path could begin or end.
pub fn path_words(script: &str) -> impl Iterator<Item = &str> {
    script.split(|c: char| c.is_whitespace() || "\"'=;<>|&()@".contains(c)).filter(|word| !word.is_empty())
}

/// kubeadm's feature gate that the `learner-join` safeguard stands for.
const LEARNER_GATE: &str = "EtcdLearnerMode";

impl Scenario {
    /// The cluster before the rollout.
    pub fn initial(&self) -> ClusterSpec {
        let mut spec = self.cluster.spec(&self.attachments);
        if !self.rollout.has(Safeguard::LearnerJoin) {
            spec.machine.kubeadm_feature_gates.insert(LEARNER_GATE.into(), false);
        }
        spec
    }

    /// The cluster that the rollout is asked for.
    pub fn desired(&self) -> ClusterSpec {
        self.initial().with(&self.rollout.to, &self.attachments)
    }

    /// The cluster that a resumed rollout is asked for.
    pub fn corrected(&self) -> ClusterSpec {
        match &self.rollout.correction {
            Some(correction) => self.desired().with(correction, &self.attachments),
            None => self.desired(),
        }
    }

    /// The control plane at each point that a run may reach, in order.
    pub fn machine_specs(&self) -> Vec<MachineSpec> {
        let specs = [self.initial()].into_iter().chain(self.waypoints()).chain([self.desired(), self.corrected()]);
        specs.map(|spec| spec.machine).collect()
    }

    /// Every release that the run may need, each once, and the first cluster's first.
    pub fn releases(&self) -> Vec<crate::release::Release> {
        let mut seen = BTreeSet::new();
        self.machine_specs()
            .into_iter()
            .map(|spec| spec.release)
            .filter(|release| seen.insert(release.clone()))
            .collect()
    }

    pub fn adds_machines(&self) -> bool {
        self.rollout.driver.profile().has(Event::MachineCreated) && self.cluster.attach.is_none()
    }

    /// Whether kind makes the cluster, or the one that manages it.
    pub fn needs_kind(&self) -> bool {
        self.cluster.kind.is_some() || self.rollout.cluster_api.management == Management::Kind
    }

    /// The folders that `disk` faults act on.
    pub fn disk_paths(&self) -> BTreeSet<&str> {
        let disks = self
            .faults
            .iter()
            .filter_map(|fault| if let Injection::Disk(disk) = &fault.inject { Some(disk) } else { None });
        disks.map(Disk::path).collect()
    }

    /// Whether it always has a worker, so that ordinary pods need not run on a control plane.
    pub fn keeps_workers(&self) -> bool {
        [self.initial(), self.desired(), self.corrected()].iter().all(|spec| spec.workers > 0)
    }

    /// The cluster at each version of `via`. Only the version changes on the way.
    pub fn waypoints(&self) -> Vec<ClusterSpec> {
        let at = |version: &crate::release::Version| Change {
            version: Some(*version),
            binaries: Some(None),
            ..Change::default()
        };
        self.rollout.via.iter().map(|version| self.initial().with(&at(version), &self.attachments)).collect()
    }

    /// The path and text of each manifest in a file or a folder that the scenario names, in order.
    pub fn manifests_at(&self, path: &Text) -> Vec<(String, &String)> {
        let files = self.attachments.get(path).into_iter().flat_map(attachments::manifests);
        files.map(|(name, text)| (format!("{path}/{name}").trim_end_matches('/').into(), text)).collect()
    }

    /// The same for all of `cluster.manifests`.
    pub fn manifests(&self) -> Vec<(String, &String)> {
        self.cluster.manifests.iter().flat_map(|path| self.manifests_at(path)).collect()
    }

    /// All that run on this host, each with the dotted path of its field.
    pub fn commands(&self) -> impl Iterator<Item = (String, &Vec<Text>)> {
        let setup =
            self.cluster.setup.iter().enumerate().map(|(index, words)| (format!("cluster.setup.{index}"), words));
        let checks =
            self.checks.iter().enumerate().map(|(index, check)| (format!("checks.{index}.command"), &check.command));
        let workload = self.workload.iter().map(|workload| ("workload.command".into(), &workload.command));
        let all = setup.chain([("rollout.command".into(), &self.rollout.command)]).chain(workload).chain(checks);
        all.filter(|(_, words)| !words.is_empty())
    }

    /// Each word of those that could be a path, inline scripts included.
    pub fn command_words(&self) -> impl Iterator<Item = &str> {
        self.commands().flat_map(|(_, words)| words).flat_map(|word| path_words(word).chain([&**word]))
    }

    /// The text of `kubeadmUpgrade.config`.
    pub fn upgrade_configuration(&self) -> Option<&String> {
        self.attachments.get(self.rollout.kubeadm_upgrade.config.as_ref()?)?.get("")
    }

    /// A version that only `to` asks for, and that the correction takes back. It need not exist.
    pub fn mistaken_version(&self) -> Option<crate::release::Version> {
        let [from, to, corrected] =
            [self.initial(), self.desired(), self.corrected()].map(|spec| spec.machine.release.kubernetes);
        (to != from && to != corrected).then_some(to)
    }

    /// The user's static pod for `endpoint: lease`.
    pub fn endpoint_pod(&self) -> Option<serde_json::Value> {
        attachments::static_pod(self.attachments.get(self.cluster.endpoint_manifest.as_ref()?)?).ok()
    }

    /// What of the user's kubeadm file a run does not keep.
    pub fn kubeadm_remarks(&self) -> Vec<String> {
        self.cluster.kubeadm.overrides.iter().map(|change| format!("kubeadmConfig: {change}")).collect()
    }

    pub fn expected_outcome(&self) -> ExpectedOutcome {
        let provoked = !self.faults.is_empty() || self.rollout.correction.is_some();
        self.expect.outcome.unwrap_or(if provoked { ExpectedOutcome::Either } else { ExpectedOutcome::Complete })
    }

    /// By default one outage for each control plane at each version, and one more.
    pub fn max_downtime(&self) -> Period {
        let control_planes = self.initial().control_planes.max(self.desired().control_planes);
        let outages = control_planes.saturating_mul(1 + self.rollout.via.len()).saturating_add(1);
        let budget = Period::from_millis(self.expect.max_outage.millis().saturating_mul(outages as u64));
        self.expect.max_downtime.unwrap_or(budget.min(Period::LONGEST))
    }

    pub fn to_yaml(&self) -> String {
        serde_saphyr::to_string(self).expect("a scenario holds only strings, numbers, lists and maps")
    }

    /// Makes known what it and its files hold, before any of that can be printed.
    fn learn_secrets(&self) {
        secrets::learn_from_fields(&serde_json::json!(self));
        for file in self.machine_specs().iter().flat_map(|spec| spec.files.values()) {
            secrets::learn_from_text(&file.content);
        }
        for (_, command) in self.commands() {
            secrets::learn_from_text(&Vec::from_iter(command.iter().map(|word| &**word)).join(" "));
        }
        for documents in [
            self.cluster.kind.as_ref().map(|config| serde_json::json!(config)),
            self.rollout.cluster_api.manifest.as_ref().map(|manifest| manifest.spec.clone()),
        ] {
            documents.iter().for_each(secrets::learn_from_fields);
        }
    }

    /// An upgrade in place has no new machines, so a fault that lies in wait for them takes them all.
    fn aim_faults(&mut self) {
        let is_in_place = !self.adds_machines();
        for fault in self.faults.iter_mut().filter(|fault| is_in_place && fault.target.is_none()) {
            if fault.target().is(Role::NewNodes) {
                let role = if fault.when.event == Event::UpgradeStarted { Role::NewNode } else { Role::AllNodes };
                fault.target = Some(Target::Role(role));
            }
        }
    }

    /// Writes out the defaults that depend on other fields, so that a saved run keeps the ones it ran with.
    fn resolve(&mut self) {
        self.rollout.stall_after = Some(self.rollout.stall_after());
        if self.rollout.driver.profile().gives_up_on_slow_machines {
            self.rollout.node_startup_timeout = Some(self.rollout.node_startup_timeout());
        }
        if self.rollout.driver.profile().has_managers {
            let block = &mut self.rollout.cluster_api;
            block.version = block.source.is_none().then(|| block.release());
        }
        if self.expect.violation.is_empty() {
            self.expect.outcome = Some(self.expected_outcome());
        }
        for fault in &mut self.faults {
            fault.target = Some(fault.target());
        }
    }
}
