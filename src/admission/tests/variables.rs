use super::*;
use crate::fleet::owned::PublishedTemplate;

fn with_value(value: &str, template: &str) -> Tailored {
    let policy = policy(
        "p",
        &format!("{{variables: [{{name: V, from: [{{podAnnotation: v}}]}}], template: {{spec: {template}}}}}"),
    );
    apply(&json!({"metadata": {"annotations": {"v": value}}, "spec": {"containers": [{"name": "a"}]}}), &[&policy])
}

#[test]
fn each_place_takes_only_what_the_api_server_would() {
    let amount =
        |resource: &str| format!("{{containers: [{{name: a, resources: {{limits: {{cpu: 1, {resource}: $(V)}}}}}}]}}");
    let rule = "{matchExpressions: [{key: a, operator: Gt, values: [$(V)]}]}";
    let compared = format!(
        "{{affinity: {{nodeAffinity: {{preferredDuringSchedulingIgnoredDuringExecution: [{{weight: 1, preference: {rule}}}]}}}}}}"
    );
    let long = "x".repeat(16 * 1024 + 1);
    for (template, good, bad) in [
        (&*amount("memory"), "1e3", &["-1", " 1", "1e999999999", "9Ei", "1GB"][..]),
        (&amount("a.io/gpu"), "2", &["0.5"]),
        (&amount("hugepages-2Mi"), "4Mi", &["3Mi"]),
        (&compared, "8", &["eight"]),
        ("{dnsConfig: {searches: [$(V)]}}", "a.example.", &["a b"]),
        ("{containers: [{name: b, image: $(V)}]}", "a.io/b:1", &["A B", "b "]),
        ("{containers: [{name: a, env: [{name: A, value: $(V)}]}]}", "a\nb", &["a\0b", &long]),
    ] {
        assert!(with_value(good, template).notes.iter().all(|note| note.skip().is_none()), "{template}");
        for value in bad {
            let reasons =
                Vec::from_iter(with_value(value, template).notes.iter().filter_map(|it| Some(it.skip()?.reason)));
            assert_eq!(reasons, [SkipReason::BadValue], "{value:?} in {template}");
        }
    }
}

#[test]
fn a_missing_value_is_noted_and_warns_nobody() {
    let mounts = "containers: [{name: a, volumeMounts: [{name: keys, mountPath: /keys}]}]";
    let tailored = with_value("", &format!("{{volumes: [{{name: keys, secret: {{secretName: $(V)}}}}], {mounts}}}"));
    let skipped = Vec::from_iter(tailored.notes.iter().filter(|note| note.skip().is_some()).map(|note| &*note.path));
    assert_eq!(
        (skipped, tailored.warnings.len()),
        (vec!["spec.containers[a].volumeMounts[/keys]", "spec.volumes[keys]"], 0)
    );
}

#[test]
fn a_workload_is_told_from_its_controllers_name() {
    let policy =
        policy("p", "{variables: [{name: V, from: [{field: Workload}]}], template: {metadata: {labels: {a: $(V)}}}}");
    for (kind, name, workload) in [
        ("ReplicaSet", "web-5d8f7c9b6d", "web"),
        ("ReplicaSet", "web-canary", "web-canary"),
        ("Job", "report-29000000", "report"),
        ("Job", "migrate-2", "migrate-2"),
        ("Job", "migrate-20270115", "migrate-20270115"),
        ("StatefulSet", "db-29000000", "db-29000000"),
    ] {
        let pod = json!({"metadata": {"ownerReferences": [{"kind": kind, "name": name, "controller": true}]}});
        assert_eq!(apply(&pod, &[&policy]).pod["metadata"]["labels"]["a"], workload);
    }
}

#[test]
fn a_pod_template_has_the_namespaces_values_and_none_that_a_pod_could_give_first() {
    let variables = "[{name: A, from: [{namespaceAnnotation: a}]}, {name: B, from: [{podLabel: b}], default: b}]";
    let policy =
        policy("p", &format!("{{variables: {variables}, template: {{metadata: {{labels: {{a: $(A), b: $(B)}}}}}}}}"));
    let namespace = Namespace::of_manifest(&yaml("metadata: {name: shop, annotations: {a: one}}"));
    let template = PublishedTemplate::new(&[&policy], &namespace);
    assert_eq!(template.published_in("shop")["template"]["metadata"], yaml("labels: {a: one}"));
    assert_eq!(Vec::from_iter(template.left_out(&policy)), ["metadata.labels[b]"]);
    assert_ne!(PublishedTemplate::dedup_key(&[&policy], &namespace), PublishedTemplate::dedup_key(&[&policy], shop()));
}

#[test]
fn an_env_entry_goes_with_one_that_it_uses() {
    let tailored = with_value(
        "",
        "{containers: [{name: a, env: [{name: A, value: $(V)}, {name: B, value: $(A)}, {name: C, value: $(D)}]}]}",
    );
    assert_eq!(tailored.pod["spec"]["containers"][0]["env"], yaml("[{name: C, value: $(D)}]"));
}

#[test]
fn a_mount_goes_with_an_env_entry_that_its_sub_path_uses() {
    let env = "[{name: A, value: $(V)}, {name: B, value: $(A)}, {name: C, value: c}]";
    let mounts = ["A", "B", "C"].map(|it| format!("{{name: v, mountPath: /{it}, subPathExpr: $({it})}}"));
    let container = format!("{{name: a, env: {env}, volumeMounts: [{}]}}", mounts.join(", "));
    let tailored = with_value("", &format!("{{volumes: [{{name: v, emptyDir: {{}}}}], containers: [{container}]}}"));
    assert_eq!(tailored.pod["spec"]["containers"][0]["volumeMounts"], json!([yaml(&mounts[2])]));
}
