//! What the API server fills in before a webhook sees a pod. Its defaults count as unset, so they are taken out for the
//! merge and put back where no policy gave a value. What it derives from the pod's own values counts as the pod's.

use std::collections::{BTreeSet, VecDeque};

use serde_json::Value;

use crate::merge::{Layer, Note, Outcome, Step, Tier};
use crate::pod::defaults::{
    NODE_FAULT_TAINTS, TOKEN_PATH, TOKEN_VOLUME_PREFIX, by_name, containers, implied_account, is_container_default,
    is_default_toleration, is_pod_default,
};
use crate::pod::derived::Derived;
use crate::pod::{Object, entries, is_unset, items, name_of, text};

/// The pod as its author meant it, for `layers` to be merged onto: without the API server's defaults, and with the
/// requests that follow from its own limits.
pub fn as_written(pod: &Value, layers: &[Layer<'_>], default_priority_class: Option<&str>) -> Value {
    let mut pod = pod.clone();
    let of_pod = Derived::for_pod(&pod["spec"]);
    let Some(Value::Object(spec)) = pod.get_mut("spec") else { return pod };
    if let Some(account) = implied_account(spec) {
        spec.insert("serviceAccountName".into(), account);
    }
    spec.retain(|field, value| !is_pod_default(field, value, default_priority_class));
    of_pod.add_to(spec);
    for container in containers(spec) {
        let image = container.get("image").map(text).unwrap_or_default().to_owned();
        container.retain(|field, value| !is_container_default(field, value, &image));
        container.get("resources").map(Derived::for_container).unwrap_or_default().add_to(container);
    }
    drop_default_tolerations(spec, layers);
    let automount = |step| specs(layers, step).find_map(|spec| spec["automountServiceAccountToken"].as_bool());
    let is_open = spec.get("automountServiceAccountToken").is_none_or(Value::is_null);
    let default = if is_open { automount(Step::Template) } else { None };
    if automount(Step::Override).or(default) == Some(false) {
        drop_token(spec);
    }
    pod
}

/// The strongest first. A team's template beats the cluster's, and the cluster's override beats a team's.
fn specs<'a>(layers: &[Layer<'a>], step: Step) -> impl Iterator<Item = &'a Value> {
    let tiers = if step == Step::Override { [Tier::Cluster, Tier::Team] } else { [Tier::Team, Tier::Cluster] };
    let ranked = tiers.into_iter().flat_map(move |tier| layers.iter().filter(move |layer| layer.tier == tier));
    ranked.filter(|layer| !layer.only_late).map(move |layer| &layer.part(step)["spec"])
}

/// Undoes [`as_written`], as far as no policy took the room that it made. A derived request stays where an override
/// states the same.
pub fn restore(tailored: &mut Value, original: &Value, notes: &[Note], default_priority_class: Option<&str>) {
    let confirmed = notes.iter().filter(|note| note.step == Step::Override && note.outcome == Outcome::Present);
    let confirmed = BTreeSet::from_iter(
        confirmed.filter_map(|note| note.path.in_container().and_then(|place| Some((place.name, place.amount()?)))),
    );
    let before = &original["spec"];
    let of_pod = Derived::for_pod(before).that_still_follows_from(&tailored["spec"]);
    let (Some(Value::Object(spec)), Value::Object(fields)) = (tailored.get_mut("spec"), before) else { return };
    put_back(spec, before, |field, value| is_pod_default(field, value, default_priority_class));
    of_pod.beside(&before["resources"], spec.get("resources")).remove_from(spec, before);
    let has_left_the_host = before["hostNetwork"] == true && spec.get("hostNetwork").is_none_or(|it| it != true);
    let mut originals = by_name(before);
    for container in containers(spec) {
        let name = container.get("name").map(text).unwrap_or_default();
        let Some(before) = originals.get_mut(name).and_then(VecDeque::pop_front) else { continue };
        // With another tag, the pull policy is for the API server to imply again.
        let images = [text(&before["image"]), container.get("image").map(text).unwrap_or_default()].map(str::to_owned);
        put_back(container, before, |field, value| {
            images.iter().all(|image| is_container_default(field, value, image))
        });
        let is_stated = |resource: &str| confirmed.contains(&(name_of(before), ("requests", resource)));
        let derived = Derived::for_container(&before["resources"]).but_for(is_stated);
        derived.beside(&before["resources"], container.get("resources")).remove_from(container, before);
        if has_left_the_host {
            drop_implied_host_ports(container);
        }
    }
    match spec.get("serviceAccountName").cloned() {
        Some(account) if implied_account(fields).as_ref() == Some(&account) => drop(spec.remove("serviceAccountName")),
        Some(account) if account != before["serviceAccountName"] && !is_unset(&before["serviceAccount"]) => {
            spec.insert("serviceAccount".into(), account);
        }
        None if !is_unset(&before["serviceAccount"]) => drop(spec.remove("serviceAccount")),
        _ => {}
    }
    if spec.get("runtimeClassName") != before.get("runtimeClassName") && !is_unset(&before["runtimeClassName"]) {
        spec.remove("overhead");
    }
    // The API server worked these out from the old class, and refuses a pod on which they do not fit the new one.
    if spec.get("priorityClassName") != before.get("priorityClassName") {
        spec.remove("priority");
        spec.remove("preemptionPolicy");
    }
}

