//! A policy's volume named `*` adds nothing. It is merged into each volume that has the same kind of source.

use serde_json::{Value, json};

use super::fields::Merger;
use super::{ChangeKind, Layer, Step, Winner, lists};
use crate::pod::defaults::{DEFAULT_FILE_MODE, TOKEN_VOLUME_PREFIX};
use crate::pod::{Identity, entries, is_unset, items, name_of};

pub const EVERY_VOLUME: &str = "*";

/// What the API server needs of a source, by its kind.
const STAND_INS: &str = r#"{
  "configMap": {"name": "stand-in"}, "secret": {"secretName": "stand-in"}, "hostPath": {"path": "/stand-in"},
  "persistentVolumeClaim": {"claimName": "stand-in"}, "csi": {"driver": "stand-in"}, "image": {"reference": "stand-in"},
  "nfs": {"server": "stand-in", "path": "/"}, "emptyDir": {}, "projected": {}, "downwardAPI": {},
  "ephemeral": {"volumeClaimTemplate": {"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}}
}"#;

pub fn is_for_every(volume: &Value) -> bool {
    name_of(volume) == EVERY_VOLUME
}

/// The kinds of source that a volume names, each with its fields. A valid volume has one.
pub fn sources(volume: &Value) -> impl Iterator<Item = (&String, &Value)> {
    entries(volume).filter(|(_, source)| source.is_object())
}

/// The entries with a name of their own.
pub(super) fn merge(merger: &mut Merger<'_>, slot: &mut Value, template: &Value) {
    let is_overlay = merger.step == Step::Template && merger.winner == Winner::Template;
    let named = items(template).iter().filter(|volume| is_overlay || !is_for_every(volume));
    lists::merge_entries(merger, slot, named, Identity::Field("name"), Merger::whole);
}

/// `layers` has the strongest first.
pub(super) fn merge_into_each(merger: &mut Merger<'_>, spec: &mut Value, layers: &[&Layer<'_>]) {
    let Some(Value::Array(volumes)) = spec.get_mut("volumes") else { return };
    let of_layer = |layer: &'_ &Layer<'_>| {
        let for_every = items(&layer.part(merger.step)["spec"]["volumes"]).iter().filter(|volume| is_for_every(volume));
        Vec::from_iter(
            for_every.flat_map(sources).map(|(kind, fields)| (layer.source.clone(), kind.clone(), fields.clone())),
        )
    };
    for (source, kind, fields) in merger.winner.in_merge_order(layers.iter().flat_map(of_layer).collect()) {
        merger.source = source;
        // The API server adds the token's volume, which a preview of the same pod lacks.
        for volume in
            volumes.iter_mut().filter(|it| it[&kind].is_object() && !name_of(it).starts_with(TOKEN_VOLUME_PREFIX))
        {
            merger.at_field(&format!("volumes[{}]", name_of(volume)), |merger| {
                merge_into(merger, volume, &kind, &fields)
            });
        }
    }
}

fn merge_into(merger: &mut Merger<'_>, volume: &mut Value, kind: &str, fields: &Value) {
    let (None, Value::Object(volume)) = (merger.objection(ChangeKind::Enter(volume)), volume) else { return };
    // The API server fills in this mode before a webhook sees the pod, so it counts as unset, unless a policy gave it.
    let mode = merger.path.field(kind).field("defaultMode");
    let is_unset_mode =
        |own: &Value| own["defaultMode"] == DEFAULT_FILE_MODE && merger.notes.iter().all(|note| note.path != mode);
    let sets_aside = merger.step == Step::Template && !is_unset(&fields["defaultMode"]) && is_unset_mode(&volume[kind]);
    if sets_aside {
        volume[kind]["defaultMode"].take();
    }
    merger.field(volume, "volume", kind, fields);
    if sets_aside && volume[kind]["defaultMode"].is_null() {
        volume[kind]["defaultMode"] = DEFAULT_FILE_MODE.into();
    }
}

/// The kinds of source that a volume named `*` can have, each with what makes it a whole volume. The other kinds are
/// deprecated in Kubernetes or have fields that exclude each other.
pub fn stand_ins() -> Value {
    serde_json::from_str(STAND_INS).unwrap_or_default()
}

/// Makes each volume named `*` in a template into a whole one, which the API server can judge.
pub fn complete_with_stand_ins(template: &mut Value) {
    let volumes = template.pointer_mut("/spec/volumes").and_then(Value::as_array_mut).into_iter().flatten();
    for volume in volumes.filter(|volume| is_for_every(volume)) {
        let Some((kind, _)) = sources(volume).next() else { continue };
        let (name, mut whole) = (format!("every-{}", kind.to_ascii_lowercase()), json!({kind: stand_ins()[kind]}));
        json_patch::merge(&mut whole, volume);
        whole["name"] = name.into();
        *volume = whole;
    }
}
