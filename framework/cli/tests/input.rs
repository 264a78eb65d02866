//! What a user gives on the command line and in folders is used, or refused with its cause.

mod binary;

use std::os::unix::fs::PermissionsExt;

use binary::{Folder, Ran, history};
use serde_json::{Value, json};

fn scenario(name: &str) -> String {
    format!(
        "apiVersion: rollcage/v1\nkind: Scenario\nname: {name}\ncluster: {{version: 1.33.4}}\nrollout: {{force: true}}\n"
    )
}

fn printed_json(ran: Ran, code: i32) -> Value {
    assert_eq!(ran.0.status.code(), Some(code));
    serde_json::from_slice(&ran.0.stdout).unwrap()
}

fn names(folder: &Folder, path: &str) -> Vec<String> {
    let listed = printed_json(folder.run(&["list", path, "--json"]), 0);
    listed["scenarios"].as_array().unwrap().iter().map(|found| found["name"].as_str().unwrap().into()).collect()
}

#[test]
fn a_scenario_that_would_be_misread_is_refused_with_its_line() {
    for (name, line, advice) in [
        ("comma-in-flag", 7, "quote"),
        ("misnamed-patch", 7, "kube-apiserver.yml"),
        ("negation-dropped", 9, "quote"),
        ("tool-never-runs", 8, "exec"),
    ] {
        let file = format!("{}/test-data/misread/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
        let errors = Folder::new().run(&["run", &file]).expect(2);
        assert!(errors.contains(&format!("{name}.yaml:{line}:")) && errors.contains(advice), "{errors}");
    }
}

#[test]
fn a_filter_that_matches_nothing_is_refused_beside_one_that_matches() {
    let folder = Folder::new();
    assert!(folder.run(&["list", "--tag", "smoke,smoek"]).expect(2).contains("the tag smoek"));
    assert!(folder.run(&["list", "--only", "demo", "--only", "dmeo"]).expect(2).contains("the name dmeo"));
}

#[test]
fn a_pause_at_an_event_that_cannot_come_is_refused() {
    let errors = Folder::new().run(&["run", "smoke-in-place", "--pause-on", "node-drained"]).expect(2);
    assert!(errors.contains("`node-drained` never comes in smoke-in-place: the only node"), "{errors}");
}

#[test]
fn a_folder_gives_its_scenarios_and_not_what_lies_beside_them() {
    let folder = Folder::new();
    folder.write("a.yaml", scenario("a"));
    let written = json!({"apiVersion": "rollcage/v1", "kind": "Scenario", "name": "b", "cluster": {"version": "1.33.4"}, "rollout": {"force": true}});
    folder.write("more/b.json", written.to_string());
    folder.write("c.YML", scenario("c"));
    folder.write("kind.yaml", include_str!("../../../kind-configs/ha-with-workers.yaml"));
    folder.write("app.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}");
    folder.write("reports/1/a/history.jsonl", history("smoke-upgrade"));
    folder.write("reports/1/a/scenario.yaml", scenario("a"));
    assert_eq!(names(&folder, "."), ["a", "c", "b"]);
    assert!(folder.run(&["validate", "."]).expect(0).contains("left out: ./app.yaml, ./kind.yaml"));

    for (right, wrong) in [("kind: Scenario", "kind: Scenaro"), ("rollcage/v1", "rolcage/v1"), ("{force", "{{force")] {
        folder.write("d.yaml", scenario("d").replace(right, wrong));
        assert!(folder.run(&["validate", "."]).expect(2).contains("d.yaml:"), "{wrong}");
    }
}

#[test]
fn manifests_may_be_large_in_subfolders_and_at_home() {
    let folder = Folder::new();
    let object = |number| {
        let data: String = (0..400).map(|key| format!("  key-{key}: what a field of a resource means\n")).collect();
        format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c{number}}}\ndata:\n{data}")
    };
    folder.write("home/app/bundle.yaml", String::from_iter((0..100).map(object)));
    assert!(folder.path("home/app/bundle.yaml").metadata().unwrap().len() > 1 << 20);
    folder.write("s.yaml", scenario("s"));
    let validate = || {
        let mut command = folder.without_engine(&["validate", "s.yaml", "--set", "cluster.manifests=[~/app]"]);
        Ran(command.env("HOME", folder.path("home")).output().unwrap())
    };
    validate().expect(0);
    folder.write("home/app/deeper/still/bad.yaml", "kind: [");
    assert!(validate().expect(2).contains("deeper/still/bad.yaml"));
}

