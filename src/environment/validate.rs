//! Every rule that an Environment must keep. The CRD repeats a few, so that `kubectl apply` refuses those at once.

use std::ops::RangeInclusive;

use itertools::Itertools;
use serde_json::{Value, json};

use super::pod::Overlays;
use super::role::RoleSpec;
use super::strategy::{RECREATE, ROLLING};
use super::{Role, dependencies};
use crate::api::environment::{Builder, FORBIDDEN_FIELDS, NAME_RULE};
use crate::api::{Environment, FieldProblem, labels, names};
use crate::merge::lint;
use crate::pod::{ContainerList, JsonSize, is_blank, is_reserved, is_unset, items, name_of, text};

/// The most fields and list entries in a spec. An ordinary one has a fiftieth of that.
const MOST_VALUES: usize = 5000;
const ANY: i64 = i64::MAX;

/// Building an Environment makes a dozen copies of its spec, so the operator never parses a larger one.
pub fn size_problem(spec: JsonSize) -> Option<FieldProblem> {
    let message = format!(
        "it has {} fields and list entries, and an Environment may have {MOST_VALUES}; move some to a ConfigMap",
        spec.values
    );
    (spec.values > MOST_VALUES).then(|| FieldProblem::new("spec", message))
}

/// The rules that need no merged pod.
pub(super) fn settings(environment: &Environment) -> Vec<FieldProblem> {
    let name = super::name(environment);
    let spec = &environment.spec;
    let mut problems = Vec::from_iter(size_problem(JsonSize::of(&json!(spec))));
    if !names::is_dns_label(name) || !name.starts_with(|first: char| first.is_ascii_lowercase()) {
        problems.push(FieldProblem::new("metadata.name", format!("{name:?} cannot name an Environment: {NAME_RULE}")));
    }
    if spec.runtime.image.is_empty() {
        problems.push(FieldProblem::new("spec.runtime.image", "the runtime has no image; give it one"));
    }
    let builder = spec.builder.as_ref();
    let numbers = [
        ("version", spec.version.map(i64::from), 1..=3),
        ("poolsize", Some(spec.poolsize.into()), 0..=ANY),
        ("terminationGracePeriod", spec.termination_grace_period, 0..=ANY),
        ("progressDeadlineSeconds", spec.progress_deadline_seconds.map(i64::from), 1..=ANY),
        ("runtime.port", spec.runtime.pod.port.map(i64::from), 0..=65535),
        ("builder.port", builder.and_then(|builder| builder.pod.port).map(i64::from), 0..=65535),
        ("runtime.drainSeconds", spec.runtime.pod.drain_seconds.map(i64::from), 0..=ANY),
        ("builder.drainSeconds", builder.and_then(|builder| builder.pod.drain_seconds).map(i64::from), 0..=ANY),
        ("builder.replicas", builder.and_then(|builder| builder.replicas).map(i64::from), 0..=ANY),
    ];
    problems.extend(numbers.into_iter().filter_map(|(field, number, range)| out_of_range(field, number?, range)));
    problems.extend(lint::resources(&spec.resources, "spec.resources"));
    if Role::Builder.wanted(spec).is_none() {
        problems.extend(builder.and_then(idle_builder_settings));
    }
    problems.extend(dependencies::problems(environment));
    problems
}

fn out_of_range(field: &str, number: i64, range: RangeInclusive<i64>) -> Option<FieldProblem> {
    let allowed = match *range.end() {
        ANY => format!("{} or more", range.start()),
        end => format!("{} to {end}", range.start()),
    };
    let problem = || FieldProblem::new(format!("spec.{field}"), format!("{number} is out of range; use {allowed}"));
    (!range.contains(&number)).then(problem)
}

/// Fission's CLI writes a builder of container names and empty values when there is none, so those pass.
fn idle_builder_settings(Builder { command, replicas, pod, .. }: &Builder) -> Option<FieldProblem> {
    let mut container = pod.container.clone();
    let mut podspec = pod.podspec.clone();
    let entries = podspec.get_mut("containers").and_then(Value::as_array_mut).into_iter().flatten();
    entries.chain([&mut container]).filter_map(Value::as_object_mut).for_each(|entry| drop(entry.remove("name")));
    let settings = [
        ("command", json!(command)),
        ("replicas", json!(replicas.filter(|replicas| *replicas != 0))),
        ("port", json!(pod.port.filter(|port| *port != 0))),
        ("container", container),
        ("podspec", podspec),
        // A label with an empty value is a label.
        ("metadata", json!((!pod.metadata.is_empty()).then_some(true))),
        ("strategy", pod.strategy.clone()),
        ("service", json!(pod.service)),
        ("disruptionBudget", json!(pod.disruption_budget)),
        ("drainSeconds", json!(pod.drain_seconds.filter(|seconds| *seconds != 0))),
    ];
    let given = settings.iter().filter(|(_, value)| !is_blank(value)).map(|(field, _)| field).join(", ");
    let message = format!(
        "there is no builder without an image, so {given} would do nothing; give builder.image, or remove the builder"
    );
    (!given.is_empty()).then(|| FieldProblem::new("spec.builder", message))
}

