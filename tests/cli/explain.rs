//! `podtailor explain -f`.

use crate::shell;

#[test]
fn each_policy_and_overlay_is_accounted_for() {
    insta::assert_snapshot!(shell::run("podtailor explain -f tests/cli/fixtures/shop.yaml"));
}

#[test]
fn each_rule_that_keeps_a_policy_out_is_named() {
    insta::assert_snapshot!(shell::run("podtailor explain -f tests/cli/fixtures/mismatches.yaml"));
}

#[test]
fn the_strongest_override_is_shown_against_the_pods_own_value() {
    insta::assert_snapshot!(shell::run("podtailor explain -f tests/cli/fixtures/overrides.yaml"));
}

#[test]
fn a_saved_pod_is_compared_with_todays_policies() {
    insta::assert_snapshot!(shell::run("podtailor explain pod/web-5d-a -f tests/cli/fixtures/saved.yaml"));
}

#[test]
fn json_has_what_the_text_says() {
    insta::assert_snapshot!(shell::run("podtailor explain pod/web-5d-a -f tests/cli/fixtures/saved.yaml -o json"));
}

#[test]
fn a_name_picks_among_the_input() {
    let outcome = shell::run("podtailor explain cj/report -f tests/cli/fixtures/shop.yaml");
    assert!(outcome.stdout.starts_with("cronjob/report") && !outcome.stdout.contains("deployment/"), "{outcome}");
    shell::run("podtailor explain cj/web -f tests/cli/fixtures/shop.yaml").assert_refused("no cronjob/web");
}

#[test]
fn policies_alone_leave_nothing_to_explain() {
    shell::run("podtailor explain -f docs/examples/policies.yaml").assert_refused("nothing to explain");
}

/// With the namespace `shop`, which has these annotations.
fn explain_billing(pod: &str, annotations: &str) -> String {
    let namespace =
        format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: shop, annotations: {annotations}}}}}");
    shell::feed(&format!("podtailor explain pod/{pod} -f tests/cli/fixtures/billing.yaml -f -"), namespace).stdout
}

#[test]
fn a_pod_whose_namespace_has_another_value_is_outdated_and_shows_its_own() {
    for annotations in ["{example.com/centre: retail}", "{}"] {
        let text = explain_billing("web", annotations);
        assert!(text.contains("outdated; its namespace has other values for billing"), "{text}");
        assert!(text.contains("differs") && text.contains("the pod has wholesale"), "{text}");
    }
    assert!(explain_billing("web", "{example.com/centre: wholesale}").contains("up to date"));
    let without_the_namespace = shell::run("podtailor explain pod/web -f tests/cli/fixtures/billing.yaml");
    assert!(without_the_namespace.stdout.contains("up to date"), "{without_the_namespace}");
}

#[test]
fn a_default_that_loses_to_env_from_names_the_config_map() {
    let text = explain_billing("task", "{example.com/centre: retail}");
    assert!(text.contains("lost") && text.contains("the pod takes it from the ConfigMap settings"), "{text}");
}

#[test]
fn field_that_the_cluster_dropped_is_not_taken_for_the_pods_own() {
    use serde_json::json;

    let volumes = json!([{"name": "scratch", "emptyDir": {"mode": 448}}]);
    let spec = json!({"namespaces": ["shop"], "template": {"spec": {"volumes": volumes}}});
    let policy = json!({"apiVersion": "podtailor.dev/v1alpha1", "kind": "PodDefaults", "metadata": {"name": "new"}, "spec": spec});
    let accepted = podtailor::policy::AcceptedPolicy::accept(&serde_json::from_value(policy.clone()).unwrap()).unwrap();
    let spec = json!({"containers": [{"name": "app", "image": "app:1"}]});
    let mut pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "shop"}, "spec": spec});
    pod["metadata"]["annotations"] = json!({
        "kubectl.kubernetes.io/last-applied-configuration": pod.to_string(),
        "podtailor.dev/applied": format!("new={};init=;containers=app", accepted.revision()),
    });
    pod["metadata"]["uid"] = "1".into();
    pod["spec"]["volumes"] = json!([{"name": "scratch", "emptyDir": {}}]);
    let outcome = shell::feed("podtailor explain pod/web -f -", format!("{policy}\n---\n{pod}"));
    assert!(outcome.stdout.contains("the cluster ignores a field") && !outcome.stdout.contains("lost"), "{outcome}");
}

#[test]
fn a_warning_stands_in_the_row_of_its_field() {
    let input = "
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata: {name: forced}
spec:
  namespaces: [shop]
  override: {spec: {containers: [{name: default, env: [{name: X, value: $(B)}, {name: A, value: forced}]}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec: {containers: [{name: app, image: app:1, env: [{name: A, value: own}, {name: B, value: $(A)}]}]}
";
    let text = shell::feed("podtailor explain -f -", input).stdout;
    let rows = Vec::from_iter(text.lines().map(str::trim).filter(|line| line.contains("env[X]")));
    assert!(matches!(rows[..], [row] if row.starts_with("set ")) && text.contains("$(B) will not expand"), "{text}");
}

#[test]
fn a_bare_pod_shows_the_fields_that_it_has_from_a_policy_with_variables() {
    let text = explain_billing("web", "{example.com/centre: wholesale}");
    let is_row = |line: &str| line.split_whitespace().eq(["set", "containers[app].env[CENTRE]", "wholesale"]);
    assert!(text.lines().any(is_row), "{text}");
}

#[test]
fn an_extension_loses_to_a_plain_override() {
    let input = "
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata: {name: forced}
spec: {namespaces: [shop], override: {spec: {containers: [{name: default, env: [{name: A, value: forced}]}]}}}
---
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata: {name: longer}
spec: {namespaces: [shop], template: {spec: {containers: [{name: default, env: [{name: A, value: '$(A),x'}]}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec: {containers: [{name: app, image: app:1, env: [{name: A, value: own}]}]}
";
    let text = shell::feed("podtailor explain -f -", input).stdout;
    assert!(text.contains("forced (was own)") && text.contains("(forced sets forced)"), "{text}");
    assert!(!text.contains("extended"), "{text}");
}
