//! Commands that are stopped, or that meet another, where no engine is needed.

mod binary;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use binary::{Folder, Running, history};
use rustix::process::{Pid, Signal, kill_process_group};

/// Starts `image build` with a micromamba that writes half a layer and hangs. Returns that one's process too.
async fn half_way_through_a_build(folder: &Folder) -> (Running, Pid) {
    folder.write("bin/micromamba", "#!/bin/sh\necho half; echo $$ >tool; exec sleep 600");
    fs::set_permissions(folder.path("bin/micromamba"), PermissionsExt::from_mode(0o755)).unwrap();
    let _ = fs::remove_file(folder.path("tool"));
    let path = format!("{}:/usr/bin:/bin", folder.path("bin").display());
    let build = Running::start(folder.without_engine(&["image", "build", "smoke"]).env("PATH", path));
    folder.await_text("tool", "\n").await;
    (build, Pid::from_raw(folder.read("tool").trim().parse().unwrap()).unwrap())
}

fn entries(folder: &Folder) -> Vec<String> {
    let names = folder.path(".cache/images").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    names.map(|name| name.into_string().unwrap()).filter(|name| name != "lock").collect()
}

#[tokio::test]
async fn an_interrupted_build_leaves_nothing() {
    let folder = Folder::new();
    for signal in [Signal::INT, Signal::TERM] {
        assert_eq!(half_way_through_a_build(&folder).await.0.stop(signal), Some(130));
        assert_eq!(entries(&folder), [""; 0]);
    }
}

#[tokio::test]
async fn what_a_killed_build_left_is_never_used_and_clean_spares_a_live_one() {
    let folder = Folder::new();
    let (killed, orphan) = half_way_through_a_build(&folder).await;
    assert_eq!(killed.stop(Signal::KILL), None);
    let left = entries(&folder);

    let (alive, its_tool) = half_way_through_a_build(&folder).await;
    assert!(!folder.run(&["clean"]).expect(3).contains("Removed"));
    assert!(left.len() == 1 && entries(&folder).len() == 1 && entries(&folder) != left);
    alive.stop(Signal::KILL);
    assert!(folder.run(&["clean"]).expect(3).contains("Removed half-made images and snapshots: 1."));
    assert_eq!(entries(&folder), [""; 0]);
    [orphan, its_tool].into_iter().for_each(|tool| kill_process_group(tool, Signal::KILL).unwrap());
}

#[test]
fn a_folder_that_another_command_holds_is_refused() {
    let folder = Folder::new();
    fs::create_dir(folder.path("out")).unwrap();
    let held = fs::File::open(folder.path("out")).unwrap();
    held.lock().unwrap();
    for command in [&["run", "demo"][..], &["run", "demo", "--resume"], &["sweep", "demo"], &["report", "."]] {
        let refusal = folder.run(&[command, &["--out", "out"]].concat()).expect(2);
        assert!(refusal.contains("another Rollcage is writing here"), "{refusal}");
    }
}

#[test]
fn commands_that_start_together_each_get_a_folder() {
    let folder = Folder::new();
    folder.write("run/history.jsonl", history("smoke-upgrade"));
    let start = |()| Running::start(folder.without_engine(&["report", "run"]).env("ARTIFACTS", "all"));
    assert_eq!([(); 4].map(start).map(Running::end), [Some(0); 4]);
    let outputs = folder.path("all").read_dir().unwrap().map(|entry| entry.unwrap().path());
    assert_eq!(outputs.filter(|out| out.join("index.html").exists()).count(), 4);
}

#[test]
fn a_report_that_is_cut_off_is_not_left_half_written() {
    let folder = Folder::new();
    folder.write("run/history.jsonl", history("demo"));
    let mut limited = std::process::Command::new("prlimit");
    // The kernel kills it part of the way through the page, which is the largest file.
    limited.args(["--fsize=20000", "--core=0", env!("CARGO_BIN_EXE_rollcage"), "judge", "run", "--out", "cut"]);
    assert_eq!(limited.current_dir(folder.path(".")).output().unwrap().status.code(), None);
    assert!(!folder.path("cut/index.html").exists());
    folder.run(&["judge", "run", "--out", "whole"]).expect(0);
    assert_eq!(folder.read("cut/result.json"), folder.read("whole/result.json"));
}
