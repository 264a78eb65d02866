//! Lets a sweep make its next cluster while the run before it is at its last checks.

use std::sync::{Arc, Mutex};

use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};

pub struct Turns {
    /// Held from before a cluster is made until its rollout has succeeded.
    to_begin: Arc<Semaphore>,
    /// Held from the health check to the end, so that no more runs are judged at once than `--jobs` allows.
    to_go_on: Arc<Semaphore>,
}

/// One run's. It gives back all that it holds when it is dropped.
pub struct Turn {
    to_go_on: Arc<Semaphore>,
    begun: Mutex<Option<OwnedSemaphorePermit>>,
    gone_on: OnceCell<OwnedSemaphorePermit>,
}

impl Turns {
    pub fn new(jobs: usize) -> Self {
        Self { to_begin: Semaphore::new(jobs).into(), to_go_on: Semaphore::new(jobs).into() }
    }

    /// Waits until a cluster may be made.
    pub async fn take(&self) -> Turn {
        let begun = Mutex::new(Some(acquire(&self.to_begin).await));
        Turn { to_go_on: self.to_go_on.clone(), begun, gone_on: OnceCell::new() }
    }
}

impl Turn {
    /// Waits until the cluster may be used. A run that starts again, without its snapshot, keeps its place.
    pub async fn go_on(&self) {
        self.gone_on.get_or_init(|| acquire(&self.to_go_on)).await;
    }

    pub fn let_next_begin(&self) {
        self.begun.lock().expect("no holder panics").take();
    }
}

async fn acquire(places: &Arc<Semaphore>) -> OwnedSemaphorePermit {
    places.clone().acquire_owned().await.expect("it is never closed")
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn the_next_run_begins_early_and_goes_on_only_once_the_last_has_ended() {
        let turns = Turns::new(1);
        let first = turns.take().now_or_never().unwrap();
        first.go_on().now_or_never().unwrap();
        assert!(turns.take().now_or_never().is_none() && first.go_on().now_or_never().is_some());

        first.let_next_begin();
        let second = turns.take().now_or_never().unwrap();
        assert!(second.go_on().now_or_never().is_none() && turns.take().now_or_never().is_none());

        drop(first);
        assert!(second.go_on().now_or_never().is_some() && turns.take().now_or_never().is_none());
        drop(second);
        assert!(turns.take().now_or_never().is_some());
    }
}
