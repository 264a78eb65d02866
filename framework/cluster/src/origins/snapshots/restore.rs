//! Starts a snapshot's cluster on new machines.

use std::sync::Arc;

use anyhow::{Context, Result};
use futures::future::try_join_all;
use rollcage_core::history::Fact;
use rollcage_core::scenario::CloudInit;
use rollcage_engine::Archive;

use super::store::Snapshot;
use super::{file_of, settled};
use crate::access::Access;
use crate::machine::{Bootstrap, Machine};
use crate::machines::MachineService;

const UNPACK: &str = "tar --extract --file /var/lib/snapshot.tar.gz --directory / && rm /var/lib/snapshot.tar.gz";

pub(super) async fn restore(
    service: &Arc<MachineService>,
    machines: &[Machine],
    snapshot: &Snapshot,
) -> Result<Access> {
    let hours = snapshot.age.as_secs() / 3600;
    let age = if hours < 48 { format!("{hours} h") } else { format!("{} days", hours / 24) };
    let text = format!("the cluster is restored from a snapshot, {age} old; --fresh builds it anew");
    service.recorder.record(Fact::Remark { text });
    settled::with_vip_at_rest(service, machines, start(service, machines, snapshot)).await
}

async fn start(service: &Arc<MachineService>, machines: &[Machine], snapshot: &Snapshot) -> Result<Access> {
    let first = machines.first().context("a cluster needs a control plane")?;
    let began = first.container.sh("date --utc +%FT%TZ", &[]).await?;

    try_join_all(machines.iter().map(|machine| fill(service, machine, snapshot))).await?;
    let restart_kubelets =
        || try_join_all(machines.iter().map(|machine| machine.container.sh("systemctl restart kubelet", &[])));
    restart_kubelets().await?;
    let access = Access::read(&service.network.engine, first).await?;
    settled::await_servers(service, &access, machines).await?;
    // Each has found no API server, and would wait up to half a minute before it looks again.
    restart_kubelets().await?;
    tokio::try_join!(
        settled::await_elections(&access, first, began.trim()),
        settled::await_pods(&access, machines, began.trim()),
        settled::have_first_lead(&access, machines),
    )?;
    Ok(access)
}

async fn fill(service: &Arc<MachineService>, machine: &Machine, snapshot: &Snapshot) -> Result<()> {
    let mut file = Archive::default();
    file.add_file("var/lib/snapshot.tar.gz", 0o600, snapshot.folder.join(file_of(machine)));
    machine.container.upload("/", file).await?;
    let unpack = Bootstrap { files: Vec::new(), commands: vec![UNPACK.into()], on_failure: CloudInit::Stop };
    service.bootstrap(machine, unpack).await??;
    service.pull_images(machine).await
}
