//! Everything that a history can say. `docs/output.md` describes the format, which released runs depend on.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use serde::{Deserialize, Serialize};

use super::victim::Victim;
use super::{Answer, Budget, Components, Condition, Effect, MachineObject, MemberId, Probe, Stock, TaskResult};
use crate::machine::{MachineName, Program, Programs};
use crate::release::Version;
use crate::scenario::{Event, Moment};
use crate::time::{Millis, Period};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Fact {
    // The runner.
    Stage(Stage),
    /// The facts before this one are fresh, and are the ones to judge.
    Checkpoint(Checkpoint),
    Event(Occurrence),
    Hold {
        millis: Millis,
    },
    LogSearch {
        text: String,
        found_in: Option<String>,
    },
    /// What has been done to the driver, on a fault's orders.
    Driver(DriverState),
    /// Something about the system under test that the scenario does not show, such as a setting that was overridden.
    Remark {
        text: String,
    },
    /// What was done by hand after a recovery had failed, and whether the rollout then moved again.
    Intervention {
        step: String,
        freed: bool,
    },
    WorkloadStarted,
    WorkloadEnded(WorkloadResult),
    /// One try of the user's check at this position in the scenario. One that is made throughout is recorded only
    /// when it starts or stops failing.
    Check {
        index: usize,
        moment: Moment,
        start: Millis,
        /// With the end of its output.
        error: Option<String>,
    },
    /// Someone has had the run wait, and may have changed the cluster meanwhile.
    Paused,
    End(Ending),

    // The machine service.
    MachineCreated {
        machine: MachineName,
        address: Ipv4Addr,
        #[serde(default)]
        programs: Programs,
    },
    MachineDestroyed {
        machine: MachineName,
    },
    /// One command of a machine's bootstrap, with the last lines of its output if it failed.
    Command {
        machine: MachineName,
        command: String,
        error: Option<String>,
    },

    /// A command that the user's tool ran on a machine has ended.
    Exec {
        machine: MachineName,
        command: String,
        status: i64,
    },
    /// The user's tool has ended with this status, which is not 0.
    ToolExited(i32),

    // The driver's own words: shown to people, never trusted.
    Step {
        text: String,
    },
    StepFailed {
        error: String,
    },
    Waiting {
        reason: String,
    },
    TimeoutShortened(ShortenedTimeout),
    Claim(Claim),

    /// `index` is the fault's position in the scenario, from 0.
    Fault {
        index: usize,
        change: FaultChange,
    },

    // The observer. State is recorded when it changes.
    Heartbeat {
        source: Source,
        late: Millis,
    },
    /// The relay to the containers has gone this long without answering, and so has every request through it.
    RelayDelay {
        millis: Millis,
    },
    Container {
        machine: MachineName,
        running: bool,
    },
    ImagesPresent {
        machine: MachineName,
    },
    /// The machine's kubeadm has been replaced or run for an upgrade in place.
    UpgradeSeen {
        machine: MachineName,
        /// Of that kubeadm.
        version: Version,
    },
    Members(Vec<Member>),
    /// `status` is absent while the machine's etcd does not answer.
    Etcd {
        machine: MachineName,
        status: Option<EtcdStatus>,
    },
    /// Absent while no API server can list them.
    Nodes(Option<BTreeMap<MachineName, Node>>),
    /// The machines that hold the VIP, or that the proxy sends traffic to.
    Holders(Vec<MachineName>),
    Pull(Pull),
    Probe(Probe),
    Software {
        machine: MachineName,
        software: Software,
    },
    KubeadmFeatureGates(BTreeMap<String, bool>),
    /// Whether a pod on `machine` reached a Service and a pod on every other node.
    PodNetwork {
        machine: MachineName,
        error: Option<String>,
    },
    /// Whether the API server on `machine` got an answer from the webhook.
    Webhook {
        machine: MachineName,
        error: Option<String>,
    },
    Listed {
        list: AddressList,
        entries: Vec<ListEntry>,
    },
    Canaries(Canaries),
    /// The shutdown hook of the pod with this UID has run to its end.
    Goodbye {
        pod: String,
    },
    /// Whether kubeadm's stored configuration still has the setting that was planted in it.
    PlantedSetting(bool),
    /// Cluster API's Machines, by name.
    MachineObjects(BTreeMap<String, MachineObject>),
    /// Those conditions of a Machine or the control plane that have changed, by type.
    Conditions {
        object: String,
        changed: BTreeMap<String, Condition>,
    },
    /// How many requests Cluster API's managers have sent to each cluster's API in the last `millis`.
    ManagerRequests {
        millis: Millis,
        management: u64,
        workload: u64,
    },
    /// The managers of this release have taken over.
    ManagersUpgraded(Version),
    /// For how much of the last `millis` one of a machine's components was ready to run, and had no processor.
    Delay {
        /// Absent if it holds for every machine.
        machine: Option<MachineName>,
        millis: Millis,
        waited: Millis,
    },
    Components {
        machine: MachineName,
        components: Components,
    },
    /// Whether a pod on `machine` gets answers from a Service. Absent while it has no pod to ask from.
    ServiceAnswers {
        machine: MachineName,
        answers: Option<bool>,
    },
    /// The same for a lookup in the cluster's DNS.
    DnsAnswers {
        machine: MachineName,
        answers: Option<bool>,
    },
    /// Whether the cluster's DNS has no pod that is ready, nor one that only waits for the control plane.
    DnsBroken(bool),
    /// Whether `kubeadm reset` has taken the machine out of the cluster, or it has begun to join again.
    Reset {
        machine: MachineName,
        is_out: bool,
    },
    /// How long the Lease of the endpoint lasts, as it says itself.
    LeaseDuration(Period),
    /// The states of the register that a watch has delivered, in order.
    Watched {
        /// Whether the first comes from a new list, as the server no longer had the revisions before it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        relisted: bool,
        states: Vec<Answer>,
    },
    /// Every PodDisruptionBudget, by `NAMESPACE/NAME`.
    Budgets(BTreeMap<String, Budget>),
    Work(Vec<TaskResult>),
    Stock(Box<Stock>),
}

