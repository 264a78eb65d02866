//! The signals that ask a program to stop.

use anyhow::Result;
use tokio::signal::unix::{Signal, SignalKind, signal};

/// From when it is made, SIGINT, SIGTERM and SIGHUP no longer end the process.
pub struct StopSignals([Signal; 3]);

impl StopSignals {
    pub fn catch() -> Result<Self> {
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?]))
    }

    pub async fn next(&mut self) {
        futures::future::select_all(self.0.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    }
}
