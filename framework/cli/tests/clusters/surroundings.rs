use std::process::Command;

use rollcage_engine::Engine;
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;

use crate::binary::{Folder, Ran, Running};
use crate::{HISTORY, RUN, clean, things_of_runs, with_scenario};

const PLAIN: &str = "rollout: {force: true}";
const JOINING: &str = r#""event":"learner-added""#;

/// Runs a script, in which `"$@"` runs the scenario, in a new namespace of this kind.
fn unshared(folder: &Folder, kind: &str, script: &str) -> Command {
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", kind, "sh", "-c", script, "sh", env!("CARGO_BIN_EXE_rollcage")]).args(RUN);
    command.current_dir(folder.path("."));
    command
}

fn without_route(folder: &Folder) -> Command {
    unshared(folder, "--net", r#"ip link set lo up && exec "$@""#)
}

#[track_caller]
fn assert_blames_no_cluster(folder: &Folder, out: &str, code: i32, cause: &str) {
    let printed = folder.run(&["judge", out]).expect(code);
    assert!(printed.contains(cause) && !printed.contains("BROKEN"), "{printed}");
}

#[test]
#[ignore = "needs an engine: ./dev test --all"]
fn a_host_with_no_route_and_a_dead_proxy_sees_a_fault_and_lends_its_workload_the_cluster() {
    let folder = with_scenario(
        "rollout: {force: true}
faults: [{when: {event: node-ready}, inject: {vip: {mode: blackhole}}, until: 4s}]
workload: {command: [kubectl, get, --raw, /version]}",
    );
    let dead_proxy = ["HTTP_PROXY", "HTTPS_PROXY", "https_proxy", "ALL_PROXY"].map(|name| (name, "http://127.0.0.1:1"));
    let printed =
        Ran(without_route(&folder).envs(dead_proxy).env("DOCKER_CONTEXT", "absent").output().unwrap()).expect(0);
    assert!(printed.contains("go through a relay") && printed.contains("(blackhole) is proved"), "{printed}");
    assert!(folder.read("out/s/logs/workload/workload.log").contains("gitVersion"));
}

#[tokio::test]
#[ignore = "needs an engine: ./dev test --all"]
async fn a_relay_that_dies_or_hangs_is_a_failure_of_the_environment() {
    let (engine, others) = (Engine::connect().await.unwrap(), things_of_runs().await);
    for hangs in [false, true] {
        let folder = with_scenario(PLAIN);
        let run = Running::start(&mut without_route(&folder));
        folder.await_text(HISTORY, JOINING).await;
        let containers = engine.running("io.rollcage.run").await.unwrap();
        let relays = Vec::from_iter(containers.keys().filter(|name| name.ends_with("-relay")));
        let [relay] = relays[..] else { panic!("{relays:?} cannot be told apart") };
        if hangs { engine.named(relay).pause().await } else { engine.named(relay).kill().await }.unwrap();
        assert_eq!((run.end(), things_of_runs().await), (Some(3), others));
        assert_blames_no_cluster(&folder, "out", 3, "the relay to the containers has failed");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs an engine: ./dev test --all"]
async fn an_engine_that_goes_away_is_a_failure_of_the_environment() {
    let (folder, others) = (with_scenario(PLAIN), things_of_runs().await);
    let socket = UnixListener::bind(folder.path("engine")).unwrap();
    let forwarding = tokio::spawn(async move {
        let mut connections = JoinSet::new();
        while let Ok((mut client, _)) = socket.accept().await {
            let mut engine =
                UnixStream::connect(Engine::connect().await.unwrap().host().strip_prefix("unix://").unwrap())
                    .await
                    .unwrap();
            connections.spawn(async move { tokio::io::copy_bidirectional(&mut client, &mut engine).await });
        }
    });
    let run = Running::start(
        folder.on_engine(&RUN).env("DOCKER_HOST", format!("unix://{}", folder.path("engine").display())),
    );
    folder.await_text(HISTORY, JOINING).await;
    forwarding.abort();

    assert_eq!(run.end(), Some(3));
    assert_blames_no_cluster(&folder, "out", 3, "the engine has stopped answering");
    assert!(folder.read("out/junit.xml").contains("<error") && clean(&folder).contains("Removed run"));
    assert_eq!(things_of_runs().await, others);
}

#[tokio::test]
#[ignore = "needs an engine: ./dev test --all"]
async fn a_full_disk_ends_the_run_and_what_was_written_opens() {
    let (folder, others) = (with_scenario(PLAIN), things_of_runs().await);
    let script =
        r#"mkdir out && mount -t tmpfs -o size=48k none out && "$@"; status=$?; cp -r out saved; exit $status"#;
    let printed = Ran(unshared(&folder, "--mount", script).output().unwrap()).expect(3);
    assert!(printed.contains("cannot write the history: No space left on device"), "{printed}");
    assert_blames_no_cluster(&folder, "saved", 4, "the history has no end");
    assert_eq!(things_of_runs().await, others);
}
