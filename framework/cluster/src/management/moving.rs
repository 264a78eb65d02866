//! Does what `clusterctl move` does: pauses a Cluster, makes its objects again elsewhere, and lets them go on there.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use kube::api::{DynamicObject, Patch};
use rollcage_engine::wait::until_every;
use serde_json::{Value, json};

use super::bare::{LIMIT, POLL};
use super::definitions::stored_name;
use super::{Home, Management, NAMESPACE};
use crate::objects::{self, items, text};

impl Management {
    /// `provider` holds the definitions of the infrastructure provider. Nothing is left of this one afterwards.
    pub async fn move_to(&self, target: &Self, provider: &[Value]) -> Result<()> {
        self.set_paused(true).await?;
        self.changes().until(LIMIT, || self.check_paused()).await?;
        let own = self.managers().objects.iter().flat_map(|objects| &objects.definitions);
        let paths = own.chain(provider).filter(|it| it["spec"]["scope"] == "Namespaced").map(|definition| {
            let (spec, version) = (&definition["spec"], stored_name(definition));
            format!(
                "/apis/{}/{version}/namespaces/{NAMESPACE}/{}",
                text(&spec["group"]),
                text(&spec["names"]["plural"])
            )
        });
        let mut left = Vec::new();
        for path in Vec::from_iter(paths).into_iter().chain([format!("/api/v1/namespaces/{NAMESPACE}/secrets")]) {
            let list: Value = objects::get(&self.client, &path).await?;
            for mut object in items(&list["items"]).iter().cloned() {
                object["apiVersion"] = list["apiVersion"].clone();
                object["kind"] = text(&list["kind"]).trim_end_matches("List").into();
                left.push(object);
            }
        }
        // Owners come first, since each gets a new UID, and the garbage collector deletes what names an old one.
        let mut moved = BTreeMap::<String, String>::new();
        while !left.is_empty() {
            let is_next = |object: &Value| {
                items(&object["metadata"]["ownerReferences"])
                    .iter()
                    .all(|owner| moved.contains_key(text(&owner["uid"])))
            };
            let object = left.remove(left.iter().position(is_next).context("an object's owner is missing")?);
            let made = until_every(POLL, LIMIT, || target.make_again(&object, &moved)).await;
            let name = format!("{} {}", text(&object["kind"]), text(&object["metadata"]["name"]));
            moved.insert(
                text(&object["metadata"]["uid"]).into(),
                made.with_context(|| format!("cannot move the {name}"))?,
            );
        }
        self.save_logs(&self.service.logs).await;
        if let Home::Bare(bare) = &self.home {
            bare.remove().await?;
        }
        target.set_paused(false).await
    }

    /// Returns its new UID.
    async fn make_again(&self, object: &Value, moved: &BTreeMap<String, String>) -> Result<String> {
        let (api, name) = (self.api_of(Some(NAMESPACE), object)?, text(&object["metadata"]["name"]));
        let mut copy: DynamicObject = serde_json::from_value(object.clone())?;
        (copy.metadata.uid, copy.metadata.resource_version) = (None, None);
        for owner in copy.metadata.owner_references.iter_mut().flatten() {
            owner.uid = moved[&owner.uid].clone();
        }
        // A creation would give every field to its own manager, and the controllers could no longer remove one.
        let managers = json!({"metadata": {"managedFields": copy.metadata.managed_fields.take()}});
        if api.get_opt(name).await?.is_none() {
            api.create(&Default::default(), &copy).await?;
        }
        api.patch(name, &Default::default(), &Patch::Merge(managers)).await?.metadata.uid.context("it has no UID")
    }
}
