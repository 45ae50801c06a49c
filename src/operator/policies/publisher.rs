//! Keeps the objects that a policy has in each namespace that it reaches: its copies, and its PodTemplate.

use super::LONGEST_RETRY;
use super::copies::Copies;
use super::reports::Reports;
use super::templates::Templates;
use crate::api::{Kind, PodDefaults};
use crate::cluster::{Error, StoreChange, backoff};
use crate::fleet::status::Publication;
use crate::inventory::{Key, fingerprint};
use crate::operator::context::Context;
use crate::operator::reconcile::cached::Cached;
use crate::operator::reconcile::controller::{Next, Queue, Reconciler};
use crate::operator::reconcile::resource::Managed;
use crate::policy::{AcceptedPolicy, teams};
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, stream};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Semaphore, SemaphorePermit};

/// The limit holds over all policies, so that thousands of objects leave the API server room for what puts a policy in
/// force.
const WRITES_AT_ONCE: usize = 8;

pub struct NamespaceWrites(Semaphore);

impl Default for NamespaceWrites {
    fn default() -> Self {
        Self(Semaphore::new(WRITES_AT_ONCE))
    }
}

impl NamespaceWrites {
    /// Looks after each of the objects, and adds up the reports. One that fails does not hold up the rest.
    pub fn for_each<'a, Object: Send + 'a, Work: Future<Output = Publication> + Send + 'a>(
        &self,
        objects: Vec<Object>,
        keep: impl Fn(Object) -> Work + Send + 'a,
    ) -> BoxFuture<'a, Publication> {
        let reports = stream::iter(objects).map(keep).buffer_unordered(WRITES_AT_ONCE);
        reports
            .fold(Publication::default(), |all, report| tokio::task::consume_budget().map(|()| all.and(report)))
            .boxed()
    }

    /// To be held for as long as a write takes. An object that is right already needs none.
    pub async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        self.0.acquire().await.ok()
    }
}

pub struct Publisher {
    pub context: Arc<Context>,
    pub templates: Templates,
    pub copies: Arc<Copies>,
    pub published: Arc<Reports<Publication>>,
    /// For each policy, how many reconciles in a row have left something unpublished.
    pub setbacks: Mutex<HashMap<Key, u32>>,
}

/// Queues a policy whenever its objects, its namespaces or the policies that share those objects change.
pub fn subscribe(context: &Context, queue: &Queue) {
    let for_templates = queue.clone();
    context.cache.pod_templates.subscribe(move |change| {
        change.records().filter_map(|owned| owned.policy()).for_each(|policy| for_templates.trigger(policy));
    });
    let for_namespaces = queue.clone();
    let in_force = context.policies.clone();
    context.cache.namespaces.subscribe(move |change| {
        if for_namespaces.is_active() {
            let policies = in_force.set();
            let concerned = change.records().flat_map(|namespace| policies.reaching(namespace));
            concerned.for_each(|policy| for_namespaces.trigger(policy.key()));
        }
    });
    for store in context.cache.policy_stores() {
        let for_peers = queue.clone();
        let in_force = context.policies.clone();
        store.subscribe(move |change| {
            if for_peers.is_active()
                && !matches!(change, StoreChange::Changed { old, new } if !Publisher::minds(old, new))
            {
                let policies = Vec::from_iter(change.records().filter_map(|policy| AcceptedPolicy::in_force(policy)));
                if policies.iter().any(|policy| policy.all_copies().next().is_some()) {
                    in_force.set().copying().for_each(|peer| for_peers.trigger(peer.key()));
                }
                let settled = policies.iter().filter_map(AcceptedPolicy::settled);
                for policy in settled.filter(|it| it.settings().pod_template.enabled) {
                    let peers = in_force.sharing(policy.pod_template_name(), policy.team());
                    peers.iter().for_each(|peer| for_peers.trigger(peer.key()));
                }
            }
        });
    }
    for (kind, store) in context.cache.copies.all() {
        let queue_copiers = copiers_of(context, queue, kind.kind());
        store.subscribe(move |change| queue_copiers(&change.latest().key.name));
    }
    // Someone else's ConfigMap can take a copy's name, or give it up.
    for (kind, store) in context.cache.names.stores().filter(|(kind, _)| *kind == Kind::CONFIG_MAP) {
        let queue_copiers = copiers_of(context, queue, kind);
        store.subscribe(move |change| queue_copiers(&change.latest().name));
    }
}

/// Gives a function that queues the policies which have a copy of that kind and name.
fn copiers_of(context: &Context, queue: &Queue, kind: Kind) -> impl Fn(&str) + use<> {
    let in_force = context.policies.clone();
    let queue = queue.clone();
    move |name| {
        if queue.is_active() {
            let policies = in_force.set();
            let copiers = policies.copying().filter(|policy| policy.all_copies().any(|copy| copy.provides(kind, name)));
            copiers.for_each(|policy| queue.trigger(policy.key()));
        }
    }
}

impl Reconciler for Publisher {
    type Resource = PodDefaults;

    const NEEDS: &[Kind] = &[Kind::POD_TEMPLATE];
    const AT_ONCE_IN_A_NAMESPACE: usize = 1;

    fn minds(old: &PodDefaults, new: &PodDefaults) -> bool {
        let in_force = |policy: &PodDefaults| {
            policy.status.as_ref().map(|it| {
                let rollout = it.rollout.as_ref().map(|rollout| {
                    (&rollout.settled_spec, &rollout.settled_copies, rollout.halt.is_some(), &rollout.canary)
                });
                let accepted = it.accepted_time.as_ref().map(|time| time.0);
                fingerprint(&(it.accepted_generation, accepted, &it.accepted_spec, &it.copies, rollout))
            })
        };
        old.metadata.generation != new.metadata.generation
            || teams::is_withdrawn(old) != teams::is_withdrawn(new)
            || in_force(old) != in_force(new)
    }

    async fn reconcile(&self, resource: Arc<Cached<PodDefaults>>) -> Result<Next, Error> {
        if resource.spec.suspend {
            return Ok(Next::AwaitChange);
        }
        self.context.adopt_orphans(&resource.owner()).await?;
        let _turn = self.context.turn_to_unpack(&resource).await;
        // A bad edit leaves the last accepted generation in force, and its objects are still looked after.
        let Some(policy) = self.context.policies.get(&resource.key()) else {
            return self.templates.withdraw(&resource).await.map(|()| Next::AwaitChange);
        };
        // The copies come first, since a PodTemplate names them.
        let copies = self.copies.keep(&policy, |_| true).await;
        // The rules are read from a clone, so that the stored policy stays packed.
        let publication = self.templates.publish(&AcceptedPolicy::clone(&policy)).await.and(copies);
        let setbacks = self.setbacks.lock().remove(&resource.key()).unwrap_or_default() + 1;
        // No watch tells when a quota has room for a copy that it refused.
        let retry = (!publication.is_complete() || !publication.copies.missing.is_empty())
            .then(|| backoff::delay(setbacks, LONGEST_RETRY));
        self.setbacks.lock().extend(retry.map(|_| (resource.key(), setbacks)));
        self.published.put(&policy, publication, Duration::ZERO);
        Ok(retry.map_or(Next::AwaitChange, Next::After))
    }

    fn forget(&self, key: &Key) {
        self.setbacks.lock().remove(key);
        self.published.forget(key);
    }
}
