//! Runs the binary in a folder of its own, where its engine's socket does not exist.

#![allow(dead_code, reason = "each test program uses a part of this")]

use std::fs;
use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Output};

pub struct Folder(tempfile::TempDir);

pub struct Ran(pub Output);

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

    /// With the real engine and cache.
    pub fn on_engine(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rollcage"));
        command.args(arguments).current_dir(self.0.path());
        command
    }

    pub fn run_with_artifacts(&self, artifacts: &str, arguments: &[&str]) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rollcage"));
        command.args(arguments).current_dir(self.0.path()).env("ROLLCAGE_CACHE", self.path(".cache"));
        command.env("ARTIFACTS", artifacts);
        Ran(command.env("DOCKER_HOST", format!("unix://{}", self.path("no-engine").display())).output().unwrap())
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
    let file = std::fs::File::open(format!("{}/fixtures/histories/{name}.jsonl.gz", env!("CARGO_MANIFEST_DIR")));
    let mut text = String::new();
    flate2::read::GzDecoder::new(file.unwrap()).read_to_string(&mut text).unwrap();
    text
}
