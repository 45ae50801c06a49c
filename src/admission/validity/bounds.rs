//! A LimitRange's ratios, and its bounds for a whole pod. They mirror `PodValidateLimitFunc` in Kubernetes.
//!
//! Where a namespace's LimitRanges give different defaults, a container must fit whichever it gets.

use std::collections::HashMap;

use super::Violations;
use super::pod::{MergedContainer, MergedPod};
use super::resources::AmountKind::{self, Limits, Requests};
use super::suspects::Suspects;
use crate::merge::{Outcome, SkipReason};
use crate::pod::{Amount, PodPath, Quantity};

/// The least and the most that an amount can turn out to be.
#[derive(Clone, Copy)]
struct Span {
    least: Quantity,
    most: Quantity,
}

pub fn container_beyond_a_ratio(pod: &MergedPod<'_>, found: &mut Violations) {
    let range = &pod.context.plugins.limit_range;
    let suspects = Suspects::new(pod, SkipReason::ResourceClash);
    for resource in range.resources() {
        let Some(ratio) = range.of(resource).and_then(|defaults| defaults.bounds.ratio.as_ref()) else { continue };
        for container in &pod.containers {
            let request = Requests.lowest_after_defaults(container.fields, resource, range);
            if !is_within(ratio, request, Limits.highest_after_defaults(container.fields, resource, range)) {
                let blamed = blame(&suspects, &[container], Vec::new(), &AmountKind::BOTH, resource);
                found.clash(blamed, ratio_message("a container", resource, ratio));
            }
        }
    }
}

/// The API server takes a limit with no request for the request too. A policy that asked for little, and was refused
/// that, would so reserve its whole limit, and the pod might fit no node.
pub fn limit_in_place_of_a_skipped_request(pod: &MergedPod<'_>, found: &mut Violations) {
    let clashed =
        pod.notes.iter().filter(|note| note.skip().is_some_and(|skip| skip.reason == SkipReason::ResourceClash));
    let clashed = HashMap::<_, _>::from_iter(clashed.map(|note| (&note.path, &note.source)));
    if clashed.is_empty() {
        return;
    }
    let suspects = Suspects::new(pod, SkipReason::ResourceClash);
    for resource in pod.context.plugins.limit_range.resources() {
        for container in pod.containers.iter().filter(|it| Requests.amount(it.fields, resource).is_none()) {
            let [request, limit] = AmountKind::BOTH.map(|side| container.path(&side.path(resource)));
            let giver_of_limit = suspects.change_at(&limit).filter(|note| note.outcome == Outcome::Set);
            if giver_of_limit.is_some_and(|note| clashed.get(&request) == Some(&&note.source)) {
                found.clash(
                    [limit],
                    format!("its request for {resource} is skipped, so the limit would become the request"),
                );
            }
        }
    }
}

pub fn pod_outside_a_limit_range(pod: &MergedPod<'_>, found: &mut Violations) {
    let suspects = Suspects::new(pod, SkipReason::ResourceClash);
    for (resource, bounds) in pod.context.plugins.limit_range.pod_bounds() {
        let [request, limit] = AmountKind::BOTH.map(|side| total(pod, side, resource));
        let mut object = |sides: &[AmountKind], message: String| {
            // Where the pod has an amount of its own, its containers' do not count.
            let is_summed = sides.iter().any(|side| side.amount(pod.spec, resource).is_none());
            let containers = if is_summed { Vec::from_iter(&pod.containers) } else { Vec::new() };
            let of_pod = AmountKind::BOTH.map(|side| PodPath::spec(&side.path(resource)));
            found.clash(blame(&suspects, &containers, of_pod.into(), sides, resource), message);
        };
        if let Some(min) = &bounds.min {
            let message = || format!("a LimitRange needs a pod to have at least {} of {resource}", min.written);
            if request.is_none_or(|request| request.least < min.quantity) {
                object(&[Requests], message());
            } else if limit.is_some_and(|limit| limit.least < min.quantity) {
                object(&[Limits], message());
            }
        }
        if let Some(max) = &bounds.max {
            let message = || format!("a LimitRange needs a pod to be limited to at most {} of {resource}", max.written);
            if limit.is_none_or(|limit| limit.most > max.quantity) {
                object(&[Limits], message());
            } else if request.is_some_and(|request| request.most > max.quantity) {
                object(&[Requests], message());
            }
        }
        if let Some(ratio) = &bounds.ratio
            && !is_within(ratio, request.map(|request| request.least), limit.map(|limit| limit.most))
        {
            object(&AmountKind::BOTH, ratio_message("a pod", resource, ratio));
        }
    }
}

/// Mirrors `limitRequestRatioConstraint` in Kubernetes, down to its floating point arithmetic.
fn is_within(ratio: &Amount, request: Option<Quantity>, limit: Option<Quantity>) -> bool {
    let [request, limit] = [request, limit].map(|amount| amount.unwrap_or_default().thousandths());
    request > 0.0 && limit > 0.0 && limit / request * 1000.0 <= ratio.quantity.thousandths()
}

fn ratio_message(holder: &str, resource: &str, ratio: &Amount) -> String {
    format!("a LimitRange needs {holder} to have a limit of {resource} of at most {} times its request", ratio.written)
}

/// Mirrors `podRequests` and `podLimits` in Kubernetes. None if neither the pod nor any container has the amount.
fn total(pod: &MergedPod<'_>, side: AmountKind, resource: &str) -> Option<Span> {
    let range = &pod.context.plugins.limit_range;
    let peak = |amount_of: &dyn Fn(&MergedContainer<'_>) -> Option<Quantity>| {
        let mut of_staying = Quantity::default();
        let totals = pod.containers.iter().filter_map(|container| {
            let total = of_staying + amount_of(container)?;
            if !container.runs_alone() {
                of_staying = total;
            }
            Some(total)
        });
        totals.max()
    };
    let least = peak(&|container| side.lowest_after_defaults(container.fields, resource, range));
    let most = peak(&|container| side.highest_after_defaults(container.fields, resource, range));
    let summed = least.zip(most).map(|(least, most)| Span { least, most });
    if !matches!(resource, "cpu" | "memory") {
        return summed;
    }
    let of_pod = |side: AmountKind| side.amount(pod.spec, resource).map(|amount| Span { least: amount, most: amount });
    of_pod(side).or(summed).or_else(|| of_pod(Limits))
}

/// The changes to these amounts. A whole container is the last thing to give up.
fn blame(
    suspects: &Suspects<'_>,
    containers: &[&MergedContainer<'_>],
    mut paths: Vec<PodPath>,
    sides: &[AmountKind],
    resource: &str,
) -> Vec<PodPath> {
    for container in containers.iter().rev() {
        // A limit with no request is also the request.
        let is_derived = Requests.amount(container.fields, resource).is_none();
        let counted = AmountKind::BOTH.into_iter().filter(|side| sides.contains(side) || *side == Limits && is_derived);
        paths.extend(counted.map(|side| container.path(&side.path(resource))));
    }
    let fields = suspects.fields(&paths);
    if fields.is_empty() { containers.iter().rev().filter_map(|it| suspects.whole(it)).collect() } else { fields }
}
