//! Causes for pods that the API server refuses to create.

use super::Clue;
use crate::api::Kind;
use crate::inventory::{EventReason, Meta, SlimPod, Strategy, Timestamp, WorkloadDetail};
use crate::readiness::finality;
use crate::readiness::view::{WorkloadView, newest};

const WHAT: &str = "a pod cannot be created";

pub(super) fn invalid_pod(view: &WorkloadView<'_>) -> Option<Clue> {
    refusal(view).filter(|clue| finality::is_certain(view, clue.from_event) && says_pod_is_invalid(&clue.message))
}

pub(super) fn failed_create(view: &WorkloadView<'_>) -> Option<Clue> {
    refusal(view).or_else(|| match &view.workload.detail {
        // The Deployment's copy of the condition may be an old ReplicaSet's, so it is the last resort.
        WorkloadDetail::Deployment(deployment) if view.evidence.replica_sets.is_empty() => {
            Some(Clue::quoting(WHAT.to_owned(), &deployment.replica_failure.as_ref()?.message))
        }
        _ => None,
    })
}

/// Whether the API server's own validation refused the pod. A webhook's denial can say "is invalid" too, but a webhook
/// may change its mind.
fn says_pod_is_invalid(message: &str) -> bool {
    let after_name = message.split_once("Pod \"").and_then(|(_, rest)| rest.split_once('"'));
    after_name.is_some_and(|(_, rest)| rest.starts_with(" is invalid")) && !message.contains("denied the request")
}

/// Evidence that pods of the current revision are being refused.
fn refusal(view: &WorkloadView<'_>) -> Option<Clue> {
    let workload = view.workload;
    let own_event = |since| standing_event(view, workload.kind(), &workload.meta, since);
    match &workload.detail {
        WorkloadDetail::Deployment(deployment) => {
            let set = view.current_replica_set.filter(|set| set.want > 0)?;
            if let Some(failure) = &set.replica_failure {
                return Some(Clue::quoting(WHAT.to_owned(), &failure.message));
            }
            are_missing(set.want, deployment.updated, view.suspects())
                .then(|| standing_event(view, Kind::REPLICA_SET, &set.meta, None))?
        }
        WorkloadDetail::StatefulSet(set) => {
            are_missing(set.want, set.replicas, view.pods()).then(|| own_event(set.template_written))?
        }
        WorkloadDetail::DaemonSet(set) => {
            let surges = set.strategy == Strategy::Rolling { max_unavailable: 0 };
            let missing = are_missing(set.want, set.scheduled, view.pods())
                || (surges && are_missing(set.want, set.updated, view.suspects()));
            missing.then(|| own_event(set.template_written))?
        }
        WorkloadDetail::ReplicaSet(set) => match &set.replica_failure {
            Some(failure) => Some(Clue::quoting(WHAT.to_owned(), &failure.message)),
            None => are_missing(set.want, set.replicas, view.suspects()).then(|| own_event(None))?,
        },
        WorkloadDetail::Pod { .. } => None,
        WorkloadDetail::Job(job) => {
            // A work queue starts no more pods after its first success.
            let open_ended = if job.succeeded == 0 { job.parallelism } else { 0 };
            let left = job.completions.map_or(open_ended, |completions| completions.saturating_sub(job.succeeded));
            let missing = !job.suspended && are_missing(left.min(job.parallelism), job.active, view.suspects());
            missing.then(|| own_event(None))?
        }
    }
}

/// Whether both the status and the list of pods fall short. Either may lag, and the caller may not see pods at all.
fn are_missing<'a>(want: i32, counted: i32, pods: impl Iterator<Item = &'a SlimPod>) -> bool {
    counted < want && usize::try_from(want).is_ok_and(|want| pods.count() < want)
}

/// The newest `FailedCreate`, unless the template was written or a pod was created since.
fn standing_event(
    view: &WorkloadView<'_>,
    kind: Kind,
    creator: &Meta,
    template_written: Option<Timestamp>,
) -> Option<Clue> {
    let event = newest(view.events(kind, creator, EventReason::FailedCreate))?;
    let is_history = template_written > event.last_seen
        || view.current_pods.iter().any(|pod| pod.meta.created >= event.last_seen)
        || (kind != Kind::REPLICA_SET && view.old_pods.iter().any(|pod| pod.meta.created > event.last_seen));
    (!is_history).then(|| Clue::from_event(WHAT.to_owned(), event))
}
