//! One machine, and what it is given to run when it boots.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Instant;

use rollcage_core::history::{MachineName, Victim};
use rollcage_core::scenario::{CloudInit, MachineSpec, Pool, Program};
use rollcage_engine::{Archive, Container};

/// Scripts in this folder of a machine run before its own commands.
pub const PRE_KUBEADM_HOOKS: &str = "/etc/rollcage/pre-kubeadm.d";

pub struct Bootstrap {
    /// Path and content. They may hold keys, so only root can read them.
    pub files: Vec<(String, String)>,
    pub commands: Vec<String>,
    pub on_failure: CloudInit,
}

impl Bootstrap {
    /// Without the command that makes the machine a node, and those after it.
    pub fn before_kubeadm(mut self) -> Self {
        let makes_node = |command: &String| ["kubeadm init ", "kubeadm join "].iter().any(|it| command.starts_with(it));
        self.commands.truncate(self.commands.iter().rposition(makes_node).unwrap_or(usize::MAX));
        self
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BootstrapState {
    NotStarted,
    Running,
    Done,
    Failed(String),
}

#[derive(Clone)]
pub struct Machine {
    /// Also its host name. Never reused.
    pub name: MachineName,
    /// The name of its Node, which is its own unless a tool has joined it under another.
    pub node: String,
    pub address: Ipv4Addr,
    /// Of its pods' addresses, where that is known.
    pub pod_range: Option<String>,
    pub container: Container,
    pub spec: MachineSpec,
    /// Whether a rollout made it.
    pub is_new: bool,
    pub created: Instant,
    /// False for one that never had a container, because its image is missing.
    pub has_booted: bool,
    pub bootstrap: BootstrapState,
    /// Whether it has been taken out of the endpoint.
    pub withdrawn: bool,
    /// How often a fault has cut its power and given it back.
    pub(crate) reboots: u32,
    pub(crate) template: Template,
    /// Notes that a driver keeps on the machine, as it would on a cloud instance.
    pub tags: BTreeMap<String, String>,
    /// Held from a look at the machine until it is recorded, so that an older one never lands last.
    pub inspection: Arc<tokio::sync::Mutex<()>>,
}

/// What a later machine takes over from a node that kind has made.
#[derive(Clone, Default)]
pub(crate) struct Template {
    pub binds: Vec<String>,
    pub containerd_config: Option<String>,
    pub kubelet_args: BTreeMap<String, String>,
    pub taints: Option<serde_json::Value>,
}

impl Machine {
    /// One that has yet to boot.
    pub(crate) fn new(name: MachineName, address: Ipv4Addr, container: Container, spec: MachineSpec) -> Self {
        Self {
            node: name.to_string(),
            name,
            address,
            container,
            pod_range: None,
            is_new: false,
            created: Instant::now(),
            has_booted: false,
            bootstrap: BootstrapState::NotStarted,
            withdrawn: !spec.programs.has(Program::ApiServer),
            reboots: 0,
            template: Template::default(),
            spec,
            tags: BTreeMap::new(),
            inspection: Arc::default(),
        }
    }

    pub fn has(&self, program: Program) -> bool {
        self.spec.programs.has(program)
    }

    pub fn pool(&self) -> Pool {
        self.spec.programs.pool()
    }
}

impl From<&Machine> for Victim {
    fn from(machine: &Machine) -> Self {
        Self::Machine(machine.name.clone())
    }
}

/// The scenario's files for a machine.
pub(crate) fn files_of(spec: &MachineSpec) -> Archive {
    let mut archive = Archive::default();
    for (path, file) in &spec.files {
        archive.add(path, if file.content.starts_with("#!") { 0o755 } else { 0o644 }, file.content.clone());
    }
    archive
}
