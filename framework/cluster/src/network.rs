//! A run's network on the engine, where all of its containers go.

use std::sync::Arc;

use anyhow::{Context, Result};
use rollcage_core::history::Fact;
use rollcage_core::scenario::Scenario;
use rollcage_engine::{Engine, Run};
use rollcage_images::ImageSet;
use rollcage_recorder::Recorder;

use crate::subnet::{POOLS, Subnet};

pub struct Network {
    pub engine: Engine,
    pub run: Arc<Run>,
    pub subnet: Subnet,
    pub has_cgroup_v2: bool,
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
        let has_cgroup_v2 =
            engine.check_fitness().await?.cgroup_version.is_some_and(|version| version.to_string() == "2");
        Ok(Self { engine, run, subnet, has_cgroup_v2 })
    }
}
