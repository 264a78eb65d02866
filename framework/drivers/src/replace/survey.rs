//! Reads the cluster for the planner. The driver looks for itself, and never at the observer's history.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::join_all;
use k8s_openapi::api::apps::v1 as apps;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use rollcage_cluster::access::{Connections, peer_address};
use rollcage_cluster::kubeadm;
use rollcage_cluster::machine::Machine;
use rollcage_cluster::objects::{self, Object};
use rollcage_cluster::plants::call_webhook;
use rollcage_core::history::{MachineName, MemberId};
use rollcage_core::release::{Image, Version};
use rollcage_core::scenario::Program;
use rollcage_engine::wait::within;

use super::executor::{gate_pod_name, token_secret_name};
use super::state::{self, DaemonSet, GatePod, Member, Node, Survey};
use super::{Reconciler, tag};

const MEMBER_LIMIT: Duration = Duration::from_secs(1);
const API_LIMIT: Duration = Duration::from_secs(3);

impl Reconciler {
    pub(super) async fn survey(&self) -> Survey {
        let (machines, etcd) =
            (self.cluster.machines.with(Program::Kubelet), self.cluster.machines.with(Program::Etcd));
        let (described, members, api) = tokio::join!(
            join_all(machines.iter().map(|machine| self.describe(machine))),
            self.members(&etcd),
            within(API_LIMIT, self.read_api(&machines)),
        );
        Survey { machines: described, members, api: api.ok() }
    }

    async fn describe(&self, machine: &Machine) -> state::Machine {
        let connect = || self.cluster.access.api(machine.address, Connections::Reused).ok();
        let tagged = |key| machine.tags.contains_key(key);
        // No step depends on a retiring machine's API server, and one that has lost its etcd takes seconds to fail.
        let is_of_interest = machine.has(Program::ApiServer) && !tagged(tag::RETIRING);
        let client = is_of_interest.then(|| self.servers.take(&machine.name).or_else(connect)).flatten();
        let (mut api_server_ready, mut reaches_webhook) = (false, false);
        if let Some(client) = client {
            api_server_ready = within(MEMBER_LIMIT, objects::check_ready(&client)).await.is_ok();
            reaches_webhook = api_server_ready && within(API_LIMIT, call_webhook(&client)).await.is_ok();
            if api_server_ready {
                self.servers.put_back(&machine.name, client);
            }
        }
        let (wanted, _) = self.goal.pool(machine.pool());
        state::Machine {
            name: machine.name.clone(),
            age: machine.created.elapsed(),
            is_new: machine.is_new,
            programs: machine.spec.programs,
            is_ahead: machine.spec.release.kubernetes.minor > wanted.release.kubernetes.minor,
            up_to_date: machine.spec == wanted && (machine.is_new || !self.rollout.force),
            has_token: tagged(tag::TOKEN),
            pulled: tagged(tag::PULLED),
            bootstrap: machine.bootstrap.clone(),
            proved: !machine.is_new || tagged(tag::PROVED),
            retiring: tagged(tag::RETIRING),
            withdrawn: machine.withdrawn,
            api_server_ready,
            reaches_webhook,
        }
    }

    async fn members(&self, machines: &[Machine]) -> Option<Vec<Member>> {
        let answers = join_all(machines.iter().map(async |machine| {
            let mut client = match self.members.take(&machine.name) {
                Some(client) => client,
                None => self.cluster.access.etcd(machine.address).await.ok()?,
            };
            let status = within(MEMBER_LIMIT, client.status()).await.ok()?;
            self.members.put_back(&machine.name, client.clone());
            Some((status.header()?.member_id(), status, client))
        }));
        let answers: Vec<_> = answers.await.into_iter().flatten().collect();
        let leaders = answers.iter().filter(|(id, status, _)| *id == status.leader());
        let (leader, _, client) = leaders.max_by_key(|(_, status, _)| status.raft_term())?;
        let list = within(MEMBER_LIMIT, client.clone().member_list()).await.ok()?;

        let describe = |member: &etcd_client::Member| {
            // A member has no name until it starts.
            let owner = machines.iter().find(|machine| match member.name() {
                "" => Some(machine.address) == peer_address(member),
                name => machine.name == name,
            });
            Member {
                id: MemberId(member.id()),
                machine: owner.map(|machine| machine.name.clone()),
                learner: member.is_learner(),
                healthy: answers.iter().any(|(id, status, _)| *id == member.id() && status.leader() == *leader),
                leads: member.id() == *leader,
            }
        };
        Some(list.members().iter().map(describe).collect())
    }

