//! Writes the status of the provider's objects, to the contract of either API version.

use anyhow::Result;
use kube::ResourceExt;
use kube::api::{DynamicObject, Patch, PatchParams};
use rollcage_cluster::management::objects::Kind;
use rollcage_cluster::objects::{items, text};
use rollcage_core::cluster_api::ApiVersion;
use serde_json::{Value, json};

use super::Provider;

/// A change to an object's status. What it does not mention stays.
pub struct Report {
    version: ApiVersion,
    status: Value,
}

impl Report {
    pub fn provisioned(&mut self) -> &mut Self {
        match self.version {
            ApiVersion::V1beta1 => self.set("ready", json!(true)),
            ApiVersion::V1beta2 => self.set("initialization", json!({"provisioned": true})),
        }
        .condition("Ready", true, "Provisioned", "")
    }

    /// `domains` is a list of them, as v1beta2 has it.
    pub fn failure_domains(&mut self, domains: &Value) -> &mut Self {
        let named =
            |domain: &Value| (text(&domain["name"]).to_owned(), json!({"controlPlane": domain["controlPlane"]}));
        let domains = self.version.pick(items(domains).iter().map(named).collect(), domains.clone());
        self.set("failureDomains", domains)
    }

    /// A failure that no retry can mend. v1beta2 has only the condition for it.
    pub fn failed(&mut self, reason: &str, message: &str) -> &mut Self {
        if self.version == ApiVersion::V1beta1 {
            self.set("failureReason", json!(reason)).set("failureMessage", json!(message));
        }
        self.condition("Ready", false, reason, message)
    }

    pub fn set(&mut self, field: &str, value: Value) -> &mut Self {
        self.status[field] = value;
        self
    }

    pub fn condition(&mut self, kind: &str, holds: bool, reason: &str, message: &str) -> &mut Self {
        let (mut conditions, status) =
            (items(&self.status["conditions"]).to_vec(), if holds { "True" } else { "False" });
        let position = conditions.iter().position(|condition| condition["type"] == kind);
        let since = match position.map(|position| &conditions[position]) {
            Some(before) if before["status"] == status => before["lastTransitionTime"].clone(),
            _ => json!(format!("{:.0}", jiff::Timestamp::now())),
        };
        let condition =
            json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": since});
        match position {
            Some(position) => conditions[position] = condition,
            None => conditions.push(condition),
        }
        self.set("conditions", conditions.into())
    }
}

impl Provider {
    /// Writes only what is new, since each write wakes the controllers.
    pub(super) async fn report(
        &self,
        kind: Kind,
        object: &DynamicObject,
        change: impl FnOnce(&mut Report),
    ) -> Result<()> {
        let (management, before) = (&self.management, &object.data["status"]);
        let mut report = Report { version: management.contract(), status: before.clone() };
        change(&mut report);
        if report.status != *before {
            let patch = Patch::Merge(json!({"status": report.status}));
            management.api(kind).patch_status(&object.name_any(), &PatchParams::default(), &patch).await?;
        }
        Ok(())
    }

    /// Says whether the object is paused, and notes a change of that in its status.
    pub(super) async fn honour_pause(&self, kind: Kind, object: &DynamicObject) -> Result<bool> {
        let is_paused = self.is_paused(object).await?;
        let conditions = rollcage_cluster::management::objects::conditions(object);
        if conditions.get("Paused").is_some_and(|condition| condition.status == "True") == is_paused {
            return Ok(is_paused);
        }
        let reason = if is_paused { "Paused" } else { "NotPaused" };
        self.report(kind, object, |report| _ = report.condition("Paused", is_paused, reason, "")).await?;
        // The write brings the object round again, with its new status.
        Ok(true)
    }
}
