use proptest::prelude::*;

use super::*;
use crate::inventory::Namespace;

fn matching(policies: &PolicySet, metadata: &str) -> Vec<String> {
    let pod = json!({"metadata": yaml(metadata)});
    policies.matching(shop(), &Candidate::new_pod(&pod)).iter().map(|policy| policy.name().to_owned()).collect()
}

#[test]
fn the_higher_priority_comes_first_and_then_the_name() {
    let policies = policy_set([policy("b", "{}"), policy("c", "priority: 1"), policy("a", "{}")]);
    assert_eq!(matching(&policies, "{}"), ["c", "a", "b"]);
}

#[test]
fn labels_that_policies_add_count_until_no_more_match() {
    let policies = policy_set([
        policy("first", "template: {metadata: {labels: {one: a}}}"),
        policy("second", "{selector: {matchLabels: {one: a}}, template: {metadata: {labels: {two: a}}}}"),
        policy("third", "selector: {matchLabels: {two: a}}"),
    ]);
    assert_eq!(matching(&policies, "{}"), ["first", "second", "third"]);
    assert_eq!(matching(&policies, "labels: {one: own}"), ["first"]);
}

#[test]
fn a_policy_that_matched_stays_matched_also_on_reinvocation() {
    let selector = "selector: {matchExpressions: [{key: done, operator: DoesNotExist}]}";
    let once = policy("once", &format!("{{{selector}, template: {{metadata: {{labels: {{done: a}}}}}}}}"));
    let (revision, policies) = (once.revision().to_owned(), policy_set([once]));
    let recorded =
        |revision: &str| format!("{{labels: {{done: a}}, annotations: {{podtailor.dev/applied: once={revision}}}}}");
    assert_eq!(matching(&policies, "{}"), ["once"]);
    assert_eq!(matching(&policies, &recorded(&revision)), ["once"]);
    assert_eq!(matching(&policies, &recorded("0123456789")), Vec::<String>::new());
}

#[test]
fn pods_opt_out_of_all_or_of_some() {
    let policies = policy_set([policy("a", "{}"), policy("ab", "{}"), policy("c", "{}")]);
    assert_eq!(matching(&policies, "annotations: {podtailor.dev/skip-policies: 'a, c'}"), ["ab"]);
    assert_eq!(matching(&policies, "labels: {podtailor.dev/skip: 'false'}").len(), 3);
    for all in ["labels: {podtailor.dev/skip: 'true'}", "annotations: {kubernetes.io/config.mirror: ''}"] {
        assert_eq!(matching(&policies, all), Vec::<String>::new(), "{all}");
    }
}

#[test]
fn no_policy_reaches_the_systems_namespaces_or_the_excluded() {
    let installation = Installation { exclude_namespaces: vec!["vault".into()], ..Installation::default() };
    let reaches = |name| installation.reaches(&policy("all", "{}"), &Namespace::new(name, &Value::Null));
    assert!(reaches("shop"));
    assert!(!["kube-system", "kube-node-lease", "podtailor-system", "vault"].into_iter().any(reaches));
}

pub fn labels() -> impl Strategy<Value = Value> {
    prop::collection::btree_map("[a-c]", "[xy]", 0..3).prop_map(|labels| json!(labels))
}

pub fn selector() -> impl Strategy<Value = Value> {
    let rule = ("[a-c]", "In|NotIn|Exists|DoesNotExist", prop::collection::vec("[xy]", 1..3));
    let rule = rule.prop_map(|(key, operator, values)| {
        json!({"key": key, "operator": operator, "values": if operator.ends_with("In") { values } else { vec![] }})
    });
    (labels(), prop::collection::vec(rule, 0..2))
        .prop_map(|(labels, rules)| json!({"matchLabels": labels, "matchExpressions": rules}))
}

proptest! {
    #![proptest_config(crate::test_support::seeded(256))]

    #[test]
    fn the_index_finds_what_asking_every_policy_finds(
        scopes in prop::collection::vec((prop::option::of("shop|other"), selector(), selector()), 1..12),
        of_namespace in labels(),
        of_pod in labels(),
    ) {
        let policies = policy_set(scopes.into_iter().enumerate().map(|(index, (name, namespaces, pods))| {
            let spec = json!({"namespaces": name.map(|name| [name]), "namespaceSelector": namespaces, "selector": pods});
            try_policy(&format!("p{index}"), spec).unwrap()
        }));
        let (namespace, pod) = (&Namespace::new("shop", &of_namespace), json!({"metadata": {"labels": of_pod}}));
        let selects = |policy: &&AcceptedPolicy| policy.rules().selector.iter().all(|it| it.matches(&of_pod));
        let expected = Vec::from_iter(policies.reaching(namespace).filter(selects));
        prop_assert_eq!(policies.matching(namespace, &Candidate::new_pod(&pod)), expected);
    }
}

#[test]
fn label_that_is_skipped_switches_no_policy_on() {
    let policies = policy_set([
        policy("label", "template: {metadata: {labels: {tier: gold}}}"),
        policy("gold", "{selector: {matchLabels: {tier: gold}}, template: {spec: {priorityClassName: gold}}}"),
    ]);
    let plain = yaml("{metadata: {name: a}, spec: {containers: [{name: app, image: a}]}}");
    let mut spread = plain.clone();
    spread["spec"]["topologySpreadConstraints"] = yaml(
        "[{topologyKey: zone, matchLabelKeys: [tier], labelSelector: {matchExpressions: [{key: tier, operator: Exists}]}}]",
    );
    for (pod, expected) in [(plain, json!("gold")), (spread, Value::Null)] {
        let pod = stored(&policies, &pod);
        assert_eq!([&pod["metadata"]["labels"]["tier"], &pod["spec"]["priorityClassName"]], [&expected; 2]);
        assert_eq!(stored(&policies, &pod), pod);
        assert_eq!(policies.outdated(shop(), &crate::inventory::SlimPod::of_manifest(&pod)), [] as [&str; 0]);
    }
}
