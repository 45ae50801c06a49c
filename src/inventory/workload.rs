//! The records of workloads and ReplicaSets.

mod raw;

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Condition, Event, EventReason, Meta, OwnSettings, PackedLabels, SlimPod, Timestamp};
use crate::api::Kind;

/// A Deployment, StatefulSet, DaemonSet or Job; or a ReplicaSet or a Pod that is judged by itself.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "raw::RawWorkload")]
pub struct Workload {
    pub meta: Meta,
    pub labels: PackedLabels,
    pub generation: i64,
    /// Absent until its controller has written a status.
    pub observed_generation: Option<i64>,
    /// The labels of its next pod.
    pub pod_labels: PackedLabels,
    /// Its pod template's annotation `podtailor.dev/skip-policies`.
    pub skip_policies: Option<Box<str>>,
    /// The [`SlimPod::content_rules`](super::SlimPod::content_rules) of its next pod.
    pub content_rules: Arc<[u64]>,
    /// Whether the annotation `podtailor.dev/restart` is "false".
    pub forbids_restarts: bool,
    /// Its pod template's annotation `podtailor.dev/restarted`.
    pub restart_mark: Option<Box<str>>,
    pub own_settings: OwnSettings,
    pub detail: WorkloadDetail,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WorkloadDetail {
    Deployment(Deployment),
    StatefulSet(StatefulSet),
    DaemonSet(DaemonSet),
    Job(Job),
    ReplicaSet(Replicas),
    Pod { runs_to_its_end: bool },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replicas {
    pub want: i32,
    pub replicas: i32,
    pub available: i32,
    pub replica_failure: Option<Box<Condition>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deployment {
    pub want: i32,
    pub replicas: i32,
    pub updated: i32,
    pub ready: i32,
    pub available: i32,
    pub paused: bool,
    pub progress_deadline: Option<i32>,
    pub strategy: Strategy,
    /// The annotation `podtailor.dev/revision`, which the Deployments of an Environment have.
    pub environment_revision: Option<Box<str>>,
    /// The annotation that it shares with its newest ReplicaSet.
    pub revision: Option<Box<str>>,
    pub template: Option<TemplateHash>,
    /// `Progressing`, when its reason is `ProgressDeadlineExceeded`.
    pub deadline_exceeded: Option<Box<Condition>>,
    pub replica_failure: Option<Box<Condition>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StatefulSet {
    pub want: i32,
    pub replicas: i32,
    pub updated: i32,
    pub current: i32,
    pub ready: i32,
    pub available: i32,
    pub has_min_ready_seconds: bool,
    pub strategy: Strategy,
    pub partition: i32,
    pub first_ordinal: i32,
    pub current_revision: Option<Box<str>>,
    pub update_revision: Option<Box<str>>,
    pub template_written: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DaemonSet {
    pub want: i32,
    pub scheduled: i32,
    pub updated: i32,
    pub available: i32,
    pub strategy: Strategy,
    /// What its current pods have as their label `pod-template-generation`.
    pub template_generation: Option<Box<str>>,
    pub template_written: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    /// Absent for a work queue, which is done when any pod succeeds.
    pub completions: Option<i32>,
    pub parallelism: i32,
    pub active: i32,
    pub succeeded: i32,
    pub failed: i32,
    pub suspended: bool,
    pub complete: bool,
    /// `Failed=True`, else `FailureTarget=True`.
    pub failure: Option<Box<Condition>>,
    /// When it completed or failed.
    pub ended: Option<Timestamp>,
    pub template: Option<TemplateHash>,
    pub active_deadline: Option<i64>,
    pub backoff_limit: Option<i32>,
    /// The names of its template's containers, without the init containers.
    pub containers: Box<[Arc<str>]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// `max_unavailable` is a number of pods, with any percentage worked out.
    Rolling {
        max_unavailable: i32,
    },
    Recreate,
    OnDelete,
}

/// A hash that is equal for a pod template and for its copy in a ReplicaSet or a Job. It means nothing outside this
/// process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TemplateHash(u64);

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "raw::RawWorkload")]
pub struct ReplicaSet {
    pub meta: Meta,
    pub want: i32,
    /// Whether the annotation `podtailor.dev/restart` is "false".
    pub forbids_restarts: bool,
    pub revision: Option<Box<str>>,
    pub template: Option<TemplateHash>,
    pub replica_failure: Option<Box<Condition>>,
}

impl Workload {
    pub fn kind(&self) -> Kind {
        match self.detail {
            WorkloadDetail::Deployment(_) => Kind::DEPLOYMENT,
            WorkloadDetail::StatefulSet(_) => Kind::STATEFUL_SET,
            WorkloadDetail::DaemonSet(_) => Kind::DAEMON_SET,
            WorkloadDetail::Job(_) => Kind::JOB,
            WorkloadDetail::ReplicaSet(_) => Kind::REPLICA_SET,
            WorkloadDetail::Pod { .. } => Kind::POD,
        }
    }

    /// Whether its status is about its current spec. A Job's and a Pod's always is.
    pub fn is_observed(&self) -> bool {
        matches!(self.kind(), Kind::JOB | Kind::POD)
            || self.observed_generation.is_some_and(|observed| observed >= self.generation)
    }

    /// Whether its containers are meant to exit.
    pub fn runs_to_its_end(&self) -> bool {
        matches!(self.detail, WorkloadDetail::Job(_) | WorkloadDetail::Pod { runs_to_its_end: true })
    }

    /// How many pods it wants. None for a kind that does not keep a number of pods running.
    pub fn wanted_pods(&self) -> Option<i32> {
        match self.detail {
            WorkloadDetail::Deployment(Deployment { want, .. })
            | WorkloadDetail::StatefulSet(StatefulSet { want, .. })
            | WorkloadDetail::ReplicaSet(Replicas { want, .. }) => Some(want),
            WorkloadDetail::DaemonSet(DaemonSet { want, .. }) => self.is_observed().then_some(want),
            WorkloadDetail::Job(_) | WorkloadDetail::Pod { .. } => None,
        }
    }

    /// Rebuilds as much of an ended Job as an event about its end shows.
    pub fn ended_by(event: &Event) -> Option<Self> {
        let outcome = match event.reason {
            EventReason::JobCompleted => "Complete",
            EventReason::JobFailed => "Failed",
            _ => return None,
        };
        let condition = json!({
            "type": outcome, "status": "True", "reason": event.word, "message": event.message, "lastTransitionTime": event.last_seen,
        });
        let metadata = json!({"namespace": event.meta.namespace, "name": event.about.name, "uid": event.about.uid});
        let status = json!({"conditions": [condition], "succeeded": i32::from(outcome == "Complete")});
        Self::read(Kind::JOB, json!({"metadata": metadata, "status": status})).ok()
    }

    /// When a Job completed or failed.
    pub fn ended(&self) -> Option<Timestamp> {
        match &self.detail {
            WorkloadDetail::Job(job) => job.ended,
            _ => None,
        }
    }
}

impl ReplicaSet {
    /// As much of a workload as its pods need to be judged, for a ReplicaSet that is no Deployment's.
    pub fn as_workload(&self) -> Option<Workload> {
        let blank = Workload::read(Kind::REPLICA_SET, json!({"spec": {"replicas": self.want}})).ok()?;
        Some(Workload { meta: self.meta.clone(), forbids_restarts: self.forbids_restarts, ..blank })
    }
}

impl StatefulSet {
    /// Whether its partition keeps a pod at the earlier template.
    pub fn holds_back(&self, pod: &SlimPod) -> bool {
        let ordinal = pod.meta.name.rsplit_once('-').and_then(|(_, ordinal)| ordinal.parse::<i32>().ok());
        self.partition > 0 && ordinal.is_some_and(|ordinal| ordinal.saturating_sub(self.first_ordinal) < self.partition)
    }
}

impl Job {
    /// Whether a CronJob with this `jobTemplate.spec` makes such a Job. Kubernetes fills in a missing backoff limit.
    pub fn is_made_from(&self, spec: &Value) -> bool {
        self.template == TemplateHash::of(&spec["template"])
            && self.active_deadline == spec["activeDeadlineSeconds"].as_i64()
            && spec["backoffLimit"].as_i64().is_none_or(|limit| self.backoff_limit.map(i64::from) == Some(limit))
    }
}
