//! What must hold for any text that is given to one of Rollcage's parsers. Each function panics where it does not.
//!
//! This crate is internal to Rollcage and has no stable API.

use rollcage_core::cluster_api::{Manifest, instance_data};
use rollcage_core::history::{self};
use rollcage_core::kind_config::KindConfig;
use rollcage_core::release::Version;
use rollcage_core::scenario::{self, Override, Size, Text};
use rollcage_core::secrets::redact;
use rollcage_core::time::Period;
use rollcage_report::{Differences, Earlier, Evidence, Timeline};

const PLAIN: &str =
    "{apiVersion: rollcage/v1, kind: Scenario, name: s, cluster: {version: 1.33.4}, rollout: {force: true}}";

/// Gives the text to every parser. Those that it is not meant for refuse it at once.
pub fn parse(text: &str) {
    scenario(text, &[]);
    if let Ok(change) = text.parse::<Override>() {
        scenario(PLAIN, &[change]);
    }
    values(text);
    files_of_other_tools(text);
    saved_run(text);
}

/// A scenario is refused with a place, or else can be planned, and means the same once it is written back.
fn scenario(text: &str, changes: &[Override]) {
    match scenario::load_all("s.yaml", text, changes, &|_| Err("no such file".into()), &|_| None) {
        Err(problems) => assert!(!problems.is_empty() && problems.iter().all(|it| it.place.starts_with("s.yaml"))),
        Ok(cells) => {
            for loaded in cells.into_iter().take(3) {
                rollcage_report::plan(&loaded, &[], &[]);
                let written = loaded.to_yaml();
                assert_eq!(scenario::load("s.yaml", &written, &[]), Ok(scenario::Scenario { cell: None, ..loaded }));
            }
        }
    }
}

fn values(text: &str) {
    fn survives_printing<T: TryFrom<Text> + Into<String> + Copy + PartialEq>(text: &str) -> bool {
        let read = |text: String| T::try_from(Text(text)).ok();
        read(text.into()).is_none_or(|value| read(value.into()) == Some(value))
    }
    assert!(survives_printing::<Version>(text) && survives_printing::<Period>(text) && survives_printing::<Size>(text));
    assert!(!redact(&format!("{text} abcdef.0123456789abcdef ")).ends_with("0123456789abcdef "));
}

fn files_of_other_tools(text: &str) {
    assert!(KindConfig::read(text).err().is_none_or(|causes| !causes.is_empty()));
    let set_if_even = |name: &str| name.len().is_multiple_of(2).then(|| "value".into());
    assert!(Manifest::read(text, &set_if_even).err().is_none_or(|cause| !cause.is_empty()));
    assert!(instance_data::check(text).is_ok() || text.contains('{'));
}

/// A history is refused at a line, or else is judged and reported, and never passes without its end.
pub fn saved_run(text: &str) {
    assert!(Earlier::read(text).is_err() || text.contains('['));
    let (header, verdict) = match rollcage_judge::judge(text.as_bytes()) {
        Ok(judged) => judged,
        Err(cause) => return assert!(cause.starts_with(|c: char| c.is_ascii_digit()), "{cause}"),
    };
    assert!(!verdict.passed || text.contains(r#""finished""#));
    let (mut timeline, mut differences) = (Timeline::new(header.scenario), Differences::default());
    for record in history::read(text.as_bytes()).expect("it was judged").1.flatten() {
        timeline.observe(&record);
        differences.observe(&record);
    }
    let (started, versions, folder, files, command, excerpts) = Default::default();
    let evidence = Evidence { timeline, differences, started, versions, folder, files, command, excerpts };
    let verdicts = [verdict];
    rollcage_report::html(&verdicts, &[Some(evidence)], None);
    rollcage_report::junit(&verdicts);
    assert!(Earlier::read(&rollcage_report::result_json(&verdicts)).is_ok());
}
