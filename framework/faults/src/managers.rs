//! Kills, stops or pauses Cluster API's managers, which `run-managers` starts again.

use anyhow::Result;
use rollcage_core::history::{DriverState, Fact, Victim};
use rollcage_core::scenario::ProcessAction;
use rollcage_engine::Container;

use crate::injector::Injector;
use crate::undo::Undo;

/// Each fault leaves a file of its own, `$1`, so that two at once do not undo each other.
const STOP: &str = r#"touch "/run/stopped/$1""#;
const KILL: &str = r#"
    for pid in $(pgrep -f '^[a-z]*-manager '); do
      kill -KILL "$pid"
      while [ -e "/proc/$pid" ]; do sleep 0.02; done &
      killed=yes
    done
    wait
    [ "$killed" ] || { echo "no manager runs" >&2; exit 1; }"#;
const PAUSE: &str = r#"
    touch "/run/paused/$1"
    pkill -STOP -f '^[a-z]*-manager '
    while pgrep --runstates R,S,D -f '^[a-z]*-manager ' >/dev/null; do sleep 0.02; done"#;
const UNDO: &str = r#"
    rm -f "/run/stopped/$1" "/run/paused/$1"
    [ -n "$(ls /run/paused)" ] || pkill -CONT -f '^[a-z]*-manager ' || :"#;

pub async fn strike(injector: &Injector, managers: &Container, action: ProcessAction) -> Result<()> {
    let (script, state) = match action {
        ProcessAction::Kill => (KILL.to_owned(), DriverState::Killed),
        ProcessAction::Stop => (format!("{STOP}{KILL}"), DriverState::Killed),
        ProcessAction::Pause => (PAUSE.to_owned(), DriverState::Paused),
    };
    let label = injector.label();
    let undo = vec![Undo::script(managers, UNDO, &[&label]), Undo::NoteDriverRunning];
    injector.strike(Victim::Driver, injector.script(managers, &script, &[&label]), undo).await?;
    // The scripts return only once the processes are in that state.
    injector.cluster.recorder.record(Fact::Driver(state));
    injector.confirm(format!("the managers were {state}"));
    Ok(())
}
