//! Cache entries in one tar file, for a host with no network. Its first file lists the digests of the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rollcage_engine::Archive;
use serde::{Deserialize, Serialize};

use crate::cache::Cache;
use crate::layer::digest;
use crate::staging::{Staging, move_into_place};

const CONTENTS: &str = "rollcage-images.json";
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Contents {
    format_version: u32,
    architecture: String,
    /// Each file's digest, by entry and name.
    entries: BTreeMap<String, BTreeMap<String, String>>,
}

fn is_plain(name: &str) -> bool {
    !name.starts_with('.') && !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
}

impl Cache {
    /// Writes every entry that has been asked for.
    pub fn export(&self, sink: impl Write) -> Result<()> {
        let (mut entries, mut files) = (BTreeMap::new(), Vec::new());
        for entry in self.used() {
            let digests: &mut BTreeMap<_, _> = entries.entry(entry.clone()).or_default();
            for file in self.root().join("images").join(&entry).read_dir()? {
                let (name, path) = file.map(|file| (file.file_name().to_string_lossy().into_owned(), file.path()))?;
                digests.insert(name.clone(), digest(&path)?);
                files.push((format!("{entry}/{name}"), path));
            }
        }
        let contents =
            Contents { format_version: FORMAT_VERSION, architecture: std::env::consts::ARCH.into(), entries };
        let mut archive = Archive::default();
        archive.add(CONTENTS, 0o644, serde_json::to_vec(&contents)?);
        files.into_iter().for_each(|(name, path)| archive.add_file(name, 0o644, path));
        Ok(archive.write(sink)?)
    }

    /// Adds the entries that the cache lacks, and counts them. Unless the whole file is sound, it adds none.
    pub fn import(&self, source: impl Read) -> Result<usize> {
        let images = self.root().join("images");
        let draft = Staging::begin(&images)?;
        let missing =
            Vec::from_iter(unpack(source, draft.path())?.into_iter().filter(|entry| !images.join(entry).exists()));
        missing.iter().try_for_each(|entry| move_into_place(&draft.path().join(entry), &images.join(entry)))?;
        Ok(missing.len())
    }
}

fn unpack(source: impl Read, draft: &Path) -> Result<BTreeSet<String>> {
    let mut archive = tar::Archive::new(source);
    let mut files = archive.entries()?;
    let first = files.next().and_then(Result::ok).filter(|first| *first.path_bytes() == *CONTENTS.as_bytes());
    let Contents { format_version, architecture, entries } =
        serde_json::from_reader(first.context("`rollcage image export` did not write this file")?)?;
    rollcage_core::check_format(format_version, FORMAT_VERSION).map_err(anyhow::Error::msg)?;
    ensure!(architecture == std::env::consts::ARCH, "its images are for {architecture}");

    let mut awaited = BTreeMap::new();
    for (entry, digests) in &entries {
        ensure!(digests.keys().chain([entry]).all(|name| is_plain(name)), "it lists a path outside the cache");
        fs::create_dir(draft.join(entry))?;
        awaited.extend(digests.iter().map(|(name, digest)| (format!("{entry}/{name}"), digest)));
    }
    for file in files {
        let mut file = file.context("it is cut short or damaged")?;
        let name = file.path()?.to_string_lossy().into_owned();
        let listed = awaited.remove(&name).with_context(|| format!("it holds {name}, which it does not list"))?;
        let mut copy = File::create(draft.join(&name))?;
        io::copy(&mut file, &mut copy).and_then(|_| copy.sync_all())?;
        ensure!(digest(&draft.join(&name))? == *listed, "{name} is cut short or damaged");
    }
    ensure!(awaited.is_empty(), "it is cut short");
    Ok(entries.into_keys().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn has(cache: &Cache, name: &str) -> bool {
        cache.entry(name, b"", async |_| anyhow::bail!("it is not cached")).await.is_ok()
    }

    #[tokio::test]
    async fn only_what_was_asked_for_travels_and_only_in_one_piece() {
        let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let open = |index: usize| Cache::at(folders[index].path().into()).unwrap();
        let build = async |folder: &Path| Ok(fs::write(folder.join("layer.tar"), "x".repeat(2000))?);
        open(0).entry("other", b"", build).await.unwrap();
        let (from, to, mut bundle) = (open(0), open(1), Vec::new());
        from.entry("a", b"", build).await.unwrap();
        from.entry("b", b"", build).await.unwrap();
        from.export(&mut bundle).unwrap();

        let text = String::from_utf8(bundle.clone()).unwrap();
        let (flipped, escaping) = (text.replacen("xxxx", "xxyx", 1), text.replacen("layer.tar", "../../tar", 1));
        for (damaged, cause) in [
            (&bundle[..bundle.len() - 2000], "cut short"),
            (&bundle[..1024], "cut short"),
            (flipped.as_bytes(), "damaged"),
            (escaping.as_bytes(), "outside the cache"),
            (b"words", "did not write this file"),
        ] {
            let error = to.import(damaged).unwrap_err().to_string();
            assert!(error.contains(cause) && !has(&to, "a").await, "{error}");
        }
        assert_eq!([to.import(&bundle[..]).unwrap(), to.import(&bundle[..]).unwrap()], [2, 0]);
        assert_eq!([has(&to, "a").await, has(&to, "b").await, has(&to, "other").await], [true, true, false]);
    }
}
