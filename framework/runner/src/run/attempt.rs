//! Lets a driver work until it makes a claim, crashes, stalls or runs out of time.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use rollcage_cluster::Cluster;
use rollcage_core::history::{Claim, Fact, Progress, Record};
use rollcage_core::scenario::{ClusterSpec, Rollout};
use rollcage_core::time::Millis;
use rollcage_drivers::Driver;
use rollcage_recorder::DriverSwitch;
use tokio_util::task::AbortOnDropHandle;

const TICK: Duration = Duration::from_secs(1);

/// No stall begins in the first `grace`.
pub async fn supervise(
    cluster: &Arc<Cluster>,
    driver: Arc<dyn Driver>,
    switch: DriverSwitch,
    goal: ClusterSpec,
    rollout: &Rollout,
    grace: Millis,
) -> Result<Claim> {
    let (recorder, subject) = (&cluster.recorder, cluster.clone());
    let (mut records, mut began) = (recorder.subscribe(), recorder.now());
    let mut progress = Progress::starting_at(began);
    let mut work = AbortOnDropHandle::new(tokio::spawn(async move {
        switch.run(|| driver.roll(subject.clone(), goal.clone(), &switch)).await
    }));
    loop {
        let finished = tokio::time::timeout(TICK, &mut work).await;
        if let Ok(claim) = finished {
            // A failure of the environment must not be taken for the driver's.
            cluster.machines.network.engine.ping().await?;
            recorder.check()?;
            // The task is Rollcage's own code, whichever tool it runs.
            return claim.context("Rollcage's driver panicked");
        }

        while let Ok(record) = records.try_recv() {
            progress.apply(&record);
        }
        let now = recorder.now();
        if cluster.holds.is_clock_stopped() {
            began = now;
            progress.apply(&Record { at: now, fact: Fact::Hold { millis: now } });
        }
        if now >= progress.advanced_at().max(began + grace) + rollout.stall_after().millis() {
            return Ok(Claim::Stall);
        }
        if now >= began + rollout.timeout.millis() {
            return Ok(Claim::Timeout);
        }
    }
}
