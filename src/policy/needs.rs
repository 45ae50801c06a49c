//! The objects without which a pod cannot be created or cannot start.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{AcceptedPolicy, variables};
use crate::api::Kind;
use crate::pod::{Necessity, named_objects};

/// The kinds of which the operator knows every name. Of Secrets it knows only those that the chart names.
pub const NEEDED_KINDS: [Kind; 5] =
    [Kind::PRIORITY_CLASS, Kind::RUNTIME_CLASS, Kind::SERVICE_ACCOUNT, Kind::CLAIM, Kind::CONFIG_MAP];

/// The fields of a pod spec that hold an object's name. The API server refuses a pod if that object is missing.
const NAMES: [(&str, Kind); 3] = [
    ("priorityClassName", Kind::PRIORITY_CLASS),
    ("runtimeClassName", Kind::RUNTIME_CLASS),
    ("serviceAccountName", Kind::SERVICE_ACCOUNT),
];

/// The kind and name of an object. A namespaced one is looked for in the pod's namespace.
pub type NeededObject<'a> = (Kind, &'a str);

impl AcceptedPolicy {
    /// What it names by a fixed name and does not mark `optional`. A name with a variable in it differs from pod to pod.
    /// What it copies is left out, since that needs only its source.
    pub fn needs(&self) -> BTreeSet<NeededObject<'_>> {
        let mut needs = BTreeSet::new();
        for effect in [self.effect()].into_iter().chain(self.debug_effect()) {
            for spec in [&effect.template["spec"], &effect.overlay["spec"]] {
                needs.extend(NAMES.iter().filter_map(|(field, kind)| Some((*kind, spec[field].as_str()?))));
                needs.extend(needed_for(spec, &[Necessity::Required]));
            }
        }
        let is_fixed = |name: &str| variables::references(name, &self.rules().variables).is_empty();
        needs.retain(|(kind, name)| {
            !self.copies().iter().any(|copy| copy.provides(*kind, name)) && !name.is_empty() && is_fixed(name)
        });
        needs
    }
}

/// The ConfigMaps, Secrets and claims that the pod `new` needs, and `old` does not.
pub fn newly_needed<'a>(old: &'a Value, new: &'a Value) -> Vec<NeededObject<'a>> {
    let [old, new] =
        [old, new].map(|pod| BTreeSet::from_iter(needed_for(&pod["spec"], &[Necessity::Required, Necessity::ToPull])));
    new.difference(&old).copied().collect()
}

fn needed_for<'a>(spec: &'a Value, needs: &[Necessity]) -> impl Iterator<Item = NeededObject<'a>> {
    let objects = named_objects(spec).into_iter().filter(|object| needs.contains(&object.need));
    objects.filter_map(|object| Some((Kind::known("v1", object.kind)?, object.name)))
}
