//! Kills, stops or pauses Cluster API's managers, which `run-managers` or their kubelet starts again.

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use rollcage_cluster::management::MANAGER_PATTERN;
use rollcage_core::history::{DriverState, Fact, Victim};
use rollcage_core::scenario::ProcessAction;
use rollcage_engine::Container;

use crate::injector::Injector;
use crate::undo::{Script, Undo};

/// Each fault leaves a file of its own, `$1`, so that two at once do not undo each other. `$2` matches the managers.
const STOP: &str = r#"touch "/run/stopped/$1""#;
const KILL: &str = r#"
    for pid in $(pgrep -f "$2"); do
      kill -KILL "$pid"
      while [ -e "/proc/$pid" ]; do sleep 0.02; done &
      killed=yes
    done
    wait
    [ "$killed" ] || { echo "no manager runs" >&2; exit 1; }"#;
const PAUSE: &str = r#"
    mkdir -p /run/paused
    touch "/run/paused/$1"
    pkill -STOP -f "$2"
    while pgrep --runstates R,S,D -f "$2" >/dev/null; do sleep 0.02; done"#;
const UNDO: &str = r#"
    rm -f "/run/stopped/$1" "/run/paused/$1"
    [ -n "$(ls /run/paused)" ] || pkill -CONT -f "$2" || :"#;

pub async fn strike(injector: &Injector, hosts: &[Container], action: ProcessAction) -> Result<()> {
    ensure!(!hosts.is_empty(), "no manager runs");
    let (script, state) = match action {
        ProcessAction::Kill => (KILL.to_owned(), DriverState::Killed),
        ProcessAction::Stop => (format!("{STOP}{KILL}"), DriverState::Killed),
        ProcessAction::Pause => (PAUSE.to_owned(), DriverState::Paused),
    };
    let label = injector.label();
    let args = [&label, MANAGER_PATTERN];
    let undo =
        hosts.iter().map(|host| Undo::UnlessGone(Script::new(host, UNDO, &args))).chain([Undo::NoteDriverRunning]);
    let act = try_join_all(hosts.iter().map(|host| injector.script(host, &script, &args)));
    injector.strike(Victim::Driver, async { act.await.map(drop) }, undo.collect()).await?;
    // The scripts return only once the processes are in that state.
    injector.cluster.recorder.record(Fact::Driver(state));
    injector.confirm(format!("the managers were {state}"));
    Ok(())
}
