//! Lets a rollout wait, between steps, for the faults that are due.

use std::sync::{Arc, Mutex};

use futures::future::join_all;
use rollcage_core::history::Fact;
use tokio::sync::{mpsc, oneshot};

use crate::recorder::Recorder;

/// A caller waits until this is dropped.
pub type Request = oneshot::Sender<()>;
pub type Requests = mpsc::UnboundedReceiver<Request>;

/// A wait that ends when every listener has answered.
#[derive(Clone, Default)]
pub struct Barrier(Arc<Mutex<Vec<mpsc::UnboundedSender<Request>>>>);

impl Barrier {
    pub fn listen(&self) -> Requests {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.0.lock().expect("no holder panics").push(sender);
        receiver
    }

    pub async fn wait(&self) {
        let listeners = self.0.lock().expect("no holder panics").clone();
        join_all(listeners.iter().filter_map(|listener| {
            let (request, answer) = oneshot::channel();
            listener.send(request).ok().map(|()| answer)
        }))
        .await;
    }
}

#[derive(Clone)]
pub struct Holds {
    recorder: Recorder,
    /// Answered by each poller once it has looked again.
    pub fresh_look: Barrier,
    /// Answered once every fault that is due and holds the rollout is armed.
    pub due_faults: Barrier,
    /// Each pause by hand holds a weak reference.
    pauses: Arc<()>,
}

impl Holds {
    pub fn new(recorder: Recorder) -> Self {
        Self { recorder, fresh_look: Barrier::default(), due_faults: Barrier::default(), pauses: Arc::default() }
    }

    /// Until the guard is dropped, time does not count against the driver.
    pub fn stop_clock(&self) -> impl Drop + use<> {
        Arc::downgrade(&self.pauses)
    }

    pub fn is_clock_stopped(&self) -> bool {
        Arc::weak_count(&self.pauses) > 0
    }

    /// Returns once the effects of the last step have been seen, and the faults that they trigger are armed.
    pub async fn wait(&self) {
        self.fresh_look.wait().await;
        let start = self.recorder.now();
        self.due_faults.wait().await;
        let millis = self.recorder.now() - start;
        if millis >= 20 {
            self.recorder.record(Fact::Hold { millis });
        }
    }
}
