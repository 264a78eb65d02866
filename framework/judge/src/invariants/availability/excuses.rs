//! When a fault explains failures at the endpoint: while its victim was seen to be harmed, in a way that clients feel.

use std::collections::{BTreeMap, BTreeSet};

use rollcage_core::history::{
    Act, Fact, FaultChange, HELD_IDLE, HELD_PING_TIMEOUT, MachineName, MachineView, Part, Record, Victim,
};
use rollcage_core::scenario::{Endpoint, Program};
use rollcage_core::time::{Millis, SECOND};

use crate::spans::{OPEN, Span, Spans};
use crate::state::{LAG, RECONNECTED, RunState, Strike};

/// A handover of etcd's leadership drops the proposals in flight.
const TRANSFER: Millis = 2 * SECOND;
/// An election, and two failed health checks for the endpoint to leave a lost server.
const LOSS_NOTICED: Millis = 6 * SECOND;
/// Three missed advertisements, and clients' dead connections.
const ADDRESS_MOVED: Millis = 4 * SECOND;
/// A lease must run out before another machine takes it. Rollcage's own lasts this long.
const LEASE: Millis = 5 * SECOND;

/// How long a kube-proxy waits on a connection to the endpoint's former holder.
const UNHEARD: Millis = HELD_IDLE + HELD_PING_TIMEOUT + LAG;
/// A controller manager waits 17 s for another's Lease, and then starts its controllers.
const NEW_MANAGER: Millis = 20 * SECOND;

#[derive(Default)]
pub struct Excuses {
    /// When a fault that the endpoint cannot notice had hold of it, by the fault's position in the scenario.
    endpoint_hit: BTreeMap<usize, Spans>,
    /// When a fault cost the majority, since another member was restarting.
    majority_lost: BTreeMap<usize, Spans>,
    /// Strikes, by machine and start, on machines that the rest could not do without.
    crippling: BTreeSet<(String, Millis)>,
    /// When each machine lost its etcd member, after which its silence is no fault's doing.
    retired: BTreeMap<MachineName, Millis>,
    members: BTreeSet<MachineName>,
}

fn after(at: Millis, length: Millis) -> Span {
    Span { from: at, to: at.saturating_add(length) }
}

fn extended(span: Span, by: Millis) -> Span {
    Span { to: span.to.saturating_add(by), ..span }
}

fn any_within(moments: &[Millis], span: Span) -> bool {
    moments.iter().any(|moment| (span.from..=span.to).contains(moment))
}

impl Excuses {
    pub fn observe(&mut self, &Record { at, ref fact }: &Record, run: &RunState) {
        if matches!(fact, Fact::Fault { .. } | Fact::Holders(_) | Fact::Etcd { .. } | Fact::Components { .. }) {
            for (index, fault) in run.faults.iter().enumerate() {
                let hits = fault.strikes.iter().any(|strike| hits_endpoint(strike, run));
                self.endpoint_hit.entry(index).or_default().track(at, hits);
                let is_decisive = fault.strikes.iter().any(|strike| meets_restart(strike, run));
                self.majority_lost.entry(index).or_default().track(at, is_decisive);
            }
        }
        if matches!(fact, Fact::Fault { change: FaultChange::Struck { .. }, .. }) {
            self.note_crippling(run);
        }
        if matches!(fact, Fact::Members(_) | Fact::Checkpoint(_)) {
            let owners = run.world.members.iter().filter_map(|member| run.world.owner_of(member.id));
            let before = std::mem::replace(&mut self.members, owners.map(|view| view.name.clone()).collect());
            self.retired.extend(before.difference(&self.members).map(|machine| (machine.clone(), at)));
        }
    }

    fn note_crippling(&mut self, run: &RunState) {
        let world = &run.world;
        let standing = || run.strikes().filter(|strike| strike.span.to == OPEN);
        // A joining machine whose member does not vote yet carries nothing.
        let carries = |view: &&MachineView| !view.has(Program::Etcd) || world.voter_of(&view.name).is_some();
        let disables = |strike: &&Strike| strike.stops_api && run.machine_of(strike).filter(carries).is_some();
        let disabling: Vec<_> = standing().filter(disables).collect();
        let votes = |name: &str| disabling.iter().all(|strike| !strike.stops_etcd || !strike.victim.is(name));
        let serves = |name: &str| disabling.iter().all(|strike| !strike.victim.is(name));
        let voters = world.voters().filter_map(|voter| world.owner_of(voter.id)).filter(|view| !view.destroyed);
        let no_majority = 2 * voters.filter(|view| votes(&view.name)).count() <= world.voters().count();
        let no_server = !world.with(Program::ApiServer).filter(carries).any(|view| serves(&view.name));
        let pinned_to_victim =
            standing().any(|strike| strike.effect.act == Act::Pin && !strike.victim.machine().is_none_or(serves));
        if no_majority || no_server || pinned_to_victim {
            self.crippling.extend(disabling.iter().map(|strike| (strike.victim.to_string(), strike.span.from)));
        }
    }

