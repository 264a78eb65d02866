//! `provider: kind`: what a kind config decides in a scenario.

use serde_json::Value;

use super::attachments::one_file;
use super::cluster::ProxyMode;
use super::{Endpoint, Provider, ReadPath, Scenario, Text};
use crate::kind_config::{KindConfig, Node, Role};
use crate::release::Version;

/// `written` is the `cluster` block before its defaults. Returns each mistake with the dotted path of its field.
pub(super) fn attach(scenario: &mut Scenario, written: &Value, read: ReadPath<'_>) -> Vec<(String, String)> {
    let cluster = &mut scenario.cluster;
    if cluster.attach.is_some() {
        // kind's own load balancer, or else the one control plane.
        if written["endpoint"].is_null() {
            cluster.endpoint = Endpoint::Proxy;
        }
        return Vec::new();
    }
    if cluster.provider != Provider::Kind {
        let stray = cluster.kind_config.iter();
        return stray.map(|_| ("cluster.kindConfig".into(), "this goes with `provider: kind`".into())).collect();
    }
    if written["endpoint"].is_null() {
        cluster.endpoint = Endpoint::Proxy;
    }
    let Some(path) = cluster.kind_config.clone() else {
        let roles =
            [vec![Role::ControlPlane; cluster.control_planes.min(9)], vec![Role::Worker; cluster.workers.min(99)]];
        let config = cluster.kind.insert(KindConfig::empty());
        config.nodes = roles.concat().into_iter().map(Node::plain).collect();
        return Vec::new();
    };
    let text = read(&path).and_then(|files| one_file(&files).cloned()).map_err(|cause| vec![cause]);
    match text.and_then(|text| KindConfig::read(&text)) {
        Ok(config) => adopt(scenario, written, config),
        Err(causes) => {
            causes.into_iter().map(|cause| ("cluster.kindConfig".into(), format!("{path}: {cause}"))).collect()
        }
    }
}

fn adopt(
    Scenario { cluster, rollout, .. }: &mut Scenario,
    written: &Value,
    mut config: KindConfig,
) -> Vec<(String, String)> {
    if config.nodes.is_empty() {
        config.nodes.push(Node::plain(Role::ControlPlane));
    }
    let mut mistakes = Vec::new();
    for (field, count, role) in [
        ("controlPlanes", &mut cluster.control_planes, Role::ControlPlane),
        ("workers", &mut cluster.workers, Role::Worker),
    ] {
        if !written[field].is_null() && *count != config.count(role) {
            let cause = format!("the kind config has {}; leave this out", config.count(role));
            mistakes.push((format!("cluster.{field}"), cause));
        }
        *count = config.count(role);
    }
    cluster.disable_default_cni |= config.networking.disable_default_cni;
    if let Some(mode) = config.networking.kube_proxy_mode.as_deref().and_then(ProxyMode::from_name)
        && *cluster.kube_proxy.get_or_insert(mode) != mode
    {
        mistakes.push(("cluster.kubeProxy".into(), format!("the kind config has `{mode}`; leave this out")));
    }
    // As with kind's own --image, what the scenario names wins. `nodeImage: null` asks for packages.
    if written.get("nodeImage").is_none() && cluster.binaries.is_none() {
        cluster.node_image = config.image().cloned().map(Text);
        let tagged = config.image().and_then(|image| Version::find_in(image.split('@').next()?.rsplit_once(":v")?.1));
        if let Some(tagged) =
            tagged.filter(|tagged| tagged.major == 1 && tagged.finished() != cluster.version.finished())
        {
            let cause = format!("the kind config's image is of Kubernetes {tagged}; give that, or `nodeImage: null`");
            mistakes.push(("cluster.version".into(), cause));
        }
        let (to, has_image) = (&mut rollout.to, cluster.node_image.is_some());
        if has_image && to.version.is_some_and(|version| version != cluster.version) && to.binaries.is_none() {
            to.node_image.get_or_insert(None);
        }
    }
    cluster.kind = Some(config);
    mistakes
}

impl Scenario {
    /// How the cluster differs from the one that kind would make by itself.
    pub fn kind_remarks(&self) -> Vec<String> {
        if let Some(name) = &self.cluster.attach {
            return attach_remarks(name, self.releases().len() > 1);
        }
        let Some(config) = &self.cluster.kind else { return Vec::new() };
        let cni =
            if self.cluster.disable_default_cni { "" } else { "Rollcage's pod network stands in for kindnet, and " };
        let mut remarks = vec![format!("kind makes the cluster; {cni}Nodes are called cp1, w1 and so on")];
        if let Some(name) = &config.name {
            remarks.push(format!("the kind cluster is named after the run, and not `{name}`"));
        }
        if config.nodes.iter().any(|node| !node.extra_port_mappings.is_empty()) && !self.rollout.upgrades_in_place() {
            remarks.push("a machine that replaces a kind node does not take over its `extraPortMappings`".into());
        }
        remarks
    }
}

fn attach_remarks(name: &str, brings_images: bool) -> Vec<String> {
    let mut remarks = vec![
        format!("this run works on your kind cluster `{name}`, and never deletes it; the rollout is not taken back"),
        "planted in the cluster until the run ends: the namespace `rollcage` with test pods on every node, \
         an admission webhook for ConfigMaps that carry Rollcage's label, and a bootstrap token"
            .into(),
        "planted on each node until the run ends: two images, four scripts in /usr/local/bin, /etc/rollcage, \
         /var/log/rollcage, and a file `rollcage-mark` in each local volume"
            .into(),
    ];
    remarks.extend(brings_images.then(|| {
        "a node that cannot pull an image of the new version is given Rollcage's build of it, which stays".into()
    }));
    remarks
}
