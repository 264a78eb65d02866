//! Fresh work, which shows whether a cluster still does its job.

use serde::{Deserialize, Serialize};

use crate::machine::MachineName;
use crate::time::{Millis, SECOND};

/// A restarted scheduler must win its lease back, and a kubelet whose API server was away waits up to a minute.
pub const TASK_LIMIT: Millis = 75 * SECOND;

named_enum! {
    Task {
        Deployment = "deployment",
        Job = "job",
        Garbage = "garbage",
        Namespace = "namespace",
        StatefulSet = "stateful-set",
        OldToken = "old-token",
        NewToken = "new-token",
        Join = "join",
        EtcdData = "etcd-data",
        Pod = "pod",
        Logs = "logs",
        Exec = "exec",
        /// A new pod reaches a new Service.
        Service = "service",
        /// A new pod reaches the API with the token and the CA that it was given.
        ApiFromPod = "api-from-pod",
        /// A new pod looks up a new Service's name.
        Dns = "dns",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskResult {
    pub task: Task,
    /// For a task that each machine is given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<MachineName>,
    /// What was still wrong at the deadline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}
