//! The rollouts under test. A driver rolls a cluster, and returns a claim for the judge to check.
//!
//! This crate is internal to Rollcage and has no stable API.

mod add_ons;
pub mod cluster_api;
mod driver;
pub mod exec;
mod kubeadm_upgrade;
mod nodes;
pub mod replace;

use std::sync::Arc;

use rollcage_cluster::origins::{Attached, Kind, Kubeadm, Origin, Restorable, Snapshots, Snapshotted};
use rollcage_core::scenario::{DriverKind, Scenario};

pub use driver::Driver;

/// What makes the cluster that the scenario's rollout starts from.
pub fn origin(scenario: &Scenario, snapshots: Option<Arc<Snapshots>>) -> Box<dyn Origin> {
    match &scenario.cluster.kind {
        Some(config) => with_snapshots(Kind(config.clone()), snapshots),
        None if scenario.cluster.attach.is_some() => Box::new(Attached),
        None if scenario.rollout.driver.profile().has_managers => {
            with_snapshots(cluster_api::Managed::default(), snapshots)
        }
        None => with_snapshots(Kubeadm, snapshots),
    }
}

fn with_snapshots(origin: impl Restorable + 'static, snapshots: Option<Arc<Snapshots>>) -> Box<dyn Origin> {
    match snapshots {
        Some(store) => Box::new(Snapshotted { origin, store }),
        None => Box::new(origin),
    }
}

pub fn build(scenario: &Scenario) -> Arc<dyn Driver> {
    match scenario.rollout.driver {
        DriverKind::Replace => Arc::new(replace::Replace(scenario.clone())),
        DriverKind::KubeadmUpgrade => Arc::new(kubeadm_upgrade::KubeadmUpgrade(scenario.clone())),
        DriverKind::Exec => Arc::new(exec::Exec(scenario.clone())),
        DriverKind::ClusterApi => Arc::new(cluster_api::ClusterApi::new(scenario)),
    }
}

/// What a reader of the verdict should know about the cluster and the system under test.
pub fn remarks(scenario: &Scenario) -> Vec<String> {
    [scenario.kind_remarks(), scenario.kubeadm_remarks(), build(scenario).remarks()].concat()
}
