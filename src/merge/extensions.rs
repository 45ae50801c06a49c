//! `env` entries that refer to their own name. They build on the container's value, where others would clash with it.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};

use super::env_from::OwnEnvFrom;
use super::fields::Merger;
use super::variables::references_in;
use super::{Layer, Note, Outcome, Skip, SkipReason};
use crate::pod::extension::{Extension, HELPER_PREFIX, places_of};
use crate::pod::{ContainerList, Object, edit_field, edit_list, entries, is_unset, items, name_of, text};

/// One container's extensions in one step, which wait until its plain entries are merged.
#[derive(Default)]
pub struct Extensions<'a> {
    /// Each with the rank of its layer and the specificity of its container entry. The lower is the stronger.
    waiting: Vec<((usize, usize), &'a Layer<'a>, Value)>,
    /// Every variable that the layers with extensions name, by the same ranks.
    named: BTreeSet<(usize, String, usize)>,
}

impl<'a> Extensions<'a> {
    /// Takes the extensions out of a container entry, which is copied only if it has one.
    pub fn take_from(&mut self, entry: &mut Cow<'_, Value>, layer: &'a Layer<'a>, rank: usize, specificity: usize) {
        let variables = if layer.extends { items(&entry["env"]) } else { return };
        self.named.extend(variables.iter().map(|variable| (rank, name_of(variable).to_owned(), specificity)));
        let is_extension = |variable: &Value| Extension::of(variable).is_some();
        if variables.iter().any(is_extension)
            && let Value::Array(variables) = &mut entry.to_mut()["env"]
        {
            let extending = variables.extract_if(.., |variable| is_extension(variable));
            self.waiting.extend(extending.map(|variable| ((rank, specificity), layer, variable)));
        }
    }

    /// Applies them, the weakest first. `layers` are all of the merge.
    pub fn apply(mut self, merger: &mut Merger<'_>, container: &mut Object, layers: &[Layer<'_>]) {
        if self.waiting.is_empty() {
            return;
        }
        self.waiting.sort_by_key(|(ranks, ..)| std::cmp::Reverse(*ranks));
        let env_from = container.get("envFrom").cloned().unwrap_or_default();
        let env_from = OwnEnvFrom::new(&env_from);
        merger.descend(container, "env", |merger, slot| {
            edit_list(slot, |variables| {
                for ((rank, specificity), layer, entry) in &self.waiting {
                    let name = name_of(entry);
                    let more_specific = (*rank, name.to_owned(), 0)..(*rank, name.to_owned(), *specificity);
                    merger.source = layer.source.clone();
                    merger.at_key(name, |merger| match self.named.range(more_specific).next() {
                        Some(_) => merger.lose(entry, merger.path.clone()),
                        None => ExtendedVariable { entry, layer, layers, env_from: &env_from }.apply(merger, variables),
                    });
                }
            })
        });
    }
}

struct ExtendedVariable<'a> {
    /// The policy's.
    entry: &'a Value,
    layer: &'a Layer<'a>,
    layers: &'a [Layer<'a>],
    env_from: &'a OwnEnvFrom<'a>,
}

