//! Whether an object is ours, and the record of one that is.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Key, Reference};
use crate::api::selector::HasLabels;
use crate::api::{Kind, labels};
use crate::pod::{JsonSize, MOST_POD_VALUES, items, name_of, text};

/// The podtailor resource that an object belongs to. That is its controller or, if it has none, as after a restore from
/// a backup, the resource that its labels name. The match is by name and not by UID, so that a resource which was
/// deleted and made again takes over what the garbage collector has not reached.
pub fn resource_of<'a>(controller: Option<&'a Reference>, labels: &'a dyn HasLabels) -> Option<(Kind, &'a str)> {
    let by_label = [
        (Kind::POLICY, labels::POLICY),
        (Kind::TEAM_POLICY, labels::TEAM_POLICY),
        (Kind::ENVIRONMENT, labels::ENVIRONMENT),
    ];
    by_label.into_iter().find_map(|(kind, label)| match controller {
        Some(controller) => (controller.kind == Some(kind)).then_some((kind, &*controller.name)),
        None if labels.label(labels::MANAGED_BY) == Some(labels::MANAGER) => Some((kind, labels.label(label)?)),
        None => None,
    })
}

/// An object of a kind that podtailor makes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owned {
    pub key: Key,
    pub uid: String,
    /// Its controller in words, such as "ReplicaSet web", and the controller's UID.
    pub controller: Option<(String, String)>,
    /// See [`resource_of`].
    resource: Option<(Kind, String)>,
    /// Whether policies own it together, with none as its controller.
    pub is_shared: bool,
    pub deleting: bool,
    /// A hash that changes with anything that an apply could change.
    pub fingerprint: u64,
    /// For a PodTemplate, a hash of its template and of podtailor's labels. Its copies in other namespaces have the
    /// same hash.
    pub template: u64,
    pub webhooks: Option<Box<Webhooks>>,
}

/// What is kept of a webhook configuration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Webhooks {
    /// The distinct `caBundle` values of its entries.
    pub ca_bundles: Vec<String>,
    pub has_pod_entry: bool,
    /// The UIDs of its owners.
    pub owners: HashSet<String>,
    content: Box<str>,
}

pub fn is_pod_entry(entry: &Value) -> bool {
    entry["rules"][0]["resources"][0] == "pods"
}

impl Webhooks {
    fn of(configuration: &Value, content: &str) -> Option<Box<Self>> {
        let entries = configuration.get("webhooks").map(items)?;
        let mut ca_bundles =
            Vec::from_iter(entries.iter().map(|entry| text(&entry["clientConfig"]["caBundle"]).to_owned()));
        ca_bundles.dedup();
        let owners =
            items(&configuration["metadata"]["ownerReferences"]).iter().map(|owner| text(&owner["uid"]).to_owned());
        Some(Box::new(Self {
            ca_bundles,
            has_pod_entry: entries.iter().any(is_pod_entry),
            owners: owners.collect(),
            content: content.into(),
        }))
    }

    /// The live object.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.content).unwrap_or_default()
    }
}

/// These fields are set by the API server or by Kubernetes' own controllers, and never by an apply.
const NOT_CONTENT: [(&str, &[&str]); 3] = [
    ("", &["apiVersion", "kind", "status"]),
    ("/metadata", &["managedFields", "resourceVersion", "generation", "creationTimestamp"]),
    ("/metadata/annotations", &["deployment.kubernetes.io/revision"]),
];

/// This is more than an Environment's spec can have, even with the defaults that the API server adds.
const MOST_VALUES: usize = MOST_POD_VALUES;

/// Parses JSON without `managedFields`, and puts a hash in the place of each part that is too large. It looks `depth`
/// levels down for such parts.
fn parse_bounded(json: &str, depth: usize) -> serde_json::Result<Value> {
    if depth > 0 && json.starts_with('{') {
        let mut fields: BTreeMap<String, &RawValue> = serde_json::from_str(json)?;
        fields.remove("managedFields");
        return fields.into_iter().map(|(name, field)| Ok((name, parse_bounded(field.get(), depth - 1)?))).collect();
    }
    if JsonSize::of_text(json).values <= MOST_VALUES {
        serde_json::from_str(json)
    } else {
        Ok(super::fingerprint(&json).into())
    }
}

