//! Carries out the steps that undo an act.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rollcage_cluster::Cluster;
use rollcage_cluster::endpoint::Endpoint;
use rollcage_core::history::{DriverState, Fact, World};
use rollcage_engine::Engine;
use rollcage_engine::wait::until_every;
use tokio_util::sync::CancellationToken;

use crate::kubectl;
use crate::levers::Levers;
use crate::undo::{Script, Undo};

/// The kubelet's back-off before it restarts a killed etcd reaches five minutes.
const RETURN_LIMIT: Duration = Duration::from_secs(330);
const THAW_POLL: Duration = Duration::from_millis(250);
const THAW_LIMIT: Duration = Duration::from_secs(30);

/// Another fault may have paused the machine, and is healed at the latest when the rollout ends.
async fn run_once_thawed(script: &Script, engine: &Engine, rollout_end: &CancellationToken) -> Result<()> {
    let container = engine.named(&script.container);
    let attempt = || async {
        let outcome = script.run(engine).await;
        ensure!(outcome.is_ok() || !container.state().await.is_ok_and(|state| state == "paused"), "it is paused");
        Ok(outcome)
    };
    loop {
        let is_last = rollout_end.is_cancelled();
        match until_every(THAW_POLL, THAW_LIMIT, attempt).await {
            Err(_) if !is_last => {}
            outcome => return outcome?,
        }
    }
}

pub async fn carry_out(step: &Undo, cluster: &Cluster, levers: &Levers, rollout_end: &CancellationToken) -> Result<()> {
    let engine = &cluster.machines.network.engine;
    match step {
        Undo::RunAfterRollout(_) if !rollout_end.is_cancelled() => {}
        Undo::UnlessGone(script) if engine.named(&script.container).state().await? != "running" => {}
        Undo::Run(script) | Undo::RunAfterRollout(script) | Undo::UnlessGone(script) => {
            run_once_thawed(script, engine, rollout_end).await?;
        }
        Undo::Unpause { container } => engine.named(container).unpause().await?,
        Undo::AllowPulls(rule) => levers.registry.remove(rule).await?,
        Undo::RestoreBackend(address) => {
            if let Endpoint::Proxy(proxy) = &cluster.endpoint {
                proxy.restore(*address).await?;
            }
        }
        Undo::ReleaseDriver(action) => levers.release_driver(*action),
        Undo::NoteDriverRunning => cluster.recorder.record(Fact::Driver(DriverState::Running)),
        Undo::ResumeCluster => cluster.management.as_ref().context("there is no Cluster")?.set_paused(false).await?,
        Undo::DeleteObject(object) => kubectl::act_on(cluster, kubectl::DELETE, object).await?,
        Undo::RestoreObject(object) => kubectl::act_on(cluster, kubectl::RESTORE, object).await?,
        Undo::AwaitEtcd { machine } => {
            cluster.holds.fresh_look.wait().await;
            let is_back = |world: &World| {
                let expected = world.voter_of(machine).and(world.live().find(|view| view.name == *machine));
                expected.is_none_or(|view| view.etcd.is_some()).then_some(())
            };
            cluster.recorder.wait_for(RETURN_LIMIT, is_back).await.context("its etcd did not come back")?;
        }
    }
    Ok(())
}
