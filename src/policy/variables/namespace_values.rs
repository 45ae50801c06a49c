//! Tells whether the labels and annotations that a policy read of a pod's namespace have changed since.
//!
//! Pods keep the hash for as long as they run, so how it is made must never change.

use super::Sources;
use crate::api::tailoring::{Variable, VariableSource};
use crate::inventory::Namespace;
use crate::inventory::record::ValuesHash;
use crate::pod::ContainerList;

/// The bit of [`ValuesHash::unread`] for the source at this position. Sources past the 64th always count as read.
fn bit(position: usize) -> u64 {
    u32::try_from(position).ok().and_then(|position| 1_u64.checked_shl(position)).unwrap_or_default()
}

/// What these variables read of the namespace for one pod. None if that is nothing.
pub fn hash_of_values_read<'a>(variables: &'a [Variable], sources: Sources<'a>) -> Option<ValuesHash> {
    let mut unread = 0;
    let mut position = 0;
    for variable in variables {
        let mut has_value = false;
        for (index, source) in variable.from.iter().enumerate() {
            if source.reads_namespace_metadata() {
                unread |= if has_value { bit(position) } else { 0 };
                position += 1;
            }
            // Whether the last source has a value makes no difference.
            has_value = has_value || index + 1 < variable.from.len() && gives_a_value(source, sources);
        }
    }
    hash(variables, sources.namespace, unread)
}

/// Whether the namespace has other values than those that `recorded` was made of.
pub fn have_values_changed(variables: &[Variable], namespace: &Namespace, recorded: ValuesHash) -> bool {
    hash(variables, namespace, recorded.unread).is_some_and(|today| today != recorded)
}

/// A source that reads a container must give each container a value, or the next source is read for one of them.
fn gives_a_value<'a>(source: &VariableSource, sources: Sources<'a>) -> bool {
    let has_value = |sources: Sources<'a>| sources.read(source).is_some_and(|value| !value.is_empty());
    if !source.reads_a_container() {
        return has_value(sources);
    }
    let mut containers = sources.pod.into_iter().flat_map(|pod| ContainerList::all_in(&pod["spec"]));
    containers.all(|container| has_value(Sources { container: Some(container), ..sources }))
}

/// The 32-bit FNV-1a of the values, each with a zero byte after it. It runs for every pod, where SHA-256 would cost
/// more than the rest of the record, and nobody gains by a collision.
fn hash(variables: &[Variable], namespace: &Namespace, unread: u64) -> Option<ValuesHash> {
    const OFFSET_BASIS: u32 = 0x811c_9dc5;
    const PRIME: u32 = 0x0100_0193;
    let all = variables.iter().flat_map(|variable| &variable.from).filter(|it| it.reads_namespace_metadata());
    let mut hash = None;
    for (_, source) in all.enumerate().filter(|(position, _)| unread & bit(*position) == 0) {
        let value = Sources::new(namespace, None).read(source).unwrap_or_default();
        let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(PRIME);
        hash = Some(value.bytes().chain([0]).fold(hash.unwrap_or(OFFSET_BASIS), step));
    }
    hash.map(|hash| ValuesHash { hash, unread })
}
