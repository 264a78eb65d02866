//! Counts the pods of each disruption budget afresh, since its status lags and depends on the controller manager.

use std::collections::BTreeMap;

use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::core::{Selector, SelectorExt};
use rollcage_cluster::objects::Object;
use rollcage_core::history::{Budget, GuardedPod};

pub fn describe(budgets: &[PodDisruptionBudget], pods: &[Object]) -> BTreeMap<String, Budget> {
    let describe = |budget: &PodDisruptionBudget| {
        let (namespace, name) = (budget.metadata.namespace.as_ref()?, budget.metadata.name.as_ref()?);
        let selector = Selector::try_from(budget.spec.as_ref()?.selector.clone()?).ok()?;
        let guarded = pods.iter().filter(|pod| {
            pod.metadata.namespace == *namespace
                && pod.metadata.deletion_timestamp.is_none()
                && selector.matches(&pod.metadata.labels)
        });
        let state =
            |pod: &Object| GuardedPod { node: pod.spec.node_name.as_str().into(), ready: pod.has_condition("Ready") };
        let wanted = budget.status.as_ref()?.desired_healthy.try_into().ok()?;
        Some((
            format!("{namespace}/{name}"),
            Budget { wanted, pods: guarded.map(|pod| (pod.metadata.uid.clone(), state(pod))).collect() },
        ))
    };
    budgets.iter().filter_map(describe).collect()
}
