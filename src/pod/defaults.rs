//! The values that the API server gives every pod before a webhook sees it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::derived::Derived;
use super::{ContainerList, Object, PROBES, PodPath, drops_false, entries, is_unset, items, name_of, text};

pub const TOKEN_VOLUME_PREFIX: &str = "kube-api-access-";
/// Of the files in a volume.
pub const DEFAULT_FILE_MODE: i32 = 0o644;
pub const TOKEN_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
pub const NODE_FAULT_TAINTS: [&str; 2] = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];

/// The defaults that a policy's template may replace.
pub static POD_DEFAULTS: LazyLock<Value> = LazyLock::new(|| {
    json!({
        "serviceAccountName": "default", "dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler",
        "terminationGracePeriodSeconds": 30, "enableServiceLinks": true,
    })
});
pub static CONTAINER_DEFAULTS: LazyLock<Value> =
    LazyLock::new(|| json!({"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}));

pub fn is_pod_default(field: &str, value: &Value, default_priority_class: Option<&str>) -> bool {
    match field {
        "priorityClassName" => default_priority_class.is_some_and(|class| value == class),
        _ => POD_DEFAULTS.get(field) == Some(value) || value == false && drops_false(field),
    }
}

pub fn is_container_default(field: &str, value: &Value, image: &str) -> bool {
    match field {
        "imagePullPolicy" => value == implied_pull_policy(image),
        _ => CONTAINER_DEFAULTS.get(field) == Some(value) || value == false && drops_false(field),
    }
}

pub fn implied_pull_policy(image: &str) -> &'static str {
    let (name, has_digest) = image.split_once('@').map_or((image, false), |(name, _)| (name, true));
    // A colon before the last slash starts a registry's port.
    let tag = name.rsplit('/').next().and_then(|last| last.split_once(':')).map(|(_, tag)| tag);
    if tag.map_or(!has_digest, |tag| tag == "latest") { "Always" } else { "IfNotPresent" }
}

/// A spec's containers, each to be taken out once: an invalid pod can repeat a name.
pub fn by_name(spec: &Value) -> BTreeMap<&str, VecDeque<&Value>> {
    let mut containers = BTreeMap::<_, VecDeque<_>>::new();
    for own in [ContainerList::PLAIN, ContainerList::INIT].iter().flat_map(|list| items(&spec[list.field])) {
        containers.entry(name_of(own)).or_default().push_back(own);
    }
    containers
}

pub fn containers(spec: &mut Object) -> impl Iterator<Item = &mut Object> {
    let lists = spec.iter_mut().filter(|(field, _)| ContainerList::is_named(field));
    lists.filter_map(|(_, list)| list.as_array_mut()).flatten().filter_map(Value::as_object_mut)
}

/// `serviceAccount` is the old name of `serviceAccountName`.
pub fn implied_account(spec: &Object) -> Option<Value> {
    let alias = spec.get("serviceAccount").filter(|alias| !is_unset(alias));
    if spec.get("serviceAccountName").is_none_or(is_unset) { alias.cloned() } else { None }
}

pub fn is_default_toleration(toleration: &Value) -> bool {
    let key = text(&toleration["key"]);
    NODE_FAULT_TAINTS.contains(&key)
        && *toleration == json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300})
}

/// Whether `entry` is one that the API server's plugins add to every pod, also after the webhook.
pub fn is_added_entry(path: &PodPath, entry: &Value) -> bool {
    let is_token = name_of(entry).starts_with(TOKEN_VOLUME_PREFIX)
        && (entry["mountPath"] == TOKEN_PATH || entry["projected"].is_object());
    is_token || path.is_within("spec.tolerations") && is_default_toleration(entry)
}

/// A manifest's pod as fragments and variables see it at admission.
pub fn with_server_defaults(mut pod: Value) -> Value {
    let of_pod = Derived::for_pod(&pod["spec"]);
    let Some(Value::Object(spec)) = pod.get_mut("spec") else { return pod };
    fill(spec, &json!({"serviceAccountName": implied_account(spec), "restartPolicy": "Always", "securityContext": {}}));
    fill(spec, &POD_DEFAULTS);
    fill(spec, &json!({"serviceAccount": spec.get("serviceAccountName")}));
    of_pod.add_to(spec);
    for volume in listed(spec, "volumes") {
        for source in ["configMap", "secret", "downwardAPI", "projected"] {
            inner(volume, source)
                .into_iter()
                .for_each(|source| fill(source, &json!({"defaultMode": DEFAULT_FILE_MODE})));
        }
        if volume.len() == 1 {
            fill(volume, &json!({"emptyDir": {}}));
        }
    }
    let is_on_the_host = spec.get("hostNetwork").is_some_and(|it| it == true);
    containers(spec).for_each(|container| fill_container(container, is_on_the_host));
    pod
}

fn fill_container(container: &mut Object, is_on_the_host: bool) {
    let pull_policy = implied_pull_policy(container.get("image").map(text).unwrap_or_default());
    fill(container, &json!({"imagePullPolicy": pull_policy, "resources": {}}));
    fill(container, &CONTAINER_DEFAULTS);
    Derived::for_container(&container["resources"]).add_to(container);
    for port in listed(container, "ports") {
        let host_port = if is_on_the_host { port.get("containerPort") } else { None };
        fill(port, &json!({"protocol": "TCP", "hostPort": host_port}));
    }
    for probe in PROBES {
        let Some(probe) = inner(container, probe) else { continue };
        fill(probe, &json!({"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}));
        inner(probe, "httpGet").into_iter().for_each(|request| fill(request, &json!({"path": "/", "scheme": "HTTP"})));
    }
}

fn fill(object: &mut Object, defaults: &Value) {
    for (field, value) in entries(defaults).filter(|(_, value)| !value.is_null()) {
        if object.get(field).is_none_or(is_unset) {
            object.insert(field.clone(), value.clone());
        }
    }
}

fn inner<'a>(object: &'a mut Object, field: &str) -> Option<&'a mut Object> {
    object.get_mut(field)?.as_object_mut()
}

fn listed<'a>(object: &'a mut Object, list: &str) -> impl Iterator<Item = &'a mut Object> + use<'a> {
    object.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_latest_or_no_tag_at_all_implies_always() {
        for image in ["app", "app:latest", "registry:5000/app", "app:latest@sha256:0a"] {
            assert_eq!(implied_pull_policy(image), "Always", "{image}");
        }
        for image in ["app:1", "registry:5000/app:1", "app@sha256:0a", "app:1@sha256:0a"] {
            assert_eq!(implied_pull_policy(image), "IfNotPresent", "{image}");
        }
    }
}
