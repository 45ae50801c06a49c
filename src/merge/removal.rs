//! The paths of `remove`, and the step that deletes what they name.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::containers::{self, ContainerContext};
use super::fields::Merger;
use super::{ChangeKind, Layer, glob};
use crate::api::labels;
use crate::pod::{
    ContainerList, FieldSet, Holder, Identity, Object, has_loose_fields, identity_of, is_map_field, is_unset, name_of,
    text, tidy_path,
};

/// From the pod's root, so that it starts with `metadata` or `spec`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Removal(pub Vec<RemovalSegment>);

/// `field`, or `field[key]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemovalSegment {
    pub field: String,
    pub key: Option<String>,
}

impl Removal {
    pub fn parse(path: &str) -> Option<Self> {
        let (mut segments, mut rest) = (Vec::new(), path);
        loop {
            let (field, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
            let (key, after) = match after.strip_prefix('[') {
                Some(keyed) => {
                    let end = keyed.find("].").or_else(|| keyed.strip_suffix(']').map(str::len))?;
                    (Some(keyed[..end].to_owned()), &keyed[end + 1..])
                }
                None => (None, after),
            };
            let field = if field == "serviceAccount" { "serviceAccountName" } else { field };
            segments.push((!field.is_empty()).then(|| RemovalSegment { field: field.to_owned(), key })?);
            let Some(next) = after.strip_prefix('.') else { break };
            rest = next;
        }
        let root = match segments[0].field.as_str() {
            "metadata" | "spec" => None,
            "labels" | "annotations" => Some("metadata"),
            _ => Some("spec"),
        };
        segments.splice(..0, root.map(|root| RemovalSegment { field: root.to_owned(), key: None }));
        Some(Self(segments))
    }

    /// Whether it is, or lies below, this field of the pod's spec.
    pub fn is_in_spec(&self, field: &str) -> bool {
        matches!(&self.0[..], [root, first, ..] if root.field == "spec" && first.field == field)
    }

    /// The fields of the pod that it can change.
    pub fn fields(&self) -> FieldSet {
        match &self.0[..] {
            [root, map, ..] if root.field == "metadata" => FieldSet::of(Holder::Metadata, &map.field),
            [_, list, inside, ..] if ContainerList::is_named(&list.field) => {
                FieldSet::of(Holder::Container, &inside.field)
            }
            [_, first, ..] => FieldSet::of(Holder::Spec, &first.field),
            _ => FieldSet::ALL,
        }
    }

    pub fn takes_label(&self, label: &str) -> bool {
        let takes = |key: &Option<String>| key.as_ref().is_none_or(|key| glob::fits(key, label));
        matches!(&self.0[..], [_, RemovalSegment { field, key }] if field == "labels" && takes(key))
            && !label.starts_with(labels::PREFIX)
    }
}

pub(super) fn remove(merger: &mut Merger<'_>, pod: &mut Object, half: &str, layers: &[Layer<'_>]) {
    let primary = containers::annotated_primary(pod);
    let context = ContainerContext { layers, origins: merger.options.origins, primary, pod_wide: &BTreeSet::new() };
    for layer in Vec::from_iter(layers.iter().filter(|layer| merger.takes(layer))) {
        merger.source = layer.source.clone();
        for removal in layer.removals.iter().filter(|removal| removal.0[0].field == half) {
            if let Some(list) = ContainerList::BOTH.into_iter().find(|list| removal.is_in_spec(list.field)) {
                let Some(Value::Array(own)) = pod.get_mut("spec").and_then(|spec| spec.get_mut(list.field)) else {
                    continue;
                };
                let key = removal.0[1].key.as_deref().unwrap_or_default();
                let rest = &removal.0[2..];
                for index in context.reached_by(own, list, key, layer) {
                    let path = format!("spec.{}[{}]", list.field, name_of(&own[index]));
                    let Value::Object(container) = &mut own[index] else { continue };
                    merger.at_field(&path, |merger| {
                        if key != list.every || merger.objection(ChangeKind::Enter(&Value::Null)).is_none() {
                            follow(merger, container, "container", rest);
                        }
                    });
                }
            } else if !layer.only_late {
                let before = removal.is_in_spec("volumes").then(|| volume_names(pod));
                follow(merger, pod, "", &removal.0);
                if let Some(gone) = before.map(|before| &before - &volume_names(pod)).filter(|gone| !gone.is_empty()) {
                    unmount(merger, pod, &gone);
                }
            }
        }
    }
}

