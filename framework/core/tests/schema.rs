//! The JSON Schema, against a validator that is not ours.

use serde_json::Value;

fn validator() -> impl Fn(&str) -> Result<(), String> {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:scenario", rollcage_core::scenario::schema()).unwrap();
    let index = compiler.compile("urn:scenario", &mut schemas).unwrap();
    move |text| {
        let file: Value = serde_saphyr::from_str(text).unwrap();
        schemas.validate(&file, index).map_err(|error| format!("{error:#}"))
    }
}

#[test]
fn every_built_in_scenario_fits() {
    let suites = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../suites")).unwrap();
    let files = suites.flat_map(|suite| suite.unwrap().path().read_dir().unwrap()).map(|file| file.unwrap().path());
    let (files, check) = (Vec::from_iter(files.filter(|file| file.is_file())), validator());
    assert!(files.len() > 50);
    for file in files {
        assert_eq!(check(&std::fs::read_to_string(&file).unwrap()), Ok(()), "{}", file.display());
    }
}

#[test]
fn a_mistake_in_a_field_does_not_fit() {
    let (sound, check) = (include_str!("../../../fixtures/init.yaml"), validator());
    assert_eq!(check(sound), Ok(()));
    for (right, wrong) in [
        ("controlPlanes", "controlPlane"),
        ("  version: 1.33.4\n", ""),
        ("1.34.3", "1.34"),
        ("mode: stall", "mode: stal"),
        ("every: 6s", "every: 6"),
        ("target: new-nodes", "target: new"),
        ("until: halted", "until: {event: never}"),
    ] {
        assert!(sound.contains(right) && check(&sound.replace(right, wrong)).is_err(), "{wrong}");
    }
}
