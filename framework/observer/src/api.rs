//! Lists Nodes and pods at any API server that serves, never through the endpoint.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use rollcage_cluster::Cluster;
use rollcage_cluster::objects::{self, Object};
use rollcage_core::history::{AddressList, Budget, Canaries, Fact, Keeper, ListEntry, MachineName, Node, Source};
use rollcage_engine::wait::within;
use rollcage_recorder::Recorder;
use serde_json::Value;

use crate::poller::Poller;

const LIMIT: Duration = Duration::from_secs(2);
const KUBERNETES_SERVICE: &str = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes";
const ETCD_URLS: &str = "kubeadm.kubernetes.io/etcd.advertise-client-urls";

#[derive(Default)]
pub struct ApiPoller {
    client: Option<kube::Client>,
    budgets: BTreeMap<String, Budget>,
    dns_is_broken: bool,
}

struct Listing {
    nodes: Vec<Object>,
    pods: Vec<Object>,
    service: Value,
    budgets: Vec<PodDisruptionBudget>,
    dns_is_broken: bool,
}

impl Poller for ApiPoller {
    const SOURCE: Source = Source::Api;
    const PERIOD: Duration = Duration::from_secs(1);

    async fn look(&mut self, cluster: &Arc<Cluster>) -> bool {
        // Losing one server says nothing about the others.
        let mut listing = self.list(cluster).await;
        if listing.is_none() {
            self.client = cluster.serving_client().ok();
            listing = self.list(cluster).await;
        }
        let recorder = &cluster.recorder;
        let nodes = listing.as_ref().map(Listing::nodes);
        if recorder.world(|world| world.nodes_are_current.then_some(&world.nodes) != nodes.as_ref()) {
            recorder.record(Fact::Nodes(nodes));
        }
        if let Some(listing) = listing {
            record_list(recorder, AddressList::KubernetesService, listing.service_entries());
            record_list(recorder, AddressList::EtcdDiscovery, listing.etcd_entries());
            let canaries = listing.canaries();
            if recorder.world(|world| world.canaries != canaries) {
                recorder.record(Fact::Canaries(canaries));
            }
            if std::mem::replace(&mut self.dns_is_broken, listing.dns_is_broken) != listing.dns_is_broken {
                recorder.record(Fact::DnsBroken(listing.dns_is_broken));
            }
            let budgets = crate::budgets::describe(&listing.budgets, &listing.pods);
            if self.budgets != budgets {
                self.budgets.clone_from(&budgets);
                recorder.record(Fact::Budgets(budgets));
            }
        }
        true
    }
}

pub fn record_list(recorder: &Recorder, list: AddressList, entries: Vec<ListEntry>) {
    if recorder.world(|world| world.listed.get(&list) != Some(&entries)) {
        recorder.record(Fact::Listed { list, entries });
    }
}

impl ApiPoller {
    async fn list(&self, cluster: &Cluster) -> Option<Listing> {
        let client = self.client.as_ref()?;
        // Pods come first: by the time that a drained pod is seen gone, its Node is then seen cordoned.
        let listing = async {
            let (mut pods, mut nodes) = (objects::pods(client).await?, objects::nodes(client).await?);
            cluster.machines.rename_nodes(&mut nodes, &mut pods);
            let budgets = kube::Api::all(client.clone()).list(&Default::default()).await?.items;
            let service = objects::get(client, KUBERNETES_SERVICE).await?;
            let dns_is_broken = crate::dns::is_broken(client, &pods).await?;
            anyhow::Ok(Listing { pods, nodes, budgets, service, dns_is_broken })
        };
        within(LIMIT, listing).await.ok()
    }
}

impl Listing {
    fn pods_on<'a>(&'a self, node: &'a Object) -> impl Iterator<Item = &'a Object> {
        self.pods.iter().filter(|pod| pod.spec.node_name == node.metadata.name)
    }

    fn nodes(&self) -> BTreeMap<MachineName, Node> {
        let describe = |node: &Object| {
            let mut state =
                Node { ready: node.has_condition("Ready"), cordoned: node.spec.unschedulable, ..Node::default() };
            for pod in self.pods_on(node) {
                state.evictable_pods += usize::from(pod.is_evictable());
                if let Some(daemon) = pod.owner("DaemonSet") {
                    *state.daemons.entry(daemon.into()).or_default() |= pod.has_condition("Ready");
                }
            }
            (node.metadata.name.as_str().into(), state)
        };
        self.nodes.iter().map(describe).collect()
    }

    fn canaries(&self) -> Canaries {
        let keeper = self.pods.iter().find(|pod| pod.is_planted("keeper")).map(|pod| Keeper {
            uid: pod.metadata.uid.clone(),
            node: pod.spec.node_name.as_str().into(),
            ready: pod.is_in_service(),
        });
        let webhooks = self.pods.iter().filter(|pod| pod.is_planted("webhook") && pod.is_in_service());
        Canaries { keeper, ready_webhook_pods: webhooks.count() }
    }

    fn service_entries(&self) -> Vec<ListEntry> {
        let endpoints = self.service["endpoints"].as_array().into_iter().flatten();
        let addresses = endpoints.filter_map(|endpoint| endpoint["addresses"][0].as_str()?.parse().ok());
        addresses.map(|address| ListEntry { address, node: None }).collect()
    }

    fn etcd_entries(&self) -> Vec<ListEntry> {
        let entry = |pod: &Object| {
            let url: http::Uri = pod.metadata.annotations.get(ETCD_URLS)?.parse().ok()?;
            Some(ListEntry { address: url.host()?.parse().ok()?, node: Some(pod.spec.node_name.as_str().into()) })
        };
        self.pods.iter().filter_map(entry).collect()
    }
}
