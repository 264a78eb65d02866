use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rollcage_judge::{Judge, Status, Verdict};
use rollcage_report::{html, junit, markdown, printable};

fn verdict(status: Status, text: &str) -> Verdict {
    let scenario =
        "{apiVersion: rollcage/v1, kind: Scenario, name: test, cluster: {version: 1.33.4}, rollout: {force: true}}";
    let empty = Judge::new(rollcage_core::scenario::load("test", scenario, &[]).unwrap()).verdict();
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
