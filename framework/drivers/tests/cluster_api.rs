//! What the `cluster-api` driver writes and reads, with no cluster.

use kube::api::DynamicObject;
use rollcage_cluster::management::objects::Listing;
use rollcage_core::scenario::{self, ClusterSpec, Scenario};
use rollcage_drivers::cluster_api::blueprint::{Blueprint, REQUEST, Site, Subject};
use rollcage_drivers::cluster_api::provider::cloud_config::CloudConfig;
use rollcage_drivers::cluster_api::status::{is_finished, obstacles};
use serde_json::{Value, json};

const TEMPLATE: &str = include_str!("../../../suites/cluster-api/files/template.yaml");

const CLASS: &str = include_str!("../../../suites/cluster-api/files/class.yaml");
const DEPLOYMENTS: &str = include_str!("../../../suites/cluster-api/files/deployments.yaml");

fn load_file(file: &str, version: &str, rollout: &str) -> Scenario {
    let text = format!(
        "{{apiVersion: rollcage/v1, kind: Scenario, name: s, cluster: {{version: {version}}}, \
          rollout: {{driver: cluster-api, {rollout}}}}}"
    );
    scenario::load_with("s", &text, &[], &|_| Ok([(String::new(), file.into())].into()), &|_| None).unwrap()
}

fn load(block: &str, to: &str) -> Scenario {
    load_file(TEMPLATE, "1.31.4", &format!("clusterApi: {block}, to: {to}"))
}

fn objects(scenario: &Scenario, spec: &ClusterSpec, kind: &str) -> Vec<Value> {
    let site = Site { forced_after: scenario.rollout.force.then_some(jiff::Timestamp::UNIX_EPOCH), ..Site::default() };
    let all = Blueprint::new(scenario).requests(spec, &site).into_iter().flat_map(|request| request.objects);
    all.filter(|object| object["kind"] == kind).collect()
}

fn control_plane(scenario: &Scenario) -> Value {
    objects(scenario, &scenario.desired(), "KubeadmControlPlane").remove(0)["spec"].take()
}

#[test]
fn workers_come_after_the_control_plane_and_keep_their_templates_unless_their_own_spec_changes() {
    let scenario =
        load_file(DEPLOYMENTS, "1.33.4", "clusterApi: {cluster: c}, to: {apiServerArgs: {v: 2}, workers: 3}");
    let subjects = Blueprint::new(&scenario).requests(&scenario.desired(), &Site::default());
    assert_eq!(Vec::from_iter(subjects.iter().map(|it| it.subject)), [Subject::ControlPlane, Subject::Workers]);
    let [before, after] =
        [scenario.initial(), scenario.desired()].map(|it| objects(&scenario, &it, "MachineDeployment"));
    assert_eq!([&before[0]["spec"]["replicas"], &after[0]["spec"]["replicas"]], [2, 3]);
    assert_eq!(before[0]["spec"]["template"], after[0]["spec"]["template"]);
    assert_eq!(after[0]["spec"]["rollout"]["strategy"]["rollingUpdate"]["maxSurge"], 1);
}

#[test]
fn what_a_run_adds_to_a_class_outlasts_a_patch_that_replaces_the_list() {
    let scenario = load_file(CLASS, "1.33.4", "clusterApi: {cluster: c}, to: {apiServerArgs: {v: 2}}");
    let [mut template, class] = ["KubeadmControlPlaneTemplate", "ClusterClass"]
        .map(|kind| objects(&scenario, &scenario.desired(), kind).remove(0));
    for patch in class["spec"]["patches"].as_array().unwrap() {
        for definition in patch["definitions"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["selector"]["kind"] == "KubeadmControlPlaneTemplate")
        {
            let literal = definition["jsonPatches"].as_array().unwrap().iter().filter(|it| it.get("value").is_some());
            json_patch::patch(
                &mut template,
                &serde_json::from_value::<json_patch::Patch>(literal.cloned().collect()).unwrap(),
            )
            .unwrap();
        }
    }
    let server = &template["spec"]["template"]["spec"]["kubeadmConfigSpec"]["clusterConfiguration"]["apiServer"];
    let flags = Vec::from_iter(server["extraArgs"].as_array().unwrap().iter().map(|flag| &flag["name"]));
    assert_eq!(flags, ["admission-control-config-file", "v"]);
    assert_eq!(server["certSANs"], json!(["localhost", "planted.rollcage.test"]));
}

