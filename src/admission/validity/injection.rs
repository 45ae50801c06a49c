//! Half an injection is worse than none. A Java agent's option breaks the application once the init container that
//! brings the agent is gone. So a container or a volume that the namespace refuses takes along what came with it.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde_json::Value;

use super::named_paths::{paths_named_in, places_along};
use super::pod::MergedPod;
use super::suspects::Suspects;
use crate::merge::{Note, Outcome, PartKind, Skip, SkipReason, Step, Vetoes, env_references};
use crate::pod::{ContainerList, PodPath, adds_a_container, name_of, text, tidy_path};

/// The reasons for which a namespace refuses a part.
const REFUSALS: [SkipReason; 3] = [SkipReason::PodSecurity, SkipReason::Quota, SkipReason::ResourceClash];

/// Vetoes the changes that belong with a skipped container or volume, and says whether there were any. Each may leave
/// others behind in its turn, which the next round finds.
pub fn veto_leftovers(pod: &MergedPod<'_>, vetoes: &mut Vetoes) -> bool {
    let refused = pod.notes.iter().filter_map(|note| Some((note, note.skip()?.reason)));
    let refused = Vec::from_iter(refused.filter(|(_, reason)| REFUSALS.contains(reason)));
    if refused.is_empty() && pod.context.earlier_refusal.is_none() {
        return false;
    }
    // Another policy may have given the pod a part of the same name, and then nothing is missing.
    let containers = HashSet::<_>::from_iter(pod.containers.iter().map(|container| container.name));
    let mut halved_policies = halved_earlier(pod, &containers);
    let mut volumes = HashMap::new();

    let mut variables = HashMap::new();
    for (note, reason) in refused {
        let skip = |kind: &str, name: &str| goes_with(reason, kind, name);
        if let Some((_, name)) = note.path.as_container().filter(|(_, name)| !containers.contains(name)) {
            halved_policies.entry(&*note.source).or_insert_with(|| skip("container", name));
        } else if let Some(name) = volume_at(&note.path).filter(|name| pod.volume(name).is_none()) {
            volumes.entry(name).or_insert_with(|| (&*note.source, skip("volume", name)));
        } else if let Some(("env", name)) = note.path.last_entry() {
            variables.insert(&note.path, (&*note.source, skip("variable", name)));
        }
    }
    let suspects = Suspects::new(pod, SkipReason::PodSecurity);
    let injected = pod.notes.iter().filter_map(|note| Some((note, halved_policies.get(&*note.source)?)));
    let mut leftovers = Vec::from_iter(injected.filter(|(note, _)| is_injected(pod, note)));
    let mut missing = MissingParts { volumes: &volumes, variables: &variables, mount_paths: HashMap::new() };
    leftovers.extend(missing.mounts(&suspects));
    leftovers.extend(missing.texts(&suspects));
    leftovers.retain(|(change, _)| change.outcome == Outcome::Set && suspects.may_skip(change));

    // The first reason that is given for a change is the one that is shown.
    leftovers.iter().for_each(|(change, skip)| vetoes.add(change, Skip::clone(skip)));
    !leftovers.is_empty()
}

fn goes_with(reason: SkipReason, kind: &str, name: &str) -> Skip {
    Skip::new(reason, format!("it goes with the {kind} {name}, which is skipped"))
}

/// The policies whose container was skipped in an earlier call. This call gives them only to the containers that
/// other webhooks have added since, so it has no note of that skip.
fn halved_earlier<'a>(pod: &'a MergedPod<'a>, containers: &HashSet<&str>) -> HashMap<&'a str, Skip> {
    let Some(reason) = pod.context.earlier_refusal else { return HashMap::new() };
    let halved = pod.layers.iter().filter(|layer| layer.only_late).filter_map(|layer| {
        let entries = [layer.template, layer.overlay].into_iter().flat_map(|part| ContainerList::all_in(&part["spec"]));
        let absent =
            entries.filter(|entry| adds_a_container(entry)).map(name_of).find(|it| !containers.contains(it))?;
        Some((&*layer.source, goes_with(reason, "container", absent)))
    });
    halved.collect()
}

