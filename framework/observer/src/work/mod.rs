//! Gives a cluster fresh work, and sees it done. A Ready Node or a running process proves little.

mod controllers;
mod etcd;
mod join;
mod nodes;
pub(crate) mod tokens;

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use rollcage_cluster::access::Connections;
use rollcage_cluster::changes::Changes;
use rollcage_cluster::machine::Machine;
use rollcage_cluster::{Cluster, NAMESPACE, explain, objects};
use rollcage_core::history::{Fact, MachineView, TASK_LIMIT, Task, TaskResult, World};
use rollcage_core::scenario::{Pool, Program};
use rollcage_core::time::{Millis, seconds};
use rollcage_engine::wait::{Pause, until_every, within};
use serde_json::{Value, json};

/// However starved the machines are.
const LONGEST_WAIT: Millis = 4 * TASK_LIMIT;
const ATTEMPT_LIMIT: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(300);
/// How the name of everything that is made here starts.
pub(crate) const PREFIX: &str = "rollcage-work";

/// What one round of work leaves for the next.
pub struct FreshWork {
    cluster: Arc<Cluster>,
    /// Whether ordinary pods run on workers alone.
    keeps_workers: bool,
    old_token: Option<String>,
    rounds: usize,
}

struct Round<'a> {
    cluster: &'a Cluster,
    name: String,
    /// Where the cluster is reached, and a client for that.
    address: Ipv4Addr,
    api: kube::Client,
    machines: Vec<Machine>,
    /// The fields of a pod's spec that say where it may run. Absent if there is nowhere.
    placement: Option<Value>,
    results: Mutex<Vec<TaskResult>>,
}

impl FreshWork {
    pub fn new(cluster: Arc<Cluster>, keeps_workers: bool) -> Self {
        Self { cluster, keeps_workers, old_token: None, rounds: 0 }
    }

    /// Tries every machine, through the endpoint.
    pub async fn try_all(&mut self) -> Result<()> {
        let (cluster, placement) = (self.cluster.clone(), self.placement(None));
        self.run(cluster.subnet.endpoint(), cluster.members_with(Program::Kubelet), Some(placement)).await
    }

    /// After a halt, tries those that work and that the rollout has not got to, if a control plane is among them.
    pub async fn try_untouched(&mut self) -> Result<()> {
        let cluster = self.cluster.clone();
        let (untouched, open) = cluster.recorder.world(|world| {
            let untouched = || world.live().filter(|view| !view.is_changed() && world.defect(view).is_none());
            let takes_pods = |view: &&MachineView| {
                (view.pool() == Pool::Worker || !self.keeps_workers)
                    && world.nodes.get(&view.name).is_some_and(|node| !node.cordoned)
            };
            let name = |view: &MachineView| view.name.clone();
            (Vec::from_iter(untouched().map(name)), Vec::from_iter(untouched().filter(takes_pods).map(name)))
        });
        let machines: Vec<_> = cluster
            .machines
            .with(Program::Kubelet)
            .into_iter()
            .filter(|machine| untouched.contains(&machine.name))
            .collect();
        let Some(server) = machines.iter().find(|machine| machine.has(Program::ApiServer)) else { return Ok(()) };
        let open = Vec::from_iter(
            machines.iter().filter(|machine| open.contains(&machine.name)).map(|machine| machine.node.clone()),
        );
        let placement = (!open.is_empty()).then(|| self.placement(Some(&open)));
        self.run(server.address, machines, placement).await
    }

    fn placement(&self, nodes: Option<&[String]>) -> Value {
        let mut spec = json!({});
        if !self.keeps_workers {
            spec["tolerations"] = json!([{"key": "node-role.kubernetes.io/control-plane", "operator": "Exists"}]);
        }
        if let Some(nodes) = nodes {
            let terms =
                json!([{"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": nodes}]}]);
            spec["affinity"] = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}});
        }
        spec
    }

    async fn run(&mut self, address: Ipv4Addr, machines: Vec<Machine>, placement: Option<Value>) -> Result<()> {
        self.rounds += 1;
        let (cluster, name) = (&*self.cluster, format!("{PREFIX}-{}", self.rounds));
        let api = cluster.access.api(address, Connections::Reused)?;
        let round = Round { cluster, name, address, api, machines, placement, results: Mutex::default() };
        if self.old_token.is_none() {
            self.old_token = Some(round.persist(|| tokens::issue(&round.api)).await?);
        }
        tokio::join!(
            round.run_pods(),
            round.task(Task::Job, None, round.finish_job()),
            round.task(Task::Namespace, None, round.cycle_namespace()),
            round.task(Task::StatefulSet, None, round.nudge_stateful_set()),
            round.task(Task::OldToken, None, round.present(self.old_token.as_deref().unwrap_or_default())),
            round.task(Task::NewToken, None, round.try_new_tokens()),
            round.task(Task::Join, None, round.rehearse_join()),
            round.task(Task::EtcdData, None, round.compare_members()),
        );
        let mut results = round.results.into_inner().expect("no holder panics");
        results.sort_by_key(|result| (result.task, result.machine.clone()));
        cluster.recorder.record(Fact::Work(results));
        Ok(())
    }
}

