//! The limits on input. An alias shares what it names, so a refusal comes before anything is expanded.

use super::tree::{NodeContent, YamlNode};

pub const MAX_INPUT_BYTES: u64 = 256 << 20;
const MAX_DEPTH: usize = 100;
const MAX_ALIAS_GROWTH: usize = 100;
/// Aliases may always expand to this much, however small the input.
const FREE_ALIAS_BYTES: usize = 1 << 20;
const MAX_ALIAS_VALUES: usize = 2_000_000;
/// The limit is 3 GiB, less a margin for what is allocated between two measurements.
const MAX_MEMORY: usize = 2816 << 20;
const LOOK_EVERY: usize = 4 << 20;
/// What a command may need to work on one object, copies and messages included: per value, map and byte of text.
const WORK: (usize, usize, usize) = (1024, 3072, 6);

/// A value's size with its aliases expanded.
#[derive(Default)]
struct ExpandedSize {
    /// Its length as text, with a separator for each value.
    bytes: usize,
    values: usize,
    maps: usize,
    depth: usize,
}

impl ExpandedSize {
    fn add(&mut self, content: &NodeContent, depth: usize) {
        self.values += 1;
        self.bytes += 2;
        match content {
            NodeContent::String(text) => return self.bytes += text.len(),
            NodeContent::Literal(literal) => return self.bytes += literal.written.len(),
            NodeContent::List(items) => items.iter().for_each(|item| self.add(&item.content, depth + 1)),
            NodeContent::Map(entries) => {
                self.maps += 1;
                for (key, node) in entries.iter() {
                    self.bytes += key.len() + 2;
                    self.add(&node.content, depth + 1);
                }
            }
        }
        self.depth = self.depth.max(depth + 1);
    }
}

/// What the input has used of its limits. Each error is a refusal of the whole input.
#[derive(Default)]
pub struct Budget {
    input_bytes: usize,
    aliased: ExpandedSize,
    /// The most that any one step needs on top of what is held.
    reserve: usize,
    since_look: usize,
}

impl Budget {
    pub fn new(input_bytes: usize) -> Self {
        Self { input_bytes, ..Self::default() }
    }

    pub fn nest(depth: usize) -> Result<(), String> {
        if depth > MAX_DEPTH { Err(format!("nested deeper than the limit of {MAX_DEPTH} levels")) } else { Ok(()) }
    }

    pub fn alias(&mut self, content: &NodeContent, depth: usize) -> Result<(), String> {
        self.aliased.add(content, depth);
        if self.aliased.bytes > self.input_bytes.saturating_mul(MAX_ALIAS_GROWTH).max(FREE_ALIAS_BYTES) {
            return Err(format!("aliases expand to over the limit of {MAX_ALIAS_GROWTH} times the input's size"));
        }
        if self.aliased.values > MAX_ALIAS_VALUES {
            return Err(format!("aliases add over the limit of {MAX_ALIAS_VALUES} values"));
        }
        Self::nest(self.aliased.depth)
    }

    pub fn object(&mut self, node: &YamlNode) -> Result<(), String> {
        let mut extent = ExpandedSize::default();
        extent.add(&node.content, 0);
        self.take(extent.values * WORK.0 + extent.maps * WORK.1 + extent.bytes * WORK.2)
    }

    /// Call this before a step that takes up to `bytes`. The whole process is measured, so whatever a command keeps
    /// counts too.
    pub fn take(&mut self, bytes: usize) -> Result<(), String> {
        self.reserve = self.reserve.max(bytes);
        self.since_look += bytes;
        if self.since_look < LOOK_EVERY {
            return Ok(());
        }
        self.since_look = 0;
        if memory_stats::memory_stats().map_or(0, |used| used.physical_mem) + self.reserve > MAX_MEMORY {
            return Err("the input needs over the limit of 3 GiB of memory; read it in parts".to_owned());
        }
        Ok(())
    }
}
