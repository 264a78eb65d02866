//! Builds a release from its Go module.

use std::path::Path;

use anyhow::Result;
use rollcage_core::release::Version;
use serde_json::Value;

use super::absent;
use crate::builder::Builder;
use crate::go::BUILD;
use crate::layer::{NODE_PROGRAMS, POD_PROGRAMS};

const MODULE: &str = "k8s.io/kubernetes";

impl Builder<'_> {
    pub(super) async fn compile(&self, version: Version, into: &Path) -> Result<()> {
        let (module, wanted) = (self.module_in(into).await?, format!("{MODULE}@v{version}"));
        let manifest = match module.go(["list", "-m", "-f", "{{.GoMod}}", &wanted]).await {
            Ok(manifest) => manifest,
            Err(error) => {
                // If the list can be had, the network is not to blame.
                let listed = module.go(["list", "-m", "-versions", MODULE]).await?;
                let known = Vec::from_iter(listed.split_whitespace().filter_map(|word| word.parse().ok()));
                return Err(if known.contains(&version) {
                    error
                } else {
                    absent(version, "among Go's modules", &known)
                });
            }
        };
        (self.announce)(&format!(
            "building Kubernetes {version} with Go, which takes a quarter of an hour on one core"
        ));

        // The module finds its staging folders by relative paths, which count only in its own checkout.
        // Each is published as a module too, at v0.MINOR.PATCH.
        let manifest: Value = serde_json::from_str(&module.go(["mod", "edit", "-json", manifest.trim_end()]).await?)?;
        let staged = manifest["Replace"].as_array().into_iter().flatten();
        let staged =
            staged.filter(|replace| replace["New"]["Path"].as_str().is_some_and(|path| path.starts_with("./staging")));
        let published = version.to_string().replacen("1.", "v0.", 1);
        let replaces = staged
            .filter_map(|replace| replace["Old"]["Path"].as_str())
            .map(|path| format!("-replace={path}={path}@{published}"));
        let language = format!("-go={}", manifest["Go"].as_str().unwrap_or_default());
        module
            .go(["mod".into(), "edit".into(), language, format!("-require={wanted}")].into_iter().chain(replaces))
            .await?;

        let stamp = |package: &str| {
            let fields = [
                ("gitVersion", format!("v{version}")),
                ("gitMajor", version.major.to_string()),
                ("gitMinor", version.minor.to_string()),
                ("gitTreeState", "clean".into()),
            ];
            String::from_iter(fields.map(|(field, value)| format!(" -X k8s.io/{package}/version.{field}={value}")))
        };
        let flags = [
            format!("-ldflags=-s -w{}{}", stamp("component-base"), stamp("client-go/pkg")),
            format!("-o={}/", into.display()),
        ];
        let programs = NODE_PROGRAMS.iter().chain(&POD_PROGRAMS).map(|name| format!("{MODULE}/cmd/{name}"));
        module.go(BUILD.map(String::from).into_iter().chain(flags).chain(programs)).await.map(drop)
    }
}
