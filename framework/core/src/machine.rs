//! A machine is the set of programs that it should run. It is healthy when those are.

use serde::{Deserialize, Serialize};

pub use crate::machine_name::MachineName;

named_enum! {
    Program {
        Etcd = "etcd",
        ApiServer = "kube-apiserver",
        ControllerManager = "kube-controller-manager",
        Scheduler = "kube-scheduler",
        Kubelet = "kubelet",
        KubeProxy = "kube-proxy",
        Containerd = "containerd",
    }
}

impl Program {
    pub const STATIC_PODS: [Self; 4] = [Self::ApiServer, Self::ControllerManager, Self::Scheduler, Self::Etcd];

    pub fn is_static_pod(self) -> bool {
        Self::STATIC_PODS.contains(&self)
    }
}

named_enum! {
    /// Machines that stand in for each other.
    Pool {
        ControlPlane = "control-plane",
        Worker = "worker",
        Etcd = "etcd",
    }
}

impl Pool {
    /// How the names of its machines begin.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::ControlPlane => "cp",
            Self::Worker => "w",
            Self::Etcd => "etcd",
        }
    }

    /// The pool and the number in a name such as cp1.
    pub fn of_name(name: &str) -> Option<(Self, u16)> {
        Self::ALL.iter().find_map(|pool| {
            let number: u16 = name.strip_prefix(pool.prefix())?.parse().ok()?;
            (number > 0 && name == format!("{}{number}", pool.prefix())).then_some((*pool, number))
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Program>", into = "Vec<Program>")]
pub struct Programs(u8);

/// A control plane as kubeadm makes it by default.
impl Default for Programs {
    fn default() -> Self {
        Program::ALL.to_vec().into()
    }
}

impl Programs {
    pub fn has(self, program: Program) -> bool {
        self.0 & (1 << program as u8) != 0
    }

    pub fn without(self, program: Program) -> Self {
        Self(self.0 & !(1 << program as u8))
    }

    /// Those of a worker beside this control plane.
    pub fn of_worker(self) -> Self {
        Program::STATIC_PODS.into_iter().fold(self, Self::without)
    }

    pub fn pool(self) -> Pool {
        match (self.has(Program::ApiServer), self.has(Program::Kubelet)) {
            (true, _) => Pool::ControlPlane,
            (_, true) => Pool::Worker,
            _ => Pool::Etcd,
        }
    }
}

impl From<Vec<Program>> for Programs {
    fn from(programs: Vec<Program>) -> Self {
        Self(programs.into_iter().fold(0, |bits, program| bits | (1 << program as u8)))
    }
}

impl From<Programs> for Vec<Program> {
    fn from(programs: Programs) -> Self {
        Program::ALL.iter().copied().filter(|program| programs.has(*program)).collect()
    }
}
