//! `podtailor diff --against`.

use crate::shell;

const AGAINST: &str = "podtailor diff --against docs/examples/cluster.yaml";

#[test]
fn json_has_each_container_by_name_and_whole_values() {
    insta::assert_snapshot!(shell::run(
        "sed '/name: cart/,$d' docs/examples/cluster.yaml | head -n -2 | podtailor diff --against - -f docs/examples/edit.yaml -o json"
    ));
}

#[test]
fn deletion_shows_what_is_lost_and_a_wrong_name_is_refused() {
    let items = shell::run(&format!("{AGAINST} --delete pdef/fleet -o json || [ $? = 1 ]")).items();
    assert!(
        items.len() == 3 && items.iter().flat_map(|it| it["changes"].as_array().unwrap()).all(|it| it["new"].is_null())
    );
    shell::run(&format!("{AGAINST} --delete pdef/flet")).assert_refused("no policy flet is in force");
    shell::run(&format!("{AGAINST} --delete deploy/web")).assert_refused("name a policy");
    shell::run(&format!("{AGAINST} -f docs/examples/web.yaml")).assert_refused("the input has no policy");
}

#[test]
fn what_a_workload_owns_and_other_namespaces_are_left_out() {
    let owned = "{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {containers: [{name: a}]}}}, metadata: {name: run, \
                 namespace: shop, ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: a, controller: true}]}}\n---\n\
                 {apiVersion: batch/v1, kind: CronJob, metadata: {name: a, namespace: shop}, \
                 spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: a}]}}}}}}";
    let cluster = format!("{}---\n{owned}", shell::read("docs/examples/cluster.yaml"));
    let diff = |flags: &str| {
        shell::feed(&format!("podtailor diff --against - -f docs/examples/edit.yaml {flags}"), &cluster).stdout
    };
    assert!(diff("").starts_with("4 of 4 workloads change") && !diff("-o json").contains("\"run\""), "{}", diff(""));
    let with_lab = format!("{cluster}\n---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: lab}}}}");
    let of_lab = |cluster: &str| shell::feed("podtailor diff --against - -f docs/examples/edit.yaml -n lab", cluster);
    assert_eq!(of_lab(&with_lab).stdout, "0 of 0 workloads change\n");
    of_lab(&cluster).assert_refused("check -n");
}

#[test]
fn saved_policy_counts_as_its_status_says_it_is_in_force() {
    let spec = |name: &str| format!("{{namespaces: [default], template: {{spec: {{subdomain: {name}}}}}}}");
    let policy =
        format!("apiVersion: podtailor.dev/v1alpha1, kind: PodDefaults, metadata: {{name: p}}, spec: {}", spec("new"));
    let saved = format!("{{{policy}, status: {{acceptedGeneration: 1, acceptedSpec: {}}}}}", spec("old"));
    let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {template: {spec: {containers: [{name: a, image: a}]}}}}";
    let outcome = shell::run(&format!(
        "podtailor diff -f <(echo '{{{policy}}}') --against <(printf '%s\\n' --- '{saved}' --- '{job}')"
    ));
    assert!(outcome.stdout.contains("old -> new"), "{outcome}");
}

#[test]
fn quoted_replicas_count_and_an_empty_export_is_refused() {
    let diff = "podtailor diff -f docs/examples/edit.yaml --against";
    let quoted =
        shell::run(&format!(r#"sed -E 's/replicas: ([0-9]+)/replicas: "\1"/' docs/examples/cluster.yaml | {diff} -"#));
    assert!(quoted.stdout.contains("would need 1536Mi of 1Gi"), "{quoted}");
    shell::run(&format!("{diff} /dev/null")).assert_refused("has no workload to compare");
}
