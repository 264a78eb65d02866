//! Starts a snapshot's cluster on new machines.

use std::sync::Arc;

use anyhow::{Context, Result};
use futures::future::try_join_all;
use include_dir::Dir;
use rollcage_core::history::Fact;
use rollcage_core::scenario::{CloudInit, Program, Scenario};
use rollcage_engine::Archive;

use super::store::Snapshot;
use super::{Restorable, file_of, on_each, settled};
use crate::access::Access;
use crate::add_ons;
use crate::machine::{Bootstrap, Machine};
use crate::machines::MachineService;

/// kind changes containerd's settings.
const UNPACK: &str = r#"set -e
    before=$(cat /etc/containerd/config.toml)
    tar --extract --file /var/lib/snapshot.tar.gz --directory / && rm /var/lib/snapshot.tar.gz
    [ "$before" = "$(cat /etc/containerd/config.toml)" ] || systemctl restart containerd"#;

/// Until kube-proxy runs, a pod's connection to the API's Service goes nowhere, and CoreDNS would wait 30 s for it.
const REFUSE_EARLY_CALLS: &str = "nft 'table ip restoring {
    chain forward { type filter hook forward priority 0; tcp dport 443 reject with tcp reset; }
}'";
/// Members that start together ask each other for a hash before any of them answers, and each waits 7 s for it.
const AWAIT_ETCD_PEER: &str = r#"
    cd /etc/kubernetes/pki/etcd
    until curl --silent --http1.1 --insecure --noproxy '*' --cert peer.crt --key peer.key "https://$1:2380/version"; do sleep 0.1; done"#;
/// One that has found no API server would wait up to half a minute before it looks again. Any other is starting pods.
const WAKE_KUBELET: &str = r#"
    count() { find "$1" -mindepth 1 -maxdepth 1 ! -name '.*' | wc -l; }
    [ "$(count /var/lib/kubelet/pods)" -gt "$(count /etc/kubernetes/manifests)" ] || systemctl restart kubelet"#;

pub(super) async fn restore(
    origin: &impl Restorable,
    service: &Arc<MachineService>,
    scenario: &Scenario,
    fixtures: &Dir<'_>,
    snapshot: &Snapshot,
) -> Result<Access> {
    let hours = snapshot.age.as_secs() / 3600;
    let age = if hours < 48 { format!("{hours} h") } else { format!("{} days", hours / 24) };
    let text = format!("the cluster is restored from a snapshot, {age} old; --fresh builds it anew");
    service.recorder.record(Fact::Remark { text });
    origin.boot(service, scenario, fixtures, &snapshot.folder).await?;
    let machines = &service.list();
    add_ons::publish_images(service, &machines[0], scenario).await?;
    let fill = async |machine| {
        service.pull_images(machine).await?;
        origin.prepare(service, scenario, machine).await?;
        unpack(service, machine, snapshot).await
    };
    let start = async {
        try_join_all(machines.iter().map(fill)).await?;
        start(service, machines).await
    };
    let access = settled::with_vip_at_rest(service, machines, start).await?;
    origin.resume(service, scenario).await.map(|()| access)
}

async fn start(service: &Arc<MachineService>, machines: &[Machine]) -> Result<Access> {
    let first = machines.first().context("a cluster needs a control plane")?;
    let began = first.container.sh("date --utc +%FT%TZ", &[]).await?;

    for machine in machines {
        machine.container.sh(&format!("{REFUSE_EARLY_CALLS}; systemctl restart kubelet"), &[]).await?;
        if machine.has(Program::Etcd) {
            let address = machine.address.to_string();
            machine.container.sh(AWAIT_ETCD_PEER, &[&address]).await.context("etcd does not start")?;
        }
    }
    let access = Access::read(&service.network.engine, first).await?;
    let pods_run = async {
        settled::await_servers(service, &access, machines).await?;
        on_each(machines, WAKE_KUBELET).await?;
        settled::await_pods(&access, machines, began.trim()).await
    };
    tokio::try_join!(
        pods_run,
        settled::await_elections(&access, first, began.trim()),
        settled::have_first_lead(&access, machines),
    )?;
    on_each(machines, "nft delete table ip restoring").await.map(|()| access)
}

async fn unpack(service: &Arc<MachineService>, machine: &Machine, snapshot: &Snapshot) -> Result<()> {
    let mut file = Archive::default();
    file.add_file("var/lib/snapshot.tar.gz", 0o600, snapshot.folder.join(file_of(machine)));
    machine.container.upload("/", file).await?;
    let unpack = Bootstrap { files: Vec::new(), commands: vec![UNPACK.into()], on_failure: CloudInit::Stop };
    service.bootstrap(machine, unpack).await?
}
