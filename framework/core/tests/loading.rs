use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rollcage_core::scenario::{self, ExpectedOutcome, Override, Role, Scenario};

const PLAIN: &str = "\
apiVersion: rollcage/v1
kind: Scenario
name: plain
cluster:
  version: 1.33.4
rollout:
  to: {version: 1.34.3}
";

fn load(text: &str, overrides: &[&str]) -> Result<Scenario, Vec<String>> {
    let overrides: Vec<Override> = overrides.iter().map(|text| text.parse().unwrap()).collect();
    scenario::load("s.yaml", text, &overrides).map_err(|problems| problems.iter().map(ToString::to_string).collect())
}

fn plain_with(overrides: &[&str]) -> Scenario {
    load(PLAIN, overrides).unwrap()
}

#[track_caller]
fn assert_refused(overrides: &[&str], cause: &str) {
    let problems = load(PLAIN, overrides).expect_err(cause);
    assert!(problems.iter().any(|problem| problem.contains(cause)), "wanted `{cause}` in {problems:#?}");
}

#[test]
fn defaults_are_written_out_and_load_back_unchanged() {
    let scenario = plain_with(&["faults=[{inject: {imagePull: {}}}]"]);
    assert_eq!(scenario.cluster.control_planes, 3);
    assert_eq!(scenario.expect.outcome, Some(ExpectedOutcome::Either));
    assert!(scenario.faults[0].target.as_ref().unwrap().is(Role::NewNodes));
    assert_eq!(load(&scenario.to_yaml(), &[]).unwrap(), scenario);
    assert_eq!(plain_with(&[]).expect.outcome, Some(ExpectedOutcome::Complete));
}

#[test]
fn a_timeout_must_leave_time_for_a_stall_to_be_seen() {
    assert_refused(&["rollout.timeout=1m"], "by default 330s; set that too");
    let scenario = plain_with(&["rollout.timeout=1m", "rollout.stallAfter=30s"]);
    assert_eq!(load(&scenario.to_yaml(), &[]), Ok(scenario));
}

#[test]
fn every_misspelling_is_listed_with_its_line_and_a_suggestion() {
    let text = format!("{PLAIN}  timout: 5m\nfaults:\n  - when: {{event: lerner-added}}\n    inject: {{vip: {{}}}}\n");
    assert_eq!(
        load(&text, &[]).unwrap_err(),
        [
            "s.yaml:8:3: rollout.timout: unknown field `timout`; did you mean `timeout`?",
            "s.yaml:10:12: faults.0.when.event: unknown value `lerner-added`; did you mean `learner-added`?",
        ]
    );
}

#[test]
fn broken_yaml_is_refused_at_its_line() {
    for (tail, place) in [("name: again\n", "s.yaml:8:"), ("tags: [a\n", "s.yaml:8:"), ("---\na: 1\n", "s.yaml:9:")] {
        let problems = load(&format!("{PLAIN}{tail}"), &[]).unwrap_err();
        assert!(problems[0].starts_with(place), "{tail}: {problems:?}");
    }
    assert!(load("", &[]).unwrap_err()[0].contains("expected a scenario"));
}

#[test]
fn a_bad_override_is_blamed_on_the_flag() {
    assert_eq!(
        load(PLAIN, &["cluster.controlPlanes=2"]).unwrap_err(),
        ["s.yaml with --set cluster.controlPlanes=2: cluster.controlPlanes: a cluster has 1, 3 or 5 control planes"]
    );
    assert_refused(&["name.first=x"], "`name` is a single value");
    assert_refused(&["faults=[]", "faults.0.until=5s"], "`faults` has no item `0`");
}

