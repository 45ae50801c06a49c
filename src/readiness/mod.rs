//! Says whether a workload is really ready, and if not, why.
//!
//! `state` reads the workload's own status, `view` picks the evidence about its current revision, and `cause` searches
//! that. [`judge`] puts the three together.

mod cause;
mod finality;
mod state;
#[cfg(test)]
mod tests;
mod verdict;
mod view;

use self::state::Standing;
use self::view::WorkloadView;
use crate::inventory::{Evidence, Resource, Timestamp, Workload, WorkloadDetail};
pub use cause::Cause;

pub use verdict::{Finding, State, Verdict};

/// Judges a workload that exists. For one that does not, see [`Verdict::not_found`].
pub fn judge(workload: &Workload, evidence: &Evidence, now: Timestamp) -> Verdict {
    let view = WorkloadView::new(workload, evidence, now);
    match state::standing(&view) {
        Standing::Terminating => Verdict::terminating(),
        Standing::Complete(counts) => Verdict::new(State::Ready, "Complete", &counts),
        Standing::RolledOut(counts) => match cause::crash_loop(&view) {
            Some(finding) => Verdict::caused(State::Progressing, finding),
            None => Verdict::new(State::Ready, "Ready", &counts),
        },
        Standing::Failed(condition) => {
            let finding = cause::search(&view);
            let is_job = matches!(workload.detail, WorkloadDetail::Job(_));
            let last_failure = if is_job { cause::last_failure(&view) } else { None };
            let parts =
                [Some(&*condition.message), finding.as_ref().map(|found| &*found.message), last_failure.as_deref()];
            let reason = if condition.reason.is_empty() { "Failed" } else { &condition.reason };
            Verdict { finding: finding.clone(), ..Verdict::new(State::Failed, reason, &sentences(parts)) }
        }
        Standing::Unfinished { reason, counts } => match cause::search(&view) {
            Some(finding) if finding.cause.is_final() && finality::is_certain(&view, finding.from_event) => {
                Verdict::caused(State::Failed, finding)
            }
            Some(finding) if reason.is_deliberate() => {
                let message = sentences([Some(&*counts), Some(&*finding.message)]);
                Verdict { finding: Some(finding), ..Verdict::new(State::Progressing, reason.as_str(), &message) }
            }
            Some(finding) => Verdict::caused(State::Progressing, finding),
            None => Verdict::new(State::Progressing, reason.as_str(), &counts),
        },
    }
}

/// Judges an Environment or a PodDefaults by the conditions that the operator wrote for its current generation.
pub fn judge_resource(resource: &Resource) -> Verdict {
    if resource.meta.deleting {
        return Verdict::terminating();
    }
    let (state, condition) = match resource {
        Resource { stalled: Some(condition), .. } => (State::Failed, condition),
        Resource { ready: Some(condition), .. } => (State::Ready, condition),
        Resource { suspended: Some(condition), .. } | Resource { not_ready: Some(condition), .. } => {
            (State::Progressing, condition)
        }
        _ => return Verdict::new(State::Progressing, "Reconciling", "waiting for the operator to see the latest spec"),
    };
    let finding = Cause::named(&condition.reason).map(|cause| Finding::new(cause, &condition.message));
    Verdict { finding, ..Verdict::new(state, &condition.reason, &condition.message) }
}

fn sentences<const N: usize>(parts: [Option<&str>; N]) -> String {
    let parts = parts.into_iter().flatten().map(|part| part.trim_end_matches('.')).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("; ")
}
