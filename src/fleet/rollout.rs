//! Which workloads to restart, when to halt, and how to heal. It remembers nothing but what the status holds.

use std::collections::{HashMap, HashSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use crate::api::Kind;
use crate::api::conditions::{Phase, Summary, stored_time};
use crate::api::rollout::{EVERY_WORKLOAD, Pace, Restart, RestartStep, RolloutEnding, RolloutStatus};
use crate::inventory::{Key, Timestamp};
use crate::policy::AcceptedPolicy;
use crate::readiness::{ReadyState, Verdict};

/// How long a restarted workload must be Ready before the next starts.
const STEADY_SECONDS: i32 = 10;

/// A Deployment, StatefulSet or DaemonSet that either spec concerns.
#[derive(Clone, Debug)]
pub struct RolloutWorkload {
    pub kind: Kind,
    pub key: Key,
    pub uid: String,
    pub generation: i64,
    pub verdict: Verdict,
    pub deadline_seconds: i32,
    pub is_in_share: bool,
    /// Whether all its pods have the new spec.
    pub is_updated: bool,
    /// Whether a pod of it differs from a new one in what it has of this policy.
    pub is_outdated: bool,
    /// It is paused or `OnDelete`, or forbids restarts.
    pub is_exempt: bool,
    /// Whether the new spec changes its pods. None until that is known.
    pub would_change: Option<bool>,
    /// Whether another policy is restarting it.
    pub is_busy: bool,
    /// A StatefulSet's unready pods that have an abandoned revision, with their UIDs. It never replaces those by itself.
    pub stuck_pods: Vec<(Key, String)>,
}

#[derive(Clone, Copy)]
pub struct Situation {
    /// Whether every replica serves what the status says.
    pub is_served: bool,
    pub may_restart: bool,
    pub now: Timestamp,
}

/// To be carried out only once the status is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RolloutAction {
    /// With a generation, an earlier try may have succeeded, and it is only for a workload that still has that one.
    Restart {
        subject: usize,
        mark: String,
        only_at: Option<i64>,
    },
    Delete {
        pod: Key,
        uid: String,
    },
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
    subjects: &'a [RolloutWorkload],
    by_uid: HashMap<&'a str, usize>,
    pace: Pace,
    now: Timestamp,
    status: RolloutStatus,
    actions: Vec<RolloutAction>,
}

/// `status` is from [`status_for`](super::status_for).
pub fn plan(
    policy: &AcceptedPolicy,
    status: RolloutStatus,
    subjects: &[RolloutWorkload],
    situation: Situation,
) -> RolloutPlan {
    let (rollout, Situation { is_served, may_restart, now }) =
        (policy.settings().rollout.unwrap_or_default(), situation);
    let by_uid = subjects.iter().enumerate().map(|(index, subject)| (&*subject.uid, index)).collect();
    let mut planner = Planner {
        policy,
        subjects,
        by_uid,
        pace: rollout.restart.unwrap_or_default(),
        now,
        status,
        actions: Vec::new(),
    };
    let (was_halted, is_restarting) =
        (planner.status.halt.is_some(), rollout.restart.is_some() && planner.status.ending.is_none());
    planner.follow();
    if !was_halted {
        planner.status.halt = planner.fault();
    }
    if is_served && may_restart {
        match (was_halted, &planner.status.halt) {
            (true, _) => planner.restore(),
            (false, None) if is_restarting => planner.start(),
            (false, _) => {}
        }
        planner.see_through();
    }
    let waiting = if is_restarting { planner.candidates().len() } else { 0 };
    planner.count(rollout.restart.is_some());
    let Planner { mut status, actions, .. } = planner;
    let to_do = waiting
        + status
            .restarts
            .iter()
            .filter(|it| it.is_under_way() || it.cause_since.is_some() && it.step == RestartStep::Restarted)
            .count();
    let lacks_rights = rollout.restart.is_some() && !may_restart;
    let is_due = rollout.percent == EVERY_WORKLOAD && to_do == 0 && status.halt.is_none() && !lacks_rights;
    if is_due && is_served {
        settle(&mut status, policy, is_restarting);
    }
    let progress = || format!("revision {}: {}", policy.revision(), counts(&status));
    let summary = match &status.halt {
        Some(halt) => Some(halted(halt, &status)),
        None if lacks_rights => Some(Summary::new(
            Phase::Stalled,
            "RestartsDisabled",
            "the policy is in force, but the operator may restart nothing; set the chart's restarts.enabled, or remove spec.rollout.restart",
        )),
        None => {
            (to_do > 0 || is_due && is_restarting).then(|| Summary::new(Phase::Reconciling, "RollingOut", progress()))
        }
    };
    let is_waiting = status
        .restarts
        .iter()
        .any(|it| it.is_under_way() || status.halt.is_some() && it.step == RestartStep::Restarted)
        || status.halt.is_none() && !lacks_rights && summary.is_some();
    RolloutPlan { status, actions, is_waiting, summary }
}

