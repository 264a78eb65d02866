//! A cluster and its machines at one point of a rollout, worked out from a scenario's fields.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::attachments::Attachments;
use super::cluster::{Change, ClusterConfig, ProxyMode};
use super::files::MachineFile;
use crate::machine::{Pool, Program, Programs};
use crate::release::{ImageSource, Release};
use crate::text::Text;

pub type Flags = BTreeMap<String, Text>;

/// A folder of kubeadm patches.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Patches {
    pub path: Text,
    /// By name. Empty in a scenario that was read back from a history.
    #[serde(skip)]
    pub files: BTreeMap<String, String>,
}

/// All that makes one machine differ from another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MachineSpec {
    #[serde(default)]
    pub programs: Programs,
    pub patches: Option<Patches>,
    pub release: Release,
    pub api_server_args: Flags,
    #[serde(default)]
    pub controller_manager_args: Flags,
    #[serde(default)]
    pub scheduler_args: Flags,
    #[serde(default)]
    pub etcd_args: Flags,
    #[serde(default)]
    pub kubelet_config: BTreeMap<String, Value>,
    /// By path.
    #[serde(default)]
    pub files: BTreeMap<String, MachineFile>,
    pub kubeadm_feature_gates: BTreeMap<String, bool>,
    pub pre_kubeadm_commands: Vec<Text>,
}

impl MachineSpec {
    /// A machine with no settings.
    pub fn bare(programs: Programs, release: Release) -> Self {
        let [api_server_args, controller_manager_args, scheduler_args, etcd_args] = Default::default();
        let (kubelet_config, files, kubeadm_feature_gates, pre_kubeadm_commands) = Default::default();
        Self {
            programs,
            patches: None,
            release,
            api_server_args,
            controller_manager_args,
            scheduler_args,
            etcd_args,
            kubelet_config,
            files,
            kubeadm_feature_gates,
            pre_kubeadm_commands,
        }
    }

