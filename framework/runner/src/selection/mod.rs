//! Loads the scenarios that a command line names, and keeps those that its filters ask for.

mod files;
pub mod programs;
mod sources;

use std::collections::BTreeMap;
use std::path::PathBuf;

use include_dir::Dir;
use rollcage_core::cluster_api::schema;
use rollcage_core::release::Release;
use rollcage_core::scenario::{self, Expect, Fault, Injection, Management, Network, Override, Scenario, Text};
use rollcage_images::{Cache, ManagerNeeds, ManagerSource, Needs};
use serde_json::json;
use wildmatch::WildMatch;

use crate::failure::Failure;
use crate::shell::shell_line;
use sources::{BUILT_IN, Source};

pub use files::{BuiltIn, Home, read_text};

/// What a command line changes in scenarios, and which of them it keeps.
#[derive(Default)]
pub struct Filters {
    pub overrides: Vec<Override>,
    pub tags: Vec<String>,
    pub only: Vec<String>,
    /// Whether the scenarios are only to be read, so that this host need not have the programs that they run.
    pub are_only_read: bool,
}

impl Filters {
    fn keep(&self, scenario: &Scenario) -> bool {
        let has_tag = self.tags.is_empty() || scenario.tags.iter().any(|tag| self.tags.contains(&tag.0));
        has_tag && (self.only.is_empty() || self.only.iter().any(|name| WildMatch::new(name).matches(&scenario.name)))
    }

    /// Each name and tag that no scenario has, which is a typo even if others match.
    fn unmatched(&self, seen: &[Scenario]) -> Vec<String> {
        let tags =
            self.tags.iter().filter(|tag| !seen.iter().any(|scenario| scenario.tags.iter().any(|own| own.0 == **tag)));
        let names =
            self.only.iter().filter(|name| !seen.iter().any(|scenario| WildMatch::new(name).matches(&scenario.name)));
        let wishes = tags.map(|tag| format!("the tag {tag}")).chain(names.map(|name| format!("the name {name}")));
        wishes.map(|wish| format!("nothing selected: no scenario has {wish}")).collect()
    }

    /// A command that runs this scenario of `source` alone.
    fn command(&self, source: &str, scenario: &Scenario) -> String {
        let source = source.strip_prefix(BUILT_IN).map_or(source, |path| path.trim_end_matches(".yaml"));
        let only = scenario.cell.iter().flat_map(|_| ["--only", &scenario.name]);
        let changes = self.overrides.iter().flat_map(Override::flag).flat_map(|written| ["--set", written]);
        shell_line(["rollcage", "run", source].into_iter().chain(only).chain(changes))
    }
}

#[derive(Clone)]
pub struct Selected {
    /// A shell command that runs it alone.
    pub command: String,
    pub source: String,
    /// The name that it had before it was [varied](Self::varied). All of one original need the same images.
    pub original: String,
    /// The file as it is written, with its comments.
    pub text: String,
    pub home: Home,
    /// What images and clusters are built from.
    pub fixtures: &'static Dir<'static>,
    pub scenario: Scenario,
    /// Whether it will be given faults of any kind, which its images must be ready for.
    pub takes_any_fault: bool,
}

impl Selected {
    /// The same cluster and rollout under another name, or the reason that these faults do not go with them.
    pub fn varied(&self, name: String, faults: &[Fault], expect: Expect) -> Result<Self, String> {
        let varied = Scenario { name: Text(name), faults: faults.to_vec(), expect, ..self.scenario.clone() };
        let (read, environment) = (|path: &str| self.home.read(path), |name: &str| std::env::var(name).ok());
        let loaded = scenario::load_with(&self.source, &varied.to_yaml(), &[], &read, &environment);
        let loaded = loaded.map_err(|problems| problems[0].cause.clone())?;
        let scenario = Scenario { faults: loaded.faults, expect: loaded.expect, cell: None, ..varied };
        let changes = [format!("faults={}", json!(faults)), format!("expect={}", json!(scenario.expect))];
        let changes = shell_line(changes.iter().flat_map(|change| ["--set", change]));
        Ok(Self { command: format!("{} {changes}", self.command), scenario, ..self.clone() })
    }

    /// Where Cluster API's first managers come from.
    fn manager_source(&self) -> ManagerSource {
        let block = &self.scenario.rollout.cluster_api;
        let checkout = block.source.as_ref().map(|path| self.home.working_folder().join(&**path));
        checkout.map_or(ManagerSource::Release(block.release()), ManagerSource::Checkout)
    }

