//! Requests and limits, of containers and of the pod as a whole, as they will be once the API server has rounded them
//! and a LimitRange has filled in the added containers.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::pod::{MergedContainer, MergedPod};
use super::{ViolationKind, Violations};
use crate::api::names::MAX_LABEL;
use crate::merge::Step;
use crate::pod::derived::Derived;
use crate::pod::{LimitRange, PodPath, Quantity, entries, is_indivisible, is_unset};

/// For so many init containers that ask for too much, the sidecars beside each are suspects too.
const BLAMED_WITH_SIDECARS: usize = 8;

/// One of the two maps of a `resources` field.
#[derive(Clone, Copy, PartialEq)]
pub enum AmountKind {
    Requests,
    Limits,
}

impl AmountKind {
    pub const BOTH: [Self; 2] = [Self::Requests, Self::Limits];

    fn field(self) -> &'static str {
        match self {
            Self::Requests => "requests",
            Self::Limits => "limits",
        }
    }

    pub fn amount(self, holder: &Value, resource: &str) -> Option<Quantity> {
        Quantity::of(&holder["resources"][self.field()][resource]).map(Quantity::as_stored)
    }

    /// The most that a container ends up with, whichever of the namespace's LimitRanges fills it in.
    pub fn highest_after_defaults(self, container: &Value, resource: &str, range: &LimitRange) -> Option<Quantity> {
        let default =
            range.of(resource).map(|it| if self == Self::Limits { &it.highest_limit } else { &it.highest_request });
        self.stated(container, resource).or_else(|| Some(default?.as_ref()?.quantity))
    }

    pub fn lowest_after_defaults(self, container: &Value, resource: &str, range: &LimitRange) -> Option<Quantity> {
        let default =
            range.of(resource).map(|it| if self == Self::Limits { &it.lowest_limit } else { &it.lowest_request });
        self.stated(container, resource).or_else(|| Some(default?.as_ref()?.quantity))
    }

    /// A limit with no request is also the request.
    fn stated(self, container: &Value, resource: &str) -> Option<Quantity> {
        self.amount(container, resource).or_else(|| Self::Limits.amount(container, resource))
    }

    pub fn path(self, resource: &str) -> String {
        format!("resources.{}[{resource}]", self.field())
    }
}

pub fn resources_of(holder: &Value) -> impl Iterator<Item = (AmountKind, &str)> {
    let resources = &holder["resources"];
    let of = move |side: AmountKind| entries(&resources[side.field()]).map(move |(name, _)| (side, name.as_str()));
    of(AmountKind::Requests).chain(of(AmountKind::Limits))
}

/// Each resource once, since a limit with no request is also the request.
fn requests_of(holder: &Value) -> impl Iterator<Item = (AmountKind, &str)> {
    resources_of(holder).filter(|(side, resource)| {
        matches!(side, AmountKind::Requests) || holder["resources"]["requests"][resource].is_null()
    })
}

/// Mirrors `validateResourceRequirements` in Kubernetes.
pub fn amounts_that_need_another(pod: &MergedPod<'_>, found: &mut Violations) {
    for container in &pod.containers {
        check_amounts(container.fields, |field| container.path(field), |fields| container.with(fields), found);
    }
    check_amounts(pod.spec, PodPath::spec, |fields| fields, found);
}

fn check_amounts(
    holder: &Value,
    path: impl Fn(&str) -> PodPath,
    with: impl Fn(Value) -> Value,
    found: &mut Violations,
) {
    let has_cpu_or_memory =
        LazyCell::new(|| resources_of(holder).any(|(_, resource)| matches!(resource, "cpu" | "memory")));
    for (side, resource) in resources_of(holder) {
        if resource.starts_with("hugepages-") && !*has_cpu_or_memory {
            let remedy = with(json!({"resources": {"requests": {"cpu": "1m"}}}));
            found.lack(path(&side.path(resource)), "huge pages need a request or limit of cpu or memory", remedy);
        }
        if side == AmountKind::Limits {
            continue;
        }
        let Some(request) = side.amount(holder, resource) else { continue };
        let both = || [side, AmountKind::Limits].map(|side| path(&side.path(resource)));
        match AmountKind::Limits.amount(holder, resource) {
            None if is_indivisible(resource) => {
                found.clash([path(&side.path(resource))], format!("a request of {resource} needs an equal limit"));
            }
            Some(limit) if is_indivisible(resource) && request != limit => {
                found.clash(both(), format!("the request and the limit of {resource} must be equal"));
            }
            Some(limit) if request > limit => found.clash(both(), "the request would be above the limit"),
            _ => {}
        }
    }
}

