//! The record of an Event.

use serde::Deserialize;

use super::meta::{RawMeta, RawReference};
use super::{Meta, Reference, Timestamp, message};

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
    pub last_seen: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum EventReason {
    FailedCreate,
    FailedMount,
    FailedAttachVolume,
    FailedCreatePodSandBox,
    Unhealthy,
    /// Any other reason, and any event that is not a warning.
    #[serde(other)]
    Other,
}

impl Event {
    /// Whether any cause can rest on it. A cache need not keep the others.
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
    reason: Option<EventReason>,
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
        let reason = raw.reason.filter(|_| raw.r#type.as_deref() != Some("Normal")).unwrap_or(EventReason::Other);
        let repeated = raw.series.and_then(|series| series.last_observed_time);
        let times = [raw.first_timestamp, raw.last_timestamp, raw.event_time, repeated];
        Self {
            container: about.field_path.as_deref().and_then(container_in).map(Box::from),
            about: about.into(),
            reason,
            message: message(raw.message),
            last_seen: times.into_iter().flatten().max().or(meta.created),
            meta,
        }
    }
}

/// The name in a path such as `spec.containers{app}`.
fn container_in(field_path: &str) -> Option<&str> {
    field_path.split_once('{')?.1.strip_suffix('}')
}
