//! Extensions, conditions, shares of amounts, and volumes named `*`.

use std::sync::Arc;

use super::*;
use crate::inventory::{Namespace, ServiceAccount, SlimPod};
use crate::pod::{ConfigMapKeys, items, name_of, text};

fn setting(part: &str, variables: &str) -> String {
    format!("{part}: {{spec: {{containers: [{{name: default, env: [{variables}]}}]}}}}")
}

pub(super) fn app(fields: &str) -> Value {
    yaml(&format!("{{metadata: {{name: web}}, spec: {{containers: [{{name: app, image: app, {fields}}}]}}}}"))
}

/// The container's `env` as `NAME=value`, after policies of which the first is the strongest.
fn variables(specs: &[String], container: &str) -> String {
    let policies = Vec::from_iter(specs.iter().enumerate().map(|(index, spec)| policy(&format!("p{index}"), spec)));
    let config_maps = |_: &str| Some(Arc::new(ConfigMapKeys::read(r#"{"data": {"X": "map"}}"#).unwrap()));
    let run = |pod: &Value| {
        tailor(pod, &Vec::from_iter(&policies), NamespaceFacts { config_maps: &config_maps, ..in_shop() }).pod
    };
    let pod = run(&app(container));
    assert_eq!(run(&pod), pod, "a second run changed the pod");
    let entry =
        |it: &Value| format!("{}={}", name_of(it), if it["valueFrom"].is_null() { text(&it["value"]) } else { "from" });
    Vec::from_iter(items(&pod["spec"]["containers"][0]["env"]).iter().map(entry)).join("|")
}

#[test]
fn extension_builds_on_what_the_container_ends_up_with() {
    const OWN: &str = "env: [{name: X, value: own}]";
    const FROM: &str = "env: [{name: X, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]";
    const MAP: &str = "envFrom: [{configMapRef: {name: map}}]";
    let [a, b, glued] =
        ["$(X) -a", "$(X) -b", "$(X)c"].map(|value| setting("template", &format!("{{name: X, value: '{value}'}}")));
    let [forced, audit] =
        ["forced", "$(X) -audit"].map(|value| setting("override", &format!("{{name: X, value: '{value}'}}")));
    let removing = |path: &str| format!("remove: ['containers[default].{path}']");
    let named = |value: &str| {
        a.replace("[{name: default", &format!("[{{name: app, env: [{{name: X, value: '{value}'}}]}}, {{name: default"))
    };
    let cases = [
        (vec![a.clone(), b.clone()], OWN, "X=own -b -a"),
        (vec![a.clone(), b.clone()], FROM, "PODTAILOR_OWN_X=from|X=$(PODTAILOR_OWN_X) -b -a"),
        (vec![a.clone(), b], MAP, "X=$(X) -b -a"),
        (vec![glued, a.clone()], OWN, "X=own -ac"),
        (vec![a.clone(), forced.clone()], FROM, "X=forced"),
        (vec![forced, audit.clone(), a.clone()], OWN, "X=forced -audit"),
        (vec![audit.clone(), removing("env[X]")], FROM, "X=-audit"),
        (vec![a.clone(), removing("env[X]")], FROM, ""),
        (vec![a.clone(), removing("envFrom")], MAP, "X=-a"),
        (vec![a.clone(), removing("env[*].valueFrom")], FROM, "X=-a"),
        (vec![audit], MAP, "X=$(X) -audit"),
        (vec![named("$(X) -app")], OWN, "X=own -app"),
        (vec![named("plain")], "tty: true", "X=plain"),
        (
            vec![setting("template", "{name: X, value: '$(X) $(R)'}")],
            "env: [{name: X, value: own}, {name: USER, value: $(X)}, {name: R, value: r}, {name: LAST, value: z}]",
            "R=r|X=own $(R)|USER=$(X)|LAST=z",
        ),
    ];
    for (specs, container, expected) in cases {
        assert_eq!(variables(&specs, container), expected, "{specs:?} on {container}");
    }
}

#[test]
fn skipped_agent_leaves_the_containers_own_options() {
    let agent = "template: {spec: {initContainers: [{name: agent, image: agent, securityContext: {privileged: true}}],
      containers: [{name: default, env: [{name: X, value: '$(X) -agent'}]}]}}";
    let namespace = Namespace::new("shop", &json!({"pod-security.kubernetes.io/enforce": "baseline"}));
    let pod = app("env: [{name: X, value: own}]");
    let facts = NamespaceFacts { namespace: &namespace, ..in_shop() };
    assert_eq!(tailor(&pod, &[&policy("agent", agent)], facts).pod, pod);
}

#[test]
fn slim_record_meets_a_condition_exactly_when_its_pod_does() {
    let spec = "{variables: [{name: WANTED, from: [{podAnnotation: a}, {namespaceLabel: a}, {serviceAccountAnnotation: a}], matches: ['y*']}],
      template: {spec: {subdomain: traced}}}";
    let policies = policy_set([policy("p", spec)]);
    let values = [None, Some("yes"), Some("no")];
    for (of_pod, of_namespace, of_account) in itertools::iproduct!(values, values, values) {
        let mut pod = app("tty: true");
        pod["metadata"]["annotations"] = json!({"a": of_pod.unwrap_or_default()});
        let namespace = Namespace::new("shop", &json!({"a": of_namespace.unwrap_or_default()}));
        let account = Arc::new(ServiceAccount::read(&json!({"metadata": {"annotations": {"a": of_account}}})));
        let accounts = |name: &str| (name == "default").then(|| account.clone());
        let slim = SlimPod {
            content_rules: policies.content_rules_met(pod.clone(), "shop", &accounts),
            ..SlimPod::of_manifest(&pod)
        };
        let matches = [Candidate::new_pod(&pod).with_accounts(&accounts), Candidate::from(&slim)]
            .map(|it| policies.matching(&namespace, &it).len());
        let expected = usize::from(of_pod.or(of_namespace).or(of_account) == Some("yes"));
        assert_eq!(matches, [expected; 2], "{of_pod:?} {of_namespace:?} {of_account:?}");
    }
}

