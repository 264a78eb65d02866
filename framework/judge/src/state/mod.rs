//! What every invariant needs to know of a run: its attempts, steps and faults, and how well it was observed.

mod faults;
mod halts;
mod harm;
mod health;
mod requests;
mod startups;
mod starvation;

use std::collections::{BTreeMap, BTreeSet};

use rollcage_core::history::*;
use rollcage_core::history::{Goal, Header, ProbeKind, Progress};
use rollcage_core::scenario::{ClusterSpec, Management, Moment, Program, Scenario};
use rollcage_core::time::{Millis, SECOND, clock, seconds};

use crate::goal;
use crate::spans::Span;
use health::Health;
pub use requests::Samples;
use starvation::Starvation;

pub use faults::{FaultState, Strike};
pub use harm::{LAG, ONSET, RECONNECTED};

/// Longer than a poller's slowest round, in which every request times out.
const LONGEST_SILENCE: Millis = 15 * SECOND;

pub struct RunState {
    pub scenario: Scenario,
    pub goal: Goal,
    pub is_batch: bool,
    probes: BTreeSet<ProbeKind>,
    pub world: World,
    pub health: Health,
    /// The commands that the user's tool has run on machines with success, by machine.
    pub tool_commands: Vec<(MachineName, String)>,
    pub now: Millis,
    /// When the cluster was checked before any fault, and what was wrong with it.
    pub start: Option<(Millis, Vec<String>)>,
    /// When the last look was taken.
    pub finish: Option<Millis>,
    pub ending: Option<Ending>,
    /// The line at which the history could not be read any further, and why.
    pub damage: Option<String>,
    /// The rollout, then the recovery.
    pub attempts: Vec<Attempt>,
    /// When healing first began.
    pub healing: Option<Millis>,
    pub faults: Vec<FaultState>,
    pub gaps: Vec<String>,
    pub was_paused: bool,
    /// How the user's checks failed before the rollout.
    failed_checks: Vec<String>,
    pub workload_started: Option<Millis>,
    pub workload: Option<(Millis, WorkloadResult)>,
    /// When each machine that is gone was destroyed.
    pub destroyed: BTreeMap<MachineName, Millis>,
    pub shortened_timeouts: Vec<ShortenedTimeout>,
    pub remarks: Vec<String>,
    /// Cluster API's, as last seen, by object and type.
    pub conditions: BTreeMap<String, BTreeMap<String, Condition>>,
    /// During the attempts, by cluster.
    pub manager_requests: BTreeMap<&'static str, Samples>,
    pub managers_were_upgraded: bool,
    /// What was done by hand after a failed recovery, and whether it helped.
    pub intervention: Option<(String, bool)>,
    pub log_searches: BTreeMap<String, Option<String>>,
    /// Since when etcd has had no majority.
    majority_lost: Option<Millis>,
    steps: Vec<(Millis, String)>,
    /// From each new machine's creation until its Node was first Ready.
    startups: BTreeMap<MachineName, Span>,
    pub starvation: Starvation,
    heard: BTreeMap<&'static str, Millis>,
}

pub struct Attempt {
    pub began: Millis,
    pub goal: ClusterSpec,
    pub claim: Option<(Millis, Claim)>,
    /// What the driver last said it was waiting for.
    pub waiting: Option<String>,
    exit_status: Option<i32>,
    /// Up to the claim.
    progress: Progress,
}

impl Attempt {
    pub fn claims(&self, wanted: impl Fn(&Claim) -> bool) -> bool {
        self.claim.as_ref().is_some_and(|(_, claim)| wanted(claim))
    }

    pub fn succeeded(&self) -> bool {
        self.claims(|claim| *claim == Claim::Success)
    }

    pub fn halted(&self) -> bool {
        self.claims(|claim| matches!(claim, Claim::Halt(_) | Claim::Stall))
    }

