//! Names that the scenario format reserves for features that Rollcage does not have yet.

const SPEC_FIELDS: &[&str] = &["etcd", "workers", "nodeImage", "binaries", "kubeadmPatches"];
const INVARIANTS: &[&str] = &["endpoints", "node-works", "one-vip", "skew", "preserved"];

/// Whether `name` is reserved as a field or value under `parent`, the last named segment of its path.
pub fn is_reserved(parent: &str, name: &str) -> bool {
    let cluster_fields = ["kindConfig", "images", "manifests", "reuseAddresses", "etcdData", "endpointManifest"];
    match parent {
        "" => ["workload", "matrix"].contains(&name),
        "cluster" => SPEC_FIELDS.contains(&name) || cluster_fields.contains(&name),
        "to" | "correction" => SPEC_FIELDS.contains(&name),
        "rollout" => ["via", "command", "clusterApi"].contains(&name),
        "provider" => name == "kind",
        "endpoint" => name == "lease",
        "driver" => ["kubeadm-upgrade", "exec", "cluster-api"].contains(&name),
        "disable" => name == "learner-join",
        "target" => name == "driver",
        "inject" => ["process", "machine", "network", "token", "webhooks"].contains(&name),
        "violation" | "tolerate" => INVARIANTS.contains(&name),
        _ => false,
    }
}
