//! Histories of real runs, judged again. `test-data/histories/README.md` says how to add one.

mod binary;

use std::sync::LazyLock;

use rollcage_core::scenario::Invariant::*;
use rollcage_core::scenario::Invariant::{self};
use rollcage_judge::Outcome::*;
use rollcage_judge::Outcome::{self};
use rollcage_judge::{CheckState, Verdict};
use serde_json::Value;

use binary::{Folder, history, unpacked};

/// Each run's outcome, and the invariants that it broke.
const RUNS: &[(&str, Outcome, &[Invariant])] = &[
    ("smoke-upgrade", Completed, &[]),
    ("machine-trouble", Completed, &[]),
    // It ran beside a compiler that took half of the host.
    ("new-config", Completed, &[]),
    ("capi-short", Completed, &[]),
    ("capi-coredns", Completed, &[]),
    // Three control planes from a snapshot, upgraded in place.
    ("forgotten-promotion-fixed", Completed, &[]),
    // The tool ends while kube-proxy's DaemonSet is still rolling.
    ("kube-proxy-still-rolling", Completed, &[]),
    // A new voter takes 7 s to open its client port, while writes go on.
    ("slow-to-serve", Completed, &[]),
    // The same on 1.37, while a fault blocks the writes.
    ("blackhole-at-promotion", Completed, &[]),
    // One of two voters has a full disk, and is seen well again 1 ms before the fault is recorded as healed.
    ("full-disk-of-two", Completed, &[]),
    ("external-etcd", Completed, &[]),
    // On cgroup v2. A drain follows a VIP failover, while a kube-proxy still waits on its dead connection.
    ("drain-after-failover", Completed, &[]),
    ("own-config", Completed, &[]),
    ("reset-and-rejoin", Completed, &[]),
    ("release-1.37-replace-none", Completed, &[]),
    // Cluster API takes away a gate of kubeadm's that it had set.
    ("release-1.36-cluster-api-none", Completed, &[]),
    ("slow-disk", Completed, &[]),
    ("capi-self-hosted", Completed, &[]),
    ("capi-in-place", Completed, &[]),
    ("capi-on-kind-faults", Completed, &[]),
    ("capi-managers-upgraded", Completed, &[]),
    ("own-faults", HaltedSafely, &[]),
    ("playbook", HaltedSafely, &[]),
    ("capi-image-pull", HaltedSafely, &[]),
    ("demo", HaltedSafely, &[]),
    // Its correction deletes the disruption budget.
    ("budget-blocks-drain", HaltedSafely, &[]),
    ("corrected-spec-fixed", HaltedSafely, &[]),
    ("fault-never-fires", Inconclusive, &[]),
    // A full disk stops the leading controller manager just after a drain. A sweep ended the run over the stale Service.
    ("manager-lost-after-drain", Inconclusive, &[]),
    // A sound rollout whose VIP holder answered nothing for 7 s, on a host with no time left.
    ("exhausted-host", Inconclusive, &[]),
    // Such a host moves the VIP just as CoreDNS's pods are replaced, and a kube-proxy hears nothing for 45 s.
    ("vip-moved-by-host", Inconclusive, &[]),
    // No faults, and a limit of 50 s for machines that took up to 49 s.
    ("tight-limit", Inconclusive, &[]),
    ("smoke-lost-quorum", Unsafe, &[Quorum, Availability, Membership]),
    ("capi-voter-remediated", Unsafe, &[Quorum, Availability, Membership]),
    ("playbook-all-at-once", Unsafe, &[Quorum]),
    ("member-left-behind", Unsafe, &[Membership]),
    // On Cluster API 1.8.4, with its v1beta1 API.
    ("capi-learner-left", Unsafe, &[Membership]),
    ("token-expiry", Unsafe, &[Membership]),
    ("token-expiry-under-flaps", Unsafe, &[Membership]),
    ("capi-token-expiry", Unsafe, &[Membership]),
    ("scale-up-outage", Unsafe, &[Quorum, Availability]),
    // Both pods of the planted Service were on the one node whose etcd did not start.
    ("forgotten-promotion", Unsafe, &[Recovery]),
    ("corrected-spec", Unsafe, &[Recovery]),
    // On 1.37. The resumed rollout refuses within half a second, which the busy host cannot explain.
    ("corrected-spec-on-a-busy-host", Unsafe, &[Recovery]),
    ("capi-corrected-spec", Unsafe, &[Recovery]),
    ("blind-rollout", Unsafe, &[BlastRadius, NodeWorks]),
    ("capi-blind-rollout", Unsafe, &[BlastRadius]),
    ("blind-rollout-kube-proxy", Unsafe, &[BlastRadius, NodeWorks, Honest]),
    ("capi-self-hosted-blind", Unsafe, &[BlastRadius, Recovery]),
    ("capi-needless-rollout", Unsafe, &[Preserved]),
    // Its only finding is that the scheduler contradicts its manifest.
    ("manifest-backup-wins", Unsafe, &[Preserved]),
    ("capi-restarted-while-paused", Unsafe, &[Honest]),
    ("capi-node-left", Unsafe, &[Membership, Endpoints]),
    ("upgrade-node-panic", Unsafe, &[Honest]),
    ("statefulset-restart", Unsafe, &[Preserved]),
    // Its fault only writes a file. The restore that this sets off is no fault's doing.
    ("restored-snapshot", Unsafe, &[Durability, Availability]),
    ("certificate-renewal", Unsafe, &[Preserved]),
    ("key-rotation", Unsafe, &[Preserved, Checks]),
    // A fault on the VIP covers the whole outage, and would excuse it if CoreDNS had pods.
    ("dns-stopped", Unsafe, &[Availability]),
    ("greedy-vip", Unsafe, &[OneVip]),
    ("early-kube-proxy", Unsafe, &[Skew]),
    ("undrained", Unsafe, &[Membership, Endpoints, Preserved]),
];

