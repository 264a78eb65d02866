use rollcage_core::release::Version;
use rollcage_core::scenario::Invariant::Skew;
use rollcage_judge::CheckState;

use crate::script::*;

#[test]
fn each_program_is_held_to_its_own_range_of_the_api_servers_on_1_33() {
    for (machine, program, allowed) in [
        ("w1", "kubelet", 30..=33),
        ("w1", "kube-proxy", 30..=33),
        ("cp1", "kubelet", 30..=33),
        ("cp1", "kube-scheduler", 32..=33),
        ("cp1", "kube-controller-manager", 32..=33),
        ("cp1", "kube-apiserver", 33..=34),
    ] {
        for minor in 29..=35 {
            let verdict =
                Script::new(&["cluster.workers=1"]).runs(machine, program, Version::new(1, minor, 0)).verdict();
            let expected = if allowed.contains(&minor) { CheckState::Held } else { CheckState::Broken };
            assert_eq!(state(&verdict, Skew), expected, "{program} 1.{minor} on {machine}");
        }
    }
}

#[test]
fn a_new_control_plane_may_run_ahead_of_the_others_but_its_kube_proxy_may_not() {
    let mut script = Script::new(&[]);
    assert_eq!(state(&script.join("cp4").verdict(), Skew), CheckState::Held);
    let verdict = script.runs("cp4", "kube-proxy", Version::new(1, 34, 3)).complete();
    assert_broken(&verdict, Skew, "cp4 ran kube-proxy 1.34.3 beside the API server 1.33.4 on cp1");
}

#[test]
fn a_worker_may_not_run_ahead_of_any_api_server() {
    let verdict =
        Script::new(&["cluster.workers=1"]).join("cp4").runs("w1", "kubelet", Version::new(1, 34, 3)).verdict();
    assert_broken(&verdict, Skew, "w1 ran kubelet 1.34.3");
}

#[test]
fn it_does_not_apply_to_a_cluster_that_started_unhealthy() {
    let mut script = Script::unchecked(&[]);
    let verdict = script.runs("cp1", "kubelet", Version::new(1, 35, 0)).begin().verdict();
    assert_eq!(state(&verdict, Skew), CheckState::Skipped);
}

#[test]
fn a_kubelet_may_not_be_newer_than_the_version_that_its_api_server_emulates() {
    let mut script = Script::new(&["cluster.controlPlanes=1", "rollout.to.apiServerArgs={emulated-version: '1.33'}"]);
    let (old, new) = (script.scenario.initial(), script.scenario.desired());
    let mut software = software_of(&new);
    software.versions.extend(["kubelet", "kube-proxy"].map(|name| (name.into(), old.machine.release.kubernetes)));
    script.record(rollcage_core::history::Fact::Software { machine: "cp1".into(), software });
    assert_eq!(state(&script.verdict(), Skew), CheckState::Held);
    assert_broken(&script.runs("cp1", "kubelet", Version::new(1, 34, 3)).verdict(), Skew, "cp1 ran kubelet 1.34.3");
}
