//! Lists Cluster API's Machines, the conditions of each and of their owners, and counts the managers' requests.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use kube::ResourceExt;
use rollcage_cluster::Cluster;
use rollcage_cluster::management::Management;
use rollcage_cluster::management::metrics::RequestCounter;
use rollcage_cluster::management::objects::conditions;
use rollcage_core::history::{Condition, Fact, Source};
use rollcage_recorder::Recorder;

use crate::poller::Poller;

/// Each count has every manager write out all of its metrics.
const COUNT_EVERY: Duration = Duration::from_secs(10);

pub async fn count_requests(recorder: Recorder, management: Arc<Management>) {
    let mut counter = RequestCounter::default();
    counter.count(&management).await;
    let mut counted = recorder.now();
    loop {
        tokio::time::sleep(COUNT_EVERY).await;
        let ([management, workload], now) = (counter.count(&management).await, recorder.now());
        recorder.record(Fact::ManagerRequests {
            millis: now - std::mem::replace(&mut counted, now),
            management,
            workload,
        });
    }
}

#[derive(Default)]
pub struct ManagementPoller {
    /// As last recorded, by object and type.
    conditions: BTreeMap<String, BTreeMap<String, Condition>>,
}

impl Poller for ManagementPoller {
    const SOURCE: Source = Source::Management;
    const PERIOD: Duration = Duration::from_secs(2);

    async fn look(&mut self, cluster: &Arc<Cluster>) -> bool {
        let (recorder, Some(management)) = (&cluster.recorder, &cluster.management) else { return false };
        let Ok(listing) = management.list().await else { return management.may_be_down() };
        let objects = listing.machine_objects();
        if recorder.world(|world| world.machine_objects.as_ref() != Some(&objects)) {
            recorder.record(Fact::MachineObjects(objects));
        }
        let machines = listing.machines.iter().map(|machine| ("Machine", machine));
        let control_plane = listing.control_plane.iter().map(|object| ("KubeadmControlPlane", object));
        let deployments = listing.deployments.iter().map(|object| ("MachineDeployment", object));
        for (kind, found) in machines.chain(control_plane).chain(deployments) {
            let (object, mut changed) = (format!("{kind}/{}", found.name_any()), conditions(found));
            let before = self.conditions.insert(object.clone(), changed.clone()).unwrap_or_default();
            changed.retain(|kind, condition| before.get(kind) != Some(condition));
            if !changed.is_empty() {
                recorder.record(Fact::Conditions { object, changed });
            }
        }
        true
    }
}
