//! Runs one of the user's commands on this host to its end, as a check or a step of the set-up.

use std::collections::VecDeque;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use rollcage_cluster::{Cluster, Toolbox};
use rollcage_core::scenario::{ClusterSpec, Scenario, Text};
use rollcage_core::time::Period;
use rollcage_engine::output_log::read_output;
use rollcage_engine::process_group::ProcessGroup;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

const QUOTED_LINES: usize = 10;
const LONGEST_LINE: usize = 500;
/// A child that it has left behind may keep the pipe open.
const OUTPUT_LAG: Duration = Duration::from_secs(1);

pub struct Programs {
    tools: Toolbox,
    folder: PathBuf,
    goal: ClusterSpec,
}

impl Programs {
    pub async fn new(cluster: &Cluster, scenario: &Scenario) -> Result<Self> {
        let goal = scenario.desired();
        let tools = Toolbox::unpack(cluster, &goal).await?;
        Ok(Self { folder: tools.working_folder(scenario)?, tools, goal })
    }

    /// How it failed, with the end of its output, if it did. An error is Rollcage's own.
    pub async fn run(&self, cluster: &Cluster, words: &[Text], limit: Period, log: &Path) -> Result<Option<String>> {
        self.tools.list_machines(cluster, &self.goal)?;
        log.parent().map(std::fs::create_dir_all).transpose()?;
        let log = File::options().create(true).append(true).open(log)?;
        let (mut child, output) = self.tools.spawn(words, &self.folder, &[])?;
        let group = ProcessGroup::of_users_program(&child);
        let (ended, (sender, lines)) = (CancellationToken::new(), tokio::sync::watch::channel(VecDeque::new()));
        let keep = move |line: &str| {
            sender.send_modify(|last| {
                last.push_back(format!("{:.LONGEST_LINE$}", line.trim_end()));
                last.drain(..last.len().saturating_sub(QUOTED_LINES));
            });
        };
        let reading = AbortOnDropHandle::new(tokio::spawn(read_output(output, log, ended.clone(), keep)));
        let status = tokio::time::timeout(limit.duration(), child.wait()).await.ok().transpose()?;
        drop(group);
        ended.cancel();
        tokio::time::timeout(OUTPUT_LAG, reading).await.ok().transpose()?.transpose()?;
        let ending = match status {
            Some(status) if status.success() => return Ok(None),
            Some(status) => status.code().map_or(format!("it died of {status}"), |code| format!("it exited {code}")),
            None => format!("it did not end within {limit}"),
        };
        Ok(Some(Vec::from_iter([ending].into_iter().chain(lines.borrow().clone())).join("\n")))
    }
}
