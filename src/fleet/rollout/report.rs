//! Counts a rollout's workloads, settles its spec, and says in words where it stands.

use std::collections::HashMap;

use super::{Planner, RolloutAction, RolloutPlan, RolloutScope};
use crate::api::conditions::{Phase, Summary};
use crate::api::poddefaults::ROLLOUT_HALTED;
use crate::api::rollout::{EVERY_WORKLOAD, PassReason, PassedOver, Restart, RestartStep, RolloutEnding, RolloutStatus};
use crate::policy::AcceptedPolicy;

const MOST_LISTED: usize = 10;
const NO_RIGHTS: &str = "the policy is in force, but the operator may restart nothing; set the chart's \
                         restarts.enabled, or remove spec.rollout.restart";

enum WorkloadCount {
    Updated,
    Pending,
    PassedOver(PassReason),
}

impl Planner<'_> {
    pub(super) fn report(mut self, scope: &RolloutScope, is_served: bool, actions: Vec<RolloutAction>) -> RolloutPlan {
        self.count(scope);
        let has_work = self.has_work() || !actions.is_empty();
        let trouble = self.trouble();
        let lacks_rights = self.policy.pace().is_some() && !self.may_restart;
        let is_for_all = self.policy.rollout_percent() == EVERY_WORKLOAD && !scope.leaves_out_a_namespace;
        let is_due = is_for_all && !has_work && trouble.is_none() && !self.is_halted() && !lacks_rights;
        if is_due && is_served {
            self.settle();
        }
        // A probe that fails during a start counts only later, with no change in the cluster to tell of that.
        let may_fail = (0..self.workloads.len()).any(|index| self.is_within_its_start(index));
        let mut status = self.status;
        status.restarts = self.restarts.into_values().collect();
        let summary = match &status.halt {
            Some(halt) => Some(halted(halt, &status)),
            None if lacks_rights => Some(Summary::new(Phase::Stalled, "RestartsDisabled", NO_RIGHTS)),
            None => (has_work || trouble.is_some() || is_due && self.is_restarting).then(|| {
                let message = progress(self.policy, &status) + trouble.as_deref().unwrap_or_default();
                Summary::new(Phase::Reconciling, "RollingOut", message)
            }),
        };
        let is_waiting = match &status.halt {
            Some(_) => !actions.is_empty() || status.restarts.iter().any(awaits_restoration),
            None => !lacks_rights && (has_work || is_due && self.is_restarting || may_fail),
        };
        RolloutPlan { status, actions, is_waiting, summary }
    }

    fn has_work(&self) -> bool {
        let is_open = |(index, restart): (&usize, &Restart)| {
            let workload = &self.workloads[*index];
            // One that was passed over can still come to prove the edit, as when its owner has mended it.
            let is_soaking =
                self.status.proved_by.is_none() && workload.can_prove() && workload.taken_since().is_some();
            // The pod that follows an undo gets the edit too, and has to be seen.
            let may_still_fail = self.status.proved_by.is_none()
                && restart.passed_over == Some(PassReason::Undone)
                && workload.awaits_a_pod();
            let is_on_trial =
                self.is_restarting && workload.is_in_share && (restart.awaits_proof() || is_soaking || may_still_fail);
            is_on_trial
                || restart.is_under_way()
                || restart.cause_since.is_some()
                || self.awaits_undo(workload, restart)
        };
        self.status.canary.is_some()
            || !self.status.failing.is_empty()
            || self.restarts.iter().any(is_open)
            || (0..self.workloads.len()).any(|index| self.awaits_restart(index))
    }

    /// Names a restarted workload whose pod with the edit is not Ready, while no workload has proved the edit. Whoever is to
    /// blame, the edit must not settle on that evidence.
    fn trouble(&self) -> Option<String> {
        if !self.is_restarting || self.is_halted() || self.status.proved_by.is_some() {
            return None;
        }
        self.restarts.iter().filter(|(_, restart)| restart.is_for_the_edit()).find_map(|(index, restart)| {
            let workload = &self.workloads[*index];
            let cause = workload.symptom.as_ref().map(|symptom| format!(" ({})", symptom.cause));
            let is_in_trouble = workload.is_in_share
                && workload.has_an_unready_pod_with_edit()
                && (cause.is_some() || restart.passed_over.is_some());
            is_in_trouble.then(|| {
                format!("; a pod of {} has it and is not Ready{}", workload.label(), cause.unwrap_or_default())
            })
        })
    }

    fn settle(&mut self) {
        let status = &mut self.status;
        if self.is_restarting {
            // An edit that changes no pod, such as that of a timeout, has nothing to prove.
            let changes_pods = status.settled_revision.as_deref() != Some(self.policy.revision()) || status.left > 0;
            let is_untried = self.policy.staging().is_some() && changes_pods && status.proved_by.is_none();
            status.ending = Some(if is_untried { RolloutEnding::Untried } else { RolloutEnding::Done });
        }
        status.settled_spec = Some(self.policy.spec().clone());
        status.settled_revision = Some(self.policy.revision().to_owned());
        status.settled_copies = self.policy.contents();
        self.restarts.clear();
    }

    fn count(&mut self, scope: &RolloutScope) {
        let listed = std::mem::take(&mut self.status.passed_over).into_iter();
        let listed = HashMap::<_, _>::from_iter(listed.map(|it| (it.workload, it.reason)));
        let (mut updated, mut pending, mut passed_over) = (0, 0, Vec::new());
        for (index, workload) in self.workloads.iter().enumerate() {
            match self.count_of(index, &listed) {
                WorkloadCount::Updated => updated += 1,
                WorkloadCount::Pending => pending += 1,
                WorkloadCount::PassedOver(reason) => {
                    passed_over.push(PassedOver { workload: workload.label(), reason })
                }
            }
        }
        let foreign = |pod: &String| PassedOver { workload: pod.clone(), reason: PassReason::OtherController };
        passed_over.extend(scope.foreign_pods.iter().map(foreign));
        let left = i32::try_from(passed_over.len()).unwrap_or(i32::MAX);
        // Those that the edit does not change need nobody's attention.
        passed_over.sort_by_key(|it| it.reason == PassReason::Unchanged);
        passed_over.truncate(MOST_LISTED);
        let status = &mut self.status;
        (status.updated, status.pending, status.left, status.passed_over) = (updated, pending, left, passed_over);
    }

    /// `listed` are the reasons in the stored status, which are all that is left of a rollout that has ended.
    fn count_of(&self, index: usize, listed: &HashMap<String, PassReason>) -> WorkloadCount {
        let workload = &self.workloads[index];
        let gets_edit = workload.is_in_share || self.policy.staging().is_none();
        if !workload.lacks_edit() && (gets_edit || !workload.pods.is_empty()) {
            return WorkloadCount::Updated;
        }
        let reason = match self.restarts.get(&index) {
            Some(restart) if restart.proved && restart.step == RestartStep::Restarted => {
                self.reason_to_pass_over(workload).or(Some(PassReason::Outdated))
            }
            Some(restart) => restart.passed_over,
            None if self.policy.pace().is_none() || !workload.is_in_share => {
                (workload.would_change() == Some(false)).then_some(PassReason::Unchanged)
            }
            None if self.is_restarting => self.reason_to_pass_over(workload),
            None => listed.get(&workload.label()).copied().or(workload.obstacle).or(Some(PassReason::Outdated)),
        };
        reason.map_or(WorkloadCount::Pending, WorkloadCount::PassedOver)
    }
}

