//! The judge against handwritten histories. Each invariant has cases that break it, and near misses that must not.

mod assertions;
mod availability;
mod blast_radius;
mod cluster_api;
mod doubts;
mod durability;
mod endpoints;
mod excuses;
mod honest;
mod in_place;
mod linearizability;
mod majority;
mod membership;
mod node_works;
mod one_vip;
mod preserved;
mod quorum;
mod rest;
mod result;
mod script;
mod skew;
mod startups;
mod starvation;
mod verdict;
mod workload;
