//! Sorts a workload's evidence by whether it is about the current revision.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use k8s_openapi::jiff::SignedDuration;

use crate::api::Kind;
use crate::inventory::{
    ContainerStatus, Deployment, Event, EventReason, Evidence, Meta, ReplicaSet, SlimPod, Timestamp, Workload,
    WorkloadDetail,
};

/// A pod that is still there so long after its grace period is stuck, and no longer about to leave.
const OVERDUE: SignedDuration = SignedDuration::from_secs(60);

pub(super) struct WorkloadView<'a> {
    pub workload: &'a Workload,
    now: Timestamp,
    pub evidence: &'a Evidence,

    pub current_replica_set: Option<&'a ReplicaSet>,
    /// Both lists are in name order, so that a message keeps naming the same pod.
    pub current_pods: Vec<&'a SlimPod>,
    pub old_pods: Vec<&'a SlimPod>,

    /// Answers about the whole workload, which the search would otherwise work out again for each of its pods.
    pub is_advancing: OnceCell<bool>,
    has_leaving_pod: OnceCell<bool>,
    pub distinct_old_pods: OnceCell<Vec<&'a SlimPod>>,

    /// The events, by the name of the object that they are about.
    events: HashMap<&'a str, Vec<&'a Event>>,
    next_change: Cell<Option<Timestamp>>,
}

impl<'a> WorkloadView<'a> {
    pub fn new(workload: &'a Workload, evidence: &'a Evidence, now: Timestamp) -> Self {
        let current_replica_set = match &workload.detail {
            WorkloadDetail::Deployment(deployment) => current_replica_set(deployment, &evidence.replica_sets),
            _ => None,
        };

        let made_by = |pod: &SlimPod, set: &ReplicaSet| pod.meta.is_owned_by(Kind::REPLICA_SET, &set.meta);
        let pods = evidence.pods.iter().map(Arc::as_ref).sorted_by_key(|pod| &pod.meta.name);
        let (current_pods, old_pods) = pods.partition(|pod| match &workload.detail {
            WorkloadDetail::Deployment(_) => current_replica_set.is_some_and(|set| made_by(pod, set)),
            WorkloadDetail::StatefulSet(set) => {
                set.holds_back(pod) || has_revision(pod, "controller-revision-hash", &set.update_revision)
            }
            WorkloadDetail::DaemonSet(set) => has_revision(pod, "pod-template-generation", &set.template_generation),
            WorkloadDetail::Job(_) | WorkloadDetail::ReplicaSet(_) | WorkloadDetail::Pod { .. } => true,
        });

        let events = evidence.events.iter().map(Arc::as_ref).into_group_map_by(|&event| &*event.about.name);

        Self {
            workload,
            now,
            evidence,
            current_replica_set,
            current_pods,
            old_pods,
            has_leaving_pod: OnceCell::new(),
            is_advancing: OnceCell::new(),
            distinct_old_pods: OnceCell::new(),
            events,
            next_change: Cell::default(),
        }
    }

    /// Whether `period` has passed since `start`. If not, the verdict may change when it has.
    pub fn has_passed(&self, period: SignedDuration, start: Timestamp) -> bool {
        let end = start.checked_add(period).unwrap_or(Timestamp::MAX);
        if self.now < end {
            self.next_change.set(Some(self.next_change.get().map_or(end, |earlier| earlier.min(end))));
        }
        self.now >= end
    }

    /// Whether a pod of any revision is being deleted, and is not overdue.
    pub fn has_leaving_pod(&self) -> bool {
        let is_leaving = |pod: &SlimPod| pod.deletion_due().is_some_and(|due| !self.has_passed(OVERDUE, due));
        *self.has_leaving_pod.get_or_init(|| self.pods().any(is_leaving))
    }

    pub fn next_change(&self) -> Option<Timestamp> {
        self.next_change.get()
    }

    pub fn pods(&self) -> impl Iterator<Item = &'a SlimPod> {
        self.current_pods.iter().chain(&self.old_pods).copied()
    }

    pub fn old_pod(&self, name: &str) -> Option<&'a SlimPod> {
        let place = self.old_pods.binary_search_by(|pod| (*pod.meta.name).cmp(name)).ok()?;
        self.old_pods.get(place).copied()
    }

    /// The current pods that are meant to run. A failed Job's pods still count while they are deleted, since they show
    /// why it failed.
    pub fn suspects(&self) -> impl Iterator<Item = &'a SlimPod> {
        let has_failed = matches!(&self.workload.detail, WorkloadDetail::Job(job) if job.failure.is_some());
        self.current_pods.iter().copied().filter(move |pod| pod.is_active() || (has_failed && !pod.is_finished()))
    }

    pub fn events(&self, kind: Kind, object: &Meta, reason: EventReason) -> impl Iterator<Item = &'a Event> {
        let named = self.events.get(&*object.name).into_iter().flatten().copied();
        named.filter(move |event| event.reason == reason && object.is(kind, &event.about))
    }

    /// The events about one container of a pod. An event that names no container may be about any of them.
    pub fn container_events(
        &self,
        pod: &SlimPod,
        container: &ContainerStatus,
        reason: EventReason,
    ) -> impl Iterator<Item = &'a Event> {
        let events = self.events(Kind::POD, &pod.meta, reason);
        events.filter(|event| event.container.as_deref().is_none_or(|name| name == &*container.name))
    }

    /// Whether the evidence shows that a ReplicaSet of this name is not the current one.
    pub fn is_old_replica_set(&self, deployment: &Deployment, name: &str) -> bool {
        match self.current_replica_set {
            Some(current) => *current.meta.name != *name,
            None => {
                let mut named = self.evidence.replica_sets.iter().filter(|set| *set.meta.name == *name);
                named.any(|set| is_current(deployment, set) == Some(false))
            }
        }
    }
}

/// The latest of some events. The message breaks a tie, so that the result does not depend on their order.
pub(super) fn newest<'a>(events: impl Iterator<Item = &'a Event>) -> Option<&'a Event> {
    events.max_by_key(|event| (event.last_seen, &event.message))
}

fn current_replica_set<'a>(deployment: &Deployment, sets: &'a [Arc<ReplicaSet>]) -> Option<&'a ReplicaSet> {
    let candidates = sets.iter().map(Arc::as_ref).filter(|set| is_current(deployment, set) == Some(true));
    candidates.max_by_key(|set| (set.revision == deployment.revision, &set.meta.name))
}

/// The template decides, as it does for the controller. The revision annotation lags while a `Recreate` rollout waits
/// for the old pods to go and while a Deployment is paused, so it serves only for manifests saved without templates.
fn is_current(deployment: &Deployment, set: &ReplicaSet) -> Option<bool> {
    match (deployment.template, set.template) {
        (Some(wanted), Some(found)) => Some(wanted == found),
        _ => Some(deployment.revision.as_ref()? == set.revision.as_ref()?),
    }
}

fn has_revision(pod: &SlimPod, label: &str, revision: &Option<Box<str>>) -> bool {
    revision.as_deref().is_none_or(|revision| pod.labels.get(label) == Some(revision))
}
