//! Judges an edit of a policy by its pods: which workloads to restart, when to halt, and when the spec settles.
//!
//! The pods are the evidence, since each one's record says which revisions it has. The status keeps only what pods
//! cannot show, so a new leader goes on from the status and the cluster alone.
//!
//! ```text
//! observe   sum up each workload and its pods                              observe.rs, template.rs, budget.rs
//! plan      1. blame    halt if a cause counts against the edit            blame.rs
//!           2. follow   note each restart's progress and proof             follow.rs
//!           3. pace     choose the canary, and restart or restore          pace.rs
//!           4. report   count the workloads, and settle the spec           report.rs
//! ```

mod blame;
mod budget;
mod follow;
mod observe;
mod pace;
mod report;
mod template;
#[cfg(test)]
mod tests;
mod workload;

use std::collections::{BTreeMap, HashMap};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

pub use self::budget::BudgetAllowance;
pub use self::observe::RolloutObserver;
pub use self::report::{halted, remark};
pub use self::template::TemplateFacts;
pub use self::workload::RolloutWorkload;
use crate::api::conditions::{Summary, stored_time};
use crate::api::rollout::{Pace, Restart, RolloutStatus};
use crate::inventory::Timestamp;
use crate::policy::AcceptedPolicy;
use crate::policy::staging::may_have_a_canary;

/// What a rollout is about, as the leader sees it.
#[derive(Clone, Debug, Default)]
pub struct RolloutScope {
    /// In the order in which they are to be restarted.
    pub workloads: Vec<RolloutWorkload>,
    /// One pod of each controller that podtailor cannot restart, if that pod lacks the edit.
    pub foreign_pods: Vec<String>,
    /// Whether `rollout.namespaceSelector` leaves out a namespace of the policy's scope.
    pub leaves_out_a_namespace: bool,
}

#[derive(Clone, Copy)]
pub struct Situation {
    /// Whether every replica serves what the status says.
    pub is_served: bool,
    pub may_restart: bool,
    pub now: Timestamp,
}

/// A write of a pod template's mark, to be made only once the status is stored. It is for a workload that still has the
/// generation that the plan saw, so a plan can safely ask for it again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RolloutAction {
    /// Its place among the scope's workloads.
    pub workload: usize,
    /// None takes the mark off.
    pub mark: Option<String>,
    pub is_undo: bool,
}

#[derive(Clone, Debug)]
pub struct RolloutPlan {
    pub status: RolloutStatus,
    pub actions: Vec<RolloutAction>,
    /// Whether time alone can change it.
    pub is_waiting: bool,
    /// None if the rollout does not keep the policy from being Ready.
    pub summary: Option<Summary>,
}

struct Planner<'a> {
    policy: &'a AcceptedPolicy,
    workloads: &'a [RolloutWorkload],
    pace: Pace,
    may_restart: bool,
    now: Timestamp,
    /// Whether the edit has `restart`, and has not settled.
    is_restarting: bool,
    /// Whether the stored status leaves room for a canary.
    may_have_a_canary: bool,
    /// The status, but for its restarts.
    status: RolloutStatus,
    /// The restarts, by the place of their workload.
    restarts: BTreeMap<usize, Restart>,
    /// A restarted workload that is gone, and last had a cause that counted against the edit.
    deleted_while_failing: Option<String>,
}

/// `status` is from [`status_for`](crate::policy::staging::status_for).
pub fn plan(policy: &AcceptedPolicy, status: RolloutStatus, scope: &RolloutScope, situation: Situation) -> RolloutPlan {
    let mut planner = Planner::new(policy, status, &scope.workloads, situation);
    let stage = |status: &RolloutStatus| (status.halt.is_some(), status.canary.clone());
    let stored_stage = stage(&planner.status);
    if planner.status.halt.is_none() {
        planner.judge();
    }
    planner.follow();
    planner.choose_canary();
    // A pod must get what its restart is for, whichever replica answers.
    let is_served = situation.is_served && stage(&planner.status) == stored_stage;
    let mut actions = Vec::new();
    if is_served && situation.may_restart {
        planner.restore();
        planner.start();
        actions = planner.actions();
    }
    planner.report(scope, is_served, actions)
}

impl<'a> Planner<'a> {
    fn new(
        policy: &'a AcceptedPolicy,
        mut status: RolloutStatus,
        workloads: &'a [RolloutWorkload],
        Situation { may_restart, now, .. }: Situation,
    ) -> Self {
        let may_have_a_canary = may_have_a_canary(&status);
        let places = HashMap::<_, _>::from_iter(workloads.iter().enumerate().map(|(index, it)| (&*it.uid, index)));
        let was_failing = |it: &&Restart| it.awaits_proof() && it.is_failing() && !places.contains_key(&*it.uid);
        let deleted_while_failing = status.restarts.iter().find(was_failing).map(|restart| restart.workload.clone());
        // The restart of a workload that is gone is forgotten.
        let restarts = std::mem::take(&mut status.restarts).into_iter();
        let restarts = restarts.filter_map(|restart| Some((*places.get(&*restart.uid)?, restart))).collect();
        Self {
            policy,
            workloads,
            pace: policy.pace().unwrap_or_default(),
            may_restart,
            now,
            is_restarting: policy.pace().is_some() && status.ending.is_none(),
            may_have_a_canary,
            status,
            restarts,
            deleted_while_failing,
        }
    }

    fn is_halted(&self) -> bool {
        self.status.halt.is_some()
    }

    /// A stored time is rounded down, so the last second is not counted.
    fn has_lasted(&self, since: Timestamp, seconds: i32) -> bool {
        self.now.as_second() - since.as_second() > i64::from(seconds)
    }

    fn has_run(&self, clock: Option<&Time>, seconds: i32) -> bool {
        clock.is_some_and(|since| self.has_lasted(since.0, seconds))
    }

    /// Keeps a clock running while a condition holds, and clears it otherwise.
    fn keep_clock(&self, clock: &mut Option<Time>, holds: bool) {
        *clock = holds.then(|| clock.take().unwrap_or_else(|| stored_time(self.now)));
    }

    /// How long a restart may go without progress.
    fn deadline(&self, workload: &RolloutWorkload, restart: &Restart) -> i32 {
        let patience = self.pace.patience_seconds.saturating_add(restart.startup_seconds.unwrap_or_default());
        workload.deadline_seconds.max(patience)
    }

    /// Whether another policy is restarting the workload, or waiting for its proof. That ends with the deadline, or one
    /// policy's stuck restart would hold up all others.
    fn is_busy(&self, workload: &RolloutWorkload) -> bool {
        workload.other_restarts.iter().any(|other| {
            (other.is_under_way() || other.awaits_proof())
                && !self.has_lasted(other.last_progress().0, workload.deadline_seconds)
        })
    }
}
