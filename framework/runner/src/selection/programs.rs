//! The programs that a scenario runs on this host, and the files that they are given.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rollcage_core::release::ImageSource;
use rollcage_core::scenario::{Scenario, is_document, path_words};
use rollcage_core::secrets;
use rollcage_images::{NODE_PROGRAMS, POD_PROGRAMS};
use sha2::{Digest, Sha256};

use super::files::{files_under, read_text};

const SCRIPTS: [&str; 6] = [".sh", ".bash", ".py", ".env", ".conf", ".j2"];

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

fn find_program(scenario: &Scenario, program: &str) -> Option<PathBuf> {
    which::which_in(program, std::env::var_os("PATH"), &scenario.folder).ok()
}

/// Why a command or a folder of binaries cannot be used.
pub fn obstacle(scenario: &Scenario) -> Option<String> {
    if scenario.cluster.ssh && find_program(scenario, "ssh").is_none() {
        return Some("cluster.ssh: there is no `ssh` on the PATH; install OpenSSH's client".into());
    }
    for (field, command) in scenario.commands() {
        let Some(program) = command.first().filter(|program| !scenario.command_files.contains_key(&program.0)) else {
            continue;
        };
        let is_provided = &**program == "kubectl" && cfg!(target_os = "linux");
        if !is_provided && find_program(scenario, program).is_none() {
            let hint = if scenario.folder.join(&**program).is_file() && program.contains('/') {
                "; it is not executable"
            } else {
                ""
            };
            return Some(format!("{field}: there is no program `{program}` to run{hint}"));
        }
    }
    let first_words = Vec::from_iter(scenario.commands().map(|(_, command)| command.first().map(|word| &**word)));
    let flaw = |path: &String| {
        Some(format!("{path}: {}", script_flaw(&scenario.folder.join(path), first_words.contains(&Some(path)))?))
    };
    own_files(scenario).iter().find_map(flaw).or_else(|| {
        let (folder, name) =
            binaries(scenario).into_iter().find(|(folder, name)| !scenario.folder.join(folder).join(name).is_file())?;
        Some(format!("binaries: {folder} holds no `{name}`"))
    })
}

/// What an editor on Windows does to a script, and neither the kernel nor a shell forgives.
fn script_flaw(file: &Path, is_run_directly: bool) -> Option<&'static str> {
    let mut start = Vec::new();
    std::fs::File::open(file).and_then(|file| file.take(4096).read_to_end(&mut start)).ok()?;
    let first = start.split_inclusive(|byte| *byte == b'\n').next()?;
    let is_shell = file.extension().is_some_and(|ending| ending == "sh" || ending == "bash")
        || (first.starts_with(b"#!") && first.trim_ascii_end().ends_with(b"sh"));
    if first.ends_with(b"\r\n") && (is_shell || (is_run_directly && first.starts_with(b"#!"))) {
        Some("this script has CRLF line ends, with which it cannot run; save it with LF")
    } else {
        first
            .starts_with("\u{feff}#!".as_bytes())
            .then_some("this script starts with a byte-order mark, with which it cannot run; save it without")
    }
}

fn binaries(scenario: &Scenario) -> Vec<(String, &'static str)> {
    let folders = scenario.releases().into_iter().filter_map(|release| match release.source {
        ImageSource::Binaries(folder) => Some(folder),
        _ => None,
    });
    folders
        .flat_map(|folder| POD_PROGRAMS.iter().chain(&NODE_PROGRAMS).map(move |name| (folder.clone(), *name)))
        .collect()
}

/// The files on this host that the commands name, and the scripts and documents that those name in turn.
pub fn own_files(scenario: &Scenario) -> BTreeSet<String> {
    let whole: Vec<_> = scenario.commands().flat_map(|(_, words)| words).map(|word| &**word).collect();
    // In a script, an absolute path is most likely one on a machine.
    let is_here =
        |word: &&str| !scenario.command_files.contains_key(*word) && (!word.starts_with('/') || whole.contains(word));
    let mut found: BTreeSet<_> =
        scenario.command_words().filter(is_here).flat_map(|word| files_at(scenario, word)).collect();
    let mut unread = Vec::from_iter(found.clone());
    while let Some(path) = unread.pop() {
        let is_script =
            |path: &str| is_executable(&scenario.folder.join(path)) || SCRIPTS.iter().any(|end| path.ends_with(end));
        let text = is_script(&path).then(|| read_text(&scenario.folder.join(&path)).ok()).flatten().unwrap_or_default();
        // A script may also name a file by its own folder, as in "$(dirname "$0")/lib.sh".
        let beside =
            |word: &str| Some(Path::new(&path).parent()?.join(word.rsplit('/').next()?).to_string_lossy().into_owned());
        let named = path_words(&text)
            .flat_map(|word| (!word.starts_with('/')).then(|| word.to_owned()).into_iter().chain(beside(word)));
        for path in BTreeSet::from_iter(named).iter().flat_map(|word| files_at(scenario, word)) {
            if (is_script(&path) || is_document(&path)) && found.insert(path.clone()) {
                unread.push(path);
            }
        }
    }
    found
}

/// A folder counts only when it is written as a path, since a command's plain word may be the name of one.
fn files_at(scenario: &Scenario, word: &str) -> Vec<String> {
    let place = scenario.folder.join(word);
    let is_inner_folder =
        word.contains('/') && !word.starts_with('/') && Path::new(word).file_name().is_some() && place.is_dir();
    match is_inner_folder {
        true => files_under(&place)
            .unwrap_or_default()
            .iter()
            .map(|name| format!("{}/{name}", word.trim_end_matches('/')))
            .collect(),
        false => Vec::from_iter(place.is_file().then(|| word.to_owned())),
    }
}

pub fn learn_secrets(scenario: &Scenario) {
    let texts = own_files(scenario).into_iter().filter_map(|path| read_text(&scenario.folder.join(path)).ok());
    texts.for_each(|text| secrets::learn_from_text(&text));
}

/// By path, all that a run takes from this host besides the scenario and its images.
pub fn digests(scenario: &Scenario) -> BTreeMap<String, String> {
    let binaries = binaries(scenario).into_iter().map(|(folder, name)| format!("{folder}/{name}"));
    let files = own_files(scenario).into_iter().chain(binaries).map(|path| (scenario.folder.join(&path), path));
    let tool = scenario
        .rollout
        .command
        .first()
        .and_then(|program| Some((find_program(scenario, program)?, program.to_string())));
    let digest = |(file, name): (PathBuf, String)| {
        let mut hasher = Sha256::new();
        std::io::copy(&mut std::fs::File::open(file).ok()?, &mut hasher).ok()?;
        Some((name, format!("{:.16x}", hasher.finalize())))
    };
    let built_in =
        scenario.command_files.iter().map(|(path, text)| (path.clone(), format!("{:.16x}", Sha256::digest(text))));
    files.chain(tool).filter_map(digest).chain(built_in).collect()
}
