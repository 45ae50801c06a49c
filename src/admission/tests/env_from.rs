//! A default gives way to a variable that a container takes from a ConfigMap.

use std::cell::Cell;
use std::sync::Arc;

use super::*;
use crate::pod::{ConfigMapKeys, items, name_of};

const DEFAULTS: &str = "template: {spec: {containers: [{name: default, env: [{name: LEVEL, value: a}, {name: APP_LEVEL, value: a}, {name: BLOB, value: a}]}]}}";
const FROM_SETTINGS: &str = "envFrom: [{configMapRef: {name: settings}}]";

/// The names in the container's `env` after admission, and how often a ConfigMap was looked up.
fn admitted(spec: &str, container: &str) -> (String, usize) {
    let settings = r#"{"data": {"LEVEL": "debug"}, "binaryData": {"BLOB": ""}}"#;
    let lookups = Cell::new(0);
    let config_maps = |name: &str| {
        lookups.set(lookups.get() + 1);
        (name == "settings").then(|| Arc::new(ConfigMapKeys::read(settings).unwrap()))
    };
    let facts = NamespaceFacts { config_maps: &config_maps, ..in_shop() };
    let policies = policy_set([policy("p", spec)]);
    let preview = |pod: &Value| match admit_parsed(&policies, pod, facts, Purpose::Preview(None)).result {
        Admitted::Tailored { tailored, .. } => tailored.pod,
        _ => panic!("the policy did not match"),
    };
    let pod = preview(&yaml(&format!("spec: {{containers: [{{name: app, image: app, {container}}}]}}")));
    let lookups_for_one_pod = lookups.get();
    assert_eq!(preview(&pod), pod, "a second run changed the pod");
    (Vec::from_iter(items(&pod["spec"]["containers"][0]["env"]).iter().map(name_of)).join(" "), lookups_for_one_pod)
}

#[test]
fn default_loses_to_a_key_of_the_containers_own_config_map() {
    let all = "LEVEL APP_LEVEL BLOB";
    let removing = format!("{DEFAULTS}\nremove: ['containers[default].envFrom']");
    let importing = DEFAULTS.replace("name: default,", &format!("name: default, {FROM_SETTINGS},"));
    let rows = [
        (DEFAULTS, FROM_SETTINGS, "APP_LEVEL BLOB"),
        (DEFAULTS, "envFrom: [{configMapRef: {name: settings}, prefix: APP_}]", "LEVEL BLOB"),
        (DEFAULTS, "envFrom: [{configMapRef: {name: absent}}, {secretRef: {name: settings}}]", all),
        (&DEFAULTS.replace("template", "override"), FROM_SETTINGS, all),
        (&removing, FROM_SETTINGS, all),
        (&importing, "args: [serve]", all),
    ];
    for (spec, container, expected) in rows {
        assert_eq!(admitted(spec, container).0, expected, "{spec} on {container}");
    }
}

#[test]
fn config_map_is_looked_up_only_if_the_result_depends_on_it() {
    let listing_all = format!("{FROM_SETTINGS}, env: [{{name: LEVEL}}, {{name: APP_LEVEL}}, {{name: BLOB}}]");
    let rows = [
        (DEFAULTS, FROM_SETTINGS, 1),
        (DEFAULTS, &listing_all, 0),
        (&DEFAULTS.replace("template", "override"), FROM_SETTINGS, 0),
        (&DEFAULTS.replace("name: default", "name: other"), FROM_SETTINGS, 0),
        ("template: {spec: {containers: [{name: default, workingDir: /srv}]}}", FROM_SETTINGS, 0),
    ];
    for (spec, container, expected) in rows {
        assert_eq!(admitted(spec, container).1, expected, "{spec} on {container}");
    }
}
