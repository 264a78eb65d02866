//! `webhooks`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FaultKind;
use crate::scenario::{Act, Effect, Part, Role};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Webhooks {}

impl FaultKind for Webhooks {
    fn effect(&self) -> Effect {
        Effect::new(Act::Refuse, &[Part::Webhook])
    }

    fn detail(&self) -> String {
        "cut off".into()
    }

    fn default_target(&self) -> Option<Role> {
        Some(Role::NewNodes)
    }
}
