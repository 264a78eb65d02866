//! Runs scenarios: one from its start to its verdict, campaigns of many, and searches for failures.
//!
//! This crate is internal to Rollcage and has no stable API.

pub mod campaign;
mod console;
pub mod explore;
mod failure;
mod layout;
mod output;
pub mod own_log;
mod portable;
mod run;
pub mod saved;
mod selection;
mod shell;

pub use console::Console;
pub use failure::Failure;
pub use output::OutputFolder;
pub use run::{Options, PauseOn, build_image_set, build_images};
pub use selection::{BuiltIn, Filters, Selected, select};
pub use shell::shell_line;
