//! `provider: kind`, and the files that it reads.

use rollcage_core::release::ImageSource;
use rollcage_core::scenario::{self, Endpoint, Scenario};

const SCENARIO: &str = "{apiVersion: rollcage/v1, kind: Scenario, name: s, \
    cluster: {provider: kind, version: 1.33.4, kindConfig: kind.yaml}, rollout: {to: {version: 1.34.3}}}";
const HEAD: &str = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n";

fn load_whole(overrides: &[&str], text: &str) -> Result<Scenario, String> {
    let overrides: Vec<_> = overrides.iter().map(|text| text.parse().unwrap()).collect();
    let read = |_: &str| Ok([(String::new(), text.to_owned())].into());
    let loaded = scenario::load_with("s.yaml", SCENARIO, &overrides, &read, &|_| None);
    loaded.map_err(|problems| problems.iter().map(|problem| format!("{problem}\n")).collect())
}

fn load(overrides: &[&str], config: &str) -> Result<Scenario, String> {
    load_whole(overrides, &format!("{HEAD}{config}"))
}

#[test]
fn the_config_sets_the_counts_and_the_endpoint_is_a_proxy() {
    let nodes = "nodes: [{role: worker}, {role: control-plane}, {}, {role: worker}, {role: control-plane}]";
    let cluster = load(&[], nodes).unwrap().cluster;
    assert_eq!((cluster.control_planes, cluster.workers, cluster.endpoint), (3, 2, Endpoint::Proxy));
    assert_eq!(load(&["cluster.endpoint=vip"], "nodes:").unwrap().cluster.endpoint, Endpoint::Vip);
    assert_eq!(load(&[], "").unwrap().cluster.control_planes, 1);
    assert!(load(&["cluster.controlPlanes=5"], nodes).unwrap_err().contains("the kind config has 3"));
    assert!(load(&[], "nodes: [{}, {}]").unwrap_err().contains("1, 3 or 5"));
}

#[test]
fn the_nodes_image_is_the_first_release_and_not_the_next() {
    let sources = |overrides| {
        let scenario = load(overrides, "nodes: [{image: 'kindest/node:v1.33.4'}]").unwrap();
        [scenario.initial(), scenario.desired()].map(|spec| spec.machine.release.source)
    };
    let image = |name: &str| ImageSource::NodeImage(name.into());
    assert_eq!(sources(&[]), [image("kindest/node:v1.33.4"), ImageSource::Packages]);
    assert_eq!(sources(&["rollout.to.nodeImage=next"]), [image("kindest/node:v1.33.4"), image("next")]);
    assert_eq!(sources(&["cluster.nodeImage=null"]), [ImageSource::Packages, ImageSource::Packages]);
}

#[test]
fn what_is_kept_reaches_kind_unchanged() {
    let config = "name: mine
featureGates: {A: true}
networking: {apiServerPort: 6443, podSubnet: 10.1.0.0/16}
containerdConfigPatches: ['# no mirrors here']
nodes:
  - extraMounts: [{hostPath: ./a b, containerPath: /c, readOnly: true}]
    extraPortMappings: [{containerPort: 80, hostPort: 8080}]
    kubeadmConfigPatches: [\"kind: InitConfiguration\\nnodeRegistration: {taints: []}\"]";
    let scenario = load_whole(&[], &format!("\u{feff}---\n{HEAD}{config}\n---\n").replace('\n', "\r\n")).unwrap();
    let (given, kept): (serde_json::Value, _) =
        (serde_saphyr::from_str(config).unwrap(), serde_json::to_value(&scenario.cluster.kind).unwrap());
    for field in [
        "/featureGates",
        "/networking/apiServerPort",
        "/networking/podSubnet",
        "/containerdConfigPatches",
        "/nodes/0/extraMounts",
        "/nodes/0/extraPortMappings",
        "/nodes/0/kubeadmConfigPatches",
    ] {
        assert_eq!(kept.pointer(field).unwrap(), given.pointer(field).unwrap(), "{field}");
    }
    let remarks = scenario.kind_remarks().concat();
    assert!(remarks.contains("not `mine`") && remarks.contains("extraPortMappings"), "{remarks}");
}

#[test]
fn what_cannot_be_kept_is_refused_by_name() {
    let json_patch =
        |step| format!("kubeadmConfigPatchesJSON6902: [{{kind: ClusterConfiguration, patch: '[{step}]'}}]");
    for (config, cause) in [
        ("networking: {ipFamily: dual}", "networking.ipFamily cannot be kept"),
        ("networking: {kubeProxyMode: ipvs}", "networking.kubeProxyMode cannot be kept"),
        ("networking: {kubeProxyMode: none}", "Services need something in its place"),
        ("networking: {podSubnet: 10.1.0.0/24}", "/21 or wider"),
        ("networking: {dnsSearch: []}", "networking.dnsSearch"),
        ("networking: {disableDefaultCNI: true}", "leaves no pod network"),
        ("nodes: [{image: a}, {role: worker, image: b}]", "the `image` differs"),
        ("nodes: [{extraMount: []}]", "nodes[0].extraMount"),
        ("nodes: [{role: master}]", "nodes[0].role"),
        ("containerdConfigPatches: ['[registry.mirrors.a]']", "`mirrors` cannot be kept"),
        ("kubeadmConfigPatches: ['{kind: ClusterConfiguration, etcd: {external: {}}}']", "`etcd.external` cannot"),
        (
            "nodes: [{kubeadmConfigPatches: ['{kind: InitConfiguration, nodeRegistration: {name: a}}']}]",
            "nodes[0].kubeadmConfigPatches[0]: InitConfiguration's `nodeRegistration.name`",
        ),
        ("kubeadmConfigPatches: ['{skipPhases: [addon/kube-proxy]}']", "set `networking.kubeProxyMode: none`"),
        (&json_patch("{path: /imageRepository}"), "`imageRepository` cannot"),
        (&json_patch("{path: /etcd, value: {local: {imageTag: a}}}"), "use `cluster.etcd`"),
    ] {
        let problems = load(&[], config).expect_err(config);
        assert!(problems.contains(cause), "{problems}");
    }
    assert!(load_whole(&[], "kind: Pod").unwrap_err().contains("expected one document"));
    assert!(load(&["cluster.provider=docker"], "").unwrap_err().contains("goes with `provider: kind`"));
    assert!(load(&["rollout.driver=cluster-api"], "").unwrap_err().contains("management: kind"));
}

#[test]
fn a_manifest_must_hold_objects() {
    let load = |text| load_whole(&["cluster={version: 1.33.4, manifests: [a.yaml]}"], text);
    assert_eq!(load("---\n---\n{apiVersion: v1, kind: Namespace}").unwrap().manifests()[0].0, "a.yaml");
    assert!(load("# nothing").unwrap_err().contains("cluster.manifests.0: a.yaml: there is no Kubernetes object"));
    assert!(load("{apiVersion: v1, kind: Pod}\n---\nreplicas: 2").unwrap_err().contains("document 2 has no"));
}