/// Removes what `path` names in an object that is called `parent`, and what is empty without it.
fn follow(merger: &mut Merger<'_>, object: &mut Object, parent: &str, path: &[RemovalSegment]) {
    let [RemovalSegment { field, key }, rest @ ..] = path else { return };
    let Some(slot) = object.get_mut(field).filter(|slot| !slot.is_null()) else { return };
    let was_unset = is_unset(slot);
    let identity = identity_of(parent, field);
    let is_collection = !parent.is_empty() && (identity.is_some() || is_map_field(field) || has_loose_fields(field));
    let is_gone = merger.at_field(field, |merger| {
        match (&mut *slot, identity) {
            (Value::Array(list), Some(identity)) => list.retain_mut(|entry| {
                let (is_meant, name) = (
                    key.as_ref().is_none_or(|key| names_entry(key, identity, entry)),
                    identity.key(entry).into_owned(),
                );
                !is_meant || !merger.at_key(&name, |merger| remove_entry(merger, entry, rest))
            }),
            (Value::Object(map), _) if is_map_field(field) => map.retain(|name, value| {
                let is_meant =
                    key.as_ref().is_none_or(|key| glob::fits(key, name)) && !name.starts_with(labels::PREFIX);
                !is_meant || !merger.at_key(name, |merger| merger.remove(value))
            }),
            (Value::Object(fields), _) if !rest.is_empty() => follow(merger, fields, field, rest),
            // Field by field, so that one which must stay does not keep the others.
            (Value::Object(fields), _) if has_loose_fields(field) => {
                for name in Vec::from_iter(fields.keys().cloned()) {
                    follow(merger, fields, field, &[RemovalSegment { field: name, key: None }]);
                }
            }
            (value, _) => return rest.is_empty() && merger.remove(value),
        }
        is_collection && !was_unset && is_unset(slot)
    });
    if is_gone {
        object.remove(field);
    }
}

/// Says whether the entry itself goes.
fn remove_entry(merger: &mut Merger<'_>, entry: &mut Value, rest: &[RemovalSegment]) -> bool {
    match entry {
        // What the API server gives every pod is passed over. Any other objection is noted for each field inside.
        _ if !rest.is_empty() && merger.objection(ChangeKind::Enter(entry)).is_some_and(|skip| skip.is_quiet()) => {}
        Value::Object(fields) if !rest.is_empty() => follow(merger, fields, "entry", rest),
        entry => return rest.is_empty() && merger.remove(entry),
    }
    false
}

/// By its identity, or by the part of that which people know it by.
fn names_entry(pattern: &str, identity: Identity, entry: &Value) -> bool {
    let fits = |name: &str| glob::fits(pattern, name);
    fits(&identity.key(entry))
        || match identity {
            Identity::Toleration => fits(text(&entry["key"])),
            Identity::Spread => fits(text(&entry["topologyKey"])),
            Identity::Port => fits(&entry["containerPort"].to_string()) || entry["name"].as_str().is_some_and(fits),
            Identity::MountPath => {
                // A relative pattern is more likely a volume's name than a path, so it must be spelt as in the pod.
                let is_tidy_path = pattern.starts_with('/') && glob::fits(&tidy_path(pattern), &identity.key(entry));
                let written = text(&entry["mountPath"]).trim_end_matches('/');
                is_tidy_path || glob::fits(pattern.trim_end_matches('/'), written)
            }
            Identity::WholeEntry => {
                ["configMapRef", "secretRef"].iter().filter_map(|it| entry[it]["name"].as_str()).any(fits)
            }
            Identity::Field(_) | Identity::Sysctl => false,
        }
}

fn volume_names(pod: &Object) -> HashSet<String> {
    let volumes = pod.get("spec").and_then(|spec| spec["volumes"].as_array());
    volumes.into_iter().flatten().map(|volume| name_of(volume).to_owned()).collect()
}

fn unmount(merger: &mut Merger<'_>, pod: &mut Object, volumes: &HashSet<String>) {
    for list in ContainerList::BOTH {
        let containers = pod.get_mut("spec").and_then(|spec| spec.get_mut(list.field)?.as_array_mut());
        for container in containers.into_iter().flatten() {
            let path = format!("spec.{}[{}]", list.field, name_of(container));
            let Value::Object(container) = container else { continue };
            for field in ["volumeMounts", "volumeDevices"] {
                let (Some(Value::Array(users)), Some(identity)) =
                    (container.get_mut(field), identity_of("container", field))
                else {
                    continue;
                };
                let count = users.len();
                users.retain(|user| {
                    let path = || format!("{path}.{field}[{}]", identity.key(user));
                    !volumes.contains(name_of(user)) || !merger.at_field(&path(), |merger| merger.remove(user))
                });
                if users.is_empty() && count > 0 {
                    container.remove(field);
                }
            }
        }
    }
}
