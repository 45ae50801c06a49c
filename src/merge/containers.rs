//! Which of a template's container entries reach which container, and in what order.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use super::env_from::OwnEnvFrom;
use super::extensions::Extensions;
use super::fields::Merger;
use super::{
    ChangeKind, Layer, MergeOptions, Names, Omission, Origins, Outcome, PartKind, Skip, SkipReason, Step, Vetoes,
    Winner, glob, resources,
};
use crate::api::poddefaults::InitContainerPosition;
use crate::pod::{
    ContainerList, Object, PodPath, edit_list, edit_object, entries, has, identity_of, is_unset, items, name_of, text,
};

pub(super) const PRIMARY_ANNOTATIONS: [&str; 2] = ["kubectl.kubernetes.io/default-container", "primary_container_name"];

/// The names that the pod's annotations give its main container, the stronger first.
pub fn annotated_primary(pod: &Object) -> Vec<String> {
    let annotations = pod.get("metadata").map_or(&Value::Null, |metadata| &metadata["annotations"]);
    PRIMARY_ANNOTATIONS.iter().filter_map(|key| annotations[key].as_str()).map(str::to_owned).collect()
}

/// The security fields that a pod sets for all of its containers, which a loser must not override on one.
pub fn pod_wide_security(own: &Value, winner: Winner) -> BTreeSet<String> {
    let set = entries(&own["spec"]["securityContext"]).filter(|(_, value)| winner == Winner::Own && !is_unset(value));
    set.map(|(field, _)| field.clone()).collect()
}

/// What decides which containers an entry reaches, beside the entry itself.
pub struct ContainerContext<'a> {
    pub layers: &'a [Layer<'a>],
    pub origins: &'a Origins<'a>,
    /// From [`annotated_primary`].
    pub primary: Vec<String>,
    /// From [`pod_wide_security`].
    pub pod_wide: &'a BTreeSet<String>,
}

/// An entry of one layer's list.
#[derive(Clone, Copy)]
struct Entry<'a> {
    /// The layer's index: the lower is the stronger.
    rank: usize,
    layer: &'a Layer<'a>,
    context: &'a ContainerContext<'a>,
    fields: &'a Value,
    reach: EntryTarget,
    /// An override's entry in the step of the templates, which only adds its container so that `default` reaches it.
    only_adds: bool,
}

/// The more specific first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum EntryTarget {
    Named,
    Main,
    Every,
}

impl<'a> Entry<'a> {
    fn name(&self) -> &'a str {
        name_of(self.fields)
    }

    fn can_add(&self) -> bool {
        self.reach == EntryTarget::Named && (self.layer.names == Names::Literal || !is_unset(&self.fields["image"]))
    }

    /// `mains` has each layer's main container.
    fn reaches(&self, container: &str, mains: &[Option<String>]) -> bool {
        let is_meant = match self.reach {
            EntryTarget::Named => self.name() == container,
            EntryTarget::Main => mains[self.rank].as_deref() == Some(container),
            EntryTarget::Every => self.layer.reaches(container, self.context.origins),
        };
        is_meant && !self.only_adds && self.layer.is_open_to(container, self.context.origins)
    }

    /// The container that `primary` or `primary-init` means.
    fn main<'c>(&self, containers: &'c [Value], list: ContainerList) -> Option<&'c str> {
        let find = if list == ContainerList::INIT { main_init_container } else { main_container };
        find(containers, self).map(name_of)
    }
}

pub fn merge(merger: &mut Merger<'_>, spec: &mut Value, context: &ContainerContext<'_>) {
    for list in ContainerList::BOTH {
        let mut entries = entries_of(context, list, merger.step);
        entries.retain(|entry| merger.takes(entry.layer));
        if entries.is_empty() {
            continue;
        }
        edit_object(spec, |spec| {
            merger.descend(spec, list.field, |merger, slot| {
                edit_list(slot, |containers| {
                    let adders = add_containers(merger, containers, &entries, list);
                    let mut mains = vec![None; context.layers.len()];
                    for entry in entries.iter().filter(|entry| entry.reach == EntryTarget::Main) {
                        mains[entry.rank] = entry.main(containers, list).map(str::to_owned);
                    }
                    note_unused(merger, containers, &entries, &mains);
                    for container in containers {
                        let name = name_of(container).to_owned();
                        let adder = adders.iter().find(|adder| adder.name() == name);
                        let reaching = entries.iter().filter(|entry| entry.reaches(&name, &mains)).collect();
                        merger.at_key(&name, |merger| {
                            merge_container(merger, container, reaching, adder, context.layers)
                        });
                    }
                });
            });
        });
    }
}