fn volume_at(path: &PodPath) -> Option<&str> {
    path.key_in("spec.volumes").filter(|_| path.first_entry() == Some(path))
}

/// Whether the change is about a container or a volume that its policy adds, a variable or a readiness gate.
fn is_injected(pod: &MergedPod<'_>, change: &Note) -> bool {
    // An override of one of the pod's own volumes is no part of an injection.
    let adds = |volume: &str| {
        change.step == Step::Template || pod.context.origins.adder_of(PartKind::Volume, volume).is_some()
    };
    match change.path.in_container() {
        Some(place) => place.rest.is_empty() || place.field() == "env",
        None => change.path.is_within("spec.readinessGates") || volume_at(&change.path).is_some_and(adds),
    }
}

/// The volumes and variables that policies could not give the pod, each with the reason for which its users go.
struct MissingParts<'a> {
    /// By name, with the policy that wanted it.
    volumes: &'a HashMap<&'a str, (&'a str, Skip)>,
    /// By path, likewise.
    variables: &'a HashMap<&'a PodPath, (&'a str, Skip)>,
    /// Where those volumes would have been, by policy and path.
    mount_paths: HashMap<(&'a str, Cow<'a, str>), &'a Skip>,
}

impl<'a> MissingParts<'a> {
    /// The mounts of the volumes, and the containers that were added with such a mount. It notes their paths.
    fn mounts(&mut self, suspects: &Suspects<'a>) -> Vec<(&'a Note, &'a Skip)> {
        let mut users = Vec::new();
        for container in &suspects.pod.containers {
            for (list, path_field) in [("volumeMounts", "mountPath"), ("volumeDevices", "devicePath")] {
                for mount in container.entries(list) {
                    let Some((policy, skip)) = self.volumes.get(name_of(mount)) else { continue };
                    let Some(change) = suspects.change_at(&container.entry_path(list, mount)) else { continue };
                    let addition = suspects.addition_of(container).filter(|addition| addition.source == change.source);
                    users.push((addition.unwrap_or(change), skip));
                    let path = tidy_path(text(&mount[path_field]));
                    self.mount_paths.extend([*policy, &*change.source].map(|policy| ((policy, path.clone()), skip)));
                }
            }
        }
        users
    }

    /// The variables and command lines that name such a path or variable. A command and its arguments go together.
    fn texts(&self, suspects: &Suspects<'a>) -> Vec<(&'a Note, &'a Skip)> {
        // Several policies can have extended one variable.
        let extensions =
            suspects.pod.notes.iter().filter(|note| note.is_extension).into_group_map_by(|note| &note.path);
        let mut users = Vec::new();
        for container in &suspects.pod.containers {
            let defined: HashSet<&str> = container.entries("env").iter().map(name_of).collect();
            let lack_in = |change: &Note, word: &Value| {
                let policy = &*change.source;
                let by_path = paths_named_in(text(word)).find_map(|path| {
                    places_along(&path).find_map(|place| self.mount_paths.get(&(policy, place.into())).copied())
                });
                let undefined = env_references(word).filter(|name| !defined.contains(name));
                let mut skipped = undefined.filter_map(|name| self.variables.get(&container.path("env").key(name)));
                by_path.or_else(|| skipped.find(|(wanted_by, _)| *wanted_by == policy).map(|(_, skip)| skip))
            };
            for variable in container.entries("env") {
                let Some(change) = suspects.change_at(&container.entry_path("env", variable)) else { continue };
                for change in extensions.get(&change.path).into_iter().flatten().copied().chain([change]) {
                    users.extend(lack_in(change, &variable["value"]).map(|skip| (change, skip)));
                }
            }
            let parts = ["command", "args"]
                .map(|field| suspects.change_at(&container.path(field)).map(|change| (change, field)));
            for (change, field) in parts.into_iter().flatten() {
                let Some(skip) = container.entries(field).iter().find_map(|word| lack_in(change, word)) else {
                    continue;
                };
                let same_policy = parts.into_iter().flatten().filter(|(other, _)| other.source == change.source);
                users.extend(same_policy.map(|(other, _)| (other, skip)));
            }
        }
        users
    }
}
