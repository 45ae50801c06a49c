//! Decides whose turn it is: the canary, the next restarts, and what is to be restored.

use std::collections::HashSet;

use super::follow::MarkState;
use super::{Planner, RolloutAction, RolloutWorkload};
use crate::api::conditions::stored_time;
use crate::api::rollout::{Canary, PassReason, Restart, RestartStep};

/// What is to be done for a recorded restart whose edit may have been withdrawn.
enum Restoration {
    NotNow,
    /// The halt came before its mark was written.
    NeverRestarted,
    /// It is broken, or in the middle of its restart.
    AtOnce,
    InItsTurn,
    /// No pod of it has the edit any more, or a restart could not take the edit back.
    Needless,
    Impossible(PassReason),
}

impl Planner<'_> {
    /// Why a workload of the share is not restarted for the edit, if there is a reason.
    pub(super) fn reason_to_pass_over(&self, workload: &RolloutWorkload) -> Option<PassReason> {
        if workload.is_off_limits() {
            workload.obstacle
        } else if workload.would_change() == Some(false) {
            let is_held = workload.pods.iter().any(|pod| pod.is_held);
            Some(if is_held { PassReason::Partition } else { PassReason::Unchanged })
        } else if self.will_soon_be_ready(workload) {
            None
        } else if workload.is_ready || workload.obstacle == Some(PassReason::LostNode) {
            workload.obstacle
        } else {
            Some(PassReason::NotReady)
        }
    }

    /// One that is merely rolling when the edit comes, as when one commit changes both, is waited for a while.
    fn will_soon_be_ready(&self, workload: &RolloutWorkload) -> bool {
        let is_early = self.policy.accepted().is_some_and(|time| !self.has_lasted(time, self.pace.patience_seconds));
        self.is_busy(workload) || is_early && !workload.is_ready && workload.cause.is_none()
    }

    pub(super) fn awaits_restart(&self, index: usize) -> bool {
        let workload = &self.workloads[index];
        self.is_restarting
            && workload.is_in_share
            && workload.lacks_edit()
            && !self.restarts.contains_key(&index)
            && self.reason_to_pass_over(workload).is_none()
    }

    fn can_restart_now(&self, workload: &RolloutWorkload) -> bool {
        workload.is_ready && workload.template.is_some() && !self.is_busy(workload)
    }

    /// Whether the workload could prove the edit, be it after a restart or by the pods that it has.
    fn can_be_tried(&self, index: usize) -> bool {
        let workload = &self.workloads[index];
        if !workload.is_in_share || !workload.can_prove() {
            return false;
        }
        match self.restarts.get(&index) {
            Some(restart) => restart.awaits_proof(),
            None if workload.lacks_edit() && workload.taken_since().is_none() => self.awaits_restart(index),
            None => workload.taken_since().is_some() || workload.wanted_pods > 0 && self.will_soon_be_ready(workload),
        }
    }

    fn canary(&self) -> Option<usize> {
        let name = self.status.canary.as_ref()?.workload.as_ref()?;
        self.workloads.iter().position(|workload| workload.label() == *name)
    }

    pub(super) fn choose_canary(&mut self) {
        let is_on_trial = self.is_restarting && !self.is_halted() && self.status.proved_by.is_none();
        if !(is_on_trial && self.may_have_a_canary && self.may_restart && self.policy.staging().is_some()) {
            self.status.canary = None;
            return;
        }
        if self.canary().is_some_and(|index| self.keeps_its_place(index)) {
            return;
        }
        let places = || 0..self.workloads.len();
        let is_unknown =
            |index: &usize| self.workloads[*index].is_in_share && self.workloads[*index].template.is_none();
        // One that runs the edit already needs no restart. Otherwise a safer one may be among those not known yet.
        let running =
            places().find(|index| self.can_be_tried(*index) && self.workloads[*index].taken_since().is_some());
        let mut known = places().take_while(|index| !is_unknown(index));
        let next = running
            .or_else(|| known.find(|index| self.can_be_tried(*index) && self.can_restart_now(&self.workloads[*index])));
        // What an earlier edit broke can be tried once it is restored.
        let may_come = |index: usize| {
            let is_recovering = self.restarts.get(&index).is_some_and(Restart::is_under_way);
            self.status.canary.is_some() && (is_unknown(&index) || is_recovering && self.workloads[index].is_in_share)
        };
        let is_expected = places().any(|index| self.can_be_tried(index) || may_come(index));
        self.status.canary = is_expected.then(|| Canary { workload: next.map(|index| self.workloads[index].label()) });
    }

    fn keeps_its_place(&self, index: usize) -> bool {
        let workload = &self.workloads[index];
        let is_failing = self.status.failing.iter().any(|failing| failing.workload == workload.label());
        workload.is_in_share && (workload.template.is_none() || is_failing || self.can_be_tried(index))
    }

    /// How many more workloads may restart now. One that the edit may have broken takes a turn too.
    fn free_turns(&self) -> usize {
        let takes_a_turn =
            |restart: &&Restart| restart.is_under_way() || !self.is_halted() && restart.cause_since.is_some();
        let taken = self.restarts.values().filter(takes_a_turn).count() + self.status.failing.len();
        usize::try_from(self.pace.max_concurrent).unwrap_or_default().saturating_sub(taken)
    }

    pub(super) fn start(&mut self) {
        if self.is_halted() {
            return;
        }
        let canary = self.canary();
        if let Some(index) = canary.filter(|index| !self.restarts.contains_key(index))
            && self.workloads[index].taken_since().is_some()
        {
            // It needs no restart, but its soak needs a deadline.
            self.record(index, RestartStep::Restarted);
        }
        let has_its_turn = |index: &usize| self.status.canary.is_none() || canary == Some(*index);
        let due = (0..self.workloads.len()).filter(has_its_turn).filter(|index| self.awaits_restart(*index));
        self.take_turns(due.collect(), RestartStep::Restarting);
    }

    /// Restarts the first of these workloads, as far as there are turns.
    fn take_turns(&mut self, due: Vec<usize>, step: RestartStep) {
        let workloads = self.workloads;
        let under_way = self.restarts.iter().filter(|(_, restart)| restart.is_under_way());
        // A budget's status does not show yet what a restart is about to take, so each budget bears one at a time.
        let mut drawn = HashSet::<_>::from_iter(under_way.flat_map(|(index, _)| &workloads[*index].budgets));
        let mut turns = self.free_turns();
        for index in due {
            let workload = &workloads[index];
            if turns > 0 && self.can_restart_now(workload) && !workload.budgets.iter().any(|it| drawn.contains(it)) {
                drawn.extend(&workload.budgets);
                self.record(index, step);
                turns -= 1;
            }
        }
    }

    /// Restarts what a withdrawn edit has broken at once, and after a halt the rest at the rollout's pace.
    pub(super) fn restore(&mut self) {
        let mut due = Vec::new();
        for index in Vec::from_iter(self.restarts.keys().copied()) {
            match self.restoration(&self.workloads[index], &self.restarts[&index]) {
                Restoration::NotNow => {}
                Restoration::NeverRestarted => drop(self.restarts.remove(&index)),
                Restoration::AtOnce => self.record(index, RestartStep::Restoring),
                Restoration::InItsTurn => due.push(index),
                Restoration::Needless => {
                    _ = self.restarts.entry(index).and_modify(|it| it.step = RestartStep::Restored)
                }
                Restoration::Impossible(why) => {
                    _ = self.restarts.entry(index).and_modify(|it| it.passed_over = Some(why))
                }
            }
        }
        self.take_turns(due, RestartStep::Restoring);
    }

    fn restoration(&self, workload: &RolloutWorkload, restart: &Restart) -> Restoration {
        let is_halted_edit = self.is_halted() && restart.is_for_the_edit();
        let is_withdrawn = is_halted_edit || restart.step == RestartStep::Interrupted;
        let is_broken = workload.cause.is_some() && workload.is_outdated() || workload.is_refused();
        let Some(mark) = self.mark_state(workload, restart) else { return Restoration::NotNow };
        if !is_withdrawn || restart.passed_over == Some(PassReason::NoRoom) {
            Restoration::NotNow
        } else if restart.step == RestartStep::Restarting && mark == MarkState::NotWritten {
            Restoration::NeverRestarted
        } else if is_halted_edit && self.changes_only_secrets() {
            Restoration::Needless
        } else if is_broken && !workload.is_off_limits() {
            Restoration::AtOnce
        } else if !is_halted_edit || restart.passed_over.is_some() {
            Restoration::NotNow
        } else if !workload.is_outdated() && (workload.is_ready || !restart.is_under_way()) {
            Restoration::Needless
        } else if restart.is_under_way() && !workload.is_off_limits() {
            Restoration::AtOnce
        } else if self.is_busy(workload) || !workload.is_ready && workload.cause.is_none() && !workload.is_off_limits()
        {
            // It is rolling, and its new pods get the settled spec.
            Restoration::InItsTurn
        } else {
            workload.obstacle.map_or(Restoration::InItsTurn, Restoration::Impossible)
        }
    }

    /// A Secret's copies follow their source at once, so a pod of the settled revision would get the new content too.
    fn changes_only_secrets(&self) -> bool {
        let mut changed =
            self.policy.settled().into_iter().flat_map(|settled| self.policy.changed_copies(settled)).peekable();
        changed.peek().is_some() && changed.all(|copy| !copy.is_versioned()) && self.policy.stages_only_content()
    }

    fn record(&mut self, index: usize, step: RestartStep) {
        let workload = &self.workloads[index];
        let Some(template) = &workload.template else { return };
        // A workload that is restored may be broken, so what is known of its sound state is from its first restart.
        let earlier = self.restarts.remove(&index);
        // Undoing a restart leads back to the pods that still run, which are from before any unfinished restart.
        let unfinished = earlier.as_ref().filter(|_| workload.pods.iter().any(|pod| !pod.has_current_template));
        let earlier_mark = unfinished.map_or(&template.mark, |restart| &restart.earlier_mark).clone();
        let (hash, startup_seconds) = earlier.map_or((None, None), |it| (it.template, it.startup_seconds));
        let restart = Restart {
            workload: workload.label(),
            uid: workload.uid.clone(),
            step,
            generation: workload.generation,
            since: stored_time(self.now),
            ready_since: None,
            cause_since: None,
            no_room_since: None,
            template: hash.or_else(|| Some(template.hash.clone())),
            earlier_mark: earlier_mark.filter(|_| step != RestartStep::Restarted),
            startup_seconds: startup_seconds.or(workload.startup_seconds()),
            progress: None,
            hindered: false,
            crashed: false,
            proved: false,
            passed_over: None,
        };
        self.restarts.insert(index, restart);
    }

    /// The marks that the status calls for and the workloads lack. So a new leader makes what the last only recorded.
    pub(super) fn actions(&self) -> Vec<RolloutAction> {
        let action =
            |(index, restart): (&usize, &Restart)| {
                let workload = &self.workloads[*index];
                if self.awaits_undo(workload, restart) {
                    return Some(RolloutAction { workload: *index, mark: restart.earlier_mark.clone(), is_undo: true });
                }
                let is_wanted = restart.is_under_way() && restart.step != RestartStep::Interrupted;
                (is_wanted && self.mark_state(workload, restart) == Some(MarkState::NotWritten))
                    .then(|| RolloutAction { workload: *index, mark: Some(self.mark(restart)), is_undo: false })
            };
        self.restarts.iter().filter_map(action).collect()
    }
}
