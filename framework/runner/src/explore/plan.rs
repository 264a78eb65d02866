//! What a sweep is asked to try.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use rollcage_core::scenario::Scenario;
use sha2::{Digest, Sha256};

use super::trials::Catalogue;
use crate::campaign;
use crate::selection::{Selected, programs};

pub struct Plan {
    /// Those of the catalogue to try. Empty for all.
    pub faults: BTreeSet<String>,
    pub seed: u64,
    /// That many pairs of faults are tried, in place of single ones.
    pub pairs: Option<u16>,
    /// The most faults that share a run.
    pub batch: u8,
    pub jobs: usize,
    /// Whether the output folder may hold a part of this sweep.
    pub resumes: bool,
}

impl Plan {
    /// Each history of a sweep has this. It covers all that decides which runs there are, and what they prove.
    pub(super) fn id(&self, base: &Scenario) -> String {
        let inputs =
            (&self.faults, self.seed, self.pairs, self.batch, campaign::digest(base, base), programs::digests(base));
        format!("{:.16x}", Sha256::digest(format!("{inputs:?}")))
    }

    /// The entries that are to be tried.
    pub fn catalogue(&self, base: &Selected) -> Result<Catalogue> {
        let text = base.fixtures.get_file("sweep.yaml").and_then(|file| file.contents_utf8());
        let mut all: Catalogue = serde_saphyr::from_str(text.context("no catalogue")?)?;
        if let Some(unknown) = self.faults.iter().find(|name| !all.contains_key(*name)) {
            bail!("--fault: there is no `{unknown}`; pick from {}", Vec::from_iter(all.keys().cloned()).join(", "));
        }
        all.retain(|name, _| self.faults.is_empty() || self.faults.contains(name));
        Ok(all)
    }
}
