//! Which fields an API server accepted and then left out, as it does when their feature gate is off.
//!
//! Values are left aside, and so are list positions, because the server rewrites quantities and others may add entries.

use std::collections::BTreeMap;

use serde_json::Value;

/// The fields behind a feature gate whose `false` or `0` says something. The API omits most other zero values.
const MEANINGFUL_ZERO: [&str; 4] = ["hostUsers", "mode", "user", "defaultUser"];

/// The fields that are set, by their paths, such as `containers.lifecycle.preStop`.
pub struct Fields {
    /// With the length of each path's parent. A key can hold dots, so the path does not tell it.
    paths: BTreeMap<String, usize>,
    counts_empty_objects: bool,
}

impl Fields {
    pub fn of(value: &Value) -> Self {
        Self::collected(value, false)
    }

    /// With the empty objects too, such as an `emptyDir` that has lost its only field.
    fn of_stored(value: &Value) -> Self {
        Self::collected(value, true)
    }

    fn collected(value: &Value, counts_empty_objects: bool) -> Self {
        let mut fields = Self { paths: BTreeMap::new(), counts_empty_objects };
        fields.collect(value, "");
        fields
    }

    pub fn into_paths(self) -> impl Iterator<Item = String> {
        self.paths.into_keys()
    }

    /// Returns whether anything in `value` is set.
    fn collect(&mut self, value: &Value, path: &str) -> bool {
        match value {
            Value::Object(object) => object.iter().fold(self.counts_empty_objects, |any, (name, child)| {
                let child_path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                let is_meaningful =
                    MEANINGFUL_ZERO.contains(&name.as_str()) && (child.is_boolean() || child.is_number());
                let is_set = self.collect(child, &child_path) || is_meaningful;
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
    let stored = Fields::of_stored(stored).paths;
    let is_kept = |path: &str| path.is_empty() || stored.contains_key(path);
    let sent = Fields::of(sent).paths.into_iter();
    sent.filter(|(path, parent)| !is_kept(path) && is_kept(&path[..*parent])).map(|(path, _)| path).collect()
}
