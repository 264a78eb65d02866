//! Runs one scenario, and whatever happens, closes its history, saves its logs and cleans up.

mod attempt;
mod checks;
mod first_break;
mod intervention;
mod jobs;
mod pause;
mod program;
mod setup;
mod stages;
mod turns;
mod watchdog;
mod workload;

use std::collections::BTreeMap;
use std::fs;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::FutureExt;
use futures::future::OptionFuture;
use include_dir::Dir;
use rollcage_cluster::Existing;
use rollcage_cluster::KindVersion;
use rollcage_cluster::logs::search_logs;
use rollcage_cluster::machine::Machine;
use rollcage_cluster::origins::Snapshots;
use rollcage_core::history::{Ending, Fact, Header};
use rollcage_core::scenario::{Program, Scenario};
use rollcage_core::secrets::redact;
use rollcage_engine::wait::within;
use rollcage_engine::{Engine, Inotify, Run, Runs, SystemInfo, process_group};
use rollcage_images::{Cache, ImageSet, Needs, Unobtainable};
use rollcage_judge::Verdict;
use rollcage_recorder::Recorder;
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;

use crate::console::Console;
use crate::failure::Failure;
use crate::layout::{HISTORY, OWN_LOG, SCENARIO};
use crate::own_log::OwnLog;
use crate::portable;
use crate::saved::{judge_folder, scrub};
use crate::selection::Selected;
use crate::shell::shell_line;
use stages::Stages;

pub use pause::PauseOn;
pub use turns::{Turn, Turns};

const CLEAN_UP_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub struct Options {
    /// Whether to neither use nor keep a snapshot.
    pub fresh: bool,
    /// Whether to leave each cluster running.
    pub keep: bool,
    pub pause_on: Vec<PauseOn>,
    pub interrupt: CancellationToken,
    pub console: &'static dyn Console,
}

/// Where a run goes, and which of its campaign it is.
pub struct Place<'a> {
    pub folder: &'a Path,
    pub repetition: Option<u32>,
    pub campaign: Option<String>,
    pub manner: Manner,
    /// In a sweep.
    pub turn: Option<&'a Turn>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    Usual,
    /// It ends as soon as an invariant has broken.
    Brief,
    /// The same, and a fault whose event never comes is left for another run.
    Batch,
    /// It does without snapshots.
    Fresh,
}

pub struct Runner {
    engine: Engine,
    host: SystemInfo,
    inotify: Option<Inotify>,
    runs: Runs,
    /// By [`Selected::original`].
    images: BTreeMap<String, Arc<ImageSet>>,
    /// For each of those, a digest of these images and of any that it takes from the engine.
    digests: BTreeMap<String, String>,
    /// The cache, unless snapshots are turned off.
    snapshots_in: Option<PathBuf>,
    pub options: Options,
}

pub async fn build_image_set(
    cache: &Cache,
    fixtures: &Dir<'_>,
    needs: &Needs,
    options: &Options,
) -> Result<ImageSet, Failure> {
    let announce = |text: &str| options.console.note(text);
    let built = options.interrupt.run_until_cancelled(ImageSet::build(cache, fixtures, needs, &announce)).await;
    built.ok_or(Failure::Interrupted)?.map_err(|error| match error.downcast_ref::<Unobtainable>() {
        Some(refusal) => Failure::bad_input(refusal.to_string()),
        None => error.into(),
    })
}

pub async fn build_images(
    selection: &[&Selected],
    options: &Options,
) -> Result<BTreeMap<String, Arc<ImageSet>>, Failure> {
    let (cache, mut sets) = (Cache::open()?, BTreeMap::new());
    let (mut problems, note) = (Vec::new(), |text: &str| options.console.note(text));
    for selected in selection {
        let found = options.interrupt.run_until_cancelled(selected.schema_problems(&note)).await;
        problems.extend(found.ok_or(Failure::Interrupted)??);
    }
    if !problems.is_empty() {
        return Err(Failure::BadInput(problems));
    }
    for selected in selection {
        let images = build_image_set(&cache, selected.fixtures, &selected.needs(), options).await?;
        sets.insert(selected.original.clone(), Arc::new(images));
    }
    Ok(sets)
}

