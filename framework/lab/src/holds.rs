//! Lets a rollout wait, between steps, for the faults that are due.

use std::sync::{Arc, Mutex};

use futures::future::join_all;
use rollcage_core::history::Fact;
use tokio::sync::{mpsc, oneshot};

use crate::recorder::Recorder;

/// A caller waits until this is dropped.
pub type Request = oneshot::Sender<()>;
pub type Requests = mpsc::UnboundedReceiver<Request>;

/// A call that every listener must answer.
#[derive(Clone, Default)]
pub struct RollCall(Arc<Mutex<Vec<mpsc::UnboundedSender<Request>>>>);

impl RollCall {
    pub fn listen(&self) -> Requests {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.0.lock().expect("no holder panics").push(sender);
        receiver
    }

    pub async fn call(&self) {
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
    pub fresh_look: RollCall,
    /// Answered once every fault that is due and holds the rollout is armed.
    pub due_faults: RollCall,
}

impl Holds {
    pub fn new(recorder: Recorder) -> Self {
        Self { recorder, fresh_look: RollCall::default(), due_faults: RollCall::default() }
    }

    /// Returns once the effects of the last step have been seen, and the faults that they trigger are armed.
    pub async fn wait(&self) {
        self.fresh_look.call().await;
        let start = self.recorder.now();
        self.due_faults.call().await;
        let millis = self.recorder.now() - start;
        if millis >= 20 {
            self.recorder.record(Fact::Hold { millis });
        }
    }
}
