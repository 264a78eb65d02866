//! The observer and the faults, with no driver and no judge, on three etcd members and an API server.

mod faults;
#[path = "../machines/mod.rs"]
mod machines;
mod observer;

use std::sync::Arc;
use std::time::Duration;

use rollcage_cluster::Cluster;
use rollcage_cluster::origins::{Kubeadm, Origin};
use rollcage_core::history::{Fact, Stage, World};
use rollcage_core::scenario::{self, Scenario};
use rollcage_images::Needs;
use rollcage_images::registry::Registry;
use rollcage_observer::Observer;

const LIMIT: Duration = Duration::from_secs(120);
const SCENARIO: &str = "{apiVersion: rollcage/v1, kind: Scenario, name: parts, \
    cluster: {version: 1.33.4, controlPlanes: 1, externalEtcd: 3}, rollout: {force: true}}";

struct Observed {
    cluster: Arc<Cluster>,
    registry: Arc<Registry>,
}

impl Observed {
    async fn sees(&self, what: &str, holds: impl Fn(&World) -> bool) {
        let seen = self.cluster.recorder.wait_for(LIMIT, |world| holds(world).then_some(())).await;
        assert!(seen.is_some(), "the observer never saw that {what}: {}", self.cluster.recorder.world(defects));
    }

    async fn sees_health(&self) {
        self.cluster.holds.fresh_look.wait().await;
        let now = self.cluster.recorder.now();
        self.sees("all is well", |world| defects(world).is_empty() && world.has_served_since(now)).await;
    }

    async fn sh(&self, machine: &str, script: &str) -> String {
        self.cluster.machines.get(machine).unwrap().container.sh(script, &[]).await.unwrap()
    }
}

fn defects(world: &World) -> String {
    world.live().filter_map(|view| Some(format!("{}: {}. ", view.name, world.defect(view)?))).collect()
}

fn with_fault(fault: &str) -> Scenario {
    scenario::load("parts", SCENARIO, &[format!("faults=[{fault}]").parse().unwrap()]).unwrap()
}

async fn on_a_cluster<F>(scenario: Scenario, test: fn(Observed) -> F)
where
    F: Future<Output = ()> + Send + 'static,
{
    let folder = tempfile::tempdir().unwrap();
    let needs = Needs { releases: scenario.releases(), hinders: true, ..Needs::default() };
    let (service, registry) = machines::start(&scenario, &needs, folder.path()).await;
    let (machines, registry) = (service.clone(), Arc::new(registry));
    machines::removing_after(&service, async move {
        let cluster =
            Arc::new(<dyn Origin>::cluster(&Kubeadm, machines, &scenario, &machines::FIXTURES).await.unwrap());
        let _observer = Observer::start(cluster.clone(), registry.clone(), scenario.rollout.driver).await.unwrap();
        let observed = Observed { cluster, registry };
        observed.sees_health().await;
        observed.cluster.recorder.record(Fact::Stage(Stage::Rollout));
        test(observed).await;
    })
    .await;
}
