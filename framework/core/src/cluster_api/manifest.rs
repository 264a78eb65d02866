//! The user's KubeadmControlPlane, or the template of one.

use serde_json::Value;

use super::documents::{Documents, name_of};
use super::{ApiVersion, Lookup};

const KINDS: [&str; 2] = ["KubeadmControlPlane", "KubeadmControlPlaneTemplate"];

#[derive(Debug, Clone, PartialEq)]
pub struct Manifest {
    pub api: ApiVersion,
    pub has_annotations: bool,
    /// With its variables filled in, and the Secrets that its files name written out.
    pub spec: Value,
}

impl Manifest {
    /// Fields of a KubeadmConfigSpec for things that a container lacks: logins, a clock and disks.
    pub const UNUSED: [&str; 4] = ["users", "ntp", "diskSetup", "mounts"];

    /// Reads the one control plane in a file. Also returns its object, as it is written.
    pub fn read(text: &str, lookup: Lookup<'_>) -> Result<(Self, Value), String> {
        let documents = Documents::read([("", text)], lookup)?;
        let object = control_plane(&documents)?;
        let patched = documents.of_kind("ClusterClass").into_iter().find(|it| it["spec"]["patches"].get(0).is_some());
        if let Some(class) = patched.filter(|_| object["kind"] == KINDS[1]) {
            let advice = "give it and its Cluster in `clusterApi.cluster`";
            return Err(format!(
                "the ClusterClass {} has patches, which apply only to a Cluster; {advice}",
                name_of(class)
            ));
        }
        Ok((Self::of(object, &documents)?, object.clone()))
    }

    pub(super) fn of(object: &Value, documents: &Documents) -> Result<Self, String> {
        let version = object["apiVersion"].as_str().unwrap_or_default();
        let api = version.strip_prefix("controlplane.cluster.x-k8s.io/").and_then(ApiVersion::from_name);
        let api =
            api.ok_or(format!("its apiVersion is `{version}`; use controlplane.cluster.x-k8s.io/v1beta2 or v1beta1"))?;
        let is_template = object["kind"] == KINDS[1];
        let mut spec = if is_template { &object["spec"]["template"]["spec"] } else { &object["spec"] }.clone();
        if !spec.is_object() {
            return Err("its control plane has no spec".into());
        }
        if let Some(config) = spec.get_mut("kubeadmConfigSpec") {
            documents.complete(config, "kubeadmConfigSpec", api)?;
        }
        Ok(Self { api, has_annotations: object["metadata"]["annotations"].is_object(), spec })
    }
}

fn control_plane(documents: &Documents) -> Result<&Value, String> {
    match KINDS.map(|kind| documents.of_kind(kind)).into_iter().find(|found| !found.is_empty()).as_deref() {
        Some(&[only]) => Ok(only),
        Some(several) => {
            let names = Vec::from_iter(several.iter().map(|object| name_of(object)));
            Err(format!("it holds {} control planes ({}); keep one", several.len(), names.join(", ")))
        }
        None if documents.of_kind("Cluster").iter().any(|cluster| cluster["spec"]["topology"].is_object()) => {
            Err("this Cluster takes its control plane from a ClusterClass; give both in `clusterApi.cluster`".into())
        }
        None => Err(format!("it holds no {}", KINDS.join(" or "))),
    }
}
