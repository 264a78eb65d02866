//! RollcageCluster: the network and the endpoint. The run makes and removes both, so it needs no finalizer.

use std::sync::Arc;

use anyhow::Result;
use kube::api::DynamicObject;
use kube::runtime::controller::Action;
use rollcage_cluster::management::objects::Kind;
use rollcage_cluster::subnet::API_PORT;
use serde_json::json;

use super::{LOOK_AGAIN, Provider, owner};

pub async fn reconcile(object: Arc<DynamicObject>, provider: Arc<Provider>) -> Result<Action> {
    if owner(&object, Kind::Cluster).is_none() {
        return Ok(Action::await_change());
    }
    if provider.honour_pause(Kind::RollcageCluster, &object).await? {
        return Ok(Action::requeue(LOOK_AGAIN));
    }
    let endpoint = json!({"host": provider.service.network.subnet.endpoint(), "port": API_PORT});
    if object.data["spec"]["controlPlaneEndpoint"] != endpoint {
        provider.patch(Kind::RollcageCluster, &object, json!({"spec": {"controlPlaneEndpoint": endpoint}})).await?;
    }
    provider
        .report(Kind::RollcageCluster, &object, |report| {
            report.provisioned();
            object.data["spec"].get("failureDomains").map(|domains| report.failure_domains(domains));
        })
        .await?;
    Ok(Action::requeue(LOOK_AGAIN))
}
