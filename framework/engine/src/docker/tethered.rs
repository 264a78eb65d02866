//! A container that ends with the process that started it, however that ends.

use std::path::Path;
use std::pin::Pin;
use std::sync::Mutex;

use anyhow::{Context, Result};
use bollard::models::{ContainerCreateBody, HostConfig, Mount, MountType};
use bollard::query_parameters::AttachContainerOptions;
use tokio::io::AsyncWrite;

use super::{Container, Engine};
use crate::run::Run;

pub struct Tethered {
    pub container: Container,
    /// Its first process reads from this connection, and ends with it. The engine then removes the container.
    _connection: Mutex<(Pin<Box<dyn AsyncWrite + Send>>, super::container::Output)>,
}

impl Engine {
    /// It has the network of the engine's host, and so reaches the same package sources and proxies.
    pub async fn start_tethered(
        &self,
        run: &Run,
        image: &str,
        variables: Vec<String>,
        shared: &[&Path],
    ) -> Result<Tethered> {
        let mount = |folder: &&Path| {
            let path = Some(folder.to_string_lossy().into_owned());
            Mount { typ: Some(MountType::BIND), source: path.clone(), target: path, ..Default::default() }
        };
        let host = HostConfig {
            network_mode: Some("host".into()),
            auto_remove: Some(true),
            mounts: Some(shared.iter().map(mount).collect()),
            // SELinux would keep it out of the shared folders.
            security_opt: Some(vec!["label=disable".into()]),
            ..Default::default()
        };
        let body = ContainerCreateBody {
            image: Some(image.into()),
            entrypoint: Some(vec!["cat".into()]),
            env: Some(variables),
            open_stdin: Some(true),
            stdin_once: Some(true),
            labels: Some(run.labels()),
            host_config: Some(host),
            ..Default::default()
        };
        let created = self.docker.create_container(None, body).await;
        let container = self.named(&created.with_context(|| format!("cannot make a container of {image}"))?.id);
        let options = AttachContainerOptions { stream: true, stdin: true, stdout: true, ..Default::default() };
        let attached = self.docker.attach_container(container.name(), Some(options)).await?;
        container.start().await?;
        Ok(Tethered { container, _connection: Mutex::new((attached.input, attached.output)) })
    }
}
