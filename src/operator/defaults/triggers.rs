//! Which changes in the cluster concern which policy.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::operator::cache::Namespace;
use crate::operator::controller::Queue;
use crate::operator::{Context, Key, Kind};

/// Pods change all the time, so their namespaces are gathered for this long before anything is counted again.
const GATHERING: Duration = Duration::from_secs(2);

pub fn subscribe(context: &Arc<Context>, queue: &Queue) {
    for store in [&context.cache.webhook_configurations, &context.cache.pod_templates] {
        let queue = queue.clone();
        store.subscribe(move |change| {
            let policies = change.records().filter_map(|owned| owned.belongs_to(Kind::POLICY));
            policies.for_each(|policy| queue.trigger(Key::cluster(policy)));
        });
    }
    let triggers = Arc::new(Triggers { context: context.clone(), queue: queue.clone(), stirred: Mutex::default() });
    let (for_namespaces, for_pods) = (triggers.clone(), triggers.clone());
    context.cache.namespaces.subscribe(move |change| for_namespaces.trigger(change.records().map(Arc::as_ref)));
    context.cache.pods.subscribe(move |change| for_pods.stir(&change.latest().meta.namespace));
    context.cache.on_evidence(move |workload| triggers.stir(workload.namespace));
}

struct Triggers {
    context: Arc<Context>,
    queue: Queue,
    /// The namespaces in which a pod or a workload has changed.
    stirred: Mutex<HashSet<String>>,
}

impl Triggers {
    fn trigger<'a>(&self, namespaces: impl Iterator<Item = &'a Namespace>) {
        if self.queue.is_active() {
            let policies = self.context.policies.set();
            let concerned = namespaces.flat_map(|namespace| policies.reaching(namespace.scope()));
            let names: HashSet<&str> = concerned.map(|policy| policy.name()).collect();
            names.into_iter().for_each(|name| self.queue.trigger(Key::cluster(name)));
        }
    }

    fn stir(self: &Arc<Self>, namespace: &str) {
        let mut stirred = self.stirred.lock();
        if !self.queue.is_active() || stirred.contains(namespace) {
            return;
        }
        if stirred.is_empty() {
            tokio::spawn(self.clone().trigger_stirred());
        }
        stirred.insert(namespace.to_owned());
    }

    async fn trigger_stirred(self: Arc<Self>) {
        tokio::time::sleep(GATHERING).await;
        let names = std::mem::take(&mut *self.stirred.lock());
        let namespaces: Vec<_> = names.iter().filter_map(|name| self.context.cache.namespaces.get("", name)).collect();
        self.trigger(namespaces.iter().map(Arc::as_ref));
    }
}
