//! Takes one step. It decides nothing.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::apps::v1::DaemonSet;
use k8s_openapi::api::core::v1::{ConfigMap, Node, Pod, Secret};
use kube::Api;
use kube::api::{DeleteParams, EvictParams, Patch, PatchParams};
use rollcage_core::release::Image;
use rollcage_lab::kubeadm::{self, Join};
use rollcage_lab::objects::{self, Object};
use rollcage_lab::wait::until_every;
use rollcage_lab::{CANARY_SERVICE, NAMESPACE, images};
use serde_json::{Value, json};

use super::step::Step;
use super::{Workbench, tag};

const DRAIN_LIMIT: Duration = Duration::from_secs(30);
const EVICTION_PERIOD: Duration = Duration::from_millis(500);

pub(super) fn gate_pod_name(machine: &str) -> String {
    format!("gate-{machine}")
}

pub(super) fn token_secret_name(token: &str) -> String {
    format!("bootstrap-token-{}", token.split('.').next().unwrap_or_default())
}

fn apply_params() -> PatchParams {
    PatchParams::apply("rollcage").force()
}

impl Workbench {
    pub(super) async fn execute(&self, step: &Step) -> Result<()> {
        let machines = &self.cluster.lab.machines;
        match step {
            Step::UpdateConfig => self.update_config().await?,
            Step::CreateMachine => drop(machines.create(&self.goal.machine).await?),
            Step::CreateWorker => drop(machines.create(&self.goal.worker()).await?),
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
            Step::Drain(name) => self.drain(name).await?,
            Step::MoveLeader { from, to_id, .. } => _ = self.etcd(from).await?.move_leader(*to_id).await?,
            Step::Withdraw(name) => machines.withdraw(&machines.get(name)?).await?,
            Step::RemoveMember { id, through, .. } => drop(self.etcd(through).await?.member_remove(*id).await?),
            Step::Destroy(name) => machines.destroy(name).await?,
            Step::DeleteNode(name) => self.delete_node(name).await?,
            Step::UpdateKubeProxy => self.update_kube_proxy().await?,
        }
        Ok(())
    }

    async fn etcd(&self, machine: &str) -> Result<etcd_client::Client> {
        self.cluster.access.etcd(self.cluster.lab.machines.get(machine)?.address).await
    }

    fn token_of(&self, machine: &str) -> Result<String> {
        self.cluster.lab.machines.get(machine)?.tags.remove(tag::TOKEN).context("it has no token")
    }

    async fn update_config(&self) -> Result<()> {
        let mut configuration = objects::cluster_configuration(&self.api).await?;
        kubeadm::apply_spec(&mut configuration, &self.goal.machine);
        let patch = Patch::Merge(json!({"data": {"ClusterConfiguration": format!("{configuration:#}")}}));
        let maps = Api::<ConfigMap>::namespaced(self.api.clone(), "kube-system");
        maps.patch("kubeadm-config", &PatchParams::default(), &patch).await?;
        Ok(())
    }

    async fn store_token(&self, token: &str) -> Result<()> {
        let (id, secret) = token.split_once('.').context("the token is malformed")?;
        let expiry = jiff::Timestamp::now() + self.rollout.bootstrap_token_ttl.duration();
        let manifest = json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": token_secret_name(token)},
            "type": "bootstrap.kubernetes.io/token",
            "stringData": {
                "token-id": id,
                "token-secret": secret,
                "expiration": format!("{expiry:.3}"),
                "usage-bootstrap-authentication": "true",
                "usage-bootstrap-signing": "true",
                "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
            },
        });
        let secrets = Api::<Secret>::namespaced(self.api.clone(), "kube-system");
        secrets.patch(&token_secret_name(token), &apply_params(), &Patch::Apply(manifest)).await?;
        Ok(())
    }

    fn join(&self, name: &str) -> Result<()> {
        let (lab, token) = (&self.cluster.lab, self.token_of(name)?);
        let (machine, timeouts) =
            (lab.machines.get(name)?, kubeadm::shortened_timeouts(self.rollout.node_startup_timeout()));
        let on_failure = self.rollout.cloud_init;
        let join =
            Join { access: &self.cluster.access, subnet: lab.subnet, token: &token, timeouts: &timeouts, on_failure };
        // Later surveys learn how it went from the machine.
        drop(lab.machines.bootstrap(&machine, join.bootstrap(&machine)));
        Ok(())
    }

    async fn run_gate_pod(&self, name: &str) -> Result<()> {
        let script = format!("until timeout 1 wget -qO- http://{CANARY_SERVICE}/hostname; do sleep 0.3; done");
        let image = images::reference(Image::Canary, &self.goal.machine.release);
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

    async fn pods_on(&self, node: &str) -> Result<Vec<Object>> {
        Ok(objects::pods(&self.api).await?.into_iter().filter(|pod| pod.spec.node_name == node).collect())
    }

    fn api_of(&self, pod: &Object) -> Api<Pod> {
        Api::namespaced(self.api.clone(), &pod.metadata.namespace)
    }

    async fn drain(&self, name: &str) -> Result<()> {
        let cordon: Patch<Value> = Patch::Merge(json!({"spec": {"unschedulable": true}}));
        Api::<Node>::all(self.api.clone()).patch(name, &PatchParams::default(), &cordon).await?;
        let evict = || async {
            let pods: Vec<_> = self.pods_on(name).await?.into_iter().filter(Object::is_evictable).collect();
            // A disruption budget refuses an eviction until another pod has taken over. That holds up no other.
            let mut refusal = Ok(());
            for pod in pods.iter().filter(|pod| pod.metadata.deletion_timestamp.is_none()) {
                let eviction = unless_gone(self.api_of(pod).evict(&pod.metadata.name, &EvictParams::default()).await);
                refusal = refusal.and(eviction.with_context(|| format!("cannot evict {}", pod.metadata.name)));
            }
            refusal?;
            ensure!(pods.is_empty(), "{} pods are still there", pods.len());
            Ok(())
        };
        until_every(EVICTION_PERIOD, DRAIN_LIMIT, evict).await
    }

    /// The Node goes last, so that a step cut short is planned again.
    async fn delete_node(&self, name: &str) -> Result<()> {
        let at_once = DeleteParams::default().grace_period(0);
        let pods = self.pods_on(name).await?;
        for pod in pods.iter().filter(|pod| pod.owner("DaemonSet").is_none()) {
            unless_gone(self.api_of(pod).delete(&pod.metadata.name, &at_once).await)?;
        }
        unless_gone(Api::<Node>::all(self.api.clone()).delete(name, &at_once).await)?;
        // While the Node stood, their DaemonSets would have made these again.
        for pod in pods.iter().filter(|pod| pod.owner("DaemonSet").is_some()) {
            unless_gone(self.api_of(pod).delete(&pod.metadata.name, &at_once).await)?;
        }
        Ok(())
    }

    async fn update_kube_proxy(&self) -> Result<()> {
        let image = images::reference(Image::KubeProxy, &self.goal.machine.release);
        let patch = json!({"spec": {"template": {"spec": {"containers": [{"name": "kube-proxy", "image": image}]}}}});
        let sets = Api::<DaemonSet>::namespaced(self.api.clone(), "kube-system");
        sets.patch("kube-proxy", &PatchParams::default(), &Patch::Strategic(patch)).await?;
        Ok(())
    }
}

fn unless_gone<T>(deletion: kube::Result<T>) -> kube::Result<()> {
    match deletion {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
        other => other.map(drop),
    }
}
