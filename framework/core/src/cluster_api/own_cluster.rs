//! The user's whole cluster: a Cluster, with a ClusterClass or with a control plane and MachineDeployments.

use std::collections::BTreeMap;

use ipnet::Ipv4Net;
use serde_json::Value;

use super::documents::{Documents, name_of};
use super::{ApiVersion, Manifest, at, class, items};

const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io/";

#[derive(Debug, Clone, PartialEq)]
pub struct OwnCluster {
    pub name: String,
    pub spec: Value,
    /// With only the kinds of worker that the Cluster has, and the patches that can apply here.
    pub class: Option<Value>,
    /// Absent with a class, which names the control plane itself.
    pub control_plane_name: Option<String>,
    pub deployments: Vec<Value>,
    /// The KubeadmConfigSpec of each KubeadmConfigTemplate that is used, by name.
    pub configs: BTreeMap<String, Value>,
    /// MachineHealthChecks and MachineDrainRules.
    pub policies: Vec<Value>,
    /// Those that a patch of the class may give a file's content.
    pub secrets: Vec<Value>,
    /// Each with whether control planes may go there.
    pub failure_domains: BTreeMap<String, bool>,
    /// What a run does not use of the files, and why.
    pub left_out: Vec<String>,
}

impl OwnCluster {
    /// Also returns its control plane, and each object of Cluster API that is used, as it is written.
    pub fn read(documents: &Documents) -> Result<(Self, Manifest, Vec<Value>), String> {
        let cluster = match documents.of_kind("Cluster")[..] {
            [only] => only,
            [] => return Err("there is no Cluster here; for a control plane alone, use `controlPlane`".into()),
            ref several => return Err(format!("there are {} Clusters here; keep one", several.len())),
        };
        let api = ApiVersion::of_object(cluster).ok_or("the Cluster's apiVersion must end in v1beta2 or v1beta1")?;
        if let Some(pool) = documents.of_kind("MachinePool").first().map(|pool| name_of(pool)) {
            return Err(format!("{pool} is a MachinePool, and Rollcage makes only Machines; use a MachineDeployment"));
        }
        let policies = [documents.of_kind("MachineHealthCheck"), documents.of_kind("MachineDrainRule")].concat();
        let mut own = Self {
            name: name_of(cluster).into(),
            spec: cluster["spec"].clone(),
            class: None,
            control_plane_name: None,
            deployments: documents.of_kind("MachineDeployment").into_iter().cloned().collect(),
            configs: BTreeMap::new(),
            policies: policies.iter().copied().cloned().collect(),
            secrets: Vec::new(),
            failure_domains: failure_domains(documents),
            left_out: Vec::new(),
        };
        let mut used = [vec![cluster], policies, documents.of_kind("MachineDeployment")].concat();
        let configs = own.deployments.iter().map(|it| at(it, "spec.template.spec.bootstrap.configRef.name").clone());
        let mut configs = Vec::from_iter(configs);
        let control_plane = if cluster["spec"]["topology"].is_object() {
            let (written, class) = class::fit(documents, &cluster["spec"]["topology"], api, &mut own.left_out)?;
            let workers = items(at(&class, "spec.workers.machineDeployments")).iter();
            configs.extend(workers.map(|worker| at(worker, api.worker_templates()[0])["name"].clone()));
            let template = &class["spec"]["controlPlane"][api.template_reference()]["name"];
            let control_plane = documents.named("KubeadmControlPlaneTemplate", template, "the ClusterClass")?;
            let patches = class["spec"]["patches"].to_string();
            let is_named = |secret: &&Value| patches.contains("contentFrom") && patches.contains(name_of(secret));
            own.secrets = documents.of_kind("Secret").into_iter().filter(is_named).cloned().collect();
            own.class = Some(class);
            used.push(written);
            control_plane
        } else {
            let name = &cluster["spec"]["controlPlaneRef"]["name"];
            own.control_plane_name = name.as_str().map(String::from);
            documents.named("KubeadmControlPlane", name, "the Cluster")?
        };
        used.push(control_plane);
        for name in &configs {
            let template = documents.named("KubeadmConfigTemplate", name, "a MachineDeployment")?;
            let mut config = at(template, "spec.template.spec").clone();
            documents.complete(&mut config, &format!("{}: spec.template.spec", name_of(template)), api)?;
            own.configs.insert(name_of(template).into(), config);
            used.push(template);
        }
        if let Some(odd) = used.iter().find(|object| ApiVersion::of_object(object) != Some(api)) {
            return Err(format!("{} is not in {api}, as the Cluster is; use one API version", title(odd)));
        }
        own.check(documents)?;
        let unused = documents.all.iter().filter(|object| !used.contains(object) && object["kind"] != "Secret");
        own.left_out.splice(..0, unused.map(why_unused));
        Ok((own, Manifest::of(control_plane, documents)?, used.into_iter().cloned().collect()))
    }

