//! The course of a creation: kind starts the nodes, Rollcage prepares them, and kind runs kubeadm.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use futures::future::try_join_all;
use include_dir::Dir;
use rollcage_core::history::Fact;
use rollcage_core::kind_config::KindConfig;
use rollcage_core::scenario::{Endpoint, Program, Scenario};
use rollcage_engine::wait::{until, within};
use serde_json::Value;

use crate::access::Access;
use crate::cluster::Cluster;
use crate::kind::launch::{Launch, NODE_LIMIT, START_LIMIT, await_start, tell_version};
use crate::kind::{KindVersion, config};
use crate::kind_names::{has_balancer, node_name};
use crate::kubeadm::{self, v1beta3};
use crate::machine::{Bootstrap, Machine, Template};
use crate::machines::MachineService;
use crate::origins::{Origin, Restorable};
use crate::{add_ons, objects};

const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";
/// The same in every kind cluster.
const KINDS_TOKEN: &str = "abcdef";

pub struct Kind(pub KindConfig);

#[async_trait]
impl Origin for Kind {
    async fn create(&self, service: &Arc<MachineService>, scenario: &Scenario, fixtures: &Dir<'_>) -> Result<Access> {
        let nodes = self.plan(service, scenario, fixtures).await?;
        let set_up = async {
            adopt(service, scenario, &nodes.machines).await?;
            let_kind_proceed(service, scenario, &nodes).await
        };
        tokio::try_join!(nodes.run_kind(scenario), set_up)?;

        let first = &nodes.machines[0];
        first
            .container
            .sh("kubeadm token delete \"$1\"", &[KINDS_TOKEN])
            .await
            .context("cannot delete kind's token")?;
        add_ons::install(service, first, scenario, fixtures).await?;
        Access::read(&service.network.engine, first).await
    }

    async fn complete(&self, cluster: Cluster, _: &Scenario) -> Result<Cluster> {
        let machines = cluster.machines.list();
        for (index, machine) in machines.iter().enumerate() {
            let mut template = template_of(machine, index == 0).await?;
            // kind takes the control plane's taint off a lone node, so that it runs pods.
            if machines.len() == 1 {
                let taints = template.taints.as_ref().map(objects::items).unwrap_or_default().iter();
                template.taints = Some(taints.filter(|taint| taint["key"] != CONTROL_PLANE).cloned().collect());
            }
            cluster.machines.inventory().add_template(machine.pool(), template);
        }
        Ok(cluster)
    }
}

#[async_trait]
impl Restorable for Kind {
    fn recipe(&self, service: &MachineService, scenario: &Scenario) -> Option<String> {
        // What is mounted from the host may have changed since.
        let is_closed = self.0.nodes.iter().all(|node| node.extra_mounts.is_empty());
        let kind = KindVersion::find(&service.images.path_with_kind).ok().filter(|_| is_closed)?;
        Some(format!("kind {} {:?}", kind.0, self.config(service, scenario, &kind)))
    }

    /// kind starts the nodes all the same, so that they have its labels and ports. It is stopped before it runs kubeadm.
    async fn boot(
        &self,
        service: &Arc<MachineService>,
        scenario: &Scenario,
        fixtures: &Dir<'_>,
        _: &Path,
    ) -> Result<()> {
        let nodes = self.plan(service, scenario, fixtures).await?;
        tokio::select! {
            failure = nodes.run_kind(scenario) => failure,
            adopted = adopt(service, scenario, &nodes.machines) => adopted,
        }
    }
}

/// The nodes that kind is about to start.
struct Nodes<'a> {
    machines: Vec<Machine>,
    image: String,
    launch: Launch<'a>,
}

impl Kind {
    fn config(&self, service: &MachineService, scenario: &Scenario, kind: &KindVersion) -> KindConfig {
        let (mode, api) = (scenario.cluster.kube_proxy, kind.kubeadm_api(&scenario.cluster));
        config::for_run(&self.0, &scenario.initial().machine, &service.site, mode, api)
    }

