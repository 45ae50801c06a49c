//! Paths and values as short as they can be while a person still knows them.

use console::truncate_str;
use itertools::Itertools;
use serde_json::Value;

use super::output::clean;
use crate::pod::{PodPath, entries, is_map_field, is_unset, text};

/// `render --diff` shows a longer value whole.
const MAX_VALUE_WIDTH: usize = 60;

/// What is at `path`, without what the path says already.
pub fn value(path: &PodPath, value: &Value) -> String {
    let (list, key) = path.last_entry().unwrap_or_default();
    let whole = match value {
        Value::Object(_) if list == "env" && is_unset(&value["valueFrom"]) => scalar(text(&value["value"])),
        Value::Object(_) if list == "tolerations" => fields(value, |name, _| name == "tolerationSeconds"),
        Value::Object(_) if !key.is_empty() => {
            let is_key = |name: &str, field: &Value| field == key && (name != "name" || !key.starts_with('/'));
            fields(value, |name, field| !is_key(name, field))
        }
        Value::Object(map) if !map.is_empty() => fields(value, |_, _| true),
        Value::String(entry) if entry == key && !is_map_field(list) => String::new(),
        other => flow(other),
    };
    truncate_str(&clean(&whole), MAX_VALUE_WIDTH, "…").into_owned()
}

fn fields(object: &Value, is_shown: impl Fn(&str, &Value) -> bool) -> String {
    let shown = entries(object).filter(|(name, field)| is_shown(name, field));
    shown.map(|(name, field)| format!("{name}: {}", flow(field))).join(", ")
}

fn flow(value: &Value) -> String {
    match value {
        Value::Object(_) => format!("{{{}}}", fields(value, |_, _| true)),
        Value::Array(list) => format!("[{}]", list.iter().map(flow).join(", ")),
        Value::String(text) => scalar(text),
        other => other.to_string(),
    }
}

fn scalar(text: &str) -> String {
    let is_plain = !text.is_empty() && !text.contains(char::is_whitespace);
    if is_plain { text.to_owned() } else { format!("{text:?}") }
}

/// Such as "a, b, and 3 more".
pub fn first_of(names: &[String], most: usize) -> String {
    let more = (names.len() > most).then(|| format!("and {} more", names.len() - most));
    names.iter().take(most).chain(&more).join(", ")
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
            assert_eq!(value(&at.into(), &given), shown, "{at}");
        }
    }
}
