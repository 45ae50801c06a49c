//! Cluster policies and teams' in one merge: who has the last word, and what a team leaves alone.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::containers::PRIMARY_ANNOTATIONS;
use super::{Layer, Note, Outcome, Skip, Step, Vetoes};
use crate::pod::{ContainerList, and_ancestors, covers, is_reserved, items, name_of, text};

const REASON: &str = "ClusterPolicy";

/// In the order in which they act: the first template to fill a field wins, and the last override.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tier {
    Team,
    Cluster,
}

/// The containers and volumes that cluster policies add, which no team's layer touches. Empty without such a layer.
#[derive(Debug, Default)]
pub struct Fence {
    teams: HashSet<Arc<str>>,
    /// By path, the layer that adds each.
    adders: HashMap<String, Arc<str>>,
    /// By path, a layer whose override, removal or container rests on what the pod has there.
    reliers: HashMap<String, Arc<str>>,
    /// By path, a layer that would add what the pod has there, where an override can make the two alike. A later merge
    /// takes it for added, and would put back what a team had removed from it.
    namesakes: HashMap<String, Arc<str>>,
}

impl Fence {
    /// What `own` has under such a name is its own, unless it is what the layer gives, or it `was_added` before. That
    /// takes the layer's source, `containers` or `volumes`, and the name.
    pub fn new(layers: &[Layer<'_>], own: &Value, was_added: impl Fn(&str, &str, &str) -> bool) -> Self {
        let of_tier = |tier| layers.iter().filter(move |layer| layer.tier == tier);
        let mut fence = Self { teams: of_tier(Tier::Team).map(|it| it.source.clone()).collect(), ..Self::default() };
        if fence.teams.is_empty() {
            return fence;
        }
        let containers = HashMap::<_, _>::from_iter(ContainerList::all_in(&own["spec"]).map(|it| (name_of(it), it)));
        let volumes = HashMap::<_, _>::from_iter(items(&own["spec"]["volumes"]).iter().map(|it| (name_of(it), it)));
        let overlays = || layers.iter().map(|layer| &layer.overlay["spec"]);
        let overridden_containers = HashSet::<_>::from_iter(overlays().flat_map(addable_in).map(name_of));
        let overridden_volumes = HashSet::<_>::from_iter(overlays().flat_map(|it| items(&it["volumes"])).map(name_of));
        for layer in of_tier(Tier::Cluster) {
            let specs = [&layer.template["spec"], &layer.overlay["spec"]];
            let claim = |paths: &mut HashMap<String, Arc<str>>, list: &str, name: &str| {
                paths.entry(format!("spec.{list}[{name}]")).or_insert_with(|| layer.source.clone());
            };
            for entry in specs.into_iter().flat_map(addable_in) {
                let name = name_of(entry);
                if containers.get(name).is_none_or(|own| image_of(own) == image_of(entry))
                    || was_added(&layer.source, "containers", name)
                {
                    ContainerList::BOTH.iter().for_each(|list| claim(&mut fence.adders, list.field, name));
                } else if overridden_containers.contains(name) {
                    ContainerList::BOTH.iter().for_each(|list| claim(&mut fence.namesakes, list.field, name));
                }
            }
            for volume in specs.into_iter().flat_map(|spec| items(&spec["volumes"])) {
                let name = name_of(volume);
                if volumes.get(name).is_none_or(|own| covers(own, volume)) || was_added(&layer.source, "volumes", name)
                {
                    claim(&mut fence.adders, "volumes", name);
                } else if overridden_volumes.contains(name) {
                    claim(&mut fence.namesakes, "volumes", name);
                }
            }
            let paths = relied_on(layer, |volume| volumes.contains_key(volume));
            fence.reliers.extend(paths.into_iter().map(|path| (path, layer.source.clone())));
        }
        fence
    }

    pub fn has_teams(&self) -> bool {
        !self.teams.is_empty()
    }

    pub fn is_a_teams(&self, change: &Note) -> bool {
        self.teams.contains(&change.source)
    }

    /// Whether a team's changes give way to this one.
    pub fn upholds(&self, change: &Note) -> bool {
        self.has_teams() && !self.is_a_teams(change) && (change.is_forced() || self.adder_of(&change.path).is_some())
    }

    /// Why the layer `source` may not change what is at `path`.
    pub(super) fn objection(&self, source: &str, path: &str, is_removal: bool) -> Option<Skip> {
        if !self.teams.contains(source) {
            return None;
        }
        let entry = path.get(..=path.find(']')?)?;
        let namesake = self.namesakes.get(entry).filter(|_| is_removal);
        let claims =
            [(self.adders.get(entry), "adds"), (self.reliers.get(entry), "relies on"), (namesake, "also gives")];
        let (policy, verb) = claims.into_iter().find_map(|(policy, verb)| Some((policy?, verb)))?;
        Some(Skip::new(REASON, format!("the cluster policy {policy} {verb} it, and a team's policy leaves that alone")))
    }

    fn adder_of(&self, path: &str) -> Option<&str> {
        self.adders.get(path.get(..=path.find(']')?)?).map(Arc::as_ref)
    }

    /// Vetoes what a team's override set where a cluster policy then removed it. Says whether there was any.
    pub fn veto_what_is_removed(&self, notes: &[Note], vetoes: &mut Vetoes<'_>) -> bool {
        let removals = notes.iter().filter(|note| note.outcome == Outcome::Removed && note.step == Step::Remove);
        let removers =
            HashMap::<_, _>::from_iter(removals.filter(|note| self.upholds(note)).map(|it| (&*it.path, &it.source)));
        let is_suspect =
            |note: &&Note| note.step == Step::Override && note.outcome == Outcome::Set && self.is_a_teams(note);
        let mut has_vetoed = false;
        for note in notes.iter().filter(is_suspect) {
            if let Some(remover) = and_ancestors(&note.path).find_map(|path| removers.get(path)) {
                vetoes.add(note, Skip::new(REASON, format!("the cluster policy {remover} removes it")));
                has_vetoed = true;
            }
        }
        has_vetoed
    }
}

/// The entries that add a container to a pod which has none of their name.
fn addable_in(spec: &Value) -> impl Iterator<Item = &Value> {
    ContainerList::all_in(spec).filter(|entry| entry["image"].is_string() && !is_reserved(name_of(entry)))
}

/// The pod's own volumes that the layer mounts for good, and what says which container its `primary` is.
fn relied_on(layer: &Layer<'_>, is_own_volume: impl Fn(&str) -> bool) -> Vec<String> {
    let overriding = || ContainerList::all_in(&layer.overlay["spec"]);
    let added = ContainerList::all_in(&layer.template["spec"]).filter(|entry| entry["image"].is_string());
    let mounts = overriding().chain(added).flat_map(|entry| items(&entry["volumeMounts"]));
    let volumes = mounts.map(name_of).filter(|name| is_own_volume(name)).map(|name| format!("spec.volumes[{name}]"));
    let removed_from =
        layer.removals.iter().filter(|it| it.is_in_spec("containers")).filter_map(|it| it.0[1].key.as_deref());
    let names_primary = overriding().map(name_of).chain(removed_from).any(|name| name == ContainerList::PLAIN.main);
    let annotations = PRIMARY_ANNOTATIONS.iter().filter(|_| names_primary);
    volumes.chain(annotations.map(|key| format!("metadata.annotations[{key}]"))).collect()
}

/// Without the registry and the folders, which `images` may have changed.
fn image_of(container: &Value) -> Option<&str> {
    text(&container["image"]).rsplit('/').next()
}
