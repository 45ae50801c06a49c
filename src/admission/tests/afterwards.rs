//! What befalls a pod after the webhook: the API server's plugins, its storage, and the runtime.

use std::sync::Arc;

use super::*;
use crate::pod::items;

fn under(ranges: &[&str], pod: &str, template: &str) -> Tailored {
    let read = |item: &&str| yaml(&format!("spec: {{limits: [{{type: Container, {item}}}]}}"));
    let limit_ranges = &Vec::from_iter(ranges.iter().map(|item| Arc::new(LimitRange::read(&read(item)))));
    let class = RuntimeClass::read(&yaml("{metadata: {name: sandbox}, scheduling: {nodeSelector: {pool: sandbox}}}"));
    let facts = NamespaceFacts { limit_ranges, runtime_classes: &[class.into()], ..NamespaceFacts::default() };
    let mut own = yaml("spec: {containers: [{name: app, image: app}]}");
    json_patch::merge(&mut own["spec"], &yaml(pod));
    tailor(&own, &[&policy("policy", &format!("template: {{spec: {template}}}"))], facts)
}

fn skipped(tailored: &Tailored) -> Vec<&str> {
    tailored.notes.iter().filter(|note| note.skip().is_some()).map(|note| &*note.path).collect()
}

fn sidecar(resources: &str) -> String {
    format!("{{containers: [{{name: logs, image: logs, resources: {resources}}}]}}")
}

#[test]
fn a_request_above_any_default_limit_is_skipped() {
    let asking = sidecar("{requests: {cpu: 1, memory: 256Mi}}");
    let (low, high) = ("default: {memory: 128Mi}", "default: {memory: 256Mi}");
    for ranges in [&[low][..], &["max: {memory: 128Mi}"], &[high, low], &[low, high]] {
        assert_eq!(skipped(&under(ranges, "{}", &asking)), ["spec.containers[logs].resources.requests[memory]"]);
    }
    assert!(under(&[high], "{}", &asking).warnings.is_empty());
    assert!(under(&[low], "{}", &sidecar("{requests: {memory: 256Mi}, limits: {memory: 1Gi}}")).warnings.is_empty());
}

#[test]
fn a_limit_range_beats_a_policy_and_is_not_shown() {
    let template = "{containers: [{name: default, resources: {requests: {cpu: 1, memory: 1Gi}}}]}";
    let tailored = under(&["default: {memory: 128Mi}"], "{}", template);
    assert_eq!(tailored.pod["spec"]["containers"][0]["resources"], yaml("requests: {cpu: 1}"));
    assert_eq!(under(&["min: {cpu: 1m, memory: 1Mi}"], "{}", template).pod, under(&[], "{}", "{}").pod);
}

#[test]
fn a_default_request_is_written_out_where_a_policys_limit_would_take_its_place() {
    let range = ["defaultRequest: {cpu: 50m}"];
    let own = under(&range, "{}", "{containers: [{name: app, resources: {limits: {cpu: 3}}}]}");
    let added = under(&range, "{resources: {requests: {cpu: 2}}}", &sidecar("{limits: {cpu: 3}}"));
    for container in [&own.pod["spec"]["containers"][0], &added.pod["spec"]["containers"][1]] {
        assert_eq!(container["resources"], yaml("{limits: {cpu: 3}, requests: {cpu: 50m}}"));
    }
}

#[test]
fn an_added_containers_defaults_count_against_the_pods_own_resources() {
    let (range, plain) = (["defaultRequest: {cpu: 600m}"], sidecar("{}"));
    assert_eq!(skipped(&under(&range, "{resources: {requests: {cpu: 1}}}", &plain)), ["spec.containers[logs]"]);
    assert!(under(&range, "{resources: {requests: {cpu: 2}}}", &plain).warnings.is_empty());
}

#[test]
fn a_pods_request_is_written_out_where_the_server_would_sum_too_little() {
    let thirds = "{name: default, resources: {requests: {cpu: '0.3333'}}}";
    let template =
        |first: &str| format!("{{resources: {{limits: {{cpu: 4}}}}, containers: [{first}, {{name: b, image: b}}]}}");
    let request = |tailored: Tailored| Quantity::of(&tailored.pod["spec"]["resources"]["requests"]["cpu"]);
    assert_eq!(request(under(&[], "{}", &template(thirds))), Quantity::of(&json!("668m")));
    let by_default = under(&["defaultRequest: {cpu: 100m}"], "{}", &template("{name: app}"));
    assert_eq!(request(by_default), Quantity::of(&json!("200m")));
    assert_eq!(request(under(&[], "{}", &template("{name: app}"))), None);
}

#[test]
fn a_preview_keeps_the_request_that_the_server_derives_from_the_pod_as_written() {
    let range = LimitRange::read(&yaml("spec: {limits: [{type: Container, defaultRequest: {cpu: 150m}}]}"));
    let facts = NamespaceFacts { limit_ranges: &[Arc::new(range)], ..NamespaceFacts::default() };
    let app = "{name: app, image: app, resources: {limits: {cpu: 500m}}}";
    let own = yaml(&format!("spec: {{resources: {{limits: {{cpu: 500m}}}}, containers: [{app}]}}"));
    let spec = "{remove: ['containers[default].resources'], override: {spec: {resources: {limits: {memory: 1Gi}}}}}";
    let tailored = tailor(&own, &[&policy("policy", spec)], facts);
    assert_eq!(tailored.pod["spec"]["containers"], yaml("[{name: app, image: app}]"));
    assert_eq!(tailored.pod["spec"]["resources"], yaml("limits: {cpu: 500m, memory: 1Gi}"));
}

