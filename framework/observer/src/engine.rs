//! Asks the engine which machines there are, and each new machine which images it has.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use rollcage_cluster::Cluster;
use rollcage_core::history::{Fact, MachineName, Source};
use rollcage_core::scenario::Program;
use rollcage_engine::wait::within;

use crate::poller::Poller;

const LIMIT: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct EnginePoller {
    with_images: BTreeSet<MachineName>,
}

impl Poller for EnginePoller {
    const SOURCE: Source = Source::Engine;
    const PERIOD: Duration = Duration::from_secs(1);

    async fn look(&mut self, cluster: &Arc<Cluster>) -> bool {
        let Ok(machines) = within(LIMIT, cluster.machines.survey()).await else { return false };
        for (machine, running) in machines {
            let known = cluster
                .recorder
                .world(|world| world.live().find(|view| view.name == machine.name).map(|view| view.running));
            if known == Some(!running) {
                cluster.recorder.record(Fact::Container { machine: machine.name.clone(), running });
            }
            let is_pulling = running
                && cluster.machines.network.existing.is_none()
                && machine.has(Program::ApiServer)
                && !self.with_images.contains(&machine.name);
            if is_pulling
                && within(LIMIT, cluster.machines.missing_images(&machine))
                    .await
                    .is_ok_and(|missing| missing.is_empty())
            {
                self.with_images.insert(machine.name.clone());
                cluster.recorder.record(Fact::ImagesPresent { machine: machine.name });
            }
        }
        true
    }
}
