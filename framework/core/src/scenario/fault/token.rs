//! `token`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FaultKind, FaultReview};
use crate::scenario::{Act, Effect, Part, Role};

named_enum! {
    TokenAction {
        Expire = "expire",
        Delete = "delete",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Token {
    pub action: TokenAction,
}

impl FaultKind for Token {
    fn effect(&self) -> Effect {
        Effect::new(Act::Refuse, &[Part::Token])
    }

    fn detail(&self) -> String {
        self.action.to_string()
    }

    fn default_target(&self) -> Option<Role> {
        Some(Role::NewNodes)
    }

    fn lasts(&self) -> bool {
        false
    }

    fn review(&self, review: &mut FaultReview<'_, '_>) {
        let joins = review.target.is(Role::NewNode) || review.target.is(Role::NewNodes);
        review.require_of_target(joins, "only a joining machine has a token; use `new-node` or `new-nodes`");
        let has_joins = review.scenario().adds_machines();
        review.require(has_joins, "", "no machine joins in an upgrade in place");
    }
}
