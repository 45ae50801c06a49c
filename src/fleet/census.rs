//! Counts the pods and workloads in each policy's scope. A change costs the matching of what changed, and pods that
//! policies cannot tell apart are matched once.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;

use super::attribution::policies_behind;
use super::standing::Standing;
use crate::api::poddefaults::{PodCounts, WorkloadCounts};
use crate::api::{GROUP, Kind};
use crate::inventory::{Key, Namespace, SlimPod, Workload, fingerprint};
use crate::policy::{AcceptedPolicy, PolicySet};
use crate::readiness::{ReadyState, Site, Verdict};

/// How many unhealthy workloads the condition names.
const NAMED: usize = 5;
/// Each workload's share of the condition's message, so that a long one cannot push the others out.
const LONGEST_LINE: usize = 700;

/// What one policy's scope holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub pods: PodCounts,
    pub workloads: WorkloadCounts,
    /// When the newest pod without this revision was made. A recent one may mean that the webhook is not reached.
    pub newest_outdated: Option<Timestamp>,
    /// The workloads whose pods are refused because a call to this policy's webhook failed.
    pub blaming_the_webhook: i32,
    unhealthy: BTreeSet<(CauseOrigin, Arc<str>)>,
}

/// Where an unhealthy workload's cause lies. The condition names the workloads in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum CauseOrigin {
    ThisPolicy,
    Elsewhere,
}

pub struct Census {
    policies: Arc<PolicySet>,
    namespaces: HashMap<Box<str>, NamespaceCensus>,
    /// The policies whose tally may have changed.
    touched: Touched,
    /// The policies for the namespace that was counted last, so that a run of its pods has them parsed once.
    unpacked: Option<(Box<str>, Arc<PolicySet>)>,
}

type Touched = HashSet<Arc<str>>;

#[derive(Default)]
struct NamespaceCensus {
    /// None while it is not known, or is being deleted. Nothing counts then.
    record: Option<Arc<Namespace>>,
    /// One pod for each [`dedup_key`], and how many have it.
    pods: HashMap<u64, (Arc<SlimPod>, i32)>,
    workloads: HashMap<(Kind, Box<str>), (Arc<Workload>, WorkloadHealth)>,
    tallies: HashMap<Arc<str>, Tally>,
}

#[derive(Clone, PartialEq)]
enum WorkloadHealth {
    Ready,
    Progressing,
    /// Holds the workload's line for the condition, and where its cause lies.
    Unhealthy(Arc<str>, Option<Arc<Site>>),
}

/// A key that is equal for pods that no policy can tell apart.
pub fn dedup_key(pod: &SlimPod) -> u64 {
    let flags = [pod.mirror, pod.is_active(), pod.meta.owner.is_some()];
    let scope = (&pod.meta.namespace, &pod.labels, pod.skip_policies(), &pod.content_rules);
    fingerprint(&(scope, &pod.applied, pod.workload(), flags))
}

impl Census {
    pub fn new(policies: Arc<PolicySet>) -> Self {
        let touched = policies.all().map(|policy| policy.shared_name().clone()).collect();
        Self { policies, namespaces: HashMap::new(), touched, unpacked: None }
    }

    /// Counts again only where a policy that changed reaches or reached. All policies are counted there,
    /// since the labels that one adds can bring pods into another's scope.
    pub fn set_policies(&mut self, policies: Arc<PolicySet>) {
        let before = std::mem::replace(&mut self.policies, policies.clone());
        self.unpacked = None;
        let only_in = |one: &PolicySet, other: &PolicySet| {
            let is_kept = |policy: &AcceptedPolicy| other.get(policy.name()).is_some_and(|it| std::ptr::eq(it, policy));
            Vec::from_iter(one.all().filter(|policy| !is_kept(policy)).cloned())
        };
        let changed = [only_in(&policies, &before), only_in(&before, &policies)].concat();
        self.touched.extend(changed.iter().map(|policy| policy.shared_name().clone()));
        let is_new = |policy: &&Arc<AcceptedPolicy>| policy.team().is_none() && before.get(policy.name()).is_none();
        let new = HashSet::<_>::from_iter(changed.iter().filter(is_new).map(|policy| policy.name()));
        // A pod counts for a policy that its record names, also outside that policy's scope.
        let names_a_new_one =
            |(pod, _): &(Arc<SlimPod>, i32)| pod.record().policies().any(|(name, _)| new.contains(name));
        for (namespace, census) in &mut self.namespaces {
            let is_reached =
                |namespace: &Arc<Namespace>| changed.iter().any(|it| policies.installation().reaches(it, namespace));
            if census.record.as_ref().is_some_and(is_reached)
                || changed.iter().any(|policy| census.tallies.contains_key(policy.name()))
                || !new.is_empty() && census.pods.values().any(names_a_new_one)
            {
                census.count_again(&policies.unpacked_for(namespace), &mut self.touched);
            }
        }
    }

