//! What a run has yet to undo in containers that are not its own. It is on disk before each act, for `clean` to finish.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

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

/// A step that has not been carried out, with the name and the ID of its container.
pub(crate) struct Left {
    pub entry: Entry,
    pub phase: Phase,
    pub name: String,
    pub id: String,
    pub step: Step,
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
    pub fn cover(&self, engine_host: &str, containers: BTreeMap<String, String>) {
        let mut written = self.written();
        (written.engine, written.containers) = (engine_host.into(), containers);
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

    pub(crate) fn is_of_another_engine(&self, host: &str) -> bool {
        let written = self.written();
        !written.steps.is_empty() && written.engine != host
    }

    /// In the order of undoing. Nothing can be run in a container that is paused.
    pub(crate) fn left(&self) -> Vec<Left> {
        let written = self.written();
        let mut steps = written.steps.clone();
        steps.sort_by_key(|(entry, _, step)| (!matches!(step, Step::Unpause), *entry));
        let left = |(entry @ Entry(phase, _), name, step): (Entry, String, Step)| Left {
            entry,
            phase,
            id: written.containers[&name].clone(),
            name,
            step,
        };
        steps.into_iter().map(left).collect()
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

        let left = Journal::open(path.clone()).unwrap().left();
        let text = |left: Left| if let Step::Script { text, .. } = left.step { text } else { String::new() };
        assert_eq!(Vec::from_iter(left.into_iter().map(text)), ["a", "b", "c", "d"]);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        [0, 1, 2, 4].into_iter().for_each(|index| journal.strike_out(entries[index]).unwrap());
        assert!(!path.exists());
    }
}