#[test]
fn least_request_never_pushes_out_a_lower_limit() {
    for part in ["template", "override"] {
        let spec = format!(
            "{{variables: [{{name: CPU, from: [{{containerLimit: cpu}}], percent: 25, min: 0.1}}],
          {part}: {{spec: {{containers: [{{name: default, resources: {{requests: {{cpu: $(CPU)}}}}}}]}}}}}}"
        );
        let pod = app("resources: {limits: {cpu: 50m}}");
        let tailored = apply(&pod, &[&policy("share", &spec)]);
        assert_eq!(tailored.pod, pod);
        assert!(tailored.warnings[0].contains("100m would be above the limit of 50m"), "{:?}", tailored.warnings);
    }
}

#[test]
fn each_misuse_is_refused_with_its_path_and_what_to_do() {
    let variable = |fields: &str| {
        format!("{{variables: [{{name: V, {fields}}}], {}}}", setting("template", "{name: X, value: $(V)}"))
    };
    let volumes = |list: &str| format!("template: {{spec: {{volumes: [{list}]}}}}");
    let compounding = "{variables: [{name: V, from: [{containerLimit: cpu}], percent: 50}],
      override: {spec: {containers: [{name: default, resources: {limits: {cpu: $(V)}}}]}}}";
    let cases = [
        (variable("from: [{podLabel: a}], matches: []"), "variables[0].matches", "add a value"),
        (variable(r"from: [{podLabel: a}], matches: ['a\b']"), "variables[0].matches[0]", "may stand only before"),
        (variable("from: [{field: ContainerName}], matches: [a]"), "variables[0].matches", "use matchContainers"),
        (variable("from: [{podLabel: a}], format: Integer"), "variables[0].format", "containerLimit"),
        (variable("from: [{containerLimit: cpu}], percent: 0"), "variables[0].percent", "use 1 to 1000"),
        (variable("from: [{containerLimit: cpu}], max: lots"), "variables[0].max", "write it like"),
        (variable("from: [{containerLimit: cpu}], min: 2, max: 1"), "variables[0].min", "lower it"),
        (compounding.to_owned(), "variables[0].percent", "also sets limits.cpu"),
        (
            "images: [{from: a.example.com, to: a.example.com, keepHost: true}]".to_owned(),
            "images[0].keepHost",
            "remove keepHost",
        ),
        (setting("override", "{name: X, value: '$(X) $(X)'}"), "override.spec.containers[0].env[0].value", "keep one"),
        (volumes("{name: '*'}"), "template.spec.volumes[0]", "one kind of source"),
        (volumes("{name: '*', emptyDir: {}}"), "template.spec.volumes[0]", "give emptyDir a field"),
        (volumes("{name: '*', rbd: {readOnly: true}}"), "template.spec.volumes[0]", "name the volume"),
        (
            volumes("{name: '*', secret: {optional: true}}, {name: '*', secret: {defaultMode: 1}}"),
            "template.spec.volumes[1]",
            "keep one",
        ),
    ];
    for (spec, path, advice) in cases {
        let mut written = yaml(&spec);
        written["namespaces"] = json!(["shop"]);
        let problems = crate::policy::validate(&resource("p", written));
        assert!(
            matches!(&problems[..], [it] if it.path == format!("spec.{path}") && it.message.contains(advice)),
            "{spec}: {problems:?}"
        );
    }
}

