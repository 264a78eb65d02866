//! What a run has yet to undo in containers that are not its own. It is on disk before each act, for `clean` to finish.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::docker::{Archive, Engine};
use crate::wait::until_every;

/// A program that is under way, or a server that a fault has stopped, may take minutes.
const LIMIT: Duration = Duration::from_secs(360);
const INPUT: &str = "/var/tmp/rollcage-undo";

/// Steps are carried out in this order, and within each phase the latest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Phase {
    /// Tried once, since a second try of a fault's undo may do harm.
    Faults,
    /// These need the cluster to work again, and are tried until it does.
    Objects,
    /// The files that the others may need.
    Files,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Step {
    Unpause,
    /// It finds `input` in the file `$input`.
    Script {
        text: String,
        args: Vec<String>,
        input: Option<String>,
    },
}

impl Step {
    pub fn script(text: &str, args: &[&str]) -> Self {
        Self::Script { text: text.into(), args: args.iter().map(ToString::to_string).collect(), input: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry(Phase, std::cmp::Reverse<usize>);

#[derive(Default, Serialize, Deserialize)]
struct Written {
    engine: String,
    /// The ID of each by name, so that a later container of the same name is left alone.
    containers: BTreeMap<String, String>,
    steps: Vec<(Entry, String, Step)>,
    count: usize,
}

pub struct Journal {
    path: PathBuf,
    written: Mutex<Written>,
}

impl Journal {
    pub(crate) fn open(path: PathBuf) -> Result<Self> {
        let written = match path.exists() {
            true => {
                serde_json::from_slice(&fs::read(&path)?).with_context(|| format!("{} is damaged", path.display()))?
            }
            false => Written::default(),
        };
        Ok(Self { path, written: Mutex::new(written) })
    }

    fn written(&self) -> MutexGuard<'_, Written> {
        self.written.lock().expect("no holder panics")
    }

    /// From here on it keeps the steps for these containers, which it has by name and ID. The run's own need none.
    pub fn cover(&self, engine: &Engine, containers: BTreeMap<String, String>) {
        let mut written = self.written();
        (written.engine, written.containers) = (engine.host().into(), containers);
    }

    /// Absent if it does not cover the container.
    pub fn note(&self, phase: Phase, container: &str, step: Step) -> Result<Option<Entry>> {
        let mut written = self.written();
        if !written.containers.contains_key(container) {
            return Ok(None);
        }
        written.count += 1;
        let entry = Entry(phase, std::cmp::Reverse(written.count));
        written.steps.push((entry, container.into(), step));
        self.save(&written).map(|()| Some(entry))
    }

    /// For a step that has been carried out.
    pub fn strike_out(&self, entry: Option<Entry>) -> Result<()> {
        let (Some(entry), mut written) = (entry, self.written()) else { return Ok(()) };
        written.steps.retain(|(other, ..)| *other != entry);
        self.save(&written)
    }

    /// Only its owner can read it, since an object to be restored may be a Secret.
    fn save(&self, written: &Written) -> Result<()> {
        let save = || {
            if written.steps.is_empty() {
                return Ok(fs::remove_file(&self.path)?);
            }
            let folder = self.path.parent().unwrap_or(Path::new("."));
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let draft = tempfile::NamedTempFile::new_in(folder)?;
            fs::write(&draft, serde_json::to_vec(written)?)?;
            draft.persist(&self.path)?;
            anyhow::Ok(())
        };
        save().with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub(crate) fn is_of_another_engine(&self, engine: &Engine) -> bool {
        let written = self.written();
        !written.steps.is_empty() && written.engine != engine.host()
    }

    /// Carries out all that is left. What fails and can be tried again stays for the next time.
    pub async fn carry_out(&self, engine: &Engine) -> Result<()> {
        let (mut steps, ids) = {
            let written = self.written();
            (written.steps.clone(), written.containers.clone())
        };
        steps.sort_by_key(|(entry, _, step)| (!matches!(step, Step::Unpause), *entry));
        let mut failures = Vec::new();
        for (entry @ Entry(phase, _), name, step) in steps {
            let attempt = || take(engine, &ids[&name], &step);
            // Once one has waited in vain, the cluster is not about to work.
            let is_patient = phase == Phase::Objects && failures.is_empty();
            let outcome =
                if is_patient { until_every(Duration::from_secs(1), LIMIT, attempt).await } else { attempt().await };
            let is_over = |error: &anyhow::Error| phase == Phase::Faults && !crate::is_engine_failure(error);
            if outcome.as_ref().err().is_none_or(is_over) {
                self.strike_out(Some(entry))?;
            }
            failures.extend(outcome.err().map(|error| format!("in {name}: {error:#}")));
        }
        ensure!(failures.is_empty(), "not all could be undone {}", failures.join("; "));
        Ok(())
    }
}

async fn take(engine: &Engine, id: &str, step: &Step) -> Result<()> {
    let container = engine.named(id);
    match (&*container.state().await?, step) {
        ("paused", Step::Unpause) => container.unpause().await,
        ("gone", _) | (_, Step::Unpause) => Ok(()),
        (_, Step::Script { text, args, input }) => {
            if let Some(input) = input {
                let mut file = Archive::default();
                file.add(INPUT, 0o600, input.clone());
                container.upload("/", file).await?;
            }
            let text = format!("input={INPUT}; trap 'rm -f \"$input\"' EXIT\n{text}");
            container.sh(&text, &Vec::from_iter(args.iter().map(String::as_str))).await.map(drop)
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn another_process_finds_what_is_left_in_the_order_of_undoing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("undo/run");
        let journal = Journal::open(path.clone()).unwrap();
        journal.written().containers.insert("theirs".into(), "id".into());
        let note = |phase, container, text| journal.note(phase, container, Step::script(text, &[])).unwrap();
        assert!(note(Phase::Faults, "ours", "").is_none() && !path.exists());
        let entries = [
            (Phase::Files, "d"),
            (Phase::Faults, "b"),
            (Phase::Objects, "c"),
            (Phase::Faults, "healed"),
            (Phase::Faults, "a"),
        ]
        .map(|(phase, text)| note(phase, "theirs", text));
        journal.strike_out(entries[3]).unwrap();

        let mut left = Journal::open(path.clone()).unwrap().written().steps.clone();
        left.sort_by_key(|(entry, ..)| *entry);
        let text = |(.., step): (_, _, Step)| if let Step::Script { text, .. } = step { text } else { String::new() };
        assert_eq!(Vec::from_iter(left.into_iter().map(text)), ["a", "b", "c", "d"]);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        [0, 1, 2, 4].into_iter().for_each(|index| journal.strike_out(entries[index]).unwrap());
        assert!(!path.exists());
    }
}
