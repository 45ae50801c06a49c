//! Causes that lie in a pod as a whole.

use k8s_openapi::jiff::SignedDuration;

use super::Clue;
use crate::inventory::{PodPhase, SlimPod};
use crate::readiness::view::WorkloadView;

/// Two evictions within this time are a pattern. One is routine.
const EVICTION_WINDOW: SignedDuration = SignedDuration::from_mins(10);
/// A cloud's load balancer can take minutes to register a pod.
const GATE_PATIENCE: SignedDuration = SignedDuration::from_mins(5);

pub(super) fn rejected(view: &WorkloadView<'_>) -> Option<Clue> {
    let failed = || view.current_pods.iter().filter(|pod| pod.phase == PodPhase::Failed);
    let stopped = || failed().filter_map(|pod| Some((*pod, pod.report.as_deref()?)));
    let (pod, report) = stopped().max_by_key(|(pod, _)| pod.meta.created)?;
    let others = view.current_pods.iter().filter(|other| other.meta.name != pod.meta.name);
    let mut newer = others.filter(|other| other.meta.created >= pod.meta.created);

    if report.message.starts_with("Pod was rejected") || report.reason.starts_with("OutOf") {
        // Each refusal brings a new pod at once, which says nothing until a kubelet has taken it.
        let is_gated = |other: &SlimPod| other.not_ready.as_ref().is_some_and(|it| it.scheduling_gate.is_some());
        let is_untouched = |other: &SlimPod| other.containers.is_empty() && other.unscheduled.is_none();
        let is_undecided = |other: &&SlimPod| {
            other.phase == PodPhase::Failed
                || other.phase == PodPhase::Pending && is_untouched(other) && !is_gated(other)
        };
        let what = format!("the kubelet refused pod {} ({})", pod.meta.name, report.reason);
        return newer.all(is_undecided).then(|| Clue::quoting(what, &report.message).in_pod(pod));
    }
    let is_recent = |pod: &SlimPod| {
        let ended = pod.not_ready.as_ref().and_then(|it| it.last_change).or(pod.meta.created);
        ended.is_some_and(|ended| !view.has_passed(EVICTION_WINDOW, ended))
    };
    let evictions = stopped().filter(|(pod, report)| &*report.reason == "Evicted" && is_recent(pod)).count();
    let what = || format!("the kubelet has evicted {evictions} pods in ten minutes, last {}", pod.meta.name);
    let has_recovered = newer.any(|other| other.ready || other.phase == PodPhase::Succeeded);
    (evictions >= 2 && !has_recovered).then(|| Clue::quoting(what(), &report.message).in_pod(pod))
}

pub(super) fn readiness_gate(view: &WorkloadView<'_>, pod: &SlimPod) -> Option<Clue> {
    let (gate, ready_since) = pod.not_ready.as_ref()?.readiness_gate.as_ref()?;
    let message =
        || format!("the containers of pod {} are ready, but its readiness gate {gate} is not true", pod.meta.name);
    view.has_passed(GATE_PATIENCE, *ready_since).then(|| Clue::new(message()))
}
