//! Follows verdicts over time, and says when the wait is over. Every time here counts from the start of the wait.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::api::Kind;
use crate::cli::verdicts::{Address, VerdictRow};
use crate::readiness::{Finding, ReadyState};

/// A Job that runs for this long without its last cause has got over it.
const HEALED: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Default)]
pub struct Patience {
    pub fail_fast: Option<Duration>,
    pub stable: Duration,
}

#[derive(Debug, PartialEq, Eq)]
pub enum WaitEnding {
    Ready,
    Failed,
    /// A cause outlasted `--fail-fast`. The duration is how long it was allowed to last.
    CauseLasted(Box<VerdictRow>, Duration),
}

pub struct Tracker {
    patience: Patience,
    tracks: BTreeMap<Address, Track>,
}

struct Track {
    row: VerdictRow,
    state_since: Duration,
    cause_since: Duration,
    /// A Job's last cause, and when that was last seen. It is remembered because a Job's pods are deleted when it
    /// fails.
    last_finding: Option<(Finding, Duration)>,
}

impl Tracker {
    pub fn new(patience: Patience) -> Self {
        Self { patience, tracks: BTreeMap::new() }
    }

    /// Takes the present rows. An object that has none any more is forgotten.
    pub fn observe(&mut self, rows: Vec<VerdictRow>, now: Duration) {
        let mut earlier = std::mem::take(&mut self.tracks);
        for row in rows {
            let new = || Track { row: row.clone(), state_since: now, cause_since: now, last_finding: None };
            let mut track = earlier.remove(&row.key).unwrap_or_else(new);
            track.advance(row, now);
            self.tracks.insert(track.row.key.clone(), track);
        }
    }

    /// Time in which nothing could be seen counts neither for `--stable` nor for `--fail-fast`.
    pub fn restart_clocks(&mut self, now: Duration) {
        self.tracks.values_mut().for_each(|track| (track.state_since, track.cause_since) = (now, now));
    }

    pub fn rows(&self) -> Vec<VerdictRow> {
        self.tracks.values().map(Track::shown).collect()
    }

    pub fn ending(&self, now: Duration) -> Option<WaitEnding> {
        let tracks = || self.tracks.values();
        if tracks().any(|track| track.row.verdict.is_final_after(now.saturating_sub(track.state_since))) {
            return Some(WaitEnding::Failed);
        }
        if let Some(ending) = tracks().find_map(|track| track.lasting_cause(self.patience.fail_fast?, now)) {
            return Some(ending);
        }
        let are_ready = !self.tracks.is_empty() && tracks().all(|track| track.is_stable(self.patience.stable, now));
        are_ready.then_some(WaitEnding::Ready)
    }
}

impl Track {
    fn advance(&mut self, row: VerdictRow, now: Duration) {
        let has_restarted = row.verdict.is_ready() && row.restarts > self.row.restarts;
        if row.verdict.state != self.row.verdict.state || has_restarted {
            self.state_since = now;
        }
        // One fault can show as two causes in turn, as a failing probe and the crashes that it brings do.
        if row.verdict.cause().is_none() || self.row.verdict.cause().is_none() {
            self.cause_since = now;
        }
        if row.key.kind == Kind::JOB {
            let is_alive = matches!(&*row.verdict.reason, "Running" | "Suspended");
            let still_matters = |(_, seen): &(Finding, Duration)| !is_alive || now.saturating_sub(*seen) < HEALED;
            let remembered = self.last_finding.take().filter(still_matters);
            self.last_finding = row.verdict.finding.clone().map(|finding| (finding, now)).or(remembered);
        }
        self.row = row;
    }

    fn shown(&self) -> VerdictRow {
        let mut row = self.row.clone();
        let has_stopped =
            row.verdict.state == ReadyState::Failed || matches!(&*row.verdict.reason, "NotFound" | "Terminating");
        if has_stopped
            && row.verdict.finding.is_none()
            && let Some((finding, _)) = &self.last_finding
        {
            row.verdict.message += &format!("; last seen: {}: {}", finding.cause, finding.message);
        }
        row
    }

    fn lasting_cause(&self, allowed: Duration, now: Duration) -> Option<WaitEnding> {
        let allowed = allowed.saturating_add(self.row.verdict.finding.as_ref()?.grace());
        let has_lasted =
            self.row.verdict.state == ReadyState::Progressing && now.saturating_sub(self.cause_since) >= allowed;
        has_lasted.then(|| WaitEnding::CauseLasted(Box::new(self.shown()), allowed))
    }

    /// A Job that has completed stays so, and what is Unknown is not waited for.
    fn is_stable(&self, needed: Duration, now: Duration) -> bool {
        let has_held = self.row.key.kind == Kind::JOB || now.saturating_sub(self.state_since) >= needed;
        self.row.verdict.state == ReadyState::Unknown || self.row.verdict.is_ready() && has_held
    }
}

#[cfg(test)]
mod tests;
