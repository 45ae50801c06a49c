//! Describes a workload's pods in the terms of the [healing planner](super::healing).

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::healing::{HealingPod, WithdrawnRevision};
use super::withdrawals::Withdrawal;
use crate::inventory::{PodPhase, SlimPod, Strategy, Workload, WorkloadDetail, record};
use crate::readiness::{Cause, PodCauses};

/// A pod that works can fail a probe now and then. That counts as a cause once the pod has been unready for so long.
const PROBE_PATIENCE: SignedDuration = SignedDuration::from_secs(10);

/// `is_successor_served` is passed on as it is.
pub fn describe(
    workload: &Workload,
    causes: &PodCauses<'_>,
    pod: &SlimPod,
    withdrawn: &[Withdrawal],
    is_successor_served: bool,
    now: Timestamp,
) -> HealingPod {
    let is_pending = pod.phase == PodPhase::Pending;
    let detail = pod.not_ready.as_deref();
    let has_lasted = detail.and_then(|it| it.last_change).is_none_or(|last| now.duration_since(last) >= PROBE_PATIENCE);
    let has_cause = |pod: &SlimPod| causes.of(pod).is_some_and(|cause| cause != Cause::ProbeFailed || has_lasted);
    // A pod from before the restart lacks the mark, and a later restart or an undo takes it off the workload.
    let marks = [detail.and_then(|it| it.restart_mark.as_deref()), workload.restart_mark.as_deref()];
    let revisions = withdrawn.iter().map(|Withdrawal { policy, revision, since, was_halted }| WithdrawnRevision {
        policy: policy.clone(),
        since: *since,
        added_failing_container: with_only_containers_of(pod, policy).is_some_and(|part| has_cause(&part)),
        was_restarted_for: marks.into_iter().flatten().any(|mark| names_revision(mark, revision)),
        was_halted: *was_halted,
    });
    HealingPod {
        created: pod.meta.created.unwrap_or(Timestamp::MAX),
        is_ready: pod.ready,
        is_pending,
        deletion_due: pod.deletion_due(),
        has_cause: pod.is_active() && has_cause(pod),
        is_successor_served,
        withdrawn: if would_roll_out_a_held_template(workload, causes, pod) { Vec::new() } else { revisions.collect() },
    }
}

fn names_revision(mark: &str, revision: &str) -> bool {
    mark.split(|it: char| !it.is_ascii_alphanumeric()).any(|word| !word.is_empty() && word == revision)
}

/// A search names only a pod's first cause, and an application often fails because its sidecar does. So the containers
/// that a policy added are searched by themselves. None if the policy added no container that is unready.
fn with_only_containers_of(pod: &SlimPod, policy: &str) -> Option<SlimPod> {
    let added = Vec::from_iter(pod.record().added().filter(|it| it.policy == policy && it.list == record::CONTAINERS));
    let unready = pod.containers.iter().filter(|it| !it.ready && added.iter().any(|part| *part.name == *it.name));
    let containers = Box::<[_]>::from_iter(unready.cloned());
    (!containers.is_empty()).then(|| SlimPod { containers, not_ready: None, ..pod.clone() })
}

/// Under `OnDelete` the owner decides when a pod gets a changed template, and a deletion would decide it for them.
fn would_roll_out_a_held_template(workload: &Workload, causes: &PodCauses<'_>, pod: &SlimPod) -> bool {
    let strategy = match &workload.detail {
        WorkloadDetail::StatefulSet(set) => set.strategy,
        WorkloadDetail::DaemonSet(set) => set.strategy,
        _ => return false,
    };
    strategy == Strategy::OnDelete && (!workload.is_observed() || causes.has_older_template(pod))
}