/// Mirrors `validateResourceRequirements` in Kubernetes.
pub fn request_above_the_default_limit(pod: &MergedPod<'_>, found: &mut Violations) {
    let range = &pod.context.plugins.limit_range;
    if range.is_empty() {
        return;
    }
    for container in &pod.containers {
        for (resource, _) in entries(&container.fields["resources"]["requests"]) {
            if let Some(limit) = range.of(resource).and_then(|it| it.lowest_limit.as_ref())
                && AmountKind::Limits.amount(container.fields, resource).is_none()
                && AmountKind::Requests.amount(container.fields, resource) > Some(limit.quantity)
            {
                let message = format!(
                    "the request would be above the limit of {} that a LimitRange gives the container; set a limit too",
                    limit.written
                );
                found.clash([container.path(&AmountKind::Requests.path(resource))], message);
            }
        }
    }
}

/// Mirrors `PodValidateLimitFunc` in Kubernetes.
pub fn amount_outside_a_limit_range(pod: &MergedPod<'_>, found: &mut Violations) {
    let range = &pod.context.plugins.limit_range;
    if range.is_empty() {
        return;
    }
    for container in &pod.containers {
        for (side, resource) in resources_of(container.fields) {
            let Some(bounds) = range.of(resource).map(|it| &it.bounds) else { continue };
            let Some(amount) = side.amount(container.fields, resource) else { continue };
            let below = bounds.min.as_ref().filter(|min| amount < min.quantity).map(|min| ("least", min));
            let above = bounds.max.as_ref().filter(|max| amount > max.quantity).map(|max| ("most", max));
            if let Some((end, bound)) = below.or(above) {
                let message = format!("a LimitRange allows a container at {end} {} of {resource}", bound.written);
                found.clash([container.path(&side.path(resource))], message);
            }
        }
    }
}

/// Mirrors `SetDefaults_Pod` in Kubernetes.
/// The API server takes a limit with no request for the request too.
pub fn removed_request_that_comes_back(pod: &MergedPod<'_>, found: &mut Violations) {
    let removed = pod.notes.iter().filter(|note| note.step == Step::Remove && note.is_change());
    let removed: HashSet<&str> = removed.map(|note| &*note.path).collect();
    if removed.is_empty() {
        return;
    }
    let kept: HashSet<&PodPath> =
        pod.notes.iter().filter(|note| note.skip().is_some()).map(|note| &note.path).collect();
    let mut check = |derived: Derived, path: &dyn Fn(&str) -> PodPath| {
        for resource in derived.requested() {
            let [request, limit] = AmountKind::BOTH.map(|side| path(&side.path(resource)));
            let advice = if kept.contains(&limit) { ", which has to stay" } else { "; remove the limit too" };
            if removed.contains(&*request) {
                found.clash([request], format!("the API server derives a missing request from the limit{advice}"));
            }
        }
    };
    check(Derived::for_pod(pod.spec), &PodPath::spec);
    for container in &pod.containers {
        check(Derived::for_container(&container.fields["resources"]), &|field| container.path(field));
    }
}

/// What one container asks for of one resource.
struct ContainerAmount<'a> {
    container: &'a MergedContainer<'a>,
    amount: Quantity,
    /// None for a LimitRange's default.
    side: Option<AmountKind>,
}

