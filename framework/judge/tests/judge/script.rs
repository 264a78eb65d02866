//! Writes the history that the observer would, for a cluster that does what a test says.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use rollcage_core::history::*;
use rollcage_core::release::Version;
use rollcage_core::scenario::{self, ClusterSpec, Program, Scenario};
use rollcage_core::time::{Millis, SECOND};
use rollcage_judge::{Judge, Verdict};

pub use crate::assertions::*;

const BASE: &str = "{apiVersion: rollcage/v1, kind: Scenario, name: test, cluster: {version: 1.33.4}, \
    rollout: {to: {version: 1.34.3}}}";
/// A fault that excuses nothing.
pub const FAULT: &str = "faults=[{inject: {imagePull: {}}}]";
const TICK: Millis = 500;

pub struct Script {
    pub scenario: Scenario,
    pub now: Millis,
    pub world: World,
    pub records: Vec<Record>,
    pub register: Answer,
    /// What requests through the endpoint fail with.
    pub endpoint_error: Option<ErrorKind>,
    /// How late the observer runs.
    pub lateness: Millis,
    /// What the pods of a machine fail with when they are tried.
    pub network_errors: BTreeMap<MachineName, String>,
    /// What the look at rest finds of the planted setting, if it can read it.
    pub setting: Option<bool>,
    /// The tasks that fail when fresh work is given, each on a machine or in the cluster as a whole.
    pub failing_tasks: Vec<Task>,
    /// What the next stock finds. Without one, neither work is given nor stock taken.
    pub stock: Option<Stock>,
    /// Whether members go on voting while they do not answer the observer.
    pub votes_unseen: bool,
    /// Whether the watch is told of each write.
    pub watches: bool,
    events: EventLog,
    writes: u64,
}

pub fn software_of(spec: &ClusterSpec) -> Software {
    let flags = spec.machine.api_server_args.iter().map(|(flag, value)| format!("--{flag}={value}"));
    Software {
        versions: Software::PROGRAMS.map(|program| (program.name().into(), spec.machine.release.kubernetes)).into(),
        api_server_args: flags.chain(["--secure-port=6443".into()]).collect(),
    }
}

impl Script {
    /// A healthy cluster whose rollout has just begun. The scenario is an upgrade of three, with these overrides.
    pub fn new(overrides: &[&str]) -> Self {
        let mut script = Self::unchecked(overrides);
        script.begin();
        script
    }

    /// A healthy cluster before its health check.
    pub fn unchecked(overrides: &[&str]) -> Self {
        let overrides: Vec<_> = overrides.iter().map(|text| text.parse().unwrap()).collect();
        let mut script = Self {
            scenario: scenario::load("test", BASE, &overrides).unwrap(),
            now: 0,
            world: World::default(),
            records: Vec::new(),
            register: Answer { value: 0, previous: 0, revision: 100 },
            endpoint_error: None,
            lateness: 0,
            network_errors: BTreeMap::new(),
            setting: Some(true),
            failing_tasks: Vec::new(),
            stock: Some(Stock::default()),
            watches: true,
            votes_unseen: false,
            events: EventLog::default(),
            writes: 0,
        };
        let initial = script.scenario.initial();
        for number in 1..=initial.control_planes {
            let machine = format!("cp{number}");
            script.create(&machine).member(&machine, false).etcd(&machine, true).node(&machine, true);
            script.software(&machine, &initial).webhook(&machine, None);
        }
        for number in 1..=initial.workers {
            script.add_worker(&format!("w{number}"), &initial);
        }
        for &list in AddressList::ALL {
            script.record(Fact::Listed { list, entries: Vec::new() });
        }
        script.try_pods().keeper("cp1").hold(&["cp1"]).wait(20);
        script
    }

    pub fn begin(&mut self) -> &mut Self {
        self.wait(1).examine().record(Fact::Checkpoint(Checkpoint::Start));
        self.record(Fact::Stage(Stage::BeforeStart)).record(Fact::Stage(Stage::Rollout))
    }

    pub fn record(&mut self, fact: Fact) -> &mut Self {
        self.world.apply(&fact);
        let events = self.events.derive(&fact, &self.world).into_iter().map(Fact::Event);
        self.records.extend(std::iter::once(fact).chain(events).map(|fact| Record { at: self.now, fact }));
        self
    }

