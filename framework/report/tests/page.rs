//! What `index.html` says of a scripted history.

use rollcage_core::history::{Header, Record};
use rollcage_judge::{Judge, Outcome, Status, Verdict};
use rollcage_report::{Differences, Evidence, Timeline, html};
use serde_json::{Value, json};

fn run(status: Status, outcome: Outcome, facts: &[Value]) -> (Verdict, Option<Evidence>) {
    let text =
        "{apiVersion: rollcage/v1, kind: Scenario, name: test, cluster: {version: 1.33.4}, rollout: {force: true}}";
    let scenario = rollcage_core::scenario::load("test", text, &[]).unwrap();
    let verdict = Judge::new(&Header::new(scenario.clone(), String::new())).verdict();
    let (mut timeline, mut differences) = (Timeline::new(scenario), Differences::default());
    for (second, fact) in facts.iter().enumerate() {
        let record: Record = serde_json::from_value(json!({"at": second * 1000, "fact": fact})).unwrap();
        timeline.observe(&record);
        differences.observe(&record);
    }
    let evidence = Evidence {
        timeline,
        differences,
        started: Some("2026-01-01 00:00 UTC".into()),
        versions: ["1.33.4", "1.34.3"].map(String::from),
        folder: "test".into(),
        files: Vec::new(),
        command: None,
        excerpts: Vec::new(),
    };
    (Verdict { status, outcome, passed: status == Status::Passed, summary: "Why.".into(), ..verdict }, Some(evidence))
}

fn page(facts: &[Value]) -> String {
    let (verdict, evidence) = run(Status::Passed, Outcome::Completed, facts);
    html(&[verdict], &[evidence], None)
}

/// The words between two marks, without the tags.
fn words(page: &str, from: &str, to: &str) -> String {
    let part = page.split_once(from).unwrap().1.split_once(to).unwrap().0;
    let texts = part.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    Vec::from_iter(texts.flat_map(str::split_whitespace)).join(" ")
}

fn created(machine: &str) -> Value {
    json!({"machineCreated": {"machine": machine, "address": "10.0.0.1"}})
}

fn kubelet(machine: &str, version: &str) -> Value {
    json!({"software": {"machine": machine, "software": {"versions": {"kubelet": version}, "apiServerArgs": []}}})
}

#[test]
fn the_header_says_whether_to_ship_and_why_not() {
    for (status, outcome, answer) in [
        (Status::Passed, Outcome::Completed, "Nothing here stands in the way"),
        (Status::Passed, Outcome::Unsafe, "includes an unsafe rollout"),
        (Status::Inconclusive, Outcome::Inconclusive, "Too little was proved"),
        (Status::Error, Outcome::Inconclusive, "Too little was proved"),
        (Status::Failed, Outcome::Unsafe, "Do not ship."),
    ] {
        let (verdict, evidence) = run(status, outcome, &[]);
        let header = words(&html(&[verdict], &[evidence], None), "<header", "</header>");
        assert!(header.contains(answer), "{header}");
        assert!(header.contains("Kubernetes 1.33.4 → 1.34.3 Started 2026-01-01 00:00 UTC"), "{header}");
        assert_eq!(header.ends_with("test : Why."), status != Status::Passed, "{header}");
    }
}

#[test]
fn differences_are_names_and_plain_words_and_the_routine_ones_come_apart() {
    let before = json!({
        "cluster": {"access/anonymous": "refused", "kubeadm/kubernetesVersion": "#d1", "same": "#d2"},
        "machines": {"cp1": {"etcd/flag": "#d3", "kubelet/maxPods": "#d4"}, "w1": {"kubelet/maxPods": "#d4"}},
        "objects": {
            "objects/pods/a/<b>": {}, "objects/roles/own": {"digest": "#d5"},
            "objects/roles/system": {"digest": "#d5", "builtin": true},
            "objects/secrets": {}, "objects/secrets/a/b": {},
        },
        "workloads": {"workloads/web": {"ready": 2}},
    });
    let after = json!({
        "cluster": {"access/anonymous": "allowed", "kubeadm/kubernetesVersion": "#d6", "same": "#d2"},
        "machines": {"w1": {"kubelet/maxPods": "#d7"}, "w2": {"kubelet/maxPods": "#d7"}},
        "objects": {"objects/roles/own": {"digest": "#d8"}, "objects/roles/system": {"digest": "#d8"}},
        "unreadable": {"objects/secrets": "why"},
        "workloads": {"workloads/web": {"ready": 1}},
        "explained": ["kubeadm/kubernetesVersion"],
    });
    let page = page(&[
        created("w1"),
        kubelet("w1", "1.33.4"),
        json!({"stock": before}),
        json!({"stage": "rollout"}),
        created("w2"),
        kubelet("w2", "1.34.3"),
        json!({"stock": after}),
        json!({"stage": "intervention"}),
        kubelet("w1", "1.34.3"),
    ]);
    let expected = [
        "What Before After",
        "machines w1 w1, w2",
        "kubelet 1.33.4 1.33.4 on w1; 1.34.3 on w2",
        "access/anonymous refused allowed",
        "kubelet/maxPods on w1, w2 set another value",
        "workloads/web 2 ready 1 ready",
        "objects/pods/a/&#60;b&#62; present absent",
        "objects/roles/own present changed",
        "objects/secrets present unreadable",
    ];
    assert_eq!(words(&page, "before and after</h3>", "<details>"), expected.join(" "));
    assert_eq!(
        words(&page, "for this rollout", "</details>"),
        "(2) What Before After kubeadm/kubernetesVersion set another value objects/roles/system present changed"
    );
}

#[test]
fn what_was_not_recorded_is_not_said_to_be_the_same() {
    assert!(!page(&[created("cp1")]).contains("What differs"));
    assert!(page(&[json!({"stage": "rollout"})]).contains("were not recorded both before and after"));
}

#[test]
fn an_etcd_member_with_no_leader_is_not_called_down() {
    let page = page(&[
        created("cp1"),
        json!({"members": [{"id": "a", "name": "cp1", "learner": false}]}),
        json!({"etcd": {"machine": "cp1", "status": {"id": "a", "term": 2}}}),
        json!({"stage": "rollout"}),
    ]);
    assert!(page.contains("cp1, 0:02.0 to 0:03.0 (1.0s): etcd member has no leader"), "{page}");
}
