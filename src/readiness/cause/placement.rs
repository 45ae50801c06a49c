//! Causes for pods that exist but have no place to run: no node or no sandbox.

use std::collections::BTreeSet;

use derive_more::Display;
use itertools::Itertools;
use k8s_openapi::jiff::SignedDuration;

use super::{Clue, ordinary, volume};
use crate::api::Kind;
use crate::inventory::{EventReason, PodPhase, SlimPod, Strategy, Unscheduled, WorkloadDetail};
use crate::readiness::view::{WorkloadView, newest};

/// A scheduler answers within a second, unless it does not run.
const SCHEDULER_PATIENCE: SignedDuration = SignedDuration::from_secs(60);

const NAMED_TAINTS: usize = 5;
const LIST_TAINTS: &str = "kubectl get nodes -o custom-columns=NAME:.metadata.name,TAINTS:.spec.taints";

pub(super) fn rollout_deadlock(view: &WorkloadView<'_>) -> Option<Clue> {
    let max_unavailable = spent_budget(view)?;
    if view.has_leaving_pod() || is_advancing(view) {
        return None;
    }
    view.suspects().find_map(|pod| {
        let (old, obstacle, words) = match volume::holder(view, pod) {
            Some((old, event)) => (old, Obstacle::Volume, &event.message),
            None if ordinary::coming_node(view, pod).is_some() => return None,
            None => {
                let (old, obstacle) = blocker(view, pod)?;
                (old, obstacle, &pod.unscheduled.as_ref()?.message)
            }
        };
        let new = &pod.meta.name;
        let old = &old.meta.name;
        let raised = max_unavailable.saturating_add(1);
        let afterwards = match obstacle {
            // The scheduler does not try again for minutes when a pod goes that the waiting one has no rule against.
            Obstacle::OldPodsAntiAffinity => ", and delete the new pod once the old one is gone",
            _ => "",
        };
        let what = format!(
            "old pod {old} keeps new pod {new} out by {obstacle}, and the strategy lets no old pod go; \
             set maxUnavailable: {raised} and maxSurge: 0{afterwards}. Kubernetes says"
        );
        Some(Clue::quoting(what, words).in_pod(pod))
    })
}

/// The strategy's `maxUnavailable`, when that lets no further old pod go.
fn spent_budget(view: &WorkloadView<'_>) -> Option<i32> {
    match &view.workload.detail {
        WorkloadDetail::Deployment(deployment) => {
            let Strategy::Rolling { max_unavailable } = deployment.strategy else { return None };
            // The controller counts on every old pod, and on the new ones that are ready.
            let ready = i32::try_from(view.suspects().filter(|pod| pod.ready).count()).ok()?;
            let counted = deployment.replicas.saturating_sub(deployment.updated).saturating_add(ready);
            (counted <= deployment.want.saturating_sub(max_unavailable)).then_some(max_unavailable)
        }
        WorkloadDetail::DaemonSet(set) => (set.strategy == Strategy::Rolling { max_unavailable: 0 }).then_some(0),
        _ => None,
    }
}

/// Whether a new pod has found a node and is starting. Once it is available an old one goes, which makes room.
fn is_advancing(view: &WorkloadView<'_>) -> bool {
    let WorkloadDetail::Deployment(deployment) = &view.workload.detail else { return false };
    let is_starting = |pod: &SlimPod| {
        pod.scheduled && volume::holder(view, pod).is_none() && (!pod.ready || deployment.available < deployment.ready)
    };
    *view.is_advancing.get_or_init(|| view.suspects().any(is_starting))
}

/// The old pod that keeps this one from being scheduled, and how.
fn blocker<'a>(view: &WorkloadView<'a>, pod: &SlimPod) -> Option<(&'a SlimPod, Obstacle)> {
    let refusal = &pod.unscheduled.as_ref()?.message;
    view.distinct_old_pods.get_or_init(|| distinct_old_pods(view)).iter().find_map(|&old| {
        if refusal.contains("anti-affinity") && (old.repels(pod) || pod.repels(old)) {
            return Some((old, if pod.repels(old) { Obstacle::AntiAffinity } else { Obstacle::OldPodsAntiAffinity }));
        }
        let shared = pod.host_ports().iter().find(|port| old.host_ports().contains(port))?;
        refusal.contains("free ports").then_some((old, Obstacle::HostPort(shared.number)))
    })
}

