//! What a fault acts through. Every act is recorded, and leaves behind the way to undo it.

use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result};
use futures::FutureExt;
use rollcage_cluster::Cluster;
use rollcage_cluster::machine::Machine;
use rollcage_core::history::{Effect, Fact, FaultChange, Occurrence, PROBE_TIMEOUT, Victim, World};
use rollcage_core::scenario::{self, Target};
use rollcage_core::time::Millis;
use rollcage_engine::Container;
use rollcage_engine::journal::Entry;
use tokio_util::sync::CancellationToken;

use crate::levers::Levers;
use crate::targets;
use crate::undo::{Script, Undo};

/// How long a role may stay empty, as the leader's does during an election.
const TARGET_LIMIT: Duration = Duration::from_secs(15);

/// Evidence can trail the act by a probe's whole timeout.
pub const PROOF_LAG: Duration = Duration::from_millis(PROBE_TIMEOUT + 1000);

#[derive(Clone)]
pub struct Injector {
    pub levers: Levers,
    pub index: usize,
    pub cluster: Arc<Cluster>,
    target: Target,
    /// What each of its acts is recorded to do.
    pub effect: Effect,
    trigger: Occurrence,
    end: CancellationToken,
    /// Cancelled when the rollout has ended.
    rollout_end: CancellationToken,
    /// The pulse that is under way, from 0, and whether it has been proved.
    pulse: Arc<AtomicU32>,
    confirmed: Arc<AtomicBool>,
    strikes: Arc<Mutex<Vec<Strike>>>,
}

struct Strike {
    victim: Victim,
    at: Millis,
    pulse: u32,
    /// Each step with its place in the run's journal. Taken when it is run.
    undo: Option<Vec<(Undo, Option<Entry>)>>,
}

impl Injector {
    pub fn new(
        index: usize,
        cluster: Arc<Cluster>,
        levers: Levers,
        spec: &scenario::Fault,
        trigger: Occurrence,
        rollout_end: CancellationToken,
    ) -> Self {
        let ((pulse, confirmed, strikes), target, effect) = (Default::default(), spec.target(), spec.effect());
        Self {
            index,
            cluster,
            levers,
            target,
            effect,
            trigger,
            end: rollout_end.child_token(),
            rollout_end,
            pulse,
            confirmed,
            strikes,
        }
    }

    /// A name for what this fault leaves on a machine.
    pub fn label(&self) -> String {
        format!("fault-{}", self.index)
    }

    pub fn record(&self, change: FaultChange) {
        self.cluster.recorder.record(Fact::Fault { index: self.index, change });
    }

    pub fn confirm(&self, proof: String) {
        if !self.confirmed.swap(true, Ordering::Relaxed) {
            self.record(FaultChange::Confirmed { proof, pulse: self.pulse.load(Ordering::Relaxed) });
        }
    }

    /// Confirms the fault when `evidence` yields a proof, unless the fault has been over for a while by then.
    pub fn confirm_later(&self, evidence: impl Future<Output = Result<String>> + Send + 'static) {
        let injector = self.clone();
        tokio::spawn(async move {
            let too_late = injector.ended().then(|()| tokio::time::sleep(PROOF_LAG));
            tokio::select! {
                Ok(proof) = evidence => injector.confirm(proof),
                () = too_late => {}
            }
        });
    }

    /// A script for a container, as an act.
    pub fn script(
        &self,
        container: &Container,
        text: &str,
        args: &[&str],
    ) -> impl Future<Output = Result<()>> + Send + use<> {
        let (script, engine) = (Script::new(container, text, args), self.cluster.machines.network.engine.clone());
        async move { script.run(&engine).await }
    }

    /// Each pulse needs a proof of its own.
    pub fn begin_pulse(&self, number: u32) {
        self.pulse.store(number, Ordering::Relaxed);
        self.confirmed.store(false, Ordering::Relaxed);
    }

    pub fn is_confirmed(&self) -> bool {
        self.confirmed.load(Ordering::Relaxed)
    }

    /// The machines that the target stands for now.
    pub async fn targets(&self) -> Result<Vec<Machine>> {
        self.resolve(&self.target).await
    }

