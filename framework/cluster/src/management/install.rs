//! Does what `clusterctl init` and `clusterctl upgrade` do: definitions, webhooks, managers.

use std::sync::atomic::Ordering;

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use rollcage_engine::wait::{until_every, within};
use rollcage_images::MANAGERS;
use serde_json::{Value, json};

use super::bare::{LIMIT, POLL};
use super::definitions::{directed, served, stored_name};
use super::identity::{FOLDER, OWN_NAMESPACE};
use super::{Home, Management, PROVIDER_LABEL};
use crate::changes::Changes;
use crate::objects::{self, Object, text};

pub(super) fn webhook_port(manager: usize) -> usize {
    9443 + manager
}

pub(super) fn health_port(manager: usize) -> usize {
    9543 + manager
}

impl Management {
    /// `provider` holds the definitions of the infrastructure provider.
    pub async fn install(&self, provider: &[Value]) -> Result<()> {
        if let Home::Bare(bare) = &self.home {
            bare.await_server(&self.client).await?;
        }
        let (mut definitions, mut webhooks) = (provider.to_vec(), Vec::new());
        let first = Vec::from_iter(self.service.images.managers[0].objects.iter().flat_map(|it| &it.definitions));
        let written = self.rollout.cluster_api.manifest.as_ref().map(|manifest| manifest.api.name());
        for (index, objects) in self.managers().objects.iter().enumerate() {
            let client = |path: &str| self.webhook_client(index, path);
            for definition in &objects.definitions {
                let before = first.iter().find(|old| old["metadata"]["name"] == definition["metadata"]["name"]);
                let wanted = Vec::from_iter(written.into_iter().chain(before.map(|old| stored_name(old))));
                definitions.push(served(definition.clone(), &wanted, client("/convert")));
            }
            webhooks.extend(objects.webhooks.iter().map(|it| directed(it.clone(), MANAGERS[index], client)));
        }
        try_join_all(definitions.into_iter().map(|definition| self.define(definition))).await?;
        try_join_all(webhooks.into_iter().map(|configuration| self.install_object(configuration))).await?;
        let started = match &self.home {
            Home::Bare(bare) => bare.start_managers(&self.identity, self.flags()).await,
            _ => self.scale_managers(1).await,
        };
        started.context("Cluster API's managers did not start; see their logs")
    }

    /// Puts the run's last managers in the place of its first.
    pub async fn upgrade(&self) -> Result<()> {
        let (all, next) = (&self.service.images.managers, self.service.images.managers.len() - 1);
        self.is_upgrading.store(true, Ordering::Relaxed);
        match &self.home {
            Home::Bare(bare) => bare.replace_managers(&all[next]).await?,
            _ => self.scale_managers(0).await?,
        }
        self.installed.store(next, Ordering::Relaxed);
        self.install(&[]).await?;
        until_every(POLL, LIMIT, || self.list()).await?;
        self.is_upgrading.store(false, Ordering::Relaxed);
        Ok(())
    }

    fn webhook_client(&self, manager: usize, path: &str) -> Value {
        let mut client = match self.home {
            Home::Bare(_) => {
                json!({"url": format!("https://{}:{}{path}", self.service.network.subnet.managers(), webhook_port(manager))})
            }
            _ => json!({"service": {"namespace": OWN_NAMESPACE, "name": MANAGERS[manager], "path": path}}),
        };
        client["caBundle"] = self.identity.bundle().into();
        client
    }

    /// Each manager's name and its flags.
    pub(super) fn flags(&self) -> Vec<(&'static str, Vec<String>)> {
        let block = &self.rollout.cluster_api;
        let gates = [
            ("ClusterTopology", block.class().is_some()),
            ("RuntimeSDK", block.in_place),
            ("InPlaceUpdates", block.in_place),
        ];
        let gates = Vec::from_iter(gates.iter().filter(|(_, is_on)| *is_on).map(|(gate, _)| format!("{gate}=true")));
        let flags = |(index, name): (usize, &'static str)| {
            let mut flags = vec![
                format!("--webhook-cert-dir={FOLDER}"),
                format!("--webhook-port={}", webhook_port(index)),
                format!("--health-addr=:{}", health_port(index)),
                format!("--diagnostics-address=127.0.0.1:{}", 9643 + index),
                "--insecure-diagnostics".into(),
            ];
            flags.extend((!gates.is_empty()).then(|| format!("--feature-gates={}", gates.join(","))));
            let lifetime = self.rollout.bootstrap_token_ttl.millis();
            flags.extend(name.starts_with("bootstrap").then(|| format!("--bootstrap-token-ttl={lifetime}ms")));
            (name, flags)
        };
        MANAGERS.into_iter().enumerate().map(flags).collect()
    }

    pub(super) async fn install_object(&self, mut object: Value) -> Result<()> {
        object["metadata"]["labels"][PROVIDER_LABEL] = "cluster-api".into();
        let namespace = object["metadata"]["namespace"].as_str();
        until_every(POLL, LIMIT, || self.apply_in(namespace, &object)).await.map(drop)
    }

    async fn define(&self, definition: Value) -> Result<()> {
        let path = format!(
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}",
            text(&definition["metadata"]["name"])
        );
        self.install_object(definition).await?;
        let is_established = || async {
            let stored: Object = within(LIMIT, objects::get(&self.client, &path)).await?;
            ensure!(stored.has_condition("Established"), "{path} is not established");
            Ok(())
        };
        Changes::at(&self.client, &path).until(LIMIT, is_established).await
    }
}
