//! Installs the user's own images and manifests in a new cluster, beside what Rollcage plants.

use anyhow::{Context, Result};
use include_dir::Dir;
use rollcage_core::history::Fact;
use rollcage_core::scenario::{Program, Scenario, Size};
use rollcage_engine::Archive;
use rollcage_engine::host::private_folder;

use crate::access::Access;
use crate::machine::Machine;
use crate::machines::MachineService;
use crate::objects::Object;
use crate::{objects, plants};

/// A bundle of CustomResourceDefinitions takes a while.
const APPLY_LIMIT: std::time::Duration = std::time::Duration::from_secs(300);
/// Well under etcd's limit for one request.
const BALLAST_VALUE: u64 = 512 << 10;
const STAGE: &str = "/var/lib/containerd/add-on";

/// `machine` is a control plane whose API server runs.
pub async fn install(
    service: &MachineService,
    machine: &Machine,
    scenario: &Scenario,
    fixtures: &Dir<'_>,
) -> Result<()> {
    plants::install(machine, service.network.subnet, scenario, fixtures).await?;
    // Server-side, since a large definition does not fit in the annotation that kubectl would keep.
    // A pod is refused until the controller manager has given its namespace a service account.
    let apply = r#"
        kubectl() { command kubectl --kubeconfig /etc/kubernetes/admin.conf "$@"; }
        until refusal=$(kubectl apply --server-side --force-conflicts --filename "$1" 2>&1 >/dev/null); do
          case $refusal in *'serviceaccount "default" not found'*) sleep 0.3 ;; *) echo "$refusal" >&2; exit 1 ;; esac
        done
        ! grep -q CustomResourceDefinition "$1" || kubectl wait --for condition=Established crd --all"#;
    for (path, text) in scenario.manifests() {
        let mut file = Archive::default();
        file.add(STAGE, 0o600, text.clone());
        machine.container.upload("/", file).await?;
        rollcage_engine::wait::within(APPLY_LIMIT, machine.container.sh_unbounded(apply, &[STAGE]))
            .await
            .with_context(|| format!("cluster.manifests: cannot apply {path}"))?;
    }
    Ok(())
}

/// Comes before kubeadm, since a static pod such as the endpoint's agent may need one of them.
pub async fn publish_images(service: &MachineService, machine: &Machine, scenario: &Scenario) -> Result<()> {
    for name in &scenario.cluster.images {
        service.recorder.record(Fact::Waiting { reason: format!("copying {name} to the run's registry") });
        publish(service, machine, name).await.with_context(|| format!("cluster.images: cannot copy {name}"))?;
    }
    Ok(())
}

/// CoreDNS's pods both start on the first node. kubeadm's manual has them spread once there are more.
///
/// Under Cluster API the webhook's are spread too, since each round that a drain needs for them takes 20 s.
pub async fn spread(api: &kube::Client, has_managers: bool) -> Result<()> {
    let (pods, nodes) = (objects::pods(api).await?, objects::nodes(api).await?);
    let is_dns = |pod: &Object| pod.metadata.labels.get("k8s-app").is_some_and(|app| app == "kube-dns");
    let is_webhook = |pod: &Object| has_managers && pod.is_planted("webhook");
    for is_of_pair in [&is_dns as &(dyn Fn(&Object) -> bool + Sync), &is_webhook] {
        let pair = Vec::from_iter(pods.iter().filter(|pod| is_of_pair(pod)));
        if let [first, Object { metadata, spec, .. }] = pair[..]
            && first.spec.node_name == spec.node_name
            && nodes.len() > 1
        {
            objects::delete(api, &format!("/api/v1/namespaces/{}/pods/{}", metadata.namespace, metadata.name)).await?;
        }
    }
    Ok(())
}

/// The engine may have no way to the registry, so a machine's containerd does the pushing.
async fn publish(service: &MachineService, machine: &Machine, name: &str) -> Result<()> {
    let folder = private_folder(&service.network.run.id)?;
    let saved = folder.path().join("image.tar");
    service.network.engine.save_image(name, &saved).await?;
    let mut file = Archive::default();
    file.add_file(STAGE, 0o600, saved);
    machine.container.upload("/", file).await?;
    machine.container.sh_unbounded(r#"publish-images import "$1"; rm "$1""#, &[STAGE]).await.map(drop)
}

/// The keys lie outside /registry, so that they weigh on etcd and not on the API servers.
pub(crate) async fn plant_data(access: &Access, service: &MachineService, Size(bytes): Size) -> Result<()> {
    let mut etcd = access.etcd(service.with(Program::Etcd).first().context("no machine runs etcd")?.address).await?;
    for offset in (0..bytes).step_by(BALLAST_VALUE as usize) {
        let value = vec![b'x'; BALLAST_VALUE.min(bytes - offset) as usize];
        etcd.put(format!("/rollcage/ballast/{offset}"), value, None).await.context("cannot plant `etcdData`")?;
    }
    Ok(())
}
