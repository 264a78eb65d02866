//! The faults that a scenario can inject.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Event, Role, Target, Text, Until, When};
use crate::release::Image;
use crate::time::Period;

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
    pub fn target(&self) -> Target {
        let in_focus = match self.when.event {
            event if event.is_of_new_node() => Role::NewNode,
            Event::NodeDrained | Event::MemberRemoved => Role::OutgoingNode,
            _ => Role::EtcdLeader,
        };
        self.target.clone().unwrap_or(Target::Role(match self.inject {
            Injection::Process(Process { name: Some(Program::Etcd), .. }) => Role::EtcdLeader,
            Injection::Process(Process { name: Some(Program::ApiServer), .. }) => Role::VipHolder,
            Injection::Process(Process { name: None, .. }) => Role::Driver,
            Injection::Process(_) | Injection::Machine(_) | Injection::Network(_) => in_focus,
            Injection::EtcdLeaderFlap(_) => Role::EtcdLeader,
            Injection::Vip(_) => Role::VipHolder,
            Injection::ImagePull(_) | Injection::BadConfig(_) | Injection::Token(_) | Injection::Webhooks(_) => {
                Role::NewNodes
            }
        }))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Injection {
    EtcdLeaderFlap(LeaderFlap),
    Vip(Vip),
    ImagePull(ImagePull),
    BadConfig(BadConfig),
    Process(Process),
    Machine(MachineFault),
    Network(Network),
    Token(Token),
    Webhooks(
        #[serde(deserialize_with = "null_as_default")]
        #[schemars(with = "Option<Webhooks>")]
        Webhooks,
    ),
}

fn null_as_default<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Webhooks, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

impl Injection {
    /// Whether it stands until its end, unlike a single act or a number of pulses.
    pub fn lasts(&self) -> bool {
        match self {
            Self::EtcdLeaderFlap(_) | Self::Token(_) => false,
            Self::Vip(vip) => !matches!(vip.mode, VipMode::Failover | VipMode::Flap),
            Self::Process(process) => process.action != ProcessAction::Kill,
            Self::Machine(machine) => machine.action == MachineAction::Pause,
            Self::ImagePull(_) | Self::BadConfig(_) | Self::Network(_) | Self::Webhooks(_) => true,
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::EtcdLeaderFlap(_) => "etcdLeaderFlap",
            Self::Vip(_) => "vip",
            Self::ImagePull(_) => "imagePull",
            Self::BadConfig(_) => "badConfig",
            Self::Process(_) => "process",
            Self::Machine(_) => "machine",
            Self::Network(_) => "network",
            Self::Token(_) => "token",
            Self::Webhooks(_) => "webhooks",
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
            Self::Process(process) => {
                format!("{} {}", process.action, process.name.map_or("the driver", Program::name))
            }
            Self::Machine(machine) => machine.action.to_string(),
            Self::Network(network) => network.to_string(),
            Self::Token(token) => token.action.to_string(),
            Self::Webhooks(_) => "cut off".into(),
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

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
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

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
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

named_enum! {
    Program {
        Etcd = "etcd",
        ApiServer = "kube-apiserver",
        ControllerManager = "kube-controller-manager",
        Scheduler = "kube-scheduler",
        Kubelet = "kubelet",
        KubeProxy = "kube-proxy",
        Containerd = "containerd",
    }
}

impl Program {
    pub fn is_static_pod(self) -> bool {
        matches!(self, Self::Etcd | Self::ApiServer | Self::ControllerManager | Self::Scheduler)
    }
}

named_enum! {
    ProcessAction {
        /// It stays down until the fault ends.
        Stop = "stop",
        /// It is killed once, and whatever supervises it starts it again.
        Kill = "kill",
        Pause = "pause",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Process {
    /// Absent for the driver.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<Program>,
    pub action: ProcessAction,
}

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

named_enum! {
    #[derive(Default)]
    Direction {
        In = "in",
        Out = "out",
        #[default]
        Both = "both",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    /// Everyone when absent, clients included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer: Option<Target>,
    /// A TCP or UDP port at either end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    pub direction: Direction,
    pub loss: Percent,
}

impl Network {
    /// Whether the target is simply cut off, which the others are built to notice.
    pub fn is_total(&self) -> bool {
        *self == Self::default()
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ways, link) = match self.direction {
            Direction::In => ("inbound", "from"),
            Direction::Out => ("outbound", "to"),
            Direction::Both => ("both ways", "with"),
        };
        write!(f, "{}% loss {ways}", self.loss.0)?;
        self.port.iter().try_for_each(|port| write!(f, " on port {port}"))?;
        self.peer.iter().try_for_each(|peer| write!(f, " {link} {peer}"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Text")]
pub struct Percent(pub u8);

impl Default for Percent {
    fn default() -> Self {
        Self(100)
    }
}

impl TryFrom<Text> for Percent {
    type Error = String;

    fn try_from(Text(text): Text) -> Result<Self, String> {
        let number = text.trim_end_matches('%').parse().ok().filter(|number| (1..=100).contains(number));
        number.map(Self).ok_or_else(|| format!("`{text}` is not a whole percentage from 1 to 100"))
    }
}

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

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Webhooks {}
