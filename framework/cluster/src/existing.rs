//! A kind cluster that the user has made, as the engine and its nodes show it.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use anyhow::{Context, Result, bail, ensure};
use rollcage_core::release::Version;
use rollcage_core::scenario::{ClusterConfig, Pool, ProxyMode};
use rollcage_engine::{Engine, Found};
use serde_json::Value;

use crate::kind_names::BALANCER;
use crate::objects::{NAMESPACE, items, text};

const CLUSTER_LABEL: &str = "io.x-k8s.kind.cluster";
const ROLE_LABEL: &str = "io.x-k8s.kind.role";
/// Prints one JSON document after the other.
const DESCRIBE: &str = r#"
    for program in bash curl pgrep nsenter ctr systemctl kubectl; do
      command -v $program >/dev/null || { echo "its nodes lack $program" >&2; exit 1; }
    done
    get() { kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 10s get --output json "$@"; }
    get nodes
    get service kubernetes --namespace default
    get daemonsets --namespace kube-system --field-selector metadata.name=kube-proxy
    get namespaces --field-selector "metadata.name=$1""#;

#[derive(Debug, Clone)]
pub struct Node {
    /// Of the container and of the Node alike.
    pub name: String,
    pub id: String,
    pub pool: Pool,
    pub address: Ipv4Addr,
    pub version: Version,
    pub pod_range: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Existing {
    pub name: String,
    /// The engine's network that it is on.
    pub network: String,
    /// The control planes first, each in the order of kind's numbers.
    pub nodes: Vec<Node>,
    pub endpoint: Ipv4Addr,
    /// The address of the `kubernetes` Service, which is the first of their range.
    pub first_service: Ipv4Addr,
    pub has_kube_proxy: bool,
    is_taken: bool,
}

impl Existing {
    pub async fn find(engine: &Engine, name: &str) -> Result<Self> {
        let mut all = engine.find(CLUSTER_LABEL).await?;
        let names = BTreeSet::from_iter(all.iter().map(|found| found.labels[CLUSTER_LABEL].clone()));
        let others = if names.is_empty() { "none".into() } else { Vec::from_iter(names).join(", ") };
        all.retain(|found| found.labels[CLUSTER_LABEL] == name);
        all.sort_by_key(|found| (found.name.len(), found.name.clone()));
        let balancer = all.iter().find(|it| it.labels.get(ROLE_LABEL).is_some_and(|role| role == BALANCER));
        let [control_planes, workers] = [Pool::ControlPlane, Pool::Worker]
            .map(|pool| Vec::from_iter(all.iter().filter(|it| pool_of(it) == Some(pool))));
        let first = control_planes
            .first()
            .with_context(|| format!("there is no kind cluster `{name}`; the engine has: {others}"))?;
        if let Some(stopped) = all.iter().find(|found| !found.is_running) {
            bail!("{} is not running", stopped.name);
        }

        let said = engine.named(&first.name).sh(DESCRIBE, &[NAMESPACE]).await;
        let said = said.with_context(|| format!("cannot look at the kind cluster `{name}`"))?;
        let said = serde_json::Deserializer::from_str(&said).into_iter().collect::<Result<Vec<Value>, _>>()?;
        let [nodes, service, proxy, own] = &said[..] else { bail!("kubectl did not answer in full") };
        let containers =
            control_planes.iter().map(|it| (it, Pool::ControlPlane)).chain(workers.iter().map(|it| (it, Pool::Worker)));
        let described = containers.map(|(found, pool)| describe(found, pool, nodes)).collect::<Result<Vec<_>>>()?;
        ensure!(described.len() == items(&nodes["items"]).len(), "it has a Node that is none of kind's containers");
        let network = first.addresses.iter().find(|(_, address)| **address == described[0].address);
        let network = network.context("its first Node's address is on none of the engine's networks")?.0.clone();
        let endpoint = balancer.unwrap_or(first).addresses.get(&network).copied();
        Ok(Self {
            name: name.into(),
            nodes: described,
            endpoint: endpoint.context("its load balancer is not on the nodes' network")?,
            network,
            first_service: text(&service["spec"]["clusterIP"]).parse().context("its Services are not on IPv4")?,
            has_kube_proxy: !items(&proxy["items"]).is_empty(),
            is_taken: !items(&own["items"]).is_empty(),
        })
    }

    /// Selects its containers in the engine.
    pub fn label(&self) -> String {
        format!("{CLUSTER_LABEL}={}", self.name)
    }