    /// What is wrong with the user's objects for Cluster API, by the definitions of the release that would get them.
    pub async fn schema_problems(&self, note: &(dyn Fn(&str) + Sync)) -> anyhow::Result<Vec<String>> {
        let block = &self.scenario.rollout.cluster_api;
        if block.written.is_empty() {
            return Ok(Vec::new());
        }
        let objects = self.manager_source().objects(&Cache::open()?, note).await?;
        let definitions = Vec::from_iter(objects.into_iter().flat_map(|objects| objects.definitions));
        let mistakes = block.written.iter().flat_map(|object| schema::mistakes(object, &definitions));
        Ok(mistakes.map(|mistake| format!("{}: {}: {mistake}", self.source, block.field_of_files())).collect())
    }

    pub fn needs(&self) -> Needs {
        let (scenario, block) = (&self.scenario, &self.scenario.rollout.cluster_api);
        let (host, is_on_kind) = (block.host_version(scenario.cluster.version), block.management == Management::Kind);
        let managers = scenario.rollout.driver.profile().has_managers.then(|| ManagerNeeds {
            sources: [self.manager_source()].into_iter().chain(block.upgrade_to.map(ManagerSource::Release)).collect(),
            bare_server: (!is_on_kind).then_some(host),
            run_as_pods: !block.management.is_bare(),
        });
        Needs {
            releases: scenario.releases().into_iter().chain(is_on_kind.then(|| Release::packaged(host))).collect(),
            kind: scenario.needs_kind(),
            folder: scenario.folder.clone(),
            mistaken: scenario.mistaken_version(),
            managers,
            ssh: scenario.cluster.ssh,
            hinders: self.takes_any_fault
                || scenario.faults.iter().any(|fault| {
                    matches!(fault.inject, Injection::Disk(_) | Injection::Network(Network { delay: Some(_), .. }))
                }),
        }
    }
}

/// No paths means every built-in scenario. Every problem in every file is reported at once.
pub fn select(
    paths: &[PathBuf],
    filters: &Filters,
    built_in: &'static BuiltIn,
    note: fn(&str),
) -> Result<Vec<Selected>, Failure> {
    let (mut selected, mut problems, mut names) = (Vec::new(), Vec::new(), BTreeMap::new());
    let mut seen = Vec::new();
    for Source { name, home, text, .. } in sources::find_all(paths, built_in, note) {
        let text = match text {
            Ok(text) => text,
            Err(cause) => {
                problems.push(format!("{name}: {cause}"));
                continue;
            }
        };
        let load = |overrides| {
            scenario::load_all(&name, &text, overrides, &|path| home.read(path), &|name| std::env::var(name).ok())
        };
        let scenarios = load(&filters.overrides).unwrap_or_else(|found| {
            // An override need not fit a scenario that the filters leave out.
            match load(&[]) {
                Ok(unchanged) if !unchanged.iter().any(|scenario| filters.keep(scenario)) => return unchanged,
                _ => problems.extend(found.iter().map(ToString::to_string)),
            }
            Vec::new()
        });
        seen.extend(scenarios.iter().map(|scenario| Scenario { attachments: Default::default(), ..scenario.clone() }));
        for mut scenario in scenarios.into_iter().filter(|scenario| filters.keep(scenario)) {
            scenario.folder = home.working_folder().into();
            scenario.command_files = scenario.command_words().flat_map(|word| home.built_in_files(word)).collect();
            programs::learn_secrets(&scenario);
            if let Some(missing) = programs::obstacle(&scenario).filter(|_| !filters.are_only_read) {
                problems.push(format!("{name}: {missing}"));
            } else if let Some(other) = names.insert(scenario.name.to_lowercase(), name.clone()) {
                problems.push(format!("{name}: the name `{}` is also used in {other}", scenario.name));
            } else {
                let command = filters.command(&name, &scenario);
                selected.push(Selected {
                    command,
                    source: name.clone(),
                    original: scenario.name.to_string(),
                    text: text.clone(),
                    home: home.clone(),
                    fixtures: &built_in.fixtures,
                    takes_any_fault: false,
                    scenario,
                });
            }
        }
    }
    if problems.is_empty() {
        problems = filters.unmatched(&seen);
    }
    if problems.is_empty() && selected.is_empty() {
        let wishes = [("tag", &filters.tags), ("name", &filters.only)].into_iter().filter(|(_, any)| !any.is_empty());
        let wishes: Vec<_> = wishes.map(|(what, any)| format!("the {what} {}", any.join(" or "))).collect();
        problems.push(format!("nothing selected: no scenario has {}", wishes.join(" and ")));
    }
    if problems.is_empty() { Ok(selected) } else { Err(Failure::BadInput(problems)) }
}
