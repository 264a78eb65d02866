//! Single containers on a real engine. `./dev test` runs these.

mod binary;

use std::sync::Arc;
use std::time::Duration;

use include_dir::{Dir, include_dir};
use rollcage_cluster::subnet::Subnet;
use rollcage_core::history::{Fact, Header};
use rollcage_core::release::{Image, Release, Version};
use rollcage_core::scenario::{ImagePull, PullError};
use rollcage_engine::wait::within;
use rollcage_engine::{Engine, Inotify, Run, Runs};
use rollcage_images::registry::{PullRule, Registry};
use rollcage_images::{Cache, ImageSet, Needs};
use rollcage_recorder::Recorder;
use testcontainers::core::ExecCommand;
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, GenericImage, ImageExt};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use binary::{Folder, Ran};

static FIXTURES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/fixtures");

/// With the etcd that Debian packages, which needs no build.
fn release() -> Release {
    Release { etcd: Some(Version::new(3, 5, 16)), ..Release::packaged(Version::new(1, 34, 3)) }
}

struct Bench {
    engine: Engine,
    images: Arc<ImageSet>,
    runs: Runs,
    _locks: tempfile::TempDir,
}

impl Bench {
    async fn new() -> Self {
        let needs = Needs { releases: vec![release()], ..Needs::default() };
        let images = ImageSet::build(&Cache::open().unwrap(), &FIXTURES, &needs, &|_| {}).await.unwrap();
        let (engine, locks) = (Engine::connect().await.unwrap(), tempfile::tempdir().unwrap());
        images.load(&engine).await.unwrap();
        Self { engine, images: Arc::new(images), runs: Runs::open(locks.path()).unwrap(), _locks: locks }
    }

    async fn begin(&self) -> (Run, Subnet) {
        let run = self.runs.begin().unwrap();
        let ranges = Vec::from_iter(Subnet::pool().map(Subnet::range));
        let taken = self.engine.create_network(&run, &ranges, true).await.unwrap();
        (run, Subnet::pool().find(|subnet| Some(subnet.range()) == taken).unwrap())
    }

    /// An idle container that Rollcage did not start.
    async fn container(&self, image: String, network: &str) -> ContainerAsync<GenericImage> {
        let (name, tag) = image.split_once(':').unwrap();
        GenericImage::new(name, tag).with_cmd(["sleep", "infinity"]).with_network(network).start().await.unwrap()
    }
}

async fn sh(container: &ContainerAsync<GenericImage>, script: &str) -> String {
    let mut ran = container.exec(ExecCommand::new(["sh", "-c", script])).await.unwrap();
    String::from_utf8(ran.stdout_to_vec().await.unwrap()).unwrap().trim().to_owned()
}

#[tokio::test]
#[ignore = "needs an engine: ./dev test"]
async fn the_node_image_holds_the_programs_of_its_release() {
    let bench = Bench::new().await;
    let (run, _) = bench.begin().await;
    let node = bench.container(bench.images.node(&release()).unwrap(), &run.network()).await;
    for command in ["kubeadm version --output short", "kubelet --version"] {
        assert_eq!(Version::find_in(&sh(&node, command).await), Some(release().kubernetes), "{command}");
    }
    assert!(sh(&node, "containerd --version").await.contains("containerd/v2 "));
    let tools = sh(&node, "for tool in kubelet crictl openssl killall; do command -v $tool; done").await;
    assert_eq!((tools.lines().next(), tools.lines().count()), (Some("/usr/bin/kubelet"), 4), "{tools}");
    node.rm().await.unwrap();
    bench.engine.remove_all_with(&run.selector()).await.unwrap();
}

#[tokio::test]
#[ignore = "needs an engine: ./dev test"]
async fn a_container_shows_its_hosts_inotify_limit() {
    let bench = Bench::new().await;
    let run = bench.runs.begin().unwrap();
    let started = bench.engine.start_tethered(&run, &bench.images.tools(), Vec::new(), &[]).await.unwrap();
    let refusal = Inotify::seen_from(&started.container).await.unwrap().check(1 << 32).unwrap_err().to_string();
    let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_instances").unwrap();
    assert!(refusal.starts_with(&format!("max_user_instances is {},", limit.trim())), "{refusal}");
}

#[tokio::test]
#[ignore = "needs an engine: ./dev test"]
async fn the_registry_refuses_one_image_to_one_client_and_logs_it() {
    let bench = Bench::new().await;
    let (run, subnet) = bench.begin().await;
    let registry = Registry::start(&bench.engine, &run, subnet.registry(), &bench.images).await.unwrap();
    let client = bench.container(bench.images.tools(), &run.network()).await;
    let address = sh(&client, "hostname -i").await.parse().unwrap();
    let status = async |image| {
        let url = format!("{}:5000/v2/{image}/manifests/{}", subnet.registry(), bench.images.tag(image, &release()));
        let accept = "Accept: application/vnd.oci.image.manifest.v1+json";
        sh(&client, &format!("curl -so /dev/null -w '%{{http_code}}' -H '{accept}' {url}")).await
    };

    for (error, code) in [(PullError::NotFound, "404"), (PullError::Unavailable, "503"), (PullError::Denied, "403")] {
        let effect = ImagePull { image: Some(Image::Etcd), error, delay: None };
        let rule = PullRule { fault: 7, client: address, effect };
        registry.add(&rule).await.unwrap();
        assert_eq!((status(Image::Etcd).await, status(Image::Scheduler).await), (code.into(), "200".into()));
        registry.remove(&rule).await.unwrap();
        registry.add(&PullRule { client: subnet.endpoint(), ..rule }).await.unwrap();
        assert_eq!(status(Image::Etcd).await, "200");
    }
    let first = within(Duration::from_secs(10), registry.log().next_line()).await.unwrap().unwrap();
    let pull = rollcage_images::registry::parse_pull(&first, |_| Some("client".into())).unwrap();
    assert_eq!((pull.image.as_str(), pull.status, pull.fault), ("etcd", 404, Some(7)));
    client.rm().await.unwrap();
    bench.engine.remove_all_with(&run.selector()).await.unwrap();
}

