//! Copies a settled cluster's state out of its machines.

use std::path::Path;

use anyhow::Result;

use rollcage_core::history::Fact;
use rollcage_core::scenario::Scenario;

use super::{Restorable, Snapshotted, file_of, on_each, settled};
use crate::access::Access;
use crate::explain::explain;
use crate::machine::Machine;
use crate::machines::MachineService;

/// Pods' folders hold tokens that expire, and are made again. etcd's `.tmp` files are empty room for its log.
const PACK: &str = r#"
    cd /
    tar --create --file /var/lib/snapshot.tar --exclude '*.tmp' --ignore-failed-read \
      etc/kubernetes etc/rollcage/patches etc/cni/net.d etc/containerd/config.toml kind \
      var/lib/etcd var/lib/kubelet/pki var/lib/kubelet/*.yaml var/lib/kubelet/*.env"#;

/// A snapshot that cannot be made is only remarked on. An error means that the cluster has come to harm.
pub(super) async fn capture(
    Snapshotted { origin, store }: &Snapshotted<impl Restorable>,
    service: &MachineService,
    scenario: &Scenario,
    access: &Access,
    inputs: &str,
) -> Result<()> {
    let machines = &service.list();
    let remark =
        |error| service.recorder.record(Fact::Remark { text: format!("no snapshot is kept: {}", explain(&error)) });
    service.recorder.record(Fact::Waiting { reason: "every pod must run before a snapshot is kept".into() });
    if let Err(error) = settled::await_pods(access, machines, "").await {
        remark(error);
        return Ok(());
    }
    let copy = async {
        // All members stop before any is copied, or one could hold a commit that the others have never heard of.
        let stopped = on_each(machines, "pkill -STOP -x etcd || [ $? = 1 ]").await;
        let packed = stopped.and(on_each(machines, PACK).await);
        on_each(machines, "pkill -CONT -x etcd || [ $? = 1 ]").await?;
        settled::have_first_lead(access, machines).await?;
        settled::await_servers(service, access, machines).await?;

        let fill = async |folder: &Path| {
            download(machines, packed, folder).await?;
            origin.save(service, scenario, folder).await
        };
        store.add(inputs, fill).await.unwrap_or_else(remark);
        on_each(machines, "rm -f /var/lib/snapshot.tar*").await
    };
    settled::with_vip_at_rest(service, machines, copy).await
}

async fn download(machines: &[Machine], packed: Result<()>, folder: &Path) -> Result<()> {
    packed?;
    on_each(machines, "gzip --fast /var/lib/snapshot.tar").await?;
    for machine in machines {
        machine.container.save("/var/lib/snapshot.tar.gz", folder.join(file_of(machine))).await?;
    }
    Ok(())
}
