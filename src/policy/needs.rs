//! The objects without which a pod cannot be created or cannot start.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{AcceptedPolicy, variables};
use crate::api::Kind;
use crate::pod::{entries, items, name_of};

/// The kinds that a policy can need. Secrets are not among them, since the operator may not see those.
pub const NEEDED_KINDS: [Kind; 5] =
    [Kind::PRIORITY_CLASS, Kind::RUNTIME_CLASS, Kind::SERVICE_ACCOUNT, Kind::CLAIM, Kind::CONFIG_MAP];

/// The fields of a pod spec that hold an object's name. The API server refuses a pod if that object is missing.
const NAMES: [(&str, Kind); 3] = [
    ("priorityClassName", Kind::PRIORITY_CLASS),
    ("runtimeClassName", Kind::RUNTIME_CLASS),
    ("serviceAccountName", Kind::SERVICE_ACCOUNT),
];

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

/// The kind and name of an object. A namespaced one is looked for in the pod's namespace.
pub type NeededObject<'a> = (Kind, &'a str);

impl AcceptedPolicy {
    /// What it names by a fixed name and does not mark `optional`. A name with a variable in it differs from pod to pod.
    pub fn needs(&self) -> BTreeSet<NeededObject<'_>> {
        let mut needs = BTreeSet::new();
        for effect in [self.effect()].into_iter().chain(self.debug_effect()) {
            for spec in [&effect.template["spec"], &effect.overlay["spec"]] {
                needs.extend(NAMES.iter().filter_map(|(field, kind)| Some((*kind, spec[field].as_str()?))));
                collect_references(spec, &mut needs);
            }
        }
        let is_fixed = |name: &str| variables::references(name, &self.rules().variables).is_empty();
        needs.retain(|(kind, name)| NEEDED_KINDS.contains(kind) && !name.is_empty() && is_fixed(name));
        needs
    }
}

/// The ConfigMaps, Secrets and claims that the pod `new` needs, and `old` does not.
pub fn newly_needed<'a>(old: &'a Value, new: &'a Value) -> Vec<NeededObject<'a>> {
    let [old, new] = [old, new].map(|pod| {
        let mut needs =
            BTreeSet::from_iter(items(&pod["spec"]["imagePullSecrets"]).iter().map(|it| (Kind::SECRET, name_of(it))));
        collect_references(&pod["spec"], &mut needs);
        needs
    });
    new.difference(&old).copied().collect()
}

fn collect_references<'a>(value: &'a Value, needs: &mut BTreeSet<NeededObject<'a>>) {
    for (field, inner) in entries(value).filter(|(_, inner)| inner["optional"] != true) {
        let references = REFERENCES.iter().filter(|(name, ..)| name == field);
        needs.extend(references.filter_map(|(_, name, kind)| Some((*kind, inner[name].as_str()?))));
        collect_references(inner, needs);
    }
    items(value).iter().for_each(|entry| collect_references(entry, needs));
}
