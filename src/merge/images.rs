//! The step that moves images to other registries.

use std::cmp::Reverse;

use serde_json::Value;

use super::fields::Merger;
use super::{ChangeKind, Layer, Outcome, Skip, SkipReason};
use crate::api::tailoring::ImageRule;
use crate::pod::image::{ANY_HOST, Image, is_same_prefix, rest_under};
use crate::pod::{ContainerList, name_of};

pub(super) fn rewrite(merger: &mut Merger<'_>, spec: &mut Value, layers: &[Layer<'_>]) {
    let origins = merger.options.origins;
    for list in [ContainerList::INIT.field, ContainerList::PLAIN.field, "volumes"] {
        for entry in spec.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            let name = name_of(entry).to_owned();
            let is_volume = list == "volumes";
            let (pointer, field) =
                if is_volume { ("/image/reference", "image.reference") } else { ("/image", "image") };
            let reaches = |layer: &Layer<'_>| if is_volume { !layer.only_late } else { layer.reaches(&name, origins) };
            if let Some(slot) = entry.pointer_mut(pointer) {
                merger
                    .at_field(&format!("{list}[{name}].{field}"), |merger| rewrite_one(merger, slot, layers, reaches));
            }
        }
    }
}

fn rewrite_one(merger: &mut Merger<'_>, slot: &mut Value, layers: &[Layer<'_>], reaches: impl Fn(&Layer<'_>) -> bool) {
    let Some(Image { name, version }) = slot.as_str().and_then(Image::parse) else { return };
    // Or a second run would move it again. What a team calls done does not bind a cluster policy.
    let binding = || layers.iter().filter(|layer| Some(layer.tier) >= merger.tier);
    let mut moves = binding().flat_map(|layer| layer.images).filter(|rule| !is_same_prefix(&rule.from, &rule.to));
    if moves.any(|rule| rest_under(&name, &rule.to).is_some()) {
        return;
    }
    let rules =
        binding().filter_map(|layer| Some((layer, longest(layer.images, &name)?))).filter(|(layer, _)| reaches(layer));
    let Some((layer, (rule, rest))) = rules.min_by_key(|(layer, _)| Reverse(layer.tier)) else { return };
    merger.source = layer.source.clone();
    if is_same_prefix(&rule.from, &rule.to)
        || !merger.takes(layer)
        || merger.objection(ChangeKind::Enter(slot)).is_some()
    {
        return;
    }
    let moved = if rule.keep_host {
        // A path can hold neither a port's colon nor the capitals that a host may have.
        format!("{}/{}{version}", rule.to, name.replace(':', "-").to_ascii_lowercase())
    } else {
        format!("{}{rest}{version}", rule.to)
    };
    if Image::parse(&moved).is_some_and(|image| rest_under(&image.name, &rule.to).is_some()) {
        merger.whole(slot, &moved.into());
    } else {
        let skip = Skip::new(SkipReason::BadValue, format!("{moved:?} would be no image under {}", rule.to));
        merger.note(&moved.into(), Outcome::Skipped(skip));
    }
}

/// The rule with the longest `from` that the name is under, and the rest of the name.
fn longest<'r, 'n>(rules: &'r [ImageRule], name: &'n str) -> Option<(&'r ImageRule, &'n str)> {
    let fitting = rules.iter().filter_map(|rule| Some((rule, rest_under(name, &rule.from)?)));
    fitting.min_by_key(|(rule, rest)| (rest.len(), rule.from == ANY_HOST))
}
