//! What the `cluster-api` driver writes and reads, with no cluster.

use kube::api::DynamicObject;
use rollcage_core::scenario::{self, Scenario};
use rollcage_drivers::cluster_api::control_plane::ControlPlane;
use rollcage_drivers::cluster_api::provider::cloud_config::CloudConfig;
use rollcage_drivers::cluster_api::status::{is_finished, obstacles};
use serde_json::{Value, json};

const TEMPLATE: &str = include_str!("../../../suites/cluster-api/files/template.yaml");

fn load(block: &str, to: &str) -> Scenario {
    let text = format!(
        "{{apiVersion: rollcage/v1, kind: Scenario, name: s, cluster: {{version: 1.31.4}}, \
          rollout: {{driver: cluster-api, clusterApi: {block}, to: {to}}}}}"
    );
    scenario::load_with("s", &text, &[], &|_| Ok([(String::new(), TEMPLATE.into())].into()), &|_| None).unwrap()
}

#[test]
fn each_api_version_gets_its_own_spelling() {
    let spec = |version| {
        let scenario = load(&format!("{{version: {version}, maxSurge: 0}}"), "{apiServerArgs: {v: 2}}");
        ControlPlane::new(&scenario).object(&scenario.desired(), Some(jiff::Timestamp::UNIX_EPOCH))["spec"].clone()
    };
    let flags = |spec: &Value| spec["kubeadmConfigSpec"]["clusterConfiguration"]["apiServer"]["extraArgs"].clone();
    let (old, new) = (spec("1.8.4"), spec("1.14.2"));
    assert_eq!((flags(&old), flags(&new)), (json!({"v": "2"}), json!([{"name": "v", "value": "2"}])));
    let strategy = json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0}});
    assert_eq!(new["rollout"], json!({"after": "1970-01-01T00:00:00Z", "strategy": strategy}));
    assert_eq!((&old["rolloutAfter"], &old["rolloutStrategy"]), (&new["rollout"]["after"], &strategy));
    assert_eq!(
        old["machineTemplate"]["infrastructureRef"]["kind"],
        new["machineTemplate"]["spec"]["infrastructureRef"]["kind"]
    );
    assert!(!format!("{old}{new}").contains("{}"), "v1beta2 refuses an empty object");
}

#[test]
fn a_manifest_is_kept_and_each_override_is_listed() {
    let scenario = load(
        "{controlPlane: t, variables: {GREETING: hi}}",
        "{preKubeadmCommands: [ls], apiServerArgs: {audit-log-maxage: 9}}",
    );
    let control_plane = ControlPlane::new(&scenario);
    let config = &control_plane.object(&scenario.desired(), None)["spec"]["kubeadmConfigSpec"];
    assert_eq!(config["preKubeadmCommands"], json!(["/run/greet hi", "ls"]));
    assert_eq!((&config["files"][0]["path"], &config["users"]), (&json!("/run/greet"), &Value::Null));
    let fields: Vec<_> = control_plane.overrides.iter().map(|change| change.split(' ').next().unwrap()).collect();
    assert_eq!(
        fields,
        [
            "machineTemplate.infrastructureRef",
            "kubeadmConfigSpec.users",
            "kubeadmConfigSpec.initConfiguration.nodeRegistration.kubeletExtraArgs.cloud-provider",
            "kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs.cloud-provider",
            "kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs.audit-log-maxage",
        ]
    );
}

#[test]
fn a_kube_vip_pod_is_left_out_with_a_word() {
    let mut scenario = load("{controlPlane: t, variables: {GREETING: hi}}", "{version: 1.31.5}");
    let spec = &mut scenario.rollout.cluster_api.manifest.as_mut().unwrap().spec;
    spec["kubeadmConfigSpec"]["files"] =
        json!([{"path": "/etc/kubernetes/manifests/kube-vip.yaml"}, {"path": "/etc/mine"}]);
    let control_plane = ControlPlane::new(&scenario);
    let object = control_plane.object(&scenario.initial(), None);
    assert_eq!(object["spec"]["kubeadmConfigSpec"]["files"], json!([{"path": "/etc/mine"}]));
    assert!(control_plane.overrides.iter().any(|change| change.contains("kube-vip.yaml] is left out")));
}

