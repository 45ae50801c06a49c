//! The record of a Namespace.

use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::meta::RawMeta;
use super::{Meta, PackedLabels};
use crate::api::labels;
use crate::api::selector::Labels;
use crate::merge::{entries, text};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "RawNamespace")]
pub struct Namespace {
    pub name: String,
    pub labels: PackedLabels,
    pub created: Option<Timestamp>,
    pub terminating: bool,
}

#[derive(Deserialize)]
struct RawNamespace {
    metadata: RawMeta,
}

impl From<RawNamespace> for Namespace {
    fn from(RawNamespace { metadata }: RawNamespace) -> Self {
        let (labels, meta) = (metadata.labels(), Meta::from(metadata));
        Self { name: meta.name.into(), labels, created: meta.created, terminating: meta.deleting }
    }
}

impl Namespace {
    /// Of a manifest, whose `labels` may be null.
    pub fn new(name: &str, labels: &Value) -> Self {
        let labels = entries(labels).map(|(key, value)| (key, text(value))).collect();
        Self { name: name.to_owned(), labels, ..Self::default() }
    }
}

/// With the label that the API server gives every namespace, which a manifest lacks.
impl Labels for Namespace {
    fn label(&self, key: &str) -> Option<&str> {
        if key == labels::NAMESPACE_NAME { Some(&self.name) } else { self.labels.get(key) }
    }
}
