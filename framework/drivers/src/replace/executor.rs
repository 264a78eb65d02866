//! Takes one step. It decides nothing.

use std::time::Duration;

use anyhow::{Context, Result};
use k8s_openapi::api::apps::v1::{DaemonSet, Deployment};
use k8s_openapi::api::core::v1::{Node, Pod, Secret};
use kube::Api;
use kube::api::{DeleteParams, Patch, PatchParams};
use rollcage_cluster::NAMESPACE;
use rollcage_cluster::kubeadm::{self, Join};
use rollcage_core::release::Image;
use rollcage_core::scenario::Pool;
use serde_json::json;

use super::step::Step;
use super::{Reconciler, tag};
use crate::nodes::{self, unless_gone};

const DRAIN_LIMIT: Duration = Duration::from_secs(30);

pub(super) fn gate_pod_name(machine: &str) -> String {
    format!("gate-{machine}")
}

pub(super) fn token_secret_name(token: &str) -> String {
    format!("bootstrap-token-{}", token.split('.').next().unwrap_or_default())
}

fn apply_params() -> PatchParams {
    PatchParams::apply("rollcage").force()
}

impl Reconciler {
    pub(super) async fn execute(&self, step: &Step) -> Result<()> {
        let machines = &self.cluster.machines;
        match step {
            Step::UpdateConfig => {
                kubeadm::bind_kubelet_client(&self.api).await?;
                kubeadm::Update::to(&self.api, &self.goal.machine, &self.specs).await?.write(&self.api).await?
            }
            Step::CreateMachine => drop(machines.create(&self.goal.machine).await?),
            Step::CreateWorker => drop(machines.create(&self.goal.pool(Pool::Worker).0).await?),
            Step::IssueToken(name) => {
                let token = kubeadm::new_token();
                self.store_token(&token).await?;
                machines.tag(name, tag::TOKEN, &token);
            }
            // A running kubeadm knows only its own token, so one that is gone is issued again with the same value.
            Step::RenewToken(name) => self.store_token(&self.token_of(name)?).await?,
            Step::PullImages(name) => {
                machines.pull_images(&machines.get(name)?).await?;
                machines.tag(name, tag::PULLED, "");
            }
            Step::Join(name) => self.join(name)?,
            Step::RunGatePod(name) => self.run_gate_pod(name).await?,
            Step::Accept(name) => machines.tag(name, tag::PROVED, ""),
            Step::Retire(name) | Step::Discard { machine: name, .. } => machines.tag(name, tag::RETIRING, ""),
            Step::Drain(name) => nodes::drain(&self.api, name, DRAIN_LIMIT).await?,
            Step::MoveLeader { from, to_id, .. } => _ = self.etcd(from).await?.move_leader(to_id.0).await?,
            Step::Withdraw(name) => machines.withdraw(&machines.get(name)?).await?,
            Step::RemoveMember { id, through, .. } => drop(self.etcd(through).await?.member_remove(id.0).await?),
            Step::Destroy(name) => machines.destroy(name).await?,
            Step::DeleteNode(name) => self.delete_node(name).await?,
            Step::UpdateDns => {
                let patch = Patch::Strategic(self.image_patch(Image::CoreDns));
                Api::<Deployment>::namespaced(self.api.clone(), "kube-system")
                    .patch("coredns", &PatchParams::default(), &patch)
                    .await?;
            }
            Step::UpdateKubeProxy => self.update_kube_proxy().await?,
        }
        Ok(())
    }

    async fn etcd(&self, machine: &str) -> Result<etcd_client::Client> {
        self.cluster.access.etcd(self.cluster.machines.get(machine)?.address).await
    }

    fn token_of(&self, machine: &str) -> Result<String> {
        self.cluster.machines.get(machine)?.tags.remove(tag::TOKEN).context("it has no token")
    }

    async fn store_token(&self, token: &str) -> Result<()> {
        let manifest =
            kubeadm::token_secret(token, jiff::Timestamp::now() + self.rollout.bootstrap_token_ttl.duration())?;
        let secrets = Api::<Secret>::namespaced(self.api.clone(), "kube-system");
        secrets.patch(&token_secret_name(token), &apply_params(), &Patch::Apply(manifest)).await?;
        Ok(())
    }

    fn join(&self, name: &str) -> Result<()> {
        let (cluster, token) = (&self.cluster, self.token_of(name)?);
        let (machine, timeouts) =
            (cluster.machines.get(name)?, kubeadm::shortened_timeouts(self.rollout.node_startup_timeout()));
        let on_failure = self.rollout.cloud_init;
        let join = Join {
            access: &self.cluster.access,
            site: &cluster.machines.site,
            token: &token,
            timeouts: &timeouts,
            on_failure,
        };
        // Later surveys learn how it went from the machine.
        drop(cluster.machines.bootstrap(&machine, join.bootstrap(&machine)));
        Ok(())
    }

    async fn run_gate_pod(&self, name: &str) -> Result<()> {
        let service = self.cluster.subnet.canary_service();
        let script = format!("until timeout 1 wget -qO- http://{service}/hostname; do sleep 0.3; done");
        let image = self.image(Image::Canary);
        let manifest = json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": gate_pod_name(name)},
            "spec": {
                "nodeName": name,
                "restartPolicy": "OnFailure",
                "terminationGracePeriodSeconds": 0,
                "automountServiceAccountToken": false,
                "tolerations": [{"operator": "Exists"}],
                "containers": [{"name": "gate", "image": image, "command": ["/bin/busybox", "sh", "-c", script]}],
            },
        });
        let pods = Api::<Pod>::namespaced(self.api.clone(), NAMESPACE);
        pods.patch(&gate_pod_name(name), &apply_params(), &Patch::Apply(manifest)).await?;
        Ok(())
    }

    /// The Node goes last, so that a step cut short is planned again.
    async fn delete_node(&self, name: &str) -> Result<()> {
        let at_once = DeleteParams::default().grace_period(0);
        let pods = nodes::pods_on(&self.api, name).await?;
        for pod in pods.iter().filter(|pod| pod.owner("DaemonSet").is_none()) {
            unless_gone(nodes::api_of(&self.api, pod).delete(&pod.metadata.name, &at_once).await)?;
        }
        unless_gone(Api::<Node>::all(self.api.clone()).delete(name, &at_once).await)?;
        // While the Node stood, their DaemonSets would have made these again.
        for pod in pods.iter().filter(|pod| pod.owner("DaemonSet").is_some()) {
            unless_gone(nodes::api_of(&self.api, pod).delete(&pod.metadata.name, &at_once).await)?;
        }
        Ok(())
    }

    /// As the goal has it.
    pub(super) fn image(&self, image: Image) -> String {
        self.cluster.machines.images.reference(image, &self.goal.machine.release)
    }

    /// kubeadm names an add-on's container after its image.
    fn image_patch(&self, image: Image) -> serde_json::Value {
        json!({"spec": {"template": {"spec": {"containers": [{"name": image, "image": self.image(image)}]}}}})
    }

    async fn update_kube_proxy(&self) -> Result<()> {
        let patch = self.image_patch(Image::KubeProxy);
        let sets = Api::<DaemonSet>::namespaced(self.api.clone(), "kube-system");
        sets.patch("kube-proxy", &PatchParams::default(), &Patch::Strategic(patch)).await?;
        Ok(())
    }
}
