//! Asks for a change, and follows the controllers until they say that it is made.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use rollcage_cluster::access::Connections;
use rollcage_cluster::management::Management;
use rollcage_cluster::{Cluster, explain};
use rollcage_core::history::{Claim, Fact, MachineObject};
use rollcage_core::scenario::ClusterSpec;
use rollcage_recorder::Recorder;
use tokio::time::sleep;

use super::{ClusterApi, management, status};
use crate::kube_proxy;

const POLL: Duration = Duration::from_secs(1);
/// Conditions change several times a second while a machine joins.
const QUOTE_EVERY: Duration = Duration::from_secs(10);
const AWAIT_PANIC: &str = r#"
    until grep -h -m 1 -E '^(panic|fatal error): |Observed a panic' /var/log/rollcage/*.log; do sleep 3; done"#;

impl ClusterApi {
    /// An error is the environment's.
    pub(super) async fn follow_rollout(&self, cluster: &Cluster, goal: &ClusterSpec) -> Result<Claim> {
        let management = management(cluster)?;
        self.note_first_machines(management).await?;
        tokio::select! {
            claim = self.await_completion(cluster, management, goal) => claim,
            trace = management.managers.sh_unbounded(AWAIT_PANIC, &[]) => {
                Ok(Claim::Crash(format!("a manager panicked: {}", trace?.chars().take(400).collect::<String>().trim())))
            }
        }
    }

    async fn await_completion(&self, cluster: &Cluster, management: &Management, goal: &ClusterSpec) -> Result<Claim> {
        let mut narrator =
            Narrator { recorder: &cluster.recorder, said: None, known: management.list().await?.machine_objects() };
        narrator.recorder.record(Fact::Step { text: "change the KubeadmControlPlane".into() });
        let generation = loop {
            match self.request(management, &cluster.machines, goal).await {
                Ok(generation) => break generation,
                Err(error) if is_refusal(&error) => return Ok(Claim::Halt(explain(&error))),
                // The managers serve the admission webhooks, and a fault may have stopped them.
                Err(error) => narrator.wait(explain(&error)),
            }
            sleep(POLL).await;
        };
        let api = cluster.access.api(cluster.subnet.endpoint(), Connections::New)?;
        loop {
            sleep(POLL).await;
            let listing = management.list().await?;
            narrator.tell_steps(listing.machine_objects());
            if !status::is_finished(&listing.control_plane, &listing.machines, generation) {
                narrator.wait(status::obstacles(&listing.control_plane, &listing.machines));
            } else if let Err(error) = kube_proxy::has_followed(&api, goal).await {
                narrator.wait(explain(&error));
            } else {
                return Ok(Claim::Success);
            }
        }
    }
}

fn is_refusal(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(kube::Error::Api(status)) if [400, 403, 422].contains(&status.code))
}

struct Narrator<'a> {
    recorder: &'a Recorder,
    said: Option<(Instant, String)>,
    known: BTreeMap<String, MachineObject>,
}

impl Narrator<'_> {
    fn wait(&mut self, reason: String) {
        if self.said.as_ref().is_none_or(|(at, said)| *said != reason && at.elapsed() >= QUOTE_EVERY) {
            self.said = Some((Instant::now(), reason.clone()));
            self.recorder.record(Fact::Waiting { reason });
        }
    }

    fn tell_steps(&mut self, objects: BTreeMap<String, MachineObject>) {
        for (name, object) in &objects {
            let text = match self.known.get(name) {
                None => format!("create the Machine {name}"),
                Some(before) if object.deleting && !before.deleting => {
                    format!("delete the Machine {name} ({})", object.machine.as_deref().unwrap_or("no machine"))
                }
                Some(_) => continue,
            };
            self.recorder.record(Fact::Step { text });
        }
        self.known = objects;
    }
}
