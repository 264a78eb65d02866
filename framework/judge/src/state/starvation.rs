//! How long the cluster, or the observer, was kept waiting for the processor.

use std::collections::BTreeMap;

use rollcage_core::history::{MachineName, Member, World};
use rollcage_core::scenario::Program;
use rollcage_core::time::Millis;

use crate::spans::{Span, Spans};

/// An observer this late was not given the processor, and what it saw then cannot be believed.
const LATE: Millis = 500;
/// In percent of a long window: the lateness, and the delay of one machine, that can explain its slowness.
const TOO_LATE: Millis = 10;
const TOO_DELAYED: Millis = 50;

#[derive(Default)]
pub struct Starvation {
    late: Spans,
    /// By machine. `None` stands for every machine.
    delays: BTreeMap<Option<MachineName>, Delays>,
}

#[derive(Default)]
struct Delays {
    all: Spans,
    /// Those that could have held up a request: of a voter's machine, in a cluster that was able to serve.
    of_requests: Spans,
}

impl Starvation {
    pub fn note_lateness(&mut self, at: Millis, late: Millis) {
        if late >= LATE {
            self.late.add(Span { from: at.saturating_sub(late), to: at });
        }
    }

    pub fn note_delay(&mut self, machine: &Option<MachineName>, delay: Span, world: &World) {
        let delays = self.delays.entry(machine.clone()).or_default();
        delays.all.add(delay);
        let only_serves = |name: &str| {
            world.machine(name).is_some_and(|view| view.has(Program::ApiServer) && !view.has(Program::Etcd))
        };
        if could_serve(world) && machine.as_ref().is_none_or(|name| world.voter_of(name).is_some() || only_serves(name))
        {
            delays.of_requests.add(delay);
        }
    }

    pub fn was_late(&self, window: Span) -> bool {
        self.late.cover(window) > 0
    }

    /// How much of an outage may be owed to the host, going by the machine that waited longest.
    pub fn share_of(&self, outage: Span) -> Millis {
        let with_lateness = |delays: &Delays| {
            self.late.within(outage).chain(delays.of_requests.within(outage)).collect::<Spans>().cover(outage)
        };
        self.delays.values().map(with_lateness).max().unwrap_or(self.late.cover(outage))
    }

    /// How much of a window is left without the observer's lateness, and the delay of the machine that waited longest.
    pub fn leaves(&self, window: Span) -> Millis {
        let delay = self.delays.values().map(|delays| delays.all.cover(window)).max().unwrap_or(0);
        window.length().saturating_sub(delay + self.late.cover(window))
    }

    /// Whether the wait for the processor can explain why the machines that are `concerned` were slow in a window.
    pub fn explains(&self, window: Span, concerned: impl Fn(&str) -> bool) -> bool {
        let mut delays = self.delays.iter().filter(|(machine, _)| machine.as_deref().is_none_or(&concerned));
        100 * self.late.cover(window) > TOO_LATE * window.length()
            || delays.any(|(_, delays)| 100 * delays.all.cover(window) > TOO_DELAYED * window.length())
    }
}

/// No processor time would help a cluster half of whose voters have never started, or have lost their machines.
fn could_serve(world: &World) -> bool {
    let exists =
        |voter: &&Member| !voter.name.is_empty() && world.owner_of(voter.id).is_some_and(|view| !view.destroyed);
    2 * world.voters().filter(exists).count() > world.voters().count()
}
