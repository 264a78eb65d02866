//! Picks the next step from a survey, or says why the rollout waits. Pure.

use std::time::Duration;

use Decision::{Done, Halt, Take, Wait};
use rollcage_cluster::machine::BootstrapState;
use rollcage_core::history::{MachineName, MemberId};
use rollcage_core::scenario::{Endpoint, Pool, Program, Rollout, Safeguard};

use super::state::{Api, DaemonSet, GatePod, Machine, Member, Survey};
use super::step::Step;

/// How many machines in a row `replace-stuck` replaces before it halts.
pub const MOST_REPLACEMENTS: u32 = 1;

/// How often a machine tries to pull its images before it is given up on. kubeadm tries as often.
pub const MOST_PULLS: u32 = 5;

pub struct Policy<'a> {
    pub rollout: &'a Rollout,
    pub control_planes: usize,
    pub workers: usize,
    pub endpoint: Endpoint,
}

/// The patience of one run of the driver. A resumed rollout starts with all of it.
#[derive(Debug, Default)]
pub struct Patience {
    pub age: Duration,
    /// Time since a step last advanced the rollout.
    pub idle: Duration,
    pub replacements: u32,
    /// The step that failed last, with its error.
    pub failing: Option<(Step, String)>,
    /// How often in a row it has failed.
    pub failures: u32,
}

impl Patience {
    /// Notes a step that was taken, and returns whether it advanced the rollout.
    pub fn succeeded(&mut self, step: &Step) -> bool {
        match step {
            Step::RenewToken(_) => return false,
            Step::Discard { .. } => self.replacements += 1,
            Step::Accept(_) => self.replacements = 0,
            _ => {}
        }
        self.failing = None;
        true
    }

    pub fn failed(&mut self, step: Step, error: String) {
        let again = self.failing.as_ref().is_some_and(|(failed, _)| *failed == step);
        self.failures = if again { self.failures + 1 } else { 1 };
        self.failing = Some((step, error));
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Decision {
    Take(Step),
    Wait(String),
    Halt(String),
    Done,
}

pub fn plan(survey: &Survey, policy: &Policy<'_>, attempt: &Patience) -> Decision {
    let decision = match (&survey.members, &survey.api) {
        (Some(members), Some(api)) => Planner { machines: &survey.machines, members, api, policy, attempt }.next(),
        (None, _) => Wait("etcd has no leader".into()),
        (_, None) => Wait("the API does not answer through the endpoint".into()),
    };
    let patience = policy.rollout.node_startup_timeout();
    match (decision, &attempt.failing) {
        (decision, _) if attempt.idle <= patience.duration() => decision,
        (Wait(reason), _) => Halt(format!("{reason}, after {patience}")),
        (Take(step), Some((failed, error))) if step == *failed => Halt(format!("cannot {step}: {error}")),
        (decision, _) => decision,
    }
}

struct Planner<'a> {
    machines: &'a [Machine],
    members: &'a [Member],
    api: &'a Api,
    policy: &'a Policy<'a>,
    attempt: &'a Patience,
}

impl Planner<'_> {
    fn has(&self, safeguard: Safeguard) -> bool {
        self.policy.rollout.has(safeguard)
    }

    fn member_of(&self, machine: &Machine) -> Option<&Member> {
        self.members.iter().find(|member| member.machine.as_ref() == Some(&machine.name))
    }

    fn next(&self) -> Decision {
        if let Some(decision) = self.clear_orphans() {
            return decision;
        }
        if !self.api.config_is_current {
            return Take(Step::UpdateConfig);
        }
        if self.api.kube_proxy == DaemonSet::Ahead {
            return Take(Step::UpdateKubeProxy);
        }
        if let Some(machine) = self.machines.iter().find(|machine| machine.retiring) {
            return self.retire(machine);
        }
        if let Some(machine) = self.machines.iter().find(|machine| !machine.proved) {
            return self.bring_up(machine);
        }
        // Nothing may be newer than an API server, so workers follow the control plane up, and lead it back down.
        let mut pools = [Pool::ControlPlane, Pool::Worker];
        if self.machines.iter().any(|machine| machine.is_ahead) {
            pools.reverse();
        }
        pools.into_iter().find_map(|pool| self.roll_pool(pool)).unwrap_or_else(|| self.finish())
    }

    /// `None` when the workers, or the control planes, are as wanted.
    fn roll_pool(&self, rolled: Pool) -> Option<Decision> {
        let pool = || self.machines.iter().filter(|machine| machine.programs.pool() == rolled);
        let wanted = if rolled == Pool::Worker { self.policy.workers } else { self.policy.control_planes };
        if pool().count() > wanted {
            // An outdated machine goes first, and of those a broken one, and of those the oldest.
            let outgoing = pool().min_by_key(|machine| (machine.up_to_date, self.trouble(machine).is_none()))?;
            return self.gate(outgoing).or_else(|| Some(Take(Step::Retire(outgoing.name.clone()))));
        }
        (pool().count() < wanted || pool().any(|machine| !machine.up_to_date)).then(|| self.add(rolled))
    }

