//! The versions of Kubernetes and its companions: three numbers, and an alpha, a beta or a release candidate.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::text::Text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Text", into = "String")]
pub struct Version {
    pub major: u16,
    pub minor: u16,
    pub patch: u16,
    maturity: Maturity,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Maturity {
    Alpha(u16),
    Beta(u16),
    Candidate(u16),
    Final,
}

impl Version {
    pub const fn new(major: u16, minor: u16, patch: u16) -> Self {
        Self { major, minor, patch, maturity: Maturity::Final }
    }

    /// Finds the version in a program's own words, such as `Kubernetes v1.34.3-dirty`.
    pub fn find_in(text: &str) -> Option<Self> {
        let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c));
        words.find_map(|word| {
            Self::of(&semver::Version::parse(word.trim_start_matches(|c: char| !c.is_ascii_digit())).ok()?)
        })
    }

    /// The release that a pre-release leads to.
    pub fn finished(self) -> Self {
        Self { maturity: Maturity::Final, ..self }
    }

    /// Whatever else a build has added to the version is left out.
    fn of(full: &semver::Version) -> Option<Self> {
        let mut parts = full.pre.split(['.', '-']);
        let maturity = match (parts.next(), parts.next().and_then(|number| number.parse().ok())) {
            (Some("alpha"), Some(number)) => Maturity::Alpha(number),
            (Some("beta"), Some(number)) => Maturity::Beta(number),
            (Some("rc"), Some(number)) => Maturity::Candidate(number),
            _ => Maturity::Final,
        };
        let [major, minor, patch] = [full.major, full.minor, full.patch].map(|number| u16::try_from(number).ok());
        Some(Self { major: major?, minor: minor?, patch: patch?, maturity })
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bare = text.strip_prefix('v').unwrap_or(text);
        let found = semver::Version::parse(bare).ok().as_ref().and_then(Self::of);
        found
            .filter(|version| version.to_string() == bare)
            .ok_or_else(|| format!("`{text}` is not a full version; write three numbers, as in 1.34.3 or 1.38.0-rc.0"))
    }
}

impl TryFrom<Text> for Version {
    type Error = String;

    fn try_from(Text(text): Text) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)?;
        match self.maturity {
            Maturity::Alpha(number) => write!(f, "-alpha.{number}"),
            Maturity::Beta(number) => write!(f, "-beta.{number}"),
            Maturity::Candidate(number) => write!(f, "-rc.{number}"),
            Maturity::Final => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pre_releases_are_read_written_and_come_before_their_release() {
        let texts = ["1.37.3", "1.38.0-alpha.2", "1.38.0-beta.0", "1.38.0-rc.0", "1.38.0-rc.10", "1.38.0"];
        let versions = texts.map(|text| text.parse::<Version>().unwrap());
        assert!(versions.is_sorted_by(|earlier, later| earlier < later));
        assert_eq!(versions.map(String::from), texts);
        for text in ["1.38", "1.38.0-rc", "1.38.0-mine", "1.38.0+build", "1.70000.0"] {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_version_is_found_among_other_words() {
        for (words, version) in [
            ("Kubernetes v1.34.3-dirty", "1.34.3"),
            ("v1.38.0-rc.0.15+0a1b2c3", "1.38.0-rc.0"),
            ("example.com:5000/etcd:3.6.5-0", "3.6.5"),
            ("kind version 0.33.0", "0.33.0"),
        ] {
            assert_eq!(Version::find_in(words), version.parse().ok(), "{words}");
        }
    }
}
