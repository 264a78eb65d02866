//! Gives each fault its life: wait for the event, arm, look for proof, end, heal.

use std::pin::pin;
use std::sync::Arc;

use anyhow::Result;
use futures::future::join_all;
use rollcage_cluster::Cluster;
use rollcage_core::history::{Fact, FaultChange, Occurrence};
use rollcage_core::scenario::{self, Event, Injection, ObjectFault, Process, Role, Scenario, Until};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::fault::Fault;
use crate::injector::{Injector, PROOF_LAG};
use crate::levers::Levers;
use crate::trigger::Trigger;
use crate::{bad_config, driver, image_pull, leader_flap, machine, network, object, process, token, vip, webhooks};

pub struct Schedule {
    faults: JoinSet<()>,
    rollout_end: CancellationToken,
}

impl Schedule {
    pub fn start(cluster: &Arc<Cluster>, levers: &Levers, scenario: &Scenario) -> Self {
        let (mut faults, rollout_end) = (JoinSet::new(), CancellationToken::new());
        let armed = Vec::from_iter(scenario.faults.iter().map(|_| CancellationToken::new()));
        for (index, spec) in scenario.faults.iter().enumerate() {
            let earlier = scenario.faults.iter().zip(&armed).filter(|(other, _)| goes_before(other, spec));
            let life = Life {
                index,
                earlier: earlier.map(|(_, armed)| armed.clone()).collect(),
                arming: Some(armed[index].clone().drop_guard()),
                spec: spec.clone(),
                fault: build(&spec.inject, scenario),
                held: spec.when.hold && scenario.rollout.driver.profile().held_events.contains(&spec.when.event),
                trigger: Trigger::new(cluster, spec.when),
            };
            faults.spawn(life.run(cluster.clone(), levers.clone(), rollout_end.clone()));
        }
        Self { faults, rollout_end }
    }

    /// Undoes every fault in place. Those that have not fired never will.
    pub async fn heal(&mut self) {
        self.rollout_end.cancel();
        while self.faults.join_next().await.is_some() {}
    }
}

/// No other fault can act on a machine that is frozen or gone, so at one event `machine` comes last.
fn goes_before(one: &scenario::Fault, other: &scenario::Fault) -> bool {
    let takes_machine = |fault: &scenario::Fault| matches!(fault.inject, Injection::Machine(_));
    (one.when.event, one.when.nth) == (other.when.event, other.when.nth) && takes_machine(other) && !takes_machine(one)
}

struct Life {
    index: usize,
    /// For each fault that goes before it, the end of that one's `arming`.
    earlier: Vec<CancellationToken>,
    /// Dropped once it is armed, or never will be.
    arming: Option<DropGuard>,
    spec: scenario::Fault,
    fault: Arc<dyn Fault>,
    held: bool,
    trigger: Trigger,
}

impl Life {
    async fn run(mut self, cluster: Arc<Cluster>, levers: Levers, rollout_end: CancellationToken) {
        let Some(trigger) = rollout_end.run_until_cancelled(self.trigger.fired()).await.flatten() else { return };
        let injector = Injector::new(self.index, cluster, levers, &self.spec, trigger, rollout_end);
        let fault = self.fault.clone();

        let outcome = async {
            join_all(self.earlier.iter().map(CancellationToken::cancelled)).await;
            let arming = self.arming.take();
            self.arm(&*fault, &injector).await?;
            drop(arming);
            self.accompany(&*fault, &injector).await
        };
        let outcome = crate::injector::unless_panicking(outcome).await;
        self.trigger.requests.close();
        while self.trigger.requests.try_recv().is_ok() {}
        let healed = injector.undo().await;
        let is_healed = healed.is_ok();
        for error in [outcome, healed].into_iter().filter_map(Result::err) {
            injector.record(FaultChange::Failed { error: rollcage_cluster::explain(&error) });
        }
        if is_healed {
            injector.record(FaultChange::Healed);
        }

        let last_evidence = async {
            while !injector.is_confirmed()
                && let Some(record) = self.trigger.records.recv().await
            {
                look_for_proof(&*fault, &injector, &record.fact);
            }
        };
        let _ = timeout(PROOF_LAG, last_evidence).await;
    }

