use std::io::Write;
use std::process::Stdio;

use rollcage_engine::Engine;

use crate::binary::Running;
use crate::{RUN, with_scenario};

/// The tool restarts the kubelet, waits to be told that the first pause is over, and then trips over the fault.
const SCENARIO: &str = r#"
rollout:
  driver: exec
  force: true
  command:
    - sh
    - -ec
    - |
      "$ROLLCAGE" machine exec cp1 -- systemctl restart kubelet
      until [ -e looked ]; do sleep 0.2; done
      "$ROLLCAGE" machine exec cp1 -- test ! -e /etc/broken
faults:
  - target: cp1
    inject:
      command: {run: touch /etc/broken, proof: test -e /etc/broken, undo: rm /etc/broken}
expect: {outcome: complete}
"#;

#[tokio::test]
#[ignore = "needs an engine: ./dev test --all"]
async fn a_run_pauses_with_its_fault_in_place_and_says_how_to_get_in() {
    let (folder, engine) = (with_scenario(SCENARIO), Engine::connect().await.unwrap());
    let mut command = folder.on_engine(&RUN);
    command.args(["--pause-on", "component-restarted", "--pause-on", "failure"]).stdin(Stdio::piped());
    let mut run = Running(command.stderr(std::fs::File::create(folder.path("said")).unwrap()).spawn().unwrap());

    for reason in ["Paused at component-restarted", "Paused on a failure"] {
        folder.await_text("said", reason).await;
        let advice = || async {
            let said = folder.read("said");
            let words = Vec::from_iter(said.split_once(reason).unwrap().1.split([' ', '\n', '\'']).map(String::from));
            let kubeconfig = words.iter().find_map(|word| word.strip_prefix("KUBECONFIG=")).map(String::from);
            let container = words.into_iter().find(|word| word.ends_with("-cp1") && word.starts_with("rollcage-"));
            kubeconfig.zip(container).ok_or(anyhow::anyhow!("{said}"))
        };
        let (kubeconfig, container) =
            rollcage_engine::wait::until(std::time::Duration::from_secs(30), advice).await.unwrap();
        engine.named(&container).sh("test -e /etc/broken", &[]).await.expect(reason);
        let mut kubectl = std::process::Command::new(std::path::Path::new(&kubeconfig).with_file_name("kubectl"));
        assert!(kubectl.args(["--kubeconfig", &kubeconfig, "get", "node", "cp1"]).status().unwrap().success());
        folder.write("looked", "");
        writeln!(run.0.stdin.as_mut().unwrap()).unwrap();
    }
    assert_ne!(run.end(), Some(0));
    assert!(folder.read("out/result.json").contains("the run was paused"));
}
