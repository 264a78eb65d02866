//! `rollout.clusterApi`: which managers are under test, where they run, and what they are given.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::attachments::{manifests, one_file};
use super::{ClusterConfig, ReadPath, Scenario, Text, When};
use crate::cluster_api::{self, DEFAULT_RELEASE, Documents, Lookup, MODULE, Manifest, OwnCluster};
use crate::release::Version;
use crate::secrets;

/// Templates take their credentials from variables. A shorter value is a secret only if its name says so.
const SHORTEST_SECRET: usize = 12;

named_enum! {
    /// Where the managers run, and Cluster API's objects are kept.
    #[derive(Default)]
    Management {
        /// An API server with no nodes, and the managers as plain processes.
        #[default]
        Bare = "bare",
        Kind = "kind",
        /// The cluster that they roll.
        SelfHosted = "self-hosted",
    }
}

impl Management {
    pub fn is_bare(&self) -> bool {
        *self == Self::Bare
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ClusterApi {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_surge: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control_plane: Option<Text>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "super::expect::one_or_many")]
    #[schemars(schema_with = "super::schema::one_or_many::<Text>")]
    pub cluster: Vec<Text>,
    #[serde(skip_serializing_if = "Management::is_bare")]
    pub management: Management,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upgrade_to: Option<Version>,
    /// Without it, the managers are upgraded before anything is asked of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upgrade_when: Option<When>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_place: bool,
    /// Whether the control plane names the CoreDNS that goes with `to`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub upgrade_dns: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, Text>,
    /// The release series of `source`.
    #[serde(skip)]
    pub series: Option<Version>,
    /// The control plane in `controlPlane` or `cluster`.
    #[serde(skip)]
    pub manifest: Option<Manifest>,
    /// The rest of what `cluster` holds.
    #[serde(skip)]
    pub own: Option<OwnCluster>,
    /// Those objects of either that are used, as they are written.
    #[serde(skip)]
    pub written: Vec<Value>,
}

impl ClusterApi {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn release(&self) -> Version {
        self.series.or(self.version).unwrap_or(DEFAULT_RELEASE)
    }

    pub fn class(&self) -> Option<&Value> {
        self.own.as_ref()?.class.as_ref()
    }

    /// The field that `written` comes from.
    pub fn field_of_files(&self) -> &'static str {
        if self.cluster.is_empty() { "rollout.clusterApi.controlPlane" } else { "rollout.clusterApi.cluster" }
    }

    /// The Kubernetes of a management cluster of its own: the first cluster's, unless that is too old for the managers.
    pub fn host_version(&self, first: Version) -> Version {
        match cluster_api::oldest_host(self.upgrade_to.unwrap_or(self.release())) {
            oldest if first.minor >= oldest => first,
            // These are packaged, so that they need no build.
            32 => Version::new(1, 32, 3),
            33 => Version::new(1, 33, 4),
            oldest => Version::new(1, oldest, 0),
        }
    }

    fn read_control_plane(&mut self, text: &str, variables: &Variables<'_>) -> Result<(), String> {
        variables.check_use(&[text])?;
        let (manifest, written) = Manifest::read(text, &|name| variables.get(name))?;
        (self.manifest, self.written) = (Some(manifest), vec![written]);
        Ok(())
    }

    fn read_cluster(&mut self, read: ReadPath<'_>, variables: &Variables<'_>) -> Result<(), String> {
        let mut files = Vec::new();
        for path in &self.cluster {
            let found = read(path).map_err(|cause| format!("{path}: {cause}"))?;
            let place = |name: &str| format!("{path}/{name}").trim_end_matches('/').to_owned();
            files.extend(manifests(&found).map(|(name, text)| (place(name), text.clone())));
        }
        variables.check_use(&Vec::from_iter(files.iter().map(|(_, text)| text.as_str())))?;
        let files = files.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        let (own, manifest, written) = OwnCluster::read(&Documents::read(files, &|name| variables.get(name))?)?;
        (self.own, self.manifest, self.written) = (Some(own), Some(manifest), written);
        Ok(())
    }
}

