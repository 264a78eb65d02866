//! Verdicts and histories as text, JSON and JUnit.
//!
//! This crate is internal to Rollcage and has no stable API.

mod junit;
mod narration;
mod plan;
mod text;

use rollcage_judge::Verdict;

pub use junit::junit;
pub use narration::{Line, narrate};
pub use plan::plan;
pub use text::{details, headline, printable};

pub const RESULT_FORMAT_VERSION: u32 = 1;

/// The content of `result.json`.
pub fn result_json(verdicts: &[Verdict]) -> String {
    format!("{:#}\n", serde_json::json!({"formatVersion": RESULT_FORMAT_VERSION, "scenarios": verdicts}))
}
