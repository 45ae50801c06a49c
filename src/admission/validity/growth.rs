//! How far policies may grow a pod. etcd stores 1.5 MiB, and a pod still gets its status and its managed fields.

use std::io;

use serde_json::Value;

use super::Violations;
use super::pod::{Author, Pod};
use super::sizes::RECORD_ROOM;
use crate::pod::{entries, identity_of, is_map_field, items};

const MAX_POD: usize = 1 << 20;
/// A pod that is larger by itself may grow to the next multiple of this, so that it still gets small things.
const STEP: usize = 128 << 10;
/// No change lies below a longer path.
const LONGEST_PARENT: usize = 512;

/// Something that a policy added. The order is that in which parts get room.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    author: Author,
    size: usize,
    /// Among equals, the first in the pod.
    position: usize,
    path: String,
}

pub fn pod_past_its_size(pod: &Pod<'_>, found: &mut Violations) {
    let most = (pod.surroundings.own_size.next_multiple_of(STEP)).max(MAX_POD) - RECORD_ROOM;
    let size = size_of_json(pod.whole);
    if size <= most {
        return;
    }
    let mut parts = Vec::new();
    for field in ["metadata", "spec"] {
        collect(pod, &pod.whole[field], ["", field], &mut field.to_owned(), &mut parts);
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
fn collect(pod: &Pod<'_>, value: &Value, [parent, name]: [&str; 2], path: &mut String, parts: &mut Vec<Part>) -> usize {
    let (length, mut below) = (path.len(), 0);
    let mut visit = |step: [&str; 3], value: &Value, names: [&str; 2]| {
        path.extend(step);
        below += collect(pod, value, names, path, parts);
        path.truncate(length);
    };
    if length <= LONGEST_PARENT {
        for (field, value) in entries(value) {
            visit(if is_map_field(name) { ["[", field, "]"] } else { [".", field, ""] }, value, [name, field]);
        }
        if let Some(identity) = identity_of(parent, name) {
            let entry_name = match name {
                "containers" | "initContainers" => "container",
                "hostAliases" => "hostAlias",
                _ => "",
            };
            for entry in items(value) {
                visit(["[", &identity.key(entry), "]"], entry, [name, entry_name]);
            }
        }
    }
    let Some(author) = pod.author_of(path) else { return below };
    let size = size_of_json(value);
    parts.push(Part { author, size: size.saturating_sub(below), position: parts.len(), path: path.clone() });
    size
}

pub fn size_of_json(value: &Value) -> usize {
    struct Count(usize);
    impl io::Write for Count {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut count = Count(0);
    serde_json::to_writer(&mut count, value).map_or(0, |()| count.0)
}
