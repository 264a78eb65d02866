//! `summary.md`, for a CI job's page.

use rollcage_judge::Verdict;

use crate::grid::{Grid, grids};
use crate::{Comparison, overall, printable};

/// Any ASCII punctuation can be escaped, and these can start markup, a link, a mention or an emoji.
fn plain(text: &str) -> String {
    let escape = |c: char| match c {
        '\n' | '\t' => " ".into(),
        c if "\\`*_[]<>|&~#!@:$".contains(c) => format!("\\{c}"),
        c => c.to_string(),
    };
    printable(text).chars().map(escape).collect()
}

fn table(head: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let rule = vec!["---".to_owned(); head.len()];
    [head, rule].into_iter().chain(rows).map(|cells| format!("| {} |\n", cells.join(" | "))).collect()
}

fn status(verdict: &Verdict) -> String {
    if verdict.passed { "passed".into() } else { format!("**{}**", verdict.status.name().to_uppercase()) }
}

fn grid(Grid { name, row_axes, columns, rows }: &Grid<'_>) -> String {
    let rows = rows.iter().map(|row| {
        let cells = row.cells.iter().map(|cell| cell.map(status).unwrap_or_default());
        row.labels.iter().map(|label| plain(label)).chain(cells).collect()
    });
    format!("### {}\n\n{}", plain(name), table(row_axes.iter().chain(columns).map(|word| plain(word)).collect(), rows))
}

pub fn markdown(verdicts: &[Verdict], comparison: Option<&Comparison>) -> String {
    let (worst, counts) = overall(verdicts);
    let mut parts = vec![format!("## Rollcage: {}\n\n{counts}\n", worst.name().to_uppercase())];
    parts.extend(grids(verdicts).iter().map(grid));
    if let Some(comparison) = comparison {
        let items = comparison.worse.iter().map(|(name, text)| format!("- {}: {}\n", plain(name), plain(text)));
        parts.push(format!("### {}\n\n{}", comparison.headline(), items.collect::<String>()));
    }
    // A grid says all that there is to say of a cell that passed.
    let mut listed: Vec<_> = verdicts.iter().filter(|verdict| !verdict.passed || verdict.cell.is_none()).collect();
    listed.sort_by_key(|verdict| std::cmp::Reverse(verdict.status));
    if !listed.is_empty() {
        let row = |verdict: &Verdict| {
            vec![plain(&verdict.label()), status(verdict), format!("{:.0}s", verdict.seconds), plain(&verdict.summary)]
        };
        parts.push(table(["Scenario", "Result", "Time", "Why"].map(String::from).into(), listed.into_iter().map(row)));
    }
    parts.join("\n")
}
