//! Guesses from a running pod what its controller asked for, where there is no template to read that from.

use serde_json::{Value, json};

use crate::api::labels;
use crate::cli::preview::PolicyContext;
use crate::inventory::PodSource;
use crate::inventory::record::{AppliedPolicies, CONTAINERS};
use crate::merge::{Layer, Note, Outcome, Removal, Winner, merge};
use crate::pod::extension::Extension;
use crate::pod::{ContainerList, name_of, text};

/// The pod without its node, and without each value that equals what a policy on its record gives.
pub fn of(running: &PodSource, context: &PolicyContext) -> PodSource {
    let record = AppliedPolicies::of(&running.value);
    let kept = ["name", "generateName", "namespace", "labels", "annotations", "ownerReferences"];
    let mut pod = json!({"spec": running.value["spec"]});
    let metadata = Value::from_iter(kept.map(|field| (field, running.value["metadata"][field].clone())));
    json_patch::merge(
        &mut pod,
        &json!({"metadata": metadata, "spec": {"nodeName": null, "ephemeralContainers": null}}),
    );
    json_patch::merge(&mut pod, &json!({"metadata": {"annotations": {labels::APPLIED: null}}}));

    let recorded = context.policies.known_in(running.namespace()).flat_map(|policy| {
        let given = policy.versions().find(|version| record.was_given(version));
        given.or(record.revision_of(policy.name()).map(|_| policy))
    });
    let notes = context.tailor(&pod, running.namespace(), &Vec::from_iter(recorded)).notes;
    // The extension that was made last comes off first.
    let present = notes.iter().rev().filter(|note| note.outcome == Outcome::Present);
    let whole = present.filter(|note| !takes_extension_off(&mut pod, note));
    let removals = Vec::from_iter(whole.filter_map(|note| Removal::parse(&escaped(&note.path))));
    merge(&mut pod, &[Layer { removals: &removals, ..Layer::new("", &Value::Null) }], Winner::Own);
    for list in ContainerList::BOTH {
        let is_added =
            |container: &Value| record.added().any(|it| it.list == CONTAINERS && it.name == name_of(container));
        pod["spec"]
            .get_mut(list.field)
            .and_then(Value::as_array_mut)
            .into_iter()
            .for_each(|all| all.retain(|it| !is_added(it)));
    }
    let mut written = running.clone();
    written.value = pod;
    written
}

/// A removal's keys are globs.
fn escaped(path: &str) -> String {
    path.replace('\\', "\\\\").replace('*', "\\*").replace('?', "\\?")
}

/// Says whether the note is about an extension, and something of the container's own is left.
fn takes_extension_off(pod: &mut Value, note: &Note) -> bool {
    let (Some(extension), Some(place)) = (Extension::of(&note.value), note.path.in_container()) else { return false };
    let containers = pod["spec"].get_mut(place.list.field).and_then(Value::as_array_mut).into_iter().flatten();
    let mut variables =
        containers.filter(|it| name_of(it) == place.name).filter_map(|it| it.get_mut("env")?.as_array_mut()).flatten();
    let Some(variable) = variables.rfind(|it| it["name"] == note.value["name"]) else { return false };
    let value = text(&variable["value"]).to_owned();
    extension.own_part_of(&value).into_iter().for_each(|own| variable["value"] = own.into());
    value != extension.rest()
}
