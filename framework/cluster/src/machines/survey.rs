//! Asks the engine which machines there are. A tool can make or remove one without Rollcage.

use anyhow::Result;
use rollcage_engine::Found;

use super::MachineService;
use crate::existing::pool_of;
use crate::machine::Machine;

impl MachineService {
    /// Each machine with whether it runs. One that the engine no longer has is recorded as destroyed.
    pub async fn survey(&self) -> Result<Vec<(Machine, bool)>> {
        // In the midst of a creation or a destruction, the engine and the list may rightly differ.
        let at_rest = self.changing.try_write();
        let (listed, mut others) = (self.list(), self.network.engine.find(&self.network.label()).await?);
        let mut machines = Vec::new();
        for machine in listed {
            let found = others.extract_if(.., |found| found.name == machine.container.name()).next();
            match found {
                None if machine.has_booted && at_rest.is_ok() => {
                    if self.strike_off(&machine) {
                        self.inventory().give_up(machine.address);
                    }
                }
                found => machines.push((machine, found.is_some_and(|found| found.is_running))),
            }
        }
        // It has none of what is planted, so that the checks would fail on it, or pass it unseen.
        if let Some(stranger) = others.iter().find(|found| at_rest.is_ok() && self.is_node(found)) {
            self.recorder.fail(format!("{} is a node that this run did not prepare, and cannot judge", stranger.name));
        }
        Ok(machines)
    }

    fn is_node(&self, found: &Found) -> bool {
        let is_management = found.addresses.values().any(|address| *address == self.network.subnet.management());
        found.is_running && pool_of(found).is_some() && !is_management
    }
}
