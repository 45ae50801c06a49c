//! The rules for `match`, `exclude` and `matchContainers`. A fragment with a slip in it would fit nothing, in silence.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::unknown_field;
use crate::api::embedded::{container_fields, pod_spec_fields};
use crate::api::{FieldProblem, PodDefaultsSpec};
use crate::merge::glob;
use crate::pod::{Quantity, entries, is_quantity_field, is_unset, items};
use crate::policy::fragment::ANYTHING;

const EMPTY: &str = "the fragment is empty, so everything would fit; give it a field";

static METADATA: LazyLock<Value> = LazyLock::new(|| {
    let text = json!({"type": "string"});
    let flag = json!({"type": "boolean"});
    let map = json!({"type": "object", "additionalProperties": text});
    let owner = json!({"type": "object", "properties": {
        "apiVersion": text, "kind": text, "name": text, "uid": text, "controller": flag, "blockOwnerDeletion": flag,
    }});
    let owners = json!({"type": "array", "items": owner});
    json!({"type": "object", "properties": {
        "name": text, "namespace": text, "labels": map, "annotations": map, "ownerReferences": owners,
    }})
});

pub fn problems(spec: &PodDefaultsSpec) -> Vec<FieldProblem> {
    let mut problems = Vec::new();
    for (field, fragments) in [
        ("match", spec.r#match.as_ref()),
        ("exclude", Some(&spec.exclude)),
        ("matchContainers", spec.match_containers.as_ref()),
    ] {
        if field != "exclude" && fragments.is_some_and(Vec::is_empty) {
            let message = "the list is empty, so nothing would fit; add a fragment, or remove the list";
            problems.push(FieldProblem::new(format!("spec.{field}"), message));
        }
        for (index, fragment) in fragments.into_iter().flatten().enumerate() {
            let path = format!("spec.{field}[{index}]");
            if field != "matchContainers" {
                problems.extend(pod_fragment_problems(fragment, &path));
            } else if is_unset(fragment) {
                problems.push(FieldProblem::new(path, EMPTY));
            } else {
                check(fragment, container_fields(), false, &path, &mut problems);
            }
        }
    }
    problems
}

pub fn pod_fragment_problems(fragment: &Value, path: &str) -> Vec<FieldProblem> {
    let mut problems =
        Vec::from_iter(entries(fragment).all(|(_, part)| is_unset(part)).then(|| FieldProblem::new(path, EMPTY)));
    for (part, fields) in entries(fragment).filter(|(_, part)| !is_unset(part)) {
        let schema = if part == "spec" { pod_spec_fields() } else { &METADATA };
        check(fields, schema, false, &format!("{path}.{part}"), &mut problems);
    }
    problems
}

fn check(wanted: &Value, schema: &Value, is_amount: bool, path: &str, problems: &mut Vec<FieldProblem>) {
    let kind = schema["type"].as_str();
    let fault = match (wanted, kind) {
        (Value::String(pattern), _) if pattern == ANYTHING => None,
        (Value::Null, _) => Some(
            "null fits nothing; to ask that a field is absent, put \"*\" for it in exclude, or in a Test's lacks"
                .into(),
        ),
        (Value::Object(fields), Some("object")) => {
            for (name, field) in fields {
                let known = &schema["properties"];
                let path = format!("{path}.{name}");
                match (known.get(name), schema.get("additionalProperties")) {
                    (Some(schema), _) => check(field, schema, is_quantity_field(name), &path, problems),
                    (None, Some(schema)) => check(field, schema, is_amount, &path, problems),
                    (None, None) => {
                        problems.push(FieldProblem::new(path, unknown_field(name, entries(known).map(|(it, _)| &**it))))
                    }
                }
            }
            None
        }
        (Value::Array(_), Some("array")) => {
            for (index, entry) in items(wanted).iter().enumerate() {
                check(entry, &schema["items"], false, &format!("{path}[{index}]"), problems);
            }
            None
        }
        (Value::String(pattern), None | Some("string")) if glob::problem(pattern).is_some() => glob::problem(pattern),
        (_, None) if is_amount && Quantity::of(wanted).is_none() && !wanted.as_str().is_some_and(glob::is_glob) => {
            Some(format!("{wanted} is not a quantity; write it like 500m, 2 or 128Mi, or as a glob"))
        }
        (Value::String(_), None | Some("string"))
        | (Value::Number(_), None | Some("integer"))
        | (Value::Bool(_), Some("boolean")) => None,
        (Value::Number(_) | Value::Bool(_), Some("string")) => {
            Some(format!("a pod has a string here; quote it: \"{wanted}\""))
        }
        (_, Some("object")) => Some("a pod has a map here; write one, or \"*\" for any".into()),
        (_, Some("array")) => Some("a pod has a list here; write one, or \"*\" for any".into()),
        (_, kind) => {
            Some(format!("a pod has a value of type {} here; write one, or \"*\" for any", kind.unwrap_or("string")))
        }
    };
    problems.extend(fault.map(|message: String| FieldProblem::new(path, message)));
}