#[test]
fn an_upgrade_edits_only_the_topology_and_a_setting_moves_it_to_another_class() {
    let is_same_class = |to: &str| {
        let scenario = load_file(CLASS, "1.33.4", &format!("clusterApi: {{cluster: c}}, to: {to}"));
        let [before, after] =
            [scenario.initial(), scenario.desired()].map(|it| objects(&scenario, &it, "Cluster").remove(0));
        assert_ne!(before["spec"]["topology"], after["spec"]["topology"]);
        before["spec"]["topology"]["classRef"] == after["spec"]["topology"]["classRef"]
    };
    assert!(is_same_class("{version: 1.34.3}") && is_same_class("{topologyVariables: {policy: restricted}}"));
    assert!(!is_same_class("{preKubeadmCommands: [ls]}"));
}

#[test]
fn each_api_version_gets_its_own_spelling() {
    let spec = |version| {
        let scenario = load(&format!("{{version: {version}, maxSurge: 0}}"), "{apiServerArgs: {v: 2}}, force: true");
        control_plane(&scenario)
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
    let (config, overrides) = (&control_plane(&scenario)["kubeadmConfigSpec"], Blueprint::new(&scenario).overrides());
    assert!(config["joinConfiguration"].to_string().contains("cloud-provider"));
    assert_eq!(config["preKubeadmCommands"], json!(["/run/greet hi", "ls"]));
    assert_eq!((&config["files"][0]["path"], &config["users"]), (&json!("/run/greet"), &Value::Null));
    let fields: Vec<_> = overrides.iter().map(|change| change.split(' ').nth(1).unwrap()).collect();
    assert_eq!(
        fields,
        [
            "kubeadmConfigSpec.users",
            "machineTemplate.infrastructureRef",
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
    assert_eq!(control_plane(&scenario)["kubeadmConfigSpec"]["files"], json!([{"path": "/etc/mine"}]));
    assert!(Blueprint::new(&scenario).overrides().iter().any(|change| change.contains("kube-vip.yaml] is left out")));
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

fn listing(control_plane: Value, machines: &[Value]) -> Listing {
    let (cluster, machines) = (object(json!({"metadata": {}})), machines.iter().cloned().map(object).collect());
    Listing {
        cluster,
        control_plane: Some(object(control_plane)),
        deployments: vec![],
        sets: vec![],
        machines,
        infrastructure: vec![],
    }
}

#[test]
fn a_rollout_is_finished_only_when_every_count_agrees() {
    let goal = load("{}", "{controlPlanes: 1}").desired();
    let is_done = |listing: Listing| is_finished(&listing, Subject::ControlPlane, &goal);
    let machine = json!({"metadata": {"name": "m"}, "spec": {"version": "v1.31.4"}});
    let with = |field: &str, value: Value| {
        let mut status = json!({"observedGeneration": 2, "replicas": 1, "readyReplicas": 1, "updatedReplicas": 1});
        status[field] = value;
        json!({"metadata": {"generation": 2}, "spec": {"replicas": 1}, "status": status})
    };
    let (done, one) = (with("version", json!("v1")), [machine.clone()]);
    assert!(is_done(listing(done.clone(), &one)));
    assert!(!is_finished(&listing(done.clone(), &one), Subject::Topology, &ClusterSpec { workers: 1, ..goal.clone() }));
    let topology = json!({"controlPlane": {"metadata": {"annotations": {REQUEST: "not handed down yet"}}}});
    assert!(!is_done(Listing {
        cluster: object(json!({"metadata": {}, "spec": {"topology": topology}})),
        ..listing(done.clone(), &one)
    }));
    let rolling = json!([{"type": "RollingOut", "status": "True"}]);
    let unfinished = [
        ("observedGeneration", json!(1)),
        ("replicas", json!(2)),
        ("readyReplicas", json!(0)),
        ("upToDateReplicas", json!(0)),
        ("conditions", rolling),
    ];
    for (field, value) in unfinished {
        assert!(!is_done(listing(with(field, value), &one)), "{field}");
    }
    assert!(!is_done(listing(done.clone(), &[machine.clone(), machine.clone()])));
    for change in [
        json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}),
        json!({"spec": {"version": "v1.31.3"}}),
        json!({"status": {"conditions": [{"type": "Updating", "status": "True"}]}}),
    ] {
        let mut machine = machine.clone();
        json_patch::merge(&mut machine, &change);
        assert!(!is_done(listing(done.clone(), &[machine])), "{change}");
    }
}

#[test]
fn workers_of_an_earlier_template_are_not_finished_whatever_the_status_says() {
    let goal = ClusterSpec { workers: 1, ..load("{}", "{controlPlanes: 1}").desired() };
    let owned = |name: &str, owner: &str, spec: Value| {
        let owners = json!([{"apiVersion": "v1", "kind": "Owner", "name": owner, "uid": ""}]);
        let status = json!({"observedGeneration": 1, "replicas": 1, "readyReplicas": 1, "upToDateReplicas": 1});
        let labels = json!({"cluster.x-k8s.io/set-name": "set"});
        json!({"metadata": {"name": name, "labels": labels, "ownerReferences": owners}, "spec": spec, "status": status})
    };
    let of = |template| json!({"replicas": 1, "template": {"spec": {"bootstrap": {"configRef": {"name": template}}}}});
    let is_done = |template| {
        let listing = Listing {
            deployments: vec![object(owned("md", "cluster", of("new")))],
            sets: vec![object(owned("set", "md", of(template)))],
            ..listing(json!({"metadata": {}}), &[owned("m", "set", json!({"version": "v1.31.4"}))])
        };
        is_finished(&listing, Subject::Workers, &goal)
    };
    assert_eq!(["new", "old"].map(is_done), [true, false]);
}

#[test]
fn a_stall_is_explained_by_the_conditions_that_tell_of_trouble() {
    let conditions = |conditions: Value| json!({"metadata": {"name": "m"}, "status": {"conditions": conditions}});
    let control_plane = conditions(json!([
        {"type": "Available", "status": "True"},
        {"type": "ScalingUp", "status": "False", "reason": "NotScalingUp"},
        {"type": "ScalingDown", "status": "True", "message": "blocked because:\n* it waits"},
    ]));
    let machine = conditions(json!([{"type": "NodeHealthy", "status": "Unknown", "reason": "NodeDoesNotExist"}]));
    assert_eq!(
        obstacles(&listing(control_plane, &[machine])),
        "ScalingDown=True: blocked because: * it waits; Machine m, NodeHealthy=Unknown: NodeDoesNotExist"
    );
}

#[test]
fn coredns_gets_a_tag_only_in_an_edit_that_asks_for_one() {
    let scenario = load_file(CLASS, "1.33.4", "clusterApi: {cluster: c, upgradeDns: true}, to: {version: 1.34.3}");
    let site = Site { dns_tag: Some("v1.12.1".into()), ..Site::default() };
    let blueprint = Blueprint::new(&scenario);
    let edit = json!(blueprint.requests(&scenario.desired(), &site)[0].objects).to_string();
    assert!(edit.contains(r#"/clusterConfiguration/dns/imageTag","value":"v1.12.1""#), "{edit}");
    assert!(!json!(blueprint.creation(&Site::default())).to_string().contains("imageTag"));
}