    async fn arm(&self, fault: &dyn Fault, injector: &Injector) -> Result<()> {
        if self.spec.target().is(Role::Driver) {
            fault.arm_on_driver(injector).await?;
        }
        if self.spec.target().is(Role::Cluster) {
            fault.arm_on_cluster(injector).await?;
        }
        let machines = injector.targets().await?;
        join_all(machines.iter().map(|machine| fault.arm(injector, machine)))
            .await
            .into_iter()
            .collect::<Result<()>>()?;
        let machines = machines.into_iter().map(|machine| machine.name).collect();
        injector.record(FaultChange::Armed { machines, held: self.held });
        Ok(())
    }

    async fn accompany(&mut self, fault: &dyn Fault, injector: &Injector) -> Result<()> {
        let lifetime = if let Until::After(period) = self.spec.until { Some(period.duration()) } else { None };
        let (mut sustain, mut expiry) = (fault.sustain(injector), pin!(sleep(lifetime.unwrap_or_default())));
        let (mut expires, mut ending, mut outcome) = (lifetime.is_some(), false, Ok(()));
        loop {
            tokio::select! {
                biased;
                // It is left to finish by itself, so that no act is dropped halfway.
                finished = &mut sustain => return outcome.and(finished),
                () = &mut expiry, if expires => (expires, ending) = (false, true),
                Some(record) = self.trigger.records.recv() => {
                    look_for_proof(fault, injector, &record.fact);
                    if let Fact::Event(seen) = &record.fact && !ending {
                        ending = self.ends_at(seen);
                        if !ending {
                            outcome = self.spread(fault, injector, seen).await;
                            ending = outcome.is_err();
                        }
                    }
                }
                Some(_answered) = self.trigger.requests.recv() => {}
            }
            if ending {
                injector.end();
            }
        }
    }

    fn ends_at(&self, seen: &Occurrence) -> bool {
        matches!(self.spec.until, Until::Event { event, nth } if event == seen.event && nth.is_none_or(|nth| nth == seen.nth))
    }

    /// `new-nodes` takes in each later machine.
    async fn spread(&self, fault: &dyn Fault, injector: &Injector, seen: &Occurrence) -> Result<()> {
        let is_new = matches!(seen.event, Event::MachineCreated | Event::UpgradeStarted);
        match &seen.machine {
            Some(name) if is_new && !injector.has_struck(name) && self.spec.target().is(Role::NewNodes) => {
                fault.arm(injector, &injector.cluster.machines.get(name)?).await
            }
            _ => Ok(()),
        }
    }
}

fn look_for_proof(fault: &dyn Fault, injector: &Injector, fact: &Fact) {
    if !injector.is_confirmed()
        && let Some(proof) = injector.cluster.recorder.world(|world| fault.proof(injector, fact, world))
    {
        injector.confirm(proof);
    }
}

fn build(injection: &Injection, scenario: &Scenario) -> Arc<dyn Fault> {
    match injection {
        Injection::Disk(spec) => Arc::new(spec.clone()),
        Injection::Pause(spec) => Arc::new(*spec),
        Injection::Command(spec) => Arc::new(spec.clone()),
        Injection::Object(ObjectFault::Delete(name)) => Arc::new(object::ObjectFault::Delete(name.clone())),
        Injection::Object(ObjectFault::Apply(path)) => {
            let texts = Vec::from_iter(scenario.manifests_at(path).into_iter().map(|(_, text)| text.as_str()));
            Arc::new(object::ObjectFault::Apply(format!("---\n{}", texts.join("\n---\n"))))
        }
        Injection::EtcdLeaderFlap(spec) => Arc::new(leader_flap::LeaderFlapFault::new(*spec)),
        Injection::Vip(spec) => Arc::new(vip::VipFault(*spec)),
        Injection::ImagePull(spec) => Arc::new(image_pull::ImagePullFault(*spec)),
        Injection::BadConfig(spec) => Arc::new(bad_config::BadConfigFault(spec.clone())),
        Injection::Process(Process { name: None, action }) => Arc::new(driver::DriverFault(*action)),
        Injection::Process(Process { name: Some(name), action }) => Arc::new(process::ProcessFault(*name, *action)),
        Injection::Machine(spec) => Arc::new(machine::MachineFault(spec.action)),
        Injection::Network(spec) => Arc::new(network::NetworkFault(spec.clone())),
        Injection::Token(spec) => Arc::new(token::TokenFault(spec.action)),
        Injection::Webhooks(_) => Arc::new(webhooks::WebhooksFault),
    }
}
