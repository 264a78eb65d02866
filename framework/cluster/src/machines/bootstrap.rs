//! What cloud-init would do on a new machine: write files, then run commands.

use std::sync::Arc;

use anyhow::Result;
use rollcage_core::history::Fact;
use rollcage_core::scenario::CloudInit;
use rollcage_engine::Archive;
use tokio::task::JoinHandle;

use super::MachineService;
use crate::machine::{Bootstrap, BootstrapState, Machine, PRE_KUBEADM_HOOKS};

impl MachineService {
    /// Starts the bootstrap, which goes on whatever becomes of the caller.
    pub fn bootstrap(self: &Arc<Self>, machine: &Machine, bootstrap: Bootstrap) -> JoinHandle<Result<()>> {
        self.update(&machine.name, |machine| machine.bootstrap = BootstrapState::Running);
        let (service, machine) = (self.clone(), machine.clone());
        tokio::spawn(async move {
            let outcome = service.check_engine(&machine, service.run_bootstrap(&machine, bootstrap).await).await;
            let state = match &outcome {
                Ok(()) => BootstrapState::Done,
                Err(error) => BootstrapState::Failed(format!("{error:#}")),
            };
            service.update(&machine.name, |machine| machine.bootstrap = state);
            service.bootstrap_ended.notify_waiters();
            outcome
        })
    }

    /// Returns once no bootstrap runs on the machine, whoever began it.
    pub async fn await_bootstrap(&self, name: &str) -> Result<BootstrapState> {
        loop {
            let ended = self.bootstrap_ended.notified();
            match self.get(name)?.bootstrap {
                BootstrapState::Running => ended.await,
                state => return Ok(state),
            }
        }
    }

    async fn run_bootstrap(&self, machine: &Machine, bootstrap: Bootstrap) -> Result<()> {
        let mut files = Archive::default();
        for (path, content) in bootstrap.files {
            files.add(path, 0o600, content);
        }
        machine.container.upload("/", files).await?;

        let hooks = machine.container.sh("run-parts --list \"$1\"", &[PRE_KUBEADM_HOOKS]).await?;
        let mut outcome = Ok(());
        for command in hooks.lines().map(String::from).chain(bootstrap.commands) {
            outcome = self.run_command(machine, command).await;
            if outcome.is_err() && bootstrap.on_failure == CloudInit::Stop {
                break;
            }
        }
        outcome
    }

    async fn run_command(&self, machine: &Machine, command: String) -> Result<()> {
        // Output goes to a file and not to a pipe, which a command's background children would keep open.
        let script = r#"
            log=/var/log/rollcage/bootstrap.log
            printf '+ %s\n' "$1" >>$log
            start=$(wc -c <$log)
            sh -c "$1" >>$log 2>&1 && exit
            status=$?
            tail -c +$((start + 1)) $log | grep -v -e '^To see the stack trace' -e 'If you know what you are doing' -e '^$' |
              tail -n 2 | cut -c -400 >&2
            exit $status"#;
        let outcome = machine.container.sh_unbounded(script, &[&command]).await;
        let error = outcome.as_ref().err().map(|error| format!("{error:#}"));
        // A command that dies with its machine has not failed by itself.
        if error.is_some() {
            self.quiesce().await;
        }
        if self.get(&machine.name).is_ok() {
            self.recorder.record(Fact::Command { machine: machine.name.clone(), command: command.clone(), error });
        }
        outcome.map(drop).map_err(|error| error.context(format!("`{command}`")))
    }
}