impl ContainerContext<'_> {
    /// The positions of the containers that a path's bracket means.
    pub fn reached_by(&self, containers: &[Value], list: ContainerList, key: &str, layer: &Layer<'_>) -> Vec<usize> {
        let reach = EntryTarget::Main;
        let entry = Entry { rank: 0, layer, context: self, fields: &Value::Null, reach, only_adds: false };
        let main = (key == list.main).then(|| entry.main(containers, list));
        let is_meant = |name: &str| match main {
            Some(main) => main == Some(name),
            None if key == list.every => layer.reaches(name, self.origins),
            None => glob::fits(key, name),
        };
        containers
            .iter()
            .map(name_of)
            .positions(|name| is_meant(name) && layer.is_open_to(name, self.origins))
            .collect()
    }
}

/// Every layer's entries for a step, the strongest first: priority counts before a specific name.
fn entries_of<'a>(context: &'a ContainerContext<'a>, list: ContainerList, step: Step) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for (rank, layer) in context.layers.iter().enumerate() {
        let adding = (step == Step::Template).then_some((layer.overlay, true));
        for (part, only_adds) in [(layer.part(step), false)].into_iter().chain(adding) {
            for fields in items(&part["spec"][list.field]) {
                let reach = match (layer.names, name_of(fields)) {
                    (Names::Reserved, name) if name == list.every => EntryTarget::Every,
                    // Whoever reads a copy lets a named entry beat `default`, which an override's must not allow.
                    (Names::Literal, name) if name == list.every && step == Step::Override => EntryTarget::Every,
                    (Names::Reserved, name) if name == list.main => EntryTarget::Main,
                    _ => EntryTarget::Named,
                };
                if !only_adds || reach == EntryTarget::Named {
                    entries.push(Entry { rank, layer, context, fields, reach, only_adds });
                }
            }
        }
    }
    entries.sort_by_key(|entry| (entry.only_adds, entry.rank, entry.reach));
    entries
}

/// Adds a bare container for each named entry that matches none and has an image, and returns those entries.
fn add_containers<'a>(
    merger: &mut Merger<'_>,
    containers: &mut Vec<Value>,
    entries: &[Entry<'a>],
    list: ContainerList,
) -> Vec<Entry<'a>> {
    let is_there = |containers: &[Value], name: &str| containers.iter().any(|container| name_of(container) == name);
    let (mut adders, mut in_front, step) = (Vec::new(), 0, merger.step);
    for entry in entries.iter().filter(|entry| entry.can_add() && step == Step::Template && !entry.layer.only_late) {
        merger.step = if entry.only_adds { Step::Override } else { step };
        let name = entry.name();
        let image = &entry.fields["image"];
        merger.source = entry.layer.source.clone();
        if is_there(containers, name) || !merger.at_key(name, |merger| merger.set(image)) {
            continue;
        }
        let container = if is_unset(image) { json!({"name": name}) } else { json!({"name": name, "image": image}) };
        if list == ContainerList::INIT && entry.layer.init_container_position == InitContainerPosition::First {
            containers.insert(in_front, container);
            in_front += 1;
        } else {
            containers.push(container);
        }
        adders.push(*entry);
        merger.added.push(name.to_owned());
    }
    merger.step = step;
    adders
}

/// The entries that reach no container and could add none.
fn note_unused(merger: &mut Merger<'_>, containers: &[Value], entries: &[Entry<'_>], mains: &[Option<String>]) {
    for entry in entries.iter().filter(|entry| !entry.can_add() && !entry.only_adds && !entry.layer.only_late) {
        if !containers.iter().any(|container| entry.reaches(name_of(container), mains)) {
            merger.source = entry.layer.source.clone();
            merger.at_key(entry.name(), |merger| merger.note(entry.fields, Outcome::Unused));
        }
    }
}

