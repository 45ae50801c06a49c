//! The pods that are too large to be given policies.

use serde_json::Value;

use super::effect::EPHEMERAL;
use crate::merge::{ContainerList, items};

/// Each policy's `default` is laid on every container, so their number multiplies the work.
pub const MOST_CONTAINERS: usize = 500;

/// Says so, if the pod has.
pub fn too_many_containers(pod: &Value) -> Option<String> {
    let count = ContainerList::all_in(&pod["spec"]).count() + items(&pod["spec"][EPHEMERAL]).len();
    (count > MOST_CONTAINERS)
        .then(|| format!("it has {count} containers, and podtailor shapes pods of up to {MOST_CONTAINERS}"))
}
