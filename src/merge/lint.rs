//! Faults that make a template impossible to merge as its author meant, for policies and overlays alike.

use std::collections::HashMap;

use serde_json::Value;

use super::fields::has_handler;
use super::volumes;
use crate::api::poddefaults::{RESERVED_CANNOT_ADD, WRONG_LIST};
use crate::api::selector::label_problems;
use crate::api::{FieldProblem, PodMetadata, names, nearest};
use crate::pod::enumerations::allowed_values;
use crate::pod::texts::{PlacedText, for_each_text};
use crate::pod::{
    ContainerList, Identity, PROBES, Quantity, abridged, entries, identity_of, is_map_field, is_quantity_field,
    is_reserved, is_unset, items, name_of,
};

/// The path of a policy's overriding pod spec.
pub const OVERRIDE: &str = "spec.override.spec";

/// Containers without a name of their own, misused reserved names, repeated list entries, malformed quantities, and
/// values outside an enumeration.
pub fn pod_spec(spec: &Value, path: &str) -> Vec<FieldProblem> {
    let mut problems = Vec::new();
    let mut seen: HashMap<&str, String> = HashMap::new();
    for list in ContainerList::BOTH {
        for (index, entry) in items(&spec[list.field]).iter().enumerate() {
            let path = format!("{path}.{}[{index}]", list.field);
            let earlier = seen.insert(name_of(entry), format!("{}[{index}]", list.field));
            problems.extend(name_fault(entry, list, earlier).map(|message| FieldProblem::new(&path, message)));
            walk(entry, "container", &path, &mut problems);
        }
    }
    walk(spec, "spec", path, &mut problems);
    problems.extend(unknown_words(spec, "spec", path));
    problems
}

/// Repeated list entries and malformed quantities.
pub fn container(container: &Value, path: &str) -> Vec<FieldProblem> {
    let mut problems = Vec::new();
    walk(container, "container", path, &mut problems);
    problems.extend(unknown_words(container, "container", path));
    problems
}

/// Malformed quantities.
pub fn resources(resources: &Value, path: &str) -> Vec<FieldProblem> {
    let mut problems = Vec::new();
    walk(resources, "resources", path, &mut problems);
    problems
}

/// Labels and annotation keys that Kubernetes would refuse.
pub fn metadata(metadata: &PodMetadata, path: &str) -> Vec<FieldProblem> {
    let mut problems = label_problems(&metadata.labels, &format!("{path}.labels"));
    for key in metadata.annotations.keys().filter(|key| !names::is_annotation_key(key)) {
        let message = format!("{key:?} is not a valid annotation key; {}", names::LABEL_KEY_RULE);
        problems.push(FieldProblem::new(format!("{path}.annotations"), message));
    }
    problems
}

/// Probes that say how often to check, but not what.
pub fn probes_without_handler(container: &Value, path: &str) -> Vec<FieldProblem> {
    let faulty = PROBES.iter().filter(|probe| !is_unset(&container[probe]) && !has_handler(&container[probe]));
    let message = "the probe has no handler; add exec, httpGet, tcpSocket or grpc";
    faulty.map(|probe| FieldProblem::new(format!("{path}.{probe}"), message)).collect()
}

/// What a template can hold to no effect: a `null`, the image of an entry with a reserved name, and in [`OVERRIDE`] an
/// empty field.
pub fn ignored(spec: &Value, path: &str) -> Vec<FieldProblem> {
    let emptied = |owner: &Value, at: &str| if path == OVERRIDE { empty_fields(owner, at) } else { Vec::new() };
    let mut problems = [ignored_nulls(spec, path), emptied(spec, path)].concat();
    for list in ContainerList::BOTH {
        for (index, entry) in items(&spec[list.field]).iter().enumerate() {
            problems.extend(emptied(entry, &format!("{path}.{}[{index}]", list.field)));
            if list.reserves(name_of(entry)) && !is_unset(&entry["image"]) {
                let message = format!(
                    "ignored, since {:?} neither adds a container nor changes an image; to add one, use another name",
                    name_of(entry)
                );
                problems.push(FieldProblem::new(format!("{path}.{}[{index}].image", list.field), message));
            }
        }
    }
    problems
}

/// The values that are outside their field's enumeration. `object` is called `name`.
fn unknown_words(object: &Value, name: &str, path: &str) -> Vec<FieldProblem> {
    let mut problems = Vec::new();
    for_each_text(object, path, |PlacedText { trail, path, text }| {
        let allowed = match trail {
            [.., parent, field] => allowed_values(parent, field),
            [field] => allowed_values(name, field),
            [] => None,
        };
        let Some(allowed) = allowed.filter(|allowed| !text.is_empty() && !allowed.contains(&text)) else { return };
        let advice = match nearest(text, allowed.iter().copied()) {
            Some(meant) => format!("did you mean {meant:?}?"),
            None => format!("use one of {}", allowed.join(", ")),
        };
        problems.push(FieldProblem::new(path, format!("{:?} is not allowed; {advice}", abridged(text, 64))));
    });
    problems
}