    pub async fn resolve(&self, target: &Target) -> Result<Vec<Machine>> {
        let resolve = |world: &World| targets::resolve(target, &self.trigger, world);
        let names = self.cluster.recorder.wait_for(TARGET_LIMIT, resolve).await;
        let names = names.with_context(|| format!("no machine is `{target}`"))?;
        names.iter().map(|name| self.cluster.machines.get(name)).collect()
    }

    fn strikes(&self) -> MutexGuard<'_, Vec<Strike>> {
        self.strikes.lock().expect("no holder panics")
    }

    pub fn has_struck(&self, machine: &str) -> bool {
        self.strikes().iter().any(|strike| strike.victim.is(machine))
    }

    /// What was struck last, and when.
    pub fn last_strike(&self) -> Option<(String, Millis)> {
        self.strikes().last().map(|strike| (strike.victim.to_string(), strike.at))
    }

    /// The same, if that was in the pulse that is under way.
    pub fn standing_strike(&self) -> Option<(String, Millis)> {
        let pulse = self.pulse.load(Ordering::Relaxed);
        self.strikes()
            .last()
            .filter(|strike| strike.pulse == pulse)
            .map(|strike| (strike.victim.to_string(), strike.at))
    }

    /// Acts on something. `undo` is kept first, because an act that fails may have done half its work.
    pub async fn strike(
        &self,
        victim: impl Into<Victim>,
        act: impl Future<Output = Result<()>>,
        undo: Vec<Undo>,
    ) -> Result<()> {
        let (victim, effect, pulse) = (victim.into(), self.effect.clone(), self.pulse.load(Ordering::Relaxed));
        // The journal is carried out from its end.
        let written = undo.into_iter().rev().map(|step| step.write_down(&self.cluster).map(|entry| (step, entry)));
        let undo = Vec::from_iter(written.collect::<Result<Vec<_>>>()?.into_iter().rev());
        self.record(FaultChange::Struck { victim: victim.clone(), effect, pulse });
        self.strikes().push(Strike {
            victim: victim.clone(),
            at: self.cluster.recorder.now(),
            pulse,
            undo: Some(undo),
        });
        act.await.with_context(|| format!("on {victim}"))
    }

    /// Undoes every act that still stands. One on a machine that is gone needs no undoing, and one that fails still stands.
    pub async fn undo(&self) -> Result<()> {
        let take = |(index, strike): (usize, &mut Strike)| Some((index, strike.victim.clone(), strike.undo.take()?));
        let standing: Vec<_> = self.strikes().iter_mut().enumerate().rev().filter_map(take).collect();
        let mut outcome = Ok(());
        for (index, victim, mut steps) in standing {
            let undo = async {
                while let Some((step, entry)) = steps.first() {
                    crate::healing::carry_out(step, &self.cluster, &self.levers, &self.rollout_end).await?;
                    self.cluster.machines.network.run.journal.strike_out(*entry)?;
                    steps.remove(0);
                }
                Ok(())
            };
            match unless_panicking(undo).await {
                Err(error) if !self.is_gone(&victim).await => {
                    self.strikes()[index].undo = Some(steps);
                    outcome = Err(error.context(format!("cannot undo it on {victim}")));
                }
                _ => self.record(FaultChange::Released { victim }),
            }
        }
        outcome
    }

    async fn is_gone(&self, victim: &Victim) -> bool {
        self.cluster.machines.quiesce().await;
        victim.machine().is_some_and(|name| self.cluster.machines.get(name).is_err())
    }

    pub fn end(&self) {
        self.end.cancel();
    }

    pub async fn ended(&self) {
        self.end.cancelled().await;
    }

    /// Waits for `work`, but no longer than the fault lasts.
    pub async fn unless_ended<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.end.run_until_cancelled(work).await
    }
}

/// Turns a panic into an error, so that what a fault has done is still undone.
pub async fn unless_panicking(work: impl Future<Output = Result<()>>) -> Result<()> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|_| Err(anyhow::anyhow!("Rollcage itself panicked")))
}

#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn a_panic_becomes_an_error() {
        let error = super::unless_panicking(async { panic!("in a fault") }).await.unwrap_err();
        assert_eq!(error.to_string(), "Rollcage itself panicked");
    }
}
