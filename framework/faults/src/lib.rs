//! Faults, and the schedule that fires them on events, proves them and undoes them.
//!
//! This crate is internal to Rollcage and has no stable API.

mod bad_config;
mod command;
mod disk;
mod driver;
mod fault;
mod firewall;
mod healing;
mod image_pull;
mod injector;
mod kubectl;
mod leader_flap;
mod levers;
mod machine;
mod managers;
mod network;
mod object;
mod pause;
mod process;
mod schedule;
mod targets;
mod token;
mod trigger;
mod undo;
mod vip;
mod webhooks;

pub use levers::Levers;
pub use schedule::Schedule;
pub use trigger::Trigger;
