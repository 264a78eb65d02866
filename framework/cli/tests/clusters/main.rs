//! The binary on real clusters, for what no scenario can expect of itself. `./dev test --all` runs these.

#[path = "../binary/mod.rs"]
mod binary;
mod interruptions;
mod pauses;
mod secrets;
mod snapshots;
mod surroundings;
mod sweeps;

use rollcage_engine::Engine;

use binary::{Folder, Ran};

const RUN: [&str; 4] = ["run", "s.yaml", "--out", "out"];
const HISTORY: &str = "out/s/history.jsonl";

/// A folder with `s.yaml`, a scenario of one control plane.
fn with_scenario(rest: &str) -> Folder {
    let (folder, cluster) = (Folder::new(), "cluster: {version: 1.33.4, controlPlanes: 1}");
    folder.write("s.yaml", format!("apiVersion: rollcage/v1\nkind: Scenario\nname: s\n{cluster}\n{rest}"));
    folder
}

fn clean(folder: &Folder) -> String {
    Ran(folder.on_engine(&["clean"]).output().unwrap()).expect(0)
}

/// How many containers and networks the engine holds for runs.
async fn things_of_runs() -> usize {
    Engine::connect().await.unwrap().labels_of_all_with("io.rollcage.run").await.unwrap().len()
}
