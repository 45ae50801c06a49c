//! Says whether a workload is really ready, and if not, why.
//!
//! `state` reads the workload's own status, `view` picks the evidence about its current revision, and `cause` searches
//! that. [`judge`] puts the three together.
//! `kinds` judges all that is no workload, and `rule` what a user waits for instead.

mod cause;
mod finality;
mod kinds;
mod pod_causes;
mod rule;
mod state;
#[cfg(test)]
mod tests;
mod verdict;
mod view;

use itertools::Itertools;

use self::state::{Activity, WorkloadProgress};
use self::verdict::one_line;
use self::view::WorkloadView;
use crate::inventory::{Condition, Evidence, Resource, Timestamp, Workload, WorkloadDetail};
pub use cause::{Cause, Site, SiteContainer, Suspect};

pub use kinds::{Backends, NewestJob, RelatedObjects, is_built_in, judge_object, reads_only_metadata};
pub use pod_causes::PodCauses;
pub use rule::{ReadyRule, judge_by_rules, judge_ended_job_by_rules};
pub use verdict::{Culprit, Finding, ReadyState, Verdict};

/// Judges a workload that exists. For one that does not, see [`Verdict::not_found`].
pub fn judge(workload: &Workload, evidence: &Evidence, now: Timestamp) -> Verdict {
    let view = WorkloadView::new(workload, evidence, now);
    let verdict = judge_view(&view);
    Verdict { changes_at: view.next_change(), ..verdict }
}

fn judge_view(view: &WorkloadView<'_>) -> Verdict {
    match state::progress(view) {
        WorkloadProgress::Terminating => Verdict::terminating(),
        WorkloadProgress::Complete(counts) => Verdict::new(ReadyState::Ready, "Complete", &counts),
        WorkloadProgress::RolledOut(counts) => cause::crash_loop(view).unwrap_or_else(|| Verdict::ready(&counts)),
        WorkloadProgress::Failed(condition) => failed(view, &condition),
        WorkloadProgress::Unfinished(activity, counts) => unfinished(view, activity, &counts),
    }
}

fn failed(view: &WorkloadView<'_>, condition: &Condition) -> Verdict {
    let has_ended = matches!(view.workload.detail, WorkloadDetail::Job(_) | WorkloadDetail::Pod { .. });
    let last_failure = if has_ended { cause::last_failure(view) } else { None };
    // How the last pod failed already tells of a rejection.
    let found = cause::search(view).filter(|found| last_failure.is_none() || found.cause() != Some(Cause::PodRejected));
    let cause_words = found.as_ref().map_or("", |found| &found.message);
    let last_words = last_failure.as_ref().map_or("", |last| &last.message);
    let message = sentences([&condition.message, cause_words, last_words]);
    let reason = if condition.reason.is_empty() { "Failed" } else { &condition.reason };
    let mut verdict = Verdict::new(ReadyState::Failed, reason, &message);
    if let Some(Verdict { finding, culprit, site, .. }) = found {
        verdict = Verdict { finding, culprit, site, ..verdict };
    }
    if let Some(last) = last_failure {
        verdict.culprit = last.culprit.or(verdict.culprit);
        verdict.site.get_or_insert(last.site.into());
    }
    verdict
}

fn unfinished(view: &WorkloadView<'_>, activity: Activity, counts: &str) -> Verdict {
    let is_final = |finding: &Finding| finding.cause.is_final() && finality::is_certain(view, finding.from_event);
    let reason = activity.to_string();
    match cause::search(view) {
        Some(found) if found.finding.as_ref().is_some_and(is_final) => Verdict { state: ReadyState::Failed, ..found },
        Some(found) if activity.is_deliberate() => {
            Verdict { reason, message: one_line(&sentences([counts, &found.message])), ..found }
        }
        Some(found) => found,
        None if activity.is_deliberate() => Verdict::progressing(&reason, counts),
        None => cause::ordinary_wait(view).unwrap_or_else(|| Verdict::progressing(&reason, counts)),
    }
}

/// Judges an Environment or a PodDefaults by the conditions that the operator wrote for its current generation.
pub fn judge_resource(resource: &Resource) -> Verdict {
    if resource.meta.deleting {
        return Verdict::terminating();
    }
    let (state, condition) = match resource {
        Resource { stalled: Some(condition), .. } => (ReadyState::Failed, condition),
        Resource { ready: Some(condition), .. } => (ReadyState::Ready, condition),
        Resource { suspended: Some(condition), .. } | Resource { not_ready: Some(condition), .. } => {
            (ReadyState::Progressing, condition)
        }
        _ => return Verdict::progressing("Reconciling", "waiting for the operator to see the latest spec"),
    };
    let finding = Cause::named(&condition.reason).map(|cause| Finding::new(cause, &condition.message));
    Verdict { finding, ..Verdict::new(state, &condition.reason, &condition.message) }
}

fn sentences<const N: usize>(parts: [&str; N]) -> String {
    parts.into_iter().map(|part| part.trim_end_matches('.')).filter(|part| !part.is_empty()).join("; ")
}