    /// Lets time pass, with every probe and heartbeat.
    pub fn wait(&mut self, seconds: u64) -> &mut Self {
        for _ in 0..seconds * SECOND / TICK {
            self.now += TICK;
            let write = self.next_value();
            let is_blocked = !self.world.has_majority() && !self.votes_unseen;
            let error = self.endpoint_error.or(is_blocked.then_some(ErrorKind::Timeout));
            if error.is_none() {
                self.swap(write);
            }
            let read = ProbeResult::Ok(self.register);
            let result = error.map_or(read, ProbeResult::Failed);
            self.probe(Route::New, Some(write), result).probe(Route::Reused, None, result).probe(
                Route::Held,
                None,
                result,
            );
            for view in self.world.with(Program::ApiServer).cloned().collect::<Vec<_>>() {
                let result = if view.etcd.is_some() { read } else { ProbeResult::Failed(ErrorKind::Timeout) };
                self.probe(Route::Server(view.name), None, result);
            }
            for &source in Source::ALL {
                self.record(Fact::Heartbeat { source, late: self.lateness });
            }
        }
        self
    }

    pub fn next_value(&mut self) -> u64 {
        self.writes += 1;
        self.writes
    }

    pub fn swap(&mut self, value: u64) -> Answer {
        self.register = Answer { value, previous: self.register.value, revision: self.register.revision + 1 };
        if self.watches {
            self.record(Fact::Watched { relisted: false, states: vec![self.register] });
        }
        self.register
    }

    pub fn probe(&mut self, route: Route, write: Option<u64>, result: ProbeResult) -> &mut Self {
        self.record(Fact::Probe(Probe { route, start: self.now, late: 0, register: RegisterId::FIRST, write, result }))
    }

    pub fn outage(&mut self, seconds: u64) -> &mut Self {
        self.endpoint_error = Some(ErrorKind::Timeout);
        self.wait(seconds).endpoint_error = None;
        self.wait(1)
    }

    /// Lets time pass on a starved host.
    pub fn starve(&mut self, seconds: u64) -> &mut Self {
        self.lateness = TICK;
        self.wait(seconds).lateness = 0;
        self
    }

    pub fn step(&mut self, text: &str) -> &mut Self {
        self.record(Fact::Step { text: text.into() })
    }

    pub fn hold(&mut self, machines: &[&str]) -> &mut Self {
        self.record(Fact::Holders(machines.iter().map(|&name| name.into()).collect()))
    }

    pub fn create(&mut self, machine: &str) -> &mut Self {
        let address = Ipv4Addr::new(10, 213, 0, 10 + self.world.machines.len() as u8);
        let pool = scenario::Pool::of_name(machine).unwrap().0;
        let programs = self.scenario.initial().pool(pool).0.programs;
        self.record(Fact::MachineCreated { machine: machine.into(), address, programs });
        let running = Component { process: Some("first".into()), healthy: true, manifest: Some("first".into()) };
        let components = Program::ALL.iter().map(|program| (*program, running.clone())).collect();
        self.record(Fact::Components { machine: machine.into(), components }).service(machine, true).dns(machine, true)
    }

    pub fn service(&mut self, machine: &str, answers: bool) -> &mut Self {
        self.record(Fact::ServiceAnswers { machine: machine.into(), answers: Some(answers) })
    }

    pub fn dns(&mut self, machine: &str, answers: bool) -> &mut Self {
        self.record(Fact::DnsAnswers { machine: machine.into(), answers: Some(answers) })
    }

    pub fn component(&mut self, machine: &str, program: Program, change: impl FnOnce(&mut Component)) -> &mut Self {
        let mut components = self.world.machine(machine).unwrap().components.clone().unwrap();
        change(components.get_mut(&program).unwrap());
        self.record(Fact::Components { machine: machine.into(), components })
    }

    pub fn stop(&mut self, machine: &str, program: Program) -> &mut Self {
        self.component(machine, program, |component| (component.process, component.healthy) = (None, false))
    }

    pub fn start(&mut self, machine: &str, program: Program) -> &mut Self {
        let process = Some(self.records.len().to_string());
        self.component(machine, program, |component| (component.process, component.healthy) = (process, true))
    }

    /// Lets time pass in which a machine's components wait for the processor for this much of it, in percent.
    pub fn delay(&mut self, machine: &str, seconds: u64, percent: u64) -> &mut Self {
        for _ in 0..seconds {
            self.wait(1).record(Fact::Delay { machine: Some(machine.into()), millis: SECOND, waited: 10 * percent });
        }
        self
    }

    /// Gives every task, and takes stock.
    pub fn examine(&mut self) -> &mut Self {
        let Some(stock) = self.stock.clone() else { return self };
        let results = Task::ALL.iter().flat_map(|&task| {
            let machines = match task >= Task::Pod {
                true => self.world.live().map(|view| Some(view.name.clone())).collect(),
                false => vec![None],
            };
            let error = self.failing_tasks.contains(&task).then(|| "it timed out".to_owned());
            machines.into_iter().map(move |machine| TaskResult { task, machine, error: error.clone() })
        });
        self.record(Fact::Work(results.collect())).record(Fact::Stock(stock.into()))
    }

