//! What is valid in a template, and is probably not what its author meant.

use std::collections::HashSet;

use serde_json::Value;

use crate::api::FieldProblem;
use crate::merge::{env_references, glob, names_referred_to};
use crate::pod::enumerations::allowed_values;
use crate::pod::texts::{PlacedText, for_each_text};
use crate::pod::{ContainerList, is_reserved, is_unset, items, name_of};

/// Container entries that would reach no container, and references that nothing would expand. `declared` are the names
/// of the policy's variables.
pub fn in_pod_spec(spec: &Value, declared: &[&str], path: &str) -> Vec<FieldProblem> {
    let variables = ContainerList::all_in(spec).flat_map(|entry| items(&entry["env"])).map(name_of);
    let entries = HashSet::<_>::from_iter(variables);
    let mut slips = Vec::new();
    for list in ContainerList::BOTH {
        for (index, entry) in items(&spec[list.field]).iter().enumerate() {
            let path = format!("{path}.{}[{index}]", list.field);
            let name = name_of(entry);
            let meant = near_miss(name, [list.every, list.main, ContainerList::PLAIN.every, ContainerList::PLAIN.main]);
            if let Some(meant) = meant.filter(|_| is_unset(&entry["image"]) && !is_reserved(name)) {
                let meant = if list.reserves(meant) { meant.to_owned() } else { format!("{meant}-init") };
                let message = format!("this entry reaches only a container called {name:?}; did you mean {meant:?}?");
                slips.push(FieldProblem::new(format!("{path}.name"), message));
            }
            for (index, variable) in items(&entry["env"]).iter().enumerate() {
                for name in env_references(&variable["value"])
                    .filter(|name| !entries.contains(name) && !declared.contains(name))
                {
                    let of_entries =
                        || near_miss(name, entries.iter().copied().filter(|entry| is_a_mistyped_entry(name, entry)));
                    let Some(meant) = near_miss(name, declared.iter().copied()).or_else(of_entries) else { continue };
                    let message = format!(
                        "$({name}) stays as it is unless the container has that variable; did you mean $({meant})?"
                    );
                    slips.push(FieldProblem::new(format!("{path}.env[{index}].value"), message));
                }
            }
        }
    }
    slips
}

/// A container's own variables often resemble a policy's, as `DB_PORT` does `DB_POOL`, or `NO_PROXY` does `no_proxy`.
fn is_a_mistyped_entry(name: &str, entry: &str) -> bool {
    strsim::osa_distance(name, entry) == 1 && !matches!(&*name.to_ascii_uppercase(), "HTTP_PROXY" | "HTTPS_PROXY")
}

/// What no pod will ever fit.
pub fn in_fragment(fragment: &Value, path: &str) -> Vec<FieldProblem> {
    let mut slips = Vec::new();
    for_each_text(&fragment["spec"], &format!("{path}.spec"), |PlacedText { trail, path, text }| {
        let (parent, field) = match trail {
            [.., parent, field] => (*parent, *field),
            _ => ("spec", trail.first().copied().unwrap_or_default()),
        };
        if field == "name" && ContainerList::BOTH.iter().any(|list| (list.field, list.every) == (parent, text)) {
            slips.push(FieldProblem::new(
                path,
                format!("in a fragment, {text:?} fits only a container of that name; leave the name out to mean any"),
            ));
        } else if let Some(allowed) = allowed_values(parent, field)
            .filter(|allowed| !text.is_empty() && !allowed.iter().any(|it| glob::fits(text, it)))
        {
            slips.push(FieldProblem::new(path, format!("no pod has {text:?} here; use one of {}", allowed.join(", "))));
        }
    });
    slips
}

/// An entry of `remove` whose container is a near miss of a reserved name.
pub fn in_removal(removal: &str, path: &str) -> Option<FieldProblem> {
    let (field, rest) = removal.split_once('[')?;
    let name = rest.split_once(']')?.0;
    let list = ContainerList::BOTH.into_iter().find(|list| list.field == field)?;
    let meant = near_miss(name, [list.every, list.main]).filter(|_| !is_reserved(name) && !glob::is_glob(name))?;
    Some(FieldProblem::new(path, format!("this reaches only a container called {name:?}; did you mean {meant:?}?")))
}

pub fn in_annotations(annotations: &Value, declared: &[&str], path: &str) -> Vec<FieldProblem> {
    let mut slips = Vec::new();
    for_each_text(annotations, path, |PlacedText { path, text, .. }| {
        let Some(name) = names_referred_to(text).find(|name| !declared.contains(name)) else { return };
        let advice = near_miss(name, declared.iter().copied())
            .map_or("declare it in spec.variables".to_owned(), |meant| format!("did you mean $({meant})?"));
        slips.push(FieldProblem::new(
            path,
            format!("$({name}) is not declared, so the annotation gets it as text; {advice}"),
        ));
    });
    slips
}

/// Any name is valid here, so this is stricter than the search for a misspelt field: `vault-init` is no `default-init`.
fn near_miss<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_ascii_lowercase();
    let near = names.into_iter().filter(|name| name.len().abs_diff(typed.len()) <= 2).filter_map(|name| {
        let distance = strsim::osa_distance(&typed, &name.to_ascii_lowercase());
        (distance <= (name.len() / 3).min(2)).then_some((distance, name))
    });
    near.min().map(|(_, name)| name)
}