    pub fn set_namespace(&mut self, name: &str, record: Option<Arc<Namespace>>) {
        self.edit(name, |census, policies, touched| {
            census.record = record.filter(|namespace| !namespace.terminating);
            census.count_again(policies, touched);
        });
    }

    /// Counts `more` pods like this one. A negative number takes some away.
    pub fn add_pods(&mut self, pod: &Arc<SlimPod>, more: i32) {
        self.edit(&pod.meta.namespace, |census, policies, touched| {
            let count = census.pods.remove(&dedup_key(pod)).map_or(0, |(_, count)| count) + more;
            census.pods.extend((count != 0).then(|| (dedup_key(pod), (pod.clone(), count))));
            census.count_pods(policies, pod, more, touched);
        });
    }

    pub fn set_workload(&mut self, kind: Kind, key: &Key, judged: Option<(Arc<Workload>, &Verdict)>) {
        self.edit(&key.namespace, |census, policies, touched| {
            let slot = (kind, Box::from(&*key.name));
            let before = census.workloads.remove(&slot);
            let after = judged.map(|(workload, verdict)| (workload, WorkloadHealth::of(kind, key, verdict)));
            // Most changes of a workload touch nothing that is counted.
            let counted = |(it, health): &(Arc<Workload>, WorkloadHealth)| {
                let scope = fingerprint(&(&it.pod_labels, &it.skip_policies, &it.content_rules, it.ended()));
                (scope, it.own_settings.clone(), health.clone())
            };
            if before.as_ref().map(counted) != after.as_ref().map(counted) {
                for (entry, more) in [(&before, -1), (&after, 1)] {
                    if let Some((workload, health)) = entry {
                        census.count_workload(policies, workload, health, more, touched);
                    }
                }
            }
            census.workloads.extend(after.map(|after| (slot, after)));
        });
    }

    /// The tallies that may have changed since the last call.
    pub fn take_changes(&mut self) -> Vec<(Arc<AcceptedPolicy>, Tally)> {
        self.unpacked = None;
        let touched = std::mem::take(&mut self.touched);
        let policies = self.policies.all().filter(|policy| touched.contains(policy.name()));
        let tallies = |name| self.namespaces.values().filter_map(move |census| census.tallies.get::<str>(name));
        policies.map(|policy| (policy.clone(), tallies(policy.name()).fold(Tally::default(), Tally::plus))).collect()
    }

    fn edit(&mut self, namespace: &str, change: impl FnOnce(&mut NamespaceCensus, &PolicySet, &mut Touched)) {
        let census = self.namespaces.entry(namespace.into()).or_default();
        self.unpacked.take_if(|(unpacked_for, _)| **unpacked_for != *namespace);
        let (_, policies) =
            self.unpacked.get_or_insert_with(|| (namespace.into(), self.policies.unpacked_for(namespace)));
        change(census, policies, &mut self.touched);
        if census.record.is_none() && census.pods.is_empty() && census.workloads.is_empty() {
            self.namespaces.remove(namespace);
        }
    }
}

impl NamespaceCensus {
    fn count_again(&mut self, policies: &PolicySet, touched: &mut Touched) {
        touched.extend(std::mem::take(&mut self.tallies).into_keys());
        let pods = std::mem::take(&mut self.pods);
        let workloads = std::mem::take(&mut self.workloads);
        pods.values().for_each(|(pod, count)| self.count_pods(policies, pod, *count, touched));
        workloads.values().for_each(|(workload, health)| self.count_workload(policies, workload, health, 1, touched));
        (self.pods, self.workloads) = (pods, workloads);
    }

