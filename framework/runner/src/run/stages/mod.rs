//! The course of a run: create, check, roll, settle, heal, examine, resume.

mod examination;
mod waits;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use futures::future::OptionFuture;
use include_dir::Dir;
use rollcage_cluster::Cluster;
use rollcage_cluster::machines::MachineService;
use rollcage_cluster::network::Network;
use rollcage_cluster::origins::{Origin, Snapshots};
use rollcage_cluster::ssh::Login;
use rollcage_core::history::{Checkpoint, Claim, Fact, Stage};
use rollcage_core::release::Image;
use rollcage_core::scenario::{
    BadConfig, ClusterSpec, ExpectedOutcome, Fault, Injection, Invariant, Moment, Scenario, Until,
};
use rollcage_core::time::{Millis, SECOND};
use rollcage_drivers::Driver;
use rollcage_engine::{Engine, Inotify, Run};
use rollcage_faults::{Levers, Schedule};
use rollcage_images::ImageSet;
use rollcage_images::registry::Registry;
use rollcage_judge::Verdict;
use rollcage_observer::{Observer, inspect_software};
use rollcage_recorder::{DriverSwitch, Recorder};
use tokio::task::JoinSet;

use super::checks::Checks;
use super::pause::{Pause, PauseOn};
use super::workload::RunningWorkload;
use super::{Options, Turn, attempt, intervention};
use crate::saved::judge_folder;
use crate::selection::Selected;
use examination::Examiner;

const LONGEST_BACK_OFF: Millis = 300 * SECOND;

/// Holds what must outlive an interrupted [`Stages::conduct`].
pub struct Stages<'a> {
    scenario: &'a Scenario,
    recorder: Recorder,
    folder: &'a Path,
    turn: Option<&'a Turn>,
    options: &'a Options,
    has_paused_on_failure: bool,
    fixtures: &'a Dir<'a>,
    origin: Box<dyn Origin>,
    switch: DriverSwitch,

    machines: Option<Arc<MachineService>>,
    observer: Option<Observer>,
    faults: Option<Schedule>,
}

impl<'a> Stages<'a> {
    pub fn new(
        selected: &'a Selected,
        recorder: Recorder,
        folder: &'a Path,
        snapshots: Option<Arc<Snapshots>>,
        turn: Option<&'a Turn>,
        options: &'a Options,
    ) -> Self {
        let (scenario, fixtures, switch) = (&selected.scenario, selected.fixtures, DriverSwitch::new(recorder.clone()));
        let origin = rollcage_drivers::origin(scenario, snapshots);
        Self {
            scenario,
            recorder,
            folder,
            turn,
            options,
            has_paused_on_failure: false,
            fixtures,
            origin,
            switch,
            machines: None,
            observer: None,
            faults: None,
        }
    }