named_enum! {
    DriverState {
        Running = "running",
        Paused = "paused",
        Killed = "killed",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkloadResult {
    /// Absent if it exited 0. Otherwise how it ended, as in `exited 1`.
    pub failure: Option<String>,
    /// Whether it had to be stopped, long after the rollout. Its exit then says nothing.
    pub overran: bool,
    /// The lines of its output that report an error, counted by kind.
    pub errors: BTreeMap<String, usize>,
}

named_enum! {
    /// A place that tells clients where the control planes are.
    AddressList {
        LoadBalancer = "load-balancer",
        KubernetesService = "kubernetes-service",
        /// The annotations of etcd's pods, from which kubeadm finds etcd.
        EtcdDiscovery = "etcd-discovery",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListEntry {
    pub address: Ipv4Addr,
    /// The Node that the entry belongs to, where the list says so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node: Option<MachineName>,
}

/// The planted workloads that do not run on every node.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Canaries {
    /// The StatefulSet's one pod, which has a shutdown hook.
    pub keeper: Option<Keeper>,
    pub ready_webhook_pods: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Keeper {
    pub uid: String,
    pub node: MachineName,
    pub ready: bool,
}

named_enum! {
    Stage {
        Images = "images",
        Cluster = "cluster",
        HealthCheck = "health-check",
        BeforeStart = "before-start",
        Rollout = "rollout",
        Settle = "settle",
        Heal = "heal",
        /// The cluster is given fresh work, and stock is taken.
        Examine = "examine",
        Recovery = "recovery",
        /// Nothing that happens from here on is judged.
        Intervention = "intervention",
        Collect = "collect",
    }
}

named_enum! {
    Checkpoint {
        /// The cluster before any fault.
        Start = "start",
        /// The first full look after a claim of success.
        Claimed = "claimed",
        /// The cluster once it has come to rest after a claim, or has had its time to.
        Settled = "settled",
        /// The last look, with every fault healed.
        Final = "final",
    }
}

named_enum! {
    /// A part of the observer that must keep running for a verdict to mean anything.
    Source {
        Engine = "engine",
        Etcd = "etcd",
        Api = "api",
        Endpoint = "endpoint",
        /// Only with the probe `components`.
        Machines = "machines",
        /// Only with the `cluster-api` driver.
        Management = "management",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Occurrence {
    pub event: Event,
    pub nth: u32,
    pub machine: Option<MachineName>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    Finished,
    Interrupted,
    /// A sweep ended it, because an invariant had broken.
    Broken,
    /// The environment failed.
    Error(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShortenedTimeout {
    pub name: String,
    pub default: Period,
    pub used: Period,
}

/// How an attempt at the rollout ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Claim {
    Success,
    Halt(String),
    Crash(String),
    /// The runner stopped a driver that made no net progress for `stallAfter`.
    Stall,
    /// The runner stopped a driver at `timeout`.
    Timeout,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FaultChange {
    /// The fault is in place. `held` says whether the rollout waited for that.
    Armed {
        machines: Vec<MachineName>,
        held: bool,
    },
    /// The fault begins to act: a pulse, or a change that lasts.
    Struck {
        #[serde(rename = "machine")]
        victim: Victim,
        effect: Effect,
        /// From 0. Each pulse needs a proof of its own.
        #[serde(default)]
        pulse: u32,
    },
    /// That act is undone.
    Released {
        #[serde(rename = "machine")]
        victim: Victim,
    },
    Confirmed {
        proof: String,
        #[serde(default)]
        pulse: u32,
    },
    Healed,
    /// The fault could not be injected, or could not be undone.
    Failed {
        error: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub id: MemberId,
    /// Empty until the member has started.
    pub name: String,
    pub address: Option<Ipv4Addr>,
    pub learner: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EtcdStatus {
    pub id: MemberId,
    pub leader: Option<MemberId>,
    pub term: u64,
    pub version: Option<Version>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub ready: bool,
    pub cordoned: bool,
    /// Running pods that a drain would have to evict.
    pub evictable_pods: usize,
    /// Whether each DaemonSet's pod here is ready, by the DaemonSet's name.
    pub daemons: BTreeMap<String, bool>,
}

/// The registry's answer to a request for an image's manifest.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pull {
    pub machine: MachineName,
    pub image: String,
    pub tag: String,
    pub status: u16,
    pub millis: Millis,
    /// The fault that refused or delayed it.
    pub fault: Option<usize>,
}

/// What a machine really runs, read from its processes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Software {
    pub versions: BTreeMap<String, Version>,
    pub api_server_args: Vec<String>,
}

impl Software {
    pub const PROGRAMS: [Program; 5] =
        [Program::Kubelet, Program::ApiServer, Program::ControllerManager, Program::Scheduler, Program::KubeProxy];

    /// The value that counts for an API server flag, which is the last one given.
    pub fn api_server_flag(&self, name: &str) -> Option<&str> {
        let prefix = format!("--{name}=");
        self.api_server_args.iter().rev().find_map(|arg| arg.strip_prefix(&prefix))
    }
}
