//! `podtailor render`.

use serde_json::json;

use crate::shell;

const POLICY: &str = "apiVersion: podtailor.dev/v1alpha1\nkind: PodDefaults\nmetadata: {name: a}\nspec:";
const POD: &str = "---\napiVersion: v1\nkind: Pod\nmetadata: {name: b}\nspec: {containers: [{name: b, image: b}]}\n";

#[test]
fn every_kind_is_rendered() {
    insta::assert_snapshot!(shell::run("podtailor render -f tests/cli/fixtures/shop.yaml"));
}

#[test]
fn a_diff_holds_only_what_the_policies_change() {
    insta::assert_snapshot!(shell::run("podtailor render --diff -f tests/cli/fixtures/shop.yaml"));
}

#[test]
fn an_empty_diff_says_why() {
    for (pod, words) in [("", "no pod or workload"), (POD, "change nothing")] {
        let outcome = shell::feed("podtailor render --diff -f -", format!("{POLICY} {{namespaces: [shop]}}\n{pod}"));
        assert!(outcome.code == Some(0) && outcome.stdout.is_empty() && outcome.stderr.contains(words), "{outcome}");
    }
}

#[test]
fn a_later_policy_takes_the_place_of_one_with_its_name() {
    let policy = |spec| format!("{POLICY} {{namespaces: [default], template: {{spec: {spec}}}}}\n");
    let input = format!("{}---\n{}{POD}", policy("{subdomain: old}"), policy("{hostname: new}"));
    let outcome = shell::feed("podtailor render -f - -o json", input);
    let items = outcome.items();
    assert_eq!(
        Vec::from_iter(items.iter().map(|item| &item["kind"])),
        ["MutatingWebhookConfiguration", "PodTemplate", "Pod"]
    );
    assert_eq!(items[2]["spec"], json!({"containers": [{"name": "b", "image": "b"}], "hostname": "new"}));
    assert!(outcome.stderr.contains("takes the place of"), "{outcome}");
}

#[test]
fn a_missing_namespace_is_noted_once_and_only_when_its_labels_count() {
    for (scope, notes) in [
        ("{namespaceSelector: {matchLabels: {team: ml}}}", 1),
        ("{namespaceSelector: {matchExpressions: [{key: legacy, operator: DoesNotExist}]}}", 1),
        ("{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: lab}}}", 0),
        ("{namespaces: [default]}", 0),
    ] {
        let outcome = shell::feed("podtailor render -n lab -f -", format!("{POLICY} {scope}\n{POD}{POD}"));
        assert_eq!((outcome.code, outcome.stderr.matches("no Namespace lab").count()), (Some(0), notes), "{outcome}");
    }
}

#[test]
fn a_namespace_that_could_not_exist_is_refused() {
    for (name, words) in [("Shop", "\"Shop\" cannot be a namespace"), ("''", "\"\" cannot be a namespace")] {
        let input = format!("apiVersion: v1\nkind: Namespace\nmetadata: {{name: {name}}}\n{POD}");
        shell::feed("podtailor render -f -", input).assert_refused(words);
    }
}

#[test]
fn another_tools_manifest_is_pointed_to_convert() {
    for tool in ["fission", "kubeflow", "flyte"] {
        shell::run(&format!("podtailor render -f docs/examples/{tool}.yaml")).assert_refused("podtailor convert");
    }
}

fn under(policy: &str, kind: &str, spec: &str) -> shell::Outcome {
    let version = if kind == "Job" { "batch/v1" } else { "apps/v1" };
    let workload = format!("---\napiVersion: {version}\nkind: {kind}\nmetadata: {{name: b}}\nspec: {spec}\n");
    shell::feed("podtailor render -f - -o json", format!("{POLICY} {{namespaces: [default], {policy}}}\n{workload}"))
}

#[test]
fn labels_that_a_controller_adds_count_but_are_not_printed() {
    let policy = "selector: {matchLabels: {batch.kubernetes.io/job-name: b}}, template: {spec: {hostname: a}}";
    let job = under(policy, "Job", "{template: {spec: {containers: [{name: b}]}}}").items().pop().unwrap();
    assert_eq!(job["spec"]["template"], json!({"spec": {"containers": [{"name": "b"}], "hostname": "a"}}));
}

#[test]
fn a_policy_can_mount_a_stateful_sets_claim() {
    let policy = "template: {spec: {containers: [{name: default, volumeMounts: [{name: data, mountPath: /data}]}]}}";
    let spec = "{volumeClaimTemplates: [{metadata: {name: data}}], template: {spec: {containers: [{name: b}]}}}";
    let set = under(policy, "StatefulSet", spec).items().pop().unwrap();
    let container = json!({"name": "b", "volumeMounts": [{"name": "data", "mountPath": "/data"}]});
    assert_eq!(set["spec"]["template"], json!({"spec": {"containers": [container]}}));
}

#[test]
fn a_label_that_takes_pods_from_their_controller_is_noted() {
    let spec = "{selector: {matchExpressions: [{key: track, operator: DoesNotExist}]}, template: {spec: {}}}";
    let notes =
        |key: &str| under(&format!("template: {{metadata: {{labels: {{{key}: a}}}}}}"), "Deployment", spec).stderr;
    assert!(notes("track").contains("a: the label track takes the pods out"), "{}", notes("track"));
    assert_eq!(notes("team"), "");
}

#[test]
fn a_null_and_the_image_of_a_reserved_name_get_one_note_each() {
    let spec = "{nodeSelector: {pool: null}, containers: [{name: primary, image: a, livenessProbe: null}]}";
    let environment = "apiVersion: podtailor.dev/v1alpha1\nkind: Environment\nmetadata: {name: c}\nspec:";
    for input in [
        format!("{POLICY} {{namespaces: [shop], template: {{spec: {spec}}}}}"),
        format!("{environment} {{runtime: {{image: c, podspec: {spec}}}}}"),
    ] {
        let outcome = shell::feed("podtailor render -f -", input);
        for path in ["nodeSelector.pool: ", "containers[0].image: ignored", "containers[0].livenessProbe: ignored"] {
            assert!(outcome.code == Some(0) && outcome.stderr.matches(path).count() == 1, "{path}{outcome}");
        }
    }
}
