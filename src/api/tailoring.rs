//! The parts of a policy beside its templates: fragments, variables and image rules.

use std::ops::Not;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

/// The most entries in a list of fragments, of variables, or of a variable's sources.
pub const MOST_ENTRIES: usize = 16;
/// The most entries in `remove` or `images`.
pub const MOST_RULES: usize = 256;
pub const MOST_PERCENT: i32 = 1000;
pub const FRAGMENT_METADATA: [&str; 5] = ["name", "namespace", "labels", "annotations", "ownerReferences"];

#[skip_serializing_none]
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
    pub default: Option<String>,
    /// Globs. The policy applies only to pods for which the variable has a value that fits one of them.
    #[schemars(length(min = 1, max = MOST_ENTRIES))]
    pub matches: Option<Vec<String>>,
    /// The share of a container's request or limit to take, from 1 to 1000. It is rounded up.
    #[schemars(range(min = 1, max = MOST_PERCENT))]
    pub percent: Option<i32>,
    /// The least amount that a request or limit gives, after percent.
    #[serde(default)]
    #[schemars(schema_with = "quantity_schema")]
    pub min: Option<Value>,
    /// The greatest amount that a request or limit gives, after percent.
    #[serde(default)]
    #[schemars(schema_with = "quantity_schema")]
    pub max: Option<Value>,
    /// Integer writes a request or limit as a plain number of bytes, or of cores rounded up.
    #[serde(default)]
    #[schemars(schema_with = "AmountFormat::json_schema")]
    pub format: Option<AmountFormat>,
}

impl Variable {
    /// Whether it changes the amount that it reads.
    pub fn adjusts_an_amount(&self) -> bool {
        self.percent.is_some() || self.min.is_some() || self.max.is_some() || self.format.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum AmountFormat {
    Integer,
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
    /// The key of an annotation of the service account that the pod names.
    pub service_account_annotation: Option<String>,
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
        matches!(self.field, Some(Field::ContainerName | Field::ContainerImage)) || self.amount().is_some()
    }

    /// The side, `requests` or `limits`, and the resource.
    pub fn amount(&self) -> Option<(&'static str, &str)> {
        let request = self.container_request.as_deref().map(|resource| ("requests", resource));
        request.or(self.container_limit.as_deref().map(|resource| ("limits", resource)))
    }

    /// Whether it gives every pod of a namespace the same.
    pub fn is_of_the_namespace(&self) -> bool {
        self.reads_namespace_metadata() || self.field == Some(Field::Namespace)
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
#[serde(rename_all = "camelCase")]
pub struct ImageRule {
    /// The start of an image's full name, such as docker.io or quay.io/team. "*" is any host.
    #[schemars(length(min = 1))]
    pub from: String,
    /// What takes its place, such as mirror.example.com/hub. The same as from keeps those images as they are.
    #[schemars(length(min = 1))]
    pub to: String,
    /// Put the image's whole name behind to, with its host.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub keep_host: bool,
}

/// An int-or-string would refuse `0.5`, which people write.
fn quantity_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"x-kubernetes-preserve-unknown-fields": true})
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
