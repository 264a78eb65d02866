//! When the host gave too little processor time for any finding about timing to be believed.

use rollcage_core::history::{Member, World};
use rollcage_core::time::Millis;

use crate::spans::{Span, Spans};

/// An observer this late was not given the processor, and neither was the cluster.
const LATE: Millis = 500;
/// A scheduler wakes a light sleeper on time even when it is overloaded, so the host's accounts count too.
/// In percent: with less idle time than this, the host has none to give.
const SATURATED: u8 = 10;
/// The engine and the kernel take up to 44% while a machine is removed. A rival with a fair share takes half.
const CROWDED: u8 = 45;
/// With less idle time than this, requests queue for the processor, even if the cluster itself has it all.
const EXHAUSTED: u8 = 2;

#[derive(Default)]
pub struct Starvation {
    spans: Spans,
    exhausted: Spans,
    /// Since when the host has been full of others' work.
    crowded_since: Option<Millis>,
}

impl Starvation {
    pub fn note_lateness(&mut self, at: Millis, late: Millis) {
        if late >= LATE {
            self.spans.add(Span { from: at.saturating_sub(late), to: at });
        }
    }

    /// One sample alone is not enough: the engine is busy for a moment whenever it removes a machine.
    pub fn note_load(&mut self, sample: Span, idle: u8, foreign: u8, world: &World) {
        self.exhausted.track(sample.from, idle < EXHAUSTED && could_serve(world));
        match self.crowded_since {
            _ if idle >= SATURATED || foreign < CROWDED => self.crowded_since = None,
            Some(from) => self.spans.add(Span { from, to: sample.to }),
            None => self.crowded_since = Some(sample.from),
        }
    }

    /// For how much of `window` the host was starved, or had no time left for any other reason.
    pub fn overload(&self, window: Span) -> Millis {
        self.spans.within(window).chain(self.exhausted.within(window)).collect::<Spans>().cover(window)
    }

    pub fn spans(&self) -> &Spans {
        &self.spans
    }
}

/// No processor time would help a cluster half of whose voters have never started, or have lost their machines.
fn could_serve(world: &World) -> bool {
    let exists =
        |voter: &&Member| !voter.name.is_empty() && world.owner_of(&voter.id).is_some_and(|view| !view.destroyed);
    2 * world.voters().filter(exists).count() > world.voters().count()
}
