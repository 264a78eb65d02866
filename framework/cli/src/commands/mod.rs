//! One file for each command.

pub mod clean;
pub mod describe;
pub mod doctor;
pub mod image;
pub mod init;
pub mod judge;
pub mod list;
pub mod machine;
pub mod report;
pub mod run;
pub mod shrink;
pub mod sweep;
pub mod validate;
