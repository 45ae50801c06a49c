//! What the cache, the controller runner and the status writer need to know of our resources.

use std::sync::Arc;

use kube::Resource;
use kube::core::object::{HasSpec, HasStatus};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cached::Cached;
use crate::api::conditions::Condition;
use crate::api::poddefaults::WebhookSettings;
use crate::api::{Environment, EnvironmentSpec, FieldProblem, Kind, PodDefaults, PodDefaultsSpec, PodDefaultsStatus};
use crate::cluster::Store;
use crate::environment;
use crate::inventory::Key;
use crate::operator::cache::Cache;
use crate::pod::{JsonSize, abridged};
use crate::policy::{AcceptedPolicy, teams};

/// The largest spec that the cache keeps, in bytes of memory.
/// An ordinary Environment's spec takes a tenth, and is read at each change of one of its pods.
const LARGEST_CACHED_SPEC: usize = 64 << 10;
/// How much of a condition's message the cache keeps, while the policy has nothing in force.
const LONGEST_CACHED_MESSAGE: usize = 200;

pub trait Managed:
    Resource<DynamicType = ()>
    + HasSpec<Spec: Default + Serialize + DeserializeOwned>
    + HasStatus<Status: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync>
    + Clone
    + PartialEq
    + Send
    + Sync
    + 'static
{
    fn kind_at(key: &Key) -> Kind;
    fn stores(cache: &Cache) -> Vec<&Arc<Store<Cached<Self>>>>;
    fn new(metadata: kube::api::ObjectMeta, spec: Self::Spec, status: Option<Self::Status>) -> Self;

    fn conditions(&self) -> &[Condition];

    /// What is wrong with a spec of this size, which is then never parsed.
    fn size_problem(key: &Key, spec: JsonSize) -> Option<FieldProblem>;

    /// Takes out what the cache need not hold. Says whether the spec is still whole.
    fn slim_down(&mut self, spec: JsonSize) -> bool;

    fn key(&self) -> Key {
        let metadata = self.meta();
        Key::new(metadata.namespace.as_deref().unwrap_or_default(), metadata.name.as_deref().unwrap_or_default())
    }

    fn cached(cache: &Cache, key: &Key) -> Option<Arc<Cached<Self>>> {
        Self::stores(cache).into_iter().find_map(|store| store.get(&key.namespace, &key.name))
    }

    fn all(cache: &Cache) -> Vec<Arc<Cached<Self>>> {
        Self::stores(cache).into_iter().flat_map(|store| store.all()).collect()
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
    fn kind_at(key: &Key) -> Kind {
        Kind::of_policy(&key.namespace)
    }

    fn stores(cache: &Cache) -> Vec<&Arc<Store<Cached<Self>>>> {
        cache.policy_stores().into()
    }

    fn new(metadata: kube::api::ObjectMeta, spec: Self::Spec, status: Option<Self::Status>) -> Self {
        Self { metadata, spec, status }
    }

    fn conditions(&self) -> &[Condition] {
        self.status.as_ref().map_or(&[], |status| &status.conditions)
    }

    fn size_problem(key: &Key, spec: JsonSize) -> Option<FieldProblem> {
        if key.namespace.is_empty() { None } else { teams::size_problem(spec) }
    }

    /// Pods get the spec in the status, so of the newest spec only the two switches that act at once are kept, and the
    /// copies, which must not be deleted meanwhile. The rest is fetched when it is to be accepted.
    fn slim_down(&mut self, _: JsonSize) -> bool {
        let webhook = WebhookSettings { enabled: self.spec.webhook.enabled, ..WebhookSettings::default() };
        let copies = std::mem::take(&mut self.spec.copies);
        self.spec = PodDefaultsSpec { webhook, copies, suspend: self.spec.suspend, ..PodDefaultsSpec::default() };
        let is_withdrawn = AcceptedPolicy::is_past_bounds(self);
        let Some(status) = &mut self.status else { return false };
        if is_withdrawn {
            // With no observed generation it differs from any status that the leader makes, and so it is written.
            *status = PodDefaultsStatus { conditions: std::mem::take(&mut status.conditions), ..Default::default() };
        }
        if status.accepted_spec.is_none() {
            for condition in &mut status.conditions {
                condition.message = abridged(&condition.message, LONGEST_CACHED_MESSAGE);
            }
        }
        false
    }
}

impl Managed for Environment {
    fn kind_at(_: &Key) -> Kind {
        Kind::ENVIRONMENT
    }

    fn stores(cache: &Cache) -> Vec<&Arc<Store<Cached<Self>>>> {
        vec![&cache.environments]
    }

    fn new(metadata: kube::api::ObjectMeta, spec: Self::Spec, status: Option<Self::Status>) -> Self {
        Self { metadata, spec, status }
    }

    fn conditions(&self) -> &[Condition] {
        self.status.as_ref().map_or(&[], |status| &status.conditions)
    }

    fn size_problem(_: &Key, spec: JsonSize) -> Option<FieldProblem> {
        environment::size_problem(spec)
    }

    /// Of a large spec only the dependencies are kept, which say when to reconcile it.
    fn slim_down(&mut self, spec: JsonSize) -> bool {
        let stays_whole = spec.in_memory() <= LARGEST_CACHED_SPEC;
        if !stays_whole {
            self.spec = EnvironmentSpec { depends_on: std::mem::take(&mut self.spec.depends_on), ..Default::default() };
        }
        stays_whole
    }
}
