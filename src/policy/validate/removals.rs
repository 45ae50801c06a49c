//! The rules for the paths of `remove`.

use serde_json::Value;

use super::unknown_field;
use crate::api::embedded::pod_spec_fields;
use crate::api::poddefaults::{EVERY_EPHEMERAL, FORBIDDEN_FIELDS, WRONG_LIST};
use crate::api::{FieldProblem, labels};
use crate::merge::{Removal, RemovalSegment, glob};
use crate::pod::{
    ContainerList, EPHEMERAL, abridged, entries, has_loose_fields, identity_of, is_map_field, is_reserved,
};

/// Of a path in a message, so that the advice after it is not cut off.
const LONGEST_QUOTED: usize = 200;

/// The fields that a list's entry, a probe or a volume's source is valid without. Any other could be needed.
const OPTIONAL: [&[&str]; 4] = [
    &["hostPort", "hostIP", "mountPropagation", "readOnly", "recursiveReadOnly", "subPath", "subPathExpr"],
    &["sizeLimit", "medium", "defaultMode", "defaultUser", "optional", "prefix", "tolerationSeconds", "httpHeaders"],
    &["initialDelaySeconds", "terminationGracePeriodSeconds", "periodSeconds", "timeoutSeconds", "failureThreshold"],
    &[
        "successThreshold",
        "minDomains",
        "matchLabelKeys",
        "mismatchLabelKeys",
        "nodeAffinityPolicy",
        "nodeTaintsPolicy",
    ],
];

/// The same, for names that are optional only in one parent.
const OPTIONAL_IN: [(&str, &[&str]); 7] = [
    ("ports", &["name"]),
    ("env", &["value", "valueFrom"]),
    ("httpGet", &["path", "scheme", "host", "protocol"]),
    ("grpc", &["mode"]),
    ("emptyDir", &["mode"]),
    ("volumeMounts", &["bindMountOptions"]),
    ("hostPath", &["type"]),
];

pub fn problems(paths: &[String]) -> Vec<FieldProblem> {
    let faults = paths.iter().enumerate().filter_map(|(index, path)| Some((index, path, check(path).err()?)));
    faults
        .map(|(index, path, fault)| {
            FieldProblem::new(format!("spec.remove[{index}]"), format!("{:?}: {fault}", abridged(path, LONGEST_QUOTED)))
        })
        .collect()
}

fn check(path: &str) -> Result<(), String> {
    let Removal(segments) =
        Removal::parse(path).ok_or("this is no path; write it like containers[default].env[DEBUG]")?;
    for key in segments.iter().filter_map(|segment| segment.key.as_deref()) {
        if key.is_empty() {
            return Err("a bracket is empty; put a key in it, or *".into());
        } else if let Some(problem) = glob::problem(key) {
            return Err(problem);
        }
    }
    match &segments[..] {
        [RemovalSegment { field, key: None }, rest @ ..] if field == "metadata" => in_metadata(rest),
        [RemovalSegment { key: None, .. }, first, ..] => {
            if let Some((.., advice)) = FORBIDDEN_FIELDS.iter().find(|(field, ..)| *field == first.field) {
                return Err(format!("a policy cannot change this; {advice}"));
            }
            in_object(&segments[1..], pod_spec_fields(), "spec", true)
        }
        _ => Err("name a field of the pod, such as nodeSelector".into()),
    }
}

fn in_metadata(path: &[RemovalSegment]) -> Result<(), String> {
    match path {
        [RemovalSegment { key: Some(key), .. }] if key.starts_with(labels::PREFIX) => {
            Err("that key is for podtailor to read; to overrule an opt-out, set allowOptOut: false".into())
        }
        [RemovalSegment { field, .. }] if field == "labels" || field == "annotations" => Ok(()),
        _ => {
            Err("of the metadata only labels and annotations can be removed; write labels[KEY] or annotations[KEY]"
                .into())
        }
    }
}

/// `is_loose` says whether every object on the way is valid without any one of its fields.
fn in_object(path: &[RemovalSegment], schema: &Value, parent: &str, is_loose: bool) -> Result<(), String> {
    let [segment @ RemovalSegment { field, key }, rest @ ..] = path else { return Ok(()) };
    let known = &schema["properties"];
    let schema = known.get(field).ok_or_else(|| unknown_field(field, entries(known).map(|(name, _)| &**name)))?;
    if parent == "spec" && ["containers", "initContainers", EPHEMERAL].contains(&field.as_str()) {
        return of_containers(segment, rest).and_then(|()| in_object(rest, &schema["items"], "container", true));
    }
    let is_list = identity_of(parent, field).is_some();
    let is_map = is_map_field(field);
    match (key, rest) {
        (Some(_), _) if !is_list && !is_map => Err(format!("{field} has no keys; leave the bracket out")),
        (None, [next, ..]) if is_map => Err(format!("a key stands in a bracket; write {field}[{}]", next.field)),
        (None, [_, ..]) if is_list => Err(format!("say which entries of {field}, with a key or * in a bracket")),
        (_, [_, ..]) if is_list => in_object(rest, &schema["items"], field, false),
        (_, [_, ..]) if known[field]["properties"].is_null() => {
            Err(format!("{field} can only be removed whole; end the path there"))
        }
        (_, [_, ..]) => in_object(rest, schema, field, is_loose && has_loose_fields(field)),
        _ if parent == "container" && matches!(field.as_str(), "name" | "image") => {
            Err(format!("every container needs its {field}; to change an image, use override or images"))
        }
        _ if parent == "container" && field == "restartPolicy" => {
            Err("a policy does not change how a container restarts; change the workload".into())
        }
        _ if is_loose || OPTIONAL.iter().any(|fields| fields.contains(&field.as_str())) => Ok(()),
        _ if OPTIONAL_IN.iter().any(|(of, fields)| *of == parent && fields.contains(&field.as_str())) => Ok(()),
        _ => Err(format!("what holds {field} may need it; remove that whole, or replace it with override")),
    }
}

fn of_containers(RemovalSegment { field, key }: &RemovalSegment, rest: &[RemovalSegment]) -> Result<(), String> {
    let list = ContainerList::BOTH.into_iter().find(|list| list.field == field);
    match (key.as_deref(), list) {
        _ if rest.is_empty() => Err("a policy never removes a container; name one of its fields".into()),
        (None, _) => Err(format!("say which containers: {field}[{}]", list.map_or(EVERY_EPHEMERAL, |list| list.every))),
        (Some(name), None) if name != EVERY_EPHEMERAL => Err(format!("write {EPHEMERAL}[{EVERY_EPHEMERAL}]")),
        (Some(name), Some(list)) if is_reserved(name) && !list.reserves(name) => Err(WRONG_LIST.into()),
        _ => Ok(()),
    }
}
