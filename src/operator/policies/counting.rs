//! Feeds the census with what changes in the cache.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};

use super::missed::Missed;
use super::reports::Reports;
use crate::api::Kind;
use crate::cluster::{StoreChange, WorkloadKey};
use crate::fleet::census::{Census, Tally, dedup_key};
use crate::inventory::{Key, SlimPod};
use crate::operator::context::Context;
use crate::operator::reconcile::controller::Queue;
use crate::policy::AcceptedPolicy;

/// The kinds that must have been listed before a count is right.
pub const COUNTED: [Kind; 5] = [Kind::POD, Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::JOB];
/// Pods change all the time, so they are gathered for this long before they are counted.
const GATHERING: Duration = Duration::from_secs(1);
/// Past so many namespaces, one list of the whole cluster is cheaper.
const MOST_LISTED_ALONE: usize = 16;
/// The shortest time between two counts, while policies are being edited.
const PAUSE: Duration = Duration::from_millis(50);

pub struct Counting {
    context: Arc<Context>,
    pub tallies: Reports<Tally>,
    pub missed: Missed,
    /// What has changed since the last count. A standby notes only pods, so it has them all when it comes to lead.
    changes: Mutex<UncountedChanges>,
    statuses: Queue,
    /// The content rules that every record has been judged by, and those of them that the tallies know.
    judged: Mutex<BTreeSet<u64>>,
    counted: Mutex<BTreeSet<u64>>,
}

#[derive(Default)]
struct UncountedChanges {
    /// For each [`dedup_key`], one such pod and the change in their number.
    pods: HashMap<u64, (Arc<SlimPod>, i32)>,
    added_pods: Vec<Arc<SlimPod>>,
    namespaces: HashSet<String>,
    workloads: HashSet<(Kind, Key)>,
}

impl Counting {
    pub fn new(context: &Arc<Context>, statuses: &Queue) -> Arc<Self> {
        let counting = Arc::new(Self {
            context: context.clone(),
            tallies: Reports::new(statuses),
            missed: Missed::default(),
            changes: Mutex::default(),
            statuses: statuses.clone(),
            judged: Mutex::default(),
            counted: Mutex::default(),
        });
        let for_pods = counting.clone();
        let for_namespaces = counting.clone();
        let for_workloads = counting.clone();
        context.cache.workloads.pods.subscribe(move |change| {
            let changes = &mut for_pods.changes.lock();
            match *change {
                StoreChange::Added(new) => {
                    changes.add_pod(new, 1);
                    changes.added_pods.extend(for_pods.statuses.is_active().then(|| new.clone()));
                }
                StoreChange::Changed { old, new } => {
                    [(old, -1), (new, 1)].into_iter().for_each(|(pod, more)| changes.add_pod(pod, more))
                }
                StoreChange::Deleted(old) => changes.add_pod(old, -1),
            }
        });
        context.cache.namespaces.subscribe(move |change| {
            for_namespaces.note(|changes| changes.namespaces.insert(change.latest().name.clone()));
        });
        context.cache.workloads.on_evidence(move |WorkloadKey { kind, namespace, name }| {
            for_workloads.note(|changes| changes.workloads.insert((kind, Key::new(namespace, name))));
        });
        counting
    }

    fn note(&self, change: impl FnOnce(&mut UncountedChanges) -> bool) {
        if self.statuses.is_active() {
            change(&mut self.changes.lock());
        }
    }

    /// Whether the policy's tally covers all of its scope.
    pub fn is_complete(&self, policy: &AcceptedPolicy) -> bool {
        self.context.cache.lacks(&COUNTED).is_empty() && !self.is_rereading(policy)
    }

    pub fn is_rereading(&self, policy: &AcceptedPolicy) -> bool {
        policy.content_rule().is_some_and(|rule| !self.counted.lock().contains(&rule))
    }

