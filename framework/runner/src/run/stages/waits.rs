//! The waits of a run: for a healthy start, and for the cluster to come to rest before it is judged.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future::OptionFuture;
use rollcage_cluster::Cluster;
use rollcage_core::history::{Checkpoint, Claim, Fact, Progress, World};
use rollcage_core::scenario::{ClusterSpec, Endpoint, Moment};
use rollcage_core::time::{Millis, SECOND};
use rollcage_engine::wait::until;
use rollcage_judge::{STARTUP_GRACE, has_reached, is_at_rest};
use rollcage_observer::{inspect_lease, inspect_pod_network, inspect_software};

use super::{Examiner, Stages};
use crate::run::checks::Checks;
use crate::saved::judge_folder;

const HEALTHY_START_LIMIT: Duration = Duration::from_secs(90);
const REST_LIMIT: Duration = Duration::from_millis(STARTUP_GRACE + SECOND);
/// Longer than any fault's aftermath is excused, so that an endpoint that stays down is seen to.
const SERVING_AGAIN_LIMIT: Millis = 75 * SECOND;

impl Stages<'_> {
    /// Gives up quietly at the limit: what was still wrong is for the judge to say.
    async fn await_world(&self, limit: Duration, condition: impl Fn(&World) -> bool) {
        self.recorder.wait_for(limit, |world| condition(world).then_some(())).await;
    }

    pub(super) async fn starts_healthy(
        &self,
        cluster: &Cluster,
        examiner: &mut Examiner,
        checks: &Checks,
    ) -> Result<bool> {
        let is_healthy = |world: &World| {
            is_at_rest(world, false) && world.has_served_since(self.recorder.now().saturating_sub(SECOND))
        };
        self.await_world(HEALTHY_START_LIMIT, is_healthy).await;
        // A cluster that refuses these is not healthy, which the judge will say.
        if self.scenario.cluster.attach.is_none() {
            let has_managers = self.scenario.rollout.driver.profile().has_managers;
            let spread = || async { rollcage_cluster::add_ons::spread(&cluster.serving_client()?, has_managers).await };
            let _ = until(HEALTHY_START_LIMIT / 6, spread).await;
        }
        if self.scenario.cluster.endpoint == Endpoint::Lease {
            let _ = until(HEALTHY_START_LIMIT / 6, || inspect_lease(cluster)).await;
        }
        inspect_pod_network(cluster, HEALTHY_START_LIMIT / 2).await;
        inspect_software(cluster).await;
        // An unhealthy cluster would only fail every task at its deadline.
        if self.recorder.wait_for(HEALTHY_START_LIMIT / 6, |world| is_healthy(world).then_some(())).await.is_some() {
            examiner.take_baseline(checks.make(Moment::Before)).await?;
        }
        self.await_world(HEALTHY_START_LIMIT / 6, is_healthy).await;
        self.look(Checkpoint::Start).await?;
        Ok(judge_folder(self.folder)?.started_healthy)
    }

    /// An upgrade in place or a user's tool can end seconds after a step, before what it has done can be seen.
    pub(super) async fn await_aftermath(&self, claim: &Claim, goal: &ClusterSpec) {
        if *claim == Claim::Success {
            return self.await_goal(goal).await;
        }
        // With nothing planted to hinder it, a machine that was given up on may only have needed more time.
        let has_faults = self.faults.is_some() && !self.scenario.faults.is_empty();
        let is_hindered = has_faults || self.scenario.rollout.correction.is_some();
        if is_hindered && !self.scenario.rollout.upgrades_in_place() {
            return;
        }
        // `blast-radius` excuses a machine that was only starting, unless it takes healing to bring it round.
        let have_started = |world: &World| world.live().all(|view| !view.is_changed() || world.defect(view).is_none());
        self.await_world(REST_LIMIT, have_started).await;
    }

    /// What the tool has set going, such as kube-proxy's own rollout, has time for as long as it gets anywhere.
    async fn await_goal(&self, goal: &ClusterSpec) {
        let (mut records, mut progress) = (self.recorder.subscribe(), Progress::starting_at(self.recorder.now()));
        while self.recorder.now() < progress.advanced_at() + STARTUP_GRACE {
            let reached = |world: &World| has_reached(world, goal).then_some(());
            if self.recorder.wait_for(Duration::from_secs(1), reached).await.is_some() {
                return;
            }
            while let Ok(record) = records.try_recv() {
                progress.apply(&record);
            }
        }
    }

    /// `healed` says that no fault stands, so that the endpoint must come right too.
    pub(super) async fn settle(&self, cluster: &Cluster, claim: &Claim, healed: bool) -> Result<()> {
        let since = self.recorder.now();
        cluster.machines.quiesce().await;
        cluster.holds.fresh_look.wait().await;
        // A rollout that ran out of time was stopped in mid-step, and is not expected to be tidy.
        let (is_over, succeeded) = (*claim != Claim::Timeout, *claim == Claim::Success);
        let floats = self.scenario.cluster.endpoint.floats();
        let rests = |world: &World| {
            !is_over || (is_at_rest(world, !succeeded) && (!healed || !floats || world.holders.len() == 1))
        };
        let (deadline, at_rest) = (Instant::now() + REST_LIMIT, self.await_world(REST_LIMIT, rests));
        // With no fault to excuse it, an outage only has to outlast its limit.
        let aftermath = if self.scenario.faults.is_empty() { 5 * SECOND } else { SERVING_AGAIN_LIMIT };
        let limit = Duration::from_millis(self.scenario.expect.max_outage.millis() + aftermath);
        let serving = self.await_world(limit, |world| !healed || world.has_served_since(since + SECOND));
        let pods_tried = OptionFuture::from(succeeded.then(|| inspect_pod_network(cluster, REST_LIMIT)));
        tokio::join!(at_rest, serving, pods_tried);
        if !is_over {
            return Ok(());
        }
        // A controller may take another step while the cluster is being looked at.
        loop {
            inspect_software(cluster).await;
            self.refresh().await?;
            if self.recorder.world(rests) || Instant::now() >= deadline {
                self.recorder.record(Fact::Checkpoint(Checkpoint::Settled));
                return Ok(());
            }
            self.await_world(deadline.saturating_duration_since(Instant::now()), rests).await;
        }
    }
}
