//! What a policy's status says.

use itertools::Itertools;
use k8s_openapi::jiff::Timestamp;

use super::census::Tally;
use super::copies::CopyFindings;
use super::copies::content::STILLNESS;
use super::dependencies::Availability;
use crate::api::conditions::{self, Condition, Conditions, Phase, Summary};
use crate::api::copies::TrackedContent;
use crate::api::poddefaults::{CAUSED_BY_POLICY, DEPENDENCIES_READY, WORKLOADS_HEALTHY};
use crate::api::rollout::RolloutStatus;
use crate::api::{FieldProblem, PodDefaults, PodDefaultsStatus};
use crate::policy::{AcceptedPolicy, staging};

/// How far the objects of the generation in force have got.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Publication {
    pub namespaces: usize,
    /// What the PodTemplates lack of the policy's template.
    pub left_out: Vec<String>,
    /// Objects that are someone else's.
    pub conflicts: Vec<String>,
    /// Objects that could not be written.
    pub failures: Vec<String>,
    /// Why no probe came through.
    pub unreachable: Option<String>,
    pub copies: CopyFindings,
}

impl Publication {
    pub fn is_complete(&self) -> bool {
        self.conflicts.is_empty() && self.failures.is_empty() && self.unreachable.is_none()
    }

    /// Adds the faults of another part of the same policy's objects.
    pub fn and(mut self, other: Self) -> Self {
        self.conflicts.extend(other.conflicts);
        self.failures.extend(other.failures);
        Self { unreachable: self.unreachable.or(other.unreachable), copies: self.copies.and(other.copies), ..self }
    }

    /// What a team may see of the shared configuration's faults. The API server's message can name any namespace.
    pub fn for_a_team(self) -> Self {
        let fault = "the webhook configuration cannot be written; ask whoever runs podtailor to look at its log";
        let has_fault = !self.conflicts.is_empty() || !self.failures.is_empty();
        Self { conflicts: Vec::new(), failures: Vec::from_iter(has_fault.then(|| fault.to_owned())), ..self }
    }

    pub fn summary(&self, policy: &AcceptedPolicy) -> Summary {
        if !self.conflicts.is_empty() {
            Summary::new(Phase::Stalled, conditions::CONFLICT, first_of(&self.conflicts))
        } else if let Some(why) = &self.unreachable {
            Summary::new(Phase::Reconciling, "WebhookUnreachable", why)
        } else if !self.failures.is_empty() {
            failed(first_of(&self.failures))
        } else {
            Summary::new(Phase::Ready, "InForce", self.ready_message(policy))
        }
    }

    fn ready_message(&self, policy: &AcceptedPolicy) -> String {
        let spec = policy.settings();
        let revision = policy.revision();
        let mut message = match self.namespaces {
            _ if policy.team().is_some() => format!("revision {revision} is in force"),
            0 => format!("revision {revision} is in force, but no namespace matches"),
            1 => format!("revision {revision} is in force in 1 namespace"),
            count => format!("revision {revision} is in force in {count} namespaces"),
        };
        if spec.only_copies {
            message += "; it only copies, so no pod is changed";
        } else if !spec.webhook.enabled {
            message += "; webhook.enabled is false, so no pod is changed";
        }
        if spec.pod_template.enabled && !self.left_out.is_empty() {
            message += "; the PodTemplate leaves out what is valid only beside a pod's own fields: ";
            message += &self.left_out.join(", ");
        }
        let ignored = policy.ignored();
        if !ignored.is_empty() {
            message += "; ";
            message += &FieldProblem::join(&ignored);
        }
        message
    }
}

fn first_of(faults: &[String]) -> String {
    let first = faults.iter().min().cloned().unwrap_or_default();
    if faults.len() > 1 { format!("{first} (and {} more)", faults.len() - 1) } else { first }
}

pub fn failed(why: String) -> Summary {
    Summary::new(Phase::Reconciling, "ApplyFailed", why)
}

pub fn refused(policy: &PodDefaults, why: &str) -> Summary {
    Summary::new(Phase::Stalled, conditions::INVALID_SPEC, with_what_stays_in_force(policy, why))
}

/// The message for a generation that is not accepted.
pub fn with_what_stays_in_force(policy: &PodDefaults, why: &str) -> String {
    match AcceptedPolicy::in_force(policy).map(|in_force| in_force.generation()) {
        Some(generation) => format!("{why}. Generation {generation} stays in force"),
        None => why.to_owned(),
    }
}

