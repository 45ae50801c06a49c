//! `patchesJson6902`. Kyverno makes the parents that an `add` lacks, and lets a `remove` find nothing.

use serde_json::Value;

use super::expression::{RuleContext, plain_key, whole};
use super::{OrRefusal, registry};
use crate::convert::peers::change::{FieldAction, FieldChange, FieldPath, nest};
use crate::convert::peers::condition::PodCondition;
use crate::convert::peers::scope::only_fields_in_each;
use crate::manifest;
use crate::pod::{is_map_field, items, text};

/// The fields that the API server gives every container, so that a `replace` always finds them.
const IN_EVERY_CONTAINER: [&str; 4] =
    ["image", "imagePullPolicy", "terminationMessagePath", "terminationMessagePolicy"];

pub fn operations(patch: &str) -> OrRefusal<Vec<Value>> {
    // The manifests' reader takes only objects.
    let indented: String = patch.lines().map(|line| format!("  {line}\n")).collect();
    let input = manifest::parse("", format!("apiVersion: v1\nkind: Patch\noperations:\n{indented}"));
    let Some(object) =
        input.objects.first().filter(|object| input.errors.is_empty() && object.value["operations"].is_array())
    else {
        return Err("patchesJson6902 is not a list of operations in YAML; quote each value that starts with {{".into());
    };
    only_fields_in_each(&object.value["operations"], &["op", "path", "value", "from"])?;
    Ok(items(&object.value["operations"]).to_vec())
}

/// A `replace` of a field that the pod lacks fails, and then nothing of the patch applies.
pub fn read(patch: &str, context: &mut RuleContext<'_>) -> OrRefusal<Vec<FieldChange>> {
    let mut all = Vec::<FieldChange>::new();
    let mut needed = PodCondition::always();
    for operation in operations(patch)? {
        let (path, appends) = path_of(text(&operation["path"]), context)?;
        match path.in_container() {
            _ if operation["op"] != "replace" => {}
            Some((_, [field])) if IN_EVERY_CONTAINER.contains(&field.as_str()) => {}
            None if all.iter().all(|earlier| !earlier.path.overlaps(&path)) => {
                needed = needed.and(PodCondition::one_of([nest(&path.0, "*".into())]))?
            }
            _ => {
                return Err(format!(
                    "replace fails where {} is absent, which a policy cannot tell here; use add",
                    operation["path"]
                ));
            }
        }
        all.extend(changes(&operation, &path, appends, context)?);
    }
    all.into_iter().map(|change| change.for_pods(&needed)).collect()
}

/// The place that a JSON pointer means, and whether it is the end of that list.
fn path_of(pointer: &str, context: &RuleContext<'_>) -> OrRefusal<(FieldPath, bool)> {
    let steps = Vec::from_iter(pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")));
    let (steps, appends) = steps.strip_suffix(&["-".to_owned()]).map_or((&steps[..], false), |list| (list, true));
    let mut path = FieldPath::default();
    for step in context.subject.within_pod(steps)? {
        let is_element = whole(step) == Some("elementIndex") && context.lists == [path.last()];
        let is_a_position = path.identity().is_some() || step.parse::<i64>().is_ok() && !is_map_field(path.last());
        path = match path.entry_for_every() {
            Some(every) if is_element => path.join(every),
            None if !is_a_position => path.join(plain_key(step)?),
            _ => {
                return Err(format!(
                    "{pointer} goes by a position in a list, and a policy by names; use patchStrategicMerge"
                ));
            }
        };
    }
    Ok((path, appends))
}

fn changes(
    operation: &Value,
    path: &FieldPath,
    appends: bool,
    context: &mut RuleContext<'_>,
) -> OrRefusal<Vec<FieldChange>> {
    let pointer = text(&operation["path"]);
    let written = &operation["value"];
    let has_element = path.reaches_every();
    match (text(&operation["op"]), path.in_container()) {
        (_, Some((_, []))) => Err("it replaces or removes whole containers; name the fields that should change".into()),
        ("add" | "replace", Some((_, [field]))) if field == "image" => {
            Ok(vec![FieldChange::new(path, FieldAction::Move(registry::read(text(written), &path.0[1])?))])
        }
        ("add", _) if appends => Ok(vec![FieldChange::append(path, context.value(written, has_element)?)?]),
        ("add" | "replace", _) if !appends => FieldChange::replace(path, context.value(written, has_element)?),
        ("remove", _) if !appends => FieldChange::replace(path, Value::Null),
        (other, _) => Err(format!("the operation {other:?} on {pointer} has no counterpart; use add or remove")),
    }
}
