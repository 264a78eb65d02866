//! `campaign.json`: the runs that were planned, so that none can go missing unnoticed.

mod conduct;
mod folders;
mod resume;
mod shards;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rollcage_core::history::Header;
use rollcage_core::scenario::{Cell, Scenario};
use rollcage_judge::{Verdict, label};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::failure::Failure;
use crate::layout::CAMPAIGN;
use crate::saved::Saved;

pub use conduct::{Pace, Results};
pub use folders::judge_all;
pub use shards::Shard;

const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Campaign {
    format_version: u32,
    /// Of this folder alone. Each history in it has the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The one that this folder holds.
    pub shard: Shard,
    /// Those of every shard, in order.
    pub runs: Vec<Planned>,
    /// For each scenario, a digest of each program and file that it takes from this host, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    files: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Planned {
    pub name: String,
    pub repetition: Option<u32>,
    cell: Option<Cell>,
    /// From 1.
    shard: usize,
    /// Of the scenario and the files that it names.
    digest: String,
}

impl Planned {
    pub fn label(&self) -> String {
        label(&self.name, self.repetition)
    }

    pub fn absent(&self, doubt: String) -> Verdict {
        Verdict::absent(self.name.clone(), self.repetition, self.cell.clone(), doubt)
    }
}

impl Planned {
    /// For a history with no campaign's ID. Its header lacks the scenario's files and secrets, which the digest covers.
    fn may_be(&self, header: &Header) -> bool {
        let scenario = &header.scenario;
        let written = header.scenario_as_written.clone().unwrap_or_else(|| serde_json::json!(scenario));
        let names_files = rollcage_core::scenario::FILE_FIELDS.iter().any(|field| written.pointer(field).is_some());
        let is_partial = names_files
            || scenario.cluster.provider == rollcage_core::scenario::Provider::Kind
            || scenario.command_words().any(|word| word.starts_with("../../fixtures/"))
            || written.to_string().contains("[redacted");
        is_partial || self.digest == digest(written, scenario)
    }
}

pub(crate) fn digest(written: impl Serialize, scenario: &Scenario) -> String {
    let inputs = serde_json::json!([written, scenario.attachments, scenario.cluster.kind]);
    let block = &scenario.rollout.cluster_api;
    let own = block.own.as_ref().map(|own| format!(" {own:?}")).unwrap_or_default();
    format!("{:.16x}", Sha256::digest(format!("{inputs} {:?}{own}", block.manifest)))
}

impl Campaign {
    /// Round by round, so that an interrupted campaign has tried every scenario.
    pub fn plan(
        scenarios: &[&Scenario],
        repeat: u32,
        shard: Shard,
        durations: Option<&rollcage_report::Earlier>,
    ) -> Self {
        let rounds = (1..=repeat).map(|round| (repeat > 1).then_some(round));
        let runs: Vec<_> = rounds.flat_map(|round| scenarios.iter().map(move |scenario| (*scenario, round))).collect();
        let lengths: Vec<_> = runs.iter().map(|(scenario, _)| shards::length_of(scenario, durations)).collect();
        let planned = |((scenario, repetition), shard): ((&Scenario, _), _)| {
            let (name, cell) = (scenario.name.to_string(), scenario.cell.clone());
            Planned { name, repetition, cell, shard, digest: digest(scenario, scenario) }
        };
        let runs = runs.into_iter().zip(shards::deal(&lengths, shard.count)).map(planned).collect();
        let files =
            scenarios.iter().map(|scenario| (scenario.name.to_string(), crate::selection::programs::digests(scenario)));
        let (id, files) =
            (Some(format!("{:016x}", rand::random::<u64>())), files.filter(|(_, files)| !files.is_empty()).collect());
        Self { format_version: FORMAT_VERSION, id, shard, runs, files }
    }

    pub fn planned(&self, label: &str) -> Option<&Planned> {
        self.own().find(|run| run.label() == label)
    }

    /// Why the history in the folder of this name is not that of a run of this campaign.
    pub fn disowns(&self, folder: &str, header: &Header) -> Option<String> {
        let scenario = &header.scenario;
        let is_own = self.planned(folder).is_some_and(|planned| {
            let is_named = label(&scenario.name, header.repetition) == folder;
            is_named && if header.campaign.is_some() { header.campaign == self.id } else { planned.may_be(header) }
        });
        (!is_own).then(|| format!("the history in {folder} is not of the run that {CAMPAIGN} planned"))
    }

    pub fn own(&self) -> impl Iterator<Item = &Planned> {
        self.runs.iter().filter(|run| run.shard == self.shard.index)
    }

    /// A seed shuffles each round. It is no part of the plan, so shards and resumed runs need not share it.
    fn in_order(&self, seed: Option<u64>) -> Vec<&Planned> {
        let mut runs: Vec<_> = self.own().collect();
        if let Some(seed) = seed {
            runs.shuffle(&mut StdRng::seed_from_u64(seed));
            runs.sort_by_key(|run| run.repetition);
        }
        runs
    }

    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(CAMPAIGN);
        let read = || {
            let value: serde_json::Value = serde_json::from_slice(&std::fs::read(&path)?)?;
            rollcage_core::check_format(value["formatVersion"].clone(), FORMAT_VERSION).map_err(anyhow::Error::msg)?;
            anyhow::Ok(serde_json::from_value(value)?)
        };
        path.exists().then(read).transpose().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Puts runs in the order of the plan, with a verdict that cannot pass for each of `wanted` that is not there.
    pub fn complete<'a>(&self, runs: &mut Vec<Saved>, wanted: impl Iterator<Item = &'a Planned>, shards: &[Shard]) {
        for planned in wanted {
            if runs.iter().all(|run| run.verdict.label() != planned.label()) {
                let doubt = match shards.iter().any(|shard| shard.index == planned.shard) {
                    true => "it never began".into(),
                    false => format!("shard {}/{} is missing", planned.shard, self.shard.count),
                };
                runs.push(Saved { verdict: planned.absent(doubt), folder: None });
            }
        }
        runs.sort_by_cached_key(|run| self.runs.iter().position(|planned| planned.label() == run.verdict.label()));
    }
}

/// Joins the runs of several output folders. Shards of one campaign must all be there.
pub fn merge(folders: Vec<(Vec<Saved>, Option<Campaign>)>) -> Result<Vec<Saved>, Failure> {
    let (mut merged, mut campaigns) = (Vec::new(), Vec::<(Campaign, Vec<Shard>, Vec<Saved>)>::new());
    for (runs, campaign) in folders {
        let Some(campaign) = campaign else {
            merged.extend(runs);
            continue;
        };
        match campaigns.iter_mut().find(|(known, ..)| known.runs == campaign.runs) {
            Some((_, shards, known)) => {
                shards.push(campaign.shard);
                known.extend(runs);
            }
            None => campaigns.push((campaign.clone(), vec![campaign.shard], runs)),
        }
    }
    for (campaign, shards, mut runs) in campaigns {
        campaign.complete(&mut runs, campaign.runs.iter(), &shards);
        merged.extend(runs);
    }
    let mut labels = std::collections::BTreeSet::new();
    match merged.iter().map(|run| run.verdict.label()).find(|label| !labels.insert(label.clone())) {
        Some(label) => Err(Failure::bad_input(format!(
            "{label} comes twice; give each folder once, and every shard the same scenarios, --set, --repeat and --durations"
        ))),
        None => Ok(merged),
    }
}