    fn clear_orphans(&self) -> Option<Decision> {
        let member = self.members.iter().find(|member| member.machine.is_none());
        let node = self.api.nodes.keys().find(|name| self.machines.iter().all(|machine| machine.name != **name));
        match (member.filter(|_| self.has(Safeguard::RemoveMember)), node.filter(|_| self.has(Safeguard::RemoveNode))) {
            (Some(member), _) => Some(self.remove_member(member)),
            (_, Some(node)) => Some(Take(Step::DeleteNode(node.clone()))),
            _ => None,
        }
    }

    fn add(&self, pool: Pool) -> Decision {
        match self.members.iter().find(|member| !member.healthy).filter(|_| self.has(Safeguard::QuorumCheck)) {
            Some(Member { machine: Some(machine), .. }) => Wait(format!("the etcd member of {machine} is down")),
            Some(Member { id, .. }) => Wait(format!("etcd member {id} is down")),
            None => Take(if pool == Pool::Worker { Step::CreateWorker } else { Step::CreateMachine }),
        }
    }

    fn bring_up(&self, machine: &Machine) -> Decision {
        let name = machine.name.clone();
        if self.has(Safeguard::ReplaceStuck) && !machine.up_to_date {
            return Take(Step::Discard { machine: name, reason: "it never came up, and its spec is outdated".into() });
        }
        let usual = match &machine.bootstrap {
            BootstrapState::Failed(error) => return self.give_up(machine, format!("its bootstrap failed: {error}")),
            BootstrapState::NotStarted if !machine.pulled && machine.programs.has(Program::ApiServer) => {
                Take(Step::PullImages(name))
            }
            BootstrapState::NotStarted if !machine.has_token => Take(Step::IssueToken(name)),
            _ if self.token_is_running_out(machine) => Take(Step::RenewToken(name)),
            BootstrapState::NotStarted => Take(Step::Join(name)),
            BootstrapState::Running => Wait(format!("kubeadm has not finished on {name}")),
            BootstrapState::Done => self.prove(machine),
        };
        // A resumed driver gives the machine its full time again, since what held it back may have been mended.
        let timeout = self.policy.rollout.node_startup_timeout();
        let overdue = machine.age.min(self.attempt.age) > timeout.duration();
        let is_hopeless = |step: &Step| matches!(step, Step::PullImages(_)) && self.attempt.failures >= MOST_PULLS;
        match (&usual, &self.attempt.failing) {
            (Wait(reason), _) if overdue => self.give_up(machine, format!("{reason}, after {timeout}")),
            (Take(step), Some((failed, error))) if step == failed && (overdue || is_hopeless(step)) => {
                self.give_up(machine, error.clone())
            }
            _ => usual,
        }
    }

    fn token_is_running_out(&self, machine: &Machine) -> bool {
        let enough = self.policy.rollout.bootstrap_token_ttl.duration() * 2 / 3;
        let is_needed = self.has(Safeguard::RenewToken) && !self.api.nodes.contains_key(&machine.name);
        is_needed && self.api.tokens.get(&machine.name).is_none_or(|left| *left < enough)
    }

    fn prove(&self, machine: &Machine) -> Decision {
        let name = machine.name.clone();
        let gate_pod = self.api.nodes.get(&name).map(|node| node.gate_pod).filter(|_| self.has(Safeguard::HealthGate));
        match (self.trouble(machine), gate_pod) {
            (_, Some(GatePod::Absent)) => Take(Step::RunGatePod(name)),
            (Some(trouble), _) => Wait(trouble),
            (None, Some(GatePod::Trying)) => Wait(format!("the test pod on {name} has not reached a Service")),
            (None, _) => Take(Step::Accept(name)),
        }
    }

    fn give_up(&self, machine: &Machine, reason: String) -> Decision {
        if self.has(Safeguard::ReplaceStuck) && self.attempt.replacements < MOST_REPLACEMENTS {
            return Take(Step::Discard { machine: machine.name.clone(), reason });
        }
        // The machine stays for people to look at, but a vote that no Node stands behind does not.
        let has_node = self.api.nodes.contains_key(&machine.name);
        match self.member_of(machine).filter(|member| !member.learner && !has_node && self.has(Safeguard::RemoveMember))
        {
            Some(member) => self.hand_over(member).unwrap_or_else(|| self.remove_member(member)),
            None => Halt(format!("{} did not come up: {reason}", machine.name)),
        }
    }

