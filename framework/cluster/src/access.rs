//! Clients for a cluster's API servers and etcd members. None retries, and none uses a proxy.

use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, Result};
use base64::Engine as _;
use etcd_client::{Certificate, ConnectOptions, Identity, TlsOptions};
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::ConfigExt;
use kube::config::{KubeConfigOptions, Kubeconfig};
use rollcage_core::history::{HELD_IDLE, HELD_PING_TIMEOUT};
use rollcage_core::scenario::Program;
use rollcage_engine::{Engine, choose_cryptography};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject as _;
use rustls::server::ParsedCertificate;
use sha2::{Digest, Sha256};

use crate::machine::Machine;
use crate::subnet::API_PORT;

const ETCD_PORT: u16 = 2379;
const REQUEST_LIMIT: Duration = Duration::from_secs(5);

/// The files that every control plane shares, under /etc/kubernetes/pki.
const SHARED_FILES: [&str; 7] =
    ["ca.crt", "ca.key", "sa.pub", "sa.key", "front-proxy-ca.crt", "front-proxy-ca.key", "etcd/ca.crt"];
/// What an API server shows etcd.
pub(crate) const ETCD_CLIENT_FILES: [&str; 3] =
    ["etcd/ca.crt", "apiserver-etcd-client.crt", "apiserver-etcd-client.key"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Connections {
    Reused,
    New,
    /// One HTTP/2 connection, which is given up only as client-go would give it up.
    Held,
}

/// Someone other than the administrator. The default is nobody, who trusts the cluster's own CA.
#[derive(Default)]
pub struct Stranger<'a> {
    /// A certificate and its key, in PEM.
    pub identity: Option<(&'a str, &'a str)>,
    /// A kubeconfig, whose CA is trusted in place of the cluster's own.
    pub trusts: Option<&'a str>,
}

/// A cluster's credentials. They stay in memory.
pub struct Access {
    engine: Engine,
    config: kube::Config,
    /// The name that admin.conf gives the endpoint, if it is no address. Every API server's certificate has it.
    server_name: Option<String>,
    etcd_tls: TlsOptions,
    /// Path and content of what a joining control plane must be given.
    pub shared_files: Vec<(String, String)>,
    /// Lets a joining machine recognise the cluster.
    pub ca_hash: String,
    /// The text of admin.conf.
    pub kubeconfig: String,
}

impl Access {
    /// Reads the credentials from a control plane.
    pub async fn read(engine: &Engine, machine: &Machine) -> Result<Self> {
        choose_cryptography();
        // With an external etcd, a control plane cannot sign a certificate for itself.
        let for_etcd = if machine.has(Program::Etcd) { &["etcd/ca.key"] } else { &ETCD_CLIENT_FILES[1..] };
        let names = [&ETCD_CLIENT_FILES[..], &["../admin.conf"], &SHARED_FILES, for_etcd].concat();
        let files = read_credentials(machine, &names).await?;
        let [(_, etcd_ca), (_, etcd_cert), (_, etcd_key), (_, kubeconfig), shared @ ..] = &files[..] else {
            anyhow::bail!("cannot read the cluster's credentials")
        };
        let ca_hash =
            public_key_hash(shared.first().map_or("", |(_, text)| text)).context("cannot read the cluster's CA")?;
        let parsed = Kubeconfig::from_yaml(kubeconfig).context("cannot read admin.conf")?;
        let config = kube::Config::from_custom_kubeconfig(parsed, &KubeConfigOptions::default()).await?;
        Ok(Self {
            engine: engine.clone(),
            server_name: config.cluster_url.host().filter(|host| host.parse::<Ipv4Addr>().is_err()).map(String::from),
            config,
            etcd_tls: TlsOptions::new()
                .ca_certificate(Certificate::from_pem(etcd_ca))
                .identity(Identity::from_pem(etcd_cert, etcd_key)),
            shared_files: shared.to_vec(),
            ca_hash,
            kubeconfig: kubeconfig.to_string(),
        })
    }

    /// The endpoint, as the cluster itself writes it.
    pub fn server(&self) -> String {
        self.config.cluster_url.to_string().trim_end_matches('/').into()
    }

    fn name_at(&self, address: Ipv4Addr) -> String {
        self.server_name.clone().unwrap_or(address.to_string())
    }

    /// A client for the API server at an address, which may be the endpoint's.
    pub fn api(&self, address: Ipv4Addr, connections: Connections) -> Result<kube::Client> {
        self.client(self.config.clone(), address, connections)
    }

