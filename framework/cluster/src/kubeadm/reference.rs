//! Asks a release's own kubeadm what it writes for a spec, so that no table has to say what a version changes.

use anyhow::{Context, Result, anyhow};
use rollcage_core::scenario::MachineSpec;
use rollcage_engine::{Container, ContainerSpec};
use rollcage_images::{ImageSet, REGISTRY_HOST};
use serde_json::{Value, json};

use super::config::{API_VERSION, PATCHES};
use super::settings::{apply_kubelet_config, apply_spec};
use super::v1beta3;
use crate::network::Network;

const CONFIG: &str = "/etc/rollcage/reference.yaml";
/// The last phase fails where it would start the kubelet, once it has written its files.
const WRITE: &str = r#"
    for phase in 'control-plane all' 'etcd local'; do kubeadm init phase $phase --config "$1" >/dev/null; done
    kubeadm init phase kubelet-start --config "$1" >/dev/null 2>&1 || [ -s /var/lib/kubelet/config.yaml ]"#;

/// A container of a node image that is no part of the cluster.
pub struct Reference {
    pub container: Container,
    pub address: std::net::Ipv4Addr,
}

impl Reference {
    pub const NAME: &str = "reference";

    pub async fn start(network: &Network, images: &ImageSet, spec: &MachineSpec) -> Result<Self> {
        let image =
            images.bootable(&network.engine, &network.run, &spec.release).await?.map_err(|cause| anyhow!(cause))?;
        let (address, command) = (network.subnet.reference(), ["sleep", "infinity"].map(String::from).into());
        let spec = ContainerSpec {
            name: Self::NAME.into(),
            image,
            address,
            command,
            volumes: Vec::new(),
            host: Default::default(),
        };
        Ok(Self { container: network.engine.start(&network.run, spec).await?, address })
    }

    /// Has kubeadm write the static pod manifests and the kubelet's files to their usual places.
    pub async fn write(&self, spec: &MachineSpec) -> Result<()> {
        let mut init = json!({
            "apiVersion": API_VERSION,
            "kind": "InitConfiguration",
            "localAPIEndpoint": {"advertiseAddress": self.address},
            "nodeRegistration": {"name": Self::NAME, "criSocket": "unix:///run/containerd/containerd.sock"},
        });
        let mut cluster =
            json!({"apiVersion": API_VERSION, "kind": "ClusterConfiguration", "imageRepository": REGISTRY_HOST});
        apply_spec(&mut cluster, spec, &[]);
        let mut kubelet = json!({"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"});
        apply_kubelet_config(&mut kubelet, spec, &[]);
        let mut files = crate::machine::files_of(spec);
        for (name, text) in spec.patches.iter().flat_map(|patches| &patches.files) {
            init["patches"] = json!({"directory": PATCHES});
            files.add(format!("{PATCHES}/{name}"), 0o600, text.clone());
        }
        if spec.release.kubernetes.minor <= v1beta3::LAST_MINOR {
            [&mut init, &mut cluster].into_iter().for_each(v1beta3::rewrite);
        }
        files.add(CONFIG, 0o600, format!("{init:#}\n---\n{cluster:#}\n---\n{kubelet:#}\n"));
        self.container.upload("/", files).await?;
        self.container.sh(WRITE, &[CONFIG]).await.map(drop).context("kubeadm did not write its manifests")
    }

    /// The names of kubeadm's own feature gates.
    pub async fn feature_gates(&self) -> Result<Vec<String>> {
        let help = self.container.sh("kubeadm init --help", &[]).await?;
        Ok(help.split_whitespace().filter_map(|word| word.strip_suffix("=true|false")).map(String::from).collect())
    }

    /// The documents that kubeadm would store in the cluster.
    pub async fn documents(&self, spec: &MachineSpec) -> Result<Vec<Value>> {
        let print =
            "kubeadm config print init-defaults --component-configs KubeletConfiguration,KubeProxyConfiguration";
        let mut documents: Vec<Value> = serde_saphyr::from_multiple(&self.container.sh(print, &[]).await?)?;
        for document in &mut documents {
            match document["kind"].as_str() {
                Some("ClusterConfiguration") => apply_spec(document, spec, &[]),
                Some("KubeletConfiguration") => apply_kubelet_config(document, spec, &[]),
                _ => {}
            }
        }
        Ok(documents)
    }
}
