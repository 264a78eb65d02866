//! The harm that a fault was seen to do. Only that can excuse anything.

use rollcage_core::history::{Act, PROBE_TIMEOUT, Part};
use rollcage_core::time::{Millis, SECOND};

use super::health::MachineHealth;
use super::{RunState, Strike};
use crate::spans::{OPEN, Span, Spans};

/// The observer learns of a loss up to a probe's timeout after it.
pub const LAG: Millis = PROBE_TIMEOUT + SECOND;
/// The kubelet reads its manifests at least this often, and a pod takes a moment to stop.
pub const ONSET: Millis = 30 * SECOND;
/// An API server's back-off before it reaches a returning etcd.
pub const RECONNECTED: Millis = 15 * SECOND;
/// The kubelet's reading of a restored file, and the restart of a static pod.
const RESTARTED: Millis = 60 * SECOND;

impl Strike {
    /// The latest that its victim should be back.
    pub fn aftermath_end(&self) -> Millis {
        let restarts = self.effect.is_setting() || matches!(self.effect.act, Act::Stop | Act::Reboot);
        self.span.to.saturating_add(if restarts { RESTARTED } else { RECONNECTED })
    }
}

impl RunState {
    fn health_of(&self, strike: &Strike) -> Option<&MachineHealth> {
        self.health.of(strike.victim.machine()?)
    }

    /// When the strike kept its victim's API server or etcd member from answering.
    pub fn silences(&self, strike: &Strike) -> Vec<Span> {
        let Some(health) = self.health_of(strike).filter(|_| strike.stops_api) else { return Vec::new() };
        let mut spells: Vec<_> = health.silent.iter().filter(|spell| self.is_owed_to(strike, *spell)).collect();
        if strike.effect.act == Act::Destroy {
            spells.push(strike.span);
        }
        let clip = |spell: Span| Span {
            from: spell.from.saturating_sub(LAG).max(strike.span.from),
            to: spell.to.min(strike.aftermath_end()),
        };
        let clipped = spells.into_iter().map(clip).filter(|span| span.from < span.to);
        // No fault takes a manifest away but one that stops its pod, and that puts it back when it is released.
        let own_until =
            if strike.effect.act == Act::Stop { strike.span.to.saturating_add(LAG) } else { strike.span.from };
        let unplugged: Spans = health.unplugged.iter().filter(|span| span.from >= own_until).collect();
        let until_unplugged = |span: Span| {
            let first = unplugged.within(span).next().map(|gone| gone.from);
            (first.is_none_or(|first| first > span.from + LAG)).then(|| Span { to: first.unwrap_or(span.to), ..span })
        };
        clipped.filter_map(until_unplugged).collect()
    }

    /// Whether a spell in which the victim was unwell fits the way in which the strike does harm.
    fn is_owed_to(&self, strike: &Strike, spell: Span) -> bool {
        let Span { from, to } = strike.span;
        let begins_after = |moment: Millis, within| (moment..=moment.saturating_add(within)).contains(&spell.from);
        if !strike.effect.is_setting() {
            return spell.to > from && spell.from <= to.saturating_add(LAG);
        }
        // A setting that does harm does so until it is taken away, and no further step is needed to end it.
        let resumed = self.attempts.get(1).map_or(OPEN, |attempt| attempt.began);
        let needed_rollout = spell.to != OPEN && spell.to > resumed.max(strike.aftermath_end());
        // Healing may wait to see the victim well, and is then recorded a moment after the spell.
        let lasts = spell.from <= to && spell.to.saturating_add(SECOND) >= to && !needed_rollout;
        let restarts = strike.effect.act == Act::Reconfigure && (begins_after(from, ONSET) || begins_after(to, ONSET));
        self.is_proved(strike) && (lasts || restarts)
    }

    fn is_proved(&self, strike: &Strike) -> bool {
        self.faults[strike.fault].proof.is_some()
    }

