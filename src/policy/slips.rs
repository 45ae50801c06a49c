//! What is valid in a template, and is probably not what its author meant.

use std::collections::HashSet;

use serde_json::Value;

use crate::api::FieldProblem;
use crate::merge::{env_references, names_referred_to};
use crate::pod::texts::{PlacedText, for_each_text};
use crate::pod::{ContainerList, is_reserved, is_unset, items, name_of};

/// Container entries that would reach no container, and references that nothing would expand. `declared` are the names
/// of the policy's variables.
pub fn in_pod_spec(spec: &Value, declared: &[&str], path: &str) -> Vec<FieldProblem> {
    let variables = ContainerList::all_in(spec).flat_map(|entry| items(&entry["env"])).map(name_of);
    let known = HashSet::<_>::from_iter(variables.chain(declared.iter().copied()));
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
                for name in env_references(&variable["value"]).filter(|name| !known.contains(name)) {
                    let Some(meant) = near_miss(name, known.iter().copied()) else { continue };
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
