//! A pod that is still JSON text, of which only the fields that are needed get parsed.

use std::fmt;

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{ContainerList, FieldSet, Holder, JsonSize, Object};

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

    /// Adds the spec to what [`Self::parse_metadata`] gave. It has every container with its name and its restart
    /// policy, which tells a sidecar from an init container. Of the other fields it has only those in `fields`.
    pub fn add_spec(&self, pod: &mut Value, fields: FieldSet) {
        if let Some(spec) = self.spec {
            let wanted = WantedFields { holder: Holder::Spec, wanted: fields };
            // What is not shaped like a spec is parsed whole.
            let parsed = wanted.deserialize(&mut serde_json::Deserializer::from_str(spec.get()));
            pod["spec"] = parsed.unwrap_or_else(|_| parse(spec));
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

/// Parses a spec or a container in one pass, without the fields that are not wanted.
#[derive(Clone, Copy)]
struct WantedFields {
    holder: Holder,
    wanted: FieldSet,
}

impl<'de> Visitor<'de> for WantedFields {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a spec, a container or a list of containers")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let mut parsed = Object::new();
        while let Some(name) = fields.next_key::<&str>()? {
            if self.holder == Holder::Spec && ContainerList::is_named(name) {
                parsed.insert(name.into(), fields.next_value_seed(Self { holder: Holder::Container, ..self })?);
            } else if matches!(name, "name" | "restartPolicy") || self.wanted.has(self.holder, name) {
                parsed.insert(name.into(), fields.next_value()?);
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(parsed.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut containers: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| containers.next_element_seed(self).transpose()).collect()
    }
}

impl<'de> DeserializeSeed<'de> for WantedFields {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

/// `{metadata, spec}` of a stored pod or workload. None if it is too large to be given policies.
pub fn pod_content(json: &str) -> serde_json::Result<Option<Value>> {
    let text: PodText<'_> = serde_json::from_str(json)?;
    Ok(text.excess_of_values().is_none().then(|| text.parse(FieldSet::ALL)))
}
