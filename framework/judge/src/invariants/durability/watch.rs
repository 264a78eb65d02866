//! A watch on the first register delivers every write, once and in order. Each state names the one that it replaced.

use rollcage_core::history::{Answer, Fact, ProbeKind, Record};
use rollcage_core::time::{Millis, SECOND, clock};

use crate::invariants::{Check, Conclusion, Finding};
use crate::spans::Span;
use crate::state::RunState;

/// At five writes a second, a watch that has missed this many in a row has been deaf for half a minute.
const MOST_BEHIND: usize = 150;
const DEAF_FOR: Millis = 30 * SECOND;

#[derive(Default)]
pub struct Watch {
    latest: Option<Answer>,
    /// Acknowledged writes since the last event.
    behind: usize,
    conclusion: Conclusion,
}

impl Check for Watch {
    fn observe(&mut self, &Record { at, ref fact }: &Record, run: &RunState) {
        match fact {
            Fact::Watched { relisted, states } => {
                self.latest.take_if(|_| *relisted);
                for state in states {
                    let flaw = self.latest.replace(*state).and_then(|before| flaw(before, *state));
                    flaw.into_iter().for_each(|message| self.report(at, message, run));
                }
                self.behind = 0;
            }
            Fact::Probe(probe) if probe.has_written() && probe.register.is_first() => {
                self.behind += 1;
                if self.behind != MOST_BEHIND || self.latest.is_none() {
                    return;
                }
                match run.was_starved(Span { from: at.saturating_sub(DEAF_FOR), to: at }) {
                    true => self.conclusion.undecided = Some(format!("the host was starved at {}", clock(at))),
                    false => self.report(at, format!("a watch was told of none of {MOST_BEHIND} writes in a row"), run),
                }
            }
            _ => {}
        }
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        match self.latest {
            None if run.has(ProbeKind::Watch) && run.started_healthy() => Conclusion::undecided("no watch was served"),
            _ => self.conclusion.clone(),
        }
    }
}

impl Watch {
    /// The first is enough, since the later ones mostly follow from it.
    fn report(&mut self, at: Millis, message: String, run: &RunState) {
        if run.is_under_test() && self.conclusion.findings.is_empty() {
            let evidence =
                vec!["it went through the endpoint, and resumed from its last revision, as informers do".into()];
            self.conclusion.findings.push(Finding { at, message, evidence });
        }
    }
}

/// A state may come again at a later revision, as it does when someone else labels or rewrites the object.
fn flaw(before: Answer, state: Answer) -> Option<String> {
    if state.revision <= before.revision {
        Some(format!("a watch delivered revision {} after revision {}", state.revision, before.revision))
    } else if state.previous != before.value && state.value != before.value {
        Some(format!(
            "a watch went from write {} to write {}, and lost write {}",
            before.value, state.value, state.previous
        ))
    } else {
        None
    }
}
