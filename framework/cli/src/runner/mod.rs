//! Runs one scenario, and whatever happens, closes its history, saves its logs and cleans up.

mod attempt;
mod intervention;
mod trial;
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
use rollcage_core::history::{Ending, Fact, Header, Stage, redact};
use rollcage_core::scenario::Scenario;
use rollcage_judge::Verdict;
use rollcage_lab::engine::{Engine, SystemInfo};
use rollcage_lab::images::{Cache, ImageSet};
use rollcage_lab::machines::{Machine, search_logs};
use rollcage_lab::recorder::Recorder;
use rollcage_lab::runs::{Run, Runs};
use rollcage_lab::snapshots::Snapshots;
use rollcage_lab::wait::within;
use tokio_util::sync::CancellationToken;

use crate::exit::{Failure, watch_signals};
use crate::progress;
use crate::saved::{HISTORY, SCENARIO, judge_folder, shell_line};
use crate::selection::Selected;
use crate::terminal::note;
use trial::Trial;

const CLEAN_UP_LIMIT: Duration = Duration::from_secs(120);

#[derive(clap::Args, Clone, Copy)]
pub struct Options {
    /// Build every cluster from nothing, and neither use nor keep a snapshot
    #[arg(long)]
    fresh: bool,
}

pub struct Runner {
    engine: Engine,
    pub host: SystemInfo,
    runs: Runs,
    /// By [`Selected::original`].
    images: BTreeMap<String, Arc<ImageSet>>,
    /// The cache, unless snapshots are turned off.
    snapshots_in: Option<PathBuf>,
    keep: bool,
    interrupt: CancellationToken,
}

pub async fn build_images(
    selection: &[&Selected],
    interrupt: &CancellationToken,
) -> Result<BTreeMap<String, Arc<ImageSet>>, Failure> {
    let (cache, mut sets) = (Cache::open()?, BTreeMap::new());
    for selected in selection {
        let images = crate::commands::image::build(&cache, &selected.needs(), interrupt).await?;
        sets.insert(selected.original.clone(), Arc::new(images));
    }
    Ok(sets)
}

impl Runner {
    /// The engine comes first, so that nobody waits for images that could not be used.
    pub async fn prepare(selection: &[&Selected], options: Options, keep: bool) -> Result<Self, Failure> {
        let engine = Engine::connect().await?;
        let host = engine.check_fitness().await?;
        if selection.iter().any(|selected| selected.scenario.cluster.kind.is_some()) {
            rollcage_lab::kind::version()?;
        }
        let interrupt = watch_signals()?;
        let images = build_images(selection, &interrupt).await?;
        let cache = Cache::open()?;
        let snapshots_in = (!options.fresh).then(|| cache.root().into());
        Ok(Self { engine, host, runs: Runs::open(cache.root())?, images, snapshots_in, keep, interrupt })
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.is_cancelled()
    }

    /// Returns the verdict, and any failures of the environment that it does not cover.
    pub async fn run(
        &self,
        selected: &Selected,
        repetition: Option<u32>,
        folder: &Path,
        has_company: bool,
    ) -> Result<(Verdict, Vec<anyhow::Error>)> {
        let scenario = &selected.scenario;
        let images = self.images.get(&selected.original).context("its images were not built")?.clone();
        let (recorder, run) = (open_folder(selected, repetition, folder)?, Arc::new(self.runs.begin()?));
        let name = has_company.then(|| rollcage_judge::label(&scenario.name, repetition));
        let progress = tokio::spawn(progress::show(recorder.subscribe(), scenario.clone(), name));

        let mut trial = Trial::new(selected, recorder.clone(), folder);
        let snapshots = self.snapshots_in.as_deref().map(Snapshots::in_cache);
        let conduct = trial.conduct(self.engine.clone(), run.clone(), images, snapshots);
        let conduct = AssertUnwindSafe(watchdog::guard(conduct, &self.engine, &recorder)).catch_unwind();
        let ending = match self.interrupt.run_until_cancelled(conduct).await {
            Some(Ok(Ok(()))) => Ending::Finished,
            Some(Ok(Err(error))) => Ending::Error(rollcage_lab::explain(&error)),
            Some(Err(_)) => Ending::Error("Rollcage itself panicked".into()),
            None => Ending::Interrupted,
        };

        let lab = trial.stop(self.keep).await;
        if let Some(lab) = &lab {
            recorder.record(Fact::Stage(Stage::Collect));
            lab.save_logs().await;
        }
        for text in &scenario.expect.log {
            recorder.record(Fact::LogSearch {
                text: text.to_string(),
                found_in: search_logs(&folder.join("logs"), &redact(text)),
            });
        }
        recorder.record(Fact::End(ending));
        let _ = progress.await;

        let mut errors = Vec::from_iter(recorder.check().err());
        if self.keep && lab.is_some() {
            say_kept(&run, lab.iter().flat_map(|lab| lab.machines.list()).collect());
        } else {
            let removal = within(CLEAN_UP_LIMIT, self.engine.remove_all_with(&run.selector())).await;
            errors.extend(removal.context("cannot clean up; `rollcage clean` tries again").err());
        }
        // Judged from the file, as `rollcage judge` would, so that the two cannot differ.
        Ok((judge_folder(folder)?, errors))
    }
}

fn open_folder(
    Selected { scenario, command, .. }: &Selected,
    repetition: Option<u32>,
    folder: &Path,
) -> Result<Recorder> {
    let header = Header::new(scenario.clone(), format!("{:.3}", jiff::Timestamp::now()));
    let header = Header { repetition, command: Some(command.clone()), ..header };
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let recorder = Recorder::create(&folder.join(HISTORY), &header)?;
    let redacted: Scenario = serde_json::from_str(&rollcage_core::history::redacted_json(scenario)?)?;
    fs::write(folder.join(SCENARIO), redacted.to_yaml())
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(recorder)
}

fn say_kept(run: &Run, machines: Vec<Machine>) {
    let names: Vec<_> = machines.iter().map(|machine| machine.name.as_str()).collect();
    note(&format!("Kept the cluster, with {}. `rollcage clean {}` removes it.", names.join(", "), run.id));
    let Some(machine) = machines.iter().rfind(|machine| !machine.spec.worker) else { return };
    let exec = format!("ROLLCAGE_RUN={} rollcage machine exec {} --", run.id, machine.name);
    let docker = shell_line(["docker", "--host", &Engine::host()]);
    let (pki, container) = ("/etc/kubernetes/pki/etcd", machine.container.name());
    note(&format!("  a kubeconfig: {exec} cat /etc/kubernetes/admin.conf >kubeconfig"));
    note(&format!("  a shell:      {docker} exec -it --env KUBECONFIG=/etc/kubernetes/admin.conf {container} bash"));
    note(&format!(
        "  etcdctl:      {exec} etcdctl --cacert {pki}/ca.crt --cert {pki}/peer.crt --key {pki}/peer.key member list"
    ));
}
