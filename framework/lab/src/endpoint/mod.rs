//! The one address through which clients reach the control plane.

mod lease;
mod proxy;
mod vip;

use anyhow::Result;
use include_dir::Dir;
use rollcage_core::scenario::{self, Scenario};

pub use lease::Lease;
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
    Lease(Lease),
}

impl Endpoint {
    pub async fn start(
        scenario: &Scenario,
        fixtures: &Dir<'_>,
        engine: &Engine,
        run: &Run,
        subnet: Subnet,
        images: &ImageSet,
    ) -> Result<Self> {
        Ok(match scenario.cluster.endpoint {
            scenario::Endpoint::Lease => {
                let own = serde_saphyr::from_str(crate::canaries::manifest(fixtures, "lease")?)?;
                Self::Lease(Lease::new(subnet.endpoint(), scenario.endpoint_pod().unwrap_or(own)))
            }
            scenario::Endpoint::Vip => Self::Vip(Vip { subnet }),
            scenario::Endpoint::Proxy if crate::kind::has_balancer(&scenario.cluster) => {
                Self::Proxy(Proxy::kinds(engine, run, subnet)?)
            }
            scenario::Endpoint::Proxy => Self::Proxy(Proxy::start(engine, run, subnet, images).await?),
        })
    }

    pub fn kind(&self) -> scenario::Endpoint {
        match self {
            Self::Vip(_) => scenario::Endpoint::Vip,
            Self::Proxy(_) => scenario::Endpoint::Proxy,
            Self::Lease(_) => scenario::Endpoint::Lease,
        }
    }

    /// Lets the machine take traffic whenever its API server is ready.
    pub async fn attach(&self, machine: &Machine) -> Result<()> {
        match self {
            Self::Vip(vip) => vip.attach(machine).await,
            Self::Lease(lease) => lease.attach(machine).await,
            Self::Proxy(proxy) => proxy.attach(machine).await,
        }
    }

    /// Keeps traffic from the machine for good. Fails if it still gets some.
    pub async fn withdraw(&self, machine: &Machine) -> Result<()> {
        match self {
            Self::Vip(vip) => vip.withdraw(machine).await,
            Self::Lease(lease) => lease.withdraw(machine).await,
            Self::Proxy(proxy) => proxy.withdraw(machine.address).await,
        }
    }
}
