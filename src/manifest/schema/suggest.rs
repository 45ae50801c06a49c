//! Guesses what a mistaken name or value was meant to be.

use itertools::Itertools;
use serde_json::Value;

use crate::api::nearest;
use crate::manifest::scalar::{self, Typing};
use crate::manifest::tree::{NodeContent, YamlNode};

const MAX_CHOICES: usize = 6;

/// The field that `key` is a slip of, or its path when it only stands one level too high.
pub(super) fn field(key: &str, schema: &Value) -> Option<String> {
    let fields = schema["properties"].as_object()?;
    let near = nearest(key, fields.keys().map(String::as_str));
    let misplaced = || fields.iter().find(|(_, field)| field["properties"].get(key).is_some());
    match near {
        Some(name) if name.eq_ignore_ascii_case(key) => Some(name.to_owned()),
        _ => misplaced().map(|(parent, _)| format!("{parent}.{key}")).or(near.map(str::to_owned)),
    }
}

pub(super) fn choices(schema: &Value) -> String {
    match schema["properties"].as_object().filter(|fields| (1..=MAX_CHOICES).contains(&fields.len())) {
        Some(fields) => format!("; the fields here are {}", fields.keys().join(", ")),
        None => "; remove it".to_owned(),
    }
}

/// How to mend a value of the wrong type, where the slip is a common one.
pub(super) fn repair(node: &YamlNode, schema: &Value) -> &'static str {
    let unquoted = node.as_str().and_then(|text| scalar::resolve(text, Typing::ByLook).ok().flatten());
    match (schema["type"].as_str(), &node.content, unquoted) {
        _ if node.is_null() => "; remove the empty entry",
        (Some("integer"), _, Some(Value::Number(_))) | (Some("boolean"), _, Some(Value::Bool(_))) => {
            "; remove the quotes"
        }
        (Some("array"), ..) => "; start each entry with \"- \"",
        (Some("object"), NodeContent::List(_), _) => "; write \"key: value\" lines, with no \"- \"",
        (Some("object"), NodeContent::String(text), _) if text.contains([':', '=']) => {
            "; write \"key: value\", with a space"
        }
        (Some("string"), NodeContent::Map(_), _) => "; quote text that holds \": \" or starts with {",
        _ => "",
    }
}
