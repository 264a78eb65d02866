//! Keeps connections from one survey to the next, since handshakes would be most of a survey's cost.

use std::collections::BTreeMap;
use std::sync::Mutex;

use rollcage_core::history::MachineName;

/// By machine. One that fails is not put back: it would back off, and hide the machine's return.
pub struct Clients<T>(Mutex<BTreeMap<MachineName, T>>);

impl<T> Clients<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn take(&self, machine: &str) -> Option<T> {
        self.0.lock().expect("no holder panics").remove(machine)
    }

    pub fn put_back(&self, machine: &str, client: T) {
        self.0.lock().expect("no holder panics").insert(machine.into(), client);
    }
}
