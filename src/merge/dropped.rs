//! Which fields an API server accepted and then left out, as it does when their feature gate is off.
//!
//! Values are left aside, and so are list positions, because the server rewrites quantities and others may add entries.

use std::collections::BTreeMap;

use serde_json::Value;

/// The one switch behind a feature gate whose `false` says something. The API omits most other zero values.
const MEANINGFUL_FALSE: &str = "hostUsers";

/// The fields that are set, by their paths, such as `containers.lifecycle.preStop`.
pub struct Fields {
    /// With the length of each path's parent. A key can hold dots, so the path does not tell it.
    paths: BTreeMap<String, usize>,
}

impl Fields {
    pub fn of(value: &Value) -> Self {
        let mut fields = Self { paths: BTreeMap::new() };
        fields.collect(value, "");
        fields
    }

    pub fn into_paths(self) -> impl Iterator<Item = String> {
        self.paths.into_keys()
    }

    /// Returns whether anything in `value` is set.
    fn collect(&mut self, value: &Value, path: &str) -> bool {
        match value {
            Value::Object(object) => object.iter().fold(false, |any, (name, child)| {
                let child_path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                let is_set = self.collect(child, &child_path) || name == MEANINGFUL_FALSE && child.is_boolean();
                if is_set {
                    self.paths.insert(child_path, path.len());
                }
                any | is_set
            }),
            Value::Array(entries) => entries.iter().fold(false, |any, entry| any | self.collect(entry, path)),
            Value::Bool(is_set) => *is_set,
            Value::Number(number) => number.as_i64() != Some(0),
            Value::String(text) => !text.is_empty(),
            Value::Null => false,
        }
    }
}

/// The outermost fields of `sent` that `stored` lacks.
pub fn dropped_fields(sent: &Value, stored: &Value) -> Vec<String> {
    let stored = Fields::of(stored).paths;
    let is_kept = |path: &str| path.is_empty() || stored.contains_key(path);
    let sent = Fields::of(sent).paths.into_iter();
    sent.filter(|(path, parent)| !is_kept(path) && is_kept(&path[..*parent])).map(|(path, _)| path).collect()
}
