//! The acts that a plan is made of. Each can be taken twice without harm.

use std::fmt;

use rollcage_core::history::{MachineName, MemberId};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    UpdateConfig,
    CreateMachine,
    CreateWorker,
    IssueToken(MachineName),
    RenewToken(MachineName),
    PullImages(MachineName),
    Join(MachineName),
    RunGatePod(MachineName),
    Accept(MachineName),
    /// Marks a machine that never came up for retirement.
    Discard {
        machine: MachineName,
        reason: String,
    },
    Retire(MachineName),
    Drain(MachineName),
    MoveLeader {
        from: MachineName,
        to: MachineName,
        to_id: MemberId,
    },
    Withdraw(MachineName),
    /// `through` is a healthy member that stays.
    RemoveMember {
        id: MemberId,
        machine: Option<MachineName>,
        through: MachineName,
    },
    Destroy(MachineName),
    DeleteNode(MachineName),
    UpdateDns,
    UpdateKubeProxy,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UpdateConfig => write!(f, "update kubeadm's ClusterConfiguration"),
            Self::CreateMachine => write!(f, "create a machine"),
            Self::CreateWorker => write!(f, "create a worker"),
            Self::IssueToken(machine) => write!(f, "issue a bootstrap token for {machine}"),
            Self::RenewToken(machine) => write!(f, "renew the bootstrap token of {machine}"),
            Self::PullImages(machine) => write!(f, "pull images on {machine}"),
            Self::Join(machine) => write!(f, "join {machine} with kubeadm"),
            Self::RunGatePod(machine) => write!(f, "run a test pod on {machine}"),
            Self::Accept(machine) => write!(f, "accept {machine}"),
            Self::Discard { machine, reason } => write!(f, "give up on {machine}: {reason}"),
            Self::Retire(machine) => write!(f, "retire {machine}"),
            Self::Drain(machine) => write!(f, "drain {machine}"),
            Self::MoveLeader { from, to, .. } => write!(f, "move the etcd leader from {from} to {to}"),
            Self::Withdraw(machine) => write!(f, "take {machine} out of the endpoint"),
            Self::RemoveMember { machine: Some(machine), .. } => write!(f, "remove the etcd member of {machine}"),
            Self::RemoveMember { id, .. } => write!(f, "remove etcd member {id}, which has no machine"),
            Self::Destroy(machine) => write!(f, "destroy {machine}"),
            Self::DeleteNode(machine) => write!(f, "delete the Node {machine} and its pods"),
            Self::UpdateDns => write!(f, "update CoreDNS"),
            Self::UpdateKubeProxy => write!(f, "update kube-proxy"),
        }
    }
}
