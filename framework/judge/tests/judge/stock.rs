//! The stock before a rollout against that after it, and disruption budgets.

use rollcage_core::history::{Budget, Fact, GuardedPod, Readiness, Stock, StoredObject};
use rollcage_core::scenario::Invariant::Preserved;
use rollcage_judge::Verdict;

use crate::script::*;

const SECRET: &str = "objects/secrets/shop/db";
const ROLE: &str = "objects/clusterroles/view";
const WEB: &str = "workloads/deployments.apps/shop/web";
const AGENT: &str = "workloads/daemonsets.apps/shop/agent";

fn first() -> Stock {
    let object = |builtin| StoredObject { digest: "#1".into(), builtin };
    let settings = [
        ("kube-apiserver/audit-log-path", "#1"),
        ("kubelet/maxPods", "#1"),
        ("access/any-user/read-secrets", "refused"),
        ("encryption/new-secrets", "encrypted"),
        ("node/cordon", "open"),
    ];
    let settings = settings.map(|(name, value)| (name.to_owned(), value.to_owned()));
    Stock {
        objects: [
            ("objects/secrets".into(), StoredObject::default()),
            (SECRET.into(), object(false)),
            (ROLE.into(), object(true)),
        ]
        .into(),
        aliases: [("secrets".into(), vec!["secret".into()])].into(),
        workloads: [
            (WEB.into(), Readiness { ready: 2, nodes: None }),
            (AGENT.into(), Readiness { ready: 3, nodes: Some(3) }),
        ]
        .into(),
        // cp2 replaces cp1.
        machines: ["cp1", "cp2"].map(|machine| (machine.into(), settings.clone().into())).into(),
        cluster: [("volumes/orders".into(), "on a machine".into())].into(),
        ..Stock::default()
    }
}

fn changed(overrides: &[&str], change: impl FnOnce(&mut Stock)) -> Script {
    let mut script = Script::unchecked(&[&["cluster.controlPlanes=1"], overrides].concat());
    script.stock = Some(first());
    change(script.begin().stock.as_mut().unwrap());
    script
}

fn after(overrides: &[&str], change: impl FnOnce(&mut Stock)) -> Verdict {
    changed(overrides, change).complete()
}

fn set<'a>(name: &'a str, value: Option<&'a str>) -> impl Fn(&mut Stock) + 'a {
    move |stock| {
        for settings in stock.machines.values_mut() {
            settings.remove(name);
            settings.extend(value.map(|value| (name.into(), value.into())));
        }
    }
}

#[test]
fn each_kind_of_loss_is_named_and_can_be_allowed() {
    assert_completed(&after(&[], |_| {}));
    type Damage = dyn Fn(&mut Stock);
    let losses: [(&str, &Damage, &str); 11] = [
        ("volumes/orders", &|stock| stock.cluster.clear(), "the data of a volume"),
        (SECRET, &|stock| _ = stock.objects.remove(SECRET), "secrets were lost"),
        (SECRET, &|stock| stock.objects.get_mut(SECRET).unwrap().digest = "#2".into(), "secrets were changed"),
        (
            "objects/secrets",
            &|stock| _ = stock.unreadable.insert("objects/secrets".into(), "no key".into()),
            "can no longer be read",
        ),
        (WEB, &|stock| stock.workloads.get_mut(WEB).unwrap().ready = 1, "less ready"),
        (AGENT, &|stock| stock.workloads.get_mut(AGENT).unwrap().ready = 2, "less ready"),
        (
            "kube-apiserver/audit-log-path",
            &set("kube-apiserver/audit-log-path", None),
            "the settings of kube-apiserver",
        ),
        ("kube-apiserver/profiling", &set("kube-apiserver/profiling", Some("true")), "the settings of kube-apiserver"),
        ("access/any-user/read-secrets", &set("access/any-user/read-secrets", Some("allowed")), "who is let in"),
        ("encryption/new-secrets", &set("encryption/new-secrets", None), "no longer stored encrypted"),
        ("node/cordon", &set("node/cordon", Some("cordoned")), "cordon"),
    ];
    for (name, loss, message) in losses {
        assert!(assert_broken(&after(&[], loss), Preserved, message).evidence[0].starts_with(name), "{name}");
        for allowed in [name, name.split('/').next().unwrap(), &format!("{}*", &name[..name.len() - 2])] {
            assert_completed(&after(&[&format!("expect.changes=['{allowed}']")], loss));
        }
        assert_broken(&after(&[&format!("expect.changes={}", &name[..name.len() - 1])], loss), Preserved, message);
    }
}

