//! Which events a scenario's rollout can have.

use crate::scenario::*;

impl Scenario {
    /// Whether the rollout adds machines, and whether it retires any.
    pub(super) fn churn(&self, count_workers: bool) -> (bool, bool) {
        let (from, to) = (self.initial(), self.desired());
        if self.cluster.attach.is_some() && !count_workers {
            return (false, false);
        }
        let differs = from.machine != to.machine || from.topology_variables != to.topology_variables;
        let replaces = self.rollout.force || self.rollout.driver.profile().is_users_tool || differs;
        let exceeds = |a: &ClusterSpec, b: &ClusterSpec| {
            a.control_planes > b.control_planes || (count_workers && a.workers > b.workers)
        };
        (replaces || exceeds(&to, &from), replaces || exceeds(&from, &to))
    }

    /// Why `event` cannot come, if that is known before the run.
    pub fn why_never(&self, event: Event) -> Option<String> {
        use Event::*;
        let (rollout, profile) = (&self.rollout, self.rollout.driver.profile());
        let is_of_member = matches!(event, LearnerAdded | MemberPromoted | MemberRemoved);
        let is_of_control_plane = is_of_member || event == ImagesPulled;
        let (adds, removes) = self.churn(!is_of_control_plane);
        let machine = if is_of_control_plane { "control plane" } else { "machine" };
        let is_lone_node = |spec: ClusterSpec| spec.control_planes + spec.workers == 1;
        if !profile.has(event) {
            Some(format!("the `{}` driver has no such step", rollout.driver))
        } else if matches!(event, MachineCreated | MachineDestroyed) && self.cluster.attach.is_some() {
            Some("an attached cluster keeps its machines".into())
        } else if event == UpgradeStarted && !rollout.upgrades_in_place() {
            Some("Cluster API replaces machines, unless it has `inPlace`".into())
        } else if event.is_arrival() && !adds {
            Some(format!("this rollout adds no {machine}"))
        } else if event.is_departure() && !removes {
            Some(format!("this rollout retires no {machine}"))
        } else if event == LearnerAdded && !rollout.has(Safeguard::LearnerJoin) {
            Some("`learner-join` is disabled".into())
        } else if event == NodeDrained && !rollout.has(Safeguard::RemoveNode) {
            Some("`remove-node` is disabled".into())
        } else if event == NodeDrained && rollout.driver == DriverKind::KubeadmUpgrade && is_lone_node(self.initial()) {
            Some("the only node is not drained, since its pods would have nowhere to go".into())
        } else if event == MemberRemoved && !rollout.has(Safeguard::RemoveMember) {
            Some("`remove-member` is disabled".into())
        } else if is_of_member && self.cluster.external_etcd > 0 && !profile.is_users_tool {
            Some("an external etcd keeps its members".into())
        } else {
            None
        }
    }
}
