//! Cluster policies and teams' in one merge: who has the last word, and what a team leaves alone.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::containers::PRIMARY_ANNOTATIONS;
use super::origins::{offered_in, offered_parts};
use super::{
    ChangeKind, Guard, Layer, Note, Origins, Outcome, PartKind, ProposedChange, Skip, SkipReason, Step, Vetoes,
};
use crate::pod::{ContainerList, PodPath, items, name_of};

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
    adders: HashMap<PodPath, Arc<str>>,
    /// By path, a layer whose override, removal or container rests on what the pod has there.
    reliers: HashMap<PodPath, Arc<str>>,
    /// By path, a layer that would add what the pod has there, where an override can make the two alike. A later merge
    /// takes it for added, and would put back what a team had removed from it.
    namesakes: HashMap<PodPath, Arc<str>>,
}

impl Fence {
    pub fn new(layers: &[Layer<'_>], own: &Value, origins: &Origins<'_>) -> Self {
        let of_tier = |tier| layers.iter().filter(move |layer| layer.tier == tier);
        let mut fence = Self { teams: of_tier(Tier::Team).map(|it| it.source.clone()).collect(), ..Self::default() };
        if fence.teams.is_empty() {
            return fence;
        }
        let own_volumes = HashSet::<_>::from_iter(items(&own["spec"]["volumes"]).iter().map(name_of));
        let overridden = layers.iter().flat_map(|layer| offered_in(&layer.overlay["spec"]));
        let overridden = HashSet::<_>::from_iter(overridden.map(|(kind, entry)| (kind, name_of(entry))));
        for layer in of_tier(Tier::Cluster) {
            for (kind, entry) in offered_parts(layer) {
                let name = name_of(entry);
                let adder = origins.adder_of(kind, name).map(|position| &layers[position]);
                let (claims, source) = match adder.filter(|adder| adder.tier == Tier::Cluster) {
                    Some(adder) => (&mut fence.adders, &adder.source),
                    None if overridden.contains(&(kind, name)) => (&mut fence.namesakes, &layer.source),
                    None => continue,
                };
                let lists = if kind == PartKind::Volume { &["volumes"][..] } else { &["initContainers", "containers"] };
                lists.iter().for_each(|list| _ = claims.entry(PodPath::spec(list).key(name)).or_insert(source.clone()));
            }
            let paths = relied_on(layer, |volume| own_volumes.contains(volume));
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
        let is_in_an_added_part = || change.path.first_entry().is_some_and(|entry| self.adders.contains_key(entry));
        self.has_teams() && !self.is_a_teams(change) && (change.is_forced() || is_in_an_added_part())
    }

    /// Vetoes what a team's override set where a cluster policy then removed it. Says whether there was any.
    pub fn veto_what_is_removed(&self, notes: &[Note], vetoes: &mut Vetoes) -> bool {
        if !self.has_teams() {
            return false;
        }
        let removals = notes.iter().filter(|note| note.outcome == Outcome::Removed && note.step == Step::Remove);
        let removers =
            HashMap::<_, _>::from_iter(removals.filter(|note| self.upholds(note)).map(|it| (&*it.path, &it.source)));
        let is_suspect =
            |note: &&Note| note.step == Step::Override && note.outcome == Outcome::Set && self.is_a_teams(note);
        let mut has_vetoed = false;
        for note in notes.iter().filter(is_suspect) {
            if let Some(remover) = note.path.and_ancestors().find_map(|path| removers.get(path)) {
                vetoes.add(
                    note,
                    Skip::new(SkipReason::ClusterPolicy, format!("the cluster policy {remover} removes it")),
                );
                has_vetoed = true;
            }
        }
        has_vetoed
    }
}

impl Guard for Fence {
    fn objection(&self, attempt: &ProposedChange<'_>) -> Option<Skip> {
        if !self.teams.contains(attempt.source) {
            return None;
        }
        let entry = attempt.path.first_entry()?;
        let is_removal = attempt.step == Step::Remove && !matches!(attempt.edit, ChangeKind::Enter(_));
        let namesake = if is_removal { self.namesakes.get(entry) } else { None };
        let claims =
            [(self.adders.get(entry), "adds"), (self.reliers.get(entry), "relies on"), (namesake, "also gives")];
        let (policy, verb) = claims.into_iter().find_map(|(policy, verb)| Some((policy?, verb)))?;
        let message = format!("the cluster policy {policy} {verb} it, and a team's policy leaves that alone");
        Some(Skip::new(SkipReason::ClusterPolicy, message))
    }
}

/// The pod's own volumes that the layer mounts for good, and what says which container its `primary` is.
fn relied_on(layer: &Layer<'_>, is_own_volume: impl Fn(&str) -> bool) -> Vec<PodPath> {
    let overriding = || ContainerList::all_in(&layer.overlay["spec"]);
    let added = ContainerList::all_in(&layer.template["spec"]).filter(|entry| entry["image"].is_string());
    let mounts = overriding().chain(added).flat_map(|entry| items(&entry["volumeMounts"]));
    let volumes = mounts.map(name_of).filter(|name| is_own_volume(name)).map(|name| PodPath::spec("volumes").key(name));
    let removed_from =
        layer.removals.iter().filter(|it| it.is_in_spec("containers")).filter_map(|it| it.0[1].key.as_deref());
    let names_primary = overriding().map(name_of).chain(removed_from).any(|name| name == ContainerList::PLAIN.main);
    let annotations = if names_primary { &PRIMARY_ANNOTATIONS[..] } else { &[] };
    volumes.chain(annotations.iter().map(|key| PodPath::annotation(key))).collect()
}
