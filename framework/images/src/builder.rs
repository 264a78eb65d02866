//! What every build step works with.

use anyhow::{Context, Result};
use include_dir::Dir;

use crate::cache::Cache;

pub struct Builder<'a> {
    pub cache: &'a Cache,
    pub fixtures: &'a Dir<'a>,
    pub announce: &'a (dyn Fn(&str) + Sync),
}

impl<'a> Builder<'a> {
    /// The lines of a file in `fixtures/images`, without its comments.
    pub fn list(&self, name: &str) -> Result<Vec<&'a str>> {
        let text = self.fixtures.get_file(format!("images/{name}")).and_then(|file| file.contents_utf8());
        let lines = text.with_context(|| format!("{name} is missing"))?.lines();
        Ok(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect())
    }
}
