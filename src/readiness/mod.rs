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

use self::state::WorkloadProgress;
use self::view::WorkloadView;
use crate::inventory::{Evidence, Resource, Timestamp, Workload, WorkloadDetail};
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
        WorkloadProgress::RolledOut(counts) => match cause::crash_loop(view) {
            Some((finding, site)) => Verdict::caused(ReadyState::Progressing, finding).at(Some(site)),
            None => Verdict::ready(&counts),
        },
        WorkloadProgress::Failed(condition) => {
            let has_ended = matches!(view.workload.detail, WorkloadDetail::Job(_) | WorkloadDetail::Pod { .. });
            let last_failure = has_ended.then(|| cause::last_failure(view)).flatten();
            // How the last pod failed already tells of a rejection.
            let (finding, site) = cause::search(view)
                .filter(|(found, _)| last_failure.is_none() || found.cause != Cause::PodRejected)
                .unzip();
            let parts = [
                Some(&*condition.message),
                finding.as_ref().map(|found| &*found.message),
                last_failure.as_ref().map(|last| &*last.message),
            ];
            let reason = if condition.reason.is_empty() { "Failed" } else { &condition.reason };
            let verdict = Verdict::new(ReadyState::Failed, reason, &sentences(parts)).with(finding);
            let (culprit, last_site) = last_failure.map(|last| (last.culprit, last.site)).unzip();
            Verdict { culprit: culprit.flatten().or(verdict.culprit), ..verdict }.at(site.or(last_site))
        }
        WorkloadProgress::Unfinished { reason, counts } => match cause::search(view) {
            Some((finding, site)) if finding.cause.is_final() && finality::is_certain(view, finding.from_event) => {
                Verdict::caused(ReadyState::Failed, finding).at(Some(site))
            }
            Some((finding, site)) if reason.is_deliberate() => {
                let message = sentences([Some(&*counts), Some(&*finding.message)]);
                Verdict::progressing(reason.as_str(), &message).with(Some(finding)).at(Some(site))
            }
            Some((finding, site)) => Verdict::caused(ReadyState::Progressing, finding).at(Some(site)),
            None => {
                let ordinary = if reason.is_deliberate() { None } else { cause::ordinary_wait(view) };
                let (reason, message) = ordinary.unwrap_or((reason.as_str(), counts));
                Verdict::progressing(reason, &message)
            }
        },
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
        _ => {
            return Verdict::progressing("Reconciling", "waiting for the operator to see the latest spec");
        }
    };
    let finding = Cause::named(&condition.reason).map(|cause| Finding::new(cause, &condition.message));
    Verdict { finding, ..Verdict::new(state, &condition.reason, &condition.message) }
}

fn sentences<const N: usize>(parts: [Option<&str>; N]) -> String {
    let parts = parts.into_iter().flatten().map(|part| part.trim_end_matches('.')).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("; ")
}