/// The summary while new `contents` of tracked sources have not been still for long enough.
pub fn source_changed(in_force: &AcceptedPolicy, contents: &[TrackedContent]) -> Summary {
    let changed = in_force
        .copies()
        .iter()
        .filter(|copy| copy.is_tracked && copy.tracked_content().is_none_or(|it| !contents.contains(&it)));
    let sources = changed.map(|copy| &copy.entry).join(", ");
    let message =
        format!("{sources} has new content, which is rolled out once it has not changed for {} s", STILLNESS.as_secs());
    Summary::new(Phase::Reconciling, "SourceChanged", message)
}

/// Takes a team policy out of force.
pub fn barred(policy: &PodDefaults, obstacle: &Summary, now: Timestamp) -> PodDefaultsStatus {
    let conditions = next_conditions(policy, now).summary(obstacle).finish();
    PodDefaultsStatus { observed_generation: Some(generation(policy)), conditions, ..PodDefaultsStatus::default() }
}

/// Puts a generation in force: every replica serves from the status.
pub fn accepted(policy: &PodDefaults, accepted: &AcceptedPolicy, now: Timestamp) -> PodDefaultsStatus {
    let publishing = Summary::new(
        Phase::Reconciling,
        "Publishing",
        "the spec is accepted; podtailor is writing its webhook configuration, PodTemplates and copies",
    );
    let mut status = with_summary(policy, &publishing, now);
    if status.revision.as_deref() != Some(accepted.revision()) {
        // Which pods are current has just changed.
        status.pods = None;
    }
    PodDefaultsStatus {
        accepted_generation: Some(accepted.generation()),
        accepted_time: Some(conditions::stored_time(now)),
        served_time: None,
        dependency_wait: None,
        rollout: staging::opening_status(policy, accepted),
        accepted_spec: Some(accepted.spec().clone()),
        revision: Some(accepted.revision().to_owned()),
        copies: accepted.contents(),
        ..status
    }
}

/// The summary for a policy that was Ready, and whose webhook configuration turns out to be missing.
pub fn republishing() -> Summary {
    Summary::new(
        Phase::Reconciling,
        "Publishing",
        "its webhook configuration is missing, and podtailor is making it again",
    )
}

/// The conditions of a policy whose webhook configuration `cleanup` has deleted. None if it was not Ready anyway.
pub fn withdrawn(before: &[Condition], now: Timestamp) -> Option<Vec<Condition>> {
    let ready = conditions::find(before, conditions::READY).filter(|ready| ready.status == "True")?;
    let message = "podtailor cleanup has deleted the webhook configurations; a running operator makes them again";
    let summary = Summary::new(Phase::Reconciling, "WebhookRemoved", message);
    let mut after =
        Conditions::new(before, ready.observed_generation.unwrap_or_default(), now).summary(&summary).finish();
    after.extend(before.iter().filter(|condition| condition.type_ != conditions::READY).cloned());
    Some(after)
}

/// The status of a suspended policy that has lost its status, and still has its objects.
pub fn restored(policy: &PodDefaults, in_force: &AcceptedPolicy, now: Timestamp) -> PodDefaultsStatus {
    PodDefaultsStatus { conditions: suspended(policy, now).conditions, ..accepted(policy, in_force, now) }
}

pub fn suspended(policy: &PodDefaults, now: Timestamp) -> PodDefaultsStatus {
    let before = policy.status.clone().unwrap_or_default();
    let conditions = next_conditions(policy, now).suspended();
    PodDefaultsStatus { observed_generation: Some(generation(policy)), conditions, ..before }
}

/// The status as it is, but for `Ready` and its companions.
pub fn with_summary(policy: &PodDefaults, summary: &Summary, now: Timestamp) -> PodDefaultsStatus {
    let before = policy.status.clone().unwrap_or_default();
    let mut conditions = next_conditions(policy, now).summary(summary).finish();
    let others = [WORKLOADS_HEALTHY, DEPENDENCIES_READY].into_iter();
    conditions.extend(others.filter_map(|type_| conditions::find(&before.conditions, type_)).cloned());
    PodDefaultsStatus {
        observed_generation: Some(generation(policy)),
        observed_retry: policy.retry().cloned(),
        conditions,
        ..before
    }
}

