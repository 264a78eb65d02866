//! The judge against handwritten histories. Each invariant has cases that break it, and near misses that must not.

mod availability;
mod blast_radius;
mod durability;
mod honest;
mod membership;
mod quorum;
mod script;
mod verdict;
