//! The ConfigMaps, Secrets and claims that a pod spec, or a part of one, refers to.

use serde_json::Value;

use super::{entries, items, name_of};

/// A field that refers to an object, the field within that which has the name, and the object's kind.
const REFERENCES: [(&str, &str, &str); 9] = [
    ("configMap", "name", "ConfigMap"),
    ("configMapRef", "name", "ConfigMap"),
    ("configMapKeyRef", "name", "ConfigMap"),
    ("secret", "name", "Secret"),
    ("secret", "secretName", "Secret"),
    ("secretRef", "name", "Secret"),
    ("secretKeyRef", "name", "Secret"),
    ("nodePublishSecretRef", "name", "Secret"),
    ("persistentVolumeClaim", "claimName", "PersistentVolumeClaim"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NamedObject<'a> {
    pub kind: &'static str,
    pub name: &'a str,
    pub need: Necessity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Necessity {
    /// The pod cannot start without the object.
    Required,
    Optional,
    /// Only a private image that the node lacks needs it.
    ToPull,
}

pub fn named_objects(part: &Value) -> Vec<NamedObject<'_>> {
    let pull_secrets = items(&part["imagePullSecrets"]).iter().map(name_of);
    let mut found =
        Vec::from_iter(pull_secrets.map(|name| NamedObject { kind: "Secret", name, need: Necessity::ToPull }));
    collect(part, &mut found);
    found
}

/// Whether a pod spec, or a part of one, refers to this object in any way.
pub fn names_object(part: &Value, kind: &str, name: &str) -> bool {
    named_objects(part).iter().any(|object| object.kind == kind && object.name == name)
}

fn collect<'a>(value: &'a Value, found: &mut Vec<NamedObject<'a>>) {
    for (field, inner) in entries(value) {
        let need = if inner["optional"] == true { Necessity::Optional } else { Necessity::Required };
        let references = REFERENCES.iter().filter(|(name, ..)| name == field);
        found.extend(
            references.filter_map(|(_, name, kind)| Some(NamedObject { kind, name: inner[name].as_str()?, need })),
        );
        collect(inner, found);
    }
    items(value).iter().for_each(|entry| collect(entry, found));
}

/// Makes each reference to the ConfigMap `old` one to `new`.
pub fn rename_config_map(value: &mut Value, old: &str, new: &str) {
    match value {
        Value::Array(list) => list.iter_mut().for_each(|entry| rename_config_map(entry, old, new)),
        Value::Object(fields) => {
            for (field, inner) in fields {
                if inner["name"] == old
                    && REFERENCES.iter().any(|(name, _, kind)| name == field && *kind == "ConfigMap")
                {
                    inner["name"] = new.into();
                }
                rename_config_map(inner, old, new);
            }
        }
        _ => {}
    }
}