/// Sets the condition `DependenciesReady` in `status`, which is the next status of `policy`.
pub fn with_dependencies(
    mut status: PodDefaultsStatus,
    policy: &PodDefaults,
    Availability { missing, unreadable }: &Availability,
    copies: &CopyFindings,
    now: Timestamp,
) -> PodDefaultsStatus {
    let before = policy.status.as_ref().map_or(&[][..], |status| &status.conditions);
    let builder = Conditions::new(before, status.observed_generation.unwrap_or(generation(policy)), now);
    let builder = if !missing.is_empty() || !copies.missing.is_empty() {
        let of_needs =
            (!missing.is_empty()).then(|| format!("it needs {missing}; new pods there cannot start until that exists"));
        let of_copies = (!copies.missing.is_empty()).then(|| CopyFindings::in_words(&copies.missing));
        builder.with(
            DEPENDENCIES_READY,
            false,
            "Missing",
            &Vec::from_iter(of_needs.into_iter().chain(of_copies)).join("; "),
        )
    } else if !copies.conflicts.is_empty() {
        let advice = "pods there use what they find; delete that object, or give one of the sources another name";
        builder.with(
            DEPENDENCIES_READY,
            false,
            conditions::CONFLICT,
            &format!("{}; {advice}", CopyFindings::in_words(&copies.conflicts)),
        )
    } else if !unreadable.is_empty() {
        let kinds = Vec::from_iter(unreadable.iter().map(|kind| kind.plural)).join(" or ");
        let message = format!("the operator cannot list {kinds}; give it the chart's ClusterRole, and see its log");
        builder.with_unknown(DEPENDENCIES_READY, "Unreadable", &message)
    } else {
        builder.with(DEPENDENCIES_READY, true, "Found", "nothing that it needs is missing")
    };
    status.conditions.retain(|condition| condition.type_ != DEPENDENCIES_READY);
    status.conditions.extend(builder.finish());
    status
}

/// Adds the rollout's status and two times. `served` is the present time, if the API server is known to send the
/// policy's pods. `missed` is when the newest pod was made that went without the policy.
pub fn with_progress(
    mut status: PodDefaultsStatus,
    rollout: Option<RolloutStatus>,
    served: Option<Timestamp>,
    missed: Option<Timestamp>,
) -> PodDefaultsStatus {
    let stage = |rollout: &Option<RolloutStatus>| {
        rollout.as_ref().map_or((false, None), |rollout| (rollout.halt.is_some(), rollout.canary.clone()))
    };
    // A halt and a canary change what is in force.
    let is_unchanged = stage(&status.rollout) == stage(&rollout);
    status.served_time = if is_unchanged { status.served_time.or(served.map(conditions::stored_time)) } else { None };
    status.last_missed_time = status.last_missed_time.max(missed.map(conditions::stored_time));
    PodDefaultsStatus { rollout, ..status }
}

/// The whole status of a policy that has a generation in force.
pub fn observed(
    policy: &PodDefaults,
    summary: &Summary,
    namespaces: usize,
    tally: &Tally,
    now: Timestamp,
) -> PodDefaultsStatus {
    let before = policy.status.clone().unwrap_or_default();
    let conditions = next_conditions(policy, now).summary(summary);
    let conditions = match tally.trouble() {
        Some(trouble) if tally.is_policy_to_blame() => {
            conditions.with(WORKLOADS_HEALTHY, false, CAUSED_BY_POLICY, &trouble)
        }
        Some(trouble) => conditions.with(WORKLOADS_HEALTHY, false, "Unhealthy", &trouble),
        None => conditions.with(WORKLOADS_HEALTHY, true, "Healthy", "no workload in scope has failed or is blocked"),
    };
    PodDefaultsStatus {
        observed_generation: Some(generation(policy)),
        observed_retry: policy.retry().cloned(),
        conditions: conditions.finish(),
        namespaces: i32::try_from(namespaces).ok(),
        pods: Some(tally.pods),
        workloads: Some(tally.workloads),
        ..before
    }
}

fn generation(policy: &PodDefaults) -> i64 {
    policy.metadata.generation.unwrap_or_default()
}

/// Starts the policy's next conditions.
fn next_conditions(policy: &PodDefaults, now: Timestamp) -> Conditions<'_> {
    Conditions::new(policy.status.as_ref().map_or(&[], |status| &status.conditions), generation(policy), now)
}
