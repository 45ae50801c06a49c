//! Brings each recorded restart up to date with the workload's pods, and notes the edit's proof.

use super::{Planner, RolloutWorkload};
use crate::api::conditions::stored_time;
use crate::api::rollout::{PassReason, Restart, RestartProgress, RestartStep};

/// How long a restarted workload must be Ready before the next starts.
const STEADY_SECONDS: i32 = 10;

/// What has become of the mark that a restart puts on the pod template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MarkState {
    NotWritten,
    Written,
    /// The template has its earlier mark again, or none, as after `kubectl rollout undo` or `kubectl replace`.
    Undone,
    /// The template has some other mark, such as another policy's.
    Replaced,
}

impl Planner<'_> {
    /// The mark names the revision that the restart is for, which healing reads. Its time tells it from earlier ones.
    pub(super) fn mark(&self, restart: &Restart) -> String {
        let (name, since) = (self.policy.name(), restart.since.0);
        if restart.is_for_the_edit() {
            format!("{name}={} at {since}", self.policy.revision())
        } else {
            format!("{name} restored at {since}")
        }
    }

    /// None until the workload's template is known.
    pub(super) fn mark_state(&self, workload: &RolloutWorkload, restart: &Restart) -> Option<MarkState> {
        let mark = &workload.template.as_ref()?.mark;
        let changes = workload.generation - restart.generation;
        Some(if changes <= 0 {
            MarkState::NotWritten
        } else if restart.template.is_none() || *mark == Some(self.mark(restart)) {
            // An earlier release recorded no template, and wrote other marks.
            MarkState::Written
        } else if changes == 1 && *mark == restart.earlier_mark {
            // Writing the mark and undoing it would take two changes, so this one was someone else's.
            MarkState::NotWritten
        } else if mark.is_none() || *mark == restart.earlier_mark {
            MarkState::Undone
        } else {
            MarkState::Replaced
        })
    }

    pub(super) fn follow(&mut self) {
        let mut restarts = std::mem::take(&mut self.restarts);
        restarts.retain(|index, restart| self.follow_one(&self.workloads[*index], restart));
        self.restarts = restarts;
        if self.is_restarting && !self.is_halted() && self.status.proved_by.is_none() {
            let has_proved = |(index, workload): &(usize, &RolloutWorkload)| {
                workload.can_prove() && self.has_soaked(workload, self.restarts.get(index))
            };
            self.status.proved_by = self.workloads.iter().enumerate().find(has_proved).map(|(_, it)| it.label());
        }
    }

    /// The pods' times are from their nodes' clocks, so the soak of a restarted workload is also timed here.
    fn has_soaked(&self, workload: &RolloutWorkload, restart: Option<&Restart>) -> bool {
        let soak = self.pace.soak();
        workload.taken_since().is_some_and(|since| self.has_lasted(since, soak))
            && restart.filter(|it| it.awaits_proof()).is_none_or(|it| self.has_run(it.ready_since.as_ref(), soak))
    }

    /// Says whether the record is still needed.
    fn follow_one(&self, workload: &RolloutWorkload, restart: &mut Restart) -> bool {
        let Some(mark) = self.mark_state(workload, restart) else { return true };
        let is_wanted = self.is_restarting && workload.is_in_share;
        if restart.is_for_the_edit() && !is_wanted && !self.is_halted() {
            if restart.is_under_way() || restart.passed_over.is_none() && !restart.proved && workload.cause.is_some() {
                restart.interrupt();
            } else if !workload.has_a_pod_with_edit() {
                return false;
            }
        }
        if restart.is_under_way() {
            self.note_progress(workload, restart, mark);
        }
        match restart.step {
            RestartStep::Restarting | RestartStep::Restarted => {
                if restart.awaits_proof() {
                    self.follow_edit(workload, restart, mark);
                }
                true
            }
            RestartStep::Interrupted => {
                !self.has_recovered(workload, restart, true) && !self.is_late(workload, restart, 0)
            }
            RestartStep::Restoring | RestartStep::Restored => {
                if restart.step == RestartStep::Restoring {
                    self.follow_restoration(workload, restart, mark);
                }
                // Without a halt, a restored workload takes its turn with the new edit like any other.
                self.is_halted() || restart.is_under_way() || self.awaits_undo(workload, restart)
            }
        }
    }

    fn note_progress(&self, workload: &RolloutWorkload, restart: &mut Restart, mark: MarkState) {
        if mark == MarkState::NotWritten {
            restart.generation = workload.generation;
            return;
        }
        let ready_pods = workload.ready_new_pods();
        if workload.is_observed && ready_pods > restart.progress.as_ref().map_or(0, |it| it.ready_pods) {
            restart.progress = Some(RestartProgress { ready_pods, time: stored_time(self.now) });
            restart.hindered = false;
        }
        let is_edits_fault = restart.is_for_the_edit() && workload.template.as_ref().is_some_and(|it| it.changes_room);
        let can_be_undone =
            mark == MarkState::Written && restart.step != RestartStep::Interrupted && workload.has_template_of(restart);
        self.keep_clock(&mut restart.no_room_since, workload.lacks_room && can_be_undone && !is_edits_fault);
        if self.has_run(restart.no_room_since.as_ref(), self.pace.patience_seconds) {
            restart.passed_over = Some(PassReason::NoRoom);
        }
    }

    fn follow_edit(&self, workload: &RolloutWorkload, restart: &mut Restart, mark: MarkState) {
        let is_taken = workload.taken_since().is_some();
        let rest = self.pace.soak().max(STEADY_SECONDS);
        self.keep_clock(&mut restart.ready_since, is_taken);
        if self.has_run(restart.ready_since.as_ref(), STEADY_SECONDS) {
            restart.step = RestartStep::Restarted;
            (restart.earlier_mark, restart.hindered, restart.crashed) = (None, false, false);
        }
        if restart.step == RestartStep::Restarted && self.has_soaked(workload, Some(restart)) {
            // The status has a record for each of thousands of workloads, so a finished one keeps little.
            (restart.proved, restart.since) = (true, stored_time(self.now));
            (restart.ready_since, restart.progress) = (None, None);
        } else if restart.step == RestartStep::Restarting && mark == MarkState::Undone && !is_taken {
            restart.passed_over = Some(PassReason::Undone);
        } else if workload.wanted_pods == 0 && workload.is_observed {
            restart.passed_over = workload.obstacle.or(Some(PassReason::NoReplicas));
        } else if mark != MarkState::NotWritten
            && workload.has_rolled_without_edit()
            && self.has_lasted(restart.last_progress().0, rest)
        {
            // Nothing will replace that pod, so waiting for the deadline would only hold up the other workloads.
            restart.passed_over = Some(PassReason::Outdated);
        } else if restart.cause_since.is_none() && self.is_late(workload, restart, rest) {
            restart.passed_over = Some(PassReason::Deadline);
        }
    }

    fn follow_restoration(&self, workload: &RolloutWorkload, restart: &mut Restart, mark: MarkState) {
        if self.has_recovered(workload, restart, mark != MarkState::NotWritten) && !self.awaits_undo(workload, restart)
        {
            restart.step = RestartStep::Restored;
            restart.passed_over.take_if(|reason| *reason == PassReason::Deadline);
            (restart.ready_since, restart.progress, restart.earlier_mark) = (None, None, None);
        } else if restart.is_under_way() && self.is_late(workload, restart, 0) {
            restart.passed_over = Some(PassReason::Deadline);
        }
    }

    fn has_recovered(&self, workload: &RolloutWorkload, restart: &mut Restart, has_begun: bool) -> bool {
        self.keep_clock(&mut restart.ready_since, has_begun && workload.is_ready);
        self.has_run(restart.ready_since.as_ref(), STEADY_SECONDS)
    }

    pub(super) fn is_late(&self, workload: &RolloutWorkload, restart: &Restart, extra_seconds: i32) -> bool {
        self.has_lasted(restart.last_progress().0, self.deadline(workload, restart).saturating_add(extra_seconds))
    }

    /// Whether the restart found no room, and its mark is still on the template.
    pub(super) fn awaits_undo(&self, workload: &RolloutWorkload, restart: &Restart) -> bool {
        let has_the_mark = || workload.template.as_ref().is_some_and(|it| it.mark == Some(self.mark(restart)));
        restart.passed_over == Some(PassReason::NoRoom) && has_the_mark()
    }
}
