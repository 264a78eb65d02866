//! Settled clusters in the cache, which are quicker to restore than to build.

mod capture;
mod restore;
mod settled;
mod store;

use std::sync::Arc;

use anyhow::{Context, Result};
use include_dir::Dir;
use rollcage_core::release::ImageSource;
use rollcage_core::scenario::{Endpoint, ProxyMode, Scenario};

use crate::access::Access;
use crate::machine::{Bootstrap, Machine};
use crate::machines::MachineService;
use crate::plants;

pub use store::Snapshots;

/// Restores the snapshot for these [`inputs`]. Where there is none, it awaits `build`, and keeps one if it may.
pub(crate) async fn restore_or(
    service: &Arc<MachineService>,
    cached: Option<(&Snapshots, String)>,
    machines: &[Machine],
    build: impl Future<Output = Result<Access>>,
) -> Result<Access> {
    let Some((store, inputs)) = cached else { return build.await };
    if let Some(snapshot) = store.find(&inputs) {
        let restored = restore::restore(service, machines, &snapshot).await.inspect_err(|_| store.discard());
        return restored.context("cannot restore the snapshot, which is now discarded");
    }
    let access = build.await?;
    capture::capture(service, store, &access, machines, &inputs).await.map(|()| access)
}

/// Whether all that the set-up leaves on a machine is in the folders that a snapshot holds.
fn can_hold(scenario: &Scenario) -> bool {
    let cluster = &scenario.cluster;
    let has_own_parts = !cluster.pre_kubeadm_commands.is_empty()
        || cluster.external_etcd > 0
        || cluster.disable_default_cni
        || cluster.kube_proxy == Some(ProxyMode::None)
        || !cluster.images.is_empty()
        || !cluster.manifests.is_empty()
        || matches!(scenario.initial().machine.release.source, ImageSource::NodeImage(_));
    // Nothing outside the agents can give the Lease back to the first machine.
    !has_own_parts && cluster.endpoint != Endpoint::Lease
}

/// All that decides what the cluster is like, if it can have a snapshot. The addresses count, since certificates hold them.
pub(crate) fn inputs(
    service: &Arc<MachineService>,
    scenario: &Scenario,
    fixtures: &Dir<'_>,
    init: &Bootstrap,
) -> Option<String> {
    let spec = can_hold(scenario).then(|| scenario.initial())?;
    let (images, planted) = (&service.images, plants::render(service.network.subnet, scenario, fixtures).ok()?);
    let software = images.identify(&spec.machine.release);
    let cluster = (spec, &service.site, scenario.cluster.endpoint, software, planted, &init.files, &init.commands);
    Some(format!("{} {cluster:?}", env!("CARGO_PKG_VERSION")))
}

fn file_of(machine: &Machine) -> String {
    format!("{}.tar.gz", machine.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cluster_with_parts_of_the_users_own_is_always_built() {
        let holds = |fields: &str| {
            let text = format!(
                "{{apiVersion: rollcage/v1, kind: Scenario, name: s, rollout: {{force: true}}, \
                  cluster: {{version: 1.34.3, {fields}}}}}"
            );
            can_hold(&rollcage_core::scenario::load("s", &text, &[]).unwrap())
        };
        assert!(holds("workers: 1") && holds("endpoint: proxy"));
        for own in ["preKubeadmCommands: [date]", "images: [mine]", "nodeImage: mine", "endpoint: lease"] {
            assert!(!holds(own), "{own}");
        }
    }
}