    /// What each fault excuses, by its position in the scenario.
    pub fn spans(&self, run: &RunState) -> Vec<(usize, Span)> {
        let lease = if run.scenario.cluster.endpoint == Endpoint::Lease {
            run.world.lease_duration.map_or(LEASE, |lease| lease.millis())
        } else {
            0
        };
        let (moved, noticed, mut spans) = (ADDRESS_MOVED + lease, LOSS_NOTICED + lease, Vec::new());
        for (fault, hit) in self.endpoint_hit.iter().filter(|(fault, _)| run.faults[**fault].proof.is_some()) {
            spans.extend(hit.iter().map(|span| (*fault, extended(span, moved))));
        }
        for (fault, lost) in self.majority_lost.iter().filter(|(fault, _)| run.faults[**fault].proof.is_some()) {
            let seen_late = |span: Span| Span { from: span.from.saturating_sub(LAG), ..span };
            spans.extend(lost.iter().map(|span| (*fault, extended(seen_late(span), RECONNECTED))));
        }
        spans.extend(run.majority_lost_to_faults().map(|(from, strike)| (strike.fault, Span { from, to: OPEN })));
        for strike in run.strikes() {
            let excused = [of_moves(strike, moved, run), self.of_silences(strike, moved, noticed, run)].concat();
            spans.extend(excused.into_iter().map(|span| (strike.fault, span)));
        }
        spans
    }

    /// When a node may not have heard that pods have moved: a fault had left its kube-proxy on a dead connection,
    /// or had stopped the controller manager that would tell it.
    pub fn stale_endpoints(&self, excused: &Spans, run: &RunState) -> Spans {
        let is_excused =
            |span: &Span| excused.cover(Span { from: span.from.saturating_sub(LAG), to: span.from + 1 }) > 0;
        let moves = run.health.moves().into_iter().map(|at| after(at, 0));
        let losses = moves.chain(self.endpoint_hit.values().flat_map(Spans::iter));
        let unheard = losses.filter(is_excused).map(|span| extended(span, UNHEARD));
        // Which of them leads is not seen, and each stops with its own machine's API server.
        let on_manager = run.strikes().filter(|strike| strike.effect.hits(&[Part::ControllerManager]));
        let stopped = on_manager.flat_map(|strike| Vec::from_iter(run.harm(strike).iter())).chain(excused.iter());
        unheard.chain(stopped.map(|span| extended(span, NEW_MANAGER))).collect()
    }

    fn of_silences(&self, strike: &Strike, moved: Millis, noticed: Millis, run: &RunState) -> Vec<Span> {
        let Some(MachineView { name, programs, .. }) = run.machine_of(strike) else { return Vec::new() };
        let retired = self.retired.get(name).copied().unwrap_or(OPEN);
        // The rollout can end it too, by destroying the victim.
        let gone = run.destroyed.get(name).filter(|_| !run.destroyed_by_fault(name));
        let served =
            !programs.has(Program::ApiServer) || run.health.of(name).is_some_and(|health| health.last_served.is_some());
        let is_felt = |silence: &Span| !strike.effect.is_setting() || (served && silence.from + LAG < retired);
        let mut excused = Vec::new();
        for silence in run.silences(strike).into_iter().filter(is_felt) {
            // A silence that was seen long after the strike may have begun as late as it was seen.
            excused.push(after(silence.from, noticed + if silence.from > strike.span.from { LAG } else { 0 }));
            // A machine that comes back may still believe that it holds the VIP.
            if matches!(strike.effect.act, Act::Cut | Act::PartialCut | Act::Reboot) {
                excused.push(after(strike.span.to, moved));
            }
            if self.crippling.contains(&(name.to_string(), strike.span.from)) {
                // The other API servers must find etcd again too.
                let is_shared = strike.stops_etcd
                    && run.world.machines.iter().any(|view| view.has(Program::ApiServer) && view.name != *name);
                let to = silence.to.min(gone.copied().unwrap_or(OPEN));
                let to = to.saturating_add(if is_shared { RECONNECTED } else { moved }).min(strike.aftermath_end());
                excused.push(Span { from: silence.from, to: to.max(silence.from) });
            }
        }
        // A member that is half cut off, is slow, or comes back, can force an election at any time.
        if matches!(strike.effect.act, Act::Cut | Act::PartialCut | Act::Slow) && strike.stops_etcd {
            let during = strike.span.from..=strike.span.to.saturating_add(LOSS_NOTICED);
            let elections = run.health.elections.iter().filter(|at| during.contains(at));
            excused.extend(
                elections.map(|at| Span { from: at.saturating_sub(LAG).max(strike.span.from), to: at + noticed }),
            );
        }
        excused
    }
}

