//! `process`: stops, kills or pauses one program on a machine.

use anyhow::Result;
use async_trait::async_trait;
use rollcage_cluster::machine::Machine;
use rollcage_core::scenario::{ProcessAction, Program};

use crate::fault::Fault;
use crate::injector::Injector;
use crate::undo::Undo;

/// Scripts get the program's name as `$1`. Each act returns only once the process is in the state that it is after.
const PRELUDE: &str = r#"
    pattern="^([^ ]*/)?$1( |\$)" manifest=/etc/kubernetes/manifests/$1.yaml aside=/etc/kubernetes/$1.stopped
    state() { ps -o state= -p "$pid" || :; }
    await_death() { while state | grep -q '[^Z]'; do sleep 0.05; done; }
"#;
/// The oldest, since a child that it has just forked looks the same.
const FIND: &str = r#"pid=$(pgrep -o -f "$pattern") || { echo "$1 is not running" >&2; exit 1; }"#;

pub struct ProcessFault(pub Program, pub ProcessAction);

#[async_trait]
impl Fault for ProcessFault {
    async fn arm(&self, injector: &Injector, machine: &Machine) -> Result<()> {
        let Self(program, action) = *self;
        let (act, undo, state) = match action {
            ProcessAction::Kill => ("kill -KILL $pid; await_death", "", "dead"),
            ProcessAction::Pause => (
                r#"kill -STOP $pid; until [ "$(state)" = T ]; do sleep 0.05; done"#,
                r#"pkill -CONT -f "$pattern" || :"#,
                "paused",
            ),
            // A graceful stop can outlast the fault, as an API server's does while it has watchers.
            ProcessAction::Stop if program.is_static_pod() && machine.has(Program::Kubelet) => (
                r#"mv "$manifest" "$aside"; kill -KILL $pid; await_death"#,
                r#"[ ! -e "$aside" ] || mv "$aside" "$manifest""#,
                "stopped",
            ),
            ProcessAction::Stop => {
                (r#"systemctl stop "$1"; await_death"#, r#"systemctl start --no-block "$1""#, "stopped")
            }
        };
        let (container, args) = (&machine.container, [program.name()]);
        let undo = vec![Undo::script(container, &format!("{PRELUDE}{undo}"), &args), Undo::await_etcd(&machine.name)];
        injector.strike(machine, injector.script(container, &format!("{PRELUDE}{FIND}\n{act}"), &args), undo).await?;
        injector.confirm(format!("{program} on {} was seen {state}", machine.name));
        Ok(())
    }

    async fn sustain(&self, injector: &Injector) -> Result<()> {
        if self.1 != ProcessAction::Kill {
            injector.ended().await;
        }
        Ok(())
    }
}
