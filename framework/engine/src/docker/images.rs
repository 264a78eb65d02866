//! The engine's images.

use bollard::query_parameters::CreateImageOptions;
use std::path::Path;

use anyhow::{Context, Result};
use bollard::models::{ContainerConfig, ContainerCreateBody, ImageInspect};
use bollard::query_parameters::{CommitContainerOptions, ImportImageOptions};
use futures::TryStreamExt;
use tokio::io::AsyncWriteExt;

use super::{Archive, Container, Engine, has_status};
use crate::run::Run;

impl Engine {
    pub async fn image(&self, name: &str) -> Result<Option<ImageInspect>> {
        match self.docker.inspect_image(name).await {
            Err(error) if has_status(&error, 404) => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    pub async fn has_image(&self, name: &str) -> Result<bool> {
        Ok(self.image(name).await?.is_some())
    }

    pub async fn pull_image(&self, name: &str) -> Result<()> {
        // Given no tag, the engine would pull every tag.
        let has_tag = name.rsplit('/').next().is_some_and(|last| last.contains(':'));
        let from_image = Some(if has_tag { name.into() } else { format!("{name}:latest") });
        let progress =
            self.docker.create_image(Some(CreateImageOptions { from_image, ..Default::default() }), None, None);
        Ok(progress.try_for_each(async |_| Ok(())).await?)
    }

    pub async fn load_image(&self, archive: Archive) -> Result<()> {
        let options = ImportImageOptions { quiet: true, ..Default::default() };
        let body = bollard::body_try_stream(archive.into_stream());
        self.docker.import_image(options, body, None).try_collect::<Vec<_>>().await?;
        Ok(())
    }

    pub async fn save_image(&self, name: &str, path: &Path) -> Result<()> {
        let (mut chunks, mut file) = (self.docker.export_image(name), tokio::fs::File::create(path).await?);
        while let Some(chunk) = chunks.try_next().await? {
            file.write_all(&chunk).await?;
        }
        Ok(file.flush().await?)
    }

    /// A container that never runs, whose files can be changed for [`Self::commit`].
    pub async fn create_stopped(&self, run: &Run, image: &str) -> Result<Container> {
        let body = ContainerCreateBody { image: Some(image.into()), labels: Some(run.labels()), ..Default::default() };
        let docker = self.docker.clone();
        let created = self.creations.spawn(async move { docker.create_container(None, body).await }).await??;
        Ok(self.named(&created.id))
    }

    /// Makes an image that runs whatever command it is given, and removes the container.
    pub async fn commit(&self, container: Container, name: &str) -> Result<()> {
        let (repo, tag) = name.rsplit_once(':').context("an image needs a tag")?;
        let options = CommitContainerOptions {
            container: Some(container.name().into()),
            repo: Some(repo.into()),
            tag: Some(tag.into()),
            ..Default::default()
        };
        // An empty entrypoint would be taken for the container's, and so would the run's labels if they were left out.
        let labels = Run::LABELS.map(|label| (label.into(), String::new())).into();
        let config =
            ContainerConfig { entrypoint: Some(vec!["env".into()]), labels: Some(labels), ..Default::default() };
        self.docker.commit_container(options, config).await.with_context(|| format!("cannot make {name}"))?;
        container.remove().await
    }
}
