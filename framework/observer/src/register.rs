//! The register that probes act on: a ConfigMap whose every write returns the value that it replaced.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use http::header::CONTENT_TYPE;
use rollcage_cluster::{NAMESPACE, objects};
use rollcage_core::history::{Answer, ErrorKind, PROBE_TIMEOUT, ProbeResult};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::work;

pub const NAME: &str = "register";
/// More than there can be writes under way.
const SPARES: u64 = 16;

pub enum Act {
    Read,
    /// The register is busy until this is dropped.
    Swap {
        value: u64,
        _turn: OwnedMutexGuard<()>,
    },
    WriteElsewhere {
        value: u64,
    },
}

/// Writes to one object conflict, and one wins in each of etcd's commits. If those take longer than the time between two
/// writes, nearly all would time out on a cluster that serves. So the register takes one at a time.
#[derive(Default)]
pub struct Writer {
    value: u64,
    turn: Arc<Mutex<()>>,
}

impl Writer {
    pub fn next_write(&mut self) -> Act {
        self.value += 1;
        match self.turn.clone().try_lock_owned() {
            Ok(turn) => Act::Swap { value: self.value, _turn: turn },
            Err(_) => Act::WriteElsewhere { value: self.value },
        }
    }
}

#[derive(Deserialize)]
pub struct Stored {
    metadata: Metadata,
    data: Data,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    resource_version: String,
}

#[derive(Deserialize)]
struct Data {
    value: String,
    previous: String,
}

pub fn collection() -> String {
    format!("/api/v1/namespaces/{NAMESPACE}/configmaps")
}

pub async fn create(client: &kube::Client) -> Result<()> {
    let body = json!({"metadata": {"name": NAME}, "data": {"value": "0", "previous": "0"}});
    objects::create(client, &collection(), &body).await
}

/// One request, never repeated.
pub async fn probe(client: &kube::Client, act: &Act) -> ProbeResult {
    match tokio::time::timeout(Duration::from_millis(PROBE_TIMEOUT), send(client, act)).await {
        Ok(Ok(_)) if matches!(act, Act::WriteElsewhere { .. }) => ProbeResult::WrittenElsewhere,
        Ok(Ok(stored)) => answer(&stored).map_or(ProbeResult::Failed(ErrorKind::Rejected), ProbeResult::Ok),
        Ok(Err(error)) => ProbeResult::Failed(classify(&error)),
        Err(_) => ProbeResult::Failed(ErrorKind::Timeout),
    }
}

async fn send(client: &kube::Client, act: &Act) -> kube::Result<Stored> {
    let patch = async |target: &str, kind: &str, body: Value| {
        let request = http::Request::patch(format!("{}/{target}", collection())).header(CONTENT_TYPE, kind);
        client.request(request.body(body.to_string().into()).map_err(kube::Error::HttpError)?).await
    };
    match act {
        Act::Read => objects::get(client, &format!("{}/{NAME}", collection())).await,
        Act::Swap { value, .. } => {
            let swap = json!([
                {"op": "copy", "from": "/data/value", "path": "/data/previous"},
                {"op": "replace", "path": "/data/value", "value": value.to_string()},
            ]);
            patch(NAME, "application/json-patch+json", swap).await
        }
        Act::WriteElsewhere { value } => {
            let name = format!("{}-spare-{}", work::PREFIX, value % SPARES);
            let data = json!({"value": value.to_string(), "previous": ""});
            let spare = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data});
            patch(&format!("{name}?fieldManager=rollcage&force=true"), "application/apply-patch+yaml", spare).await
        }
    }
}

pub fn answer(stored: &Stored) -> Option<Answer> {
    Some(Answer {
        value: stored.data.value.parse().ok()?,
        previous: stored.data.previous.parse().ok()?,
        revision: stored.metadata.resource_version.parse().ok()?,
    })
}

fn classify(error: &kube::Error) -> ErrorKind {
    match error {
        kube::Error::Api(status) if status.code == 404 && status.message.contains(NAME) => ErrorKind::Missing,
        kube::Error::Api(status) if status.message.contains("leader changed") => ErrorKind::LeaderChanged,
        kube::Error::Api(status) if status.message.contains("request timed out") => ErrorKind::EtcdTimeout,
        kube::Error::Api(_) => ErrorKind::Rejected,
        kube::Error::Service(cause) => match cause.downcast_ref::<hyper_util::client::legacy::Error>() {
            Some(cause) if cause.is_connect() => ErrorKind::Unreachable,
            _ => ErrorKind::Dropped,
        },
        _ => ErrorKind::Dropped,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_goes_elsewhere_only_while_an_earlier_one_is_under_way() {
        let mut writer = Writer::default();
        let first = writer.next_write();
        assert!(matches!(first, Act::Swap { value: 1, .. }));
        assert!(matches!(writer.next_write(), Act::WriteElsewhere { value: 2 }));
        drop(first);
        assert!(matches!(writer.next_write(), Act::Swap { value: 3, .. }));
    }
}
