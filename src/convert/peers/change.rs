//! One thing that a rule does to a pod, in words that both tools can be put into.

use derive_more::Display;
use serde_json::{Value, json};

use super::OrRefusal;
use super::condition::PodCondition;
use crate::api::poddefaults::EVERY_EPHEMERAL;
use crate::pod::{ContainerList, Identity, identity_of, is_map_field, is_reserved, is_unset, items, name_of};

const REQUIRED_NODES: [&str; 4] =
    ["spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"];

/// The fields of a container's `securityContext` that a pod can set for all of its containers.
const POD_WIDE_SECURITY: [&str; 7] = [
    "appArmorProfile",
    "runAsGroup",
    "runAsNonRoot",
    "runAsUser",
    "seLinuxOptions",
    "seccompProfile",
    "windowsOptions",
];

/// Fields and map keys from the pod's root. A container's name follows its list.
#[derive(Clone, Debug, Default, Display, PartialEq)]
#[display("{}", _0.join("."))]
pub struct FieldPath(pub Vec<String>);

#[derive(Clone, Debug, PartialEq)]
pub enum FieldAction {
    /// The value wins over the pod's own. A list gains entries.
    Set(Value),
    /// The pod's own value stays.
    Fill(Value),
    /// Removes the whole field, or the named entry of a list.
    Remove(Option<String>),
    /// Moves images to another registry, by these entries of `images`.
    Move(Vec<Value>),
    /// Copies an object into namespaces, by this entry of `copies`. Its path starts with `copies`.
    Copy(Value),
}

#[derive(Clone, Debug, PartialEq)]
pub struct FieldChange {
    pub path: FieldPath,
    pub action: FieldAction,
    /// What it asks of the pod, beyond its rule's scope.
    pub pod: PodCondition,
    /// What it asks of each container.
    pub container: PodCondition,
}

/// The name of the entry that reaches every container, if `list` holds containers.
pub fn every_in(list: &str) -> Option<&'static str> {
    let of_list = ContainerList::BOTH.into_iter().find(|known| known.field == list).map(|list| list.every);
    of_list.or((list == "ephemeralContainers").then_some(EVERY_EPHEMERAL))
}

/// Refuses a container name that is ordinary to the other tool, but reserved in podtailor.
pub fn plain_name(name: &str) -> OrRefusal<&str> {
    let is_ours = is_reserved(name) || name == EVERY_EPHEMERAL;
    if is_ours {
        Err(format!("podtailor reserves the container name {name:?}; rename the container"))
    } else {
        Ok(name)
    }
}

pub fn nest(steps: &[impl AsRef<str>], value: Value) -> Value {
    steps.iter().rev().fold(value, |inner, step| json!({step.as_ref(): inner}))
}

impl FieldPath {
    pub fn of(steps: &[&str]) -> Self {
        Self(steps.iter().map(|step| (*step).to_owned()).collect())
    }

    pub fn join(&self, step: &str) -> Self {
        Self([&self.0[..], &[step.to_owned()]].concat())
    }

    pub fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    pub fn is_container_list(&self) -> bool {
        self.entry_for_every().is_some()
    }

    /// If the path leads to a list of containers, the name of the entry that reaches all of them.
    pub fn entry_for_every(&self) -> Option<&'static str> {
        let [spec, list] = &self.0[..] else { return None };
        if spec == "spec" { every_in(list) } else { None }
    }

    /// The container's name, and the steps within it.
    pub fn in_container(&self) -> Option<(&str, &[String])> {
        let [spec, list, name, rest @ ..] = &self.0[..] else { return None };
        (spec == "spec" && every_in(list).is_some()).then_some((name.as_str(), rest))
    }

    pub fn reaches_every(&self) -> bool {
        self.in_container().is_some_and(|(name, _)| every_in(&self.0[1]) == Some(name))
    }

    fn parent(&self) -> &str {
        match (self.in_container(), &self.0[..]) {
            (Some((_, [_])), _) => "container",
            (_, [.., parent, _]) => parent,
            _ => "",
        }
    }

    /// How the entries are told apart in the list that the path leads to.
    pub fn identity(&self) -> Option<Identity> {
        identity_of(self.parent(), self.last())
    }

    /// A part of a template with `value` here.
    pub fn template(&self, value: Value) -> Value {
        let Some((name, rest)) = self.in_container() else { return nest(&self.0, value) };
        let mut entry = nest(rest, value);
        json_patch::merge(&mut entry, &json!({"name": name}));
        nest(&self.0[..2], json!([entry]))
    }

    /// Writes the path as an entry of `remove`.
    pub fn removal(&self, entry: Option<&str>) -> String {
        let bracket = |key: &str| format!("[{}]", key.replace('\\', "\\\\").replace('*', "\\*").replace('?', "\\?"));
        let steps = self.0.windows(2).enumerate().map(|(index, pair)| match index {
            0 => pair[1].clone(),
            _ if is_map_field(&pair[0]) || index == 1 && self.in_container().is_some() => bracket(&pair[1]),
            _ => format!(".{}", pair[1]),
        });
        steps.chain(entry.map(bracket)).collect()
    }

    /// Whether one is, or lies in, the other, in any container that both can reach.
    pub fn overlaps(&self, other: &Self) -> bool {
        let any_name = self.in_container().is_some() && (self.reaches_every() || other.reaches_every());
        self.0.iter().zip(&other.0).enumerate().all(|(index, (one, other))| one == other || index == 2 && any_name)
    }
}

impl FieldChange {
    pub fn new(path: &FieldPath, action: FieldAction) -> Self {
        Self { path: path.clone(), action, pod: PodCondition::always(), container: PodCondition::always() }
    }

