//! Builds Cluster API's three managers with Go, unmodified, from a release of its module or from a checkout.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rollcage_core::cluster_api::MODULE;
use rollcage_core::release::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::builder::Builder;
use crate::cache::{self, Cache, Entry};
use crate::go::{BUILD, Module};
use crate::layer::Layer;
use crate::toolchain::Go;

pub const MANAGERS: [&str; 3] = ["core-manager", "bootstrap-manager", "kcp-manager"];
const OBJECTS: &str = "objects.json";
/// From this minor on, the API types are a module of their own, which the main one names only by a local path.
const SPLIT_API: u16 = 14;

#[derive(Clone, PartialEq, Eq)]
pub enum ManagerSource {
    Release(Version),
    Checkout(PathBuf),
}

/// What one manager needs in the API server, as its source has it.
#[derive(Clone, Serialize, Deserialize)]
pub struct ManagerObjects {
    pub definitions: Vec<Value>,
    pub webhooks: Vec<Value>,
}

impl ManagerSource {
    /// The objects of each manager. They take only a download, and no build.
    pub async fn objects(&self, cache: &Cache, announce: &(dyn Fn(&str) + Sync)) -> Result<Vec<ManagerObjects>> {
        let version = match self {
            Self::Checkout(folder) => return read_objects(folder),
            Self::Release(version) => version,
        };
        let fetch = async |folder: &Path| {
            announce(&format!("fetching the definitions of Cluster API {version} with Go"));
            let scratch = Module::new(Go::find(cache, None, announce).await?, folder).await?;
            let module = format!("{MODULE}@v{version}");
            scratch.go(["mod", "download", &module]).await?;
            let place = scratch.go(["list", "-m", "-f", "{{.Dir}}", &module]).await?;
            Ok(fs::write(folder.join(OBJECTS), serde_json::to_vec(&read_objects(place.trim_end().as_ref())?)?)?)
        };
        let entry = cache.entry(&format!("cluster-api-objects-{version}"), b"", fetch).await?;
        Ok(serde_json::from_slice(&fs::read(entry.file(OBJECTS))?)?)
    }
}

impl Builder<'_> {
    pub async fn managers(&self, source: &ManagerSource) -> Result<Layer> {
        let entry = match source {
            ManagerSource::Release(version) => self.released(*version).await?,
            ManagerSource::Checkout(folder) => self.checked_out(folder).await?,
        };
        entry.layer("managers")
    }

    async fn released(&self, version: Version) -> Result<Entry> {
        let build = async |folder: &Path| {
            (self.announce)(&format!("building the managers of Cluster API {version} with Go, which takes minutes"));
            let scratch = self.module_in(folder).await?;
            let api = (version.minor >= SPLIT_API).then(|| format!("{MODULE}/api@v{version}"));
            scratch.go(["get".into()].into_iter().chain(api).chain([format!("{MODULE}@v{version}")])).await?;
            let module = PathBuf::from(scratch.go(["list", "-m", "-f", "{{.Dir}}", MODULE]).await?.trim_end());
            for build in builds(&module, scratch.path()) {
                scratch.go(build).await?;
            }
            Layer::of_programs(folder, "managers", scratch.path(), &MANAGERS)
        };
        self.cache.entry(&format!("cluster-api-{version}"), b"", build).await
    }

    /// Go is asked every time, since only it knows all that a build depends on. The entry is keyed by what it made.
    async fn checked_out(&self, checkout: &Path) -> Result<Entry> {
        (self.announce)(&format!("building the managers in {} with Go", checkout.display()));
        // Go leaves a program alone that is up to date, so each checkout keeps its own.
        let checkout = &checkout.canonicalize()?;
        let name = hex::encode(&Sha256::digest(checkout.as_os_str().as_bytes())[..6]);
        let programs = self.cache.root().join("checkouts").join(name);
        fs::create_dir_all(&programs)?;
        let _lock = cache::lock(&programs).await?;
        let go = Go::find(self.cache, Some(checkout), self.announce).await?;
        for build in builds(checkout, &programs) {
            go.run(checkout, &[], build).await?;
        }

        let mut content = Sha256::new();
        for file in MANAGERS.map(|manager| programs.join(manager)) {
            std::io::copy(&mut File::open(&file).with_context(|| file.display().to_string())?, &mut content)?;
        }
        let store = async |folder: &Path| Layer::of_programs(folder, "managers", &programs, &MANAGERS);
        self.cache.entry("cluster-api-checkout", &content.finalize(), store).await
    }
}

/// Each manager's folder in the module.
fn packages(module: &Path) -> [&'static str; 3] {
    let core = if module.join("core/main.go").exists() { "core" } else { "" };
    [core, "bootstrap/kubeadm", "controlplane/kubeadm"]
}

/// Go's arguments for each manager.
fn builds(module: &Path, programs: &Path) -> Vec<Vec<OsString>> {
    let build = |(manager, package): (&&str, &str)| {
        let target =
            ["-o".into(), programs.join(manager).into(), format!("{MODULE}/{package}").trim_end_matches('/').into()];
        BUILD.map(OsString::from).into_iter().chain(target).collect()
    };
    MANAGERS.iter().zip(packages(module)).map(build).collect()
}

fn object_files(package: &Path) -> Result<(Vec<PathBuf>, PathBuf)> {
    let bases = package.join("config/crd/bases");
    let entries = bases.read_dir().with_context(|| format!("cannot read {}", bases.display()))?;
    let mut definitions = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    definitions.retain(|file| file.extension().is_some_and(|extension| extension == "yaml"));
    definitions.sort();
    Ok((definitions, package.join("config/webhook/manifests.yaml")))
}

fn read_objects(module: &Path) -> Result<Vec<ManagerObjects>> {
    let read = |file: &PathBuf| -> Result<Vec<Value>> {
        serde_saphyr::from_multiple(&fs::read_to_string(file)?)
            .with_context(|| format!("cannot read {}", file.display()))
    };
    let mut objects = Vec::new();
    for package in packages(module) {
        let (definitions, webhooks) = object_files(&module.join(package))?;
        let definitions = definitions.iter().map(read).collect::<Result<Vec<_>>>()?.concat();
        objects.push(ManagerObjects { definitions, webhooks: read(&webhooks)? });
    }
    Ok(objects)
}
