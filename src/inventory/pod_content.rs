//! What policies read of a pod: its spec, and some of its metadata.

use serde::Deserialize;
use serde_json::Value;

/// `{metadata, spec}`. Without `managedFields` above all, which is a larger tree than the pod's spec.
#[derive(Deserialize)]
#[serde(from = "RawPod")]
pub struct PodContent(pub Value);

#[derive(Deserialize)]
struct RawPod {
    metadata: RawMetadata,
    spec: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawMetadata {
    name: Option<Value>,
    generate_name: Option<Value>,
    labels: Option<Value>,
    annotations: Option<Value>,
    owner_references: Option<Value>,
}

impl From<RawPod> for PodContent {
    fn from(RawPod { metadata, spec }: RawPod) -> Self {
        let metadata = present([
            ("name", metadata.name),
            ("generateName", metadata.generate_name),
            ("labels", metadata.labels),
            ("annotations", metadata.annotations),
            ("ownerReferences", metadata.owner_references),
        ]);
        Self(present([("metadata", Some(metadata)), ("spec", spec)]))
    }
}

fn present<const N: usize>(fields: [(&str, Option<Value>); N]) -> Value {
    fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}
