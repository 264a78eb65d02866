//! Whether every API server accepts service-account tokens, whoever has signed them and when.

use anyhow::{Context, Result};
use base64::Engine;
use futures::future::try_join_all;
use rollcage_cluster::access::Stranger;
use rollcage_cluster::objects;
use serde_json::{Value, json};

use super::{Round, own};

/// Longer than any run.
const LIFETIME_SECONDS: u64 = 30 * 24 * 3600;

/// A token of an account that has no rights.
pub(crate) async fn issue(api: &kube::Client) -> Result<String> {
    let path = format!("{}/default/token", own("api/v1", "serviceaccounts"));
    let answer = objects::post(api, &path, &json!({"spec": {"expirationSeconds": LIFETIME_SECONDS}})).await?;
    answer["status"]["token"].as_str().map(String::from).context("no token was issued")
}

pub(super) async fn get_as(client: &kube::Client, token: &str, path: &str) -> kube::Result<Value> {
    let request = http::Request::get(path).header(http::header::AUTHORIZATION, format!("Bearer {token}"));
    client.request(request.body(Vec::new()).map_err(kube::Error::HttpError)?).await
}

impl Round<'_> {
    /// Shows the token to each API server.
    pub(super) async fn present(&self, token: &str) -> Result<()> {
        let servers = self.servers()?;
        let accepts = servers.iter().map(async |(server, _)| {
            let client = self.cluster.access.api_as(Stranger::default(), server.address).await?;
            self.persist(|| async { Ok(get_as(&client, token, "/api").await?) })
                .await
                .with_context(|| format!("at {}", server.name))
        });
        try_join_all(accepts).await.map(drop)
    }

    pub(super) async fn try_new_tokens(&self) -> Result<()> {
        let servers = self.servers()?;
        let of_servers = servers.iter().map(async |(issuer, client)| {
            let token = self.persist(|| issue(client)).await?;
            self.present(&token).await.with_context(|| format!("one that {} issued", issuer.name))
        });
        let (of_servers, in_secret) = tokio::join!(try_join_all(of_servers), self.try_token_in_secret());
        of_servers.and(in_secret.context("one that the controller manager put in a Secret"))
    }

    async fn try_token_in_secret(&self) -> Result<()> {
        let (secrets, account) = (own("api/v1", "secrets"), json!({"kubernetes.io/service-account.name": "default"}));
        let secret = json!({"metadata": {"name": self.name, "annotations": account}, "type": "kubernetes.io/service-account-token"});
        self.create(&secrets, &secret).await?;
        let path = format!("{secrets}/{}", self.name);
        let read = |secret: &Value| {
            let encoded = secret["data"]["token"].as_str().context("the Secret has no token")?;
            Ok(String::from_utf8(base64::prelude::BASE64_STANDARD.decode(encoded)?)?)
        };
        let outcome = async { self.present(&self.await_object(&path, read).await?).await }.await;
        outcome.and(self.remove(&path).await)
    }
}
