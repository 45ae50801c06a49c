//! Queues an Environment when one of its own objects or the workloads that it depends on changes.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;

use crate::api::Environment;
use crate::cluster::{StoreChange, WorkloadKey};
use crate::environment::{Role, object_name};
use crate::inventory::Key;
use crate::operator::cache::Cache;
use crate::operator::reconcile::controller::Queue;
use crate::operator::reconcile::resource::Managed;

/// The Environments that each object matters to. It goes by name alone, so that it also covers an object that does not
/// exist yet, and someone else's Deployment that stands in the way.
#[derive(Default)]
struct Watchers(RwLock<HashMap<Key, Vec<Key>>>);

pub(super) fn subscribe(cache: &Cache, queue: Queue) {
    let watchers = Arc::new(Watchers::default());
    let index = watchers.clone();
    cache.environments.subscribe(move |change| match change {
        StoreChange::Added(new) => index.replace(None, Some(new)),
        StoreChange::Changed { old, new } if old.spec.depends_on == new.spec.depends_on => {}
        StoreChange::Changed { old, new } => index.replace(Some(old), Some(new)),
        StoreChange::Deleted(old) => index.replace(Some(old), None),
    });

    let trigger = move |key: &Key| {
        watchers.0.read().get(key).into_iter().flatten().for_each(|watcher| queue.trigger(watcher.clone()));
    };
    // These records also show drift that readiness does not read.
    for store in [&cache.owned_deployments, &cache.services, &cache.budgets] {
        let trigger = trigger.clone();
        store.subscribe(move |change| trigger(&change.latest().key));
    }
    let for_events = trigger.clone();
    cache
        .workloads
        .events
        .subscribe(move |change| for_events(&Key::new(&change.latest().meta.namespace, &change.latest().about.name)));
    cache.workloads.on_evidence(move |WorkloadKey { namespace, name, .. }| trigger(&Key::new(namespace, name)));
}

impl Watchers {
    fn replace(&self, old: Option<&Environment>, new: Option<&Environment>) {
        let mut watchers = self.0.write();
        for (object, watcher) in old.into_iter().flat_map(interests) {
            let Some(keys) = watchers.get_mut(&object) else { continue };
            keys.retain(|key| *key != watcher);
            if keys.is_empty() {
                watchers.remove(&object);
            }
        }
        for (object, watcher) in new.into_iter().flat_map(interests) {
            watchers.entry(object).or_default().push(watcher);
        }
    }
}

fn interests(environment: &Environment) -> impl Iterator<Item = (Key, Key)> {
    let key = environment.key();
    let own = Role::ALL.map(|role| object_name(&key.name, role));
    let names = own.into_iter().chain(environment.spec.depends_on.iter().map(|it| it.name.clone()));
    names.map(move |name| (Key { namespace: key.namespace.clone(), name }, key.clone()))
}
