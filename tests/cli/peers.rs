//! `convert` on Kyverno's and Gatekeeper's policies. `make kyverno-check` compares the results' effect with Kyverno's.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::shell;

fn kyverno(rules: &[&str]) -> String {
    let rules = rules.iter().enumerate().map(|(index, rule)| {
        let mut whole = json!({"name": format!("r{index}"), "match": {"resources": {"kinds": ["Pod"]}}, "mutate": {"patchStrategicMerge": {"spec": {"hostname": "a"}}}});
        whole.as_object_mut().unwrap().append(&mut serde_saphyr::from_str(rule).unwrap());
        whole
    });
    json!({"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "metadata": {"name": "p"}, "spec": {"rules": Value::from_iter(rules)}}).to_string()
}

fn gatekeeper(kind: &str, name: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: mutations.gatekeeper.sh/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{applyTo: [{{kinds: [Pod]}}], {spec}}}}}\n"
    )
}

fn merging(spec: &str) -> String {
    format!("mutate: {{patchStrategicMerge: {{spec: {spec}}}}}")
}

/// What the converted policies make of a pod with this spec.
fn effect(theirs: &str, spec: &str) -> Value {
    let ours = shell::feed("podtailor convert -f -", theirs);
    assert_eq!(ours.code, Some(0), "{ours}");
    let pod = format!("{}---\n{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {spec}}}\n", ours.stdout);
    shell::feed("podtailor render -o json -f -", pod).items().pop().unwrap()["spec"].take()
}

#[test]
fn both_tools_convert_with_their_notes() {
    insta::assert_snapshot!(shell::run("podtailor convert -f tests/cli/fixtures/peers.yaml").to_string());
}

#[test]
fn a_refusal_names_the_rule_the_construct_and_the_way_out() {
    for (rule, construct, instead) in [
        (&*merging("{containers: [{(name): '*', command: [a]}]}"), "command without args", "set both"),
        (&merging("{containers: [{(name): '*', +(resources): {limits: {cpu: 1}}}]}"), "resources", "a default"),
        (&merging("{containers: [{(image): '*:latest', tty: true}]}"), "short names", "by hand"),
        (&merging("{containers: [{name: default, image: a}]}"), "reserves", "rename"),
        (&merging("{hostname: '{{ to_upper(request.namespace) }}'}"), "computes", "variables"),
        (&merging("{restartPolicy: Never}"), "restartPolicy", "the workload"),
        (&merging("{+(tolerations): [{key: a}]}"), "API server gives every pod some", "for all pods"),
        (
            &merging("{containers: [{(name): '*', securityContext: {+(runAsUser): 7}}]}"),
            "runAsUser",
            "pod's securityContext",
        ),
        (&merging("{hostname: '{{ request.userInfo.username }}'}"), "request.userInfo.username", "keep the rule"),
        (
            "mutate: {patchesJson6902: '- {op: add, path: /spec/containers/0/tty, value: true}'}",
            "position",
            "patchStrategicMerge",
        ),
        ("match: {resources: {kinds: [Service]}}", "Service", "old tool"),
        (
            "{match: {resources: {kinds: [CronJob]}}, mutate: {patchesJson6902: '- {op: remove, path: /spec/jobTemplate/spec/template/spec/os}'}}",
            "CronJob",
            "rule for Jobs",
        ),
        ("exclude: {any: [{clusterRoles: [admin]}]}", "requesting user", "namespace or label"),
        ("celPreconditions: [{name: a, expression: 'true'}]", "CEL", "match and exclude"),
        (
            "preconditions: [{key: '{{ request.object.spec.priority }}', operator: GreaterThan, value: 5}]",
            "arithmetic",
            "plain values",
        ),
    ] {
        let outcome = shell::feed("podtailor convert -f -", kyverno(&[rule]));
        ["rule \"r0\"", construct, instead, "0 of 1 mutating"]
            .into_iter()
            .for_each(|words| outcome.assert_refused(words));
    }
}

#[test]
fn an_order_that_steps_cannot_keep_is_refused() {
    for (later, words) in
        [("{hostname: null}", "changed twice"), ("{(hostname): a, subdomain: b}", "an earlier rule changes")]
    {
        shell::feed("podtailor convert -f -", kyverno(&["{}", &merging(later)])).assert_refused(words);
    }
}