impl Runner {
    /// The engine comes first, so that nobody waits for images that could not be used.
    pub async fn prepare(selection: &[&Selected], options: Options) -> Result<Self, Failure> {
        let engine = options.interrupt.run_until_cancelled(Engine::connect()).await.ok_or(Failure::Interrupted)??;
        let host = engine.check_fitness().await?;
        for selected in selection {
            let found = attached_cluster(&engine, &selected.scenario).await;
            found.map_err(|error| Failure::bad_input(format!("{}: {error:#}", selected.source)))?;
        }
        let inotify = Inotify::of(&host)?;
        if let Some(inotify) = &inotify {
            let most = selection.iter().map(|selected| most_machines(&selected.scenario)).max();
            inotify.check(most.unwrap_or_default())?;
        }
        for name in selection.iter().flat_map(|selected| node_images(&selected.scenario)) {
            if !engine.has_image(&name).await? {
                options.console.note(&format!("pulling {name}"));
                let pulled = options.interrupt.run_until_cancelled(engine.pull_image(&name)).await;
                let context = || format!("there is no node image {name} in the engine, and it cannot be pulled");
                pulled.ok_or(Failure::Interrupted)?.with_context(context)?;
            }
        }
        let images = build_images(selection, &options).await?;
        for selected in selection.iter().filter(|selected| selected.scenario.needs_kind()) {
            let kind = KindVersion::find(&images[&selected.original].path_with_kind)?;
            if let Some(refusal) = kind.refusal(&selected.scenario.cluster) {
                return Err(Failure::bad_input(format!("{}: {refusal}", selected.source)));
            }
        }
        let mut digests = BTreeMap::new();
        for selected in selection {
            digests.insert(
                selected.original.clone(),
                digest(&engine, &images[&selected.original], &selected.scenario).await?,
            );
        }
        let cache = Cache::open()?;
        let snapshots_in = (!options.fresh).then(|| cache.root().into());
        Ok(Self { engine, host, inotify, runs: Runs::open(cache.root())?, images, digests, snapshots_in, options })
    }

    pub fn images_of(&self, scenario: &str) -> Option<&String> {
        self.digests.get(scenario)
    }

    pub fn is_interrupted(&self) -> bool {
        self.options.interrupt.is_cancelled()
    }

    /// Returns the verdict, and any failures of the environment that it does not cover.
    pub async fn run(
        &self,
        selected: &Selected,
        place: Place<'_>,
        has_company: bool,
    ) -> Result<(Verdict, Vec<anyhow::Error>)> {
        let cache = self.snapshots_in.as_deref().filter(|_| place.manner != Manner::Fresh);
        let snapshots = cache.map(Snapshots::in_cache).map(Arc::new);
        let (verdict, errors) = self.run_on(snapshots.clone(), selected, &place, has_company).await?;
        let can_go_on = errors.is_empty() && !self.options.keep && !self.is_interrupted();
        if !can_go_on || !snapshots.is_some_and(|snapshots| snapshots.has_failed()) {
            return Ok((verdict, errors));
        }
        // The rollout has not begun, so no finding is lost.
        self.options.console.note(&format!("{} Starting again, without the snapshot.", verdict.summary));
        fs::remove_dir_all(place.folder)?;
        self.run_on(None, selected, &place, has_company).await
    }

    async fn run_on(
        &self,
        snapshots: Option<Arc<Snapshots>>,
        selected: &Selected,
        &Place { folder, repetition, ref campaign, manner, turn }: &Place<'_>,
        has_company: bool,
    ) -> Result<(Verdict, Vec<anyhow::Error>)> {
        let scenario = &selected.scenario;
        let images = self.images.get(&selected.original).context("its images were not built")?.clone();
        let header = Header {
            repetition,
            campaign: campaign.clone(),
            is_batch: manner == Manner::Batch,
            command: Some(selected.command.clone()),
            images: self.images_of(&selected.original).cloned(),
            ..Header::new(scenario.clone(), format!("{:.3}", jiff::Timestamp::now()))
        };
        let (recorder, run) = (open_folder(selected, &header, folder)?, Arc::new(self.runs.begin()?));
        let name = has_company.then(|| rollcage_judge::label(&scenario.name, repetition));
        let progress = tokio::spawn(self.options.console.follow(recorder.subscribe(), scenario.clone(), name));

        let _log = OwnLog::open(&run.id, &folder.join(OWN_LOG))
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        let mut stages = Stages::new(selected, recorder.clone(), folder, snapshots, turn, &self.options);
        let conduct = Box::pin(stages.conduct(self.engine.clone(), run.clone(), images));
        let first_break =
            matches!(manner, Manner::Brief | Manner::Batch).then(|| first_break::comes(&header, recorder.subscribe()));
        let conduct = async {
            tokio::select! {
                outcome = watchdog::guard(conduct, &self.engine, &recorder) => outcome.map(|()| Ending::Finished),
                Some(()) = OptionFuture::from(first_break) => Ok(Ending::Broken),
            }
        };
        let ending = match self.unless_interrupted(AssertUnwindSafe(conduct).catch_unwind()).await {
            Some(Ok(Ok(ending))) => ending,
            Some(Ok(Err(error))) => Ending::Error(rollcage_cluster::explain(&error)),
            Some(Err(_)) => Ending::Error("Rollcage itself panicked".into()),
            None => Ending::Interrupted,
        };

        let machines = stages.stop(ending == Ending::Finished).await;
        let scrubbed = scrub::logs(folder);
        for text in &scenario.expect.log {
            recorder.record(Fact::LogSearch {
                text: text.to_string(),
                found_in: search_logs(&folder.join("logs"), &redact(text)),
            });
        }
        recorder.record(Fact::End(ending));
        let _ = progress.await;

        // The copy of the scenario is written again too, since the run may have shown more of it to be secret.
        let outcomes = [recorder.check(), scrubbed, scrub::history(folder)];
        let mut errors = Vec::from_iter(outcomes.into_iter().find_map(Result::err));
        if errors.is_empty() {
            errors.extend(save_scenario(selected, folder).err());
        }
        errors.extend(
            rollcage_engine::undo(&run.journal, &self.engine).await.context("`rollcage clean` tries again").err(),
        );
        if let Some(machines) = machines.filter(|_| self.options.keep) {
            tell_how_to_reach(&self.engine, &run, machines.list(), self.options.console);
        } else {
            let removal = within(CLEAN_UP_LIMIT, self.engine.remove_all_with(&run.selector())).await;
            errors.extend(removal.context("cannot clean up; `rollcage clean` tries again").err());
        }
        // Judged from the file, as `rollcage judge` would, so that the two cannot differ.
        Ok((judge_folder(folder)?, errors))
    }