/// When a node may not have heard that pods have moved, because the endpoint had left a machine that was well, but had
/// no processor time for its health check.
pub fn stale_through_host(run: &RunState) -> impl Iterator<Item = Span> {
    let is_hosts_doing = |&(at, machine): &(Millis, &MachineName)| {
        let (checked, later) = (Span { from: at.saturating_sub(ADDRESS_MOVED), to: at }, at + LOSS_NOTICED);
        let is_well = run.destroyed.get(machine).is_none_or(|gone| *gone > later)
            && run.health.of(machine).is_some_and(|health| health.silent.around(later).is_none());
        is_well && run.starvation.explains(checked, |delayed| *machine == delayed)
    };
    run.health.departures().filter(is_hosts_doing).map(|(at, _)| after(at, UNHEARD))
}

/// For faults that move etcd's leadership or the endpoint, if it was seen to move.
fn of_moves(strike: &Strike, moved: Millis, run: &RunState) -> Vec<Span> {
    let (Span { from, to }, health) = (strike.span, &run.health);
    let (spans, moments) = match strike.effect.act {
        Act::Handover => (vec![after(from, TRANSFER)], &health.elections),
        Act::Move => (vec![extended(strike.span, moved)], &health.moves()),
        Act::Pin | Act::Split => (vec![after(from, moved), after(to, moved)], &health.moves()),
        _ => return Vec::new(),
    };
    spans.into_iter().filter(|span| any_within(moments, extended(*span, LAG))).collect()
}

/// Whether the victim's member is all that etcd lacks while another restarts. `quorum` judges that restart.
fn meets_restart(strike: &Strike, run: &RunState) -> bool {
    if !strike.stops_etcd || strike.span.to != OPEN {
        return false;
    }
    let world = &run.world;
    let silent = world.voters().filter_map(|voter| world.owner_of(voter.id)).filter(|view| view.etcd.is_none());
    let (victims, others): (Vec<_>, Vec<_>) = silent.partition(|view| strike.victim.is(&view.name));
    let is_restarting = |view: &&MachineView| {
        let has_no_process =
            view.components.iter().flatten().any(|(program, now)| *program == Program::Etcd && now.process.is_none());
        let mut restarts = run.health.of(&view.name).into_iter().flat_map(|health| &health.restarts);
        has_no_process || restarts.any(|(at, program)| *program == Program::Etcd && at + RECONNECTED >= run.now)
    };
    let lacks_one = victims.len() == 1 && others.len() + 1 == world.voters().count().div_ceil(2);
    lacks_one && others.iter().any(is_restarting)
}

fn hits_endpoint(strike: &Strike, run: &RunState) -> bool {
    let holders = &run.world.holders;
    let holds = holders.iter().any(|holder| strike.victim.is(holder));
    let hits = match strike.effect.act {
        Act::Blackhole => holds || strike.victim == Victim::Proxy,
        Act::Split => holds && holders.len() > 1,
        // A partial cut can leave a machine's health checks passing while its clients fail.
        Act::PartialCut => holds && strike.effect.hits(&[Part::Etcd, Part::ApiServer]),
        // Every write waits for the leader, and the API servers of an external etcd use each member in turn.
        Act::Slow => {
            let is_in_the_way = |view: &MachineView| !view.has(Program::ApiServer) || run.world.leader() == Some(view);
            strike.stops_api && (holds || run.machine_of(strike).is_some_and(is_in_the_way))
        }
        _ => false,
    };
    hits && strike.span.to == OPEN
}
