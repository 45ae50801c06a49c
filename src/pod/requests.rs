//! What a pod's containers request together.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{ContainerList, Quantity, entries, items};

/// Whether this is an init container that ends before the next starts, unlike a native sidecar.
pub fn runs_alone(list: ContainerList, container: &Value) -> bool {
    list == ContainerList::INIT && container["restartPolicy"] != "Always"
}

/// The most that a pod's containers request at one time, as written, of each resource that one asks for. It mirrors
/// `AggregateContainerRequests` in Kubernetes.
pub fn total_requests(spec: &Value) -> BTreeMap<&str, Quantity> {
    let mut of_staying = BTreeMap::<&str, Quantity>::new();
    let mut peaks = BTreeMap::<&str, Quantity>::new();
    for list in ContainerList::BOTH {
        for container in items(&spec[list.field]) {
            let resources = &container["resources"];
            // A limit with no request is also the request.
            let limits = entries(&resources["limits"]).filter(|(name, _)| resources["requests"][name].is_null());
            for (resource, amount) in entries(&resources["requests"]).chain(limits) {
                let Some(amount) = Quantity::of(amount) else { continue };
                let staying = of_staying.entry(resource).or_default();
                let total = *staying + amount;
                if !runs_alone(list, container) {
                    *staying = total;
                }
                peaks.entry(resource).and_modify(|peak| *peak = total.max(*peak)).or_insert(total);
            }
        }
    }
    peaks
}
