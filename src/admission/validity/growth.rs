//! How far policies may grow a pod. etcd stores 1.5 MiB, and a pod still gets its status and its managed fields.

use serde_json::Value;

use super::Violations;
use super::pod::{Author, MergedPod};
use super::sizes::RECORD_ROOM;
use crate::admission::tailor::Coverage;
use crate::pod::{JsonSize, PodPath, entries, identity_of, is_map_field, items, object_kind, size_of_json};

const MAX_POD: usize = 1 << 20;
/// A pod that is larger by itself may grow to the next multiple of this, so that it still gets small things.
const STEP: usize = 128 << 10;
/// No change lies below a longer path.
const LONGEST_PARENT: usize = 512;

/// Something that a policy added. The order is that in which parts get room.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Addition {
    author: Author,
    size: usize,
    /// Among equals, the first in the pod.
    position: usize,
    path: PodPath,
}

pub fn pod_past_its_size(pod: &MergedPod<'_>, found: &mut Violations) {
    // JSON writes a byte in at most six, and needs under 32 around each value. That spares measuring an ordinary pod.
    let JsonSize { bytes, values, .. } = JsonSize::of(pod.whole);
    let whole_bytes = match pod.context.coverage {
        Coverage::TouchedFields { bytes_of_whole_pod } => Some(bytes_of_whole_pod),
        Coverage::Everything => None,
    };
    if whole_bytes.unwrap_or_default() + 6 * bytes + 32 * values <= MAX_POD - RECORD_ROOM {
        return;
    }
    let parsed_bytes = pod.context.original.map_or(0, size_of_json);
    let own_size = whole_bytes.unwrap_or(parsed_bytes).max(parsed_bytes);
    let most = own_size.next_multiple_of(STEP).max(MAX_POD) - RECORD_ROOM;
    let size = size_of_json(pod.whole) + own_size - parsed_bytes;
    if size <= most {
        return;
    }
    let mut parts = Vec::new();
    for field in ["metadata", "spec"] {
        collect(pod, &pod.whole[field], ["", field], &field.into(), &mut parts);
    }
    parts.sort();
    let mut kept = size.saturating_sub(parts.iter().map(|part| part.size).sum());
    for part in parts {
        if kept + part.size <= most {
            kept += part.size;
        } else {
            found.clash([part.path], "policies cannot take a pod past 1 MiB; move large values to a ConfigMap");
        }
    }
}

/// Finds the changes at and below `path`, where `value` is the field `name` of a `parent`. Gives their size.
fn collect(
    pod: &MergedPod<'_>,
    value: &Value,
    [parent, name]: [&str; 2],
    path: &PodPath,
    parts: &mut Vec<Addition>,
) -> usize {
    let mut below = 0;
    if path.len() <= LONGEST_PARENT {
        for (field, value) in entries(value) {
            let path = if is_map_field(name) { path.key(field) } else { path.field(field) };
            below += collect(pod, value, [name, field], &path, parts);
        }
        if let Some(identity) = identity_of(parent, name) {
            for entry in items(value) {
                below += collect(pod, entry, [name, object_kind(name)], &path.key(&identity.key(entry)), parts);
            }
        }
    }
    let Some(author) = pod.author_of(path) else { return below };
    let size = size_of_json(value);
    parts.push(Addition { author, size: size.saturating_sub(below), position: parts.len(), path: path.clone() });
    size
}
