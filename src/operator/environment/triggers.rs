//! Queues an Environment when one of its Deployments, Services or dependencies changes.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;

use crate::api::{Environment, Kind};
use crate::cluster::{Change, WorkloadKey};
use crate::environment::{Role, object_name};
use crate::inventory::Key;
use crate::operator::cache::Cache;
use crate::operator::reconcile::controller::Queue;
use crate::operator::reconcile::resource::Managed;

/// The Environments that each workload matters to. It goes by name, so that it also covers a workload that does not
/// exist yet, and someone else's Deployment that stands in the way.
#[derive(Default)]
struct Watchers(RwLock<HashMap<(Kind, Key), Vec<Key>>>);

pub(super) fn subscribe(cache: &Cache, queue: Queue) {
    let watchers = Arc::new(Watchers::default());
    let index = watchers.clone();
    cache.environments.subscribe(move |change| match change {
        Change::Added(new) => index.replace(None, Some(new)),
        Change::Changed { old, new } if old.spec.depends_on == new.spec.depends_on => {}
        Change::Changed { old, new } => index.replace(Some(old), Some(new)),
        Change::Deleted(old) => index.replace(Some(old), None),
    });

    let trigger = move |kind: Kind, key: Key| {
        watchers.0.read().get(&(kind, key)).into_iter().flatten().for_each(|watcher| queue.trigger(watcher.clone()));
    };
    // These records also show drift that readiness does not read. A Service has the name of its Deployment.
    for store in [&cache.owned_deployments, &cache.services] {
        let trigger = trigger.clone();
        store.subscribe(move |change| trigger(Kind::DEPLOYMENT, change.latest().key.clone()));
    }
    cache.workloads.on_evidence(move |WorkloadKey { kind, namespace, name }| trigger(kind, Key::new(namespace, name)));
}

impl Watchers {
    fn replace(&self, old: Option<&Arc<Environment>>, new: Option<&Arc<Environment>>) {
        let mut watchers = self.0.write();
        for (workload, watcher) in old.into_iter().flat_map(|old| interests(old)) {
            let Some(keys) = watchers.get_mut(&workload) else { continue };
            keys.retain(|key| *key != watcher);
            if keys.is_empty() {
                watchers.remove(&workload);
            }
        }
        for (workload, watcher) in new.into_iter().flat_map(|new| interests(new)) {
            watchers.entry(workload).or_default().push(watcher);
        }
    }
}

fn interests(environment: &Environment) -> impl Iterator<Item = ((Kind, Key), Key)> {
    let key = environment.key();
    let own = Role::ALL.map(|role| (Kind::DEPLOYMENT, object_name(&key.name, role)));
    let dependencies = environment.spec.depends_on.iter().map(|it| (it.kind.into(), it.name.clone()));
    let workloads = own.into_iter().chain(dependencies);
    workloads.map(move |(kind, name)| ((kind, Key { namespace: key.namespace.clone(), name }), key.clone()))
}
