//! `process` with `target: driver`: kills, stops or pauses the tool under test.

use anyhow::{Result, bail};
use async_trait::async_trait;
use rollcage_cluster::machine::Machine;
use rollcage_core::history::{DriverState, Fact, Victim, World};
use rollcage_core::scenario::ProcessAction;

use crate::fault::Fault;
use crate::injector::Injector;
use crate::managers;
use crate::undo::Undo;

pub struct DriverFault(pub ProcessAction);

#[async_trait]
impl Fault for DriverFault {
    async fn arm(&self, _: &Injector, machine: &Machine) -> Result<()> {
        bail!("it names no process on {}", machine.name)
    }

    async fn arm_on_driver(&self, injector: &Injector) -> Result<()> {
        if let Some(management) = &injector.cluster.management {
            return managers::strike(injector, &management.hosts().await, self.0).await;
        }
        let act = async {
            injector.levers.strike_driver(self.0);
            Ok(())
        };
        injector.strike(Victim::Driver, act, vec![Undo::ReleaseDriver(self.0)]).await
    }

    async fn sustain(&self, injector: &Injector) -> Result<()> {
        if self.0 != ProcessAction::Kill {
            injector.ended().await;
        }
        Ok(())
    }

    fn proof(&self, _: &Injector, fact: &Fact, _: &World) -> Option<String> {
        let state = if self.0 == ProcessAction::Pause { DriverState::Paused } else { DriverState::Killed };
        (*fact == Fact::Driver(state)).then(|| format!("the driver was {state}"))
    }
}
