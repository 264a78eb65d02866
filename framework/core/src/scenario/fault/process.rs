//! `process`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FaultKind, FaultReview};
use crate::machine::{Pool, Program};
use crate::scenario::{Act, Effect, Part, Role, Rollout, Target};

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

impl FaultKind for Process {
    fn effect(&self) -> Effect {
        let act = if self.action == ProcessAction::Pause { Act::Freeze } else { Act::Stop };
        Effect::new(act, &[self.name.map_or(Part::Driver, Part::from)])
    }

    fn detail(&self) -> String {
        format!("{} {}", self.action, self.name.map_or("the driver", Program::name))
    }

    fn default_target(&self) -> Option<Role> {
        match self.name {
            Some(Program::Etcd) => Some(Role::EtcdLeader),
            Some(Program::ApiServer) => Some(Role::VipHolder),
            Some(_) => None,
            None => Some(Role::Driver),
        }
    }

    fn lasts(&self) -> bool {
        self.action != ProcessAction::Kill
    }

    fn can_hit_driver(&self, _: &Rollout) -> bool {
        self.name.is_none()
    }

    fn review(&self, review: &mut FaultReview<'_, '_>) {
        if self.action == ProcessAction::Kill {
            review.refuse_until();
        }
        if let (Some(program), Target::Machine(name)) = (self.name, &review.target) {
            let pool = Pool::of_name(name).map_or(Pool::ControlPlane, |(pool, _)| pool);
            let rule = match pool {
                Pool::Worker if program.is_static_pod() => "a worker runs no control plane".into(),
                _ => format!("{name} runs no {program}"),
            };
            review.require_of_target(review.scenario().initial().pool(pool).0.programs.has(program), rule);
        }
        let are_pods = self.name.is_none() && !review.scenario().rollout.cluster_api.management.is_bare();
        let rule = "their kubelet would start the managers again; use `kill` or `pause`";
        review.require(!are_pods || self.action != ProcessAction::Stop, "action", rule);
        let has_proxy = review.scenario().initial().machine.programs.has(Program::KubeProxy);
        review.require(has_proxy || self.name != Some(Program::KubeProxy), "name", "the cluster has no kube-proxy");
        let holds = self.action != ProcessAction::Stop || self.name != Some(Program::KubeProxy);
        review.require(holds, "action", "the kubelet would start kube-proxy again; use `pause`");
        let rule = "nothing runs yet on a later machine when it is struck; use `new-node` at a later event";
        review.require_of_target(!review.target.is(Role::NewNodes), rule);
    }
}
