//! Reads and writes objects of any kind, with the kubectl of a control plane that serves.

use std::time::Duration;

use anyhow::Result;
use rollcage_cluster::Cluster;
use rollcage_engine::Archive;
use rollcage_engine::journal::Step;
use rollcage_engine::wait::until_every;
use serde_json::{Value, json};

/// Another fault may have the API down for a while.
const LIMIT: Duration = Duration::from_secs(60);
/// Scripts find the text in the file `$1`. Their own arguments follow the machine's address.
const PRELUDE: &str = r#"
    server=https://$2:6443 file=$1
    shift 2
    trap 'rm "$file"' EXIT
    kubectl() { command kubectl --kubeconfig /etc/kubernetes/admin.conf --server "$server" --request-timeout 10s "$@"; }
"#;

pub async fn run(cluster: &Cluster, script: &str, text: &str, args: &[&str]) -> Result<String> {
    let attempt = || async {
        let (machine, mut archive) = (cluster.serving_machine()?, Archive::default());
        let (file, address) =
            (format!("/etc/rollcage/objects-{}", jiff::Timestamp::now().as_nanosecond()), machine.address.to_string());
        archive.add(&file, 0o600, text);
        machine.container.upload("/", archive).await?;
        machine.container.sh(&format!("{PRELUDE}{script}"), &[&[&*file, &address], args].concat()).await
    };
    until_every(Duration::from_secs(1), LIMIT, attempt).await
}

/// The objects in what `--output json` has printed, without the fields that the server owns.
pub fn objects(output: &str) -> Result<Vec<Value>> {
    let mut found = Vec::new();
    for document in serde_json::Deserializer::from_str(output).into_iter::<Value>() {
        let document = document?;
        found.extend(
            document["items"].as_array().cloned().filter(|_| document["kind"] == "List").unwrap_or(vec![document]),
        );
    }
    for object in &mut found {
        rollcage_core::secrets::learn_from_fields(object);
        let owned = ["uid", "resourceVersion", "creationTimestamp", "generation", "managedFields"];
        object["metadata"]
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|name, _| !owned.contains(&name.as_str())));
        object.as_object_mut().map(|fields| fields.remove("status"));
    }
    Ok(found)
}

/// What tells one object from every other.
pub fn identity(object: &Value) -> Value {
    let metadata = json!({"name": object["metadata"]["name"], "namespace": object["metadata"]["namespace"]});
    json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": metadata})
}

pub const DELETE: &str = r#"kubectl delete --ignore-not-found --timeout 30s --filename "$file""#;
pub const RESTORE: &str = r#"
    if [ "$(kubectl get --ignore-not-found --output name --filename "$file")" ]; then verb=replace; else verb=create; fi
    kubectl $verb --filename "$file""#;

/// `script` is one of those two.
pub async fn act_on(cluster: &Cluster, script: &str, object: &Value) -> Result<()> {
    run(cluster, script, &object.to_string(), &[]).await.map(drop)
}

/// The same as a step for another process, on any control plane.
pub fn step(script: &str, object: &Value) -> Step {
    let text = format!("file=$input; export KUBECONFIG=/etc/kubernetes/admin.conf\n{script}");
    Step::Script { text, args: Vec::new(), input: Some(object.to_string()) }
}