#[test]
fn a_preview_has_the_request_that_the_server_derives_only_after_a_limit_range() {
    let limit = "{resources: {limits: {cpu: 500m}}}";
    let tailored = under(&["defaultRequest: {cpu: 150m}"], "{resources: {limits: {memory: 4Gi}}}", limit);
    assert_eq!(tailored.pod["spec"]["resources"]["requests"]["cpu"], "150m");
}

#[test]
fn a_runtime_class_counts_with_its_node_selector() {
    let class = "{runtimeClassName: sandbox}";
    for pod in ["{nodeName: a}", "{nodeSelector: {pool: web}}"] {
        assert_eq!(skipped(&under(&[], pod, class)), ["spec.runtimeClassName"]);
        assert!(under(&[], pod, "{runtimeClassName: anywhere}").warnings.is_empty());
    }
    assert!(under(&[], "{nodeName: a, nodeSelector: {pool: sandbox}}", class).warnings.is_empty());
    let tailored = under(&[], class, "{nodeSelector: {pool: web, zone: north}}");
    assert_eq!(tailored.pod["spec"]["nodeSelector"], yaml("zone: north"));
}

#[test]
fn only_a_mount_that_stops_the_container_is_skipped() {
    for layouts::Layout { name, halves, mounts, starts } in layouts::all() {
        for (own, template) in [(1, 0), (0, 1)].into_iter().take(mounts) {
            let policy = try_policy("policy", json!({"template": halves[template]})).unwrap();
            let tailored = apply(&halves[own], &[&policy]);
            let kept = items(&tailored.pod["spec"]["containers"][0]["volumeMounts"]).len();
            assert_eq!((kept, tailored.warnings.is_empty()), (mounts - usize::from(!starts), starts), "{name}");
        }
    }
}

#[test]
fn asking_for_the_token_is_not_to_blame_for_a_pods_own_mounts() {
    let app = "{name: app, volumeMounts: [{name: run, mountPath: /var/run, readOnly: true}]}";
    let own = format!("{{volumes: [{{name: run, emptyDir: {{}}}}], containers: [{app}]}}");
    assert!(under(&[], &own, "{automountServiceAccountToken: true}").warnings.is_empty());
}

#[test]
fn a_policy_knows_what_its_own_read_only_volume_holds() {
    let volumes = "[{name: a, persistentVolumeClaim: {claimName: a}}, {name: b, emptyDir: {}}]";
    let mounts = "[{name: a, mountPath: /a, readOnly: true}, {name: b, mountPath: /a/cache}]";
    let template = format!("{{volumes: {volumes}, containers: [{{name: app, volumeMounts: {mounts}}}]}}");
    assert!(under(&[], "{}", &template).warnings.is_empty());
}

#[test]
fn a_probe_goes_with_the_port_that_it_names() {
    let own = "{containers: [{name: app, ports: [{name: http, containerPort: 80}]}]}";
    let logs =
        "{name: logs, image: a, ports: [{name: http, containerPort: 81}], readinessProbe: {httpGet: {port: http}}}";
    let tailored = under(&[], own, &format!("{{containers: [{logs}]}}"));
    assert_eq!(skipped(&tailored), ["spec.containers[logs].ports[81/TCP]", "spec.containers[logs].readinessProbe"]);
}

#[test]
fn the_weaker_policys_large_parts_make_way_at_1_mib() {
    let with_variables = |name: &str| {
        let env = json!([{"name": name, "value": "x".repeat(50_000)}, {"name": format!("{name}-small"), "value": "x"}]);
        try_policy(name, json!({"template": {"spec": {"containers": [{"name": "default", "env": env}]}}})).unwrap()
    };
    let containers = Vec::from_iter((0..16).map(|number| json!({"name": format!("c{number}")})));
    let (strong, weak) = (with_variables("strong"), with_variables("weak"));
    let tailored = apply(&json!({"spec": {"containers": containers}}), &[&strong, &weak]);
    assert_eq!(skipped(&tailored), Vec::from_iter((4..16).map(|it| format!("spec.containers[c{it}].env[weak]"))));
    assert!(tailored.pod.to_string().len() <= 1 << 20);

    let large = json!({"spec": {"containers": [{"name": "app", "args": ["x".repeat(1_150_000)]}]}});
    assert_eq!(skipped(&apply(&large, &[&strong])), ["spec.containers[app].env[strong]"]);
}

#[test]
fn an_amount_outside_a_limit_ranges_bounds_is_skipped() {
    let range = ["min: {memory: 100Mi}, max: {cpu: 2}"];
    let outside = under(&range, "{}", &sidecar("{limits: {cpu: 3}, requests: {memory: 1Mi}}"));
    assert_eq!(
        skipped(&outside),
        ["limits[cpu]", "requests[memory]"].map(|it| format!("spec.containers[logs].resources.{it}"))
    );
    assert!(under(&range, "{}", &sidecar("{limits: {cpu: 2}, requests: {memory: 100Mi}}")).warnings.is_empty());
}
