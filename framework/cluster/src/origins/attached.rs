//! Takes up a kind cluster that the user has made. The way to remove each thing is written down before it is added.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use futures::future::try_join_all;
use include_dir::Dir;
use rollcage_core::history::Fact;
use rollcage_core::release::{Image, ImageSource, Release};
use rollcage_core::scenario::{Program, Scenario};
use rollcage_engine::journal::{Phase, Step};
use rollcage_engine::wait::within;
use rollcage_engine::{Archive, FOLLOWER};
use rollcage_images::REGISTRY_HOST;

use super::Origin;
use crate::access::{Access, Connections};
use crate::machine::{BootstrapState, Machine};
use crate::machines::MachineService;
use crate::objects::text;
use crate::{kubeadm, plants};

const LEAVE: &str = include_str!("../../scripts/leave.sh");
const IMAGES: &str = include_str!("../../scripts/images.sh");
const SCRIPTS: [&str; 4] = ["check-pod-network", "edit-api-server", "kubeadm", "report-software"];
const PLACES: &str = "/etc/rollcage /var/log/rollcage /var/log/earlier /run/versions /run/rollcage-*";
const MAKE_FOLDERS: &str =
    "mkdir -p /etc/rollcage/pre-kubeadm.d /etc/rollcage/pre-kubelet.d /var/log/rollcage /var/log/earlier/pods";
/// One that is cut short would leave the node half changed.
const AWAIT_KUBEADM: &str =
    r#"! pgrep -f '^([^ ]*/)?kubeadm ' >/dev/null || { echo "kubeadm is still at work" >&2; exit 1; }"#;
const PULL_LIMIT: Duration = Duration::from_secs(300);
const KUBEADMS_REPOSITORY: &str = "registry.k8s.io";

pub struct Attached;

#[async_trait]
impl Origin for Attached {
    async fn create(&self, service: &Arc<MachineService>, scenario: &Scenario, fixtures: &Dir<'_>) -> Result<Access> {
        let network = &service.network;
        let existing = network.existing.as_ref().context("the run is attached to no cluster")?;
        let ids = existing.nodes.iter().map(|node| (node.name.clone(), node.id.clone()));
        network.run.journal.cover(network.engine.host(), ids.collect());
        let mut machines = Vec::new();
        for node in &existing.nodes {
            let name = service.inventory().adopt(node.pool, &node.name);
            let spec = scenario.initial().pool(node.pool).0;
            let machine = Machine::new(name, node.address, network.engine.named(&node.name), spec);
            let (bootstrap, pod_range) = (BootstrapState::Done, node.pod_range.clone());
            machines.push(Machine { node: node.name.clone(), has_booted: true, bootstrap, pod_range, ..machine });
        }
        service.recorder.record(Fact::Waiting { reason: format!("preparing the nodes of {}", existing.name) });
        let release = &scenario.initial().machine.release;
        try_join_all(machines.iter().map(async |machine| {
            prepare(service, machine, release, fixtures)
                .await
                .with_context(|| format!("cannot prepare {}", machine.node))
        }))
        .await?;
        machines.iter().for_each(|machine| drop(service.enlist(machine.clone())));

        let access = Access::read(&network.engine, &machines[0]).await?;
        let stored = kubeadm::cluster_configuration(&access.api(machines[0].address, Connections::New)?).await?;
        for release in scenario.releases().iter().skip(1).filter(|release| service.images.node(release).is_some()) {
            service
                .recorder
                .record(Fact::Waiting { reason: format!("giving the nodes the images of {}", release.kubernetes) });
            try_join_all(
                machines.iter().map(|machine| provide(service, machine, release, text(&stored["imageRepository"]))),
            )
            .await?;
        }
        let note = |machine: &Machine, script| {
            network.run.journal.note(Phase::Objects, machine.container.name(), Step::script(script, &[]))
        };
        note(&machines[0], plants::REMOVE)?;
        machines.iter().try_for_each(|machine| note(machine, AWAIT_KUBEADM).map(drop))?;
        plants::install(&machines[0], network.subnet, scenario, fixtures).await?;
        Ok(access)
    }
}

async fn prepare(service: &MachineService, machine: &Machine, release: &Release, fixtures: &Dir<'_>) -> Result<()> {
    let (container, scripts) = (&machine.container, SCRIPTS.map(|name| format!("/usr/local/bin/{name}")));
    let places = format!("{PLACES} {}", scripts.join(" "));
    let before = container.sh(r#"find $1 2>/dev/null || :"#, &[&places]).await?;
    let note = |script, args: &[&str]| {
        service.network.run.journal.note(Phase::Files, container.name(), Step::script(script, args))
    };
    note(LEAVE, &[FOLLOWER, &places, &before])?;
    note(IMAGES, &["remove", &format!("{}:", service.network.subnet.registry())])?;

    let mut files = Archive::default();
    for path in scripts.iter().filter(|path| before.lines().all(|there| there != *path)) {
        files.add(
            path,
            0o755,
            fixtures.get_file(format!("images/root{path}")).context("a script is missing")?.contents(),
        );
    }
    container.upload("/", files).await?;
    container.sh(MAKE_FOLDERS, &[]).await?;
    for image in [Image::Canary, Image::Helper] {
        let name = service.images.reference(image, release);
        note(IMAGES, &["remove", &name])?;
        give(service, machine, "load", (image, release), &name).await?;
    }
    Ok(())
}

/// Under the names that kubeadm will ask for.
async fn provide(service: &MachineService, machine: &Machine, release: &Release, repository: &str) -> Result<()> {
    let runs = |image: &Image| Program::from_name(image.name()).is_none_or(|program| machine.has(program));
    for image in Image::STATIC_PODS.into_iter().chain([Image::KubeProxy, Image::CoreDns, Image::Pause]).filter(runs) {
        let folder = if image == Image::CoreDns && repository == KUBEADMS_REPOSITORY { "coredns/" } else { "" };
        let name = format!("{repository}/{folder}{image}:{}", service.images.tag(image, release));
        // No registry has the user's own build.
        let is_own = release.source != ImageSource::Packages && image.name().starts_with("kube-");
        let given = give(service, machine, if is_own { "load" } else { "provide" }, (image, release), &name).await;
        given.with_context(|| format!("cannot give {name} to {}", machine.node))?;
    }
    Ok(())
}

async fn give(
    service: &MachineService,
    machine: &Machine,
    verb: &str,
    (image, release): (Image, &Release),
    name: &str,
) -> Result<()> {
    let registry = format!("{}:5000", service.network.subnet.registry());
    let source = service.images.reference(image, release).replace(REGISTRY_HOST, &registry);
    within(PULL_LIMIT, machine.container.sh_unbounded(IMAGES, &[verb, &source, name])).await.map(drop)
}
