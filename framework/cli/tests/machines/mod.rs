//! A run's network, registry and machine service, for tests that have no runner around them.

use std::path::Path;
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use rollcage_cluster::machines::MachineService;
use rollcage_cluster::network::Network;
use rollcage_core::history::Header;
use rollcage_core::scenario::Scenario;
use rollcage_engine::{Engine, Runs};
use rollcage_images::registry::Registry;
use rollcage_images::{Cache, ImageSet, Needs};
use rollcage_recorder::Recorder;

pub static FIXTURES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/fixtures");

pub async fn start(scenario: &Scenario, needs: &Needs, folder: &Path) -> (Arc<MachineService>, Registry) {
    let images = ImageSet::build(&Cache::open().unwrap(), &FIXTURES, needs, &|_| {}).await.unwrap();
    let recorder = Recorder::create(&folder.join("history"), &Header::new(scenario.clone(), String::new())).unwrap();
    let (engine, run) = (Engine::connect().await.unwrap(), Runs::open(folder).unwrap().begin().unwrap());
    images.load(&engine).await.unwrap();
    let network = Network::create(engine, run.into(), scenario, &images, &recorder).await.unwrap();
    let registry = Registry::start(&network.engine, &network.run, network.subnet.registry(), &images).await.unwrap();
    let machines = MachineService::start(network, images.into(), scenario, &FIXTURES, None, recorder, folder.into());
    (machines.await.unwrap(), registry)
}

/// Runs a test, and removes the run's containers however it ends.
pub async fn removing_after(machines: &MachineService, test: impl Future<Output = ()> + Send + 'static) {
    let outcome = tokio::spawn(test).await;
    machines.quiesce().await;
    machines.network.engine.remove_all_with(&machines.network.run.selector()).await.unwrap();
    outcome.unwrap();
}