#[test]
fn a_script_that_was_saved_on_windows_is_refused() {
    let folder = Folder::new();
    folder.write("s.yaml", scenario("s"));
    folder.write("main.sh", "#!/bin/sh\n. ./up.sh\n");
    for command in ["[./up.sh]", "[bash, up.sh]", "[sh, -c, 'sh ./up.sh --all']", "[sh, main.sh]"] {
        let validate = |script: &str| {
            folder.write("up.sh", script);
            std::fs::set_permissions(folder.path("up.sh"), PermissionsExt::from_mode(0o755)).unwrap();
            let command = format!("rollout.command={command}");
            folder.run(&["validate", "s.yaml", "--set", "rollout.driver=exec", "--set", &command])
        };
        validate("#!/bin/sh\ntrue\n").expect(0);
        assert!(validate("#!/bin/sh\r\ntrue\r\n").expect(2).contains("up.sh: this script has CRLF line ends"));
        assert!(validate("\u{feff}#!/bin/sh\ntrue\n").expect(2).contains("byte-order mark"));
    }
}

#[test]
fn a_plan_shows_no_secret() {
    let (folder, key, password) = (Folder::new(), "c2l4dGVlbi1ieXRlcy1vZi1rZXktYW5kLXNvbWUtbW8=", "tr0ub4dor-and-3");
    let rest = format!(
        "apiVersion: rollcage/v1\nkind: Scenario\nname: s\ncluster: {{version: 1.33.4}}\nrollout:
  driver: exec
  command: [env, REGISTRY_PASSWORD={password}, 'https://me:{password}@mirror.test/up']
  to:
    preKubeadmCommands: [\"echo 'keys: [{{name: a, secret: {key}}}]' >/etc/at-rest.yaml\"]"
    );
    folder.write("s.yaml", rest);
    let plan = folder.run(&["run", "s.yaml", "--dry-run"]).expect(0);
    assert!(plan.contains("mirror.test/up") && !plan.contains(key) && !plan.contains(password), "{plan}");
}

#[test]
fn validate_and_doctor_answer_in_json_also_when_they_fail() {
    let folder = Folder::new();
    folder.write("s.yaml", scenario("s"));
    let good = printed_json(folder.run(&["validate", "s.yaml", "--json"]), 0);
    assert_eq!((&good["valid"], &good["scenarios"][0]["name"]), (&json!(true), &json!("s")));
    folder.write("s.yaml", scenario("s").replace("force", "forse"));
    let bad = printed_json(folder.run(&["validate", "s.yaml", "--json"]), 2);
    assert!(bad["valid"] == false && bad["problems"][0].as_str().unwrap().starts_with("s.yaml:5:"), "{bad}");
    let health = printed_json(folder.run(&["doctor", "--json"]), 3);
    assert!(health["ok"] == false && health["checks"][0]["name"] == "engine" && health["checks"][0]["ok"] == false);
}

#[test]
fn output_that_cannot_be_written_fails_the_command() {
    for arguments in [&["schema"][..], &["list"], &["completions", "bash"], &["validate", "demo", "--json"]] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let errors = Ran(Folder::new().without_engine(arguments).stdout(full).output().unwrap()).expect(3);
        assert!(errors.contains("No space left"), "{errors}");
    }
}