impl Round<'_> {
    /// The Deployment and each node's pod come up side by side, and then the pods try the Deployment's Service.
    async fn run_pods(&self) {
        let deploy = async {
            self.placement.as_ref()?;
            self.task(Task::Deployment, None, self.deploy()).await
        };
        let start = futures::future::join_all(
            self.machines.iter().map(|machine| self.task(Task::Pod, Some(machine), self.start_pod(machine))),
        );
        let (service, pods) = tokio::join!(deploy, start);
        let started = self.machines.iter().zip(pods).filter_map(|(machine, pod)| pod.map(|()| machine));
        futures::future::join_all(started.map(|machine| self.try_pod(machine, service.as_deref()))).await;
        let paths = self.machines.iter().map(|machine| self.pod_path(machine)).chain(self.deployment_paths());
        let removal = futures::future::try_join_all(paths.map(|path| async move { self.remove(&path).await })).await;
        if service.is_some() {
            self.task(Task::Garbage, None, async {
                removal?;
                self.await_collection().await
            })
            .await;
        }
    }

    async fn task<T>(&self, task: Task, machine: Option<&Machine>, work: impl Future<Output = Result<T>>) -> Option<T> {
        let outcome = work.await;
        let (machine, error) = (machine.map(|machine| machine.name.clone()), outcome.as_ref().err().map(explain));
        self.results.lock().expect("no holder panics").push(TaskResult { task, machine, error });
        outcome.ok()
    }

    /// The spec of a pod that runs a shell script. It pulls its image anew, where nodes pull from the run's registry.
    fn pod_spec(&self, mut spec: Value, script: &str, name: &str) -> Value {
        let image = format!("{}/canary:1", rollcage_images::REGISTRY_HOST);
        let command = ["/bin/busybox", "sh", "-c", script, name];
        let policy = if self.cluster.machines.network.existing.is_some() { "IfNotPresent" } else { "Always" };
        spec["containers"] = json!([{"name": "work", "image": image, "imagePullPolicy": policy, "command": command}]);
        spec["terminationGracePeriodSeconds"] = 0.into();
        spec
    }

    /// A client for each API server.
    fn servers(&self) -> Result<Vec<(&Machine, kube::Client)>> {
        let control_planes = self.machines.iter().filter(|machine| machine.has(Program::ApiServer));
        control_planes
            .map(|machine| Ok((machine, self.cluster.access.api(machine.address, Connections::Reused)?)))
            .collect()
    }

    async fn create(&self, collection: &str, object: &Value) -> Result<()> {
        self.persist(|| objects::create(&self.api, collection, object)).await
    }

    async fn remove(&self, path: &str) -> Result<()> {
        until_every(POLL, ATTEMPT_LIMIT, || objects::delete(&self.api, path)).await
    }

    /// Waits until `check` accepts the object.
    async fn await_object<T>(&self, path: &str, check: impl Fn(&Value) -> Result<T>) -> Result<T> {
        self.persist_on(path, || async { check(&objects::get(&self.api, path).await?) }).await
    }

    /// Tries again whenever an object changes, or a list that has a selector.
    async fn persist_on<T, F: Future<Output = Result<T>>>(&self, path: &str, attempt: impl FnMut() -> F) -> Result<T> {
        self.persist_through(Changes::at(&self.api, path), attempt).await
    }

    async fn persist<T, F: Future<Output = Result<T>>>(&self, attempt: impl FnMut() -> F) -> Result<T> {
        self.persist_through(POLL, attempt).await
    }

    /// Tries until the task's time is up. Time in which a machine waits for the processor does not count.
    async fn persist_through<T, F: Future<Output = Result<T>>>(
        &self,
        mut between: impl Pause,
        mut attempt: impl FnMut() -> F,
    ) -> Result<T> {
        let recorder = &self.cluster.recorder;
        let (began, before) = (recorder.now(), recorder.world(|world| world.delays.clone()));
        let delay = |world: &World| {
            world.delays.iter().map(|(machine, total)| total - before.get(machine).unwrap_or(&0)).max().unwrap_or(0)
        };
        loop {
            let (outcome, taken) = (within(ATTEMPT_LIMIT, attempt()).await, recorder.now() - began);
            if outcome.is_ok() || taken >= LONGEST_WAIT.min(TASK_LIMIT + recorder.world(delay)) {
                return outcome.with_context(|| format!("gave up after {}", seconds(taken)));
            }
            between.pause().await;
        }
    }
}

/// The path of a collection in Rollcage's namespace. `api` is `api/v1`, or `apis/GROUP/VERSION`.
fn own(api: &str, resource: &str) -> String {
    format!("/{api}/namespaces/{NAMESPACE}/{resource}")
}
