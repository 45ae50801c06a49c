use serde_json::{Value, json};

use super::{SkipReason, *};
use crate::pod::{items, name_of};

fn merged(own: Value, template: Value, winner: Winner) -> (Value, Vec<Note>) {
    let template = json!({"spec": template});
    let layers = [Layer::new("layer", &template)];
    let mut pod = json!({"spec": own});
    let notes = merge(&mut pod, &layers, winner);
    let mut again = pod.clone();
    merge(&mut again, &layers, winner);
    assert_eq!(again, pod, "merging again changed the pod");
    (pod["spec"].take(), notes)
}

/// Merges `template` into a container `own`.
fn container(mut own: Value, mut template: Value, winner: Winner) -> Value {
    own["name"] = json!("app");
    template["name"] = json!("app");
    let (mut spec, _) = merged(json!({"containers": [own]}), json!({"containers": [template]}), winner);
    let mut container = spec["containers"][0].take();
    container.as_object_mut().unwrap().remove("name");
    container
}

/// The same result whether the winner is the pod or the template.
fn assert_wins(winner: Value, loser: Value, expected: Value) {
    assert_eq!(container(winner.clone(), loser.clone(), Winner::Own), expected, "as the pod");
    assert_eq!(container(loser, winner, Winner::Template), expected, "as the template");
}

fn names(list: &Value) -> Vec<&str> {
    items(list).iter().map(name_of).collect()
}

fn required(terms: Value) -> Value {
    json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}})
}

fn term(keys: &[&str]) -> Value {
    json!({"matchExpressions": keys.iter().map(|key| json!({"key": key, "operator": "Exists"})).collect::<Vec<_>>()})
}

#[test]
fn false_and_zero_are_values_and_empty_is_unset() {
    assert_wins(
        json!({"tty": false, "workingDir": "", "securityContext": {"runAsUser": 0}}),
        json!({"tty": true, "workingDir": "/work", "securityContext": {"runAsUser": 1, "runAsGroup": 2}}),
        json!({"tty": false, "workingDir": "/work", "securityContext": {"runAsUser": 0, "runAsGroup": 2}}),
    );
}

#[test]
fn an_empty_template_leaves_no_empty_objects_behind() {
    let template = json!({"securityContext": {"seLinuxOptions": {}}, "volumes": [], "containers": [{"name": "x"}]});
    assert_eq!(merged(json!({"future": {}}), template, Winner::Own).0, json!({"future": {}}));
}

#[test]
fn losers_variables_come_first_unless_they_use_a_later_one() {
    let variable = |name: &str, value: &str| json!({"name": name, "value": value});
    let (host, url) = (variable("HOST", "db"), variable("URL", "$(HOST)"));
    let (tag, tagged) = (variable("TAG", "$(URL)"), variable("TAGGED", "$(TAG)!"));
    let (literal, last) = (variable("LITERAL", "$$(URL)"), variable("LAST", "winner"));
    assert_wins(
        json!({"env": [url, last]}),
        json!({"env": [tag, tagged, variable("LAST", "loser"), host, literal]}),
        json!({"env": [host, literal, url, tag, tagged, last]}),
    );
}

#[test]
fn variables_that_use_each_other_are_all_kept() {
    let circle = json!({"env": [{"name": "A", "value": "$(B)"}, {"name": "B", "value": "$(A)"}]});
    assert_eq!(container(json!({}), circle.clone(), Winner::Own), circle);
}

#[test]
fn winners_command_also_decides_args() {
    let loser = json!({"command": ["wrap"], "args": ["-v"]});
    assert_wins(json!({"command": ["serve"]}), loser.clone(), json!({"command": ["serve"]}));
    assert_wins(json!({"args": ["-q"]}), loser, json!({"command": ["wrap"], "args": ["-q"]}));
}

#[test]
fn a_probe_keeps_one_handler() {
    let loser = json!({"readinessProbe": {"tcpSocket": {"port": 80}, "timeoutSeconds": 3}});
    let exec = json!({"readinessProbe": {"exec": {"command": ["ok"]}}});
    assert_wins(exec.clone(), loser.clone(), exec);
    assert_wins(
        json!({"readinessProbe": {"periodSeconds": 5}}),
        loser,
        json!({"readinessProbe": {"tcpSocket": {"port": 80}, "timeoutSeconds": 3, "periodSeconds": 5}}),
    );
}

