//! `machine`: destroys, restarts or freezes a whole machine.

use anyhow::Result;
use async_trait::async_trait;
use rollcage_cluster::machine::Machine;
use rollcage_core::scenario::MachineAction;

use crate::fault::Fault;
use crate::injector::Injector;
use crate::undo::Undo;

pub struct MachineFault(pub MachineAction);

#[async_trait]
impl Fault for MachineFault {
    async fn arm(&self, injector: &Injector, machine: &Machine) -> Result<()> {
        let (machines, action) = (&injector.cluster.machines, self.0);
        let act = async {
            let (state, wanted) = match action {
                MachineAction::Restart => (machines.restart(machine).await?, "exited"),
                MachineAction::Destroy => {
                    machines.lose(&machine.name).await?;
                    (machine.container.state().await?, "gone")
                }
                MachineAction::Pause => {
                    machine.container.pause().await?;
                    (machine.container.state().await?, "paused")
                }
            };
            if state == wanted {
                injector.confirm(format!("the engine showed {} as {state}", machine.name));
            }
            Ok(())
        };
        let unpause =
            (action == MachineAction::Pause).then(|| Undo::Unpause { container: machine.container.name().into() });
        injector.strike(machine, act, unpause.into_iter().chain([Undo::await_etcd(&machine.name)]).collect()).await
    }

    async fn sustain(&self, injector: &Injector) -> Result<()> {
        // A destruction spreads to later machines for as long as it lasts, and has nothing to undo.
        if self.0 != MachineAction::Restart {
            injector.ended().await;
        }
        Ok(())
    }
}
