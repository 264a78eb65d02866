//! Whether this host can build images.

use crate::build_container::builder_image;
use crate::tool::is_installed;

/// For each tool, where it comes from.
pub fn check_tools() -> [(&'static str, String); 2] {
    let installed = |program| is_installed(program).then(|| "installed".to_owned());
    let in_container = || format!("not installed, so it runs in a container of {}", builder_image());
    let fetched = is_installed("micromamba").then(|| "not installed, so micromamba fetches it".to_owned());
    [
        ("mmdebstrap", installed("mmdebstrap").unwrap_or_else(in_container)),
        ("go", installed("go").or(fetched).unwrap_or_else(in_container)),
    ]
}
