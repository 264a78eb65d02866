//! When a fault explains failures at the endpoint. Each excuses only what it can cause.

use std::collections::{BTreeMap, BTreeSet};

use rollcage_core::history::{Fact, FaultChange, PROBE_TIMEOUT, Record};
use rollcage_core::scenario::{Endpoint, FlapMode, Injection, MachineAction, ProcessAction, VipMode};
use rollcage_core::time::{Millis, SECOND};

use crate::spans::{OPEN, Span, Spans};
use crate::story::{Story, Strike};

/// A handover of etcd's leadership drops the proposals in flight.
const TRANSFER: Millis = 2 * SECOND;
/// An election, and two failed health checks for the endpoint to leave a lost server.
const LOSS_NOTICED: Millis = 6 * SECOND;
/// Three missed advertisements, and clients' dead connections.
const ADDRESS_MOVED: Millis = 4 * SECOND;
/// A lease must run out before another machine takes it.
const LEASE: Millis = 5 * SECOND;
/// An API server's back-off before it reaches a returning etcd.
const RECONNECTED: Millis = 15 * SECOND;
/// The kubelet's reading of a restored file, and the restart of a static pod.
const RESTARTED: Millis = 60 * SECOND;

/// Everything here is by the fault's position in the scenario.
#[derive(Default)]
pub struct Excuses {
    moments: Vec<(usize, Span)>,
    /// When a fault that the endpoint cannot notice had hold of it.
    endpoint_hit: BTreeMap<usize, Spans>,
    /// Strikes, by machine and start, on machines that the rest could not do without.
    crippling: BTreeSet<(String, Millis)>,
    /// The machines that were working at the last look.
    working: BTreeSet<String>,
    term: u64,
}

fn is_vip(injection: &Injection, mode: VipMode) -> bool {
    matches!(injection, Injection::Vip(vip) if vip.mode == mode)
}

fn after(at: Millis, length: Millis) -> Span {
    Span { from: at, to: at.saturating_add(length) }
}

fn aftermath(injection: &Injection) -> Millis {
    match injection {
        Injection::BadConfig(_) => RESTARTED,
        Injection::Process(process) if process.action != ProcessAction::Pause => RESTARTED,
        Injection::Machine(machine) if machine.action == MachineAction::Restart => RESTARTED,
        _ => RECONNECTED,
    }
}

fn lease_delay(story: &Story) -> Millis {
    if story.scenario.cluster.endpoint == Endpoint::Lease { LEASE } else { 0 }
}

impl Excuses {
    pub fn observe(&mut self, &Record { at, ref fact }: &Record, story: &Story) {
        if story.faults.is_empty() {
            return;
        }
        if matches!(fact, Fact::Fault { .. } | Fact::Holders(_)) {
            for (index, (spec, fault)) in story.scenario.faults.iter().zip(&story.faults).enumerate() {
                let hits = fault.strikes.iter().any(|strike| hits_endpoint(&spec.inject, strike, story));
                self.endpoint_hit.entry(index).or_default().track(at, hits);
            }
        }
        if matches!(fact, Fact::Fault { change: FaultChange::Struck { .. }, .. }) {
            self.note_crippling(story);
        }
        self.note_elections(at, story);
        self.note_late_bites(at, story);
    }

    /// A member that is half cut off, or comes back, can force an election at any time.
    fn note_elections(&mut self, at: Millis, story: &Story) {
        if story.world.term() <= self.term {
            return;
        }
        self.term = story.world.term();
        for (injection, strike) in story.strikes() {
            let is_recent = at <= strike.span.to.saturating_add(LOSS_NOTICED);
            if matches!(injection, Injection::Network(_)) && strike.stops_etcd && is_recent {
                self.note_loss(strike, at, story);
            }
        }
    }

    /// A bad config bites when the kubelet gets round to it, and again when it is undone.
    fn note_late_bites(&mut self, at: Millis, story: &Story) {
        let mut misconfigured =
            story.strikes().filter(|(injection, _)| matches!(injection, Injection::BadConfig(_))).peekable();
        if misconfigured.peek().is_none() {
            return;
        }
        let world = &story.world;
        let working = world.live().filter(|view| view.serving).map(|view| view.name.clone()).collect();
        let before = std::mem::replace(&mut self.working, working);
        for (_, strike) in misconfigured {
            let stopped = before.contains(&strike.machine) && !self.working.contains(&strike.machine);
            let retired = world.member_of(&strike.machine).is_none() || story.destroyed.contains_key(&strike.machine);
            if stopped && !retired && at <= strike.span.to.saturating_add(RESTARTED) {
                self.note_loss(strike, at, story);
            }
        }
    }