    /// `value` takes the place of all that is there. Null leaves nothing.
    pub fn replace(path: &FieldPath, value: Value) -> OrRefusal<Vec<Self>> {
        let is_empty = is_unset(&value) && !(value.is_string() && is_map_field(path.parent()));
        let steps = Vec::from_iter(path.0.iter().map(String::as_str));
        let removed = match &steps[..] {
            // podtailor drops these itself when the class changes.
            ["spec", "priority" | "preemptionPolicy"] if is_empty => return Ok(Vec::new()),
            [] | [_] => {
                return Err(format!("it replaces all of {:?}; name the fields that should change", path.to_string()));
            }
            _ if path.is_container_list() => {
                return Err(format!("it replaces all of {path}; a policy only adds containers"));
            }
            [.., "nodeSelectorTerms"] if steps.starts_with(&REQUIRED_NODES) => Some(FieldPath::of(&REQUIRED_NODES)),
            _ => (is_empty || value.is_object() || path.identity().is_some()).then(|| path.clone()),
        };
        let set = (!is_empty).then(|| Self::new(path, FieldAction::Set(value)));
        Ok(removed.map(|path| Self::new(&path, FieldAction::Remove(None))).into_iter().chain(set).collect())
    }

    /// The list gains `entry`, which takes the place of one like it.
    pub fn append(path: &FieldPath, entry: Value) -> OrRefusal<Self> {
        if path.is_container_list() {
            Ok(Self::new(&path.join(plain_name(name_of(&entry))?), FieldAction::Set(entry)))
        } else if path.identity().is_some() {
            Ok(Self::new(path, FieldAction::Set(json!([entry]))))
        } else {
            Err(format!("it adds to {path}, a list that a policy can only replace; give the whole list, or use env"))
        }
    }

    /// The list loses the entry with this key.
    pub fn remove_entry(list: &FieldPath, key: &str) -> Self {
        Self::new(list, FieldAction::Remove(Some(key.to_owned())))
    }

    /// `value` is given where the field is absent.
    pub fn unless_present(path: &FieldPath, value: Value) -> OrRefusal<Self> {
        if let Some((_, [context, field, ..])) = path.in_container()
            && context == "securityContext"
            && POD_WIDE_SECURITY.contains(&field.as_str())
        {
            return Err(format!(
                "it gives a container {field} even if its pod sets that, and a policy's default gives way to the pod's; put the default in the pod's securityContext"
            ));
        }
        let pod = match &value {
            _ if ["tolerations", "volumes"].iter().any(|list| *path == FieldPath::of(&["spec", list])) => {
                return Err(format!(
                    "it gives {} only to a pod with none, and the API server gives every pod some; add the entries for all pods",
                    path.last()
                ));
            }
            Value::Object(_) | Value::Array(_) if path.in_container().is_some() => {
                return Err(format!(
                    "it gives {} only to containers with none at all; give each of its fields a default",
                    path.last()
                ));
            }
            Value::Object(_) if *path == FieldPath::of(&["spec", "securityContext"]) => {
                return Err(
                    "the API server gives every pod a securityContext; give each of its fields a default".into()
                );
            }
            Value::Object(_) | Value::Array(_) => PodCondition::none_of([nest(&path.0, "*".into())]),
            _ => PodCondition::always(),
        };
        Ok(Self { pod, ..Self::new(path, FieldAction::Fill(value)) })
    }

    /// A value for only the containers that lack that very field is a default.
    pub fn into_default_if_absent(mut self) -> OrRefusal<Self> {
        let (Some((_, steps)), FieldAction::Set(value @ (Value::String(_) | Value::Number(_)))) =
            (self.path.in_container(), &self.action)
        else {
            return Ok(self);
        };
        if self
            .container
            .none
            .extract_if(.., |it| ["*", "?*"].iter().any(|any| *it == nest(steps, (*any).into())))
            .count()
            > 0
        {
            self.action = Self::unless_present(&self.path, value.clone())?.action;
        }
        Ok(self)
    }

    /// The same change, for only the pods that also meet `condition`.
    pub fn for_pods(self, condition: &PodCondition) -> OrRefusal<Self> {
        Ok(Self { pod: self.pod.and(condition.clone())?, ..self })
    }

    /// The same change, for only the containers that also meet `condition`.
    pub fn for_containers(self, condition: &PodCondition) -> OrRefusal<Self> {
        Ok(Self { container: self.container.and(condition.clone())?, ..self })
    }

    /// The name of the container that it adds.
    pub fn added_container(&self) -> Option<&str> {
        let (name, rest) = self.path.in_container()?;
        let (FieldAction::Set(value) | FieldAction::Fill(value)) = &self.action else { return None };
        (!self.path.reaches_every() && !is_unset(&nest(rest, value.clone())["image"])).then_some(name)
    }
}

/// A merge patch, but a list gains entries, and an entry takes the place of one with its identity.
pub fn lay_into(target: &mut Value, part: Value, parent: &str, field: &str) {
    match (target, part, identity_of(parent, field)) {
        (Value::Object(target), Value::Object(fields), _) => {
            for (name, value) in fields {
                lay_into(target.entry(&name).or_insert(Value::Null), value, field, &name);
            }
        }
        (Value::Array(target), part, identity) if identity.is_some() || every_in(field).is_some() => {
            let identity = identity.unwrap_or(Identity::Field("name"));
            for entry in items(&part).iter().cloned() {
                match target.iter_mut().find(|own| identity.key(own) == identity.key(&entry)) {
                    Some(own) if every_in(field).is_some() => lay_into(own, entry, field, "container"),
                    Some(own) => *own = entry,
                    None => target.push(entry),
                }
            }
        }
        (target, part, _) => *target = part,
    }
}