/// The rules for one role. `merged` is its pod spec with the overlays on it.
pub(super) fn pod(environment: &Environment, wanted: RoleSpec, merged: &Value) -> Vec<FieldProblem> {
    let path = |field: &str| format!("spec.{}.{field}", wanted.role);
    let overlays = Overlays::new(environment, wanted);
    let mut problems = lint::metadata(&wanted.pod.metadata, &path("metadata"));
    let reserved = [labels::ENVIRONMENT, labels::ROLE];
    for label in reserved.into_iter().filter(|it| wanted.pod.metadata.labels.contains_key(*it)) {
        let message = format!("podtailor sets {label} itself, to select the pods; remove it");
        problems.push(FieldProblem::new(path("metadata.labels"), message));
    }
    for (field, overlay) in [("container", &wanted.pod.container), ("podspec", &wanted.pod.podspec)] {
        if !overlay.is_object() && !is_unset(overlay) {
            problems.push(FieldProblem::new(path(field), "this is not an object; give it as a map of fields"));
        }
    }
    problems.extend(strategy(&wanted.pod.strategy, &path("strategy")));
    problems.extend(lint::container(&overlays.container, &path("container")));
    problems.extend(lint::pod_spec(&overlays.podspec, &path("podspec")));
    problems.extend(pod_fields(&overlays.podspec, &path("podspec")));

    let merged = Merged { spec: merged, main: overlays.main };
    problems.extend(merged.entry(&overlays.container, ContainerList::PLAIN, &path("container")));
    for list in ContainerList::BOTH {
        for (index, entry) in items(&overlays.podspec[list.field]).iter().enumerate() {
            problems.extend(merged.entry(entry, list, &path(&format!("podspec.{}[{index}]", list.field))));
        }
    }
    problems
}

fn strategy(strategy: &Value, path: &str) -> Option<FieldProblem> {
    let (field, message) = match text(&strategy["type"]) {
        "" | ROLLING => return None,
        RECREATE if is_blank(&strategy["rollingUpdate"]) => return None,
        RECREATE => ("rollingUpdate", format!("{RECREATE} has no bounds; remove them, or use the type {ROLLING}")),
        other => ("type", format!("{other:?} is not a strategy; use {ROLLING} or {RECREATE}")),
    };
    Some(FieldProblem::new(format!("{path}.{field}"), message))
}

fn pod_fields(podspec: &Value, path: &str) -> Vec<FieldProblem> {
    let forbidden =
        FORBIDDEN_FIELDS.iter().filter(|(field, ..)| !is_unset(&podspec[field]) && podspec[field] != "Always");
    let mut problems: Vec<_> =
        forbidden.map(|(field, _, advice)| FieldProblem::new(format!("{path}.{field}"), *advice)).collect();
    let old = text(&podspec["serviceAccount"]);
    let new = text(&podspec["serviceAccountName"]);
    if !old.is_empty() && !new.is_empty() && old != new {
        let message = format!("it is the old spelling of serviceAccountName, which says {new:?}; remove one of them");
        problems.push(FieldProblem::new(format!("{path}.serviceAccount"), message));
    }
    problems
}

/// Judges overlay entries by what became of them, so that each problem has the path that the user wrote.
struct Merged<'a> {
    spec: &'a Value,
    /// The main container's name in the overlays.
    main: &'a str,
}

impl Merged<'_> {
    fn entry(&self, entry: &Value, list: ContainerList, path: &str) -> Vec<FieldProblem> {
        let name = name_of(entry);
        if list == ContainerList::INIT && name == self.main {
            let message = format!("{name:?} is the name of the main container; rename this one");
            return vec![FieldProblem::new(path, message)];
        }
        let reached = self.reached(name, list);
        if reached.is_empty() && !name.is_empty() && !is_reserved(name) {
            return vec![FieldProblem::new(path, self.no_such_container(name, list))];
        }
        if list == ContainerList::INIT && name == list.main {
            let message = "an Environment has no init container but those that it names, so this would change nothing; use the container's own name, or default-init";
            return vec![FieldProblem::new(path, message)];
        }
        let mut problems = self.undefined_volumes(entry, &reached, path);
        // A probe with no handler is fine where it tunes one that has.
        let is_left_bare = |problem: &FieldProblem| {
            reached.iter().any(|container| lint::probes_without_handler(container, path).contains(problem))
        };
        problems.extend(lint::probes_without_handler(entry, path).into_iter().filter(is_left_bare));
        problems
    }

    /// The merged containers that an entry of this name may have changed.
    fn reached(&self, name: &str, list: ContainerList) -> Vec<&Value> {
        let containers = items(&self.spec[list.field]).iter();
        if list == ContainerList::PLAIN && name == self.main {
            return containers.take(1).collect();
        }
        containers.filter(|container| list.reserves(name) || name_of(container) == name).collect()
    }

    fn no_such_container(&self, name: &str, list: ContainerList) -> String {
        let names = items(&self.spec[list.field]).iter().map(name_of).chain([list.every]);
        let names = names.map(|name| format!("{name:?}")).join(" or ");
        format!("no container is named {name:?}, and it has no image to add one with; use {names}")
    }

    fn undefined_volumes(&self, entry: &Value, reached: &[&Value], path: &str) -> Vec<FieldProblem> {
        let is_defined = |name: &str| items(&self.spec["volumes"]).iter().any(|volume| name_of(volume) == name);
        let mut problems = Vec::new();
        for field in ["volumeMounts", "volumeDevices"] {
            for (index, mount) in items(&entry[field]).iter().enumerate() {
                let stayed = reached.iter().any(|container| items(&container[field]).contains(mount));
                if stayed && !is_defined(name_of(mount)) {
                    let message = format!("no volume is named {:?}; define it in podspec.volumes", name_of(mount));
                    problems.push(FieldProblem::new(format!("{path}.{field}[{index}]"), message));
                }
            }
        }
        problems
    }
}
