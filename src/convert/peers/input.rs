//! What Kyverno's and Gatekeeper's objects mean for each other: exceptions, and the order of mutators.

use super::assemble::ChangeGroup;
use super::{GATEKEEPER, tool_of};
use crate::manifest::Manifest;

/// The other tools' objects, which wait until all input is read, since an exception can follow its policy.
#[derive(Default)]
pub struct PeerInput {
    /// Each with its position in the input.
    originals: Vec<(usize, Manifest)>,
    shared: SharedInput,
}

#[derive(Default)]
pub struct SharedInput {
    /// Kyverno's PolicyExceptions.
    pub(super) exceptions: Vec<Manifest>,
    /// Gatekeeper's Configs.
    pub(super) configs: Vec<Manifest>,
    /// The changes of the Gatekeeper mutators that have been converted so far.
    pub(super) earlier_mutators: Vec<ChangeGroup>,
    /// How many policies those have become.
    pub(super) ranked: i64,
}

impl PeerInput {
    /// Gives the object back if it is none of these tools'.
    pub fn take(&mut self, position: usize, object: Manifest) -> Option<Manifest> {
        match (object.group(), object.kind()) {
            ("kyverno.io", "PolicyException") => self.shared.exceptions.push(object),
            ("config.gatekeeper.sh", "Config") => self.shared.configs.push(object),
            _ if tool_of(&object).is_some() => self.originals.push((position, object)),
            _ => return Some(object),
        }
        None
    }

    /// Gatekeeper runs its mutators by kind, and then by name. Kyverno's policies keep their order, and come first.
    pub fn in_running_order(mut self) -> (Vec<(usize, Manifest)>, SharedInput) {
        self.originals.sort_by_cached_key(|(_, it)| {
            (tool_of(it) == Some(GATEKEEPER)).then(|| (it.kind().to_owned(), it.name().to_owned()))
        });
        (self.originals, self.shared)
    }
}
