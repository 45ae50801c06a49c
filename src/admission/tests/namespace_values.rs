//! A pod is outdated once a value that a policy read of its namespace has changed.

use super::*;
use crate::fleet::standing::Standing;
use crate::inventory::SlimPod;

fn billing() -> PolicySet {
    policy_set([policy(
        "billing",
        "variables: [{name: CENTRE, from: [{podLabel: centre}, {namespaceAnnotation: centre}, {namespaceLabel: centre}]}]
template: {spec: {containers: [{name: default, env: [{name: CENTRE, value: $(CENTRE)}]}]}}",
    )])
}

fn namespace(metadata: &str) -> Namespace {
    Namespace::of_manifest(&yaml(&format!("metadata: {{name: shop, {metadata}}}")))
}

fn pod(labels: &str) -> Value {
    yaml(&format!("{{metadata: {{labels: {{{labels}}}}}, spec: {{containers: [{{name: app, image: app}}]}}}}"))
}

fn created_in(namespace: &Namespace, pod: &Value) -> Value {
    match admit_parsed(&billing(), pod, NamespaceFacts { namespace, ..in_shop() }, Purpose::Creation).result {
        Admitted::Tailored { tailored, .. } => tailored.pod,
        _ => pod.clone(),
    }
}

#[test]
fn only_a_value_that_was_read_for_the_pod_makes_it_outdated() {
    let retail = "annotations: {centre: retail}";
    let rows = [
        ("", retail, retail, false),
        ("", retail, "annotations: {centre: wholesale}", true),
        ("", retail, "annotations: {}", true),
        ("", "annotations: {}", retail, true),
        ("", retail, "annotations: {centre: retail, other: new}, labels: {centre: new}", false),
        ("", "labels: {centre: old}", "labels: {centre: new}", true),
        ("centre: own", retail, "annotations: {centre: wholesale}", false),
    ];
    let policies = billing();
    for (labels, then, now, is_outdated) in rows {
        let running = SlimPod::of_manifest(&created_in(&namespace(then), &pod(labels)));
        assert_eq!(policies.outdated(&namespace(now), &running).len(), usize::from(is_outdated), "{then} -> {now}");
        let for_restarts = policies.standings_of(&namespace(now), &Candidate::from(&running));
        assert_eq!(for_restarts, [("billing", Standing::Current)]);
    }
}

#[test]
fn hash_is_the_same_in_every_release_and_absent_where_nothing_was_read() {
    let sections = |labels| {
        let stored = created_in(&namespace("annotations: {centre: retail}"), &pod(labels));
        AppliedPolicies::of(&stored).0.split_once(';').unwrap().1.to_owned()
    };
    assert_eq!(sections(""), "values=billing:092fd706.2;init=;containers=app");
    assert_eq!(sections("centre: own"), "init=;containers=app");
}

#[test]
fn later_call_keeps_the_hash_of_the_values_that_the_pod_has() {
    let mut copy = created_in(&namespace("annotations: {centre: retail}"), &pod(""));
    let today = namespace("annotations: {centre: wholesale}");
    assert_eq!(created_in(&today, &copy), copy);
    copy["spec"]["containers"].as_array_mut().unwrap().push(json!({"name": "proxy", "image": "proxy"}));
    assert_eq!(billing().outdated(&today, &SlimPod::of_manifest(&created_in(&today, &copy))), ["billing"]);
}
