//! kubeadm: its configuration, and the origin that builds a cluster with it.

mod config;
mod origin;

pub use config::{Join, apply_spec, has_spec, new_token, shortened_timeouts};
pub use origin::create_cluster;
