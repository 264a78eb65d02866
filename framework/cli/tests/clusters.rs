//! The binary on real clusters, for what no scenario can expect of itself. `./dev test --all` runs these.

mod binary;

use std::process::{Child, Stdio};
use std::time::Duration;

use anyhow::ensure;
use binary::{Folder, Ran};
use rollcage_lab::engine::Engine;
use rollcage_lab::wait::until;
use rustix::process::{Pid, Signal, kill_process};

const LEAKY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/tools/leaky.sh");

fn scenario(rest: &str) -> String {
    format!("apiVersion: rollcage/v1\nkind: Scenario\nname: s\ncluster: {{version: 1.33.4, controlPlanes: 1}}\n{rest}")
}

#[test]
#[ignore = "needs an engine: ./dev test --all"]
fn none_of_a_runs_secrets_reaches_its_output() {
    let folder = Folder::new();
    let rollout =
        format!("rollout: {{driver: exec, force: true, command: [{LEAKY:?}]}}\nexpect: {{violation: honest}}");
    folder.write("s.yaml", scenario(&rollout));
    let printed = Ran(folder.on_engine(&["run", "s.yaml", "--out", "out"]).output().unwrap()).expect(0);
    folder.write("out/terminal", printed);

    let secrets = folder.read("secrets");
    assert!(secrets.lines().count() > 15 && secrets.lines().all(|secret| secret.len() >= 16), "{secrets}");
    assert!(folder.read("out/s/logs/cp1/leaky.log").contains("[redacted]"));
    let files = walkdir::WalkDir::new(folder.path("out")).into_iter().map(Result::unwrap);
    for file in files.filter(|entry| entry.file_type().is_file()) {
        let text = std::fs::read_to_string(file.path()).unwrap();
        let leak = text.lines().find(|line| secrets.lines().any(|secret| line.contains(secret)));
        assert_eq!(leak, None, "{}", file.path().display());
    }
}

/// A run that is killed if the test fails.
struct Running(Child);

impl Running {
    async fn until_its_fault(folder: &Folder, out: &str) -> Self {
        let run = Self(folder.on_engine(&["run", "s.yaml", "--out", out]).stderr(Stdio::null()).spawn().unwrap());
        let has_struck = || async {
            ensure!(std::fs::read_to_string(folder.path(out).join("s/history.jsonl"))?.contains(r#""confirmed""#));
            Ok(())
        };
        until(Duration::from_secs(300), has_struck).await.unwrap();
        run
    }

    fn stop(mut self, signal: Signal) -> Option<i32> {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
        self.0.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[tokio::test]
#[ignore = "needs an engine: ./dev test --all"]
async fn a_run_that_is_stopped_in_a_fault_is_inconclusive_and_leaves_nothing_that_clean_misses() {
    let (folder, engine) = (Folder::new(), Engine::connect().await.unwrap());
    let clean = || Ran(folder.on_engine(&["clean"]).output().unwrap()).expect(0);
    let count = async || engine.labels_of_all_with("io.rollcage.run").await.unwrap().len();
    folder.write("s.yaml", scenario("rollout: {force: true}\nfaults: [{inject: {machine: {action: pause}}}]"));
    clean();
    let others = count().await;

    let alive = Running::until_its_fault(&folder, "terminated").await;
    let with_one_run = count().await;
    assert_eq!(Running::until_its_fault(&folder, "killed").await.stop(Signal::KILL), None);
    assert!(others < with_one_run && with_one_run < count().await);
    clean();
    assert_eq!(count().await, with_one_run);
    assert_eq!(alive.stop(Signal::TERM), Some(130));
    assert_eq!(count().await, others);

    assert!(folder.run(&["judge", "killed"]).expect(4).contains("the history has no end"));
    assert!(folder.run(&["judge", "terminated"]).expect(4).contains("the run was interrupted"));
    assert!(folder.read("terminated/junit.xml").contains("<error"));
}
