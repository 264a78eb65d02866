//! `object`: applies or deletes API objects.

use anyhow::{Result, bail, ensure};
use async_trait::async_trait;
use rollcage_cluster::machine::Machine;
use rollcage_cluster::objects::{items, text};
use rollcage_core::history::{Effect, Victim};
use rollcage_core::scenario::ObjectName;
use serde_json::Value;

use crate::fault::Fault;
use crate::injector::Injector;
use crate::kubectl::{self, identity};
use crate::undo::Undo;

/// In a user's own namespace, objects of these kinds stand in no request's way, and so explain no halt.
const INERT: [&str; 2] = ["ConfigMap", "Secret"];

pub enum ObjectFault {
    /// The text of the manifests.
    Apply(String),
    Delete(ObjectName),
}

#[async_trait]
impl Fault for ObjectFault {
    async fn arm(&self, _: &Injector, machine: &Machine) -> Result<()> {
        bail!("it cannot hit {}", machine.name)
    }

    async fn arm_on_cluster(&self, injector: &Injector) -> Result<()> {
        match self {
            Self::Apply(manifests) => apply(injector, manifests).await,
            Self::Delete(object) => delete(injector, object).await,
        }
    }
}

async fn apply(injector: &Injector, manifests: &str) -> Result<()> {
    let read = async |script| kubectl::objects(&kubectl::run(&injector.cluster, script, manifests, &[]).await?);
    let wanted = read(r#"kubectl create --dry-run=client --validate=false --output json --filename "$file""#).await?;
    let before = read(r#"kubectl get --ignore-not-found --output json --filename "$file""#).await?;
    let undo = wanted.iter().rev().map(|object| match before.iter().find(|old| identity(old) == identity(object)) {
        Some(old) => Undo::RestoreObject(old.clone()),
        None => Undo::DeleteObject(identity(object)),
    });
    let act = async {
        let after = read(r#"kubectl apply --server-side --force-conflicts --output json --filename "$file""#).await?;
        ensure!(after != before, "the cluster held all of it already");
        Ok(())
    };
    strike(injector, &wanted, act, undo.collect()).await?;
    injector.confirm(format!("the API stored {}", names(&wanted)));
    Ok(())
}

async fn delete(injector: &Injector, ObjectName { kind, name, namespace }: &ObjectName) -> Result<()> {
    let args = [&**kind, &**name, "--namespace", namespace.as_deref().unwrap_or("default")];
    let found =
        kubectl::run(&injector.cluster, r#"kubectl get --ignore-not-found --output json "$@""#, "", &args).await?;
    let found = kubectl::objects(&found)?;
    let [object] = &found[..] else { bail!("there is no {kind} {name} to delete") };
    // Its controller makes it again.
    let is_controlled = items(&object["metadata"]["ownerReferences"]).iter().any(|owner| owner["controller"] == true);
    let undo = Vec::from_iter((!is_controlled).then(|| Undo::RestoreObject(object.clone())));
    strike(injector, &found, kubectl::act_on(&injector.cluster, kubectl::DELETE, &identity(object)), undo).await?;
    injector.confirm(format!("{} was gone", names(&found)));
    Ok(())
}

async fn strike(
    injector: &Injector,
    objects: &[Value],
    act: impl Future<Output = Result<()>>,
    undo: Vec<Undo>,
) -> Result<()> {
    let is_inert = |object: &Value| {
        INERT.contains(&text(&object["kind"])) && !text(&object["metadata"]["namespace"]).starts_with("kube-")
    };
    let mut injector = injector.clone();
    if objects.iter().all(is_inert) {
        injector.effect = Effect::new(injector.effect.act, &[]);
    }
    injector.strike(Victim::Cluster, act, undo).await
}

fn names(objects: &[Value]) -> String {
    Vec::from_iter(
        objects.iter().map(|object| format!("{} {}", text(&object["kind"]), text(&object["metadata"]["name"]))),
    )
    .join(", ")
}
