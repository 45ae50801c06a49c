//! The parts of a policy beside its templates: fragments, variables and image rules.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

/// The most entries in a list of fragments, of variables, or of a variable's sources.
pub const MOST_ENTRIES: usize = 16;
/// The most entries in `remove` or `images`.
pub const MOST_RULES: usize = 256;
pub const FRAGMENT_METADATA: [&str; 5] = ["name", "namespace", "labels", "annotations", "ownerReferences"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Variable {
    /// Letters, digits and '_', with no digit first.
    #[schemars(regex(pattern = "^[A-Za-z_][A-Za-z0-9_]*$"))]
    pub name: String,
    /// The first of these that is present and not empty gives the value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MOST_ENTRIES))]
    pub from: Vec<VariableSource>,
    /// The value when no source has one. Without it, what uses the variable is then skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
}

/// Exactly one of its fields.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("minProperties" = 1, "maxProperties" = 1))]
pub struct VariableSource {
    /// The key of a label of the pod.
    pub pod_label: Option<String>,
    /// The key of an annotation of the pod.
    pub pod_annotation: Option<String>,
    /// The key of a label of the pod's namespace.
    pub namespace_label: Option<String>,
    /// The key of an annotation of the pod's namespace.
    pub namespace_annotation: Option<String>,
    /// Something that every pod or container has.
    #[schemars(schema_with = "Field::json_schema")]
    pub field: Option<Field>,
    /// A resource that the container requests, such as memory.
    pub container_request: Option<String>,
    /// A resource of which the container has a limit.
    pub container_limit: Option<String>,
}

impl VariableSource {
    pub fn reads_a_container(&self) -> bool {
        matches!(self.field, Some(Field::ContainerName | Field::ContainerImage))
            || self.container_request.is_some()
            || self.container_limit.is_some()
    }

    pub fn reads_namespace_metadata(&self) -> bool {
        self.namespace_label.is_some() || self.namespace_annotation.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Field {
    Namespace,
    ServiceAccount,
    Workload,
    ContainerName,
    ContainerImage,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ImageRule {
    /// The start of an image's full name, such as docker.io or quay.io/team. "*" is any host.
    #[schemars(length(min = 1))]
    pub from: String,
    /// What takes its place, such as mirror.example.com/hub.
    #[schemars(length(min = 1))]
    pub to: String,
}

pub(super) fn exclude_schema(_: &mut SchemaGenerator) -> Schema {
    // Any value may be "*", so a fragment's fields have no types here, and are checked in code.
    let untyped = || json!({"x-kubernetes-preserve-unknown-fields": true});
    let metadata =
        json!({"type": "object", "properties": Value::from_iter(FRAGMENT_METADATA.map(|it| (it, untyped())))});
    let fragment =
        json!({"type": "object", "minProperties": 1, "properties": {"metadata": metadata, "spec": any_object()}});
    json_schema!({"type": "array", "maxItems": MOST_ENTRIES, "items": fragment})
}

pub(super) fn match_schema(generator: &mut SchemaGenerator) -> Schema {
    let mut schema = exclude_schema(generator);
    schema.insert("minItems".into(), 1.into());
    schema
}

pub(super) fn match_containers_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "array", "minItems": 1, "maxItems": MOST_ENTRIES, "items": any_object()})
}

fn any_object() -> Value {
    json!({"type": "object", "minProperties": 1, "x-kubernetes-preserve-unknown-fields": true})
}
