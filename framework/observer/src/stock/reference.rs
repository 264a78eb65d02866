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
    all: Settings,
    /// Those that its patches and its own settings make.
    pub declared: Settings,
    /// The feature gates that this kubeadm knows.
    gates: Vec<String>,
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
        let gates = reference.feature_gates().await?;
        reference.container.remove().await?;
        Ok(Self { all, declared, gates })
    }

    /// The settings that a rollout from this to `last` may change. kubeadm refuses a gate that it no longer knows.
    pub fn changes_to(&self, last: &Self) -> BTreeSet<String> {
        let names = self.all.keys().chain(last.all.keys());
        let differing = names.filter(|name| self.all.get(*name) != last.all.get(*name)).cloned();
        let dropped = self.gates.iter().filter(|gate| !last.gates.contains(gate));
        differing.chain(dropped.map(|gate| format!("kubeadm/featureGates/{gate}"))).collect()
    }
}

/// Without what only the stock can show to be in place. The API server's flags are read off its process.
pub fn undeclared(spec: &MachineSpec) -> MachineSpec {
    let ([controller_manager_args, scheduler_args, etcd_args], kubelet_config) = Default::default();
    MachineSpec { patches: None, controller_manager_args, scheduler_args, etcd_args, kubelet_config, ..spec.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_explains_what_it_writes_differently_and_the_gates_that_it_has_dropped() {
        let release = |timeout: &str, gates: [&str; 2]| Expected {
            all: [("etcd/name", "a"), ("etcd/timeout", timeout)]
                .map(|(name, value)| (name.into(), value.into()))
                .into(),
            declared: Settings::new(),
            gates: gates.map(String::from).into(),
        };
        let changes = release("1", ["Old", "Kept"]).changes_to(&release("2", ["Kept", "New"]));
        assert_eq!(Vec::from_iter(changes), ["etcd/timeout", "kubeadm/featureGates/Old"]);
    }
}