    /// Each map of flags, with its field's name and its program.
    pub fn args(&self) -> [(&'static str, Program, &Flags); 4] {
        [
            ("apiServerArgs", Program::ApiServer, &self.api_server_args),
            ("controllerManagerArgs", Program::ControllerManager, &self.controller_manager_args),
            ("schedulerArgs", Program::Scheduler, &self.scheduler_args),
            ("etcdArgs", Program::Etcd, &self.etcd_args),
        ]
    }

    /// The paths of the files that are mounted into a static pod.
    pub fn mounts(&self, program: Program) -> impl Iterator<Item = &String> {
        self.files.iter().filter(move |(_, file)| file.mount_in.contains(&program)).map(|(path, _)| path)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterSpec {
    pub control_planes: usize,
    pub workers: usize,
    #[serde(default)]
    pub external_etcd: usize,
    /// Of a control plane.
    pub machine: MachineSpec,
    /// Those that differ from the Cluster's own. A null takes one away.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub topology_variables: BTreeMap<String, Value>,
}

impl ClusterConfig {
    pub(super) fn spec(&self, attachments: &Attachments) -> ClusterSpec {
        let lacking =
            [(self.external_etcd > 0, Program::Etcd), (self.kube_proxy == Some(ProxyMode::None), Program::KubeProxy)];
        let lacking = lacking.into_iter().filter_map(|(lacks, program)| lacks.then_some(program));
        let machine = MachineSpec {
            programs: lacking.fold(Programs::default(), Programs::without),
            patches: patches(&self.kubeadm_patches, attachments),
            release: Release {
                kubernetes: self.version,
                etcd: self.etcd,
                source: source(&self.node_image, &self.binaries),
            },
            api_server_args: self.api_server_args.clone(),
            controller_manager_args: self.controller_manager_args.clone(),
            scheduler_args: self.scheduler_args.clone(),
            etcd_args: self.etcd_args.clone(),
            kubelet_config: self.kubelet_config.clone().into_iter().collect(),
            files: self.files.iter().map(|file| file.placed(attachments)).collect(),
            kubeadm_feature_gates: self.kubeadm_feature_gates.clone(),
            pre_kubeadm_commands: self.pre_kubeadm_commands.clone(),
        };
        ClusterSpec {
            control_planes: self.control_planes,
            workers: self.workers,
            external_etcd: self.external_etcd,
            machine,
            topology_variables: BTreeMap::new(),
        }
    }
}

fn patches(path: &Option<Text>, attachments: &Attachments) -> Option<Patches> {
    path.clone().map(|path| Patches { files: attachments.get(&path).cloned().unwrap_or_default(), path })
}

fn source(node_image: &Option<Text>, binaries: &Option<Text>) -> ImageSource {
    match (node_image, binaries) {
        (Some(name), _) => ImageSource::NodeImage(name.to_string()),
        (_, Some(folder)) => ImageSource::Binaries(folder.to_string()),
        _ => ImageSource::Packages,
    }
}

impl ClusterSpec {
    /// The spec of a pool's machines, and their number.
    pub fn pool(&self, pool: Pool) -> (MachineSpec, usize) {
        let machine = self.machine.clone();
        match pool {
            Pool::ControlPlane => (machine, self.control_planes),
            // A worker leaves out what only a control plane uses, so that a change of that alone does not roll it.
            Pool::Worker => {
                let bare = MachineSpec::bare(machine.programs.of_worker(), Release { etcd: None, ..machine.release });
                let MachineSpec { patches, kubelet_config, mut files, pre_kubeadm_commands, .. } = machine;
                files.retain(|_, file| file.mount_in.is_empty());
                (MachineSpec { patches, kubelet_config, files, pre_kubeadm_commands, ..bare }, self.workers)
            }
            Pool::Etcd => {
                let bare = MachineSpec::bare(vec![Program::Etcd].into(), machine.release);
                (MachineSpec { etcd_args: machine.etcd_args, ..bare }, self.external_etcd)
            }
        }
    }

    /// The spec of each of its machines: the control planes, the workers, and then etcd's own.
    pub fn machines(&self) -> Vec<MachineSpec> {
        Pool::ALL.iter().map(|pool| self.pool(*pool)).flat_map(|(spec, count)| vec![spec; count]).collect()
    }

    pub(super) fn with(mut self, change: &Change, attachments: &Attachments) -> Self {
        let machine = &mut self.machine;
        self.workers = change.workers.unwrap_or(self.workers);
        self.topology_variables.extend(change.topology_variables.clone());
        if change.node_image.is_some() || change.binaries.is_some() {
            machine.release.source = source(&change.node_image.clone().flatten(), &change.binaries.clone().flatten());
        }
        machine.release.etcd = change.etcd.or(machine.release.etcd);
        if let Some(path) = &change.kubeadm_patches {
            machine.patches = patches(path, attachments);
        }
        self.control_planes = change.control_planes.unwrap_or(self.control_planes);
        machine.release.kubernetes = change.version.unwrap_or(machine.release.kubernetes);
        merge(&mut machine.api_server_args, &change.api_server_args);
        merge(&mut machine.controller_manager_args, &change.controller_manager_args);
        merge(&mut machine.scheduler_args, &change.scheduler_args);
        merge(&mut machine.etcd_args, &change.etcd_args);
        merge(&mut machine.kubeadm_feature_gates, &change.kubeadm_feature_gates);
        machine.kubelet_config.extend(change.kubelet_config.clone());
        machine.kubelet_config.retain(|_, value| !value.is_null());
        machine.files.extend(change.files.iter().map(|file| file.placed(attachments)));
        if let Some(commands) = &change.pre_kubeadm_commands {
            machine.pre_kubeadm_commands.clone_from(commands);
        }
        self
    }
}

fn merge<T: Clone>(map: &mut BTreeMap<String, T>, changes: &BTreeMap<String, Option<T>>) {
    for (key, value) in changes {
        match value {
            Some(value) => map.insert(key.clone(), value.clone()),
            None => map.remove(key),
        };
    }
}

impl fmt::Display for ClusterSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let machine = &self.machine;
        let plural = |count| if count == 1 { "" } else { "s" };
        write!(f, "{} control plane{}", self.control_planes, plural(self.control_planes))?;
        if self.workers > 0 {
            write!(f, " and {} worker{}", self.workers, plural(self.workers))?;
        }
        write!(f, " on {}", machine.release.kubernetes)?;
        if let Some(etcd) = machine.release.etcd {
            write!(f, " with etcd {etcd}")?;
        }
        if self.external_etcd > 0 {
            write!(f, ", {} machine{} for etcd", self.external_etcd, plural(self.external_etcd))?;
        }
        if let ImageSource::NodeImage(name) | ImageSource::Binaries(name) = &machine.release.source {
            write!(f, ", from {name}")?;
        }
        if let Some(patches) = &machine.patches {
            write!(f, ", patched by {}", patches.path)?;
        }
        for (_, program, flags) in machine.args() {
            let owner = if program == Program::ApiServer { String::new() } else { format!("{program} ") };
            flags.iter().try_for_each(|(flag, value)| write!(f, ", {owner}--{flag}={value}"))?;
        }
        machine.kubelet_config.iter().try_for_each(|(field, value)| write!(f, ", the kubelet's {field} {value}"))?;
        machine.files.keys().try_for_each(|path| write!(f, ", the file {path}"))?;
        self.topology_variables.iter().try_for_each(|(name, value)| write!(f, ", the variable {name} {value}"))?;
        for (gate, enabled) in &machine.kubeadm_feature_gates {
            write!(f, ", {gate}={enabled}")?;
        }
        for command in &machine.pre_kubeadm_commands {
            write!(f, ", `{command}` before kubeadm")?;
        }
        Ok(())
    }
}