fn empty_fields(owner: &Value, path: &str) -> Vec<FieldProblem> {
    let may_be_empty = |field: &str| ContainerList::BOTH.iter().any(|list| list.field == field);
    let empty = entries(owner).filter(|(field, value)| is_unset(value) && !value.is_null() && !may_be_empty(field));
    let message = "ignored, since empty means unset; to clear a field, list it in spec.remove";
    empty.map(|(field, _)| FieldProblem::new(format!("{path}.{field}"), message)).collect()
}

/// The fields that are `null`, which removes a field in a patch but not here.
fn ignored_nulls(value: &Value, path: &str) -> Vec<FieldProblem> {
    let fields = entries(value).flat_map(|(field, value)| match (value, format!("{path}.{field}")) {
        (Value::Null, path) => vec![FieldProblem::new(path, "ignored, since null means unset and removes nothing")],
        (value, path) => ignored_nulls(value, &path),
    });
    let listed = items(value).iter().enumerate();
    fields.chain(listed.flat_map(|(index, entry)| ignored_nulls(entry, &format!("{path}[{index}]")))).collect()
}

fn name_fault(entry: &Value, list: ContainerList, earlier: Option<String>) -> Option<String> {
    let name = name_of(entry);
    let runs_something = !is_unset(&entry["command"]) || !is_unset(&entry["args"]);
    Some(if name.is_empty() {
        format!("the container has no name; give it one, or call it {:?} to reach every container", list.every)
    } else if !names::is_dns_label(name) {
        format!("{name:?} is not a valid container name; {}", names::DNS_LABEL_RULE)
    } else if is_reserved(name) && !list.reserves(name) {
        WRONG_LIST.to_owned()
    } else if is_reserved(name) && !is_unset(&entry["image"]) && runs_something {
        RESERVED_CANNOT_ADD.to_owned()
    } else {
        format!("the name {name:?} is also used by {}; join the two entries, or rename one", earlier?)
    })
}

fn walk(object: &Value, parent: &str, path: &str, problems: &mut Vec<FieldProblem>) {
    for (field, value) in entries(object).filter(|(_, value)| !is_unset(value)) {
        let path = format!("{path}.{field}");
        match (parent, field.as_str()) {
            ("spec", "containers" | "initContainers") => {}
            // The keys of these maps are the user's, and may look like fields.
            (_, field)
                if value.is_object() && (is_map_field(field) || field == "options") && !is_quantity_field(field) => {}
            (_, "sizeLimit" | "divisor") => problems.extend(quantity_fault(value, path)),
            (_, field) if is_quantity_field(field) => {
                problems.extend(
                    entries(value).filter_map(|(name, amount)| quantity_fault(amount, format!("{path}.{name}"))),
                );
            }
            (_, field) => {
                if let Some(identity) = identity_of(parent, field) {
                    identity_faults(items(value), identity, &path, problems);
                }
                walk(value, field, &path, problems);
                for (index, entry) in items(value).iter().enumerate() {
                    walk(entry, "", &format!("{path}[{index}]"), problems);
                }
            }
        }
    }
}

fn quantity_fault(amount: &Value, path: String) -> Option<FieldProblem> {
    let is_valid = amount.is_null() || Quantity::of(amount).is_some_and(|quantity| !quantity.is_negative());
    let message = || format!("{amount} is not a quantity; write it like 500m, 2, 128Mi or 1G");
    (!is_valid).then(|| FieldProblem::new(path, message()))
}

fn identity_faults(list: &[Value], identity: Identity, path: &str, problems: &mut Vec<FieldProblem>) {
    // An exact repeat loses nothing.
    if identity == Identity::WholeEntry {
        return;
    }
    let mut seen = HashMap::new();
    for (index, entry) in list.iter().enumerate() {
        // A policy can have a volume named `*` for each kind of source.
        let key =
            match volumes::sources(entry).next().filter(|_| path.ends_with(".volumes") && volumes::is_for_every(entry))
            {
                Some((kind, _)) => format!("* with {kind}").into(),
                None => identity.key(entry),
            };
        let message = match identity.required_field().filter(|field| is_unset(&entry[field])) {
            Some(field) => format!("the entry has no {field}; give it one"),
            None => match seen.insert(key.clone(), index) {
                Some(earlier) => format!("{key:?} is also entry {earlier} of this list; keep one of them"),
                None => continue,
            },
        };
        problems.push(FieldProblem::new(format!("{path}[{index}]"), message));
    }
}