    /// Why it did not complete, in the driver's own words.
    pub fn excuse(&self) -> Option<String> {
        let last_words = self.waiting.as_ref().map(|reason| format!("; it last said: {reason}")).unwrap_or_default();
        match &self.claim.as_ref()?.1 {
            Claim::Success => None,
            Claim::Halt(reason) | Claim::Crash(reason) => Some(reason.clone()),
            Claim::Stall => Some(format!("it stopped making progress{last_words}")),
            Claim::Timeout => Some(format!("it ran out of time{last_words}")),
        }
    }
}

impl RunState {
    pub fn new(Header { scenario, goal, probes, is_batch, .. }: &Header) -> Self {
        Self {
            faults: scenario.faults.iter().map(|_| FaultState::default()).collect(),
            scenario: scenario.clone(),
            goal: goal.clone(),
            probes: probes.clone(),
            is_batch: *is_batch,
            health: Health::default(),
            tool_commands: Vec::new(),
            world: World::default(),
            now: 0,
            start: None,
            finish: None,
            ending: None,
            damage: None,
            attempts: Vec::new(),
            healing: None,
            gaps: Vec::new(),
            was_paused: false,
            failed_checks: Vec::new(),
            workload_started: None,
            workload: None,
            destroyed: BTreeMap::new(),
            shortened_timeouts: Vec::new(),
            remarks: Vec::new(),
            conditions: BTreeMap::new(),
            manager_requests: BTreeMap::new(),
            managers_were_upgraded: false,
            intervention: None,
            log_searches: BTreeMap::new(),
            majority_lost: None,
            steps: Vec::new(),
            startups: BTreeMap::new(),
            starvation: Starvation::default(),
            heard: BTreeMap::new(),
        }
    }

    pub fn has(&self, probe: ProbeKind) -> bool {
        self.probes.contains(&probe)
    }

