//! Sets up etcd on machines of its own, as a systemd service, with certificates that kubeadm makes.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::try_join_all;
use rollcage_core::history::Fact;
use rollcage_core::scenario::{CloudInit, ETCD_DATA, Pool};
use rollcage_engine::wait::within;
use serde_json::json;

use crate::access::{ETCD_CLIENT_FILES, read_credentials};
use crate::kubeadm::{API_VERSION, v1beta3};
use crate::machine::{Bootstrap, Machine};
use crate::machines::MachineService;

const LIMIT: Duration = Duration::from_secs(120);
const CONFIG: &str = "/etc/rollcage/kubeadm.yaml";
const UNIT: &str = "[Unit]
Description=etcd
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart=/bin/sh /etc/rollcage/run-etcd
Restart=always
RestartSec=1

[Install]
WantedBy=multi-user.target
";

#[derive(Default)]
pub struct ExternalEtcd {
    pub addresses: Vec<Ipv4Addr>,
    /// The path and text of its CA's certificate, and of an API server's certificate and key.
    pub client_files: Vec<(String, String)>,
}

impl ExternalEtcd {
    /// On the machines that have been made for it. With none, it is empty.
    pub async fn start(service: &Arc<MachineService>) -> Result<Self> {
        let machines = Vec::from_iter(service.list().into_iter().filter(|machine| machine.pool() == Pool::Etcd));
        let Some(first) = machines.first() else { return Ok(Self::default()) };
        service.recorder.record(Fact::Waiting { reason: "starting the external etcd".into() });
        let start = async {
            service.bootstrap(first, certificates(first, &["etcd-ca", "apiserver-etcd-client"])).await??;
            let authority = read_credentials(first, &["etcd/ca.crt", "etcd/ca.key"]).await?;
            try_join_all(machines.iter().map(async |machine| {
                machine.container.upload("/", service.images.etcd(&machine.spec.release)?).await?;
                let mut bootstrap = certificates(machine, &["etcd-server", "etcd-peer", "etcd-healthcheck-client"]);
                bootstrap.files.extend(authority.clone());
                bootstrap.files.push(("/etc/systemd/system/etcd.service".into(), UNIT.into()));
                bootstrap.files.push(("/etc/rollcage/run-etcd".into(), command(machine, &machines)?));
                // It returns once the members have elected a leader.
                bootstrap.commands.push("systemctl enable --now etcd".into());
                service.bootstrap(machine, bootstrap).await?
            }))
            .await?;
            read_credentials(first, &ETCD_CLIENT_FILES).await
        };
        let client_files = within(LIMIT, start).await.context("cannot start the external etcd")?;
        Ok(Self { addresses: machines.iter().map(|machine| machine.address).collect(), client_files })
    }
}

fn certificates(machine: &Machine, names: &[&str]) -> Bootstrap {
    let version = machine.spec.release.kubernetes;
    let api = if version.minor <= v1beta3::LAST_MINOR { v1beta3::API_VERSION } else { API_VERSION };
    let init = json!({"apiVersion": api, "kind": "InitConfiguration", "localAPIEndpoint": {"advertiseAddress": machine.address}});
    let cluster =
        json!({"apiVersion": api, "kind": "ClusterConfiguration", "kubernetesVersion": format!("v{version}")});
    let commands = names.iter().map(|name| format!("kubeadm init phase certs {name} --config {CONFIG}")).collect();
    Bootstrap {
        files: vec![(CONFIG.into(), format!("{init:#}\n---\n{cluster:#}\n"))],
        commands,
        on_failure: CloudInit::Stop,
    }
}

fn command(machine: &Machine, all: &[Machine]) -> Result<String> {
    let (address, pki) = (machine.address, "/etc/kubernetes/pki/etcd");
    let peers = Vec::from_iter(all.iter().map(|peer| format!("{}=https://{}:2380", peer.name, peer.address)));
    let own = format!(
        "exec /usr/local/bin/etcd --name={} --data-dir={ETCD_DATA} --initial-cluster={} \
         --listen-client-urls=https://127.0.0.1:2379,https://{address}:2379 --advertise-client-urls=https://{address}:2379 \
         --listen-peer-urls=https://{address}:2380 --initial-advertise-peer-urls=https://{address}:2380 \
         --client-cert-auth --trusted-ca-file={pki}/ca.crt --cert-file={pki}/server.crt --key-file={pki}/server.key \
         --peer-client-cert-auth --peer-trusted-ca-file={pki}/ca.crt --peer-cert-file={pki}/peer.crt --peer-key-file={pki}/peer.key",
        machine.name,
        peers.join(","),
    );
    let users = Vec::from_iter(machine.spec.etcd_args.iter().map(|(name, value)| format!("--{name}={value}")));
    Ok(format!("{own} {}\n", shlex::try_join(users.iter().map(String::as_str))?))
}
