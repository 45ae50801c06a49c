//! The operator's view of the cluster: one watch per kind, and a slim record per object. Every replica keeps it warm.

mod records;
mod store;
mod watch;
mod workloads;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::task::JoinSet;

pub use self::records::{Controller, DefaultPriorityClass, Namespace, Owned};
pub use self::store::{Change, Object, Sink, Store, Version, WatchState};
pub use self::watch::Watch;
pub use self::workloads::{EndedJob, Evidence, WorkloadKey, Workloads};
use super::client::Kind;
use super::resource;
use crate::api::{Environment, PodDefaults, labels};
use crate::defaults::{LimitRange, RuntimeClass};

const REFINING_ADMISSION: [Kind; 3] = [Kind::PRIORITY_CLASS, Kind::LIMIT_RANGE, Kind::RUNTIME_CLASS];

pub struct Cache {
    pub policies: Arc<Store<PodDefaults>>,
    pub environments: Arc<Store<Environment>>,
    pub namespaces: Arc<Store<Namespace>>,
    pub default_priority_classes: Arc<Store<DefaultPriorityClass>>,
    pub limit_ranges: Arc<Store<LimitRange>>,
    pub runtime_classes: Arc<Store<RuntimeClass>>,
    /// These four hold only objects with podtailor's `managed-by` label, indexed by their controller's UID.
    pub webhook_configurations: Arc<Store<Owned>>,
    pub pod_templates: Arc<Store<Owned>>,
    pub owned_deployments: Arc<Store<Owned>>,
    pub services: Arc<Store<Owned>>,
    workloads: Arc<Workloads>,
    watches: Vec<Arc<Watch>>,
}

impl Deref for Cache {
    type Target = Workloads;

    fn deref(&self) -> &Workloads {
        &self.workloads
    }
}

impl Default for Cache {
    fn default() -> Self {
        let owned = || Store::indexed(Owned::read, Owned::index);
        let mut cache = Self {
            policies: Store::new(resource::read),
            environments: Store::new(resource::read),
            namespaces: Store::new(Namespace::read),
            default_priority_classes: Store::new(DefaultPriorityClass::read),
            limit_ranges: Store::new(|it| Ok(Some(LimitRange::read(&serde_json::from_str(it.json)?)))),
            runtime_classes: Store::new(|it| Ok(Some(RuntimeClass::read(&serde_json::from_str(it.json)?)))),
            webhook_configurations: owned(),
            pod_templates: owned(),
            owned_deployments: owned(),
            services: owned(),
            workloads: Workloads::new(),
            watches: Vec::new(),
        };
        cache.watches = cache.plan_watches().into_iter().map(Arc::new).collect();
        cache
    }
}

impl Cache {
    fn plan_watches(&self) -> Vec<Watch> {
        let ours = || labels::OURS.to_owned();
        let mut watches = self.workloads.watches();
        for deployments in watches.iter_mut().filter(|watch| watch.kind() == Kind::DEPLOYMENT) {
            deployments.add_sink(self.owned_deployments.clone());
        }
        watches.extend([
            Watch::new(Kind::POLICY, self.policies.clone()),
            Watch::new(Kind::ENVIRONMENT, self.environments.clone()),
            Watch::new(Kind::NAMESPACE, self.namespaces.clone()),
            Watch::new(Kind::PRIORITY_CLASS, self.default_priority_classes.clone()),
            Watch::new(Kind::LIMIT_RANGE, self.limit_ranges.clone()),
            Watch::new(Kind::RUNTIME_CLASS, self.runtime_classes.clone()),
            Watch::new(Kind::WEBHOOK_CONFIGURATION, self.webhook_configurations.clone()).labels(ours()),
            Watch::new(Kind::POD_TEMPLATE, self.pod_templates.clone()).labels(ours()),
            Watch::new(Kind::SERVICE, self.services.clone()).labels(ours()),
        ]);
        watches
    }

    pub(super) fn start(&self, client: &kube::Client, tasks: &mut JoinSet<()>) {
        for watch in &self.watches {
            let (watch, client) = (watch.clone(), client.clone());
            tasks.spawn(async move { watch.run(&client).await });
        }
    }

    /// Those of `kinds` that have not been listed once yet.
    pub fn lacks(&self, kinds: &[Kind]) -> Vec<&'static str> {
        let mut unfilled = self.kinds_where(|sink| !sink.is_filled());
        unfilled.retain(|name| kinds.iter().any(|kind| kind.name == *name));
        unfilled
    }

    /// Whether each kind has been listed, or has failed to be.
    pub fn has_tried_all(&self) -> bool {
        self.kinds_where(|sink| sink.state() == WatchState::Loading).is_empty()
    }

    /// The kinds that the webhook still waits for. Where the API server has refused one that only refines the result,
    /// pods are better served without it than not at all.
    pub fn awaited_by_admission(&self) -> Vec<&'static str> {
        let is_awaited = |kind: Kind, sink: &dyn Sink| match (kind, sink.state()) {
            _ if sink.is_filled() => false,
            (Kind::POLICY | Kind::NAMESPACE, state) => state != WatchState::NotServed,
            (kind, WatchState::Loading | WatchState::Unreachable(_)) => REFINING_ADMISSION.contains(&kind),
            _ => false,
        };
        let watches = self.watches.iter();
        let awaited = watches.filter(|watch| watch.sinks().iter().any(|sink| is_awaited(watch.kind(), sink.as_ref())));
        awaited.map(|watch| watch.kind().name).collect()
    }

    /// The kinds whose store a reader cannot get into.
    pub fn hung(&self, patience: Duration) -> Vec<&'static str> {
        self.kinds_where(|sink| !sink.responds(patience))
    }

    fn kinds_where(&self, holds: impl Fn(&dyn Sink) -> bool) -> Vec<&'static str> {
        let watches = self.watches.iter().filter(|watch| watch.sinks().iter().any(|sink| holds(sink.as_ref())));
        watches.map(|watch| watch.kind().name).collect()
    }

    /// The class that the API server gives a pod which names none: of several global defaults, the lowest.
    pub fn default_priority_class(&self) -> Option<Arc<DefaultPriorityClass>> {
        self.default_priority_classes.all().into_iter().min_by_key(|class| class.value)
    }

    /// The store for each kind that podtailor makes.
    pub fn owned(&self) -> [(Kind, &Arc<Store<Owned>>); 4] {
        [
            (Kind::WEBHOOK_CONFIGURATION, &self.webhook_configurations),
            (Kind::POD_TEMPLATE, &self.pod_templates),
            (Kind::DEPLOYMENT, &self.owned_deployments),
            (Kind::SERVICE, &self.services),
        ]
    }

    /// Takes in the API server's answer to a write, so that the next reconcile sees it however the watch lags.
    /// Never for a dry run.
    pub fn absorb(&self, kind: Kind, answer: &Value) {
        let json = answer.to_string();
        let Ok(object) = Object::read(&json) else { return };
        for watch in self.watches.iter().filter(|watch| watch.kind() == kind) {
            watch.sinks().iter().for_each(|sink| sink.answered(&object));
        }
    }
}

/// A hash that means nothing outside this process.
pub fn fingerprint(content: &(impl Hash + ?Sized)) -> u64 {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    hasher.finish()
}
