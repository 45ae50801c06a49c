//! Looks in the cache for what policies need, and has a policy reconciled when such an object comes or goes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::api::Kind;
use crate::api::copies::CopyKind;
use crate::cluster::{Error, RawObject, Store, Watch};
use crate::fleet::copies::content::FaultySource;
use crate::fleet::dependencies::{Availability, MissingObjects, PendingEdit};
use crate::inventory::{Key, SlimPod, fingerprint};
use crate::operator::context::Context;
use crate::operator::reconcile::controller::Queue;
use crate::pod::pod_content;
use crate::policy::{AcceptedPolicy, PolicySet};

/// Objects often come in a burst, as from one `kubectl apply`. They are gathered for this long.
const GATHERING: Duration = Duration::from_millis(500);
/// How soon to look again where no event would tell: a pod that held up an edit has gone, or a right was granted.
pub const LOOK_AGAIN: Duration = Duration::from_secs(10);

pub struct Dependencies {
    context: Arc<Context>,
    /// For each policy that needs anything, a fingerprint of each needed object's kind and name.
    followed: Mutex<HashMap<Key, HashSet<u64>>>,
}

/// The content rules that each pod meets under a waiting edit, by a fingerprint of its UID and of those rules.
#[derive(Default)]
pub struct FittingPods(HashMap<u64, Arc<[u64]>>);

impl Dependencies {
    pub fn new(context: &Arc<Context>, statuses: &Queue) -> Arc<Self> {
        let dependencies = Arc::new(Self { context: context.clone(), followed: Mutex::default() });
        for (kind, store) in context.cache.names.stores() {
            let this = dependencies.clone();
            let statuses = statuses.clone();
            store.subscribe(move |change| {
                let Key { namespace, name } = &**change.latest();
                let need = fingerprint(&(kind, name.as_str()));
                this.queue(&statuses, namespace, |needs| needs.contains(&need));
            });
        }
        for (_, store) in context.cache.copies.all().filter(|(kind, _)| *kind == CopyKind::Secret) {
            let this = dependencies.clone();
            let statuses = statuses.clone();
            store.subscribe(move |change| {
                let Key { namespace, name } = &change.latest().key;
                this.queue(&statuses, namespace, |needs| needs.contains(&fingerprint(&(Kind::SECRET, name.as_str()))));
            });
        }
        let this = dependencies.clone();
        let statuses = statuses.clone();
        context.cache.namespaces.subscribe(move |change| this.queue(&statuses, &change.latest().name, |_| true));
        dependencies
    }

    /// Queues the policies that a change in this namespace can concern. An empty namespace concerns all.
    fn queue(&self, statuses: &Queue, namespace: &str, is_concerned: impl Fn(&HashSet<u64>) -> bool) {
        for (policy, needs) in self.followed.lock().iter() {
            let is_in_reach = namespace.is_empty() || policy.namespace.is_empty() || policy.namespace == namespace;
            if is_in_reach && is_concerned(needs) {
                statuses.trigger_after(policy.clone(), GATHERING);
            }
        }
    }

    /// Called before the cache is read, so that no change after that goes unnoticed. Says whether it needs anything.
    fn follow(&self, policy: &AcceptedPolicy) -> bool {
        let needs = Vec::from_iter(policy.versions().flat_map(AcceptedPolicy::needs).map(|need| fingerprint(&need)));
        if !needs.is_empty() {
            self.followed.lock().entry(policy.key()).or_default().extend(&needs);
        }
        !needs.is_empty()
    }

    /// Each reconcile starts with this, and then follows what it finds to be needed.
    pub fn forget(&self, policy: &Key) {
        self.followed.lock().remove(policy);
    }

    pub fn availability(&self, in_force: &AcceptedPolicy) -> Availability {
        if !self.follow(in_force) {
            return Availability::default();
        }
        let Context { cache, policies, .. } = &*self.context;
        let exists = |kind, namespace: &str, name: &str| cache.exists(kind, namespace, name);
        Availability::of(in_force, policies.installation(), &cache.namespaces_of(in_force), &exists)
    }

    /// What an edit has to wait for.
    pub async fn awaited_by(
        &self,
        edit: &AcceptedPolicy,
        sources: &[FaultySource],
        fitting: &mut FittingPods,
    ) -> Result<MissingObjects, Error> {
        let mut awaited = MissingObjects::default();
        if !self.follow(edit) && sources.is_empty() {
            return Ok(awaited);
        }
        let Context { cache, policies, .. } = &*self.context;
        let exists = |kind, namespace: &str, name: &str| cache.exists(kind, namespace, name);
        let pending = PendingEdit::new(edit, &policies.set());
        let pods = &cache.workloads.pods;
        if pending.restores(&edit.team().map_or_else(|| pods.all(), |team| pods.in_namespace(team))) {
            return Ok(awaited);
        }
        sources.iter().filter(|it| it.is_new).for_each(|it| awaited.add_source(&it.entry, &it.fault));
        awaited.add(pending.awaited_from_cluster(&exists), "");
        let judged_earlier = std::mem::take(fitting);
        for namespace in cache.namespaces_of(edit) {
            let missing = pending.missing_from(&namespace, &exists);
            if awaited.is_full() || missing.is_empty() {
                continue;
            }
            let mut pods = pods.in_namespace(&namespace.name);
            if let Some(rule) = edit.content_rule() {
                let key_of = |pod: &SlimPod| fingerprint(&(&*pod.meta.uid, rule));
                let mut listed = FittingPods::default();
                if pods.iter().any(|pod| !judged_earlier.0.contains_key(&key_of(pod))) {
                    listed = self.judge_pods(&namespace.name, pending.policies(), rule).await?;
                }
                for pod in &mut pods {
                    let key = key_of(pod);
                    let met = listed.0.get(&key).or(judged_earlier.0.get(&key)).cloned().unwrap_or_default();
                    Arc::make_mut(pod).content_rules = pod.content_rules.iter().chain(&*met).copied().collect();
                    fitting.0.insert(key, met);
                }
            }
            awaited.add(pending.awaited_for(&namespace, &pods, missing), &namespace.name);
            tokio::task::consume_budget().await;
        }
        Ok(awaited)
    }

    /// The cache keeps no pod's spec, so the pods are listed to learn which of them fit a new `match` or `exclude`.
    async fn judge_pods(&self, namespace: &str, policies: &Arc<PolicySet>, rule: u64) -> Result<FittingPods, Error> {
        let judge = self.context.cache.content_judge(policies.clone());
        let store = Store::new(move |pod: &RawObject| {
            let met = pod_content(pod.json)?.map(|it| judge(it, &pod.metadata.namespace));
            Ok(Some((fingerprint(&(&*pod.metadata.uid, rule)), met.unwrap_or_default())))
        });
        Watch::new(Kind::POD, store.clone()).within(namespace).list_once(&self.context.api).await?;
        Ok(FittingPods(store.all().iter().map(|verdict| (**verdict).clone()).collect()))
    }
}
