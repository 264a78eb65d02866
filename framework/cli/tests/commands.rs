//! The binary as a user runs it, in an empty folder and with no engine.

mod binary;

use binary::Folder;
use rollcage_core::scenario;

const SCENARIO: &str = "apiVersion: rollcage/v1
kind: Scenario
name: mine
cluster:
  version: 1.33.4
rollout:
  to: {version: 1.34.3}
";

#[test]
fn every_built_in_scenario_is_listed_under_its_file_name() {
    let listing = Folder::new().run(&["list"]).expect(0);
    let names = listing.lines().map(|line| line.split(' ').next().unwrap());
    let (cells, others): (Vec<_>, Vec<_>) = names.partition(|name| name.starts_with("release-"));
    assert_eq!(cells.len(), 162);
    let mut listed: Vec<_> = others.into_iter().chain(["release"]).map(|name| format!("{name}.yaml")).collect();
    let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/suites")).min_depth(2).max_depth(2);
    let files = files.into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    let mut files: Vec<_> = files.map(|file| file.file_name().to_str().unwrap().to_owned()).collect();
    listed.sort();
    files.sort();
    assert_eq!(listed, files);
}

#[test]
fn tags_select_and_an_empty_selection_is_bad_input() {
    let folder = Folder::new();
    let listing = folder.run(&["list", "--tag", "smoke"]).expect(0);
    assert!(listing.lines().count() >= 2 && listing.lines().all(|line| line.starts_with("smoke-")), "{listing}");
    assert!(folder.run(&["run", "smoke", "--tag", "nope"]).expect(2).contains("nothing selected"));
    assert!(folder.run(&["run", "nope"]).expect(2).contains("nope: no such file, folder or built-in scenario"));
}

#[test]
fn a_bad_scenario_is_refused_with_its_place_before_the_engine_is_asked() {
    let folder = Folder::new();
    folder.write("good.yaml", SCENARIO);
    folder.write("bad one.yaml", SCENARIO.replace("1.34.3", "1.35.0").replace("mine", "other"));
    let errors = folder.run(&["run", "."]).expect(2);
    assert!(errors.contains("bad one.yaml:7:") && errors.contains("skips a minor version"), "{errors}");
    assert!(!folder.path("reports").exists());
}

#[test]
fn a_dry_run_shows_overrides_and_writes_nothing() {
    let folder = Folder::new();
    folder.write("mine.yaml", SCENARIO);
    let plan = folder.run(&["run", "mine.yaml", "--dry-run", "--set", "rollout.to.controlPlanes=5"]).expect(0);
    assert!(plan.contains("replace to 5 control planes on 1.34.3") && plan.contains("discovery 5m to 2m"), "{plan}");
    assert!(!folder.path("reports").exists());
    let errors = folder.run(&["validate", "mine.yaml", "--set", "rollout.to.controlPlanes=4"]).expect(2);
    assert!(errors.contains("--set rollout.to.controlPlanes=4"), "{errors}");
}

#[test]
fn init_writes_a_valid_scenario_once() {
    let folder = Folder::new();
    assert!(folder.run(&["init", "my é.yaml"]).expect(0).contains("rollcage run 'my é.yaml'"));
    folder.run(&["validate", "my é.yaml"]).expect(0);
    folder.write("scenario.yaml", "mine");
    assert!(folder.run(&["init"]).expect(2).contains("never overwritten"));
    assert_eq!(folder.read("scenario.yaml"), "mine");
}

#[test]
fn bash_completes_a_flag() {
    let folder = Folder::new();
    let script = folder.run(&["completions", "bash"]).expect(0)
        + "COMP_WORDS=(rollcage run --fr) COMP_CWORD=2; _rollcage rollcage --fr run; echo ${COMPREPLY[*]}";
    folder.write("complete.sh", script);
    let output = std::process::Command::new("bash").arg(folder.path("complete.sh")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "--fresh\n");
}

