//! Scenarios and the history: the vocabulary that every other part of Rollcage shares.
//!
//! Nothing here does I/O or is async. This crate is internal to Rollcage and has no stable API.

#[macro_use]
mod names;

pub mod cluster_api;
mod formats;
pub mod history;
pub mod kind_config;
pub mod kubeadm_config;
pub mod machine;
mod machine_name;
pub mod release;
pub mod scenario;
pub mod secrets;
mod text;
pub mod time;
mod version;
mod yaml;

pub use formats::check_format;
