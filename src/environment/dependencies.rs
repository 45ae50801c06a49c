//! Judges `dependsOn`, and remembers how a Job ended once it is gone.

use std::sync::Arc;

use crate::api::Environment;
use crate::api::environment::{Dependency, DependencyKind, DependencyStatus};
use crate::inventory::Workload;
use crate::readiness::{State, Verdict};

/// What the cluster shows of one dependency.
#[derive(Clone, Debug)]
pub enum Sighting {
    Present(Arc<Workload>, Verdict),
    /// A Job that ended and was deleted a short while ago, perhaps before anyone looked.
    Deleted(Arc<Workload>, Verdict),
    Missing,
}

/// A dependency and its verdict.
#[derive(Clone, Debug)]
pub struct Judged {
    pub dependency: Dependency,
    pub uid: Option<String>,
    /// Absent when the verdict is a memory, or the object is missing.
    pub workload: Option<Arc<Workload>>,
    pub verdict: Verdict,
}

/// `sightings` are in the order of `dependsOn`.
pub(super) fn judge(environment: &Environment, sightings: &[Sighting]) -> Vec<Judged> {
    let wanted = environment.spec.depends_on.iter();
    wanted.zip(sightings).map(|(dependency, sighting)| judge_one(environment, dependency, sighting)).collect()
}

pub(super) fn previous<'a>(environment: &'a Environment, dependency: &Dependency) -> Option<&'a DependencyStatus> {
    environment.status.as_ref()?.dependencies.iter().find(|status| status.dependency == *dependency)
}

fn judge_one(environment: &Environment, dependency: &Dependency, sighting: &Sighting) -> Judged {
    let judged = |uid: Option<&str>, workload, verdict| Judged {
        dependency: dependency.clone(),
        uid: uid.map(str::to_owned),
        workload,
        verdict,
    };
    let previous = previous(environment, dependency);
    let previous_uid = previous.and_then(|status| status.uid.as_deref());
    let remembered = previous.and_then(outcome);
    // A failed Job's pods go before or with it, and take the exit code along: the first account is the fullest.
    let is_remembered = |job: &Workload| remembered.is_some() && previous_uid == Some(&job.meta.uid);
    // A Job that came and went before the Environment was made is no run of this dependency.
    let overlapped = |job: &Workload| {
        let created = environment.metadata.creation_timestamp.as_ref().map(|time| time.0);
        previous_uid == Some(&job.meta.uid) || job.ended() >= created
    };

    match sighting {
        Sighting::Present(workload, verdict) if !(workload.meta.deleting && is_remembered(workload)) => {
            judged(Some(&workload.meta.uid), Some(workload.clone()), verdict.clone())
        }
        Sighting::Deleted(job, verdict) if !is_remembered(job) && overlapped(job) => {
            judged(Some(&job.meta.uid), None, verdict.clone())
        }
        _ => match remembered {
            Some(verdict) => judged(previous_uid, None, verdict),
            None => judged(None, None, Verdict::not_found()),
        },
    }
}

/// How a Job ended, if the status says that it did.
fn outcome(status: &DependencyStatus) -> Option<Verdict> {
    let state = [State::Ready, State::Failed].into_iter().find(|state| state.as_str() == status.state)?;
    (status.dependency.kind == DependencyKind::Job).then(|| Verdict::new(state, &status.reason, &status.message))
}
