//! The faults that a scenario can inject. Each kind has a module, with its fields and what it refuses.

mod bad_config;
mod command;
mod disk;
mod effect;
mod image_pull;
mod leader_flap;
mod machine;
mod network;
mod object;
mod pause;
mod process;
mod token;
mod vip;
mod webhooks;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::validate::FaultReview;
use super::{Event, Role, Target, Until, When};

pub use effect::{Act, Effect, Part};

trait FaultKind {
    /// What stands in brackets after the kind's name.
    fn detail(&self) -> String;

    /// What it does to a machine.
    fn effect(&self) -> Effect;

    /// Without one, the fault hits the machine that its event is about.
    fn default_target(&self) -> Option<Role> {
        None
    }

    /// Whether it stands until its end, unlike a single act or a number of pulses.
    fn lasts(&self) -> bool {
        true
    }

    /// Whether this is a form of it that takes `target: driver`.
    fn can_hit_driver(&self, _: &super::Rollout) -> bool {
        false
    }

    /// Refuses what could never have an effect.
    fn review(&self, _: &mut FaultReview<'_, '_>) {}
}

macro_rules! kinds {
    ($($name:literal => $(#[$attribute:meta])* $variant:ident($module:ident::$fields:ident),)+) => {
        $(pub use $module::*;)+

        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        pub enum Injection {
            $(#[serde(rename = $name)] $variant($(#[$attribute])* $fields),)+
        }

        impl Injection {
            pub fn kind(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $name,)+
                }
            }

            fn fields(&self) -> &dyn FaultKind {
                match self {
                    $(Self::$variant(fields) => fields,)+
                }
            }
        }
    };
}

kinds! {
    "etcdLeaderFlap" => EtcdLeaderFlap(leader_flap::LeaderFlap),
    "vip" => Vip(vip::Vip),
    "imagePull" => ImagePull(image_pull::ImagePull),
    "badConfig" => BadConfig(bad_config::BadConfig),
    "process" => Process(process::Process),
    "machine" => Machine(machine::MachineFault),
    "network" => Network(network::Network),
    "disk" => Disk(disk::Disk),
    "command" => Command(command::CommandFault),
    "object" => Object(object::ObjectFault),
    "token" => Token(token::Token),
    "webhooks" => #[serde(deserialize_with = "or_null")] #[schemars(with = "Option<Webhooks>")] Webhooks(webhooks::Webhooks),
    "pause" => #[serde(deserialize_with = "or_null")] #[schemars(with = "Option<Pause>")] Pause(pause::Pause),
}

/// For a kind with no fields, of which people write only the name and a colon.
fn or_null<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    #[serde(default)]
    pub when: When,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
    pub inject: Injection,
    #[serde(default)]
    pub until: Until,
}

impl Fault {
    pub fn effect(&self) -> Effect {
        let effect = self.inject.fields().effect();
        if self.target().is(Role::Driver) { Effect::new(effect.act, &[Part::Driver]) } else { effect }
    }
    pub fn target(&self) -> Target {
        let in_focus = match self.when.event {
            event if event.is_of_new_node() => Role::NewNode,
            Event::NodeDrained | Event::MemberRemoved => Role::OutgoingNode,
            _ => Role::EtcdLeader,
        };
        self.target.clone().unwrap_or(Target::Role(self.inject.fields().default_target().unwrap_or(in_focus)))
    }
}

impl Injection {
    pub fn lasts(&self) -> bool {
        self.fields().lasts()
    }

    pub(super) fn review(&self, review: &mut FaultReview<'_, '_>) {
        let (fields, hits_driver) = (self.fields(), review.target.is(Role::Driver));
        let fits = match hits_driver {
            true => fields.can_hit_driver(&review.scenario().rollout),
            false => fields.default_target() != Some(Role::Driver),
        };
        let rule = "`target: driver` goes with a `process` fault that has no `name`, and any other `process` needs one; \
            with `cluster-api` it goes with `network` too, and `pause` takes no other";
        review.require_of_target(fits, rule);
        let is_of_objects = fields.default_target() == Some(Role::Cluster);
        let rule = "an `object` fault hits `cluster` and no machine, and no other fault does";
        review.require_of_target(is_of_objects == review.target.is(Role::Cluster), rule);
        fields.review(review);
    }
}

impl fmt::Display for Injection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.kind(), self.fields().detail())
    }
}
