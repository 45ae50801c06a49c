//! Finds the pods that a withdrawn revision has stranded, and deletes those that [`crate::fleet::healing`] picks.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use k8s_openapi::jiff::SignedDuration;
use kube::api::Preconditions;
use tokio::time::{Instant, sleep};
use tracing::warn;

use super::configurations::Configurations;
use crate::api::{Kind, PodDefaults};
use crate::cluster::{Error, Sink, WatchState};
use crate::fleet::census::dedup_key;
use crate::fleet::healing::{self, HealingWorkload, INTERVAL};
use crate::fleet::stranded;
use crate::fleet::withdrawals::{Succession, Withdrawals};
use crate::inventory::{Key, Namespace, SlimPod, Timestamp, Workload};
use crate::operator::context::Context;
use crate::operator::reconcile::events::Severity;
use crate::operator::reconcile::resource::{Managed, Owner};
use crate::policy::{AcceptedPolicy, PolicySet};
use crate::readiness::PodCauses;

/// While there is nothing to delete, the pause between two searches is so many times as long as a search.
const PAUSE_PER_SEARCH: u32 = 100;
/// The same while pods are being deleted. It slows only a search among thousands of stranded pods.
const PAUSE_WHILE_DELETING: u32 = 10;
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);
/// How long a pod is left alone after the API server has refused to delete it.
const AFTER_A_REFUSAL: Duration = Duration::from_secs(60);
const FORGETTING: SignedDuration = SignedDuration::from_mins(10);

pub struct Healer {
    context: Arc<Context>,
    configurations: Arc<Configurations>,
    withdrawals: Withdrawals,
    /// The policies as `withdrawals` last saw them.
    observed: Arc<PolicySet>,
    /// When each pod's deletion was refused, by its UID.
    refused: HashMap<Box<str>, Instant>,
}

/// A pod that has a withdrawn revision.
#[derive(Clone)]
struct AffectedPod {
    workload: Arc<Workload>,
    pod: Arc<SlimPod>,
    succession: Arc<Succession>,
}

/// A pod to delete, and the policy that stranded it.
type Deletion = (AffectedPod, String);

impl Healer {
    /// Runs on the leader, until it is dropped.
    pub async fn run(context: Arc<Context>, configurations: Arc<Configurations>) {
        let mut healer = Self::new(context, configurations, Timestamp::now());
        let mut next_search = Instant::now();
        let mut last_forgetting = Timestamp::now();
        loop {
            sleep(INTERVAL.unsigned_abs()).await;
            let now = Timestamp::now();
            healer.observe(now);
            if now.duration_since(last_forgetting) >= FORGETTING {
                healer.withdrawals.forget_unused(&healer.context.cache.workloads.pods.all(), last_forgetting);
                last_forgetting = now;
            }
            if Instant::now() >= next_search {
                let pause = healer.heal().await;
                next_search = Instant::now() + pause;
            }
        }
    }

    fn new(context: Arc<Context>, configurations: Arc<Configurations>, now: Timestamp) -> Self {
        let observed = context.policies.set();
        let mut withdrawals = Withdrawals::new(now);
        withdrawals.observe(&observed, |policy| is_halted(&context, policy), now);
        Self { context, configurations, withdrawals, observed, refused: HashMap::new() }
    }

    fn observe(&mut self, now: Timestamp) {
        let policies = self.context.policies.set();
        if !Arc::ptr_eq(&policies, &self.observed) {
            self.withdrawals.observe(&policies, |policy| is_halted(&self.context, policy), now);
            self.observed = policies;
        }
    }

