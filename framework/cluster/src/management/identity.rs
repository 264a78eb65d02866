//! The one certificate with which the webhooks, the extension and a bare API server all serve.

use anyhow::Result;
use base64::Engine as _;
use rollcage_engine::{Archive, Container};
use rollcage_images::MANAGERS;

use crate::subnet::Subnet;

/// Where the managers' pods run.
pub(super) const OWN_NAMESPACE: &str = "capi-system";
/// Where each program finds it.
pub(super) const FOLDER: &str = "/etc/management";

#[derive(Clone)]
pub(super) struct Identity {
    pub certificate: String,
    pub key: String,
}

impl Identity {
    pub fn new(subnet: Subnet) -> Result<Self> {
        let addresses = [subnet.management(), subnet.managers(), subnet.extension()].map(|it| it.to_string());
        let services = MANAGERS.map(|name| format!("{name}.{OWN_NAMESPACE}.svc"));
        let made = rcgen::generate_simple_self_signed([addresses, services].concat())?;
        Ok(Self { certificate: made.cert.pem(), key: made.signing_key.serialize_pem() })
    }

    /// As a `caBundle` has it.
    pub fn bundle(&self) -> String {
        base64::prelude::BASE64_STANDARD.encode(&self.certificate)
    }

    /// Gives it to a container with further files, and with the last one, the sign to start.
    pub async fn unlock(&self, container: &Container, files: Vec<(String, String)>) -> Result<()> {
        let own = [("tls.crt", &*self.certificate), ("tls.key", &self.key), ("complete", "")];
        let mut archive = Archive::default();
        for (name, content) in files.iter().map(|(name, content)| (&**name, &**content)).chain(own) {
            archive.add(format!("{FOLDER}/{name}"), 0o600, content);
        }
        container.upload("/", archive).await
    }
}
