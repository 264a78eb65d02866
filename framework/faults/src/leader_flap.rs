//! `etcdLeaderFlap`: forces elections.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use futures::FutureExt;
use rollcage_cluster::machine::Machine;
use rollcage_core::history::{Fact, MachineName, World};
use rollcage_core::scenario::{FlapMode, LeaderFlap};
use rollcage_engine::wait::within;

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
    pulse: Mutex<Option<Pulse>>,
}

struct Pulse {
    /// When it began.
    term: u64,
    /// The leader that it has taken away. A transfer takes none.
    victim: Option<MachineName>,
}

impl Pulse {
    /// What it has been seen to do.
    fn effect(&self, world: &World) -> Option<String> {
        if world.term() > self.term {
            return Some(format!("the Raft term rose from {} to {}", self.term, world.term()));
        }
        // Too few voters can hold no election, and may take the same leader back in the same term.
        let victim = self.victim.as_ref()?;
        let others = world.voters().filter_map(|voter| world.owner_of(voter.id)).filter(|view| view.name != *victim);
        let left: Vec<_> = others.filter_map(|view| Some((&view.name, view.etcd.as_ref()?.leader))).collect();
        let (name, _) = left.iter().find(|(_, leader)| leader.is_none())?;
        (2 * left.len() <= world.voters().count()).then(|| format!("{name} had no leader"))
    }
}

impl LeaderFlapFault {
    pub fn new(spec: LeaderFlap) -> Self {
        Self { spec, pulse: Mutex::default() }
    }

    fn note_pulse(&self, injector: &Injector, victim: Option<MachineName>) {
        let term = injector.cluster.recorder.world(World::term);
        *self.pulse.lock().expect("no holder panics") = Some(Pulse { term, victim });
    }

    fn effect(&self, world: &World) -> Option<String> {
        self.pulse.lock().expect("no holder panics").as_ref()?.effect(world)
    }
}

#[async_trait]
impl Fault for LeaderFlapFault {
    async fn arm(&self, injector: &Injector, machine: &Machine) -> Result<()> {
        let recorder = &injector.cluster.recorder;
        // An election that the observer has yet to see would pass for this pulse's work.
        if term_at(injector, machine).await.is_ok_and(|term| term > recorder.world(World::term)) {
            injector.cluster.holds.fresh_look.wait().await;
        }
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
            self.note_pulse(injector, None);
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
            self.note_pulse(injector, Some(machine.name.clone()));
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
        *self.pulse.lock().expect("no holder panics") = None;
    }

    fn proof(&self, _: &Injector, _: &Fact, world: &World) -> Option<String> {
        self.effect(world)
    }
}

async fn term_at(injector: &Injector, machine: &Machine) -> Result<u64> {
    let ask = async { anyhow::Ok(injector.cluster.access.etcd(machine.address).await?.status().await?.raft_term()) };
    within(Duration::from_secs(1), ask).await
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

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use rollcage_core::history::{EtcdStatus, Member, MemberId};

    use super::*;

    /// What a pulse on cp1 in term 2 is proved by, when the other voters report these terms and no leader, or nothing.
    fn proof(others: &[Option<u64>]) -> Option<String> {
        let (mut world, mut members) = (World::default(), Vec::new());
        for (number, term) in (1..).zip([&[None], others].concat()) {
            let (id, machine) = (MemberId(number), MachineName::from(format!("cp{number}")));
            world.apply(&Fact::MachineCreated {
                machine: machine.clone(),
                address: Ipv4Addr::LOCALHOST,
                programs: Default::default(),
            });
            members.push(Member { id, name: machine.to_string(), address: None, learner: false });
            let status = term.map(|term| EtcdStatus { id, leader: None, term, version: None });
            world.apply(&Fact::Etcd { machine, status });
        }
        world.apply(&Fact::Members(members));
        Pulse { term: 2, victim: Some("cp1".into()) }.effect(&world)
    }

    #[test]
    fn an_election_is_the_only_proof_unless_too_few_are_left_to_hold_one() {
        assert_eq!(proof(&[Some(2), Some(3)]).unwrap(), "the Raft term rose from 2 to 3");
        assert_eq!(proof(&[Some(2), Some(2)]), None);
        assert_eq!(proof(&[Some(2)]).unwrap(), "cp2 had no leader");
        assert_eq!(proof(&[None, Some(2)]).unwrap(), "cp3 had no leader");
        assert_eq!(proof(&[None, None]), None);
    }
}
