//! `webhooks`: cuts a machine's API server off from the admission webhook.

use anyhow::{Result, bail};
use async_trait::async_trait;
use rollcage_cluster::access::Connections;
use rollcage_cluster::explain;
use rollcage_cluster::machine::Machine;
use rollcage_cluster::plants::call_webhook;
use rollcage_core::scenario::Program;

use crate::fault::Fault;
use crate::firewall::{self, Packets};
use crate::injector::Injector;

pub struct WebhooksFault;

#[async_trait]
impl Fault for WebhooksFault {
    async fn arm(&self, injector: &Injector, machine: &Machine) -> Result<()> {
        if !machine.has(Program::ApiServer) {
            return Ok(());
        }
        let calls = format!("ip daddr {}", injector.cluster.subnet.webhook_service());
        let (act, undo) = Packets { inbound: &[], outbound: &[calls] }.drop(injector, &machine.container);
        injector.strike(machine, act, undo).await?;

        // A new machine's calls fail for a while by themselves, so the rule must be seen to have a part in it.
        let (dropped, name) = (firewall::dropped(injector, &machine.container), machine.name.clone());
        let client = injector.cluster.access.api(machine.address, Connections::New)?;
        injector.confirm_later(async move {
            dropped.await?;
            match call_webhook(&client).await {
                Ok(()) => bail!("the call got through"),
                Err(error) => Ok(format!("a request to {name} got: {}", explain(&error))),
            }
        });
        Ok(())
    }
}
