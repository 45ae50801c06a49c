//! What all records share: identity, ownership, labels and conditions.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use super::record::{ADDED, AppliedPolicies, VALUES};
use super::{Key, Timestamp, message};
use crate::api::Kind;
use crate::pod::abridged;

/// The most bytes that a record keeps of a list of policies: room for two hundred with the longest names.
const APPLIED_LIMIT: usize = 16 * 1024;
/// The most bytes that a record keeps of the policies that a pod opts out of. Those names carry no revision.
const SKIPPED_LIMIT: usize = 8 * 1024;
/// The most bytes that a record keeps of the list of containers and volumes that policies added.
const ADDED_LIMIT: usize = 2 * 1024;
/// The most bytes that a record keeps of the hashes of a namespace's values.
const VALUES_LIMIT: usize = 4 * 1024;
/// The most bytes that a record keeps of a pod's labels.
const LABELS_LIMIT: usize = 16 * 1024;
/// The most bytes that a record keeps of a name, a UID, a reason or a revision.
pub(super) const NAME_LIMIT: usize = 253;

/// An object's identity. A field that a saved manifest lacks is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Meta {
    pub namespace: Arc<str>,
    pub name: Box<str>,
    pub uid: Box<str>,
    pub created: Option<Timestamp>,
    pub deleting: bool,
    /// The owner reference that is marked as the controller.
    pub owner: Option<Arc<Reference>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "RawReference")]
pub struct Reference {
    /// None for a kind that podtailor does not know.
    pub kind: Option<Kind>,
    pub name: Box<str>,
    pub uid: Box<str>,
}

impl Meta {
    pub fn key(&self) -> Key {
        Key::new(&self.namespace, &self.name)
    }

    /// The namespace and name of its controller.
    pub fn owner_place(&self) -> Option<(&str, &str)> {
        self.owner.as_ref().map(|owner| (&*self.namespace, &*owner.name))
    }

    /// Whether a reference means this very object, and not an earlier one of its name.
    pub fn is(&self, kind: Kind, reference: &Reference) -> bool {
        if self.uid.is_empty() || reference.uid.is_empty() {
            // Manifests written by hand have no UIDs.
            reference.kind == Kind::of(kind.api_version, kind.name) && *reference.name == *self.name
        } else {
            *reference.uid == *self.uid
        }
    }

    pub fn is_owned_by(&self, kind: Kind, owner: &Meta) -> bool {
        self.namespace == owner.namespace && self.owner.as_ref().is_some_and(|reference| owner.is(kind, reference))
    }
}

/// Labels in key order, packed into one allocation: a map costs more than all the rest of a record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PackedLabels(pub(super) Arc<str>);

const SEPARATOR: char = '\0';

impl PackedLabels {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        // The parts are so short that `str::split` would spend most of its time on setting up each search.
        let mut rest = &*self.0;
        let mut next_part = move || {
            let (part, after) = rest.split_at(rest.bytes().position(|byte| char::from(byte) == SEPARATOR)?);
            rest = &after[1..];
            Some(part)
        };
        std::iter::from_fn(move || Some((next_part()?, next_part()?)))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter().find_map(|(name, value)| (name == key).then_some(value))
    }
}

impl crate::api::selector::HasLabels for PackedLabels {
    fn label(&self, key: &str) -> Option<&str> {
        self.get(key)
    }
}

impl<K: AsRef<str>, V: AsRef<str>> FromIterator<(K, V)> for PackedLabels {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(labels: I) -> Self {
        let mut packed = String::new();
        for (key, value) in labels {
            for part in [key.as_ref(), value.as_ref()] {
                packed.extend(part.split(SEPARATOR));
                packed.push(SEPARATOR);
            }
        }
        Self(packed.as_str().into())
    }
}

/// The reason and message of a status condition, a waiting container or the like.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Condition {
    pub reason: Box<str>,
    pub message: Box<str>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RawMeta {
    namespace: Option<Box<str>>,
    name: Option<Box<str>>,
    pub generate_name: Option<Box<str>>,
    uid: Option<Box<str>>,
    pub generation: Option<i64>,
    creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
    owner_references: Option<Vec<RawReference>>,
    labels: Option<BTreeMap<String, Option<String>>>,
    annotations: Option<RawAnnotations>,
    managed_fields: Option<Vec<RawManager>>,
}

