//! Folds a history into lanes of bands, for the page to draw.

use rollcage_core::scenario::Moment;
use std::collections::BTreeMap;

use rollcage_core::history::{
    Fact, FaultChange, MachineName, MachineView, Probe, ProbeResult, Record, Route, Stage, World,
};
use rollcage_core::scenario::Scenario;
use rollcage_core::time::Millis;

use crate::{Line, narrate};

/// Latency is drawn as the worst in each such time.
const BUCKET: Millis = 500;

/// Lanes come in this order. A number is the machine's or the fault's position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Stage,
    Steps,
    Fault(usize),
    Machine(usize, Part),
    Holder,
    Check(usize),
    Errors,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    State,
    Etcd,
}

pub struct Band {
    pub from: Millis,
    /// Absent while it lasts.
    pub to: Option<Millis>,
    /// The style sheet's name for it.
    pub look: &'static str,
    pub text: String,
}

pub struct Lane {
    pub title: String,
    /// The same where the lane above cannot be seen.
    pub full_title: String,
    pub bands: Vec<Band>,
}

impl Lane {
    fn new(title: &str) -> Self {
        Self { title: title.into(), full_title: title.into(), bands: Vec::new() }
    }
}

pub struct Timeline {
    scenario: Scenario,
    world: World,
    lanes: BTreeMap<Place, Lane>,
    /// The machines that have worked at some time.
    proved: Vec<MachineName>,
    /// Just before the rollout, or else the health check.
    pub(crate) from: Millis,
    pub(crate) to: Millis,
    /// By the start of each bucket.
    pub(crate) latency: BTreeMap<Millis, Millis>,
    pub(crate) story: Vec<(Millis, Line)>,
}

impl Timeline {
    pub fn new(scenario: Scenario) -> Self {
        let (world, lanes, proved, latency, story) = Default::default();
        Self { scenario, world, lanes, proved, from: 0, to: 0, latency, story }
    }

    pub(crate) fn lanes(&self) -> impl Iterator<Item = &Lane> {
        self.lanes.values().filter(|lane| lane.bands.iter().any(|band| band.to.unwrap_or(self.to) > self.from))
    }

    pub fn observe(&mut self, &Record { at, ref fact }: &Record) {
        self.to = at;
        self.world.apply(fact);
        let line = narrate(fact, &self.scenario);
        let told = line.as_ref().map(|line| line.text.clone());
        self.story.extend(line.map(|line| (at, line)));
        match fact {
            Fact::Heartbeat { .. } | Fact::Delay { .. } | Fact::Watched { .. } | Fact::Pull(_) => {}
            Fact::Stage(stage) => {
                if matches!(stage, Stage::HealthCheck | Stage::BeforeStart) {
                    self.from = at.saturating_sub(BUCKET);
                }
                self.show(Place::Stage, "stage", Some(("stage", told.unwrap_or(stage.to_string()))));
            }
            Fact::Step { .. } => self.show(Place::Steps, "rollout steps", told.map(|text| ("step", text))),
            Fact::Claim(_) => self.show(Place::Steps, "rollout steps", None),
            Fact::Fault { index, change } => self.follow_fault(*index, change),
            Fact::Check { index, moment, start, error } => self.follow_check(*index, *moment, *start, error),
            Fact::Probe(probe) if matches!(probe.route, Route::New | Route::Reused) => self.follow_request(probe),
            _ => self.follow_cluster(),
        }
    }