fn settle(status: &mut RolloutStatus, policy: &AcceptedPolicy, was_restarting: bool) {
    (status.settled_spec, status.settled_revision) = (Some(policy.spec().clone()), Some(policy.revision().to_owned()));
    if was_restarting {
        status.ending = Some(if status.restarts.is_empty() && status.left > 0 {
            RolloutEnding::Untried
        } else {
            RolloutEnding::Done
        });
    }
    status.restarts.clear();
}

fn counts(RolloutStatus { updated, pending, left, .. }: &RolloutStatus) -> String {
    format!("{updated} workloads are updated, {pending} pending and {left} left")
}

pub fn halted(halt: &str, status: &RolloutStatus) -> Summary {
    let unrestored = status.restarts.iter().filter(|it| it.step != RestartStep::Restored).count();
    let healing =
        if unrestored > 0 { format!(", and {unrestored} workloads are being restored") } else { String::new() };
    let message = format!(
        "{halt}. New pods get the settled spec{healing}; correct the policy, or give its annotation podtailor.dev/retry a new value"
    );
    Summary::new(Phase::Stalled, "RolloutHalted", message)
}

/// To follow the message of a policy that is Ready.
pub fn remark(policy: &AcceptedPolicy, status: &RolloutStatus) -> String {
    match (policy.staging(), status.ending) {
        (Some(_), _) if !policy.settings().webhook.enabled => {
            "; its rollout waits while webhook.enabled is false, and PodTemplates keep the settled spec".to_owned()
        }
        (Some(staging), _) => format!("; it is staged at {} percent: {}", staging.percent, counts(status)),
        (None, Some(RolloutEnding::Untried)) => {
            "; it has settled untried, since every outdated workload was left".to_owned()
        }
        (None, _) => String::new(),
    }
}

impl RolloutWorkload {
    fn is_troubled(&self) -> bool {
        self.verdict.state == ReadyState::Failed || self.verdict.cause().is_some()
    }

    /// One that another policy restarts will be Ready again.
    fn is_left(&self) -> bool {
        self.is_exempt || self.would_change == Some(false) || !self.verdict.is_ready() && !self.is_busy
    }

    fn has_begun(&self, restart: &Restart) -> bool {
        self.generation > restart.generation
    }
}

