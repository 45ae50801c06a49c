//! `patchStrategicMerge`, with its anchors.

use serde_json::{Value, json};

use super::expression::{RuleContext, plain_key, whole};
use super::{OrRefusal, registry};
use crate::convert::peers::change::{FieldAction, FieldChange, FieldPath, every_in, nest, plain_name};
use crate::convert::peers::condition::{PodCondition, pattern};
use crate::pod::{PROBES, Quantity, entries, is_unset, text};

/// The lists that Kubernetes gives a merge key, each with that key. A patch replaces any other whole.
const MERGED: [(&str, &str); 10] = [
    ("env", "name"),
    ("volumes", "name"),
    ("volumeMounts", "mountPath"),
    ("volumeDevices", "devicePath"),
    ("ports", "containerPort"),
    ("imagePullSecrets", "name"),
    ("hostAliases", "ip"),
    ("topologySpreadConstraints", "topologyKey"),
    ("schedulingGates", "name"),
    ("resourceClaims", "name"),
];

fn merge_key(list: &FieldPath) -> Option<&'static str> {
    MERGED.iter().find(|(name, _)| *name == list.last()).map(|(_, key)| *key)
}

#[derive(Clone, Copy, PartialEq)]
enum Anchor {
    /// `(key)`: in a container, on that container; elsewhere on the whole patch.
    Conditional,
    /// `<(key)`: on the whole patch, by any one entry of a list.
    Global,
    /// `+(key)`.
    Add,
}

fn anchor(key: &str) -> Option<(Anchor, &str)> {
    let anchors = [("(", Anchor::Conditional), ("<(", Anchor::Global), ("+(", Anchor::Add)];
    anchors.into_iter().find_map(|(start, anchor)| Some((anchor, key.strip_prefix(start)?.strip_suffix(')')?)))
}

struct PatchWalk<'a, 'v> {
    context: &'a mut RuleContext<'v>,
    changes: Vec<FieldChange>,
    pod: PodCondition,
    /// The condition of the container entry that is being read.
    container: PodCondition,
    has_element: bool,
}

pub fn read(mut patch: &Value, context: &mut RuleContext<'_>) -> OrRefusal<Vec<FieldChange>> {
    let root = context.subject.root();
    for (depth, step) in root.iter().enumerate() {
        if let Some((other, _)) = entries(patch).find(|(key, _)| key != step) {
            return Err(context.subject.own_field(&[&root[..depth], &[other]].concat().join(".")));
        }
        patch = &patch[step];
    }
    let mut walk = PatchWalk {
        context,
        changes: Vec::new(),
        pod: PodCondition::always(),
        container: PodCondition::always(),
        has_element: false,
    };
    walk.object(&FieldPath::default(), patch)?;
    walk.changes.into_iter().map(|change| change.for_pods(&walk.pod)).collect()
}

impl PatchWalk<'_, '_> {
    fn object(&mut self, path: &FieldPath, fields: &Value) -> OrRefusal<()> {
        for (key, value) in entries(fields) {
            let (anchor, name) = anchor(key).map_or((None, key.as_str()), |(anchor, name)| (Some(anchor), name));
            let path = path.join(plain_key(name)?);
            match (anchor, path.in_container()) {
                (_, Some((_, [field]))) if field == "name" => {}
                (None, _) => self.field(&path, value)?,
                (Some(Anchor::Add), _) => {
                    self.changes.push(FieldChange::unless_present(&path, self.context.value(value, self.has_element)?)?)
                }
                (Some(_), None) => self.pod = self.pod.clone().and(condition(&path.0, value)?)?,
                (Some(_), Some((_, steps))) => self.container = self.container.clone().and(condition(steps, value)?)?,
            }
        }
        Ok(())
    }

    fn field(&mut self, path: &FieldPath, value: &Value) -> OrRefusal<()> {
        let within = path.in_container().map(|(_, steps)| steps);
        let merges_entries = path.is_container_list() || merge_key(path).is_some();
        match value {
            _ if *value == json!({"$patch": "delete"}) => self.changes.extend(FieldChange::replace(path, Value::Null)?),
            Value::Object(_) if within.is_some() && PROBES.contains(&path.last()) => {
                return Err(format!(
                    "it merges into a container's own {}, which an override replaces; write that by hand",
                    path.last()
                ));
            }
            Value::Object(_) => self.object(path, value)?,
            Value::Array(list) if merges_entries || list.iter().any(has_global) => {
                list.iter().try_for_each(|entry| self.entry(path, entry))?
            }
            Value::String(image) if within.is_some_and(|steps| steps == ["image"]) && path.reaches_every() => {
                self.changes.push(FieldChange::new(path, FieldAction::Move(registry::read(image, &path.0[1])?)));
            }
            _ => self.changes.extend(FieldChange::replace(path, self.context.value(value, self.has_element)?)?),
        }
        Ok(())
    }

