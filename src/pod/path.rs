//! A place in a pod. This is the only file that takes such a path apart.

use std::borrow::Borrow;

use derive_more::{Deref, Display, From};
use serde::Serialize;
use serde_json::Value;

use super::{ContainerList, FieldSet, Holder, Identity, identity_of, items, object_kind};

/// Fields are joined by dots. A map's key, or a list entry's [`Identity`], stands in brackets:
/// `spec.containers[app].env[REGION]`. Users see this text in `explain` and in warnings.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deref, Display, From)]
#[deref(forward)]
#[from(&str)]
pub struct PodPath(String);

/// A path that leads to a container, or into one.
pub struct InContainer<'a> {
    pub list: ContainerList,
    pub name: &'a str,
    /// The path within the container. It is empty for the container itself.
    pub rest: &'a str,
}

impl PodPath {
    pub fn spec(field: &str) -> Self {
        Self::from("spec").field(field)
    }

    pub fn label(key: &str) -> Self {
        Self::from("metadata.labels").key(key)
    }

    pub fn annotation(key: &str) -> Self {
        Self::from("metadata.annotations").key(key)
    }

    pub fn container(list: ContainerList, name: &str) -> Self {
        Self::spec(list.field).key(name)
    }

    pub fn with_capacity(bytes: usize) -> Self {
        Self(String::with_capacity(bytes))
    }

    #[must_use]
    pub fn field(&self, name: &str) -> Self {
        Self([self, self.separator(), name].concat())
    }

    #[must_use]
    pub fn key(&self, key: &str) -> Self {
        Self([self, "[", key, "]"].concat())
    }

    /// Steps down in place, for a walk over a pod. [`Self::step_back`] takes what this gives, and undoes it.
    pub fn step_to_field(&mut self, name: &str) -> usize {
        self.step([self.separator(), name, ""])
    }

    pub fn step_to_key(&mut self, key: &str) -> usize {
        self.step(["[", key, "]"])
    }

    pub fn step_back(&mut self, length: usize) {
        self.0.truncate(length);
    }

    fn step(&mut self, parts: [&str; 3]) -> usize {
        let length = self.0.len();
        self.0.extend(parts);
        length
    }

    fn separator(&self) -> &'static str {
        if self.is_empty() { "" } else { "." }
    }

    /// Whether this is `ancestor` or lies below it.
    pub fn is_within(&self, ancestor: &str) -> bool {
        self.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }

    /// This path and every path above it, the longest first.
    pub fn and_ancestors(&self) -> impl Iterator<Item = &str> {
        [&**self].into_iter().chain(self.rmatch_indices(['.', '[']).map(|(end, _)| &self[..end]))
    }

    /// The key of the entry of `collection` that this path leads to or into.
    pub fn key_in(&self, collection: &str) -> Option<&str> {
        Some(key_and_rest(self.strip_prefix(collection)?.strip_prefix('[')?)?.0)
    }

    /// The start of the path up to its first key, such as `spec.volumes[cache]`.
    pub fn first_entry(&self) -> Option<&str> {
        self.get(..=key_and_rest(self)?.0.len())
    }

    /// For a path that ends in a key: the name of the list or map, and the key.
    pub fn last_entry(&self) -> Option<(&str, &str)> {
        let (collection, key) = self.strip_suffix(']')?.rsplit_once('[')?;
        Some((collection.rsplit('.').next()?, key))
    }

    /// It also reads a [short](Self::short) path.
    pub fn in_container(&self) -> Option<InContainer<'_>> {
        let path = self.strip_prefix("spec.").unwrap_or(self);
        let keyed_in = |list: ContainerList| Some((list, path.strip_prefix(list.field)?.strip_prefix('[')?));
        let (list, keyed) = ContainerList::BOTH.into_iter().find_map(keyed_in)?;
        let (name, rest) = key_and_rest(keyed)?;
        Some(InContainer { list, name, rest: rest.strip_prefix('.').unwrap_or(rest) })
    }

    /// The list and the name of the container, if the path ends at one.
    pub fn as_container(&self) -> Option<(ContainerList, &str)> {
        self.in_container().filter(|place| place.rest.is_empty()).map(|place| (place.list, place.name))
    }

    /// Without `spec.` or `metadata.`, and without a list entry's key where that is its whole JSON.
    #[must_use]
    pub fn short(&self) -> Self {
        let path = self.strip_prefix("spec.").or(self.strip_prefix("metadata.")).unwrap_or(self);
        path.split_once("[{").map_or(path, |(list, _)| list).into()
    }

    /// The fields that a change at this path touches.
    pub fn touched_fields(&self) -> FieldSet {
        match self.in_container() {
            Some(place) if place.rest.is_empty() => FieldSet::of_every_container_field(),
            Some(place) => FieldSet::of(Holder::Container, place.field()),
            None => match self.split_once('.') {
                Some(("metadata", rest)) => FieldSet::of(Holder::Metadata, first_field(rest)),
                Some((_, rest)) => FieldSet::of(Holder::Spec, first_field(rest)),
                None => FieldSet::ALL,
            },
        }
    }

    /// What the pod has at this path.
    pub fn value_in<'a>(&self, pod: &'a Value) -> Option<&'a Value> {
        let mut value = pod;
        let mut parent = "";
        let mut rest: &str = self;
        while !rest.is_empty() {
            let step = rest.trim_start_matches('.');
            let field = first_field(step);
            value = value.get(field)?;
            rest = &step[field.len()..];
            if let Some(keyed) = rest.strip_prefix('[') {
                (value, rest) = entry_at_start(keyed, value, identity_of(parent, field))?;
            }
            parent = object_kind(field);
        }
        Some(value)
    }
}

