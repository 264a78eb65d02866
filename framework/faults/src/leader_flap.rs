//! `etcdLeaderFlap`: forces elections.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use futures::FutureExt;
use rollcage_cluster::machine::Machine;
use rollcage_core::history::{Fact, MachineView, World};
use rollcage_core::scenario::{FlapMode, LeaderFlap};

use crate::fault::Fault;
use crate::firewall::Packets;
use crate::injector::Injector;
use crate::targets;
use crate::undo::Undo;

/// Longer than an election timeout, which etcd draws from 1 to 2 s.
const PULSE: Duration = Duration::from_secs(3);
const ELECTION_LIMIT: Duration = Duration::from_secs(15);

pub struct LeaderFlapFault {
    spec: LeaderFlap,
    /// The term when the latest pulse began.
    term: AtomicU64,
}

impl LeaderFlapFault {
    pub fn new(spec: LeaderFlap) -> Self {
        Self { spec, term: AtomicU64::new(u64::MAX) }
    }

    fn note_term(&self, injector: &Injector) {
        self.term.store(injector.cluster.recorder.world(World::term), Ordering::Relaxed);
    }

    /// What the latest pulse has been seen to do.
    fn effect(&self, world: &World) -> Option<String> {
        let before = self.term.load(Ordering::Relaxed);
        if world.term() > before {
            return Some(format!("the Raft term rose from {before} to {}", world.term()));
        }
        // One voter of two can hold no election, and may take the same leader back in the same term.
        let leaderless = |view: &&MachineView| view.etcd.as_ref().is_some_and(|status| status.leader.is_none());
        let left = world.voters().filter_map(|voter| world.owner_of(voter.id)).find(leaderless)?;
        let counts = before != u64::MAX && self.spec.mode != FlapMode::Transfer && world.voters().count() == 2;
        counts.then(|| format!("{} had no leader", left.name))
    }
}

#[async_trait]
impl Fault for LeaderFlapFault {
    async fn arm(&self, injector: &Injector, machine: &Machine) -> Result<()> {
        let recorder = &injector.cluster.recorder;
        let leads = recorder.world(|world| world.leader().is_some_and(|leader| leader.name == machine.name));
        if self.spec.mode == FlapMode::Transfer {
            let newest_follower = |world: &World| targets::followers(world).next_back().map(|view| view.name.clone());
            // One that has just been promoted can take 7 s to open its client port.
            let successor = if leads {
                recorder.wait_for(ELECTION_LIMIT, newest_follower).await
            } else {
                Some(machine.name.clone())
            };
            let successor = successor.context("no other voter can take the lead")?;
            self.note_term(injector);
            return injector.strike(machine, move_leader(injector, &successor), Vec::new()).await;
        }

        let container = &machine.container;
        let (act, mut undo) = match self.spec.mode {
            FlapMode::Isolate => {
                let peers = &["tcp dport 2380", "tcp sport 2380"].map(String::from);
                let (act, undo) = Packets { inbound: peers, outbound: peers }.drop(injector, container);
                (act.boxed(), undo)
            }
            FlapMode::Kill => (injector.script(container, "pkill -KILL -x etcd", &[]).boxed(), Vec::new()),
            _ => (
                injector.script(container, "pkill -STOP -x etcd", &[]).boxed(),
                vec![Undo::script(container, "pkill -CONT -x etcd || :", &[])],
            ),
        };
        let lead_then_act = async {
            if !leads {
                move_leader(injector, &machine.name).await?;
            }
            self.note_term(injector);
            act.await
        };
        undo.push(Undo::await_etcd(&machine.name));
        injector.strike(machine, lead_then_act, undo).await
    }

    async fn sustain(&self, injector: &Injector) -> Result<()> {
        let dwell = || async {
            if self.spec.mode != FlapMode::Transfer {
                tokio::time::sleep(PULSE).await;
            }
            injector.cluster.recorder.wait_for(PULSE, |world| self.effect(world).map(drop)).await
        };
        injector.pulse(self, self.spec.count, self.spec.every, dwell).await
    }

    fn forget_pulse(&self) {
        self.term.store(u64::MAX, Ordering::Relaxed);
    }

    fn proof(&self, _: &Injector, _: &Fact, world: &World) -> Option<String> {
        self.effect(world)
    }
}

/// Returns once the observer has seen the new leader.
async fn move_leader(injector: &Injector, to: &str) -> Result<()> {
    let recorder = &injector.cluster.recorder;
    let ends = |world: &World| Some((world.leader()?.address, world.voter_of(to)?.id));
    let (leader, id) =
        recorder.wait_for(ELECTION_LIMIT, ends).await.with_context(|| format!("{to} is not a voter under a leader"))?;
    let mut client = injector.cluster.access.etcd(leader).await?;
    client.move_leader(id.0).await.context("etcd refused to move the leader")?;
    let leads = |world: &World| world.leader().filter(|leader| leader.name == to).map(drop);
    injector.cluster.holds.fresh_look.wait().await;
    // The rollout may move it on at once, which is no failure of the fault.
    recorder.wait_for(Duration::from_secs(1), leads).await;
    Ok(())
}
