//! Which machines exist, and the names and addresses for the next.

use std::collections::{BTreeMap, VecDeque};
use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use rollcage_core::history::MachineName;
use rollcage_core::scenario::Pool;

use crate::machine::{Machine, Template};
use crate::objects::Object;
use crate::subnet::Subnet;

pub(crate) struct Inventory {
    /// Oldest first.
    pub(super) machines: Vec<Machine>,
    made: BTreeMap<Pool, usize>,
    free: VecDeque<Ipv4Addr>,
    pub(super) reuse_addresses: bool,
    templates: BTreeMap<Pool, VecDeque<Template>>,
    /// The machine of each Node that has another name. Fixed at first sight, because addresses get reused.
    renamed: BTreeMap<String, MachineName>,
}

impl Inventory {
    pub(crate) fn new(subnet: Subnet, reuse_addresses: bool) -> Self {
        let free = subnet.machines().collect();
        let (machines, made, templates, renamed) = Default::default();
        Self { machines, made, free, reuse_addresses, templates, renamed }
    }

    pub(super) fn allocate(&mut self, pool: Pool) -> Result<(MachineName, Ipv4Addr)> {
        let address = self.free.pop_front().context("no machine address is free")?;
        Ok((self.next_name(pool), address))
    }

    /// Names the machine of a Node that is there already.
    pub(crate) fn adopt(&mut self, pool: Pool, node: &str) -> MachineName {
        let name = self.next_name(pool);
        self.renamed.insert(node.into(), name.clone());
        name
    }

    fn next_name(&mut self, pool: Pool) -> MachineName {
        format!("{}{}", pool.prefix(), self.made.entry(pool).and_modify(|made| *made += 1).or_insert(1)).into()
    }

    pub(crate) fn add_template(&mut self, pool: Pool, template: Template) {
        self.templates.entry(pool).or_default().push_back(template);
    }

    /// Each in turn, oldest first, which is the order in which machines are replaced.
    pub(super) fn next_template(&mut self, pool: Pool) -> Template {
        let Some(template) = self.templates.entry(pool).or_default().pop_front() else { return Template::default() };
        self.add_template(pool, template.clone());
        template
    }

    /// Finds by its address the machine of each Node that has a name of its own. A machine has one Node at most.
    pub(super) fn match_nodes(&mut self, nodes: &[Object]) {
        for machine in
            self.machines.iter_mut().filter(|machine| nodes.iter().all(|node| node.metadata.name != machine.node))
        {
            let is_its_own = |node: &&Object| {
                let is_unclaimed =
                    Pool::of_name(&node.metadata.name).is_none() && !self.renamed.contains_key(&node.metadata.name);
                is_unclaimed && node.status.addresses.iter().any(|listed| listed.address == machine.address.to_string())
            };
            if let Some(node) = nodes.iter().find(is_its_own) {
                machine.node.clone_from(&node.metadata.name);
                self.renamed.insert(machine.node.clone(), machine.name.clone());
            }
        }
    }

    pub(super) fn machine_of<'a>(&'a self, node: &'a str) -> &'a str {
        self.renamed.get(node).map_or(node, MachineName::as_str)
    }

    pub(super) fn give_up(&mut self, address: Ipv4Addr) {
        if self.reuse_addresses { self.free.push_front(address) } else { self.free.push_back(address) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_comes_back_at_once_only_with_reuse_and_a_name_never() {
        for reuse in [true, false] {
            let mut inventory = Inventory::new(Subnet::pool().next().unwrap(), reuse);
            let (first, given_up) = inventory.allocate(Pool::ControlPlane).unwrap();
            let (worker, _) = inventory.allocate(Pool::Worker).unwrap();
            inventory.give_up(given_up);
            let (next, address) = inventory.allocate(Pool::ControlPlane).unwrap();
            assert_eq!([first, worker, next], ["cp1", "w1", "cp2"]);
            assert_eq!(address == given_up, reuse);
        }
    }
}