    /// The observer learns of a loss up to a probe's timeout after it.
    fn note_loss(&mut self, strike: &Strike, seen: Millis, story: &Story) {
        let from = seen.saturating_sub(PROBE_TIMEOUT + SECOND).max(strike.span.from);
        self.moments.push((strike.fault, Span { from, to: seen + LOSS_NOTICED + lease_delay(story) }));
    }

    fn note_crippling(&mut self, story: &Story) {
        let world = &story.world;
        let is_member = |strike: &&Strike| world.voter_of(&strike.machine).is_some();
        let standing = || story.strikes().filter(|(_, strike)| strike.span.to == OPEN);
        let disabling: Vec<_> =
            standing().map(|(_, strike)| strike).filter(|strike| strike.stops_api).filter(is_member).collect();
        let votes = |name: &str| disabling.iter().all(|strike| !strike.stops_etcd || strike.machine != name);
        let serves = |name: &str| disabling.iter().all(|strike| strike.machine != name);
        let voters = || world.voters().filter_map(|voter| world.owner_of(&voter.id)).filter(|view| !view.destroyed);

        let no_majority = 2 * voters().filter(|view| votes(&view.name)).count() <= world.voters().count();
        let no_server = !voters().any(|view| serves(&view.name));
        let pinned_to_victim =
            standing().any(|(injection, strike)| is_vip(injection, VipMode::Pin) && !serves(&strike.machine));
        if no_majority || no_server || pinned_to_victim {
            self.crippling.extend(disabling.iter().map(|strike| (strike.machine.clone(), strike.span.from)));
        }
    }

    /// What each fault excuses.
    pub fn spans(&self, story: &Story) -> Vec<(usize, Span)> {
        let mut spans = self.moments.clone();
        let (moved, noticed) = (ADDRESS_MOVED + lease_delay(story), LOSS_NOTICED + lease_delay(story));
        let extended = |span: Span, by| Span { to: span.to.saturating_add(by), ..span };
        for (fault, hit) in &self.endpoint_hit {
            spans.extend(hit.iter().map(|span| (*fault, extended(span, moved))));
        }
        spans.extend(story.majority_lost_to_faults().map(|(from, strike)| (strike.fault, Span { from, to: OPEN })));
        for (injection, strike) in story.strikes() {
            let Span { from, to } = strike.span;
            let mut excused = match injection {
                Injection::EtcdLeaderFlap(flap) if flap.mode == FlapMode::Transfer => vec![after(from, TRANSFER)],
                Injection::Vip(vip) => match vip.mode {
                    VipMode::Failover | VipMode::Flap => vec![extended(strike.span, moved)],
                    VipMode::Pin | VipMode::Split => vec![after(from, moved), after(to, moved)],
                    VipMode::Blackhole => Vec::new(),
                },
                Injection::BadConfig(_) => Vec::new(),
                // A machine that comes back may still believe that it holds the VIP.
                Injection::Machine(_) | Injection::Network(_) if strike.stops_api => {
                    vec![after(from, noticed), after(to, moved)]
                }
                _ if strike.stops_api => vec![after(from, noticed)],
                _ => Vec::new(),
            };
            if self.crippling.contains(&(strike.machine.clone(), from)) {
                // The rollout can end it too, by removing the victim's member.
                let gone = story.destroyed.get(&strike.machine).filter(|_| !story.destroyed_by_fault(&strike.machine));
                excused.push(extended(Span { from, to: to.min(gone.copied().unwrap_or(OPEN)) }, aftermath(injection)));
            }
            spans.extend(excused.into_iter().map(|span| (strike.fault, span)));
        }
        spans
    }
}

fn hits_endpoint(injection: &Injection, strike: &Strike, story: &Story) -> bool {
    let holders = &story.world.holders;
    let holds = holders.contains(&strike.machine);
    let hits = match injection {
        Injection::Vip(vip) if vip.mode == VipMode::Blackhole => {
            holds || story.world.machine(&strike.machine).is_none()
        }
        Injection::Vip(vip) if vip.mode == VipMode::Split => holds && holders.len() > 1,
        // A partial cut can leave a machine's health checks passing while its clients fail.
        Injection::Network(network) => strike.stops_api && holds && !network.is_total(),
        _ => false,
    };
    hits && strike.span.to == OPEN
}
