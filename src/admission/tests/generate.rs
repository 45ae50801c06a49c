//! Random pods and policies over all of the pod spec. The e2e tests use this file too.

use proptest::prelude::*;
use proptest::{option, sample};
use serde_json::{Value, json};

/// How likely each field is to be set. Sparse specs are valid more often, and dense ones clash more.
const DENSITIES: [f64; 3] = [0.02, 0.05, 0.1];

/// A pod's value that is one of these counts as unset, so a policy may replace it.
const SERVER_DEFAULTS: &str = "{serviceAccountName: default, dnsPolicy: ClusterFirst, schedulerName: default-scheduler,
    terminationGracePeriodSeconds: 30, enableServiceLinks: true, terminationMessagePath: /dev/termination-log,
    terminationMessagePolicy: File, imagePullPolicy: IfNotPresent,
    hostNetwork: false, hostPID: false, hostIPC: false, stdin: false, stdinOnce: false, tty: false}";

pub fn fields(namespace: &str) -> Value {
    serde_saphyr::from_str(&include_str!("fields.yaml").replace("$NAMESPACE", namespace)).expect("fields.yaml")
}

/// Some are not valid.
pub fn pod(fields: &Value) -> BoxedStrategy<Value> {
    at_any_density(|density| {
        let containers = entries(fields, &[("app", 1.0, true), ("helper", 0.4, true)], false, density);
        let init = entries(fields, &[("setup", 0.4, true), ("migrate", 0.2, true)], true, density);
        let spec = joined(part(&fields["spec"], density), part(&fields["podOnly"], 0.15));
        let metadata = joined(part(&fields["metadata"], density), part(&fields["podMetadata"], 0.7));
        template(metadata, spec, containers, init).prop_map(|mut pod| {
            define_what_is_used(&mut pod["spec"]);
            pod["metadata"]["name"] = "pod".into();
            json_patch::merge(&mut pod, &json!({"apiVersion": "v1", "kind": "Pod"}));
            pod
        })
    })
}

/// `{labels, objects}`: a namespace's labels, and its LimitRange and ResourceQuota without their metadata.
pub fn namespace(fields: &Value) -> BoxedStrategy<Value> {
    let one_of = |name: &str, chance: f64| part(&fields["namespace"][name], chance);
    let labels = object(vec![
        ("pod-security.kubernetes.io/enforce".into(), one_of("level", 0.7)),
        ("pod-security.kubernetes.io/enforce-version".into(), one_of("version", 0.6)),
    ]);
    let build = |(labels, container, pod, hard, mut quota): (Value, Value, Value, Value, Value)| {
        let mut limits = Vec::new();
        for (kind, mut entry) in [("Container", container), ("Pod", pod)].into_iter().filter(|(_, it)| !it.is_null()) {
            entry["type"] = kind.into();
            limits.push(entry);
        }
        let mut objects = Vec::new();
        if !limits.is_empty() {
            objects.push(json!({"apiVersion": "v1", "kind": "LimitRange", "spec": {"limits": limits}}));
        }
        if !hard.is_null() {
            quota["hard"] = hard;
            objects.push(json!({"apiVersion": "v1", "kind": "ResourceQuota", "spec": quota}));
        }
        json!({"labels": if labels.is_null() { json!({}) } else { labels }, "objects": objects})
    };
    (labels, one_of("container", 0.55), one_of("pod", 0.3), one_of("hard", 0.6), one_of("scope", 0.5))
        .prop_map(build)
        .boxed()
}

