//! The JSON patch that makes a pod into its tailored self.
//!
//! The json-patch crate's own diff compares lists position by position. That would rewrite the containers behind an
//! inserted one, of which only some fields were parsed.

use serde::Serialize;
use serde_json::Value;

use crate::pod::{ContainerList, Object, size_of_json};

/// About the text of an operation without its value.
const BYTES_PER_OPERATION: usize = 56;

#[derive(Serialize)]
struct Operation<'a> {
    op: &'static str,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<&'a Value>,
}

/// What is being compared. All but a `Whole` value may lack fields that were not parsed, and are never replaced.
#[derive(Clone, Copy, PartialEq)]
enum PodLevel {
    Pod,
    MetadataOrSpec,
    Containers,
    Container,
    Whole,
}

/// None if the two are equal.
pub fn between(pod: &Value, tailored: &Value) -> Option<String> {
    let mut diff = PatchBuilder { pointer: String::with_capacity(128), operations: Vec::new() };
    diff.compare(pod, tailored, PodLevel::Pod);
    if diff.operations.is_empty() { None } else { serde_json::to_string(&diff.operations).ok() }
}

/// The pod as the API server would have it after a patch from [`between`].
pub fn applied(pod: &Value, patch: Option<&str>) -> Value {
    let mut patched = pod.clone();
    let patch: json_patch::Patch = patch.and_then(|patch| serde_json::from_str(patch).ok()).unwrap_or_default();
    let outcome = json_patch::patch(&mut patched, &patch);
    debug_assert!(outcome.is_ok(), "{outcome:?}");
    patched
}

/// The API server parses each operation anew, so several on one list or map become one, unless that is longer.
fn is_cheaper_to_replace(whole: &Value, operations: &[Operation<'_>]) -> bool {
    let bytes_of = |operation: &Operation<'_>| BYTES_PER_OPERATION + operation.value.map_or(0, size_of_json);
    operations.len() > 1 && size_of_json(whole) < operations.iter().map(bytes_of).sum()
}

struct PatchBuilder<'a> {
    /// The JSON pointer of what is being compared.
    pointer: String,
    operations: Vec<Operation<'a>>,
}

impl<'a> PatchBuilder<'a> {
    fn compare(&mut self, old: &Value, new: &'a Value, level: PodLevel) {
        let start = self.operations.len();
        match (old, new) {
            (Value::Object(old), Value::Object(new)) => self.compare_fields(old, new, level),
            (Value::Array(old), Value::Array(new)) => self.compare_entries(old, new, level),
            _ if old == new => {}
            _ => self.push("replace", Some(new)),
        }
        if level == PodLevel::Whole && is_cheaper_to_replace(new, &self.operations[start..]) {
            self.operations.truncate(start);
            self.push("replace", Some(new));
        }
    }

    fn compare_fields(&mut self, old: &Object, new: &'a Object, level: PodLevel) {
        for (name, value) in new {
            let below = match level {
                PodLevel::Pod => PodLevel::MetadataOrSpec,
                PodLevel::MetadataOrSpec if ContainerList::is_named(name) => PodLevel::Containers,
                _ => PodLevel::Whole,
            };
            match old.get(name) {
                Some(before) if below == PodLevel::Whole && before == value => {}
                Some(before) => self.at(name, |diff| diff.compare(before, value, below)),
                None => self.at(name, |diff| diff.push("add", Some(value))),
            }
        }
        for name in old.keys().filter(|name| !new.contains_key(*name)) {
            self.at(name, |diff| diff.push("remove", None));
        }
    }

    /// Where two entries differ, the longer list is taken to have one more. Containers are told apart by name.
    fn compare_entries(&mut self, mut old: &[Value], mut new: &'a [Value], level: PodLevel) {
        let is_same_container =
            |one: &Value, other: &Value| level == PodLevel::Containers && one["name"] == other["name"];
        let below = if level == PodLevel::Containers { PodLevel::Container } else { PodLevel::Whole };
        let mut position = 0;
        loop {
            match (old, new) {
                ([], []) => return,
                ([before, old_rest @ ..], [after, new_rest @ ..]) if below == PodLevel::Whole && before == after => {
                    (old, new) = (old_rest, new_rest);
                    position += 1;
                }
                ([before, old_rest @ ..], [after, new_rest @ ..])
                    if old.len() == new.len() || is_same_container(before, after) =>
                {
                    self.at(&position.to_string(), |diff| diff.compare(before, after, below));
                    (old, new) = (old_rest, new_rest);
                    position += 1;
                }
                (_, [added, rest @ ..]) if new.len() > old.len() => {
                    self.at(&position.to_string(), |diff| diff.push("add", Some(added)));
                    new = rest;
                    position += 1;
                }
                _ => {
                    self.at(&position.to_string(), |diff| diff.push("remove", None));
                    old = &old[1..];
                }
            }
        }
    }