impl Owned {
    /// None for an object without podtailor's label. Anyone can give that label to an object of any size, so a part with
    /// more values than podtailor would ever write is not parsed: a hash of its text stands in for it.
    pub fn from_text(json: &str) -> serde_json::Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Head {
            metadata: Labelled,
        }
        #[derive(Deserialize)]
        struct Labelled {
            labels: Option<Manager>,
        }
        #[derive(Deserialize)]
        struct Manager {
            #[serde(rename = "app.kubernetes.io/managed-by")]
            name: Option<String>,
        }
        let manager = serde_json::from_str::<Head>(json)?.metadata.labels.and_then(|labels| labels.name);
        if manager.as_deref() != Some(labels::MANAGER) {
            return Ok(None);
        }
        Ok(Some(Self::from_json(parse_bounded(json, 2)?)))
    }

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
        let is_policy = |owner: &Value| Kind::POLICIES.iter().any(|kind| owner["kind"] == kind.name);
        let content = object.to_string();
        let controller = super::controller_of(&object);
        let reference = controller.and_then(|owner| Reference::deserialize(owner).ok());
        let in_words = |owner: &Value| format!("{} {}", text(&owner["kind"]), name_of(owner));
        Self {
            key: Key::of(&object),
            uid: text(&metadata["uid"]).to_owned(),
            controller: controller.map(|owner| (in_words(owner), text(&owner["uid"]).to_owned())),
            resource: resource_of(reference.as_ref(), &metadata["labels"]).map(|(kind, name)| (kind, name.to_owned())),
            is_shared: controller.is_none() && items(&metadata["ownerReferences"]).iter().any(is_policy),
            deleting: !metadata["deletionTimestamp"].is_null(),
            fingerprint: super::fingerprint(&content),
            template: super::fingerprint(&[
                &object["template"],
                &metadata["labels"][labels::MANAGED_BY],
                &metadata["labels"][labels::POLICY],
                &metadata["labels"][labels::TEAM_POLICY],
            ]),
            webhooks: Webhooks::of(&object, &content),
        }
    }

    /// The name of the resource of that kind that it belongs to.
    pub fn belongs_to(&self, kind: Kind) -> Option<&str> {
        self.resource.as_ref().filter(|(of, _)| *of == kind).map(|(_, name)| name.as_str())
    }

    /// The policy of either kind that it belongs to.
    pub fn policy(&self) -> Option<Key> {
        let (namespace, name) = self.owner_place()?;
        self.belongs_to(Kind::of_policy(namespace)).map(|_| Key::new(namespace, name))
    }

    /// The namespace and name of its resource.
    pub fn owner_place(&self) -> Option<(&str, &str)> {
        let (kind, name) = self.resource.as_ref()?;
        Some((if *kind == Kind::POLICY { "" } else { &self.key.namespace }, name))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn object_is_ours_by_its_controller_and_only_without_one_by_its_labels() {
        let environment_of = |api_version: Option<&str>, manager: &str| {
            let owners = Vec::from_iter(
                api_version
                    .map(|it| json!({"apiVersion": it, "kind": "Environment", "name": "go", "controller": true})),
            );
            let labels = json!({labels::MANAGED_BY: manager, labels::ENVIRONMENT: "labelled"});
            let owned = Owned::from_json(json!({"metadata": {"ownerReferences": owners, "labels": labels}}));
            owned.belongs_to(Kind::ENVIRONMENT).map(str::to_owned)
        };
        assert_eq!(environment_of(Some("podtailor.dev/v1alpha1"), "podtailor").unwrap(), "go");
        assert_eq!(environment_of(None, "podtailor").unwrap(), "labelled");
        assert_eq!((environment_of(Some("fission.io/v1"), "podtailor"), environment_of(None, "Helm")), (None, None));
    }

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
