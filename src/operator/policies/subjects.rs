//! Gathers the workloads that a policy's rollout is about.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::admission::{Admitted, Candidate, Pin, Purpose, admit_parsed};
use crate::api::rollout::EVERY_WORKLOAD;
use crate::api::{Kind, PodDefaults};
use crate::cluster::Error;
use crate::fleet::rollout::RolloutWorkload;
use crate::fleet::standing::Standing;
use crate::inventory::record::AppliedPolicies;
use crate::inventory::{Namespace, PodSource, SlimPod, Strategy, Timestamp, Workload, WorkloadDetail};
use crate::operator::context::Context;
use crate::operator::reconcile::resource::Managed;
use crate::pod::{differences, pod_content};
use crate::policy::staging::is_in_share;
use crate::policy::{AcceptedPolicy, PolicySet};

const RESTARTABLE: [Kind; 3] = [Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET];
/// Kubernetes' own default for a Deployment.
const DEFAULT_DEADLINE: i32 = 600;
/// In one look, so that a large scope cannot delay a halt.
const MOST_FETCHED: usize = 50;

/// Whether the new spec changes a workload's pods, by its UID. A record keeps no template, so each costs a request.
#[derive(Default)]
pub struct Effects {
    generation: i64,
    by_uid: HashMap<Box<str>, (i64, bool)>,
}

struct WorkloadScan<'a> {
    context: &'a Context,
    /// Those for the namespace that is being looked at.
    policies: Arc<PolicySet>,
    policy: &'a AcceptedPolicy,
    /// The UIDs of the workloads that this policy has restarted.
    recorded: HashSet<String>,
    /// By UID, since when another policy has been restarting a workload.
    busy: HashMap<String, Timestamp>,
}

/// In the order of namespace, kind and name.
pub async fn gather(
    context: &Context,
    resource: &PodDefaults,
    policy: &AcceptedPolicy,
    effects: &mut Effects,
) -> Result<Vec<RolloutWorkload>, Error> {
    let (cache, status) = (&context.cache, resource.status.as_ref().and_then(|status| status.rollout.as_ref()));
    let mut busy = HashMap::new();
    for other in PodDefaults::all(cache).iter().filter(|other| {
        other.metadata.uid != resource.metadata.uid && !other.spec.suspend && other.spec.webhook.enabled
    }) {
        let restarts = other.status.iter().flat_map(|status| &status.rollout).flat_map(|rollout| &rollout.restarts);
        busy.extend(
            restarts.filter(|restart| restart.is_under_way()).map(|restart| (restart.uid.clone(), restart.since.0)),
        );
    }
    let policies = context.policies.set();
    let mut look = WorkloadScan {
        context,
        policies: policies.clone(),
        policy,
        recorded: status.iter().flat_map(|status| &status.restarts).map(|restart| restart.uid.clone()).collect(),
        busy,
    };
    if std::mem::replace(&mut effects.generation, policy.generation()) != policy.generation() {
        effects.by_uid.clear();
    }
    let has_restarts =
        policy.settings().rollout.is_some_and(|it| it.restart.is_some()) && status.is_none_or(|it| it.ending.is_none());
    // An edit can have taken a namespace out of both scopes since one of its workloads was restarted.
    let touched = HashSet::<_>::from_iter(
        status.iter().flat_map(|it| &it.restarts).filter_map(|it| it.workload.split([' ', '/']).nth(1)),
    );
    let namespaces =
        policy.team().map_or_else(|| cache.namespaces.all(), |team| Vec::from_iter(cache.namespaces.get("", team)));
    let (mut subjects, mut fetched) = (Vec::new(), 0);
    for namespace in
        namespaces.iter().filter(|it| policies.installation().reaches(policy, it) || touched.contains(&*it.name))
    {
        look.policies = policies.unpacked_for(&namespace.name);
        let stores = RESTARTABLE.into_iter().filter_map(|kind| cache.workloads.of(kind));
        for workload in Vec::from_iter(stores.flat_map(|store| store.in_namespace(&namespace.name))) {
            let Some((mut subject, pods)) = look.subject(namespace, &workload) else { continue };
            let known =
                effects.by_uid.get(&workload.meta.uid).filter(|(generation, _)| *generation == workload.generation);
            subject.would_change = match known {
                _ if subject.is_updated || !has_restarts && policy.staging().is_none() => Some(true),
                Some((_, would_change)) => Some(*would_change),
                None if fetched == MOST_FETCHED => None,
                None => {
                    fetched += 1;
                    let would_change = look.would_change(namespace, &workload, &pods).await?;
                    effects.by_uid.insert(workload.meta.uid.clone(), (workload.generation, would_change));
                    Some(would_change)
                }
            };
            subjects.push(subject);
            tokio::task::consume_budget().await;
        }
    }
    Ok(subjects)
}

