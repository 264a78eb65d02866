//! Who is let in and who is refused, found by trying.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use http::Request;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use rcgen::{CertificateParams, DnType, KeyPair};
use rollcage_cluster::access::Stranger;
use rollcage_cluster::machine::Machine;
use rollcage_cluster::objects::{self, items, text};
use rollcage_cluster::{Cluster, NAMESPACE};
use rollcage_core::history::Settings;
use serde_json::{Value, json};

use super::objects::{BINDINGS, Listing, is_builtin, is_lasting};
use super::persist;

const TRY_DOORS: &str = include_str!("../../scripts/doors.sh");
const EVERYONE: &str = "system:authenticated";
/// A name, a user and a group.
const SUBJECTS: [(&str, &str, &str); 4] = [
    ("any-user", "stranger", "strangers"),
    ("any-service-account", "system:serviceaccount:default:stranger", "system:serviceaccounts"),
    ("any-node", "system:node:stranger", "system:nodes"),
    ("any-joiner", "system:bootstrap:abcdef", "system:bootstrappers:kubeadm:default-node-token"),
];
/// A name, a verb, an API group and a resource.
const DEEDS: [(&str, &str, &str, &str); 4] = [
    ("read-secrets", "list", "", "secrets"),
    ("run-workloads", "create", "apps", "daemonsets"),
    ("reach-kubelets", "get", "", "nodes/proxy"),
    ("grant-roles", "create", "rbac.authorization.k8s.io", "clusterrolebindings"),
];

fn word(is_allowed: bool) -> String {
    if is_allowed { "allowed" } else { "refused" }.into()
}

/// An answer that is neither is an error, so that a server's trouble is never taken for a refusal.
async fn is_allowed(client: &kube::Client, request: http::request::Builder, body: Option<&Value>) -> Result<bool> {
    match client.request_text(request.body(body.map(|body| body.to_string().into()).unwrap_or_default())?).await {
        Ok(_) => Ok(true),
        Err(kube::Error::Api(status))
            if [400, 401, 403, 422].contains(&status.code) || status.message.contains("webhook") =>
        {
            Ok(false)
        }
        Err(error) => bail!(error),
    }
}

pub async fn at_server(cluster: &Cluster, machine: &Machine, admin: &kube::Client) -> Result<Settings> {
    let (key, mut parameters) = (KeyPair::generate()?, CertificateParams::default());
    parameters.distinguished_name.push(DnType::OrganizationName, "system:masters");
    let (certificate, key) = (parameters.self_signed(&key)?.pem(), key.serialize_pem());
    let forger =
        cluster.access.api_as(Stranger { identity: Some((&certificate, &key)), trusts: None }, machine.address).await?;
    let nobody = cluster.access.api_as(Stranger::default(), machine.address).await?;
    let (secrets, mut found) = ("/api/v1/namespaces/default/secrets", Settings::new());
    let as_node = Request::patch(format!("/api/v1/nodes/{}?dryRun=All", machine.node))
        .header(CONTENT_TYPE, "application/merge-patch+json")
        .header("Impersonate-User", "system:node:stranger")
        .header("Impersonate-Group", "system:nodes");
    let label = json!({"metadata": {"labels": {"stranger": "yes"}}});
    for (name, client, request, body) in [
        ("anonymous/read-secrets", &nobody, Request::get(secrets), None),
        ("anonymous/discover", &nobody, Request::get("/api"), None),
        ("anonymous/read-version", &nobody, Request::get("/version"), None),
        ("made-up-token", &nobody, Request::get("/api").header(AUTHORIZATION, "Bearer made-up"), None),
        ("made-up-certificate", &forger, Request::get("/api"), None),
        ("any-node/edit-other-nodes", admin, as_node, Some(&label)),
    ] {
        found.insert(format!("access/{name}"), word(is_allowed(client, request, body).await?));
    }
    // Only the front proxy may name a user in a header.
    let review =
        Request::post("/apis/authentication.k8s.io/v1/selfsubjectreviews").header(CONTENT_TYPE, "application/json");
    let review: Value = admin.request(review.header("X-Remote-User", "stranger").body(b"{}".to_vec())?).await?;
    found.insert(
        "access/any-certificate/name-a-user".into(),
        word(review["status"]["userInfo"]["username"] == "stranger"),
    );
    for (subject, user, group) in SUBJECTS {
        found.extend(rights(admin, subject, json!({"user": user, "groups": [group, EVERYONE]}), "").await?);
    }
    Ok(found)
}

