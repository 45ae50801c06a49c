//! What only a workload's whole pod template can tell. A slim record keeps none, so the leader fetches it.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::admission::{Admitted, NamespaceFacts, Pin, Purpose, admit_parsed};
use crate::api::{labels, names};
use crate::inventory::PodSource;
use crate::merge::Note;
use crate::pod::{Difference, differences, entries};
use crate::policy::PolicySet;

/// The fields of a pod's spec that decide how much room it needs, or where it can run.
const ROOM_IN_POD: [&str; 13] = [
    "affinity",
    "hostNetwork",
    "nodeName",
    "nodeSelector",
    "os",
    "overhead",
    "priorityClassName",
    "resourceClaims",
    "resources",
    "runtimeClassName",
    "schedulerName",
    "tolerations",
    "topologySpreadConstraints",
];
const ROOM_IN_CONTAINER: [&str; 2] = ["ports", "resources"];
const CLAIMING_VOLUMES: [&str; 2] = ["persistentVolumeClaim", "ephemeral"];
/// The annotations of a restart by a rollout, and by `kubectl rollout restart`. Neither changes what a pod runs.
const RESTART_MARKS: [&str; 2] = [labels::RESTARTED, "kubectl.kubernetes.io/restartedAt"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TemplateFacts {
    /// A hash of the template without the marks of restarts.
    pub hash: String,
    /// The annotation `podtailor.dev/restarted`.
    pub mark: Option<String>,
    /// Whether its next pod is different with the edit than with the settled spec.
    pub differs_from_settled: bool,
    /// Whether that pod is different with the edit than without the policy.
    pub differs_from_nothing: bool,
    /// Whether a part of the edit is skipped for that pod, which was not skipped before.
    pub skips_more: bool,
    /// Whether the edit changes that pod's amounts or placement.
    pub changes_room: bool,
}

impl TemplateFacts {
    /// `policy` is the name of the one among `policies` that was edited.
    pub fn of(workload: &PodSource, policies: &PolicySet, policy: &str, facts: NamespaceFacts<'_>) -> Self {
        let pod = workload.next_pod();
        let under = |pin| match admit_parsed(policies, &pod, facts, Purpose::Preview(Some((policy, pin)))).result {
            Admitted::Tailored { tailored, .. } => (tailored.pod, tailored.notes),
            Admitted::Unchanged | Admitted::TooLarge(_) => (pod.clone(), Vec::new()),
        };
        let (edited, new_notes) = under(Pin::New);
        let (settled, old_notes) = under(Pin::Settled);
        let skipped = |notes: &[Note]| {
            let is_skipped = |note: &&Note| *note.source == *policy && note.skip().is_some_and(|it| !it.is_quiet());
            HashSet::<_>::from_iter(notes.iter().filter(is_skipped).map(Note::part))
        };
        let changes = differences(&settled, &edited);
        let versions = policies.get(policy).and_then(|edit| Some((edit, edit.settled()?)));
        let has_new_secret =
            versions.is_some_and(|(edit, settled)| edit.changed_secrets_in(&edited["spec"], settled).next().is_some());
        let template = workload.pod();
        Self {
            hash: hash_without_marks(template),
            mark: template["metadata"]["annotations"][labels::RESTARTED].as_str().map(str::to_owned),
            differs_from_settled: !changes.is_empty() || has_new_secret,
            differs_from_nothing: !differences(&under(Pin::Neither).0, &edited).is_empty() || has_new_secret,
            skips_more: !skipped(&new_notes).is_subset(&skipped(&old_notes)),
            changes_room: changes.iter().any(changes_room),
        }
    }
}

fn hash_without_marks(template: &Value) -> String {
    let metadata = &template["metadata"];
    let annotations =
        Vec::from_iter(entries(&metadata["annotations"]).filter(|(key, _)| !RESTART_MARKS.iter().any(|it| key == it)));
    names::short_hash(json!([metadata["labels"], annotations, template["spec"]]).to_string(), 8)
}

fn changes_room(Difference { path, old, new }: &Difference) -> bool {
    let is_in = |field: &str| path.is_within(&format!("spec.{field}"));
    match path.in_container() {
        // A LimitRange gives amounts to an added container that has none, and a quota can demand them.
        Some(place) => place.rest.is_empty() || ROOM_IN_CONTAINER.contains(&place.field()),
        None if is_in("volumes") => CLAIMING_VOLUMES.iter().any(|kind| old[kind] != new[kind]),
        None => ROOM_IN_POD.into_iter().any(is_in),
    }
}
