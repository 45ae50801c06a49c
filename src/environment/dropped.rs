//! [`merge::dropped`], for a Deployment's pod spec.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::merge;

pub fn pod_fields(deployment: &Value) -> BTreeSet<String> {
    merge::dropped::Fields::of(pod_spec(deployment)).into_paths().collect()
}

pub fn dropped_fields(sent: &Value, stored: &Value) -> Vec<String> {
    merge::dropped::dropped_fields(pod_spec(sent), pod_spec(stored))
}

fn pod_spec(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["spec"]
}
