//! `history.jsonl`: a header line, then one record a line.

use std::collections::BTreeSet;
use std::io::{BufRead, Read};

use serde::{Deserialize, Serialize};

use super::Fact;
use super::migrate::FromFormat1;
use crate::scenario::{Cell, ClusterSpec, Scenario};
use crate::time::{Millis, Period};

pub const FORMAT_VERSION: u32 = 2;
/// Decades, and far enough from the largest number that readers can add to it.
const LATEST: Millis = 1 << 40;
/// The longest real line is the stock of a large cluster, at about 100 bytes for each object.
const LONGEST_LINE: u64 = 64 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub format_version: u32,
    /// The version of Rollcage that made the run.
    pub rollcage: String,
    /// Wall-clock time at 0 on the run's clock, in RFC 3339.
    pub started_at: String,
    pub scenario: Scenario,
    /// As format 1 wrote it, which is what its campaign's digest is of.
    #[serde(skip)]
    pub scenario_as_written: Option<serde_json::Value>,
    /// A check whose probe is not listed is skipped, so that a new probe changes no old verdict.
    pub probes: BTreeSet<ProbeKind>,
    pub goal: Goal,
    /// Which run of the scenario this is, from 1, if it was repeated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repetition: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cell: Option<Cell>,
    /// A shell command that runs the scenario again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The `id` in the `campaign.json` that planned it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub campaign: Option<String>,
    /// A digest of the images that it ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub images: Option<String>,
    /// Whether a sweep put its faults together. The run then speaks only for those that had an effect.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_batch: bool,
}

named_enum! {
    /// A way of observing that not every history has.
    ProbeKind {
        Components = "components",
        HeldConnection = "held-connection",
        Service = "service",
        Watch = "watch",
        Work = "work",
        Stock = "stock",
        Dns = "dns",
    }
}

/// What the scenario meant when it ran, so that a new default changes no old verdict.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Goal {
    pub initial: ClusterSpec,
    pub desired: ClusterSpec,
    pub corrected: ClusterSpec,
    pub max_downtime: Period,
    pub max_service_outage: Period,
    /// Absent where no lookup was made.
    pub max_dns_outage: Option<Period>,
}

impl Goal {
    pub fn of(scenario: &Scenario) -> Self {
        Self {
            initial: scenario.initial(),
            desired: scenario.desired(),
            corrected: scenario.corrected(),
            max_downtime: scenario.max_downtime(),
            max_service_outage: scenario.expect.max_service_outage(),
            max_dns_outage: Some(scenario.expect.max_dns_outage()),
        }
    }
}

impl Header {
    /// For a run that this Rollcage makes.
    pub fn new(scenario: Scenario, started_at: String) -> Self {
        let (rollcage, cell) = (env!("CARGO_PKG_VERSION").into(), scenario.cell.clone());
        let (probes, goal) = (ProbeKind::ALL.iter().copied().collect(), Goal::of(&scenario));
        Self {
            format_version: FORMAT_VERSION,
            rollcage,
            started_at,
            scenario,
            scenario_as_written: None,
            probes,
            goal,
            repetition: None,
            cell,
            command: None,
            campaign: None,
            images: None,
            is_batch: false,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub at: Millis,
    pub fact: Fact,
}

/// Decodes a history line by line.
struct Reader {
    line: usize,
    latest: Millis,
    migration: Option<FromFormat1>,
}

impl Reader {
    fn open(first_line: &[u8]) -> Result<(Self, Header), String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Versioned {
            format_version: u32,
        }
        let refusal = |error| format!("1: not a Rollcage history: {error}");
        let Versioned { format_version } = serde_json::from_slice(first_line).map_err(refusal)?;
        let (migration, header) = if format_version == 1 {
            FromFormat1::open(first_line).map(|(migration, header)| (Some(migration), header)).map_err(refusal)?
        } else {
            crate::check_format(format_version, FORMAT_VERSION).map_err(|cause| format!("1: {cause}"))?;
            (None, serde_json::from_slice(first_line).map_err(refusal)?)
        };
        Ok((Self { line: 1, latest: 0, migration }, header))
    }

    /// Takes a line with its line ending. A last line that a kill cut short yields nothing.
    fn record(&mut self, line: &[u8]) -> Result<Option<Record>, String> {
        self.line += 1;
        let record = match &mut self.migration {
            Some(migration) => migration.record(line),
            None => serde_json::from_slice(line),
        };
        match record {
            Ok(record) if record.at < self.latest => Err(format!("{}: time goes backwards", self.line)),
            Ok(record) if record.at > LATEST => Err(format!("{}: no run is this long", self.line)),
            Ok(record) => {
                self.latest = record.at;
                Ok(Some(record))
            }
            Err(_) if !line.ends_with(b"\n") || line.trim_ascii().is_empty() => Ok(None),
            Err(error) => Err(format!("{}: damaged record: {error}", self.line)),
        }
    }
}

/// The header of a history, and its records one at a time. An error starts with the number of the line at fault.
pub fn read(mut history: impl BufRead) -> Result<(Header, impl Iterator<Item = Result<Record, String>>), String> {
    let mut line = Vec::new();
    read_line(&mut history, &mut line).map_err(|error| format!("1: {error}"))?;
    let (mut reader, header) = Reader::open(&line)?;
    let next = move || {
        line.clear();
        match read_line(&mut history, &mut line) {
            Ok(0) => None,
            Ok(_) => Some(reader.record(&line)),
            Err(error) => Some(Err(format!("{}: {error}", reader.line + 1))),
        }
    };
    Ok((header, std::iter::from_fn(next).filter_map(Result::transpose)))
}

fn read_line(history: &mut impl BufRead, line: &mut Vec<u8>) -> std::io::Result<usize> {
    match history.take(LONGEST_LINE).read_until(b'\n', line)? {
        length if length as u64 == LONGEST_LINE => Err(std::io::Error::other("this line is longer than 64 MiB")),
        length => Ok(length),
    }
}
