//! Schemas for Kubernetes types that our resources hold as raw JSON, for `#[schemars(schema_with)]`.

use k8s_openapi::api::apps::v1::DeploymentStrategy;
use k8s_openapi::api::core::v1::{Container, PodSpec, ResourceRequirements};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::pod::is_quantity_field;

/// CEL rules fit the API server's cost budget only on lists with a bound.
const MAX_CONTAINERS: usize = 64;

pub fn pod_spec(_: &mut SchemaGenerator) -> Schema {
    let mut schema = derive::<PodSpec>();
    for list in ["containers", "initContainers"] {
        if let Some(list) = schema.pointer_mut(&format!("/properties/{list}")) {
            list["maxItems"] = json!(MAX_CONTAINERS);
            list["items"]["properties"]["name"]["maxLength"] = json!(super::names::MAX_LABEL);
        }
    }
    schema
}

/// [`pod_spec`], made once, for the checks that walk it.
pub fn pod_spec_fields() -> &'static Value {
    static SCHEMA: std::sync::LazyLock<Value> = std::sync::LazyLock::new(|| derive::<PodSpec>().to_value());
    &SCHEMA
}

/// The part of [`pod_spec_fields`] that describes one container.
pub fn container_fields() -> &'static Value {
    &pod_spec_fields()["properties"]["containers"]["items"]
}

pub fn container(_: &mut SchemaGenerator) -> Schema {
    derive::<Container>()
}

pub fn resources(_: &mut SchemaGenerator) -> Schema {
    derive::<ResourceRequirements>()
}

pub fn deployment_strategy(_: &mut SchemaGenerator) -> Schema {
    derive::<DeploymentStrategy>()
}

fn derive<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::openapi3().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().subschema_for::<T>();
    let root = schema.ensure_object();
    loosen(root, "");
    schema
}

/// Descriptions would make a CRD too large for `kubectl apply`, and a template gives only parts, so nothing is required.
fn loosen(schema: &mut Map<String, Value>, field: &str) {
    schema.remove("description");
    schema.remove("required");
    // An int-or-string refuses `cpu: 0.5`, which people write, so quantities are untyped and checked in code.
    if is_quantity_field(field) && schema.remove("x-kubernetes-int-or-string").is_some() {
        schema.insert("x-kubernetes-preserve-unknown-fields".into(), true.into());
    }
    for (keyword, child) in schema {
        match (keyword.as_str(), child) {
            ("items" | "additionalProperties", Value::Object(child)) => loosen(child, field),
            ("properties", Value::Object(properties)) => {
                for (name, property) in properties {
                    property.as_object_mut().into_iter().for_each(|property| loosen(property, name));
                }
            }
            _ => {}
        }
    }
}

pub fn opaque_object(_: &mut SchemaGenerator) -> Schema {
    schemars::json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

#[cfg(test)]
mod tests {
    use super::*;

    fn int_or_string_fields(schema: &Value, field: &str, found: &mut std::collections::BTreeSet<String>) {
        if schema.get("x-kubernetes-int-or-string").is_some() {
            found.insert(field.to_owned());
        }
        for keyword in ["items", "additionalProperties"] {
            schema.get(keyword).into_iter().for_each(|child| int_or_string_fields(child, field, found));
        }
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            int_or_string_fields(property, name, found);
        }
    }

    #[test]
    fn only_ports_stay_int_or_string_so_every_quantity_takes_a_decimal() {
        let mut found = Default::default();
        int_or_string_fields(pod_spec(&mut SchemaGenerator::default()).as_value(), "", &mut found);
        assert_eq!(Vec::from_iter(found), ["port"]);
    }
}