    fn at(&mut self, step: &str, work: impl FnOnce(&mut Self)) {
        let length = self.pointer.len();
        self.pointer.push('/');
        self.pointer.push_str(json_patch::jsonptr::Token::new(step).encoded());
        work(self);
        self.pointer.truncate(length);
    }

    fn push(&mut self, op: &'static str, value: Option<&'a Value>) {
        self.operations.push(Operation { op, path: self.pointer.clone(), value });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn paths(pod: &Value, tailored: &Value) -> Vec<String> {
        let patch = between(pod, tailored).unwrap();
        assert_eq!(applied(pod, Some(&patch)), *tailored);
        let patch: json_patch::Patch = serde_json::from_str(&patch).unwrap();
        patch.iter().map(|it| it.path().to_string()).collect()
    }

    fn keys(names: &str) -> Value {
        names.chars().map(|name| (format!("x/{name}"), "v")).collect()
    }

    #[test]
    fn list_or_map_with_many_changes_is_replaced_whole() {
        let pod = |names: &str, image: &str| {
            let env = Vec::from_iter(names.chars().map(|name| json!({"name": name})));
            json!({"metadata": {"labels": keys(names)}, "spec": {"containers": [{"env": env, "image": image}]}})
        };
        let expected = ["/metadata/labels", "/spec/containers/0/env", "/spec/containers/0/image"];
        assert_eq!(paths(&pod("z", "old"), &pod("abcdz", "new")), expected);
        assert_eq!(paths(&pod("abcdz", "old"), &pod("z", "new")), expected);
        assert_eq!(paths(&pod("a", "old"), &pod("ab", "old")), ["/metadata/labels/x~1b", "/spec/containers/0/env/1"]);
    }

    #[test]
    fn values_that_are_sent_anyway_count_towards_replacing_their_list() {
        let added = ["a", "b"].map(|name| json!({"name": name, "value": "x".repeat(200)}));
        let pods = |own: &str| {
            let own = json!({"name": "own", "value": own});
            [json!([own]), json!([added[0], added[1], own])].map(|env| json!({"spec": {"containers": [{"env": env}]}}))
        };
        let [pod, tailored] = pods("short");
        assert_eq!(paths(&pod, &tailored), ["/spec/containers/0/env"]);
        let [pod, tailored] = pods(&"long".repeat(50));
        assert_eq!(paths(&pod, &tailored), ["/spec/containers/0/env/0", "/spec/containers/0/env/1"]);
    }

    #[test]
    fn whole_within_a_whole_is_sent_once() {
        let pod = |names| json!({"spec": {"outer": [keys(names)]}});
        let mut tailored = pod("abcde");
        tailored["spec"]["outer"].as_array_mut().unwrap().extend([1, 2, 3, 4].map(Value::from));
        assert_eq!(paths(&pod("a"), &tailored), ["/spec/outer"]);
    }

    #[test]
    fn pods_own_large_value_is_not_sent_back() {
        let mut pods = ["", "abcd"].map(|names| json!({"metadata": {"annotations": keys(names)}}));
        pods.iter_mut().for_each(|pod| pod["metadata"]["annotations"]["own"] = "x".repeat(1000).into());
        assert_eq!(paths(&pods[0], &pods[1]).len(), 4);
    }

    #[test]
    fn containers_behind_an_added_one_are_never_rewritten() {
        let pod = |names: &str| json!({"spec": {"initContainers": Value::from_iter(names.chars().map(|name| json!({"name": name})))}});
        let expected = [0, 1, 2, 3, 5].map(|position| format!("/spec/initContainers/{position}"));
        assert_eq!(paths(&pod("x"), &pod("abcdxe")), expected);
    }

    #[test]
    fn metadata_is_never_replaced() {
        assert_eq!(paths(&json!({"metadata": {}}), &json!({"metadata": keys("abcd")})).len(), 4);
    }
}
