//! Asks whether the cluster still does its job, and still holds what it held.

use std::sync::Arc;

use anyhow::Result;
use rollcage_cluster::Cluster;
use rollcage_core::history::{Claim, Stage};
use rollcage_core::scenario::{ClusterSpec, Scenario};
use rollcage_core::time::{Millis, SECOND};
use rollcage_observer::{FreshWork, Stocktaker};

use super::Stages;
use crate::saved::judge_folder;

/// An endpoint that has not served for this long would only fail every task at its deadline.
const DOWN_FOR: Millis = 10 * SECOND;

pub struct Examiner {
    work: FreshWork,
    stocktaker: Stocktaker,
}

impl Examiner {
    pub fn new(cluster: &Arc<Cluster>, scenario: &Scenario) -> Self {
        let stocktaker = Stocktaker::new(cluster.clone(), scenario.initial().machine);
        Self { work: FreshWork::new(cluster.clone(), scenario.keeps_workers()), stocktaker }
    }

    /// What the cluster can do and what it holds before the rollout, to compare with. What `checks` leave behind is part of it.
    pub async fn take_baseline(&mut self, checks: impl Future<Output = Result<()>>) -> Result<()> {
        self.work.try_all().await?;
        checks.await?;
        self.stocktaker.take(None).await
    }
}

impl Stages<'_> {
    /// Comes when every fault is healed and the cluster has settled.
    pub(super) async fn examine(&self, examiner: &mut Examiner, claim: &Claim, goal: &ClusterSpec) -> Result<()> {
        let serves = self.recorder.world(|world| world.has_served_since(self.recorder.now().saturating_sub(DOWN_FOR)));
        if !serves || matches!(claim, Claim::Crash(_) | Claim::Timeout) || self.is_reproduced()? {
            return Ok(());
        }
        self.enter(Stage::Examine)?;
        let has_succeeded = *claim == Claim::Success;
        if has_succeeded { examiner.work.try_all().await } else { examiner.work.try_untouched().await }?;
        examiner.stocktaker.take(has_succeeded.then_some(&goal.machine)).await
    }

    /// A reproduction ends when it has shown its failure. All that follows from that failure would only bury it.
    fn is_reproduced(&self) -> Result<bool> {
        let expected = &self.scenario.expect.violation;
        if expected.is_empty() {
            return Ok(false);
        }
        let broken = judge_folder(self.folder)?.violations;
        Ok(expected.iter().all(|invariant| broken.iter().any(|violation| violation.invariant == *invariant)))
    }
}