/// Only the annotations that are read, so that a large one such as kubectl's last-applied is never copied.
#[derive(Default, Deserialize)]
pub(super) struct RawAnnotations {
    #[serde(rename = "podtailor.dev/applied", default, deserialize_with = "applied")]
    pub applied: Option<Box<str>>,
    #[serde(rename = "podtailor.dev/skip-policies", default, deserialize_with = "skipped")]
    pub skip_policies: Option<Box<str>>,
    #[serde(rename = "podtailor.dev/revision", default, deserialize_with = "name")]
    pub environment_revision: Option<Box<str>>,
    #[serde(rename = "podtailor.dev/restart", default, deserialize_with = "name")]
    restart: Option<Box<str>>,
    #[serde(rename = "podtailor.dev/retry", default, deserialize_with = "name")]
    pub retry: Option<Box<str>>,
    #[serde(rename = "podtailor.dev/restarted", default, deserialize_with = "name")]
    pub restart_mark: Option<Box<str>>,
    #[serde(rename = "kubectl.kubernetes.io/default-container", default, deserialize_with = "name")]
    pub default_container: Option<Box<str>>,
    #[serde(rename = "kubernetes.io/config.mirror")]
    pub mirror: Option<IgnoredAny>,
    #[serde(rename = "deployment.kubernetes.io/revision", default, deserialize_with = "name")]
    pub revision: Option<Box<str>>,
    #[serde(rename = "deprecated.daemonset.template.generation", default, deserialize_with = "name")]
    pub template_generation: Option<Box<str>>,
}

pub(super) fn name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Box<str>>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.map(|text| abridged(&text, NAME_LIMIT).into()))
}

fn applied<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Box<str>>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.map(|text| {
        let whole = AppliedPolicies::new(&text);
        let mut applied = String::from(policies(APPLIED_LIMIT, whole.policy_entries()));
        for (section, limit) in [(ADDED, ADDED_LIMIT), (VALUES, VALUES_LIMIT)] {
            if let Some(entries) = whole.section(section) {
                applied += &format!(";{section}={}", policies(limit, entries));
            }
        }
        applied.into()
    }))
}

fn skipped<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Box<str>>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.map(|text| policies(SKIPPED_LIMIT, text.split(',').map(str::trim))))
}

/// Joins the first entries of a list of policies, as far as they fit in `limit`. An entry that is too long for a name
/// is dropped.
fn policies<'a>(limit: usize, entries: impl Iterator<Item = &'a str>) -> Box<str> {
    let plausible = entries.filter(|entry| (1..=NAME_LIMIT).contains(&entry.len()));
    Vec::from_iter(within(limit, plausible, |entry| entry.len() + 1)).join(",").into()
}

