//! Stages an edit of a policy: which workloads get which spec.

use serde_json::json;

use super::AcceptedPolicy;
use crate::api::rollout::{Canary, EVERY_WORKLOAD, Pace, Restart, RestartStep, Rollout, RolloutStatus, parts_of_label};
use crate::api::selector::HasLabels;
use crate::api::{FieldProblem, Kind, PodDefaults, names};
use crate::inventory::Namespace;

/// An edit that has not reached every workload.
#[derive(Clone, Debug, PartialEq)]
pub struct Staging {
    /// 0 during a halt.
    pub percent: i32,
    /// While there is one, the rest of the share gets the settled spec.
    pub canary: Option<Canary>,
    /// None for a new policy.
    pub settled: Option<AcceptedPolicy>,
}

impl Staging {
    /// Whether a new pod of that workload, with those labels, gets the edit of `policy`.
    pub fn gives_edit(
        &self,
        policy: &AcceptedPolicy,
        namespace: &Namespace,
        workload: &str,
        labels: &dyn HasLabels,
    ) -> bool {
        self.canary.as_ref().is_none_or(|canary| is_canary(canary, &namespace.name, workload, labels))
            && policy.rollout_selects(namespace)
            && is_in_share(policy.name(), &namespace.name, workload, self.percent)
    }
}

impl AcceptedPolicy {
    /// Whether `rollout.namespaceSelector` lets the edit into a namespace.
    pub fn rollout_selects(&self, namespace: &Namespace) -> bool {
        let selector = self.settings().rollout.as_ref().and_then(|rollout| rollout.namespace_selector.as_ref());
        selector.is_none_or(|selector| selector.matches(namespace))
    }

    pub fn rollout_percent(&self) -> i32 {
        self.settings().rollout.as_ref().map_or(EVERY_WORKLOAD, |rollout| rollout.percent)
    }

    /// Whether the spec means a workload to get the edit, whatever the canary or a halt allow for now.
    pub fn has_in_share(&self, namespace: &Namespace, workload: &str) -> bool {
        self.rollout_selects(namespace) && is_in_share(self.name(), &namespace.name, workload, self.rollout_percent())
    }

    /// `rollout.restart`.
    pub fn pace(&self) -> Option<Pace> {
        self.settings().rollout.as_ref()?.restart
    }
}

/// Workloads of two kinds can share a name, so the kind is told by a label that only its controller gives.
fn is_canary(canary: &Canary, namespace: &str, workload: &str, labels: &dyn HasLabels) -> bool {
    const SIGNS: [(Kind, &str); 3] = [
        (Kind::DEPLOYMENT, "pod-template-hash"),
        (Kind::STATEFUL_SET, "statefulset.kubernetes.io/pod-name"),
        (Kind::DAEMON_SET, "pod-template-generation"),
    ];
    let Some((kind, its_namespace, name)) = canary.workload.as_deref().and_then(parts_of_label) else { return false };
    (its_namespace, name) == (namespace, workload)
        && SIGNS.iter().any(|(of, label)| of.name == kind && labels.label(label).is_some())
}

/// Each workload draws one number for a policy, so raising `percent` only adds to the share. It must never change.
pub fn is_in_share(policy: &str, namespace: &str, workload: &str, percent: i32) -> bool {
    let drawn = || i64::from_str_radix(&names::short_hash(json!([policy, namespace, workload]).to_string(), 8), 16);
    percent >= EVERY_WORKLOAD || drawn().is_ok_and(|drawn| drawn % i64::from(EVERY_WORKLOAD) < i64::from(percent))
}

