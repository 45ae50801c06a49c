use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::namespaces::TestNamespace;
use super::*;
use crate::admission::tailor::{Coverage, Tailoring};
use crate::pod::defaults::with_server_defaults;

fn policies() -> impl Strategy<Value = Vec<Value>> {
    prop::collection::vec(generate::policy(&generate::fields("shop")), 1..=3)
}

fn forcing_policies() -> impl Strategy<Value = Vec<Value>> {
    prop::collection::vec(generate::forcing_policy(&generate::fields("shop")), 1..=3)
}

fn overriding_policies() -> impl Strategy<Value = Vec<Value>> {
    let strip = |mut spec: Value| {
        json_patch::merge(&mut spec, &json!({"template": null, "remove": null}));
        without_unused_variables(spec)
    };
    prop::collection::vec(generate::forcing_policy(&generate::fields("shop")).prop_map(strip), 1..=3)
}

fn without_unused_variables(mut spec: Value) -> Value {
    let variables = spec["variables"].take();
    let written = spec.to_string();
    let is_used = |it: &&Value| written.contains(&format!("$({})", crate::pod::name_of(it)));
    spec["variables"] = json!(Vec::from_iter(crate::pod::items(&variables).iter().filter(is_used)));
    spec
}

fn in_force(specs: Vec<Value>) -> PolicySet {
    policy_set(specs.into_iter().enumerate().filter_map(|(index, spec)| try_policy(&format!("p{index}"), spec)))
}

