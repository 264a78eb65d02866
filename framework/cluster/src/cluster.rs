//! A running cluster, whichever origin has made it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::{AsyncBufReadExt, TryStreamExt};
use rollcage_core::history::World;
use rollcage_core::scenario::Program;
use rollcage_core::secrets;
use rollcage_engine::wait::within;
use rollcage_recorder::{Holds, Recorder};
use serde_json::Value;

use crate::access::{Access, Connections};
use crate::endpoint::Endpoint;
use crate::machine::Machine;
use crate::machines::MachineService;
use crate::management::Management;
use crate::objects;
use crate::secrets::{LIMIT, learn_from};
use crate::subnet::Subnet;

const SECRETS: &str = "/api/v1/secrets";

pub struct Cluster {
    pub machines: Arc<MachineService>,
    pub subnet: Subnet,
    pub endpoint: Endpoint,
    pub access: Access,

    /// Only under Cluster API.
    pub management: Option<Arc<Management>>,
    pub recorder: Recorder,
    pub holds: Holds,
}

impl Cluster {
    pub fn new(machines: Arc<MachineService>, access: Access) -> Self {
        Self {
            subnet: machines.network.subnet,
            endpoint: machines.endpoint.clone(),
            recorder: machines.recorder.clone(),
            holds: machines.holds.clone(),
            machines,
            access,

            management: None,
        }
    }

    /// The machines that should run a program, oldest first. One that has been reset is no longer among them.
    pub fn members_with(&self, program: Program) -> Vec<Machine> {
        let is_in = |machine: &Machine| self.recorder.world(|world| world.live().any(|view| view.name == machine.name));
        self.machines.with(program).into_iter().filter(is_in).collect()
    }

    /// The newest control plane whose API server answered the observer's last probe. It is the least likely to be retired.
    pub fn serving_machine(&self) -> Result<Machine> {
        let newest = |world: &World| world.live().rev().find(|view| view.serving).map(|view| view.name.clone());
        self.machines.get(&self.recorder.world(newest).context("no API server serves")?)
    }

    pub fn serving_client(&self) -> Result<kube::Client> {
        self.access.api(self.serving_machine()?.address, Connections::Reused)
    }

    /// Takes in all that there is just now. What cannot be reached, no tool can print either.
    pub async fn learn_secrets(&self) {
        let machines = self.machines.list();
        let of_api = async {
            let list: Value = within(LIMIT, objects::get(&self.serving_client()?, SECRETS)).await?;
            list["items"].as_array().into_iter().flatten().for_each(secrets::learn_secret_object);
            anyhow::Ok(())
        };
        let _ = tokio::join!(of_api, futures::future::join_all(machines.iter().map(learn_from)));
    }

    /// Takes in every Secret, however briefly it exists, for as long as one API server lets it watch.
    pub async fn watch_secrets(&self) -> Result<()> {
        // The server's end of a connection that is cut off in silence would never close it.
        let request = http::Request::get(format!("{SECRETS}?watch=1&timeoutSeconds=30")).body(Vec::new())?;
        let mut lines = Box::pin(self.serving_client()?.request_stream(request).await?.lines());
        loop {
            let line = within(Duration::from_secs(31), lines.try_next()).await?.context("the watch has ended")?;
            secrets::learn_secret_object(&serde_json::from_str::<Value>(&line)?["object"]);
        }
    }
}
