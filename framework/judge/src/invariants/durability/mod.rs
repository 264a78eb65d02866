//! `durability`: nothing that was written is lost, to a reader, to a watcher or on one of etcd's members.

mod register;
mod watch;

use rollcage_core::history::Task;

use super::tasks::Tasks;
use super::{Check, Parts};

pub fn check() -> Box<dyn Check> {
    let members = Tasks::new(&[(Task::EtcdData, "etcd's members did not agree on their data, or had an alarm")]);
    Box::new(Parts(vec![Box::<register::Registers>::default(), Box::<watch::Watch>::default(), Box::new(members)]))
}