    /// Returns how long to wait before the next search.
    async fn heal(&mut self) -> Duration {
        self.refused.retain(|_, time| time.elapsed() < AFTER_A_REFUSAL);
        let started = Instant::now();
        let planned = self.plan(self.context.cache.workloads.pods.all(), Timestamp::now());
        let search = started.elapsed();
        if planned.is_empty() {
            return (search * PAUSE_PER_SEARCH).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        }

        // The last probe may be days old, and a successor that the webhook does not see would lack its other policies.
        let policies = BTreeSet::from_iter(planned.iter().flat_map(|(it, _)| it.succession.policies.iter().cloned()));
        self.configurations.probe_now(policies).await;
        // A probe can take seconds, so these workloads are judged once more.
        self.observe(Timestamp::now());
        let workloads = BTreeMap::from_iter(planned.iter().map(|(it, _)| (&it.workload.meta.uid, &it.workload)));
        let pods = workloads.into_values().flat_map(|workload| self.context.cache.workloads.evidence(workload).pods);
        let mut confirmed = self.plan(pods.collect(), Timestamp::now());
        confirmed.retain(|(it, _)| planned.iter().any(|(probed, _)| probed.pod.meta.uid == it.pod.meta.uid));
        self.delete_all(&confirmed).await.max((search * PAUSE_WHILE_DELETING).min(LONGEST_PAUSE))
    }

    fn plan(&self, pods: Vec<Arc<SlimPod>>, now: Timestamp) -> Vec<Deletion> {
        let workloads = &self.context.cache.workloads;
        let mut by_workload = BTreeMap::<_, Vec<_>>::new();
        for affected in self.affected(pods) {
            by_workload.entry(affected.workload.meta.uid.clone()).or_default().push(affected);
        }
        let groups = Vec::from_iter(by_workload.into_values());
        let described = groups.iter().map(|group| {
            let workload = &group[0].workload;
            let evidence = workloads.evidence(workload);
            let causes = PodCauses::new(workload, &evidence, now);
            let pods = group.iter().map(|AffectedPod { pod, succession, .. }| {
                let is_served = succession.policies.iter().all(|name| self.is_served(name));
                stranded::describe(workload, &causes, pod, &succession.withdrawn, is_served, now)
            });
            HealingWorkload { is_exempt: workload.forbids_restarts, pods: pods.collect() }
        });
        let planned = healing::plan(&Vec::from_iter(described), now);
        planned.into_iter().map(|it| (groups[it.workload][it.pod].clone(), it.policy)).collect()
    }

    /// Those of `pods` that are not Ready or are being deleted, and have a withdrawn revision.
    fn affected(&self, mut pods: Vec<Arc<SlimPod>>) -> Vec<AffectedPod> {
        let cache = &self.context.cache;
        pods.retain(|pod| {
            let is_in_question = pod.meta.deleting || !pod.ready && !pod.is_finished();
            is_in_question
                && pod.applied.is_some()
                && pod.meta.owner.is_some()
                && !self.refused.contains_key(&pod.meta.uid)
        });
        let mut affected = Vec::new();
        for pods in pods.chunk_by(|one, other| one.meta.namespace == other.meta.namespace) {
            match cache.namespaces.get("", &pods[0].meta.namespace) {
                Some(namespace) if !namespace.terminating => affected.extend(self.affected_in(&namespace, pods)),
                _ => {}
            }
        }
        affected
    }

    fn affected_in(&self, namespace: &Namespace, pods: &[Arc<SlimPod>]) -> Vec<AffectedPod> {
        let policies = self.observed.unpacked_for(&namespace.name);
        // Pods that no policy can tell apart are matched once, and each controller is looked up once.
        let mut successions = HashMap::new();
        let mut workloads = HashMap::new();
        let affected = pods.iter().filter_map(|pod| {
            let succession = successions.entry(dedup_key(pod)).or_insert_with(|| {
                Arc::new(self.withdrawals.succession(&policies, namespace, pod, |name| self.is_deleted(name)))
            });
            if succession.withdrawn.is_empty() {
                return None;
            }
            let workload = workloads.entry(&pod.meta.owner).or_insert_with(|| self.workload_of(pod)).clone()?;
            Some(AffectedPod { workload, pod: pod.clone(), succession: succession.clone() })
        });
        affected.collect()
    }

