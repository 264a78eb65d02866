//! How ready each workload is.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use rollcage_cluster::changes::Changes;
use rollcage_cluster::objects::{self, items, text};
use rollcage_core::history::Readiness;
use rollcage_engine::wait::Pause;
use serde_json::Value;

use super::objects::{is_lasting, list_all};
use super::persist;

const START_LIMIT: Duration = Duration::from_secs(60);
const RETURN_LIMIT: Duration = Duration::from_secs(75);
const SLICES: &str = "/apis/discovery.k8s.io/v1/endpointslices";
const RESOURCES: [(&str, &str); 5] = [
    ("deployments.apps", "/apis/apps/v1/deployments"),
    ("statefulsets.apps", "/apis/apps/v1/statefulsets"),
    ("daemonsets.apps", "/apis/apps/v1/daemonsets"),
    ("pods", "/api/v1/pods"),
    ("services", "/api/v1/services"),
];

type Workloads = BTreeMap<String, Readiness>;

/// Fails unless every workload has all the pods that it wants within the limit.
pub async fn await_workloads(api: &kube::Client, limit: Duration) -> Result<()> {
    let are_whole = || async {
        let (_, unready) = read(api).await?;
        anyhow::ensure!(unready.is_empty(), "these are not ready: {}", unready.join(", "));
        Ok(())
    };
    changes(api).until(limit, are_whole).await
}

/// One that is still starting would set too low a mark.
pub async fn once_started(api: &kube::Client) -> Result<Workloads> {
    settled(api, START_LIMIT, |_, are_whole| are_whole).await
}

pub async fn once_back(api: &kube::Client, before: &Workloads) -> Result<Workloads> {
    let is_back = |name: &String, now: &Readiness| before.get(name).is_none_or(|then| !now.is_worse_than(*then));
    settled(api, RETURN_LIMIT, |now, _| now.iter().all(|(name, now)| is_back(name, now))).await
}

/// Past the limit, it is for the judge to say what is missing.
async fn settled(api: &kube::Client, limit: Duration, is_good: impl Fn(&Workloads, bool) -> bool) -> Result<Workloads> {
    let (deadline, mut changes) = (Instant::now() + limit, changes(api));
    loop {
        let (workloads, unready) = persist(|| read(api)).await?;
        if is_good(&workloads, unready.is_empty()) || Instant::now() >= deadline {
            return Ok(workloads);
        }
        changes.pause().await;
    }
}

fn changes(api: &kube::Client) -> Changes {
    Changes::of(api, RESOURCES.map(|(_, path)| path)).and(api, [SLICES])
}

/// Also returns those that lack some of the pods that they want.
async fn read(api: &kube::Client) -> Result<(Workloads, Vec<String>)> {
    let slices = list_all(api, SLICES).await?;
    let pods = objects::pods(api).await?;
    let (mut workloads, mut unready) = (Workloads::new(), Vec::new());
    for (resource, path) in RESOURCES {
        for object in list_all(api, path).await?.iter().filter(|object| is_lasting(resource, object)) {
            let (metadata, status) = (&object["metadata"], &object["status"]);
            let count = |field: &Value| field.as_u64().unwrap_or_default();
            let nodes = status["desiredNumberScheduled"].as_u64();
            let (ready, wanted) = match resource {
                // Its status is not brought up to date when a taint goes away again.
                "daemonsets.apps" => {
                    let own = pods.iter().filter(|pod| {
                        metadata["namespace"] == pod.metadata.namespace
                            && pod.owner("DaemonSet") == metadata["name"].as_str()
                    });
                    (own.filter(|pod| pod.is_in_service()).count() as u64, nodes.unwrap_or_default())
                }
                "pods" => (
                    items(&status["conditions"])
                        .iter()
                        .any(|it| it["type"] == "Ready" && it["status"] == "True")
                        .into(),
                    1,
                ),
                "services" => (slices.iter().any(|slice| serves(slice, metadata)).into(), 0),
                _ => (count(&status["readyReplicas"]), count(&object["spec"]["replicas"])),
            };

            let name = format!("workloads/{resource}/{}/{}", text(&metadata["namespace"]), text(&metadata["name"]));
            unready.extend((ready < wanted).then(|| name.trim_start_matches("workloads/").to_owned()));
            workloads.insert(name, Readiness { ready, nodes });
        }
    }
    Ok((workloads, unready))
}

fn serves(slice: &Value, service: &Value) -> bool {
    slice["metadata"]["namespace"] == service["namespace"]
        && slice["metadata"]["labels"]["kubernetes.io/service-name"] == service["name"]
        && items(&slice["endpoints"]).iter().any(|endpoint| endpoint["conditions"]["ready"] != false)
}
