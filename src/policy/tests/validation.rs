use super::*;

fn paths(policy: &PodDefaults) -> Vec<String> {
    validate(policy).into_iter().map(|problem| problem.path).collect()
}

#[test]
fn each_bad_manifest_is_refused_with_its_path_and_what_to_do() {
    for row in crate::pod::items(&yaml(&include_str!("refused.yaml").replace("$NAMESPACE", "shop"))) {
        let spec = row.get("spec").cloned();
        let spec = spec.unwrap_or_else(|| json!({"namespaces": ["shop"], "template": {"spec": row["template"]}}));
        let problems = validate(&resource("bad", spec));
        let [problem] = problems.as_slice() else { panic!("{row}: {problems:?}") };
        assert!(problem.path.starts_with(crate::pod::text(&row["path"])), "{row}: {problem:?}");
        assert!(problem.message.contains(crate::pod::text(&row["says"])), "{row}: {problem:?}");
    }
}

#[test]
fn a_name_must_fit_in_a_label() {
    let named = |length: usize| resource(&"a".repeat(length), json!({"namespaces": ["shop"]}));
    assert_eq!((paths(&named(63)), paths(&named(64))), (vec![], vec!["metadata.name".to_owned()]));
}

#[test]
fn a_template_may_take_128_kib() {
    let of_size = |kib: usize| {
        let template = json!({"metadata": {"annotations": {"a": "x".repeat(kib * 1024)}}});
        resource("large", json!({"namespaces": ["shop"], "template": template}))
    };
    assert_eq!((paths(&of_size(127)), paths(&of_size(128))), (vec![], vec!["spec.template".to_owned()]));
}

#[test]
fn fail_closed_is_allowed_where_namespaces_opt_in() {
    for scope in [
        "namespaces: [shop]",
        "namespaceSelector: {matchLabels: {audited: 'true'}}",
        "namespaceSelector: {matchExpressions: [{key: audited, operator: Exists}]}",
        "namespaceSelector: {matchExpressions: [{key: team, operator: In, values: [a]}]}",
    ] {
        let spec = yaml(&format!("{{{scope}, webhook: {{failurePolicy: Fail}}}}"));
        assert_eq!(validate(&resource("strict", spec)), [], "{scope}");
    }
}

const TEMPLATE: &str = "template: {metadata: {labels: {team: ml}}, spec: {containers: [{name: default, tty: true}]}}";

/// Running pods hold it, so another value would make an upgrade call them all outdated.
#[test]
fn the_revision_stays_as_released() {
    assert_eq!(policy("any", TEMPLATE).revision(), "fc3125f0d2");
}

#[test]
fn the_revision_follows_only_what_decides_the_effect_on_a_pod() {
    let changes =
        |field: &str| policy("a", &format!("{TEMPLATE}\n{field}")).revision() != policy("b", TEMPLATE).revision();
    for field in [
        "priority: 1",
        "excludeContainers: [proxy]",
        "initContainerPosition: Last",
        "match: [{metadata: {name: a}}]",
        "exclude: [{metadata: {name: a}}]",
        "matchContainers: [{name: a}]",
        "allowOptOut: false",
        "remove: [hostname]",
        "override: {spec: {hostname: a}}",
        "images: [{from: a.io, to: b.io}]",
    ] {
        assert!(changes(field), "{field}");
    }
    for field in [
        "namespaces: [shop]",
        "selector: {}",
        "webhook: {timeoutSeconds: 9}",
        "podTemplate: {name: x}",
        "allowOptOut: true",
        "remove: []",
    ] {
        assert!(!changes(field), "{field}");
    }
}
