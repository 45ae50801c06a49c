//! Counts each pod that went without a policy once, also across leaders.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::api::{Kind, PodDefaults};
use crate::inventory::{Key, SlimPod, Timestamp};
use crate::operator::context::Context;
use crate::operator::reconcile::controller::Queue;
use crate::operator::reconcile::events::Severity;
use crate::operator::reconcile::resource::{Managed, Owner};
use crate::policy::{AcceptedPolicy, PolicySet};

#[derive(Default)]
pub struct Missed {
    /// The UIDs of the pods that the first call counted, since they can come again as added pods. None before that
    /// call.
    at_first: Mutex<Option<HashSet<Box<str>>>>,
    /// When the newest pod was made that missed each policy. In the status, it tells the next leader where to go on.
    newest: Mutex<HashMap<Key, Timestamp>>,
}

impl Missed {
    /// The first call looks at every pod, since a new leader may follow an outage.
    pub fn count(&self, context: &Context, policies: &Arc<PolicySet>, added: Vec<Arc<SlimPod>>, statuses: &Queue) {
        let cache = &context.cache;
        let mut at_first = self.at_first.lock();
        let is_first = at_first.is_none();
        let counted = at_first.get_or_insert_default();
        let since = |policy: &AcceptedPolicy| {
            let resource = PodDefaults::cached(cache, &policy.key())?;
            let status = resource.status.as_ref()?;
            let served = status.served_time.as_ref()?.0;
            let missed = if is_first { status.last_missed_time.as_ref() } else { None };
            Some(missed.map_or(served, |missed| served.max(missed.0)))
        };
        let mut told = BTreeMap::new();
        let mut pods = if is_first { cache.workloads.pods.all() } else { added };
        pods.retain(|pod| !counted.contains(&pod.meta.uid));
        pods.sort_by(|one, other| one.meta.namespace.cmp(&other.meta.namespace));
        for pods in pods.chunk_by(|one, other| one.meta.namespace == other.meta.namespace) {
            let Some(namespace) = cache.namespaces.get("", &pods[0].meta.namespace) else { continue };
            let policies = policies.unpacked_for(&namespace.name);
            let missed = |pod| policies.missed(&namespace, pod, since).into_iter().map(move |policy| (pod, policy));
            for (pod, policy) in pods.iter().flat_map(|pod| missed(&**pod)) {
                counted.extend(is_first.then(|| pod.meta.uid.clone()));
                context.metrics.policy_missed(policy.name());
                let mut newest = self.newest.lock();
                let time = newest.entry(policy.key()).or_default();
                *time = pod.meta.created.unwrap_or_default().max(*time);
                statuses.trigger(policy.key());
                let hash = pod.labels.get("pod-template-hash");
                let about = pod.meta.owner.as_ref().and_then(|it| cache.workload_behind(&namespace.name, it, hash));
                let about = about.unwrap_or_else(|| Owner {
                    kind: Kind::POD,
                    key: pod.meta.key(),
                    uid: pod.meta.uid.to_string(),
                });
                told.insert((about.uid.clone(), policy.name().to_owned()), (about, pod.meta.name.clone()));
            }
        }
        for ((_, policy), (about, pod)) in told {
            let message = format!(
                "pod {pod} was created without the policy {policy}, which was in force for it; create it again"
            );
            context.events.publish(&about, Severity::Warning, "PolicyMissed", &message);
        }
    }

    pub fn has_begun(&self) -> bool {
        self.at_first.lock().is_some()
    }

    pub fn newest(&self, policy: &Key) -> Option<Timestamp> {
        self.newest.lock().get(policy).copied()
    }

    pub fn forget(&self, policy: &Key) {
        self.newest.lock().remove(policy);
    }
}
