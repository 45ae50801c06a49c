//! Decides whether a workload's cause counts against the edit, and when that halts the rollout.

use std::collections::HashMap;

use super::Planner;
use super::follow::MarkState;
use super::workload::{RolloutWorkload, Symptom, SymptomOrigin};
use crate::api::rollout::{FailingWorkload, PassReason, Restart};
use crate::readiness::Cause;

/// How long after its proof a restarted workload's cause is still put down to the edit.
const WATCH_SECONDS: i32 = 600;
/// The first of them halts the rollout, so the status need not list more.
const MOST_FAILING: usize = 10;

enum RolloutBlame<'a> {
    /// There is no cause, or only the failing probe of an ordinary start.
    Nobody,
    Edit(&'a Symptom),
    /// The workload's owner, another policy or the cluster.
    Others,
}

impl<'a> Planner<'a> {
    /// Keeps the clock of each cause that counts against the edit, and halts the rollout if there is a reason to.
    pub(super) fn judge(&mut self) {
        let earlier = std::mem::take(&mut self.status.failing).into_iter();
        let mut clocks = HashMap::<_, _>::from_iter(earlier.map(|it| (it.workload, it.cause_since)));
        let mut halt = self
            .deleted_while_failing
            .take()
            .filter(|_| self.is_restarting && self.status.proved_by.is_none())
            .map(|workload| format!("{workload}: it was deleted while its new pod was failing"));
        for (index, workload) in self.workloads.iter().enumerate() {
            let mut clock = match self.restarts.get(&index) {
                Some(restart) => restart.cause_since.clone(),
                None if clocks.is_empty() => None,
                None => clocks.remove(&workload.label()),
            };
            let had_a_cause = clock.is_some();
            let blame = self.blame(index);
            // Just after a change of the workload, nothing is known of its causes.
            if !self.is_judged(index) || workload.is_observed && workload.template.is_some() {
                let counts = match blame {
                    RolloutBlame::Edit(_) => true,
                    RolloutBlame::Nobody => had_a_cause && self.is_being_mended(index),
                    RolloutBlame::Others => false,
                };
                self.keep_clock(&mut clock, counts);
            }
            let fault = match blame {
                RolloutBlame::Edit(Symptom { cause, message, .. })
                    if self.has_run(clock.as_ref(), self.pace.patience_seconds) =>
                {
                    Some(format!("{cause}: {message}"))
                }
                _ => self.fault_of_restart(index, &blame),
            };
            halt = halt.or(fault.map(|fault| format!("{}: {fault}", workload.label())));
            match (self.restarts.get_mut(&index), clock) {
                (Some(restart), clock) => {
                    restart.cause_since = clock;
                    restart.crashed |= restart.awaits_proof()
                        && workload.template.as_ref().is_some_and(|template| template.differs_from_settled)
                        && workload.had_no_other_template(restart)
                        && !matches!(blame, RolloutBlame::Others)
                        && workload.has_a_crashed_pod_with_edit();
                    restart.hindered |= restart.is_under_way() && is_hindered(workload, restart, &blame);
                }
                (None, Some(cause_since)) => {
                    self.status.failing.push(FailingWorkload { workload: workload.label(), cause_since });
                }
                (None, None) => {}
            }
        }
        self.status.failing.sort_by_key(|failing| failing.cause_since.0);
        self.status.failing.truncate(if halt.is_some() { 0 } else { MOST_FAILING });
        self.status.halt = halt.map(|halt| halt + &self.what_cannot_be_taken_back());
    }

    fn what_cannot_be_taken_back(&self) -> String {
        let changed = self.policy.settled().into_iter().flat_map(|settled| self.policy.changed_copies(settled));
        let secrets = changed.filter(|copy| !copy.is_versioned());
        secrets.map(|copy| format!(". The halt cannot bring back the earlier content of {}", copy.entry)).collect()
    }

    /// Whether the workload can halt the rollout: its new pods get an edit that is still on trial.
    fn is_judged(&self, index: usize) -> bool {
        let workload = &self.workloads[index];
        let is_canary_or_none = || self.status.canary.as_ref().is_none_or(|it| it.workload == Some(workload.label()));
        self.is_restarting && workload.is_in_share && is_canary_or_none()
    }

    /// Whether its owner has changed the template since the restart, and the pods of that are still starting. If they fail
    /// too, it is the same cause going on.
    fn is_being_mended(&self, index: usize) -> bool {
        let workload = &self.workloads[index];
        self.is_judged(index)
            && !workload.is_ready
            && self.restarts.get(&index).is_some_and(|restart| {
                restart.awaits_proof() && !workload.has_template_of(restart) && !self.is_late(workload, restart, 0)
            })
    }

    /// Whether a pod with the edit fails its probe, and has not had its usual time to start yet.
    pub(super) fn is_within_its_start(&self, index: usize) -> bool {
        self.workloads[index].symptom.is_some() && matches!(self.blame(index), RolloutBlame::Nobody)
    }

