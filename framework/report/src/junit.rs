//! `junit.xml`: one test case for each scenario, and one for each of its own checks.

use junit_report::{Duration, ReportBuilder, TestCase, TestCaseBuilder, TestSuiteBuilder};
use rollcage_judge::{CheckState, Status, UserCheckResult, Verdict};

use crate::{details, printable};

pub fn junit(verdicts: &[Verdict]) -> Vec<u8> {
    let cases = verdicts.iter().map(|verdict| {
        let (name, time) = (printable(&verdict.label()), Duration::seconds_f64(verdict.seconds));
        let (kind, message) = (verdict.outcome.name(), printable(&verdict.summary));

        let grounds = character_data(&details(verdict));
        let mut case = match verdict.status {
            Status::Passed => TestCaseBuilder::success(&name, time),
            Status::Failed => TestCaseBuilder::failure(&name, time, kind, &message),
            Status::Inconclusive | Status::Error => TestCaseBuilder::error(&name, time, kind, &message),
        };
        if verdict.passed { case.set_system_out(&grounds) } else { case.set_trace(&grounds) }
            .set_classname("rollcage")
            .build()
    });
    let cases = cases
        .chain(verdicts.iter().flat_map(|verdict| verdict.user_checks.iter().map(|check| case_of(check, verdict))));
    let report =
        ReportBuilder::new().add_testsuite(TestSuiteBuilder::new("rollcage").add_testcases(cases).build()).build();
    let mut xml = Vec::new();
    report.write_xml(&mut xml).expect("writing to memory cannot fail");
    xml
}

fn case_of(check: &UserCheckResult, verdict: &Verdict) -> TestCase {
    let (name, detail) = (printable(&check.name), printable(&check.detail));
    let message = detail.lines().next().unwrap_or_default();
    let mut case = match check.state {
        CheckState::Skipped => TestCaseBuilder::skipped(&name),
        // A reproduction passes by its failing check.
        state if state == CheckState::Held || verdict.passed => TestCaseBuilder::success(&name, Duration::ZERO),
        CheckState::Broken => TestCaseBuilder::failure(&name, Duration::ZERO, "checks", message),
        _ => TestCaseBuilder::error(&name, Duration::ZERO, "undecided", message),
    };
    case.set_trace(&character_data(&detail)).set_classname(&format!("rollcage.{}", printable(&verdict.label()))).build()
}

/// junit-report writes it into CDATA as it is.
fn character_data(text: &str) -> String {
    text.replace("]]>", "]]]]><![CDATA[>")
}