fn is_broken_after(command: &str, change: fn(&mut Stock)) -> bool {
    let commands = format!("rollout.to.preKubeadmCommands={}", serde_json::json!([command]));
    changed(&[&commands], change).complete().violations.iter().any(|violation| violation.invariant == Preserved)
}

#[test]
fn an_object_may_change_only_if_the_scenario_has_kubectl_change_it() {
    let with = |command| is_broken_after(command, |stock| stock.objects.get_mut(SECRET).unwrap().digest = "#2".into());
    assert!(!with("kubectl -n shop patch --patch '{\"data\": null}' secret db"));
    assert!(!with("kubectl -n shop label secret/db tier-"));
    assert!(with("kubectl -n shop label secret other tier=db"));
}

#[test]
fn an_object_may_go_only_if_the_scenario_has_kubectl_delete_it() {
    let with = |command| is_broken_after(command, |stock| _ = stock.objects.remove(SECRET));
    for asked in [
        "kubectl -n shop delete secret db",
        "(kubectl -nshop delete secret db)",
        "kubectl -n $(cat namespace) delete secret db",
        "K=\"kubectl -n shop\"; $K delete secret db",
        "kubectl delete -n shop --timeout 5s secret/other secret/db",
        "/usr/bin/kubectl delete Secret other db --namespace=shop || true",
        "true; kubectl delete svc,secrets \"db\" -n $SHOP",
        "export NS=shop NAME=db\n${KUBECTL} -n \"$NS\" \\\n  delete secret ${NAME}",
        "timeout 9 sh -c 'true && kubectl -n shop delete secret db'",
        "# It's no longer needed.\nkubectl -n shop delete secret db 2>&1",
    ] {
        assert!(!with(asked), "{asked}");
    }
    for other in [
        "kubectl delete secret db",
        "kubectl -nother delete secret db",
        "kubectl -n shop delete svc db",
        "kubectl -n shop delete sc/db",
        "kubectl -n shop delete secrets.example.com db",
        "kubectl -n db delete secret shop",
        "kubectl -n shop get secret db",
        "kubectl -n shop delete secret other; echo db",
        "kubectl -n shop patch secret db -p '{}'",
        "kubectl -n shop delete secret db --dry-run=server",
        "$TOOL delete secret db",
        "timeout $T kubectl delete secret db",
        "K=\"kubectl -n other\"; $K delete secret db",
        "NS=other; kubectl -n $NS delete secret db",
        "true # kubectl -n shop delete secret db",
    ] {
        assert!(with(other), "{other}");
    }
}

#[test]
fn cluster_api_may_set_its_own_gate_and_no_other() {
    let is_broken = |driver: &str, gate: &str| {
        let set = |stock: &mut Stock| _ = stock.cluster.insert(format!("kubeadm/featureGates/{gate}"), "#1".into());
        let verdict = after(&[&format!("rollout.driver={driver}")], set);
        verdict.violations.iter().any(|violation| violation.invariant == Preserved)
    };
    assert!(!is_broken("cluster-api", "ControlPlaneKubeletLocalMode"));
    assert!(is_broken("cluster-api", "RootlessControlPlane") && is_broken("replace", "ControlPlaneKubeletLocalMode"));
}

