//! How two pods differ, in the paths that a merge's notes use.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{
    ContainerList, PodPath, Quantity, entries, has_loose_fields, identity_of, is_map_field, is_unset, items, name_of,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Difference {
    pub path: PodPath,
    /// Null where there is none.
    pub old: Value,
    pub new: Value,
}

/// Both are `{metadata, spec}`. A list's entry differs whole, but for a container that both have.
pub fn differences(old: &Value, new: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    for half in ["metadata", "spec"] {
        compare(&half.into(), ["", half], [&old[half], &new[half]], &mut found);
    }
    found
}

fn compare(path: &PodPath, [parent, name]: [&str; 2], [old, new]: [&Value; 2], found: &mut Vec<Difference>) {
    if old == new {
        return;
    }
    let whole = |path: PodPath, old: &Value, new: &Value| Difference { path, old: old.clone(), new: new.clone() };
    if let Some(identity) = identity_of(parent, name) {
        let by_key = [old, new].map(|list| BTreeMap::from_iter(items(list).iter().map(|it| (identity.key(it), it))));
        for key in BTreeSet::from_iter(by_key.iter().flat_map(BTreeMap::keys)) {
            let path = path.key(key);
            let pair = by_key.each_ref().map(|list| *list.get(key).unwrap_or(&&Value::Null));
            match pair {
                [Value::Object(_), Value::Object(_)] if ContainerList::is_named(name) => {
                    compare(&path, [name, "container"], pair, found)
                }
                [old, new] => found.extend((old != new).then(|| whole(path, old, new))),
            }
        }
        // They run one after another.
        if name == "initContainers" {
            let in_both = |entry: &&Value| by_key.iter().all(|list| list.contains_key(name_of(entry)));
            let [old, new] = [old, new].map(|list| Value::from_iter(items(list).iter().filter(in_both).map(name_of)));
            found.extend((old != new).then(|| whole(path.clone(), &old, &new)));
        }
    } else if is_map_field(name) || has_loose_fields(name) {
        for key in BTreeSet::from_iter(entries(old).chain(entries(new)).map(|(key, _)| key)) {
            let [old, new] = [&old[key], &new[key]];
            let is_respelt = matches!(name, "requests" | "limits")
                && Quantity::of(old).is_some_and(|it| Some(it) == Quantity::of(new));
            match is_map_field(name) {
                true => found.extend((old != new && !is_respelt).then(|| whole(path.key(key), old, new))),
                false => compare(&path.field(key), [name, key], [old, new], found),
            }
        }
    } else if !is_unset(old) || !is_unset(new) {
        found.push(whole(path.clone(), old, new));
    }
}