    /// What a scenario's `cluster` says of it.
    pub fn fields(&self) -> BTreeMap<&'static str, String> {
        let count = |pool| self.nodes.iter().filter(|node| node.pool == pool).count().to_string();
        let sizes = [("controlPlanes", count(Pool::ControlPlane)), ("workers", count(Pool::Worker))];
        let lacks_proxy = (!self.has_kube_proxy).then(|| ("kubeProxy", ProxyMode::None.to_string()));
        sizes.into_iter().chain([("version", self.nodes[0].version.to_string())]).chain(lacks_proxy).collect()
    }

    /// Why a scenario with this `cluster` cannot be run on it, if it cannot.
    pub fn refusal(&self, cluster: &ClusterConfig) -> Option<String> {
        let (name, found, written) = (&self.name, self.fields(), serde_json::json!(cluster));
        if self.is_taken {
            let advice = "unless another run is under way or it is your own, `rollcage clean` removes it";
            return Some(format!("cluster.attach: `{name}` has a namespace `{NAMESPACE}` already; {advice}"));
        }
        if let Some(odd) = self.nodes.iter().find(|node| node.version != self.nodes[0].version) {
            return Some(format!(
                "cluster.attach: {} runs {}, and {} runs {}",
                self.nodes[0].name, self.nodes[0].version, odd.name, odd.version
            ));
        }
        ["version", "controlPlanes", "workers", "kubeProxy"].into_iter().find_map(|field| {
            let written =
                Some(&written[field]).filter(|value| !value.is_null()).map(|it| it.to_string().replace('"', ""));
            let has = found.get(field).map_or("one", String::as_str);
            (written.as_ref() != found.get(field))
                .then(|| format!("cluster.{field}: the kind cluster `{name}` has {has}"))
        })
    }
}

/// If kind's label says that the container is a node.
pub(crate) fn pool_of(container: &Found) -> Option<Pool> {
    match container.labels.get(ROLE_LABEL)?.as_str() {
        "control-plane" => Some(Pool::ControlPlane),
        "worker" => Some(Pool::Worker),
        _ => None,
    }
}

fn describe(container: &Found, pool: Pool, nodes: &Value) -> Result<Node> {
    let (name, id) = (container.name.clone(), container.id.clone());
    let node = items(&nodes["items"]).iter().find(|node| node["metadata"]["name"] == *name);
    let node = node.with_context(|| format!("{name} has no Node"))?;
    let internal = items(&node["status"]["addresses"]).iter().find(|address| address["type"] == "InternalIP");
    let address = internal.and_then(|internal| text(&internal["address"]).parse().ok());
    let version = Version::find_in(text(&node["status"]["nodeInfo"]["kubeletVersion"]));
    Ok(Node {
        address: address.with_context(|| format!("{name} has no IPv4 address"))?,
        version: version.with_context(|| format!("{name} does not say its version"))?,
        pod_range: node["spec"]["podCIDR"].as_str().map(String::from),
        name,
        id,
        pool,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scenario_must_describe_the_cluster_that_is_there() {
        let node = |pool, patch| {
            let (name, id, version) = ("n".into(), String::new(), Version::new(1, 33, patch));
            Node { name, id, pool, address: Ipv4Addr::LOCALHOST, version, pod_range: None }
        };
        let (endpoint, first_service, nodes) =
            (Ipv4Addr::LOCALHOST, Ipv4Addr::LOCALHOST, vec![node(Pool::ControlPlane, 4)]);
        let lone = Existing {
            name: "mine".into(),
            network: String::new(),
            nodes,
            endpoint,
            first_service,
            has_kube_proxy: true,
            is_taken: false,
        };
        let refusal = |existing: &Existing, fields: &str| {
            let text = format!(
                "{{apiVersion: rollcage/v1, kind: Scenario, name: s, cluster: {{attach: mine, {fields}}}, \
                  rollout: {{driver: exec, command: [x], force: true}}}}"
            );
            existing.refusal(&rollcage_core::scenario::load("s", &text, &[]).unwrap().cluster).unwrap_or_default()
        };
        let right = "version: 1.33.4, controlPlanes: 1";
        assert_eq!(refusal(&lone, right), "");
        assert_eq!(refusal(&lone, "version: 1.33.4"), "cluster.controlPlanes: the kind cluster `mine` has 1");
        assert!(refusal(&lone, "version: 1.33.2, controlPlanes: 1").ends_with("has 1.33.4"));
        assert!(refusal(&Existing { is_taken: true, ..lone.clone() }, right).contains("`rollcage clean`"));
        assert!(refusal(&Existing { has_kube_proxy: false, ..lone.clone() }, right).ends_with("has none"));
        let nodes = vec![node(Pool::ControlPlane, 4), node(Pool::Worker, 2)];
        assert!(refusal(&Existing { nodes, ..lone }, right).contains("runs 1.33.2"));
    }
}