#[test]
fn the_later_value_wins_and_the_earlier_default() {
    let [first, second] = ["a", "b"].map(|value| merging(&format!("{{hostname: {value}, +(subdomain): {value}}}")));
    let elsewhere = format!("{{exclude: {{resources: {{names: [z]}}}}, {second}}}");
    let assign = |name: &str| {
        let tested = format!(
            "location: spec.subdomain, parameters: {{assign: {{value: {name}}}, pathTests: [{{subPath: spec.subdomain, condition: MustNotExist}}]}}"
        );
        gatekeeper("Assign", name, &format!("location: spec.hostname, parameters: {{assign: {{value: {name}}}}}"))
            + &gatekeeper("Assign", &format!("{name}2"), &tested)
    };
    for theirs in [kyverno(&[&first, &second]), kyverno(&[&first, &elsewhere]), assign("b") + &assign("a")] {
        let spec = effect(&theirs, "{containers: [{name: a}]}");
        assert_eq!([&spec["hostname"], &spec["subdomain"]], ["b", "a"], "{theirs}");
    }
}

#[test]
fn assign_replaces_a_map_whole_where_its_path_tests_hold() {
    let spec = "location: 'spec.containers[name: *].securityContext', parameters: {assign: {value: {runAsUser: 1}}, \
                pathTests: [{subPath: 'spec.containers[name: *].securityContext', condition: MustExist}]}";
    let containers = effect(
        &gatekeeper("Assign", "a", spec),
        "{containers: [{name: a, securityContext: {runAsGroup: 2}}, {name: b}]}",
    );
    assert_eq!(containers["containers"], json!([{"name": "a", "securityContext": {"runAsUser": 1}}, {"name": "b"}]));
}

#[test]
fn one_refusal_fails_the_command_whatever_else_is_in_the_input() {
    let refused =
        gatekeeper("AssignImage", "tag", "location: 'spec.containers[name: *].image', parameters: {assignTag: ':a'}");
    shell::feed("podtailor convert -f - -f tests/cli/fixtures/other-tools.yaml", &refused).assert_refused("assignTag");
    shell::feed("podtailor convert -f - -f tests/cli/fixtures/peers.yaml", &refused).assert_refused("2 of 3 mutating");
    let partial = shell::feed("podtailor convert --partial -f - -f tests/cli/fixtures/peers.yaml", &refused);
    assert!(partial.code == Some(2) && partial.stdout.matches("kind: PodDefaults").count() == 3, "{partial}");
}

#[test]
fn rules_whose_result_depends_on_a_workloads_two_passes_are_refused() {
    let on_deployments = "{match: {resources: {kinds: [Deployment]}}, mutate: {patchStrategicMerge: {spec: {template: {spec: {hostname: b}}}}}}";
    let reading = merging("{(hostname): a, subdomain: b}");
    shell::feed("podtailor convert -f -", kyverno(&["{}", on_deployments])).assert_refused("runs after this one");
    shell::feed("podtailor convert -f -", kyverno(&[&reading, "{}"])).assert_refused("an earlier rule reads it");
    assert_eq!(shell::feed("podtailor convert -f -", kyverno(&[on_deployments, "{}"])).code, Some(0));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    /// Within words, so that the file stays YAML and the edits reach anchors, expressions and paths.
    #[test]
    fn no_mangled_rule_panics(edits in prop::collection::vec((any::<Index>(), 0..9usize, select(&["", "(", ")", ".", "/", "é", "0", "*", "+", "<", "||"][..])), 1..4)) {
        let mut text = shell::read("tests/cli/fixtures/peers.yaml");
        for (place, length, splinter) in edits {
            let letters = Vec::from_iter(text.match_indices(|it: char| it.is_ascii_alphabetic()).map(|(at, _)| at));
            let start = *place.get(&letters);
            let cut = text[start..].bytes().take(length).take_while(|it| it.is_ascii_alphabetic() || b"./".contains(it)).count();
            text.replace_range(start..start + cut, splinter);
        }
        let outcome = shell::feed("podtailor convert --partial -f -", &text);
        prop_assert!(matches!(outcome.code, Some(0 | 2)), "{text}\n{outcome}");
    }
}

#[test]
fn missing_value_includes_false_and_an_empty_text() {
    let unless_set = |field: &str, word: &str, spec: &str| {
        let key = format!("{{{{ request.object.spec.{field} || '{word}' }}}}");
        kyverno(&[&format!(
            "{{preconditions: [{{key: \"{key}\", operator: Equals, value: '{word}'}}], {}}}",
            merging(spec)
        )])
    };
    let own = "{securityContext: {runAsNonRoot: false}, nodeSelector: {pool: ''}, containers: [{name: a}]}";
    for word in ["", "unset"] {
        let hardening = unless_set("securityContext.runAsNonRoot", word, "{securityContext: {runAsNonRoot: true}}");
        assert_eq!(effect(&hardening, own)["securityContext"]["runAsNonRoot"], true, "{word}");
        assert_eq!(
            effect(&unless_set("nodeSelector.pool", word, "{nodeSelector: {pool: a}}"), own)["nodeSelector"]["pool"],
            "a",
            "{word}"
        );
    }
}
