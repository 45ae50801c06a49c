//! Reading and editing raw JSON of any shape without panicking.

use serde_json::{Map, Value};

use super::JsonSize;

pub type Object = Map<String, Value>;

/// `null`, or an empty string, list or object. `false` and `0` are values.
pub fn is_unset(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(list) => list.is_empty(),
        Value::Object(object) => object.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Whether nothing is set at any depth, as in the `{"resources": {}}` that Go programs write.
pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(is_blank),
        Value::Array(entries) => entries.iter().all(is_blank),
        _ => is_unset(value),
    }
}

/// Sets a field of an object that may not exist yet, unless the value is unset or `object` has another type.
pub fn set_field(object: &mut Value, field: &str, value: Value) {
    if !is_unset(&value) && (object.is_object() || object.is_null()) {
        object[field] = value;
    }
}

/// A list's entries; none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string's text; empty for anything else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn name_of(entry: &Value) -> &str {
    text(&entry["name"])
}

pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn has(object: &Object, field: &str) -> bool {
    object.get(field).is_some_and(|value| !is_unset(value))
}

/// Roughly the bytes of memory that a copy takes.
pub fn footprint(value: &Value) -> usize {
    JsonSize::of(value).in_memory()
}

/// The start of a text that its author could make as long as they like.
pub fn abridged(text: &str, most_bytes: usize) -> String {
    let kept = &text[..text.floor_char_boundary(most_bytes)];
    [kept, if kept.len() < text.len() { "…" } else { "" }].concat()
}

/// Whether `own` says all that `template` does. It may say more, as the API server fills in defaults.
pub fn covers(own: &Value, template: &Value) -> bool {
    match (own, template) {
        (Value::Object(_), Value::Object(fields)) => fields.iter().all(|(name, value)| covers(&own[name], value)),
        (Value::Array(own), Value::Array(template)) => {
            own.len() == template.len() && own.iter().zip(template).all(|(own, template)| covers(own, template))
        }
        (Value::Null, _) => !template.is_object() && is_unset(template) || template == false,
        _ => own == template,
    }
}

/// Edits a field that may be absent, and leaves it absent unless it was given a value.
pub fn edit_field(object: &mut Object, field: &str, edit: impl FnOnce(&mut Value)) {
    if let Some(slot) = object.get_mut(field) {
        return edit(slot);
    }
    let mut slot = Value::Null;
    edit(&mut slot);
    if !slot.is_null() {
        object.insert(field.to_owned(), slot);
    }
}

/// Edits an object that may be unset, and leaves no empty one behind. A value of another type is left alone.
pub fn edit_object(slot: &mut Value, edit: impl FnOnce(&mut Object)) {
    if let Value::Object(object) = slot {
        edit(object);
    } else if is_unset(slot) {
        let mut object = Object::new();
        edit(&mut object);
        if !object.is_empty() {
            *slot = Value::Object(object);
        }
    }
}

/// [`edit_object`], for a list.
pub fn edit_list(slot: &mut Value, edit: impl FnOnce(&mut Vec<Value>)) {
    if let Value::Array(list) = slot {
        edit(list);
    } else if is_unset(slot) {
        let mut list = Vec::new();
        edit(&mut list);
        if !list.is_empty() {
            *slot = Value::Array(list);
        }
    }
}
