//! The costliest policies and pods that a namespace's editor can write. The e2e tests and the benchmark use this file too.

use serde_json::{Value, json};

/// A kind of team policy, or of pod.
pub struct Shape {
    pub name: &'static str,
    /// Takes the percentage of the size at which it is just within the bounds, and a number that tells it from its like.
    build: fn(usize, usize) -> Value,
}

impl Shape {
    pub fn at(&self, percent: usize, number: usize) -> Value {
        (self.build)(percent, number)
    }
}

fn list(count: usize, percent: usize, entry: impl Fn(usize) -> Value) -> Value {
    (0..(count * percent).div_ceil(100)).map(entry).collect()
}

fn in_a_container(name: &str, mut fields: Value) -> Value {
    fields["name"] = name.into();
    json!({"spec": {"containers": [fields]}})
}

/// The specs of team policies.
pub const POLICIES: [Shape; 8] = [
    Shape {
        name: "long globs",
        build: |percent, _| {
            let glob = |_| json!({"value": format!("*{}b*", "a?".repeat(126))});
            json!({"exclude": vec![in_a_container("*", json!({"env": list(28, percent, glob)})); 16]})
        },
    },
    Shape {
        name: "many short globs",
        build: |percent, _| json!({"match": [in_a_container("*", json!({"args": list(18_000, percent, |_| json!("*ab*"))}))]}),
    },
    Shape {
        name: "a match of small objects",
        build: |percent, _| {
            let (env, args) = (list(1300, percent, |_| json!({"name": "*"})), list(14_000, percent, |_| json!("*")));
            json!({"match": [in_a_container("*", json!({"env": env, "args": args}))]})
        },
    },
    Shape {
        name: "a template of small objects",
        build: |percent, number| {
            let env = list(2600, percent, |index| json!({"name": format!("V{number}_{index}")}));
            json!({"podTemplate": {"enabled": true}, "template": in_a_container("default", json!({"env": env}))})
        },
    },
    Shape {
        name: "a selector of many values",
        build: |percent, _| {
            let values = list(15_000, percent, |index| index.to_string().into());
            json!({"selector": {"matchExpressions": [{"key": "a", "operator": "NotIn", "values": values}]}})
        },
    },
    Shape {
        name: "removals and exclusions",
        build: |percent, _| {
            let remove =
                list(256, percent.min(100), |index| format!("containers[*].env[*{}{index}*]", "a".repeat(200)).into());
            json!({"remove": remove, "excludeContainers": list(7000, percent, |index| format!("*{index}x").into())})
        },
    },
    Shape {
        name: "clashes",
        build: |percent, number| {
            let mount = |index| json!({"name": format!("absent-{number}"), "mountPath": format!("/{index}")});
            json!({"override": in_a_container("default", json!({"volumeMounts": list(2350, percent, mount)}))})
        },
    },
    Shape {
        name: "variables",
        build: |percent, number| {
            let env =
                list(64, percent.min(100), |index| json!({"name": format!("V{number}_{index}"), "value": "$(N)"}));
            let variables = json!([{"name": "N", "from": [{"podAnnotation": "value"}], "default": "n"}]);
            json!({"variables": variables, "template": in_a_container("default", json!({"env": env}))})
        },
    },
];

/// Each has `metadata` and `spec`, and its containers lack only an image.
pub const PODS: [Shape; 5] = [
    Shape { name: "small", build: |_, _| in_a_container("main", json!({"args": ["aab"], "env": [{"name": "A"}]})) },
    Shape {
        name: "long texts",
        build: |percent, _| {
            let text = |bytes: usize| "a".repeat(bytes * percent / 100);
            let mut pod = in_a_container(
                "main",
                json!({"args": [text(500_000) + "b"], "env": [{"name": "A", "value": text(500_000)}]}),
            );
            pod["metadata"] = json!({"annotations": {"value": "$".repeat(8000), "note": "a".repeat(200_000)}});
            pod
        },
    },
    Shape {
        name: "many small objects",
        build: |percent, _| {
            in_a_container("main", json!({"env": list(9900, percent, |index| json!({"name": format!("a{index}")}))}))
        },
    },
    Shape {
        name: "many containers",
        build: |percent, _| {
            let containers = list(500, percent, |index| json!({"name": format!("c{index}")}));
            json!({"metadata": {"annotations": {"value": "$".repeat(8000)}}, "spec": {"containers": containers}})
        },
    },
    Shape {
        name: "many labels",
        build: |percent, _| {
            let mut pod = in_a_container("main", json!({}));
            pod["metadata"] =
                json!({"labels": Value::from_iter((0..198 * percent).map(|index| (format!("l{index}"), "")))});
            pod
        },
    },
];
