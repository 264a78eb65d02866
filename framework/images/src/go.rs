//! Builds programs from their Go modules.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rollcage_core::release::Version;

use crate::builder::Builder;
use crate::layer::Layer;
use crate::toolchain::Go;

pub const BUILD: [&str; 5] = ["build", "-trimpath", "-buildvcs=false", "-gcflags=all=-dwarf=false", "-ldflags=-s -w"];
/// The etcd that Debian 13 packages.
const PACKAGED_ETCD: Version = Version::new(3, 5, 16);
/// It speaks the version of the CRI that every supported release does.
const CRICTL: Version = Version::new(1, 34, 0);

/// Debian 13 has only 1.7, which Kubernetes 1.38 no longer supports.
const CONTAINERD: Version = Version::new(2, 1, 9);

/// An empty module, in which others are built.
pub struct Module {
    go: Go,
    folder: tempfile::TempDir,
}

impl Module {
    pub async fn new(go: Go, parent: &Path) -> Result<Self> {
        let module = Self { go, folder: tempfile::tempdir_in(parent)? };
        module.go(["mod", "init", "rollcage.test/build"]).await.map(|_| module)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Runs Go, and returns what it prints.
    pub async fn go(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        self.go_for("linux", arguments).await
    }

    pub async fn go_for(&self, system: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        self.go.run(self.path(), &[("GOWORK", "off"), ("GOFLAGS", "-mod=mod"), ("GOOS", system)], arguments).await
    }

    /// Makes the layer `name` in `folder`, with one program of that name.
    async fn build(&self, folder: &Path, name: &str, arguments: &[&str]) -> Result<()> {
        self.go([&BUILD[..], &["-o", name], arguments].concat()).await?;
        Layer::of_programs(folder, name, self.path(), &[name])
    }
}

impl Builder<'_> {
    pub async fn module_in(&self, folder: &Path) -> Result<Module> {
        Module::new(Go::find(self.cache, None, self.announce).await?, folder).await
    }

    pub async fn module_with(&self, folder: &Path, name: &str, path: &str, version: Version) -> Result<Module> {
        (self.announce)(&format!("building {name} {version} with Go"));
        let module = self.module_in(folder).await?;
        module.go(["get", &format!("{path}@v{version}")]).await.map(|_| module)
    }

    pub async fn etcd(&self, version: Version) -> Result<Layer> {
        const MODULE: &str = "go.etcd.io/etcd/server/v3";
        if version == PACKAGED_ETCD {
            return self.programs().await?.layer("etcd");
        }
        let build = async |folder: &Path| {
            self.module_with(folder, "etcd", MODULE, version).await?.build(folder, "etcd", &[MODULE]).await
        };
        self.cache.entry(&format!("etcd-{version}"), b"", build).await?.layer("etcd")
    }

    pub async fn coredns(&self, version: Version) -> Result<Layer> {
        const MODULE: &str = "github.com/coredns/coredns";
        let plugins = String::from_iter(
            self.list("coredns.plugins")?.iter().map(|name| format!("_ \"{MODULE}/plugin/{name}\"\n")),
        );
        let main =
            format!("package main\nimport (\n\"{MODULE}/coremain\"\n{plugins})\nfunc main() {{ coremain.Run() }}\n");
        let build = async |folder: &Path| {
            let module = self.module_with(folder, "CoreDNS", MODULE, version).await?;
            fs::write(module.path().join("main.go"), &main)?;
            module.build(folder, "coredns", &["."]).await
        };
        self.cache.entry(&format!("coredns-{version}"), main.as_bytes(), build).await?.layer("coredns")
    }

    pub async fn containerd(&self) -> Result<Layer> {
        const MODULE: &str = "github.com/containerd/containerd/v2";
        let programs = ["containerd", "containerd-shim-runc-v2", "ctr"];
        let build = async |folder: &Path| {
            let module = self.module_with(folder, "containerd", MODULE, CONTAINERD).await?;
            let flags = [
                format!("-ldflags=-s -w -X {MODULE}/version.Version={CONTAINERD}"),
                "-tags=no_btrfs,no_devmapper,no_zfs,no_tracing".into(),
                "-o=./".into(),
            ];
            let packages = programs.map(|name| format!("{MODULE}/cmd/{name}"));
            module.go(BUILD.map(String::from).into_iter().chain(flags).chain(packages)).await?;
            Layer::of_programs(folder, "containerd", module.path(), &programs)
        };
        self.cache.entry(&format!("containerd-{CONTAINERD}"), b"", build).await?.layer("containerd")
    }

    pub async fn crictl(&self) -> Result<Layer> {
        const MODULE: &str = "sigs.k8s.io/cri-tools";
        let (flags, package) =
            (format!("-ldflags=-s -w -X {MODULE}/pkg/version.Version=v{CRICTL}"), format!("{MODULE}/cmd/crictl"));
        let build = async |folder: &Path| {
            self.module_with(folder, "crictl", MODULE, CRICTL).await?.build(folder, "crictl", &[&flags, &package]).await
        };
        self.cache.entry(&format!("crictl-{CRICTL}"), b"", build).await?.layer("crictl")
    }

    /// Rollcage's own program for slow disks and delayed packets.
    pub async fn hinder(&self) -> Result<Layer> {
        let files = Vec::from_iter(self.fixtures.get_dir("images/hinder").context("its source is missing")?.files());
        let build = async |folder: &Path| {
            (self.announce)("building the program for disk and delay faults with Go");
            let module = self.module_in(folder).await?;
            for file in &files {
                fs::write(module.path().join(file.path().file_name().unwrap_or_default()), file.contents())?;
            }
            module.build(folder, "hinder", &["."]).await
        };
        let source = Vec::from_iter(files.iter().map(|file| file.contents())).concat();
        self.cache.entry("hinder", &source, build).await?.layer("hinder")
    }
}