    async fn read_api(&self, machines: &[Machine]) -> Result<state::Api> {
        let (nodes, pods) = (objects::nodes(&self.api).await?, objects::pods(&self.api).await?);
        let nodes: BTreeMap<MachineName, _> =
            nodes.iter().map(|node| (node.metadata.name.as_str().into(), describe_node(node, &pods))).collect();
        let mut tokens = BTreeMap::new();
        for machine in machines.iter().filter(|machine| !nodes.contains_key(&machine.name)) {
            if let Some(token) = machine.tags.get(tag::TOKEN) {
                tokens.extend(self.time_left(token).await?.map(|left| (machine.name.clone(), left)));
            }
        }
        let config_is_current = !kubeadm::Update::to(&self.api, &self.goal.machine, &self.specs).await?.is_needed();
        let dns = Api::<apps::Deployment>::namespaced(self.api.clone(), "kube-system").get_opt("coredns").await?;
        let dns = dns.and_then(|dns| dns.spec?.template.spec?.containers.into_iter().next()?.image);
        // One of the user's own is left alone.
        let dns_is_current = dns.is_none_or(|image| {
            !image.starts_with(rollcage_images::REGISTRY_HOST) || image == self.image(Image::CoreDns)
        });
        let has_machine = |pod: &&Object| machines.iter().any(|machine| machine.name == *pod.spec.node_name);
        let webhook_is_up = pods.iter().filter(has_machine).any(|pod| pod.is_planted("webhook") && pod.is_in_service());
        Ok(state::Api {
            nodes,
            tokens,
            config_is_current,
            dns_is_current,
            webhook_is_up,
            kube_proxy: self.kube_proxy(machines, &pods).await?,
        })
    }

    async fn time_left(&self, token: &str) -> Result<Option<Duration>> {
        let secrets = Api::<Secret>::namespaced(self.api.clone(), "kube-system");
        let Some(secret) = secrets.get_opt(&token_secret_name(token)).await? else { return Ok(None) };
        let expiry = secret.data.and_then(|mut data| data.remove("expiration")).context("the token has no expiry")?;
        let expiry: jiff::Timestamp = String::from_utf8(expiry.0)?.parse()?;
        Ok(Some(expiry.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default()))
    }

    async fn kube_proxy(&self, machines: &[Machine], pods: &[Object]) -> Result<DaemonSet> {
        if !self.goal.machine.programs.has(Program::KubeProxy) {
            return Ok(DaemonSet::Current);
        }
        let set = Api::<apps::DaemonSet>::namespaced(self.api.clone(), "kube-system").get("kube-proxy").await?;
        let image = set.spec.and_then(|spec| spec.template.spec?.containers.into_iter().next()?.image);
        if image != Some(self.image(Image::KubeProxy)) {
            let version = image.as_deref().and_then(Version::find_in);
            let is_ahead = version.is_some_and(|version| version.minor > self.goal.machine.release.kubernetes.minor);
            return Ok(if is_ahead { DaemonSet::Ahead } else { DaemonSet::Outdated });
        }
        // The set's own status would go on counting Nodes that were left behind.
        let generation = set.metadata.generation.unwrap_or_default().to_string();
        let has_current_pod = |machine: &Machine| {
            pods.iter().any(|pod| {
                let here = machine.name == *pod.spec.node_name && pod.owner("DaemonSet") == Some("kube-proxy");
                here && pod.metadata.labels.get("pod-template-generation") == Some(&generation)
            })
        };
        Ok(if machines.iter().all(has_current_pod) { DaemonSet::Current } else { DaemonSet::Rolling })
    }
}

fn describe_node(node: &Object, pods: &[Object]) -> Node {
    let name = &node.metadata.name;
    let pods: Vec<_> = pods.iter().filter(|pod| pod.spec.node_name == *name).collect();
    let named = |wanted: String| pods.iter().find(|pod| pod.metadata.name == wanted);
    let state_of = |pod: &Object, state: &str| {
        pod.status.container_statuses.first()?.state.get(state).map(|state| state.reason.clone())
    };
    let is_running =
        |component: &&str| named(format!("{component}-{name}")).is_some_and(|pod| state_of(pod, "running").is_some());
    let kube_proxy = pods.iter().find(|pod| pod.owner("DaemonSet") == Some("kube-proxy"));
    Node {
        ready: node.has_condition("Ready"),
        cordoned: node.spec.unschedulable,
        evictable_pods: pods.iter().filter(|pod| pod.is_evictable()).count(),
        missing_static_pod: ["kube-controller-manager", "kube-scheduler"]
            .into_iter()
            .find(|component| !is_running(component)),
        kube_proxy_trouble: match kube_proxy {
            Some(pod) if pod.is_in_service() => None,
            // The kubelet's reason alternates between ErrImagePull and ImagePullBackOff.
            Some(pod) if state_of(pod, "waiting").flatten().is_some_and(|reason| reason.contains("ImagePull")) => {
                Some("failing to pull its image".into())
            }
            _ => Some("not running".into()),
        },
        gate_pod: match named(gate_pod_name(name)) {
            Some(pod) if pod.status.phase == "Succeeded" => GatePod::Passed,
            Some(_) => GatePod::Trying,
            None => GatePod::Absent,
        },
    }
}
