//! The `clusterApi` block, and the manifests that it names.

use rollcage_core::cluster_api::{ApiVersion, Manifest, instance_data, schema};
use rollcage_core::release::Version;
use rollcage_core::scenario::{self, Scenario};
use serde_json::json;

const SCENARIO: &str = "{apiVersion: rollcage/v1, kind: Scenario, name: s, cluster: {version: 1.33.4}, \
    rollout: {driver: cluster-api, to: {version: 1.34.3}}}";
const HEAD: &str = "apiVersion: controlplane.cluster.x-k8s.io/v1beta2\nkind: KubeadmControlPlane\n";

fn load(overrides: &[&str], files: &[(&str, &str)]) -> Result<Scenario, String> {
    let overrides: Vec<_> = overrides.iter().map(|text| text.parse().unwrap()).collect();
    let read = |path: &str| match files.iter().find(|(name, _)| *name == path) {
        Some((_, text)) => Ok([(String::new(), text.to_string())].into()),
        None => Err("no such file".into()),
    };
    let environment = |name: &str| ["A", "B"].contains(&name).then(|| "environment".into());
    let loaded = scenario::load_with("s.yaml", SCENARIO, &overrides, &read, &environment);
    loaded.map_err(|problems| problems.iter().map(|problem| format!("{problem}\n")).collect())
}

fn manifest(text: &str) -> Result<Manifest, String> {
    Manifest::read(text, &|name| {
        [("SET", "set"), ("EMPTY", "")].iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string())
    })
    .map(|(manifest, _)| manifest)
}

fn with_config(config: &str) -> String {
    format!("{HEAD}spec:\n  kubeadmConfigSpec:\n    {config}\n")
}

#[test]
fn the_release_is_written_out_and_a_health_check_is_not() {
    let scenario = load(&[], &[]).unwrap();
    assert_eq!(scenario.rollout.cluster_api.version, Some(Version::new(1, 14, 2)));
    assert_eq!(scenario.rollout.node_startup_timeout, None);
    assert_eq!(scenario::load("s.yaml", &scenario.to_yaml(), &[]).unwrap(), scenario);
}

#[test]
fn a_late_patch_release_manages_one_minor_more() {
    let on = |release| load(&[release, "cluster.version=1.35.0", "rollout.to.version=1.36.0"], &[]);
    on("rollout.clusterApi.version=1.12.8").unwrap();
    assert!(on("rollout.clusterApi.version=1.12.7").unwrap_err().contains("up to 1.35"));
}

#[test]
fn flags_in_the_shape_of_the_other_api_version_are_refused() {
    let (map, list) = ("{v: '2'}", "[{name: v, value: '2'}]");
    let with = |flags| with_config(&format!("clusterConfiguration: {{scheduler: {{extraArgs: {flags}}}}}"));
    manifest(&with(list)).and(manifest(&with(map).replace("v1beta2", "v1beta1"))).unwrap();
    assert!(manifest(&with(map)).unwrap_err().contains("scheduler.extraArgs: in v1beta2 this is a list"));
    assert!(manifest(&with(list).replace("v1beta2", "v1beta1")).unwrap_err().contains("in v1beta1 this is a map"));
}