    pub fn observe(&mut self, record: &Record) {
        let &Record { at, ref fact } = record;
        self.now = at;
        self.world.apply(fact);
        self.health.observe(at, fact, &self.world);
        if let Some(attempt) = self.attempts.last_mut().filter(|attempt| attempt.claim.is_none()) {
            attempt.progress.apply(record);
        }
        self.note_gaps();
        match fact {
            Fact::Stage(Stage::Rollout) => self.begin_attempt(self.goal.desired.clone()),
            Fact::Stage(Stage::Recovery) => self.begin_attempt(self.goal.corrected.clone()),
            Fact::Stage(Stage::Heal) => drop(self.healing.get_or_insert(at)),
            Fact::Checkpoint(Checkpoint::Start) => self.check_start(),
            Fact::Checkpoint(Checkpoint::Final) => self.finish = Some(at),
            Fact::End(ending) => self.ending = Some(ending.clone()),
            Fact::Step { text } => self.steps.push((at, text.clone())),
            Fact::Waiting { reason } | Fact::StepFailed { error: reason } => {
                self.attempts.last_mut().into_iter().for_each(|attempt| attempt.waiting = Some(reason.clone()));
            }
            Fact::Claim(claim) => {
                self.attempts.last_mut().into_iter().for_each(|attempt| attempt.claim = Some((at, claim.clone())))
            }
            Fact::Event(seen) => self.note_event(seen),
            Fact::Fault { index, change } => self.note_fault(*index, change),
            Fact::TimeoutShortened(timeout) => self.shortened_timeouts.push(timeout.clone()),
            Fact::LogSearch { text, found_in } => drop(self.log_searches.insert(text.clone(), found_in.clone())),
            Fact::Conditions { object, changed } => {
                self.conditions.entry(object.clone()).or_default().extend(changed.clone())
            }
            Fact::ManagerRequests { millis, management, workload }
                if self.attempts.last().is_some_and(|attempt| attempt.claim.is_none()) =>
            {
                self.manager_requests.entry("workload").or_default().add(*workload, *millis);
                if self.scenario.rollout.cluster_api.management != Management::SelfHosted {
                    self.manager_requests.entry("management").or_default().add(*management, *millis);
                }
            }
            Fact::ManagersUpgraded(_) => self.managers_were_upgraded = true,
            Fact::Remark { text } => self.remarks.push(text.clone()),
            Fact::Intervention { step, freed } => self.intervention = Some((step.clone(), *freed)),
            Fact::Paused => self.was_paused = true,
            Fact::Check { index, moment: Moment::Before, error: Some(error), .. } => {
                let name = self.scenario.checks.get(*index).map_or("", |check| &check.name);
                self.failed_checks.push(format!("the check `{name}` failed: {}", error.replace('\n', " ")));
            }
            Fact::Reset { machine, is_out: true } => drop(self.destroyed.insert(machine.clone(), at)),
            Fact::Reset { machine, is_out: false } => drop(self.destroyed.remove(machine)),
            Fact::WorkloadStarted => self.workload_started = Some(at),
            Fact::WorkloadEnded(result) => self.workload = Some((at, result.clone())),
            Fact::RelayDelay { millis } => self.starvation.note_lateness(at, *millis),
            Fact::Delay { machine, millis, waited } if *waited > 0 => {
                self.starvation.note_delay(
                    machine,
                    Span { from: at.saturating_sub(*waited.min(millis)), to: at },
                    &self.world,
                );
            }
            Fact::ToolExited(status) => {
                self.attempts.last_mut().into_iter().for_each(|attempt| attempt.exit_status = Some(*status))
            }
            Fact::Exec { machine, command, status: 0 } => self.tool_commands.push((machine.clone(), command.clone())),
            Fact::Pull(pull) => {
                let fault = pull.fault.and_then(|index| self.faults.get_mut(index));
                fault.into_iter().for_each(|fault| fault.pulls.push((at, pull.machine.clone())));
            }

            Fact::Heartbeat { source, late } => self.hear(source.name(), at, *late),
            Fact::Probe(probe) => self.hear(listener(&probe.route), probe.start, probe.late),
            Fact::Etcd { .. } | Fact::Members(_) | Fact::MachineDestroyed { .. } => {
                if let Fact::MachineDestroyed { machine } = fact {
                    self.destroyed.insert(machine.clone(), at);
                }
                self.majority_lost = (!self.world.has_majority()).then(|| self.majority_lost.unwrap_or(at));
            }
            _ => {}
        }
    }

    fn begin_attempt(&mut self, goal: ClusterSpec) {
        let progress = Progress::starting_at(self.now);
        self.attempts.push(Attempt { began: self.now, goal, claim: None, waiting: None, exit_status: None, progress });
    }

    fn check_start(&mut self) {
        let world = &self.world;
        let shortfalls = goal::shortfalls(&self.world, &self.scenario, &self.goal, &self.goal.initial);
        let mut problems = [
            shortfalls.wrong,
            shortfalls.unfinished,
            shortfalls.unseen,
            crate::rest::mismatches(world, false),
            self.failed_checks.clone(),
        ]
        .concat();
        for view in world.live() {
            problems.extend(world.defect(view).map(|defect| format!("{}: {defect}", view.name)));
            if self.has(ProbeKind::Components) && view.components.is_none() {
                problems.push(format!("{}: its components were not looked at", view.name));
            }
            let network = view.pod_network.clone().unwrap_or(Err("its pod network was not checked".into()));
            problems.extend(
                network.err().filter(|_| view.has(Program::Kubelet)).map(|error| format!("{}: {error}", view.name)),
            );
        }
        if !crate::rest::canaries_are_up(world) {
            problems.push("the planted workloads are not ready".into());
        }
        if !world.has_served_since(self.now.saturating_sub(PROBE_TIMEOUT)) {
            problems.push("the endpoint does not serve".into());
        }
        let mut probes = vec![Route::New, Route::Reused, Route::Server(MachineName::default())];
        probes.extend(self.has(ProbeKind::HeldConnection).then_some(Route::Held));
        let is_managed = self.scenario.rollout.driver.profile().has_managers;
        if is_managed && world.machine_objects.is_none() {
            problems.push("the Machines were not listed".into());
        }
        let sources = Source::ALL.iter().filter(|source| match source {
            Source::Management => is_managed,
            Source::Machines => self.has(ProbeKind::Components),
            _ => true,
        });
        let listeners = sources.map(|source| source.name()).chain(probes.iter().map(listener));
        self.heard = listeners.map(|name| (name, self.now)).collect();
        self.start = Some((self.now, problems));
    }

