//! `pause`: sets `spec.paused` in Cluster API's Cluster.

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use rollcage_cluster::machine::Machine;
use rollcage_core::history::Victim;
use rollcage_core::scenario::Pause;
use rollcage_engine::wait::Pause as _;

use crate::fault::Fault;
use crate::injector::Injector;
use crate::undo::Undo;

#[async_trait]
impl Fault for Pause {
    async fn arm(&self, _: &Injector, machine: &Machine) -> Result<()> {
        bail!("it cannot hit {}", machine.name)
    }

    async fn arm_on_driver(&self, injector: &Injector) -> Result<()> {
        let management = injector.cluster.management.clone().context("there is no Cluster to pause")?;
        injector.strike(Victim::Driver, management.set_paused(true), vec![Undo::ResumeCluster]).await?;
        injector.confirm_later(async move {
            let mut changes = management.changes();
            while management.check_paused().await.is_err() {
                changes.pause().await;
            }
            Ok("the controllers said that they had paused".into())
        });
        Ok(())
    }
}
