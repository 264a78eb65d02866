//! `token`: takes away the bootstrap token that a machine joins with.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use kube::api::{DeleteParams, ListParams, Patch, PatchParams};
use rollcage_cluster::Cluster;
use rollcage_cluster::access::Connections;
use rollcage_cluster::changes::Changes;
use rollcage_cluster::machine::Machine;
use rollcage_core::scenario::TokenAction;
use rollcage_engine::wait::Pause;
use serde_json::json;

use crate::fault::Fault;
use crate::injector::Injector;

const ARE_TOKENS: &str = "type=bootstrap.kubernetes.io/token";
const LONG_AGO: &str = "2000-01-01T00:00:00Z";

pub struct TokenFault(pub TokenAction);

#[async_trait]
impl Fault for TokenFault {
    /// A token that has not been issued yet is struck as soon as it is. It is never given back: that is the driver's job.
    async fn arm(&self, injector: &Injector, machine: &Machine) -> Result<()> {
        injector.strike(machine, async { Ok(()) }, Vec::new()).await?;
        let (action, later, name, born) = (self.0, injector.clone(), machine.name.clone(), machine.created);
        let since = match injector.cluster.management {
            // Cluster API issues a token before it asks for the machine.
            Some(_) => jiff::Timestamp::MIN,
            // Secrets carry whole seconds.
            None => jiff::Timestamp::now() - born.elapsed() - Duration::from_secs(1),
        };
        if let Ok(proof) = spoil(&injector.cluster, action, since).await {
            injector.confirm(proof);
            return Ok(());
        }
        let api = injector.cluster.access.api(injector.cluster.subnet.endpoint(), Connections::New)?;
        let mut changes =
            Changes::of(&api, [format!("/api/v1/namespaces/kube-system/secrets?fieldSelector={ARE_TOKENS}")]);
        injector.confirm_later(async move {
            loop {
                later.unless_ended(changes.pause()).await.context("the fault has ended")?;
                later.cluster.machines.get(&name)?;
                if let Ok(proof) = spoil(&later.cluster, action, since).await {
                    return Ok(proof);
                }
            }
        });
        Ok(())
    }
}

/// No driver says which token is whose, so this takes the newest, if it is no older than the machine.
async fn spoil(cluster: &Cluster, action: TokenAction, since: jiff::Timestamp) -> Result<String> {
    let secrets = Api::<Secret>::namespaced(cluster.serving_client()?, "kube-system");
    let tokens = secrets.list_metadata(&ListParams::default().fields(ARE_TOKENS)).await?;
    let dated =
        tokens.into_iter().filter_map(|token| Some((token.metadata.creation_timestamp?.0, token.metadata.name?)));
    let (_, name) = dated.max().filter(|(issued, _)| *issued >= since).context("it has no token yet")?;
    match action {
        TokenAction::Delete => {
            secrets.delete(&name, &DeleteParams::default()).await?;
            Ok(format!("the Secret {name} was deleted"))
        }
        TokenAction::Expire => {
            let patch = Patch::Merge(json!({"stringData": {"expiration": LONG_AGO}}));
            let stored = secrets.patch(&name, &PatchParams::default(), &patch).await?.data.unwrap_or_default();
            ensure!(stored.get("expiration").is_some_and(|time| time.0 == LONG_AGO.as_bytes()), "it did not expire");
            Ok(format!("the Secret {name} had expired"))
        }
    }
}
