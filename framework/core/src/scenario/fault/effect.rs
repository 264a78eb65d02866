//! What a fault does to its target. The judge knows these effects, and no kind of fault.

use serde::{Deserialize, Serialize};

use crate::machine::Program;
use crate::time::Period;

named_enum! {
    /// Something that a fault can hit.
    Part {
        Etcd = "etcd",
        ApiServer = "kube-apiserver",
        ControllerManager = "kube-controller-manager",
        Scheduler = "kube-scheduler",
        Kubelet = "kubelet",
        KubeProxy = "kube-proxy",
        Containerd = "containerd",
        /// The traffic of a machine's pods.
        Network = "network",
        Endpoint = "endpoint",
        Images = "images",
        Token = "token",
        Webhook = "webhook",
        /// The commands that a machine runs before kubeadm.
        Bootstrap = "bootstrap",
        Driver = "driver",
        /// Any request to the API, as a policy or a disruption budget may refuse it.
        Requests = "requests",
    }
}

named_enum! {
    Act {
        /// etcd's leadership moves in good order.
        Handover = "handover",
        /// The part does nothing, and goes on where it was once it is released.
        Freeze = "freeze",
        /// The part is told to do nothing until it is released.
        Suspend = "suspend",
        /// The part's process ends, and must start again.
        Stop = "stop",
        Reboot = "reboot",
        Destroy = "destroy",
        /// The machine hears nobody, and nobody hears it.
        Cut = "cut",
        /// Some of its packets are lost, which its health checks may not notice.
        PartialCut = "partial-cut",
        /// The endpoint is taken from the machine.
        Move = "move",
        Blackhole = "blackhole",
        Split = "split",
        Pin = "pin",
        /// The part's requests are refused.
        Refuse = "refuse",
        Delay = "delay",
        /// All that the part does takes so much longer that its clients may give up.
        Slow = "slow",
        /// The part gets a setting that may do harm whenever it is read.
        Misconfigure = "misconfigure",
        /// The same, and it is restarted both to take the setting and to lose it.
        Reconfigure = "reconfigure",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effect {
    pub act: Act,
    pub parts: Vec<Part>,
}

impl Effect {
    pub fn new(act: Act, parts: &[Part]) -> Self {
        Self { act, parts: parts.into() }
    }

    pub fn on_whole_machine(act: Act) -> Self {
        let programs = Program::ALL.iter().map(|program| Part::from(*program));
        Self { act, parts: programs.chain([Part::Network]).collect() }
    }

    /// A request makes several round trips and syncs, so under this it still ends within a probe's timeout.
    pub(super) fn slowed_by(self, delay: Period) -> Self {
        if delay < Period::from_millis(150) { Self::new(Act::Delay, &[]) } else { Self { act: Act::Slow, ..self } }
    }

    pub fn hits(&self, parts: &[Part]) -> bool {
        self.parts.iter().any(|part| parts.contains(part))
    }

    /// Whether it changes a setting, which may be harmless.
    pub fn is_setting(&self) -> bool {
        matches!(self.act, Act::Misconfigure | Act::Reconfigure)
    }

    /// Whether it stops processes or packets, as opposed to spoiling what a machine is given.
    pub fn is_blunt(&self) -> bool {
        matches!(
            self.act,
            Act::Freeze | Act::Stop | Act::Reboot | Act::Destroy | Act::Cut | Act::PartialCut | Act::Slow
        )
    }
}

impl From<Program> for Part {
    fn from(program: Program) -> Self {
        match program {
            Program::Etcd => Self::Etcd,
            Program::ApiServer => Self::ApiServer,
            Program::ControllerManager => Self::ControllerManager,
            Program::Scheduler => Self::Scheduler,
            Program::Kubelet => Self::Kubelet,
            Program::KubeProxy => Self::KubeProxy,
            Program::Containerd => Self::Containerd,
        }
    }
}
