//! An extension such as `-javaagent:/otel/agent.jar` names a file that its policy brings in a volume. Without the file the
//! application would not start. So the extension is skipped where the pod's own mounts, volumes or containers keep it out.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde_json::Value;

use super::file_volumes::{MountsByPath, VolumeOfFiles, entries_in, volumes_of_files};
use super::named_paths::{ShortValues, paths_named_in, places_along};
use super::pod::{MergedContainer, MergedPod};
use crate::merge::{Layer, Note, Outcome, Skip, SkipReason, Vetoes};
use crate::pod::{ContainerList, is_reserved, items, mount_path_of, name_of};

/// Vetoes each extension whose file is missing, and says whether there was one.
pub fn veto_extensions_without_them(pod: &MergedPod<'_>, vetoes: &mut Vetoes) -> bool {
    let mut has_any = false;
    for (position, layer) in pod.layers.iter().enumerate().filter(|(_, layer)| layer.extends) {
        let volumes = volumes_of_files(pod, layer, position);
        has_any |= !volumes.is_empty() && veto_in_layer(pod, layer, &volumes, vetoes);
    }
    has_any
}

fn veto_in_layer<'a>(
    pod: &MergedPod<'_>,
    layer: &Layer<'a>,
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
    let shows_every_mount = |container: &MergedContainer<'_>| {
        let mounted = MountsByPath::of(container);
        mounts_for(container, layer).all(|mount| mounted.like(mount).is_some() && !mounted.may_have_one_inside(mount))
    };
    if volumes.values().all(|volume| volume.absence.is_none()) && extended().all(|(it, _)| shows_every_mount(it)) {
        return false;
    }
    let mut used = HashSet::new();
    let mut abandoned = HashMap::new();
    for (container, extensions) in extended() {
        let needs = needs_of(extensions, container, layer);
        // An agent's folder also takes the mounts of its settings and its logs, which its options name too. So a path
        // below another mount counts as hidden only if the container sees none of the volume's.
        let seen = needs.iter().filter(|need| need.obstacle.is_none()).map(|need| need.volume);
        let seen = HashSet::<_>::from_iter(seen);
        for NeededPath { extension, volume: name, obstacle } in needs {
            let Some(volume) = volumes.get(name) else { continue };
            let why = match obstacle {
                Some(PathObstacle::Unmounted(why)) => Some(why),
                Some(PathObstacle::Hidden(why)) if !seen.contains(name) => Some(why),
                _ => None,
            };
            match volume.absence.clone().or_else(|| Some(Skip::new(SkipReason::VolumeClash, why?))) {
                Some(skip) => {
                    vetoes.add(extension, skip.clone());
                    abandoned.insert(name, skip);
                }
                None => _ = used.insert(name),
            }
        }
    }
    let has_any = !abandoned.is_empty();
    // The init containers would only hold up a pod that has no use for them, or write into the pod's own volume.
    abandoned.retain(|name, _| !used.contains(name) && !volumes[name].fillers.is_empty());
    veto_what_brings(pod, &abandoned, volumes, changes(), vetoes);
    has_any
}

/// A path that an extension names, and that lies in one of its policy's mounts.
struct NeededPath<'a, 'n> {
    extension: &'n Note,
    volume: &'a str,
    obstacle: Option<PathObstacle>,
}

/// Why the container does not see the path through that mount, with the words for it.
enum PathObstacle {
    Unmounted(String),
    Hidden(String),
}

fn needs_of<'a, 'n>(
    extensions: &[&'n Note],
    container: &MergedContainer<'_>,
    layer: &Layer<'a>,
) -> Vec<NeededPath<'a, 'n>> {
    let values = values_for(container, layer);
    let offered = HashMap::<_, _>::from_iter(mounts_for(container, layer).map(|mount| (mount_path_of(mount), mount)));
    let mounted = MountsByPath::of(container);
    let need = |extension: &'n Note, path: &str| {
        let (folder, mount) = places_along(path).filter_map(|place| Some((place, *offered.get(place)?))).last()?;
        // A mount at the path itself gives the container a file of that name all the same.
        let mut between = places_along(path).filter(|place| place.len() > folder.len() && place.len() < path.len());
        let obstacle = match mounted.like(mount) {
            Some(_) => between
                .find(|place| mounted.has_one_at(place))
                .map(|place| PathObstacle::Hidden(format!("the mount at {place} would hide {path}"))),
            None => Some(PathObstacle::Unmounted(format!(
                "the policy's files are not mounted at {folder}; check the container's own mounts at and below that path"
            ))),
        };
        Some(NeededPath { extension, volume: name_of(mount), obstacle })
    };
    let mut needs = Vec::new();
    for extension in extensions {
        let values = extension.path.last_entry().and_then(|(_, variable)| values.get(variable));
        let paths = values.into_iter().flatten().flat_map(|value| paths_named_in(value));
        needs.extend(paths.filter_map(|path| need(extension, &path)));
    }
    needs
}

/// The layer's container entries that can reach this container.
fn entries_for<'a>(container: &MergedContainer<'_>, layer: &Layer<'a>) -> impl Iterator<Item = &'a Value> {
    let entries = entries_in([layer.template, layer.overlay], container.list.field);
    entries.filter(|entry| is_reserved(name_of(entry)) || name_of(entry) == container.name)
}

fn mounts_for<'a>(container: &MergedContainer<'_>, layer: &Layer<'a>) -> impl Iterator<Item = &'a Value> {
    entries_for(container, layer).flat_map(|entry| items(&entry["volumeMounts"]))
}

/// By name, the values that the layer can give this container's variables. A path can come through a variable of the
/// policy or of the container, so both are filled in.
fn values_for(container: &MergedContainer<'_>, layer: &Layer<'_>) -> HashMap<String, Vec<String>> {
    let known = ShortValues::of(container.entries("env"));
    let mut values = HashMap::<_, Vec<_>>::new();
    for entry in entries_for(container, layer) {
        for variable in items(&layer.fill_in(entry, container.name).0["env"]) {
            values.entry(name_of(variable).to_owned()).or_default().push(known.expand(variable));
        }
    }
    values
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
        .flat_map(|(name, skip)| volumes[name].fillers.iter().map(move |filler| (*filler, skip)));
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
