//! Refuses faults that could never fire, or never have an effect.

use super::Review;
use crate::machine::Pool;
use crate::scenario::*;

/// How many machines a rollout may make for each that it wants, since some may fail.
const TRIES: usize = 3;

impl Review<'_> {
    pub(super) fn trigger(&mut self, path: &str, fault: &Fault) {
        let When { event, nth, .. } = fault.when;
        self.event(&format!("{path}.when"), event, Some(nth));
        match fault.until {
            Until::Event { event: last, nth: last_nth } => {
                self.event(&format!("{path}.until"), last, last_nth);
                let passed = last == Event::BeforeStart
                    || (last == Event::Start && event != Event::BeforeStart)
                    || (last == event && last_nth.is_some_and(|last_nth| last_nth <= nth));
                self.require(!passed, format!("{path}.until"), "that event is over by the time the fault fires");
            }
            Until::After(period) => self.require(period.millis() > 0, format!("{path}.until"), "must be more than 0s"),
            Until::Halted => {}
        }
        let (target, path) = (fault.target(), format!("{path}.target"));
        self.machine(&path, &target, fault.when);
        let (adds, removes) = self.scenario.churn(true);
        let too_early = target.is(Role::NewNode) && matches!(event, Event::BeforeStart | Event::Start);
        self.require(!too_early, &path, format!("there is no new node at `{event}`; use `new-nodes`"));
        let wants_new = target.is(Role::NewNode) || target.is(Role::NewNodes);
        self.require(adds || !wants_new, &path, "this rollout adds no machine");
        self.require(removes || !target.is(Role::OutgoingNode), &path, "this rollout retires no machine");
    }

    /// A machine's name must be one that the run can have given by the time of the event.
    pub(super) fn machine(&mut self, path: &str, target: &Target, when: When) {
        let Target::Machine(name) = target else { return };
        let Some((pool, number)) = Pool::of_name(name) else { return };
        let [first, wanted] = [self.scenario.initial(), self.scenario.desired()].map(|spec| spec.pool(pool).1);
        let is_in_place = !self.scenario.adds_machines() || pool == Pool::Etcd;
        let most = TRIES * wanted * (1 + self.scenario.rollout.via.len());
        let made = match when.event {
            _ if is_in_place || !self.scenario.churn(true).0 => 0,
            Event::BeforeStart | Event::Start => 0,
            Event::MachineCreated => (when.nth as usize).min(most),
            _ => most,
        };
        let last = first.saturating_add(made);
        let rule = match last {
            0 => format!("the cluster has no {pool} machine"),
            _ => {
                format!("there is no {name} at `{}`; the last that there can be is {}{last}", when.event, pool.prefix())
            }
        };
        self.require(usize::from(number) <= last, path, rule);
    }

    pub(super) fn event(&mut self, path: &str, event: Event, nth: Option<u32>) {
        if let Some(reason) = self.scenario.why_never(event) {
            self.require(false, format!("{path}.event"), format!("`{event}` never comes: {reason}"));
        }
        self.require(nth != Some(0), format!("{path}.nth"), "`nth` counts from 1");
        let repeats = !matches!(event, Event::BeforeStart | Event::Start);
        self.require(repeats || nth <= Some(1), format!("{path}.nth"), format!("`{event}` comes only once"));
    }

    pub(super) fn injection(&mut self, path: String, fault: &Fault) {
        let (kind, When { event, .. }, target) = (fault.inject.kind(), fault.when, fault.target());
        fault.inject.review(&mut FaultReview { whole: self, path, kind, event, target, fault });
    }
}

/// What one kind of fault is reviewed with.
pub(in crate::scenario) struct FaultReview<'a, 'scenario> {
    whole: &'a mut Review<'scenario>,
    path: String,
    kind: &'static str,
    fault: &'a Fault,
    pub event: Event,
    pub target: Target,
}

impl<'scenario> FaultReview<'_, 'scenario> {
    pub fn scenario(&self) -> &'scenario Scenario {
        self.whole.scenario
    }

    /// `field` is one of the kind's own, or empty for all of them together.
    pub fn require(&mut self, holds: bool, field: &str, cause: impl Into<String>) {
        self.whole.require(holds, self.path_of(field), cause);
    }

    pub fn require_of_target(&mut self, holds: bool, cause: impl Into<String>) {
        self.whole.require(holds, format!("{}.target", self.path), cause);
    }

    pub fn machine(&mut self, field: &str, target: &Target) {
        self.whole.machine(&self.path_of(field), target, self.fault.when);
    }

    /// For a fault that is over as soon as it has acted.
    pub fn refuse_until(&mut self) {
        self.whole.require(
            self.fault.until == Until::Halted,
            format!("{}.until", self.path),
            "this fault acts once, and does not last",
        );
    }

    pub fn flags<'f>(&mut self, field: &str, flags: impl Iterator<Item = &'f String>) {
        self.whole.flags(&self.path_of(field), flags);
    }

    fn path_of(&self, field: &str) -> String {
        format!("{}.inject.{}.{field}", self.path, self.kind).trim_end_matches('.').into()
    }
}
