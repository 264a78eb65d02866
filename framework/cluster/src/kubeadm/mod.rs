//! kubeadm: the configuration that it is given, and what it makes of that.

mod config;
mod reference;
mod rights;
mod settings;
mod stored;
mod token;

pub(crate) mod v1beta3;

pub use config::{API_VERSION, Join, PATCHES, Site, external_etcd, shortened_timeouts};
pub use reference::Reference;
pub use rights::bind_kubelet_client;
pub use settings::{apply_kubelet_config, apply_spec, section, volume};
pub use stored::{Update, cluster_configuration};
pub use token::{new_token, token_secret};