#[test]
fn every_volume_gets_a_mode_in_place_of_the_api_servers_and_the_token_is_left_alone() {
    let modes = |mode: i32| {
        format!(
            "template: {{spec: {{volumes: [{{name: '*', projected: {{defaultMode: {mode}}}}}, {{name: '*', emptyDir: {{sizeLimit: 1Gi}}}}]}}}}"
        )
    };
    let mut pod = app("tty: true");
    pod["spec"]["volumes"] = yaml(
        "[{name: a, projected: {defaultMode: 420}}, {name: b, projected: {defaultMode: 288}}, {name: kube-api-access-x, projected: {defaultMode: 420}}]",
    );
    for (strongest, expected) in [(256, [256, 288, 420]), (420, [420, 288, 420])] {
        let tailored = apply(&pod, &[&policy("a", &modes(strongest)), &policy("b", &modes(64))]).pod;
        assert_eq!(
            Vec::from_iter(items(&tailored["spec"]["volumes"]).iter().map(|it| it["projected"]["defaultMode"].clone())),
            expected
        );
    }
}

#[test]
fn variable_reads_the_amounts_that_an_added_container_will_get() {
    let range = yaml("{spec: {limits: [{type: Container, default: {memory: 1Gi}}]}}");
    let facts = NamespaceFacts { limit_ranges: &[crate::pod::LimitRange::read(&range).into()], ..in_shop() };
    let spec = "{variables: [{name: M, from: [{containerLimit: memory}], default: none}, {name: C, from: [{containerRequest: cpu}]}], \
                template: {spec: {containers: [{name: logs, image: logs, resources: {limits: {cpu: 2}}, env: [{name: X, value: '$(M) $(C)'}]}]}}}";
    let pod = tailor(&app(""), &[&policy("logs", spec)], facts).pod;
    assert_eq!(pod["spec"]["containers"][1]["env"][0]["value"], "1Gi 2");
}

#[test]
fn limit_of_zero_is_no_value() {
    let sources = "variables: [{name: M, from: [{containerLimit: memory}], percent: 90, default: none}]";
    let spec = format!("{{{sources}, {}}}", setting("template", "{name: X, value: $(M)}"));
    for (limit, expected) in [("'0'", "X=none"), ("0Mi", "X=none"), ("100", "X=90")] {
        assert_eq!(
            variables(std::slice::from_ref(&spec), &format!("resources: {{limits: {{memory: {limit}}}}}")),
            expected
        );
    }
}

#[test]
fn extension_needs_its_policys_volume_only_if_that_holds_files() {
    let bringing = |name: &str, source: &str| {
        let variable = format!("{{name: X, value: '$(X) -f=/{name}/file'}}");
        let container =
            format!("{{name: default, env: [{variable}], volumeMounts: [{{name: files, mountPath: /{name}}}]}}");
        format!("template: {{spec: {{containers: [{container}], volumes: [{{name: files, {source}}}]}}}}")
    };
    let [a, b] = ["a", "b"].map(|name| bringing(name, &format!("configMap: {{name: {name}}}")));
    assert_eq!(variables(&[a.clone(), b], ""), "X=-f=/a/file");
    assert_eq!(variables(&[a, bringing("b", "configMap: {name: a}")], ""), "X=-f=/b/file -f=/a/file");
    let own_scratch = "volumeMounts: [{name: own, mountPath: /tmp}]";
    assert_eq!(variables(&[bringing("tmp", "emptyDir: {}")], own_scratch), "X=-f=/tmp/file");
}

#[test]
fn extension_warns_of_a_config_map_that_has_not_arrived() {
    let pod = app("envFrom: [{configMapRef: {name: late}}]");
    let warnings = apply(&pod, &[&policy("p", &setting("template", "{name: X, value: '$(X) -a'}"))]).warnings;
    assert!(matches!(&warnings[..], [it] if it.contains("if the ConfigMap late")), "{warnings:?}");
}
