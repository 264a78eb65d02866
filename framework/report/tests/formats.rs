use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rollcage_core::scenario::Invariant;
use rollcage_judge::{CheckResult, CheckState, FaultResult, Judge, Status, Verdict};
use rollcage_report::{details, html, junit, markdown, printable};

fn verdict(status: Status, text: &str) -> Verdict {
    let scenario =
        "{apiVersion: rollcage/v1, kind: Scenario, name: test, cluster: {version: 1.33.4}, rollout: {force: true}}";
    let empty = Judge::new(&rollcage_core::history::Header::new(
        rollcage_core::scenario::load("test", scenario, &[]).unwrap(),
        String::new(),
    ))
    .verdict();
    Verdict { status, passed: status == Status::Passed, summary: text.into(), doubts: vec![text.into()], ..empty }
}

#[test]
fn only_a_failed_expectation_is_a_failure() {
    let verdicts =
        [Status::Passed, Status::Failed, Status::Inconclusive, Status::Error].map(|status| verdict(status, "why"));
    let xml = String::from_utf8(junit(&verdicts)).unwrap();
    let document = roxmltree::Document::parse(&xml).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    let children: Vec<_> = cases.map(|case| case.first_element_child().unwrap().tag_name().name().to_owned()).collect();
    assert_eq!(children, ["system-out", "failure", "error", "error"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_stays_text(text in r#"(\]\]>|[<>&"'\x00\x1b\r\u{ffff}]|\PC){0,20}"#, passed: bool) {
        let status = if passed { Status::Passed } else { Status::Failed };
        let xml = String::from_utf8(junit(&[verdict(status, &text)])).unwrap();
        let document = roxmltree::Document::parse(&xml).unwrap();
        let case = document.descendants().find(|node| node.has_tag_name("testcase")).unwrap();
        let body = case.first_element_child().unwrap();
        let doubt = format!("doubt      {}\n", printable(&text));
        prop_assert!(body.text().unwrap().ends_with(&doubt), "{}", xml);
        prop_assert_eq!(body.attribute("message").map(String::from), (!passed).then(|| printable(&text)));
    }

    #[test]
    fn text_adds_no_markup_to_the_page_or_the_summary(text in r#"(</p>|\[a\]\(b\)|[<>&"'|`*\\\n\x1b]|\PC){0,20}"#) {
        let [plain, odd] = ["", &text].map(|text| [verdict(Status::Failed, text)]);
        let tags = |verdicts: &[Verdict]| html(verdicts, &[None], None).matches(['<', '>', '"', '\x1b']).count();
        prop_assert_eq!(tags(&odd), tags(&plain));
        let marks = |verdicts: &[Verdict]| {
            let mut is_escaped = false;
            let is_mark = |c: &char| !std::mem::replace(&mut is_escaped, false) && { is_escaped = *c == '\\'; "<[|`*\n".contains(*c) };
            markdown(verdicts, None).chars().filter(is_mark).count()
        };
        prop_assert_eq!(marks(&odd), marks(&plain));
    }
}

/// These are the rules of `junit-10.xsd`, which Jenkins' xUnit plugin enforces, for the elements that Rollcage writes.
#[test]
fn junit_has_the_attributes_that_the_schema_requires_and_none_that_it_lacks() {
    let xml = String::from_utf8(junit(&[Status::Passed, Status::Failed, Status::Error].map(|it| verdict(it, "why"))));
    let document = roxmltree::Document::parse(xml.as_ref().unwrap()).unwrap();
    for element in document.descendants().filter(|node| node.is_element()) {
        let (parent, required, optional) = match element.tag_name().name() {
            "testsuites" => ("", "", "name time tests failures errors"),
            "testsuite" => ("testsuites", "name tests failures errors", "time skipped timestamp hostname id package"),
            "testcase" => ("testsuite", "name", "time classname"),
            "failure" | "error" => ("testcase", "", "type message"),
            "system-out" => ("testcase", "", ""),
            other => panic!("{other} is not in the schema"),
        };
        assert_eq!(element.parent().unwrap().tag_name().name(), parent);
        assert!(required.split_whitespace().all(|name| element.has_attribute(name)), "{element:?}");
        let is_known = |name| required.split(' ').chain(optional.split(' ')).any(|known| known == name);
        assert!(element.attributes().all(|attribute| is_known(attribute.name())), "{element:?}");
    }
}

#[test]
fn junits_times_have_at_most_three_decimals_as_the_schema_demands() {
    let verdicts = [0.1, 0.2, 1234.567].map(|seconds| Verdict { seconds, ..verdict(Status::Passed, "") });
    let xml = String::from_utf8(junit(&verdicts)).unwrap();
    let document = roxmltree::Document::parse(&xml).unwrap();
    let times = Vec::from_iter(document.descendants().filter_map(|node| node.attribute("time")));
    assert_eq!(times, ["1234.867", "0.1", "0.2", "1234.567"]);
}

#[test]
fn a_fault_that_failed_at_its_victim_is_told_from_one_that_never_fired() {
    let text = |struck: &[&str]| {
        let fault = FaultResult {
            kind: "process",
            description: "process (kill etcd)".into(),
            fired: false,
            confirmed: false,
            held: false,
            healed: false,
            struck: struck.iter().map(|name| name.to_string()).collect(),
            proof: None,
        };
        let checks = vec![CheckResult { invariant: Invariant::Quorum, state: CheckState::Held, reason: None }];
        details(&Verdict { faults: vec![fault], checks, ..verdict(Status::Inconclusive, "why") })
    };
    assert!(text(&[]).contains("process (kill etcd): never fired"));
    assert!(text(&["cp1"]).contains("process (kill etcd): could not be put in place"));
}
