//! Images that are never pulled. A node has such an image only under the name that it was loaded with.

use super::Violations;
use super::pod::MergedPod;
use super::suspects::Suspects;
use crate::merge::{SkipReason, Step};
use crate::pod::{PodPath, items, name_of};

pub fn rewrite_of_an_image_that_is_not_pulled(pod: &MergedPod<'_>, found: &mut Violations) {
    if pod.layers.iter().all(|layer| layer.images.is_empty()) {
        return;
    }
    let containers = pod.containers.iter().filter(|container| container.fields["imagePullPolicy"] == "Never");
    let volumes = items(&pod.spec["volumes"]).iter().filter(|volume| volume["image"]["pullPolicy"] == "Never");
    let of_volumes = volumes.map(|volume| PodPath::spec("volumes").key(name_of(volume)).field("image.reference"));
    let suspects = Suspects::new(pod, SkipReason::NotPulled);
    for path in containers.map(|container| container.path("image")).chain(of_volumes) {
        if suspects.change_at(&path).is_some_and(|change| change.step == Step::Images && suspects.may_skip(change)) {
            found.clash([path], "its pull policy is Never, so a node has the image only under its own name");
        }
    }
}
