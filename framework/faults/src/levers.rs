//! What faults can act on outside the cluster.

use std::sync::Arc;

use rollcage_core::scenario::ProcessAction;
use rollcage_images::registry::Registry;
use rollcage_recorder::{DriverSwitch, Orders};

#[derive(Clone)]
pub struct Levers {
    pub registry: Arc<Registry>,
    pub driver: DriverSwitch,
}

fn counter(action: ProcessAction, orders: &mut Orders) -> &mut u32 {
    match action {
        ProcessAction::Kill => &mut orders.kills,
        ProcessAction::Stop => &mut orders.stops,
        ProcessAction::Pause => &mut orders.pauses,
    }
}

impl Levers {
    pub(crate) fn strike_driver(&self, action: ProcessAction) {
        self.driver.order(|orders| *counter(action, orders) += 1);
    }

    /// The driver's restart has used up a kill.
    pub(crate) fn release_driver(&self, action: ProcessAction) {
        self.driver.order(|orders| *counter(action, orders) -= u32::from(action != ProcessAction::Kill));
    }
}