/// `who` has the user and the groups. An empty namespace stands for all of them.
async fn rights(admin: &kube::Client, name: &str, who: Value, namespace: &str) -> Result<Settings> {
    let mut found = Settings::new();
    for (deed, verb, api, resource) in DEEDS {
        let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        let mut review = json!({"spec": who});
        review["spec"]["resourceAttributes"] = json!({"verb": verb, "group": api, "resource": resource, "subresource": subresource, "namespace": namespace});
        let review = objects::post(admin, "/apis/authorization.k8s.io/v1/subjectaccessreviews", &review).await?;
        found.insert(format!("access/{name}/{deed}"), word(review["status"]["allowed"] == true));
    }
    Ok(found)
}

/// Someone whom a binding of the user's names, and where.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Grantee {
    is_group: bool,
    name: String,
    namespace: String,
}

pub fn grantees(listing: &Listing) -> BTreeSet<Grantee> {
    let bindings = BINDINGS.iter().flat_map(|resource| listing.all(resource)).filter(|binding| !is_builtin(binding));
    let subjects =
        bindings.flat_map(|binding| items(&binding["subjects"]).iter().map(move |subject| (binding, subject)));
    let describe = |(binding, subject): (&Value, &Value)| {
        let (name, namespace) = (text(&subject["name"]), text(&binding["metadata"]["namespace"]));
        let name = match text(&subject["kind"]) {
            "ServiceAccount" => {
                format!("system:serviceaccount:{}:{name}", subject["namespace"].as_str().unwrap_or(namespace))
            }
            _ => name.into(),
        };
        Grantee { is_group: subject["kind"] == "Group", name, namespace: namespace.into() }
    };
    subjects.map(describe).collect()
}

/// Their rights can change with no change to their bindings, as when a role is aggregated or written anew.
pub async fn of_grantees(admin: &kube::Client, grantees: &BTreeSet<Grantee>) -> Result<Settings> {
    let mut found = Settings::new();
    for Grantee { is_group, name, namespace } in grantees {
        let who = match is_group {
            true => json!({"user": "stranger", "groups": [name, EVERYONE]}),
            false => json!({"user": name, "groups": [EVERYONE]}),
        };
        let label = format!("{}/{name}/{namespace}", if *is_group { "group" } else { "user" });
        found.extend(persist(|| rights(admin, label.trim_end_matches('/'), who.clone(), namespace)).await?);
    }
    Ok(found)
}

/// The kubelet's and etcd's ports, the machine's kubeconfigs, and what it would need after a restart.
pub async fn at_machine(machine: &Machine, token: &str) -> Result<Settings> {
    let address = machine.address.to_string();
    let output = machine.container.sh(&format!("set +e\n{TRY_DOORS}"), &[&address, token]).await?;
    let is_own = |name: &str| {
        [machine.name.as_str(), &machine.node, &address].iter().any(|own| name.rsplit('/').next() == Some(own))
    };
    let lines = output.lines().filter_map(|line| line.split_once(' ')).filter(|(name, _)| !is_own(name));
    Ok(lines.map(|(name, value)| (name.into(), value.into())).collect())
}

/// Standing grants that no list of suspects would find.
pub fn granted(listing: &Listing) -> Settings {
    let bindings = listing.all(BINDINGS[0]).iter();
    let subjects = bindings
        .filter(|binding| binding["roleRef"]["name"] == "cluster-admin")
        .flat_map(|binding| items(&binding["subjects"]));
    let name = |subject: &Value| {
        format!(
            "access/cluster-admin/{}",
            ["kind", "namespace", "name"].map(|field| text(&subject[field])).join("/").replace("//", "/")
        )
    };
    let is_eternal =
        |secret: &Value| secret["type"] == "bootstrap.kubernetes.io/token" && secret["data"]["expiration"].is_null();
    let eternal = listing.all("secrets").iter().any(is_eternal).then(|| "access/bootstrap-token-without-expiry".into());
    subjects.map(name).chain(eternal).map(|name| (name, word(true))).collect()
}

/// Whether each namespace would take an ordinary pod, and a privileged one. Nothing is stored.
pub async fn admitted(api: &kube::Client, listing: &Listing) -> Result<Settings> {
    let mut found = Settings::new();
    for namespace in listing.all("namespaces").iter().filter(|namespace| is_lasting("namespaces", namespace)) {
        let namespace = text(&namespace["metadata"]["name"]);
        for (kind, privileged) in [("ordinary-pod", false), ("privileged-pod", true)] {
            let container = json!({"name": "trial", "image": "trial:1", "securityContext": {"privileged": privileged}});
            let pod =
                json!({"metadata": {"generateName": format!("{NAMESPACE}-")}, "spec": {"containers": [container]}});
            let request = || {
                Request::post(format!("/api/v1/namespaces/{namespace}/pods?dryRun=All"))
                    .header(CONTENT_TYPE, "application/json")
            };
            found.insert(
                format!("admission/{namespace}/{kind}"),
                word(persist(|| is_allowed(api, request(), Some(&pod))).await?),
            );
        }
    }
    Ok(found)
}
