//! What the cache, the controller runner and the status writer need to know of our resources.

use std::sync::Arc;

use kube::{Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::api::conditions::Condition;
use crate::api::stored::read_whole;
use crate::api::{
    Environment, EnvironmentSpec, EnvironmentStatus, Kind, PodDefaults, PodDefaultsSpec, PodDefaultsStatus, labels,
};
use crate::cluster::{Object, Store};
use crate::inventory::Key;
use crate::operator::cache::Cache;

/// Set on the cached copy of a resource whose spec does not parse, and never in the cluster.
const UNREADABLE: &str = "podtailor.dev/unreadable";

pub trait Managed: Resource<DynamicType = ()> + PartialEq + DeserializeOwned + Send + Sync + 'static {
    type Spec: Default + Serialize + DeserializeOwned;
    type Status: PartialEq + Serialize + Send + Sync;

    fn kind_at(key: &Key) -> Kind;
    fn stores(cache: &Cache) -> Vec<&Arc<Store<Self>>>;
    fn status(&self) -> Option<&Self::Status>;
    fn conditions(&self) -> &[Condition];

    fn key(&self) -> Key {
        let metadata = self.meta();
        Key::new(metadata.namespace.as_deref().unwrap_or_default(), metadata.name.as_deref().unwrap_or_default())
    }

    fn cached(cache: &Cache, key: &Key) -> Option<Arc<Self>> {
        Self::stores(cache).into_iter().find_map(|store| store.get(&key.namespace, &key.name))
    }

    fn all(cache: &Cache) -> Vec<Arc<Self>> {
        Self::stores(cache).into_iter().flat_map(|store| store.all()).collect()
    }

    /// Why the stored spec does not parse. The spec is then empty, and no reconciler is given the resource.
    fn unreadable(&self) -> Option<&str> {
        self.annotations().get(UNREADABLE).map(String::as_str)
    }

    fn owner(&self) -> Owner {
        Owner { kind: Self::kind_at(&self.key()), key: self.key(), uid: self.meta().uid.clone().unwrap_or_default() }
    }
}

/// One of our resources, as its objects and Events refer to it.
#[derive(Clone, Debug)]
pub struct Owner {
    pub kind: Kind,
    pub key: Key,
    pub uid: String,
}

impl Managed for PodDefaults {
    type Spec = PodDefaultsSpec;
    type Status = PodDefaultsStatus;

    fn kind_at(key: &Key) -> Kind {
        Kind::of_policy(&key.namespace)
    }

    fn stores(cache: &Cache) -> Vec<&Arc<Store<Self>>> {
        cache.policy_stores().into()
    }

    fn status(&self) -> Option<&Self::Status> {
        self.status.as_ref()
    }

    fn conditions(&self) -> &[Condition] {
        self.status.as_ref().map_or(&[], |status| &status.conditions)
    }
}

impl Managed for Environment {
    type Spec = EnvironmentSpec;
    type Status = EnvironmentStatus;

    fn kind_at(_: &Key) -> Kind {
        Kind::ENVIRONMENT
    }

    fn stores(cache: &Cache) -> Vec<&Arc<Store<Self>>> {
        vec![&cache.environments]
    }

    fn status(&self) -> Option<&Self::Status> {
        self.status.as_ref()
    }

    fn conditions(&self) -> &[Condition] {
        self.status.as_ref().map_or(&[], |status| &status.conditions)
    }
}

/// Reads as much of a stored resource as parses: a bad spec must not lose the status, which says what is in force.
pub fn read<K: Managed>(object: &Object) -> serde_json::Result<Option<K>> {
    let mut stored: Value = serde_json::from_str(object.json)?;
    if let Some(metadata) = stored.get_mut("metadata").and_then(Value::as_object_mut) {
        // Each of these can be as large as the spec.
        metadata.remove("managedFields");
        let retry = metadata.remove("annotations").and_then(|mut all| Some(all.get_mut(labels::RETRY)?.take()));
        metadata.extend(retry.map(|retry| ("annotations".to_owned(), json!({labels::RETRY: retry}))));
    }
    if let Err(why) = read_whole::<K::Spec>(&stored["spec"]) {
        stored["spec"] = json!(K::Spec::default());
        stored["metadata"]["annotations"] = json!({UNREADABLE: why});
    }
    K::deserialize(&stored).map(Some).or_else(|_| {
        stored["status"].take();
        K::deserialize(&stored).map(Some)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(spec: Value, status: Value) -> PodDefaults {
        let metadata = json!({"name": "a", "annotations": {UNREADABLE: "written by a user"}});
        let stored = json!({"apiVersion": Kind::POLICY.api_version, "kind": "PodDefaults", "metadata": metadata, "spec": spec, "status": status});
        read(&Object::read(&stored.to_string()).unwrap()).unwrap().unwrap()
    }

    #[test]
    fn unreadable_spec_keeps_the_accepted_one() {
        let policy = policy(json!({"priority": "high"}), json!({"acceptedSpec": {"priority": 3}}));
        assert!(policy.unreadable().unwrap().contains("high"));
        assert_eq!(policy.status.unwrap().accepted_spec.unwrap().json()["priority"], 3);
    }

    #[test]
    fn spec_of_a_later_release_is_neither_reconciled_nor_served() {
        let spec = json!({"namespaces": ["shop"], "onlyOnTuesdays": true});
        let policy = policy(spec.clone(), json!({"acceptedGeneration": 1, "acceptedSpec": spec}));
        assert_eq!(policy.unreadable(), Some("it does not know onlyOnTuesdays"));
        assert_eq!(crate::defaults::AcceptedPolicy::in_force(&policy), None);
    }

    #[test]
    fn policy_in_force_shares_its_template_only_with_an_equal_spec() {
        let spec = |name| json!({"namespaces": ["shop"], "template": {"spec": {"subdomain": name}}});
        for (written, is_shared) in [("accepted", true), ("edited", false)] {
            let policy = policy(spec(written), json!({"acceptedGeneration": 1, "acceptedSpec": spec("accepted")}));
            let template = crate::defaults::AcceptedPolicy::in_force(&policy).unwrap().spec().template.clone();
            assert_eq!(template.spec["subdomain"], "accepted");
            assert_eq!(Arc::ptr_eq(&template, &policy.spec.template), is_shared);
        }
    }

    #[test]
    fn unreadable_status_is_written_afresh() {
        let policy = policy(json!({"priority": 3}), json!({"conditions": 1}));
        assert_eq!((policy.unreadable(), policy.spec.priority, &policy.status), (None, 3, &None));
    }
}