#[tokio::test]
#[ignore = "needs an engine: ./dev test"]
async fn clean_removes_dead_runs_and_nothing_else() {
    let bench = Bench::new().await;
    let ((alive, _), (dead, subnet)) = (bench.begin().await, bench.begin().await);
    Registry::start(&bench.engine, &dead, subnet.registry(), &bench.images).await.unwrap();
    let stranger = bench.container(bench.images.tools(), &alive.network()).await;
    let (dead_id, dead_selector) = (dead.id.clone(), dead.selector());
    drop(dead);

    assert!(bench.runs.clean(&bench.engine, Some(&alive.id)).await.unwrap().is_empty());
    assert_eq!(bench.runs.clean(&bench.engine, None).await.unwrap(), [dead_id]);
    assert_eq!(bench.engine.labels_of_all_with(&dead_selector).await.unwrap().len(), 0);
    assert_eq!(bench.engine.labels_of_all_with(&alive.selector()).await.unwrap().len(), 1);
    assert_eq!(sh(&stranger, "echo still here").await, "still here");
    stranger.rm().await.unwrap();
    bench.engine.remove_all_with(&alive.selector()).await.unwrap();
}

#[tokio::test]
#[ignore = "needs an engine: ./dev test"]
async fn the_relay_passes_on_what_a_container_does_and_keeps_its_own_trouble_apart() {
    let (bench, folder) = (Bench::new().await, tempfile::tempdir().unwrap());
    let (run, subnet) = bench.begin().await;
    let scenario = rollcage_core::scenario::load("demo", include_str!("../../../suites/demo/demo.yaml"), &[]).unwrap();
    let recorder = Recorder::create(&folder.path().join("history"), &Header::new(scenario, String::new())).unwrap();
    let engine = bench.engine.clone().relayed(&run, subnet.relay(), bench.images.tools(), &recorder).await.unwrap();
    Registry::start(&engine, &run, subnet.registry(), &bench.images).await.unwrap();
    let fetch = async |port| {
        let door = engine.dial(subnet.registry(), port).unwrap();
        assert!(door.ip().is_loopback());
        let (mut stream, mut answer) = (TcpStream::connect(door).await.unwrap(), String::new());
        stream.write_all(b"GET /v2/ HTTP/1.0\r\n\r\n").await.unwrap();
        let _ = stream.read_to_string(&mut answer).await;
        answer
    };

    let answers = futures::future::join_all([5000; 150].map(&fetch)).await;
    assert!(answers.iter().all(|answer| answer.contains(" 200 OK")), "{answers:?}");
    assert_eq!(fetch(1).await, "", "nothing listens there");
    recorder.check().unwrap();

    let (relay, mut records) = (engine.container(&run, "relay"), recorder.subscribe());
    relay.pause().await.unwrap();
    while !matches!(records.recv().await.unwrap().fact, Fact::RelayDelay { millis: 1000.. }) {}
    relay.unpause().await.unwrap();
    assert!(fetch(5000).await.contains(" 200 OK"));

    relay.kill().await.unwrap();
    tokio::select! {
        biased;
        answer = fetch(5000) => panic!("a client saw the relay's end as its server's: {answer:?}"),
        failure = recorder.failed() => assert!(failure.to_string().contains("the relay"), "{failure}"),
    }
    engine.remove_all_with(&run.selector()).await.unwrap();
}

#[test]
#[ignore = "needs an engine: ./dev test"]
fn fail_fast_leaves_the_later_runs_unbegun_and_says_so() {
    let folder = Folder::new();
    for name in ["a", "b"] {
        let cluster = "{version: 1.34.3, etcd: 3.5.16, images: ['example.com/absent:1']}";
        let head = "apiVersion: rollcage/v1, kind: Scenario, rollout: {force: true}";
        folder.write(&format!("{name}.yaml"), format!("{{{head}, name: {name}, cluster: {cluster}}}"));
    }
    let doomed = ["run", "a.yaml", "b.yaml"];
    let run = |flags: &[&str]| Ran(folder.on_engine(&[&doomed, flags].concat()).output().unwrap()).expect(3);
    assert!(run(&["--out", "all"]).contains("0 of 2 passed, 2 could not run."));
    assert!(run(&["--out", "fast", "--fail-fast"]).contains("0 of 2 passed, 1 could not run, 1 proved nothing."));
    assert!(folder.read("fast/junit.xml").contains("it never began"));
}
