//! The surroundings of one run, and the cluster that an origin makes in them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use futures::future::OptionFuture;
use include_dir::Dir;
use rollcage_core::history::{Fact, World};
use rollcage_core::scenario::Scenario;

use crate::access::{Access, Connections};
use crate::driver_switch::DriverSwitch;
use crate::endpoint::Endpoint;
use crate::engine::Engine;
use crate::holds::Holds;
use crate::images::ImageSet;
use crate::kubeadm::Inherited;
use crate::machines::{Inventory, Machines};
use crate::management::Management;
use crate::recorder::Recorder;
use crate::registry::Registry;
use crate::runs::Run;
use crate::snapshots::Snapshots;
use crate::subnet::Subnet;

pub struct Lab {
    pub engine: Engine,
    pub run: Arc<Run>,
    pub subnet: Subnet,
    pub recorder: Recorder,
    pub holds: Holds,
    pub driver: DriverSwitch,
    pub registry: Registry,
    pub endpoint: Endpoint,
    pub machines: Arc<Machines>,
    /// Only with the `cluster-api` driver.
    pub management: Option<Management>,
    /// Absent unless the cluster may come from the cache.
    pub snapshots: Option<Snapshots>,
}

pub struct Cluster {
    pub lab: Arc<Lab>,
    pub access: Access,
    pub inherited: Inherited,
}

impl Cluster {
    /// A client for the newest API server that answered the observer's last probe. It is the least likely to be retired.
    pub fn serving_client(&self) -> Result<kube::Client> {
        let newest = |world: &World| world.live().rev().find(|view| view.serving).map(|view| view.address);
        self.access.api(self.lab.recorder.world(newest).context("no API server serves")?, Connections::Reused)
    }
}

impl Lab {
    /// Starts the network, the registry, the endpoint and any management plane. Machines' logs will go to `logs`.
    pub async fn start(
        engine: Engine,
        run: Arc<Run>,
        images: Arc<ImageSet>,
        scenario: &Scenario,
        fixtures: &Dir<'_>,
        recorder: Recorder,
        logs: PathBuf,
    ) -> Result<Self> {
        images.load(&engine).await?;
        for name in &scenario.cluster.images {
            ensure!(engine.has_image(name).await?, "cluster.images: the engine has no image {name}; pull or build it");
        }
        let subnet = engine.create_network(&run, Subnet::pool_for(&scenario.cluster)).await?;
        let engine = engine.reaching(&run, subnet, images.tools(), &recorder).await?;
        if engine.is_relayed() {
            let text = "this host has no route to the containers, so its requests go through a relay".into();
            recorder.record(Fact::Remark { text });
        }
        let registry = Registry::start(&engine, &run, subnet.registry(), &images).await?;
        let endpoint = Endpoint::start(scenario, fixtures, &engine, &run, subnet, &images).await?;
        let token_ttl = scenario.rollout.bootstrap_token_ttl;
        let management = images.managers().map(|image| Management::start(&engine, &run, subnet, image, token_ttl));
        let management = OptionFuture::from(management).await.transpose()?;
        let holds = Holds::new(recorder.clone());
        let machines = Arc::new(Machines {
            engine: engine.clone(),
            run: run.clone(),
            subnet,
            images,
            endpoint: endpoint.clone(),
            recorder: recorder.clone(),
            holds: holds.clone(),
            logs,
            inventory: Mutex::new(Inventory::new(subnet, scenario.cluster.reuse_addresses)),
            changing: Default::default(),
        });
        let driver = DriverSwitch::new(recorder.clone());
        Ok(Self {
            engine,
            run,
            subnet,
            recorder,
            holds,
            driver,
            registry,
            endpoint,
            machines,
            management,
            snapshots: None,
        })
    }

    pub fn logs(&self) -> &Path {
        &self.machines.logs
    }

    pub async fn save_logs(&self) {
        self.machines.save_logs().await;
        if let Some(management) = &self.management {
            management.save_logs(self.logs()).await;
        }
    }
}
