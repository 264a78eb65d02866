//! Nothing in a scenario is accepted and then ignored, or read as something else.

use rollcage_core::scenario::{self, DriverKind, Override, Scenario};

const PLAIN: &str =
    "{apiVersion: rollcage/v1, kind: Scenario, name: s, cluster: {version: 1.33.4}, rollout: {to: {version: 1.34.3}}}";

fn load(text: &str, overrides: &[&str]) -> Result<Scenario, String> {
    let overrides = overrides.iter().map(|text| text.parse()).collect::<Result<Vec<Override>, _>>()?;
    let read = |path: &str| match path {
        "kubeadm.yaml" => {
            Ok([(String::new(), "{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration}".into())].into())
        }
        "patches" => Ok([("etcd.yaml".into(), "a: b".into())].into()),
        "corednsdeployment" | "kubeproxydaemonset" => Ok([(format!("{path}.yaml"), "a: b".into())].into()),
        _ => Ok([(String::new(), "{apiVersion: v1, kind: Pod, spec: {}}".into())].into()),
    };
    let loaded =
        scenario::load_with("s.yaml", text, &overrides, &read, &|name| (name == "HOME").then(|| "/home/me".into()));
    loaded.map_err(|problems| problems.iter().map(|problem| format!("{problem}\n")).collect())
}

#[track_caller]
fn assert_refused(overrides: &[&str], cause: &str) {
    let problems = load(PLAIN, overrides).expect_err(cause);
    assert!(problems.contains(cause), "wanted `{cause}` in {problems}");
}

/// Each field, a value for it, and the first letters of the drivers that use it.
const FIELDS: [(&str, &str, &str); 44] = [
    ("rollout.to", "{version: 1.34.0}", "rkec"),
    ("rollout.correction", "{version: 1.34.0}", "rkec"),
    ("rollout.timeout", "20m", "rkec"),
    ("rollout.stallAfter", "4m", "rkec"),
    ("rollout.cloudInit", "continue", "rkec"),
    ("rollout.force", "true", "rec"),
    ("rollout.bootstrapTokenTtl", "1m", "rc"),
    ("rollout.nodeStartupTimeout", "1m", "rkc"),
    ("rollout.disable", "[health-gate]", "r"),
    ("rollout.clusterApi", "{maxSurge: 0}", "c"),
    ("rollout.via", "[1.34.0]", "kc"),
    ("rollout.kubeadmUpgrade", "{applyArgs: [--v=2]}", "k"),
    ("rollout.command", "[tool]", "e"),
    ("cluster.provider", "kind", "rke"),
    ("cluster.version", "1.33.2", "rkec"),
    ("cluster.etcd", "3.6.17", "rkec"),
    ("cluster.controlPlanes", "1", "rkec"),
    ("cluster.workers", "1", "rkec"),
    ("cluster.attach", "mine", "ke"),
    ("cluster.endpoint", "proxy", "rkec"),
    ("cluster.reuseAddresses", "true", "rec"),
    ("cluster.etcdData", "1Mi", "rkec"),
    ("cluster.nodeImage", "mine", "rkec"),
    ("cluster.kubeadmPatches", "patches", "rkec"),
    ("cluster.apiServerArgs", "{v: 2}", "rkec"),
    ("cluster.kubeadmFeatureGates", "{Gate: true}", "rkec"),
    ("cluster.preKubeadmCommands", "[sync]", "rkec"),
    ("cluster.images", "[mine]", "rkec"),
    ("cluster.manifests", "[pod.yaml]", "rkec"),
    ("cluster.etcdStorage", "disk", "rkec"),
    ("cluster.externalEtcd", "3", "rkec"),
    ("cluster.kubeProxy", "iptables", "rkec"),
    ("cluster.ssh", "true", "rkec"),
    ("cluster.controllerManagerArgs", "{v: 2}", "rkec"),
    ("cluster.schedulerArgs", "{v: 2}", "rkec"),
    ("cluster.etcdArgs", "{log-level: debug}", "rkec"),
    ("cluster.kubeletConfig", "{maxPods: 50}", "rkec"),
    ("cluster.files", "[{path: /etc/mine, content: text}]", "rkec"),
    ("cluster.kubeadmConfig", "kubeadm.yaml", "rke"),
    ("cluster.setup", "[[helm]]", "rkec"),
    // Each of these needs another field, whatever the driver.
    ("cluster.binaries", "bin", ""),
    ("cluster.endpointManifest", "pod.yaml", ""),
    ("cluster.kindConfig", "kind.yaml", ""),
    ("cluster.disableDefaultCNI", "true", ""),
];

