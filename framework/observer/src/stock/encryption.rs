//! Whether what an API server writes is stored encrypted, read from etcd itself.

use anyhow::{Context, Result};
use etcd_client::GetOptions;
use rollcage_cluster::machine::Machine;
use rollcage_cluster::{Cluster, NAMESPACE, objects};
use rollcage_core::history::Settings;
use rollcage_core::scenario::Program;
use serde_json::json;

use crate::work;

const ENCRYPTED: &[u8] = b"k8s:enc:";

/// Has an entry only for what is encrypted, so that a gain is no loss.
pub async fn at_server(cluster: &Cluster, machine: &Machine, admin: &kube::Client) -> Result<Settings> {
    let is_up = |member: &&Machine| {
        cluster.recorder.world(|world| world.machine(&member.name).is_some_and(|view| view.etcd.is_some()))
    };
    let members = if machine.has(Program::Etcd) { vec![machine.clone()] } else { cluster.machines.with(Program::Etcd) };
    let (mut etcd, name) = (
        cluster.access.etcd(members.iter().find(is_up).context("no etcd answers")?.address).await?,
        format!("{}-{}", work::PREFIX, machine.name),
    );
    let flag = cluster.recorder.world(|world| {
        Some(world.machine(&machine.name)?.software.as_ref()?.api_server_flag("etcd-prefix")?.to_owned())
    });
    let (root, mut found) = (format!("/{}", flag.as_deref().unwrap_or("registry").trim_matches('/')), Vec::new());
    for resource in ["secrets", "configmaps"] {
        let collection = format!("/api/v1/namespaces/{NAMESPACE}/{resource}");
        objects::create(admin, &collection, &json!({"metadata": {"name": name}})).await?;
        let stored = etcd.get(format!("{root}/{resource}/{NAMESPACE}/{name}"), None).await;
        objects::delete(admin, &format!("{collection}/{name}")).await?;
        let is_encrypted = stored?
            .kvs()
            .first()
            .context("etcd lacks what the API server has just written")?
            .value()
            .starts_with(ENCRYPTED);
        found.extend(is_encrypted.then(|| format!("encryption/new-{resource}")));
    }
    if !found.is_empty() {
        let all = etcd
            .kv_client()
            .max_decoding_message_size(usize::MAX)
            .get(format!("{root}/secrets/"), Some(GetOptions::new().with_prefix()))
            .await?;
        // Another server may be writing its own sample just now.
        let mut lasting =
            all.kvs().iter().filter(|stored| !String::from_utf8_lossy(stored.key()).contains(work::PREFIX));
        found.extend(
            lasting.all(|stored| stored.value().starts_with(ENCRYPTED)).then(|| "encryption/all-secrets".into()),
        );
    }
    Ok(found.into_iter().map(|name| (name, "encrypted".into())).collect())
}
