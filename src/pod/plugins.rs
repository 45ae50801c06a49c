//! The objects from which the API server's own admission plugins fill in a pod. They run before the webhook, and again
//! after it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Object, Quantity, derived, entries, items, name_of, text};

/// Those that one pod meets.
#[derive(Default)]
pub struct Plugins<'a> {
    pub limit_range: LimitRange,
    runtime_classes: &'a [Arc<RuntimeClass>],
}

impl<'a> Plugins<'a> {
    pub fn new(limit_ranges: &[Arc<LimitRange>], runtime_classes: &'a [Arc<RuntimeClass>]) -> Self {
        Self { limit_range: LimitRange::joined(limit_ranges), runtime_classes }
    }

    pub fn runtime_class_of(&self, spec: &Value) -> Option<&'a RuntimeClass> {
        self.runtime_classes.iter().map(Arc::as_ref).find(|class| spec["runtimeClassName"] == class.name)
    }

    /// The pod as the webhook gets it; none if it is so already.
    pub fn fill_in(&self, pod: &Value) -> Option<Value> {
        let (mut filled, labels) = (derived::with_defaults(pod, &self.limit_range), self.missing_node_labels(pod));
        if !labels.is_empty() {
            json_patch::merge(filled.get_or_insert_with(|| pod.clone()), &json!({"spec": {"nodeSelector": labels}}));
        }
        filled
    }

    /// Undoes [`Self::fill_in`].
    pub fn take_out(&self, tailored: &mut Value, original: &Value) {
        derived::remove_defaults(tailored, original, &self.limit_range);
        let mut labels = self.missing_node_labels(original);
        labels.retain(|_, _| tailored["spec"]["runtimeClassName"] == original["spec"]["runtimeClassName"]);
        let Some(Value::Object(spec)) = tailored.get_mut("spec") else { return };
        let Some(Value::Object(selector)) = spec.get_mut("nodeSelector") else { return };
        selector.retain(|key, _| !labels.contains_key(key.as_str()));
        if selector.is_empty() && original["spec"]["nodeSelector"].is_null() {
            spec.remove("nodeSelector");
        }
    }

    fn missing_node_labels(&self, pod: &Value) -> BTreeMap<&'a str, &'a String> {
        let labels = self.runtime_class_of(&pod["spec"]).into_iter().flat_map(|class| &class.node_selector);
        let missing = labels.filter(|(key, _)| pod["spec"]["nodeSelector"][key].is_null());
        missing.map(|(key, value)| (key.as_str(), value)).collect()
    }
}

/// What a LimitRange gives a container that asks for nothing, and its bounds. Both maps are by resource.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LimitRange {
    of_containers: BTreeMap<String, Defaults>,
    of_pods: BTreeMap<String, Bounds>,
}

/// For one resource. The API server takes a namespace's LimitRanges in no fixed order, so any of them may give it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Defaults {
    pub lowest_request: Option<Amount>,
    pub highest_request: Option<Amount>,
    pub lowest_limit: Option<Amount>,
    pub highest_limit: Option<Amount>,
    pub bounds: Bounds,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    pub min: Option<Amount>,
    pub max: Option<Amount>,
    /// How many times its request a limit may be.
    pub ratio: Option<Amount>,
}

impl Bounds {
    fn read(item: &Value, resource: &str) -> Self {
        let [min, max, ratio] = ["min", "max", "maxLimitRequestRatio"].map(|field| Amount::of(&item[field][resource]));
        Self { min, max, ratio }
    }

    fn tighten(&mut self, other: Self) {
        self.min = self.min.take().max(other.min);
        keep_lower(&mut self.max, other.max);
        keep_lower(&mut self.ratio, other.ratio);
    }
}