#[test]
fn each_field_is_used_or_refused_by_each_driver() {
    let schema = scenario::schema();
    for (block, kind) in [("rollout", "Rollout"), ("cluster", "ClusterConfig")] {
        for field in
            schema["definitions"][kind]["properties"].as_object().unwrap().keys().filter(|field| *field != "driver")
        {
            assert!(
                FIELDS.iter().any(|(path, ..)| *path == format!("{block}.{field}")),
                "say which drivers use {field}"
            );
        }
    }
    for driver in DriverKind::ALL {
        let command = if *driver == DriverKind::Exec { "rollout.command=[mine]" } else { "name=s" };
        for (field, value, users) in FIELDS {
            let loaded = load(PLAIN, &[&format!("rollout.driver={driver}"), command, &format!("{field}={value}")]);
            assert_eq!(
                loaded.is_ok(),
                users.contains(&driver.name()[..1]),
                "{field} with {driver}: {:?}",
                loaded.err()
            );
        }
    }
}

#[test]
fn null_takes_another_drivers_block_away() {
    let exec = ["rollout.driver=exec", "rollout.command=[mine]"];
    assert_eq!(
        load(PLAIN, &[&exec[..], &["rollout.driver=replace", "rollout.command=null"]].concat()),
        load(PLAIN, &[])
    );
}

#[test]
fn null_gives_a_known_field_its_default() {
    for (field, value) in [("cluster.controlPlanes", "5"), ("expect.maxOutage", "1m"), ("tags", "[a]")] {
        let (set, unset) = (format!("{field}={value}"), format!("{field}=null"));
        assert_eq!(load(PLAIN, &[&set, &unset]), load(PLAIN, &[]));
        assert_eq!(load(PLAIN, &[&unset]), load(PLAIN, &[]));
    }
    assert_refused(&["rollout.comand=null"], "did you mean `command`?");
    assert_refused(&["cluster.version=null"], "missing field");
    assert_refused(&["cluster.apiServerArgs.never-set=null"], "has no value");
}

#[test]
fn a_variable_that_is_not_set_does_not_fall_back_on_the_default() {
    for field in [
        "rollout.to.binaries",
        "rollout.to.nodeImage",
        "cluster.nodeImage",
        "rollout.clusterApi.source",
        "rollout.to.etcd",
    ] {
        assert_refused(&[&format!("{field}=")], "is a variable not set?");
        assert_refused(&[&format!("{field}=''")], "is a variable not set?");
    }
    assert_refused(&["rollout.to={version: 1.34.3, binaries: }"], "is a variable not set?");
    let file = "apiVersion: rollcage/v1\nkind: Scenario\nname: s\ncluster: {version: 1.33.4}\nrollout:\n  force: true\n  to:\n    binaries:\n";
    assert!(load(file, &[]).unwrap_err().starts_with("s.yaml:8:5: rollout.to.binaries: this is empty"));
    for null in ["null", "~"] {
        assert!(load(&file.replace("binaries:", &format!("binaries: {null}")), &[]).is_ok());
    }
}

