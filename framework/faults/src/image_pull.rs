//! `imagePull`: the registry refuses or delays a machine's pulls.

use anyhow::Result;
use async_trait::async_trait;
use rollcage_cluster::machine::Machine;
use rollcage_core::history::{Fact, World};
use rollcage_core::release::{Image, ImageSource};
use rollcage_core::scenario::{ImagePull, PullError};
use rollcage_core::time::seconds;
use rollcage_images::registry::PullRule;

use crate::fault::Fault;
use crate::injector::Injector;
use crate::undo::{Script, Undo};

/// An image that came with the machine would never be pulled.
const EVICT: &str = r#"grep -s "/$1:" /etc/rollcage/preloaded | xargs -r ctr --namespace k8s.io images remove"#;

pub struct ImagePullFault(pub ImagePull);

#[async_trait]
impl Fault for ImagePullFault {
    async fn arm(&self, injector: &Injector, machine: &Machine) -> Result<()> {
        let rule = PullRule { fault: injector.index, client: machine.address, effect: self.0 };
        let mut undo = vec![Undo::AllowPulls(rule)];
        // The kubelet's back-off reaches five minutes, and would outlast the fault into the recovery.
        if self.0.error != PullError::Slow {
            undo.push(Undo::RunAfterRollout(Script::new(&machine.container, "systemctl try-restart kubelet", &[])));
        }
        let act = async {
            injector.levers.registry.add(&rule).await?;
            if matches!(machine.spec.release.source, ImageSource::NodeImage(_)) && machine.has_booted {
                machine.container.sh(EVICT, &[self.0.image.map_or(".*", Image::name)]).await?;
            }
            Ok(())
        };
        injector.strike(machine, act, undo).await
    }

    fn proof(&self, injector: &Injector, fact: &Fact, _: &World) -> Option<String> {
        let Fact::Pull(pull) = fact else { return None };
        let request = format!("{}'s pull of {}:{}", pull.machine, pull.image, pull.tag);
        let (happened, effect) = match self.0.error {
            PullError::Slow => {
                (pull.millis >= self.0.delay().millis() * 9 / 10, format!("waited {}", seconds(pull.millis)))
            }
            _ => (pull.status >= 400, format!("got status {}", pull.status)),
        };
        (happened && pull.fault == Some(injector.index)).then(|| format!("{request} {effect}"))
    }
}
