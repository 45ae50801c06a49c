//! Whether a pod or a container fits a fragment of one.

use serde_json::Value;

use crate::merge::glob;
use crate::pod::image::Image;
use crate::pod::{Quantity, drops_false, entries, is_map_field, is_quantity_field, is_stored, is_unset, items};

pub const ANYTHING: &str = "*";

/// A pod with the API server's defaults, and its namespace, which it may not name itself.
pub struct PodToMatch<'a> {
    pod: &'a Value,
    namespace: Value,
}

/// A value's field, and the field that holds that.
#[derive(Clone, Copy)]
struct FieldPosition<'a> {
    parent: &'a str,
    field: &'a str,
}

impl<'a> PodToMatch<'a> {
    pub fn new(pod: &'a Value, namespace: &str) -> Self {
        Self { pod, namespace: namespace.into() }
    }

    pub fn fits(&self, fragment: &Value) -> bool {
        self.parts(fragment).all(|(place, wanted, value)| fits(wanted, value, place))
    }

    /// The first path at which it does not fit.
    pub fn misfit(&self, fragment: &Value) -> Option<String> {
        let mut parts = self.parts(fragment);
        parts.find_map(|(place, wanted, value)| Some(format!("{}{}", place.field, misfit(wanted, value, place)?)))
    }

    fn parts<'f>(&'f self, fragment: &'f Value) -> impl Iterator<Item = (FieldPosition<'f>, &'f Value, &'f Value)> {
        let fields = entries(fragment).flat_map(|(parent, fields)| entries(fields).map(move |field| (parent, field)));
        fields.map(|(parent, (field, wanted))| {
            let value = match (parent.as_str(), field.as_str(), &self.pod[parent][field]) {
                ("metadata", "namespace", _) => &self.namespace,
                ("metadata", "name", name) if is_unset(name) => &self.pod[parent]["generateName"],
                (.., value) => value,
            };
            (FieldPosition { parent, field }, wanted, value)
        })
    }
}

pub fn container_fits(fragment: &Value, container: &Value) -> bool {
    fits(fragment, container, FieldPosition { parent: "spec", field: "containers" })
}

/// The glob of a fragment that names nothing but the namespace.
pub fn only_namespace(fragment: &Value) -> Option<&str> {
    let fields = entries(fragment).flat_map(|(_, fields)| entries(fields));
    if fields.count() == 1 { fragment["metadata"]["namespace"].as_str() } else { None }
}

impl FieldPosition<'_> {
    fn at<'p>(&'p self, field: &'p str) -> FieldPosition<'p> {
        FieldPosition { parent: self.field, field }
    }

    fn is_quantity(self) -> bool {
        is_quantity_field(self.parent) || !is_map_field(self.parent) && is_quantity_field(self.field)
    }

    fn is_image(self) -> bool {
        matches!((self.parent, self.field), ("containers" | "initContainers", "image") | ("image", "reference"))
    }
}

fn fits(wanted: &Value, value: &Value, place: FieldPosition<'_>) -> bool {
    match (wanted, value) {
        _ if !is_stored(place.parent, place.field, value) => wanted == false && drops_false(place.field),
        (Value::String(pattern), _) if pattern == ANYTHING => true,
        (Value::Object(fields), Value::Object(_)) => {
            fields.iter().all(|(name, it)| fits(it, &value[name], place.at(name)))
        }
        (Value::Array(wanted), Value::Array(list)) => {
            wanted.iter().all(|it| list.iter().any(|entry| fits(it, entry, place)))
        }
        _ if place.is_quantity() && Quantity::of(wanted).is_some() => Quantity::of(wanted) == Quantity::of(value),
        (Value::String(pattern), Value::String(text)) => {
            let in_full = || Image::parse(text).is_some_and(|image| glob::fits(pattern, &image.in_full()));
            glob::fits(pattern, text) || place.is_image() && in_full()
        }
        (Value::String(pattern), Value::Number(number)) => glob::fits(pattern, &number.to_string()),
        _ => wanted == value,
    }
}

/// The path below `place`. In a list it goes through the entry that fits the furthest.
fn misfit(wanted: &Value, value: &Value, place: FieldPosition<'_>) -> Option<String> {
    if fits(wanted, value, place) {
        return None;
    }
    let in_a_field = entries(wanted).find_map(|(name, wanted)| {
        let below = misfit(wanted, &value[name], place.at(name))?;
        Some(if is_map_field(place.field) { format!("[{name}]{below}") } else { format!(".{name}{below}") })
    });
    let in_an_entry = || {
        let wanted = items(wanted).iter().find(|it| !items(value).iter().any(|entry| fits(it, entry, place)))?;
        let tried = items(value).iter().chain(items(value).is_empty().then_some(&Value::Null));
        let furthest = tried.filter_map(|entry| misfit(wanted, entry, place)).max_by_key(String::len);
        Some(format!("[*]{}", furthest?))
    };
    Some(in_a_field.or_else(in_an_entry).unwrap_or_default())
}