    fn count_pods(&mut self, policies: &PolicySet, pod: &SlimPod, more: i32, touched: &mut Touched) {
        let Some(namespace) = self.record.clone() else { return };
        for (name, standing) in policies.standings(&namespace, pod) {
            let Some(policy) = policies.get(name) else { continue };
            let Tally { pods, newest_outdated, .. } = self.tally(policy, touched);
            pods.matched += more;
            *if standing == Standing::Current { &mut pods.current } else { &mut pods.outdated } += more;
            // A copy that was given this revision has reached the webhook.
            if standing == Standing::Lacking {
                *newest_outdated = pod.meta.created.max(*newest_outdated);
            }
        }
    }

    fn count_workload(
        &mut self,
        policies: &PolicySet,
        workload: &Workload,
        health: &WorkloadHealth,
        more: i32,
        touched: &mut Touched,
    ) {
        let Some(namespace) = self.record.clone() else { return };
        // A Job that ended earlier says nothing about this generation.
        let is_history =
            |policy: &AcceptedPolicy| workload.ended().is_some_and(|ended| Some(ended) < policy.accepted());
        let matching = policies.matching(&namespace, &workload.into());
        let to_blame = match health {
            WorkloadHealth::Unhealthy(_, Some(site)) => policies_behind(site, &workload.own_settings, &matching),
            _ => Vec::new(),
        };
        for policy in matching.into_iter().filter(|policy| !is_history(policy)) {
            let tally = self.tally(policy, touched);
            match health {
                WorkloadHealth::Ready => tally.workloads.ready += more,
                WorkloadHealth::Progressing => tally.workloads.progressing += more,
                WorkloadHealth::Unhealthy(line, _) => {
                    tally.workloads.unhealthy += more;
                    let blames_webhook =
                        line.contains(&format!("failed calling webhook \"{}.{GROUP}\"", policy.name()));
                    if blames_webhook {
                        tally.blaming_the_webhook += more;
                    }
                    let is_to_blame = blames_webhook || to_blame.contains(&policy.name());
                    let entry =
                        (if is_to_blame { CauseOrigin::ThisPolicy } else { CauseOrigin::Elsewhere }, line.clone());
                    _ = if more > 0 { tally.unhealthy.insert(entry) } else { tally.unhealthy.remove(&entry) };
                }
            }
        }
    }

    fn tally(&mut self, policy: &AcceptedPolicy, touched: &mut Touched) -> &mut Tally {
        touched.insert(policy.shared_name().clone());
        self.tallies.entry(policy.shared_name().clone()).or_default()
    }
}

impl WorkloadHealth {
    fn of(kind: Kind, key: &Key, verdict: &Verdict) -> Self {
        if verdict.state == ReadyState::Failed || verdict.cause().is_some() {
            let line = format!("{kind} {key}: {}: {}", verdict.reason, verdict.message);
            Self::Unhealthy(line[..line.floor_char_boundary(LONGEST_LINE)].into(), verdict.site.clone())
        } else if verdict.is_ready() {
            Self::Ready
        } else {
            Self::Progressing
        }
    }
}

impl Tally {
    fn plus(mut self, other: &Self) -> Self {
        self.pods.matched += other.pods.matched;
        self.pods.current += other.pods.current;
        self.pods.outdated += other.pods.outdated;
        self.workloads.ready += other.workloads.ready;
        self.workloads.progressing += other.workloads.progressing;
        self.workloads.unhealthy += other.workloads.unhealthy;
        self.blaming_the_webhook += other.blaming_the_webhook;
        self.newest_outdated = self.newest_outdated.max(other.newest_outdated);
        self.unhealthy.extend(other.unhealthy.iter().take(NAMED).cloned());
        self.unhealthy = self.unhealthy.into_iter().take(NAMED).collect();
        self
    }

    /// Whether some workload's cause lies in what this policy gave.
    pub fn is_policy_to_blame(&self) -> bool {
        self.unhealthy.first().is_some_and(|(origin, _)| *origin == CauseOrigin::ThisPolicy)
    }

    /// The unhealthy workloads and their causes, if there are any. Those that the policy is to blame for come first.
    pub fn trouble(&self) -> Option<String> {
        let more = usize::try_from(self.workloads.unhealthy).unwrap_or_default().saturating_sub(NAMED);
        let rest = (more > 0).then(|| format!("and {more} more"));
        let named = self.unhealthy.iter().map(|(_, line)| line.to_string());
        (!self.unhealthy.is_empty()).then(|| Vec::from_iter(named.chain(rest)).join("; "))
    }
}
