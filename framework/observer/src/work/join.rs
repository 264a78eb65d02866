//! Takes the steps of `kubeadm join` that need the cluster: discovery, its configuration, and a kubelet's certificate.

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rcgen::{CertificateParams, DistinguishedName, DnType, KeyPair};
use rollcage_cluster::access::Stranger;
use rollcage_cluster::kubeadm;
use rollcage_cluster::objects::{self, items, text};
use rollcage_cluster::plants::WORK_LABEL;
use serde_json::{Value, json};

use super::Round;
use super::tokens::get_as;

const SECRETS: &str = "/api/v1/namespaces/kube-system/secrets";
const REQUESTS: &str = "/apis/certificates.k8s.io/v1/certificatesigningrequests";

impl Round<'_> {
    pub(super) async fn rehearse_join(&self) -> Result<()> {
        let token = kubeadm::new_token();
        let mut secret = kubeadm::token_secret(&token, jiff::Timestamp::now() + std::time::Duration::from_secs(600))?;
        secret["metadata"]["labels"] = json!({WORK_LABEL: ""});
        self.create(SECRETS, &secret).await?;
        let outcome = self.join_with(&token).await;
        let paths = [format!("{SECRETS}/{}", text(&secret["metadata"]["name"])), format!("{REQUESTS}/{}", self.name)];
        outcome.and(self.remove(&paths[0]).await).and(self.remove(&paths[1]).await)
    }

    async fn join_with(&self, token: &str) -> Result<()> {
        let kubeconfig = self.discover(token).await.context("discovery")?;
        let connect = async |identity| {
            self.cluster.access.api_as(Stranger { identity, trusts: Some(&kubeconfig) }, self.address).await
        };
        let joiner = connect(None).await?;
        for name in ["kubeadm-config", "kubelet-config"] {
            let path = format!("/api/v1/namespaces/kube-system/configmaps/{name}");
            self.persist(|| async { Ok(get_as(&joiner, token, &path).await?) })
                .await
                .with_context(|| format!("reading {name}"))?;
        }
        // kubeadm looks whether the name is taken.
        let node = format!("/api/v1/nodes/{}", self.machines[0].node);
        self.persist(|| async { Ok(get_as(&joiner, token, &node).await?) }).await.context("reading a Node")?;

        let key = KeyPair::generate()?;
        let certificate = self.have_signed(&joiner, token, &key).await.context("the kubelet's certificate")?;
        let key = key.serialize_pem();
        let (kubelet, node) = (connect(Some((&certificate, &key))).await?, json!({"metadata": {"name": self.name}}));
        self.persist(|| async { Ok(objects::post(&kubelet, "/api/v1/nodes?dryRun=All", &node).await?) })
            .await
            .map(drop)
            .context("registering")
    }

    /// Returns the kubeconfig that the cluster publishes, once that is signed for the token.
    async fn discover(&self, token: &str) -> Result<String> {
        let nobody = self.cluster.access.api_as(Stranger::default(), self.address).await?;
        let signature = format!("jws-kubeconfig-{}", token.split('.').next().unwrap_or_default());
        let endpoint = self.cluster.access.server();
        self.persist(|| async {
            let info: Value = objects::get(&nobody, "/api/v1/namespaces/kube-public/configmaps/cluster-info").await?;
            let kubeconfig = text(&info["data"]["kubeconfig"]);
            ensure!(info["data"][&signature].is_string(), "cluster-info is not signed for a new token");
            let server = serde_saphyr::from_str::<Value>(kubeconfig)?["clusters"][0]["cluster"]["server"].take();
            ensure!(server == endpoint, "cluster-info leads to {server}, and not to the endpoint");
            Ok(kubeconfig.to_owned())
        })
        .await
    }

    async fn have_signed(&self, joiner: &kube::Client, token: &str, key: &KeyPair) -> Result<String> {
        let mut parameters = CertificateParams::default();
        parameters.distinguished_name = DistinguishedName::new();
        parameters.distinguished_name.push(DnType::OrganizationName, "system:nodes");
        parameters.distinguished_name.push(DnType::CommonName, format!("system:node:{}", self.name));
        let request = json!({"metadata": {"name": self.name, "labels": {WORK_LABEL: ""}}, "spec": {
            "request": BASE64_STANDARD.encode(parameters.serialize_request(key)?.pem()?),
            "signerName": "kubernetes.io/kube-apiserver-client-kubelet",
            "usages": ["digital signature", "client auth"],
        }});
        self.persist(|| async {
            let post = http::Request::post(REQUESTS).header(http::header::AUTHORIZATION, format!("Bearer {token}"));
            match joiner
                .request_text(
                    post.header(http::header::CONTENT_TYPE, "application/json").body(request.to_string().into())?,
                )
                .await
            {
                Err(kube::Error::Api(status)) if status.reason == "AlreadyExists" => Ok(()),
                outcome => Ok(outcome.map(drop)?),
            }
        })
        .await?;
        self.await_object(&format!("{REQUESTS}/{}", self.name), |request| {
            let states = Vec::from_iter(
                items(&request["status"]["conditions"]).iter().map(|condition| text(&condition["type"])),
            );
            let state = if states.is_empty() { "not approved".into() } else { states.join(" and ") };
            let issued =
                request["status"]["certificate"].as_str().with_context(|| format!("it is {state}, and not issued"))?;
            Ok(String::from_utf8(BASE64_STANDARD.decode(issued)?)?)
        })
        .await
    }
}
