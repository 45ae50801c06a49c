//! An extension such as `-javaagent:/otel/agent.jar` names a file that its policy brings in a volume. Without the file the
//! application would not start. So the extension is skipped where the pod's own mounts, volumes or containers keep it out.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use serde_json::Value;

use super::injection::folders_named_in;
use super::pod::{MergedContainer, MergedPod};
use crate::merge::{Layer, Note, Outcome, PartKind, Skip, SkipReason, Vetoes};
use crate::pod::{ContainerList, adds_a_container, covers, is_reserved, items, name_of, runs_alone, text};

/// Vetoes each extension whose file is missing, and says whether there was one.
pub fn veto_extensions_without_them(pod: &MergedPod<'_>, vetoes: &mut Vetoes) -> bool {
    let mut has_any = false;
    for (position, layer) in pod.layers.iter().enumerate().filter(|(_, layer)| layer.extends) {
        let volumes = volumes_of_files(pod, layer, position);
        has_any |= !volumes.is_empty() && veto_in_layer(pod, layer, &volumes, vetoes);
    }
    has_any
}

/// A policy's volume that holds files from the start, or that its init containers fill.
struct VolumeOfFiles<'a> {
    fillers: Vec<&'a Value>,
    /// Why the merged pod does not have it, or does not fill it.
    absence: Option<Skip>,
}

/// The entries of one of the lists in the layer's template and override.
fn entries_of<'a>(layer: &'a Layer<'a>, list: &'a str) -> impl Iterator<Item = &'a Value> {
    [layer.template, layer.overlay].into_iter().flat_map(move |part| items(&part["spec"][list]))
}

/// By name. `position` is that of the layer in the merge.
fn volumes_of_files<'a>(
    pod: &MergedPod<'_>,
    layer: &'a Layer<'a>,
    position: usize,
) -> HashMap<&'a str, VolumeOfFiles<'a>> {
    let init = ContainerList::INIT;
    let mut fillers = entries_of(layer, init.field)
        .filter(|entry| adds_a_container(entry) && runs_alone(init, entry))
        .flat_map(|filler| items(&filler["volumeMounts"]).iter().map(move |mount| (name_of(mount), filler)))
        .into_group_map();
    let merged = HashMap::<_, _>::from_iter(pod.containers.iter().filter(|it| it.is_init()).map(|it| (it.name, it)));
    let runs = |filler: &Value| {
        merged
            .get(name_of(filler))
            .is_some_and(|it| ["command", "args"].iter().all(|field| it.entries(field) == items(&filler[field])))
    };
    let mut volumes = HashMap::new();
    for entry in entries_of(layer, "volumes") {
        let name = name_of(entry);
        let fillers = fillers.remove(name).unwrap_or_default();
        // Any other folder does as well as an empty one.
        if fillers.is_empty() && !entry["emptyDir"].is_null() {
            continue;
        }
        let is_added = pod.context.origins.adder_of(PartKind::Volume, name) == Some(position);
        let absence = if pod.volume(name).is_some_and(|volume| is_added || covers(volume, entry)) {
            fillers
                .iter()
                .find(|filler| !runs(filler))
                .map(|idle| displaced(SkipReason::NameInUse, "init container", name_of(idle)))
        } else {
            Some(displaced(SkipReason::VolumeClash, "volume", name))
        };
        volumes.entry(name).or_insert(VolumeOfFiles { fillers, absence });
    }
    volumes
}

fn displaced(reason: SkipReason, kind: &str, name: &str) -> Skip {
    Skip::new(reason, format!("the policy's {kind} {name} is skipped, or the pod has something else of that name"))
}