#[test]
fn a_scenario_and_its_files_give_one_plan_however_they_were_saved() {
    let savings: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| format!("# Café\n---\n{text}\n---\n").into(),
    ];
    for (changes, file) in [
        (
            ["cluster.provider=kind", "cluster.kindConfig=ça là.yaml"],
            include_str!("../../../kind-configs/ha-with-workers.yaml"),
        ),
        (
            ["rollout.driver=cluster-api", "rollout.clusterApi={controlPlane: ça là.yaml, variables: {GREETING: hi}}"],
            include_str!("../../../suites/cluster-api/files/template.yaml"),
        ),
    ] {
        let plan = |save: fn(&str) -> Vec<u8>| {
            let folder = Folder::new();
            folder.write("où est/mine.yaml", save(SCENARIO));
            folder.write("où est/ça là.yaml", save(file));
            folder.run(&["run", "où est/mine.yaml", "--dry-run", "--set", changes[0], "--set", changes[1]]).expect(0)
        };
        let clean = plan(|text| text.into());
        savings.into_iter().for_each(|save| assert_eq!(plan(save), clean));
    }
}

#[test]
fn a_file_that_would_exhaust_the_reader_is_refused() {
    let levels = (1..30).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9)));
    let bomb = format!("a0: &a0 [x]\n{}", String::from_iter(levels));
    let (deep, large) = (format!("a: {}{}", "[".repeat(5000), "]".repeat(5000)), "#".repeat(2 << 20));
    let (word, many) = ("x".repeat(400_000), |item: &str| item.repeat(40_000));
    let (long_key, long_alias) =
        (format!("? {word}\n: [{}]", many("1,")), format!("a: &a {word}\nb: [{}]", many("*a,")));
    let (unclosed, long_axis) = ("${".repeat(400_000), format!("matrix:\n  ? {}a\n  : [1]", many("a.")));
    let folder = Folder::new();
    folder.write("mine.yaml", SCENARIO);
    for text in [bomb, deep, large, long_key, long_alias, unclosed, long_axis] {
        folder.write("bad.yaml", text);
        for arguments in [
            &["validate", "bad.yaml"][..],
            &["validate", "mine.yaml", "--set", "cluster.provider=kind", "--set", "cluster.kindConfig=bad.yaml"],
            &["validate", "mine.yaml", "--set", "cluster.manifests=[bad.yaml]"],
            &[
                "validate",
                "mine.yaml",
                "--set",
                "rollout.driver=cluster-api",
                "--set",
                "rollout.clusterApi.controlPlane=bad.yaml",
            ],
        ] {
            assert!(folder.run(arguments).expect(2).contains("bad.yaml"));
        }
    }
}

#[test]
fn a_missing_engine_is_a_failure_of_the_environment() {
    for arguments in [&["run", "demo"][..], &["doctor"], &["clean"]] {
        assert!(Folder::new().run(arguments).expect(3).contains("no Docker engine answers"));
    }
}

#[test]
fn earlier_output_is_never_overwritten() {
    let folder = Folder::new();
    folder.write("out/result.json", "earlier");
    assert!(folder.run(&["run", "demo", "--out", "out"]).expect(2).contains("is never overwritten"));
    assert_eq!(folder.read("out/result.json"), "earlier");
}

#[test]
fn judge_refuses_what_is_not_a_history() {
    let folder = Folder::new();
    assert!(folder.run(&["judge", "."]).expect(2).contains("no history.jsonl here"));
    folder.write("history.jsonl", "{\"formatVersion\": 99}\n");
    assert!(folder.run(&["judge", "."]).expect(2).contains("history.jsonl:1: this is format 99"));
}

