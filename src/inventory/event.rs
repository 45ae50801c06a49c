//! The record of an Event.

use serde::Deserialize;

use super::meta::{RawMeta, RawReference, name};
use super::{Meta, Reference, Timestamp, message};
use crate::api::Kind;

/// An Event of either API group, `v1` or `events.k8s.io/v1`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "RawEvent")]
pub struct Event {
    pub meta: Meta,
    /// The object that it is about.
    pub about: Reference,
    pub container: Option<Box<str>>,
    pub reason: EventReason,
    pub message: Box<str>,
    pub first_seen: Option<Timestamp>,
    pub last_seen: Option<Timestamp>,
    /// The reason as it was written, for a warning or a failed Job, whose variants stand for many reasons.
    pub word: Option<Box<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventReason {
    FailedCreate,
    FailedMount,
    FailedAttachVolume,
    FailedCreatePodSandBox,
    Unhealthy,
    /// The kubelet has turned to a container's image, so it is past the volumes and the sandbox.
    Pulling,
    /// A probe or a hook has a container killed.
    Killing,
    /// An autoscaler says that a node is coming for a pod.
    NodeComing,
    NoNodeComing,
    /// A claim is bound only once a pod has a node.
    AwaitsConsumer,
    JobCompleted,
    JobFailed,
    /// Any other warning about an object that is neither a pod nor a workload.
    Warning,
    Other,
}

/// The reasons with which the Job controller fails a Job.
const JOB_FAILURES: [&str; 5] =
    ["BackoffLimitExceeded", "DeadlineExceeded", "PodFailurePolicy", "MaxFailedIndexesExceeded", "FailedIndexes"];

impl EventReason {
    fn of(reason: &str, message: &str, is_warning: bool, about: Option<Kind>) -> Self {
        let is_job = about == Some(Kind::JOB);
        let is_pod = about == Some(Kind::POD);
        let runs_pods =
            about.is_some_and(|kind| is_pod || kind == Kind::REPLICA_SET || Kind::WORKLOADS.contains(&kind));
        match reason {
            "Pulling" | "Pulled" => Self::Pulling,
            "Killing" if message.contains(" probe") || message.contains("FailedPostStartHook") => Self::Killing,
            "TriggeredScaleUp" | "Nominated" if is_pod => Self::NodeComing,
            "NotTriggerScaleUp" | "FailedScaleUp" if is_pod => Self::NoNodeComing,
            "WaitForFirstConsumer" | "WaitForPodScheduled" => Self::AwaitsConsumer,
            "Completed" if is_job => Self::JobCompleted,
            _ if !is_warning => Self::Other,
            _ if !runs_pods => Self::Warning,
            "FailedCreate" => Self::FailedCreate,
            // A raw block volume is mapped where another is mounted.
            "FailedMount" | "FailedMapVolume" => Self::FailedMount,
            "FailedAttachVolume" => Self::FailedAttachVolume,
            "FailedCreatePodSandBox" => Self::FailedCreatePodSandBox,
            "Unhealthy" => Self::Unhealthy,
            _ if is_job && JOB_FAILURES.contains(&reason) => Self::JobFailed,
            _ => Self::Other,
        }
    }
}

impl Event {
    /// Whether a verdict can use this event. A cache need not keep the others.
    pub fn is_evidence(&self) -> bool {
        self.reason != EventReason::Other
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawEvent {
    metadata: Option<RawMeta>,
    #[serde(alias = "regarding")]
    involved_object: Option<RawReference>,
    r#type: Option<String>,
    #[serde(default, deserialize_with = "name")]
    reason: Option<Box<str>>,
    #[serde(alias = "note")]
    message: Option<String>,
    #[serde(alias = "deprecatedFirstTimestamp")]
    first_timestamp: Option<Timestamp>,
    #[serde(alias = "deprecatedLastTimestamp")]
    last_timestamp: Option<Timestamp>,
    event_time: Option<Timestamp>,
    series: Option<RawSeries>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawSeries {
    last_observed_time: Option<Timestamp>,
}

impl From<RawEvent> for Event {
    fn from(raw: RawEvent) -> Self {
        let meta = Meta::from(raw.metadata.unwrap_or_default());
        let about = raw.involved_object.unwrap_or_default();
        let container = about.field_path.as_deref().and_then(container_in).map(Box::from);
        let about = Reference::from(about);
        let is_warning = raw.r#type.as_deref() != Some("Normal");
        let word = raw.reason.as_deref().unwrap_or_default();
        let words = raw.message.as_deref().unwrap_or_default();
        let reason = EventReason::of(word, words, is_warning, about.kind);
        let repeated = raw.series.and_then(|series| series.last_observed_time);
        let times = [raw.first_timestamp, raw.last_timestamp, raw.event_time, repeated];
        Self {
            container,
            about,
            reason,
            word: if matches!(reason, EventReason::Warning | EventReason::JobFailed) { raw.reason } else { None },
            // Every pod has a few `Pulling` events, and only their time is read, so their message is dropped.
            message: if reason == EventReason::Pulling { Box::default() } else { message(raw.message) },
            first_seen: times.into_iter().flatten().min().or(meta.created),
            last_seen: times.into_iter().flatten().max().or(meta.created),
            meta,
        }
    }
}

/// The name in a path such as `spec.containers{app}`.
fn container_in(field_path: &str) -> Option<&str> {
    field_path.split_once('{')?.1.strip_suffix('}')
}
