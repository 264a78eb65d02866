//! Turns format 1 into today's as it is read, so that the judge knows only one format.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Fact, FaultChange, Goal, Header, Record};
use crate::machine::{MachineName, Programs};
use crate::release::Version;
use crate::scenario::Scenario;
use crate::time::Millis;

/// Format 1 has the host's load in place of the cluster's delay. In percent of processor time: a host with
/// less idle time than the first was exhausted, and so was one under the second that gave the third to others.
const EXHAUSTED: u8 = 2;
const SATURATED: u8 = 10;
const CROWDED: u8 = 45;

/// What a cluster ran unless its scenario named another.
const ETCD: Version = Version::new(3, 5, 16);

pub struct FromFormat1 {
    scenario: Scenario,
    /// One sample is not enough, since the engine is busy for a moment whenever it removes a machine.
    was_crowded: bool,
}

#[derive(Deserialize)]
struct Old {
    at: Millis,
    fact: OldFact,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum OldFact {
    Load { millis: Millis, idle: u8, foreign: u8 },
    Fault { index: usize, change: OldChange },
    MachineCreated { machine: MachineName, address: std::net::Ipv4Addr, worker: bool },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum OldChange {
    Struck { machine: String },
}

impl FromFormat1 {
    pub fn open(first_line: &[u8]) -> serde_json::Result<(Self, Header)> {
        let mut header: Value = serde_json::from_slice(first_line)?;
        let mut scenario = Scenario::deserialize(&header["scenario"])?;
        scenario.cluster.etcd.get_or_insert(ETCD);
        (header["probes"], header["goal"]) = (json!([]), json!(Goal::of(&scenario)));
        let scenario_as_written = Some(header["scenario"].clone());
        Ok((Self { scenario, was_crowded: false }, Header { scenario_as_written, ..serde_json::from_value(header)? }))
    }

    pub fn record(&mut self, line: &[u8]) -> serde_json::Result<Record> {
        let Ok(Old { at, fact }) = serde_json::from_slice(line) else { return serde_json::from_slice(line) };
        let fact = match fact {
            OldFact::Load { millis, idle, foreign } => {
                let is_crowded = idle < SATURATED && foreign >= CROWDED;
                let stays_crowded = std::mem::replace(&mut self.was_crowded, is_crowded) && is_crowded;
                Fact::Delay {
                    machine: None,
                    millis,
                    waited: if idle < EXHAUSTED || stays_crowded { millis } else { 0 },
                }
            }
            OldFact::Fault { index, change: OldChange::Struck { machine } } => {
                let effect =
                    self.scenario.faults.get(index).ok_or_else(|| serde::de::Error::custom("no such fault"))?.effect();
                Fact::Fault { index, change: FaultChange::Struck { victim: machine.into(), effect, pulse: 0 } }
            }
            OldFact::MachineCreated { machine, address, worker } => {
                let programs = if worker { Programs::default().of_worker() } else { Programs::default() };
                Fact::MachineCreated { machine, address, programs }
            }
        };
        Ok(Record { at, fact })
    }
}
