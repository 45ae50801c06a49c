//! The amounts that a ResourceQuota requires of each container. Whether the quota has room is not judged.

use serde_json::Value;

use super::Violations;
use super::pod::{MergedContainer, MergedPod};
use super::resources::{AmountKind, resources_of};
use super::suspects::{Fault, Suspects};
use crate::merge::SkipReason;
use crate::pod::quota::{QuotaScope, RequiredAmount, ScopedPod, cross_namespace_terms};
use crate::pod::{PodPath, Quantity, ResourceQuota};

/// From this version of Kubernetes on, a pod that has resources of its own needs none on its containers.
const POD_RESOURCES_SINCE: u32 = 34;
/// A pod with no amount of these is BestEffort.
const COMPUTE: [&str; 2] = ["cpu", "memory"];

pub fn amount_missing_for_a_quota(pod: &MergedPod<'_>, found: &mut Violations) {
    for quota in pod.context.demands.quotas.iter().filter(|quota| quota.scopes.is_empty()) {
        check(pod, quota, found);
    }
}

/// This is a rule of its own because it reads more of the pod.
pub fn amount_missing_for_a_scoped_quota(pod: &MergedPod<'_>, found: &mut Violations) {
    let demands = pod.context.demands;
    let class = pod.spec["priorityClassName"].as_str().filter(|class| !class.is_empty());
    let scoped = ScopedPod {
        spec: pod.spec,
        priority_class: class.or(demands.default_priority_class).unwrap_or_default(),
        is_best_effort: !pod.containers.iter().any(|container| asks_for_compute(pod, container)),
    };
    for quota in demands.quotas.iter().filter(|quota| !quota.scopes.is_empty() && quota.covers(&scoped)) {
        check(pod, quota, found);
    }
}

/// Mirrors `podEvaluator.Constraints` in Kubernetes.
fn check(pod: &MergedPod<'_>, quota: &ResourceQuota, found: &mut Violations) {
    let heeds_the_pod = pod.context.demands.kubernetes_minor >= POD_RESOURCES_SINCE;
    if heeds_the_pod && resources_of(pod.spec).next().is_some() {
        return;
    }
    let faults_of = |container: &MergedContainer<'_>| {
        let missing = quota.required.iter().filter(|amount| !ends_up_with(pod, container.fields, **amount));
        Vec::from_iter(missing.map(|RequiredAmount { side, resource }| {
            let mut paths = vec![container.path(&format!("resources.{side}[{resource}]"))];
            paths.extend(heeds_the_pod.then(|| PodPath::spec("resources")));
            Fault { paths, words: format!("requires resources.{side}.{resource} of each container") }
        }))
    };
    let lacking = pod.containers.iter().map(|container| (container, faults_of(container)));
    let lacking = Vec::from_iter(lacking.filter(|(_, faults)| !faults.is_empty()));
    if lacking.is_empty() {
        return;
    }
    let suspects = Suspects::new(pod, SkipReason::Quota);
    let objector = format!("the ResourceQuota {}", quota.name);
    // If the pod's own container never had the amount, then a policy may have brought the pod into the quota's scope.
    let own = lacking.iter().filter(|(container, _)| suspects.addition_of(container).is_none());
    if let Some(fault) = own.flat_map(|(_, faults)| faults).find(|fault| suspects.fields(&fault.paths).is_empty()) {
        let causes = Vec::from_iter(quota.scopes.iter().flat_map(|scope| causes_of(scope, pod, &suspects)));
        if !causes.is_empty() {
            return found.clash(causes, format!("the pod would come under {objector}, which {}", fault.words));
        }
    }
    lacking.iter().for_each(|(container, faults)| suspects.report(container, faults, &objector, found));
}

/// After a LimitRange's defaults. A limit with no request is also the request.
fn ends_up_with(pod: &MergedPod<'_>, container: &Value, RequiredAmount { side, resource }: RequiredAmount) -> bool {
    let has_default = || {
        let defaults = pod.context.plugins.limit_range.of(resource);
        defaults
            .is_some_and(|it| if side == "limits" { it.highest_limit.is_some() } else { it.highest_request.is_some() })
    };
    [side, "limits"].iter().any(|side| !container["resources"][side][resource].is_null()) || has_default()
}

fn asks_for_compute(pod: &MergedPod<'_>, container: &MergedContainer<'_>) -> bool {
    let range = &pod.context.plugins.limit_range;
    let mut amounts = COMPUTE.iter().flat_map(|resource| {
        AmountKind::BOTH.map(|side| side.highest_after_defaults(container.fields, resource, range))
    });
    amounts.any(|amount| amount > Some(Quantity::default()))
}

/// The changes that can have put the pod in this scope.
fn causes_of(scope: &QuotaScope, pod: &MergedPod<'_>, suspects: &Suspects<'_>) -> Vec<PodPath> {
    match scope {
        QuotaScope::Terminating | QuotaScope::NotTerminating => {
            suspects.fields(&[PodPath::spec("activeDeadlineSeconds")])
        }
        QuotaScope::PriorityClassIn(_) | QuotaScope::PriorityClassNotIn(_) => {
            suspects.fields(&[PodPath::spec("priorityClassName")])
        }
        QuotaScope::CrossNamespacePodAffinity => suspects.fields(&cross_namespace_terms(pod.spec)),
        QuotaScope::NotBestEffort => {
            let causes_in = |container: &MergedContainer<'_>| {
                let amounts = resources_of(container.fields).filter(|(_, resource)| COMPUTE.contains(resource));
                let paths = Vec::from_iter(amounts.map(|(side, resource)| container.path(&side.path(resource))));
                let adder = suspects.addition_of(container).map(|addition| &addition.source);
                let came_with_it =
                    |path: &PodPath| suspects.change_at(path).is_some_and(|it| Some(&it.source) == adder);
                if paths.iter().any(came_with_it) {
                    Vec::from_iter(suspects.whole(container))
                } else {
                    suspects.fields(&paths)
                }
            };
            pod.containers.iter().flat_map(causes_in).collect()
        }
        // The API server lets no such quota count CPU or memory.
        QuotaScope::BestEffort | QuotaScope::Other => Vec::new(),
    }
}
