//! Asks for a change, and follows the controllers until they say that it is made.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rollcage_cluster::access::Connections;
use rollcage_cluster::changes::{DAEMON_SETS, DEPLOYMENTS};
use rollcage_cluster::management::Management;
use rollcage_cluster::management::objects::Listing;
use rollcage_cluster::{Cluster, explain};
use rollcage_core::history::{Claim, Fact, MachineObject};
use rollcage_core::release::{Image, Version};
use rollcage_core::scenario::ClusterSpec;
use rollcage_engine::wait::Pause;
use rollcage_recorder::Recorder;
use tokio::time::sleep;

use super::blueprint::{Request, Site, Subject};
use super::upgrade::ManagersUpgrade;
use super::{ClusterApi, apply_all, is_refusal, management, site, status, unless_down};
use crate::add_ons;

const POLL: Duration = Duration::from_secs(1);
/// Conditions change several times a second while a machine joins.
const QUOTE_EVERY: Duration = Duration::from_secs(10);
const SEARCH_LOGS_EVERY: Duration = Duration::from_secs(5);

impl ClusterApi {
    /// An error is the environment's.
    pub(super) async fn follow_rollout(&self, cluster: &Cluster, goal: &ClusterSpec) -> Result<Claim> {
        let management = management(cluster)?;
        let await_panic = async {
            while management.find_panic().await.is_none() {
                sleep(SEARCH_LOGS_EVERY).await;
            }
        };
        let claim = tokio::select! {
            claim = self.make_edits(cluster, goal) => Some(claim?),
            () = await_panic => None,
        };
        Ok(match (claim, management.find_panic().await) {
            (Some(claim), None) => claim,
            (_, line) => Claim::Crash(format!("a manager panicked: {}", line.unwrap_or_default().trim())),
        })
    }

    async fn make_edits(&self, cluster: &Cluster, goal: &ClusterSpec) -> Result<Claim> {
        let (management, rollout) = (management(cluster)?, &self.scenario.rollout);
        let first = list(management).await?;
        if rollout.force {
            // By the API server's clock, which need not be this host's.
            let made = first.machines.iter().filter_map(|machine| machine.metadata.creation_timestamp.as_ref()).max();
            let _ = self.forced_after.set(made.context("there is no Machine")?.0 + Duration::from_secs(1));
        }
        if let Some(to) = rollout.cluster_api.upgrade_to {
            let plan = || {
                ManagersUpgrade::plan(
                    management.clone(),
                    cluster.recorder.clone(),
                    to,
                    rollout.cluster_api.upgrade_when,
                )
            };
            self.upgrade.get_or_init(plan).await_end().await;
        }
        let mut narrator = Narrator { recorder: &cluster.recorder, said: None, known: first.machine_objects() };
        let reached = first.control_plane.and_then(|it| Version::find_in(it.data["spec"]["version"].as_str()?));
        let mut waypoints = if self.blueprint.chains_upgrades() { Vec::new() } else { self.scenario.waypoints() };
        waypoints.retain(|spec| Some(spec.machine.release.kubernetes) >= reached);
        let tag = || cluster.machines.images.tag(Image::CoreDns, &self.scenario.desired().machine.release);
        let dns_tag = rollout.cluster_api.upgrade_dns.then(tag);
        let site = Site { dns_tag, ..site(&cluster.machines, self.forced_after.get().copied()) };
        for spec in waypoints.iter().chain([goal]) {
            for request in self.blueprint.requests(spec, &site) {
                if let Some(refusal) = narrator.send(management, &request).await {
                    return Ok(Claim::Halt(refusal));
                }
                self.await_request(cluster, &mut narrator, request.subject, spec, &site).await?;
            }
        }
        Ok(Claim::Success)
    }

    async fn await_request(
        &self,
        cluster: &Cluster,
        narrator: &mut Narrator<'_>,
        subject: Subject,
        spec: &ClusterSpec,
        site: &Site,
    ) -> Result<()> {
        let api = cluster.access.api(cluster.subnet.endpoint(), Connections::New)?;
        let mut changes = management(cluster)?.changes().and(&api, [DAEMON_SETS, DEPLOYMENTS]);
        loop {
            changes.pause().await;
            let is_upgrading = self.upgrade.get().is_some_and(ManagersUpgrade::is_under_way);
            let listing = list(management(cluster)?).await?;
            narrator.tell_steps(listing.machine_objects());
            // The workers that there are just now, where the edit of their number is still to come.
            let now =
                ClusterSpec { workers: listing.machines.len().saturating_sub(spec.control_planes), ..spec.clone() };
            if !status::is_finished(&listing, subject, spec) {
                narrator.wait(status::obstacles(&listing));
            } else if let Err(error) = add_ons::kube_proxy_has_followed(&api, &now).await {
                narrator.wait(explain(&error));
            } else if let Some(tag) = &site.dns_tag
                && let Err(error) = add_ons::dns_has_followed(&api, tag).await
            {
                narrator.wait(explain(&error));
            } else if !is_upgrading {
                return Ok(());
            }
        }
    }
}

async fn list(management: &Management) -> Result<Listing> {
    loop {
        match unless_down(management, management.list().await)? {
            Some(listing) => return Ok(listing),
            None => sleep(POLL).await,
        }
    }
}

struct Narrator<'a> {
    recorder: &'a Recorder,
    said: Option<(Instant, String)>,
    known: BTreeMap<String, MachineObject>,
}

impl Narrator<'_> {
    /// Returns the cause, if the edit is refused.
    async fn send(&mut self, management: &Management, request: &Request) -> Option<String> {
        let text = match request.subject {
            Subject::ControlPlane => "change the KubeadmControlPlane",
            Subject::Workers => "change the MachineDeployments",
            Subject::Topology => "change the Cluster's topology",
        };
        self.recorder.record(Fact::Step { text: text.into() });
        loop {
            match apply_all(management, &request.objects).await {
                Ok(()) => return None,
                Err(error) if is_refusal(&error) => return Some(explain(&error)),
                // The managers serve the admission webhooks, and a fault may have stopped them.
                Err(error) => self.wait(explain(&error)),
            }
            sleep(POLL).await;
        }
    }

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
                Some(before) if object.version != before.version => format!("update the Machine {name} in place"),
                Some(_) => continue,
            };
            self.recorder.record(Fact::Step { text });
        }
        self.known = objects;
    }
}
