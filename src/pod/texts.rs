//! Every text in a part of a manifest, with its place.

use std::fmt::Write;

use serde_json::Value;

use super::{entries, items};

pub struct PlacedText<'p, 'v> {
    /// The fields and map keys that lead to it, without list positions.
    pub trail: &'p [&'v str],
    /// As an error names it, such as `spec.template.spec.tolerations[0].operator`.
    pub path: &'p str,
    pub text: &'v str,
}

/// `path` is that of `value` itself.
pub fn for_each_text<'v>(value: &'v Value, path: &str, mut visit: impl FnMut(PlacedText<'_, 'v>)) {
    walk(value, &mut Vec::new(), &mut path.to_owned(), &mut visit);
}

fn walk<'v>(value: &'v Value, trail: &mut Vec<&'v str>, path: &mut String, visit: &mut impl FnMut(PlacedText<'_, 'v>)) {
    let length = path.len();
    for (name, field) in entries(value) {
        path.extend([".", name]);
        trail.push(name);
        walk(field, trail, path, visit);
        trail.pop();
        path.truncate(length);
    }
    for (index, entry) in items(value).iter().enumerate() {
        // Writing to a string cannot fail.
        _ = write!(path, "[{index}]");
        walk(entry, trail, path, visit);
        path.truncate(length);
    }
    if let Value::String(text) = value {
        visit(PlacedText { trail, path, text });
    }
}