fn awaits_restoration(restart: &Restart) -> bool {
    restart.step != RestartStep::Restored && restart.passed_over.is_none()
}

fn workloads_are(count: usize) -> String {
    if count == 1 { "1 workload is".to_owned() } else { format!("{count} workloads are") }
}

fn counts(RolloutStatus { updated, pending, left, .. }: &RolloutStatus) -> String {
    let updated = workloads_are(usize::try_from(*updated).unwrap_or_default());
    format!("{updated} updated, {pending} pending and {left} passed over")
}

fn progress(policy: &AcceptedPolicy, status: &RolloutStatus) -> String {
    let canary = match status.canary.as_ref().map(|canary| &canary.workload) {
        Some(Some(workload)) => {
            format!("; only the canary, {workload}, gets it until its pods have run it without a failure")
        }
        Some(None) => "; no new pod gets it until a workload can be restarted to try it".to_owned(),
        None => String::new(),
    };
    format!("revision {}: {}{canary}", policy.revision(), counts(status))
}

pub fn halted(halt: &str, status: &RolloutStatus) -> Summary {
    let restoring = match status.restarts.iter().filter(|restart| awaits_restoration(restart)).count() {
        0 => String::new(),
        count => format!(", and {} being restored", workloads_are(count)),
    };
    let message = format!(
        "{halt}. New pods get the spec from before the edit{restoring}; correct the policy, or give its annotation podtailor.dev/retry a new value"
    );
    Summary::new(Phase::Stalled, ROLLOUT_HALTED, message)
}

/// To follow the message of a policy that is Ready.
pub fn remark(policy: &AcceptedPolicy, status: &RolloutStatus) -> String {
    let has_selector = policy.settings().rollout.as_ref().is_some_and(|it| it.namespace_selector.is_some());
    match (policy.staging(), status.ending) {
        (Some(_), _) if !policy.settings().webhook.enabled => {
            "; its rollout waits while webhook.enabled is false, and PodTemplates keep the spec from before the edit"
                .to_owned()
        }
        (Some(staging), _) => {
            let place = if has_selector { " in the namespaces of rollout.namespaceSelector" } else { "" };
            format!("; it is staged at {} percent{place}: {}", staging.percent, counts(status))
        }
        (None, Some(RolloutEnding::Untried)) if status.left == 0 => {
            "; no workload has run this revision yet".to_owned()
        }
        (None, Some(RolloutEnding::Untried)) => {
            let left = workloads_are(usize::try_from(status.left).unwrap_or_default());
            format!("; no workload has run this revision yet: {left} passed over")
        }
        (None, _) => String::new(),
    }
}
