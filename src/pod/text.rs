//! What policies read of a pod: its spec, and some of its metadata.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::JsonSize;

/// The most fields and list entries that are parsed for one pod, which then takes up to 7 MiB. An ordinary pod has a
/// hundredth of that.
pub const MOST_POD_VALUES: usize = 20_000;

/// A pod or a workload whose parts are still text. It has no `managedFields`, which is a larger tree than the spec.
#[derive(Deserialize)]
pub struct PodText<'a> {
    #[serde(borrow)]
    metadata: MetadataText<'a>,
    spec: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MetadataText<'a> {
    name: Option<String>,
    generate_name: Option<String>,
    #[serde(borrow)]
    labels: Option<&'a RawValue>,
    annotations: Option<&'a RawValue>,
    owner_references: Option<&'a RawValue>,
}

impl PodText<'_> {
    fn texts(&self) -> impl Iterator<Item = &str> {
        let MetadataText { labels, annotations, owner_references, .. } = self.metadata;
        [labels, annotations, owner_references, self.spec].into_iter().flatten().map(RawValue::get)
    }

    pub fn bytes(&self) -> usize {
        self.texts().map(str::len).sum()
    }

    /// How many values it has, if that is more than [`MOST_POD_VALUES`].
    pub fn excess_of_values(&self) -> Option<usize> {
        // Each value takes at least two bytes, so a short text need not be searched.
        if self.bytes() <= 2 * MOST_POD_VALUES {
            return None;
        }
        Some(self.texts().map(|text| JsonSize::of_text(text).values).sum()).filter(|values| *values > MOST_POD_VALUES)
    }

    /// `{metadata, spec}`. The caller has made sure that it has no [excess of values](Self::excess_of_values).
    pub fn parse(&self) -> serde_json::Result<Value> {
        let parsed = |text: Option<&RawValue>| text.map(|text| serde_json::from_str::<Value>(text.get())).transpose();
        let metadata = present([
            ("name", self.metadata.name.clone().map(Value::from)),
            ("generateName", self.metadata.generate_name.clone().map(Value::from)),
            ("labels", parsed(self.metadata.labels)?),
            ("annotations", parsed(self.metadata.annotations)?),
            ("ownerReferences", parsed(self.metadata.owner_references)?),
        ]);
        Ok(present([("metadata", Some(metadata)), ("spec", parsed(self.spec)?)]))
    }
}

/// `{metadata, spec}` of a stored pod or workload. None if it is too large to be given policies.
pub fn pod_content(json: &str) -> serde_json::Result<Option<Value>> {
    let text: PodText<'_> = serde_json::from_str(json)?;
    text.excess_of_values().is_none().then(|| text.parse()).transpose()
}

fn present<const N: usize>(fields: [(&str, Option<Value>); N]) -> Value {
    fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}
