//! One file for each command.

pub mod clean;
pub mod doctor;
pub mod image;
pub mod judge;
pub mod list;
pub mod machine;
pub mod run;
pub mod validate;
