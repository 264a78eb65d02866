//! Names that the scenario format reserves for features that Rollcage does not have yet.

/// Whether `name` is reserved as a field or value under `parent`, the last named segment of its path.
pub fn is_reserved(parent: &str, name: &str) -> bool {
    (parent, name) == ("", "matrix")
}
