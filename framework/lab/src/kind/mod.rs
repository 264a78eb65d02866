//! Has the real kind build a cluster, whose nodes become the run's first machines.

mod config;
mod launch;
mod origin;

use rollcage_core::scenario::{Cluster, Provider};

pub use launch::version;
pub use origin::create_cluster;

/// How kind ends the name of its load balancer.
pub(crate) const BALANCER: &str = "external-load-balancer";
/// How the names of machines begin, and those of kind's nodes. kind leaves the number off the first.
const NAMES: [(&str, &str); 2] = [("cp", "control-plane"), ("w", "worker")];

pub(crate) fn has_balancer(cluster: &Cluster) -> bool {
    cluster.provider == Provider::Kind && cluster.control_planes > 1
}

fn node_name(machine: &str) -> String {
    let rename = |(ours, kinds): &(&str, &str)| {
        machine.strip_prefix(ours).map(|number| format!("{kinds}{}", if number == "1" { "" } else { number }))
    };
    NAMES.iter().find_map(rename).unwrap_or(machine.into())
}

/// Any other name stays as it is.
pub(crate) fn machine_name(node: &str) -> String {
    let rename = |(ours, kinds): &(&str, &str)| {
        node.strip_prefix(kinds).map(|number| format!("{ours}{}", if number.is_empty() { "1" } else { number }))
    };
    NAMES.iter().find_map(rename).unwrap_or(node.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_go_both_ways() {
        for (machine, node) in
            [("cp1", "control-plane"), ("cp3", "control-plane3"), ("w1", "worker"), ("w10", "worker10")]
        {
            assert_eq!([node_name(machine), machine_name(node), machine_name(machine)], [node, machine, machine]);
        }
    }
}
