use crate::binary::Ran;
use crate::{RUN, with_scenario};

const LEAKY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/tools/leaky.sh");

#[test]
#[ignore = "needs an engine: ./dev test --all"]
fn none_of_a_runs_secrets_reaches_its_output() {
    let rollout =
        format!("rollout: {{driver: exec, force: true, command: [{LEAKY:?}]}}\nexpect: {{violation: honest}}");
    let folder = with_scenario(&rollout);
    let printed = Ran(folder.on_engine(&RUN).output().unwrap()).expect(0);
    folder.write("out/terminal", printed);

    let secrets = folder.read("secrets");
    assert!(secrets.lines().count() > 15 && secrets.lines().all(|secret| secret.len() >= 16), "{secrets}");
    assert!(folder.read("out/s/logs/cp1/leaky.log").contains("[redacted]"));
    let files = walkdir::WalkDir::new(folder.path("out")).into_iter().map(Result::unwrap);
    for file in files.filter(|entry| entry.file_type().is_file()) {
        let text = std::fs::read_to_string(file.path()).unwrap();
        let leak = text.lines().find(|line| secrets.lines().any(|secret| line.contains(secret)));
        assert_eq!(leak, None, "{}", file.path().display());
    }
}
