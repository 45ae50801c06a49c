//! Reads the JSON of a workload or a ReplicaSet into its record.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{
    DaemonSet, Deployment, Job, ReplicaSet, Replicas, StatefulSet, Strategy, TemplateHash, Workload, WorkloadDetail,
};
use crate::api::{Kind, labels};
use crate::inventory::meta::{NAME_LIMIT, RawConditions, RawMeta};
use crate::inventory::pod_source::{controller_labels, is_added_to_copies};
use crate::inventory::{Condition, Meta, OwnSettings, Timestamp};
use crate::pod::{abridged, items, name_of};

const NO_WORKLOAD: &str = "its kind is not a workload's";

/// The fields of all five kinds in one shape, which keeps the generated parsing code small.
#[derive(Deserialize)]
pub(super) struct RawWorkload {
    kind: Option<String>,
    metadata: Option<RawMeta>,
    spec: Option<RawWorkloadSpec>,
    status: Option<RawWorkloadStatus>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawWorkloadSpec {
    replicas: Option<i32>,
    paused: Option<bool>,
    progress_deadline_seconds: Option<i32>,
    min_ready_seconds: Option<i32>,
    #[serde(alias = "updateStrategy")]
    strategy: Option<RawStrategy>,
    ordinals: Option<RawOrdinals>,
    completions: Option<i32>,
    parallelism: Option<i32>,
    suspend: Option<bool>,
    active_deadline_seconds: Option<i64>,
    backoff_limit: Option<i32>,
    restart_policy: Option<String>,
    template: Option<RawTemplate>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawStrategy {
    r#type: Option<String>,
    rolling_update: Option<RawRollingUpdate>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawRollingUpdate {
    max_surge: Option<Value>,
    max_unavailable: Option<Value>,
    partition: Option<i32>,
}

#[derive(Deserialize)]
struct RawOrdinals {
    start: Option<i32>,
}

#[derive(Default, Deserialize)]
struct RawTemplate {
    metadata: Option<Value>,
    spec: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawWorkloadStatus {
    observed_generation: Option<i64>,
    #[serde(default)]
    conditions: RawConditions,
    #[serde(alias = "currentNumberScheduled")]
    replicas: Option<i32>,
    #[serde(alias = "updatedNumberScheduled")]
    updated_replicas: Option<i32>,
    #[serde(alias = "numberAvailable")]
    available_replicas: Option<i32>,
    ready_replicas: Option<i32>,
    current_replicas: Option<i32>,
    current_revision: Option<Box<str>>,
    update_revision: Option<Box<str>>,
    desired_number_scheduled: Option<i32>,
    active: Option<i32>,
    succeeded: Option<i32>,
    failed: Option<i32>,
    completion_time: Option<Timestamp>,
}

impl Workload {
    /// Reads an object that may not say its kind, as the items of a list do not.
    pub fn read<'de, D: Deserializer<'de>>(kind: Kind, object: D) -> Result<Self, D::Error> {
        RawWorkload::deserialize(object)?.record(Some(kind)).map_err(serde::de::Error::custom)
    }
}

impl RawWorkload {
    fn record(self, kind: Option<Kind>) -> Result<Workload, &'static str> {
        let kind = kind.ok_or(NO_WORKLOAD)?;
        let mut metadata = self.metadata.unwrap_or_default();
        let mut spec = self.spec.unwrap_or_default();
        let status = self.status.unwrap_or_default();
        let template = spec.template.take().unwrap_or_default();
        // A manifest written by hand may have counts and no generations.
        let observed_generation = status.observed_generation.or(status.replicas.filter(|&pods| pods > 0).map(|_| 0));
        let forbids_restarts = metadata.forbids_restarts() || template.forbids_restarts();
        let detail = match kind {
            Kind::DEPLOYMENT => WorkloadDetail::Deployment(deployment(&mut metadata, &spec, &template, &status)),
            Kind::STATEFUL_SET => WorkloadDetail::StatefulSet(stateful_set(&metadata, &spec, status)),
            Kind::DAEMON_SET => WorkloadDetail::DaemonSet(daemon_set(&mut metadata, &spec, &status)),
            Kind::JOB => WorkloadDetail::Job(job(&spec, &template, &status)),
            Kind::REPLICA_SET => WorkloadDetail::ReplicaSet(Replicas {
                want: spec.replicas.unwrap_or(1),
                replicas: status.replicas.unwrap_or_default(),
                available: status.available_replicas.unwrap_or_default(),
                replica_failure: status.replica_failure(),
            }),
            Kind::POD => WorkloadDetail::Pod {
                runs_to_its_end: matches!(spec.restart_policy.as_deref(), Some("Never" | "OnFailure")),
            },
            _ => return Err(NO_WORKLOAD),
        };
        let labels = metadata.labels();
        let generation = metadata.generation.unwrap_or_default();
        let meta = Meta::from(metadata);
        let added = controller_labels(kind, &meta.name);
        let pod_labels = added.iter().map(|(key, value)| (*key, value.as_str())).chain(template.entries("labels"));
        Ok(Workload {
            generation,
            observed_generation,
            labels,
            meta,
            pod_labels: BTreeMap::from_iter(pod_labels).into_iter().collect(),
            skip_policies: template.annotation(labels::SKIP_POLICIES).map(Box::from),
            content_rules: Arc::default(),
            forbids_restarts,
            restart_mark: template.annotation(labels::RESTARTED).map(|mark| abridged(mark, NAME_LIMIT).into()),
            own_settings: template.spec.as_ref().map(OwnSettings::of).unwrap_or_default(),
            detail,
        })
    }
}

impl TryFrom<RawWorkload> for Workload {
    type Error = &'static str;

    fn try_from(raw: RawWorkload) -> Result<Self, Self::Error> {
        let kind = Kind::of("", raw.kind.as_deref().unwrap_or_default());
        raw.record(kind)
    }
}

impl From<RawWorkload> for ReplicaSet {
    fn from(raw: RawWorkload) -> Self {
        let mut metadata = raw.metadata.unwrap_or_default();
        let spec = raw.spec.unwrap_or_default();
        Self {
            forbids_restarts: metadata.forbids_restarts()
                || spec.template.as_ref().is_some_and(RawTemplate::forbids_restarts),
            revision: metadata.take_annotations().revision,
            meta: metadata.into(),
            want: spec.replicas.unwrap_or(1),
            template: spec.template.and_then(|template| template.hash()),
            replica_failure: raw.status.and_then(|status| status.replica_failure()),
        }
    }
}

fn deployment(
    metadata: &mut RawMeta,
    spec: &RawWorkloadSpec,
    template: &RawTemplate,
    status: &RawWorkloadStatus,
) -> Deployment {
    let want = spec.replicas.unwrap_or(1);
    let annotations = metadata.take_annotations();
    let default = Value::from("25%");
    let bound = |bound: Option<&Value>, rounding| pods_in(bound.unwrap_or(&default), want, rounding);
    let max_surge = bound(spec.rolling_update().and_then(|rolling| rolling.max_surge.as_ref()), Rounding::Up);
    let max_unavailable = bound(spec.max_unavailable(), Rounding::Down);
    let deadline_exceeded = status.conditions.with_reason("Progressing", "ProgressDeadlineExceeded");
    Deployment {
        want,
        replicas: status.replicas.unwrap_or_default(),
        updated: status.updated_replicas.unwrap_or_default(),
        ready: status.ready_replicas.unwrap_or_default(),
        available: status.available_replicas.unwrap_or_default(),
        paused: spec.paused == Some(true),
        progress_deadline: spec.progress_deadline_seconds,
        // Where both bounds round to zero, the controller lets one pod go.
        strategy: spec.strategy(if max_surge == 0 { max_unavailable.max(1) } else { max_unavailable }),
        environment_revision: annotations.environment_revision,
        revision: annotations.revision,
        template: template.hash(),
        deadline_exceeded: deadline_exceeded.map(|condition| condition.record()),
        replica_failure: status.replica_failure(),
    }
}

fn stateful_set(metadata: &RawMeta, spec: &RawWorkloadSpec, status: RawWorkloadStatus) -> StatefulSet {
    let revision = |revision: Option<Box<str>>| revision.filter(|name| !name.is_empty());
    StatefulSet {
        want: spec.replicas.unwrap_or(1),
        replicas: status.replicas.unwrap_or_default(),
        updated: status.updated_replicas.unwrap_or_default(),
        current: status.current_replicas.unwrap_or_default(),
        ready: status.ready_replicas.unwrap_or_default(),
        available: status.available_replicas.unwrap_or_default(),
        has_min_ready_seconds: spec.min_ready_seconds.is_some_and(|seconds| seconds > 0),
        // A StatefulSet replaces each pod in place, so it always lets one go.
        strategy: spec.strategy(1),
        partition: spec.rolling_update().and_then(|rolling| rolling.partition).unwrap_or_default(),
        first_ordinal: spec.ordinals.as_ref().and_then(|ordinals| ordinals.start).unwrap_or_default(),
        current_revision: revision(status.current_revision),
        update_revision: revision(status.update_revision),
        template_written: metadata.template_written(),
    }
}

fn daemon_set(metadata: &mut RawMeta, spec: &RawWorkloadSpec, status: &RawWorkloadStatus) -> DaemonSet {
    let want = status.desired_number_scheduled.unwrap_or_default();
    DaemonSet {
        want,
        scheduled: status.replicas.unwrap_or_default(),
        updated: status.updated_replicas.unwrap_or_default(),
        available: status.available_replicas.unwrap_or_default(),
        strategy: spec.strategy(spec.max_unavailable().map_or(1, |bound| pods_in(bound, want, Rounding::Up))),
        template_generation: metadata.take_annotations().template_generation,
        template_written: metadata.template_written(),
    }
}

fn job(spec: &RawWorkloadSpec, template: &RawTemplate, status: &RawWorkloadStatus) -> Job {
    let containers = template.spec.iter().flat_map(|pod| items(&pod["containers"]));
    let holding = |condition| status.conditions.find(condition, "True");
    let complete = holding("Complete");
    let failure = holding("Failed").or_else(|| holding("FailureTarget"));
    Job {
        completions: spec.completions,
        parallelism: spec.parallelism.unwrap_or(1),
        active: status.active.unwrap_or_default(),
        succeeded: status.succeeded.unwrap_or_default(),
        failed: status.failed.unwrap_or_default(),
        suspended: spec.suspend == Some(true) || holding("Suspended").is_some(),
        complete: complete.is_some(),
        template: template.hash(),
        active_deadline: spec.active_deadline_seconds,
        backoff_limit: spec.backoff_limit,
        containers: containers.map(|container| name_of(container).into()).collect(),
        failure: failure.map(|condition| condition.record()),
        ended: complete.or(failure).and_then(|condition| condition.last_transition_time.or(status.completion_time)),
    }
}

#[derive(Clone, Copy)]
enum Rounding {
    Up,
    Down,
}

/// How many pods a strategy's bound means: a number, or a percentage of `total`.
fn pods_in(bound: &Value, total: i32, rounding: Rounding) -> i32 {
    let percent = bound.as_str().and_then(|text| text.strip_suffix('%')?.parse::<i32>().ok());
    let pods = match (percent, rounding) {
        (Some(percent), Rounding::Up) => (i64::from(percent) * i64::from(total) + 99) / 100,
        (Some(percent), Rounding::Down) => i64::from(percent) * i64::from(total) / 100,
        (None, _) => bound.as_i64().unwrap_or_default(),
    };
    i32::try_from(pods.max(0)).unwrap_or(i32::MAX)
}

impl RawWorkloadSpec {
    fn rolling_update(&self) -> Option<&RawRollingUpdate> {
        self.strategy.as_ref()?.rolling_update.as_ref()
    }

    fn max_unavailable(&self) -> Option<&Value> {
        self.rolling_update()?.max_unavailable.as_ref()
    }

    fn strategy(&self, max_unavailable: i32) -> Strategy {
        match self.strategy.as_ref().and_then(|strategy| strategy.r#type.as_deref()) {
            Some("Recreate") => Strategy::Recreate,
            Some("OnDelete") => Strategy::OnDelete,
            _ => Strategy::Rolling { max_unavailable },
        }
    }
}

impl RawWorkloadStatus {
    /// The same condition also reports pods that could not be deleted.
    fn replica_failure(&self) -> Option<Box<Condition>> {
        let failure = self.conditions.find("ReplicaFailure", "True")?;
        (failure.reason.as_deref() != Some("FailedDelete")).then(|| failure.record())
    }
}

impl TemplateHash {
    pub fn of(template: &Value) -> Option<Self> {
        RawTemplate::deserialize(template).ok()?.hash()
    }
}

impl RawTemplate {
    fn forbids_restarts(&self) -> bool {
        self.annotation(labels::RESTART) == Some("false")
    }

    fn entries(&self, map: &str) -> impl Iterator<Item = (&str, &str)> {
        let map = self.metadata.as_ref().and_then(|metadata| metadata.get(map)?.as_object());
        map.into_iter().flatten().map(|(key, value)| (key.as_str(), value.as_str().unwrap_or_default()))
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.entries("annotations").find_map(|(name, value)| (name == key).then_some(value))
    }

    fn hash(&self) -> Option<TemplateHash> {
        let mut hasher = DefaultHasher::new();
        self.spec.as_ref()?.hash(&mut hasher);

        let labels = self.entries("labels").filter(|(key, _)| !is_added_to_copies(key));
        labels.chain(self.entries("annotations")).for_each(|entry| entry.hash(&mut hasher));
        Some(TemplateHash(hasher.finish()))
    }
}
