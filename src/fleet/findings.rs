//! Sums up in one status what the leader's controllers have found out about a policy that is in force.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;

use super::census::Tally;
use super::copies::CopyFindings;
use super::dependencies::Availability;
use super::rollout::{RolloutPlan, remark};
use super::status::{self, Publication};
use crate::api::conditions::{self, Phase, READY, Summary};
use crate::api::poddefaults::WORKLOADS_HEALTHY;
use crate::api::{PodDefaults, PodDefaultsStatus};
use crate::policy::AcceptedPolicy;

/// Counts change with every pod, so they are written no more often than this.
pub const COUNT_INTERVAL: Duration = Duration::from_secs(5);

/// A report is None until its controller has looked at the generation in force.
#[derive(Clone, Default)]
pub struct PolicyFindings<'a> {
    /// Why the newest generation was not accepted.
    pub setback: Option<Summary>,
    pub rollout: Option<&'a RolloutPlan>,
    /// Whether no webhook configuration sends the policy's pods, although one should.
    pub lacks_configuration: bool,
    /// Whether the tally covers the policy's whole scope.
    pub is_counted: bool,
    pub webhook: Option<Publication>,
    /// The report on its copies and PodTemplates.
    pub templates: Option<Publication>,
    pub tally: Option<Tally>,
    pub dependencies: Availability,
}

impl PolicyFindings<'_> {
    /// The reports on the webhook configuration, the PodTemplates and the counts, once all three are in.
    pub fn reports(&self) -> Option<(&Publication, &Publication, &Tally)> {
        // A report of success is out of date if the configuration has gone since.
        let webhook = self.webhook.as_ref().filter(|report| !self.lacks_configuration || !report.is_complete());
        Some((webhook?, self.templates.as_ref()?, self.tally.as_ref()?))
    }

    /// The tally, if it suggests that pods do not reach the webhook: it has a pod without this revision that is newer
    /// than `probed_for`, or a workload whose pods are refused because the call failed.
    pub fn calls_for_a_probe(&self, probed_for: Option<Timestamp>) -> Option<&Tally> {
        let (webhook, _, tally) = self.reports()?;
        (webhook.is_complete() && (tally.newest_outdated > probed_for || tally.blaming_the_webhook > 0))
            .then_some(tally)
    }

    /// The status to write. It stays as it is while there is nothing new to say, as when a new leader has not looked
    /// yet.
    pub fn status(&self, policy: &PodDefaults, in_force: &AcceptedPolicy, now: Timestamp) -> PodDefaultsStatus {
        let mut status = self.readiness_and_counts(policy, in_force, now);
        let has_copies = in_force.all_copies().next().is_some();
        let copies = match &self.templates {
            Some(report) => report.copies.clone(),
            None if has_copies => return status,
            None => CopyFindings::default(),
        };
        status.copy_counts = has_copies.then_some(copies.counts);
        status::with_dependencies(status, policy, &self.dependencies, &copies, now)
    }

    fn readiness_and_counts(
        &self,
        policy: &PodDefaults,
        in_force: &AcceptedPolicy,
        now: Timestamp,
    ) -> PodDefaultsStatus {
        let of_rollout = self.rollout.and_then(|plan| plan.summary.clone());
        let setback = self.setback.clone().or(of_rollout.clone().filter(|summary| summary.phase == Phase::Stalled));
        let Some((webhook, templates, tally)) = self.reports() else {
            let before = policy.status.clone().unwrap_or_default();
            let fault = self.webhook.as_ref().filter(|report| !report.is_complete()).map(|it| it.summary(in_force));
            // A status outlives its operator, and pods go without the policy until its configuration is back.
            let is_lost =
                self.lacks_configuration && conditions::holds(&before.conditions, READY, in_force.generation());
            let summary = setback.or(fault).or(is_lost.then(status::republishing)).or(of_rollout);
            return summary.map_or(before, |summary| status::with_summary(policy, &summary, now));
        };
        let publication = templates.clone().and(webhook.clone());
        let mut summary = match (setback, of_rollout) {
            (Some(setback), _) => setback,
            (None, Some(of_rollout)) if publication.is_complete() => of_rollout,
            (None, _) => publication.summary(in_force),
        };
        if let (Phase::Ready, Some(plan)) = (summary.phase, self.rollout) {
            summary.message += &remark(in_force, &plan.status);
        }
        let mut status = status::observed(policy, &summary, publication.namespaces, tally, now);
        if !self.is_counted {
            (status.pods, status.workloads) = (None, None);
            status.conditions.retain(|condition| condition.type_ != WORKLOADS_HEALTHY);
        }
        status
    }
}

/// What [`hold_back_counts`] did with a status's counts.
#[derive(Debug, PartialEq, Eq)]
pub enum CountUpdate {
    Unchanged,
    Written,
    /// The new counts may be written after this long.
    HeldFor(Duration),
}

/// Puts the policy's stored counts back into `status`, if their `age` is less than [`COUNT_INTERVAL`].
pub fn hold_back_counts(status: &mut PodDefaultsStatus, policy: &PodDefaults, age: Option<Duration>) -> CountUpdate {
    let differs = |before: &&PodDefaultsStatus| (before.pods, before.workloads) != (status.pods, status.workloads);
    let Some(before) = policy.status.as_ref().filter(differs) else { return CountUpdate::Unchanged };
    match age.and_then(|age| COUNT_INTERVAL.checked_sub(age)) {
        Some(wait) if before.pods.is_some() => {
            (status.pods, status.workloads) = (before.pods, before.workloads);
            CountUpdate::HeldFor(wait)
        }
        _ => CountUpdate::Written,
    }
}
