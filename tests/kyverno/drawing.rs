//! Draws a policy, and sometimes an exception to it, from `shapes.yaml`.

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

/// The policy, followed by its exception if it has one.
pub fn documents(shapes: &Value) -> impl Strategy<Value = Vec<Value>> {
    let one_of = |list: &str| select(shapes[list].as_array().unwrap().clone());
    let rule = |matching: &str, excluding: &str| {
        [matching, excluding, "preconditions", "mutate"].map(one_of).prop_map(|drawn| {
            let fields = ["match", "exclude", "preconditions", "mutate"].into_iter().zip(drawn);
            fields.filter(|(_, part)| !part.is_null()).collect::<Value>()
        })
    };
    let any_rule = prop_oneof![
        3 => rule("match", "exclude"),
        1 => rule("matchWorkloads", "excludeWorkloads").prop_map(for_templates),
    ];
    (prop::collection::vec(any_rule, 1..=2), one_of("exception")).prop_map(|(mut rules, exempt)| {
        rules.iter_mut().zip(["first", "second"]).for_each(|(rule, name)| rule["name"] = name.into());
        let policy =
            json!({"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "metadata": {"name": "drawn"}, "spec": {"rules": rules}});
        let exception = json!({
            "apiVersion": "kyverno.io/v2", "kind": "PolicyException", "metadata": {"name": "exempt", "namespace": "kyverno"},
            "spec": {"exceptions": [{"policyName": "drawn", "ruleNames": exempt["ruleNames"]}], "match": exempt["match"]},
        });
        [policy].into_iter().chain((!exempt.is_null()).then_some(exception)).collect()
    })
}

/// The same rule, with what it says of a pod said of a workload's template.
fn for_templates(rule: Value) -> Value {
    let moves = [
        ("request.object.spec.", "request.object.spec.template.spec."),
        ("request.object.metadata.labels", "request.object.spec.template.metadata.labels"),
        ("request.object.metadata.annotations", "request.object.spec.template.metadata.annotations"),
        ("path: /", "path: /spec/template/"),
    ];
    let moved = moves.into_iter().fold(rule.to_string(), |text, (from, to)| text.replace(from, to));
    let mut rule: Value = serde_json::from_str(&moved).unwrap();
    for place in ["/mutate/patchStrategicMerge", "/mutate/foreach/0/patchStrategicMerge"] {
        if let Some(patch) = rule.pointer_mut(place) {
            *patch = json!({"spec": {"template": patch.take()}});
        }
    }
    rule
}
