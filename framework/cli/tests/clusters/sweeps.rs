use crate::binary::Ran;
use crate::with_scenario;

/// The tool has one event besides its start, and gives the API server time to come back from a kill.
const SCENARIO: &str = r#"
rollout:
  driver: exec
  force: true
  command:
    - sh
    - -ec
    - |
      "$ROLLCAGE" machine exec cp1 -- systemctl restart containerd
      until kubectl get --raw /readyz; do sleep 0.2; done
"#;

#[test]
#[ignore = "needs an engine: ./dev test --all"]
fn a_resumed_sweep_keeps_its_verdicts_and_runs_only_what_is_missing() {
    let folder = with_scenario(SCENARIO);
    let sweep = |flags: &[&str], code| {
        let words = ["sweep", "s.yaml", "--out", "out", "--fault", "api-server-killed", "--resume"];
        Ran(folder.on_engine(&[&words, flags].concat()).output().unwrap()).expect(code)
    };
    let first = sweep(&["--budget", "10s"], 4);
    assert!(first.contains("Run 1: no-fault") && first.contains("the budget ran out"), "{first}");

    let second = sweep(&["--budget", "10s"], 0);
    assert!(second.contains("Run 1: api-server-killed-at-start-1") && !second.contains("Run 2"), "{second}");
    let result = folder.read("out/result.json");

    let third = sweep(&["--budget", "1ms"], 0);
    assert!(!third.contains("Run 1") && folder.read("out/result.json") == result, "{third}");
    assert!(sweep(&["--seed", "2"], 2).contains("cannot resume"));
}
