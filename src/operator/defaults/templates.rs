//! Keeps each policy's PodTemplates in the namespaces that it reaches.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{OnceCell, Semaphore};

use super::reports::Reports;
use super::{LONGEST_RETRY, faults, owner_of};
use crate::api::{Kind, PodDefaults};
use crate::cluster::{Error, Write, backoff};
use crate::defaults::AcceptedPolicy;
use crate::defaults::owned::Template;
use crate::defaults::status::Publication;
use crate::inventory::{Key, Owned};
use crate::operator::context::Context;
use crate::operator::reconcile::controller::{Controller, Next, Queue, Reconciler};
use crate::operator::reconcile::resource::{Managed, Owner};

/// Over all policies, so that thousands of PodTemplates leave the API server room for what puts a policy in force.
const WRITES_AT_ONCE: usize = 8;

struct Templates {
    context: Arc<Context>,
    published: Arc<Reports<Publication>>,
    turns: Semaphore,
    /// Reconciles in a row that left something unpublished.
    setbacks: Mutex<HashMap<Key, u32>>,
}

pub fn controller(context: &Arc<Context>, published: Arc<Reports<Publication>>) -> Controller {
    let queue = Queue::default();
    let for_templates = queue.clone();
    context.cache.pod_templates.subscribe(move |change| {
        let policies = change.records().filter_map(|owned| owned.belongs_to(Kind::POLICY));
        policies.for_each(|policy| for_templates.trigger(Key::cluster(policy)));
    });
    let (for_namespaces, in_force) = (queue.clone(), context.policies.clone());
    context.cache.namespaces.subscribe(move |change| {
        if for_namespaces.is_active() {
            let policies = in_force.set();
            let concerned = change.records().flat_map(|namespace| policies.reaching(namespace));
            concerned.for_each(|policy| for_namespaces.trigger(Key::cluster(policy.name())));
        }
    });
    let turns = Semaphore::new(WRITES_AT_ONCE);
    Controller::new(
        context,
        queue,
        Templates { context: context.clone(), published, turns, setbacks: Mutex::default() },
    )
}

impl Reconciler for Templates {
    type Resource = PodDefaults;
    type Error = Error;
    const NEEDS: &[Kind] = &[Kind::POD_TEMPLATE];

    fn minds(old: &PodDefaults, new: &PodDefaults) -> bool {
        let in_force = |policy: &PodDefaults| {
            policy
                .status
                .as_ref()
                .map(|it| (it.accepted_generation, it.accepted_time.clone(), it.accepted_spec.clone()))
        };
        old.metadata.generation != new.metadata.generation || in_force(old) != in_force(new)
    }

    async fn reconcile(&self, resource: Arc<PodDefaults>) -> Result<Next, Error> {
        if resource.spec.suspend {
            return Ok(Next::AwaitChange);
        }
        self.context.adopt_orphans(&resource.owner()).await?;
        // A bad edit leaves the last accepted generation in force, and its objects are still looked after.
        let Some(policy) = self.context.policies.get(&resource.key().name) else { return Ok(Next::AwaitChange) };
        let publication = self.publish(&policy).await;
        let setbacks = self.setbacks.lock().remove(&resource.key()).unwrap_or_default() + 1;
        let retry = (!publication.is_complete()).then(|| backoff::delay(setbacks, LONGEST_RETRY));
        self.setbacks.lock().extend(retry.map(|_| (resource.key(), setbacks)));
        self.published.put(&policy, publication, Duration::ZERO);
        Ok(retry.map_or(Next::AwaitChange, Next::After))
    }

    fn forget(&self, key: &Key) {
        self.setbacks.lock().remove(key);
        self.published.forget(&key.name);
    }
}

impl Templates {
    /// One that fails does not hold up the rest.
    async fn publish(&self, policy: &AcceptedPolicy) -> Publication {
        let (context, template, owner) = (&*self.context, Template::new(policy), owner_of(policy));
        let namespaces = self.namespaces(policy);
        let published_in = namespaces.iter().filter(|_| policy.spec().pod_template.enabled);
        let wanted = BTreeSet::from_iter(published_in.map(|namespace| Key::new(namespace, template.name())));
        let mut keys = wanted.clone();
        keys.extend(context.cache.pod_templates.owned_by("", policy.name()).iter().map(|owned| owned.key.clone()));
        let (wanted, template, owner, as_stored) = (&wanted, &template, &owner, &OnceCell::new());
        let writes = stream::iter(keys).map(|key| async move {
            let object = template.published_in(&key.namespace).filter(|_| wanted.contains(&key));
            if let Some(object) = &object
                && self.is_in_place(owner, template, object, as_stored).await
            {
                return None;
            }
            let _turn = self.turns.acquire().await;
            match object {
                Some(object) => super::apply(context, owner, owner, &object, "spec.template").await.err(),
                None => context.delete_owned(owner, Kind::POD_TEMPLATE, &key).await.err().map(Into::into),
            }
        });
        let errors: Vec<_> = writes.buffer_unordered(WRITES_AT_ONCE).filter_map(std::future::ready).collect().await;
        Publication { namespaces: namespaces.len(), left_out: template.left_out.clone(), ..faults(errors) }
    }

    /// A new leader remembers no apply. One dry run shows it what all of a policy's copies should be `as_stored`.
    async fn is_in_place(
        &self,
        owner: &Owner,
        template: &Template<'_>,
        object: &Value,
        as_stored: &OnceCell<Option<u64>>,
    ) -> bool {
        let (context, key) = (&self.context, Key::of(object));
        tokio::task::consume_budget().await;
        if context.is_applied(owner, object) {
            return true;
        }
        let live = context.cache.pod_templates.get(&key.namespace, &key.name);
        let Some(live) = live.filter(|live| live.controller.as_ref().is_some_and(|(_, uid)| *uid == owner.uid)) else {
            return false;
        };
        let dry_run = async || {
            let sample = template.sample(&context.settings.namespace);
            Some(Owned::from_json(context.api.create(Kind::POD_TEMPLATE, &sample, Write::DryRun).await.ok()?).template)
        };
        let is_in_place = *as_stored.get_or_init(dry_run).await == Some(live.template);
        if is_in_place {
            context.take_as_applied(owner, Kind::POD_TEMPLATE, object, &live);
        }
        is_in_place
    }

    /// Those that the policy reaches, without those that are being deleted.
    fn namespaces(&self, policy: &AcceptedPolicy) -> BTreeSet<String> {
        let (store, installation) = (&self.context.cache.namespaces, self.context.policies.installation());
        let namespaces = match &policy.spec().namespaces {
            Some(names) => names.iter().filter_map(|name| store.get("", name)).collect(),
            None => store.all(),
        };
        let reached =
            namespaces.iter().filter(|namespace| !namespace.terminating && installation.reaches(policy, namespace));
        reached.map(|namespace| namespace.name.clone()).collect()
    }
}