    pub fn add_worker(&mut self, machine: &str, spec: &ClusterSpec) -> &mut Self {
        let versions = ["kubelet", "kube-proxy"].map(|program| (program.into(), spec.machine.release.kubernetes));
        let software = Software { versions: versions.into(), api_server_args: Vec::new() };
        self.create(machine).node(machine, true).record(Fact::Software { machine: machine.into(), software })
    }

    pub fn webhook(&mut self, machine: &str, error: Option<&str>) -> &mut Self {
        self.record(Fact::Webhook { machine: machine.into(), error: error.map(String::from) })
    }

    /// Shows a ready pod of the StatefulSet, whose UID is made of its node's name.
    pub fn keeper(&mut self, node: &str) -> &mut Self {
        self.show_keeper(Some(Keeper { uid: format!("on-{node}"), node: node.into(), ready: true }))
    }

    pub fn show_keeper(&mut self, keeper: Option<Keeper>) -> &mut Self {
        self.record(Fact::Canaries(Canaries { keeper, ready_webhook_pods: 2 }))
    }

    pub fn cordon(&mut self, machine: &str) -> &mut Self {
        self.nodes(|nodes| {
            nodes.entry(machine.into()).and_modify(|node| node.cordoned = true).or_default().evictable_pods = 0
        })
    }

    /// Moves the StatefulSet's pod gracefully, if it runs on `machine`.
    pub fn drain(&mut self, machine: &str, heir: &str) -> &mut Self {
        match self.world.canaries.keeper.clone().filter(|keeper| keeper.node == machine) {
            Some(keeper) => self.cordon(machine).record(Fact::Goodbye { pod: keeper.uid }).keeper(heir),
            None => self,
        }
    }

    pub fn try_pods(&mut self) -> &mut Self {
        for machine in self.world.live().map(|view| view.name.clone()).collect::<Vec<_>>() {
            self.record(Fact::PodNetwork { error: self.network_errors.get(&machine).cloned(), machine });
        }
        self
    }

    pub fn destroy(&mut self, machine: &str) -> &mut Self {
        self.step(&format!("destroy {machine}")).record(Fact::MachineDestroyed { machine: machine.into() })
    }

    fn members_but(&self, machine: &str) -> Vec<Member> {
        self.world.members.iter().filter(|member| member.id != id(machine)).cloned().collect()
    }

    pub fn member(&mut self, machine: &str, learner: bool) -> &mut Self {
        let address = self.world.machine(machine).map(|view| view.address);
        let member = Member { id: id(machine), name: machine.into(), address, learner };
        self.record(Fact::Members([self.members_but(machine), vec![member]].concat()))
    }

    pub fn remove_member(&mut self, machine: &str) -> &mut Self {
        let others = self.members_but(machine);
        self.step(&format!("remove {machine}")).record(Fact::Members(others)).etcd(machine, false)
    }

    pub fn etcd(&mut self, machine: &str, up: bool) -> &mut Self {
        let version = Some(Version::new(3, 5, 16));
        let status = up.then(|| EtcdStatus { id: id(machine), leader: Some(id("cp1")), term: 2, version });
        self.record(Fact::Etcd { machine: machine.into(), status })
    }

    pub fn nodes(&mut self, change: impl FnOnce(&mut BTreeMap<MachineName, Node>)) -> &mut Self {
        let mut nodes = self.world.nodes.clone();
        change(&mut nodes);
        self.record(Fact::Nodes(Some(nodes)))
    }

    pub fn node(&mut self, machine: &str, ready: bool) -> &mut Self {
        let daemons = ["kube-proxy", "canary"].map(|daemon| (daemon.into(), true));
        let node = Node { ready, daemons: daemons.into(), ..Node::default() };
        self.nodes(|nodes| drop(nodes.insert(machine.into(), node)))
    }

    pub fn delete_node(&mut self, machine: &str) -> &mut Self {
        self.nodes(|nodes| drop(nodes.remove(machine)))
    }

    pub fn software(&mut self, machine: &str, spec: &ClusterSpec) -> &mut Self {
        self.record(Fact::Software { machine: machine.into(), software: software_of(spec) })
    }

    /// Changes the version of one program on a machine.
    pub fn runs(&mut self, machine: &str, program: &str, version: Version) -> &mut Self {
        let mut software = self.world.machine(machine).unwrap().software.clone().unwrap();
        software.versions.insert(program.into(), version);
        self.record(Fact::Software { machine: machine.into(), software })
    }

