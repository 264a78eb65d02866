//! A cluster with the user's own parts is restored whole, or else built anew.

use rollcage_images::Cache;

use crate::binary::{Folder, Ran};

const RESTORED: &str = "restored from a snapshot";
const SCENARIO: &str = r#"
apiVersion: rollcage/v1
kind: Scenario
name: s
cluster:
  version: 1.33.4
  controlPlanes: 1
  endpoint: lease
  manifests: [app.yaml]
  preKubeadmCommands: [echo once >>/opt/mine, systemd-run --unit mine sleep infinity]
rollout:
  driver: exec
  force: true
  command:
    - sh
    - -ec
    - |
      "$ROLLCAGE" machine exec cp1 -- sh -ec '[ "$(cat /opt/mine)" = once ]; systemctl is-active mine'
      kubectl wait pod/app --for condition=Ready --timeout 0
      "$ROLLCAGE" machine exec cp1 -- systemctl restart kubelet
expect: {outcome: complete}
"#;

fn with_app(command: &str) -> Folder {
    let folder = Folder::new();
    folder.write("s.yaml", SCENARIO);
    let container =
        format!("{{name: app, image: registry.rollcage.test/canary:1, command: [/bin/busybox, {command}]}}");
    let spec = format!("{{restartPolicy: OnFailure, tolerations: [{{operator: Exists}}], containers: [{container}]}}");
    folder.write("app.yaml", format!("{{apiVersion: v1, kind: Pod, metadata: {{name: app}}, spec: {spec}}}"));
    std::fs::create_dir(folder.path("cache")).unwrap();
    std::os::unix::fs::symlink(Cache::open().unwrap().root().join("images"), folder.path("cache/images")).unwrap();
    folder
}

fn run(folder: &Folder, out: &str, flags: &[&str]) -> String {
    let mut command = folder.on_engine(&[&["run", "s.yaml", "--out", out], flags].concat());
    Ran(command.env("ROLLCAGE_CACHE", folder.path("cache")).output().unwrap()).expect(0)
}

#[test]
#[ignore = "needs an engine: ./dev test --all"]
fn commands_manifests_and_a_lease_are_restored_and_a_damaged_snapshot_costs_only_time() {
    let folder = with_app("sleep, infinity");
    assert!(!run(&folder, "first", &[]).contains(RESTORED));
    let second = run(&folder, "second", &[]);
    assert!(second.contains(RESTORED) && !second.contains("Starting again"), "{second}");

    let snapshot = folder.path("cache/snapshots").read_dir().unwrap().next().unwrap().unwrap().path();
    std::fs::write(snapshot.join("cp1.tar.gz"), "damaged").unwrap();
    assert!(run(&folder, "third", &[]).contains("Starting again"));
    assert!(!folder.read("third/result.json").contains(RESTORED));
}

#[test]
#[ignore = "needs an engine: ./dev test --all"]
fn a_cluster_in_which_a_pod_has_finished_gets_no_snapshot() {
    let restart = "rollout.command=[sh, -c, '$ROLLCAGE machine exec cp1 -- systemctl restart kubelet']";
    let printed = run(&with_app("echo"), "out", &["--set", restart]);
    assert!(printed.contains("no snapshot is kept: it would lack what the finished pod app has left"), "{printed}");
}