#[test]
fn no_request_is_left_above_its_limit() {
    assert_wins(
        json!({"resources": {"requests": {"memory": "2Gi", "cpu": 0.5}, "limits": {"example.com/gpu": 2}}}),
        json!({"resources": {"requests": {"example.com/gpu": 1}, "limits": {"memory": "1Gi", "cpu": "500m"}}}),
        json!({"resources": {"requests": {"memory": "2Gi", "cpu": 0.5}, "limits": {"example.com/gpu": 2, "cpu": "500m"}}}),
    );
}

#[test]
fn winners_capabilities_are_not_undone() {
    let capabilities =
        |add: Value, drop: Value| json!({"securityContext": {"capabilities": {"add": add, "drop": drop}}});
    assert_wins(
        capabilities(json!(["NET_RAW"]), json!([])),
        capabilities(json!([]), json!(["NET_RAW", "ALL"])),
        capabilities(json!(["NET_RAW"]), json!(["ALL"])),
    );
}

#[test]
fn winner_decides_the_node_labels_that_it_names() {
    let winner = json!({"affinity": required(json!([term(&["gpu"]), term(&["pool"])]))});
    let loser =
        json!({"nodeSelector": {"pool": "a", "os": "linux"}, "affinity": required(json!([term(&["gpu", "spot"])]))});
    let expected = json!({
        "nodeSelector": {"os": "linux"},
        "affinity": required(json!([term(&["gpu", "spot"]), term(&["pool", "spot"])])),
    });
    assert_eq!(merged(winner.clone(), loser.clone(), Winner::Own).0, expected);
    assert_eq!(merged(loser, winner, Winner::Template).0, expected);
}

#[test]
fn node_terms_do_not_multiply_without_bound() {
    let templates: Vec<Value> = (0..30)
        .map(|index| json!([term(&[&format!("a{index}")]), term(&[&format!("b{index}")])]))
        .map(|terms| json!({"spec": {"affinity": required(terms)}}))
        .collect();
    let layers: Vec<_> = templates.iter().map(|template| Layer::new("layer", template)).collect();
    let notes = merge(&mut json!({}), &layers, Winner::Own);
    assert_eq!(
        notes.iter().filter_map(Note::skip).filter(|skip| skip.reason == SkipReason::TooManyNodeTerms).count(),
        22
    );
}

