//! The record of a PriorityClass.

use std::sync::Arc;

use serde_json::Value;

use crate::pod::name_of;

#[derive(Debug, PartialEq, Eq)]
pub struct PriorityClass {
    name: String,
    value: i64,
    is_default: bool,
}

impl PriorityClass {
    pub fn read(class: &Value) -> Self {
        let name = name_of(&class["metadata"]).to_owned();
        let value = class["value"].as_i64().unwrap_or_default();
        Self { name, value, is_default: class["globalDefault"] == true }
    }

    /// The class that the API server gives a pod which names none: of several global defaults, the lowest.
    pub fn default_among(classes: &[Arc<Self>]) -> Option<&str> {
        classes.iter().filter(|class| class.is_default).min_by_key(|class| class.value).map(|class| &*class.name)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn lowest_of_several_defaults_is_the_default() {
        let classes = [("a", 9, true), ("b", 5, true), ("c", 1, false)].map(|(name, value, is_default)| {
            Arc::new(PriorityClass::read(
                &json!({"metadata": {"name": name}, "value": value, "globalDefault": is_default}),
            ))
        });
        assert_eq!(PriorityClass::default_among(&classes), Some("b"));
        assert_eq!(PriorityClass::default_among(&classes[2..]), None);
    }
}
