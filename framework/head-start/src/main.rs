//! Builds the demo's images for `./dev demo`. It needs no Kubernetes client, and so can be compiled before `rollcage`.

use anyhow::{Result, anyhow, bail};
use include_dir::{Dir, include_dir};
use rollcage_engine::StopSignals;
use rollcage_images::{Cache, ImageSet, Needs};

const DEMO: &str = include_str!("../../../suites/demo/demo.yaml");
static FIXTURES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../fixtures");

#[tokio::main]
async fn main() -> Result<()> {
    let demo = rollcage_core::scenario::load("demo", DEMO, &[]).map_err(|problems| anyhow!("{}", problems[0]))?;
    let (cache, needs) = (Cache::open()?, Needs { releases: demo.releases(), ..Needs::default() });
    let mut signals = StopSignals::catch()?;
    // The tools have process groups of their own, and end only when the build is dropped.
    tokio::select! {
        built = ImageSet::build(&cache, &FIXTURES, &needs, &|text| eprintln!("{text}")) => built.map(drop),
        () = signals.next() => bail!("interrupted"),
    }
}
