//! The operator's view of the cluster: one watch per kind, and a slim record per object. Every replica keeps it warm.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::jiff::SignedDuration;
use parking_lot::RwLock;
use serde_json::Value;
use tokio::task::JoinSet;

use super::context::Context;
use super::copy_stores::CopyStores;
use super::names::ObjectNames;
use super::reconcile::cached::Cached;
use super::reconcile::resource::Owner;
use crate::admission::NamespaceFacts;
use crate::api::copies::CopyKind;
use crate::api::{Environment, Kind, PodDefaults, labels};
use crate::cluster::{
    Api, ContentJudge, Delivery, Failure, RawObject, Sink, Store, Watch, WatchState, Workloads, wait_until,
};
use crate::fleet::copies::keys_of_coming_copy;
use crate::inventory::{EndedJobs, Key, Namespace, Owned, PriorityClass, Reference, ServiceAccount, workload_name};
use crate::pod::{ConfigMapKeys, LimitRange, ResourceQuota, RuntimeClass};
use crate::policy::{AcceptedPolicy, PolicySet};

/// How long a deleted Job's outcome is kept, for an Environment that had no chance to see it.
const JOB_MEMORY: SignedDuration = SignedDuration::from_mins(10);
const REFINING_ADMISSION: [Kind; 5] =
    [Kind::TEAM_POLICY, Kind::PRIORITY_CLASS, Kind::LIMIT_RANGE, Kind::RUNTIME_CLASS, Kind::QUOTA];
/// The API server can be upgraded under a running replica.
const VERSION_REFRESH: Duration = Duration::from_secs(300);
const VERSION_RETRY: Duration = Duration::from_secs(2);
/// A tenant can give a ConfigMap a hundred thousand keys. One with more than this is fetched for each pod that needs it.
const MOST_CACHED_KEYS: usize = 512;
/// The same for the annotations of a service account, in bytes.
const MOST_CACHED_ANNOTATIONS: usize = 512;

pub struct Cache {
    pub policies: Arc<Store<Cached<PodDefaults>>>,
    pub team_policies: Arc<Store<Cached<PodDefaults>>>,
    pub environments: Arc<Store<Cached<Environment>>>,
    pub namespaces: Arc<Store<Namespace>>,
    pub priority_classes: Arc<Store<PriorityClass>>,
    pub limit_ranges: Arc<Store<LimitRange>>,
    pub runtime_classes: Arc<Store<RuntimeClass>>,
    pub quotas: Arc<Store<ResourceQuota>>,
    kubernetes_minor: Arc<RwLock<Option<u32>>>,
    pub config_maps: Arc<Store<ConfigMapKeys>>,
    pub accounts: Arc<Store<ServiceAccount>>,
    pub names: ObjectNames,
    pub copies: CopyStores,
    /// These five hold only objects with podtailor's `managed-by` label, indexed by their resource.
    pub webhook_configurations: Arc<Store<Owned>>,
    pub pod_templates: Arc<Store<Owned>>,
    pub owned_deployments: Arc<Store<Owned>>,
    pub services: Arc<Store<Owned>>,
    pub budgets: Arc<Store<Owned>>,
    pub workloads: Workloads,
    watches: Vec<Arc<Watch>>,
}

impl Cache {
    /// `secret_names` are those of the Secrets that the operator may see.
    pub fn new(secret_names: &[String]) -> Self {
        let owned = || Store::indexed(|object| Owned::from_text(object.json), Owned::owner_place);
        let mut cache = Self {
            policies: Store::new(Cached::read),
            team_policies: Store::new(Cached::read),
            environments: Store::new(Cached::read),
            namespaces: Store::new(|it| it.parse()),
            priority_classes: Store::new(|it| Ok(it.parse()?.map(|it| PriorityClass::read(&it)))),
            limit_ranges: Store::new(|it| Ok(Some(LimitRange::read(&serde_json::from_str(it.json)?)))),
            runtime_classes: Store::new(|it| Ok(Some(RuntimeClass::read(&serde_json::from_str(it.json)?)))),
            quotas: Store::new(|it| Ok(ResourceQuota::read_for_admission(&serde_json::from_str(it.json)?))),
            kubernetes_minor: Arc::default(),
            config_maps: Store::new(|it| {
                Ok(Some(ConfigMapKeys::read(it.json)?).filter(|keys| keys.count() <= MOST_CACHED_KEYS))
            }),
            accounts: Store::new(|it| {
                Ok(Some(ServiceAccount::read(&serde_json::from_str(it.json)?))
                    .filter(|it| it.bytes() <= MOST_CACHED_ANNOTATIONS))
            }),
            names: ObjectNames::default(),
            copies: CopyStores::new(secret_names),
            webhook_configurations: owned(),
            pod_templates: owned(),
            owned_deployments: owned(),
            services: owned(),
            budgets: owned(),
            workloads: Workloads::new(Workloads::tainted_nodes(), EndedJobs::kept_for(JOB_MEMORY)),
            watches: Vec::new(),
        };
        cache.watches = cache.plan_watches().into_iter().map(Arc::new).collect();
        cache
    }
}

