//! Notices `kubeadm upgrade` on a machine, so that a user's own tool needs no marker for it.

use std::sync::Arc;

use anyhow::Result;
use rollcage_cluster::Cluster;
use rollcage_cluster::machine::Machine;
use rollcage_core::history::Fact;
use rollcage_core::release::Version;

const WATCH: &str = r#"
    while sleep 0.5; do
      pid=$(pgrep -o -f '^([^ ]*/)?kubeadm .*upgrade (apply|node)') || continue
      "/proc/$pid/exe" version -o short || :
      pidwait -f '^([^ ]*/)?kubeadm .*upgrade (apply|node)' || :
    done"#;

pub async fn watch(cluster: Arc<Cluster>, machine: Machine) -> Result<()> {
    let mut lines = machine.container.follow(WATCH).await?;
    while let Some(line) = lines.next_line().await? {
        if let Some(version) = Version::find_in(&line) {
            cluster.recorder.record(Fact::UpgradeSeen { machine: machine.name.clone(), version });
        }
    }
    Ok(())
}
