//! Reads the controllers' own account of a rollout.

use kube::ResourceExt;
use kube::api::DynamicObject;
use rollcage_cluster::management::objects::{Listing, conditions, is_worker};
use rollcage_core::history::Condition;
use rollcage_core::scenario::ClusterSpec;

use super::blueprint::{REQUEST, Subject};

/// Conditions that tell of work or trouble when they are true. Of the others, those that are not true do.
const BUSY: [&str; 6] = ["Updating", "ScalingUp", "ScalingDown", "Remediating", "Deleting", "Paused"];
/// In both API versions, the most telling first.
const OF_OWNER: [&str; 10] = [
    "Paused",
    "Remediating",
    "ScalingUp",
    "ScalingDown",
    "Resized",
    "MachinesCreated",
    "Available",
    "EtcdClusterHealthy",
    "ControlPlaneComponentsHealthy",
    "MachinesSpecUpToDate",
];
const OF_MACHINE: [&str; 6] =
    ["Deleting", "Updating", "DrainingSucceeded", "OwnerRemediated", "InfrastructureReady", "NodeHealthy"];

/// Whether the status says that the latest edit, which asked for `goal`, has been carried out.
pub fn is_finished(listing: &Listing, subject: Subject, goal: &ClusterSpec) -> bool {
    let version = format!("v{}", goal.machine.release.kubernetes);
    let request = &listing.cluster.data["spec"]["topology"]["controlPlane"]["metadata"]["annotations"][REQUEST];
    let has_arrived = |owner: &DynamicObject| owner.annotations().get(REQUEST).map(String::as_str) == request.as_str();
    let is_done = |owners: &[DynamicObject], of_workers: bool, wanted: usize| {
        let machines = Vec::from_iter(listing.machines.iter().filter(|machine| is_worker(machine) == of_workers));
        owners.iter().all(|owner| has_arrived(owner) && is_rolled_out(owner))
            && machines.len() == wanted
            && machines.iter().all(|machine| {
                let is_busy = machine.metadata.deletion_timestamp.is_some() || is(machine, "Updating");
                !is_busy && machine.data["spec"]["version"] == version && (!of_workers || is_current(listing, machine))
            })
    };
    (subject == Subject::Workers || is_done(listing.control_plane.as_slice(), false, goal.control_planes))
        && (subject == Subject::ControlPlane || is_done(&listing.deployments, true, goal.workers))
}

/// Whether a worker is of its deployment's latest templates. Just after an edit, the status still counts it as up to date.
fn is_current(listing: &Listing, machine: &DynamicObject) -> bool {
    let set = owner_among(&listing.sets, machine);
    let deployment = set.and_then(|set| owner_among(&listing.deployments, set));
    set.zip(deployment).is_some_and(|(set, deployment)| {
        ["/spec/template/spec/bootstrap/configRef/name", "/spec/template/spec/infrastructureRef/name"]
            .iter()
            .all(|name| set.data.pointer(name) == deployment.data.pointer(name))
    })
}

fn owner_among<'a>(owners: &'a [DynamicObject], object: &DynamicObject) -> Option<&'a DynamicObject> {
    owners.iter().find(|owner| object.owner_references().iter().any(|reference| reference.name == owner.name_any()))
}

fn is(object: &DynamicObject, condition: &str) -> bool {
    conditions(object).get(condition).is_some_and(|condition| condition.status != "False")
}

/// For a control plane or a MachineDeployment.
fn is_rolled_out(owner: &DynamicObject) -> bool {
    let (wanted, status) = (owner.data["spec"]["replicas"].as_u64(), &owner.data["status"]);
    let up_to_date = status.get("upToDateReplicas").unwrap_or(&status["updatedReplicas"]);
    status["observedGeneration"].as_i64() >= owner.metadata.generation
        && [&status["replicas"], &status["readyReplicas"], up_to_date]
            .iter()
            .all(|it| it.as_u64().or(Some(0)) == wanted)
        && !is(owner, "RollingOut")
}

/// What the controllers say stands in the way, on one line.
pub fn obstacles(listing: &Listing) -> String {
    let mut said = quote(&listing.cluster, &["TopologyReconciled"]);
    said.extend(listing.control_plane.iter().flat_map(|control_plane| quote(control_plane, &OF_OWNER)));
    for (kind, objects, kinds) in
        [("MachineDeployment", &listing.deployments, &OF_OWNER[..]), ("Machine", &listing.machines, &OF_MACHINE)]
    {
        for object in objects {
            said.extend(quote(object, kinds).iter().map(|words| format!("{kind} {}, {words}", object.name_any())));
        }
    }
    if said.is_empty() { "no condition says why the cluster is not ready".into() } else { said.join("; ") }
}

fn quote(object: &DynamicObject, kinds: &[&str]) -> Vec<String> {
    let conditions = conditions(object);
    let words = |kind: &&str| {
        let Condition { status, reason, message } = conditions.get(*kind)?;
        let text: Vec<_> = if message.is_empty() { reason } else { message }.split_whitespace().collect();
        ((status == "True") == BUSY.contains(kind)).then(|| format!("{kind}={status}: {}", text.join(" ")))
    };
    kinds.iter().filter_map(words).collect()
}