#[test]
fn an_entry_is_the_same_without_what_the_server_drops() {
    let terms =
        |term: Value| json!({"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}});
    let stored = terms(json!({"topologyKey": "zone", "labelSelector": {}}));
    let written = terms(json!({"topologyKey": "zone", "labelSelector": {"matchLabels": {}}, "namespaces": []}));
    assert_eq!(merged(stored.clone(), written, Winner::Own).0, stored);
}

#[test]
fn the_more_specific_entry_wins_in_both_directions() {
    let template = json!({"containers": [
        {"name": "default", "workingDir": "/default", "tty": true, "image": "ignored"},
        {"name": "primary", "workingDir": "/primary"},
        {"name": "logs", "image": "logs", "workingDir": "/logs"},
    ]});
    for winner in [Winner::Own, Winner::Template] {
        let (spec, _) = merged(json!({"containers": [{"name": "app", "image": "app"}]}), template.clone(), winner);
        let expected = json!([
            {"name": "app", "image": "app", "workingDir": "/primary", "tty": true},
            {"name": "logs", "image": "logs", "workingDir": "/logs", "tty": true},
        ]);
        assert_eq!(spec["containers"], expected);
    }
}

#[test]
fn added_init_containers_come_first_in_the_templates_order() {
    let template = json!({"initContainers": [{"name": "z", "image": "z"}, {"name": "a", "image": "a"}]});
    let (spec, _) = merged(json!({"initContainers": [{"name": "own"}]}), template, Winner::Own);
    assert_eq!(names(&spec["initContainers"]), ["z", "a", "own"]);
}

#[test]
fn notes_say_what_was_set_and_who_won() {
    let template =
        |value: &str| json!({"spec": {"hostname": value, "subdomain": value, "containers": [{"name": "x"}]}});
    let (high, low) = (template("high"), template("low"));
    let mut pod = json!({"spec": {"hostname": "low"}});
    let notes = merge(&mut pod, &[Layer::new("high", &high), Layer::new("low", &low)], Winner::Own);
    let lines = notes.iter().map(|note| match &note.outcome {
        Outcome::Lost { to } => {
            format!("{} {} lost to {}", note.source, note.path, source_of(&notes, to).unwrap_or("pod"))
        }
        outcome => format!("{} {} {outcome:?}", note.source, note.path),
    });
    let expected = [
        "high spec.hostname lost to pod",
        "high spec.subdomain Set",
        "low spec.hostname Present",
        "low spec.subdomain lost to high",
        "high spec.containers[x] Unused",
        "low spec.containers[x] Unused",
    ];
    assert_eq!(lines.collect::<Vec<_>>(), expected);
}

#[test]
fn a_vetoed_change_makes_way_for_the_next_layer() {
    let (high, low) = (json!({"spec": {"hostname": "high"}}), json!({"spec": {"hostname": "low"}}));
    let layers = [Layer::new("high", &high), Layer::new("low", &low)];
    let mut vetoes = Vetoes::default();
    vetoes.add(&merge(&mut json!({}), &layers, Winner::Own)[0], Skip::new(SkipReason::BadValue, "not wanted"));
    let mut pod = json!({});
    let notes = merge_with(&mut pod, &layers, Winner::Own, MergeOptions::unguarded(&Origins::default(), &vetoes));
    assert_eq!(pod, low);
    assert_eq!(notes[0].warning().unwrap(), "high: skipped spec.hostname: not wanted");
}

#[test]
fn values_of_the_wrong_type_are_left_alone() {
    let own = json!({"containers": [7, {"name": "app", "env": "x", "resources": [1]}], "securityContext": "x", "affinity": 1});
    let template = json!({
        "containers": [{"name": "default", "env": [{"name": "A"}], "resources": {"limits": {"cpu": 1}}}],
        "securityContext": {"fsGroup": 1},
        "affinity": required(json!([term(&["a"])])),
    });
    assert_eq!(merged(own.clone(), template, Winner::Own).0, own);
}

#[test]
fn lint_names_each_fault_by_its_path() {
    let spec = json!({
        "initContainers": [{"name": "primary"}, {"name": "app"}],
        "containers": [
            {"name": "app", "env": [{"name": "A"}, {"name": "A"}, {"value": "x"}]},
            {"resources": {"limits": {"memory": "1GB"}}},
        ],
        "nodeSelector": {"limits": "none"},
        "volumes": [{"name": "scratch", "emptyDir": {"sizeLimit": true}}],
    });
    let paths: Vec<_> = lint::pod_spec(&spec, "spec").into_iter().map(|problem| problem.path).collect();
    let expected = [
        "spec.initContainers[0]",
        "spec.containers[0]",
        "spec.containers[0].env[1]",
        "spec.containers[0].env[2]",
        "spec.containers[1]",
        "spec.containers[1].resources.limits.memory",
        "spec.volumes[0].emptyDir.sizeLimit",
    ];
    assert_eq!(paths, expected);
}

#[test]
fn a_variable_follows_the_last_of_a_repeated_name() {
    let variable = |name: &str, value: &str| json!({"name": name, "value": value});
    let (dev, port, prod) = (variable("STAGE", "dev"), variable("PORT", "80"), variable("STAGE", "prod"));
    let (tag, last) = (variable("TAG", "$(STAGE)"), variable("LAST", ""));
    let merged = container(json!({"env": [dev, port, prod, last]}), json!({"env": [tag]}), Winner::Own);
    assert_eq!(merged["env"], json!([dev, port, prod, tag, last]));
}

#[test]
fn a_winners_variable_that_can_no_longer_expand_gets_one_warning() {
    let app = |env: Value| json!({"containers": [{"name": "app", "env": env}]});
    let user = |name: &str| json!({"name": name, "value": "$(URL)"});
    let winner = app(json!([user("EARLY"), user("ALSO"), {"name": "HOST"}, user("LATE")]));
    let loser = app(json!([{"name": "URL", "value": "$(HOST)"}]));
    for (spec, notes) in [merged(winner.clone(), loser.clone(), Winner::Own), merged(loser, winner, Winner::Template)] {
        assert_eq!(names(&spec["containers"][0]["env"]), ["EARLY", "ALSO", "HOST", "URL", "LATE"]);
        let warnings = Vec::from_iter(notes.iter().filter_map(Note::warning));
        assert!(matches!(&warnings[..], [one] if one.contains("env[EARLY]: $(URL) will not expand")), "{warnings:?}");
    }
}

#[test]
fn large_node_terms_are_not_copied_without_bound() {
    let keys = Vec::from_iter((0..1000).map(|index| format!("key{index}")));
    let own = json!({"affinity": required(json!([term(&Vec::from_iter(keys.iter().map(String::as_str)))]))});
    let alternatives = Value::from_iter((0..100).map(|index| term(&[&format!("pool{index}")])));
    let (spec, notes) = merged(own.clone(), json!({"affinity": required(alternatives)}), Winner::Own);
    assert!(spec == own && notes[0].skip().is_some_and(|skip| skip.reason == SkipReason::TooManyNodeTerms));
}
