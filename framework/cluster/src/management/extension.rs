//! The server of a Runtime Extension, whose calls Rollcage answers.

use anyhow::{Context, Result, ensure};
use rollcage_engine::{Container, ContainerSpec, Lines};
use serde_json::{Value, json};

use super::Management;
use super::bare::LIMIT;
use super::objects::conditions;
use crate::changes::Changes;

const ANSWER: &str = include_str!("../../scripts/extension.sh");
const SERVE: &str = r#"
    mkdir /run/calls && touch /run/calls/log
    until [ -e /etc/management/complete ]; do sleep 0.05; done
    cd /etc/management
    exec socat OPENSSL-LISTEN:443,fork,reuseaddr,verify=0,cert=tls.crt,key=tls.key 'EXEC:bash answer.sh'"#;

pub struct Extension {
    container: Container,
    calls: Lines,
}

impl Extension {
    /// Waits for the next call, and answers with what `answer` makes of its path and its body.
    pub async fn serve_one(&mut self, answer: impl FnOnce(&str, Value) -> Value) -> Result<()> {
        let line = self.calls.next_line().await?.context("the extension's server has stopped")?;
        let (call, path) = line.split_once(' ').context("a call has no path")?;
        // A manager that has hung up calls again.
        if let Ok(body) = self.container.sh(r#"cat "$1.request""#, &[call]).await {
            let answer = answer(path, serde_json::from_str(&body).unwrap_or_default()).to_string();
            let _ = self.container.sh(r#"[ -p "$1" ] && printf %s "$2" | timeout 5 tee "$1""#, &[call, &answer]).await;
        }
        Ok(())
    }
}

impl Management {
    pub async fn start_extension(&self) -> Result<Extension> {
        let network = &self.service.network;
        let spec = ContainerSpec {
            name: "extension".into(),
            image: self.service.images.tools(),
            address: network.subnet.extension(),
            command: ["sh", "-ec", SERVE].map(String::from).into(),
            volumes: Vec::new(),
            host: Default::default(),
        };
        let container = network.engine.start(&network.run, spec).await?;
        self.identity.unlock(&container, vec![("answer.sh".into(), ANSWER.into())]).await?;
        Ok(Extension { calls: container.follow("tail --lines +1 -F /run/calls/log").await?, container })
    }

    /// Tells the managers of the extension, and waits until they have asked it what it can do.
    pub async fn register_extension(&self) -> Result<()> {
        let url = format!("https://{}", self.service.network.subnet.extension());
        let config = json!({
            "apiVersion": "runtime.cluster.x-k8s.io/v1beta2",
            "kind": "ExtensionConfig",
            "metadata": {"name": "rollcage"},
            "spec": {"clientConfig": {"url": url, "caBundle": self.identity.bundle()}},
        });
        let is_known = || async {
            let discovery = conditions(&self.apply_in(None, &config).await?).remove("Discovered").unwrap_or_default();
            ensure!(discovery.status == "True", "the managers have not found the extension: {}", discovery.message);
            Ok(())
        };
        Changes::of(&self.client, ["/apis/runtime.cluster.x-k8s.io/v1beta2/extensionconfigs"])
            .until(LIMIT, is_known)
            .await
    }
}
