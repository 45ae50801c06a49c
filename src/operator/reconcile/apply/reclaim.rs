//! Undoes the hand edits that server-side apply leaves in place, because another manager owns their fields.

use serde_json::{Value, json};

use crate::api::{Kind, labels};
use crate::cluster::{Api, Error, Write};
use crate::inventory::Key;
use crate::pod::items;

/// Takes out what others have added to a PodTemplate or a webhook configuration, given the answer to an apply.
/// Deployments and Services keep theirs, since autoscalers, meshes and `kubectl rollout restart` write there.
pub(super) async fn remove_additions(api: &Api, kind: Kind, wanted: &Value, live: Value) -> Result<Value, Error> {
    let managers = items(&live["metadata"]["managedFields"]);
    let is_shared = |field: &&str| {
        managers.iter().any(|entry| !is_ours(entry) && entry["fieldsV1"].get(format!("f:{field}")).is_some())
    };
    let Some(field) = content(wanted).filter(|field| *field != "spec").filter(is_shared) else { return Ok(live) };
    let patch = replacement(&live, &format!("/{field}"), &wanted[field]);
    api.json_patch(kind, &Key::of(wanted), &patch, Write::Persist).await
}

/// Whoever made a Deployment or a Service again, as a restore from a backup does, manages all of its fields, and so
/// would keep one that the Environment drops later. Given the answer to an apply, records them as ours.
pub(super) async fn take_over_from_restorer(
    api: &Api,
    kind: Kind,
    wanted: &Value,
    live: Value,
) -> Result<Value, Error> {
    let our_label = format!("f:{}", labels::MANAGED_BY);
    let is_restorer = |manager: &Value| manager["fieldsV1"]["f:metadata"]["f:labels"].get(&our_label).is_some();
    let Some(managers) = with_fields_taken(&live["metadata"]["managedFields"], "spec", is_restorer) else {
        return Ok(live);
    };
    let patch = replacement(&live, "/metadata/managedFields", &managers);
    api.json_patch(kind, &Key::of(wanted), &patch, Write::Persist).await
}

/// For an apply that was refused as invalid, as it is for ever after someone adds a second handler to a probe. If
/// others' fields are to blame, records them as ours, so that the next apply removes them, and gives the object as it
/// would be without them.
pub(super) async fn reclaim(api: &Api, kind: Kind, wanted: &Value, write: Write) -> Result<Option<Value>, Error> {
    let key = Key::of(wanted);
    let Some(field) = content(wanted) else { return Ok(None) };
    let Some(live) = api.get(kind, &key).await? else { return Ok(None) };
    let Some(managers) = with_fields_taken(&live["metadata"]["managedFields"], field, |_| true) else {
        return Ok(None);
    };

    let ours_alone = replacement(&live, &format!("/{field}"), &wanted[field]);
    let result = match api.json_patch(kind, &key, &ours_alone, Write::DryRun).await {
        Err(error) if error.is_invalid() => return Ok(None),
        result => result?,
    };
    if write == Write::Persist {
        api.json_patch(kind, &key, &replacement(&live, "/metadata/managedFields", &managers), write).await?;
    }
    Ok(Some(result))
}

/// The field that holds the content of each kind that podtailor makes.
fn content(object: &Value) -> Option<&'static str> {
    ["spec", "template", "webhooks"].into_iter().find(|field| object.get(field).is_some())
}

/// A JSON patch that fails with a conflict if the object has changed since `live`.
fn replacement(live: &Value, path: &str, value: &Value) -> Value {
    json!([
        {"op": "replace", "path": "/metadata/resourceVersion", "value": live["metadata"]["resourceVersion"]},
        {"op": "replace", "path": path, "value": value},
    ])
}

fn is_ours(manager: &Value) -> bool {
    manager["manager"] == labels::MANAGER && manager["operation"] == "Apply"
}

/// `managedFields` with what the `chosen` own under `field` moved to our entry; `None` if they own nothing there.
fn with_fields_taken(managers: &Value, field: &str, chosen: impl Fn(&Value) -> bool) -> Option<Value> {
    let field = format!("f:{field}");
    let our_marks =
        &items(managers).iter().find(|entry| is_ours(entry))?["fieldsV1"][&field]["f:template"]["f:metadata"];
    let mut managers = managers.as_array()?.clone();
    let mut taken = json!({});
    for entry in
        managers.iter_mut().filter(|entry| !is_ours(entry) && entry.get("subresource").is_none() && chosen(entry))
    {
        let Some(fields) = entry.get_mut("fieldsV1").and_then(Value::as_object_mut) else { continue };
        let Some(mut theirs) = fields.remove(&field) else { continue };
        // The mark of `kubectl rollout restart` is there, and removing it would restart the pods.
        if let Some(mut marks) =
            theirs.get_mut("f:template").and_then(|template| template.as_object_mut()?.remove("f:metadata"))
        {
            for (map, keys) in
                marks.as_object_mut()?.iter_mut().filter_map(|(map, keys)| Some((map, keys.as_object_mut()?)))
            {
                keys.retain(|key, _| our_marks[map].get(key).is_none());
            }
            fields.insert(field.clone(), json!({"f:template": {"f:metadata": marks}}));
            theirs.as_object_mut()?.retain(|name, below| name != "f:template" || *below != json!({}));
        }
        json_patch::merge(&mut taken, &theirs);
    }
    if taken == json!({}) {
        return None;
    }
    let ours = managers.iter_mut().find(|entry| is_ours(entry))?;
    json_patch::merge(ours.get_mut("fieldsV1")?, &json!({field: taken}));
    Some(managers.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn managers(ours: Value, theirs: Value) -> Value {
        json!([
            {"manager": "podtailor", "operation": "Apply", "fieldsV1": {"f:spec": ours}},
            {"manager": "kubectl", "operation": "Update", "fieldsV1": {"f:spec": theirs}},
        ])
    }

    #[test]
    fn hand_edit_is_taken_and_the_mark_of_a_restart_is_left() {
        let restart = json!({"f:template": {"f:metadata": {"f:annotations": {}}}});
        let mut edit = restart.clone();
        edit["f:strategy"] = json!({"f:rollingUpdate": {}});
        let before = managers(json!({"f:strategy": {"f:type": {}}}), edit);
        let after = managers(json!({"f:strategy": {"f:type": {}, "f:rollingUpdate": {}}}), restart);
        assert_eq!(with_fields_taken(&before, "spec", |_| true), Some(after.clone()));
        assert_eq!(with_fields_taken(&after, "spec", |_| true), None);
    }
}