#[test]
fn an_upgrade_in_place_takes_each_minor_in_turn_and_keeps_its_machines() {
    let driver = "rollout.driver=kubeadm-upgrade";
    let scenario =
        plain_with(&[driver, "cluster.version=1.31.4", "rollout.via=[1.32.3, 1.33.4]", "rollout.to.etcd=3.6.17"]);
    let stops: Vec<_> = scenario.waypoints().into_iter().map(|spec| spec.machine.release).collect();
    assert_eq!(Vec::from_iter(stops.iter().map(|stop| (stop.kubernetes.minor, stop.etcd))), [(32, None), (33, None)]);
    assert!(stops.iter().all(|stop| scenario.releases().contains(stop)));
    for (change, cause) in [
        ("rollout.via=[1.35.0]", "not a step up of at most one minor"),
        ("rollout.via=[1.34.3]", "give a version after 1.34.3"),
        ("rollout.to.controlPlanes=5", "keeps its machines"),
        ("rollout.force=true", "`kubeadm-upgrade` would not use it"),
        ("faults=[{when: {event: learner-added}, inject: {vip: {}}}]", "has no such step"),
        ("faults=[{target: new-nodes, inject: {token: {action: delete}}}]", "no machine joins"),
    ] {
        assert_refused(&[driver, change], cause);
    }
    let pull = plain_with(&[driver, "faults=[{inject: {imagePull: {}}}]"]);
    assert!(pull.faults[0].target().is(Role::AllNodes));
}

#[test]
fn a_field_of_another_driver_or_source_is_refused() {
    assert_refused(&["rollout.driver=exec"], "give your tool");
    assert_refused(&["rollout.command=[./up.sh]"], "goes with `driver: exec`");
    assert_refused(&["rollout.via=[1.34.0]"], "goes with `driver: kubeadm-upgrade`");
    assert_refused(&["cluster.etcd=3.4.9"], "use 3.5 or a later");
    assert_refused(&["cluster.etcd=3.6.1", "rollout.to.etcd=3.5.16"], "cannot go back");
    assert_refused(&["cluster.binaries=bin"], "holds the old version");
    assert_refused(&["rollout.to.binaries=bin", "rollout.to.nodeImage=mine"], "not both");
    assert_refused(&["cluster.disableDefaultCNI=true"], "leaves no pod network");
    assert_refused(&["cluster.images=[a@sha256:1]"], "give a name and a tag");
}

#[test]
fn a_scenario_that_could_prove_nothing_is_refused() {
    let fault = |fields: &str| format!("faults=[{{{fields}}}]");
    assert_refused(&["rollout.to.version=1.33.4"], "`to` changes nothing");
    assert_refused(&["rollout.to.version=1.35.0"], "skips a minor version");
    assert_refused(&["rollout.to.version=1.32.3"], "goes back a minor version");
    assert_refused(&["rollout.to.version=1.30"], "`1.30` is not a full version");
    assert_refused(&["rollout.timeout=90"], "write it with a unit");
    assert_refused(&["rollout.correction={version: 1.34.3}"], "the correction changes nothing");
    assert_refused(&["name=../up"], "a name becomes a folder");
    assert_refused(&["expect={outcome: halt, violation: quorum}"], "remove `outcome`");
    assert_refused(&[&fault("when: {event: upgrade-started}, inject: {vip: {}}")], "has no such step");
    assert_refused(&[&fault("when: {event: node-ready, nth: 0}, inject: {vip: {}}")], "counts from 1");
    assert_refused(&[&fault("target: new-node, inject: {imagePull: {}}")], "no new node at `start`");
    assert_refused(&[&fault("inject: {vip: {}, imagePull: {}}")], "exactly one fault");
    assert_refused(&[&fault("inject: {vip: {mode: pin}}"), "cluster.endpoint=proxy"], "needs a floating address");
    assert_refused(&[&fault("target: cp1, inject: {badConfig: {preKubeadmCommand: x}}")], "it would never run");
    assert_refused(
        &[&fault("when: {event: member-removed}, inject: {vip: {}}"), "rollout.to={controlPlanes: 5}"],
        "retires no control plane",
    );
    let at_drain = fault("when: {event: node-drained}, inject: {vip: {mode: blackhole}}");
    assert_refused(
        &[&at_drain, "rollout.driver=kubeadm-upgrade", "cluster.controlPlanes=1"],
        "only node is not drained",
    );
}