    fn entry(&mut self, list: &FieldPath, entry: &Value) -> OrRefusal<()> {
        if has_global(entry) {
            if list.in_container().is_some() || !is_only_anchors(entry) {
                return Err(format!("a <(…) anchor stands beside changes in {list}; give it an entry of its own"));
            }
            let fitting = condition(&[], entry)?.any.into_iter().map(|fragment| nest(&list.0, json!([fragment])));
            self.pod = self.pod.clone().and(PodCondition::one_of(fitting))?;
        } else if list.is_container_list() {
            self.container_entry(list, entry)?;
        } else if merge_key(list).is_none() {
            return Err(format!("a <(…) anchor stands in {list}, which the patch also replaces; use match"));
        } else if entry["$patch"] == "delete" {
            let key = merge_key(list).unwrap_or_default();
            let name = entry[key].as_i64().map_or_else(|| text(&entry[key]).to_owned(), |port| port.to_string());
            if name.is_empty() || name.contains("{{") || entries(entry).any(|(field, _)| anchor(field).is_some()) {
                return Err(format!(
                    "$patch: delete in {list} needs a fixed {key}, and no anchor; list the entries in remove"
                ));
            }
            self.changes.push(FieldChange::remove_entry(list, &name));
        } else {
            let is_default = entries(entry).any(|(key, _)| key.starts_with("+("))
                && entries(entry).all(|(key, _)| key == "name" || key.starts_with("+("));
            let bare = |(key, value): (&String, &Value)| {
                let name = if is_default && let Some((_, name)) = anchor(key) { name } else { key.as_str() };
                (name.to_owned(), value.clone())
            };
            let entry = self.context.value(&entries(entry).map(bare).collect(), self.has_element)?;
            // The host names of an alias have no merge key, so the patch replaces the whole entry.
            if list.last() == "hostAliases" {
                self.changes.push(FieldChange::remove_entry(list, text(&entry["ip"])));
            }
            self.changes.push(if is_default {
                FieldChange::new(list, FieldAction::Fill(json!([entry])))
            } else {
                FieldChange::append(list, entry)?
            });
        }
        Ok(())
    }

    fn container_entry(&mut self, list: &FieldPath, entry: &Value) -> OrRefusal<()> {
        let name = entry["name"].as_str();
        let anchored = entry["(name)"].as_str();
        let lists = &self.context.lists;
        self.has_element = name.or(anchored).and_then(whole) == Some("element.name");
        if self.has_element && (!lists.contains(&list.0[1]) || name.is_some() && lists.len() > 1) {
            return Err(format!(
                "it names in {} containers from another list; use one foreach for each list",
                list.last()
            ));
        }
        self.container = match anchored {
            _ if self.has_element => PodCondition::always(),
            None | Some("*" | "?*") => PodCondition::always(),
            Some(names) if names.starts_with('!') && !names.contains(['|', '&']) => {
                PodCondition::none_of([json!({"name": names[1..].trim()})])
            }
            Some(names) => condition(&["name".into()], &names.into())?,
        };
        let start = self.changes.len();
        let fixed_name = if self.has_element { None } else { name };
        match fixed_name {
            Some(name) if name.contains("{{") => {
                return Err(format!("the container's name {name:?} is computed; name it"));
            }
            Some(_) if !is_unset(&entry["image"]) => {
                self.changes.push(FieldChange::append(list, self.context.value(entry, false)?)?)
            }
            Some(name) => self.object(&list.join(plain_name(name)?), entry)?,
            None => self.object(&list.join(every_in(list.last()).unwrap_or_default()), entry)?,
        }
        let is_picked = self.has_element || anchored.is_some() || self.container != PodCondition::always();
        if name.is_some() && !self.has_element && is_picked || name.is_none() && !is_picked {
            return Err(format!("an entry of {} needs either a name or (…) anchors; mend it", list.last()));
        }
        self.changes[start..].iter_mut().for_each(|change| change.container = self.container.clone());
        self.has_element = false;
        Ok(())
    }
}

fn has_global(entry: &Value) -> bool {
    entries(entry).any(|(key, value)| key.starts_with("<(") || has_global(value))
}

fn is_only_anchors(entry: &Value) -> bool {
    let is_condition = |key: &str| anchor(key).is_some_and(|(anchor, _)| anchor != Anchor::Add);
    entry.is_object() && entries(entry).all(|(key, value)| is_condition(key) || is_only_anchors(value))
}

/// What an anchor's value asks of the field at `steps`.
fn condition(steps: &[String], value: &Value) -> OrRefusal<PodCondition> {
    let field = steps.last().map_or("", String::as_str);
    let at = |value: &Value| Ok(PodCondition::one_of([nest(steps, pattern(field, value)?)]));
    match value {
        Value::Object(fields) if fields.is_empty() => Ok(PodCondition::one_of([nest(steps, json!({}))])),
        Value::Object(fields) => PodCondition::all(fields.iter().map(|(key, value)| {
            let name = anchor(key).filter(|(anchor, _)| *anchor != Anchor::Add).map_or(key.as_str(), |(_, name)| name);
            condition(&[steps, &[plain_key(name)?.to_owned()]].concat(), value)
        })),
        Value::String(text) if has_an_operator(text) => {
            Err(format!("the pattern {text:?} has an operator or a variable; list the values, or use exclude"))
        }
        Value::String(text) => PodCondition::some(text.split('|').map(|alternative| at(&alternative.trim().into()))),
        _ => at(value),
    }
}

/// Whether a pattern has an operator other than `|`. Two amounts around a `-` are a range.
fn has_an_operator(pattern: &str) -> bool {
    let is_amount = |text: &str| Quantity::of(&text.trim_end_matches('!').into()).is_some();
    pattern.contains(['&', '{'])
        || pattern.split('|').map(str::trim).any(|alternative| {
            alternative.starts_with(['!', '<', '>'])
                || alternative.split_once('-').is_some_and(|(low, high)| is_amount(low) && is_amount(high))
        })
}