    /// None unless a ReplicaSet, StatefulSet or DaemonSet would make the pod again.
    fn workload_of(&self, pod: &SlimPod) -> Option<Arc<Workload>> {
        let workloads = &self.context.cache.workloads;
        let namespace = &pod.meta.namespace;
        let controller = pod.meta.owner.as_deref()?;
        let (kind, owner) = match controller.kind? {
            kind @ (Kind::STATEFUL_SET | Kind::DAEMON_SET) => (kind, Arc::new(controller.clone())),
            Kind::REPLICA_SET => {
                let set = workloads.replica_sets.get(namespace, &controller.name)?;
                if set.meta.deleting || !set.meta.is(Kind::REPLICA_SET, controller) {
                    return None;
                }
                match &set.meta.owner {
                    Some(owner) if owner.kind == Some(Kind::DEPLOYMENT) => (Kind::DEPLOYMENT, owner.clone()),
                    _ => return set.as_workload().map(Arc::new),
                }
            }
            _ => return None,
        };
        workloads.get(kind, namespace, &owner.name).filter(|it| it.meta.is(kind, &owner) && !it.meta.deleting)
    }

    /// A store that is not filled, or whose watch is broken, cannot tell that a policy is gone.
    fn is_deleted(&self, policy: &str) -> bool {
        let key = Key::of_policy(policy);
        let store = self.context.cache.policy_stores()[usize::from(!key.namespace.is_empty())];
        store.state() == WatchState::Synced
            && store.get(&key.namespace, &key.name).is_none_or(|it| it.metadata.deletion_timestamp.is_some())
    }

    fn is_served(&self, policy: &str) -> bool {
        let report = self.observed.get(policy).and_then(|policy| self.configurations.reports.on(policy));
        report.is_some_and(|report| report.is_complete())
    }

    /// Returns how long to wait before the next search.
    async fn delete_all(&mut self, deletions: &[Deletion]) -> Duration {
        let outcomes = join_all(deletions.iter().map(|(affected, policy)| self.delete(affected, policy))).await;
        // Without the right every deletion is refused, and the API server is not to be asked ten times a second.
        let pause = if outcomes.iter().all(Result::is_err) { LONGEST_PAUSE } else { Duration::ZERO };
        for ((affected, _), outcome) in deletions.iter().zip(outcomes) {
            if let Err(error) = outcome {
                warn!(
                    "{error}; this pod cannot start with a revision that new pods no longer get, so delete it by hand"
                );
                self.refused.insert(affected.pod.meta.uid.clone(), Instant::now());
            }
        }
        if deletions.is_empty() { SHORTEST_PAUSE } else { pause }
    }

    /// Deletes the pod only as it was judged. One that has changed since may be Ready.
    async fn delete(&self, AffectedPod { workload, pod, .. }: &AffectedPod, policy: &str) -> Result<(), Error> {
        let Context { api, cache, events, metrics, .. } = &*self.context;
        let key = pod.meta.key();
        let cached = cache.workloads.pods.get_with_version(&key.namespace, &key.name);
        let Some((_, version)) = cached.filter(|(cached, _)| cached == pod) else { return Ok(()) };
        let unchanged =
            Preconditions { uid: Some(pod.meta.uid.to_string()), resource_version: Some(version.0.to_string()) };
        let Some(answer) = api.delete_if(Kind::POD, &key, unchanged).await? else { return Ok(()) };
        // The next plan must see that this pod is leaving, however the watch lags.
        cache.absorb_text(Kind::POD, &answer);
        metrics.policy_healed(policy);
        let about = Owner { kind: workload.kind(), key: workload.meta.key(), uid: workload.meta.uid.to_string() };
        let message = format!(
            "pod {} was deleted: it could not become ready, and had a revision of the policy {policy} that new pods do not get",
            key.name
        );
        events.publish(&about, Severity::Normal, "PodReplaced", &message);
        Ok(())
    }
}

fn is_halted(context: &Context, policy: &AcceptedPolicy) -> bool {
    let Some(resource) = PodDefaults::cached(&context.cache, &policy.key()) else { return false };
    resource.status.as_ref().is_some_and(|status| {
        status.revision.as_deref() == Some(policy.revision())
            && status.rollout.as_ref().is_some_and(|rollout| rollout.halt.is_some())
    })
}

#[cfg(test)]
mod tests;
