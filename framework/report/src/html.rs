//! `index.html`: one file with no script, so that it works offline and inside CI servers' viewers.

use askama::Template;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rollcage_core::history::PROBE_TIMEOUT;
use rollcage_core::time::{Millis, SECOND, clock};
use rollcage_judge::{Status, Verdict};

use crate::grid::{Grid, grids};
use crate::text::grounds;
use crate::timeline::{Band, Timeline};
use crate::{Comparison, overall, printable};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
/// Each zoom step is four times the last, and shows ticks that are closer by about as much.
const TICK_SECONDS: [u64; 8] = [1, 5, 15, 60, 300, 900, 3600, 14400];
const LABELS_ACROSS: u64 = 14;

/// What a run has left beside its verdict.
pub struct Evidence {
    pub timeline: Timeline,
    /// From the page's folder to the run's.
    pub folder: String,
    pub command: String,
    /// For each violation, what the logs say around its moment.
    pub excerpts: Vec<Vec<Excerpt>>,
}

pub struct Excerpt {
    /// From the run's folder.
    pub file: String,
    pub lines: Vec<(Millis, String)>,
}

#[derive(Template)]
#[template(path = "index.html")]
struct Page<'a> {
    worst: Status,
    counts: String,
    grids: Vec<Grid<'a>>,
    comparison: Option<&'a Comparison>,
    /// The worst first.
    runs: Vec<(&'a Verdict, Option<&'a Evidence>)>,
}

/// `evidence` goes with `verdicts`, and a run that never began has none.
pub fn html(verdicts: &[Verdict], evidence: &[Option<Evidence>], comparison: Option<&Comparison>) -> String {
    let mut runs: Vec<_> = verdicts.iter().zip(evidence.iter().map(Option::as_ref)).collect();
    runs.sort_by_key(|(verdict, _)| std::cmp::Reverse(verdict.status));
    let (worst, counts) = overall(verdicts);
    let page = Page { worst, counts, grids: grids(verdicts), comparison, runs };
    printable(&page.render().expect("writing to memory cannot fail"))
}

impl Evidence {
    fn link(&self, file: &str) -> String {
        format!("./{}", utf8_percent_encode(&format!("{}/{file}", self.folder), IN_PATH))
    }
}

impl Timeline {
    fn length(&self) -> Millis {
        (self.to - self.from).max(1)
    }

    fn percent(&self, at: Millis) -> f64 {
        100.0 * (at.clamp(self.from, self.to) - self.from) as f64 / self.length() as f64
    }

    fn left(&self, at: Millis) -> String {
        format!("left:{:.3}%", self.percent(at))
    }

    /// Absent for a band that was over before the timeline begins.
    fn extent(&self, band: &Band) -> Option<String> {
        let to = band.to.unwrap_or(self.to);
        (to > self.from)
            .then(|| format!("{};width:{:.3}%", self.left(band.from), self.percent(to) - self.percent(band.from)))
    }

    fn tip(&self, band: &Band) -> String {
        format!("{} to {}: {}", clock(band.from), clock(band.to.unwrap_or(self.to)), band.text)
    }

    /// Each with its label, and the first zoom step that shows it.
    fn ticks(&self) -> Vec<(Millis, String, usize)> {
        let spacing = |zoom: u64| {
            let mut spacings = TICK_SECONDS.iter().map(|seconds| seconds * SECOND);
            spacings.find(|spacing| spacing * LABELS_ACROSS * zoom >= self.length()).unwrap_or(self.length())
        };
        let spacings = [1, 4, 16].map(spacing);
        let moments = (self.from.next_multiple_of(spacings[2])..self.to).step_by(spacings[2] as usize);
        let tick = |at: Millis| {
            let label = format!("{}:{:02}", at / 60_000, at / SECOND % 60);
            (at, label, spacings.iter().position(|spacing| at.is_multiple_of(*spacing)).unwrap_or(2))
        };
        moments.map(tick).collect()
    }

    /// Points in a box of 100 by 100. The scale is logarithmic, from 1 ms to the probes' timeout.
    fn latency_points(&self) -> String {
        let point = |(at, millis): (&Millis, &Millis)| {
            let height = (*millis.max(&1) as f64).log(PROBE_TIMEOUT as f64).min(1.0);
            format!("{:.3},{:.0} ", self.percent(*at), 100.0 - 100.0 * height)
        };
        self.latency.iter().map(point).collect()
    }
}