#[test]
fn files_that_a_scenario_names_are_checked_beside_it_before_anything_starts() {
    let folder = Folder::new();
    folder.write("in here/mine.yaml", SCENARIO);
    folder.write("in here/files/etcd.yaml", "kind: Service");
    folder.write("in here/files/notes/notes.txt", "");
    let validate = |change| folder.run(&["validate", "in here", "--set", change]);
    validate("rollout.to.kubeadmPatches=files").expect(0);
    for (change, cause) in [
        ("rollout.to.kubeadmPatches=files/notes", "no file here is a patch"),
        ("rollout.to.kubeadmPatches=files/etcd.yaml", "give the folder"),
        ("cluster.kubeadmPatches=absent", "No such file"),
        ("cluster={version: 1.33.4, endpoint: lease, endpointManifest: files/etcd.yaml}", "not the manifest of a Pod"),
        ("workload={command: [./client]}", "there is no program `./client`"),
    ] {
        let errors = validate(change).expect(2);
        assert!(errors.contains(cause), "{errors}");
    }
}

#[test]
fn a_scenario_is_found_by_its_issue_or_by_a_line_from_a_log() {
    let find = |text| Folder::new().run(&["list", "reported", "--search", text]);
    assert!(find("#134773").expect(0).starts_with("statefulset-restart "));
    let listing = find("error: etcdserver: Too many learner members in cluster (attempt 3)").expect(0);
    assert!(listing.contains("learner-left ") && !listing.contains("token-expiry"), "{listing}");
    assert!(find("no such trouble").expect(2).contains("no scenario mentions"));
}

#[test]
fn a_tool_or_a_folder_of_binaries_that_is_missing_is_bad_input() {
    let folder = Folder::new();
    folder.write("mine.yaml", SCENARIO);
    folder.write("bin/kube-apiserver", "");
    let validate = |change| folder.run(&["validate", "mine.yaml", "--set", change]).expect(2);
    assert!(validate("rollout={driver: exec, force: true, command: [./up.sh]}").contains("no program `./up.sh`"));
    assert!(validate("rollout.to.binaries=bin").contains("bin holds no `kube-controller-manager`"));
}

#[test]
fn each_reproduction_has_a_twin_that_differs_in_one_thing_and_its_expectation() {
    let load = |name: &str| {
        let folder = format!("{}/suites/reported", env!("CARGO_MANIFEST_DIR"));
        let read = |path: &str| std::fs::read_to_string(format!("{folder}/{path}")).map_err(|error| error.to_string());
        let (text, attach) =
            (read(&format!("{name}.yaml")).unwrap(), |path: &str| Ok([("".into(), read(path)?)].into()));
        scenario::load_with(name, &text, &[], &attach, &|_| None).unwrap()
    };
    let cures: [fn(&mut scenario::Scenario, &scenario::Scenario); 5] = [
        |red, twin| red.rollout.disable.clone_from(&twin.rollout.disable),
        |red, twin| red.cluster.version = twin.cluster.version,
        |red, twin| red.cluster.etcd = twin.cluster.etcd,
        |red, twin| red.rollout.to.version = twin.rollout.to.version,
        |red, twin| red.rollout.to.kubeadm_feature_gates.clone_from(&twin.rollout.to.kubeadm_feature_gates),
    ];
    let listing = Folder::new().run(&["list", "reported", "--tag", "fixed"]).expect(0);
    assert!(listing.lines().count() >= 12, "{listing}");
    for name in listing.lines().filter_map(|line| line.split(' ').next()?.strip_suffix("-fixed")) {
        let (red, twin) = (load(name), load(&format!("{name}-fixed")));
        assert!(!red.expect.violation.is_empty() && twin.expect.violation.is_empty(), "{name}");
        assert_eq!(twin.expect.max_outage, red.expect.max_outage, "{name}");
        // That bug leaves no word in any log.
        assert!(!red.expect.log.is_empty() || name == "statefulset-restart", "{name}");
        let setting =
            |s: &scenario::Scenario| (s.cluster.clone(), s.rollout.clone(), s.faults.clone(), s.workload.clone());
        let makes_the_twin = cures.iter().filter(|cure| {
            let mut cured = red.clone();
            cure(&mut cured, &twin);
            setting(&cured) == setting(&twin)
        });
        assert_eq!(makes_the_twin.count(), 1, "{name}");
    }
}