impl ExtendedVariable<'_> {
    fn apply(&self, merger: &mut Merger<'_>, variables: &mut Vec<Value>) {
        let (entry, name) = (self.entry, name_of(self.entry));
        let Some(extension) = Extension::of(entry) else { return };
        // Of an entry that is there twice, Kubernetes uses the last.
        let position = variables.iter().rposition(|variable| name_of(variable) == name);
        let own = position.map_or(&Value::Null, |position| &variables[position]);
        let (own_value, source) = (text(&own["value"]), &own["valueFrom"]);
        let helper = [HELPER_PREFIX, name].concat();
        let skip =
            |merger: &mut Merger<'_>, reason, why: &str| merger.note(entry, Outcome::Skipped(Skip::new(reason, why)));
        let base = if extension.is_held_by(own_value, |test| extensions_of(self.layers, name).any(test)) {
            return merger.note(entry, Outcome::Present);
        } else if entries(source).any(|(_, reference)| reference["optional"] == true) {
            let why = "the container's value is optional, and without it the process would get the reference itself; make that source required";
            return skip(merger, SkipReason::BadValue, why);
        } else if !is_unset(source) {
            Some(format!("$({helper})"))
        } else if !own_value.is_empty() {
            Some(own_value.to_owned())
        } else if position.is_none() && self.env_from.config_map_with(name, self.layer).is_some() {
            Some(format!("$({name})"))
        } else if name == "PATH" {
            return skip(merger, SkipReason::NoValue, "the container sets no PATH, and the image's is not known");
        } else {
            None
        };
        let planned = match Move::plan(variables, position, entry) {
            Ok(planned) => planned,
            Err(used) => {
                let why = format!(
                    "it uses $({used}), and cannot follow {used} without changing the container's other variables; \
                     set {used} earlier in the container"
                );
                return skip(merger, SkipReason::BadValue, &why);
            }
        };
        let extended =
            json!({"name": name, "value": base.as_ref().map_or_else(|| extension.rest(), |base| extension.with(base))});
        if !merger.extend(own, if base.is_some() { entry } else { &extended }) {
            return;
        }
        if base.is_none()
            && position.is_none()
            && let Some(source) = self.env_from.unknown_source_of(name, self.layer)
        {
            let message =
                format!("it hides the key of that name, if the {source} in envFrom has one; name such a key in env");
            merger.note(entry, Outcome::Warned(message));
        }
        let place = planned.make(variables);
        if position.is_none() {
            return variables.insert(place, extended);
        }
        let own = std::mem::replace(&mut variables[place], extended);
        if !is_unset(&own["valueFrom"]) {
            let earlier = variables[..place].iter().filter(|variable| name_of(variable) == helper).count();
            variables.retain(|variable| name_of(variable) != helper);
            variables.insert(place - earlier, json!({"name": helper, "valueFrom": own["valueFrom"]}));
        }
    }
}

fn extensions_of<'a>(layers: &'a [Layer<'a>], name: &'a str) -> impl Iterator<Item = Extension<'a>> {
    let parts = layers.iter().filter(|layer| layer.extends).flat_map(|layer| [layer.template, layer.overlay]);
    let variables = parts.flat_map(|part| ContainerList::all_in(&part["spec"])).flat_map(|entry| items(&entry["env"]));
    variables.filter(move |variable| name_of(variable) == name).filter_map(Extension::of)
}

/// Kubernetes expands `$(NAME)` only from earlier entries, so an extended variable moves behind those that its extension uses.
struct Move {
    /// The position of the variable, or 0 if the container has none. A new one goes in front as a default does, so that
    /// the container's own entries can use it.
    start: usize,
    /// For each entry from there to the last that the extension uses, whether it moves.
    moves: Vec<bool>,
}

impl Move {
    /// Once `B=$(C)` moves, later entries that use B, set B or set C move along, or a value would change. If the extension
    /// uses one of those, no order works, and the error is its name.
    fn plan<'v>(variables: &'v [Value], position: Option<usize>, extension: &'v Value) -> Result<Self, &'v str> {
        let (extended, start) = (name_of(extension), position.unwrap_or(0));
        let used = HashSet::<_>::from_iter(references_in(&extension["value"]).filter(|used| *used != extended));
        let last = variables.iter().rposition(|variable| used.contains(name_of(variable)));
        let Some(between) = last.and_then(|last| variables.get(start..=last)) else {
            return Ok(Self { start, moves: Vec::new() });
        };
        let (mut moving, mut used_by_moving) = (HashSet::from([extended]), HashSet::new());
        let mut moves = Vec::new();
        for variable in between {
            let (name, references) = (name_of(variable), || references_in(&variable["value"]));
            let must_move =
                moving.contains(name) || used_by_moving.contains(name) || references().any(|it| moving.contains(it));
            if must_move && used.contains(name) {
                return Err(name);
            }
            if must_move {
                moving.insert(name);
                used_by_moving.extend(references());
            }
            moves.push(must_move);
        }
        Ok(Self { start, moves })
    }