    pub async fn conduct(&mut self, engine: Engine, run: Arc<Run>, images: Arc<ImageSet>) -> Result<()> {
        let (scenario, driver) = (self.scenario, rollcage_drivers::build(self.scenario));
        driver
            .shortened_timeouts()
            .into_iter()
            .for_each(|timeout| self.recorder.record(Fact::TimeoutShortened(timeout)));
        rollcage_drivers::remarks(scenario).into_iter().for_each(|text| self.recorder.record(Fact::Remark { text }));

        let (cluster, registry) = self.set_up(engine, run, images).await?;

        super::setup::run(&cluster, scenario).await?;
        OptionFuture::from(self.turn.map(Turn::go_on)).await;
        self.enter(Stage::HealthCheck)?;
        self.observer = Some(Observer::start(cluster.clone(), registry.clone(), scenario.rollout.driver).await?);
        let mut examiner = Examiner::new(&cluster, scenario);
        let mut checks = Checks::new(&cluster, scenario).await?;
        if !self.starts_healthy(&cluster, &mut examiner, &checks).await? {
            self.origin.discard();
            return self.pause_on_failure(&cluster, true).await;
        }
        checks.start();
        let mut pauses = JoinSet::new();
        for pause in &self.options.pause_on {
            if let PauseOn::Event(event) = pause {
                pauses.spawn(self.pause(&cluster).at(*event, self.switch.clone()));
            }
        }

        let prepare = |workload| RunningWorkload::prepare(cluster.clone(), workload, scenario, &cluster.machines.logs);
        let workload = OptionFuture::from(scenario.workload.clone().map(prepare)).await.transpose()?;
        self.faults = Some(Schedule::start(&cluster, &Levers { registry, driver: self.switch.clone() }, scenario));
        for stage in [Stage::BeforeStart, Stage::Rollout] {
            self.enter(stage)?;
            cluster.holds.wait().await;
        }
        let (began, never_exits) = (self.recorder.now(), scenario.rollout.driver.profile().never_exits);
        let claim = self.roll(&cluster, &driver, scenario.desired(), 0).await?;
        let has_halted = matches!(claim, Claim::Halt(_) | Claim::Stall);
        self.pause_on_failure(&cluster, has_halted && scenario.expected_outcome() == ExpectedOutcome::Complete).await?;
        self.heal().await?;
        // A controller resumes by itself once it is healed, and the cluster is at rest only when it has finished.
        let resumes_by_itself = never_exits && has_halted && self.recovery_matters()?;
        if !scenario.faults.is_empty() && !resumes_by_itself {
            self.settle(&cluster, &claim, true).await?;
        }
        if !resumes_by_itself {
            self.examine(&mut examiner, &claim, &scenario.desired()).await?;
        }
        let mut recovery = None;
        if has_halted && self.recovery_matters()? {
            self.enter(Stage::Recovery)?;
            let grace = if never_exits { self.longest_back_off(began) } else { 0 };
            let claim = recovery.insert(self.roll(&cluster, &driver, scenario.corrected(), grace).await?);
            if *claim == Claim::Success {
                self.examine(&mut examiner, claim, &scenario.corrected()).await?;
            }
        }
        if *recovery.as_ref().unwrap_or(&claim) == Claim::Success {
            checks.make(Moment::End).await?;
        }
        checks.finish().await?;
        if let Some(workload) = workload {
            workload.finish().await?;
        }
        rollcage_observer::read_registers(&cluster).await?;
        self.look(Checkpoint::Final).await?;
        self.pause_on_failure(&cluster, false).await?;
        if never_exits && recovery == Some(Claim::Stall) {
            intervention::attempt(&cluster, &*driver, scenario.rollout.stall_after()).await?;
        }
        Ok(())
    }

    async fn set_up(
        &mut self,
        engine: Engine,
        run: Arc<Run>,
        images: Arc<ImageSet>,
    ) -> Result<(Arc<Cluster>, Arc<Registry>)> {
        let (scenario, logs) = (self.scenario, self.folder.join("logs"));
        self.enter(Stage::Images)?;
        images.load(&engine).await?;
        for name in &scenario.cluster.images {
            ensure!(engine.has_image(name).await?, "cluster.images: the engine has no image {name}; pull or build it");
        }
        let mut network = Network::create(engine, run, scenario, &images, &self.recorder).await?;
        let registry = Registry::start(&network.engine, &network.run, network.subnet.registry(), &images).await?;
        // Without enough, a joiner's kube-proxy would crash, and the rollout be blamed. Only now can any engine be asked.
        if network.has_cgroup_v2 {
            Inotify::seen_from(&registry.container).await?.check(super::most_machines(scenario))?;
        }
        if let Some(existing) = super::attached_cluster(&network.engine, scenario).await? {
            network.attach(existing, &registry.container).await?;
        }
        let login =
            OptionFuture::from(scenario.cluster.ssh.then(|| Login::create(&registry, &images))).await.transpose()?;
        for release in scenario.releases().iter().filter(|release| images.node(release).is_some()) {
            let [etcd, dns, pause] =
                [Image::Etcd, Image::CoreDns, Image::Pause].map(|image| images.tag(image, release));
            tracing::info!("Kubernetes {} goes with etcd {etcd}, CoreDNS {dns} and pause {pause}", release.kubernetes);
        }
        let machines =
            MachineService::start(network, images, scenario, self.fixtures, login, self.recorder.clone(), logs);
        let machines = self.machines.insert(machines.await?).clone();
        self.enter(Stage::Cluster)?;
        Ok((Arc::new(self.origin.cluster(machines, scenario, self.fixtures).await?), Arc::new(registry)))
    }

    fn pause(&self, cluster: &Arc<Cluster>) -> Pause {
        Pause { cluster: cluster.clone(), goal: self.scenario.desired(), console: self.options.console }
    }