/// On the host's network the API server gives each port its own number as a host port.
fn drop_implied_host_ports(container: &mut Object) {
    let ports = container.get_mut("ports").and_then(Value::as_array_mut).into_iter().flatten();
    for port in ports.filter_map(Value::as_object_mut).filter(|port| port.get("hostPort") == port.get("containerPort"))
    {
        port.remove("hostPort");
    }
}

fn put_back(tailored: &mut Object, before: &Value, is_default: impl Fn(&str, &Value) -> bool) {
    for (field, value) in entries(before).filter(|(field, value)| is_default(field, value)) {
        tailored.entry(field).or_insert_with(|| value.clone());
    }
}

/// Of two tolerations for one taint the first counts, so the server's must make way for a policy's.
fn drop_default_tolerations(spec: &mut Object, layers: &[Layer<'_>]) {
    for taint in NODE_FAULT_TAINTS {
        let specs = specs(layers, Step::Override).chain(specs(layers, Step::Template));
        let mut offered = specs.flat_map(|spec| items(&spec["tolerations"]));
        if offered
            .find(|toleration| tolerates(toleration, taint))
            .is_some_and(|strongest| !is_default_toleration(strongest))
            && let Some(Value::Array(own)) = spec.get_mut("tolerations")
            && let Some(first) = own.iter().position(|toleration| tolerates(toleration, taint))
            && is_default_toleration(&own[first])
        {
            own.remove(first);
        }
    }
}

fn tolerates(toleration: &Value, taint: &str) -> bool {
    let key = text(&toleration["key"]);
    (key.is_empty() || key == taint)
        && matches!(text(&toleration["effect"]), "" | "NoExecute")
        && is_unset(&toleration["value"])
}

/// The token is mounted before any webhook runs, so turning the mount off is not enough.
fn drop_token(spec: &mut Object) {
    let mounts = containers(spec).filter_map(|container| container.get("volumeMounts")).flat_map(items);
    let at_its_path = mounts.filter(|mount| mount["mountPath"] == TOKEN_PATH).map(name_of);
    let names =
        BTreeSet::from_iter(at_its_path.filter(|name| name.starts_with(TOKEN_VOLUME_PREFIX)).map(str::to_owned));
    let tokens = take_from(spec, "volumes", |volume| names.contains(name_of(volume)));
    let tokens = BTreeSet::from_iter(tokens.iter().map(name_of));
    for container in containers(spec) {
        take_from(container, "volumeMounts", |mount| tokens.contains(name_of(mount)));
    }
}

fn take_from(object: &mut Object, list: &str, unwanted: impl Fn(&Value) -> bool) -> Vec<Value> {
    let Some(Value::Array(entries)) = object.get_mut(list) else { return Vec::new() };
    let taken: Vec<_> = entries.extract_if(.., |entry| unwanted(entry)).collect();
    if entries.is_empty() && !taken.is_empty() {
        object.remove(list);
    }
    taken
}
