//! Makes layers from Debian's packages, with mmdebstrap on its default sources.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rollcage_engine::Archive;
use tokio::process::Command;

use crate::builder::Builder;
use crate::cache::Entry;
use crate::layer::Layer;
use crate::oci::ARCHITECTURE;
use crate::tool::{is_installed, run};

const IN_CONTAINER: &str = r#"
    command -v mmdebstrap >/dev/null || {
      apt-get update -qq
      DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends mmdebstrap debian-archive-keyring
    } >/dev/null
    mmdebstrap --quiet --mode=root "$@" /root.tar"#;
const OPTIONS: [&str; 4] = ["--format=tar", "--skip=output/dev", "--architectures", ARCHITECTURE];

impl Builder<'_> {
    pub async fn machine_root(&self, has_ssh: bool) -> Result<Layer> {
        let lists = if has_ssh { "machine-ssh" } else { "machine" };
        self.debian(lists, "bookworm", "apt", |folder| Layer::seal(folder, "root")).await?.layer("root")
    }

    pub async fn pod_root(&self) -> Result<Layer> {
        self.debian("pod", "bookworm", "extract", |folder| Layer::seal(folder, "root")).await?.layer("root")
    }

    /// The names by which kube-proxy calls iptables. Debian makes them only when it installs the package.
    pub async fn iptables_links(&self) -> Result<Layer> {
        let link = async |folder: &Path| {
            let mut links = tar::Builder::new(File::create(Layer::path_in(folder, "links"))?);
            for name in ["iptables", "ip6tables"]
                .iter()
                .flat_map(|tool| ["", "-save", "-restore"].map(|end| [tool, end].concat()))
            {
                let mut header = tar::Header::new_gnu();
                header.set_entry_type(tar::EntryType::Symlink);
                header.set_size(0);
                header.set_mode(0o777);
                links.append_link(&mut header, format!("usr/local/bin/{name}"), "/usr/sbin/xtables-nft-multi")?;
            }
            links.finish()?;
            Layer::seal(folder, "links")
        };
        self.cache.entry("iptables", b"", link).await?.layer("links")
    }

    /// Two programs and their libraries. A drain waits for its pull, and the whole packages are three times the size.
    pub async fn helper(&self) -> Result<Layer> {
        let is_needed = |path: &Path| {
            let is_library = path.parent().is_some_and(|folder| folder.to_string_lossy().ends_with("-linux-gnu"));
            is_library || path.ends_with("usr/bin/curl") || path.ends_with("usr/sbin/haproxy")
        };
        let trim = |folder: &Path| {
            let (root, mut trimmed) =
                (Layer::path_in(folder, "root"), tar::Builder::new(File::create(Layer::path_in(folder, "helper"))?));
            for entry in tar::Archive::new(File::open(&root)?).entries()? {
                let entry = entry?;
                if is_needed(&entry.path()?) {
                    trimmed.append(&entry.header().clone(), entry)?;
                }
            }
            trimmed.finish()?;
            fs::remove_file(root)?;
            Layer::seal(folder, "helper")
        };
        self.debian("helper", "bookworm", "extract", trim).await?.layer("helper")
    }

    /// Layers `machine`, `etcd` and `pause`.
    pub async fn programs(&self) -> Result<Entry> {
        let layers = [("machine", &["etcdctl", "docker-registry"][..]), ("etcd", &["etcd"]), ("pause", &["catatonit"])];
        self.debian("programs", "trixie", "extract", |folder| pick(folder, &layers)).await
    }

    /// Rollcage's own scripts, units and settings, from `fixtures/images/root`.
    pub async fn overlay(&self) -> Result<Layer> {
        let root = self.fixtures.get_dir("images/root").context("the image recipes are missing")?;
        let (mut archive, mut inputs, mut folders) = (Archive::default(), Vec::new(), vec![root]);
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            for file in folder.files() {
                let path = file.path().strip_prefix(root.path())?.to_string_lossy();
                inputs.extend([path.as_bytes(), b"\0", file.contents(), b"\0"].concat());
                archive.add(path, if file.contents().starts_with(b"#!") { 0o755 } else { 0o644 }, file.contents());
            }
        }
        self.cache.entry("overlay", &inputs, async |folder| Layer::write(folder, "root", archive)).await?.layer("root")
    }

    /// Writes the packages of each `LIST.packages` in a name such as `LIST-LIST` to `root.tar`, for `finish` to turn into layers.
    async fn debian(
        &self,
        name: &str,
        suite: &str,
        variant: &str,
        finish: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Entry> {
        let lists = name.split('-').map(|list| self.list(&format!("{list}.packages")));
        let packages = lists.collect::<Result<Vec<_>>>()?.concat();
        let arguments = [format!("--variant={variant}"), format!("--include={}", packages.join(",")), suite.to_owned()];
        let build = async |folder: &Path| {
            (self.announce)(&format!("building the {name} layer from Debian packages"));
            let arguments = Vec::from_iter(OPTIONS.into_iter().chain(arguments.iter().map(String::as_str)));
            self.mmdebstrap(&arguments, Layer::path_in(folder, "root")).await?;
            finish(folder)
        };
        self.cache.entry(name, arguments.concat().as_bytes(), build).await
    }

    async fn mmdebstrap(&self, arguments: &[&str], archive: PathBuf) -> Result<()> {
        if is_installed("mmdebstrap") {
            // A mount namespace of its own, so that an interrupted build leaves no mounts behind.
            let mut command = Command::new("mmdebstrap");
            return run(command.arg("--mode=unshare").args(arguments).arg("-").stdout(File::create(archive)?)).await;
        }
        let container = self.container().await?;
        container.sh_unbounded(IN_CONTAINER, arguments).await.context("mmdebstrap failed in its container")?;
        container.save("/root.tar", archive).await
    }
}

/// Replaces `root.tar` by layers that each hold some of its programs.
fn pick(folder: &Path, layers: &[(&str, &[&str])]) -> Result<()> {
    let (root, unpacked) = (Layer::path_in(folder, "root"), tempfile::tempdir_in(folder)?);
    for entry in tar::Archive::new(File::open(&root)?).entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() && entry.path()?.starts_with("./usr/bin") {
            entry.unpack_in(unpacked.path())?;
        }
    }
    for (name, programs) in layers {
        Layer::of_programs(folder, name, &unpacked.path().join("usr/bin"), programs)?;
    }
    Ok(fs::remove_file(root)?)
}
