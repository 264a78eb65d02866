//! What a run has left beside its verdict, and the links to it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rollcage_core::time::Millis;

use crate::differences::Differences;
use crate::timeline::Timeline;

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const MOST_LEADING: usize = 3;

pub struct Evidence {
    pub timeline: Timeline,
    pub differences: Differences,
    /// In a form that sorts by time.
    pub started: Option<String>,
    /// Of Kubernetes, from and to.
    pub versions: [String; 2],
    /// From the page's folder to the run's.
    pub folder: String,
    /// From the run's folder, in order. The page links no others, so that no link is dead.
    pub files: Vec<String>,
    pub command: Option<String>,
    /// For each violation, what the logs say around its moment, with the most telling first.
    pub excerpts: Vec<Vec<Excerpt>>,
}

pub struct Excerpt {
    /// From the run's folder.
    pub file: String,
    /// Whether the finding is about it, so that it is shown before the others.
    pub is_subject: bool,
    pub lines: Vec<(Millis, String)>,
}

impl Evidence {
    pub(crate) fn link(&self, file: &str) -> String {
        let slash = if self.folder.is_empty() { "" } else { "/" };
        format!("./{}", utf8_percent_encode(&format!("{}{slash}{file}", self.folder), IN_PATH))
    }

    /// The excerpts of a finding that are shown at once, and the others.
    pub(crate) fn quotes(&self, finding: usize) -> (&[Excerpt], &[Excerpt]) {
        let all = self.excerpts.get(finding).map_or(&[][..], Vec::as_slice);
        all.split_at(all.iter().take(MOST_LEADING).take_while(|excerpt| excerpt.is_subject).count())
    }

    /// Those that a reader wants first.
    pub(crate) fn main_files(&self) -> impl Iterator<Item = &String> {
        let is_main = |file: &&String| {
            !file.starts_with("logs/") || *file == "logs/tool/tool.log" || file.starts_with("logs/cluster/")
        };
        self.files.iter().filter(is_main)
    }

    /// By folder, each file's name and path.
    pub(crate) fn logs(&self) -> Vec<(&str, Vec<(&str, &str)>)> {
        let logs = self.files.iter().filter(|file| file.starts_with("logs/"));
        let logs = Vec::from_iter(logs.filter_map(|file| Some((file.rsplit_once('/')?, file.as_str()))));
        let folders = logs.chunk_by(|((a, _), _), ((b, _), _)| a == b);
        folders.map(|files| (files[0].0.0, files.iter().map(|((_, name), path)| (*name, *path)).collect())).collect()
    }
}
