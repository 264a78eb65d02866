//! `disk`: has `hinder`, which every machine has in front of the folder, slow its syncs or refuse its writes.

use anyhow::Result;
use async_trait::async_trait;
use rollcage_cluster::machine::Machine;
use rollcage_core::scenario::{Disk, DiskMode, ETCD_DATA, Program};

use crate::fault::Fault;
use crate::injector::Injector;
use crate::undo::Undo;

/// Scripts get the fault's files, without their endings, as `$1`.
const START: &str = r#"echo "$2" >"$1.new"; mv "$1.new" "$1.fault""#;
const AWAIT_HIT: &str = r#"while [ -e "$1.fault" ] && [ ! -s "$1.hit" ]; do sleep 0.2; done; grep . "$1.hit""#;
/// An etcd that could not write has exited. The kubelet tries again after 10 s, then 20 s, and in the end minutes.
/// A new kubelet forgets that, but first waits two minutes for its API server, which hangs without etcd.
const REVIVE_ETCD: &str =
    "timeout 25 sh -c 'until pgrep -x etcd >/dev/null; do sleep 0.2; done' || systemctl try-restart kubelet";

#[async_trait]
impl Fault for Disk {
    async fn arm(&self, injector: &Injector, machine: &Machine) -> Result<()> {
        let holds_etcd = self.path().starts_with(ETCD_DATA);
        if holds_etcd && !machine.has(Program::Etcd) {
            return Ok(());
        }
        let files = format!("{}/{}", injector.cluster.machines.outfit.disk_control(self.path())?, injector.label());
        let order =
            if self.mode == DiskMode::Slow { format!("slow {}", self.delay().millis()) } else { self.mode.to_string() };
        let container = machine.container.clone();
        let mut undo = vec![Undo::script(&container, r#"rm -f "$1.fault""#, &[&files])];
        if holds_etcd {
            undo.extend([Undo::script(&container, REVIVE_ETCD, &[]), Undo::await_etcd(&machine.name)]);
        }
        injector.strike(machine, injector.script(&container, START, &[&files, &order]), undo).await?;
        let name = machine.name.clone();
        injector.confirm_later(async move {
            Ok(format!("on {name}, {}", container.sh_unbounded(AWAIT_HIT, &[&files]).await?.trim()))
        });
        Ok(())
    }
}