    /// Pauses once, as soon as the run is known to fail.
    async fn pause_on_failure(&mut self, cluster: &Arc<Cluster>, is_known: bool) -> Result<()> {
        if !self.options.pause_on.contains(&PauseOn::Failure) || self.has_paused_on_failure {
            return Ok(());
        }
        let verdict = judge_folder(self.folder)?;
        if is_known || !verdict.violations.is_empty() {
            self.has_paused_on_failure = true;
            let cause =
                verdict.violations.first().map(|violation| format!(": {}", violation.message)).unwrap_or_default();
            self.pause(cluster).wait(&format!("on a failure{cause}")).await?;
        }
        Ok(())
    }

    /// How long a kubelet may yet wait to retry what a fault has made fail. The wait doubles, so it is no longer
    /// than the time so far.
    fn longest_back_off(&self, began: Millis) -> Millis {
        // Healing an image pull or a kubelet's configuration restarts the kubelet, which forgets its waits.
        let crashes_pods = |injection: &Injection| match injection {
            Injection::BadConfig(config) => matches!(config, BadConfig::ApiServerArgs(_) | BadConfig::File { .. }),
            Injection::Process(process) => process.name.is_some(),
            injection => matches!(injection, Injection::Network(_) | Injection::Command(_) | Injection::Disk(_)),
        };
        let backs_off = |fault: &Fault| !matches!(fault.until, Until::After(_)) && crashes_pods(&fault.inject);
        if self.scenario.faults.iter().any(backs_off) { LONGEST_BACK_OFF.min(self.recorder.now() - began) } else { 0 }
    }

    /// Stops observing and injecting, saves the logs, and returns the machines. One that lives on is healed first.
    pub async fn stop(mut self, has_finished: bool) -> Option<Arc<MachineService>> {
        if let Some(faults) =
            self.faults.as_mut().filter(|_| self.options.keep || self.scenario.cluster.attach.is_some())
        {
            faults.heal().await;
        }
        drop((self.faults, self.observer));
        let machines = self.machines?;
        self.recorder.record(Fact::Stage(Stage::Collect));
        self.origin.finish(&machines.logs).await;
        machines.save_logs().await;
        let has_failed = |verdict: Verdict| {
            !verdict.violations.is_empty() || verdict.halt_reason.is_some() || !verdict.started_healthy
        };
        if !self.options.interrupt.is_cancelled() && (!has_finished || judge_folder(self.folder).is_ok_and(has_failed))
        {
            machines.save_state().await;
        }
        Some(machines)
    }

    fn enter(&self, stage: Stage) -> Result<()> {
        tracing::debug!("entering the stage {stage}");
        self.recorder.record(Fact::Stage(stage));
        self.recorder.check()
    }

    async fn refresh(&self) -> Result<()> {
        self.observer.as_ref().context("nothing observes the cluster")?.refresh().await
    }

    async fn look(&self, checkpoint: Checkpoint) -> Result<()> {
        self.refresh().await?;
        self.recorder.record(Fact::Checkpoint(checkpoint));
        Ok(())
    }

    /// One attempt, and the looks that check its claim before anything is healed.
    async fn roll(
        &self,
        cluster: &Arc<Cluster>,
        driver: &Arc<dyn Driver>,
        goal: ClusterSpec,
        grace: Millis,
    ) -> Result<Claim> {
        let claim = attempt::supervise(
            cluster,
            driver.clone(),
            self.switch.clone(),
            goal.clone(),
            &self.scenario.rollout,
            grace,
        )
        .await?;
        self.recorder.record(Fact::Claim(claim.clone()));
        if claim == Claim::Success {
            inspect_software(cluster).await;
            self.look(Checkpoint::Claimed).await?;
            self.turn.inspect(|turn| turn.let_next_begin());
        }
        self.enter(Stage::Settle)?;
        self.await_aftermath(&claim, &goal).await;
        let faults_stand = self.faults.is_some() && !self.scenario.faults.is_empty();
        self.settle(cluster, &claim, !faults_stand).await?;
        Ok(claim)
    }

    async fn heal(&mut self) -> Result<()> {
        self.enter(Stage::Heal)?;
        if let Some(faults) = &mut self.faults {
            faults.heal().await;
        }
        self.faults = None;
        Ok(())
    }

    /// A run that is unsafe already stays so, and resuming it would only take time.
    fn recovery_matters(&self) -> Result<bool> {
        Ok(self.scenario.expect.violation.contains(&Invariant::Recovery)
            || judge_folder(self.folder)?.violations.is_empty())
    }
}
