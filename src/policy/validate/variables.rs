//! The rules for `variables`, and for where they are used.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::api::poddefaults::EVERY_EPHEMERAL;
use crate::api::tailoring::{MOST_ENTRIES, MOST_PERCENT, Variable, VariableSource};
use crate::api::{FieldProblem, PodDefaultsSpec, names};
use crate::merge::glob;
use crate::pod::{
    ContainerList, EPHEMERAL, Quantity, adds_a_container, entries, is_reserved, is_unset, items, name_of, text,
};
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
            (!used.contains(name.as_str()) && variable.matches.is_none())
                .then(|| format!("nothing uses it; write $({name}) in template or override, or remove it"))
        };
        problems.extend(fault.map(|message| FieldProblem::new(&path, message)));
        let options = condition_faults(variable).into_iter().chain(amount_faults(variable, spec));
        problems.extend(options.map(|(field, message)| FieldProblem::new(format!("{path}.{field}"), message)));
        let sources = variable.from.iter().enumerate();
        problems.extend(
            sources.filter_map(|(at, it)| Some(FieldProblem::new(format!("{path}.from[{at}]"), source_fault(it)?))),
        );
    }
    problems
}

/// Each with its field.
fn condition_faults(variable: &Variable) -> Vec<(String, String)> {
    let Some(patterns) = &variable.matches else { return Vec::new() };
    let of_the_list = if variable.from.iter().any(VariableSource::reads_a_container) {
        Some("it decides for the whole pod, so no source can read a container; use matchContainers for that".to_owned())
    } else if patterns.is_empty() {
        Some("the list is empty, so no pod would get the policy; add a value, or remove the list".to_owned())
    } else {
        (patterns.len() > MOST_ENTRIES).then(|| format!("it may have {MOST_ENTRIES} entries; join some with * or ?"))
    };
    let of_patterns =
        patterns.iter().enumerate().filter_map(|(index, it)| Some((format!("matches[{index}]"), glob::problem(it)?)));
    of_the_list.map(|message| ("matches".to_owned(), message)).into_iter().chain(of_patterns).collect()
}

/// Those of `percent`, `min`, `max` and `format`, each with its field.
fn amount_faults(variable: &Variable, spec: &PodDefaultsSpec) -> Vec<(String, String)> {
    let Variable { from, percent, min, max, format, .. } = variable;
    let given =
        [("percent", percent.is_some()), ("min", min.is_some()), ("max", max.is_some()), ("format", format.is_some())];
    let Some((first, _)) = given.into_iter().find(|(_, is_given)| *is_given) else { return Vec::new() };
    if from.is_empty() || from.iter().any(|source| source.amount().is_none()) {
        let message = "it works on a container's amount; let every source be a containerRequest or a containerLimit, or remove it";
        return vec![(first.into(), message.into())];
    }
    let mut faults = Vec::new();
    if let Some(percent) = percent.filter(|percent| !(1..=MOST_PERCENT).contains(percent)) {
        faults.push(("percent".into(), format!("{percent} is out of range; use 1 to {MOST_PERCENT}")));
    }
    if percent.is_some()
        && let Some((side, resource)) =
            from.iter().filter_map(VariableSource::amount).find(|it| writes(spec, variable, *it))
    {
        let advice = "each further run would take a share of that; read the other of request and limit, or move one to another policy";
        faults.push(("percent".into(), format!("the policy also sets {side}.{resource}, and {advice}")));
    }
    let [least, most] = [("min", min), ("max", max)].map(|(field, bound)| {
        let bound = bound.as_ref()?;
        let amount = Quantity::of(bound).filter(|amount| !amount.is_negative());
        faults.extend(
            amount
                .is_none()
                .then(|| (field.into(), format!("{bound} is not a quantity; write it like 500m, 2 or 128Mi"))),
        );
        amount
    });
    if let Some((least, most)) = least.zip(most).filter(|(least, most)| least > most) {
        faults.push(("min".into(), format!("{least} is above the max of {most}; lower it, or raise that")));
    }
    faults
}

/// Whether the policy sets this amount. A container that it adds has its own amounts from the start.
fn writes(spec: &PodDefaultsSpec, variable: &Variable, (side, resource): (&str, &str)) -> bool {
    let mut entries = [&spec.template, &spec.r#override].into_iter().flat_map(|part| ContainerList::all_in(&part.spec));
    entries.any(|entry| {
        let amount = &entry["resources"][side][resource];
        !is_unset(amount)
            && (!adds_a_container(entry) || !references(text(amount), std::slice::from_ref(variable)).is_empty())
    })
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
                    format!(
                        "$({name}) cannot stand here; use it in the value of a label, annotation or env entry, in a request or limit, or in the name of a Secret, ConfigMap or claim"
                    )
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
