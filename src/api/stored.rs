//! Reads a spec that a later release may have written. A field that this one does not know may narrow a policy, so it
//! is never passed over.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::pod::JsonSize;

/// A spec inside a status. Every replica holds one for each policy, and the text takes a tenth of the tree's memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Value", into = "Value")]
pub struct StoredSpec {
    text: Arc<str>,
    size: JsonSize,
}

impl StoredSpec {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    pub fn size(&self) -> JsonSize {
        self.size
    }

    /// For a spec that [`Self::read`] has read before, or that this release wrote. It spares that method's two copies.
    pub fn read_again<T: DeserializeOwned + Default>(&self) -> T {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    /// None unless this release knows all of it.
    pub fn read<T: DeserializeOwned + Serialize>(&self) -> Option<T> {
        read_whole(&self.json()).ok()
    }
}

impl From<Value> for StoredSpec {
    fn from(spec: Value) -> Self {
        let text = spec.to_string();
        Self { size: JsonSize::of_text(&text), text: text.into() }
    }
}

impl From<StoredSpec> for Value {
    fn from(spec: StoredSpec) -> Self {
        spec.json()
    }
}

/// The error says what cannot be read.
pub fn read_whole<T: DeserializeOwned + Serialize>(stored: &Value) -> Result<T, String> {
    let known = T::deserialize(stored).map_err(|error| error.to_string())?;
    match lost_fields(stored, &serde_json::json!(known)).as_slice() {
        [] => Ok(known),
        unknown => Err(format!("it does not know {}", unknown.join(", "))),
    }
}

/// The paths of the fields that say something in `whole`, and that `part` lacks.
pub fn lost_fields(whole: &Value, part: &Value) -> Vec<String> {
    let below = |step: String, whole, part| lost_fields(whole, part).into_iter().map(move |rest| joined(&step, &rest));
    match whole {
        Value::Null => Vec::new(),
        Value::Object(fields) => {
            fields.iter().flat_map(|(name, value)| below(name.clone(), value, &part[name])).collect()
        }
        Value::Array(entries) if entries.is_empty() || part.is_array() => entries
            .iter()
            .enumerate()
            .flat_map(|(index, entry)| below(format!("[{index}]"), entry, &part[index]))
            .collect(),
        _ => Vec::from_iter(part.is_null().then(String::new)),
    }
}

fn joined(step: &str, rest: &str) -> String {
    let dot = if rest.is_empty() || rest.starts_with('[') { "" } else { "." };
    format!("{step}{dot}{rest}")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::{EnvironmentSpec, PodDefaultsSpec};

    #[test]
    fn each_unknown_field_is_named_at_any_depth() {
        let rule = json!({"key": "a", "operator": "Exists", "unless": "b"});
        let spec = json!({"only": [{}], "webhook": {"later": false}, "selector": {"matchExpressions": [rule]}});
        let unknown = "it does not know only, selector.matchExpressions[0].unless, webhook.later";
        assert_eq!(read_whole::<PodDefaultsSpec>(&spec), Err(unknown.to_owned()));
        let flattened = json!({"runtime": {"image": "a", "later": 1}});
        assert_eq!(read_whole::<EnvironmentSpec>(&flattened), Err("it does not know runtime.later".to_owned()));
    }

    #[test]
    fn empty_fields_and_a_newer_pod_field_are_read() {
        let template = json!({"metadata": {"labels": {}}, "spec": {"fromANewerKubernetes": true}});
        let spec = json!({"template": template, "excludeContainers": [], "selector": null});
        assert_eq!(read_whole::<PodDefaultsSpec>(&spec).unwrap().template.spec["fromANewerKubernetes"], true);
    }
}