/// The first items, as long as their sizes add up to no more than `limit`.
pub(super) fn within<T>(
    limit: usize,
    items: impl IntoIterator<Item = T>,
    size: impl Fn(&T) -> usize,
) -> impl Iterator<Item = T> {
    items.into_iter().scan(limit, move |room, item| {
        *room = room.checked_sub(size(&item))?;
        Some(item)
    })
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RawReference {
    api_version: Option<String>,
    kind: Option<String>,
    #[serde(default, deserialize_with = "name")]
    name: Option<Box<str>>,
    #[serde(default, deserialize_with = "name")]
    uid: Option<Box<str>>,
    controller: Option<bool>,
    pub field_path: Option<String>,
}

impl From<RawReference> for Reference {
    fn from(raw: RawReference) -> Self {
        Self {
            kind: Kind::of(&raw.api_version.unwrap_or_default(), &raw.kind.unwrap_or_default()),
            name: raw.name.unwrap_or_default(),
            uid: raw.uid.unwrap_or_default(),
        }
    }
}

#[derive(Deserialize)]
struct RawManager {
    time: Option<Timestamp>,
    #[serde(rename = "fieldsV1")]
    fields: Option<RawManagedFields>,
}

#[derive(Deserialize)]
struct RawManagedFields {
    #[serde(rename = "f:spec")]
    spec: Option<RawManagedSpec>,
}

#[derive(Deserialize)]
struct RawManagedSpec {
    #[serde(rename = "f:template")]
    template: Option<IgnoredAny>,
}

impl RawMeta {
    pub fn labels(&self) -> PackedLabels {
        self.each_label().collect()
    }

    /// The labels up to a size limit. Pods need the limit, because any tenant can create many of them.
    pub fn bounded_labels(&self) -> PackedLabels {
        within(LABELS_LIMIT, self.each_label(), |(key, value)| key.len() + value.len() + 2).collect()
    }

    fn each_label(&self) -> impl Iterator<Item = (&String, &str)> {
        self.labels.iter().flatten().map(|(key, value)| (key, value.as_deref().unwrap_or_default()))
    }

    pub fn take_annotations(&mut self) -> RawAnnotations {
        self.annotations.take().unwrap_or_default()
    }

    pub fn forbids_restarts(&self) -> bool {
        self.annotations.as_ref().is_some_and(|annotations| annotations.restart.as_deref() == Some("false"))
    }

    pub fn last_written(&self) -> Option<Timestamp> {
        self.managed_fields.iter().flatten().filter_map(|write| write.time).max()
    }

    /// The last write by anyone who manages a part of the spec.
    pub fn spec_written(&self) -> Option<Timestamp> {
        let writes = self.managed_fields.iter().flatten();
        writes.filter_map(|write| write.fields.as_ref()?.spec.as_ref().and(write.time)).max()
    }

    /// The last write by anyone who manages a part of the pod template.
    pub fn template_written(&self) -> Option<Timestamp> {
        let writes = self.managed_fields.iter().flatten();
        writes.filter_map(|write| write.fields.as_ref()?.spec.as_ref()?.template.and(write.time)).max()
    }
}

impl From<RawMeta> for Meta {
    fn from(raw: RawMeta) -> Self {
        let controller = raw.owner_references.into_iter().flatten().find(|owner| owner.controller == Some(true));
        Self {
            namespace: raw.namespace.unwrap_or_default().into(),
            name: raw.name.unwrap_or_default(),
            uid: raw.uid.unwrap_or_default(),
            created: raw.creation_timestamp,
            deleting: raw.deletion_timestamp.is_some(),
            owner: controller.map(|owner| Arc::new(owner.into())),
        }
    }
}

#[derive(Default, Deserialize)]
pub(super) struct RawConditions(Option<Vec<RawCondition>>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RawCondition {
    r#type: Option<String>,
    status: Option<String>,
    #[serde(default, deserialize_with = "name")]
    pub reason: Option<Box<str>>,
    message: Option<String>,
    pub last_transition_time: Option<Timestamp>,
    pub observed_generation: Option<i64>,
}

impl RawConditions {
    pub fn find(&self, r#type: &str, status: &str) -> Option<&RawCondition> {
        let mut conditions = self.0.iter().flatten();
        conditions.find(|found| found.r#type.as_deref() == Some(r#type) && found.status.as_deref() == Some(status))
    }

    pub fn last_change(&self) -> Option<Timestamp> {
        self.0.iter().flatten().filter_map(|condition| condition.last_transition_time).max()
    }

    pub fn holds(&self, r#type: &str) -> Option<bool> {
        self.find(r#type, "True").map(|_| true).or_else(|| self.find(r#type, "False").map(|_| false))
    }

    pub fn with_reason(&self, r#type: &str, reason: &str) -> Option<&RawCondition> {
        let mut conditions = self.0.iter().flatten();
        conditions.find(|found| found.r#type.as_deref() == Some(r#type) && found.reason.as_deref() == Some(reason))
    }
}

impl RawCondition {
    pub fn record(&self) -> Box<Condition> {
        Box::new(Condition { reason: self.reason.clone().unwrap_or_default(), message: message(self.message.clone()) })
    }
}

/// The three parts of an object, of which each record reads its own fields.
#[derive(Deserialize)]
pub(super) struct RawParts<Spec, Status> {
    pub metadata: Option<RawMeta>,
    pub spec: Option<Spec>,
    pub status: Option<Status>,
}