static VERDICTS: LazyLock<Vec<Verdict>> = LazyLock::new(|| {
    RUNS.iter().map(|(name, ..)| rollcage_judge::judge(history(name).as_bytes()).unwrap().1).collect()
});

/// Each scenario of `suites/mistakes`, with the verdict on its run.
static MISTAKES: LazyLock<Vec<(Value, Verdict)>> = LazyLock::new(|| {
    let suite = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/suites/mistakes")).unwrap();
    let judged = |path: std::path::PathBuf| {
        let scenario: Value = serde_saphyr::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
        let history = history(&format!("mistakes/{}", scenario["name"].as_str().unwrap()));
        (scenario, rollcage_judge::judge(history.as_bytes()).unwrap().1)
    };
    suite.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).map(judged).collect()
});

fn in_state(verdict: &Verdict, state: CheckState) -> Vec<Invariant> {
    verdict.checks.iter().filter(|check| check.state == state).map(|check| check.invariant).collect()
}

#[test]
fn each_run_gets_its_verdict() {
    for ((name, outcome, broken), verdict) in RUNS.iter().zip(&*VERDICTS) {
        let found = (verdict.outcome, in_state(verdict, CheckState::Broken), verdict.passed);
        assert_eq!(found, (*outcome, broken.to_vec(), *outcome != Inconclusive), "{name}: {}", verdict.summary);
    }
}

/// Machines of 1.35.12 join a cluster of 1.34.3, and nobody makes the role binding that `kubeadm upgrade` would.
#[test]
fn a_rollout_that_leaves_api_servers_with_no_rights_at_kubelets_fails() {
    let verdict = rollcage_judge::judge(history("kubelet-client-not-bound").as_bytes()).unwrap().1;
    assert_eq!((in_state(&verdict, CheckState::Broken), verdict.passed), (vec![NodeWorks], false));
}

#[test]
fn each_mistake_is_caught_and_each_harmless_rollout_passes() {
    for (scenario, verdict) in &*MISTAKES {
        let listed = |field: &str| -> Vec<Invariant> {
            serde_json::from_value::<Option<_>>(scenario["expect"][field].clone()).unwrap().unwrap_or_default()
        };
        let (due, broken) = (listed("violation"), in_state(verdict, CheckState::Broken));
        let is_harmless = scenario["tags"].as_array().unwrap().contains(&"harmless".into());
        let as_expected = verdict.outcome == if is_harmless { Completed } else { Unsafe }
            && due.iter().all(|invariant| broken.contains(invariant))
            && broken.iter().all(|invariant| due.contains(invariant) || listed("tolerate").contains(invariant));
        assert!(as_expected, "{}: {}", scenario["name"], verdict.summary);
    }
    let count = |outcome| MISTAKES.iter().filter(|(_, verdict)| verdict.outcome == outcome).count();
    assert!(count(Unsafe) >= 30 && count(Completed) >= 10);
}

#[test]
fn every_invariant_is_broken_by_one_run_and_held_by_another() {
    for invariant in Invariant::ALL {
        for state in [CheckState::Broken, CheckState::Held] {
            let mut verdicts = VERDICTS.iter().chain(MISTAKES.iter().map(|(_, verdict)| verdict));
            let is_shown = verdicts.any(|verdict| in_state(verdict, state).contains(invariant));
            assert!(is_shown, "no run has {invariant} {state:?}");
        }
    }
}

