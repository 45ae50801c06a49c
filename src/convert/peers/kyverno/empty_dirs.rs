//! A `foreach` over volumes that gives each `emptyDir` a size limit.

use serde_json::{Value, json};

use super::expression::whole;
use super::json_patch;
use crate::convert::peers::change::{FieldAction, FieldChange, FieldPath, nest};
use crate::convert::peers::scope::{MatchedKind, only_fields};
use crate::merge::volumes::EVERY_VOLUME;
use crate::pod::{entries, is_unset, items, text};

#[derive(PartialEq)]
enum VolumeTest {
    IsEmptyDir,
    HasNoLimit,
}

/// None if the `foreach` is or does anything else.
pub fn size_limit(each: &Value, subject: MatchedKind) -> Option<FieldChange> {
    only_fields(each, &["list", "order", "preconditions", "patchesJson6902", "patchStrategicMerge"]).ok()?;
    let preconditions = &each["preconditions"];
    let all = if preconditions.is_array() {
        preconditions
    } else {
        only_fields(preconditions, &["all"]).map(|()| &preconditions["all"]).ok()?
    };
    let tests = items(all)
        .iter()
        .map(test)
        .collect::<Option<Vec<_>>>()
        .filter(|tests| tests.contains(&VolumeTest::IsEmptyDir))?;
    let (limit, is_anchored) = match (each["patchesJson6902"].as_str(), &each["patchStrategicMerge"]) {
        (Some(patch), Value::Null) => (by_json_patch(patch, subject)?, false),
        (None, patch) => by_merge(patch, subject)?,
        _ => return None,
    };
    let volumes = json!([{"name": EVERY_VOLUME, "emptyDir": {"sizeLimit": limit}}]);
    let is_default = is_anchored || tests.contains(&VolumeTest::HasNoLimit);
    let action = if is_default { FieldAction::Fill(volumes) } else { FieldAction::Set(volumes) };
    (!text(&limit).contains("{{")).then(|| FieldChange::new(&FieldPath::of(&["spec", "volumes"]), action))
}

fn test(entry: &Value) -> Option<VolumeTest> {
    only_fields(entry, &["key", "operator", "value", "message"]).ok()?;
    let expression = whole(text(&entry["key"]))?.replace(' ', "").replace("element.keys(@)", "keys(element)");
    let value = &entry["value"];
    let fallback = expression.strip_prefix("element.emptyDir.sizeLimit||'").and_then(|rest| rest.strip_suffix('\''));
    match (expression.as_str(), text(&entry["operator"])) {
        ("keys(element)", "AnyIn") if *value == "emptyDir" || *value == json!(["emptyDir"]) => {
            Some(VolumeTest::IsEmptyDir)
        }
        ("contains(keys(element),'emptyDir')", "Equals") if *value == true => Some(VolumeTest::IsEmptyDir),
        // A fallback that is an amount could also be a volume's own limit.
        (_, "Equals")
            if fallback.is_some_and(|word| *value == word && !word.contains(|it: char| it.is_ascii_digit())) =>
        {
            Some(VolumeTest::HasNoLimit)
        }
        _ => None,
    }
}

fn by_json_patch(patch: &str, subject: MatchedKind) -> Option<Value> {
    let [operation] = &json_patch::operations(patch).ok()?[..] else { return None };
    let root: String = subject.root().iter().map(|step| format!("/{step}")).collect();
    let is_at_the_limit =
        text(&operation["path"]).replace(' ', "") == root + "/spec/volumes/{{elementIndex}}/emptyDir/sizeLimit";
    (is_at_the_limit && operation["op"] == "add").then(|| operation["value"].clone())
}

/// The limit, and whether it stands behind a `+(…)` anchor.
fn by_merge(patch: &Value, subject: MatchedKind) -> Option<(Value, bool)> {
    let steps = [&subject.root()[..], &["spec", "volumes"]].concat();
    let entry = &steps.iter().fold(patch, |value, step| &value[step])[0];
    let (key, limit) = entries(&entry["emptyDir"])
        .next()
        .filter(|(key, limit)| ["sizeLimit", "+(sizeLimit)"].contains(&key.as_str()) && !is_unset(limit))?;
    let has_nothing_else = *patch == nest(&steps, json!([{"name": entry["name"], "emptyDir": {key: limit}}]));
    (has_nothing_else && whole(text(&entry["name"])) == Some("element.name"))
        .then(|| (limit.clone(), key != "sizeLimit"))
}
