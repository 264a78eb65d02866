//! Faults, and the schedule that fires them on events, proves them and undoes them.
//!
//! This crate is internal to Rollcage and has no stable API.

mod bad_config;
mod firewall;
mod image_pull;
mod injector;
mod leader_flap;
mod schedule;
mod targets;
mod vip;

use anyhow::Result;
use async_trait::async_trait;
use rollcage_core::history::{Fact, World};
use rollcage_core::scenario::Injection;
use rollcage_lab::machines::Machine;

use injector::Injector;
pub use schedule::Schedule;

/// One kind of fault. It acts only through the [`Injector`], which knows how to undo each act.
#[async_trait]
trait Fault: Send + Sync {
    /// Puts the fault in place on one target. A held rollout goes on when this returns.
    async fn arm(&self, injector: &Injector, machine: &Machine) -> Result<()>;

    /// Runs beside the rollout once the fault is armed, and returns when the fault is over.
    async fn sustain(&self, injector: &Injector) -> Result<()> {
        injector.ended().await;
        Ok(())
    }

    /// Says how an observed fact proves the fault's effect, if it does.
    fn proof(&self, injector: &Injector, fact: &Fact, world: &World) -> Option<String>;
}

fn build(injection: &Injection) -> Box<dyn Fault> {
    match injection {
        Injection::EtcdLeaderFlap(spec) => Box::new(leader_flap::LeaderFlapFault::new(*spec)),
        Injection::Vip(spec) => Box::new(vip::VipFault(*spec)),
        Injection::ImagePull(spec) => Box::new(image_pull::ImagePullFault(*spec)),
        Injection::BadConfig(spec) => Box::new(bad_config::BadConfigFault(spec.clone())),
    }
}
