//! `command`: runs the user's own scripts on a machine.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use rollcage_cluster::machine::Machine;
use rollcage_core::scenario::CommandFault;

use crate::fault::Fault;
use crate::injector::Injector;
use crate::undo::Undo;

/// Output goes to a file and not to a pipe, which a command's background children would keep open.
const LOGGED: &str = r#"
    log=/var/log/rollcage/faults.log
    printf '+ %s\n' "$1" >>$log
    sh -c "$1" >>$log 2>&1 </dev/null || { status=$?; tail -n 1 $log >&2; exit $status; }"#;
const QUIET: &str = r#"sh -c "$1" >/dev/null 2>&1 </dev/null"#;
const POLL: Duration = Duration::from_millis(500);

#[async_trait]
impl Fault for CommandFault {
    async fn arm(&self, injector: &Injector, machine: &Machine) -> Result<()> {
        let (container, script) = (machine.container.clone(), self.proof.clone());
        ensure!(
            container.sh(QUIET, &[&script]).await.is_err(),
            "`proof` holds on {} before `run`, so it proves nothing",
            machine.name
        );
        let act = injector.script(&container, LOGGED, &[&self.run]);
        injector.strike(machine, act, vec![Undo::script(&container, LOGGED, &[&self.undo])]).await?;

        let proof = format!("`{}` held on {}", script.trim(), machine.name);
        if container.sh(QUIET, &[&script]).await.is_ok() {
            injector.confirm(proof);
            return Ok(());
        }
        let later = injector.clone();
        injector.confirm_later(async move {
            loop {
                later.unless_ended(tokio::time::sleep(POLL)).await.context("the fault has ended")?;
                if container.sh(QUIET, &[&script]).await.is_ok() {
                    return Ok(proof);
                }
            }
        });
        Ok(())
    }
}
