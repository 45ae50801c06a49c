//! The requests and limits that the API server adds to those that a pod gives, before any webhook runs.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::defaults::{by_name, containers};
use super::{ContainerList, LimitRange, Object, Quantity, entries, is_unset, items, text, total_requests};

const SIDES: [&str; 2] = ["limits", "requests"];
/// A pod's missing request for these is the sum of its containers'. For huge pages it is the pod's limit.
const SUMMED: [&str; 2] = ["cpu", "memory"];

#[derive(Default)]
pub struct Derived {
    limits: Object,
    requests: Object,
}

impl Derived {
    /// A limit with no request is also the request.
    pub fn for_container(resources: &Value) -> Self {
        let alone = entries(&resources["limits"]).filter(|(resource, _)| resources["requests"][resource].is_null());
        Self { requests: alone.map(|(resource, limit)| (resource.clone(), limit.clone())).collect(), ..Self::default() }
    }

    fn from_limit_range(range: &LimitRange, resources: &Value) -> Self {
        let (requests, limits) = range.missing_from(resources);
        Self { limits, requests }
    }

    /// A pod with resources of its own has its containers' huge pages as a limit. With any limit, it requests what its
    /// containers do, or else that limit.
    pub fn for_pod(spec: &Value) -> Self {
        let limits = &spec["resources"]["limits"];
        let requests = &spec["resources"]["requests"];
        if is_unset(limits) && is_unset(requests) {
            return Self::default();
        }
        let totals = total_requests(spec);
        let total = |resource: &str| Some((resource.to_owned(), Value::from(*totals.get(resource)?)));
        let containers = ContainerList::all_in(spec);
        let limited = containers.flat_map(|container| entries(&container["resources"]["limits"])).map(|(name, _)| name);
        let huge =
            limited.filter(|name| name.starts_with("hugepages-") && limits[name].is_null() && requests[name].is_null());
        let mut derived = Self::for_container(&spec["resources"]);
        derived.limits = huge.filter_map(|name| total(name)).collect();
        derived.requests.extend(derived.limits.clone());
        if !is_unset(limits) || !derived.limits.is_empty() {
            derived.requests.extend(SUMMED.into_iter().filter(|name| requests[name].is_null()).filter_map(total));
        }
        derived
    }

    /// Without the pod's requests that would come out differently now that policies have added to its containers. A
    /// preview must show those.
    pub fn that_still_follows_from(mut self, spec: &Value) -> Self {
        if !self.requests.is_empty() {
            let totals = total_requests(spec);
            let total = |name: &str| totals.get(name).copied();
            if self.limits.iter().any(|(name, amount)| total(name) != Quantity::of(amount)) {
                return Self::default();
            }
            let limit = |name: &str| Quantity::of(&spec["resources"]["limits"][name]);
            let sum = |name: &str| if SUMMED.contains(&name) { total(name) } else { None };
            self.requests.retain(|name, amount| sum(name).or_else(|| limit(name)) == Quantity::of(amount));
        }
        self
    }

    pub fn requested(&self) -> impl Iterator<Item = &str> {
        self.requests.keys().map(String::as_str)
    }

    pub fn but_for(mut self, is_left_out: impl Fn(&str) -> bool) -> Self {
        self.requests.retain(|resource, _| !is_left_out(resource));
        self
    }

    /// Without the requests whose limit a policy has changed or removed, which the API server would not derive again.
    pub fn beside(mut self, before: &Value, after: Option<&Value>) -> Self {
        let before = &before["limits"];
        let after = &after.unwrap_or(&Value::Null)["limits"];
        let has_lost_all = !is_unset(before) && is_unset(after);
        self.requests.retain(|name, _| !has_lost_all && (before[name].is_null() || before[name] == after[name]));
        self
    }

    /// `holder` is a pod's spec or a container.
    pub fn add_to(self, holder: &mut Object) {
        for (side, amounts) in self.sides() {
            json_patch::merge(holder.entry("resources").or_insert(Value::Null), &json!({side: amounts}));
        }
    }

    pub fn remove_from(self, holder: &mut Object, before: &Value) {
        let Some(Value::Object(resources)) = holder.get_mut("resources") else { return };
        for (side, derived) in self.sides() {
            let Some(Value::Object(amounts)) = resources.get_mut(side) else { continue };
            amounts.retain(|resource, amount| derived.get(resource) != Some(amount));
            if amounts.is_empty() && before["resources"][side].is_null() {
                resources.remove(side);
            }
        }
        if resources.is_empty() && before["resources"].is_null() {
            holder.remove("resources");
        }
    }