    /// The first thing wrong with a machine. Without `health-gate`, only static pods and etcd count.
    fn trouble(&self, machine: &Machine) -> Option<String> {
        let name = &machine.name;
        let Some(node) = self.api.nodes.get(name) else { return Some(format!("{name} has no Node")) };
        let controls = machine.programs.has(Program::ApiServer);
        if machine.programs.has(Program::Etcd)
            && !self.member_of(machine).is_some_and(|member| member.healthy && !member.learner)
        {
            Some(format!("{name} is not a healthy etcd voter"))
        } else if controls && !machine.api_server_ready {
            Some(format!("the API server on {name} is not ready"))
        } else if let Some(pod) = node.missing_static_pod.filter(|_| controls) {
            Some(format!("{pod} is not running on {name}"))
        } else if !self.has(Safeguard::HealthGate) {
            None
        } else if !node.ready {
            Some(format!("{name} is not Ready"))
        } else if let Some(trouble) =
            node.kube_proxy_trouble.as_ref().filter(|_| machine.programs.has(Program::KubeProxy))
        {
            Some(format!("kube-proxy on {name} is {trouble}"))
        } else {
            // A webhook that is down for everyone may be what this rollout mends, so it holds nothing up until the end.
            let is_cut_off = controls && self.api.webhook_is_up && !machine.reaches_webhook;
            is_cut_off.then(|| format!("the API server on {name} cannot reach the webhook"))
        }
    }

    /// Holds a working machine back while one that the rollout made is broken.
    fn gate(&self, outgoing: &Machine) -> Option<Decision> {
        let mut changed = self.machines.iter().filter(|machine| machine.is_new && machine.name != outgoing.name);
        let applies = self.has(Safeguard::HealthGate) && outgoing.proved;
        changed.find_map(|machine| self.trouble(machine).filter(|_| applies)).map(Wait)
    }

    fn retire(&self, machine: &Machine) -> Decision {
        let (name, member) = (machine.name.clone(), self.member_of(machine));
        // Once its member is gone, a control plane serves nobody, and there is no point in holding it back.
        let gate = self.gate(machine).filter(|_| !machine.programs.has(Program::Etcd) || member.is_some());
        if let Some(wait) = gate.or_else(|| self.check_quorum(member?)) {
            return wait;
        }
        // A dead kubelet would never confirm an eviction.
        let undrained =
            self.api.nodes.get(&name).is_some_and(|node| !node.cordoned || (node.ready && node.evictable_pods > 0));
        if undrained && self.has(Safeguard::RemoveNode) {
            return Take(Step::Drain(name));
        }
        let withdraws = self.has(match self.policy.endpoint {
            Endpoint::Vip | Endpoint::Lease => Safeguard::RemoveMember,
            Endpoint::Proxy => Safeguard::RemoveNode,
        });
        if withdraws && !machine.withdrawn {
            return Take(Step::Withdraw(name));
        }
        match member.filter(|_| self.has(Safeguard::RemoveMember)) {
            Some(member) => self.hand_over(member).unwrap_or_else(|| self.remove_member(member)),
            None => Take(Step::Destroy(name)),
        }
    }

    /// The newest healthy voter other than `leaving`.
    fn heir(&self, leaving: &Member) -> Option<(MemberId, MachineName)> {
        let mut members = self.machines.iter().rev().filter_map(|machine| self.member_of(machine));
        let heir = members.find(|member| member.id != leaving.id && member.healthy && !member.learner)?;
        Some((heir.id, heir.machine.clone()?))
    }

    fn hand_over(&self, leaving: &Member) -> Option<Decision> {
        let (from, (to_id, to)) = (leaving.machine.clone().filter(|_| leaving.leads)?, self.heir(leaving)?);
        Some(Take(Step::MoveLeader { from, to, to_id }))
    }

    fn remove_member(&self, member: &Member) -> Decision {
        self.check_quorum(member).unwrap_or_else(|| match self.heir(member) {
            Some((_, through)) => Take(Step::RemoveMember { id: member.id, machine: member.machine.clone(), through }),
            None => Wait("no other etcd voter is healthy".into()),
        })
    }

    fn check_quorum(&self, leaving: &Member) -> Option<Decision> {
        let others = || self.members.iter().filter(|member| !member.learner && member.id != leaving.id);
        // A member that is not removed goes on counting, as a dead vote.
        let voters = others().count() + usize::from(!leaving.learner && !self.has(Safeguard::RemoveMember));
        let healthy = others().filter(|member| member.healthy).count();
        let unsafe_to_go = self.has(Safeguard::QuorumCheck) && 2 * healthy <= voters;
        unsafe_to_go.then(|| Wait(format!("going on would leave {healthy} of {voters} etcd voters healthy")))
    }

    /// kube-proxy follows the machines, because it may not be newer than any API server. CoreDNS comes last: until
    /// kube-proxy has restarted everywhere, a node may send traffic to an API server or a pod that is gone.
    fn finish(&self) -> Decision {
        let trouble = self.machines.iter().find_map(|machine| self.trouble(machine));
        match (self.api.kube_proxy, trouble) {
            (DaemonSet::Outdated | DaemonSet::Ahead, _) => Take(Step::UpdateKubeProxy),
            (_, Some(trouble)) => Wait(trouble),
            (DaemonSet::Rolling, _) => Wait("kube-proxy is not updated everywhere".into()),
            _ if !self.api.dns_is_current => Take(Step::UpdateDns),
            _ if self.has(Safeguard::HealthGate) && !self.api.webhook_is_up => {
                Wait("the webhook has no ready pod".into())
            }
            (DaemonSet::Current, None) => Done,
        }
    }
}
