//! Notices `kubeadm upgrade` on a machine, so that a user's own tool needs no marker for it.

use std::collections::BTreeSet;
use std::sync::Arc;

use rollcage_core::history::Fact;
use rollcage_core::release::Version;
use rollcage_lab::Cluster;
use rollcage_lab::machines::Machine;
use tokio::task::JoinSet;

const WATCH: &str = r#"
    while sleep 0.5; do
      pid=$(pgrep -n -f '^([^ ]*/)?kubeadm .*upgrade (apply|node)') || continue
      "/proc/$pid/exe" version -o short || :
      pidwait -f '^([^ ]*/)?kubeadm .*upgrade (apply|node)' || :
    done"#;

pub async fn watch(cluster: Arc<Cluster>) {
    let (mut watched, mut watchers) = (BTreeSet::new(), JoinSet::new());
    loop {
        for machine in cluster.lab.machines.list().into_iter().filter(|machine| watched.insert(machine.name.clone())) {
            watchers.spawn(watch_machine(cluster.clone(), machine));
        }
        tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    }
}

async fn watch_machine(cluster: Arc<Cluster>, machine: Machine) {
    // A machine that is restarted ends the script.
    while cluster.lab.machines.get(&machine.name).is_ok() {
        if let Ok(mut lines) = machine.container.follow(WATCH).await {
            while let Ok(Some(line)) = lines.next_line().await {
                if let Some(version) = Version::find_in(&line) {
                    cluster.lab.recorder.record(Fact::UpgradeSeen { machine: machine.name.clone(), version });
                }
            }
        }
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
}