impl<'a> Planner<'a> {
    fn subject(&self, restart: &Restart) -> Option<&'a RolloutWorkload> {
        self.by_uid.get(&*restart.uid).map(|index| &self.subjects[*index])
    }

    /// A stored time is rounded down, so the last second is not counted.
    fn has_lasted(&self, since: Option<&Time>, seconds: i32) -> bool {
        since.is_some_and(|since| self.now.as_second() - since.0.as_second() > i64::from(seconds))
    }

    /// Once the user has stopped the restarts, or shrunk the share, a later failure is no longer the rollout's.
    fn is_watched(&self, restart: &Restart, subject: &RolloutWorkload) -> bool {
        let is_wanted = subject.is_in_share && self.policy.settings().rollout.is_some_and(|it| it.restart.is_some());
        restart.is_under_way() || restart.step == RestartStep::Restarted && is_wanted
    }

    /// Brings the recorded restarts up to date with the verdicts.
    fn follow(&mut self) {
        let mut restarts = std::mem::take(&mut self.status.restarts);
        restarts.retain_mut(|restart| {
            let Some(subject) = self.subject(restart) else { return false };
            let has_begun = subject.has_begun(restart);
            let clock = |since: &mut Option<Time>, holds: bool| {
                *since = (has_begun && holds).then(|| since.take().unwrap_or_else(|| stored_time(self.now)));
            };
            let (is_under_way, is_watched) = (restart.is_under_way(), self.is_watched(restart, subject));
            clock(&mut restart.ready_since, is_under_way && subject.verdict.is_ready());
            clock(&mut restart.cause_since, is_watched && subject.is_troubled());
            let is_steady = self.has_lasted(restart.ready_since.as_ref(), STEADY_SECONDS);
            match restart.step {
                RestartStep::Restarting if is_steady => restart.step = RestartStep::Restarted,
                RestartStep::Restoring if is_steady => restart.step = RestartStep::Restored,
                RestartStep::Interrupted => {
                    return !is_steady && !self.has_lasted(Some(&restart.since), subject.deadline_seconds);
                }
                _ => {}
            }
            true
        });
        self.status.restarts = restarts;
    }

    fn fault(&self) -> Option<String> {
        self.status.restarts.iter().find_map(|restart| {
            let subject @ RolloutWorkload { verdict: Verdict { state, reason, message, .. }, .. } =
                self.subject(restart)?;
            let is_late =
                self.has_lasted(Some(&restart.since), subject.deadline_seconds) && restart.ready_since.is_none();
            let what = match restart.step {
                RestartStep::Restoring | RestartStep::Restored | RestartStep::Interrupted => return None,
                _ if !self.is_watched(restart, subject) => return None,
                _ if !subject.has_begun(restart) => is_late.then(|| "it could not be restarted".to_owned())?,
                _ if *state == ReadyState::Failed
                    || self.has_lasted(restart.cause_since.as_ref(), self.pace.patience_seconds) =>
                {
                    format!("{reason}: {message}")
                }
                RestartStep::Restarting if is_late => {
                    format!("not ready after {} s; {reason}: {message}", subject.deadline_seconds)
                }
                _ => return None,
            };
            Some(format!("{}: {what}", restart.workload))
        })
    }

    fn room(&self) -> usize {
        let takes_a_turn = |restart: &&Restart| restart.is_under_way() || restart.cause_since.is_some();
        let taken = self.status.restarts.iter().filter(takes_a_turn).count();
        usize::try_from(self.pace.max_concurrent).unwrap_or_default().saturating_sub(taken)
    }

    /// Those of the share that are still to be restarted.
    fn candidates(&self) -> Vec<usize> {
        let recorded = HashSet::<_>::from_iter(self.status.restarts.iter().map(|restart| &*restart.uid));
        let is_wanted =
            |it: &RolloutWorkload| it.is_in_share && it.is_outdated && !it.is_left() && !recorded.contains(&*it.uid);
        (0..self.subjects.len()).filter(|index| is_wanted(&self.subjects[*index])).collect()
    }

    fn start(&mut self) {
        // What an earlier attempt broke keeps its turn, and would otherwise be left for not being Ready.
        let broken =
            self.recorded(|restart, it| restart.step == RestartStep::Interrupted && it.is_troubled() && it.is_outdated);
        for index in broken {
            self.begin(
                index,
                if self.subjects[index].is_in_share { RestartStep::Restarting } else { RestartStep::Restoring },
            );
        }
        let can_start = |index: &usize| self.subjects[*index].would_change.is_some() && !self.subjects[*index].is_busy;
        let next = Vec::from_iter(self.candidates().into_iter().filter(can_start).take(self.room()));
        next.into_iter().for_each(|index| self.begin(index, RestartStep::Restarting));
    }

    fn restore(&mut self) {
        let untouched = self.recorded(|restart, it| restart.step == RestartStep::Restarting && !it.has_begun(restart));
        self.status.restarts.retain(|restart| untouched.iter().all(|index| self.subjects[*index].uid != restart.uid));
        let unhealthy = self.recorded(|restart, it| match restart.step {
            RestartStep::Restarting | RestartStep::Interrupted => true,
            RestartStep::Restarted => it.is_troubled() && !it.is_busy && !it.is_exempt,
            RestartStep::Restoring | RestartStep::Restored => false,
        });
        unhealthy.into_iter().for_each(|index| self.begin(index, RestartStep::Restoring));
        let rest = self.recorded(|restart, it| restart.step == RestartStep::Restarted && !it.is_busy && !it.is_exempt);
        rest.into_iter().take(self.room()).for_each(|index| self.begin(index, RestartStep::Restoring));
    }

    fn recorded(&self, holds: impl Fn(&Restart, &RolloutWorkload) -> bool) -> Vec<usize> {
        let indexed =
            self.status.restarts.iter().filter_map(|restart| Some((restart, *self.by_uid.get(&*restart.uid)?)));
        indexed.filter(|(restart, index)| holds(restart, &self.subjects[*index])).map(|(_, index)| index).collect()
    }

    fn begin(&mut self, index: usize, step: RestartStep) {
        let RolloutWorkload { kind, key, uid, generation, .. } = &self.subjects[index];
        let (workload, since) = (format!("{kind} {key}"), stored_time(self.now));
        let restart = Restart {
            workload,
            uid: uid.clone(),
            step,
            generation: *generation,
            since,
            ready_since: None,
            cause_since: None,
        };
        self.actions.push(RolloutAction::Restart { subject: index, mark: self.mark(&restart), only_at: None });
        self.status.restarts.retain(|earlier| earlier.uid != *uid);
        self.status.restarts.push(restart);
    }

    /// Differs from every earlier one of that workload.
    fn mark(&self, restart: &Restart) -> String {
        format!(
            "{}={} at {}, after generation {}",
            self.policy.name(),
            self.policy.revision(),
            restart.since.0,
            restart.generation
        )
    }

    /// Repeats what a leader recorded and may not have done, and frees what is stuck.
    fn see_through(&mut self) {
        let is_live =
            |step| step == RestartStep::Restoring || step == RestartStep::Restarting && self.status.halt.is_none();
        let mut actions = Vec::new();
        for restart in self.status.restarts.iter().filter(|restart| is_live(restart.step)) {
            let Some(&index) = self.by_uid.get(&*restart.uid) else { continue };
            let subject = &self.subjects[index];
            if !subject.has_begun(restart) {
                if !self
                    .actions
                    .iter()
                    .any(|action| matches!(action, RolloutAction::Restart { subject, .. } if *subject == index))
                {
                    actions.push(RolloutAction::Restart {
                        subject: index,
                        mark: self.mark(restart),
                        only_at: Some(restart.generation),
                    });
                }
            } else if restart.step == RestartStep::Restoring || subject.is_troubled() {
                actions.extend(subject.stuck_pods.iter().cloned().map(|(pod, uid)| RolloutAction::Delete { pod, uid }));
            }
        }
        self.actions.append(&mut actions);
    }

    fn count(&mut self, restarts: bool) {
        let steps =
            HashMap::<_, _>::from_iter(self.status.restarts.iter().map(|restart| (&*restart.uid, restart.step)));
        let mut counts = [0; 3];
        for subject in self.subjects {
            let is_left = match steps.get(&*subject.uid) {
                Some(step) => *step == RestartStep::Restarted,
                None if restarts && subject.is_in_share => subject.is_left() || self.status.ending.is_some(),
                None => subject.would_change == Some(false),
            };
            counts[if subject.is_updated { 0 } else { 1 + usize::from(is_left) }] += 1;
        }
        [self.status.updated, self.status.pending, self.status.left] = counts;
    }
}
