//! Finds and loads the scenarios that a command line names: files, folders, and built-in scenarios or suites.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rollcage_core::release::ImageSource;
use rollcage_core::scenario::{self, DriverKind, Override, Scenario};
use rollcage_lab::images::{ManagerSource, NODE_PROGRAMS, Needs, POD_PROGRAMS};
use walkdir::WalkDir;

use crate::SUITES;
use crate::exit::Failure;
use crate::scenario_files::{Home, read_text};

#[derive(clap::Args, Default)]
pub struct Filters {
    /// Change a field in every scenario, as in rollout.to.version=1.34.3; the value is YAML
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<Override>,
    /// Keep only scenarios that have one of these tags
    #[arg(long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<String>,
}

pub struct Selected {
    pub source: String,
    /// The file as it is written, with its comments.
    pub text: String,
    pub home: Home,
    pub scenario: Scenario,
}

impl Selected {
    pub fn needs(&self) -> Needs {
        let (scenario, block) = (&self.scenario, &self.scenario.rollout.cluster_api);
        let source = match &block.source {
            Some(path) => ManagerSource::Checkout(self.home.working_folder().join(&**path)),
            None => ManagerSource::Release(block.release()),
        };
        let managers =
            (scenario.rollout.driver == DriverKind::ClusterApi).then_some((source, scenario.cluster.version));
        Needs {
            releases: scenario.releases(),
            folder: scenario.folder.clone(),
            mistaken: scenario.mistaken_version(),
            managers,
        }
    }
}

struct Source {
    name: String,
    /// The same for two spellings of one path.
    identity: PathBuf,
    home: Home,
    text: Result<String, String>,
}

/// No paths means every built-in scenario. Every problem in every file is reported at once.
pub fn select(paths: &[PathBuf], filters: &Filters) -> Result<Vec<Selected>, Failure> {
    let mut sources =
        if paths.is_empty() { built_in(|_| true) } else { paths.iter().flat_map(|path| find(path)).collect() };
    let mut seen = BTreeSet::new();
    sources.retain(|source| seen.insert(source.identity.clone()));

    let has_tag =
        |scenario: &Scenario| filters.tags.is_empty() || scenario.tags.iter().any(|tag| filters.tags.contains(&tag.0));
    let (mut selected, mut problems, mut names) = (Vec::new(), Vec::new(), BTreeMap::new());
    for Source { name, home, text, .. } in sources {
        let text = match text {
            Ok(text) => text,
            Err(cause) => {
                problems.push(format!("{name}: {cause}"));
                continue;
            }
        };
        let load = |overrides| {
            scenario::load_with(&name, &text, overrides, &|path| home.read(path), &|name| std::env::var(name).ok())
        };
        match load(&filters.overrides) {
            Ok(mut scenario) if has_tag(&scenario) => {
                scenario.folder = home.working_folder().into();
                // A built-in tool has no file to be run from, so it travels with the scenario.
                if let Some(tool) = scenario.rollout.command.first().filter(|tool| home.built_in(tool).is_some()) {
                    scenario.attachments.insert(tool.clone(), home.read(tool).unwrap_or_default());
                }
                if let Some(missing) = missing_program(&scenario, &home) {
                    problems.push(format!("{name}: {missing}"));
                } else if let Some(other) = names.insert(scenario.name.to_lowercase(), name.clone()) {
                    problems.push(format!("{name}: the name `{}` is also used in {other}", scenario.name));
                } else {
                    selected.push(Selected { source: name, text, home, scenario });
                }
            }
            Ok(_) => {}
            // An override need not suit a scenario that the tags leave out.
            Err(_) if load(&[]).is_ok_and(|scenario| !has_tag(&scenario)) => {}
            Err(found) => problems.extend(found.iter().map(ToString::to_string)),
        }
    }
    if problems.is_empty() && selected.is_empty() {
        problems.push(format!("nothing selected: no scenario has the tag {}", filters.tags.join(" or ")));
    }
    if problems.is_empty() { Ok(selected) } else { Err(Failure::BadInput(problems)) }
}

fn missing_program(scenario: &Scenario, home: &Home) -> Option<String> {
    let workload = scenario.workload.as_ref().and_then(|workload| workload.command.first());
    let tool = scenario.rollout.command.first().filter(|_| scenario.rollout.driver == DriverKind::Exec);
    let tool = tool.filter(|tool| !scenario.attachments.contains_key(*tool));
    for (field, program) in [("workload.command", workload), ("rollout.command", tool)] {
        if let Some(program) = program.filter(|program| !home.has_program(program)) {
            return Some(format!("{field}: there is no program `{program}` to run"));
        }
    }
    scenario.releases().into_iter().find_map(|release| {
        let ImageSource::Binaries(folder) = release.source else { return None };
        let is_missing = |name: &&&str| !scenario.folder.join(&folder).join(name).is_file();
        POD_PROGRAMS
            .iter()
            .chain(&NODE_PROGRAMS)
            .find(is_missing)
            .map(|name| format!("binaries: {folder} holds no `{name}`"))
    })
}

fn find(path: &Path) -> Vec<Source> {
    let problem = |cause: String| Source {
        name: path.display().to_string(),
        identity: path.into(),
        home: Home::Folder(path.into()),
        text: Err(cause),
    };
    let (found, complaint) = if path.is_dir() {
        let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        let visible = entries.filter_entry(|entry| entry.depth() == 0 || !is_set_aside(entry.file_name()));
        let files = visible.filter_map(|entry| match entry {
            Ok(entry) => is_yaml(entry.path()).then(|| read(entry.path())),
            Err(error) => Some(problem(error.to_string())),
        });
        (files.collect(), "this folder holds no .yaml or .yml file")
    } else if path.exists() {
        (vec![read(path)], "")
    } else {
        let wanted = path.strip_prefix("suites").unwrap_or(path);
        let is_wanted = |file: &Path| {
            file.starts_with(wanted)
                || file.file_stem() == Some(wanted.as_os_str())
                || file.with_extension("") == wanted
        };
        (built_in(is_wanted), "no such file, folder or built-in scenario; `rollcage list` shows the built-in ones")
    };
    if found.is_empty() { vec![problem(complaint.into())] } else { found }
}

fn is_yaml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml"))
}

fn read(path: &Path) -> Source {
    let identity = path.canonicalize().unwrap_or(path.into());
    let home =
        Home::Folder(std::path::absolute(path).ok().and_then(|path| Some(path.parent()?.into())).unwrap_or_default());
    Source { name: path.display().to_string(), identity, home, text: read_text(path) }
}

/// Hidden files are not scenarios, and nor is what scenarios keep in a folder called `files`.
fn is_set_aside(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "files"
}

fn built_in(is_wanted: impl Fn(&Path) -> bool) -> Vec<Source> {
    let mut files: Vec<_> = SUITES
        .dirs()
        .flat_map(|suite| suite.files())
        .filter(|file| is_yaml(file.path()) && is_wanted(file.path()))
        .collect();
    files.sort_by_key(|file| file.path());
    let source = |file: &include_dir::File<'_>| {
        let name = format!("built-in:{}", file.path().display());
        let home = Home::Suite(file.path().parent().unwrap_or(file.path()).into());
        Source {
            identity: name.clone().into(),
            name,
            home,
            text: Ok(String::from_utf8_lossy(file.contents()).into_owned()),
        }
    };
    files.into_iter().map(source).collect()
}
