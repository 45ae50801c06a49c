//! The ConfigMaps, Secrets and claims without which a pod cannot start.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::api::Kind;
use crate::pod::{entries, items, name_of};

/// A field that refers to an object, and the field within that which has the name.
const REFERENCES: [(&str, &str, Kind); 9] = [
    ("configMap", "name", Kind::CONFIG_MAP),
    ("configMapRef", "name", Kind::CONFIG_MAP),
    ("configMapKeyRef", "name", Kind::CONFIG_MAP),
    ("secret", "name", Kind::SECRET),
    ("secret", "secretName", Kind::SECRET),
    ("secretRef", "name", Kind::SECRET),
    ("secretKeyRef", "name", Kind::SECRET),
    ("nodePublishSecretRef", "name", Kind::SECRET),
    ("persistentVolumeClaim", "claimName", Kind::CLAIM),
];

/// The objects that the pod `new` needs, and `old` does not.
pub fn newly_needed<'a>(old: &'a Value, new: &'a Value) -> Vec<(Kind, &'a str)> {
    let [old, new] = [old, new].map(|pod| {
        let mut needs =
            BTreeSet::from_iter(items(&pod["spec"]["imagePullSecrets"]).iter().map(|it| (Kind::SECRET, name_of(it))));
        collect(&pod["spec"], &mut needs);
        needs
    });
    new.difference(&old).copied().collect()
}

fn collect<'a>(value: &'a Value, needs: &mut BTreeSet<(Kind, &'a str)>) {
    for (field, inner) in entries(value).filter(|(_, inner)| inner["optional"] != true) {
        let references = REFERENCES.iter().filter(|(name, ..)| name == field);
        needs.extend(references.filter_map(|(_, name, kind)| Some((*kind, inner[name].as_str()?))));
        collect(inner, needs);
    }
    items(value).iter().for_each(|entry| collect(entry, needs));
}
