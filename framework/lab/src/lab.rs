//! The surroundings of one run, and the cluster that an origin makes in them.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use rollcage_core::scenario;

use crate::access::Access;
use crate::endpoint::Endpoint;
use crate::engine::Engine;
use crate::holds::Holds;
use crate::images::ImageSet;
use crate::machines::{Inventory, Machines};
use crate::recorder::Recorder;
use crate::registry::Registry;
use crate::runs::Run;
use crate::subnet::Subnet;

pub struct Lab {
    pub engine: Engine,
    pub run: Arc<Run>,
    pub subnet: Subnet,
    pub recorder: Recorder,
    pub holds: Holds,
    pub registry: Registry,
    pub endpoint: Endpoint,
    pub machines: Arc<Machines>,
}

pub struct Cluster {
    pub lab: Arc<Lab>,
    pub access: Access,
}

impl Lab {
    /// Starts the network, the registry and the endpoint. Machines' logs will go to `logs`.
    pub async fn start(
        engine: Engine,
        run: Arc<Run>,
        images: Arc<ImageSet>,
        endpoint: scenario::Endpoint,
        recorder: Recorder,
        logs: PathBuf,
    ) -> Result<Self> {
        images.load(&engine).await?;
        let subnet = engine.create_network(&run).await?;
        let registry = Registry::start(&engine, &run, subnet.registry(), &images).await?;
        let endpoint = Endpoint::start(endpoint, &engine, &run, subnet, &images).await?;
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
            inventory: Mutex::new(Inventory::new(subnet)),
            changing: Default::default(),
        });
        Ok(Self { engine, run, subnet, recorder, holds, registry, endpoint, machines })
    }
}
