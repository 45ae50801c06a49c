//! Kubernetes Events about our resources and the workloads that they shape, sent in the background so that no reconcile
//! waits for one.
//!
//! kube-runtime's recorder takes two Events that differ only in their message for one.

use std::collections::HashSet;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tracing::{info, warn};

use super::resource::Owner;
use crate::api::{Kind, labels, names};
use crate::cluster::{Api, Write};

const BACKLOG: usize = 4096;
/// The limit of the `events.k8s.io` API.
const MAX_MESSAGE: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Normal,
    Warning,
}

pub struct EventRecorder {
    queue: mpsc::Sender<Notice>,
    /// The IDs that were published once.
    sent: Mutex<HashSet<String>>,
}

struct Notice {
    about: Owner,
    severity: Severity,
    reason: String,
    message: String,
    time: Timestamp,
    /// The last part of the Event's name.
    id: String,
}

impl EventRecorder {
    /// Returns the recorder, and the task that sends its Events.
    pub fn new(api: Api, instance: String) -> (Self, impl Future<Output = ()>) {
        let (queue, mut notices) = mpsc::channel::<Notice>(BACKLOG);
        let send = async move {
            while let Some(notice) = notices.recv().await {
                match api.create(Kind::EVENT, &notice.event(&instance), Write::Persist).await {
                    Err(error) if !error.is_namespace_gone() && !error.is_conflict() => warn!("{error}"),
                    _ => {}
                }
            }
        };
        (Self { queue, sent: Mutex::default() }, send)
    }

    /// Every call makes an Event, so call it when something changes, not on each reconcile.
    pub fn publish(&self, about: &Owner, severity: Severity, reason: &str, message: &str) {
        self.enqueue(about, severity, reason, message, format!("{:x}", Timestamp::now().as_nanosecond()));
    }

    /// A Warning that any replica may have sent for this `occasion`. It has one name, so the API server keeps the
    /// first.
    pub fn warn_once(&self, about: &Owner, occasion: &str, reason: &str, message: &str) {
        let id = names::short_hash(format!("{} {occasion}", about.uid), 16);
        let mut sent = self.sent.lock();
        if sent.len() >= BACKLOG {
            sent.clear();
        }
        if sent.insert(id.clone()) {
            self.enqueue(about, Severity::Warning, reason, message, id);
        }
    }

    fn enqueue(&self, about: &Owner, severity: Severity, reason: &str, message: &str, id: String) {
        // A message can quote a pod spec, variables included, so it stays out of the log.
        info!(kind = about.kind.name, resource = %about.key, reason, "event");
        let message = message[..message.floor_char_boundary(MAX_MESSAGE)].to_owned();
        let notice =
            Notice { about: about.clone(), severity, reason: reason.to_owned(), message, time: Timestamp::now(), id };
        if self.queue.try_send(notice).is_err() {
            warn!(kind = about.kind.name, resource = %about.key, reason, "dropping an Event: too many are waiting");
        }
    }
}

impl Notice {
    fn event(&self, instance: &str) -> Value {
        let Owner { kind, key, uid } = &self.about;
        // The API server wants the Events of a cluster-scoped object there.
        let namespace = if key.namespace.is_empty() { "default" } else { &key.namespace };
        let stem = key.name[..key.name.floor_char_boundary(200)].trim_end_matches(['-', '.']);
        json!({
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"namespace": namespace, "name": format!("{stem}.{}", self.id)},
            "involvedObject":
                {"apiVersion": kind.api_version, "kind": kind.name, "namespace": key.namespace, "name": key.name, "uid": uid},
            "type": format!("{:?}", self.severity),
            "reason": self.reason,
            "message": self.message,
            "firstTimestamp": Time(self.time),
            "lastTimestamp": Time(self.time),
            "count": 1,
            "source": {"component": labels::MANAGER},
            "reportingComponent": labels::MANAGER,
            "reportingInstance": instance,
        })
    }
}
