//! One container: its commands, files and output.

use std::io::Write;
use std::path::PathBuf;
use std::pin::Pin;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bollard::Docker;
use bollard::container::LogOutput;
use bollard::exec::StartExecResults;
use bollard::models::ExecConfig;
use bollard::query_parameters::*;
use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio_util::io::{StreamReader, SyncIoBridge};
use tokio_util::task::AbortOnDropHandle;

use super::{Archive, has_status};
use crate::wait::{until, within};

const COMMAND_LIMIT: Duration = Duration::from_secs(60);

/// A variable in each script that is followed. The engine ends none of them, so they are found by this.
pub const FOLLOWER: &str = "ROLLCAGE_FOLLOWS=yes";

pub type Lines = tokio::io::Lines<Reader>;
type Reader = StreamReader<BoxStream<'static, std::io::Result<Bytes>>, Bytes>;
pub(super) type Output = BoxStream<'static, Result<LogOutput, bollard::errors::Error>>;

struct Process {
    id: String,
    input: Pin<Box<dyn AsyncWrite + Send>>,
    output: Output,
}

#[derive(Clone)]
pub struct Container {
    docker: Docker,
    name: String,
}

impl Container {
    pub(super) fn new(docker: Docker, name: String) -> Self {
        Self { docker, name }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Runs a script and returns its output. Users' text goes in `args`, as `$1` onward, never in `script`.
    pub async fn sh(&self, script: &str, args: &[&str]) -> Result<String> {
        within(COMMAND_LIMIT, self.sh_unbounded(script, args)).await
    }

    /// As [`Self::sh`], for a caller that has a deadline of its own.
    pub async fn sh_unbounded(&self, script: &str, args: &[&str]) -> Result<String> {
        let began = std::time::Instant::now();
        let Process { id, mut output, .. } = self.exec(in_shell(script, args), false).await?;
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        while let Some(chunk) = output.try_next().await? {
            let sink = if matches!(chunk, LogOutput::StdErr { .. }) { &mut stderr } else { &mut stdout };
            sink.extend(chunk.into_bytes());
        }
        let status = self.exit_status(&id).await?;
        // The arguments are left out, since they hold users' text and keys.
        tracing::debug!(container = self.name, status, took = ?began.elapsed(), "ran `{:.80}`", script.trim().replace('\n', " "));
        match status {
            0 => Ok(String::from_utf8_lossy(&stdout).into_owned()),
            status => {
                let words = if stderr.is_empty() { stdout } else { stderr };
                bail!("exit {status}: {}", String::from_utf8_lossy(&words).trim())
            }
        }
    }

    /// Runs a program on this process's standard input and output, and returns its exit status.
    pub async fn run_attached(&self, command: Vec<String>) -> Result<i64> {
        let Process { id, mut input, mut output } = self.exec(command, true).await?;
        let _feeding = AbortOnDropHandle::new(tokio::spawn(async move {
            let _ = tokio::io::copy(&mut tokio::io::stdin(), &mut input).await;
            input.shutdown().await
        }));
        while let Some(chunk) = output.try_next().await? {
            match chunk {
                LogOutput::StdErr { message } => std::io::stderr().write_all(&message)?,
                other => std::io::stdout().write_all(&other.into_bytes()).and_then(|()| std::io::stdout().flush())?,
            }
        }
        self.exit_status(&id).await
    }

    async fn exit_status(&self, id: &str) -> Result<i64> {
        let status = || async { self.docker.inspect_exec(id).await?.exit_code.context("the command has not ended") };
        until(Duration::from_secs(5), status).await
    }

    /// Follows the output of a script that keeps running.
    pub async fn follow(&self, script: &str) -> Result<Lines> {
        self.follow_program(in_shell(script, &[])).await
    }

    /// The same for a script that needs bash, with its arguments as `$1` onward.
    pub async fn follow_bash(&self, script: &str, args: &[&str]) -> Result<Lines> {
        self.follow_program(["bash", "-c", script, "bash"].iter().chain(args).map(ToString::to_string).collect()).await
    }

    async fn follow_program(&self, command: Vec<String>) -> Result<Lines> {
        let marked = ["env", FOLLOWER].map(String::from).into_iter().chain(command).collect();
        Ok(stdout(self.exec(marked, false).await?.output).lines())
    }

    /// A script's input and output, as one connection.
    pub(super) async fn converse(&self, script: &str) -> Result<impl AsyncRead + AsyncWrite + Send + Unpin + use<>> {
        let Process { input, output, .. } = self.exec(in_shell(script, &[]), true).await?;
        Ok(tokio::io::join(stdout(output), input))
    }

    /// Follows the output of the container's own process, from its first line.
    pub fn follow_log(&self) -> Lines {
        let options = LogsOptions { follow: true, stdout: true, tail: "all".into(), ..Default::default() };
        stdout(self.docker.logs(&self.name, Some(options)).boxed()).lines()
    }

    async fn exec(&self, command: Vec<String>, takes_input: bool) -> Result<Process> {
        let config = ExecConfig {
            cmd: Some(command),
            attach_stdin: Some(takes_input),
            attach_stdout: Some(true),
            attach_stderr: Some(true),
            ..Default::default()
        };
        let id = self.docker.create_exec(&self.name, config).await?.id;
        match self.docker.start_exec(&id, None).await? {
            StartExecResults::Attached { output, input } => Ok(Process { id, input, output }),
            StartExecResults::Detached => bail!("the engine did not attach to a command"),
        }
    }

    /// Unpacks an archive. The engine cannot see into a tmpfs, such as a machine's /run.
    pub async fn upload(&self, folder: &str, archive: Archive) -> Result<()> {
        let options = UploadToContainerOptions { path: folder.into(), ..Default::default() };
        let body = bollard::body_try_stream(archive.into_stream());
        let upload = self.docker.upload_to_container(&self.name, Some(options), body);
        upload.await.with_context(|| format!("cannot copy files into {}", self.name))
    }

    /// A folder as a tar archive. This works on a stopped container too.
    pub fn download(&self, folder: &str) -> impl AsyncRead + Send + Unpin + use<> {
        let options = DownloadFromContainerOptions { path: folder.into() };
        StreamReader::new(
            self.docker.download_from_container(&self.name, Some(options)).map_err(std::io::Error::other).boxed(),
        )
    }

    /// A small file's text. This works on a stopped container too.
    pub async fn read(&self, path: &str) -> Result<String> {
        let (mut download, mut bytes) = (self.download(path), Vec::new());
        tokio::io::copy(&mut download, &mut bytes).await.with_context(|| format!("cannot read {path}"))?;
        let mut archive = tar::Archive::new(&bytes[..]);
        Ok(std::io::read_to_string(archive.entries()?.next().context("the engine sent no file")??)?)
    }

    /// The host's folders that it mounts, as `docker run --volume` takes them.
    pub async fn binds(&self) -> Result<Vec<String>> {
        let host = self.docker.inspect_container(&self.name, None).await?.host_config;
        Ok(host.and_then(|host| host.binds).unwrap_or_default())
    }

    pub async fn kill(&self) -> Result<()> {
        tracing::debug!(container = self.name, "killing");
        match self.docker.kill_container(&self.name, None).await {
            // It has stopped already, or is gone.
            Err(error) if has_status(&error, 409) || has_status(&error, 404) => Ok(()),
            outcome => outcome.with_context(|| format!("cannot kill {}", self.name)),
        }
    }

    /// Starts a container that has stopped.
    pub async fn start(&self) -> Result<()> {
        self.docker.start_container(&self.name, None).await.with_context(|| format!("cannot start {}", self.name))
    }

    pub async fn pause(&self) -> Result<()> {
        self.docker.pause_container(&self.name).await.with_context(|| format!("cannot pause {}", self.name))
    }

    pub async fn unpause(&self) -> Result<()> {
        self.docker.unpause_container(&self.name).await.with_context(|| format!("cannot unpause {}", self.name))
    }

    /// The engine's word for its state, such as `paused`, or `gone`.
    pub async fn state(&self) -> Result<String> {
        match self.docker.inspect_container(&self.name, None).await {
            Err(error) if has_status(&error, 404) => Ok("gone".into()),
            found => Ok(found?.state.and_then(|state| state.status).context("it has no state")?.to_string()),
        }
    }

    /// Copies one file out.
    pub async fn save(&self, file: &str, target: PathBuf) -> Result<()> {
        let archive = SyncIoBridge::new(self.download(file));
        let unpack = move || {
            let mut archive = tar::Archive::new(archive);
            archive.entries()?.next().context("the archive is empty")??.unpack(target)?;
            Ok(())
        };
        tokio::task::spawn_blocking(unpack).await?
    }

    pub async fn remove(&self) -> Result<()> {
        tracing::debug!(container = self.name, "removing");
        let options = RemoveContainerOptions { force: true, v: true, ..Default::default() };
        // 409 means that another request is still removing it.
        let attempt = || async {
            match self.docker.remove_container(&self.name, Some(options.clone())).await {
                Err(error) if has_status(&error, 409) => Err(error.into()),
                Err(error) if has_status(&error, 404) => Ok(Ok(())),
                settled => Ok(settled),
            }
        };
        until(COMMAND_LIMIT, attempt).await?.with_context(|| format!("cannot remove {}", self.name))
    }
}

fn in_shell(script: &str, args: &[&str]) -> Vec<String> {
    ["sh", "-ec", script, "sh"].iter().chain(args).map(|word| word.to_string()).collect()
}

fn stdout(output: Output) -> Reader {
    let stdout = output.try_filter(|chunk| std::future::ready(!matches!(chunk, LogOutput::StdErr { .. })));
    StreamReader::new(stdout.map_ok(LogOutput::into_bytes).map_err(std::io::Error::other).boxed())
}
