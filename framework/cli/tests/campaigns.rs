//! Shards, resuming, merging and baselines, on recorded histories.

mod binary;

use std::collections::BTreeSet;

use binary::{Folder, history, history_in};
use serde_json::{Value, json};

fn planned(folder: &Folder, arguments: &[&str]) -> Vec<String> {
    let plan = folder.run(&[&["run", "--dry-run"], arguments].concat()).expect(0);
    plan.lines().filter(|line| line.starts_with(char::is_alphabetic)).map(String::from).collect()
}

/// The output folder of one of two shards, as far as `report` can tell.
fn write_shard(folder: &Folder, index: usize, name: &str) {
    let run = |name, shard| json!({"name": name, "shard": shard, "digest": ""});
    let runs = [run("smoke-upgrade", 1), run("smoke-lost-quorum", 2)];
    let campaign = json!({"formatVersion": 1, "id": name, "shard": {"index": index, "count": 2}, "runs": runs});
    folder.write(&format!("{index}/campaign.json"), campaign.to_string());
    folder.write(&format!("{index}/{name}/history.jsonl"), history_in(&campaign, name));
}

#[test]
fn shards_cover_every_scenario_once() {
    let folder = Folder::new();
    let mut whole = planned(&folder, &["faults"]);
    let parts = ["1/3", "2/3", "3/3"].map(|shard| planned(&folder, &["faults", "--shard", shard]));
    let mut together = parts.concat();
    whole.sort();
    together.sort();
    assert!(together == whole && parts.iter().all(|part| part.len() >= 2), "{parts:?}");
    for shard in ["0/2", "3/2", "2"] {
        assert!(folder.run(&["run", "smoke", "--shard", shard]).expect(2).contains("expected I/N"));
    }
}

#[test]
fn a_seed_decides_the_order_and_leaves_the_shard_as_it_is() {
    let folder = Folder::new();
    let order = |flags: &[&str]| planned(&folder, &[&["reported", "--shard", "1/2"], flags].concat());
    let (plain, shuffled) = (order(&[]), order(&["--seed", "1"]));
    assert!(shuffled != plain && shuffled != order(&["--seed", "2"]));
    assert_eq!(shuffled, order(&["--seed", "1"]));
    assert_eq!(BTreeSet::from_iter(shuffled), BTreeSet::from_iter(plain));
}

#[test]
fn a_scenario_that_was_long_gets_a_shard_to_itself() {
    let (folder, requests) = (Folder::new(), json!({"longestOutageMillis": 0, "longestUnexplainedMillis": 0}));
    let run = json!({"name": "image-pull", "status": "passed", "outcome": "completed", "seconds": 9000, "requests": requests});
    folder.write("before/result.json", json!({"formatVersion": 1, "scenarios": [run]}).to_string());
    assert_eq!(planned(&folder, &["faults", "--shard", "1/2", "--durations", "before"]), ["image-pull"]);
}

