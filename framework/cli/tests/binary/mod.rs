//! Runs the binary in a folder of its own, where its engine's socket does not exist.

#![allow(dead_code, reason = "each test program uses a part of this")]

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

pub struct Folder(tempfile::TempDir);

pub struct Ran(pub Output);

/// A command that is killed if the test fails.
pub struct Running(pub Child);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.run_with_artifacts("", arguments)
    }

    /// Begins a campaign in `out`, and returns its plan.
    pub fn plan(&self, arguments: &[&str]) -> serde_json::Value {
        // A shard with nothing to do writes the plan, and needs no engine.
        self.run(&[&["run", "--shard", "9/9", "--out", "empty"], arguments].concat()).expect(0);
        let mut campaign: serde_json::Value = serde_json::from_str(&self.read("empty/campaign.json")).unwrap();
        campaign["shard"] = serde_json::json!({"index": 1, "count": 1});
        campaign["runs"].as_array_mut().unwrap().iter_mut().for_each(|run| run["shard"] = 1.into());
        self.write("out/campaign.json", campaign.to_string());
        campaign
    }

    /// Waits until the file holds the text.
    pub async fn await_text(&self, name: &str, text: &str) {
        let holds = || async {
            anyhow::ensure!(fs::read_to_string(self.path(name))?.contains(text), "{name} lacks {text}");
            Ok(())
        };
        rollcage_engine::wait::until(Duration::from_secs(300), holds).await.unwrap();
    }

    /// With the real engine and cache.
    pub fn on_engine(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rollcage"));
        command.args(arguments).current_dir(self.0.path());
        command
    }

    pub fn without_engine(&self, arguments: &[&str]) -> Command {
        let mut command = self.on_engine(arguments);
        command.env("ROLLCAGE_CACHE", self.path(".cache")).env_remove("ARTIFACTS");
        command.env("ROLLCAGE_KUBERNETES_SOURCE", "go");
        command.env("DOCKER_HOST", format!("unix://{}", self.path("no-engine").display()));
        command
    }

    pub fn run_with_artifacts(&self, artifacts: &str, arguments: &[&str]) -> Ran {
        Ran(self.without_engine(arguments).env("ARTIFACTS", artifacts).output().unwrap())
    }
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    pub fn stop(self, signal: Signal) -> Option<i32> {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
        self.end()
    }

    pub fn end(mut self) -> Option<i32> {
        self.0.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

impl Ran {
    /// Checks the exit code, and returns all that was printed.
    #[track_caller]
    pub fn expect(self, code: i32) -> String {
        let printed = String::from_utf8([self.0.stdout, self.0.stderr].concat()).unwrap();
        assert_eq!(self.0.status.code(), Some(code), "{printed}");
        printed
    }
}

/// The text of a recorded history.
pub fn history(name: &str) -> String {
    unpacked(&format!("histories/{name}.jsonl.gz"))
}

pub fn unpacked(name: &str) -> String {
    let file = fs::File::open(format!("{}/test-data/{name}", env!("CARGO_MANIFEST_DIR")));
    std::io::read_to_string(flate2::read::GzDecoder::new(file.unwrap())).unwrap()
}

/// A recorded history, as if the campaign had made it.
pub fn history_in(campaign: &serde_json::Value, name: &str) -> String {
    history(name).replacen('{', &format!("{{\"campaign\":{},", campaign["id"]), 1)
}