    fn blame(&self, index: usize) -> RolloutBlame<'a> {
        let workload = &self.workloads[index];
        let restart = self.restarts.get(&index);
        let (Some(symptom), Some(template)) = (&workload.symptom, &workload.template) else {
            return if workload.cause.is_some() { RolloutBlame::Others } else { RolloutBlame::Nobody };
        };
        let is_touched = template.differs_from_settled || restart.is_some_and(Restart::is_for_the_edit);
        if !is_touched || !self.is_judged(index) || workload.lacks_room && !template.changes_room {
            return RolloutBlame::Others;
        }
        if self.is_starting_as_usual(workload, symptom, restart) {
            return RolloutBlame::Nobody;
        }
        let counts = match symptom.origin {
            SymptomOrigin::ThisEdit => true,
            SymptomOrigin::AnotherEdit => false,
            // What its owner does about a cause that counts already does not make it the owner's.
            SymptomOrigin::Unknown if restart.is_some_and(|it| it.awaits_proof() && it.is_failing()) => true,
            // A pod of an earlier template says nothing about the edit if the owner may have shipped that template.
            SymptomOrigin::Unknown if symptom.cause == Cause::StuckOnOldPod => restart.is_some_and(|restart| {
                self.explains(restart, workload)
                    && (restart.cause_since.is_some() || workload.had_no_other_template(restart))
            }),
            SymptomOrigin::Unknown => {
                let mut restarts = restart.into_iter().chain(&workload.other_restarts);
                restarts.any(|restart| self.explains(restart, workload)) || workload.is_sound_without_edit()
            }
        };
        if counts { RolloutBlame::Edit(symptom) } else { RolloutBlame::Others }
    }

    /// A probe fails during every start, for as long as the workload's earlier pods needed too.
    fn is_starting_as_usual(&self, workload: &RolloutWorkload, symptom: &Symptom, restart: Option<&Restart>) -> bool {
        let recorded = restart.into_iter().chain(&workload.other_restarts).filter_map(|it| it.startup_seconds);
        let usual = recorded.chain(workload.startup_seconds()).max().unwrap_or_default();
        symptom.probed_since.is_some_and(|since| !self.has_lasted(since, usual))
    }

    /// Whether a restart, by any policy, is the only recent change to the workload.
    fn explains(&self, restart: &Restart, workload: &RolloutWorkload) -> bool {
        let is_recent =
            restart.is_under_way() || restart.awaits_proof() || !self.has_lasted(restart.since.0, WATCH_SECONDS);
        // An undo does not stop the pod that the restart has made.
        is_recent && matches!(restart.passed_over, None | Some(PassReason::Undone)) && workload.has_template_of(restart)
    }

    /// The reasons to halt that only a restarted workload can give.
    fn fault_of_restart(&self, index: usize, blame: &RolloutBlame<'_>) -> Option<String> {
        let workload = &self.workloads[index];
        let restart = self.restarts.get(&index).filter(|it| it.awaits_proof() && self.is_judged(index))?;
        if restart.is_failing() && workload.wanted_pods == 0 {
            return Some("it was scaled to zero while its new pod was failing".to_owned());
        }
        if !restart.is_under_way() {
            return None;
        }
        match self.mark_state(workload, restart)? {
            MarkState::NotWritten => None,
            MarkState::Undone => {
                restart.is_failing().then(|| "its restart was undone while its new pod was failing".to_owned())
            }
            MarkState::Written | MarkState::Replaced => {
                let deadline = self.deadline(workload, restart);
                let is_stalled = !workload.is_ready
                    && workload.is_observed
                    && workload.taken_since().is_none()
                    && self.has_lasted(restart.last_progress().0, deadline)
                    && workload.ready_new_pods() <= restart.progress.as_ref().map_or(0, |it| it.ready_pods);
                let cause = match blame {
                    RolloutBlame::Edit(Symptom { cause, message, .. }) => format!("; {cause}: {message}"),
                    RolloutBlame::Nobody | RolloutBlame::Others => String::new(),
                };
                let is_the_edits = !restart.hindered && !is_hindered(workload, restart, blame);
                (is_stalled && is_the_edits).then(|| format!("no progress for {deadline} s{cause}"))
            }
        }
    }
}

/// Whether something other than the edit keeps a restart from making progress.
fn is_hindered(workload: &RolloutWorkload, restart: &Restart, blame: &RolloutBlame<'_>) -> bool {
    // A budget is short during every restart, and does not hold one up.
    let has_obstacle = workload.obstacle.is_some_and(|obstacle| obstacle != PassReason::DisruptionBudget);
    let has_new_template = workload.template.is_some() && !workload.has_template_of(restart);
    has_obstacle || has_new_template || workload.template.is_some() && matches!(blame, RolloutBlame::Others)
}
