//! The one address through which clients reach the control plane.

mod lease;
mod proxy;
mod vip;

use anyhow::Result;
use include_dir::Dir;
use rollcage_core::scenario::{self, Scenario};
use rollcage_images::ImageSet;

use crate::machine::Machine;
use crate::network::Network;

pub use lease::Lease;
pub use proxy::Proxy;
pub use vip::Vip;

#[derive(Clone)]
pub enum Endpoint {
    Vip(Vip),
    Proxy(Proxy),
    Lease(Lease),
    /// That of an attached cluster, which is only looked at.
    Theirs,
}

impl Endpoint {
    pub async fn start(scenario: &Scenario, fixtures: &Dir<'_>, network: &Network, images: &ImageSet) -> Result<Self> {
        let subnet = network.subnet;
        Ok(match scenario.cluster.endpoint {
            _ if network.existing.is_some() => Self::Theirs,
            scenario::Endpoint::Lease => {
                let own = serde_saphyr::from_str(crate::plants::manifest(fixtures, "lease")?)?;
                Self::Lease(Lease::new(subnet.endpoint(), scenario.endpoint_pod().unwrap_or(own)))
            }
            scenario::Endpoint::Vip => Self::Vip(Vip { subnet }),
            scenario::Endpoint::Proxy if crate::kind_names::has_balancer(&scenario.cluster) => {
                Self::Proxy(Proxy::kinds(network)?)
            }
            scenario::Endpoint::Proxy => Self::Proxy(Proxy::start(network, images).await?),
        })
    }

    pub fn kind(&self) -> scenario::Endpoint {
        match self {
            Self::Vip(_) => scenario::Endpoint::Vip,
            Self::Proxy(_) | Self::Theirs => scenario::Endpoint::Proxy,
            Self::Lease(_) => scenario::Endpoint::Lease,
        }
    }

    /// Lets the machine take traffic whenever its API server is ready.
    pub async fn attach(&self, machine: &Machine) -> Result<()> {
        match self {
            Self::Vip(vip) => vip.attach(machine).await,
            Self::Lease(lease) => lease.attach(machine).await,
            Self::Proxy(proxy) => proxy.attach(machine.address).await,
            Self::Theirs => Ok(()),
        }
    }

    /// Stops or starts the machine's agent, if the address floats.
    pub(crate) async fn let_bid(&self, machine: &Machine, may_bid: bool) -> Result<()> {
        match self {
            Self::Vip(_) => {
                let verb = if may_bid { "start" } else { "stop" };
                machine.container.sh(r#"systemctl "$@""#, &[verb, Vip::AGENT]).await.map(drop)
            }
            Self::Lease(lease) if may_bid => lease.attach(machine).await,
            Self::Lease(lease) => lease.withdraw(machine).await,
            Self::Proxy(_) | Self::Theirs => Ok(()),
        }
    }

    /// Keeps traffic from the machine for good. Fails if it still gets some.
    pub async fn withdraw(&self, machine: &Machine) -> Result<()> {
        match self {
            Self::Vip(vip) => vip.withdraw(machine).await,
            Self::Lease(lease) => lease.withdraw(machine).await,
            Self::Proxy(proxy) => proxy.withdraw(machine.address).await,
            Self::Theirs => anyhow::bail!("the load balancer of an attached cluster is left alone"),
        }
    }
}
