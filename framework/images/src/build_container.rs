//! A Debian container, for the build steps that this host cannot run.

use std::path::Path;

use anyhow::{Context, Result};

use rollcage_engine::{Container, Engine, Run, Runs, Tethered};

use crate::cache::Cache;

const IMAGE: &str = "ROLLCAGE_BUILDER_IMAGE";
/// How this host reaches packages.
const PASSED_ON: [&str; 5] = ["http_proxy", "https_proxy", "no_proxy", "GOPROXY", "GOSUMDB"];

/// It is removed when it is dropped.
pub struct BuildContainer {
    tethered: Tethered,
    _run: Run,
}

pub fn builder_image() -> String {
    std::env::var(IMAGE).ok().filter(|name| !name.is_empty()).unwrap_or("debian:trixie-slim".into())
}

impl BuildContainer {
    /// It sees the `shared` folders at their own paths.
    pub async fn start(cache: &Cache, shared: &[&Path], announce: &(dyn Fn(&str) + Sync)) -> Result<Self> {
        let (engine, image) = (Engine::connect().await?, builder_image());
        if !engine.has_image(&image).await? {
            announce(&format!("pulling {image}, to build images in"));
            let hint = || format!("cannot pull {image}; set {IMAGE} to a Debian image that the engine can get");
            engine.pull_image(&image).await.with_context(hint)?;
        }
        let variables = PASSED_ON.iter().filter_map(|name| Some(format!("{name}={}", std::env::var(name).ok()?)));
        let run = Runs::open(cache.root())?.begin()?;
        Ok(Self { tethered: engine.start_tethered(&run, &image, variables.collect(), shared).await?, _run: run })
    }

    pub fn container(&self) -> &Container {
        &self.tethered.container
    }
}
