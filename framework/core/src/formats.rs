//! The version that each of Rollcage's own files starts with.

use serde_json::Value;

/// Refuses a file of any format but the one that this release reads.
pub fn check_format(found: impl Into<Value>, readable: u32) -> Result<(), String> {
    match found.into() {
        found if found == readable => Ok(()),
        found => Err(format!("this is format {found}, and this Rollcage reads format {readable}")),
    }
}
