//! The course of a run: create, check, roll, settle, heal, resume.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::future::OptionFuture;
use rollcage_core::history::{Checkpoint, Claim, Fact, Stage, World};
use rollcage_core::scenario::{BadConfig, ClusterSpec, Fault, Injection, Invariant, Scenario, Until};
use rollcage_core::time::{Millis, SECOND};
use rollcage_drivers::Driver;
use rollcage_faults::Schedule;
use rollcage_judge::{POD_COLLECTION, STARTUP_GRACE, awaits_pod_collection, is_at_rest};
use rollcage_lab::engine::Engine;
use rollcage_lab::images::ImageSet;
use rollcage_lab::recorder::Recorder;
use rollcage_lab::runs::Run;
use rollcage_lab::snapshots::Snapshots;
use rollcage_lab::{Cluster, Lab};
use rollcage_observer::{Observer, await_controllers, inspect_pod_network, inspect_software};

use super::workload::RunningWorkload;
use super::{attempt, intervention};
use crate::FIXTURES;
use crate::saved::judge_folder;
use crate::selection::{Home, Selected};

const HEALTHY_START_LIMIT: Duration = Duration::from_secs(90);
const REST_LIMIT: Duration = Duration::from_millis(STARTUP_GRACE + SECOND);
/// Longer than any fault's aftermath is excused, so that an endpoint that stays down is seen to.
const SERVING_AGAIN_LIMIT: Millis = 75 * SECOND;
const LONGEST_BACK_OFF: Millis = 300 * SECOND;

/// Holds what must outlive an interrupted [`Trial::conduct`].
pub struct Trial<'a> {
    scenario: &'a Scenario,
    recorder: Recorder,
    folder: &'a Path,
    home: &'a Home,
    lab: Option<Arc<Lab>>,
    observer: Option<Observer>,
    faults: Option<Schedule>,
}

impl<'a> Trial<'a> {
    pub fn new(Selected { scenario, home, .. }: &'a Selected, recorder: Recorder, folder: &'a Path) -> Self {
        Self { scenario, recorder, folder, home, lab: None, observer: None, faults: None }
    }

    pub async fn conduct(
        &mut self,
        engine: Engine,
        run: Arc<Run>,
        images: Arc<ImageSet>,
        snapshots: Option<Snapshots>,
    ) -> Result<()> {
        let (scenario, driver) = (self.scenario, rollcage_drivers::build(self.scenario));
        driver
            .shortened_timeouts()
            .into_iter()
            .for_each(|timeout| self.recorder.record(Fact::TimeoutShortened(timeout)));
        rollcage_drivers::remarks(scenario).into_iter().for_each(|text| self.recorder.record(Fact::Remark { text }));

        self.enter(Stage::Images)?;
        let logs = self.folder.join("logs");
        let lab = Lab::start(engine, run, images, scenario, &FIXTURES, self.recorder.clone(), logs.clone());
        let lab = self.lab.insert(Arc::new(Lab { snapshots, ..lab.await? })).clone();
        self.enter(Stage::Cluster)?;
        let cluster = Arc::new(driver.create(lab, scenario, &FIXTURES).await?);

        self.enter(Stage::HealthCheck)?;
        self.observer = Some(Observer::start(cluster.clone(), scenario.rollout.driver).await?);
        if !self.starts_healthy(&cluster).await? {
            cluster.lab.snapshots.iter().for_each(Snapshots::discard);
            return Ok(());
        }

        let prepare = |workload| RunningWorkload::prepare(cluster.clone(), workload, self.home.working_folder(), &logs);
        let workload = OptionFuture::from(scenario.workload.clone().map(prepare)).await.transpose()?;
        self.faults = Some(Schedule::start(&cluster, scenario));
        for stage in [Stage::BeforeStart, Stage::Rollout] {
            self.enter(stage)?;
            cluster.lab.holds.wait().await;
        }
        let (began, never_exits) = (self.recorder.now(), scenario.rollout.driver.profile().never_exits);
        let claim = self.roll(&cluster, &driver, scenario.desired(), 0).await?;
        let has_halted = matches!(claim, Claim::Halt(_) | Claim::Stall);
        self.heal().await?;
        // A controller resumes by itself once it is healed, and the cluster is at rest only when it has finished.
        let resumes_by_itself = never_exits && has_halted && self.recovery_matters()?;
        if !scenario.faults.is_empty() && !resumes_by_itself {
            self.settle(&cluster, &claim, true).await?;
        }
        let mut recovery = None;
        if has_halted && self.recovery_matters()? {
            self.enter(Stage::Recovery)?;
            let grace = if never_exits { self.longest_back_off(began) } else { 0 };
            recovery = Some(self.roll(&cluster, &driver, scenario.corrected(), grace).await?);
        }
        if let Some(workload) = workload {
            workload.finish().await?;
        }
        self.look(Checkpoint::Final).await?;
        if never_exits && recovery == Some(Claim::Stall) {
            intervention::attempt(&cluster, &*driver, scenario.rollout.stall_after()).await?;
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
            injection => matches!(injection, Injection::Network(_)),
        };
        let backs_off = |fault: &Fault| !matches!(fault.until, Until::After(_)) && crashes_pods(&fault.inject);
        if self.scenario.faults.iter().any(backs_off) { LONGEST_BACK_OFF.min(self.recorder.now() - began) } else { 0 }
    }

