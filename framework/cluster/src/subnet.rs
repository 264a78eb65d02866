//! A run's addresses: one /20 out of a pool.
//!
//! Pod addresses lie inside it because an internal Docker network drops packets for any other subnet. With kind or the
//! user's own pod network they lie where the user expects them, and the network is an ordinary one.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use rollcage_core::scenario::Scenario;

pub const API_PORT: u16 = 6443;

/// The second is for hosts that route all of 10.0.0.0/8 elsewhere. It is set aside for tests by RFC 2544.
pub const POOLS: [Ipv4Net; 2] =
    [Ipv4Net::new_assert(Ipv4Addr::new(10, 213, 0, 0), 16), Ipv4Net::new_assert(Ipv4Addr::new(198, 18, 0, 0), 16)];
const KINDS_PODS: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 244, 0, 0), 16);
const KUBEADMS_SERVICES: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 96, 0, 0), 12);
/// The addresses in a machine's block of pod addresses, a /26.
const POD_BLOCK: u32 = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Subnet {
    range: Ipv4Net,
    outside_pods: Option<Ipv4Net>,
    services: Ipv4Net,
    /// In an attached cluster these two are on its own network.
    pub(crate) outside_endpoint: Option<Ipv4Addr>,
    pub(crate) outside_registry: Option<Ipv4Addr>,
}

impl Subnet {
    /// How many machines can exist at once.
    const MACHINES: u32 = 32;
    const FIRST_MACHINE: u32 = 10;

    pub fn pool() -> impl Iterator<Item = Self> {
        let ranges = POOLS.into_iter().flat_map(|pool| pool.subnets(20).expect("a pool is wider than a subnet"));
        ranges.map(|range| Self {
            range,
            outside_pods: None,
            services: KUBEADMS_SERVICES,
            outside_endpoint: None,
            outside_registry: None,
        })
    }

    pub(crate) fn with_first_service(self, address: Ipv4Addr) -> Self {
        Self { services: Ipv4Net::new_assert(address, 28).trunc(), ..self }
    }

    /// The subnets that leave the cluster's own ranges free.
    pub fn pool_for(scenario: &Scenario) -> impl Iterator<Item = Self> + use<> {
        let (cluster, own) = (&scenario.cluster, |kind| scenario.rollout.cluster_api.own.as_ref()?.range(kind));
        let networking = cluster.kind.as_ref().map(|config| config.networking.clone()).unwrap_or_default();
        let range = |text: Option<String>| Some(text?.parse::<Ipv4Net>().ok()?.trunc());
        let is_open = scenario.needs_kind() || cluster.disable_default_cni;
        let outside_pods = is_open.then(|| range(networking.pod_subnet).or(own("pods")).unwrap_or(KINDS_PODS));
        let services = range(networking.service_subnet).or(cluster.kubeadm.services).or(own("services"));
        let services = services.unwrap_or(KUBEADMS_SERVICES);
        let is_free =
            move |subnet: &Self| outside_pods.iter().chain([&services]).all(|range| !range.contains(&subnet.host(0)));
        Self::pool().filter(is_free).map(move |subnet| Self { outside_pods, services, ..subnet })
    }

    pub fn is_internal(self) -> bool {
        self.outside_pods.is_none()
    }

    fn host(self, number: u32) -> Ipv4Addr {
        (self.range.network().to_bits() + number).into()
    }

    pub fn range(self) -> Ipv4Net {
        self.range
    }

    pub fn registry(self) -> Ipv4Addr {
        self.outside_registry.unwrap_or(self.host(2))
    }

    /// The API server that holds Cluster API's objects.
    pub fn management(self) -> Ipv4Addr {
        self.host(3)
    }

    pub fn managers(self) -> Ipv4Addr {
        self.host(4)
    }

    /// kind's load balancer, when it is not the endpoint.
    pub fn idle_balancer(self) -> Ipv4Addr {
        self.host(5)
    }

    pub fn relay(self) -> Ipv4Addr {
        self.host(6)
    }

    /// The container in which kubeadm is asked what it would write.
    pub fn reference(self) -> Ipv4Addr {
        self.host(7)
    }

    /// The extension with which Cluster API updates machines in place.
    pub fn extension(self) -> Ipv4Addr {
        self.host(8)
    }

    /// The VIP, or the proxy.
    pub fn endpoint(self) -> Ipv4Addr {
        self.outside_endpoint.unwrap_or(self.host(100))
    }

    pub fn machines(self) -> impl Iterator<Item = Ipv4Addr> {
        (0..Self::MACHINES).map(move |slot| self.host(Self::FIRST_MACHINE + slot))
    }

    pub fn pods(self) -> Ipv4Net {
        self.outside_pods.unwrap_or(Ipv4Net::new_assert(self.host(8 << 8), 21))
    }

    /// The Service in front of the canary pods.
    pub fn canary_service(self) -> Ipv4Addr {
        (self.services.network().to_bits() + 14).into()
    }

    /// Like the canary's, it lies in the first 16 addresses, which Kubernetes gives out last.
    pub fn webhook_service(self) -> Ipv4Addr {
        (self.services.network().to_bits() + 15).into()
    }

    /// The block of pod addresses that goes with a machine's address.
    pub fn pods_of(self, machine: Ipv4Addr) -> String {
        let slot = machine.to_bits() - self.host(Self::FIRST_MACHINE).to_bits();
        format!("{}/26", Ipv4Addr::from(self.pods().network().to_bits() + slot * POD_BLOCK))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pod_blocks_are_distinct_and_stay_inside_the_subnet() {
        let last = Subnet::pool().last().unwrap();
        let blocks: std::collections::BTreeSet<_> = last.machines().map(|machine| last.pods_of(machine)).collect();
        assert_eq!([last.range().to_string(), last.pods().to_string()], ["198.18.240.0/20", "198.18.248.0/21"]);
        assert_eq!(blocks.len(), 32);
        assert_eq!(blocks.first().unwrap(), "198.18.248.0/26");
        assert_eq!(last.pods_of(last.machines().last().unwrap()), "198.18.255.192/26");
    }
}
