//! The course of a creation: kind starts the nodes, Rollcage prepares them, and kind runs kubeadm.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures::future::try_join_all;
use include_dir::Dir;
use rollcage_core::history::Fact;
use rollcage_core::kind_config::KindConfig;
use rollcage_core::scenario::{Endpoint, Scenario};
use serde_json::Value;

use super::launch::{self, Launch};
use super::{config, has_balancer, node_name};
use crate::access::{Access, Connections};
use crate::engine::Archive;
use crate::kubeadm::{self, Inherited};
use crate::machines::{Bootstrap, Machine, Template};
use crate::wait::{until, within};
use crate::{Cluster, Lab, add_ons, objects};

const START_LIMIT: Duration = Duration::from_secs(120);
const NODE_LIMIT: Duration = Duration::from_secs(330);
/// The same in every kind cluster.
const KINDS_TOKEN: &str = "abcdef";

pub async fn create_cluster(
    lab: Arc<Lab>,
    scenario: &Scenario,
    users: &KindConfig,
    fixtures: &Dir<'_>,
) -> Result<Cluster> {
    let spec = scenario.initial();
    lab.recorder.record(Fact::Waiting { reason: format!("kind {} creates the cluster", launch::version()?) });
    let image = lab.machines.images.bootable(&lab.engine, &lab.run, &spec.machine.release).await?;
    let image = image.map_err(|cause| anyhow!("{cause}; pull or build it"))?;
    let launch = Launch::new(&lab, &config::for_run(users, &spec.machine, lab.subnet), fixtures)?;

    let mut machines = Vec::new();
    for (machine_spec, count) in [spec.pool(false), spec.pool(true)] {
        for _ in 0..count {
            let mut machine = lab.machines.plan(machine_spec.clone())?;
            (machine.container, machine.has_booted) = (lab.engine.container(&lab.run, &node_name(&machine.name)), true);
            launch.place_node(&machine, &image)?;
            machines.push(machine);
        }
    }
    if has_balancer(&scenario.cluster) {
        let is_endpoint = scenario.cluster.endpoint == Endpoint::Proxy;
        launch.place_balancer(if is_endpoint { lab.subnet.endpoint() } else { lab.subnet.idle_balancer() })?;
    }
    let config_file = scenario.folder.join(scenario.cluster.kind_config.as_deref().unwrap_or_default());
    let folder = config_file.parent().filter(|_| config_file.is_file()).unwrap_or(&scenario.folder);
    let creation = within(NODE_LIMIT * machines.len() as u32, launch.run(&image, folder));
    tokio::try_join!(creation, adopt(&lab, scenario, &machines, &launch))?;

    let first = &machines[0];
    first.container.sh("kubeadm token delete \"$1\"", &[KINDS_TOKEN]).await.context("cannot delete kind's token")?;
    add_ons::install(&lab, first, scenario, fixtures).await?;
    for machine in &machines {
        let template = template_of(machine, machine.name == first.name).await?;
        lab.machines.inventory().add_template(machine.spec.worker, template);
    }
    let access = Access::read(&lab.engine, first).await?;
    let api = access.api(first.address, Connections::New)?;
    // kind's version of the file has no field for this, and kubeadm would look for CoreDNS in every later step.
    if spec.machine.release.kubernetes.minor >= 31 {
        objects::change_cluster_configuration(&api, |stored| stored["dns"]["disabled"] = true.into()).await?;
    }
    let inherited = Inherited::beyond(&spec.machine, &objects::cluster_configuration(&api).await?);
    if let Some(size) = scenario.cluster.etcd_data {
        kubeadm::plant_data(&access, first, size).await?;
    }
    drop(launch);
    Ok(Cluster { lab, access, inherited })
}

async fn adopt(lab: &Lab, scenario: &Scenario, machines: &[Machine], launch: &Launch<'_>) -> Result<()> {
    for machine in machines {
        let runs =
            || async { (machine.container.state().await? == "running").then_some(()).context("kind did not start it") };
        until(START_LIMIT, runs).await.with_context(|| format!("{} did not boot", machine.name))?;
        lab.machines.enlist(machine.clone());
    }
    try_join_all(machines.iter().map(async |machine| {
        prepare(lab, scenario, machine).await.with_context(|| format!("cannot set up {}", machine.name))
    }))
    .await?;
    lab.machines.pull_images(&machines[0]).await?;
    launch.release()?;
    for machine in machines[1..].iter().filter(|machine| !machine.spec.worker) {
        // kind may restart containerd under this, and the kubelet pulls whatever it does not get.
        let _ = lab.machines.pull_images(machine).await;
    }
    Ok(())
}

async fn prepare(lab: &Lab, scenario: &Scenario, machine: &Machine) -> Result<()> {
    lab.machines.prepare(machine).await?;
    let mut version = Archive::default();
    version.add("kind/version", 0o644, format!("v{}", machine.spec.release.kubernetes));
    machine.container.upload("/", version).await?;
    let patches = machine.spec.patches.iter().flat_map(|patches| &patches.files);
    let bootstrap = Bootstrap {
        files: patches.map(|(name, text)| (format!("{}/{name}", kubeadm::PATCHES), text.clone())).collect(),
        commands: machine.spec.pre_kubeadm_commands.iter().map(ToString::to_string).collect(),
        on_failure: scenario.rollout.cloud_init,
    };
    lab.machines.bootstrap(machine, bootstrap).await?
}

async fn template_of(machine: &Machine, is_first: bool) -> Result<Template> {
    let documents: Vec<Value> = serde_saphyr::from_multiple(&machine.container.read("/kind/kubeadm.conf").await?)?;
    let kind = if is_first { "InitConfiguration" } else { "JoinConfiguration" };
    let document = documents.iter().find(|document| document["kind"] == kind).context("kind wrote no such document")?;
    let registration = &document["nodeRegistration"];
    let mut kubelet_args: BTreeMap<String, String> = serde_json::from_value(registration["kubeletExtraArgs"].clone())?;
    kubelet_args.remove("provider-id");
    Ok(Template {
        binds: machine.container.binds().await?,
        containerd_config: Some(machine.container.read("/etc/containerd/config.toml").await?),
        kubelet_args,
        taints: registration.get("taints").cloned(),
    })
}
