//! Makes the user's checks: before the rollout, all through it, and at its end.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use rollcage_cluster::{Cluster, explain, objects};
use rollcage_core::history::{Fact, World};
use rollcage_core::scenario::{HttpCheck, Moment, Program, Scenario, UserCheck};
use serde_json::Value;
use tokio::sync::OnceCell;
use tokio::task::JoinSet;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::program::Programs;

const PERIOD: Duration = Duration::from_millis(500);
/// A Service may lag its pods, so before and after the rollout a request has this long to get through.
const REQUEST_PATIENCE: Duration = Duration::from_secs(30);
/// Prints nothing if the request for `$1` passes. It exits 1 only where there is no pod to ask from.
const FETCH: &str = r#"
    pid=$(pgrep -o -f '^/bin/busybox httpd -f -p 8080 -h /etc$')
    said=$(nsenter --target "$pid" --net curl --silent --show-error --fail-with-body --globoff --noproxy '*' \
      --max-time "$3" --resolve "$2" "$1" 2>&1) || { [ -e "/proc/$pid" ] && printf 'GET %s\n%.1000s' "$1" "$said"; }"#;

struct Checker {
    cluster: Arc<Cluster>,
    programs: Arc<Programs>,
    index: usize,
    check: UserCheck,
    /// The Service's, which a pod would have from DNS whether the API is up or not.
    address: OnceCell<String>,
}

#[derive(Default)]
pub struct Checks {
    checkers: Vec<Arc<Checker>>,
    running: JoinSet<Result<()>>,
    end: CancellationToken,
}

impl Checks {
    pub async fn new(cluster: &Arc<Cluster>, scenario: &Scenario) -> Result<Self> {
        if scenario.checks.is_empty() {
            return Ok(Self::default());
        }
        let programs = Arc::new(Programs::new(cluster, scenario).await?);
        let checker = |(index, check): (usize, &UserCheck)| {
            let (cluster, programs, check) = (cluster.clone(), programs.clone(), check.clone());
            Arc::new(Checker { cluster, programs, index, check, address: OnceCell::new() })
        };
        Ok(Self { checkers: scenario.checks.iter().enumerate().map(checker).collect(), ..Self::default() })
    }

    /// In the scenario's order, since one may build on another.
    pub async fn make(&self, moment: Moment) -> Result<()> {
        for checker in self.checkers.iter().filter(|checker| checker.check.is_due(moment)) {
            let (start, deadline) = (checker.cluster.recorder.now(), Instant::now() + REQUEST_PATIENCE);
            let mut error = checker.attempt().await?;
            while error.is_some() && checker.check.http.is_some() && Instant::now() < deadline {
                tokio::time::sleep(PERIOD).await;
                error = checker.attempt().await?;
            }
            checker.record(moment, start, error).await;
        }
        Ok(())
    }

    /// Starts those that are made throughout.
    pub fn start(&mut self) {
        for checker in self.checkers.iter().filter(|checker| checker.check.is_due(Moment::Throughout)) {
            self.running.spawn(checker.clone().repeat(self.end.clone()));
        }
    }

    /// Lets each end the try that it is in.
    pub async fn finish(mut self) -> Result<()> {
        self.end.cancel();
        while let Some(outcome) = self.running.join_next().await {
            outcome?.context("cannot make a check")?;
        }
        Ok(())
    }
}

impl Checker {
    async fn record(&self, moment: Moment, start: u64, error: Option<String>) {
        if !rollcage_engine::process_group::is_terminating() {
            if error.is_some() {
                self.cluster.learn_secrets().await;
            }
            self.cluster.recorder.record(Fact::Check { index: self.index, moment, start, error });
        }
    }

    async fn repeat(self: Arc<Self>, end: CancellationToken) -> Result<()> {
        let mut has_failed = None;
        loop {
            let (start, error) = (self.cluster.recorder.now(), self.attempt().await?);
            if has_failed.replace(error.is_some()) != Some(error.is_some()) {
                self.cluster.recorder.record(Fact::Check {
                    index: self.index,
                    moment: Moment::Throughout,
                    start,
                    error,
                });
            }
            if end.run_until_cancelled(tokio::time::sleep(PERIOD)).await.is_none() {
                return Ok(());
            }
        }
    }

    /// How it failed, if it did. An error is Rollcage's own.
    async fn attempt(&self) -> Result<Option<String>> {
        let log = self.cluster.machines.logs.join(format!("checks/{}.log", self.index + 1));
        match &self.check.http {
            Some(http) => Ok(self.fetch(http).await.unwrap_or_else(|error| Some(explain(&error)))),
            None => self.programs.run(&self.cluster, &self.check.command, self.check.timeout(), &log).await,
        }
    }

    async fn fetch(&self, http: &HttpCheck) -> Result<Option<String>> {
        let (namespace, name) = http.namespace_and_name();
        let find = || async {
            let service: Value = objects::get(
                &self.cluster.serving_client()?,
                &format!("/api/v1/namespaces/{namespace}/services/{name}"),
            )
            .await?;
            let address = service["spec"]["clusterIP"].as_str().filter(|address| *address != "None");
            address.map(String::from).with_context(|| format!("the Service {} has no address of its own", http.service))
        };
        let (address, host) =
            (self.address.get_or_try_init(find).await?, format!("{name}.{namespace}.svc:{}", http.port));
        let args = [
            format!("http://{host}{}", http.path),
            format!("{host}:{address}"),
            self.check.timeout().duration().as_secs_f64().to_string(),
        ];

        // A client would run on a node that works, and is not being emptied.
        let mut machines = self.cluster.members_with(Program::Kubelet);
        let unfitness = |world: &World, name: &str| {
            let is_cordoned = world.nodes.get(name).is_none_or(|node| node.cordoned);
            (world.machine(name).is_none_or(|view| world.defect(view).is_some()), is_cordoned)
        };
        machines.sort_by_cached_key(|machine| self.cluster.recorder.world(|world| unfitness(world, &machine.name)));
        for machine in machines {
            if let Ok(said) = machine.container.sh(FETCH, &args.each_ref().map(String::as_str)).await {
                return Ok(Some(said).filter(|said| !said.is_empty()));
            }
        }
        Ok(Some("no node has a pod to ask from".into()))
    }
}