fn keep_lower(one: &mut Option<Amount>, other: Option<Amount>) {
    *one = one.take().into_iter().chain(other).min();
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount {
    pub quantity: Quantity,
    pub written: String,
}

impl Amount {
    fn of(value: &Value) -> Option<Self> {
        let written = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        Some(Self { quantity: Quantity::of(value)?.as_stored(), written })
    }
}

impl LimitRange {
    /// As stored or as written: `max` stands in for a missing default limit, and that or `min` for a missing request.
    pub fn read(object: &Value) -> Self {
        let mut range = Self::default();
        for item in items(&object["spec"]["limits"]) {
            let sources = ["defaultRequest", "default", "max", "min"];
            for (resource, _) in sources.iter().chain(&["maxLimitRequestRatio"]).flat_map(|field| entries(&item[field]))
            {
                let first = |fields: &[&str]| fields.iter().find_map(|field| Amount::of(&item[field][resource]));
                let bounds = Bounds::read(item, resource);
                if item["type"] == "Container" {
                    let defaults = Defaults {
                        lowest_request: first(&sources),
                        highest_request: first(&sources),
                        lowest_limit: first(&["default", "max"]),
                        highest_limit: first(&["default", "max"]),
                        bounds,
                    };
                    range.of_containers.insert(resource.clone(), defaults);
                } else if item["type"] == "Pod" {
                    range.of_pods.insert(resource.clone(), bounds);
                }
            }
        }
        range
    }

    /// All of a namespace's as one.
    pub fn joined(ranges: &[Arc<Self>]) -> Self {
        let mut joined = Self::default();
        for (resource, other) in ranges.iter().flat_map(|range| range.of_containers.clone()) {
            let one = joined.of_containers.entry(resource).or_default();
            one.highest_request = one.highest_request.take().max(other.highest_request);
            one.highest_limit = one.highest_limit.take().max(other.highest_limit);
            keep_lower(&mut one.lowest_request, other.lowest_request);
            keep_lower(&mut one.lowest_limit, other.lowest_limit);
            one.bounds.tighten(other.bounds);
        }
        for (resource, other) in ranges.iter().flat_map(|range| range.of_pods.clone()) {
            joined.of_pods.entry(resource).or_default().tighten(other);
        }
        joined
    }

    /// Whether it says nothing of containers.
    pub fn is_empty(&self) -> bool {
        self.of_containers.is_empty()
    }

    pub fn of(&self, resource: &str) -> Option<&Defaults> {
        self.of_containers.get(resource)
    }

    pub fn resources(&self) -> impl Iterator<Item = &str> {
        self.of_containers.keys().map(String::as_str)
    }

    pub fn pod_bounds(&self) -> impl Iterator<Item = (&str, &Bounds)> {
        self.of_pods.iter().map(|(resource, bounds)| (resource.as_str(), bounds))
    }

    /// The requests and limits that a container with these `resources` gets. Its own limit is its request by then.
    pub fn missing_from(&self, resources: &Value) -> (Object, Object) {
        let (mut requests, mut limits) = (Object::new(), Object::new());
        for (resource, defaults) in
            self.of_containers.iter().filter(|(resource, _)| resources["limits"][resource].is_null())
        {
            let entry = |amount: &Amount| (resource.clone(), Value::from(amount.written.as_str()));
            limits.extend(defaults.highest_limit.iter().map(entry));
            if resources["requests"][resource].is_null() {
                requests.extend(defaults.highest_request.iter().map(entry));
            }
        }
        (requests, limits)
    }
}

/// A RuntimeClass, whose node selector the API server adds to the pods that name it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuntimeClass {
    pub name: String,
    pub node_selector: BTreeMap<String, String>,
}

impl RuntimeClass {
    pub fn read(object: &Value) -> Self {
        let labels = entries(&object["scheduling"]["nodeSelector"]);
        let node_selector = labels.map(|(key, value)| (key.clone(), text(value).to_owned())).collect();
        Self { name: name_of(&object["metadata"]).to_owned(), node_selector }
    }
}
