//! Runs a failing scenario with fewer and shorter faults, and saves the smallest that still fails.

use std::collections::BTreeSet;

use anyhow::anyhow;
use rollcage_core::scenario::{Expect, Fault, Invariant};
use rollcage_judge::Verdict;

use super::{Explorer, shrinker};
use crate::layout::SHRUNK;
use crate::portable;

#[derive(Clone, Copy)]
pub struct Wishes {
    /// What must go on breaking. By default the first that is expected to, or else the first that does.
    pub invariant: Option<Invariant>,
    /// How often a smaller scenario is run before it counts as passing.
    pub tries: u32,
    /// How often the result is run.
    pub repeat: u32,
}

pub struct Shrunk {
    pub findings: String,
    pub faults: Vec<Fault>,
    pub file: std::path::PathBuf,
    /// Whether any fresh run of it failed.
    pub fails: bool,
}

struct Search<'a> {
    explorer: &'a mut Explorer,
    invariant: Option<Invariant>,
    failure: Option<anyhow::Error>,
}

impl Explorer {
    /// `None` if the scenario does not fail. The smallest so far is saved even if the environment fails.
    pub async fn shrink(&mut self, wishes: Wishes) -> anyhow::Result<Option<Shrunk>> {
        let invariant = wishes.invariant.or(self.base.scenario.expect.violation.first().copied());
        let mut search = Search { explorer: self, invariant, failure: None };
        let shrunk = search.conduct(wishes).await;
        search.failure.map_or(shrunk, Err)
    }
}

impl Search<'_> {
    async fn conduct(&mut self, Wishes { tries, repeat, .. }: Wishes) -> anyhow::Result<Option<Shrunk>> {
        let faults = self.explorer.base.scenario.faults.clone();
        let (Some(true), Some(invariant)) = (self.fails(&faults, tries, 0).await, self.invariant) else {
            return Ok(None);
        };
        let (least, is_whole) =
            shrinker::shrink(faults.clone(), async |some| self.fails(some, tries, repeat).await).await;
        // Fresh runs, since the one that the search kept was picked for failing.
        let mut verdicts = Vec::new();
        for _ in 0..repeat {
            verdicts.extend(self.attempt(&least).await);
        }
        let broke = verdicts.iter().filter(|verdict| self.is_broken_in(verdict)).count();
        let broken =
            BTreeSet::from_iter(verdicts.iter().flat_map(|verdict| &verdict.violations).map(|found| found.invariant));
        let tolerate = broken.into_iter().filter(|other| *other != invariant).collect();

        let (base, out) = (&self.explorer.base, &self.explorer.out);
        let mut shrunk = base
            .varied(self.name("shrunk"), &least, Expect { tolerate, ..self.expectation() })
            .map_err(|cause| anyhow!(cause))?;
        // It may speak of faults that are gone.
        shrunk.scenario.description = None;
        let mut findings = format!(
            "{} of {} faults are left. They broke `{invariant}` in {broke} of {} runs, on Rollcage {}.",
            least.len(),
            faults.len(),
            verdicts.len(),
            env!("CARGO_PKG_VERSION")
        );
        if !is_whole {
            findings += " The search was cut short, so there may be a smaller scenario.";
        }
        out.write(SHRUNK, format!("# {findings}\n{}", portable::rehome(&shrunk, &out.path)?))?;
        Ok(Some(Shrunk { findings, faults: least, file: out.path.join(SHRUNK), fails: broke > 0 }))
    }

    /// `None` once there is no time, with `spare` runs left over.
    async fn fails(&mut self, faults: &[Fault], tries: u32, spare: u32) -> Option<bool> {
        // A shorter fault may be one that cannot be run.
        if self.explorer.base.varied(self.name("try"), faults, self.expectation()).is_err() {
            return Some(false);
        }
        for _ in 0..tries {
            self.explorer.has_time_for(1 + spare).then_some(())?;
            let verdict = self.attempt(faults).await?;
            self.invariant = self.invariant.or(verdict.violations.first().map(|first| first.invariant));
            if self.is_broken_in(&verdict) {
                return Some(true);
            }
        }
        Some(false)
    }

    async fn attempt(&mut self, faults: &[Fault]) -> Option<Verdict> {
        (self.failure.is_none() && !self.explorer.is_interrupted()).then_some(())?;
        let name = self.name(&format!("try-{:02}", self.explorer.begun.get() + 1));
        let variant = self.explorer.base.varied(name, faults, self.expectation()).ok()?;
        let verdict = self.explorer.run(&variant).await.map_err(|error| self.failure = Some(error)).ok();
        verdict.filter(|_| !self.explorer.is_interrupted())
    }

    fn name(&self, ending: &str) -> String {
        format!("{:.90}-{ending}", &*self.explorer.base.scenario.name)
    }

    /// The scenario's own `log` stays, so that the failure does not turn into another.
    fn expectation(&self) -> Expect {
        let expect = self.explorer.base.scenario.expect.clone();
        let Some(invariant) = self.invariant else { return expect };
        let tolerate = Invariant::ALL.iter().copied().filter(|other| *other != invariant).collect();
        Expect { outcome: None, violation: vec![invariant], tolerate, ..expect }
    }

    fn is_broken_in(&self, verdict: &Verdict) -> bool {
        let is_broken = verdict.violations.iter().any(|violation| Some(violation.invariant) == self.invariant);
        is_broken && verdict.lacking_logs.is_empty()
    }
}