    fn hear(&mut self, listener: &'static str, at: Millis, late: Millis) {
        self.heard.entry(listener).and_modify(|heard| *heard = self.now);
        self.starvation.note_lateness(at, late);
    }

    fn note_gaps(&mut self) {
        if self.finish.is_some() {
            return;
        }
        self.heard.retain(|listener, heard| {
            let silence = self.now - *heard;
            if silence > LONGEST_SILENCE {
                self.gaps.push(format!(
                    "the observer's {listener} watch was silent for {} from {}",
                    seconds(silence),
                    clock(*heard)
                ));
            }
            silence <= LONGEST_SILENCE
        });
    }

    fn note_event(&mut self, seen: &Occurrence) {
        self.note_startup(seen);
        for (fault, spec) in self.faults.iter_mut().zip(&self.scenario.faults) {
            if fault.triggered.is_some() && spec.when.event.is_closed_by(seen.event) {
                fault.window_closed.get_or_insert((self.now, seen.clone()));
            } else if (seen.event, seen.nth) == (spec.when.event, spec.when.nth) {
                fault.triggered = Some(self.now);
            }
        }
    }

    /// The `preKubeadmCommands` that an attempt's goal adds or drops.
    pub fn changed_commands<'a>(&'a self, attempt: &'a Attempt) -> Vec<&'a str> {
        let [first, last] = [&self.goal.initial, &attempt.goal]
            .map(|spec| BTreeSet::from_iter(spec.machine.pre_kubeadm_commands.iter().map(|command| &**command)));
        first.symmetric_difference(&last).copied().collect()
    }

    pub fn started_healthy(&self) -> bool {
        self.start.as_ref().is_some_and(|(_, problems)| problems.is_empty())
    }

    /// Whether what happens now counts: after a healthy start, and up to the last look.
    pub fn is_under_test(&self) -> bool {
        self.started_healthy() && self.finish.is_none_or(|finish| finish == self.now)
    }

    pub fn step_before(&self, at: Millis) -> Option<&str> {
        self.steps[..self.steps.partition_point(|(began, _)| *began <= at)].last().map(|(_, step)| step.as_str())
    }

    /// Whether any machine waited for the processor in enough of a long window to explain its slowness.
    pub fn was_starved(&self, window: Span) -> bool {
        self.starvation.explains(window, |_| true)
    }

    /// Why what is seen now, at rest, cannot be held against the rollout.
    pub fn spoiled_rest(&self) -> Option<&'static str> {
        let (claimed, _) = self.attempts.last()?.claim.as_ref()?;
        if self.majority_taken_by_faults().is_some() {
            Some("faults had taken etcd's majority")
        } else if self.faults.iter().any(|fault| !fault.errors.is_empty() && fault.healed.is_none()) {
            Some("a fault could not be undone")
        } else if self.was_starved(Span { from: claimed.saturating_sub(LONGEST_SILENCE), to: self.now }) {
            Some("the host was starved while the cluster settled")
        } else {
            None
        }
    }
}

fn listener(route: &Route) -> &'static str {
    match route {
        Route::New => "new-connection",
        Route::Reused => "reused-connection",
        Route::Held => "held-connection",
        Route::Server(_) => "API-server",
    }
}