impl<'a> InContainer<'a> {
    /// The container's own field that the path leads to or into.
    pub fn field(&self) -> &'a str {
        first_field(self.rest)
    }

    /// For a request or a limit: `requests` or `limits`, and the resource.
    pub fn amount(&self) -> Option<(&'a str, &'a str)> {
        self.rest.strip_prefix("resources.")?.strip_suffix(']')?.split_once('[')
    }
}

/// Splits at the first closing bracket. `split_once` sets up a search for long texts, which costs more than a key's length.
fn key_and_rest(path: &str) -> Option<(&str, &str)> {
    let end = path.bytes().position(|byte| byte == b']')?;
    Some((&path[..end], &path[end + 1..]))
}

fn first_field(path: &str) -> &str {
    &path[..path.bytes().position(|byte| matches!(byte, b'.' | b'[')).unwrap_or(path.len())]
}

/// The entry whose key starts the path, and the rest of the path. A key may hold any character, so it is found by trying
/// those that are there. Of two entries with one key, the last counts.
fn entry_at_start<'a, 'p>(
    path: &'p str,
    parent: &'a Value,
    identity: Option<Identity>,
) -> Option<(&'a Value, &'p str)> {
    let after = |key: &str| path.strip_prefix(key)?.strip_prefix(']');
    match parent {
        Value::Object(map) => map.iter().find_map(|(key, value)| Some((value, after(key)?))),
        _ => items(parent).iter().rev().find_map(|entry| Some((entry, after(&identity?.key(entry))?))),
    }
}

impl Borrow<str> for PodPath {
    fn borrow(&self) -> &str {
        self
    }
}

impl PartialEq<&str> for PodPath {
    fn eq(&self, text: &&str) -> bool {
        self.0 == *text
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn key_may_hold_dots_and_slashes() {
        let mounts = json!([{"mountPath": "/etc/a.d"}, {"mountPath": "/etc/a"}]);
        let pod = json!({"metadata": {"labels": {"a.b/c": "d"}}, "spec": {"containers": [{"name": "app", "volumeMounts": mounts}]}});
        let mount = PodPath::container(ContainerList::PLAIN, "app").field("volumeMounts").key("/etc/a.d");
        assert_eq!(PodPath::label("a.b/c").value_in(&pod), Some(&json!("d")));
        assert_eq!(mount.value_in(&pod), Some(&mounts[0]));
        assert_eq!(mount.last_entry(), Some(("volumeMounts", "/etc/a.d")));
        assert_eq!(PodPath::from("spec.containers[other].image").value_in(&pod), None);
    }

    #[test]
    fn change_touches_the_field_that_holds_it() {
        for (path, fields) in [
            ("metadata.labels[a.b]", FieldSet::named("metadata.labels")),
            ("spec.securityContext.runAsUser", FieldSet::named("spec.securityContext")),
            ("spec.initContainers[a].env[B]", FieldSet::named("container.env")),
            ("spec.containers[a]", FieldSet::of_every_container_field()),
        ] {
            assert_eq!(PodPath::from(path).touched_fields(), fields, "{path}");
        }
    }

    #[test]
    fn a_path_is_followed_through_keys_that_hold_dots() {
        let mounts = json!([{"name": "a", "mountPath": "/etc/a.d/"}]);
        let containers = json!([{"name": "app", "volumeMounts": mounts}]);
        let pod = json!({"metadata": {"labels": {"a.b/c": "d"}}, "spec": {"containers": containers}});
        assert_eq!(PodPath::from("metadata.labels[a.b/c]").value_in(&pod), Some(&json!("d")));
        assert_eq!(PodPath::from("spec.containers[app].volumeMounts[/etc/a.d]").value_in(&pod), Some(&mounts[0]));
        assert_eq!(PodPath::from("spec.containers[other].image").value_in(&pod), None);
    }
}