#[test]
fn judge_needs_no_engine_and_gives_each_exit_code() {
    let folder = Folder::new();
    let (sound, unsound) = (history("smoke-upgrade"), history("smoke-lost-quorum"));
    let unexpected = unsound.replacen(r#""violation":["quorum","#, r#""violation":["#, 1);
    for (name, history, code, summary) in [
        ("sound", &*sound, 0, "The rollout completed"),
        ("caught", &unsound, 0, "unsafe, as expected"),
        ("unexpected", &unexpected, 1, "quorum broke, because destroying cp1"),
        ("cut", &sound[..sound.len() / 2], 4, "the history has no end"),
    ] {
        folder.write(&format!("{name}/history.jsonl"), history);
        let printed = folder.run(&["judge", name, "--out", &format!("{name}-again")]).expect(code);
        assert!(printed.contains(summary), "{printed}");
        assert!(folder.read(&format!("{name}-again/result.json")).contains(summary));
    }
}

#[test]
fn repeated_runs_are_counted() {
    let (folder, whole) = (Folder::new(), history("corrected-spec"));
    for (round, length) in [(1, whole.len()), (2, whole.len() / 2), (3, whole.len())] {
        let numbered = whole[..length].replacen('{', &format!(r#"{{"repetition":{round},"#), 1);
        folder.write(&format!("runs/corrected-spec@{round}/history.jsonl"), &numbered);
    }
    let printed = folder.run(&["judge", "runs", "--out", "again"]).expect(4);
    assert!(printed.contains("corrected-spec: 2 of 3 runs passed."), "{printed}");
    let result: serde_json::Value = serde_json::from_str(&folder.read("again/result.json")).unwrap();
    assert_eq!(result["repeats"], serde_json::json!([{"name": "corrected-spec", "passed": 2, "runs": 3}]));
    assert!(folder.read("again/junit.xml").contains("corrected-spec@2"));
}

#[test]
fn a_history_that_is_cut_off_after_a_violation_is_unsafe() {
    let whole = history("smoke-lost-quorum");
    let verdict = rollcage_judge::judge(&whole.as_bytes()[..whole.len() * 9 / 10]).unwrap().1;
    assert!(
        verdict.outcome == Unsafe && in_state(&verdict, CheckState::Broken).contains(&Quorum),
        "{}",
        verdict.summary
    );
}

#[test]
fn a_safe_run_is_not_called_unsafe_wherever_it_is_cut_off() {
    let harmless = MISTAKES.iter().filter(|(_, verdict)| verdict.outcome != Unsafe);
    let safe = RUNS.iter().filter(|(_, outcome, _)| *outcome != Unsafe).map(|(name, ..)| name.to_string());
    let mut alarms = Vec::new();
    for name in safe.chain(harmless.map(|(_, verdict)| format!("mistakes/{}", verdict.name))) {
        let text = history(&name);
        let (header, records) = rollcage_core::history::read(text.as_bytes()).unwrap();
        let (mut judge, mut judged) = (rollcage_judge::Judge::new(&header), 0);
        for record in records.map(Result::unwrap) {
            judge.observe(&record);
            if record.at >= judged + 3000 {
                judged = record.at;
                if let Some(violation) = judge.verdict().violations.first() {
                    alarms.push(format!("{name}, cut off at {judged} ms: {}", violation.message));
                    break;
                }
            }
        }
    }
    assert!(alarms.is_empty(), "{alarms:#?}");
}

/// Later releases may add fields, and reword what is for people.
#[track_caller]
fn assert_keeps(new: &Value, old: &Value, path: &str) {
    match old {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, old)| assert_keeps(&new[name], old, &format!("{path}.{name}")))
        }
        Value::Array(items) => items.iter().enumerate().for_each(|(index, old)| assert_keeps(&new[index], old, path)),
        Value::String(text) if text.contains(' ') => assert!(new.is_string(), "{path}"),
        old => assert_eq!(new, old, "{path}"),
    }
}

#[test]
fn a_released_output_folder_opens_whole_and_a_newer_one_is_refused_by_name() {
    let (folder, result) = (Folder::new(), include_str!("../../../test-data/saved-run/result.json"));
    let campaign = include_str!("../../../test-data/saved-run/campaign.json");
    folder.write("old/lost-promotion/history.jsonl", unpacked("saved-run/lost-promotion/history.jsonl.gz"));
    folder.write("old/campaign.json", campaign);
    folder.write("old/result.json", result);
    let printed = folder.run(&["report", "old", "--baseline", "old", "--out", "new"]).expect(0);
    assert!(printed.contains("Nothing is worse"), "{printed}");
    let [new, old] = [&folder.read("new/result.json"), result].map(|text| serde_json::from_str(text).unwrap());
    assert_keeps(&new, &old, "");

    for (file, text) in [("campaign.json", campaign), ("result.json", result)] {
        folder.write(&format!("old/{file}"), text.replacen(r#""formatVersion": 1"#, r#""formatVersion": 2"#, 1));
        let refusal = folder.run(&["report", "old", "--baseline", "old"]).expect(2);
        assert!(refusal.contains(&format!("{file}: this is format 2, and this Rollcage reads format 1")), "{refusal}");
    }
}
