//! Lists Nodes and pods at any API server that serves, never through the endpoint.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use rollcage_core::history::{Fact, Node, Source};
use rollcage_lab::Cluster;
use rollcage_lab::access::Connections;
use rollcage_lab::objects::{self, Object};
use rollcage_lab::wait::within;

use crate::poller::Poller;

const LIMIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct ApiPoller {
    client: Option<kube::Client>,
}

/// A client for the newest API server that answered its last probe. It is the least likely to be retired.
pub fn serving_client(cluster: &Cluster) -> Result<kube::Client> {
    let address =
        cluster.lab.recorder.world(|world| world.live().rev().find(|view| view.serving).map(|view| view.address));
    cluster.access.api(address.context("no API server serves")?, Connections::Reused)
}

impl Poller for ApiPoller {
    const SOURCE: Source = Source::Api;
    const PERIOD: Duration = Duration::from_secs(1);

    async fn look(&mut self, cluster: &Arc<Cluster>) -> bool {
        // Losing one server says nothing about the others.
        let mut nodes = self.list().await;
        if nodes.is_none() {
            self.client = serving_client(cluster).ok();
            nodes = self.list().await;
        }
        let recorder = &cluster.lab.recorder;
        if recorder.world(|world| world.nodes_are_current.then_some(&world.nodes) != nodes.as_ref()) {
            recorder.record(Fact::Nodes(nodes));
        }
        true
    }
}

impl ApiPoller {
    async fn list(&self) -> Option<BTreeMap<String, Node>> {
        let client = self.client.as_ref()?;
        let both = async { anyhow::Ok((objects::nodes(client).await?, objects::pods(client).await?)) };
        let (nodes, pods) = within(LIMIT, both).await.ok()?;
        Some(nodes.iter().map(|node| (node.metadata.name.clone(), describe(node, &pods))).collect())
    }
}

fn describe(node: &Object, pods: &[Object]) -> Node {
    let mut state = Node { ready: node.has_condition("Ready"), cordoned: node.spec.unschedulable, ..Node::default() };
    for pod in pods.iter().filter(|pod| pod.spec.node_name == node.metadata.name) {
        state.evictable_pods += usize::from(pod.is_evictable());
        if let Some(daemon) = pod.owner("DaemonSet") {
            *state.daemons.entry(daemon.into()).or_default() |= pod.has_condition("Ready");
        }
    }
    state
}