#[test]
fn what_matches_nothing_is_refused() {
    let fault = |fields: &str| format!("faults=[{{{fields}}}]");
    let pause = "inject: {machine: {action: pause}}";
    assert_refused(&[&fault(&format!("target: cp4, {pause}"))], "the last that there can be is cp3");
    assert_refused(&[&fault(&format!("when: {{event: node-ready}}, target: cp99, {pause}"))], "there is no cp99");
    assert_refused(&[&fault(&format!("target: w1, {pause}"))], "the cluster has no worker");
    assert_refused(&[&fault("target: cp1, inject: {network: {peer: cp9}}")], "there is no cp9");
    assert!(load(PLAIN, &[&fault(&format!("when: {{event: machine-created, nth: 2}}, target: cp5, {pause}"))]).is_ok());
    assert_refused(&[&fault("inject: {machine: {action: restart}}, until: 5s")], "does not last");
    assert_refused(&["rollout.to.apiServerArgs={enable-admission-plugins: A,B}"], "quote that value");
    assert_refused(&["cluster.apiServerArgs={enable-admission-plugins: A,B}"], "quote that whole value");
    assert_refused(&["rollout.correction={kubeadmFeatureGates: {Gate: null}}"], "never set");
    assert_refused(&["expect.changes=[apiserver/v]"], "names nothing");
    let in_place = ["rollout.driver=kubeadm-upgrade", "cluster.controlPlanes=1"];
    assert_refused(&[in_place[0], in_place[1], "rollout.kubeadmUpgrade.nodeArgs=[--v=2]"], "runs only `upgrade apply`");
    assert_refused(
        &[in_place[0], "rollout.kubeadmUpgrade.config=up.yaml", "cluster.kubeadmPatches=patches"],
        "only from this file",
    );
}

#[test]
fn a_tag_is_refused_unless_it_is_one_of_yamls_own() {
    for command in ["! test -e /a", "!test -e /a", "! [a]"] {
        assert_refused(&[&format!("rollout.to.preKubeadmCommands=- {command}")], "quote the whole text");
    }
    let scenario = load(PLAIN, &["rollout.to.preKubeadmCommands=['! test', !!str sync, a ! b]"]).unwrap();
    assert_eq!(
        Vec::from_iter(scenario.desired().machine.pre_kubeadm_commands.iter().map(|text| &**text)),
        ["! test", "sync", "a ! b"]
    );
}

#[test]
fn a_path_may_start_at_home() {
    let scenario = load(PLAIN, &["rollout.to.binaries=~/rc", "cluster.manifests=[~/a.yaml, b~/c.yaml]"]).unwrap();
    assert_eq!(&*scenario.rollout.to.binaries.flatten().unwrap(), "/home/me/rc");
    assert_eq!(Vec::from_iter(scenario.cluster.manifests.iter().map(|path| &**path)), ["/home/me/a.yaml", "b~/c.yaml"]);
}

#[test]
fn a_patch_of_an_add_on_needs_a_kubeadm_that_will_apply_it() {
    load(PLAIN, &["cluster.kubeadmPatches=corednsdeployment"]).unwrap();
    load(PLAIN, &["rollout.to.kubeadmPatches=corednsdeployment", "rollout.driver=kubeadm-upgrade"]).unwrap();
    load(PLAIN, &["cluster.kubeadmPatches=kubeproxydaemonset", "cluster.version=1.37.2", "rollout.to.version=1.37.3"])
        .unwrap();
    assert_refused(&["rollout.to.kubeadmPatches=corednsdeployment"], "only `kubeadm init` and `kubeadm upgrade` apply");
    assert_refused(&["cluster.kubeadmPatches=kubeproxydaemonset"], "needs 1.37 or later");
}

#[test]
fn etcd_3_5_starts_only_under_a_kubeadm_that_knows_its_flags() {
    let late = ["cluster.version=1.36.8", "rollout.to.version=1.37.3", "cluster.etcd=3.5.21", "cluster.externalEtcd=3"];
    load(PLAIN, &late).unwrap();
    assert_refused(&late[..3], "flags that need 3.6 or later");
}

#[test]
fn coredns_is_upgraded_only_with_kubernetes() {
    let asked =
        ["rollout.driver=cluster-api", "rollout.clusterApi.upgradeDns=true", "rollout.to={apiServerArgs: {v: 2}}"];
    load(PLAIN, &asked[..2]).unwrap();
    assert_refused(&asked, "goes with a later `to.version`");
}
