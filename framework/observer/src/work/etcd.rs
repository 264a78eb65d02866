//! Whether etcd's members hold the same data.

use anyhow::{Context, Result, ensure};
use etcd_client::{AlarmAction, AlarmType};
use futures::future::try_join_all;
use rollcage_core::scenario::Program;

use super::Round;

impl Round<'_> {
    /// A member may lag, or compact between two requests, so a difference counts only if it lasts.
    pub(super) async fn compare_members(&self) -> Result<()> {
        let mut members = self.cluster.members_with(Program::Etcd);
        members.retain(|member| {
            !member.has(Program::Kubelet) || self.machines.iter().any(|tried| tried.name == member.name)
        });
        let clients = try_join_all(members.iter().map(|machine| self.cluster.access.etcd(machine.address))).await?;
        self.persist(|| async {
            let mut first = clients.first().context("there is no member")?.clone();
            let revision = first.status().await?.header().context("etcd gave no revision")?.revision();
            let alarms = first.alarm(AlarmAction::Get, AlarmType::None, None).await?;
            ensure!(alarms.alarms().is_empty(), "etcd has the alarm {:?}", alarms.alarms()[0].alarm());
            let hashes = try_join_all(members.iter().zip(clients.clone()).map(async |(machine, mut client)| {
                let hash = client.hash_kv(revision).await.with_context(|| format!("at {}", machine.name))?;
                anyhow::Ok((&machine.name, hash.hash()))
            }))
            .await?;
            let listed =
                Vec::from_iter(hashes.iter().map(|(machine, hash)| format!("{machine} {hash:08x}"))).join(", ");
            ensure!(
                hashes.iter().all(|(_, hash)| *hash == hashes[0].1),
                "the hashes at revision {revision} are {listed}"
            );
            Ok(())
        })
        .await
    }
}
