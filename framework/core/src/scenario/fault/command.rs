//! `command`: a fault of the user's own, as three shell scripts for a machine.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Act, Effect, FaultKind, FaultReview};
use crate::text::Text;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommandFault {
    pub run: Text,
    /// Exits 0 once the fault has taken effect, and not before.
    pub proof: Text,
    pub undo: Text,
}

impl FaultKind for CommandFault {
    /// It may have done anything, so like a setting it excuses only harm that was seen, and that lasted as it did.
    fn effect(&self) -> Effect {
        Effect::on_whole_machine(Act::Misconfigure)
    }

    fn detail(&self) -> String {
        format!("{:.60}", crate::secrets::redact(self.run.trim()).lines().next().unwrap_or_default())
    }

    fn review(&self, review: &mut FaultReview<'_, '_>) {
        for (field, script) in [("run", &self.run), ("proof", &self.proof), ("undo", &self.undo)] {
            review.require(!script.trim().is_empty(), field, "the command is empty");
        }
    }
}
