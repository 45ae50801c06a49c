//! Waiting that is no fault: for a turn in a queue, or for a node that is on its way.

use k8s_openapi::jiff::SignedDuration;

use crate::api::Kind;
use crate::inventory::{EventReason, SlimPod};
use crate::readiness::Verdict;
use crate::readiness::view::{WorkloadView, newest};

/// The cluster autoscaler gives up on a node after this long.
const NODE_PROVISIONING: SignedDuration = SignedDuration::from_mins(15);

/// The verdict for a pod that waits for something ordinary.
pub(in crate::readiness) fn ordinary_wait(view: &WorkloadView<'_>) -> Option<Verdict> {
    view.suspects().find_map(|pod| {
        let name = &pod.meta.name;
        let (reason, message) = match &pod.not_ready.as_ref()?.scheduling_gate {
            Some(gate) => ("Queued", format!("pod {name} waits behind the scheduling gate {gate}")),
            None => ("WaitingForNode", format!("pod {name} waits for a node: {}", coming_node(view, pod)?)),
        };
        Some(Verdict::progressing(reason, &message))
    })
}

/// The words for the node that an unschedulable pod is about to get.
pub(super) fn coming_node(view: &WorkloadView<'_>, pod: &SlimPod) -> Option<String> {
    pod.unscheduled.as_ref()?;
    if let Some(node) = &pod.not_ready.as_ref()?.nominated_node {
        return Some(format!("room is being made on {node}"));
    }
    let [promise, refusal] = [EventReason::NodeComing, EventReason::NoNodeComing]
        .map(|reason| newest(view.events(Kind::POD, &pod.meta, reason)));
    let promise = promise.filter(|promise| refusal.is_none_or(|refusal| refusal.last_seen < promise.last_seen))?;
    (!view.has_passed(NODE_PROVISIONING, promise.last_seen?)).then(|| promise.message.to_string())
}
