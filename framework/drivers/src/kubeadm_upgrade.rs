//! kubeadm's documented upgrade in place, one machine at a time: kubeadm, drain, kubelet, uncordon.
//!
//! How far each machine has got is noted on that machine, so it resumes after a kill.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use rollcage_cluster::access::Connections;
use rollcage_cluster::changes::{BUDGETS, Changes, DAEMON_SETS, NODES, PODS};
use rollcage_cluster::machine::{Bootstrap, BootstrapState, Machine};
use rollcage_cluster::{Cluster, explain, kubeadm, objects};
use rollcage_core::history::{Claim, Fact};
use rollcage_core::release::{Release, Version};
use rollcage_core::scenario::{ClusterSpec, MachineSpec, Pool, Program, Scenario, Text};
use rollcage_engine::journal::{Phase, Step};
use rollcage_recorder::DriverSwitch;

use crate::driver::Driver;
use crate::{add_ons, nodes};

const CONFIG: &str = "/etc/rollcage/upgrade.yaml";
const UNCORDON: &str = r#"kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 10s uncordon "$1""#;
const PANICKED: &str = "kubeadm panicked";
/// Tags whose value is the spec that a machine's kubeadm has been started for, and that the machine has reached.
const STARTED: &str = "upgrade-started";
const FINISHED: &str = "upgrade-finished";

pub struct KubeadmUpgrade(pub Scenario);

#[async_trait]
impl Driver for KubeadmUpgrade {
    async fn roll(&self, cluster: Arc<Cluster>, goal: ClusterSpec, _: &DriverSwitch) -> Claim {
        let api = match cluster.access.api(cluster.subnet.endpoint(), Connections::New) {
            Ok(api) => api,
            Err(error) => return crate::driver::own_failure(&cluster, &error),
        };
        match self.upgrade_all(&cluster, &api, goal).await.map_err(|error| explain(&error)) {
            Ok(()) => Claim::Success,
            Err(cause) if cause.contains(PANICKED) => Claim::Crash(cause),
            Err(cause) => Claim::Halt(cause),
        }
    }
}

impl KubeadmUpgrade {
    async fn upgrade_all(&self, cluster: &Cluster, api: &kube::Client, goal: ClusterSpec) -> Result<()> {
        for spec in self.0.waypoints().into_iter().chain([goal]) {
            let mut machines = cluster.machines.with(Program::Kubelet);
            machines.sort_by_key(Machine::pool);
            if machines
                .iter()
                .any(|machine| machine.spec.release.kubernetes.minor > spec.machine.release.kubernetes.minor)
            {
                continue;
            }
            for (position, machine) in machines.into_iter().enumerate() {
                let (wanted, name) = (spec.pool(machine.pool()).0, machine.name.clone());
                let upgrade = Upgrade { scenario: &self.0, cluster, api, machine, wanted, is_first: position == 0 };
                upgrade.run().await.with_context(|| format!("cannot upgrade {name}"))?;
            }
            let patience = self.0.rollout.node_startup_timeout().duration();
            Changes::of(api, [DAEMON_SETS]).until(patience, || add_ons::kube_proxy_has_followed(api, &spec)).await?;
        }
        Ok(())
    }
}

/// Upgrades one machine of a cluster whose stored configuration has the new version already.
///
/// `patches` is the folder on the machine that it was joined with.
pub async fn upgrade_node(
    cluster: Arc<Cluster>,
    mut scenario: Scenario,
    name: String,
    version: Version,
    patches: Option<String>,
) -> Result<()> {
    let (api, machine) =
        (cluster.access.api(cluster.subnet.endpoint(), Connections::New)?, cluster.machines.get(&name)?);
    let wanted =
        MachineSpec::bare(machine.spec.programs, Release { kubernetes: version, ..machine.spec.release.clone() });
    scenario.rollout.kubeadm_upgrade.node_args.extend(patches.map(|folder| Text(format!("--patches={folder}"))));
    Upgrade { scenario: &scenario, cluster: &cluster, api: &api, machine, wanted, is_first: false }.run().await
}

struct Upgrade<'a> {
    scenario: &'a Scenario,
    cluster: &'a Cluster,
    api: &'a kube::Client,
    machine: Machine,
    wanted: MachineSpec,
    is_first: bool,
}

