//! What one team's policies and pods can cost, counted and not timed. `make bench` has the times and the memory.

use std::sync::Arc;

use proptest::prelude::*;

use super::costly::{PODS, POLICIES};
use super::*;
use crate::fleet::owned::{Configuration, Route, WebhookEndpoint};
use crate::pod::JsonSize;
use crate::pod::footprint;
use crate::policy::teams::{self, Applicant, Places};

const PLATFORM: &str = "template: {metadata: {annotations: {platform: given}}}";

fn decide<'p>(policies: &'p PolicySet, pod: &Value) -> Decision<'p> {
    admit_parsed(policies, pod, in_shop(), Purpose::Creation)
}

fn in_force(specs: impl IntoIterator<Item = Value>) -> Arc<PolicySet> {
    let mut places = Places::default();
    let accepted =
        specs.into_iter().enumerate().filter_map(|(at, spec)| try_team_policy("shop", &format!("p{at}"), spec));
    let placed = accepted.filter(|policy| places.take(policy.spec().size()).is_ok());
    policy_set(placed.map(AcceptedPolicy::packed).chain([policy("platform", PLATFORM)])).into()
}

#[test]
fn each_costly_policy_is_accepted_and_a_third_more_is_not() {
    for shape in &POLICIES {
        assert!(try_team_policy("shop", "a", shape.at(100, 0)).is_some(), "{}", shape.name);
        let is_bounded_by_size = shape.name != "variables";
        assert_eq!(try_team_policy("shop", "a", shape.at(130, 0)).is_none(), is_bounded_by_size, "{}", shape.name);
    }
}

#[test]
fn glob_of_over_256_bytes_is_refused_wherever_it_stands() {
    for (spec, path) in [
        ("match: [{metadata: {name: GLOB}}]", "spec.match[0].metadata.name"),
        ("exclude: [{spec: {containers: [{args: [GLOB]}]}}]", "spec.exclude[0].spec.containers[0].args[0]"),
        ("matchContainers: [{resources: {limits: {cpu: GLOB}}}]", "spec.matchContainers[0].resources.limits.cpu"),
        ("remove: ['annotations[GLOB]']", "spec.remove[0]"),
    ] {
        let problems = |bytes: usize| {
            let spec = format!("namespaces: [shop]\n{spec}").replace("GLOB", &format!("x{}*", "x".repeat(bytes - 2)));
            validate(&resource("a", yaml(&spec)))
        };
        assert_eq!(problems(256), []);
        assert!(matches!(&problems(257)[..], [it] if it.path == path && it.message.contains("257 bytes")), "{spec}");
    }
}

/// The names of those without a place, among policies that were made a year apart and have specs of these KiB.
fn without_a_place(sizes: &[usize], edit: impl Fn(&mut [PodDefaults])) -> Vec<String> {
    let mut all = Vec::from_iter((0..sizes.len()).map(|number| {
        let created = format!("20{number:02}-01-01T00:00:00Z");
        let metadata = json!({"name": format!("p{}", 99 - number), "generation": 1, "creationTimestamp": created});
        serde_json::from_value::<PodDefaults>(json!({"metadata": metadata, "spec": {}})).unwrap()
    }));
    edit(&mut all);
    let size = |kibibytes: &usize| Some(JsonSize { bytes: kibibytes << 10, ..JsonSize::default() });
    let applicants = all.iter().zip(sizes).map(|(policy, kibibytes)| Applicant { policy, spec: size(kibibytes) });
    teams::without_a_place(applicants).into_iter().filter_map(|(policy, _)| policy.metadata.name.clone()).collect()
}

#[test]
fn oldest_64_are_in_force_and_a_refused_one_holds_no_place() {
    assert_eq!(without_a_place(&[1; 66], |_| {}), ["p35", "p34"]);
    let refuse_one = |all: &mut [PodDefaults]| {
        let refusal = crate::fleet::status::refused(&all[3], "no");
        all[3].status = Some(crate::fleet::status::with_summary(&all[3], &refusal, noon()));
    };
    assert_eq!(without_a_place(&[1; 66], refuse_one), ["p34"]);
}

#[test]
fn oldest_policies_share_512_kib_and_a_smaller_one_may_still_fit() {
    assert_eq!(without_a_place(&[128, 128, 128, 120, 9, 8, 1], |_| {}), ["p95", "p93"]);
    assert!(without_a_place(&[600, 128, 128, 128, 128], |_| {}).is_empty(), "one that is too large holds no room");
}

