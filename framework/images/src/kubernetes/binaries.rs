//! Makes layers from a folder of Kubernetes programs, such as a release candidate's.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::builder::Builder;
use crate::cache::Entry;
use crate::layer::{NODE_PROGRAMS, POD_PROGRAMS, make_layers};

impl Builder<'_> {
    /// Keyed by the programs' content, so that a new build is never hidden.
    pub async fn binaries(&self, programs: &Path) -> Result<Entry> {
        let mut content = Sha256::new_with_prefix(super::LAYERS);
        for file in POD_PROGRAMS.iter().chain(&NODE_PROGRAMS).map(|name| programs.join(name)) {
            let copied = File::open(&file).and_then(|mut file| std::io::copy(&mut file, &mut content));
            copied.with_context(|| format!("cannot read {}", file.display()))?;
        }
        self.cache.entry("binaries", &content.finalize(), async |folder| make_layers(folder, programs)).await
    }
}