    /// Brings a machine up to the goal, but for kube-proxy, which follows the last API server.
    pub fn upgraded(&mut self, machine: &str) -> &mut Self {
        let mut software = software_of(&self.scenario.corrected());
        software.versions.insert("kube-proxy".into(), self.scenario.initial().machine.release.kubernetes);
        self.record(Fact::Software { machine: machine.into(), software }).webhook(machine, None)
    }

    /// Brings a machine up to a voter with no Node.
    pub fn add_voter(&mut self, machine: &str) -> &mut Self {
        self.create(machine).wait(2).member(machine, true).wait(2).etcd(machine, true).member(machine, false).wait(1)
    }

    pub fn join(&mut self, machine: &str) -> &mut Self {
        self.add_voter(machine).node(machine, true).upgraded(machine).wait(1)
    }

    pub fn retire(&mut self, machine: &str) -> &mut Self {
        let heir = self.world.with(Program::ApiServer).rev().find(|view| view.name != machine).unwrap().name.clone();
        self.drain(machine, &heir)
            .hold(&[&heir])
            .remove_member(machine)
            .wait(1)
            .destroy(machine)
            .delete_node(machine)
            .wait(1)
    }

    /// Soundly replaces every machine from before the rollout that is left.
    pub fn replace_rest(&mut self) -> &mut Self {
        let old: Vec<_> =
            self.world.with(Program::ApiServer).filter(|view| !view.is_new).map(|view| view.name.clone()).collect();
        for old in old {
            if self.world.with(Program::ApiServer).count() <= self.scenario.corrected().control_planes {
                self.join(&format!("cp{}", self.world.machines.len() + 1));
            }
            self.retire(&old);
        }
        let version = self.scenario.corrected().machine.release.kubernetes;
        let running = self.world.live().filter(|view| view.software.is_some()).map(|view| view.name.clone());
        for machine in running.collect::<Vec<_>>() {
            self.runs(&machine, "kube-proxy", version);
        }
        self
    }

    pub fn fault(&mut self, index: usize, change: FaultChange) -> &mut Self {
        self.record(Fact::Fault { index, change })
    }

    /// Strikes, arms and proves a fault.
    pub fn strike(&mut self, index: usize, machine: &str) -> &mut Self {
        let effect = self.scenario.faults[index].effect();
        self.fault(index, FaultChange::Struck { victim: machine.to_owned().into(), effect, pulse: 0 })
            .fault(index, FaultChange::Armed { machines: vec![machine.into()], held: true })
            .fault(index, FaultChange::Confirmed { proof: "seen".into(), pulse: 0 })
    }

    pub fn heal(&mut self, index: usize, machine: &str) -> &mut Self {
        self.fault(index, FaultChange::Released { victim: machine.to_owned().into() }).fault(index, FaultChange::Healed)
    }

    /// Ends an attempt, and takes the looks that follow.
    pub fn claim(&mut self, claim: Claim) -> &mut Self {
        self.record(Fact::Claim(claim.clone()));
        if claim == Claim::Success {
            self.record(Fact::Checkpoint(Checkpoint::Claimed));
        }
        self.settle().record(Fact::Stage(Stage::Heal)).examine()
    }

    pub fn settle(&mut self) -> &mut Self {
        self.record(Fact::Stage(Stage::Settle)).wait(2).try_pods();
        if let Some(present) = self.setting {
            self.record(Fact::PlantedSetting(present));
        }
        self.record(Fact::Checkpoint(Checkpoint::Settled))
    }

    pub fn halt(&mut self) -> &mut Self {
        self.claim(Claim::Halt("gave up".into()))
    }

    pub fn resume(&mut self) -> &mut Self {
        self.wait(1).record(Fact::Stage(Stage::Recovery))
    }

    pub fn end(&mut self) -> Verdict {
        self.record(Fact::Checkpoint(Checkpoint::Final)).record(Fact::End(Ending::Finished)).verdict()
    }

    pub fn succeed(&mut self) -> Verdict {
        self.claim(Claim::Success).end()
    }

    /// Finishes the rollout soundly.
    pub fn complete(&mut self) -> Verdict {
        self.replace_rest().succeed()
    }

    pub fn verdict(&self) -> Verdict {
        let mut judge = Judge::new(&Header::new(self.scenario.clone(), String::new()));
        self.records.iter().for_each(|record| judge.observe(record));
        judge.verdict()
    }
}

fn id(machine: &str) -> MemberId {
    machine.replace("cp", "e").replace("etcd", "d").try_into().unwrap()
}
