//! Copies a settled cluster's state out of its machines.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow};
use rollcage_core::history::Fact;
use rollcage_core::scenario::Scenario;
use serde_json::Value;

use super::{Restorable, Snapshotted, file_of, on_each, settled};
use crate::access::{Access, Connections};
use crate::add_ons;
use crate::changes::{Changes, NODES, PODS};
use crate::explain::explain;
use crate::machine::Machine;
use crate::machines::MachineService;
use crate::objects::{self, items, text};

/// A pod of the user's may never be ready, and then every run would wait for this long.
const START_LIMIT: Duration = Duration::from_secs(60);
/// A pod that runs does its work again on a new machine. What these have left on the old one would be missing.
const LOST_WORK: [(&str, &str); 3] = [
    ("Job", "/apis/batch/v1/jobs?limit=1"),
    ("finished pod", "/api/v1/pods?fieldSelector=status.phase%3DSucceeded"),
    ("PersistentVolumeClaim", "/api/v1/persistentvolumeclaims?limit=1"),
];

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
    let client = access.api(machines[0].address, Connections::Reused)?;
    let is_fit = || async {
        let pods = settled::check_pods(&client, &objects::pods(&client).await?, machines, "").await;
        match find_lost_work(&client).await? {
            Some(work) => Ok(Err(anyhow!("it would lack what {work} has left on a node"))),
            None => pods.map(Ok),
        }
    };
    let settle = async {
        Changes::of(&client, [PODS, NODES]).until(START_LIMIT, is_fit).await??;
        // Each run would otherwise do this, and wait for the pods that it moves.
        add_ons::spread(&client, scenario.rollout.driver.profile().has_managers).await?;
        Changes::of(&client, [PODS, NODES]).until(START_LIMIT, is_fit).await?
    };
    if let Err(error) = settle.await {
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

async fn find_lost_work(client: &kube::Client) -> Result<Option<String>> {
    for (kind, path) in LOST_WORK {
        let list: Value = objects::get(client, path).await?;
        if let Some(object) = items(&list["items"]).first() {
            return Ok(Some(format!("the {kind} {}", text(&object["metadata"]["name"]))));
        }
    }
    Ok(None)
}

async fn download(machines: &[Machine], packed: Result<()>, folder: &Path) -> Result<()> {
    packed?;
    on_each(machines, "gzip --fast /var/lib/snapshot.tar").await?;
    for machine in machines {
        machine.container.save("/var/lib/snapshot.tar.gz", folder.join(file_of(machine))).await?;
    }
    Ok(())
}