fn main_init_container<'c>(containers: &'c [Value], entry: &Entry<'_>) -> Option<&'c Value> {
    let parts = || entry.context.layers.iter().flat_map(|layer| [layer.template, layer.overlay]);
    let entries = || parts().flat_map(|part| items(&part["spec"][ContainerList::INIT.field]));
    let is_named = |name: &str| !ContainerList::INIT.reserves(name) && entries().any(|entry| name_of(entry) == name);
    containers.iter().find(|container| {
        !entry.layer.is_late(name_of(container), entry.context.origins) && !is_named(name_of(container))
    })
}

fn main_container<'c>(containers: &'c [Value], entry: &Entry<'_>) -> Option<&'c Value> {
    let names = || containers.iter().map(name_of);
    let mut wanted = entry.context.primary.iter().map(String::as_str).chain([ContainerList::PLAIN.main]);
    let named = wanted.find_map(|wanted| names().position(|name| name == wanted));
    let position = named
        .or_else(|| names().position(|name| !entry.layer.is_late(name, entry.context.origins)))
        .unwrap_or_default();
    let (first, later) = containers[position..].split_first()?;
    if !entry.layer.excludes(name_of(first)) {
        return Some(first);
    }
    // A copy of a meshed pod has its proxy first, and no annotation or record to say so.
    later.iter().find(|later| !entry.layer.excludes(name_of(later)) && has_been_given(later, entry)).or(Some(first))
}

/// Whether a container has some of what the entry gives, and would gain nothing from it.
fn has_been_given(container: &Value, entry: &Entry<'_>) -> bool {
    // Every container has these, and those at the API server's default were taken out for the merge.
    const NO_EVIDENCE: [&str; 4] = ["image", "imagePullPolicy", "terminationMessagePath", "terminationMessagePolicy"];
    let copy = |field: &str| match (identity_of("container", field), &container[field]) {
        (Some(identity), Value::Array(own)) => {
            let given = BTreeSet::from_iter(items(&entry.fields[field]).iter().map(|given| identity.key(given)));
            own.iter().filter(|own| given.contains(&identity.key(own))).cloned().collect()
        }
        (_, own) => own.clone(),
    };
    let fields = entries(entry.fields).map(|(field, _)| field.as_str()).chain(["command"]);
    let mut trial: Object = fields.map(|field| (field.to_owned(), copy(field))).collect();
    let vetoes = Vetoes::default();
    let mut merger = Merger::new(Winner::Own, MergeOptions::unguarded(entry.context.origins, &vetoes));
    merge_entry(&mut merger, &mut trial, entry, None);
    let telling = || merger.notes.iter().filter(|note| !NO_EVIDENCE.contains(&&*note.path));
    let is_switched_off = |path: &str| entry.fields[path] == false;
    telling().any(|note| note.outcome == Outcome::Present)
        && telling().all(|note| note.outcome != Outcome::Set || is_switched_off(&note.path))
}

