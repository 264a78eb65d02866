//! `junit.xml`: one test case for each scenario.

use junit_report::{Duration, ReportBuilder, TestCaseBuilder, TestSuiteBuilder};
use rollcage_judge::{Status, Verdict};

use crate::{details, printable};

pub fn junit(verdicts: &[Verdict]) -> Vec<u8> {
    let cases = verdicts.iter().map(|verdict| {
        let (name, time) = (printable(&verdict.label()), Duration::seconds_f64(verdict.seconds));
        let (kind, message) = (verdict.outcome.name(), printable(&verdict.summary));
        // junit-report writes these into CDATA as they are.
        let grounds = details(verdict).replace("]]>", "]]]]><![CDATA[>");
        let mut case = match verdict.status {
            Status::Passed => TestCaseBuilder::success(&name, time),
            Status::Failed => TestCaseBuilder::failure(&name, time, kind, &message),
            Status::Inconclusive | Status::Error => TestCaseBuilder::error(&name, time, kind, &message),
        };
        if verdict.passed { case.set_system_out(&grounds) } else { case.set_trace(&grounds) }
            .set_classname("rollcage")
            .build()
    });
    let report =
        ReportBuilder::new().add_testsuite(TestSuiteBuilder::new("rollcage").add_testcases(cases).build()).build();
    let mut xml = Vec::new();
    report.write_xml(&mut xml).expect("writing to memory cannot fail");
    xml
}
