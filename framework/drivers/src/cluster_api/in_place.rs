//! The update extension: it tells Cluster API that a new version can be had in place, and upgrades with kubeadm.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use base64::Engine;
use futures::FutureExt;
use rollcage_cluster::management::extension::Extension;
use rollcage_cluster::management::objects::PROVIDER_PREFIX;
use rollcage_cluster::objects::text;
use rollcage_cluster::{Cluster, explain};
use rollcage_core::release::Version;
use rollcage_core::scenario::Scenario;
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use crate::kubeadm_upgrade::upgrade_node;

const API: &str = "hooks.runtime.cluster.x-k8s.io/v1alpha1";
const HOOKS: [&str; 3] = ["CanUpdateMachine", "CanUpdateMachineSet", "UpdateMachine"];
const ASK_AGAIN_SECONDS: u32 = 2;

struct Updater {
    cluster: Arc<Cluster>,
    scenario: Scenario,
    /// Both by machine and version.
    under_way: BTreeMap<(String, Version), AbortOnDropHandle<Result<()>>>,
    done: Vec<(String, Version)>,
}

/// Answers until it is dropped.
pub async fn serve(mut extension: Extension, cluster: Arc<Cluster>, scenario: Scenario) {
    let recorder = cluster.recorder.clone();
    let mut updater = Updater { cluster, scenario, under_way: BTreeMap::new(), done: Vec::new() };
    loop {
        if let Err(error) = extension.serve_one(|path, request| updater.answer(path, &request)).await {
            return recorder.fail(explain(&error));
        }
    }
}

fn merge_patch(patch: Value) -> Value {
    json!({"patchType": "JSONMergePatch", "patch": base64::prelude::BASE64_STANDARD.encode(patch.to_string())})
}

impl Updater {
    fn answer(&mut self, path: &str, request: &Value) -> Value {
        let desired = &request["desired"];
        // The path is /GROUP/VERSION/HOOK/HANDLER. Cluster API replaces a machine that differs in more than the patch.
        let outcome = match path.split(['/', '?']).nth(3).unwrap_or_default() {
            "discovery" => {
                let handler =
                    |hook: &str| json!({"name": hook.to_lowercase(), "requestHook": {"apiVersion": API, "hook": hook}});
                Ok(json!({"handlers": HOOKS.map(handler)}))
            }
            "canupdatemachine" => Ok(
                json!({"machinePatch": merge_patch(json!({"spec": {"version": desired["machine"]["spec"]["version"]}}))}),
            ),
            "canupdatemachineset" => {
                let version = &desired["machineSet"]["spec"]["template"]["spec"]["version"];
                Ok(
                    json!({"machineSetPatch": merge_patch(json!({"spec": {"template": {"spec": {"version": version}}}}))}),
                )
            }
            "updatemachine" => self
                .update(desired)
                .map(|is_done| json!({"retryAfterSeconds": if is_done { 0 } else { ASK_AGAIN_SECONDS }})),
            hook => Err(anyhow!("there is no hook {hook}")),
        };
        match outcome {
            Ok(mut answer) => {
                answer["status"] = "Success".into();
                answer
            }
            Err(error) => json!({"status": "Failure", "message": explain(&error)}),
        }
    }

    /// Returns whether the machine is done. After a failure, the next call tries again.
    fn update(&mut self, desired: &Value) -> Result<bool> {
        let spec = &desired["machine"]["spec"];
        let name = text(&spec["providerID"]).strip_prefix(PROVIDER_PREFIX).context("the Machine has no provider ID")?;
        let key = (name.to_owned(), Version::find_in(text(&spec["version"])).context("the Machine has no version")?);
        if self.done.contains(&key) {
            return Ok(true);
        }
        let (cluster, scenario, (name, version)) = (self.cluster.clone(), self.scenario.clone(), key.clone());
        let patches =
            desired["bootstrapConfig"]["spec"]["joinConfiguration"]["patches"]["directory"].as_str().map(String::from);
        let start = || AbortOnDropHandle::new(tokio::spawn(upgrade_node(cluster, scenario, name, version, patches)));
        let Some(outcome) = self.under_way.entry(key.clone()).or_insert_with(start).now_or_never() else {
            return Ok(false);
        };
        self.under_way.remove(&key);
        outcome??;
        self.done.push(key);
        Ok(true)
    }
}
