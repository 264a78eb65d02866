//! Upgrades the managers, before a rollout or at one of its events.

use std::sync::Arc;

use rollcage_cluster::explain;
use rollcage_cluster::management::Management;
use rollcage_core::history::Fact;
use rollcage_core::release::Version;
use rollcage_core::scenario::When;
use rollcage_recorder::Recorder;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

pub struct ManagersUpgrade {
    is_under_way: watch::Receiver<bool>,
    _task: AbortOnDropHandle<()>,
}

impl ManagersUpgrade {
    pub fn plan(management: Arc<Management>, recorder: Recorder, to: Version, when: Option<When>) -> Self {
        let ((state, is_under_way), mut records) = (watch::channel(when.is_none()), recorder.subscribe());
        let upgrade = async move {
            while let Some(When { event, nth, .. }) = when
                && let Some(record) = records.recv().await
                && !matches!(&record.fact, Fact::Event(seen) if (seen.event, seen.nth) == (event, nth))
            {}
            drop(records);
            state.send_replace(true);
            recorder.record(Fact::Step { text: format!("upgrade the managers to {to}") });
            match management.upgrade().await {
                Ok(()) => recorder.record(Fact::ManagersUpgraded(to)),
                Err(error) => recorder.fail(format!("cannot upgrade the managers: {}", explain(&error))),
            }
            management.await_quiet().await;
            state.send_replace(false);
        };
        Self { is_under_way, _task: AbortOnDropHandle::new(tokio::spawn(upgrade)) }
    }

    pub fn is_under_way(&self) -> bool {
        *self.is_under_way.borrow()
    }

    /// Returns at once if it has yet to begin.
    pub async fn await_end(&self) {
        let _ = self.is_under_way.clone().wait_for(|is_under_way| !is_under_way).await;
    }
}