#[test]
fn a_gain_is_no_loss() {
    assert_completed(&after(&[], set("node/labels/zone", Some("a"))));
    assert_completed(&after(&[], set("encryption/new-configmaps", Some("encrypted"))));
    assert_completed(&after(&[], |stock| {
        _ = stock.workloads.insert(AGENT.into(), Readiness { ready: 1, nodes: Some(1) })
    }));
}

#[test]
fn a_new_version_explains_what_its_kubeadm_writes_and_its_own_objects() {
    assert_completed(&after(&[], |stock| {
        set("kubelet/maxPods", None)(stock);
        stock.explained.insert("kubelet/maxPods".into());
    }));
    let role = |stock: &mut Stock| stock.objects.get_mut(ROLE).unwrap().digest = "#2".into();
    assert_completed(&after(&[], role));
    assert_broken(&after(&["rollout={force: true}"], role), Preserved, "clusterroles were changed");
    assert_broken(&after(&[], |stock| _ = stock.objects.remove(ROLE)), Preserved, "clusterroles were lost");
}

#[test]
fn a_command_asks_for_the_settings_that_it_names_and_never_for_an_open_door() {
    let broken = |command: &str, name, value| {
        let mut script = changed(&[&format!("rollout.to.preKubeadmCommands=['{command}']")], set(name, Some(value)));
        let ran = Fact::Command { machine: "cp2".into(), command: command.into(), error: None };
        !script.replace_rest().record(ran).succeed().violations.is_empty()
    };
    assert!(!broken("set maxPods=5", "kubelet/maxPods", "#2"));
    assert!(broken("set maxPodsPerCore=5", "kubelet/maxPods", "#2"));
    assert!(broken("echo read-secrets", "access/any-user/read-secrets", "allowed"));
}

#[test]
fn a_patch_that_the_goal_adds_must_be_applied() {
    let patched = |value| {
        after(&[], |stock| {
            set("kubelet/maxPods", Some(value))(stock);
            stock.explained.insert("kubelet/maxPods".into());
            stock.declared.insert("kubelet/maxPods".into(), "#2".into());
        })
    };
    assert_completed(&patched("#2"));
    assert_broken(&patched("#1"), Preserved, "a kubeadm patch or a setting of `to` was not applied");
}

#[test]
fn a_halt_may_leave_a_node_drained_and_may_not_leave_the_cluster_open() {
    let halted = |change: &dyn Fn(&mut Stock)| changed(&[FAULT], change).strike(0, "cp1").halt().end().violations.len();
    assert_eq!(halted(&set("node/cordon", Some("cordoned"))) + halted(&|stock| stock.workloads.clear()), 0);
    assert_eq!(
        halted(&set("access/any-user/read-secrets", Some("allowed")))
            + halted(&|stock| _ = stock.objects.remove(SECRET)),
        2
    );
}

#[test]
fn a_stock_that_is_not_whole_proves_nothing() {
    assert_inconclusive(&after(&[], |stock| stock.unseen.push("cp2: no answer".into())), "the stock is not whole");
}

#[test]
fn a_budget_is_broken_by_deleting_a_pod_that_it_cannot_spare() {
    let budget = |pods: &[(&str, bool)]| {
        let pods = pods.iter().map(|(uid, ready)| (uid.to_string(), GuardedPod { node: "cp1".into(), ready: *ready }));
        Fact::Budgets([("shop/web".into(), Budget { wanted: 1, pods: pods.collect() })].into())
    };
    let then = |pods: &[(&str, bool)]| {
        Script::new(&[]).record(budget(&[("a", true), ("b", true)])).wait(1).record(budget(pods)).complete()
    };
    assert_broken(&then(&[("c", false)]), Preserved, "the disruption budget shop/web was not kept");
    for kept in [&[("b", true)][..], &[("c", true)], &[("a", false), ("b", false)], &[("b", false)]] {
        assert_completed(&then(kept));
    }
}
