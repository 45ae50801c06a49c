//! Whether a pod or a container fits a fragment of one.

use itertools::Itertools;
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

/// Where a pod does not fit a fragment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misfit {
    /// In the pod, with `[*]` for a list's entry.
    pub path: String,
    /// In the fragment, with a leading dot.
    pub written_path: String,
    pub wanted: Value,
    /// Null if the pod has nothing there.
    pub found: Value,
}

impl Misfit {
    fn below(self, step: &str, written_step: &str) -> Self {
        Self {
            path: format!("{step}{}", self.path),
            written_path: format!("{written_step}{}", self.written_path),
            ..self
        }
    }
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

    /// The first place at which it does not fit.
    pub fn misfit(&self, fragment: &Value) -> Option<Misfit> {
        self.parts(fragment).find_map(|(place, wanted, value)| {
            Some(misfit(wanted, value, place)?.below(place.field, &format!(".{}.{}", place.parent, place.field)))
        })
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

/// The glob of a fragment that asks for nothing but the namespace.
pub fn only_namespace(fragment: &Value) -> Option<&str> {
    let fields = entries(fragment).flat_map(|(_, fields)| entries(fields));
    if fields.filter(|(field, value)| *field != "name" || **value != ANYTHING).count() == 1 {
        fragment["metadata"]["namespace"].as_str()
    } else {
        None
    }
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

/// The place below `place`. In a list it goes through the entry of the same name, or else the one that fits the furthest.
fn misfit(wanted: &Value, value: &Value, place: FieldPosition<'_>) -> Option<Misfit> {
    if fits(wanted, value, place) {
        return None;
    }
    let in_a_field = entries(wanted).find_map(|(name, wanted)| {
        let step = if is_map_field(place.field) { format!("[{name}]") } else { format!(".{name}") };
        Some(misfit(wanted, &value[name], place.at(name))?.below(&step, &step))
    });
    let in_an_entry = || {
        let list = items(value);
        let (index, wanted) =
            items(wanted).iter().find_position(|it| !list.iter().any(|entry| fits(it, entry, place)))?;
        let has_its_name =
            |entry: &&Value| wanted["name"].is_null() || fits(&wanted["name"], &entry["name"], place.at("name"));
        let furthest = list
            .iter()
            .filter(has_its_name)
            .filter_map(|entry| misfit(wanted, entry, place))
            .max_by_key(|it| it.path.len());
        let of_its_name = || {
            let names = Value::from_iter(list.iter().filter_map(|entry| entry.get("name").cloned()));
            let misfit = misfit(wanted.get("name")?, &Value::Null, place.at("name"))?;
            Some(Misfit { found: names, ..misfit }.below(".name", ".name"))
        };
        Some(
            furthest
                .or_else(of_its_name)
                .or_else(|| misfit(wanted, &Value::Null, place))?
                .below("[*]", &format!("[{index}]")),
        )
    };
    let here =
        || Misfit { path: String::new(), written_path: String::new(), wanted: wanted.clone(), found: value.clone() };
    Some(in_a_field.or_else(in_an_entry).unwrap_or_else(here))
}
