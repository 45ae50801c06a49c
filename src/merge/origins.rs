//! Who added each container and volume of a pod: its author, a layer, or another webhook.
//!
//! A pod can come back with what an earlier merge added to it: when another webhook has it sent again, or as a copy of
//! a running pod. Its record tells for certain. Without a record, a part counts as a layer's if it is what that layer
//! would add.

use std::collections::HashMap;

use serde_json::Value;

use super::{Layer, volumes};
use crate::pod::{ContainerList, adds_a_container, covers, items, name_of, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PartKind {
    /// An init container too.
    Container,
    Volume,
}

#[derive(Debug, Default)]
pub struct Origins<'a> {
    /// The position of the layer that adds each part, or has added it. Any other part is the pod's own, or late.
    adders: HashMap<(PartKind, &'a str), usize>,
    /// The containers that other webhooks have added since the record was written, sorted by name.
    late_containers: &'a [&'a str],
}

impl<'a> Origins<'a> {
    /// `is_recorded` tells whether the pod's record names a layer as the one that added a part.
    pub fn new(
        layers: &[Layer<'a>],
        pod: &Value,
        late_containers: &'a [&'a str],
        is_recorded: impl Fn(&Layer<'_>, PartKind, &str) -> bool,
    ) -> Self {
        let mut offers = Vec::new();
        for (position, layer) in layers.iter().enumerate() {
            offers.extend(offered_parts(layer).map(|(kind, entry)| (layer, position, kind, entry)));
        }
        let mut adders = HashMap::new();
        if !offers.is_empty() {
            let present =
                HashMap::<_, _>::from_iter(parts_of(&pod["spec"]).map(|(kind, it)| ((kind, name_of(it)), it)));
            // A team cannot take the name of a part that a cluster policy adds, so the cluster's offers come first.
            offers.sort_by_key(|(layer, ..)| std::cmp::Reverse(layer.tier));
            for (layer, position, kind, entry) in offers {
                let is_alike = |own: &&Value| match kind {
                    PartKind::Container => image_name(own) == image_name(entry),
                    PartKind::Volume => covers(own, entry),
                };
                let name = name_of(entry);
                if present.get(&(kind, name)).is_none_or(is_alike) || is_recorded(layer, kind, name) {
                    adders.entry((kind, name)).or_insert(position);
                }
            }
        }
        Self { adders, late_containers }
    }

    /// The position of the layer that adds this part, or has added it.
    pub fn adder_of(&self, kind: PartKind, name: &str) -> Option<usize> {
        self.adders.get(&(kind, name)).copied()
    }

    pub fn is_late(&self, container: &str) -> bool {
        self.late_containers.binary_search(&container).is_ok()
    }
}

/// The entries of a layer that add a container or a volume to a pod which has none of that name.
pub(super) fn offered_parts<'a>(layer: &Layer<'a>) -> impl Iterator<Item = (PartKind, &'a Value)> + use<'a> {
    [layer.template, layer.overlay].into_iter().flat_map(|part| offered_in(&part["spec"]))
}

pub(super) fn offered_in(spec: &Value) -> impl Iterator<Item = (PartKind, &Value)> {
    parts_of(spec).filter(|(kind, entry)| {
        if *kind == PartKind::Volume { !volumes::is_for_every(entry) } else { adds_a_container(entry) }
    })
}

fn parts_of(spec: &Value) -> impl Iterator<Item = (PartKind, &Value)> {
    let containers = ContainerList::all_in(spec).map(|container| (PartKind::Container, container));
    containers.chain(items(&spec["volumes"]).iter().map(|volume| (PartKind::Volume, volume)))
}

/// Without the registry and the folders, which `images` may have changed.
fn image_name(container: &Value) -> Option<&str> {
    text(&container["image"]).rsplit('/').next()
}
