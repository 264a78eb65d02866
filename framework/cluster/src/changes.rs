//! Wakes a wait when the objects that it is about have changed.

use std::time::Duration;

use anyhow::Result;
use futures::stream::{self, BoxStream, SelectAll};
use futures::{AsyncBufReadExt, StreamExt, TryFutureExt, TryStreamExt};
use rollcage_engine::wait::{Pause, until_every};
use tokio::time::{Instant, sleep, timeout_at};

pub const NODES: &str = "/api/v1/nodes";
pub const PODS: &str = "/api/v1/pods";
pub const DAEMON_SETS: &str = "/apis/apps/v1/daemonsets";
pub const DEPLOYMENTS: &str = "/apis/apps/v1/deployments";
pub const BUDGETS: &str = "/apis/policy/v1/poddisruptionbudgets";

/// Changes come in bursts, and each look costs the API server a list.
const SPACING: Duration = Duration::from_millis(200);
/// A fault can leave a watch silent, and a request may have failed for no reason that an object shows.
const LOOK_ANYWAY: Duration = Duration::from_secs(2);
const REOPEN: Duration = Duration::from_millis(500);
const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

/// Nothing is asked of the server until the first wait. A watch begins with what is there, so no change before it is missed.
pub struct Changes(SelectAll<BoxStream<'static, ()>>);

impl Changes {
    /// Each path is a collection's, and may have a selector.
    pub fn of<P: AsRef<str>>(client: &kube::Client, paths: impl IntoIterator<Item = P>) -> Self {
        Self(SelectAll::new()).and(client, paths)
    }

    /// `path` is one object's, or that of a list with a selector.
    pub fn at(client: &kube::Client, path: &str) -> Self {
        match path.rsplit_once('/').filter(|_| !path.contains('?')) {
            Some((collection, name)) => {
                Self::of(client, [format!("{collection}?fieldSelector=metadata.name%3D{name}")])
            }
            None => Self::of(client, [path]),
        }
    }

    pub fn and<P: AsRef<str>>(mut self, client: &kube::Client, paths: impl IntoIterator<Item = P>) -> Self {
        for path in paths {
            let path = path.as_ref();
            let url = format!("{path}{}watch=true", if path.contains('?') { '&' } else { '?' });
            self.0.push(stream::repeat((client.clone(), url)).flat_map(|(client, url)| watch(client, url)).boxed());
        }
        self
    }

    pub async fn until<T, F: Future<Output = Result<T>>>(self, limit: Duration, holds: impl FnMut() -> F) -> Result<T> {
        until_every(self, limit, holds).await
    }
}

impl Pause for Changes {
    /// Returns when it is worth looking again.
    async fn pause(&mut self) {
        let began = Instant::now();
        let _ = timeout_at(began + LOOK_ANYWAY, self.0.next()).await;
        while let Ok(Some(())) = timeout_at(began + SPACING, self.0.next()).await {}
    }
}

/// One item for each event, and one more a moment after the watch has ended or failed.
fn watch(client: kube::Client, url: String) -> impl futures::Stream<Item = ()> {
    let open = async move {
        let request = http::Request::get(url).header(http::header::ACCEPT, METADATA).body(Vec::new())?;
        anyhow::Ok(client.request_stream(request).await?.lines().err_into())
    };
    let events = open.try_flatten_stream().take_while(|line| std::future::ready(line.is_ok()));
    events.map(drop).chain(stream::once(async { sleep(REOPEN).await }))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[tokio::test]
    async fn each_event_wakes_and_so_does_a_watch_that_fails_or_ends_which_is_then_opened_again() {
        let opened = Arc::new(AtomicUsize::new(0));
        let count = opened.clone();
        let serve = tower::service_fn(move |request: http::Request<kube::client::Body>| {
            assert_eq!(request.uri(), "/api/v1/pods?labelSelector=a&watch=true");
            std::future::ready(match count.fetch_add(1, Ordering::Relaxed) {
                0 => Err("connection refused"),
                _ => Ok(http::Response::new("{}\n{}\n".to_string())),
            })
        });
        let mut changes = Changes::of(&kube::Client::new(serve, "default"), ["/api/v1/pods?labelSelector=a"]);
        for watches in [1, 2, 2, 2, 3] {
            changes.0.next().await.unwrap();
            assert_eq!(opened.load(Ordering::Relaxed), watches);
        }
    }

    #[tokio::test]
    async fn one_object_is_watched_by_its_name_and_a_list_by_its_selector() {
        for (path, watched) in [
            ("/api/v1/nodes/cp1", "/api/v1/nodes?fieldSelector=metadata.name%3Dcp1&watch=true"),
            ("/api/v1/pods?labelSelector=a.io/b", "/api/v1/pods?labelSelector=a.io/b&watch=true"),
        ] {
            let serve = tower::service_fn(move |request: http::Request<kube::client::Body>| {
                assert_eq!(request.uri(), watched);
                std::future::ready(Ok::<_, &str>(http::Response::new("{}\n".to_string())))
            });
            Changes::at(&kube::Client::new(serve, "default"), path).0.next().await.unwrap();
        }
    }
}
