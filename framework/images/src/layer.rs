//! An uncompressed image layer in the cache: `NAME.tar`, with its digest beside it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rollcage_engine::Archive;
use sha2::{Digest, Sha256};

pub const POD_PROGRAMS: [&str; 4] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"];
pub const NODE_PROGRAMS: [&str; 3] = ["kubeadm", "kubelet", "kubectl"];

#[derive(Clone)]
pub struct Layer {
    pub path: PathBuf,
    pub digest: String,
    pub size: u64,
}

impl Layer {
    pub fn path_in(folder: &Path, name: &str) -> PathBuf {
        folder.join(format!("{name}.tar"))
    }

    pub fn open(folder: &Path, name: &str) -> Result<Self> {
        let path = Self::path_in(folder, name);
        Ok(Self { digest: fs::read_to_string(path.with_extension("sha256"))?, size: path.metadata()?.len(), path })
    }

    pub fn write(folder: &Path, name: &str, archive: Archive) -> Result<()> {
        archive.write(File::create(Self::path_in(folder, name))?)?;
        Self::seal(folder, name)
    }

    /// Makes a layer of programs, which land in /usr/local/bin.
    pub fn of_programs(folder: &Path, name: &str, source: &Path, programs: &[&str]) -> Result<()> {
        Self::of_programs_in("usr/local/bin", folder, name, source, programs)
    }

    fn of_programs_in(place: &str, folder: &Path, name: &str, source: &Path, programs: &[&str]) -> Result<()> {
        let mut archive = Archive::default();
        for program in programs {
            anyhow::ensure!(source.join(program).exists(), "the packages hold no `{program}`");
            archive.add_file(format!("{place}/{program}"), 0o755, source.join(program));
        }
        Self::write(folder, name, archive)
    }

    /// Notes the digest of a tar file that is already in place.
    pub fn seal(folder: &Path, name: &str) -> Result<()> {
        let path = Self::path_in(folder, name);
        Ok(fs::write(path.with_extension("sha256"), digest(&path)?)?)
    }
}

pub fn digest(file: &Path) -> std::io::Result<String> {
    let mut hasher = Sha256::new();
    std::io::copy(&mut File::open(file)?, &mut hasher)?;
    Ok(hex::encode(hasher.finalize()))
}

/// Layer `node`, and one named after each component.
pub fn make_layers(folder: &Path, programs: &Path) -> Result<()> {
    for component in POD_PROGRAMS {
        Layer::of_programs(folder, component, programs, &[component])?;
    }
    // Where Kubernetes' own packages put them.
    Layer::of_programs_in("usr/bin", folder, "node", programs, &NODE_PROGRAMS)
}