    pub async fn api_as(&self, stranger: Stranger<'_>, address: Ipv4Addr) -> Result<kube::Client> {
        let mut config = match stranger.trusts {
            Some(text) => {
                let mut kubeconfig = Kubeconfig::from_yaml(text)?;
                let cluster = kubeconfig.clusters.pop().context("the kubeconfig names no cluster")?.cluster;
                let mut own = Kubeconfig::from_yaml(&self.kubeconfig)?;
                own.clusters.iter_mut().for_each(|named| named.cluster.clone_from(&cluster));
                kube::Config::from_custom_kubeconfig(own, &KubeConfigOptions::default()).await?
            }
            None => self.config.clone(),
        };
        let encode = |pem: &str| base64::prelude::BASE64_STANDARD.encode(pem);
        config.auth_info = kube::config::AuthInfo {
            client_certificate_data: stranger.identity.map(|(certificate, _)| encode(certificate)),
            client_key_data: stranger.identity.map(|(_, key)| encode(key).into()),
            ..Default::default()
        };
        self.client(config, address, Connections::Reused)
    }

    fn client(&self, mut config: kube::Config, address: Ipv4Addr, connections: Connections) -> Result<kube::Client> {
        config.cluster_url = format!("https://{}", self.engine.dial(address, API_PORT)?).parse()?;
        let tls = HttpsConnectorBuilder::new().with_tls_config(config.rustls_client_config()?).https_only();
        let tls = tls.with_server_name_resolver(FixedServerNameResolver::new(self.name_at(address).try_into()?));
        let is_held = connections == Connections::Held;
        let http = Client::builder(TokioExecutor::new())
            .pool_max_idle_per_host(usize::from(connections != Connections::New))
            .retry_canceled_requests(false)
            .http2_only(is_held)
            .timer(TokioTimer::new())
            .http2_keep_alive_interval(Duration::from_millis(HELD_IDLE))
            .http2_keep_alive_timeout(Duration::from_millis(HELD_PING_TIMEOUT))
            .http2_keep_alive_while_idle(true)
            .build::<_, kube::client::Body>(if is_held {
                tls.enable_http2().build()
            } else {
                tls.enable_http1().build()
            });
        let service = tower::ServiceBuilder::new().timeout(REQUEST_LIMIT).layer(config.base_uri_layer()).service(http);
        Ok(kube::Client::new(service, crate::objects::NAMESPACE))
    }

    /// admin.conf, for a program on this host.
    pub fn kubeconfig_for_host(&self, endpoint: Ipv4Addr) -> Result<String> {
        if !self.engine.is_relayed() && self.server_name.is_none() {
            return Ok(self.kubeconfig.clone());
        }
        let mut config = Kubeconfig::from_yaml(&self.kubeconfig)?;
        let named = config.clusters.first_mut().and_then(|named| named.cluster.as_mut());
        let cluster = named.context("admin.conf names no cluster")?;
        cluster.server = Some(format!("https://{}", self.engine.dial(endpoint, API_PORT)?));
        cluster.tls_server_name = Some(self.name_at(endpoint));
        Ok(serde_saphyr::to_string(&config)?)
    }

    /// A client for one member alone. It connects on first use.
    pub async fn etcd(&self, address: Ipv4Addr) -> Result<etcd_client::Client> {
        let options = ConnectOptions::new()
            .with_tls(self.etcd_tls.clone().domain_name(address.to_string()))
            .with_connect_timeout(Duration::from_secs(1))
            .with_timeout(REQUEST_LIMIT);
        let url = format!("https://{}", self.engine.dial(address, ETCD_PORT)?);
        Ok(etcd_client::Client::connect([url], Some(options)).await?)
    }
}

/// The path and text of each of these files under /etc/kubernetes/pki.
pub(crate) async fn read_credentials(machine: &Machine, names: &[&str]) -> Result<Vec<(String, String)>> {
    let output =
        machine.container.sh(r#"cd /etc/kubernetes/pki; for file; do cat "$file"; printf '\0'; done"#, names).await?;
    Ok(names
        .iter()
        .zip(output.split('\0'))
        .map(|(name, text)| (format!("/etc/kubernetes/pki/{name}"), text.into()))
        .collect())
}

/// As `--discovery-token-ca-cert-hash` takes it.
fn public_key_hash(certificate: &str) -> Result<String> {
    let der = CertificateDer::from_pem_slice(certificate.as_bytes())?;
    Ok(format!("sha256:{:x}", Sha256::digest(ParsedCertificate::try_from(&der)?.subject_public_key_info())))
}

/// The address in a member's peer URL.
pub fn peer_address(member: &etcd_client::Member) -> Option<Ipv4Addr> {
    member.peer_urls().first()?.parse::<http::Uri>().ok()?.host()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use rcgen::PublicKeyData;

    use super::*;

    #[test]
    fn a_ca_is_known_by_its_public_key() {
        let (key, mut parameters) = (rcgen::KeyPair::generate().unwrap(), rcgen::CertificateParams::default());
        parameters.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        let hash = public_key_hash(&parameters.self_signed(&key).unwrap().pem()).unwrap();
        assert_eq!(hash, format!("sha256:{:x}", Sha256::digest(key.subject_public_key_info())));
    }
}
