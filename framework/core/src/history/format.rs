//! `history.jsonl`: a header line, then one record a line.

use std::io::BufRead;

use serde::{Deserialize, Serialize};

use super::Fact;
use crate::scenario::{Cell, Scenario};
use crate::time::Millis;

pub const FORMAT_VERSION: u32 = 1;
/// Decades, and far enough from the largest number that readers can add to it.
const LATEST: Millis = 1 << 40;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub format_version: u32,
    /// The version of Rollcage that made the run.
    pub rollcage: String,
    /// Wall-clock time at 0 on the run's clock, in RFC 3339.
    pub started_at: String,
    pub scenario: Scenario,
    /// Which run of the scenario this is, from 1, if it was repeated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repetition: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cell: Option<Cell>,
    /// A shell command that runs the scenario again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
}

impl Header {
    /// For a run that this Rollcage makes.
    pub fn new(scenario: Scenario, started_at: String) -> Self {
        let (rollcage, cell) = (env!("CARGO_PKG_VERSION").into(), scenario.cell.clone());
        Self { format_version: FORMAT_VERSION, rollcage, started_at, scenario, repetition: None, cell, command: None }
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
        crate::check_format(format_version, FORMAT_VERSION).map_err(|cause| format!("1: {cause}"))?;
        Ok((Self { line: 1, latest: 0 }, serde_json::from_slice(first_line).map_err(refusal)?))
    }

    /// Takes a line with its line ending. A last line that a kill cut short yields nothing.
    fn record(&mut self, line: &[u8]) -> Result<Option<Record>, String> {
        self.line += 1;
        match serde_json::from_slice::<Record>(line) {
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
    history.read_until(b'\n', &mut line).map_err(|error| format!("1: {error}"))?;
    let (mut reader, header) = Reader::open(&line)?;
    let next = move || {
        line.clear();
        match history.read_until(b'\n', &mut line) {
            Ok(0) => None,
            Ok(_) => Some(reader.record(&line)),
            Err(error) => Some(Err(format!("{}: {error}", reader.line + 1))),
        }
    };
    Ok((header, std::iter::from_fn(next).filter_map(Result::transpose)))
}
