//! A run's addresses: one /20 out of 10.213.0.0/16.
//!
//! Pod addresses lie inside it because an internal Docker network drops packets for any other subnet.

use std::net::Ipv4Addr;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Subnet {
    third_octet: u8,
}

impl Subnet {
    /// How many machines can exist at once.
    const MACHINES: u8 = 32;
    const FIRST_MACHINE: u8 = 10;

    pub fn pool() -> impl Iterator<Item = Self> {
        (0..=u8::MAX).step_by(16).map(|third_octet| Self { third_octet })
    }

    fn host(self, number: u8) -> Ipv4Addr {
        Ipv4Addr::new(10, 213, self.third_octet, number)
    }

    pub fn cidr(self) -> String {
        format!("{}/20", self.host(0))
    }

    pub fn registry(self) -> Ipv4Addr {
        self.host(2)
    }

    /// The API server that holds Cluster API's objects.
    pub fn management(self) -> Ipv4Addr {
        self.host(3)
    }

    pub fn managers(self) -> Ipv4Addr {
        self.host(4)
    }

    /// The VIP, or the proxy.
    pub fn endpoint(self) -> Ipv4Addr {
        self.host(100)
    }

    pub fn machines(self) -> impl Iterator<Item = Ipv4Addr> {
        (0..Self::MACHINES).map(move |slot| self.host(Self::FIRST_MACHINE + slot))
    }

    pub fn pods(self) -> String {
        format!("10.213.{}.0/21", self.third_octet + 8)
    }

    /// The block of pod addresses that goes with a machine's address.
    pub fn pods_of(self, machine: Ipv4Addr) -> String {
        let slot = machine.octets()[3] - Self::FIRST_MACHINE;
        format!("10.213.{}.{}/26", self.third_octet + 8 + slot / 4, slot % 4 * 64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pod_blocks_are_distinct_and_stay_inside_the_subnet() {
        let last = Subnet::pool().last().unwrap();
        let blocks: std::collections::BTreeSet<_> = last.machines().map(|machine| last.pods_of(machine)).collect();
        assert_eq!((last.cidr().as_str(), last.pods().as_str()), ("10.213.240.0/20", "10.213.248.0/21"));
        assert_eq!(blocks.len(), 32);
        assert_eq!(blocks.first().unwrap(), "10.213.248.0/26");
        assert_eq!(last.pods_of(last.machines().last().unwrap()), "10.213.255.192/26");
    }
}
