//! Has a pod on each machine ask a Service and the cluster's DNS, all along.

use std::sync::Arc;

use anyhow::Result;
use rollcage_cluster::Cluster;
use rollcage_cluster::machine::Machine;
use rollcage_core::history::{Fact, MachineName};

const ASK: &str = include_str!("../scripts/service.sh");

const LOOK_UP: &str = include_str!("../scripts/dns.sh");

pub async fn ask_from(cluster: Arc<Cluster>, machine: Machine) -> Result<()> {
    follow(&cluster, &machine, ASK, |machine, answers| Fact::ServiceAnswers { machine, answers }).await
}

pub async fn look_up_from(cluster: Arc<Cluster>, machine: Machine) -> Result<()> {
    follow(&cluster, &machine, LOOK_UP, |machine, answers| Fact::DnsAnswers { machine, answers }).await
}

async fn follow(
    cluster: &Cluster,
    machine: &Machine,
    script: &str,
    fact: fn(MachineName, Option<bool>) -> Fact,
) -> Result<()> {
    let mut lines = machine.container.follow_bash(script, &[&cluster.subnet.webhook_service().to_string()]).await?;
    let mut known = None;
    loop {
        let line = lines.next_line().await.ok().flatten();
        let answers = match line.as_deref() {
            Some("") => continue,
            Some("200") => Some(true),
            Some("000") => Some(false),
            _ => None,
        };
        if std::mem::replace(&mut known, answers) != answers {
            cluster.recorder.record(fact(machine.name.clone(), answers));
        }
        if line.is_none() {
            return Ok(());
        }
    }
}
