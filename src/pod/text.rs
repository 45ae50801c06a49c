//! A pod that is still JSON text, of which only the fields that are needed get parsed.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{ContainerList, FieldSet, Holder, JsonSize};

/// The most fields and list entries that are parsed for one pod, which then takes up to 7 MiB. An ordinary pod has a
/// hundredth of that.
pub const MOST_POD_VALUES: usize = 20_000;

/// A pod that is parsed when it is first read.
pub type LazyPod<'a> = &'a dyn std::ops::Deref<Target = Value>;

/// What policies read of a pod or a workload. That leaves out `managedFields`, which is a larger tree than the spec.
#[derive(Default, Deserialize)]
pub struct PodText<'a> {
    #[serde(borrow)]
    metadata: Option<MetadataText<'a>>,
    spec: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MetadataText<'a> {
    #[serde(borrow)]
    name: Option<&'a RawValue>,
    generate_name: Option<&'a RawValue>,
    labels: Option<&'a RawValue>,
    annotations: Option<&'a RawValue>,
    owner_references: Option<&'a RawValue>,
}

impl<'a> PodText<'a> {
    fn metadata_fields(&self) -> impl Iterator<Item = (&'static str, &'a RawValue)> {
        let fields = self.metadata.iter().flat_map(|metadata| {
            [
                ("name", metadata.name),
                ("generateName", metadata.generate_name),
                ("labels", metadata.labels),
                ("annotations", metadata.annotations),
                ("ownerReferences", metadata.owner_references),
            ]
        });
        fields.filter_map(|(name, text)| Some((name, text?)))
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.metadata_fields().map(|(_, text)| text).chain(self.spec).map(RawValue::get)
    }

    pub fn bytes(&self) -> usize {
        self.texts().map(str::len).sum()
    }

    pub fn size(&self) -> JsonSize {
        self.texts().map(JsonSize::of_text).sum()
    }

    /// How many values it has, if that is more than [`MOST_POD_VALUES`]. Nothing may be parsed of such a pod.
    pub fn excess_of_values(&self) -> Option<usize> {
        // Each value takes at least two bytes, so a short text need not be searched.
        if self.bytes() <= 2 * MOST_POD_VALUES {
            return None;
        }
        Some(self.size().values).filter(|values| *values > MOST_POD_VALUES)
    }

    /// `{metadata}`, without the spec.
    pub fn parse_metadata(&self) -> Value {
        let fields = self.metadata_fields().map(|(name, text)| (name, parse(text)));
        Value::from_iter(self.metadata.as_ref().map(|_| ("metadata", Value::from_iter(fields))))
    }

    /// Adds the spec to what [`Self::parse_metadata`] gave. It has every container with its name, and of the other fields
    /// only those in `fields`.
    pub fn add_spec(&self, pod: &mut Value, fields: FieldSet) {
        if let Some(spec) = self.spec {
            pod["spec"] = if fields == FieldSet::ALL { parse(spec) } else { parse_part(spec, Holder::Spec, fields) };
        }
    }

    /// `{metadata, spec}`, with those fields of the spec.
    pub fn parse(&self, fields: FieldSet) -> Value {
        let mut pod = self.parse_metadata();
        self.add_spec(&mut pod, fields);
        pod
    }
}

/// Only a value that is nested over a hundred deep fails to parse, and the API server sends none.
fn parse(text: &RawValue) -> Value {
    serde_json::from_str(text.get()).unwrap_or_default()
}

/// Parses a spec or a container without the fields that are not wanted. What is not shaped like one is parsed whole.
fn parse_part(text: &RawValue, holder: Holder, wanted: FieldSet) -> Value {
    let Ok(fields) = serde_json::from_str::<BTreeMap<&str, &RawValue>>(text.get()) else { return parse(text) };
    let containers = |list: &RawValue| match serde_json::from_str::<Vec<&RawValue>>(list.get()) {
        Ok(containers) => containers.into_iter().map(|text| parse_part(text, Holder::Container, wanted)).collect(),
        Err(_) => parse(list),
    };
    let parsed = fields.into_iter().filter_map(|(name, text)| match holder {
        Holder::Spec if ContainerList::is_named(name) => Some((name, containers(text))),
        _ if name == "name" || wanted.has(holder, name) => Some((name, parse(text))),
        _ => None,
    });
    parsed.collect()
}

/// `{metadata, spec}` of a stored pod or workload. None if it is too large to be given policies.
pub fn pod_content(json: &str) -> serde_json::Result<Option<Value>> {
    let text: PodText<'_> = serde_json::from_str(json)?;
    Ok(text.excess_of_values().is_none().then(|| text.parse(FieldSet::ALL)))
}
