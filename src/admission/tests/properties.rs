use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn policies() -> impl Strategy<Value = Vec<Value>> {
    prop::collection::vec(generate::policy(&generate::fields("shop")), 1..=3)
}

fn forcing_policies() -> impl Strategy<Value = Vec<Value>> {
    prop::collection::vec(generate::forcing_policy(&generate::fields("shop")), 1..=3)
}

fn overriding_policies() -> impl Strategy<Value = Vec<Value>> {
    let strip = |mut spec: Value| {
        let variables = spec["variables"].take();
        json_patch::merge(&mut spec, &json!({"template": null, "remove": null}));
        let written = spec.to_string();
        let is_used = |it: &&Value| written.contains(&format!("$({})", crate::pod::name_of(it)));
        spec["variables"] = json!(Vec::from_iter(crate::pod::items(&variables).iter().filter(is_used)));
        spec
    };
    prop::collection::vec(generate::forcing_policy(&generate::fields("shop")).prop_map(strip), 1..=3)
}

fn in_force(specs: Vec<Value>) -> PolicySet {
    policy_set(specs.into_iter().enumerate().filter_map(|(index, spec)| try_policy(&format!("p{index}"), spec)))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_text_panics_a_parser(text in r"[a-zA-Z0-9.:/@_\-\[\]*?\\é]{0,40}|[a/.:]{250,600}|a@sha256:[0a]{0,300}|a:[a]{120,300}") {
        let image = crate::pod::image::Image::parse(&text);
        prop_assert!(image.is_none_or(|image| text.ends_with(image.version) && image.name.contains('/')));
        let rules = json!({"remove": [text], "images": [{"from": text, "to": text}], "excludeContainers": [text]});
        prop_assert!(try_policy("any", rules).is_none(), "an image rule may not lead to itself");
    }

    #[test]
    fn merging_twice_changes_nothing(
        pod in generate::pod(&generate::fields("shop")),
        specs in prop_oneof![policies(), forcing_policies(), overriding_policies()],
    ) {
        let policies = in_force(specs);
        let matching = policies.matching(shop(), &Candidate::new_pod(&pod));
        let once = apply(&pod, &matching).pod;
        let changes = json_patch::diff(&once, &apply(&once, &matching).pod);
        prop_assert!(changes.is_empty(), "{changes}\npod: {pod}\npolicies: {}", json!(Vec::from_iter(matching.iter().map(|it| it.spec()))));
    }

    #[test]
    fn patch_makes_any_pod_into_any_other(pods in [generate::pod(&generate::fields("shop")), generate::pod(&generate::fields("shop"))]) {
        let [mut pod, other] = pods;
        let patch = patch(&pod, &other);
        json_patch::patch(&mut pod, &patch).unwrap();
        prop_assert_eq!(pod, other);
    }

    #[test]
    fn nothing_that_the_pod_set_is_lost(pod in generate::pod(&generate::fields("shop")), specs in policies()) {
        let policies = in_force(specs);
        let tailored = apply(&pod, &policies.matching(shop(), &Candidate::new_pod(&pod))).pod;
        prop_assert_eq!(generate::lost(&pod, &tailored), Vec::<String>::new(), "{}\n{}", pod, tailored);
    }
}

#[test]
fn a_loss_is_noticed() {
    let written = yaml("{tty: false, hostname: a, containers: [{name: a, image: a, env: [{name: A}, {name: B}]}]}");
    let result = yaml("{tty: true, hostname: b, containers: [{name: a, image: a, env: [{name: B}, {name: A}]}]}");
    assert_eq!(generate::lost(&written, &result), [".containers[0].env[1]", ".hostname"]);
}