/// Where the `${VARIABLES}` of the user's files get their values.
struct Variables<'a> {
    given: BTreeMap<String, Text>,
    cluster: &'a ClusterConfig,
    environment: Lookup<'a>,
}

impl Variables<'_> {
    fn get(&self, name: &str) -> Option<String> {
        let own = match name {
            "CLUSTER_NAME" => Some("rollcage".into()),
            "NAMESPACE" => Some("default".into()),
            "KUBERNETES_VERSION" => Some(format!("v{}", self.cluster.version)),
            "CONTROL_PLANE_MACHINE_COUNT" => Some(self.cluster.control_planes.to_string()),
            "WORKER_MACHINE_COUNT" => Some(self.cluster.workers.to_string()),
            _ => None,
        };
        let is_own = own.is_some();
        let learn = |value: &String| {
            secrets::learn_variable(name, value);
            if value.len() >= SHORTEST_SECRET && !is_own {
                secrets::learn(value);
            }
        };
        let given = self.given.get(name).map(Text::to_string).inspect(learn);
        given.or(own).or_else(|| (self.environment)(name).inspect(learn))
    }

    fn check_use(&self, texts: &[&str]) -> Result<(), String> {
        let unused = self.given.keys().find(|name| texts.iter().all(|text| !text.contains(*name)));
        unused.map_or(Ok(()), |unused| Err(format!("it has no ${{{unused}}}, which `variables` sets")))
    }
}

/// Reads what the block names. `written` is the `cluster` block before its defaults.
///
/// Returns each mistake with the dotted path of its field.
pub(super) fn attach(
    scenario: &mut Scenario,
    written: &Value,
    read: ReadPath<'_>,
    environment: Lookup<'_>,
) -> Vec<(String, String)> {
    if !scenario.rollout.driver.profile().has_managers {
        return Vec::new();
    }
    let file = |path: &str| one_file(&read(path)?).cloned();
    let (block, cluster) = (&mut scenario.rollout.cluster_api, &mut scenario.cluster);
    let mut mistakes = Vec::new();
    let mut refuse = |field: &str, path: &Text, cause: String| {
        mistakes.push((format!("rollout.clusterApi.{field}"), format!("{path}: {cause}")));
    };

    if let Some(source) = &block.source {
        let of_checkout = |name: &str| {
            file(&format!("{source}/{name}")).map_err(|cause| format!("not a checkout of Cluster API: {name}: {cause}"))
        };
        let series = of_checkout("go.mod").and_then(|module| {
            match module.lines().any(|line| line.split_whitespace().eq(["module", MODULE])) {
                true => cluster_api::newest_series(&of_checkout("metadata.yaml")?),
                false => Err(format!("its go.mod is not that of {MODULE}")),
            }
        });
        block.series = series.map_err(|cause| refuse("source", source, cause)).ok();
    }
    let variables = Variables { given: block.variables.clone(), cluster, environment };
    if let Some(path) = block.control_plane.clone() {
        if let Err(cause) = file(&path).and_then(|text| block.read_control_plane(&text, &variables)) {
            refuse("controlPlane", &path, cause);
        }
    } else if !block.cluster.is_empty() {
        mistakes.extend(block.read_cluster(read, &variables).err().map(|cause| (block.field_of_files().into(), cause)));
    }
    // The files say how large the cluster is, unless the scenario does.
    if let Some((own, manifest)) = block.own.as_ref().zip(block.manifest.as_ref()) {
        let replicas = if own.class.is_some() { &own.spec["topology"]["controlPlane"] } else { &manifest.spec };
        if written["controlPlanes"].is_null() {
            cluster.control_planes = replicas["replicas"].as_u64().unwrap_or(1) as usize;
        }
        if written["workers"].is_null() {
            cluster.workers = own.workers().into_iter().fold(0, usize::saturating_add);
        }
    }
    mistakes
}
