//! The run's image registry, and the front that can refuse or delay a machine's pulls.

use std::net::Ipv4Addr;

use anyhow::Result;
use rollcage_core::history::{MachineName, Pull};
use rollcage_core::release::Image;
use rollcage_core::scenario::ImagePull;
use rollcage_engine::haproxy::Admin;
use rollcage_engine::{Container, ContainerSpec, Engine, Lines, Run};

use crate::oci::STORE;
use crate::set::{ImageSet, package_version};

const RULES: &str = "/run/pull-faults.map";

const NAME: &str = "registry";
/// Each folder is named after its layer's digest.
const UNPACK: &str = r#"
    for folder; do
      mkdir -p "$folder"
      tar --extract --numeric-owner --directory "$folder" --file "$folder"/../../docker/registry/v2/blobs/sha256/*/"${folder##*/}"/data
    done"#;

pub struct Registry {
    pub container: Container,
    admin: Admin,
}

/// One fault's effect on one client.
#[derive(Debug, Clone, Copy)]
pub struct PullRule {
    pub fault: usize,
    pub client: Ipv4Addr,
    pub effect: ImagePull,
}

impl PullRule {
    /// The second branch never matches. It keeps two faults on one image from sharing a key.
    fn pattern(&self) -> String {
        let image = self.effect.image.map_or(".*", Image::name);
        format!("^{}/{image}$|^fault{}$", self.client.to_string().replace('.', "[.]"), self.fault)
    }
}

impl Registry {
    pub async fn start(engine: &Engine, run: &Run, address: Ipv4Addr, images: &ImageSet) -> Result<Self> {
        let spec = ContainerSpec {
            name: NAME.into(),
            image: images.tools(),
            address,
            command: vec!["serve-registry".into()],
            volumes: vec![STORE.into()],
            host: Default::default(),
        };
        let container = engine.start(run, spec).await?;
        container.upload(STORE, images.registry_storage()).await?;
        let folders = images.shared_folders();
        container.sh_unbounded(UNPACK, &Vec::from_iter(folders.iter().map(String::as_str))).await?;
        Ok(Self { container, admin: Admin::connect(engine, address).await? })
    }

    /// What gives a machine the unpacked layers, as `docker run --volumes-from` takes it.
    pub fn volumes(run: &Run) -> String {
        format!("{}:ro", run.container(NAME))
    }

    /// Serves each version's kubeadm, kubelet and kubectl as an apt repository.
    pub async fn serve_packages(&self, images: &ImageSet) -> Result<()> {
        for package in images.packages() {
            let (version, programs) = package?;
            let folder = format!("/srv/programs/{}", package_version(version));
            self.container.sh(r#"mkdir -p "$1""#, &[&folder]).await?;
            self.container.upload(&folder, programs).await?;
        }
        self.container.sh_unbounded("publish-packages", &[]).await.map(drop)
    }

    pub async fn add(&self, rule: &PullRule) -> Result<()> {
        let (error, delay) = (rule.effect.error, rule.effect.delay().millis());
        self.admin.tell(&format!("add map {RULES} {} {}/{error}/{delay}", rule.pattern(), rule.fault)).await
    }

    pub async fn remove(&self, rule: &PullRule) -> Result<()> {
        self.admin.tell(&format!("del map {RULES} {}", rule.pattern())).await
    }

    /// The front's log, whose lines [`parse_pull`] reads.
    pub fn log(&self) -> Lines {
        self.container.follow_log()
    }
}

/// `machine_at` names the machine that has an address.
pub fn parse_pull(line: &str, machine_at: impl FnOnce(Ipv4Addr) -> Option<MachineName>) -> Option<Pull> {
    let words: Vec<_> = line.split_whitespace().collect();
    let ["pull", client, image, tag, status, millis, fault] = words[..] else { return None };
    Some(Pull {
        machine: machine_at(client.parse().ok()?)?,
        image: image.into(),
        tag: tag.into(),
        status: status.parse().ok()?,
        millis: millis.parse().ok()?,
        fault: fault.parse().ok(),
    })
}