    /// Gives the place of the extended variable, which is the first of those that have moved.
    fn make(self, variables: &mut Vec<Value>) -> usize {
        let between = variables.drain(self.start..self.start + self.moves.len()).zip(self.moves);
        let (moved, passed): (Vec<_>, Vec<_>) = between.partition(|(_, moves)| *moves);
        let place = self.start + passed.len();
        variables.splice(self.start..self.start, passed.into_iter().chain(moved).map(|(variable, _)| variable));
        place
    }
}

/// After removals and overrides: drops each helper that nothing uses, and each reference whose source has gone.
pub fn tidy(spec: &mut Value, notes: &[Note], layers: &[Layer<'_>]) {
    // This runs for every pod with an override, and few of those have a helper or a reference.
    let may_need_it = |it: &Value| name_of(it).starts_with(HELPER_PREFIX) || text(&it["value"]).contains('$');
    if !ContainerList::all_in(spec).flat_map(|container| items(&container["env"])).any(may_need_it) {
        return;
    }
    let is_forced_on_variables =
        |note: &&Note| note.is_forced() && note.path.in_container().is_some_and(|it| it.field().starts_with("env"));
    let changed = HashSet::<_>::from_iter(
        notes.iter().filter(is_forced_on_variables).filter_map(|note| Some(note.path.in_container()?.name)),
    );
    let (Some(layer), false) = (layers.first(), changed.is_empty()) else { return };
    let extended = notes
        .iter()
        .filter(|note| note.is_extension)
        .filter_map(|note| Some((note.path.in_container()?.name, note.path.last_entry()?.1)));
    let extended = HashSet::<_>::from_iter(extended);
    for list in ContainerList::BOTH {
        for container in spec.get_mut(list.field).and_then(Value::as_array_mut).into_iter().flatten() {
            let Some(name) = changed.get(name_of(container)) else { continue };
            let env_from = container["envFrom"].clone();
            let env_from = OwnEnvFrom::new(&env_from);
            let has_lost_its_key = |variable: &str| {
                extended.contains(&(*name, variable)) && env_from.config_map_with(variable, layer).is_none()
            };
            let Value::Object(container) = container else { continue };
            edit_field(container, "env", |slot| edit_list(slot, |variables| tidy_one(variables, has_lost_its_key)));
            container.retain(|field, value| field != "env" || !is_unset(value));
        }
    }
}

fn tidy_one(variables: &mut Vec<Value>, has_lost_its_key: impl Fn(&str) -> bool) {
    let with_a_source = variables.iter().filter(|variable| !is_unset(&variable["valueFrom"])).map(name_of);
    let helped = HashSet::<String>::from_iter(
        with_a_source.filter_map(|name| name.strip_prefix(HELPER_PREFIX)).map(str::to_owned),
    );
    let (mut defined, mut used) = (HashSet::new(), HashSet::new());
    variables.retain_mut(|variable| {
        let (name, value) = (name_of(variable).to_owned(), text(&variable["value"]));
        let helper = format!("{HELPER_PREFIX}{name}");
        let is_repeated = !defined.insert(name.clone());
        let dangling = if places_of(&helper, value).next().is_none() {
            Extension::around(&name, value).filter(|_| !is_repeated && has_lost_its_key(&name))
        } else if helped.contains(&name) {
            used.insert(helper);
            None
        } else {
            Extension::around(&helper, value)
        };
        let Some(rest) = dangling.map(Extension::rest) else { return true };
        variable["value"] = rest.into();
        // The rest alone would hide the image's.
        name != "PATH"
    });
    variables.retain(|variable| !name_of(variable).starts_with(HELPER_PREFIX) || used.contains(name_of(variable)));
}
