//! The settings that kubeadm itself writes for a spec. Where two specs differ in them, a rollout may too.

use std::collections::BTreeSet;

use anyhow::Result;
use rollcage_cluster::kubeadm::Reference;
use rollcage_cluster::machines::MachineService;
use rollcage_core::history::Settings;
use rollcage_core::scenario::MachineSpec;

use super::digest::Digests;
use super::settings;

#[derive(Clone)]
pub struct Expected {
    pub all: Settings,
    /// Those that its patches and its own settings make.
    pub declared: Settings,
}

impl Expected {
    pub async fn of(service: &MachineService, spec: &MachineSpec, digests: &Digests) -> Result<Self> {
        let reference = Reference::start(&service.network, &service.images, spec).await?;
        let written = async |spec: &MachineSpec| {
            reference.write(spec).await?;
            settings::of_files(&reference.container, Reference::NAME, reference.address, digests).await
        };
        let unpatched = written(&undeclared(spec)).await?;
        let mut all = if undeclared(spec) != *spec { written(spec).await? } else { unpatched.clone() };
        let declared = all.clone().into_iter().filter(|(name, value)| unpatched.get(name) != Some(value)).collect();
        all.extend(settings::of_documents(reference.documents(spec).await?, digests));
        reference.container.remove().await?;
        Ok(Self { all, declared })
    }
}

/// Without what only the stock can show to be in place. The API server's flags are read off its process.
pub fn undeclared(spec: &MachineSpec) -> MachineSpec {
    let ([controller_manager_args, scheduler_args, etcd_args], kubelet_config) = Default::default();
    MachineSpec { patches: None, controller_manager_args, scheduler_args, etcd_args, kubelet_config, ..spec.clone() }
}

pub fn differing(first: &Settings, last: &Settings) -> BTreeSet<String> {
    first.keys().chain(last.keys()).filter(|name| first.get(*name) != last.get(*name)).cloned().collect()
}
