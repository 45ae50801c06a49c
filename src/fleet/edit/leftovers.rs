//! What a running pod would lose by being made again.

use serde_json::Value;

use crate::pod::defaults::{is_added_entry, with_server_defaults};
use crate::pod::{Difference, differences};

/// What Kubernetes itself gives a pod, at admission or later.
const OF_KUBERNETES: [&str; 9] = [
    "spec.nodeName",
    "spec.priority",
    "spec.preemptionPolicy",
    "spec.overhead",
    "spec.ephemeralContainers",
    "spec.serviceAccount",
    "metadata.labels[controller-",
    "metadata.labels[pod-template-",
    "metadata.labels[job-name]",
];

/// The parts of `running` that `fresh` lacks. Another webhook's are among them, since nothing tells those apart.
pub fn leftovers(running: &Value, fresh: &Value) -> Vec<Difference> {
    let is_of_kubernetes = |Difference { path, old, .. }: &Difference| match path.strip_prefix("metadata.") {
        Some(field)
            if !field.contains('[')
                || ["kubernetes.io/", "k8s.io/", "podtailor.dev/"].iter().any(|it| field.contains(it)) =>
        {
            true
        }
        _ => {
            OF_KUBERNETES.iter().any(|own| path.starts_with(own) && *path != "spec.priorityClassName")
                || is_added_entry(path, old)
        }
    };
    let mut found = differences(running, &with_server_defaults(fresh.clone()));
    found.retain(|difference| difference.new.is_null() && !is_of_kubernetes(difference));
    found
}
