//! The file that tells a user's program which machines there are.

use std::net::Ipv4Addr;

use rollcage_core::history::MachineName;
use rollcage_core::release::Version;
use rollcage_core::scenario::{ClusterSpec, Pool};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cluster::Cluster;

/// The variable that holds its path.
pub const INVENTORY: &str = "ROLLCAGE_INVENTORY";
pub(super) const FILE: &str = "inventory.json";

#[derive(Serialize, Deserialize)]
pub struct Inventory {
    endpoint: Ipv4Addr,
    pub machines: Vec<Entry>,
    to: Value,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub name: MachineName,
    node: String,
    address: Ipv4Addr,
    role: Pool,
    pub container: String,
    version: Version,
}

impl Inventory {
    pub(super) fn of(cluster: &Cluster, goal: &ClusterSpec) -> Self {
        let machines = cluster.machines.list().into_iter().map(|machine| Entry {
            address: machine.address,
            role: machine.pool(),
            container: machine.container.name().into(),
            version: machine.spec.release.kubernetes,
            name: machine.name,
            node: machine.node,
        });
        let (release, ClusterSpec { control_planes, workers, .. }) = (&goal.machine.release, goal);
        let etcd = cluster.machines.images.etcd_of(release);
        let to =
            json!({"version": release.kubernetes, "etcd": etcd, "controlPlanes": control_planes, "workers": workers});
        Self { endpoint: cluster.subnet.endpoint(), machines: machines.collect(), to }
    }
}
