//! What a workload's own status says, before any search for a cause.

use std::borrow::Cow;

use derive_more::Display;

use super::view::WorkloadView;
use crate::inventory::{
    Condition, DaemonSet, Deployment, Job, PodPhase, SlimPod, StatefulSet, Strategy, WorkloadDetail,
};

pub(super) enum WorkloadProgress<'a> {
    Terminating,
    /// A Job that succeeded.
    Complete(String),
    /// The counts are as wanted.
    RolledOut(String),
    Failed(Cow<'a, Condition>),
    /// What it is doing, and how far it has got.
    Unfinished(Activity, String),
}

/// The reason of an unfinished workload that has no cause.
#[derive(Clone, Copy, Display)]
pub(super) enum Activity {
    RollingOut,
    Running,
    Paused,
    Suspended,
}

impl Activity {
    /// Someone stopped it on purpose, which matters more than any cause.
    pub fn is_deliberate(self) -> bool {
        matches!(self, Activity::Paused | Activity::Suspended)
    }
}

pub(super) fn progress<'a>(view: &WorkloadView<'a>) -> WorkloadProgress<'a> {
    let workload = view.workload;
    match &workload.detail {
        WorkloadDetail::Job(job) if job.complete || job.failure.is_some() => of_job(job),
        WorkloadDetail::Pod { .. } if view.pods().any(SlimPod::is_finished) => of_pod(view),
        _ if workload.meta.deleting => WorkloadProgress::Terminating,
        detail if !workload.is_observed() => {
            let is_paused = matches!(detail, WorkloadDetail::Deployment(deployment) if deployment.paused);
            let reason = if is_paused { Activity::Paused } else { Activity::RollingOut };
            WorkloadProgress::Unfinished(reason, "waiting for its controller to see the latest spec".to_owned())
        }
        WorkloadDetail::Deployment(deployment) => of_deployment(deployment, view),
        WorkloadDetail::StatefulSet(set) => of_stateful_set(set),
        WorkloadDetail::DaemonSet(set) => of_daemon_set(set),
        WorkloadDetail::Job(job) => of_job(job),
        WorkloadDetail::ReplicaSet(set) if set.available >= set.want => rolled_out(set.available, set.want),
        WorkloadDetail::ReplicaSet(set) => {
            WorkloadProgress::Unfinished(Activity::RollingOut, format!("{}/{} available", set.available, set.want))
        }
        WorkloadDetail::Pod { .. } => of_pod(view),
    }
}

fn of_pod(view: &WorkloadView<'_>) -> WorkloadProgress<'static> {
    let unfinished = |words: &str| WorkloadProgress::Unfinished(Activity::Running, words.to_owned());
    match view.pods().next() {
        Some(pod) if pod.phase == PodPhase::Succeeded => WorkloadProgress::Complete("it has succeeded".to_owned()),
        Some(pod) if pod.phase == PodPhase::Failed => {
            let reason = pod.report.as_ref().map(|report| report.reason.clone()).unwrap_or_default();
            WorkloadProgress::Failed(Cow::Owned(Condition { reason, ..Condition::default() }))
        }
        _ if view.workload.runs_to_its_end() => unfinished("it has not ended yet"),
        Some(pod) if pod.ready => WorkloadProgress::RolledOut("it is ready".to_owned()),
        _ => unfinished("it is not ready yet"),
    }
}

fn of_deployment<'a>(deployment: &'a Deployment, view: &WorkloadView<'a>) -> WorkloadProgress<'a> {
    let &Deployment { want, replicas, updated, available, .. } = deployment;
    if updated == want && replicas == want && available >= want {
        return rolled_out(available, want);
    }
    // After a fix or a rollback, the condition goes on naming the bad ReplicaSet until the new one makes progress.
    let is_history = |condition: &Condition| {
        let name = condition.message.strip_prefix("ReplicaSet \"").and_then(|rest| rest.split_once('"'));
        name.is_some_and(|(name, _)| view.is_old_replica_set(deployment, name))
    };
    if let Some(condition) = deployment.deadline_exceeded.as_deref().filter(|condition| !is_history(condition)) {
        return WorkloadProgress::Failed(Cow::Borrowed(condition));
    }
    let counts = counts(updated, available, want, replicas.saturating_sub(updated.min(want)));
    if deployment.paused {
        WorkloadProgress::Unfinished(Activity::Paused, format!("paused at {counts}"))
    } else {
        WorkloadProgress::Unfinished(Activity::RollingOut, counts)
    }
}

fn of_stateful_set(set: &StatefulSet) -> WorkloadProgress<'static> {
    let &StatefulSet { want, replicas, updated, current, partition, .. } = set;
    let available = if set.has_min_ready_seconds { set.available.min(set.ready) } else { set.ready };
    let has_one_revision =
        set.current_revision == set.update_revision && (set.update_revision.is_some() || partition == 0);
    let is_updated = set.strategy == Strategy::OnDelete
        || updated >= want.saturating_sub(partition)
        || (current >= want && has_one_revision);
    if replicas == want && available >= want && is_updated {
        return rolled_out(available, want);
    }
    let counts = counts(updated, available, want, replicas.saturating_sub(want));
    WorkloadProgress::Unfinished(Activity::RollingOut, counts)
}

fn of_daemon_set(set: &DaemonSet) -> WorkloadProgress<'static> {
    let &DaemonSet { want, updated, available, strategy, .. } = set;
    if available >= want && (strategy == Strategy::OnDelete || updated >= want) {
        return rolled_out(available, want);
    }
    WorkloadProgress::Unfinished(Activity::RollingOut, counts(updated, available, want, 0))
}

fn of_job(job: &Job) -> WorkloadProgress<'_> {
    let &Job { active, succeeded, failed, .. } = job;
    let mut counts = format!("{succeeded}/{} succeeded", job.completions.unwrap_or(succeeded.max(1)));
    for (count, what) in [(active, "active"), (failed, "failed")] {
        if count > 0 {
            counts += &format!(", {count} {what}");
        }
    }
    match &job.failure {
        _ if job.complete => WorkloadProgress::Complete(counts),
        Some(condition) => WorkloadProgress::Failed(Cow::Borrowed(condition)),
        None if job.suspended => WorkloadProgress::Unfinished(Activity::Suspended, format!("suspended at {counts}")),
        None => WorkloadProgress::Unfinished(Activity::Running, counts),
    }
}

fn rolled_out(available: i32, want: i32) -> WorkloadProgress<'static> {
    WorkloadProgress::RolledOut(format!("{available}/{want} available"))
}

fn counts(updated: i32, available: i32, want: i32, surplus: i32) -> String {
    let counts = format!("{updated}/{want} updated, {available}/{want} available");
    if surplus > 0 { format!("{counts}, {surplus} to be removed") } else { counts }
}
