//! `pause`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FaultKind, FaultReview};
use crate::scenario::{Act, Effect, Part, Role, Rollout};

/// The first Cluster API whose controllers say that they have paused.
const REPORTS_PAUSE: u16 = 9;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pause {}

impl FaultKind for Pause {
    fn effect(&self) -> Effect {
        Effect::new(Act::Suspend, &[Part::Driver])
    }

    fn detail(&self) -> String {
        "the Cluster".into()
    }

    fn default_target(&self) -> Option<Role> {
        Some(Role::Driver)
    }

    fn can_hit_driver(&self, _: &Rollout) -> bool {
        true
    }

    fn review(&self, review: &mut FaultReview<'_, '_>) {
        let rollout = &review.scenario().rollout;
        let rule = "only Cluster API has a Cluster to pause; for another driver, use `process: {action: pause}`";
        review.require(rollout.driver.profile().has_managers, "", rule);
        review.require(rollout.cluster_api.release().minor >= REPORTS_PAUSE, "", "this needs Cluster API 1.9 or later");
    }
}
