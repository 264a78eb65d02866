//! The built-in rollout controller: add a machine, join it, prove it, retire an old one.
//!
//! It surveys the cluster, asks a pure planner for one step, and has the executor take it.
//! All that it knows lives in the cluster and on the machines, so it resumes after a kill.

mod clients;
mod executor;
pub mod planner;
pub mod state;
pub mod step;
mod survey;

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use rollcage_cluster::access::Connections;
use rollcage_cluster::changes::{Changes, DAEMON_SETS, NODES, PODS};
use rollcage_cluster::{Cluster, explain, kubeadm};
use rollcage_core::history::{Claim, Fact, ShortenedTimeout};
use rollcage_core::scenario::{ClusterSpec, MachineSpec, Rollout, Scenario};
use rollcage_engine::wait::Pause;
use rollcage_recorder::DriverSwitch;
use tokio::time::{sleep, timeout};

use crate::driver::Driver;
use clients::Clients;
use planner::{Decision, Patience, Policy};
use step::Step;

/// etcd's members and a machine's commands have no watch.
const LOOK_ANYWAY: Duration = Duration::from_millis(750);
const RETRY: Duration = Duration::from_secs(2);

/// Keys of the tags that the driver puts on machines.
mod tag {
    pub const TOKEN: &str = "token";
    pub const PULLED: &str = "pulled";
    pub const PROVED: &str = "proved";
    pub const RETIRING: &str = "retiring";
}

pub struct Replace(pub Scenario);

/// What surveying and executing both work with.
struct Reconciler {
    cluster: Arc<Cluster>,
    /// Through the endpoint, as any real tool goes.
    api: kube::Client,
    servers: Clients<kube::Client>,
    members: Clients<etcd_client::Client>,
    rollout: Rollout,
    goal: ClusterSpec,
    /// The scenario's every spec.
    specs: Vec<MachineSpec>,
}

#[async_trait]
impl Driver for Replace {
    fn shortened_timeouts(&self) -> Vec<ShortenedTimeout> {
        kubeadm::shortened_timeouts(self.0.rollout.node_startup_timeout())
    }

    async fn roll(&self, cluster: Arc<Cluster>, goal: ClusterSpec, _: &DriverSwitch) -> Claim {
        match cluster.access.api(cluster.subnet.endpoint(), Connections::Reused) {
            Ok(api) => {
                let (servers, members) = (Clients::new(), Clients::new());
                Reconciler {
                    cluster,
                    api,
                    servers,
                    members,
                    rollout: self.0.rollout.clone(),
                    goal,
                    specs: self.0.machine_specs(),
                }
                .reconcile()
                .await
            }
            Err(error) => crate::driver::own_failure(&cluster, &error),
        }
    }
}

impl Reconciler {
    async fn reconcile(&self) -> Claim {
        let cluster = &self.cluster;
        // A driver that was killed may have left a creation or a destruction under way.
        cluster.machines.quiesce().await;
        let (control_planes, workers) = (self.goal.control_planes, self.goal.workers);
        let policy = Policy { rollout: &self.rollout, control_planes, workers, endpoint: cluster.endpoint.kind() };
        let (mut attempt, mut advanced, mut held, mut announced) = (Patience::default(), Instant::now(), true, None);
        let (began, mut changes) = (advanced, Changes::of(&self.api, [NODES, PODS, DAEMON_SETS]));
        loop {
            (attempt.age, attempt.idle) = (began.elapsed(), advanced.elapsed());
            let decision = planner::plan(&self.survey().await, &policy, &attempt);
            // Things happened during the wait. Their faults get to arm, and then the plan is made again.
            if !held && !matches!(decision, Decision::Wait(_)) {
                cluster.holds.wait().await;
                held = true;
                continue;
            }
            let is_news = announced.replace(decision.clone()).as_ref() != Some(&decision);
            match decision {
                Decision::Done => return Claim::Success,
                Decision::Halt(reason) => return Claim::Halt(reason),
                Decision::Wait(reason) => {
                    if is_news {
                        cluster.recorder.record(Fact::Waiting { reason });
                    }
                    held = false;
                    let _ = timeout(LOOK_ANYWAY, changes.pause()).await;
                }
                Decision::Take(step) => {
                    if is_news {
                        cluster.recorder.record(Fact::Step { text: step.to_string() });
                    }
                    if self.try_step(step, &mut attempt).await {
                        advanced = Instant::now();
                    }
                    cluster.holds.wait().await;
                }
            }
        }
    }

    /// Returns whether the rollout advanced.
    async fn try_step(&self, step: Step, attempt: &mut Patience) -> bool {
        match self.execute(&step).await {
            Ok(()) => attempt.succeeded(&step),
            Err(error) => {
                let error = explain(&error);
                attempt.failed(step, error.clone());
                if attempt.failures == 1 {
                    self.cluster.recorder.record(Fact::StepFailed { error });
                }
                sleep(RETRY).await;
                false
            }
        }
    }
}