#[test]
fn what_cannot_apply_is_refused() {
    for (overrides, cause) in [
        (&["rollout.clusterApi.upgradeTo=1.14.2"][..], "give a 1.x release after 1.14.2"),
        (&["rollout.clusterApi.upgradeWhen={event: node-ready}"], "goes with `upgradeTo`"),
        (&["rollout.clusterApi.inPlace=true", "rollout.to.apiServerArgs={v: 2}"], "machines would be replaced"),
        (&["rollout.clusterApi={inPlace: true, version: 1.11.3}"], "1.12 or later"),
        (&["faults=[{when: {event: upgrade-started}, inject: {vip: {}}}]"], "unless it has `inPlace`"),
        (&["rollout.clusterApi.management=self-hosted", "cluster.version=1.32.3"], "run on Kubernetes 1.33 or later"),
        (
            &["rollout.clusterApi.management=kind", "faults=[{inject: {process: {action: stop}}}]"],
            "use `kill` or `pause`",
        ),
        (&["rollout.driver=replace", "faults=[{inject: {pause: }}]"], "only Cluster API has a Cluster to pause"),
        (&["expect.maxManagerRequests={workload: 0}"], "above 0"),
        (&["rollout.to.topologyVariables={a: b}"], "no ClusterClass in `clusterApi.cluster` has this variable"),
        (&["rollout.via=[1.35.0]"], "rollout.via.0"),
        (&["cluster.provider=kind"], "cluster.provider"),
        (&["rollout.disable=[health-gate]"], "goes with `driver: replace`"),
        (&["rollout.nodeStartupTimeout=29s"], "30s or more"),
        (&["rollout.nodeStartupTimeout=1m", "rollout.stallAfter=1m"], "rollout.stallAfter: must be longer"),
        (&["rollout.clusterApi.maxSurge=2"], "0 or 1"),
        (&["rollout.clusterApi.maxSurge=0", "rollout.to.controlPlanes=1"], "rollout.to.controlPlanes: `maxSurge: 0`"),
        (&["rollout.clusterApi.version=1.8.4"], "cluster.version: Cluster API 1.8.4 manages Kubernetes up to 1.31"),
        (&["rollout.clusterApi.version=1.7.0"], "use 1.8.2 or a later"),
        (&["rollout.to.preKubeadmCommands=['echo {{ x }}']"], "for a template"),
        (&["rollout.clusterApi.source=nowhere"], "nowhere: not a checkout of Cluster API: go.mod"),
        (&["faults=[{target: driver, inject: {network: {peer: cp1}}}]"], "only through the endpoint"),
        (&["rollout.driver=replace", "faults=[{target: driver, inject: {network: {}}}]"], "goes with `network` too"),
    ] {
        let problems = load(overrides, &[]).expect_err(cause);
        assert!(problems.contains(cause), "wanted `{cause}` in {problems}");
    }
}

#[test]
fn a_variable_that_no_file_uses_is_refused() {
    assert!(
        load(&["rollout.clusterApi.variables={A: b}"], &[]).unwrap_err().contains("for the file in `controlPlane`")
    );
    let overrides = ["rollout.clusterApi={controlPlane: kcp.yaml, variables: {TYPO: b}}"];
    assert!(load(&overrides, &[("kcp.yaml", &with_config("files: []"))]).unwrap_err().contains("it has no ${TYPO}"));
}

#[test]
fn a_checkout_has_the_limits_of_its_newest_series() {
    let load = |module, metadata| {
        load(&["rollout.clusterApi.source=capi"], &[("capi/go.mod", module), ("capi/metadata.yaml", metadata)])
    };
    let (module, series) =
        ("module sigs.k8s.io/cluster-api\r\n", "releaseSeries: [{major: 1, minor: 9}, {major: 1, minor: 15}]");
    assert_eq!(load(module, series).unwrap().rollout.cluster_api.release(), Version::new(1, 15, 0));
    assert!(load(module, "releaseSeries: [{major: 1, minor: 9}]").unwrap_err().contains("up to 1.32"));
    assert!(load("module sigs.k8s.io/cluster-api/test\n", series).unwrap_err().contains("is not that of"));
}

#[test]
fn the_scenario_outranks_the_environment() {
    let overrides = ["rollout.clusterApi={controlPlane: kcp.yaml, variables: {A: scenario}}"];
    let file = with_config("preKubeadmCommands: ['${A} ${B} ${KUBERNETES_VERSION}']");
    let manifest = load(&overrides, &[("kcp.yaml", &file)]).unwrap().rollout.cluster_api.manifest.unwrap();
    assert_eq!(manifest.spec["kubeadmConfigSpec"]["preKubeadmCommands"][0], "scenario environment v1.33.4");
}