    /// The work is kept but left alone while the user's programs stop, so that their end is not judged.
    async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = std::pin::pin!(work);
        let outcome = self.options.interrupt.run_until_cancelled(&mut work).await;
        if outcome.is_none() {
            process_group::terminate_all().await;
        }
        outcome
    }
}

/// The user's cluster that a scenario names, if it is as the scenario describes it.
async fn attached_cluster(engine: &Engine, scenario: &Scenario) -> Result<Option<Existing>> {
    let Some(name) = &scenario.cluster.attach else { return Ok(None) };
    let existing = Existing::find(engine, name).await.context("cluster.attach")?;
    existing.refusal(&scenario.cluster).map_or(Ok(Some(existing)), |refusal| Err(anyhow::anyhow!(refusal)))
}

async fn digest(engine: &Engine, images: &ImageSet, scenario: &Scenario) -> Result<String> {
    let mut parts = images.identify_all();
    for name in node_images(scenario).chain(scenario.cluster.images.iter().map(ToString::to_string)) {
        parts.extend(engine.image(&name).await?.and_then(|image| image.id));
    }
    Ok(format!("{:.16x}", Sha256::digest(parts.join(" "))))
}

fn node_images(scenario: &Scenario) -> impl Iterator<Item = String> {
    scenario.releases().into_iter().filter_map(|release| match release.source {
        rollcage_core::release::ImageSource::NodeImage(name) => Some(name),
        _ => None,
    })
}

/// With one that joins, if any does.
fn most_machines(scenario: &Scenario) -> usize {
    scenario.initial().machines().len().max(scenario.desired().machines().len()) + usize::from(scenario.adds_machines())
}

fn open_folder(selected: &Selected, header: &Header, folder: &Path) -> Result<Recorder> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let recorder = Recorder::create(&folder.join(HISTORY), header)?;
    save_scenario(selected, folder).map(|()| recorder)
}

fn save_scenario(selected: &Selected, folder: &Path) -> Result<()> {
    fs::write(folder.join(SCENARIO), portable::rehome(selected, folder)?)
        .with_context(|| format!("cannot write to {}", folder.display()))
}

fn tell_how_to_reach(engine: &Engine, run: &Run, machines: Vec<Machine>, console: &dyn Console) {
    let note = |text: &str| console.note(text);
    let names: Vec<_> = machines.iter().map(|machine| machine.name.as_str()).collect();
    note(&format!("Kept the cluster, with {}. `rollcage clean {}` removes it.", names.join(", "), run.id));
    let Some(machine) = machines.iter().rfind(|machine| machine.has(Program::ApiServer)) else { return };
    let exec = format!("ROLLCAGE_RUN={} rollcage machine exec {} --", run.id, machine.name);
    let docker = shell_line(["docker", "--host", engine.host()]);
    let (pki, container) = ("/etc/kubernetes/pki/etcd", machine.container.name());
    note(&format!("  a kubeconfig: {exec} cat /etc/kubernetes/admin.conf >kubeconfig"));
    note(&format!("  a shell:      {docker} exec -it --env KUBECONFIG=/etc/kubernetes/admin.conf {container} bash"));
    note(&format!(
        "  etcdctl:      {exec} etcdctl --cacert {pki}/ca.crt --cert {pki}/peer.crt --key {pki}/peer.key member list"
    ));
}
