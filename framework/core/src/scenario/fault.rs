//! The faults that a scenario can inject.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Role, Target, Text, Until, When};
use crate::release::Image;
use crate::time::Period;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
    pub fn target(&self) -> Target {
        self.target.clone().unwrap_or(Target::Role(match self.inject {
            Injection::EtcdLeaderFlap(_) => Role::EtcdLeader,
            Injection::Vip(_) => Role::VipHolder,
            Injection::ImagePull(_) | Injection::BadConfig(_) => Role::NewNodes,
        }))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Injection {
    EtcdLeaderFlap(LeaderFlap),
    Vip(Vip),
    ImagePull(ImagePull),
    BadConfig(BadConfig),
}

impl Injection {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::EtcdLeaderFlap(_) => "etcdLeaderFlap",
            Self::Vip(_) => "vip",
            Self::ImagePull(_) => "imagePull",
            Self::BadConfig(_) => "badConfig",
        }
    }
}

impl fmt::Display for Injection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let detail = match self {
            Self::EtcdLeaderFlap(flap) => flap.mode.to_string(),
            Self::Vip(vip) => vip.mode.to_string(),
            Self::ImagePull(pull) => format!("{} {}", pull.image.map_or("every image", Image::name), pull.error),
            Self::BadConfig(config) => config.field().to_owned(),
        };
        write!(f, "{} ({detail})", self.kind())
    }
}

named_enum! {
    FlapMode {
        Transfer = "transfer",
        Stall = "stall",
        Kill = "kill",
        Isolate = "isolate",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LeaderFlap {
    pub mode: FlapMode,
    pub count: u32,
    pub every: Period,
}

impl Default for LeaderFlap {
    fn default() -> Self {
        Self { mode: FlapMode::Transfer, count: 1, every: Period::from_secs(6) }
    }
}

named_enum! {
    #[derive(Default)]
    VipMode {
        #[default]
        Failover = "failover",
        Flap = "flap",
        Blackhole = "blackhole",
        Split = "split",
        Pin = "pin",
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Vip {
    pub mode: VipMode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub every: Option<Period>,
}

impl Vip {
    pub fn count(&self) -> u32 {
        self.count.unwrap_or(if self.mode == VipMode::Flap { 3 } else { 1 })
    }

    pub fn every(&self) -> Period {
        self.every.unwrap_or(Period::from_secs(5))
    }
}

named_enum! {
    #[derive(Default)]
    PullError {
        #[default]
        NotFound = "not-found",
        Unavailable = "unavailable",
        Denied = "denied",
        Slow = "slow",
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImagePull {
    /// Every image when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
    pub error: PullError,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay: Option<Period>,
}

impl ImagePull {
    pub fn delay(&self) -> Period {
        self.delay.unwrap_or(Period::from_secs(10))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum BadConfig {
    PreKubeadmCommand(Text),
    ApiServerArgs(BTreeMap<String, Text>),
    KubeletConfig(serde_json::Map<String, serde_json::Value>),
    File { path: Text, content: Text },
}

impl BadConfig {
    pub fn field(&self) -> &'static str {
        match self {
            Self::PreKubeadmCommand(_) => "preKubeadmCommand",
            Self::ApiServerArgs(_) => "apiServerArgs",
            Self::KubeletConfig(_) => "kubeletConfig",
            Self::File { .. } => "file",
        }
    }
}
