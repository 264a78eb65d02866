//! A driver that has said that it is paused changes nothing until it is let go on.

use std::collections::BTreeMap;

use rollcage_core::history::{Act, Fact, MachineObject, Record};
use rollcage_core::scenario::Event;
use rollcage_core::time::{Millis, SECOND, clock};

use crate::invariants::{Check, Conclusion, Finding};
use crate::spans::Span;
use crate::state::RunState;

/// What was done just before the pause is seen up to two of the observer's looks later.
const SEEN: Millis = 5 * SECOND;

#[derive(Default)]
pub struct Suspended {
    objects: BTreeMap<String, MachineObject>,
    changes: Vec<(Millis, String)>,
}

impl Check for Suspended {
    fn observe(&mut self, &Record { at, ref fact }: &Record, _: &RunState) {
        match fact {
            Fact::MachineObjects(objects) => {
                for (name, now) in objects {
                    let change = match self.objects.get(name) {
                        None => "made",
                        Some(before) if now.deleting && !before.deleting => "deleted",
                        Some(before) if now.version != before.version => "changed",
                        Some(_) => continue,
                    };
                    self.changes.push((at, format!("the Machine {name} was {change}")));
                }
                self.objects.clone_from(objects);
            }
            Fact::Event(seen) if seen.event == Event::MemberRemoved => {
                self.changes.push((at, "an etcd member was removed".into()))
            }
            _ => {}
        }
    }

    fn conclude(&self, run: &RunState) -> Conclusion {
        let mut conclusion = Conclusion::default();
        for strike in run.strikes().filter(|strike| strike.effect.act == Act::Suspend) {
            let Some((paused, _)) = run.faults[strike.fault].proof else { continue };
            // The release is recorded only once the driver has it.
            let is_inside = |(at, _): &&(Millis, String)| paused + SEEN < *at && at + SECOND < strike.span.to;
            let Some((at, change)) = self.changes.iter().find(is_inside) else { continue };
            if run.was_starved(Span { from: paused, to: *at }) && *at < paused + 3 * SEEN {
                conclusion.undecided = Some("the host was starved as the rollout was paused".into());
            } else {
                let (message, evidence) =
                    (format!("{change} during a pause"), format!("paused since {}", clock(paused)));
                conclusion.findings.push(Finding { at: *at, message, evidence: vec![evidence] });
            }
        }
        conclusion
    }
}
