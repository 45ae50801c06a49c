//! Team policies, in the commands that need no cluster.

use crate::shell;

fn policy(namespace: &str, name: &str) -> String {
    let metadata = format!("metadata: {{name: {name}, namespace: {namespace}}}");
    format!("---\n{{apiVersion: podtailor.dev/v1alpha1, kind: NamespacedPodDefaults, {metadata}, spec: {{}}}}\n")
}

#[test]
fn field_that_only_a_cluster_policy_has_is_refused_with_what_to_do() {
    let input = policy("shop", "wide").replace("spec: {}", "spec: {webhook: {timeoutSeconds: 2}}");
    shell::feed("podtailor render -f -", input)
        .assert_refused("spec.webhook.timeoutSeconds: a team policy is for its own");
}

#[test]
fn policy_that_would_not_be_in_force_is_named() {
    let input: String =
        (0..65).map(|number| policy("shop", &format!("p{number}"))).chain([policy("kube-system", "a")]).collect();
    let notes = shell::feed("podtailor render -f -", input).stderr;
    let named = Vec::from_iter(notes.lines().filter_map(|line| line.split(' ').nth(1)));
    assert_eq!(named, ["shop/p64", "kube-system/a"], "{notes}");
}

#[test]
fn namespaced_conversion_keeps_names_and_effects() {
    let convert = "podtailor convert -n lab -f docs/examples/kubeflow.yaml -f docs/examples/flyte.yaml -f -";
    let rule = "{name: a, match: {resources: {kinds: [Pod]}}, mutate: {patchStrategicMerge: {spec: {subdomain: lab}}}}";
    let kyverno =
        format!("{{apiVersion: kyverno.io/v1, kind: Policy, metadata: {{name: sub}}, spec: {{rules: [{rule}]}}}}");
    let [of_teams, of_cluster] =
        ["--namespaced", ""].map(|flag| shell::feed(&format!("{convert} {flag} -o json"), &kyverno).items());
    assert_eq!(of_teams.len(), 3);
    for (team, cluster) in of_teams.iter().zip(&of_cluster) {
        let (namespace, name) =
            (team["metadata"]["namespace"].as_str().unwrap(), team["metadata"]["name"].as_str().unwrap());
        assert_eq!(
            (&team["kind"], &cluster["metadata"]["name"]),
            (&"NamespacedPodDefaults".into(), &format!("{namespace}-{name}").into())
        );
        assert!(["selector", "template", "override"].iter().all(|field| team["spec"][field] == cluster["spec"][field]));
    }
    let rendered = shell::feed(&format!("{convert} --namespaced | podtailor render -f - -o json"), &kyverno).items();
    assert_eq!(rendered.iter().filter(|object| object["kind"] == "PodTemplate").count(), 1);
}
