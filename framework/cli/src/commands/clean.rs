//! `rollcage clean`.

use rollcage_lab::engine::Engine;
use rollcage_lab::images::Cache;
use rollcage_lab::runs::Runs;

use crate::exit::{Exit, Outcome};
use crate::output::say;

pub async fn run() -> Outcome {
    let removed = Runs::open(Cache::open()?.root())?.clean(&Engine::connect().await?).await?;
    if removed.is_empty() {
        say("Nothing to remove.");
    }
    removed.iter().for_each(|id| say(&format!("Removed run {id}.")));
    Ok(Exit::AsExpected)
}
