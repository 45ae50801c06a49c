//! What a rollout needs to know of a PodDisruptionBudget. A restart evicts nothing, so Kubernetes does not hold it to one.

use serde::Deserialize;
use serde_json::Value;

use crate::api::Selector;
use crate::inventory::{Key, Workload};

#[derive(Clone, Debug)]
pub struct BudgetAllowance {
    pub key: Key,
    selector: Selector,
    disruptions_allowed: i64,
}

impl BudgetAllowance {
    /// None for one that selects no pod.
    pub fn read(object: &Value) -> Option<Self> {
        Some(Self {
            key: Key::of(object),
            selector: Option::deserialize(&object["spec"]["selector"]).ok()??,
            disruptions_allowed: object["status"]["disruptionsAllowed"].as_i64().unwrap_or_default(),
        })
    }

    /// For a workload of its namespace.
    pub(super) fn covers(&self, workload: &Workload) -> bool {
        self.selector.matches(&workload.pod_labels)
    }

    pub(super) fn allows(&self, pods_down: i32) -> bool {
        i64::from(pods_down) <= self.disruptions_allowed
    }
}
