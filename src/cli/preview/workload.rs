//! Checks the input's pods and workloads.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use crate::admission::Tailored;
use crate::api::{Kind, Selector};
use crate::inventory::PodSource;
use crate::manifest::schema::{self, known};
use crate::manifest::{Findings, Manifest};
use crate::merge::source_of;
use crate::pod::PodPath;

pub const KINDS_IN_WORDS: &str = "Pod, Deployment, StatefulSet, DaemonSet, ReplicaSet, Job or CronJob";

static SCHEMAS: LazyLock<[Value; 3]> = LazyLock::new(|| {
    PodSource::POD_PATHS.map(|(_, path)| known::holding_pod(&Vec::from_iter(path.split('/').skip(1))))
});

/// From the input, if the fields that podtailor knows have the right types. Others pass through.
pub fn read(kind: Kind, object: &Manifest, namespace: &str, findings: &mut Findings) -> Option<PodSource> {
    let schema = &SCHEMAS[PodSource::POD_PATHS.iter().position(|(kinds, _)| kinds.contains(&kind))?];
    let mut value = schema::check_built_in(object, schema, findings)?;
    value["metadata"]["namespace"] = namespace.into();
    PodSource::new(kind, value)
}

/// The webhook sees only the pod, so it cannot warn of this.
pub(super) fn disowning_label(source: &PodSource, tailored: &Tailored) -> Option<String> {
    let selector = Selector::deserialize(&source.value["spec"]["selector"]).ok()?;
    let key = selector.first_failing(&tailored.pod["metadata"]["labels"])?.key;
    let policy = source_of(&tailored.notes, &PodPath::label(&key))?;
    Some(format!(
        "{policy}: the label {key} takes the pods out of the workload's own selector, so its controller would keep \
             making new ones; opt the pods out, or change the policy"
    ))
}