/// One pod for each template among the old pods that have a node. Pods of one template keep the same pods out, so
/// checking one is enough.
fn distinct_old_pods<'a>(view: &WorkloadView<'a>) -> Vec<&'a SlimPod> {
    let placed = view.old_pods.iter().copied().filter(|old| old.scheduled && old.is_active());
    placed.unique_by(|old| (&old.labels, &old.applied, old.anti_affinity().len(), old.host_ports().len())).collect()
}

#[derive(Display)]
enum Obstacle {
    #[display("anti-affinity")]
    AntiAffinity,
    /// The new pod no longer has the rule.
    #[display("anti-affinity")]
    OldPodsAntiAffinity,
    #[display("host port {_0}")]
    HostPort(i32),
    #[display("holding its volume on another node")]
    Volume,
}

pub(super) fn unschedulable(view: &WorkloadView<'_>, pod: &SlimPod) -> Option<Clue> {
    let Some(refusal) = &pod.unscheduled else { return unanswered(view, pod) };
    let room_is_coming = ordinary::coming_node(view, pod).is_some()
        || (view.has_leaving_pod() && view.workload.kind() != Kind::JOB)
        || (is_advancing(view) && blocker(view, pod).is_some());
    let taints = || refusal.blames_unnamed_taints().then(|| format!(" ({})", untolerated(view, refusal)));
    let what = || format!("pod {} cannot be scheduled{}", pod.meta.name, taints().unwrap_or_default());
    (!room_is_coming).then(|| Clue::quoting(what(), &refusal.message))
}

fn unanswered(view: &WorkloadView<'_>, pod: &SlimPod) -> Option<Clue> {
    let not_ready =
        pod.not_ready.as_ref().filter(|not_ready| not_ready.scheduling_gate.is_none() && pod.containers.is_empty())?;
    let scheduler = not_ready.silent_scheduler.as_ref()?;
    let name = &pod.meta.name;
    let message =
        || format!("the scheduler {scheduler} has not looked at pod {name}; check schedulerName, and that it runs");
    (pod.phase == PodPhase::Pending && view.has_passed(SCHEDULER_PATIENCE, pod.meta.created?))
        .then(|| Clue::new(message()))
}

/// The taints of any node that a pod does not tolerate, or else how to find them.
fn untolerated(view: &WorkloadView<'_>, pod: &Unscheduled) -> String {
    let all = BTreeSet::from_iter(view.evidence.nodes.iter().flat_map(|node| &node.taints));
    let blamed = Vec::from_iter(all.iter().filter(|taint| !pod.tolerations.iter().any(|it| it.covers(taint))));
    if blamed.is_empty() {
        return format!("to see the taints, run `{LIST_TAINTS}`");
    }
    let more = (blamed.len() > NAMED_TAINTS).then(|| format!("and {} more", blamed.len() - NAMED_TAINTS));
    let named = blamed.iter().take(NAMED_TAINTS).map(ToString::to_string).chain(more).join(", ");
    format!("it does not tolerate {named}")
}

/// The clue has no site, because nothing in a pod is to blame for its node.
pub(super) fn node_lost(view: &WorkloadView<'_>) -> Option<Clue> {
    let holds_the_workload = |pod: &&SlimPod| match &view.workload.detail {
        // A pod's successor needs its name or its node.
        WorkloadDetail::StatefulSet(_) | WorkloadDetail::DaemonSet(_) => true,
        WorkloadDetail::Deployment(deployment) if view.old_pod(&pod.meta.name).is_some() => {
            deployment.strategy == Strategy::Recreate
        }
        _ => pod.is_active(),
    };
    let pod = view.pods().filter(|pod| view.evidence.is_on_a_lost_node(pod)).find(holds_the_workload)?;
    let (name, node) = (&pod.meta.name, pod.unready_on()?);
    Some(Clue::new(format!(
        "pod {name} is on the node {node}, which is not Ready; bring the node back, or delete it if it is gone for good"
    )))
}

pub(super) fn sandbox_failed(view: &WorkloadView<'_>, pod: &SlimPod) -> Option<Clue> {
    let event = newest(view.events(Kind::POD, &pod.meta, EventReason::FailedCreatePodSandBox))?;
    let has_healed =
        view.events(Kind::POD, &pod.meta, EventReason::Pulling).any(|pull| pull.last_seen >= event.last_seen);
    (pod.has_sandbox == Some(false) && !has_healed)
        .then(|| Clue::from_event(format!("pod {} has no sandbox", pod.meta.name), event))
}
