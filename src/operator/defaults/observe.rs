//! What the cache holds of a policy's scope.

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;

use crate::api::{Kind, PodDefaults};
use crate::defaults::AcceptedPolicy;
use crate::defaults::census::{Census, Scope};
use crate::inventory::Namespace;
use crate::operator::context::Context;

/// Without one of these, a count would be wrong.
pub const COUNTED: [Kind; 5] = [Kind::POD, Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::JOB];

/// The namespaces that the policy reaches, without those that are being deleted.
pub fn namespaces(context: &Context, policy: &AcceptedPolicy) -> Vec<Arc<Namespace>> {
    let store = &context.cache.namespaces;
    let mut namespaces = match &policy.spec().namespaces {
        Some(names) => names.iter().filter_map(|name| store.get("", name)).collect(),
        None => store.all(),
    };
    let installation = context.policies.installation();
    namespaces.retain(|namespace| !namespace.terminating && installation.reaches(policy, namespace));
    namespaces.sort_by(|one, other| one.name.cmp(&other.name));
    namespaces.dedup();
    namespaces
}

pub fn census(
    context: &Context,
    resource: &PodDefaults,
    policy: &AcceptedPolicy,
    namespaces: &[Arc<Namespace>],
) -> Census {
    let (cache, policies, now) = (&context.cache, context.policies.set(), Timestamp::now());
    let accepted = resource.status.as_ref().and_then(|status| status.accepted_time.as_ref()).map_or(now, |time| time.0);
    let mut census = Census::default();
    // A large scope takes milliseconds, which no pod that is being admitted should wait for.
    tokio::task::block_in_place(|| {
        for namespace in namespaces {
            let scope = Scope { policy, policies: &policies, namespace: namespace, accepted };
            cache.workloads.pods.in_namespace(&namespace.name).iter().for_each(|pod| census.count_pod(scope, pod));
            for workload in cache.workloads.stores().flat_map(|store| store.in_namespace(&namespace.name)) {
                census.count_workload(scope, &workload, || cache.workloads.judge(&workload, now));
            }
        }
    });
    census
}
