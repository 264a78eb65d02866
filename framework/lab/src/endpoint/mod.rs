//! The one address through which clients reach the control plane.

mod proxy;
mod vip;

use anyhow::Result;
use rollcage_core::scenario;

pub use proxy::Proxy;
pub use vip::Vip;

use crate::engine::Engine;
use crate::images::ImageSet;
use crate::machines::Machine;
use crate::runs::Run;
use crate::subnet::Subnet;

pub const API_PORT: u16 = 6443;

#[derive(Clone)]
pub enum Endpoint {
    Vip(Vip),
    Proxy(Proxy),
}

impl Endpoint {
    pub async fn start(
        kind: scenario::Endpoint,
        engine: &Engine,
        run: &Run,
        subnet: Subnet,
        images: &ImageSet,
    ) -> Result<Self> {
        Ok(match kind {
            scenario::Endpoint::Vip => Self::Vip(Vip { subnet }),
            scenario::Endpoint::Proxy => Self::Proxy(Proxy::start(engine, run, subnet, images).await?),
        })
    }

    pub fn kind(&self) -> scenario::Endpoint {
        match self {
            Self::Vip(_) => scenario::Endpoint::Vip,
            Self::Proxy(_) => scenario::Endpoint::Proxy,
        }
    }

    /// Lets the machine take traffic whenever its API server is ready.
    pub async fn attach(&self, machine: &Machine) -> Result<()> {
        match self {
            Self::Vip(vip) => vip.attach(machine).await,
            Self::Proxy(proxy) => proxy.attach(machine.address).await,
        }
    }

    /// Keeps traffic from the machine for good. Fails if it still gets some.
    pub async fn withdraw(&self, machine: &Machine) -> Result<()> {
        match self {
            Self::Vip(vip) => vip.withdraw(machine).await,
            Self::Proxy(proxy) => proxy.withdraw(machine.address).await,
        }
    }
}
