//! What each kind of fault implements, and the repeating of one that comes in pulses.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use rollcage_cluster::machine::Machine;
use rollcage_core::history::{Fact, World};
use rollcage_core::time::Period;

use crate::injector::{Injector, PROOF_LAG};

/// One kind of fault. It acts only through the [`Injector`], which knows how to undo each act.
#[async_trait]
pub trait Fault: Send + Sync {
    /// Puts the fault in place on one target. A held rollout goes on when this returns.
    async fn arm(&self, injector: &Injector, machine: &Machine) -> Result<()>;

    /// The same for `target: driver`.
    async fn arm_on_driver(&self, _: &Injector) -> Result<()> {
        bail!("it cannot hit the driver")
    }

    /// The same for the API's objects.
    async fn arm_on_cluster(&self, _: &Injector) -> Result<()> {
        bail!("it cannot hit objects")
    }

    /// Runs beside the rollout once the fault is armed, and returns when the fault is over.
    async fn sustain(&self, injector: &Injector) -> Result<()> {
        injector.ended().await;
        Ok(())
    }

    /// Drops what would prove the last pulse, before the next begins.
    fn forget_pulse(&self) {}

    /// Says how an observed fact proves the fault's effect, if it does.
    fn proof(&self, _: &Injector, _: &Fact, _: &World) -> Option<String> {
        None
    }
}

impl Injector {
    /// Runs a fault of `count` pulses whose first has just begun. `dwell` says how long each lasts.
    ///
    /// A pulse is undone before the next begins, so that pulses never add up to a lost majority.
    pub async fn pulse<F: Future>(
        &self,
        fault: &dyn Fault,
        count: u32,
        every: Period,
        dwell: impl Fn() -> F,
    ) -> Result<()> {
        let recorder = &self.cluster.recorder;
        for begun in 1..=count {
            self.unless_ended(dwell()).await;
            self.undo().await?;
            let due = self.last_strike().map_or(0, |(_, at)| at) + every.millis();
            let pause = tokio::time::sleep(Duration::from_millis(due.saturating_sub(recorder.now())));
            if begun == count || self.unless_ended(pause).await.is_none() {
                break;
            }
            self.unless_ended(self.await_proof()).await;
            fault.forget_pulse();
            self.begin_pulse(begun);
            self.pulse_again(fault).await?;
        }
        Ok(())
    }

    /// A pulse's evidence may trail it, and must not be taken for the next one's.
    async fn await_proof(&self) {
        self.cluster.recorder.wait_for(PROOF_LAG, |_| self.is_confirmed().then_some(())).await;
    }

    /// No hold covers a later pulse, so the rollout can retire its target under it. Then it aims again.
    async fn pulse_again(&self, fault: &dyn Fault) -> Result<()> {
        loop {
            let cast = |world: &World| (world.members.clone(), world.live().count(), world.term());
            let before = self.cluster.recorder.world(cast);
            let attempt = async { fault.arm(self, self.targets().await?.first().context("no target")?).await };
            let Err(error) = attempt.await else { return Ok(()) };
            self.cluster.machines.quiesce().await;
            self.cluster.holds.fresh_look.wait().await;
            if self.cluster.recorder.world(cast) == before {
                return Err(error);
            }
            self.undo().await?;
        }
    }
}