    /// Stops observing and injecting. A cluster that is kept is healed first.
    pub async fn stop(mut self, keep: bool) -> Option<Arc<Lab>> {
        if let Some(faults) = self.faults.as_mut().filter(|_| keep) {
            faults.heal().await;
        }
        self.lab
    }

    fn enter(&self, stage: Stage) -> Result<()> {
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

    /// Gives up quietly at the limit: what was still wrong is for the judge to say.
    async fn await_world(&self, limit: Duration, condition: impl Fn(&World) -> bool) {
        self.recorder.wait_for(limit, |world| condition(world).then_some(())).await;
    }

    async fn starts_healthy(&self, cluster: &Cluster) -> Result<bool> {
        let is_healthy = |world: &World| {
            is_at_rest(world, false) && world.has_served_since(self.recorder.now().saturating_sub(SECOND))
        };
        self.await_world(HEALTHY_START_LIMIT, is_healthy).await;
        inspect_pod_network(cluster, HEALTHY_START_LIMIT / 2).await;
        inspect_software(cluster).await;
        self.await_world(HEALTHY_START_LIMIT / 6, is_healthy).await;
        self.look(Checkpoint::Start).await?;
        Ok(judge_folder(self.folder)?.started_healthy)
    }

    /// One attempt, and the looks that check its claim before anything is healed.
    async fn roll(
        &self,
        cluster: &Arc<Cluster>,
        driver: &Arc<dyn Driver>,
        goal: ClusterSpec,
        grace: Millis,
    ) -> Result<Claim> {
        let claim = attempt::supervise(cluster, driver.clone(), goal, &self.scenario.rollout, grace).await?;
        self.recorder.record(Fact::Claim(claim.clone()));
        if claim == Claim::Success {
            inspect_software(cluster).await;
            self.look(Checkpoint::Claimed).await?;
        }
        self.enter(Stage::Settle)?;
        if self.scenario.rollout.driver.upgrades_in_place() {
            self.await_aftermath(cluster, &claim).await;
        }
        let faults_stand = self.faults.is_some() && !self.scenario.faults.is_empty();
        self.settle(cluster, &claim, !faults_stand).await?;
        Ok(claim)
    }

    /// An upgrade in place or a user's tool can end seconds after a step, before what it has done can be seen.
    async fn await_aftermath(&self, cluster: &Cluster, claim: &Claim) {
        if *claim == Claim::Success {
            return await_controllers(cluster, REST_LIMIT).await;
        }
        // `blast-radius` excuses a machine that was only starting, unless it takes healing to bring it round.
        let have_started = |world: &World| world.live().all(|view| !view.is_changed() || world.defect(view).is_none());
        self.await_world(REST_LIMIT, have_started).await;
    }

    /// `healed` says that no fault stands, so that the endpoint must come right too.
    async fn settle(&self, cluster: &Cluster, claim: &Claim, healed: bool) -> Result<()> {
        let since = self.recorder.now();
        cluster.lab.machines.quiesce().await;
        cluster.lab.holds.fresh_look.call().await;
        // A rollout that ran out of time was stopped in mid-step, and is not expected to be tidy.
        let (is_over, succeeded) = (*claim != Claim::Timeout, *claim == Claim::Success);
        let floats = self.scenario.cluster.endpoint.floats();
        let rests = |world: &World| {
            !is_over || (is_at_rest(world, !succeeded) && (!healed || !floats || world.holders.len() == 1))
        };
        let (deadline, at_rest) = (Instant::now() + REST_LIMIT, self.await_world(REST_LIMIT, rests));
        // With no fault to excuse it, an outage only has to outlast its limit.
        let aftermath = if self.scenario.faults.is_empty() { 5 * SECOND } else { SERVING_AGAIN_LIMIT };
        let limit = Duration::from_millis(self.scenario.expect.max_outage.millis() + aftermath);
        let serving = self.await_world(limit, |world| !healed || world.has_served_since(since + SECOND));
        let pods_tried = OptionFuture::from(succeeded.then(|| inspect_pod_network(cluster, REST_LIMIT)));
        let collection = Duration::from_millis(POD_COLLECTION + SECOND);
        let collected = self.await_world(collection, |world| !is_over || !awaits_pod_collection(world));
        tokio::join!(at_rest, serving, pods_tried, collected);
        if !is_over {
            return Ok(());
        }
        // A controller may take another step while the cluster is being looked at.
        loop {
            inspect_software(cluster).await;
            self.refresh().await?;
            if self.recorder.world(rests) || Instant::now() >= deadline {
                self.recorder.record(Fact::Checkpoint(Checkpoint::Settled));
                return Ok(());
            }
            self.await_world(deadline.saturating_duration_since(Instant::now()), rests).await;
        }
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