fn merge_container(
    merger: &mut Merger<'_>,
    container: &mut Value,
    mut reaching: Vec<&Entry>,
    adder: Option<&Entry>,
    layers: &[Layer<'_>],
) {
    let name = name_of(container).to_owned();
    // The entry that adds a container beats every `default` and `primary`, also in a later merge.
    let adder_rank =
        adder.map(|adder| adder.rank).or_else(|| merger.options.origins.adder_of(PartKind::Container, &name));
    if let Some(rank) = adder_rank
        && merger.step == Step::Template
    {
        reaching.sort_by_key(|entry| !(entry.reach == EntryTarget::Named && entry.rank <= rank));
    }
    let env_from = OwnEnvFrom::list_of(merger, container);
    let env_from = env_from.as_ref().map(OwnEnvFrom::new);
    edit_object(container, |container| {
        let mut amounts = Vec::new();
        let mut extensions = Extensions::default();
        for entry in merger.winner.in_merge_order(reaching) {
            merger.source = entry.layer.source.clone();
            if let Some(skip) = merger.objection(ChangeKind::Enter(&Value::Null)) {
                // `default` passes it over, and an entry that could add it was noted when it tried to.
                if entry.reach != EntryTarget::Every && !entry.can_add() {
                    merger.note(entry.fields, Outcome::Skipped(skip));
                }
                continue;
            }
            let (mut fields, omitted) = entry.layer.fill_in(entry.fields, &name);
            for Omission { path, value, skip } in omitted {
                merger.at_field(&path, |merger| merger.note(&value, Outcome::Skipped(skip)));
            }
            extensions.take_from(&mut fields, entry.layer, entry.rank, entry.reach as usize);
            let reduced = env_from.as_ref().and_then(|own| own.without_losers(merger, entry.layer, &fields, container));
            let fields = reduced.as_ref().unwrap_or(&fields);
            merge_entry(merger, container, &Entry { fields, ..*entry }, adder);
            amounts.extend(resources::to_force(merger, entry.layer, fields));
        }
        extensions.apply(merger, container, layers);
        resources::force(merger, container, amounts.into_iter().rev());
    });
}

fn merge_entry(merger: &mut Merger<'_>, own: &mut Object, entry: &Entry<'_>, adder: Option<&Entry<'_>>) {
    // The entry that added this container has set its image already, and that has its note.
    let gives_image =
        entry.reach == EntryTarget::Named && adder.is_none_or(|adder| adder.rank != entry.rank || adder.only_adds);
    // An override may not turn one of the pod's own init containers into a sidecar, or the reverse.
    let may_not_restart = merger.step == Step::Override
        && !merger.added.iter().any(|name| own.get("name").is_some_and(|own| own == name));
    let is_pods_own = merger.winner == Winner::Own && adder.is_none();
    let entry_point_decider = entry_point_decider(own, entry, merger.winner);
    if merger.winner == Winner::Template
        && !is_unset(&entry.fields["command"])
        && is_unset(&entry.fields["args"])
        && !merger.is_vetoed(&merger.path.field("command"))
        && own.get("args").is_some_and(|args| merger.at_field("args", |merger| merger.remove(args)))
    {
        own.remove("args");
    }
    for (field, value) in entries(entry.fields).filter(|(_, value)| !is_unset(value)) {
        match (field.as_str(), entry_point_decider) {
            ("name", _) => {}
            ("image", _) if entry.reach != EntryTarget::Named => {
                merger.at_field(field, |merger| merger.keep(own.get(field).unwrap_or(&Value::Null), value));
            }
            ("image", _) if !gives_image => {}
            ("command" | "args", Some(decider)) if !has(own, field) => {
                let to = merger.path.field(decider);
                merger.at_field(field, |merger| merger.lose(value, to));
            }
            ("restartPolicy" | "restartPolicyRules", _)
                if is_pods_own && !has(own, field) || may_not_restart && own.get(field) != Some(value) =>
            {
                let skip = Skip::new(
                    SkipReason::OwnRestartPolicy,
                    "a policy does not change how a pod's own container restarts",
                );
                merger.at_field(field, |merger| merger.note(value, Outcome::Skipped(skip)));
            }
            ("securityContext", _) if is_pods_own => merge_security(merger, own, value, entry.context.pod_wide),
            _ => merger.field(own, "container", field, value),
        }
    }
}

/// The own field that keeps an entry's `command` and `args` out: they would belong to another program.
fn entry_point_decider(own: &Object, entry: &Entry<'_>, winner: Winner) -> Option<&'static str> {
    let image = text(&entry.fields["image"]);
    let is_another_image =
        entry.reach == EntryTarget::Named && !image.is_empty() && own.get("image").is_some_and(|own| own != image);
    match winner {
        Winner::Own if has(own, "command") => Some("command"),
        Winner::Own if is_another_image => Some("image"),
        _ => None,
    }
}

fn merge_security(merger: &mut Merger<'_>, container: &mut Object, template: &Value, pod_wide: &BTreeSet<String>) {
    merger.descend(container, "securityContext", |merger, slot| {
        edit_object(slot, |own| {
            for (field, value) in entries(template).filter(|(_, value)| !is_unset(value)) {
                if pod_wide.contains(field) && !has(own, field) {
                    merger.at_field(field, |merger| merger.lose(value, PodPath::spec("securityContext").field(field)));
                } else {
                    merger.field(own, "securityContext", field, value);
                }
            }
        });
    });
}
