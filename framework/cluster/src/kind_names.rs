//! What kind calls its containers.

use std::collections::BTreeSet;

use anyhow::Result;
use rollcage_core::scenario::{ClusterConfig, Pool, Provider};
use rollcage_engine::{Engine, selector};

/// How kind ends the name of its load balancer.
pub(crate) const BALANCER: &str = "external-load-balancer";
/// How the names of machines begin, and those of kind's nodes. kind leaves the number off the first.
const NAMES: [(&str, &str); 2] = [("cp", "control-plane"), ("w", "worker")];

pub(crate) fn has_balancer(cluster: &ClusterConfig) -> bool {
    cluster.provider == Provider::Kind && cluster.control_planes > 1
}

pub(crate) fn node_name(machine: &str) -> String {
    let rename = |(ours, kinds): &(&str, &str)| {
        machine.strip_prefix(ours).map(|number| format!("{kinds}{}", if number == "1" { "" } else { number }))
    };
    NAMES.iter().find_map(rename).unwrap_or(machine.into())
}

/// Any other name stays as it is.
fn machine_name(node: &str) -> String {
    let rename = |(ours, kinds): &(&str, &str)| {
        node.strip_prefix(kinds).map(|number| format!("{ours}{}", if number.is_empty() { "1" } else { number }))
    };
    NAMES.iter().find_map(rename).unwrap_or(node.into())
}

/// The name and the container of each machine of a run, oldest first among its kind.
pub async fn machines_of(engine: &Engine, id: &str) -> Result<Vec<(String, String)>> {
    let numbered = |container: String| {
        let name = machine_name(container.strip_prefix(&format!("rollcage-{id}-"))?);
        let (_, number) = Pool::of_name(&name)?;
        Some((number, name, container))
    };
    let machines: BTreeSet<_> = engine.running(&selector(id)).await?.into_keys().filter_map(numbered).collect();
    Ok(machines.into_iter().map(|(_, name, container)| (name, container)).collect())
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
