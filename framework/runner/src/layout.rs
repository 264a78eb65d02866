//! The names in an output folder.

pub const CAMPAIGN: &str = "campaign.json";
pub const REPORTS: [&str; 4] = ["result.json", "junit.xml", "summary.md", "index.html"];
pub const SHRUNK: &str = "shrunk.yaml";
/// A sweep's first run.
pub const NO_FAULT: &str = "no-fault";
/// Where a sweep's run with several faults goes once they have been tried apart.
pub const SPLIT: &str = "split";

pub const HISTORY: &str = "history.jsonl";
pub const SCENARIO: &str = "scenario.yaml";

/// Rollcage's own. It is not under `logs`, where `expect.log` would find the commands that it quotes.
pub const OWN_LOG: &str = "rollcage.log";
