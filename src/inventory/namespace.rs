//! The record of a Namespace.

use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::meta::RawMeta;
use super::{Meta, PackedLabels};
use crate::api::labels;
use crate::api::selector::HasLabels;
use crate::pod::{entries, text};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub struct Namespace {
    pub name: String,
    pub uid: Box<str>,
    pub labels: PackedLabels,
    pub annotations: PackedLabels,
    pub created: Option<Timestamp>,
    /// When its labels may last have changed.
    pub written: Option<Timestamp>,
    pub terminating: bool,
}

impl TryFrom<Value> for Namespace {
    type Error = serde_json::Error;

    fn try_from(object: Value) -> Result<Self, Self::Error> {
        let metadata = RawMeta::deserialize(&object["metadata"])?;
        let written = metadata.last_written();
        let meta = Meta::from(metadata);
        let Meta { uid, created, deleting, .. } = meta;
        Ok(Self { uid, written, created, terminating: deleting, ..Self::of_manifest(&object) })
    }
}

impl Namespace {
    pub fn of_manifest(object: &Value) -> Self {
        let metadata = &object["metadata"];
        let annotations = entries(&metadata["annotations"]).filter(|(key, _)| *key != labels::LAST_APPLIED);
        let annotations = annotations.map(|(key, value)| (key, text(value))).collect();
        Self { annotations, ..Self::new(text(&metadata["name"]), &metadata["labels"]) }
    }

    /// `labels` may be null.
    pub fn new(name: &str, labels: &Value) -> Self {
        let labels = entries(labels).map(|(key, value)| (key, text(value))).collect();
        Self { name: name.to_owned(), labels, ..Self::default() }
    }
}

/// A namespace also has the name label that the API server adds, even if its manifest lacks that.
impl HasLabels for Namespace {
    fn label(&self, key: &str) -> Option<&str> {
        if key == labels::NAMESPACE_NAME { Some(&self.name) } else { self.labels.get(key) }
    }
}