/// The containers that ask for one resource, in the order in which they start.
#[derive(Default)]
struct Demand<'a> {
    /// Native sidecars and containers.
    staying: Vec<ContainerAmount<'a>>,
    of_staying: Quantity,
    /// Each plain init container, with how many sidecars run beside it and what they all ask for.
    passing: Vec<(ContainerAmount<'a>, usize, Quantity)>,
}

impl<'a> Demand<'a> {
    fn add(&mut self, share: ContainerAmount<'a>) {
        let total = self.of_staying + share.amount;
        if share.container.runs_alone() {
            self.passing.push((share, self.staying.len(), total));
        } else {
            self.staying.push(share);
            self.of_staying = total;
        }
    }

    /// The groups that run together and ask for more than `allowed`, each with its last container first.
    fn beyond(&self, allowed: Quantity) -> Vec<Vec<&ContainerAmount<'a>>> {
        let mut passing = Vec::from_iter(self.passing.iter().filter(|(.., total)| *total > allowed));
        passing.sort_by_key(|(.., total)| Reverse(*total));
        let groups = passing.into_iter().enumerate().map(|(rank, (share, sidecars, _))| {
            let sidecars = &self.staying[..if rank < BLAMED_WITH_SIDECARS { *sidecars } else { 0 }];
            Vec::from_iter([share].into_iter().chain(sidecars.iter().rev()))
        });
        groups.chain((self.of_staying > allowed).then(|| self.staying.iter().rev().collect())).collect()
    }
}

/// Mirrors `validatePodResourceConsistency` in Kubernetes.
pub fn containers_beyond_the_pod(pod: &MergedPod<'_>, found: &mut Violations) {
    if is_unset(&pod.spec["resources"]) {
        return;
    }
    let range = &pod.context.plugins.limit_range;
    let mut demands = HashMap::<&str, Demand<'_>>::new();
    for container in &pod.containers {
        for (side, resource) in requests_of(container.fields) {
            let Some(amount) = side.amount(container.fields, resource) else { continue };
            demands.entry(resource).or_default().add(ContainerAmount { container, amount, side: Some(side) });
        }
        let says = |resource: &str| {
            [AmountKind::Requests, AmountKind::Limits].map(|side| side.amount(container.fields, resource))
        };
        for resource in range.resources().filter(|resource| says(resource) == [None; 2]) {
            let Some(default) = range.of(resource).and_then(|it| it.highest_request.as_ref()) else { continue };
            demands.entry(resource).or_default().add(ContainerAmount {
                container,
                amount: default.quantity,
                side: None,
            });
        }
    }
    for (side, resource) in resources_of(pod.spec) {
        // The API server refuses any other for a whole pod.
        let is_huge_pages = resource.starts_with("hugepages-") && resource.len() < MAX_LABEL;
        if !(is_huge_pages || matches!(resource, "cpu" | "memory")) {
            continue;
        }
        let (Some(allowed), Some(demand)) = (side.amount(pod.spec, resource), demands.get(resource)) else { continue };
        let of_pod = || PodPath::spec(&side.path(resource));
        for group in demand.beyond(allowed) {
            // A whole container is the last thing to give up.
            let asked = group.iter().filter_map(|share| Some(share.container.path(&share.side?.path(resource))));
            let given = group.iter().filter(|share| share.side.is_none()).map(|share| share.container.existence());
            let message = format!("the containers would ask for more {resource} than the pod's own resources allow");
            found.add(ViolationKind::AcrossContainers, Vec::from_iter(asked.chain([of_pod()]).chain(given)), message);
        }
        let default = range.of(resource).and_then(|it| Some(it.highest_limit.as_ref()?.quantity));
        for ContainerAmount { container, .. } in demand.staying.iter().filter(|_| matches!(side, AmountKind::Limits)) {
            let own = side.amount(container.fields, resource);
            if !container.is_init() && own.or(default) > Some(allowed) {
                let suspects = match own {
                    Some(_) => [container.path(&side.path(resource)), of_pod()],
                    None => [of_pod(), container.existence()],
                };
                found.clash(suspects, format!("a container's limit of {resource} would be above the pod's"));
            }
        }
    }
}