    /// When the strike's victim was seen to suffer in any way, and any machine that it left half changed.
    pub fn harm(&self, strike: &Strike) -> Spans {
        let fault = &self.faults[strike.fault];
        let Some((proved, _)) = fault.proof else { return Spans::default() };
        let moment = |at: Millis| Span { from: at, to: at + 1 };
        let mut harm = self.silences(strike);
        match strike.effect.act {
            _ if strike.effect.is_setting() => {
                let failures = self.health_of(strike).into_iter().flat_map(|health| &health.failed_commands);
                let is_under_it = |at: &Millis| *at + LAG >= proved && (strike.span.from..=strike.span.to).contains(at);
                harm.extend(failures.copied().filter(is_under_it).map(moment));
            }
            // Which requests a policy has refused cannot be seen, so it may be why the tool stopped while it stood.
            Act::Refuse if strike.effect.hits(&[Part::Requests]) => harm.push(strike.span),
            // Too slight for anyone to have noticed.
            _ if strike.effect.parts.is_empty() => return Spans::default(),
            Act::Refuse | Act::Delay => {
                let pulls = fault.pulls.iter().filter(|(_, machine)| strike.victim.is(machine)).map(|(at, _)| *at);
                let hits: Vec<_> =
                    if fault.pulls.is_empty() { vec![proved.max(strike.span.from)] } else { pulls.collect() };
                let Some(&first) = hits.first() else { return Spans::default() };
                // A machine that was refused an image goes without it for as long as the refusal stands.
                if strike.effect.act == Act::Refuse && strike.effect.hits(&[Part::Images]) {
                    let gone =
                        strike.victim.machine().and_then(|name| self.destroyed.get(name)).copied().unwrap_or(OPEN);
                    harm.push(Span { from: first, to: strike.span.to.min(gone) });
                }
                harm.extend(hits.into_iter().map(moment));
            }
            // Their proof is the harm itself: a process that was seen stopped, or a packet that was dropped.
            _ => harm.push(Span { to: strike.span.to.saturating_add(1), ..strike.span }),
        }
        let is_shared = strike.effect.hits(&[Part::Etcd, Part::ApiServer, Part::Endpoint, Part::Driver]);
        let felt: Spans = harm.iter().copied().collect();
        for view in &self.world.machines {
            let (Some(health), is_victim) = (self.health.of(&view.name), strike.victim.is(&view.name)) else {
                continue;
            };
            let gone = self.destroyed.get(&view.name).copied().unwrap_or(OPEN);
            let suffers = |spell: &Span| match is_victim {
                true => self.is_owed_to(strike, *spell) && (!strike.effect.is_setting() || self.was_tried(&view.name)),
                false => is_shared && view.is_changed() && felt.cover(*spell) > 0,
            };
            let since = if matches!(strike.effect.act, Act::Refuse | Act::Delay) { proved } else { strike.span.from };
            let spells = health.broken.iter().filter(suffers);
            harm.extend(spells.map(|spell| Span { from: spell.from.max(since), to: spell.to.min(gone) }));
        }
        harm.into_iter().filter(|span| span.from < span.to).collect()
    }

    /// A machine that the user's tool has made and then left alone is not broken by its settings.
    fn was_tried(&self, machine: &str) -> bool {
        let is_its_step = |(_, step): &(Millis, String)| step.starts_with(&format!("machine exec {machine} "));
        !self.scenario.rollout.driver.profile().is_users_tool
            || self.health.of(machine).is_some_and(|health| health.was_tried)
            || self.steps.iter().any(is_its_step)
    }

    /// Whether a fault harmed any of these parts of the machine in the window.
    pub fn was_harmed(&self, machine: &str, parts: &[Part], window: Span) -> bool {
        let mut strikes = self.strikes().filter(|strike| strike.victim.is(machine) && strike.effect.hits(parts));
        strikes.any(|strike| self.harm(strike).cover(window) > 0)
    }
}
