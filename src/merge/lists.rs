//! Lists whose entries have an identity.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::Winner;
use super::fields::Merger;
use crate::pod::{Identity, edit_list, edit_object, items, set_field, text};

/// Own entries keep their places, and the template's new ones follow.
pub fn merge(merger: &mut Merger<'_>, slot: &mut Value, template: &Value, identity: Identity) {
    merge_entries(merger, slot, items(template), identity, Merger::whole);
}

pub fn merge_entries<'a, 'v>(
    merger: &mut Merger<'a>,
    slot: &mut Value,
    template: impl IntoIterator<Item = &'v Value>,
    identity: Identity,
    mut on_clash: impl FnMut(&mut Merger<'a>, &mut Value, &Value),
) {
    edit_list(slot, |own| {
        let template = Vec::from_iter(template.into_iter().map(|entry| (identity.key(entry), entry)));
        let mut positions = BTreeMap::from_iter(template.iter().map(|(key, _)| (key.as_ref(), None)));
        let mut index = take_index(merger, own, identity);
        let is_all_new =
            index.as_ref().is_some_and(|known| template.iter().all(|(key, _)| !known.contains(key.as_ref())));
        if !is_all_new {
            // Of an own entry that is there twice, Kubernetes uses the last.
            for (index, entry) in own.iter().enumerate() {
                if let Some(position) = positions.get_mut(identity.key(entry).as_ref()) {
                    *position = Some(index);
                }
            }
        }
        for (key, entry) in &template {
            let position = positions.entry(key).or_default();
            merger.at_key(key, |merger| match *position {
                Some(position) => on_clash(merger, &mut own[position], entry),
                None if merger.set(entry) => {
                    *position = Some(own.len());
                    own.push(Value::clone(entry));
                    index.iter_mut().for_each(|known| _ = known.insert(key.to_string()));
                }
                None => {}
            });
        }
        if let (Some(indexes), Some(known)) = (&mut merger.indexes, index) {
            indexes.insert(merger.path.clone(), (own.len(), known));
        }
    });
}

/// The identities in the list here, if the merge keeps those.
fn take_index(merger: &mut Merger<'_>, own: &[Value], identity: Identity) -> Option<HashSet<String>> {
    if merger.winner != Winner::Own {
        return None;
    }
    let indexes = merger.indexes.as_mut()?;
    let kept = indexes.remove(&merger.path).filter(|(length, _)| *length == own.len());
    Some(kept.map_or_else(|| own.iter().map(|entry| identity.key(entry).into_owned()).collect(), |(_, known)| known))
}

/// A pod can mount at one place in two spellings, such as `/data` and `/data/`, but not twice in the same. So a mount
/// that replaces the later of those keeps its spelling.
pub fn merge_mounts(merger: &mut Merger<'_>, slot: &mut Value, template: &Value) {
    let replaceable = if merger.winner == Winner::Template { items(slot) } else { &[] };
    let spellings = BTreeSet::from_iter(replaceable.iter().map(|own| text(&own["mountPath"]).to_owned()));
    merge_entries(merger, slot, items(template), Identity::MountPath, |merger, own, mount| {
        let mut mount = Cow::Borrowed(mount);
        if own["mountPath"] != mount["mountPath"] && spellings.contains(text(&mount["mountPath"])) {
            set_field(mount.to_mut(), "mountPath", own["mountPath"].clone());
        }
        merger.whole(own, &mount);
    });
}

pub fn merge_host_aliases(merger: &mut Merger<'_>, slot: &mut Value, template: &Value) {
    merge_entries(merger, slot, items(template), Identity::Field("ip"), |merger, own, alias| {
        edit_object(own, |own| merger.field(own, "hostAlias", "hostnames", &alias["hostnames"]));
    });
}

/// The loser neither drops what the winner adds, nor adds what the winner drops by name.
pub fn merge_capabilities(merger: &mut Merger<'_>, slot: &mut Value, template: &Value) {
    const LISTS: [(&str, &str); 2] = [("add", "drop"), ("drop", "add")];
    let clashes = LISTS.map(|(list, opposite)| {
        let opposed = Capabilities::of(&slot[opposite]);
        let clash = |entry: &Value| opposed.find(entry).map(str::to_owned);
        Vec::from_iter(items(&template[list]).iter().map(clash))
    });
    edit_object(slot, |own| {
        for ((list, opposite), clashes) in LISTS.into_iter().zip(clashes) {
            let mut clashes = clashes.into_iter();
            let opposite_path = merger.path.field(opposite);
            merger.descend(own, list, |merger, slot| {
                let mut wanted: Vec<&Value> = items(&template[list]).iter().collect();
                match merger.winner {
                    Winner::Own => wanted.retain(|entry| {
                        let Some(clash) = clashes.next().flatten() else { return true };
                        merger.at_key(text(entry), |merger| merger.lose(entry, opposite_path.key(&clash)));
                        false
                    }),
                    Winner::Template => edit_list(slot, |own| {
                        let opposed = Capabilities::of(&template[opposite]);
                        let kept = HashSet::<_>::from_iter(wanted.iter().map(|entry| text(entry)));
                        own.retain(|entry| {
                            let clash = if kept.contains(text(entry)) { None } else { opposed.find(entry) };
                            clash.is_none_or(|clash| merger.is_vetoed(&opposite_path.key(clash)))
                                || !merger.at_key(text(entry), |merger| merger.remove(entry))
                        });
                    }),
                }
                merge_entries(merger, slot, wanted, Identity::WholeEntry, Merger::whole);
            });
        }
    });
}

/// A list of capabilities, by the names that the runtime compares: in capitals, and without `CAP_`.
struct Capabilities<'v>(HashMap<String, &'v str>);

impl<'v> Capabilities<'v> {
    fn of(list: &'v Value) -> Self {
        Self(items(list).iter().rev().map(|entry| (Self::plain_name(entry), text(entry))).collect())
    }

    /// How the list spells that capability, if it has it.
    fn find(&self, wanted: &Value) -> Option<&'v str> {
        self.0.get(&Self::plain_name(wanted)).copied()
    }

    fn plain_name(entry: &Value) -> String {
        text(entry).trim_start_matches("CAP_").to_ascii_uppercase()
    }
}
