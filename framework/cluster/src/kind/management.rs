//! The kind cluster of one node in which Cluster API's managers run. It is no part of the cluster under test.

use anyhow::{Context, Result};
use include_dir::Dir;
use rollcage_core::release::{Release, Version};
use rollcage_core::scenario::MachineSpec;
use rollcage_engine::Archive;
use rollcage_engine::wait::within;
use serde_json::json;

use super::config;
use super::launch::{Launch, NODE_LIMIT, await_start, tell_version};
use crate::machine::Machine;
use crate::machines::{AWAIT_RUNTIME, MachineService};

const NAME: &str = "management";

pub async fn management_node(service: &MachineService, version: Version, fixtures: &Dir<'_>) -> Result<Machine> {
    let (network, spec) = (&service.network, MachineSpec::bare(Default::default(), Release::packaged(version)));
    let image = service.images.node(&spec.release).context("its node image was not built")?;
    let launch =
        Launch::new(service, network.run.container(NAME), &config::for_management(&spec, &service.site), fixtures)?;
    let container = network.engine.container(&network.run, &format!("{NAME}-control-plane"));
    let node = Machine::new(NAME.into(), network.subnet.management(), container, spec);
    launch.place_node(&node, &image)?;
    let prepare = async {
        await_start(&node).await?;
        node.container.sh(AWAIT_RUNTIME, &[]).await?;
        tell_version(&node).await?;
        // With one node there is nothing to route, and the pods reach the machines from its address.
        let addresses = json!({"type": "host-local", "subnet": "10.244.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]});
        let plugins = json!([{"type": "ptp", "ipMasq": true, "ipam": addresses}]);
        let (mut file, pods) = (Archive::default(), json!({"cniVersion": "1.0.0", "name": NAME, "plugins": plugins}));
        file.add("etc/cni/net.d/10-management.conflist", 0o644, pods.to_string());
        node.container.upload("/", file).await?;
        service.pull_images(&node).await?;
        launch.proceed()
    };
    let folder = std::env::temp_dir();
    tokio::try_join!(within(NODE_LIMIT, launch.run(&image, &folder)), prepare)?;
    Ok(node)
}
