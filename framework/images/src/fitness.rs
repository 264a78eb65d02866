//! Whether this host can build images.

use anyhow::{Result, anyhow};

use crate::build_container::builder_image;
use crate::go::NO_GO;
use crate::tool::is_installed;

/// For each tool, where it comes from.
pub fn check_tools() -> [(&'static str, Result<String>); 2] {
    let installed = |program| is_installed(program).then(|| "installed".to_owned());
    let in_container = format!("not installed, so it runs in a container of {}", builder_image());
    let fetched = is_installed("micromamba").then(|| "not installed, so micromamba fetches it".to_owned());
    [
        ("mmdebstrap", Ok(installed("mmdebstrap").unwrap_or(in_container))),
        ("go", installed("go").or(fetched).ok_or(anyhow!(NO_GO))),
    ]
}
