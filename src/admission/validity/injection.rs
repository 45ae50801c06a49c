//! Half an injection is worse than none. A Java agent's option breaks the application once the init container that
//! brings the agent is gone. So a container or a volume that the namespace refuses takes along what came with it.

use std::collections::{HashMap, HashSet};

use super::pod::MergedPod;
use super::suspects::Suspects;
use crate::merge::{Note, Outcome, PartKind, Skip, SkipReason, Step, Vetoes};
use crate::pod::{PodPath, name_of, text};

/// The reasons for which a namespace refuses a part.
const REFUSALS: [SkipReason; 3] = [SkipReason::PodSecurity, SkipReason::Quota, SkipReason::ResourceClash];
/// No variable is searched for a longer mount path.
const LONGEST_PATH: usize = 512;

/// Vetoes the changes that belong with a skipped container or volume, and says whether there were any. Each may leave
/// others behind in its turn, which the next round finds.
pub fn veto_leftovers(pod: &MergedPod<'_>, vetoes: &mut Vetoes) -> bool {
    let refused = pod.notes.iter().filter_map(|note| Some((note, note.skip()?.reason)));
    let refused = Vec::from_iter(refused.filter(|(_, reason)| REFUSALS.contains(reason)));
    if refused.is_empty() {
        return false;
    }
    // Another policy may have given the pod a part of the same name, and then nothing is missing.
    let containers = HashSet::<_>::from_iter(pod.containers.iter().map(|container| container.name));
    let mut halved_policies = HashMap::new();
    let mut volumes = HashMap::new();

    for (note, reason) in refused {
        let skip =
            |kind: &str, name: &str| Skip::new(reason, format!("it goes with the {kind} {name}, which is skipped"));
        if let Some((_, name)) = note.path.as_container().filter(|(_, name)| !containers.contains(name)) {
            halved_policies.entry(&*note.source).or_insert_with(|| skip("container", name));
        } else if let Some(name) = volume_at(&note.path).filter(|name| pod.volume(name).is_none()) {
            volumes.entry(name).or_insert_with(|| (&*note.source, skip("volume", name)));
        }
    }
    let suspects = Suspects::new(pod, SkipReason::PodSecurity);
    let injected = pod.notes.iter().filter_map(|note| Some((note, halved_policies.get(&*note.source)?)));
    let mut leftovers = Vec::from_iter(injected.filter(|(note, _)| is_injected(pod, note)));
    leftovers.extend(users_of(&volumes, pod, &suspects));
    leftovers.retain(|(change, _)| change.outcome == Outcome::Set && suspects.may_skip(change));

    // The first reason that is given for a change is the one that is shown.
    leftovers.iter().for_each(|(change, skip)| vetoes.add(change, Skip::clone(skip)));
    !leftovers.is_empty()
}

fn volume_at(path: &PodPath) -> Option<&str> {
    path.key_in("spec.volumes").filter(|_| path.first_entry() == Some(path))
}

/// Whether the change is about a container or a volume that its policy adds, a variable or a readiness gate.
fn is_injected(pod: &MergedPod<'_>, change: &Note) -> bool {
    let adds = |volume: &str| {
        let adder =
            pod.context.origins.adder_of(PartKind::Volume, volume).and_then(|position| pod.layers.get(position));
        change.step == Step::Template || adder.is_some_and(|adder| adder.source == change.source)
    };
    match change.path.in_container() {
        Some(place) => place.rest.is_empty() || place.field() == "env",
        None => change.path.is_within("spec.readinessGates") || volume_at(&change.path).is_some_and(adds),
    }
}

/// The mounts of these volumes, the containers that were added with such a mount, and the variables that name its path.
/// `volumes` has the policy that wanted each, and why its users go.
fn users_of<'a>(
    volumes: &'a HashMap<&str, (&'a str, Skip)>,
    pod: &'a MergedPod<'a>,
    suspects: &Suspects<'a>,
) -> Vec<(&'a Note, &'a Skip)> {
    let mut users = Vec::new();
    let mut paths_by_policy = HashMap::new();
    for container in &pod.containers {
        for (list, path_field) in [("volumeMounts", "mountPath"), ("volumeDevices", "devicePath")] {
            for mount in container.entries(list) {
                let Some((policy, skip)) = volumes.get(name_of(mount)) else { continue };
                let Some(change) = suspects.change_at(&container.entry_path(list, mount)) else { continue };
                let addition = suspects.addition_of(container).filter(|addition| addition.source == change.source);
                users.push((addition.unwrap_or(change), skip));
                let path = text(&mount[path_field]).trim_end_matches('/');
                paths_by_policy.extend([*policy, &*change.source].map(|policy| ((policy, path), skip)));
            }
        }
    }
    if paths_by_policy.is_empty() {
        return users;
    }
    for container in &pod.containers {
        for variable in container.entries("env") {
            let Some(change) = suspects.change_at(&container.entry_path("env", variable)) else { continue };
            let mut folders = folders_named_in(text(&variable["value"]));
            users.extend(folders.find_map(|folder| Some((change, *paths_by_policy.get(&(&*change.source, folder))?))));
        }
    }
    users
}

/// Each absolute path in a text such as `-javaagent:/opt/agent.jar` or `unix:///run/stats.sock`, and each folder above it.
fn folders_named_in(value: &str) -> impl Iterator<Item = &str> {
    let words = value.split(|symbol: char| symbol.is_whitespace() || ":=,;@\"'".contains(symbol));
    // After a URL's two slashes comes its host, which is empty if a path follows at once.
    let paths = words.map(|word| word.strip_prefix("//").unwrap_or(word)).filter(|word| word.starts_with('/'));
    paths.flat_map(|path| {
        let ends = path.match_indices('/').skip(1).map(|(end, _)| end).chain([path.len()]);
        ends.take_while(|end| *end <= LONGEST_PATH).map(|end| &path[..end])
    })
}
