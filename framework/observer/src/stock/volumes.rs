//! Whether the data of a PersistentVolume that lies on a machine's own disk is still on some machine.
//!
//! An application changes its files all the time, so a mark is left among them, which moves when they are moved.

use std::path::Path;

use anyhow::Result;
use rollcage_cluster::machine::Machine;
use rollcage_cluster::objects::text;
use rollcage_core::history::Settings;
use rollcage_engine::journal::{Journal, Phase, Step};

use super::objects::Listing;

const LEAVE_MARK: &str = r#"[ ! -d "$1" ] || touch "$1/rollcage-mark" 2>/dev/null || :"#;
const FIND_MARK: &str = r#"[ ! -e "$1/rollcage-mark" ] || echo found"#;
const OF_THE_HOST: [&str; 3] = ["/proc", "/sys", "/dev"];

pub async fn at_machine(machine: &Machine, listing: &Listing, journal: &Journal, is_first: bool) -> Result<Settings> {
    // What the host has mounted into a machine outlives it, and is not Rollcage's to write to.
    let (binds, mut found) = (machine.container.binds().await?, Settings::new());
    let shared = Vec::from_iter(binds.iter().filter_map(|bind| bind.split(':').nth(1)).chain(OF_THE_HOST));
    for volume in listing.all("persistentvolumes").iter().filter(|volume| volume["status"]["phase"] == "Bound") {
        let path = volume["spec"]["hostPath"]["path"].as_str().or(volume["spec"]["local"]["path"].as_str());
        let Some(path) = path else { continue };
        let real = machine.container.sh(r#"realpath --canonicalize-missing -- "$1""#, &[path]).await?;
        if shared.iter().any(|folder| Path::new(real.trim_end()).starts_with(folder)) {
            continue;
        }
        if is_first {
            journal.note(
                Phase::Files,
                machine.container.name(),
                Step::script(r#"rm -f "$1/rollcage-mark""#, &[path]),
            )?;
            machine.container.sh(LEAVE_MARK, &[path]).await?;
        }
        if !machine.container.sh(FIND_MARK, &[path]).await?.is_empty() {
            found.insert(format!("volumes/{}", text(&volume["metadata"]["name"])), "on a machine".into());
        }
    }
    Ok(found)
}
