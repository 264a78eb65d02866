//! Work for the scheduler and the controller manager.

use anyhow::{Result, bail, ensure};
use rollcage_cluster::objects::{self, items, text};
use rollcage_cluster::plants::WORK_LABEL;
use serde_json::{Value, json};

use super::{Round, own};

const APPS: &str = "apis/apps/v1";

impl Round<'_> {
    pub(super) fn deployment_paths(&self) -> [String; 2] {
        [own(APPS, "deployments"), own("api/v1", "services")].map(|collection| format!("{collection}/{}", self.name))
    }

    fn labelled(&self, api: &str, resource: &str) -> String {
        format!("{}?labelSelector=app%3D{}", own(api, resource), self.name)
    }

    /// Returns the address of its Service.
    pub(super) async fn deploy(&self) -> Result<String> {
        let (labels, [deployment, service]) = (json!({"app": self.name}), self.deployment_paths());
        let metadata = json!({"name": self.name, "labels": labels});
        let pod = self.pod_spec(
            self.placement.clone().unwrap_or_default(),
            "exec busybox httpd -f -p 8080 -h /etc",
            "server",
        );
        let spec =
            json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
        self.create(&own(APPS, "deployments"), &json!({"metadata": metadata, "spec": spec})).await?;
        let spec = json!({"selector": labels, "ports": [{"port": 80, "targetPort": 8080}]});
        self.create(&own("api/v1", "services"), &json!({"metadata": metadata, "spec": spec})).await?;
        self.await_object(&self.labelled("api/v1", "pods"), |pods| match items(&pods["items"]) {
            [] => bail!("it has no pod"),
            pods => pods.iter().try_for_each(|pod| {
                ensure!(pod["spec"]["nodeName"].is_string(), "{}", trouble(pod));
                Ok(())
            }),
        })
        .await?;
        self.persist(|| objects::merge(&self.api, &deployment, json!({"spec": {"replicas": 2}}))).await?;
        let slices = self.labelled("apis/discovery.k8s.io/v1", "endpointslices");
        self.persist_on(&slices, || self.has_endpoints(&slices, 2)).await?;
        self.await_object(&service, |service| Ok(text(&service["spec"]["clusterIP"]).to_owned())).await
    }

    async fn has_endpoints(&self, slices: &str, wanted: usize) -> Result<()> {
        let slices: Value = objects::get(&self.api, slices).await?;
        let endpoints = items(&slices["items"]).iter().flat_map(|slice| items(&slice["endpoints"]));
        let ready = endpoints.filter(|endpoint| endpoint["conditions"]["ready"] == true).count();
        ensure!(
            ready >= wanted,
            "its Service has {ready} of {wanted} endpoints; {}",
            self.trouble_of(&self.labelled("api/v1", "pods")).await?
        );
        Ok(())
    }

    async fn trouble_of(&self, pods: &str) -> Result<String> {
        let pods: Value = objects::get(&self.api, pods).await?;
        let troubles = Vec::from_iter(items(&pods["items"]).iter().map(trouble));
        Ok(if troubles.is_empty() { "it has no pod".into() } else { troubles.join("; ") })
    }

    pub(super) async fn await_collection(&self) -> Result<()> {
        for (api, resource) in [(APPS, "replicasets"), ("api/v1", "pods")] {
            let is_empty = |list: &Value| {
                ensure!(items(&list["items"]).is_empty(), "its {resource} are still there");
                Ok(())
            };
            self.await_object(&self.labelled(api, resource), is_empty).await?;
        }
        Ok(())
    }

    pub(super) async fn finish_job(&self) -> Result<()> {
        let Some(placement) = self.placement.clone() else { return Ok(()) };
        let (jobs, mut pod) = (own("apis/batch/v1", "jobs"), self.pod_spec(placement, "true", "job"));
        pod["restartPolicy"] = "OnFailure".into();
        self.create(&jobs, &json!({"metadata": {"name": self.name}, "spec": {"template": {"spec": pod}}})).await?;
        let (path, pods) = (
            format!("{jobs}/{}", self.name),
            format!("{}?labelSelector=job-name%3D{}", own("api/v1", "pods"), self.name),
        );
        let finished = self.persist_on(&path, || async {
            let job: Value = objects::get(&self.api, &path).await?;
            ensure!(job["status"]["succeeded"] == 1, "{}", self.trouble_of(&pods).await?);
            Ok(())
        });
        finished.await.and(self.remove(&path).await)
    }

    /// A namespace goes only once every API group has been listed, so this also finds one that is broken.
    pub(super) async fn cycle_namespace(&self) -> Result<()> {
        let path = format!("/api/v1/namespaces/{}", self.name);
        self.create("/api/v1/namespaces", &json!({"metadata": {"name": self.name, "labels": {WORK_LABEL: ""}}}))
            .await?;
        for object in ["serviceaccounts/default", "configmaps/kube-root-ca.crt"] {
            self.await_object(&format!("{path}/{object}"), |_| Ok(())).await?;
        }
        self.remove(&path).await?;
        self.persist_on(&path, || async {
            let namespace = match objects::get::<Value>(&self.api, &path).await {
                Err(kube::Error::Api(status)) if status.code == 404 => return Ok(()),
                found => found?,
            };
            let obstacle =
                items(&namespace["status"]["conditions"]).iter().find(|condition| condition["status"] == "True");
            bail!(
                "it is still terminating: {}",
                obstacle.map_or("no condition says why", |condition| text(&condition["message"]))
            )
        })
        .await
    }

    /// A new controller manager may restart the StatefulSet's pod, but only once it has looked at it.
    pub(super) async fn nudge_stateful_set(&self) -> Result<()> {
        let path = format!("{}/keeper", own(APPS, "statefulsets"));
        let kept =
            self.await_object(&path, |set| Ok(set["spec"]["minReadySeconds"].as_u64().unwrap_or_default())).await?;
        // A change of the spec that leaves the pod alone, and that every supported release allows.
        self.persist(|| objects::merge(&self.api, &path, json!({"spec": {"minReadySeconds": kept + 1}}))).await?;
        let is_seen = |set: &Value| {
            ensure!(set["status"]["observedGeneration"] == set["metadata"]["generation"], "its status is outdated");
            Ok(())
        };
        self.await_object(&path, is_seen).await
    }
}

/// Why a pod does not run, in Kubernetes' own words.
pub(super) fn trouble(pod: &Value) -> String {
    let status = &pod["status"];
    let waiting = &status["containerStatuses"][0]["state"]["waiting"];
    let unmet =
        items(&status["conditions"]).iter().find(|condition| condition["status"] == "False").unwrap_or(&Value::Null);
    let words = [&waiting["message"], &waiting["reason"], &status["message"], &unmet["message"], &status["phase"]];
    format!(
        "{}: {}",
        text(&pod["metadata"]["name"]),
        words.into_iter().find_map(Value::as_str).unwrap_or("it has no status")
    )
}
