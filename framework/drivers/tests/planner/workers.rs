use rollcage_drivers::replace::planner::Decision::{Done, Wait};
use rollcage_drivers::replace::state::DaemonSet;

use crate::model::Model;

fn milestones(model: &Model) -> Vec<&str> {
    let steps = model.steps.iter().map(String::as_str);
    steps.filter(|step| step.starts_with("destroy") || *step == "update kube-proxy").collect()
}

#[test]
fn workers_follow_the_control_plane_up() {
    let mut model = Model::outdated(1, &[]).with_workers(2);
    assert_eq!(model.run(), Done);
    assert_eq!(milestones(&model), ["destroy cp1", "destroy w2", "destroy w3", "update kube-proxy"]);
}

#[test]
fn kube_proxy_and_workers_lead_it_back_down() {
    let mut model = Model::outdated(1, &[]).with_workers(1);
    model.machines.iter_mut().for_each(|machine| machine.is_ahead = true);
    model.api.kube_proxy = DaemonSet::Ahead;
    assert_eq!(model.run(), Done);
    assert_eq!(milestones(&model), ["update kube-proxy", "destroy w2", "destroy cp1"]);
}

#[test]
fn a_worker_stays_while_its_replacement_is_broken() {
    let mut model = Model::outdated(1, &[]).with_workers(1);
    model.run_until("retire w2");
    model.node("w4").ready = false;
    assert_eq!(model.decide(), Wait("w4 is not Ready".into()));
}