fn cloud_config(body: &str) -> anyhow::Result<CloudConfig> {
    CloudConfig::read(&format!("## template: jinja\n#cloud-config\n{body}"), "cp4", [10, 0, 0, 1].into())
}

#[test]
fn bootstrap_data_is_rendered_and_decoded() {
    let files = "write_files: [{path: /a, content: '{{ local_hostname }}'}, {path: /b, encoding: base64, content: \"aGk=\\n\", append: true}]";
    let config = cloud_config(&format!("{files}\nruncmd: [\"echo \\\"a\\\"\"]")).unwrap();
    let files: Vec<_> = config.files.iter().map(|file| (&file.content[..], file.append, &*file.permissions)).collect();
    assert_eq!(files, [(&b"cp4"[..], false, "0644"), (b"hi", true, "0644")]);
    assert_eq!(config.commands, ["echo \"a\""]);
}

#[test]
fn bootstrap_data_that_would_be_passed_over_is_refused() {
    for (body, cause) in [
        ("ntp: {enabled: true}", "`ntp`"),
        ("write_files: [{path: /a, defer: true}]", "defer"),
        ("write_files: [{path: /a, encoding: gzip}]", "`gzip`"),
        ("runcmd: ['{{ v1.region }}']", "v1.region"),
        ("a: [secret", "it is not valid YAML"),
    ] {
        let error = format!("{:#}", cloud_config(body).unwrap_err());
        assert!(error.contains(cause) && !error.contains("secret"), "wanted `{cause}` in {error}");
    }
    assert!(CloudConfig::read("{\"ignition\": {}}", "cp4", [10, 0, 0, 1].into()).is_err());
}

fn object(value: Value) -> DynamicObject {
    serde_json::from_value(value).unwrap()
}

#[test]
fn a_rollout_is_finished_only_when_every_count_agrees() {
    let machine = object(json!({"metadata": {"name": "m"}}));
    let with = |field: &str, value: Value| {
        let mut status = json!({"observedGeneration": 2, "replicas": 1, "readyReplicas": 1, "updatedReplicas": 1});
        status[field] = value;
        object(json!({"metadata": {}, "spec": {"replicas": 1}, "status": status}))
    };
    let (done, one) = (with("version", json!("v1")), [machine.clone()]);
    assert!(is_finished(&done, &one, 2));
    let rolling = json!([{"type": "RollingOut", "status": "True"}]);
    let unfinished = [
        ("observedGeneration", json!(1)),
        ("replicas", json!(2)),
        ("readyReplicas", json!(0)),
        ("upToDateReplicas", json!(0)),
        ("conditions", rolling),
    ];
    for (field, value) in unfinished {
        assert!(!is_finished(&with(field, value), &one, 2), "{field}");
    }
    assert!(!is_finished(&done, &[machine.clone(), machine], 2));
    assert!(!is_finished(&done, &[object(json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}))], 2));
}

#[test]
fn a_stall_is_explained_by_the_conditions_that_tell_of_trouble() {
    let conditions =
        |conditions: Value| object(json!({"metadata": {"name": "m"}, "status": {"conditions": conditions}}));
    let control_plane = conditions(json!([
        {"type": "Available", "status": "True"},
        {"type": "ScalingUp", "status": "False", "reason": "NotScalingUp"},
        {"type": "ScalingDown", "status": "True", "message": "blocked because:\n* it waits"},
    ]));
    let machine = conditions(json!([{"type": "NodeHealthy", "status": "Unknown", "reason": "NodeDoesNotExist"}]));
    assert_eq!(
        obstacles(&control_plane, &[machine]),
        "ScalingDown=True: blocked because: * it waits; Machine m, NodeHealthy=Unknown: NodeDoesNotExist"
    );
}