proptest! {
    #![proptest_config(crate::test_support::seeded(256))]

    #[test]
    fn no_text_panics_a_parser(text in r"[a-zA-Z0-9.:/@_\-\[\]*?\\é]{0,40}|[a/.:]{250,600}|a@sha256:[0a]{0,300}|a:[a]{120,300}") {
        let image = crate::pod::image::Image::parse(&text);
        prop_assert!(image.is_none_or(|image| text.ends_with(image.version) && image.name.contains('/')));
        let rules = json!({"remove": [text], "images": [{"from": text, "to": text}], "excludeContainers": [text]});
        let is_a_name = crate::api::names::is_dns_label(&text.replace(['*', '?'], "x"));
        prop_assert!(try_policy("any", rules).is_none() || is_a_name);
    }

    #[test]
    fn merging_twice_changes_nothing(
        pod in generate::pod_for_any_namespace(&generate::fields("shop")),
        drawn_namespace in generate::namespace(&generate::fields("shop")),
        specs in prop_oneof![policies(), forcing_policies(), overriding_policies()],
    ) {
        let policies = in_force(specs);
        let matching = policies.matching(shop(), &Candidate::new_pod(&pod));
        let namespace = TestNamespace::new(&drawn_namespace);
        let once = tailor(&pod, &matching, namespace.facts()).pod;
        prop_assert_eq!(generate::unexpanded_self_references(&once), Vec::<String>::new(), "{}", once);
        let changes = json_patch::diff(&once, &tailor(&once, &matching, namespace.facts()).pod);
        prop_assert!(changes.is_empty(), "{changes}\nnamespace: {drawn_namespace}\npod: {pod}\npolicies: {}", json!(Vec::from_iter(matching.iter().map(|it| it.spec()))));
    }

    #[test]
    fn patch_makes_any_pod_into_any_other(pods in [generate::pod(&generate::fields("shop")), generate::pod(&generate::fields("shop"))]) {
        let [pod, other] = pods;
        prop_assert_eq!(patch::applied(&pod, patch::between(&pod, &other).as_deref()), other);
    }

    #[test]
    fn nothing_that_the_pod_set_is_lost(pod in generate::pod(&generate::fields("shop")), specs in policies()) {
        let policies = in_force(specs);
        let tailored = apply(&pod, &policies.matching(shop(), &Candidate::new_pod(&pod))).pod;
        prop_assert_eq!(generate::lost(&pod, &tailored), Vec::<String>::new(), "{}\n{}", pod, tailored);
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn parsing_and_checking_only_touched_fields_gives_what_the_whole_pod_and_all_rules_give(
        pod in generate::pod_for_any_namespace(&generate::fields("shop")),
        of_cluster in prop_oneof![policies(), forcing_policies(), overriding_policies()],
        of_team in prop::collection::vec(generate::forcing_policy(&generate::fields("shop")), 0..2),
        kept_fields in any::<[u64; 4]>(),
        has_defaults in any::<bool>(),
        drawn_namespace in generate::namespace(&generate::fields("shop")),
    ) {
        // A policy that names few fields is what leaves fields unparsed and rules unrun.
        let narrow = |(spec, kept): (Value, u64)| if kept % 3 == 0 { spec } else { narrowed(spec, kept) };
        let of_team = of_team.into_iter().zip([kept_fields[3]]).map(narrow).filter_map(|mut spec| {
            json_patch::merge(&mut spec, &json!({"namespaces": null, "namespaceSelector": null}));
            try_team_policy("shop", "ours", spec)
        });
        let of_cluster = of_cluster.into_iter().zip(kept_fields).map(narrow).enumerate();
        let policies = policy_set(of_cluster.filter_map(|(index, spec)| try_policy(&format!("p{index}"), spec)).chain(of_team));
        let namespace = TestNamespace::new(&drawn_namespace);
        let facts = namespace.facts();
        let defaulted = with_server_defaults(facts.fill_in(pod.clone()));
        let pod = if has_defaults { defaulted.clone() } else { pod };

        let Decision { selection, restrictions, result } = admit_parsed(&policies, &pod, facts, Purpose::Creation);
        let candidate = Candidate::new_pod(&defaulted).restricted(&restrictions);
        prop_assert!(selection == policies.select(facts.namespace, &candidate));
        let Admitted::Tailored { tailored: selective, .. } = result else {
            prop_assert!(selection.matching.is_empty());
            return Ok(());
        };
        let skipped = &restrictions.skipped_labels;
        let effects = &crate::admission::tailor::effects_on_pods(&selection.matching);
        let everything = Tailoring { effects, pod: &pod, defaulted: &&defaulted, whole: &&pod, facts, coverage: Coverage::Everything, skipped };
        let mut whole = everything.run( &mut validity::Effort::new(merge::Detail::Brief));
        record::write(&mut whole.pod, &selection, &whole.notes, facts, &&defaulted);
        let specs = json!(Vec::from_iter(selection.matching.iter().map(|policy| policy.spec())));
        let difference = json_patch::diff(&whole.pod, &selective.pod);
        prop_assert!(difference.is_empty(), "{difference}\nnamespace: {drawn_namespace}\npod: {pod}\npolicies: {specs}");
        prop_assert_eq!(selective.warnings, whole.warnings, "\nnamespace: {}\npod: {}\npolicies: {}", drawn_namespace, pod, specs);
    }
}

/// Keeps about a quarter of the fields in the policy's template and override, chosen by the bits of `kept`.
fn narrowed(mut spec: Value, mut kept: u64) -> Value {
    let mut keeps = || {
        kept = kept.rotate_left(3);
        kept.is_multiple_of(4)
    };
    for part in ["/template/spec", "/override/spec"] {
        let Some(Value::Object(fields)) = spec.pointer_mut(part) else { continue };
        fields.retain(|name, _| name.ends_with("ontainers") || keeps());
        for list in
            fields.iter_mut().filter(|(name, _)| name.ends_with("ontainers")).filter_map(|(_, it)| it.as_array_mut())
        {
            list.iter_mut()
                .filter_map(Value::as_object_mut)
                .for_each(|it| it.retain(|name, _| name == "name" || keeps()));
        }
    }
    without_unused_variables(spec)
}

#[test]
fn most_drawn_policies_are_accepted() {
    let mut runner = TestRunner::new(seeded(1));
    for strategy in [policies().boxed(), forcing_policies().boxed(), overriding_policies().boxed()] {
        let drawn = Vec::from_iter((0..100).flat_map(|_| strategy.new_tree(&mut runner).unwrap().current()));
        let accepted = drawn.iter().filter_map(|spec| try_policy("any", spec.clone())).count();
        assert!(2 * accepted > drawn.len(), "{accepted} of {}", drawn.len());
    }
}

#[test]
fn a_loss_is_noticed() {
    let written = yaml("{tty: false, hostname: a, containers: [{name: a, image: a, env: [{name: A}, {name: B}]}]}");
    let result = yaml("{tty: true, hostname: b, containers: [{name: a, image: a, env: [{name: B}, {name: A}]}]}");
    assert_eq!(generate::lost(&written, &result), [".containers[0].env[1]", ".hostname"]);
}