impl WorkloadScan<'_> {
    fn revision_of<'p>(&self, pod: &'p SlimPod) -> Option<&'p str> {
        AppliedPolicies::new(pod.applied.as_deref()?).revision_of(self.policy.name())
    }

    /// With its active pods. None if neither spec concerns it.
    fn subject(&self, namespace: &Namespace, workload: &Workload) -> Option<(RolloutWorkload, Vec<Arc<SlimPod>>)> {
        let (name, workloads) = (self.policy.name(), &self.context.cache.workloads);
        let standing = |pod: Candidate<'_>| {
            self.policies
                .standings_of(namespace, &pod)
                .into_iter()
                .find_map(|(of, standing)| (of == name).then_some(standing))
        };
        let is_behind = |pod: Candidate<'_>| standing(pod).is_some_and(|standing| standing != Standing::Current);
        let evidence = workloads.evidence(workload);
        let pods = Vec::from_iter(evidence.pods.iter().filter(|pod| pod.is_active()).cloned());
        let lacks_new = pods.iter().any(|pod| is_behind(Candidate::from(&**pod).pinned(name, Pin::New)));
        let is_in_scope = [Pin::New, Pin::Settled]
            .into_iter()
            .any(|pin| standing(Candidate::from(workload).pinned(name, pin)).is_some());
        if workload.meta.deleting || !(lacks_new || is_in_scope || self.recorded.contains(&*workload.meta.uid)) {
            return None;
        }
        let percent = self.policy.settings().rollout.map_or(EVERY_WORKLOAD, |rollout| rollout.percent);
        let is_in_share = is_in_share(name, &namespace.name, &workload.meta.name, percent);
        let (is_held, deadline, wanted_hash) = match &workload.detail {
            WorkloadDetail::Deployment(deployment) => (deployment.paused, deployment.progress_deadline, None),
            WorkloadDetail::StatefulSet(set) => {
                (set.strategy == Strategy::OnDelete, None, set.update_revision.as_deref())
            }
            WorkloadDetail::DaemonSet(set) => (set.strategy == Strategy::OnDelete, None, None),
            WorkloadDetail::Job(_) | WorkloadDetail::ReplicaSet(_) | WorkloadDetail::Pod { .. } => return None,
        };
        let is_stuck = |pod: &&Arc<SlimPod>| {
            wanted_hash.is_some_and(|hash| {
                workload.is_observed() && !pod.ready && pod.labels.get("controller-revision-hash") != Some(hash)
            }) && is_behind(Candidate::from(&***pod).pinned(name, Pin::Settled))
                && is_behind(Candidate::from(&***pod))
        };
        let (now, deadline_seconds) = (Timestamp::now(), deadline.unwrap_or(DEFAULT_DEADLINE));
        // Past its deadline it is simply not Ready, or one policy's stuck restore would hold up all others.
        let is_recent = |since: &Timestamp| now.duration_since(*since).as_secs() <= i64::from(deadline_seconds);
        let subject = RolloutWorkload {
            kind: workload.kind(),
            key: workload.meta.key(),
            uid: workload.meta.uid.to_string(),
            generation: workload.generation,
            verdict: crate::readiness::judge(workload, &evidence, now),
            deadline_seconds,
            is_in_share,
            is_updated: !lacks_new && (is_in_share || !pods.is_empty() || self.policy.staging().is_none()),
            is_outdated: pods.iter().any(|pod| is_behind(Candidate::from(&**pod))),
            is_exempt: is_held || workload.forbids_restarts,
            would_change: None,
            is_busy: self.busy.get(&*workload.meta.uid).is_some_and(is_recent),
            stuck_pods: pods.iter().filter(is_stuck).map(|pod| (pod.meta.key(), pod.meta.uid.to_string())).collect(),
        };
        Some((subject, pods))
    }

    /// True also where its pods have a revision whose spec is no longer known.
    async fn would_change(
        &self,
        namespace: &Namespace,
        workload: &Workload,
        pods: &[Arc<SlimPod>],
    ) -> Result<bool, Error> {
        let (name, settled) = (self.policy.name(), self.policy.settled().map(AcceptedPolicy::revision));
        let pin_of = |pod: &Arc<SlimPod>| match self.revision_of(pod) {
            None => Some(Pin::Neither),
            revision => (revision == settled).then_some(Pin::Settled),
        };
        let Some(mut pins) = pods.iter().map(pin_of).collect::<Option<Vec<_>>>() else { return Ok(true) };
        pins.extend(pods.is_empty().then_some(Pin::Settled));
        pins.dedup();
        let live = self.context.api.get_text(workload.kind(), &workload.meta.key()).await?;
        let live = live.and_then(|json| pod_content(&json).ok()?);
        let Some(pod) = live.and_then(|live| PodSource::new(workload.kind(), live)).map(|it| it.next_pod()) else {
            return Ok(false);
        };
        Ok(self.context.cache.within(namespace, |facts| {
            let under =
                |pin| match admit_parsed(&self.policies, &pod, facts, Purpose::Preview(Some((name, pin)))).result {
                    Admitted::Tailored { tailored, .. } => tailored.pod,
                    Admitted::Unchanged | Admitted::TooLarge(_) => pod.clone(),
                };
            let new = under(Pin::New);
            pins.into_iter().any(|pin| !differences(&under(pin), &new).is_empty())
        }))
    }
}
