//! When a fault fires, whom it hits, and when it ends.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Text;
use crate::machine::Pool;
use crate::time::Period;

named_enum! {
    #[derive(Default)]
    Event {
        BeforeStart = "before-start",
        #[default]
        Start = "start",
        MachineCreated = "machine-created",
        ImagesPulled = "images-pulled",
        LearnerAdded = "learner-added",
        MemberPromoted = "member-promoted",
        NodeRegistered = "node-registered",
        NodeReady = "node-ready",
        UpgradeStarted = "upgrade-started",
        NodeDrained = "node-drained",
        MemberRemoved = "member-removed",
        MachineDestroyed = "machine-destroyed",
        ComponentRestarted = "component-restarted",
        ComponentChanged = "component-changed",
    }
}

impl Event {
    /// Whether the event is a stage in a machine's joining.
    pub fn is_arrival(self) -> bool {
        use Event::*;
        matches!(self, MachineCreated | ImagesPulled | LearnerAdded | MemberPromoted | NodeRegistered | NodeReady)
    }

    /// Whether the event's machine is the one that is being brought to the new spec.
    pub fn is_of_new_node(self) -> bool {
        self.is_arrival() || self.is_restart() || self == Self::UpgradeStarted
    }

    pub fn is_restart(self) -> bool {
        matches!(self, Self::ComponentRestarted | Self::ComponentChanged)
    }

    /// Whether the event is a stage in a machine's leaving.
    pub fn is_departure(self) -> bool {
        matches!(self, Self::NodeDrained | Self::MemberRemoved | Self::MachineDestroyed)
    }

    /// Whether `later` shows that the moment this event stands for is over.
    pub fn is_closed_by(self, later: Self) -> bool {
        use Event::*;
        match self {
            BeforeStart => later == Start,
            Start | UpgradeStarted => later.is_arrival() || later.is_departure(),
            MachineCreated => matches!(later, ImagesPulled | LearnerAdded | NodeRegistered),
            ImagesPulled => matches!(later, LearnerAdded | MemberPromoted | NodeRegistered),
            LearnerAdded => matches!(later, MemberPromoted | MemberRemoved),
            MemberPromoted | NodeRegistered | NodeReady | MachineDestroyed => {
                later == MachineCreated || later.is_departure()
            }
            NodeDrained => matches!(later, MemberRemoved | MachineDestroyed),
            MemberRemoved => later == MachineDestroyed,
            ComponentRestarted | ComponentChanged => false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct When {
    pub event: Event,
    pub nth: u32,
    pub hold: bool,
}

impl Default for When {
    fn default() -> Self {
        Self { event: Event::Start, nth: 1, hold: true }
    }
}

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.event {
            Event::BeforeStart | Event::Start => write!(f, "{}", self.event),
            event => write!(f, "{event} #{}", self.nth),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub enum Until {
    /// Until the rollout ends, whether it halts or completes.
    #[default]
    Halted,
    After(Period),
    /// Without `nth`, the next such event after the fault fires.
    Event {
        event: Event,
        nth: Option<u32>,
    },
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct UntilEvent {
    event: Event,
    #[serde(skip_serializing_if = "Option::is_none")]
    nth: Option<u32>,
}

impl TryFrom<Value> for Until {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let refusal = format!("{value} is not `halted`, a duration such as 20s, or {{event: NAME}}");
        match value {
            Value::String(word) if word == "halted" => Ok(Self::Halted),
            Value::String(text) => Period::try_from(Text(text)).map(Self::After).map_err(|_| refusal),
            Value::Object(_) => match serde_json::from_value(value) {
                Ok(UntilEvent { event, nth }) => Ok(Self::Event { event, nth }),
                Err(error) => Err(error.to_string()),
            },
            _ => Err(refusal),
        }
    }
}

impl From<Until> for Value {
    fn from(until: Until) -> Self {
        match until {
            Until::Halted => "halted".into(),
            Until::After(period) => period.to_string().into(),
            Until::Event { event, nth } => serde_json::json!(UntilEvent { event, nth }),
        }
    }
}

impl fmt::Display for Until {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Halted => f.write_str("until the rollout ends"),
            Self::After(period) => write!(f, "for {period}"),
            Self::Event { event, nth: None } => write!(f, "until the next {event}"),
            Self::Event { event, nth: Some(nth) } => write!(f, "until {event} #{nth}"),
        }
    }
}

named_enum! {
    Role {
        NewNode = "new-node",
        NewNodes = "new-nodes",
        OutgoingNode = "outgoing-node",
        EtcdLeader = "etcd-leader",
        EtcdFollower = "etcd-follower",
        VipHolder = "vip-holder",
        AllNodes = "all-nodes",
        Driver = "driver",
        /// The API's objects.
        Cluster = "cluster",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Text", into = "String")]
pub enum Target {
    Role(Role),
    Machine(String),
}

impl Target {
    pub fn is(&self, role: Role) -> bool {
        *self == Self::Role(role)
    }

    /// Whether it is a machine of an external etcd, where there is one.
    pub fn is_of_etcd(&self) -> bool {
        match self {
            Self::Machine(name) => matches!(Pool::of_name(name), Some((Pool::Etcd, _))),
            Self::Role(role) => matches!(role, Role::EtcdLeader | Role::EtcdFollower),
        }
    }

    pub fn is_plural(&self) -> bool {
        self.is(Role::NewNodes) || self.is(Role::AllNodes)
    }
}

impl TryFrom<Text> for Target {
    type Error = String;

    fn try_from(Text(text): Text) -> Result<Self, String> {
        if let Some(role) = Role::from_name(&text) {
            Ok(Self::Role(role))
        } else if Pool::of_name(&text).is_some() {
            Ok(Self::Machine(text))
        } else {
            let roles: Vec<_> = Role::ALL.iter().map(|role| format!("`{role}`")).collect();
            Err(format!(
                "unknown target `{text}`, expected one of {}, or a machine such as cp1 or w1",
                roles.join(", ")
            ))
        }
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.to_string()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Role(role) => role.fmt(f),
            Self::Machine(name) => name.fmt(f),
        }
    }
}
