//! Which changes in the cluster concern which policy.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::api::Kind;
use crate::inventory::{Key, Namespace};
use crate::operator::context::Context;
use crate::operator::reconcile::controller::Queue;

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
    let triggers = Arc::new(Triggers { context: context.clone(), queue: queue.clone(), changed: Mutex::default() });
    let (for_namespaces, for_pods) = (triggers.clone(), triggers.clone());
    context.cache.namespaces.subscribe(move |change| for_namespaces.trigger(change.records().map(Arc::as_ref)));
    context.cache.workloads.pods.subscribe(move |change| for_pods.gather(&change.latest().meta.namespace));
    context.cache.workloads.on_evidence(move |workload| triggers.gather(workload.namespace));
}

struct Triggers {
    context: Arc<Context>,
    queue: Queue,
    /// The namespaces in which a pod or a workload has changed.
    changed: Mutex<HashSet<String>>,
}

impl Triggers {
    fn trigger<'a>(&self, namespaces: impl Iterator<Item = &'a Namespace>) {
        if self.queue.is_active() {
            let policies = self.context.policies.set();
            let concerned = namespaces.flat_map(|namespace| policies.reaching(namespace));
            let names: HashSet<&str> = concerned.map(|policy| policy.name()).collect();
            names.into_iter().for_each(|name| self.queue.trigger(Key::cluster(name)));
        }
    }

    fn gather(self: &Arc<Self>, namespace: &str) {
        let mut changed = self.changed.lock();
        if !self.queue.is_active() || changed.contains(namespace) {
            return;
        }
        if changed.is_empty() {
            tokio::spawn(self.clone().trigger_gathered());
        }
        changed.insert(namespace.to_owned());
    }

    async fn trigger_gathered(self: Arc<Self>) {
        tokio::time::sleep(GATHERING).await;
        let names = std::mem::take(&mut *self.changed.lock());
        let namespaces: Vec<_> = names.iter().filter_map(|name| self.context.cache.namespaces.get("", name)).collect();
        self.trigger(namespaces.iter().map(Arc::as_ref));
    }
}