    fn sides(self) -> impl Iterator<Item = (&'static str, Object)> {
        SIDES.into_iter().zip([self.limits, self.requests]).filter(|(_, amounts)| !amounts.is_empty())
    }
}

/// The pod as the webhook gets it in a namespace with this LimitRange; none if that changes nothing, as at admission.
pub fn with_defaults(pod: &Value, range: &LimitRange) -> Option<Value> {
    let lacks_one = |container: &Value| Derived::from_limit_range(range, &container["resources"]).sides().count() > 0;
    if range.is_empty() || !ContainerList::all_in(&pod["spec"]).any(lacks_one) {
        return None;
    }
    let (of_pod, mut filled) = (Derived::for_pod(&pod["spec"]), pod.clone());
    let spec = filled.get_mut("spec")?.as_object_mut()?;
    of_pod.add_to(spec);
    fill(spec, range);
    Some(filled)
}

fn fill(spec: &mut Object, range: &LimitRange) {
    for container in containers(spec) {
        Derived::from_limit_range(range, container.get("resources").unwrap_or(&Value::Null)).add_to(container);
    }
}

/// Undoes [`with_defaults`], but for the requests that the API server would now derive differently: the pod's own, and a
/// container's beside a limit that a policy gave it.
pub fn remove_defaults(tailored: &mut Value, original: &Value, range: &LimitRange) {
    let before = &original["spec"];
    let mut own = by_name(before);
    let Some(Value::Object(spec)) = tailored.get_mut("spec") else { return };
    for container in containers(spec) {
        let name = container.get("name").map(text).unwrap_or_default();
        let Some(before) = own.get_mut(name).and_then(VecDeque::pop_front) else { continue };
        let mut defaults = Derived::from_limit_range(range, &before["resources"]);
        let limits = &container.get("resources").unwrap_or(&Value::Null)["limits"];
        defaults
            .requests
            .retain(|resource, _| limits[resource].is_null() || defaults.limits.get(resource) == limits.get(resource));
        defaults.remove_from(container, before);
    }
}

/// The API server sums a pod's missing request from its containers' before it rounds theirs up, and before a LimitRange
/// fills them in. It then refuses the pod if the sum has become too small, so in that case the request is written out.
/// None of the `merged_requests`, which the pod had in the merge, may come out lower.
pub fn pin_pod_requests(tailored: &mut Value, merged_requests: &Value, range: &LimitRange) {
    let spec = &tailored["spec"];
    if is_unset(&spec["resources"]) {
        return;
    }
    let (early, mut finished) = (Derived::for_pod(spec), only_amounts(spec));
    let Value::Object(fields) = &mut finished else { return };
    fill(fields, range);
    let amounts = containers(fields).filter_map(|container| container.get_mut("resources")?.as_object_mut());
    for amount in amounts.flat_map(Object::values_mut).filter_map(Value::as_object_mut).flat_map(Object::values_mut) {
        *amount = stored(amount).map_or(Value::Null, Value::from);
    }
    let mut late = Derived::for_pod(&finished);
    late.limits.clear();
    for (resource, amount) in &mut late.requests {
        if stored(&merged_requests[resource]) > stored(amount) {
            amount.clone_from(&merged_requests[resource]);
        }
    }
    late.requests.retain(|resource, amount| {
        SUMMED.contains(&resource.as_str()) && early.requests.get(resource).and_then(stored) != stored(amount)
    });
    if let Some(Value::Object(spec)) = tailored.get_mut("spec") {
        late.add_to(spec);
    }
}

/// A copy with no more than what requests are summed from, since the rest can be large.
fn only_amounts(spec: &Value) -> Value {
    let slim =
        |container: &Value| json!({"resources": container["resources"], "restartPolicy": container["restartPolicy"]});
    let lists = ContainerList::BOTH.map(|list| (list.field, items(&spec[list.field]).iter().map(slim).collect()));
    lists.into_iter().chain([("resources", spec["resources"].clone())]).collect()
}

fn stored(amount: &Value) -> Option<Quantity> {
    Quantity::of(amount).map(Quantity::as_stored)
}