#[test]
fn variables_are_filled_in_as_clusterctl_does() {
    for (written, filled) in [
        ("${SET} ${ SET } $SET $", "set set $SET $"),
        ("${SET:=a} ${EMPTY:-b} ${UNSET=c} [${EMPTY}]", "set b c []"),
        ("${UNSET:=${SET}-{x}}", "set-{x}"),
        ("$${SHELL} $$$$", "${SHELL} $$"),
    ] {
        let read = manifest(&with_config(&format!("preKubeadmCommands: ['{written}']"))).unwrap();
        assert_eq!(read.spec["kubeadmConfigSpec"]["preKubeadmCommands"][0], filled);
    }
}

#[test]
fn other_documents_may_be_unfilled() {
    let file =
        format!("# mine\n---\nkind: Other\na: [${{UNSET}}]\n--- # next\n{}---\n", with_config("users: ['${KEY}']"));
    for text in [file.clone(), file.replace('\n', "\r\n")] {
        assert_eq!(manifest(&text).unwrap().api, ApiVersion::V1beta2);
    }
}

#[test]
fn a_file_takes_its_content_from_a_secret_beside_it() {
    let config = with_config("files: [{path: /a, contentFrom: {secret: {name: s, key: k}}}]");
    let read = manifest(&format!("{config}---\n{{kind: Secret, metadata: {{name: s}}, data: {{k: aGk=}}}}")).unwrap();
    assert_eq!(read.spec["kubeadmConfigSpec"]["files"], json!([{"path": "/a", "content": "hi"}]));
    assert!(manifest(&config).unwrap_err().contains("`k` in the Secret s"));
}

#[test]
fn a_manifest_that_cannot_be_used_is_refused_with_the_cause() {
    for (text, cause) in [
        (with_config("preKubeadmCommands: ['${UNSET}']"), "line 5: ${UNSET} has no value"),
        (with_config("preKubeadmCommands: ['${SET/a/b}']"), "is not supported"),
        (with_config("preKubeadmCommands: ['{{ ds.meta_data.region }}']"), "ds.meta_data.region"),
        (with_config("format: ignition"), "not Ignition"),
        (with_config("bootCommands: [ls]"), "bootCommands"),
        (with_config("clusterConfiguration: {etcd: {external: {}}}"), "must be local"),
        (format!("a: 1\n---\n{}", with_config("files: ]")), "line 7"),
        (format!("{HEAD}---\n{HEAD}"), "2 control planes"),
        (HEAD.replace("v1beta2", "v1alpha4"), "v1alpha4"),
        ("{kind: Cluster, spec: {topology: {}}}".into(), "give both in `clusterApi.cluster`"),
        (
            HEAD.replace("KubeadmControlPlane", "KubeadmControlPlaneTemplate")
                + "---\n{kind: ClusterClass, spec: {patches: [{name: a}]}}",
            "has patches, which apply only to a Cluster",
        ),
        (String::new(), "holds no KubeadmControlPlane"),
    ] {
        let error = manifest(&text).expect_err(cause);
        assert!(error.contains(cause), "wanted `{cause}` in {error}");
    }
}

#[test]
fn instance_data_is_a_name_and_an_address() {
    let render = |text| instance_data::render(text, "cp4", [10, 0, 0, 1].into());
    assert_eq!(
        render("{{local_hostname}} {{ v1.instance_id }} {{ ds.meta_data.local_ipv4 }} }}").unwrap(),
        "cp4 cp4 10.0.0.1 }}"
    );
    assert!(render("{% if a %}").is_err() && render("{{ hostname").is_err());
}

const CLASS: &str = include_str!("../../../suites/cluster-api/files/class.yaml");
const DEPLOYMENTS: &str = include_str!("../../../suites/cluster-api/files/deployments.yaml");

fn with_cluster(file: &str, overrides: &[&str]) -> Result<Scenario, String> {
    load(&[&["rollout.clusterApi.cluster=c.yaml"], overrides].concat(), &[("c.yaml", file)])
}

