//! What the planner is told: the driver's own view of the cluster, as plain data.

use std::collections::BTreeMap;
use std::time::Duration;

use rollcage_cluster::machine::BootstrapState;
use rollcage_core::history::{MachineName, MemberId};
use rollcage_core::scenario::Programs;

#[derive(Debug, Clone, PartialEq)]
pub struct Survey {
    /// Oldest first.
    pub machines: Vec<Machine>,
    /// The leader's list. Absent when no leader answers.
    pub members: Option<Vec<Member>>,
    /// Absent when the API does not answer through the endpoint.
    pub api: Option<Api>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Machine {
    pub name: MachineName,
    pub age: Duration,
    pub programs: Programs,
    pub is_new: bool,
    pub up_to_date: bool,
    /// It runs a later minor version than the goal, as after a correction that goes back.
    pub is_ahead: bool,
    pub has_token: bool,
    pub pulled: bool,
    pub bootstrap: BootstrapState,
    /// It has passed the checks once, or was there before the rollout.
    pub proved: bool,
    pub retiring: bool,
    pub withdrawn: bool,
    pub api_server_ready: bool,
    pub reaches_webhook: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Member {
    pub id: MemberId,
    /// Absent for an orphan.
    pub machine: Option<MachineName>,
    pub learner: bool,
    pub healthy: bool,
    pub leads: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Api {
    pub nodes: BTreeMap<MachineName, Node>,
    /// Time left on each joining machine's bootstrap token. One that is gone has no entry.
    pub tokens: BTreeMap<MachineName, Duration>,
    pub config_is_current: bool,
    pub dns_is_current: bool,
    pub kube_proxy: DaemonSet,
    /// Whether the webhook has a pod in service.
    pub webhook_is_up: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub ready: bool,
    pub cordoned: bool,
    pub evictable_pods: usize,
    /// The first static pod that is not running.
    pub missing_static_pod: Option<&'static str>,
    /// Why kube-proxy is not ready.
    pub kube_proxy_trouble: Option<String>,
    pub gate_pod: GatePod,
}

/// The pod that shows a node can run workloads and reach a Service.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GatePod {
    Absent,
    Trying,
    Passed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DaemonSet {
    /// Of a later minor version than the goal.
    Ahead,
    Outdated,
    Rolling,
    Current,
}
