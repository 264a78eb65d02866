//! kubeadm: its configuration, and the origin that builds a cluster with it.

mod config;
mod origin;

pub use config::{Join, PATCHES, apply_spec, component_configurations, has_spec, new_token, shortened_timeouts};
pub use origin::{create_cluster, plant_data};