    /// A record keeps no spec, so for a new `match` or `exclude` the pods and workloads are listed again.
    pub async fn judge_content(self: Arc<Self>) {
        let cache = &self.context.cache;
        // A condition can read a service account.
        cache.tried(Kind::SERVICE_ACCOUNT).await;
        let mut edits = self.context.policies.changes();
        loop {
            let policies = self.context.policies.set();
            let started = Instant::now();
            let rules = policies.content_rules();
            let judge = cache.content_judge(policies.clone());
            self.judged.lock().retain(|rule| rules.contains_key(rule));
            cache.workloads.judge_content((!rules.is_empty()).then_some(judge));
            let judged = self.judged.lock().clone();
            let new = rules.iter().filter(|(rule, _)| !judged.contains(rule)).map(|(_, team)| *team);
            if !self.reread_teams(new.collect()).await {
                cache.relist(&COUNTED).await;
            }
            *self.judged.lock() = rules.into_keys().collect();
            // With this pause, a run of edits keeps the API server listing for at most half of the time.
            sleep(started.elapsed().max(GATHERING)).await;
            _ = edits.changed().await;
        }
    }

    /// A team's rule costs a list of its own namespace. Says whether that has covered all of them.
    async fn reread_teams(&self, namespaces: Option<BTreeSet<&str>>) -> bool {
        let Context { cache, api, .. } = &*self.context;
        let Some(namespaces) = namespaces.filter(|all| all.len() <= MOST_LISTED_ALONE) else { return false };
        for namespace in namespaces {
            if cache.reread(api.client(), &COUNTED, namespace).await.is_err() {
                return false;
            }
        }
        true
    }

    pub async fn run(self: Arc<Self>) {
        let Context { cache, policies, .. } = &*self.context;
        self.statuses.activated().await;
        let mut edits = policies.changes();
        let mut census = Census::new(policies.set());
        let workloads = cache.workloads.stores().flat_map(|store| store.all());
        // When each verdict is to be made again, even if nothing changes in the cluster.
        let mut due: HashMap<_, _> = workloads.map(|it| ((it.kind(), it.meta.key()), Timestamp::MIN)).collect();
        self.changes.lock().namespaces.extend(cache.namespaces.all().iter().map(|namespace| namespace.name.clone()));
        loop {
            self.count(&mut census, &mut due);
            sleep(PAUSE).await;
            _ = timeout(GATHERING, edits.changed()).await;
        }
    }

    fn count(&self, census: &mut Census, due: &mut HashMap<(Kind, Key), Timestamp>) {
        let cache = &self.context.cache;
        let now = Timestamp::now();
        let judged = self.judged.lock().clone();
        let UncountedChanges { pods, added_pods, namespaces, mut workloads } =
            std::mem::take(&mut *self.changes.lock());
        let policies = self.context.policies.set();
        // The first count of missed pods needs every pod, and their verdicts on fragments.
        if self.missed.has_begun()
            || cache.lacks(&COUNTED).is_empty() && policies.content_rules().keys().all(|rule| judged.contains(rule))
        {
            self.missed.count(&self.context, &policies, added_pods, &self.statuses);
        }
        census.set_policies(policies);
        namespaces.iter().for_each(|name| census.set_namespace(name, cache.namespaces.get("", name)));
        // In the order of their namespaces, so that each namespace's own policies are parsed once.
        let mut pods = Vec::from_iter(pods.into_values());
        pods.sort_by(|(one, _), (other, _)| one.meta.namespace.cmp(&other.meta.namespace));
        pods.iter().for_each(|(pod, more)| census.add_pods(pod, *more));
        workloads.extend(due.extract_if(|_, time| *time <= now).map(|(workload, _)| workload));
        let mut workloads = Vec::from_iter(workloads);
        workloads.sort_by(|(_, one), (_, other)| one.cmp(other));
        for (kind, key) in workloads {
            let workload = cache.workloads.get(kind, &key.namespace, &key.name);
            let verdict = workload.as_ref().map(|workload| cache.workloads.judge(workload, now));
            census.set_workload(kind, &key, workload.zip(verdict.as_ref()));
            due.extend(verdict.and_then(|verdict| verdict.changes_at).map(|time| ((kind, key), time)));
        }
        census.take_changes().into_iter().for_each(|(policy, tally)| self.tallies.put(&policy, tally, GATHERING));
        *self.counted.lock() = judged;
    }
}

impl UncountedChanges {
    fn add_pod(&mut self, pod: &Arc<SlimPod>, more: i32) {
        let dedup_key = dedup_key(pod);
        let more = more + self.pods.remove(&dedup_key).map_or(0, |(_, more)| more);
        self.pods.extend((more != 0).then(|| (dedup_key, (pod.clone(), more))));
    }
}
