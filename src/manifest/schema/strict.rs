//! Our kinds as plain JSON Schemas that refuse unknown fields, for editors and for validators such as kubeconform.

use serde_json::{Map, Value, json};

use super::known;
use crate::api;
use crate::manifest::test_file::{self, TEST_KIND};
use crate::pod::enumerations::allowed_values;

pub const KINDS: [&str; 4] = ["Environment", "NamespacedPodDefaults", "PodDefaults", TEST_KIND];

/// `kind` is one of [`KINDS`].
pub fn json_schema(kind: &str) -> Value {
    let crd = api::crds().into_iter().find(|crd| crd["spec"]["names"]["kind"] == kind);
    let spec = crd.map(|mut crd| crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"].take());
    let mut schema = spec.map_or_else(|| test_file::schema().clone(), |spec| known::resource("spec", spec));
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = kind.into();
    for (field, value) in [("apiVersion", api::API_VERSION), ("kind", kind)] {
        schema["properties"][field] = json!({"const": value});
        schema["required"].as_array_mut().into_iter().for_each(|required| required.push(field.into()));
    }
    schema.as_object_mut().into_iter().for_each(|schema| tighten(schema, "", ""));
    schema
}

/// Puts Kubernetes' own keywords into those of JSON Schema. The schema is that of a `field` in a `parent`.
fn tighten(schema: &mut Map<String, Value>, parent: &str, field: &str) {
    if schema.contains_key("properties") && !schema.contains_key("x-kubernetes-preserve-unknown-fields") {
        schema.entry("additionalProperties").or_insert(false.into());
    }
    if schema.contains_key("x-kubernetes-int-or-string") {
        schema.insert("type".into(), json!(["integer", "string"]));
    }
    if let Some(values) = allowed_values(parent, field) {
        schema.entry("enum").or_insert(json!([&values[..], &[""]].concat()));
    }
    schema.retain(|keyword, value| {
        !value.is_null() && !keyword.starts_with("x-kubernetes-") && !matches!(keyword.as_str(), "format" | "nullable")
    });
    for (keyword, child) in schema {
        match (keyword.as_str(), child) {
            ("items" | "additionalProperties", Value::Object(child)) => tighten(child, "", field),
            ("properties", Value::Object(properties)) => {
                for (name, property) in properties {
                    property.as_object_mut().into_iter().for_each(|property| tighten(property, field, name));
                }
            }
            _ => {}
        }
    }
}