    async fn plan<'a>(
        &self,
        service: &'a MachineService,
        scenario: &Scenario,
        fixtures: &Dir<'_>,
    ) -> Result<Nodes<'a>> {
        let (spec, kind) = (scenario.initial(), KindVersion::find(&service.images.path_with_kind)?);
        service.recorder.record(Fact::Waiting { reason: format!("kind {} creates the cluster", kind.0) });
        let image =
            service.images.bootable(&service.network.engine, &service.network.run, &spec.machine.release).await?;
        let image = image.map_err(|cause| anyhow!("{cause}; pull or build it"))?;
        let config = self.config(service, scenario, &kind);
        let launch = Launch::new(service, service.network.run.network(), &config, fixtures)?;
        let mut machines = Vec::new();
        for machine_spec in spec.machines() {
            let mut machine = service.plan(machine_spec)?;
            (machine.container, machine.has_booted) =
                (service.network.engine.container(&service.network.run, &node_name(&machine.name)), true);
            launch.place_node(&machine, &image)?;
            machines.push(machine);
        }
        if has_balancer(&scenario.cluster) {
            let is_endpoint = scenario.cluster.endpoint == Endpoint::Proxy;
            launch.place_balancer(if is_endpoint {
                service.network.subnet.endpoint()
            } else {
                service.network.subnet.idle_balancer()
            })?;
        }
        Ok(Nodes { machines, image, launch })
    }
}

impl Nodes<'_> {
    async fn run_kind(&self, scenario: &Scenario) -> Result<()> {
        let config_file = scenario.folder.join(scenario.cluster.kind_config.as_deref().unwrap_or_default());
        let folder = config_file.parent().filter(|_| config_file.is_file()).unwrap_or(&scenario.folder);
        within(NODE_LIMIT * self.machines.len() as u32, self.launch.run(&self.image, folder)).await
    }
}

async fn adopt(service: &Arc<MachineService>, scenario: &Scenario, machines: &[Machine]) -> Result<()> {
    for machine in machines {
        await_start(machine).await?;
        service.enlist(machine.clone());
    }
    if let crate::endpoint::Endpoint::Proxy(proxy) = &service.endpoint {
        until(START_LIMIT, || proxy.backends()).await.context("the load balancer did not start")?;
    }
    try_join_all(machines.iter().map(async |machine| {
        prepare(service, scenario, machine).await.with_context(|| format!("cannot set up {}", machine.name))
    }))
    .await
    .map(drop)
}

async fn let_kind_proceed(service: &MachineService, scenario: &Scenario, nodes: &Nodes<'_>) -> Result<()> {
    let Nodes { machines, launch, .. } = nodes;
    service.pull_images(&machines[0]).await?;
    add_ons::publish_images(service, &machines[0], scenario).await?;
    launch.proceed()?;
    for machine in machines[1..].iter().filter(|machine| machine.has(Program::ApiServer)) {
        // kind may restart containerd under this, and the kubelet pulls whatever it does not get.
        let _ = service.pull_images(machine).await;
    }
    Ok(())
}

async fn prepare(service: &Arc<MachineService>, scenario: &Scenario, machine: &Machine) -> Result<()> {
    service.prepare(machine).await?;
    tell_version(machine).await?;
    let patches = machine.spec.patches.iter().flat_map(|patches| &patches.files);
    let bootstrap = Bootstrap {
        files: patches.map(|(name, text)| (format!("{}/{name}", kubeadm::PATCHES), text.clone())).collect(),
        commands: machine.spec.pre_kubeadm_commands.iter().map(ToString::to_string).collect(),
        on_failure: scenario.rollout.cloud_init,
    };
    service.bootstrap(machine, bootstrap).await?
}

async fn template_of(machine: &Machine, is_first: bool) -> Result<Template> {
    let documents: Vec<Value> = serde_saphyr::from_multiple(&machine.container.read("/kind/kubeadm.conf").await?)?;
    let kind = if is_first { "InitConfiguration" } else { "JoinConfiguration" };
    let document = documents.iter().find(|document| document["kind"] == kind).context("kind wrote no such document")?;
    let registration = &document["nodeRegistration"];
    let mut kubelet_args: BTreeMap<String, String> =
        serde_json::from_value(v1beta3::flags(&v1beta3::flag_list(&registration["kubeletExtraArgs"]).into()))?;
    kubelet_args.remove("provider-id");
    Ok(Template {
        binds: machine.container.binds().await?,
        containerd_config: Some(machine.container.read("/etc/containerd/config.toml").await?),
        kubelet_args,
        taints: registration.get("taints").cloned(),
    })
}
