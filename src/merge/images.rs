//! Image references, and the step that moves them to other registries.

use std::cmp::Reverse;

use container_image_dist_ref::ImgRef;
use serde_json::Value;

use super::Layer;
use super::containers::ContainerList;
use super::fields::Merger;
use super::json::name_of;
use super::notes::{Outcome, Skip};
use crate::api::tailoring::ImageRule;

pub const ANY_HOST: &str = "*";
const HUB: &str = "docker.io";

/// A valid image reference.
pub struct Image<'a> {
    /// With its host, as `docker.io/library/nginx`.
    pub name: String,
    /// Its tag and digest as they were written, each with its sign.
    pub version: &'a str,
}

impl<'a> Image<'a> {
    pub fn parse(reference: &'a str) -> Option<Self> {
        let parsed = ImgRef::new(reference).ok()?;
        let (name, version) = reference.split_at_checked(parsed.name().to_str().len())?;
        let (host, path) = name.split_once('/').filter(|(first, _)| is_host(first)).unwrap_or((HUB, name));
        let library = if canonical(host) == HUB && !path.contains('/') { "library/" } else { "" };
        Some(Self { name: format!("{}/{library}{path}", canonical(host)), version })
    }

    /// As a runtime pulls it.
    pub fn in_full(&self) -> String {
        format!("{}{}", self.name, if self.version.is_empty() { ":latest" } else { self.version })
    }
}

/// As opposed to a user of Docker Hub.
pub fn is_host(first_part: &str) -> bool {
    first_part.contains(['.', ':']) || first_part == "localhost"
}

/// Of a name, or of the start of one.
fn canonical(name: &str) -> &str {
    name.strip_prefix("index.").filter(|rest| rest.split('/').next() == Some(HUB)).unwrap_or(name)
}

/// What follows `prefix` in a name, if it ends at a `/` or at the name's end.
pub fn rest_under<'n>(name: &'n str, prefix: &str) -> Option<&'n str> {
    match prefix {
        ANY_HOST => name.find('/').map(|end| &name[end..]),
        _ => canonical(name).strip_prefix(canonical(prefix)).filter(|rest| rest.is_empty() || rest.starts_with('/')),
    }
}

pub(super) fn rewrite(merger: &mut Merger<'_>, spec: &mut Value, layers: &[Layer<'_>]) {
    for list in [ContainerList::INIT.field, ContainerList::PLAIN.field, "volumes"] {
        for entry in spec.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            let (name, is_volume) = (name_of(entry).to_owned(), list == "volumes");
            let (pointer, field) =
                if is_volume { ("/image/reference", "image.reference") } else { ("/image", "image") };
            let reaches = |layer: &Layer<'_>| if is_volume { !layer.only_late } else { layer.reaches(&name) };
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
    if binding().flat_map(|layer| layer.images).any(|rule| rest_under(&name, &rule.to).is_some()) {
        return;
    }
    let rules = binding().filter_map(|layer| Some((layer, longest(layer.images, &name).filter(|_| reaches(layer))?)));
    let Some((layer, (rule, rest))) = rules.min_by_key(|(layer, _)| Reverse(layer.tier)) else { return };
    if !merger.takes(layer) || merger.fence_against(&layer.source).is_some() {
        return;
    }
    merger.source = layer.source.clone();
    let moved = format!("{}{rest}{version}", rule.to);
    if Image::parse(&moved).is_some_and(|image| rest_under(&image.name, &rule.to).is_some()) {
        merger.whole(slot, &moved.into());
    } else {
        let skip = Skip::new("BadValue", format!("{moved:?} would be no image under {}", rule.to));
        merger.note(&moved.into(), Outcome::Skipped(skip));
    }
}

/// The rule with the longest `from` that the name is under, and the rest of the name.
fn longest<'r, 'n>(rules: &'r [ImageRule], name: &'n str) -> Option<(&'r ImageRule, &'n str)> {
    let fitting = rules.iter().filter_map(|rule| Some((rule, rest_under(name, &rule.from)?)));
    fitting.min_by_key(|(rule, rest)| (rest.len(), rule.from == ANY_HOST))
}
