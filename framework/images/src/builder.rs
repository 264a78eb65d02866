//! What every build step works with.

use anyhow::{Context, Result};
use include_dir::Dir;
use rollcage_engine::Container;
use tokio::sync::OnceCell;

use crate::build_container::BuildContainer;
use crate::cache::Cache;

pub struct Builder<'a> {
    pub cache: &'a Cache,
    pub fixtures: &'a Dir<'a>,
    pub announce: &'a (dyn Fn(&str) + Sync),
    container: OnceCell<BuildContainer>,
}

impl<'a> Builder<'a> {
    pub fn new(cache: &'a Cache, fixtures: &'a Dir<'a>, announce: &'a (dyn Fn(&str) + Sync)) -> Self {
        Self { cache, fixtures, announce, container: OnceCell::new() }
    }

    /// It is started by the first step that needs it.
    pub async fn container(&self) -> Result<&Container> {
        let started = self.container.get_or_try_init(|| BuildContainer::start(self.cache, &[], self.announce)).await;
        Ok(started.context("this host has no mmdebstrap, so it builds images in a container")?.container())
    }

    /// The lines of a file in `fixtures/images`, without its comments.
    pub fn list(&self, name: &str) -> Result<Vec<&'a str>> {
        let text = self.fixtures.get_file(format!("images/{name}")).and_then(|file| file.contents_utf8());
        let lines = text.with_context(|| format!("{name} is missing"))?.lines();
        Ok(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect())
    }
}
