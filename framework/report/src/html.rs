//! `index.html`: one file with no script, so that it works offline and inside CI servers' viewers.

use askama::Template;
use rollcage_core::time::clock;
use rollcage_judge::Verdict;

use crate::evidence::Evidence;
use crate::grid::{Grid, grids};
use crate::overview::{Overview, versions};
use crate::text::grounds;
use crate::{Comparison, printable};

#[derive(Template)]
#[template(path = "index.html")]
struct Page<'a> {
    overview: Overview,
    grids: Vec<Grid<'a>>,
    comparison: Option<&'a Comparison>,
    /// The worst first.
    runs: Vec<(&'a Verdict, Option<&'a Evidence>)>,
    /// Of any one run.
    most_findings: usize,
}

/// `evidence` goes with `verdicts`, and a run that never began has none.
pub fn html(verdicts: &[Verdict], evidence: &[Option<Evidence>], comparison: Option<&Comparison>) -> String {
    let mut runs: Vec<_> = verdicts.iter().zip(evidence.iter().map(Option::as_ref)).collect();
    runs.sort_by_key(|(verdict, _)| std::cmp::Reverse(verdict.status));
    let most_findings = verdicts.iter().map(|verdict| verdict.violations.len()).max().unwrap_or(0);
    let overview = Overview::of(verdicts, evidence, comparison);
    let page = Page { overview, grids: grids(verdicts), comparison, runs, most_findings };
    printable(&page.render().expect("writing to memory cannot fail"))
}
