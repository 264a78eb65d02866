//! What is refused in a cluster that the run has not made.

use rollcage_core::scenario;

const SCENARIO: &str = "{apiVersion: rollcage/v1, kind: Scenario, name: s, \
    cluster: {attach: mine, version: 1.33.4}, rollout: {driver: kubeadm-upgrade, to: {version: 1.34.3}}}";

fn problems(overrides: &[&str]) -> String {
    let overrides: Vec<_> = overrides.iter().map(|text| text.parse().unwrap()).collect();
    let loaded = scenario::load_with("s.yaml", SCENARIO, &overrides, &|_| Err("no file".into()), &|_| None);
    loaded.err().into_iter().flatten().map(|problem| format!("{problem}\n")).collect()
}

#[test]
fn a_fault_that_can_be_undone_is_taken() {
    assert_eq!(problems(&["faults=[{target: cp1, inject: {process: {name: etcd, action: pause}}}]"]), "");
}

#[test]
fn what_would_outlast_the_run_or_be_ignored_is_refused() {
    for (change, cause) in [
        ("faults=[{target: cp1, inject: {machine: {action: destroy}}}]", "cannot be brought back"),
        ("rollout.driver=replace", "would replace your nodes"),
        ("cluster.preKubeadmCommands=[date]", "taken as it is"),
        ("cluster.attach=a b", "kind get clusters"),
    ] {
        assert!(problems(&[change]).contains(cause), "{change}: {}", problems(&[change]));
    }
}