impl Upgrade<'_> {
    async fn run(&self) -> Result<()> {
        let (machines, name, mark) = (&self.cluster.machines, &self.machine.name, format!("{:?}", self.wanted));
        if self.machine.tags.get(FINISHED) == Some(&mark) {
            return Ok(());
        }
        if self.machine.tags.get(STARTED) != Some(&mark) || matches!(self.machine.bootstrap, BootstrapState::Failed(_))
        {
            self.start_kubeadm().await?;
            machines.tag(name, STARTED, &mark);
        }
        self.await_kubeadm().await?;
        // Ordinary pods run on the workers if there are any, and those of the only one could go nowhere else.
        let others = Vec::from_iter(machines.with(Program::Kubelet).into_iter().filter(|other| other.name != *name));
        let (node, journal, mut cordon) = (&self.machine.node, &machines.network.run.journal, None);
        if others.iter().any(|other| [Pool::Worker, self.machine.pool()].contains(&other.pool())) {
            // kubeadm has just set off kube-proxy's rollout, and one that is down keeps sending to an evicted pod.
            self.persist(|| self.check_kube_proxy()).await?;
            self.step("drain").await;
            let first = machines.with(Program::ApiServer).into_iter().next().context("there is no control plane")?;
            cordon = journal.note(Phase::Objects, first.container.name(), Step::script(UNCORDON, &[node]))?;
            self.persist(|| nodes::drain(self.api, node, Duration::ZERO)).await?;
        }
        self.step("upgrade the kubelet of").await;
        machines.install(&self.machine, &self.wanted.release, &["kubelet", "kubectl"]).await?;
        machines.check_engine(&self.machine, self.machine.container.sh("systemctl restart kubelet", &[]).await).await?;
        self.persist(|| self.check_node()).await?;
        self.step("uncordon").await;
        self.persist(|| nodes::set_cordon(self.api, node, false)).await?;
        journal.strike_out(cordon)?;
        machines.tag(name, FINISHED, &mark);
        Ok(())
    }

    async fn step(&self, verb: &str) {
        let cluster = &self.cluster;
        cluster.holds.wait().await;
        cluster.recorder.record(Fact::Step { text: format!("{verb} {}", self.machine.name) });
    }

    async fn persist<F: Future<Output = Result<()>>>(&self, attempt: impl FnMut() -> F) -> Result<()> {
        let changes = Changes::of(self.api, [NODES, PODS, DAEMON_SETS, BUDGETS]);
        changes.until(self.scenario.rollout.node_startup_timeout().duration(), attempt).await
    }

    async fn start_kubeadm(&self) -> Result<()> {
        let machines = &self.cluster.machines;
        // After a rollback a Node takes a while to say so. Past that, it is for kubeadm's own checks to refuse.
        let are_ready = || async {
            ensure!(objects::nodes(self.api).await?.iter().all(|node| node.has_condition("Ready")));
            Ok(())
        };
        let _ = self.persist(are_ready).await;
        self.step(&format!("install kubeadm {} on", self.wanted.release.kubernetes)).await;
        machines.install(&self.machine, &self.wanted.release, &["kubeadm"]).await?;
        machines.place_files(&self.machine, &self.wanted).await?;
        if self.is_first {
            let store = || async {
                // The version is kubeadm's to change.
                let (mut spec, stored) = (self.wanted.clone(), kubeadm::cluster_configuration(self.api).await?);
                spec.release.kubernetes =
                    objects::text(&stored["kubernetesVersion"]).parse().map_err(anyhow::Error::msg)?;
                kubeadm::Update::to(self.api, &spec, &self.scenario.machine_specs()).await?.write(self.api).await
            };
            self.persist(store).await?;
        }
        self.step(if self.is_first { "kubeadm upgrade apply on" } else { "kubeadm upgrade node on" }).await;
        drop(machines.bootstrap(&self.machine, self.commands()));
        Ok(())
    }

    fn commands(&self) -> Bootstrap {
        let (block, version) = (&self.scenario.rollout.kubeadm_upgrade, format!("v{}", self.wanted.release.kubernetes));
        let (mut words, extra) = match self.is_first {
            true => (vec!["kubeadm", "upgrade", "apply", &version, "--yes"], &block.apply_args),
            false => (vec!["kubeadm", "upgrade", "node"], &block.node_args),
        };
        // kubeadm asks for this before it goes to a pre-release.
        if self.is_first && self.wanted.release.kubernetes != self.wanted.release.kubernetes.finished() {
            words.push("--allow-experimental-upgrades");
        }
        let patches = self.wanted.patches.iter().flat_map(|patches| &patches.files);
        let mut files: Vec<_> =
            patches.map(|(name, text)| (format!("{}/{name}", kubeadm::PATCHES), text.clone())).collect();
        match self.scenario.upgrade_configuration() {
            Some(text) => {
                words.extend(["--config", CONFIG]);
                files.push((CONFIG.into(), text.clone()));
            }
            None if !files.is_empty() => words.extend(["--patches", kubeadm::PATCHES]),
            None => {}
        }
        words.extend(extra.iter().map(|word| &**word));
        let line = shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default();
        let before = self.wanted.pre_kubeadm_commands.iter().map(ToString::to_string);
        Bootstrap { files, commands: before.chain([line]).collect(), on_failure: self.scenario.rollout.cloud_init }
    }

    async fn await_kubeadm(&self) -> Result<()> {
        let machines = &self.cluster.machines;
        let BootstrapState::Failed(cause) = machines.await_bootstrap(&self.machine.name).await? else { return Ok(()) };
        // Only the latest command's output counts.
        let find = r#"tac /var/log/rollcage/bootstrap.log | sed '/^+ /q' | grep -m 1 '^panic: '"#;
        match machines.check_engine(&self.machine, self.machine.container.sh(find, &[]).await).await {
            Ok(trace) => bail!("{PANICKED}: {}", trace.trim()),
            Err(_) => bail!(cause),
        }
    }

    async fn check_kube_proxy(&self) -> Result<()> {
        match self.cluster.machines.with(Program::KubeProxy).len() {
            0 => Ok(()),
            nodes => add_ons::kube_proxy_is_at_rest(self.api, nodes).await,
        }
    }

    async fn check_node(&self) -> Result<()> {
        let name = &self.machine.node;
        let node: objects::Object = objects::get(self.api, &format!("/api/v1/nodes/{name}")).await?;
        let version = Version::find_in(&node.status.node_info.kubelet_version);
        ensure!(
            version.is_some_and(|version| self.wanted.release.includes(version)),
            "its Node still has the old kubelet"
        );
        ensure!(node.has_condition("Ready"), "its Node is not Ready");
        self.check_kube_proxy().await?;
        let mut pods = nodes::pods_on(self.api, name).await?;
        pods.retain(|pod| !pod.is_evictable());
        if self.machine.has(Program::ApiServer) {
            pods.retain(|mirror| mirror.owner("Node").is_none());
            pods.extend(self.static_pods().await?);
            objects::check_ready(&self.cluster.access.api(self.machine.address, Connections::New)?).await?;
        }
        match pods.iter().find(|pod| !pod.has_condition("Ready") && pod.status.phase != "Succeeded") {
            Some(pod) => bail!("{} is not ready", pod.metadata.name),
            None => Ok(()),
        }
    }

    /// As the kubelet has them. A new one may hash a manifest differently, and then replaces the pod while the old mirror
    /// still says Ready. If the API server is one of those pods, the mirrors can stay out of date for minutes.
    async fn static_pods(&self) -> Result<Vec<objects::Object>> {
        let script = r#"curl --silent --show-error --fail --insecure --noproxy '*' --max-time 5 https://127.0.0.1:10250/pods \
        --cert "$1.crt" --key "$1.key""#;
        let list = self.machine.container.sh(script, &["/etc/kubernetes/pki/apiserver-kubelet-client"]).await?;
        let mut pods: Vec<objects::Object> =
            serde_json::from_value(serde_json::from_str::<serde_json::Value>(&list)?["items"].take())?;
        pods.retain(|pod| pod.metadata.annotations.contains_key("kubernetes.io/config.hash"));
        ensure!(!pods.is_empty(), "its kubelet has not read its static pods");
        Ok(pods)
    }
}
