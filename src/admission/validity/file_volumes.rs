//! The volumes in which a policy brings files, and whether those files get into them.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;

use serde_json::Value;

use super::pod::{MergedContainer, MergedPod};
use crate::merge::{Layer, PartKind, Skip, SkipReason};
use crate::pod::{ContainerList, adds_a_container, covers, items, mount_path_of, name_of, runs_alone, text};

/// A policy's volume that holds files from the start, or that its init containers fill.
#[derive(Default)]
pub struct VolumeOfFiles<'a> {
    /// The names of those init containers.
    pub fillers: Vec<&'a str>,
    /// Whether one of them runs in the merged pod, and can write to it.
    is_written: bool,
    /// Why the merged pod does not have it, or does not fill it.
    pub absence: Option<Skip>,
}

/// The entries of one of the lists in a template and an override.
pub fn entries_in<'a>(parts: [&'a Value; 2], list: &'a str) -> impl Iterator<Item = &'a Value> {
    parts.into_iter().flat_map(move |part| items(&part["spec"][list]))
}

/// By name. `position` is that of the layer in the merge.
pub fn volumes_of_files<'a>(
    pod: &MergedPod<'_>,
    layer: &Layer<'a>,
    position: usize,
) -> HashMap<&'a str, VolumeOfFiles<'a>> {
    let mut filled_by_containers = filled_by_init_containers(pod, layer);
    let mut volumes = HashMap::new();
    // A volume that only the written parts have was left out for a variable.
    for (parts, is_left_out) in [([layer.template, layer.overlay], false), (layer.as_written, true)] {
        for entry in entries_in(parts, "volumes") {
            let name = name_of(entry);
            let Entry::Vacant(slot) = volumes.entry(name) else { continue };
            let mut volume = match filled_by_containers.remove(name) {
                Some(volume) => volume,
                // Any other folder does as well as an empty one.
                None if !entry["emptyDir"].is_null() => continue,
                None => VolumeOfFiles::default(),
            };
            let is_added = pod.context.origins.adder_of(PartKind::Volume, name) == Some(position);
            if is_left_out {
                volume.absence = Some(left_out("volume", name));
            } else if !pod.volume(name).is_some_and(|merged| is_added || covers(merged, entry)) {
                volume.absence = Some(displaced(SkipReason::VolumeClash, "volume", name));
            }
            slot.insert(volume);
        }
    }
    volumes
}

/// Each volume that one of the layer's init containers mounts, by name.
fn filled_by_init_containers<'a>(pod: &MergedPod<'_>, layer: &Layer<'a>) -> HashMap<&'a str, VolumeOfFiles<'a>> {
    let init = ContainerList::INIT;
    let mut volumes = HashMap::<_, VolumeOfFiles<'_>>::new();
    let mut switched_off = Vec::new();
    for filler in entries_in(layer.as_written, init.field).filter(|it| adds_a_container(it) && runs_alone(init, it)) {
        let name = name_of(filler);
        let runs_the_same = |merged: &&MergedContainer<'_>| {
            ["command", "args"].iter().all(|field| merged.entries(field) == items(&filler[field]))
        };
        let merged = pod.containers.iter().find(|merged| merged.is_init() && merged.name == name);
        let mounted = merged.filter(runs_the_same).map(MountsByPath::of);
        let is_left_out =
            LazyCell::new(|| entries_in([layer.template, layer.overlay], init.field).all(|it| name_of(it) != name));
        for mount in items(&filler["volumeMounts"]) {
            let volume = volumes.entry(name_of(mount)).or_default();
            volume.fillers.push(name);
            if mount["readOnly"] == true {
                continue;
            }
            if mounted.as_ref().and_then(|mounted| mounted.like(mount)).is_some_and(|it| it["readOnly"] != true) {
                volume.is_written = true;
            } else if *is_left_out {
                switched_off.push((name_of(mount), name));
            } else {
                volume.absence.get_or_insert_with(|| displaced(SkipReason::NameInUse, "init container", name));
            }
        }
    }
    // Beside an init container that runs, one that a variable switches off is taken to bring something optional.
    for (volume, filler) in switched_off {
        if let Some(volume) = volumes.get_mut(volume).filter(|volume| !volume.is_written) {
            volume.absence.get_or_insert_with(|| left_out("init container", filler));
        }
    }
    volumes
}

/// A variable with no value is an ordinary way to switch a part off, so what goes with that part needs no warning.
fn left_out(kind: &str, name: &str) -> Skip {
    Skip::new(SkipReason::NoValue, format!("it goes with the {kind} {name}, whose variable has no suitable value"))
}

fn displaced(reason: SkipReason, kind: &str, name: &str) -> Skip {
    Skip::new(reason, format!("the policy's {kind} {name} is skipped or changed, or the pod has another of that name"))
}

/// A merged container's mounts, by their tidy paths.
pub struct MountsByPath<'a>(BTreeMap<Cow<'a, str>, &'a Value>);

impl<'a> MountsByPath<'a> {
    pub fn of(container: &MergedContainer<'a>) -> Self {
        Self(container.entries("volumeMounts").iter().map(|mount| (mount_path_of(mount), mount)).collect())
    }

    /// The one that shows the same files at the same place as this one.
    pub fn like(&self, mount: &Value) -> Option<&'a Value> {
        let is_alike = |own: &&Value| {
            ["name", "subPath", "subPathExpr"].iter().all(|field| text(&own[field]) == text(&mount[field]))
        };
        self.0.get(&*mount_path_of(mount)).copied().filter(is_alike)
    }

    pub fn has_one_at(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    /// It is also true of a neighbour whose name starts alike, as `/otel-config` does beside `/otel`.
    pub fn may_have_one_inside(&self, mount: &Value) -> bool {
        let path = mount_path_of(mount);
        let mut later = self.0.range::<str, _>((Bound::Excluded(&*path), Bound::Unbounded));
        later.next().is_some_and(|(next, _)| next.starts_with(&*path))
    }
}
