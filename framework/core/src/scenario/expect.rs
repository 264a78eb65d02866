//! What a scenario expects of its run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Text, schema};
use crate::time::Period;

named_enum! {
    ExpectedOutcome {
        Complete = "complete",
        Halt = "halt",
        Either = "either",
    }
}

named_enum! {
    Invariant {
        Quorum = "quorum",
        Durability = "durability",
        Availability = "availability",
        Membership = "membership",
        Endpoints = "endpoints",
        BlastRadius = "blast-radius",
        NodeWorks = "node-works",
        OneVip = "one-vip",
        Skew = "skew",
        Honest = "honest",
        Recovery = "recovery",
        Preserved = "preserved",
        ClusterWorks = "cluster-works",
        Checks = "checks",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Expect {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<ExpectedOutcome>,
    pub max_outage: Period,
    /// All the outages of a run together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_downtime: Option<Period>,
    /// For a Service, as a pod sees it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_service_outage: Option<Period>,
    /// For a lookup from a pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_dns_outage: Option<Period>,
    /// What may differ afterwards, beyond `to`.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "one_or_many")]
    #[schemars(schema_with = "schema::one_or_many::<Text>")]
    pub changes: Vec<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_failed_requests: Option<usize>,
    /// For Cluster API's managers, on average over the rollout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_manager_requests: Option<RequestRates>,
    /// Invariants that must break. Listing any makes the scenario a reproduction.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "one_or_many")]
    #[schemars(schema_with = "schema::one_or_many::<Invariant>")]
    pub violation: Vec<Invariant>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "one_or_many")]
    #[schemars(schema_with = "schema::one_or_many::<Invariant>")]
    pub tolerate: Vec<Invariant>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "one_or_many")]
    #[schemars(schema_with = "schema::one_or_many::<Text>")]
    pub log: Vec<Text>,
}

/// Requests per second at each API server.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RequestRates {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub management: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workload: Option<f64>,
}

impl Default for Expect {
    fn default() -> Self {
        Self {
            outcome: None,
            max_outage: Period::from_secs(5),
            max_downtime: None,
            max_service_outage: None,
            max_dns_outage: None,
            changes: Vec::new(),
            max_failed_requests: None,
            max_manager_requests: None,
            violation: Vec::new(),
            tolerate: Vec::new(),
            log: Vec::new(),
        }
    }
}

impl Expect {
    /// How the name of anything in `changes` starts.
    pub const SUBJECTS: [&str; 19] = [
        "etcd",
        "kube-apiserver",
        "kube-controller-manager",
        "kube-scheduler",
        "kubelet",
        "kube-proxy",
        "kubeadm",
        "static-pods",
        "files",
        "units",
        "certificates",
        "node",
        "access",
        "admission",
        "encryption",
        "objects",
        "workloads",
        "volumes",
        "work",
    ];

    pub fn max_service_outage(&self) -> Period {
        self.max_service_outage.unwrap_or(Period::from_secs(10))
    }

    /// kubeadm gives CoreDNS no disruption budget, so a careful drain may take both of its pods.
    pub fn max_dns_outage(&self) -> Period {
        self.max_dns_outage.unwrap_or(Period::from_secs(30).max(self.max_service_outage()))
    }

    /// An entry covers all that lies under it, and `*` stands for anything.
    pub fn allows_change(&self, name: &str) -> bool {
        let matches = |pattern: &str| wildmatch::WildMatch::new(pattern).matches(name);
        self.changes.iter().any(|entry| matches(entry) || matches(&format!("{}/*", entry.trim_end_matches('/'))))
    }
}

pub(super) fn one_or_many<'de, D, T>(deserializer: D) -> Result<Vec<T>, D::Error>
where
    D: serde::Deserializer<'de>,
    T: serde::de::DeserializeOwned,
{
    let items = match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::Array(items) => items,
        one => vec![one],
    };
    items.into_iter().map(|item| T::deserialize(item).map_err(serde::de::Error::custom)).collect()
}
