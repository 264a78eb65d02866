//! The registers that probes act on: ConfigMaps whose every write returns the value that it replaced.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rollcage_cluster::{NAMESPACE, objects};
use rollcage_core::history::{Answer, ErrorKind, PROBE_TIMEOUT, ProbeResult, RegisterId};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::{Mutex, OwnedMutexGuard};

const PREFIX: &str = "register";
/// More than there can be writes under way.
const COUNT: u8 = 12;

pub struct Request {
    pub register: RegisterId,
    /// The value to swap in, or none for a read.
    pub write: Option<u64>,
    /// A write keeps its register busy until this is dropped.
    _turn: Option<OwnedMutexGuard<()>>,
}

impl Request {
    pub fn read(register: RegisterId) -> Self {
        Self { register, write: None, _turn: None }
    }
}

/// Writes to one object conflict, and one wins in each of etcd's commits. If those take longer than the time between two
/// writes, nearly all would time out on a cluster that serves. So each register takes one at a time.
#[derive(Default)]
pub struct Writer {
    value: u64,
    turns: [Arc<Mutex<()>>; COUNT as usize],
}

impl Writer {
    pub fn next_write(&mut self) -> Option<Request> {
        self.value += 1;
        all().zip(&self.turns).find_map(|(register, turn)| {
            Some(Request { register, write: Some(self.value), _turn: Some(turn.clone().try_lock_owned().ok()?) })
        })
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

pub fn all() -> impl Iterator<Item = RegisterId> + Clone {
    (0..COUNT).map(RegisterId)
}

pub fn name(RegisterId(number): RegisterId) -> String {
    format!("{PREFIX}-{number}")
}

/// Whether the ConfigMap of that name is a register.
pub fn is_one(namespace: &str, name: &str) -> bool {
    namespace == NAMESPACE && name.starts_with(PREFIX)
}

pub async fn create_all(client: &kube::Client) -> Result<()> {
    for register in all() {
        let body = json!({"metadata": {"name": name(register)}, "data": {"value": "0", "previous": "0"}});
        objects::create(client, &collection(), &body).await?;
    }
    Ok(())
}

/// One request, never repeated.
pub async fn probe(client: &kube::Client, request: &Request) -> ProbeResult {
    match tokio::time::timeout(Duration::from_millis(PROBE_TIMEOUT), send(client, request)).await {
        Ok(Ok(stored)) => answer(&stored).map_or(ProbeResult::Failed(ErrorKind::Rejected), ProbeResult::Ok),
        Ok(Err(error)) => ProbeResult::Failed(classify(&error)),
        Err(_) => ProbeResult::Failed(ErrorKind::Timeout),
    }
}

async fn send(client: &kube::Client, request: &Request) -> kube::Result<Stored> {
    let path = format!("{}/{}", collection(), name(request.register));
    let Some(value) = request.write else { return objects::get(client, &path).await };
    let swap = json!([
        {"op": "copy", "from": "/data/value", "path": "/data/previous"},
        {"op": "replace", "path": "/data/value", "value": value.to_string()},
    ]);
    objects::patch(client, &path, "application/json-patch+json", swap).await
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
        kube::Error::Api(status) if status.code == 404 && status.message.contains(PREFIX) => ErrorKind::Missing,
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
    fn a_write_takes_the_first_register_that_has_none_under_way() {
        let mut writer = Writer::default();
        let place = |request: &Request| (request.register.0, request.write.unwrap());
        let (first, second) = (writer.next_write().unwrap(), writer.next_write().unwrap());
        assert_eq!([place(&first), place(&second)], [(0, 1), (1, 2)]);
        assert_eq!(place(&writer.next_write().unwrap()), (2, 3));
        drop(first);
        assert_eq!(place(&writer.next_write().unwrap()), (0, 4));
    }
}