#[test]
fn the_files_size_the_cluster_unless_the_scenario_does() {
    let size =
        |overrides| with_cluster(DEPLOYMENTS, overrides).map(|it| (it.cluster.control_planes, it.cluster.workers));
    assert_eq!([size(&[]), size(&["cluster.controlPlanes=3", "cluster.workers=1"])], [Ok((1, 2)), Ok((3, 1))]);
}

#[test]
fn what_a_run_leaves_out_of_a_class_is_listed() {
    let own = with_cluster(CLASS, &[]).unwrap().rollout.cluster_api.own.unwrap();
    assert_eq!(Vec::from_iter(own.failure_domains.keys()), ["east", "west"]);
    assert_eq!(own.class.unwrap()["spec"]["patches"].as_array().unwrap().len(), 1);
    let said = own.left_out.join("\n");
    assert!(
        said.contains("CloudClusterTemplate guarded is left out") && said.contains("patch image is left out"),
        "{said}"
    );
}

#[test]
fn a_cluster_that_cannot_be_made_is_refused_with_the_cause() {
    let pools = "machinePools: [{class: general, name: pool}]\n      machineDeployments: [{class";
    for (file, overrides, cause) in [
        (CLASS.replace("machineDeployments: [{class", pools), &[][..], "machinePools has \"pool\""),
        (
            CLASS.replace("{name: guarded}\n    version", "{name: other}\n    version"),
            &[],
            "needs the ClusterClass \"other\"",
        ),
        (CLASS.replace("[{class: general", "[{class: big"), &[], "no worker class \"big\""),
        (CLASS.replace("- name: image\n", "- name: image\n      external: {}\n"), &[], "calls an extension"),
        (CLASS.replace("value: baseline", "value: '${LEVEL}'"), &[], "c.yaml: line 12: ${LEVEL} has no value"),
        (
            CLASS.into(),
            &["rollout.to.apiServerArgs={admission-control-config-file: a}"],
            "a patch of the ClusterClass sets",
        ),
        (format!("{CLASS}---\n{DEPLOYMENTS}"), &[], "2 Clusters"),
        (DEPLOYMENTS.replace("v1beta2\nkind: MachineD", "v1beta1\nkind: MachineD"), &[], "use one API version"),
        (DEPLOYMENTS.replace("10.128.0.0/12", "'fd00::/108'"), &[], "one IPv4 range"),
        (DEPLOYMENTS.replace("local_hostname", "region"), &[], "region"),
        (DEPLOYMENTS.replace("'local_hostname'", "\"local_hostname\""), &[], "use single quotes"),
        (format!("{DEPLOYMENTS}---\n{{kind: MachinePool, metadata: {{name: p}}}}"), &[], "p is a MachinePool"),
    ] {
        let problems = with_cluster(&file, overrides).expect_err(cause);
        assert!(problems.contains(cause), "wanted `{cause}` in {problems}");
    }
}

#[test]
fn a_field_that_the_definition_lacks_or_types_otherwise_is_named() {
    let flags = json!({"type": "array", "items": {"type": "object", "properties": {"value": {"type": "string"}}}});
    let fields = json!({"replicas": {"type": "integer"}, "flags": flags, "format": {"type": "string", "enum": ["a"]}});
    let shape = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"spec": {"type": "object", "properties": fields}}});
    let versions = json!([{"name": "v1", "served": true, "schema": {"openAPIV3Schema": shape}}]);
    let definitions = [json!({"spec": {"names": {"kind": "K"}, "versions": versions}})];
    let check = |spec| {
        schema::mistakes(
            &json!({"apiVersion": "g/v1", "kind": "K", "metadata": {"name": "k"}, "spec": spec}),
            &definitions,
        )
    };
    assert_eq!(check(json!({"replicas": 1, "flags": [{"value": "1"}], "format": "a"})), [""; 0]);
    assert_eq!(
        check(json!({"replica": 1, "flags": [{"value": 1}], "format": "b"})),
        [
            "the K k: there is no field spec.replica; did you mean `replicas`?",
            "the K k: spec.flags[0].value must be text; quote it",
            "the K k: spec.format must be one of [\"a\"]",
        ]
    );
}