/// Where the API server has refused a kind that only refines the result, pods are better served without it than not at
/// all.
fn is_awaited_by_admission(kind: Kind, sink: &dyn Sink) -> bool {
    match (kind, sink.state()) {
        _ if sink.is_filled() => false,
        (Kind::POLICY | Kind::NAMESPACE, state) => state != WatchState::NotServed,
        (kind, WatchState::Loading | WatchState::Unreachable(_)) => REFINING_ADMISSION.contains(&kind),
        _ => false,
    }
}

async fn follow_version(api: Api, known: Arc<RwLock<Option<u32>>>) {
    loop {
        let Some(minor) = api.minor_version().await else {
            tokio::time::sleep(VERSION_RETRY).await;
            continue;
        };
        *known.write() = Some(minor);
        tokio::time::sleep(VERSION_REFRESH).await;
    }
}

impl Cache {
    fn plan_watches(&self) -> Vec<Watch> {
        let ours = || labels::OURS.to_owned();
        let kinds =
            Kind::WORKLOADS.into_iter().chain([Kind::REPLICA_SET, Kind::POD, Kind::CLAIM, Kind::EVENT, Kind::NODE]);
        let mut watches = Vec::from_iter(kinds.filter_map(|kind| self.workloads.watch(kind)));
        for deployments in watches.iter_mut().filter(|watch| watch.kind == Kind::DEPLOYMENT) {
            deployments.add_sink(self.owned_deployments.clone());
        }
        watches.extend([
            Watch::new(Kind::POLICY, self.policies.clone()),
            Watch::new(Kind::TEAM_POLICY, self.team_policies.clone()),
            Watch::new(Kind::ENVIRONMENT, self.environments.clone()),
            Watch::new(Kind::NAMESPACE, self.namespaces.clone()),
            Watch::new(Kind::PRIORITY_CLASS, self.priority_classes.clone()),
            Watch::new(Kind::LIMIT_RANGE, self.limit_ranges.clone()),
            Watch::new(Kind::RUNTIME_CLASS, self.runtime_classes.clone()),
            Watch::new(Kind::QUOTA, self.quotas.clone()),
            Watch::new(Kind::CONFIG_MAP, self.config_maps.clone()),
            Watch::new(Kind::WEBHOOK_CONFIGURATION, self.webhook_configurations.clone()).labels(ours()),
            Watch::new(Kind::POD_TEMPLATE, self.pod_templates.clone()).labels(ours()),
            Watch::new(Kind::SERVICE, self.services.clone()).labels(ours()),
            Watch::new(Kind::DISRUPTION_BUDGET, self.budgets.clone()).labels(ours()),
        ]);
        let mut accounts = Watch::new(Kind::SERVICE_ACCOUNT, self.accounts.clone());
        accounts.only_metadata = true;
        watches.push(accounts);
        self.names.join(&mut watches);
        self.copies.join(&mut watches);
        watches
    }

    pub fn start(&self, context: &Context, tasks: &mut JoinSet<()>) {
        for watch in self.watches.iter().cloned() {
            let (runtime, client) = context.place_to_read(watch.kind);
            tasks.spawn_on(async move { watch.run(&client).await }, &runtime);
        }
        tasks.spawn(follow_version(Api::new(context.urgent_api.client().clone()), self.kubernetes_minor.clone()));
    }

