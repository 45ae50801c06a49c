//! Causes that lie in a pod's volumes.

use k8s_openapi::jiff::SignedDuration;

use super::Clue;
use crate::api::Kind;
use crate::inventory::{ContainerState, ContainerStatus, Event, EventReason, SlimPod, record};
use crate::readiness::view::{WorkloadView, newest};

/// How the scheduler says that a claim is unbound or missing.
const CLAIM_PHRASES: [&str; 4] = [
    "unbound immediate PersistentVolumeClaims",
    "persistentvolumeclaim \"",
    "persistent volumes to bind",
    "bound to non-existent",
];
/// A disk takes a while to move from one node to another.
const DETACHING: SignedDuration = SignedDuration::from_secs(60);

pub(super) fn not_ready(view: &WorkloadView<'_>, pod: &SlimPod) -> Option<Clue> {
    let what = || format!("pod {} waits for a volume", pod.meta.name);
    if let Some(refusal) = &pod.unscheduled {
        let is_for_a_claim = CLAIM_PHRASES.iter().any(|phrase| refusal.message.contains(phrase));
        let own_words = || unbound_claim(view, pod, &refusal.message);
        return is_for_a_claim.then(|| own_words().unwrap_or_else(|| Clue::quoting(what(), &refusal.message)));
    }
    let event = standing_failure(view, pod)?;
    let is_moving =
        || view.has_leaving_pod() || event.first_seen.is_some_and(|first| !view.has_passed(DETACHING, first));
    let origin = pod.origin_of(record::VOLUMES, |name| event.message.contains(&format!("volume {name:?}")));
    (!(is_attached_elsewhere(event) && is_moving())).then(|| Clue::from_event(what() + &origin, event))
}

/// The scheduler names a claim that is missing, but neither one that is unbound nor the reason.
fn unbound_claim(view: &WorkloadView<'_>, pod: &SlimPod, refusal: &str) -> Option<Clue> {
    if refusal.contains("persistentvolumeclaim \"") {
        return None;
    }
    let known = |name: &str| view.evidence.claims.iter().find(|claim| *claim.meta.name == *name);
    let unbound = pod.suspect_claims().iter().filter_map(|name| known(name)).filter(|claim| !claim.is_bound);
    let warned = unbound.map(|claim| (claim, newest(view.events(Kind::CLAIM, &claim.meta, EventReason::Warning))));
    let (claim, warning) = warned.min_by_key(|(_, warning)| warning.is_none())?;
    let what = format!("pod {} waits for the claim {}", pod.meta.name, claim.meta.name);
    Some(Clue::quoting(what, warning.map_or(refusal, |warning| &warning.message)))
}

/// The old pod that has one of this pod's volumes on another node, and the event that says so.
pub(super) fn holder<'a>(view: &WorkloadView<'a>, pod: &SlimPod) -> Option<(&'a SlimPod, &'a Event)> {
    standing_failure(view, pod)?;
    let attachments = view.events(Kind::POD, &pod.meta, EventReason::FailedAttachVolume);
    let event = newest(attachments.filter(|event| is_attached_elsewhere(event)))?;
    let named = event.message.split([' ', ',']).filter_map(|word| view.old_pod(word));
    Some((named.filter(|old| old.is_active()).min_by_key(|old| &old.meta.name)?, event))
}

/// The event starts with `Multi-Attach error`, or from Kubernetes 1.35 with `Waiting for detach`. Either goes on with
/// `Volume is already used by` some pods, or `Volume is already exclusively attached`.
fn is_attached_elsewhere(event: &Event) -> bool {
    ["Volume is already", "Multi-Attach error", "Waiting for detach"].iter().any(|words| event.message.contains(words))
}

/// The newest failure to attach or mount, unless the kubelet has got further since.
fn standing_failure<'a>(view: &WorkloadView<'a>, pod: &SlimPod) -> Option<&'a Event> {
    // The kubelet turns to the sandbox only once every volume is mounted.
    if pod.has_sandbox == Some(true) || !pod.containers.iter().all(awaits_creation) {
        return None;
    }
    let latest = |reasons: [EventReason; 2]| {
        newest(reasons.into_iter().flat_map(|reason| view.events(Kind::POD, &pod.meta, reason)))
    };
    let failure = latest([EventReason::FailedMount, EventReason::FailedAttachVolume])?;
    let later_step = latest([EventReason::FailedCreatePodSandBox, EventReason::Pulling]);
    later_step.is_none_or(|step| step.last_seen < failure.last_seen).then_some(failure)
}

fn awaits_creation(container: &ContainerStatus) -> bool {
    let ContainerState::Waiting(waiting) = &container.state else { return false };
    matches!(&*waiting.reason, "ContainerCreating" | "PodInitializing")
}