#[test]
fn team_cannot_make_a_pod_cost_without_bound() {
    let env = Value::from_iter((0..1000).map(|number| json!({"name": format!("V{number}"), "value": "a"})));
    let policies = in_force([json!({"template": {"spec": {"containers": [{"name": "default", "env": env}]}}})]);
    for (containers, expected) in [(5, (None, 2)), (400, (Some(TooCostly::ToBuild), 1))] {
        let containers = Value::from_iter((0..containers).map(|number| json!({"name": format!("c{number}")})));
        let decision = decide(&policies, &json!({"spec": {"containers": containers}}));
        assert_eq!((decision.restrictions.too_costly, decision.selection.matching.len()), expected);
    }
    let using = |times: usize| {
        let template = json!({"metadata": {"annotations": {"a": "$(N)".repeat(times)}}});
        try_team_policy("shop", "ours", json!({"variables": [{"name": "N", "default": "n"}], "template": template}))
    };
    assert!(using(64).is_some() && using(65).is_none());
}

#[test]
fn pod_that_was_too_costly_is_recorded_so_and_has_missed_nothing() {
    let policies = in_force([POLICIES[1].at(100, 0)]);
    let pod = stored(&policies, &PODS[1].at(100, 0));
    let ours = policies.of_team("shop").next().unwrap();
    let record = &pod["metadata"]["annotations"]["podtailor.dev/applied"];
    assert!(record.as_str().unwrap().contains(&format!("{}={}+costly", ours.name(), ours.revision())), "{record}");
    let running = crate::inventory::SlimPod::of_manifest(&pod);
    assert_eq!(policies.outdated(shop(), &running), [] as [&str; 0]);
}

#[test]
fn many_globs_meet_a_small_pod_and_never_a_large_one() {
    let policies = in_force([POLICIES[1].at(100, 0)]);
    let [small, large] = [0, 1].map(|shape| decide(&policies, &PODS[shape].at(100, 0)));
    assert_eq!((small.restrictions.too_costly, small.selection.matching.len()), (None, 2));
    assert_eq!((large.restrictions.too_costly, large.selection.matching.len()), (Some(TooCostly::ToMatch), 1));
    assert_eq!([0, 1].map(|shape| policies.content_rules_met(PODS[shape].at(100, 0), "shop", &|_| None).len()), [1, 0]);
}

#[test]
fn namespace_full_of_ordinary_policies_is_within_every_bound() {
    let spec = |number: usize| {
        let env = Value::from_iter((0..10).map(|at| json!({"name": format!("V{number}_{at}"), "value": "$(TEAM)"})));
        json!({
            "match": [{"spec": {"containers": [{"image": "*/shop/*"}]}}],
            "variables": [{"name": "TEAM", "from": [{"podLabel": "team"}], "default": "none"}],
            "remove": ["containers[default].env[DEBUG*]"],
            "template": {"spec": {"containers": [{"name": "default", "env": env}]}},
        })
    };
    let containers = Value::from_iter((0..5).map(|at| json!({"name": format!("c{at}"), "image": "quay.io/shop/app"})));
    let policies = in_force((0..64).map(spec));
    let decision = decide(&policies, &json!({"spec": {"containers": containers}}));
    assert_eq!((decision.restrictions.too_costly, decision.selection.matching.len()), (None, 65));
}

#[test]
fn merges_that_never_end_leave_the_pod_with_the_clusters_policies() {
    // Each policy's value is skipped only after the stronger one's was, so each takes a merge of its own.
    let spec = |number: usize| {
        let mount = json!({"name": format!("absent-{number}"), "mountPath": "/data"});
        json!({"template": {"spec": {"containers": [{"name": "default", "volumeMounts": [mount]}]}}})
    };
    let policies = in_force((0..64).map(spec));
    let outcome = |percent| decide(&policies, &PODS[2].at(percent, 0)).restrictions.too_costly;
    assert_eq!([outcome(1), outcome(40)], [None, Some(TooCostly::ToMend)]);
}

proptest! {
    #![proptest_config(crate::test_support::seeded(24))]

    #[test]
    fn pod_keeps_the_clusters_policies_and_a_bounded_size_and_the_replica_keeps_no_tree(
        of_team in prop::collection::vec((0..POLICIES.len(), prop_oneof![1..10_usize, 90..=100_usize]), 1..6),
        (pod, percent) in (0..PODS.len(), 1..=100_usize),
    ) {
        let policies = in_force(of_team.iter().enumerate().map(|(number, (shape, percent))| POLICIES[*shape].at(*percent, number)));
        let (pod, unpacked) = (PODS[pod].at(percent, 0), policies.unpacked_for("shop"));
        let Admitted::Tailored { tailored, .. } = decide(&unpacked, &pod).result else { panic!("the pod got no policy") };
        prop_assert_eq!(&tailored.pod["metadata"]["annotations"]["platform"], "given");
        prop_assert!(footprint(&tailored.pod) <= 8 << 20, "{}", footprint(&tailored.pod));

        policies.content_rules_met(pod.clone(), "shop", &|_| None);
        let (installation, endpoint) = (policies.installation(), &WebhookEndpoint::default());
        let route = Route { installation, endpoint, namespace_uid: "", ca_bundle: "", stamp: None, for_pods: true };
        Configuration::Shared(policies.shared().collect()).build(route);
        prop_assert!(policies.of_team("shop").all(AcceptedPolicy::is_packed));
    }
}