#[test]
fn merging_fails_if_a_shard_or_a_run_is_missing_or_comes_twice() {
    let folder = Folder::new();
    write_shard(&folder, 1, "smoke-upgrade");
    write_shard(&folder, 2, "smoke-lost-quorum");
    assert!(folder.run(&["report", "2", "1", "--out", "all"]).expect(0).contains("2 of 2 passed."));
    assert!(folder.read("all/index.html").contains(r#"href="./../2/smoke-lost-quorum/history.jsonl""#));

    assert!(folder.run(&["report", "1", "--out", "half"]).expect(4).contains("shard 2/2 is missing"));
    for file in ["junit.xml", "result.json", "summary.md", "index.html"] {
        assert!(folder.read(&format!("half/{file}")).contains("shard 2/2 is missing"), "{file}");
    }
    assert!(folder.run(&["report", "1", "1", "2"]).expect(2).contains("smoke-upgrade comes twice"));

    folder.run(&["judge", "2"]).expect(0);
    std::fs::remove_dir_all(folder.path("2/smoke-lost-quorum")).unwrap();
    for arguments in [&["report", "1", "2"][..], &["judge", "2"]] {
        assert!(folder.run(arguments).expect(4).contains("it never began"));
    }
}

#[test]
fn resuming_runs_only_what_has_not_finished_and_only_the_same_plan() {
    let folder = Folder::new();
    let campaign = folder.plan(&["smoke-upgrade", "smoke-lost-quorum"]);
    let whole = history_in(&campaign, "smoke-upgrade");
    folder.write("out/smoke-lost-quorum/history.jsonl", history_in(&campaign, "smoke-lost-quorum"));
    folder.write("out/smoke-upgrade/history.jsonl", &whole[..whole.len() / 2]);

    let resume = ["smoke-upgrade", "smoke-lost-quorum", "--out", "out", "--resume"];
    assert_eq!(planned(&folder, &resume), ["smoke-upgrade"]);
    assert!(folder.run(&["run", "smoke", "--out", "out"]).expect(2).contains("go on with `run --resume`"));
    let changed = folder.run(&[&["run", "--set", "rollout.timeout=20m"], &resume[..]].concat()).expect(2);
    assert!(changed.contains("smoke-upgrade is not as it was planned"), "{changed}");

    folder.write("out/smoke-upgrade/history.jsonl", &whole);
    assert!(folder.run(&[&["run"], &resume[..]].concat()).expect(0).contains("2 of 2 passed."));
}

#[test]
fn a_baseline_shows_what_is_worse_and_nothing_else() {
    let folder = Folder::new();
    for name in ["demo", "smoke-lost-quorum"] {
        folder.write(&format!("now/{name}/history.jsonl"), history(name));
    }
    folder.run(&["report", "now", "--out", "same"]).expect(0);
    assert!(folder.run(&["report", "now", "--baseline", "same"]).expect(0).contains("Nothing is worse"));

    let mut before: Value = serde_json::from_str(&folder.read("same/result.json")).unwrap();
    let [demo, other] = &mut before["scenarios"].as_array_mut().unwrap()[..] else { panic!() };
    (demo["outcome"], demo["seconds"], other["name"]) = ("completed".into(), 100.into(), "dropped".into());
    demo["requests"]["longestOutageMillis"] = 100.into();
    folder.write("before.json", before.to_string());
    let printed = folder.run(&["report", "now", "--baseline", "before.json", "--out", "compared"]).expect(1);
    let worse = BTreeSet::from_iter(printed.lines().filter_map(|line| line.strip_prefix("  ")?.split(" from").next()));
    let expected = [
        "demo: the verdict went",
        "demo: the longest outage grew",
        "demo: the run grew",
        "dropped: it is no longer run",
    ];
    assert_eq!(worse, expected.into());
    for file in ["summary.md", "index.html"] {
        assert!(folder.read(&format!("compared/{file}")).contains("from passed (completed) to passed (halted-safely)"));
    }
}

#[test]
fn reports_go_to_the_artifacts_folder() {
    let folder = Folder::new();
    folder.write("run/history.jsonl", history("smoke-upgrade"));
    for place in ["rollcage", "rollcage-2"] {
        folder.run_with_artifacts("kept", &["report", "run"]).expect(0);
        assert!(folder.read(&format!("kept/{place}/summary.md")).starts_with("## Rollcage: PASSED"));
    }
}

#[test]
fn a_sweep_is_judged_again_without_the_runs_that_it_split() {
    let folder = Folder::new();
    folder.write("out/split/batch-1/history.jsonl", history("fault-never-fires"));
    folder.write("out/batch-1a/history.jsonl", history("demo"));
    folder.run(&["judge", "out"]).expect(4);
    folder.write("out/no-fault/history.jsonl", history("smoke-upgrade"));
    folder.run(&["judge", "out"]).expect(0);
}

#[test]
fn a_sweep_refuses_an_unknown_fault_and_a_folder_that_is_not_its_own() {
    let folder = Folder::new();
    let refusal = folder.run(&["sweep", "demo", "--fault", "slow-disk,slow-disc"]).expect(2);
    assert!(refusal.contains("there is no `slow-disc`; pick from leader-transfer, "), "{refusal}");

    folder.write("other/no-fault/history.jsonl", history("demo"));
    folder.write("mine/notes.txt", "");
    for (out, cause) in [("other", "cannot resume: the scenario"), ("mine", "is never overwritten")] {
        let refusal = folder.run(&["sweep", "demo", "--resume", "--out", out]).expect(2);
        assert!(refusal.contains(cause), "{refusal}");
    }
    // With nothing to go on with, it gets as far as the engine.
    folder.run(&["sweep", "demo", "--resume", "--out", "new"]).expect(3);
}
