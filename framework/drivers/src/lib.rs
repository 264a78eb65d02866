//! The rollouts under test. A driver only rolls a cluster, and returns a claim for the judge to check.
//!
//! This crate is internal to Rollcage and has no stable API.

pub mod replace;

use std::sync::Arc;

use async_trait::async_trait;
use rollcage_core::history::{Claim, ShortenedTimeout};
use rollcage_core::scenario::{ClusterSpec, DriverKind, Rollout};
use rollcage_lab::Cluster;

#[async_trait]
pub trait Driver: Send + Sync {
    /// Timeouts of the system under test that this driver cuts short.
    fn shortened_timeouts(&self) -> Vec<ShortenedTimeout>;

    /// Rolls the cluster to `goal` from whatever state it is in. The runner may drop this at any point.
    async fn roll(&self, cluster: Arc<Cluster>, goal: ClusterSpec) -> Claim;
}

pub fn build(rollout: &Rollout) -> Arc<dyn Driver> {
    match rollout.driver {
        DriverKind::Replace => Arc::new(replace::Replace(rollout.clone())),
    }
}
