//! Stages an edit of a policy: which workloads get which spec.

use serde_json::json;

use super::AcceptedPolicy;
use crate::api::rollout::{EVERY_WORKLOAD, RestartStep, Rollout, RolloutStatus};
use crate::api::{FieldProblem, PodDefaults, labels, names};

/// An edit that has not reached every workload.
#[derive(Clone, Debug, PartialEq)]
pub struct Staging {
    /// 0 during a halt.
    pub percent: i32,
    /// None for a new policy.
    pub settled: Option<AcceptedPolicy>,
}

/// Each workload draws one number for a policy, so raising `percent` only adds to the share. It must never change.
pub fn is_in_share(policy: &str, namespace: &str, workload: &str, percent: i32) -> bool {
    let drawn = || i64::from_str_radix(&names::short_hash(json!([policy, namespace, workload]).to_string(), 8), 16);
    percent >= EVERY_WORKLOAD || drawn().is_ok_and(|drawn| drawn % i64::from(EVERY_WORKLOAD) < i64::from(percent))
}

/// The rollout's status for `accepted`, which is a generation of `resource`. None if that has no `rollout`.
pub fn status_for(resource: &PodDefaults, accepted: &AcceptedPolicy) -> Option<RolloutStatus> {
    let spec = accepted.settings();
    spec.rollout?;
    let before = resource.status.as_ref();
    // A spec without `rollout` reached every workload at once.
    let mut status = before.and_then(|status| status.rollout.clone()).unwrap_or_else(|| RolloutStatus {
        settled_spec: before.and_then(|status| status.accepted_spec.clone()),
        settled_revision: before.and_then(|status| status.revision.clone()),
        ..RolloutStatus::default()
    });
    let retry = resource.metadata.annotations.as_ref().and_then(|annotations| annotations.get(labels::RETRY));
    let scope = json!([spec.namespaces, spec.namespace_selector, accepted.rules().selector, retry]);
    let attempt = format!("{}-{}", accepted.revision(), names::short_hash(scope.to_string(), 6));
    if status.attempt != attempt {
        let is_same_revision = status.attempt.starts_with(accepted.revision());
        let counts = |step| is_same_revision && matches!(step, RestartStep::Restarting | RestartStep::Restarted);
        status
            .restarts
            .retain(|restart| counts(restart.step) || restart.is_under_way() || restart.cause_since.is_some());
        for restart in &mut status.restarts {
            let was_under_way = restart.is_under_way();
            restart.step = if counts(restart.step) { restart.step } else { RestartStep::Interrupted };
            // One that broke late is waited for from then.
            restart.since = restart.cause_since.take().filter(|_| !was_under_way).unwrap_or(restart.since.clone());
        }
        (status.attempt, status.halt, status.ending) = (attempt, None, None);
    }
    Some(status)
}

pub fn problems(Rollout { percent, restart }: Rollout) -> Vec<FieldProblem> {
    let pace = restart.unwrap_or_default();
    let numbers = [
        ("percent", percent, (0..=EVERY_WORKLOAD).contains(&percent), "0 to 100"),
        ("restart.maxConcurrent", pace.max_concurrent, pace.max_concurrent > 0, "1 or more"),
        ("restart.patienceSeconds", pace.patience_seconds, pace.patience_seconds > 0, "1 or more"),
    ];
    let wrong = numbers.into_iter().filter(|(_, _, is_allowed, _)| !is_allowed);
    wrong
        .map(|(field, number, _, allowed)| {
            FieldProblem::new(format!("spec.rollout.{field}"), format!("{number} is out of range; use {allowed}"))
        })
        .collect()
}
