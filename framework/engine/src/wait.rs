//! Deadlines. Nothing that talks to a cluster may wait without one.

use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::time::{Instant, sleep, timeout};

const POLL: Duration = Duration::from_millis(100);

pub async fn within<T, E: Into<anyhow::Error>>(limit: Duration, work: impl Future<Output = Result<T, E>>) -> Result<T> {
    timeout(limit, work).await.map_err(|_| anyhow!("no answer within {limit:?}"))?.map_err(Into::into)
}

/// Polls until `condition` succeeds. Past the limit, its last error says what was still wrong.
pub async fn until<T, F: Future<Output = Result<T>>>(limit: Duration, condition: impl FnMut() -> F) -> Result<T> {
    until_every(POLL, limit, condition).await
}

/// What passes between two looks: a period, or the time until something has happened.
pub trait Pause {
    fn pause(&mut self) -> impl Future<Output = ()> + Send;
}

impl Pause for Duration {
    async fn pause(&mut self) {
        sleep(*self).await;
    }
}

/// As [`until`], for a condition that is costly to check.
pub async fn until_every<T, F: Future<Output = Result<T>>>(
    mut between: impl Pause,
    limit: Duration,
    mut condition: impl FnMut() -> F,
) -> Result<T> {
    let deadline = Instant::now() + limit;
    loop {
        match condition().await {
            Ok(value) => return Ok(value),
            Err(error) if Instant::now() >= deadline => return Err(error.context(format!("gave up after {limit:?}"))),
            Err(_) => between.pause().await,
        }
    }
}
