//! Paths and values as short as they can be while a person still knows them.

use console::truncate_str;
use serde_json::Value;

use super::output::clean;
use crate::pod::{Identity, identity_of, is_unset, items, text};

/// `render --diff` shows a longer value whole.
const MAX_VALUE_WIDTH: usize = 60;

/// Without `spec.` or `metadata.`, and without a list entry's key where that is its whole JSON.
pub fn path(path: &str) -> &str {
    let path = path.strip_prefix("spec.").or(path.strip_prefix("metadata.")).unwrap_or(path);
    path.split_once("[{").map_or(path, |(list, _)| list)
}

/// What is at `path`, without what the path says already.
pub fn value(path: &str, value: &Value) -> String {
    let (list, key) = path.strip_suffix(']').and_then(|path| path.rsplit_once('[')).unwrap_or_default();
    let whole = match value {
        Value::Object(_) if list.ends_with(".env") && is_unset(&value["valueFrom"]) => scalar(text(&value["value"])),
        Value::Object(_) if list.ends_with(".tolerations") => fields(value, |name, _| name == "tolerationSeconds"),
        Value::Object(_) if !key.is_empty() => {
            let is_key = |name: &str, field: &Value| field == key && (name != "name" || !key.starts_with('/'));
            fields(value, |name, field| !is_key(name, field))
        }
        Value::Object(map) if !map.is_empty() => fields(value, |_, _| true),
        Value::String(entry) if entry == key && !is_map(list) => String::new(),
        other => flow(other),
    };
    truncate_str(&clean(&whole), MAX_VALUE_WIDTH, "…").into_owned()
}

fn is_map(path: &str) -> bool {
    [".labels", ".annotations", ".nodeSelector"].iter().any(|map| path.ends_with(map))
}

fn fields(object: &Value, is_shown: impl Fn(&str, &Value) -> bool) -> String {
    let shown = object.as_object().into_iter().flatten().filter(|(name, field)| is_shown(name, field));
    Vec::from_iter(shown.map(|(name, field)| format!("{name}: {}", flow(field)))).join(", ")
}

fn flow(value: &Value) -> String {
    match value {
        Value::Object(_) => format!("{{{}}}", fields(value, |_, _| true)),
        Value::Array(entries) => format!("[{}]", Vec::from_iter(entries.iter().map(flow)).join(", ")),
        Value::String(text) => scalar(text),
        other => other.to_string(),
    }
}

fn scalar(text: &str) -> String {
    let is_plain = !text.is_empty() && !text.contains(char::is_whitespace);
    if is_plain { text.to_owned() } else { format!("{text:?}") }
}

/// The value in a pod at a note's path, such as `spec.containers[app].env[REGION]`.
pub fn look_up<'a>(pod: &'a Value, path: &str) -> Option<&'a Value> {
    let (mut value, mut parent, mut rest) = (pod, "", path);
    while !rest.is_empty() {
        let step = rest.trim_start_matches('.');
        let (field, after) = step.split_at(step.find(['.', '[']).unwrap_or(step.len()));
        (value, rest) = (value.get(field)?, after);
        if let Some(keyed) = rest.strip_prefix('[') {
            (value, rest) = entry(value, identity_of(parent, field), keyed)?;
        }
        parent = if matches!(field, "containers" | "initContainers") { "container" } else { field };
    }
    Some(value)
}

/// A key may hold any character, so it is found by trying those that are there. Of two alike the last counts.
fn entry<'a, 'p>(parent: &'a Value, identity: Option<Identity>, path: &'p str) -> Option<(&'a Value, &'p str)> {
    let after = |key: &str| path.strip_prefix(key)?.strip_prefix(']');
    match parent {
        Value::Object(map) => map.iter().find_map(|(key, value)| Some((value, after(key)?))),
        _ => items(parent).iter().rev().find_map(|entry| Some((entry, after(&identity?.key(entry))?))),
    }
}

/// "1 policy", "2 policies".
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_does_not_repeat_its_path() {
        for (at, given, shown) in [
            ("spec.containers[a].env[TZ]", json!({"name": "TZ", "value": "UTC"}), "UTC"),
            ("spec.containers[a].env[TZ]", json!({"name": "TZ"}), "\"\""),
            ("spec.containers[a].volumeMounts[/x]", json!({"name": "x", "mountPath": "/x"}), "name: x"),
            ("spec.volumes[x]", json!({"name": "x", "emptyDir": {}}), "emptyDir: {}"),
            ("spec.containers[a].securityContext.capabilities.drop[ALL]", json!("ALL"), ""),
            ("metadata.labels[gpu]", json!("gpu"), "gpu"),
            ("spec.containers[a].args", json!(["-c", "a\nb"]), "[-c, \"a\\nb\"]"),
        ] {
            assert_eq!(value(at, &given), shown, "{at}");
        }
    }

    #[test]
    fn a_path_is_followed_through_keys_that_hold_dots() {
        let mounts = json!([{"name": "a", "mountPath": "/etc/a.d/"}]);
        let containers = json!([{"name": "app", "volumeMounts": mounts}]);
        let pod = json!({"metadata": {"labels": {"a.b/c": "d"}}, "spec": {"containers": containers}});
        assert_eq!(look_up(&pod, "metadata.labels[a.b/c]"), Some(&json!("d")));
        assert_eq!(look_up(&pod, "spec.containers[app].volumeMounts[/etc/a.d]"), Some(&mounts[0]));
        assert_eq!(look_up(&pod, "spec.containers[other].image"), None);
    }
}
