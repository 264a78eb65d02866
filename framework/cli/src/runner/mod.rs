//! Runs one scenario, and whatever happens, closes its history, saves its logs and cleans up.

mod attempt;
mod intervention;
mod trial;
mod workload;

use std::fs;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::FutureExt;
use rollcage_core::history::{Ending, FORMAT_VERSION, Fact, Header, Stage, redact};
use rollcage_core::scenario::Scenario;
use rollcage_judge::Verdict;
use rollcage_lab::engine::Engine;
use rollcage_lab::images::ImageSet;
use rollcage_lab::machines::{Machine, search_logs};
use rollcage_lab::recorder::Recorder;
use rollcage_lab::runs::{Run, Runs};
use rollcage_lab::wait::within;
use tokio_util::sync::CancellationToken;

use crate::output::{HISTORY, judge_folder, note};
use crate::progress;
use crate::selection::Selected;
use trial::Trial;

const CLEAN_UP_LIMIT: Duration = Duration::from_secs(120);

pub struct Runner {
    pub engine: Engine,
    pub runs: Runs,
    pub keep: bool,
    pub interrupt: CancellationToken,
}

impl Runner {
    /// Returns the verdict, and any failures of the environment that it does not cover.
    pub async fn run(
        &self,
        selected: &Selected,
        repetition: Option<u32>,
        images: Arc<ImageSet>,
        folder: &Path,
    ) -> Result<(Verdict, Vec<anyhow::Error>)> {
        let scenario = &selected.scenario;
        let (recorder, run) = (open_folder(scenario, repetition, folder)?, Arc::new(self.runs.begin()?));
        let progress = tokio::spawn(progress::show(recorder.subscribe(), scenario.clone()));

        let mut trial = Trial::new(selected, recorder.clone(), folder);
        let conduct = AssertUnwindSafe(trial.conduct(self.engine.clone(), run.clone(), images)).catch_unwind();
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

fn open_folder(scenario: &Scenario, repetition: Option<u32>, folder: &Path) -> Result<Recorder> {
    let header = Header {
        format_version: FORMAT_VERSION,
        rollcage: env!("CARGO_PKG_VERSION").into(),
        started_at: format!("{:.3}", jiff::Timestamp::now()),
        scenario: scenario.clone(),
        repetition,
    };
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let recorder = Recorder::create(&folder.join(HISTORY), &header)?;
    let redacted: Scenario = serde_json::from_str(&rollcage_core::history::redacted_json(scenario)?)?;
    fs::write(folder.join("scenario.yaml"), redacted.to_yaml())
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(recorder)
}

fn say_kept(run: &Run, machines: Vec<Machine>) {
    let names: Vec<_> = machines.iter().map(|machine| machine.name.as_str()).collect();
    note(&format!("Kept the cluster, with {}. `rollcage clean` removes it.", names.join(", ")));
    let Some(machine) = machines.iter().rfind(|machine| !machine.spec.worker) else { return };
    let exec = format!("ROLLCAGE_RUN={} rollcage machine exec {} --", run.id, machine.name);
    let host = std::env::var("DOCKER_HOST").map(|host| format!(" --host '{host}'")).unwrap_or_default();
    let (pki, container) = ("/etc/kubernetes/pki/etcd", machine.container.name());
    note(&format!("  a kubeconfig: {exec} cat /etc/kubernetes/admin.conf >kubeconfig"));
    note(&format!(
        "  a shell:      docker{host} exec -it --env KUBECONFIG=/etc/kubernetes/admin.conf {container} bash"
    ));
    note(&format!(
        "  etcdctl:      {exec} etcdctl --cacert {pki}/ca.crt --cert {pki}/peer.crt --key {pki}/peer.key member list"
    ));
}
