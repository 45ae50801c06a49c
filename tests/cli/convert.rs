//! `podtailor convert`.

use serde_json::{Value, json};

use crate::shell::{self, Outcome};

fn convert(flags: &str, objects: &[Value]) -> Outcome {
    shell::feed(
        &format!("podtailor convert -o json -f - {flags}"),
        objects.iter().map(Value::to_string).collect::<String>(),
    )
}

fn fission(mut spec: Value) -> Value {
    spec["runtime"]["image"] = "ruby".into();
    json!({"apiVersion": "fission.io/v1", "kind": "Environment", "metadata": {"name": "ruby"}, "spec": spec})
}

fn kubeflow(namespace: &str, name: &str, mut spec: Value) -> Value {
    spec["selector"] = json!({});
    let metadata = json!({"namespace": namespace, "name": name});
    json!({"apiVersion": "kubeflow.org/v1alpha1", "kind": "PodDefault", "metadata": metadata, "spec": spec})
}

#[test]
fn each_tools_manifest_is_converted_with_a_note_for_each_change() {
    insta::assert_snapshot!(shell::run("podtailor convert -f tests/cli/fixtures/other-tools.yaml"));
}

#[test]
fn a_pool_has_the_size_that_fission_gave_it_or_a_note_says_otherwise() {
    for (spec, poolsize, note) in [
        (json!({"version": 2}), None, None),
        (json!({"version": 2, "poolsize": 3}), Some(3), None),
        (json!({"version": 2, "poolsize": 0}), None, Some("spec.poolsize: dropped")),
        (json!({"version": 1, "poolsize": 5}), Some(5), Some("Fission ran 3 pods")),
        (json!({"version": 3}), Some(0), Some("spec.poolsize: written as 0")),
        (json!({"version": 3, "poolsize": 5}), Some(5), None),
        (json!({"version": 2, "allowedFunctionsPerContainer": "infinite"}), None, Some("Fission ran 1 pod")),
    ] {
        let outcome = convert("", &[fission(spec)]);
        assert_eq!(outcome.items()[0]["spec"]["poolsize"].as_i64(), poolsize, "{outcome}");
        assert!(note.map_or(!outcome.stderr.contains("poolsize"), |note| outcome.stderr.contains(note)), "{outcome}");
    }
}

#[test]
fn a_field_that_only_podtailor_has_gains_no_effect() {
    let object = [fission(json!({"version": 2, "suspend": true}))];
    assert_eq!(convert("", &object).items()[0]["spec"].get("suspend"), None);
    convert("--validate=strict", &object).assert_refused("spec.suspend: unknown field");
}

#[test]
fn what_render_would_refuse_is_reported_at_its_place_in_the_original() {
    let containers = json!([{"name": "fetcher"}, {"name": "rubby"}]);
    let variable = json!({"name": "A", "value": "1"});
    let mut misplaced = fission(json!({}));
    misplaced["metadata"]["namespace"] = "Shop".into();
    for (object, path) in [
        (misplaced, " metadata.namespace: \"Shop\" cannot be a namespace"),
        (fission(json!({"runtime": {"podspec": {"containers": containers}}})), "spec.runtime.podspec.containers[1]:"),
        (kubeflow("lab", "a", json!({"env": [variable, variable]})), " spec.env[1]:"),
        (kubeflow("lab", "a", json!({"args": ["-v"], "sidecars": [{"image": "b"}]})), " spec.sidecars[0]:"),
        (kubeflow("lab", "a", json!({"labels": {"a": "b c"}})), " spec.labels"),
        (kubeflow("kube-system", "a", json!({})), " metadata.namespace:"),
    ] {
        convert("", &[object]).assert_refused(path);
    }
}

#[test]
fn a_sidecar_with_a_reserved_name_is_refused_not_lost() {
    let sidecars = json!([{"name": "primary", "image": "b"}]);
    convert("", &[kubeflow("lab", "a", json!({"sidecars": sidecars}))]).assert_refused("spec.sidecars[0].name");
    convert("", &[fission(json!({"runtime": {"podspec": {"containers": sidecars}}}))]).assert_refused("rename it");
}

#[test]
fn two_objects_never_become_one() {
    let objects = [kubeflow("a-b", "c", json!({})), kubeflow("a", "b-c", json!({}))];
    convert("", &objects).assert_refused("it would be named \"a-b-c\"");
}

#[test]
fn the_namespace_flag_is_for_objects_that_name_none() {
    let objects = [kubeflow("", "a", json!({})), kubeflow("lab", "a", json!({})), fission(json!({}))];
    let items = convert("-n shop", &objects).items();
    assert_eq!([&items[0]["metadata"]["name"], &items[1]["metadata"]["name"]], ["shop-a", "lab-a"]);
    assert_eq!(items[2]["metadata"]["namespace"], "shop");
}

#[test]
fn a_policys_own_pod_template_is_not_converted_again() {
    let line = "podtailor render -f docs/examples/policies.yaml 2>/dev/null | podtailor convert -f -";
    shell::run(line).assert_refused("a policy of podtailor's publishes it");
}

#[test]
fn what_the_other_tool_did_otherwise_is_a_note() {
    let init = json!({"initContainers": [{"name": "fetch", "image": "fetch:1"}], "containers": [{"name": "default"}]});
    let flyte =
        json!({"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "a"}, "template": {"spec": init}});
    for (object, note) in [
        (kubeflow("lab", "a", json!({"envFrom": [{"secretRef": {"name": "a"}}]})), "own envFrom now wins"),
        (kubeflow("lab", "a", json!({})), "notebook form"),
        (flyte, "now gets \"fetch\", where Flyte since 1.14"),
        (fission(json!({"terminationGracePeriod": 20})), "Fission drained a pod"),
    ] {
        let outcome = convert("", &[object]);
        assert!(outcome.items().len() == 1 && outcome.stderr.contains(note), "{outcome}");
    }
}
