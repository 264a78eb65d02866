//! Writes a scenario into another folder with the files that it names, so that it runs from there.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use rollcage_core::scenario::{COMMAND_FIELDS, FILE_FIELDS, FOLDER_FIELDS, Scenario, texts_at};
use rollcage_core::secrets::{json_with_stand_ins, with_stand_ins};

use crate::layout;
use crate::selection::{Selected, programs, read_text};

const STAND_INS: &str = "# Its secrets, and those in its files, are replaced by made-up ones of the same shape.\n";
/// What else a run or a search writes to its folder.
const TAKEN: [&str; 6] = [layout::HISTORY, layout::SCENARIO, layout::OWN_LOG, layout::SHRUNK, layout::CAMPAIGN, "logs"];

struct Copier<'a> {
    selected: &'a Selected,
    out: &'a Path,
    /// For each path as it is written, the one to write in its place.
    moved: BTreeMap<String, String>,
    has_stand_ins: bool,
}

/// Returns the scenario's text. A file keeps its relative path where it can, since scripts find each other by that.
pub fn rehome(selected: &Selected, out: &Path) -> Result<String> {
    let (scenario, mut copy) = (&selected.scenario, json_with_stand_ins(&selected.scenario)?);
    let mut copier =
        Copier { selected, out, moved: BTreeMap::new(), has_stand_ins: copy != serde_json::json!(scenario) };
    for path in texts_at(&mut copy, &FILE_FIELDS) {
        *path = copier.copy_attachment(path)?;
    }
    for path in texts_at(&mut copy, &FOLDER_FIELDS) {
        *path = copier.original(path)?;
    }
    for (path, text) in &scenario.command_files {
        copier.copy(path, "", text, true)?;
    }
    for path in programs::own_files(scenario) {
        let file = scenario.folder.join(&path);
        match read_text(&file) {
            Ok(text) => drop(copier.copy(&path, "", &text, file.metadata()?.permissions().mode() & 0o111 != 0)?),
            // What is not text cannot be searched for secrets.
            Err(_) => drop(copier.moved.insert(path.clone(), copier.original(&path)?)),
        }
    }
    for word in texts_at(&mut copy, &COMMAND_FIELDS) {
        *word = copier.rewritten(word);
    }
    let note = if copier.has_stand_ins { STAND_INS } else { "" };
    Ok(format!("{note}{}", serde_json::from_value::<Scenario>(copy)?.to_yaml()))
}

impl Copier<'_> {
    fn original(&self, path: &str) -> Result<String> {
        Ok(std::path::absolute(self.selected.scenario.folder.join(path))?.to_string_lossy().into())
    }

    fn copy_attachment(&mut self, path: &str) -> Result<String> {
        let files = self.selected.home.read(path).unwrap_or_default();
        // The relative paths of a kind config's mounts start at its own folder.
        if files.is_empty() || files.values().any(|text| text.contains("extraMounts")) {
            return self.original(path);
        }
        files.iter().try_fold(String::new(), |_, (name, text)| self.copy(path, name, text, false))
    }

    /// Writes the file at `path`, or the one called `name` in that folder. Returns what `path` has become.
    fn copy(&mut self, path: &str, name: &str, text: &str, is_executable: bool) -> Result<String> {
        let plain: PathBuf = Path::new(path).components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let is_inside =
            Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        let is_free =
            plain.iter().next().is_some_and(|top| !TAKEN.iter().chain(&layout::REPORTS).any(|taken| top == *taken));
        let place = if is_inside && is_free { path.to_owned() } else { format!("files/outside/{}", plain.display()) };
        self.moved.extend((place != path).then(|| (path.to_owned(), place.clone())));
        let (file, safe) = (
            if name.is_empty() { self.out.join(&place) } else { self.out.join(&place).join(name) },
            with_stand_ins(text),
        );
        self.has_stand_ins |= safe != text;
        let written =
            fs::create_dir_all(file.parent().unwrap_or(self.out)).and_then(|()| fs::write(&file, &*safe)).and_then(
                |()| fs::set_permissions(&file, fs::Permissions::from_mode(if is_executable { 0o755 } else { 0o644 })),
            );
        written.with_context(|| format!("cannot write {}", file.display())).map(|()| place)
    }

    /// A word of a command, which may be a whole script, with each path that has moved.
    fn rewritten(&self, word: &str) -> String {
        if let Some(moved) = self.moved.get(word) {
            return moved.clone();
        }
        let (mut rewritten, mut rest) = (String::new(), word);
        for part in rollcage_core::scenario::path_words(word) {
            let (before, after) = rest.split_once(part).unwrap_or_default();
            // A folder has moved with the files in it.
            let inside = format!("{}/", part.trim_end_matches('/'));
            let of_folder = self
                .moved
                .iter()
                .find_map(|(old, new)| new.strip_suffix(old.strip_prefix(&inside).filter(|_| inside != "/")?));
            rewritten.extend([before, self.moved.get(part).map(String::as_str).or(of_folder).unwrap_or(part)]);
            rest = after;
        }
        rewritten + rest
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::selection::{Filters, select};

    #[test]
    fn a_copy_runs_without_the_original_and_has_none_of_its_secrets() {
        let (from, to, password) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap(), "tr0ub4dor-and-3");
        let scenario = "{apiVersion: rollcage/v1, kind: Scenario, name: s, cluster: {version: 1.33.4, manifests: [app]}, \
            rollout: {driver: exec, force: true, command: [./up.sh, ../values.yaml]}}";
        let secret =
            format!("{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, stringData: {{dsn: {password}}}}}");
        for (path, text) in [
            ("tests/s.yaml", scenario),
            ("tests/up.sh", "#!/bin/sh\n. lib/show.sh"),
            ("tests/lib/show.sh", "cat \"$1\""),
            ("tests/app/db/secret.yaml", &secret),
            ("values.yaml", "replicas: 2"),
        ] {
            let file = from.path().join(path);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(&file, text).unwrap();
            fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
        }
        const EMPTY: include_dir::Dir = include_dir::Dir::new("", &[]);
        static NOTHING: crate::BuiltIn = crate::BuiltIn { suites: EMPTY, fixtures: EMPTY, kind_configs: EMPTY };
        let load = |file: PathBuf| select(&[file], &Filters::default(), &NOTHING, |_| {}).unwrap().remove(0);
        let copy = rehome(&load(from.path().join("tests/s.yaml")), to.path()).unwrap();
        fs::write(to.path().join("copy.yaml"), copy).unwrap();
        drop(from);

        let command = load(to.path().join("copy.yaml")).scenario.rollout.command;
        let output =
            std::process::Command::new("env").args(command.iter().map(|word| &**word)).current_dir(&to).output();
        assert_eq!(output.unwrap().stdout, b"replicas: 2");
        let saved = fs::read_to_string(to.path().join("app/db/secret.yaml")).unwrap();
        assert!(saved.len() == secret.len() && !saved.contains(password), "{saved}");
    }
}
