//! A cluster as plain data, on which every step succeeds.

use std::time::Duration;

use rollcage_cluster::machine::BootstrapState;
use rollcage_core::history::{MachineName, MemberId};
use rollcage_core::scenario::{Endpoint, Programs, Rollout, Safeguard};
use rollcage_drivers::replace::planner::{Decision, Patience, Policy, plan};
use rollcage_drivers::replace::state::*;
use rollcage_drivers::replace::step::Step;

pub struct Model {
    pub machines: Vec<Machine>,
    pub members: Vec<Member>,
    pub api: Api,
    pub rollout: Rollout,
    pub wanted: usize,
    pub wanted_workers: usize,
    pub attempt: Patience,
    pub steps: Vec<String>,
    made: u64,
}

impl Model {
    /// `count` healthy, outdated control planes. The first leads.
    pub fn outdated(count: usize, disable: &[Safeguard]) -> Self {
        let mut model = Self {
            machines: Vec::new(),
            members: Vec::new(),
            api: Api {
                nodes: Default::default(),
                tokens: Default::default(),
                config_is_current: false,
                dns_is_current: false,
                kube_proxy: DaemonSet::Outdated,
                webhook_is_up: true,
            },
            rollout: Rollout { disable: disable.into(), ..Rollout::default() },
            wanted: count,
            wanted_workers: 0,
            attempt: Patience::default(),
            steps: Vec::new(),
            made: 0,
        };
        (0..count).for_each(|_| model.add_outdated(false));
        model.members[0].leads = true;
        model
    }

    pub fn with_workers(mut self, count: usize) -> Self {
        (0..count).for_each(|_| self.add_outdated(true));
        Self { wanted_workers: count, ..self }
    }

    fn add_outdated(&mut self, worker: bool) {
        let name = self.create(worker);
        self.join(&name);
        let machine = self.machine(&name);
        (machine.is_new, machine.up_to_date, machine.proved) = (false, false, true);
    }

    pub fn machine(&mut self, name: &str) -> &mut Machine {
        self.machines.iter_mut().find(|machine| machine.name == name).unwrap()
    }

    pub fn node(&mut self, name: &str) -> &mut Node {
        self.api.nodes.get_mut(name).unwrap()
    }

    pub fn has_majority(&self) -> bool {
        let voters = || self.members.iter().filter(|member| !member.learner);
        2 * voters().filter(|member| member.healthy).count() > voters().count()
    }

    pub fn decide(&self) -> Decision {
        let members = self.has_majority().then(|| self.members.clone());
        let survey = Survey { machines: self.machines.clone(), members, api: Some(self.api.clone()) };
        let policy = Policy {
            rollout: &self.rollout,
            control_planes: self.wanted,
            workers: self.wanted_workers,
            endpoint: Endpoint::Vip,
        };
        plan(&survey, &policy, &self.attempt)
    }

    /// Takes steps until one's text starts with `stop`, which is not taken, or none is left.
    pub fn run_until(&mut self, stop: &str) -> Decision {
        loop {
            match self.decide() {
                Decision::Take(step) if !step.to_string().starts_with(stop) => self.take(step),
                decision => return decision,
            }
        }
    }

    pub fn run(&mut self) -> Decision {
        self.run_until("no step starts so")
    }

    pub fn take(&mut self, step: Step) {
        assert!(self.steps.len() < 300, "the plan never ends: {:#?}", self.steps);
        self.steps.push(step.to_string());
        self.attempt.succeeded(&step);
        match step {
            Step::UpdateConfig => self.api.config_is_current = true,
            Step::UpdateDns => self.api.dns_is_current = true,
            Step::CreateMachine => drop(self.create(false)),
            Step::CreateWorker => drop(self.create(true)),
            Step::IssueToken(name) | Step::RenewToken(name) => {
                self.machine(&name).has_token = true;
                self.api.tokens.insert(name, self.rollout.bootstrap_token_ttl.duration());
            }
            Step::PullImages(name) => self.machine(&name).pulled = true,
            Step::Join(name) => self.join(&name),
            Step::RunGatePod(name) => self.node(&name).gate_pod = GatePod::Passed,
            Step::Accept(name) => self.machine(&name).proved = true,
            Step::Retire(name) | Step::Discard { machine: name, .. } => self.machine(&name).retiring = true,
            Step::Drain(name) => (self.node(&name).cordoned, self.node(&name).evictable_pods) = (true, 0),
            Step::MoveLeader { to_id, .. } => {
                self.members.iter_mut().for_each(|member| member.leads = member.id == to_id);
            }
            Step::Withdraw(name) => self.machine(&name).withdrawn = true,
            Step::RemoveMember { id, .. } => self.members.retain(|member| member.id != id),
            Step::Destroy(name) => self.lose(&name),
            Step::DeleteNode(name) => drop(self.api.nodes.remove(&name)),
            Step::UpdateKubeProxy => self.api.kube_proxy = DaemonSet::Current,
        }
    }

    /// The machine vanishes, and leaves its member and Node.
    pub fn lose(&mut self, name: &str) {
        self.machines.retain(|machine| machine.name != name);
        for member in self.members.iter_mut().filter(|member| member.machine.as_deref() == Some(name)) {
            (member.machine, member.healthy) = (None, false);
        }
    }

    fn create(&mut self, worker: bool) -> MachineName {
        self.made += 1;
        let name = MachineName::from(format!("{}{}", if worker { "w" } else { "cp" }, self.made));
        self.machines.push(Machine {
            name: name.clone(),
            age: Duration::ZERO,
            is_new: true,
            up_to_date: true,
            has_token: false,
            pulled: false,
            bootstrap: BootstrapState::NotStarted,
            proved: false,
            retiring: false,
            withdrawn: worker,
            programs: if worker { Programs::default().of_worker() } else { Programs::default() },
            api_server_ready: false,
            is_ahead: false,
            reaches_webhook: !worker,
        });
        name
    }

    pub fn join(&mut self, name: &str) {
        let machine = self.machine(name);
        (machine.bootstrap, machine.api_server_ready) = (BootstrapState::Done, true);
        if let Some(id) = name.strip_prefix("cp").map(|number| MemberId(number.parse().unwrap())) {
            self.members.push(Member { id, machine: Some(name.into()), learner: false, healthy: true, leads: false });
        }
        let node = Node {
            ready: true,
            cordoned: false,
            evictable_pods: 1,
            missing_static_pod: None,
            kube_proxy_trouble: None,
            gate_pod: GatePod::Absent,
        };
        self.api.nodes.insert(name.into(), node);
    }
}
