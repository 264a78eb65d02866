//! Watches the first register through the endpoint as an informer would: it resumes where it was, and lists only if it must.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::{AsyncBufReadExt, TryStreamExt};
use rollcage_cluster::Cluster;
use rollcage_cluster::access::Connections;
use rollcage_core::history::{Answer, Fact, ProbeResult, RegisterId};
use rollcage_engine::wait::within;
use serde_json::Value;

use crate::register::{self, Request};

/// The register changes five times a second, so a watch that is silent this long has lost its server.
const SILENCE: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(250);
/// So many states make one record.
const BATCH: usize = 5;

pub async fn follow(cluster: Arc<Cluster>) {
    let Ok(client) = cluster.access.api(cluster.subnet.endpoint(), Connections::New) else { return };
    let record = |relisted, states| cluster.recorder.record(Fact::Watched { relisted, states });
    let mut revision = None;
    loop {
        if revision.is_none()
            && let ProbeResult::Ok(state) = register::probe(&client, &Request::read(RegisterId::FIRST)).await
        {
            revision = Some(state.revision);
            record(true, vec![state]);
        }
        if let Some(since) = revision {
            let mut batch = Vec::new();
            let deliver = |state: Answer| {
                revision = Some(state.revision);
                batch.push(state);
                if batch.len() == BATCH {
                    record(false, std::mem::take(&mut batch));
                }
            };
            if watch(&client, since, deliver).await.is_ok() {
                revision = None;
            }
            if !batch.is_empty() {
                record(false, batch);
            }
        }
        tokio::time::sleep(PAUSE).await;
    }
}

/// Succeeds only when the server no longer has the revision. Any other end is one to resume from.
async fn watch(client: &kube::Client, since: u64, mut deliver: impl FnMut(Answer)) -> Result<()> {
    let path = format!(
        "{}?watch=1&fieldSelector=metadata.name%3D{}&resourceVersion={since}",
        register::collection(),
        register::name(RegisterId::FIRST)
    );
    let mut lines =
        Box::pin(within(SILENCE, client.request_stream(http::Request::get(path).body(Vec::new())?)).await?.lines());
    loop {
        let mut event: Value =
            serde_json::from_str(&within(SILENCE, lines.try_next()).await?.context("the watch has ended")?)?;
        if event["type"] == "ERROR" && event["object"]["code"] == 410 {
            return Ok(());
        }
        // A deletion repeats the last state, and the probes report it.
        if event["type"] != "DELETED" {
            deliver(register::answer(&serde_json::from_value(event["object"].take())?).context("it is no register")?);
        }
    }
}
