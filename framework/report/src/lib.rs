//! Verdicts and histories as text, HTML, Markdown, JSON and JUnit.
//!
//! This crate is internal to Rollcage and has no stable API.

mod baseline;
mod chart;
mod differences;
mod evidence;
mod grid;
mod html;
mod junit;
mod markdown;
mod narration;
mod overview;
mod plan;
mod printable;
mod repeats;
mod result;
mod text;
mod timeline;

pub use baseline::{Comparison, Earlier};
pub use differences::Differences;
pub use evidence::{Evidence, Excerpt};
pub use html::html;
pub use junit::junit;
pub use markdown::markdown;
pub use narration::{Line, narrate};
pub use plan::plan;
pub use printable::{map_strings, printable};
pub use repeats::{Repeats, repeats};
pub use result::{RESULT_FORMAT_VERSION, result_json};
pub use text::{details, headline, overall};
pub use timeline::Timeline;
