//! Finds the lines that machines logged around the moment of each finding.

use std::path::Path;

use jiff::Timestamp;
use rollcage_core::time::Millis;
use rollcage_judge::Violation;
use rollcage_report::Excerpt;

use super::subject::{Nearness, Rank, Subject};

const WITHIN: Millis = 3000;
const LINES_OF_A_FILE: usize = 6;
const LONGEST_LINE: usize = 300;

type Line<'a> = (Millis, &'a str);

/// The excerpts for one finding.
struct Search<'a> {
    moment: Millis,
    subject: Subject<'a>,
    near: Vec<(Rank, Excerpt)>,
    /// The last words of the subject's logs that were silent at the moment, as that of a dead component is.
    earlier: Vec<(Rank, Excerpt)>,
}

/// One list for each finding, with the logs that it is about first. A line that starts with no time is passed over.
pub fn around(folder: &Path, files: &[String], start: Timestamp, violations: &[Violation]) -> Vec<Vec<Excerpt>> {
    let mut searches = Vec::from_iter(violations.iter().map(|violation| Search {
        moment: violation.at_millis,
        subject: Subject::of(violation, files),
        near: Vec::new(),
        earlier: Vec::new(),
    }));
    for file in files.iter().filter(|file| file.starts_with("logs/") && !violations.is_empty()) {
        let bytes = std::fs::read(folder.join(file)).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let lines = Vec::from_iter(text.lines().filter_map(|line| timed(line, start)));
        searches.iter_mut().for_each(|search| search.read(file, &lines));
    }
    searches.into_iter().map(Search::finish).collect()
}

impl Search<'_> {
    fn read(&mut self, file: &str, lines: &[Line<'_>]) {
        let (rank, moment) = (self.subject.rank(file), self.moment);
        let is_subject = rank.nearness == Nearness::Subject;
        let excerpt = |lines| (rank, Excerpt { file: file.into(), is_subject, lines });
        match nearest(lines, moment, |at| at.abs_diff(moment) <= WITHIN) {
            near if !near.is_empty() => self.near.push(excerpt(near)),
            _ if is_subject => {
                let earlier = nearest(lines, moment, |at| at < moment);
                self.earlier.extend((!earlier.is_empty()).then(|| excerpt(earlier)));
            }
            _ => {}
        }
    }

    fn finish(mut self) -> Vec<Excerpt> {
        // A component has a log for each time that it started, and only the latest matters.
        let last_line = |excerpt: &Excerpt| excerpt.lines.last().map(|(at, _)| *at);
        let earlier =
            self.earlier.into_iter().min_by_key(|(rank, excerpt)| (*rank, std::cmp::Reverse(last_line(excerpt))));
        let missed = earlier.filter(|(rank, _)| self.near.iter().all(|(near, _)| near > rank));
        self.near.extend(missed);
        self.near.sort_by_key(|(rank, _)| *rank);
        // If the machine has no such log, as when its etcd never started, its peers' logs tell the most.
        let best = self.near.first().map(|(rank, _)| rank.nearness.min(Nearness::SameComponent));
        let mark = |(rank, excerpt): (Rank, _)| Excerpt { is_subject: Some(rank.nearness) == best, ..excerpt };
        self.near.into_iter().map(mark).collect()
    }
}

/// In the order of the file.
fn nearest(lines: &[Line<'_>], moment: Millis, counts: impl Fn(Millis) -> bool) -> Vec<(Millis, String)> {
    let mut near = Vec::from_iter(lines.iter().enumerate().filter(|(_, (at, _))| counts(*at)));
    // Of lines that share a time before the moment, the last are the nearest, as at the end of a stack trace.
    near.sort_by_key(|(index, (at, _))| {
        (at.abs_diff(moment), if *at <= moment { lines.len() - index } else { *index })
    });
    near.truncate(LINES_OF_A_FILE);
    near.sort();
    near.into_iter().map(|(_, (at, line))| (*at, shortened(line))).collect()
}

fn shortened(line: &str) -> String {
    match line.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{}… [cut: {} more]", &line[..end], line[end..].chars().count()),
        None => line.into(),
    }
}

fn timed(line: &str, start: Timestamp) -> Option<Line<'_>> {
    let (stamp, rest) = line.split_once(' ')?;
    let at = stamp.parse::<Timestamp>().ok()?.duration_since(start).as_millis().try_into().ok()?;
    Some((at, rest.trim_start_matches("stderr F ").trim_start_matches("stdout F ")))
}
