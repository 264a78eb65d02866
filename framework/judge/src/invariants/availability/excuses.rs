//! When a fault explains failures at the endpoint. Each excuses only what it can cause.

use std::collections::BTreeSet;

use rollcage_core::history::{Fact, FaultChange, PROBE_TIMEOUT, Record};
use rollcage_core::scenario::{FlapMode, Injection, VipMode};
use rollcage_core::time::{Millis, SECOND};

use crate::spans::{OPEN, Span, Spans};
use crate::story::{Story, Strike};

/// A handover of etcd's leadership drops the proposals in flight.
const TRANSFER: Millis = 2 * SECOND;
/// An election, and two failed health checks for the endpoint to leave a lost server.
const LOSS_NOTICED: Millis = 6 * SECOND;
/// Three missed advertisements, and clients' dead connections.
const ADDRESS_MOVED: Millis = 4 * SECOND;
/// An API server's back-off before it reaches a returning etcd.
const RECONNECTED: Millis = 15 * SECOND;
/// The kubelet's reading of a restored file, and the restart of a static pod.
const RESTARTED: Millis = 60 * SECOND;

#[derive(Default)]
pub struct Excuses {
    moments: Vec<Span>,
    /// When a blackhole or a split had hold of the endpoint.
    endpoint_hit: Spans,
    /// Strikes, by machine and start, on machines that the rest could not do without.
    crippling: BTreeSet<(String, Millis)>,
    /// The machines that were working at the last look.
    working: BTreeSet<String>,
}

fn is_vip(injection: &Injection, mode: VipMode) -> bool {
    matches!(injection, Injection::Vip(vip) if vip.mode == mode)
}

fn aftermath(injection: &Injection) -> Millis {
    if matches!(injection, Injection::BadConfig(_)) { RESTARTED } else { RECONNECTED }
}

impl Excuses {
    pub fn observe(&mut self, &Record { at, ref fact }: &Record, story: &Story) {
        if story.faults.is_empty() {
            return;
        }
        if matches!(fact, Fact::Fault { .. } | Fact::Holders(_)) {
            self.endpoint_hit
                .track(at, story.strikes().any(|(injection, strike)| hits_endpoint(injection, strike, story)));
        }
        if matches!(fact, Fact::Fault { change: FaultChange::Struck { .. }, .. }) {
            self.note_crippling(story);
        }
        // A bad config bites when the kubelet gets round to it, and again when it is undone.
        let mut misconfigured =
            story.strikes().filter(|(injection, _)| matches!(injection, Injection::BadConfig(_))).peekable();
        if misconfigured.peek().is_some() {
            let world = &story.world;
            let working = world.live().filter(|view| view.serving).map(|view| view.name.clone()).collect();
            let before = std::mem::replace(&mut self.working, working);
            let bitten = |strike: &Strike| {
                let stopped = before.contains(&strike.machine) && !self.working.contains(&strike.machine);
                let retired =
                    world.member_of(&strike.machine).is_none() || world.live().all(|view| view.name != strike.machine);
                stopped && !retired && at <= strike.span.to.saturating_add(RESTARTED)
            };
            if misconfigured.any(|(_, strike)| bitten(strike)) {
                self.moments.push(Span { from: at.saturating_sub(PROBE_TIMEOUT + SECOND), to: at + LOSS_NOTICED });
            }
        }
    }

    fn note_crippling(&mut self, story: &Story) {
        let world = &story.world;
        let standing = || story.strikes().filter(|(_, strike)| strike.span.to == OPEN);
        let disabling: Vec<_> = standing().map(|(_, strike)| strike).filter(|strike| strike.disables).collect();
        let spared = |name: &str| disabling.iter().all(|strike| strike.machine != name);
        let spared_voters = world
            .voters()
            .filter_map(|voter| world.owner_of(&voter.id))
            .filter(|view| !view.destroyed && spared(&view.name));
        let pinned_to_victim =
            standing().any(|(injection, strike)| is_vip(injection, VipMode::Pin) && !spared(&strike.machine));
        if 2 * spared_voters.count() <= world.voters().count() || pinned_to_victim {
            self.crippling.extend(disabling.iter().map(|strike| (strike.machine.clone(), strike.span.from)));
        }
    }

    pub fn spans(&self, story: &Story) -> Spans {
        let mut spans = self.moments.clone();
        let extended = |span: Span, by| Span { to: span.to.saturating_add(by), ..span };
        spans.extend(self.endpoint_hit.iter().map(|span| extended(span, ADDRESS_MOVED)));
        spans.extend(story.majority_lost_to_faults().map(|from| Span { from, to: OPEN }));
        for (injection, strike) in story.strikes() {
            let after = |at: Millis, length| Span { from: at, to: at.saturating_add(length) };
            let Span { from, to } = strike.span;
            match injection {
                Injection::EtcdLeaderFlap(flap) if flap.mode == FlapMode::Transfer => spans.push(after(from, TRANSFER)),
                Injection::EtcdLeaderFlap(_) => spans.push(after(from, LOSS_NOTICED)),
                Injection::Vip(vip) => match vip.mode {
                    VipMode::Failover | VipMode::Flap => spans.push(extended(strike.span, ADDRESS_MOVED)),
                    VipMode::Pin | VipMode::Split => {
                        spans.extend([after(from, ADDRESS_MOVED), after(to, ADDRESS_MOVED)])
                    }
                    VipMode::Blackhole => {}
                },
                Injection::ImagePull(_) | Injection::BadConfig(_) => {}
            }
            if self.crippling.contains(&(strike.machine.clone(), from)) {
                spans.push(extended(strike.span, aftermath(injection)));
            }
        }
        spans.into_iter().collect()
    }
}

fn hits_endpoint(injection: &Injection, strike: &Strike, story: &Story) -> bool {
    let holders = &story.world.holders;
    let is_proxy = story.world.machine(&strike.machine).is_none();
    let holds = holders.contains(&strike.machine);
    let blackholed = is_vip(injection, VipMode::Blackhole) && (holds || is_proxy);
    strike.span.to == OPEN && (blackholed || (is_vip(injection, VipMode::Split) && holds && holders.len() > 1))
}
