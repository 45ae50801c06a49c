//! A manifest's pod with the API server's defaults, as fragments and variables see it at admission.

use serde_json::{Value, json};

use super::derived::Derived;
use super::server_defaults::{CONTAINER_DEFAULTS, POD_DEFAULTS, containers, implied_account, implied_pull_policy};
use crate::merge::{Object, PROBES, entries, is_unset, text};

pub fn with_server_defaults(pod: &Value) -> Value {
    let (of_pod, mut pod) = (Derived::for_pod(&pod["spec"]), pod.clone());
    let Some(Value::Object(spec)) = pod.get_mut("spec") else { return pod };
    fill(spec, &json!({"serviceAccountName": implied_account(spec), "restartPolicy": "Always", "securityContext": {}}));
    fill(spec, &POD_DEFAULTS);
    fill(spec, &json!({"serviceAccount": spec.get("serviceAccountName")}));
    of_pod.add_to(spec);
    for volume in listed(spec, "volumes") {
        for source in ["configMap", "secret", "downwardAPI", "projected"] {
            inner(volume, source).into_iter().for_each(|source| fill(source, &json!({"defaultMode": 0o644})));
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
        fill(port, &json!({"protocol": "TCP", "hostPort": port.get("containerPort").filter(|_| is_on_the_host)}));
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
