//! Refuses checks and commands that could not run, or could never fail.

use super::Review;
use crate::scenario::checks::{HttpCheck, Moment};
use crate::scenario::expect::Invariant;
use crate::time::Period;

const MOST_CHECKS: usize = 100;

impl Review<'_> {
    pub(super) fn checks(&mut self) {
        let checks = &self.scenario.checks;
        self.require(checks.len() <= MOST_CHECKS, "checks", format!("at most {MOST_CHECKS}"));
        let can_break = checks.iter().any(|check| check.at != [Moment::Before]);
        let is_expected = self.scenario.expect.violation.contains(&Invariant::Checks);
        self.require(can_break || !is_expected, "expect.violation", "no check is made during the rollout or after it");
        for (index, check) in checks.iter().enumerate().take(MOST_CHECKS) {
            let path = |field: &str| format!("checks.{index}.{field}");
            let is_name = !check.name.trim().is_empty() && !check.name.contains(char::is_control);
            self.require(is_name, path("name"), "give a name, on one line");
            let is_first = checks[..index].iter().all(|earlier| earlier.name != check.name);
            self.require(is_first, path("name"), "an earlier check has this name");
            let is_one = check.http.is_some() == check.command.is_empty();
            self.require(is_one, format!("checks.{index}"), "give exactly one of `http` and `command`");
            self.require(!check.at.is_empty(), path("at"), "give `before`, `throughout`, `end`, or a list of them");
            let lasts = check.at.contains(&Moment::Throughout);
            self.require(lasts || check.max_outage.is_none(), path("maxOutage"), "this goes with `at: throughout`");
            self.require(check.timeout() >= Period::from_secs(1), path("timeout"), "must be at least 1s");
            check.http.iter().for_each(|http| self.request(&path("http"), http));
        }
    }

    fn request(&mut self, path: &str, http: &HttpCheck) {
        let is_label = |word: &str| !word.is_empty() && word.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'));
        let (namespace, name) = http.namespace_and_name();
        self.require(
            is_label(namespace) && is_label(name),
            format!("{path}.service"),
            "give NAMESPACE/NAME, as in shop/web",
        );
        self.require(http.port > 0, format!("{path}.port"), "ports count from 1");
        let is_path = http.path.starts_with('/') && http.path.chars().all(|c| c.is_ascii_graphic());
        self.require(is_path, format!("{path}.path"), "give it as a URL has it, as in /healthz");
    }

    pub(super) fn setup(&mut self) {
        for (index, words) in self.scenario.cluster.setup.iter().enumerate() {
            let rule = "give the program and its arguments, as in [helm, install, shop, ./chart]";
            self.require(
                words.first().is_some_and(|program| !program.is_empty()),
                format!("cluster.setup.{index}"),
                rule,
            );
        }
    }
}
