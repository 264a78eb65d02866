//! `machine`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FaultKind;

named_enum! {
    MachineAction {
        Destroy = "destroy",
        Restart = "restart",
        Pause = "pause",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MachineFault {
    pub action: MachineAction,
}

impl FaultKind for MachineFault {
    fn detail(&self) -> String {
        self.action.to_string()
    }

    fn lasts(&self) -> bool {
        self.action == MachineAction::Pause
    }
}
