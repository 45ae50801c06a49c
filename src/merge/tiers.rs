//! Cluster policies and teams' in one merge: who has the last word, and what a team leaves alone.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::containers::PRIMARY_ANNOTATIONS;
use super::{
    ContainerList, Layer, Note, Outcome, Skip, Step, Vetoes, and_ancestors, covers, is_reserved, items, name_of, text,
};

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
}

impl Fence {
    /// What `own` has under such a name is its own, unless it is what the layer gives, or `was_given` the layer before.
    pub fn new(layers: &[Layer<'_>], own: &Value, was_given: impl Fn(&Layer<'_>) -> bool) -> Self {
        let of_tier = |tier| layers.iter().filter(move |layer| layer.tier == tier);
        let mut fence = Self { teams: of_tier(Tier::Team).map(|it| it.source.clone()).collect(), ..Self::default() };
        if fence.teams.is_empty() {
            return fence;
        }
        let containers = HashMap::<_, _>::from_iter(ContainerList::all_in(&own["spec"]).map(|it| (name_of(it), it)));
        let volumes = HashMap::<_, _>::from_iter(items(&own["spec"]["volumes"]).iter().map(|it| (name_of(it), it)));
        for layer in of_tier(Tier::Cluster) {
            let (was_given, specs) = (was_given(layer), [&layer.template["spec"], &layer.overlay["spec"]]);
            let mut add = |list: &str, name: &str| {
                fence.adders.entry(format!("spec.{list}[{name}]")).or_insert_with(|| layer.source.clone());
            };
            for entry in specs.into_iter().flat_map(ContainerList::all_in).filter(|it| it["image"].is_string()) {
                let is_added =
                    was_given || containers.get(name_of(entry)).is_none_or(|own| image_of(own) == image_of(entry));
                if is_added && !is_reserved(name_of(entry)) {
                    ContainerList::BOTH.iter().for_each(|list| add(list.field, name_of(entry)));
                }
            }
            for volume in specs.into_iter().flat_map(|spec| items(&spec["volumes"])) {
                if was_given || volumes.get(name_of(volume)).is_none_or(|own| covers(own, volume)) {
                    add("volumes", name_of(volume));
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
    pub(super) fn objection(&self, source: &str, path: &str) -> Option<Skip> {
        if !self.teams.contains(source) {
            return None;
        }
        let relier = || Some((self.reliers.get(path.get(..=path.find(']')?)?)?.as_ref(), "relies on"));
        let (policy, verb) = self.adder_of(path).map(|adder| (adder, "adds")).or_else(relier)?;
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