/// The rollout's status for `accepted`, which is a generation of `resource`. None if that has no `rollout`.
pub fn status_for(resource: &PodDefaults, accepted: &AcceptedPolicy) -> Option<RolloutStatus> {
    let spec = accepted.settings();
    spec.rollout.as_ref()?;
    let before = resource.status.as_ref();
    // A spec without `rollout` reached every workload at once.
    let mut status = before.and_then(|status| status.rollout.clone()).unwrap_or_else(|| RolloutStatus {
        settled_spec: before.and_then(|status| status.accepted_spec.clone()),
        settled_revision: before.and_then(|status| status.revision.clone()),
        settled_copies: before.map(|status| status.copies.clone()).unwrap_or_default(),
        ..RolloutStatus::default()
    });

    let scope = json!([spec.namespaces, spec.namespace_selector, accepted.rules().selector, resource.retry()]);
    let attempt = format!("{}-{}", accepted.revision(), names::short_hash(scope.to_string(), 6));
    if status.attempt != attempt {
        let is_same_revision = status.attempt.starts_with(accepted.revision());
        // What has this revision already is restored by a halt of the new attempt too.
        let still_counts = |restart: &Restart| {
            is_same_revision && restart.step == RestartStep::Restarted && restart.passed_over.is_none()
        };
        status.restarts.retain_mut(|restart| {
            let is_interrupted = restart.is_under_way() || restart.cause_since.is_some();
            if is_interrupted {
                restart.interrupt();
            }
            is_interrupted || still_counts(restart)
        });
        let RolloutStatus { settled_spec, settled_revision, settled_copies, updated, pending, left, restarts, .. } =
            status;
        status = RolloutStatus {
            settled_spec,
            settled_revision,
            settled_copies,
            updated,
            pending,
            left,
            attempt,
            restarts,
            ..RolloutStatus::default()
        };
    }
    if !spec.webhook.enabled && status.halt.is_none() {
        // Meanwhile its pods are made without the edit, so it must be tried anew once the policy is switched on again.
        status.restarts.iter_mut().filter(|restart| restart.awaits_proof()).for_each(Restart::interrupt);
    }
    Some(status)
}

/// Whether the edit may still be held to a canary. It is too late for one while workloads are restarting without it.
pub fn may_have_a_canary(status: &RolloutStatus) -> bool {
    // A record with no template is from a release that had no canaries.
    let went_ahead =
        |restart: &Restart| restart.is_for_the_edit() && (restart.is_under_way() || restart.template.is_none());
    let is_unproved = status.proved_by.is_none() && status.halt.is_none() && status.ending.is_none();
    is_unproved && (status.canary.is_some() || !status.restarts.iter().any(went_ahead))
}

/// [`status_for`], as the operator stores it for a new generation or a retry. No new pod gets an edit with `restart`
/// until the leader has looked for a canary.
pub fn opening_status(resource: &PodDefaults, accepted: &AcceptedPolicy) -> Option<RolloutStatus> {
    let mut status = status_for(resource, accepted)?;
    // Nobody looks for one while the policy is suspended.
    if accepted.pace().is_some() && !accepted.settings().suspend && may_have_a_canary(&status) {
        status.canary.get_or_insert_default();
    }
    Some(status)
}

pub fn problems(Rollout { percent, namespace_selector, restart }: &Rollout) -> Vec<FieldProblem> {
    let pace = restart.unwrap_or_default();
    let numbers = [
        ("percent", *percent, (0..=EVERY_WORKLOAD).contains(percent), "0 to 100"),
        ("restart.maxConcurrent", pace.max_concurrent, pace.max_concurrent > 0, "1 or more"),
        ("restart.patienceSeconds", pace.patience_seconds, pace.patience_seconds > 0, "1 or more"),
        ("restart.soakSeconds", pace.soak(), pace.soak() >= 0, "0 or more"),
    ];
    let wrong = numbers.into_iter().filter(|(_, _, is_allowed, _)| !is_allowed);
    wrong
        .map(|(field, number, _, allowed)| {
            FieldProblem::new(format!("spec.rollout.{field}"), format!("{number} is out of range; use {allowed}"))
        })
        .chain(namespace_selector.iter().flat_map(|selector| selector.problems("spec.rollout.namespaceSelector")))
        .collect()
}
