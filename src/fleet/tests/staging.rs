use super::*;
use crate::fleet::owned::Configuration;
use crate::fleet::status;
use crate::inventory::{SlimPod, is_pod_entry};
use crate::policy::staging;

/// The resource once the operator has accepted each of these specs in turn.
pub fn after_edits(specs: &[&str]) -> PodDefaults {
    let mut resource = resource("fleet", json!({}));
    specs.iter().for_each(|spec| edit(&mut resource, yaml(spec)));
    resource
}

pub fn edit(resource: &mut PodDefaults, spec: Value) {
    resource.spec = serde_json::from_value(spec).unwrap();
    resource.metadata.generation = resource.metadata.generation.map(|generation| generation + 1);
    resource.status = Some(status::accepted(resource, &AcceptedPolicy::accept(resource).unwrap(), noon()));
}

fn in_force(resource: &PodDefaults) -> PolicySet {
    policy_set(AcceptedPolicy::in_force(resource))
}

fn pod_of(workload: &str, hash: &str) -> Value {
    let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": format!("{workload}-{hash}"), "controller": true});
    json!({"metadata": {"labels": {"pod-template-hash": hash}, "ownerReferences": [owner]}, "spec": {"containers": [{"name": "app", "image": "a"}]}})
}

const OLD: &str = "{namespaces: [shop], template: {spec: {subdomain: old}}}";
const HALF: &str = "{namespaces: [shop], template: {spec: {subdomain: new}}, rollout: {percent: 50}}";

#[test]
fn share_is_drawn_the_same_way_in_every_release() {
    let drawn = |workload| (0..=100).find(|percent| staging::is_in_share("fleet", "shop", workload, *percent));
    insta::assert_debug_snapshot!(["web", "cart", "db"].map(drawn));
}

#[test]
fn each_workloads_pods_agree_and_are_current_in_either_version() {
    let policies = in_force(&after_edits(&[OLD, HALF]));
    let mut given = Vec::new();
    for workload in (0..20).map(|number| format!("app{number}")) {
        let [one, other] = ["5d4f", "77c9"].map(|hash| stored(&policies, &pod_of(&workload, hash)));
        assert_eq!(one["spec"]["subdomain"], other["spec"]["subdomain"]);
        assert!(policies.outdated(shop(), &SlimPod::of_manifest(&one)).is_empty());
        given.push(one["spec"]["subdomain"].clone());
    }
    assert!(given.contains(&"old".into()) && given.contains(&"new".into()), "{given:?}");
}

#[test]
fn edit_in_mid_rollout_keeps_the_settled_spec_and_a_halt_serves_it_until_a_retry() {
    let mut resource = after_edits(&[OLD, HALF, &HALF.replace("new", "newer").replace("50", "100, restart: {}")]);
    let served =
        |resource: &PodDefaults| stored(&in_force(resource), &pod_of("web", "5d4f"))["spec"]["subdomain"].take();
    for (canary, expected) in
        [(None, "old"), (Some("StatefulSet shop/web"), "old"), (Some("Deployment shop/web"), "newer")]
    {
        let rollout = resource.status.as_mut().unwrap().rollout.as_mut().unwrap();
        rollout.canary.as_mut().unwrap().workload = canary.map(str::to_owned);
        assert_eq!(served(&resource), expected, "{canary:?}");
    }
    resource.status.as_mut().unwrap().rollout.as_mut().unwrap().halt = Some("broken".into());
    assert_eq!(served(&resource), "old");

    let halt = |resource: &PodDefaults| {
        staging::status_for(resource, &AcceptedPolicy::in_force(resource).unwrap()).unwrap().halt
    };
    edit(&mut resource, yaml(&HALF.replace("new", "newer")));
    assert!(halt(&resource).is_some(), "a new percent is no new attempt");
    resource.metadata.annotations = Some([("podtailor.dev/retry".to_owned(), "1".to_owned())].into());
    assert!(halt(&resource).is_none());
}

#[test]
fn edit_reaches_only_the_namespaces_that_its_rollout_selects() {
    let edit = HALF.replace("percent: 50", "namespaceSelector: {matchLabels: {stage: dev}}");
    let policy = AcceptedPolicy::in_force(&after_edits(&[OLD, &edit])).unwrap();
    let pod = pod_of("web", "5d4f");
    let version =
        |stage| Candidate::new_pod(&pod).version_of(&policy, &Namespace::new("shop", &json!({"stage": stage})));
    assert_eq!(["dev", "live"].map(|stage| version(stage).unwrap().is_settled_version()), [false, true]);
}

#[test]
fn webhook_covers_both_scopes_each_with_its_own_failure_policy() {
    let new = "{namespaces: [lab], webhook: {failurePolicy: Fail}, rollout: {percent: 0}}";
    let policy = AcceptedPolicy::in_force(&after_edits(&["namespaceSelector: {}", new])).unwrap();
    let configuration = super::owned::build(&Configuration::Own(&policy), true);
    let entries = crate::pod::items(&configuration["webhooks"]).iter().filter(|entry| is_pod_entry(entry));
    let summary =
        |entry: &Value| (entry["failurePolicy"].clone(), entry["namespaceSelector"].to_string().contains("lab"));
    assert_eq!(Vec::from_iter(entries.map(summary)), [("Fail".into(), true), ("Ignore".into(), false)]);
}

#[test]
fn pod_is_outdated_by_a_policy_that_is_gone_or_no_longer_matches() {
    let pod = SlimPod::of_manifest(&stored(&in_force(&after_edits(&[OLD])), &pod_of("web", "5d4f")));
    assert_eq!(policy_set([]).outdated(shop(), &pod), ["fleet"]);
    assert_eq!(in_force(&after_edits(&[&OLD.replace("shop", "lab")])).outdated(shop(), &pod), ["fleet"]);
}

#[test]
fn only_a_pod_made_after_the_policy_and_its_namespaces_last_change_is_missed() {
    let policies = in_force(&after_edits(&[OLD]));
    let at = |seconds| noon() + std::time::Duration::from_secs(seconds);
    let is_missed = |created, written, record: &str| {
        let metadata = json!({"creationTimestamp": at(created), "annotations": {"podtailor.dev/applied": record}});
        let pod = SlimPod::of_manifest(&json!({"metadata": metadata, "status": {"phase": "Succeeded"}}));
        !policies.missed(&Namespace { written: Some(at(written)), ..shop().clone() }, &pod, |_| Some(at(10))).is_empty()
    };
    assert!(is_missed(11, 0, "") && is_missed(11, 0, "other=1"));
    assert!(!is_missed(10, 0, "") && !is_missed(11, 12, "") && !is_missed(11, 0, "fleet=old"));
}

#[test]
fn record_names_who_added_a_container_or_volume_and_a_second_call_keeps_that() {
    let policies = policy_set([policy(
        "logs",
        "template: {spec: {volumes: [{name: out}], initContainers: [{name: ship, image: a}]}}",
    )]);
    let pod = stored(&policies, &pod_of("web", "5d4f"));
    assert!(record::is_up_to_date(&pod, &policies.select(shop(), &Candidate::new_pod(&pod))));
    let slim = SlimPod::of_manifest(&stored(&policies, &pod));
    let origins = [("containers", "ship"), ("volumes", "out"), ("containers", "app")]
        .map(|(list, name)| slim.origin_of(list, |it| it == name));
    assert_eq!(origins, [" (added by the policy logs)", " (added by the policy logs)", ""]);
}
