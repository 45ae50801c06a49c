//! The schemas that manifests are checked against: our CRDs', and parts of Kubernetes' own kinds.

use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use schemars::transform::AddNullable;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use crate::api::{self, EnvironmentSpec, PodDefaultsSpec};

/// What the API server writes into `metadata`.
const SERVER_METADATA: [&str; 9] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
];

static ENVIRONMENT: LazyLock<Value> = LazyLock::new(derive::<EnvironmentSpec>);
static POD_DEFAULTS: LazyLock<Value> = LazyLock::new(derive::<PodDefaultsSpec>);
static OURS: [(&str, &LazyLock<Value>); 3] =
    [("Environment", &ENVIRONMENT), ("PodDefaults", &POD_DEFAULTS), ("NamespacedPodDefaults", &POD_DEFAULTS)];

/// The schema is derived from the type and not read from the CRD, because kube takes many times as long to make a CRD,
/// and every command would wait for that.
fn derive<Spec: JsonSchema>() -> Value {
    let settings = SchemaSettings::openapi3().with(|settings| {
        settings.inline_subschemas = true;
        settings.transforms = vec![Box::new(AddNullable::default())];
    });
    resource("spec", settings.into_generator().into_root_schema_for::<Spec>().to_value())
}

static POD_SPEC: LazyLock<Value> = LazyLock::new(|| {
    let mut schema = api::embedded::pod_spec(&mut SchemaGenerator::default()).to_value();
    // Our CRDs bound these lists. Kubernetes does not.
    for list in ["containers", "initContainers"] {
        schema["properties"][list]["maxItems"].take();
    }
    schema
});

/// The schema of one of podtailor's kinds.
pub fn ours(kind: &str) -> Option<&'static Value> {
    OURS.iter().find(|(known, _)| *known == kind).map(|(_, schema)| LazyLock::force(schema))
}

pub fn our_kinds() -> impl Iterator<Item = &'static str> {
    OURS.iter().map(|(kind, _)| *kind)
}

pub fn pod_spec() -> &'static Value {
    &POD_SPEC
}

/// A whole object whose content is the required `field`. Its `status` is not looked at.
pub fn resource(field: &str, content: Value) -> Value {
    let unchecked = ["apiVersion", "kind", "status"].map(|name| (name, json!({})));
    let checked = [("metadata", named_metadata()), (field, content)];
    requiring(&["metadata", field], object(unchecked.into_iter().chain(checked)))
}

pub fn requiring(fields: &[&str], mut schema: Value) -> Value {
    schema["required"] = json!(fields);
    schema
}

/// An object that holds a pod's `metadata` and `spec` at `path`; an empty one for a Pod.
pub fn holding_pod(path: &[&str]) -> Value {
    let holding = |field: &str, content| requiring(&[field], object([("metadata", metadata()), (field, content)]));
    path.iter().rev().fold(holding("spec", pod_spec().clone()), |inner, step| holding(step, inner))
}

fn named_metadata() -> Value {
    requiring(&["name"], metadata())
}

pub fn metadata() -> Value {
    let string = || json!({"type": "string"});
    let own = [
        ("name", string()),
        ("generateName", string()),
        ("namespace", string()),
        ("labels", string_map()),
        ("annotations", string_map()),
        ("finalizers", json!({"type": "array", "items": string()})),
    ];
    object(own.into_iter().chain(SERVER_METADATA.map(|field| (field, json!({})))))
}

pub fn string_map() -> Value {
    json!({"type": "object", "additionalProperties": {"type": "string"}})
}

pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::from_iter([("type", "object".into()), ("properties", Value::from_iter(fields))])
}

/// An object's schema with none but these `fields`.
pub fn only(schema: &Value, fields: &[&str]) -> Value {
    let mut narrowed = object(fields.iter().map(|field| (*field, schema["properties"][field].clone())));
    narrowed["required"] = schema["required"].clone();
    narrowed
}

/// Any object that has a name.
pub fn named_object() -> &'static Value {
    static SCHEMA: LazyLock<Value> = LazyLock::new(|| resource("metadata", named_metadata()));
    &SCHEMA
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    /// Every keyword that a check reads.
    const KEYWORDS: [&str; 8] = [
        "type",
        "format",
        "enum",
        "required",
        "maxItems",
        "maxProperties",
        "x-kubernetes-int-or-string",
        "x-kubernetes-preserve-unknown-fields",
    ];

    fn outline(schema: &Value, path: &str, lines: &mut Vec<String>) {
        // The order of `required` means nothing, and kube sorts it.
        let sorted = |value: &Value| match value.as_array() {
            Some(items) => items.iter().map(Value::to_string).sorted().join(","),
            None => value.to_string(),
        };
        let given = KEYWORDS.iter().filter_map(|keyword| Some(format!("{keyword}={}", sorted(schema.get(keyword)?))));
        lines.push(format!("{path}: {}", Vec::from_iter(given).join(" ")));
        let inner = ["items", "additionalProperties"].into_iter().filter_map(|step| Some((step, schema.get(step)?)));
        let fields = schema["properties"].as_object().into_iter().flatten().map(|(name, field)| (&**name, field));
        inner.chain(fields).for_each(|(step, child)| outline(child, &format!("{path}.{step}"), lines));
    }

    #[test]
    fn files_are_checked_against_what_the_crds_say() {
        for crd in api::crds() {
            let kind = crd["spec"]["names"]["kind"].as_str().unwrap();
            let [stored, mut checked] = [&crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"], ours(kind).unwrap()]
                .map(|it| {
                    let mut lines = Vec::new();
                    outline(&it["properties"]["spec"], kind, &mut lines);
                    lines
                });
            // A team policy with one of these is refused later, with the reason.
            let is_cluster_only = |line: &str| {
                api::team::CLUSTER_ONLY.iter().any(|path| line.starts_with(&format!("NamespacedPodDefaults.{path}")))
            };
            checked.retain(|line| !is_cluster_only(line));
            stored.iter().zip(&checked).for_each(|(stored, checked)| assert_eq!(stored, checked));
            assert_eq!(stored.len(), checked.len());
        }
    }
}
