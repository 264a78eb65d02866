//! Keeps a child, and all that it started, from outliving the work that it was started for.

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::Child;

/// Signals the group when it is dropped.
pub struct ProcessGroup {
    leader: Option<Pid>,
    signal: Signal,
}

impl ProcessGroup {
    /// `child` was spawned with `process_group(0)`.
    pub fn of(child: &Child, signal: Signal) -> Self {
        Self { leader: child.id().and_then(|id| Pid::from_raw(id as i32)), signal }
    }

    pub fn signal(&self, signal: Signal) {
        if let Some(leader) = self.leader {
            let _ = kill_process_group(leader, signal);
        }
    }

    /// Leaves the group alone.
    pub fn release(mut self) {
        self.leader = None;
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.signal(self.signal);
    }
}
