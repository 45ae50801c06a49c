//! The rules for `variables`, and for where they are used.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::api::poddefaults::EVERY_EPHEMERAL;
use crate::api::tailoring::{Variable, VariableSource};
use crate::api::{FieldProblem, PodDefaultsSpec, names};
use crate::pod::{EPHEMERAL, entries, is_reserved, items, name_of};
use crate::policy::variables::{Slot, references};

pub fn problems(spec: &PodDefaultsSpec) -> Vec<FieldProblem> {
    let mut uses = VariableUses { variables: &spec.variables, used: HashSet::new(), problems: Vec::new() };
    let whole = if spec.variables.is_empty() { Value::Null } else { json!(spec) };
    for (field, part) in entries(&whole).filter(|(field, _)| *field != "variables") {
        // No place outside the two templates has a slot.
        let mut trail = Vec::from_iter((!matches!(field.as_str(), "template" | "override")).then_some(field.as_str()));
        uses.walk(part, &mut trail, &format!("spec.{field}"), "");
    }
    let VariableUses { used, mut problems, .. } = uses;
    for (index, variable) in spec.variables.iter().enumerate() {
        let name = &variable.name;
        let path = format!("spec.variables[{index}]");
        let is_a_name = name.starts_with(|it: char| !it.is_ascii_digit())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        let fault = if !is_a_name {
            Some(format!("{name:?} is not a variable's name; use letters, digits and '_', with no digit first"))
        } else if spec.variables[..index].iter().any(|earlier| earlier.name == *name) {
            Some(format!("{name} is declared twice; list both sources in one from"))
        } else if variable.from.is_empty() && variable.default.is_none() {
            Some(format!("{name} can never have a value; give it a from or a default"))
        } else {
            (!used.contains(name.as_str()))
                .then(|| format!("nothing uses it; write $({name}) in template or override, or remove it"))
        };
        problems.extend(fault.map(|message| FieldProblem::new(&path, message)));
        let sources = variable.from.iter().enumerate();
        problems.extend(
            sources.filter_map(|(at, it)| Some(FieldProblem::new(format!("{path}.from[{at}]"), source_fault(it)?))),
        );
    }
    problems
}

fn source_fault(source: &VariableSource) -> Option<String> {
    let source = json!(source);
    let [(kind, key)] = Vec::from_iter(entries(&source))[..] else {
        return Some("a source has exactly one field, such as podLabel; start each with \"- \"".into());
    };
    let is_key = if kind.ends_with("Annotation") { names::is_annotation_key } else { names::is_label_key };
    (!key.as_str().is_some_and(is_key)).then(|| format!("{key} is not a valid key; {}", names::LABEL_KEY_RULE))
}

struct VariableUses<'a> {
    variables: &'a [Variable],
    used: HashSet<&'a str>,
    problems: Vec<FieldProblem>,
}

impl VariableUses<'_> {
    /// `container` is the name of the entry that holds the value.
    fn walk<'v>(&mut self, value: &'v Value, trail: &mut Vec<&'v str>, path: &str, container: &str) {
        for (name, field) in entries(value) {
            let path = format!("{path}.{name}");
            self.check(name, None, &[], &path, container);
            trail.push(name);
            self.walk(field, trail, &path, container);
            trail.pop();
        }
        for (index, entry) in items(value).iter().enumerate() {
            let is_container = matches!(trail[..], ["spec", "containers" | "initContainers" | EPHEMERAL]);
            self.walk(entry, trail, &format!("{path}[{index}]"), if is_container { name_of(entry) } else { container });
        }
        if let Some(text) = value.as_str() {
            let adds = !is_reserved(container) && container != EVERY_EPHEMERAL;
            self.check(text, Slot::at(trail).filter(|slot| *slot != Slot::Image || adds), trail, path, container);
        }
    }

    fn check(&mut self, text: &str, slot: Option<Slot<'_>>, trail: &[&str], path: &str, container: &str) {
        let mut reported = false;
        for (_, Variable { name, from, .. }) in references(text, self.variables) {
            self.used.insert(name);
            let message = match (slot, trail) {
                (None, [.., "command" | "args"]) => format!(
                    "$({name}) cannot stand in a command line; pass it through env, under another name, and use that one here"
                ),
                (None, _) => {
                    format!("$({name}) cannot stand here; use it in a value, an amount or the name of an object")
                }
                _ if (container.is_empty() || slot == Some(Slot::Image))
                    && from.iter().any(VariableSource::reads_a_container) =>
                {
                    format!("$({name}) reads a container, and there is none here; use it within a container's entry")
                }
                _ => continue,
            };
            self.problems.extend((!std::mem::replace(&mut reported, true)).then(|| FieldProblem::new(path, message)));
        }
    }
}
