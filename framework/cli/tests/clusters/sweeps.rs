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

#[test]
#[ignore = "needs an engine: ./dev test --all"]
fn the_next_cluster_is_begun_before_a_run_has_ended_and_used_only_after() {
    let folder = with_scenario(SCENARIO);
    let words = ["sweep", "s.yaml", "--out", "out", "--fault", "api-server-killed", "--batch", "1"];
    let printed = Ran(folder.on_engine(&words).output().unwrap()).expect(0);
    let [first, second] = [2, 3].map(|number| {
        let name = printed.lines().find_map(|line| line.strip_prefix(&format!("Run {number}: "))).expect(&printed);
        folder.read(&format!("out/{name}/history.jsonl"))
    });
    let time_of = |history: &str, fact: &str| {
        let [header, record] = [history.lines().next(), history.lines().find(|line| line.contains(fact))]
            .map(|line| serde_json::from_str::<serde_json::Value>(line.unwrap()).unwrap());
        let start: jiff::Timestamp = header["startedAt"].as_str().unwrap().parse().unwrap();
        start.as_millisecond() + record["at"].as_i64().unwrap()
    };
    let order = [
        time_of(&first, r#"{"claim":"success"}"#),
        time_of(&second, r#"{"stage":"images"}"#),
        time_of(&first, r#"{"end":"finished"}"#),
        time_of(&second, r#"{"stage":"health-check"}"#),
    ];
    assert!(order.is_sorted(), "{order:?}");
}