    /// Ends the lane's open band, unless it says the same.
    fn show(&mut self, place: Place, title: &str, state: Option<(&'static str, String)>) {
        let new = || match place {
            Place::Machine(_, Part::Etcd) => {
                Lane { title: "└ etcd".into(), ..Lane::new(&format!("etcd on {title}")) }
            }
            _ => Lane::new(title),
        };
        let bands = &mut self.lanes.entry(place).or_insert_with(new).bands;
        if let Some(open) = bands.last_mut().filter(|band| band.to.is_none()) {
            if state.as_ref().is_some_and(|(look, text)| (open.look, &open.text) == (look, text)) {
                return;
            }
            open.to = Some(self.to);
        }
        bands.extend(state.map(|(look, text)| Band { from: self.to, to: None, look, text }));
    }

    fn follow_fault(&mut self, index: usize, change: &FaultChange) {
        let Some(fault) = self.scenario.faults.get(index).map(|fault| &fault.inject) else { return };
        let lane = self.lanes.get(&Place::Fault(index));
        let is_open = lane.and_then(|lane| lane.bands.last()).is_some_and(|band| band.to.is_none());
        let state = match change {
            FaultChange::Struck { victim, .. } => Some(("struck", format!("{fault} on {victim}"))),
            FaultChange::Armed { .. } if is_open => return,
            FaultChange::Armed { .. } | FaultChange::Released { .. } => Some(("armed", format!("{fault} is armed"))),
            FaultChange::Healed | FaultChange::Failed { .. } => None,
            FaultChange::Confirmed { .. } => return,
        };
        self.show(Place::Fault(index), &format!("{}. {}", index + 1, fault.kind()), state);
    }

    /// One that is made throughout stays as it is until its next record. A single try is a band of its own.
    fn follow_check(&mut self, index: usize, moment: Moment, start: Millis, error: &Option<String>) {
        let Some(title) = self.scenario.checks.get(index).map(|check| check.name.to_string()) else { return };
        let (look, text) =
            error.as_ref().map_or(("working", "passes".into()), |error| ("broken", format!("fails: {error}")));
        let bands = &mut self.lanes.entry(Place::Check(index)).or_insert(Lane::new(&title)).bands;
        let from = start.max(self.from);
        bands.last_mut().into_iter().for_each(|last| _ = last.to.get_or_insert(from.max(last.from)));
        bands.push(Band { from, to: (moment != Moment::Throughout).then_some(self.to), look, text });
    }

    fn follow_request(&mut self, probe: &Probe) {
        let worst = self.latency.entry(probe.start / BUCKET * BUCKET).or_default();
        *worst = self.to.saturating_sub(probe.start).max(*worst);
        let ProbeResult::Failed(kind) = probe.result else { return };
        let lane = self.lanes.entry(Place::Errors).or_insert_with(|| Lane::new("failed requests"));
        let text = kind.to_string();
        match lane.bands.last_mut() {
            Some(last) if last.text == text && last.to.is_some_and(|to| probe.start <= to + BUCKET) => {
                (last.from, last.to) = (last.from.min(probe.start), Some(self.to));
            }
            _ => lane.bands.push(Band { from: probe.start, to: Some(self.to), look: "broken", text }),
        }
    }

    fn follow_cluster(&mut self) {
        let world = std::mem::take(&mut self.world);
        for (index, view) in world.machines.iter().enumerate() {
            let state = (!view.destroyed).then(|| self.state_of(view, &world));
            self.show(Place::Machine(index, Part::State), &view.name, state);
            self.show(Place::Machine(index, Part::Etcd), &view.name, role_of(view, &world));
        }
        let floats = self.scenario.cluster.endpoint.floats();
        let look = if world.holders.is_empty() || (floats && world.holders.len() > 1) { "unsure" } else { "holder" };
        let holders = if world.holders.is_empty() { "none".into() } else { world.holders.join(", ") };
        self.show(Place::Holder, if floats { "VIP holder" } else { "proxy backends" }, Some((look, holders)));
        self.world = world;
    }

    fn state_of(&mut self, view: &MachineView, world: &World) -> (&'static str, String) {
        let is_cordoned = world.nodes.get(&view.name).is_some_and(|node| node.cordoned);
        let kubelet = view.software.as_ref().and_then(|software| software.versions.get("kubelet"));
        let brief = |defect: &'static str| defect.trim_start_matches("it has ").trim_start_matches("its ");
        // The judge counts a member with no leader as down, but its process runs, and a reader would look for a crash.
        let is_leaderless = view.etcd.as_ref().is_some_and(|status| status.leader.is_none());
        let exact = |defect| {
            if is_leaderless && defect == "etcd member is down" { "etcd member has no leader" } else { defect }
        };
        match world.defect(view).map(brief).map(exact) {
            Some(defect) if !self.proved.contains(&view.name) => ("starting", defect.into()),
            _ if is_cordoned => ("leaving", "cordoned".into()),
            Some(defect) => ("broken", defect.into()),
            None => {
                self.proved.extend((!self.proved.contains(&view.name)).then(|| view.name.clone()));
                let look = if view.is_changed() { "changed" } else { "working" };
                (look, kubelet.map_or("working".into(), ToString::to_string))
            }
        }
    }
}

fn role_of(view: &MachineView, world: &World) -> Option<(&'static str, String)> {
    let member = world.member_of(&view.name)?;
    Some(match &view.etcd {
        _ if member.learner => ("starting", "learner".into()),
        None => ("broken", if view.destroyed { "a voter with no machine" } else { "does not answer" }.into()),
        Some(status) => match &status.leader {
            None => ("unsure", format!("no leader, term {}", status.term)),
            Some(leader) if *leader == status.id => ("leader", format!("leader, term {}", status.term)),
            Some(_) => ("follower", format!("follower, term {}", status.term)),
        },
    })
}
