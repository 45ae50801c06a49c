//! Whether a failure can be believed yet. When in doubt, it is not final.

use std::time::Duration;

use super::view::WorkloadView;
use super::{ReadyState, Verdict};
use crate::inventory::WorkloadDetail;

/// An event can still say that a pod is invalid a moment after the fix, until the new pod is seen.
const EVENT_LAG: Duration = Duration::from_secs(2);
/// The pod that explains a failure comes through another watch than the failure.
const WATCH_LAG: Duration = Duration::from_millis(200);

/// Whether a clue is surely about the workload as it is now. Only a newer pod can show that an event is history.
pub(super) fn is_certain(view: &WorkloadView<'_>, from_event: bool) -> bool {
    let workload = view.workload;
    let names_its_revision = match &workload.detail {
        WorkloadDetail::StatefulSet(set) => set.update_revision.is_some(),
        WorkloadDetail::DaemonSet(set) => set.template_generation.is_some(),
        _ => true,
    };
    workload.is_observed()
        && (names_its_revision || workload.generation <= 1)
        && !(from_event && view.evidence.pods_are_hidden)
}

impl Verdict {
    /// Whether this is a failure that has lasted long enough for a watcher to give up.
    pub fn is_final_after(&self, stood: Duration) -> bool {
        self.state == ReadyState::Failed && stood >= if self.rests_on_event() { EVENT_LAG } else { WATCH_LAG }
    }
}