    fn check(&self, documents: &Documents) -> Result<(), String> {
        let (name, spec) = (Value::from(&*self.name), &self.spec);
        let kept = [&name, &spec["topology"], &spec["clusterNetwork"]].into_iter();
        let kept = kept.chain(&self.class).chain(&self.deployments).chain(&self.policies).chain(&self.secrets);
        let causes = Vec::from_iter(kept.flat_map(|value| documents.unfilled_in(value)));
        if !causes.is_empty() {
            return Err(causes.join("; "));
        }
        if self.class.is_some() && !self.deployments.is_empty() {
            return Err("with a ClusterClass, give the MachineDeployments in the Cluster's `topology`".into());
        }
        let is_odd = |kind: &&str| {
            let blocks = items(&spec["clusterNetwork"][*kind]["cidrBlocks"]);
            blocks.len() > 1 || (blocks.len() == 1 && self.range(kind).is_none_or(|range| range.prefix_len() > 24))
        };
        match ["services", "pods"].into_iter().find(is_odd) {
            Some(kind) => Err(format!("clusterNetwork.{kind}: give one IPv4 range, of /24 or wider")),
            None => Ok(()),
        }
    }

    /// The range of `services` or `pods`.
    pub fn range(&self, kind: &str) -> Option<Ipv4Net> {
        Some(self.spec["clusterNetwork"][kind]["cidrBlocks"][0].as_str()?.parse::<Ipv4Net>().ok()?.trunc())
    }

    /// The replicas of each MachineDeployment.
    pub fn workers(&self) -> Vec<usize> {
        let of_topology = items(at(&self.spec, "topology.workers.machineDeployments")).iter();
        let specs = of_topology.chain(self.deployments.iter().map(|deployment| &deployment["spec"]));
        specs.map(|spec| spec["replicas"].as_u64().unwrap_or(1) as usize).collect()
    }

    /// The same for so many workers in all. The first takes up the difference, if it can.
    pub fn share_out(&self, workers: usize) -> Option<Vec<usize>> {
        let mut replicas = self.workers();
        let rest = workers.checked_sub(replicas.iter().skip(1).sum())?;
        match replicas.first_mut() {
            Some(first) => *first = rest,
            None if rest > 0 => return None,
            None => {}
        }
        Some(replicas)
    }
}

pub(super) fn title(object: &Value) -> String {
    format!("the {} {}", object["kind"].as_str().unwrap_or("document"), name_of(object))
}

fn why_unused(object: &Value) -> String {
    let reason = match object["apiVersion"].as_str().unwrap_or_default() {
        group if group.starts_with(INFRASTRUCTURE) && object.to_string().contains("docker.sock") => {
            "Rollcage makes the machines, and gives none of them Docker's socket"
        }
        group if group.starts_with(INFRASTRUCTURE) => "Rollcage makes the machines",
        group if group.starts_with("addons.") => "add-ons come from `cluster.manifests`",
        _ => "nothing in the cluster's rollout needs it",
    };
    format!("{} is left out, as {reason}", title(object))
}

/// Providers keep them at depths of their own, as a list or by name.
fn failure_domains(documents: &Documents) -> BTreeMap<String, bool> {
    fn find(value: &Value) -> Option<&Value> {
        value.get("failureDomains").or_else(|| value.as_object()?.values().find_map(find))
    }
    let is_infrastructure =
        |object: &&Value| object["apiVersion"].as_str().unwrap_or_default().starts_with(INFRASTRUCTURE);
    let Some(domains) = documents.all.iter().filter(is_infrastructure).find_map(|object| find(&object["spec"])) else {
        return BTreeMap::new();
    };
    let listed = items(domains).iter().filter_map(|domain| Some((domain["name"].as_str()?, domain)));
    let named = domains.as_object().into_iter().flatten().map(|(name, domain)| (name.as_str(), domain));
    listed.chain(named).map(|(name, domain)| (name.into(), domain["controlPlane"] == true)).collect()
}
