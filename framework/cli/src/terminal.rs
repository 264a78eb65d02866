//! What people read while a command runs.

use std::io::Write;

use rollcage_judge::Verdict;
use rollcage_report::{Repeats, details, headline, overall, printable, repeats};

/// Prints a result. A closed pipe must not stop a run before it cleans up, so errors are dropped.
pub fn say(text: &str) {
    let _ = writeln!(std::io::stdout(), "{}", printable(text));
}

/// Prints progress or an error.
pub fn note(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", printable(text));
}

pub fn say_verdict(verdict: &Verdict) {
    say(&format!("\n{}\n{}", details(verdict), headline(verdict)));
}

/// Repeats the verdicts of several scenarios together.
pub fn say_totals(verdicts: &[Verdict]) {
    if verdicts.len() > 1 {
        say("");
        verdicts.iter().for_each(|verdict| say(&headline(verdict)));
        for Repeats { name, passed, runs } in repeats(verdicts) {
            say(&format!("{name}: {passed} of {runs} runs passed."));
        }
        say(&overall(verdicts).1);
    }
}