fn veto_in_layer<'a>(
    pod: &MergedPod<'_>,
    layer: &'a Layer<'a>,
    volumes: &HashMap<&'a str, VolumeOfFiles<'a>>,
    vetoes: &mut Vetoes,
) -> bool {
    let changes = || pod.notes.iter().filter(|note| note.source == layer.source && note.outcome == Outcome::Set);
    let extensions = changes()
        .filter(|note| note.is_extension)
        .filter_map(|note| Some((note.path.in_container()?.name, note)))
        .into_group_map();
    let extended = || pod.containers.iter().filter_map(|container| Some((container, extensions.get(container.name)?)));
    // Nearly every pod gets all that the policy brings, and then no value need be searched for a path.
    let has_every_mount = |container: &MergedContainer<'_>| {
        let mounted = placements_in(container);
        offered_to(container, layer, "volumeMounts").all(|mount| mounted.contains(&placement(mount)))
    };
    if volumes.values().all(|volume| volume.absence.is_none()) && extended().all(|(it, _)| has_every_mount(it)) {
        return false;
    }
    let mut used = HashSet::new();
    let mut abandoned = HashMap::new();
    for (container, extensions) in extended() {
        let needed = mounts_named_by_variables(layer, container);
        let mounted = placements_in(container);
        for extension in extensions {
            let mounts = extension.path.last_entry().and_then(|(_, variable)| needed.get(variable));
            for mount in mounts.into_iter().flatten() {
                let Some(volume) = volumes.get(name_of(mount)) else { continue };
                let unmounted = || {
                    let message = format!(
                        "the policy's files are not mounted at {}; check the container's own mounts at and below that path",
                        folder_of(mount)
                    );
                    (!mounted.contains(&placement(mount))).then(|| Skip::new(SkipReason::VolumeClash, message))
                };
                match volume.absence.clone().or_else(unmounted) {
                    Some(skip) => {
                        vetoes.add(extension, skip.clone());
                        abandoned.insert(name_of(mount), skip);
                    }
                    None => _ = used.insert(name_of(mount)),
                }
            }
        }
    }
    let has_any = !abandoned.is_empty();
    // The init containers would only hold up a pod that has no use for them, or write into the pod's own volume.
    abandoned.retain(|name, _| !used.contains(name) && !volumes[name].fillers.is_empty());
    veto_what_brings(pod, &abandoned, volumes, changes(), vetoes);
    has_any
}

/// For each variable that the layer can give this container, its mounts there whose folder the value names.
fn mounts_named_by_variables<'a>(
    layer: &'a Layer<'a>,
    container: &MergedContainer<'_>,
) -> HashMap<&'a str, Vec<&'a Value>> {
    let mounts = offered_to(container, layer, "volumeMounts");
    let by_folder = HashMap::<_, _>::from_iter(mounts.map(|mount| (folder_of(mount), mount)));
    let named = offered_to(container, layer, "env").flat_map(|variable| {
        let mounts = folders_named_in(text(&variable["value"])).filter_map(|folder| by_folder.get(folder));
        mounts.map(|mount| (name_of(variable), *mount))
    });
    named.into_group_map()
}

/// What the layer can give this container in one of its lists.
fn offered_to<'a>(
    container: &MergedContainer<'_>,
    layer: &'a Layer<'a>,
    list: &'static str,
) -> impl Iterator<Item = &'a Value> {
    let entries = entries_of(layer, container.list.field);
    let reaching = entries.filter(|entry| is_reserved(name_of(entry)) || name_of(entry) == container.name);
    reaching.flat_map(move |entry| items(&entry[list]))
}

/// Vetoes the changes that add these volumes, their mounts, and the containers that fill them.
fn veto_what_brings<'n>(
    pod: &MergedPod<'_>,
    abandoned: &HashMap<&str, Skip>,
    volumes: &HashMap<&str, VolumeOfFiles<'_>>,
    changes: impl Iterator<Item = &'n Note>,
    vetoes: &mut Vetoes,
) {
    if abandoned.is_empty() {
        return;
    }
    let fillers = abandoned
        .iter()
        .sorted_by_key(|(name, _)| **name)
        .flat_map(|(name, skip)| volumes[name].fillers.iter().map(move |filler| (name_of(filler), skip)));
    let fillers = HashMap::<_, _>::from_iter(fillers);
    let mut mounts = HashMap::new();
    for container in &pod.containers {
        for mount in container.entries("volumeMounts") {
            mounts
                .extend(abandoned.get(name_of(mount)).map(|skip| (container.entry_path("volumeMounts", mount), skip)));
        }
    }
    for change in changes {
        let skip = match change.path.in_container() {
            Some(place) if place.list == ContainerList::INIT && fillers.contains_key(place.name) => {
                fillers.get(place.name).copied()
            }
            Some(_) => mounts.get(&change.path).copied(),
            None => change.path.key_in("spec.volumes").and_then(|name| abandoned.get(name)),
        };
        skip.into_iter().for_each(|skip| vetoes.add(change, skip.clone()));
    }
}

fn placements_in<'a>(container: &MergedContainer<'a>) -> BTreeSet<[&'a str; 3]> {
    container.entries("volumeMounts").iter().map(placement).collect()
}

/// What makes two mounts show the same files at the same place.
fn placement(mount: &Value) -> [&str; 3] {
    [folder_of(mount), name_of(mount), text(&mount["subPath"])]
}

fn folder_of(mount: &Value) -> &str {
    text(&mount["mountPath"]).trim_end_matches('/')
}
