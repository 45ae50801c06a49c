//! Slim records of namespaces, priority classes and the objects that podtailor owns.

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::store::Object;
use crate::api::{self, labels};
use crate::defaults;
use crate::operator::client::{Key, Kind};
use crate::operator::resource::Owner;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "Head")]
pub struct Namespace {
    pub name: String,
    pub labels: BTreeMap<String, String>,
    pub created: Option<Timestamp>,
    pub terminating: bool,
}

#[derive(Deserialize)]
struct Head {
    metadata: Metadata,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    name: String,
    creation_timestamp: Option<Timestamp>,
    #[serde(default)]
    labels: BTreeMap<String, String>,
    deletion_timestamp: Option<String>,
}

impl From<Head> for Namespace {
    fn from(Head { metadata }: Head) -> Self {
        let Metadata { name, creation_timestamp, labels, deletion_timestamp } = metadata;
        Self { name, labels, created: creation_timestamp, terminating: deletion_timestamp.is_some() }
    }
}

impl Namespace {
    pub(super) fn read(object: &Object) -> serde_json::Result<Option<Self>> {
        serde_json::from_str(object.json).map(Some)
    }

    /// As policies are matched against it.
    pub fn scope(&self) -> defaults::Namespace<'_> {
        defaults::Namespace { name: &self.name, labels: &self.labels }
    }
}

/// A PriorityClass with `globalDefault: true`.
#[derive(Debug, PartialEq, Eq)]
pub struct DefaultPriorityClass {
    pub name: String,
    pub value: i64,
}

impl DefaultPriorityClass {
    pub(super) fn read(object: &Object) -> serde_json::Result<Option<Self>> {
        let class: Value = serde_json::from_str(object.json)?;
        let value = class["value"].as_i64().unwrap_or_default();
        Ok((class["globalDefault"] == true).then(|| Self { name: object.metadata.name.clone(), value }))
    }
}

/// The owner reference that is marked as an object's controller.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Controller {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
}

impl Controller {
    /// Whether it is a resource of ours, of this kind. Fission has an Environment too.
    pub fn is_a(&self, kind: &str) -> bool {
        self.kind == kind && self.api_version.split('/').next() == Some(api::GROUP)
    }
}

/// An object of a kind that podtailor makes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owned {
    pub key: Key,
    pub uid: String,
    pub controller: Option<Controller>,
    /// For one with no controller, as after a restore from a backup: the resource that its labels name.
    orphan_of: Option<(Kind, String)>,
    pub deleting: bool,
    /// Changes with anything that an apply could change.
    pub fingerprint: u64,
    /// For a webhook configuration, the distinct `caBundle` values of its entries.
    pub ca_bundles: Vec<String>,
    content: Option<Box<str>>,
}

/// Set by the server or by Kubernetes' own controllers, and never by an apply.
const NOT_CONTENT: [(&str, &[&str]); 3] = [
    ("", &["apiVersion", "kind", "status"]),
    ("/metadata", &["managedFields", "resourceVersion", "generation", "creationTimestamp"]),
    ("/metadata/annotations", &["deployment.kubernetes.io/revision"]),
];

impl Owned {
    pub fn from_json(mut object: Value) -> Self {
        for (pointer, fields) in NOT_CONTENT {
            if let Some(map) = object.pointer_mut(pointer).and_then(Value::as_object_mut) {
                map.retain(|field, _| !fields.contains(&field.as_str()));
            }
        }
        if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.retain(|_, value| value.as_object().is_none_or(|map| !map.is_empty()));
        }
        let metadata = &object["metadata"];
        let mut references = metadata["ownerReferences"].as_array().into_iter().flatten();
        let entries = object["webhooks"].as_array().into_iter().flatten();
        let mut ca_bundles: Vec<_> =
            entries.map(|entry| entry["clientConfig"]["caBundle"].as_str().unwrap_or_default().to_owned()).collect();
        ca_bundles.dedup();
        let content = object.to_string();
        let controller = references.find(|owner| owner["controller"] == true);
        let key = Key::of(&object);
        Self {
            uid: metadata["uid"].as_str().unwrap_or_default().to_owned(),
            orphan_of: named_owner(&metadata["labels"])
                .filter(|_| controller.is_none())
                .map(|(kind, name)| (kind, orphan_index(kind, &key.namespace, name))),
            controller: controller.and_then(|owner| Controller::deserialize(owner).ok()),
            key,
            deleting: !metadata["deletionTimestamp"].is_null(),
            fingerprint: super::fingerprint(&content),
            ca_bundles,
            // A policy has a copy of its PodTemplate in every namespace, and nothing reads them.
            content: object.get("template").is_none().then(|| content.as_str().into()),
        }
    }

    /// The live object without its status. Null for a PodTemplate.
    pub fn json(&self) -> Value {
        self.content.as_deref().and_then(|content| serde_json::from_str(content).ok()).unwrap_or_default()
    }

    pub(super) fn read(object: &Object) -> serde_json::Result<Option<Self>> {
        let metadata = serde_json::from_str::<Head>(object.json)?.metadata;
        if metadata.labels.get(labels::MANAGED_BY).map(String::as_str) != Some(labels::MANAGER) {
            return Ok(None);
        }
        serde_json::from_str(object.json).map(|object| Some(Self::from_json(object)))
    }

    /// The name of the resource of that kind that it belongs to. By name, not UID: a resource that was deleted and
    /// made again takes over what the garbage collector has not reached.
    pub fn belongs_to(&self, kind: Kind) -> Option<&str> {
        match (&self.controller, &self.orphan_of) {
            (Some(controller), _) => controller.is_a(kind.name).then_some(&controller.name),
            (None, Some((of, index))) if *of == kind => index.rsplit('/').next(),
            _ => None,
        }
    }

    /// Its controller's UID, or for an orphan [`Owned::orphans_of`] its resource.
    pub(super) fn index(&self) -> Option<&str> {
        let orphan_of = self.orphan_of.as_ref().map(|(_, index)| index);
        self.controller.as_ref().map(|controller| &controller.uid).or(orphan_of).map(String::as_str)
    }

    pub fn orphans_of(owner: &Owner) -> String {
        orphan_index(owner.kind, &owner.key.namespace, &owner.key.name)
    }
}

fn named_owner(labels: &Value) -> Option<(Kind, &str)> {
    let named = [(Kind::POLICY, labels::POLICY), (Kind::ENVIRONMENT, labels::ENVIRONMENT)];
    let owner = named.into_iter().find_map(|(kind, label)| Some((kind, labels[label].as_str()?)));
    owner.filter(|_| labels[labels::MANAGED_BY] == labels::MANAGER)
}

fn orphan_index(kind: Kind, namespace: &str, name: &str) -> String {
    format!("{}/{name}", if kind == Kind::POLICY { "" } else { namespace })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn work_of_kubernetes_own_controllers_is_not_drift() {
        let created = json!({"kind": "Deployment", "metadata": {"name": "a"}, "spec": {"replicas": 1}});
        let mut running = json!({
            "metadata": {"name": "a", "resourceVersion": "7", "annotations": {"deployment.kubernetes.io/revision": "1"}},
            "spec": {"replicas": 1},
            "status": {"replicas": 1},
        });
        assert_eq!(Owned::from_json(created.clone()), Owned::from_json(running.clone()));
        running["spec"]["replicas"] = json!(2);
        assert_ne!(Owned::from_json(created).fingerprint, Owned::from_json(running).fingerprint);
    }
}
