//! `matrix`.

use rollcage_core::scenario::{self, Endpoint, ExpectedOutcome, Scenario};

const HEAD: &str = "apiVersion: rollcage/v1
kind: Scenario
name: m
cluster: {version: 1.33.4}
rollout: {to: {version: 1.34.3}}
matrix:
";
const AXES: &str = "  path:
    old: {cluster.version: 1.32.3, rollout.to.version: 1.33.4}
    new: {}
  cluster.endpoint: [vip, proxy, lease]
";

fn load(matrix: &str, overrides: &[&str]) -> Result<Vec<Scenario>, String> {
    let overrides: Vec<_> = overrides.iter().map(|text| text.parse().unwrap()).collect();
    let loaded = scenario::load_all("m.yaml", &format!("{HEAD}{matrix}"), &overrides, &|_| Err("".into()), &|_| None);
    loaded.map_err(|problems| problems.iter().map(|problem| format!("{problem}\n")).collect())
}

#[test]
fn axes_are_crossed_less_the_exclusions_and_a_cell_can_expect_its_own() {
    let tail = "  exclude: [{path: old, cluster.endpoint: [proxy, lease]}]
  include: [{cluster.endpoint: vip, expect: {outcome: halt}}]";
    let cells = load(&format!("{AXES}{tail}"), &["cluster.workers=1"]).unwrap();
    let seen = cells.iter().map(|s| (&*s.name, s.cluster.version.minor, s.cluster.endpoint, s.expected_outcome()));
    let expected = [
        ("m-old-vip", 32, Endpoint::Vip, ExpectedOutcome::Halt),
        ("m-new-vip", 33, Endpoint::Vip, ExpectedOutcome::Halt),
        ("m-new-proxy", 33, Endpoint::Proxy, ExpectedOutcome::Complete),
        ("m-new-lease", 33, Endpoint::Lease, ExpectedOutcome::Complete),
    ];
    assert_eq!(Vec::from_iter(seen), expected);
    assert!(cells.iter().all(|cell| cell.cluster.workers == 1 && !cell.to_yaml().contains("matrix")));
    assert_eq!(&*load(AXES, &["matrix=null"]).unwrap()[0].name, "m");
}

#[test]
fn a_mistake_is_told_once_at_its_line_with_its_cells() {
    assert_eq!(
        load(&format!("{AXES}  cluster.controlPlanes:\n    - 3\n    - 4\n"), &[]).unwrap_err(),
        "m.yaml:13:7: cluster.controlPlanes: a cluster has 1, 3 or 5 control planes (in the cell m-old-vip-4 and 5 more)\n"
    );
    assert!(load("  cluster.endpiont: [vip]", &[]).unwrap_err().contains("did you mean `endpoint`"));
}

#[test]
fn a_matrix_that_would_not_test_what_it_says_is_refused() {
    let wide = format!("  cluster.workers: {:?}", Vec::from_iter(0..50));
    for (tail, cause) in [
        ("  exclude: [{cluster.endpoint: vpi}]", "matrix.exclude.0: this matches no cell"),
        ("  exclude: [{cluster.endpiont: vip}]", "this is not an axis"),
        ("  exclude: [{}]", "every cell is excluded"),
        ("  include: [{path: older, expect: {}}]", "matrix.include.0: this matches no cell"),
        ("  include: [{path: old}]", "this sets nothing"),
        ("  cluster.workers: []", "expected a list of values"),
        (&wide, "more than 256 cells"),
    ] {
        let problems = load(&format!("{AXES}{tail}"), &[]).expect_err(tail);
        assert!(problems.contains(cause), "{problems}");
    }
    assert!(load(AXES, &["cluster.version=1.33.4"]).unwrap_err().contains("would overwrite this axis"));
}
