//! A run's network on the engine, where all of its containers go.

use std::sync::Arc;

use anyhow::{Context, Result};
use rollcage_core::history::Fact;
use rollcage_core::scenario::Scenario;
use rollcage_engine::{Container, Engine, Run};
use rollcage_images::ImageSet;
use rollcage_recorder::Recorder;

use crate::existing::Existing;
use crate::subnet::{POOLS, Subnet};

pub struct Network {
    pub engine: Engine,
    pub run: Arc<Run>,
    pub subnet: Subnet,
    pub has_cgroup_v2: bool,
    /// The user's cluster, if the run is attached to one. It has a network of its own.
    pub existing: Option<Existing>,
}

impl Network {
    /// Takes a free subnet, and starts a relay if this host has no route to it.
    pub async fn create(
        engine: Engine,
        run: Arc<Run>,
        scenario: &Scenario,
        images: &ImageSet,
        recorder: &Recorder,
    ) -> Result<Self> {
        let pool = Vec::from_iter(Subnet::pool_for(scenario));
        let ranges = Vec::from_iter(pool.iter().map(|subnet| subnet.range()));
        let taken = engine.create_network(&run, &ranges, pool.iter().all(|subnet| subnet.is_internal())).await?;
        let subnet = pool.into_iter().find(|subnet| Some(subnet.range()) == taken).with_context(|| {
            let [first, second] = POOLS;
            format!("a network or a route has every subnet of {first} and {second}; `rollcage clean` frees those of dead runs")
        })?;
        let engine = engine.reaching(&run, subnet.relay(), images.tools(), recorder).await?;
        if engine.is_relayed() {
            let text = "this host has no route to the containers, so its requests go through a relay".into();
            recorder.record(Fact::Remark { text });
        }
        let has_cgroup_v2 = rollcage_engine::has_cgroup_v2(&engine.check_fitness().await?);
        Ok(Self { engine, run, subnet, has_cgroup_v2, existing: None })
    }

    /// Lets this host and the run's registry reach the user's cluster.
    pub async fn attach(&mut self, existing: Existing, registry: &Container) -> Result<()> {
        if self.engine.is_relayed() {
            self.engine.connect_to(&self.run, &self.run.container("relay"), &existing.network).await?;
        }
        self.subnet = self.subnet.with_first_service(existing.first_service);
        self.subnet.outside_registry =
            Some(self.engine.connect_to(&self.run, registry.name(), &existing.network).await?);
        (self.subnet.outside_endpoint, self.existing) = (Some(existing.endpoint), Some(existing));
        Ok(())
    }

    /// Selects the machines in the engine.
    pub fn label(&self) -> String {
        self.existing.as_ref().map_or(self.run.selector(), Existing::label)
    }
}