#[test]
fn faults_and_fields_that_cannot_work_together_are_refused() {
    let fault = |fields: &str| format!("faults=[{{{fields}}}]");
    assert_refused(&["rollout.disable=[learner-join]"], "only up to Kubernetes 1.31");
    assert_refused(&["cluster.etcdData=2Gi"], "at most 1Gi");
    assert_refused(&["cluster.workers=11"], "at most 10");
    assert_refused(&["workload={command: []}"], "give the program");
    assert_refused(&["cluster.endpoint=proxy", "expect.violation=one-vip"], "does not apply");
    assert_refused(&[&fault("target: cp1, inject: {process: {action: kill}}")], "any other `process` needs one");
    assert_refused(&[&fault("target: driver, inject: {machine: {action: pause}}")], "goes with a `process` fault");
    assert_refused(&[&fault("inject: {process: {name: kube-proxy, action: stop}}")], "use `pause`");
    assert_refused(&[&fault("target: cp1, inject: {network: {peer: cp1}}")], "the target itself");
    assert_refused(&[&fault("inject: {network: {loss: 0%}}")], "from 1 to 100");
    assert_refused(&[&fault("target: cp1, inject: {token: {action: delete}}")], "only a joining machine");
    assert_refused(&[&fault("inject: {vip: {mode: pin}}"), "cluster.endpoint=lease"], "needs keepalived");
}

#[test]
fn a_planted_file_cannot_reach_what_machines_share_with_the_host() {
    for path in ["/proc/sys/vm/swappiness", "//sys/x", "/./dev/vda", "/etc/../proc/x"] {
        let fault = format!("faults=[{{inject: {{badConfig: {{file: {{path: '{path}', content: x}}}}}}}}]");
        assert_refused(&[&fault], "which machines share with the host");
    }
}

#[test]
fn the_same_scenario_loads_however_it_was_saved() {
    let spellings = [
        PLAIN.replace('\n', "\r\n"),
        format!("# Notes\n---\n{PLAIN}...\n"),
        PLAIN.replace("1.34.3", "\"v1.34.3\""),
        PLAIN.trim_end().to_owned(),
    ];
    for text in spellings {
        assert_eq!(load(&text, &[]), load(PLAIN, &[]), "{text:?}");
    }
    assert_eq!(plain_with(&["rollout.stallAfter=1m30s"]), plain_with(&["rollout.stallAfter=90s"]));
}

#[test]
fn a_correction_merges_maps_and_replaces_lists() {
    let scenario = plain_with(&[
        "cluster.apiServerArgs={kept: 1.50, dropped: x}",
        "rollout.to={apiServerArgs: {dropped: null, added: 0644}, preKubeadmCommands: [a, b]}",
        "rollout.correction={preKubeadmCommands: [c]}",
    ]);
    assert_eq!(
        scenario.corrected().to_string(),
        "3 control planes on 1.33.4, --added=0644, --kept=1.50, `c` before kubeadm"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_file_loads_or_is_refused_with_a_place(at in 0..PLAIN.len(), cut in 0..8usize, junk in "[ -~\n\té]{0,6}") {
        let text = format!("{}{junk}{}", &PLAIN[..at], &PLAIN[(at + cut).min(PLAIN.len())..]);
        if let Err(problems) = load(&text, &[]) {
            prop_assert!(!problems.is_empty());
            prop_assert!(problems.iter().all(|problem| problem.starts_with("s.yaml:")), "{problems:?}");
        }
    }

    #[test]
    fn any_command_survives_being_written_back(command in "[ -~\n\té]{1,30}") {
        let scenario = plain_with(&[&format!("cluster.preKubeadmCommands=[{}]", serde_json::json!(command))]);
        prop_assert_eq!(&*scenario.cluster.pre_kubeadm_commands[0], &command);
        prop_assert_eq!(load(&scenario.to_yaml(), &[]), Ok(scenario));
    }
}