/// [`pod`], of which some say all that `restricted` wants, and some have every amount. Few others suit a strict namespace.
pub fn pod_for_any_namespace(fields: &Value) -> BoxedStrategy<Value> {
    let complete = |(mut pod, is_confined, has_amounts): (Value, bool, bool)| {
        if is_confined {
            let of_pod =
                json!({"securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}}});
            lay_under(&mut pod["spec"], of_pod);
        }
        complete_containers(&mut pod, is_confined, has_amounts);
        pod
    };
    (pod(fields), prop::bool::weighted(0.5), prop::bool::weighted(0.5)).prop_map(complete).boxed()
}

/// Completes the containers that have an image.
fn complete_containers(pod: &mut Value, is_confined: bool, has_amounts: bool) {
    for list in ["/spec/containers", "/spec/initContainers"] {
        let containers = pod.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        for container in containers.filter(|container| container["image"].is_string()) {
            if is_confined && container["securityContext"]["privileged"] != true {
                let confined = json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
                lay_under(container, json!({"securityContext": confined}));
            }
            for (resource, amount) in [("cpu", "250m"), ("memory", "256Mi")] {
                let request = &container["resources"]["requests"][resource];
                let limit = if request.is_null() { amount.into() } else { request.clone() };
                if has_amounts {
                    lay_under(container, json!({"resources": {"limits": {resource: limit}}}));
                }
            }
        }
    }
}

/// Fills in what `target` does not say.
fn lay_under(target: &mut Value, mut defaults: Value) {
    json_patch::merge(&mut defaults, target);
    *target = defaults;
}

/// A policy's spec, without a scope. Some are not valid.
pub fn policy(fields: &Value) -> BoxedStrategy<Value> {
    at_any_density(|density| {
        let plain = [("default", 0.7, false), ("primary", 0.3, false), ("app", 0.3, false), ("helper", 0.15, true)];
        let plain = [&plain[..], &[("logs", 0.2, true), ("setup", 0.05, true)]].concat();
        let init = [("default-init", 0.3, false), ("primary-init", 0.15, false), ("migrate", 0.15, false)];
        let init = [&init[..], &[("fetch", 0.2, true), ("logs", 0.05, true)]].concat();
        let (containers, init) = (entries(fields, &plain, false, density), entries(fields, &init, true, density));
        let template = template(part(&fields["metadata"], density), part(&fields["spec"], density), containers, init);
        let template = (template, prop::bool::weighted(0.4), prop::bool::weighted(0.4)).prop_map(
            |(mut template, is_confined, has_amounts)| {
                complete_containers(&mut template, is_confined, has_amounts);
                template
            },
        );
        let excluded = sample::subsequence(vec!["helper", "logs", "setup"], 0..=1);
        (template, 0..2, excluded, sample::select(vec!["First", "Last"])).prop_map(|(template, priority, excluded, at)| {
            json!({"template": template, "priority": priority, "excludeContainers": excluded, "initContainerPosition": at})
        })
    })
}

/// [`policy`], with an override, removals, image rules and variables.
pub fn forcing_policy(fields: &Value) -> BoxedStrategy<Value> {
    let some =
        |choices: &Value, most: usize| sample::subsequence(choices.as_array().cloned().unwrap_or_default(), 0..=most);
    let (uses, variables) = (&fields["withVariables"], fields["variables"].clone());
    let parts = (
        policy(fields),
        policy(fields),
        some(uses, 2),
        some(uses, 2),
        some(&fields["remove"], 5),
        some(&fields["images"], 2),
    );
    let build = move |(mut spec, mut other, in_template, in_override, remove, images): (
        Value,
        Value,
        Vec<Value>,
        Vec<Value>,
        _,
        _,
    )| {
        spec["override"] = other["template"].take();
        for (part, uses) in [("template", in_template), ("override", in_override)] {
            uses.iter().for_each(|with_variable| lay_into(&mut spec[part], with_variable));
        }
        let written = spec.to_string();
        let is_used = |it: &&Value| written.contains(&format!("$({})", it["name"].as_str().unwrap_or_default()));
        let used = Vec::from_iter(variables.as_array().into_iter().flatten().filter(is_used));
        json_patch::merge(&mut spec, &json!({"variables": used, "remove": remove, "images": images}));
        spec
    };
    parts.prop_map(build).boxed()
}

/// A merge patch, but a list gains entries, and those of one name are joined.
fn lay_into(target: &mut Value, part: &Value) {
    match (target, part) {
        (Value::Object(target), Value::Object(fields)) => {
            fields.iter().for_each(|(name, value)| lay_into(target.entry(name).or_insert(Value::Null), value));
        }
        (Value::Array(target), Value::Array(entries)) => {
            for entry in entries {
                match target.iter_mut().find(|own| own["name"].is_string() && own["name"] == entry["name"]) {
                    Some(own) => lay_into(own, entry),
                    None => target.push(entry.clone()),
                }
            }
        }
        (target, _) => *target = part.clone(),
    }
}

/// The variables whose process would get a reference to their own name or helper as text. No drawn pod has one, and no
/// ConfigMap in an `envFrom` exists.
pub fn unexpanded_self_references(pod: &Value) -> Vec<String> {
    let containers =
        ["containers", "initContainers"].into_iter().filter_map(|list| pod["spec"][list].as_array()).flatten();
    let mut found = Vec::new();
    for variables in containers.filter_map(|container| container["env"].as_array()) {
        for (index, variable) in variables.iter().enumerate() {
            let [name, value] = ["name", "value"].map(|field| variable[field].as_str().unwrap_or_default());
            let is_undefined = |name: &String| variables[..index].iter().all(|earlier| earlier["name"] != *name);
            let own_names = [name.to_owned(), format!("PODTAILOR_OWN_{name}")].into_iter();
            found.extend(own_names.filter(|name| value.contains(&format!("$({name})"))).filter(is_undefined));
        }
    }
    found
}

/// The paths of what `written` set and `result` lacks. Lists may have gained entries, but not changed their order.
pub fn lost(written: &Value, result: &Value) -> Vec<String> {
    let mut paths = Vec::new();
    find_lost(written, result, "", &serde_saphyr::from_str(SERVER_DEFAULTS).expect("SERVER_DEFAULTS"), &mut paths);
    paths
}

fn find_lost(written: &Value, result: &Value, path: &str, defaults: &Value, paths: &mut Vec<String>) {
    let losses = |written: &Value, result: &Value, path: &str| {
        let mut paths = Vec::new();
        find_lost(written, result, path, defaults, &mut paths);
        paths
    };
    match written {
        Value::Object(fields) => {
            for (name, value) in fields.iter().filter(|(name, value)| defaults[name] != **value) {
                paths.extend(losses(value, &result[name], &format!("{path}.{name}")));
            }
        }
        Value::Array(list) => {
            let mut rest = result.as_array().into_iter().flatten();
            for (index, entry) in list.iter().enumerate() {
                let path = format!("{path}[{index}]");
                let is_container = entry["image"].is_string();
                let is_it = |other: &&Value| {
                    if is_container { other["name"] == entry["name"] } else { losses(entry, other, "").is_empty() }
                };
                paths.extend(rest.find(is_it).map_or_else(|| vec![path.clone()], |found| losses(entry, found, &path)));
            }
        }
        _ => paths.extend((written != result).then(|| path.to_owned())),
    }
}

fn at_any_density<S: Strategy<Value = Value> + 'static>(strategy: impl Fn(f64) -> S) -> BoxedStrategy<Value> {
    prop::strategy::Union::new(DENSITIES.map(|density| strategy(density).boxed())).boxed()
}

fn template(
    metadata: BoxedStrategy<Value>,
    spec: BoxedStrategy<Value>,
    containers: BoxedStrategy<Value>,
    init: BoxedStrategy<Value>,
) -> BoxedStrategy<Value> {
    let lists = object(vec![("containers".into(), containers), ("initContainers".into(), init)]);
    object(vec![("metadata".into(), metadata), ("spec".into(), joined(spec, lists))])
        .prop_filter("an empty template", |template| !template.is_null())
        .boxed()
}

/// Containers from rows of a name, its chance, and whether it has an image.
fn entries(fields: &Value, rows: &[(&'static str, f64, bool)], is_init: bool, density: f64) -> BoxedStrategy<Value> {
    let entry = |&(name, chance, has_image): &(&'static str, f64, bool)| {
        let image = if has_image { sample::select(vec![json!("one:1"), json!("two:1")]).boxed() } else { null() };
        let identity = object(vec![("name".into(), Just(json!(name)).boxed()), ("image".into(), image)]);
        let extra = if is_init { part(&fields["initOnly"], 0.4) } else { null() };
        maybe(chance, joined(identity, joined(part(&fields["container"], density), extra)))
    };
    list(rows.iter().map(entry).collect())
}

/// Null stands for a part that is left out.
fn part(choices: &Value, density: f64) -> BoxedStrategy<Value> {
    let one_of = |slot: &Value| sample::select(slot.as_array().cloned().unwrap_or_else(|| vec![slot.clone()])).boxed();
    match (choices, &choices["some"]) {
        (_, Value::Array(slots)) => maybe(density * 2.0, list(slots.iter().map(|it| maybe(0.5, one_of(it))).collect())),
        (Value::Object(fields), _) => {
            object(fields.iter().map(|(name, it)| (name.clone(), part(it, density))).collect())
        }
        _ => maybe(density, one_of(choices)),
    }
}

fn null() -> BoxedStrategy<Value> {
    Just(Value::Null).boxed()
}

fn maybe(chance: f64, value: BoxedStrategy<Value>) -> BoxedStrategy<Value> {
    if chance < 1.0 { option::weighted(chance, value).prop_map(Option::unwrap_or_default).boxed() } else { value }
}

fn list(entries: Vec<BoxedStrategy<Value>>) -> BoxedStrategy<Value> {
    let present = entries.prop_map(|entries| Vec::from_iter(entries.into_iter().filter(|entry| !entry.is_null())));
    present.prop_map(|entries| if entries.is_empty() { Value::Null } else { entries.into() }).boxed()
}

fn object(fields: Vec<(String, BoxedStrategy<Value>)>) -> BoxedStrategy<Value> {
    let (names, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
    let build = move |values: Vec<Value>| {
        let present = Vec::from_iter(names.iter().zip(values).filter(|(_, value)| !value.is_null()));
        if present.is_empty() { Value::Null } else { present.into_iter().collect() }
    };
    values.prop_map(build).boxed()
}

fn joined(one: BoxedStrategy<Value>, other: BoxedStrategy<Value>) -> BoxedStrategy<Value> {
    let join = |(mut one, other): (Value, Value)| {
        if !other.is_null() {
            json_patch::merge(&mut one, &other);
        }
        one
    };
    (one, other).prop_map(join).boxed()
}

/// Or most pods with a mount would be invalid.
fn define_what_is_used(spec: &mut Value) {
    let containers = ["containers", "initContainers"].map(|list| spec[list].as_array().cloned().unwrap_or_default());
    let uses =
        containers.iter().flatten().flat_map(|container| [&container["volumeMounts"], &container["volumeDevices"]]);
    let mut volumes = spec["volumes"].as_array().cloned().unwrap_or_default();
    for name in uses.filter_map(Value::as_array).flatten().map(|user| &user["name"]) {
        if volumes.iter().all(|volume| volume["name"] != *name) {
            volumes.push(json!({"name": name, "persistentVolumeClaim": {"claimName": name}}));
        }
    }
    if !volumes.is_empty() {
        spec["volumes"] = volumes.into();
    }
}