    /// The names of those `kinds` that have not been listed once yet.
    pub fn lacks(&self, kinds: &[Kind]) -> Vec<&'static str> {
        self.kinds_where(|kind, sink| kinds.contains(&kind) && !sink.is_filled())
    }

    /// Returns once each of `kinds` has been listed.
    pub async fn listed(&self, kinds: &[Kind]) {
        self.wait_while(|kind, sink| kinds.contains(&kind) && !sink.is_filled()).await;
    }

    /// Returns once all objects of `kinds` have been read again.
    pub async fn relist(&self, kinds: &[Kind]) {
        for watch in self.watches.iter().filter(|watch| kinds.contains(&watch.kind)) {
            watch.relist().await;
        }
    }

    /// Reads one namespace's objects of `kinds` again.
    pub async fn reread(&self, client: &kube::Client, kinds: &[Kind], namespace: &str) -> Result<(), Failure> {
        for watch in self.watches.iter().filter(|watch| kinds.contains(&watch.kind)) {
            watch.reread(client, namespace).await?;
        }
        Ok(())
    }

    /// The stores of policies, in the order of [`Kind::POLICIES`].
    pub fn policy_stores(&self) -> [&Arc<Store<Cached<PodDefaults>>>; 2] {
        [&self.policies, &self.team_policies]
    }

    /// None while that cannot be told, as for a Secret that the chart does not name.
    pub fn exists(&self, kind: Kind, namespace: &str, name: &str) -> Option<bool> {
        if kind != Kind::SECRET {
            return self.names.exists(kind, namespace, name);
        }
        let store = self.copies.of(CopyKind::Secret, name).filter(|store| store.is_filled())?;
        Some(store.get(namespace, name).is_some())
    }

    /// The namespaces that a policy of this kind can reach at all.
    pub fn namespaces_of(&self, policy: &AcceptedPolicy) -> Vec<Arc<Namespace>> {
        policy.team().map_or_else(|| self.namespaces.all(), |team| Vec::from_iter(self.namespaces.get("", team)))
    }

    /// Calls `work` with what the cluster holds for a pod of that namespace.
    pub fn within<T>(
        &self,
        namespace: &Namespace,
        policies: &PolicySet,
        work: impl FnOnce(NamespaceFacts<'_>) -> T,
    ) -> T {
        let kubernetes_minor = *self.kubernetes_minor.read();
        let stored = |namespace: &str, name: &str| self.config_maps.get(namespace, name);
        work(NamespaceFacts {
            default_priority_class: PriorityClass::default_among(&self.priority_classes.all()),
            namespace,
            limit_ranges: &self.limit_ranges.in_namespace(&namespace.name),
            runtime_classes: &self.runtime_classes.all(),
            quotas: &self.quotas.in_namespace(&namespace.name),
            kubernetes_minor,
            config_maps: &|name| {
                stored(&namespace.name, name).or_else(|| keys_of_coming_copy(policies, namespace, name, stored))
            },
            accounts: &|name| self.accounts.get(&namespace.name, name),
        })
    }

    /// Judges pods by the content rules of these policies, and by the service accounts as they are at that moment.
    pub fn content_judge(&self, policies: Arc<PolicySet>) -> ContentJudge {
        let accounts = self.accounts.clone();
        Arc::new(move |pod, namespace| {
            policies.content_rules_met(pod, namespace, &|name| accounts.get(namespace, name))
        })
    }

    /// The workload that a pod's controller stands for, if that is one.
    pub fn workload_behind(
        &self,
        namespace: &str,
        controller: &Reference,
        template_hash: Option<&str>,
    ) -> Option<Owner> {
        let (kind, name) = match controller.kind? {
            set @ Kind::REPLICA_SET => (Kind::DEPLOYMENT, workload_name(set.name, &controller.name, template_hash)),
            kind => (kind, &*controller.name),
        };
        let uid = match self.workloads.get(kind, namespace, name) {
            Some(workload) => workload.meta.uid.to_string(),
            // It can be so new, or have ended so soon, that the cache does not hold it.
            None => (kind == Kind::JOB).then(|| controller.uid.to_string())?,
        };
        Some(Owner { kind, key: Key::new(namespace, name), uid })
    }

    /// Returns once the kind has been listed, or has failed to be.
    pub async fn tried(&self, kind: Kind) {
        self.wait_while(|watched, sink| watched == kind && sink.state() == WatchState::Loading).await;
    }

    /// Returns once each kind has been listed, or has failed to be.
    pub async fn tried_all(&self) {
        self.wait_while(|_, sink| sink.state() == WatchState::Loading).await;
    }

    /// Returns once the cache has what the webhook reads.
    pub async fn ready_for_admission(&self) {
        self.wait_while(is_awaited_by_admission).await;
    }

    /// The kinds that the webhook still waits for.
    pub fn awaited_by_admission(&self) -> Vec<&'static str> {
        self.kinds_where(is_awaited_by_admission)
    }

    /// The kinds whose store a reader cannot lock within `patience`.
    pub fn hung(&self, patience: Duration) -> Vec<&'static str> {
        self.kinds_where(|_, sink| !sink.responds(patience))
    }

    fn kinds_where(&self, holds: impl Fn(Kind, &dyn Sink) -> bool) -> Vec<&'static str> {
        let watches = self.watches.iter().filter(|watch| holds(watch.kind, watch.sink()));
        watches.map(|watch| watch.kind.name).collect()
    }

    async fn wait_while(&self, is_pending: impl Fn(Kind, &dyn Sink) -> bool) {
        while let Some(watch) = self.watches.iter().find(|watch| is_pending(watch.kind, watch.sink())) {
            wait_until(watch.sink(), || !is_pending(watch.kind, watch.sink())).await;
        }
    }

    /// The store for each kind that podtailor makes.
    pub fn owned(&self) -> [(Kind, &Arc<Store<Owned>>); 5] {
        [
            (Kind::WEBHOOK_CONFIGURATION, &self.webhook_configurations),
            (Kind::POD_TEMPLATE, &self.pod_templates),
            (Kind::DEPLOYMENT, &self.owned_deployments),
            (Kind::SERVICE, &self.services),
            (Kind::DISRUPTION_BUDGET, &self.budgets),
        ]
    }

    /// Takes in the API server's answer to a write, so that the next reconcile sees it however the watch lags.
    /// Never for a dry run.
    pub fn absorb(&self, kind: Kind, answer: &Value) {
        self.absorb_text(kind, &answer.to_string());
    }

    pub fn absorb_text(&self, kind: Kind, answer: &str) {
        let Ok(object) = RawObject::read(answer) else { return };
        for watch in self.watches.iter().filter(|watch| watch.kind == kind) {
            watch.each(|sink| sink.put(&object, Delivery::Answer));
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;
    use crate::cluster::Version;

    #[test]
    fn config_map_with_very_many_keys_is_known_only_by_name() {
        let cache = Cache::new(&[]);
        let watch = cache.watches.iter().find(|watch| watch.kind == Kind::CONFIG_MAP).unwrap();
        assert_eq!(cache.names.exists(Kind::CONFIG_MAP, "shop", "small"), None);
        for (name, keys) in [("small", MOST_CACHED_KEYS), ("large", MOST_CACHED_KEYS + 1)] {
            let data = Value::from_iter((0..keys).map(|key| (format!("KEY_{key}"), "value")));
            let json = serde_json::json!({"metadata": {"namespace": "shop", "name": name}, "data": data}).to_string();
            watch.each(|sink| sink.put(&RawObject::read(&json).unwrap(), Delivery::List));
        }
        watch.each(|sink| sink.finish_list(Version(1)));
        assert!(cache.config_maps.get("shop", "small").unwrap().contains("KEY_7"));
        assert_eq!(cache.config_maps.get("shop", "large"), None);
        let exists = |name| cache.names.exists(Kind::CONFIG_MAP, "shop", name);
        assert_eq!(["small", "large", "other"].map(exists), [Some(true), Some(true), Some(false)]);
        watch.each(|sink| sink.set_state(WatchState::Forbidden("no right".into())));
        assert_eq!(exists("other"), None);
    }

    #[test]
    fn admission_waits_until_each_kind_is_listed_or_a_refining_one_is_refused() {
        let cache = Cache::new(&[]);
        let mut ready = std::pin::pin!(cache.ready_for_admission());
        let refining: [&dyn Sink; 5] = [
            &*cache.team_policies,
            &*cache.priority_classes,
            &*cache.limit_ranges,
            &*cache.runtime_classes,
            &*cache.quotas,
        ];
        for sink in [&*cache.policies as &dyn Sink, &*cache.namespaces] {
            assert!(ready.as_mut().now_or_never().is_none());
            sink.finish_list(Version(1));
        }
        for sink in refining {
            assert!(ready.as_mut().now_or_never().is_none());
            sink.set_state(WatchState::Forbidden("no right".into()));
        }
        assert!(ready.now_or_never().is_some());
    }
}
