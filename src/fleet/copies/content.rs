//! Decides which content of its tracked sources a policy has in force.

use std::time::Duration;

use crate::api::PodDefaultsSpec;
use crate::api::copies::{CopyEntry, TrackedContent};
use crate::inventory::{CopySource, SourceFault, Timestamp};
use crate::policy::{AcceptedPolicy, PolicyCopy};

/// New content becomes an edit once it has been still for this long, so that a flapping source restarts nothing.
pub const STILLNESS: Duration = Duration::from_secs(10);

/// What a spec's sources hold now.
#[derive(Debug, Default)]
pub struct SourceReading {
    pub contents: Vec<TrackedContent>,
    pub faults: Vec<FaultySource>,
}

#[derive(Debug)]
pub struct FaultySource {
    /// Its place in `spec.copies`.
    pub index: usize,
    pub entry: CopyEntry,
    pub fault: SourceFault,
    /// Whether the policy in force does not copy it.
    pub is_new: bool,
}

impl SourceReading {
    /// A source that is missing changes nothing: its copy keeps the content that it has `in_force`.
    pub fn of<Source: AsRef<CopySource>>(
        spec: &PodDefaultsSpec,
        in_force: Option<&AcceptedPolicy>,
        source_of: impl Fn(&CopyEntry) -> Result<Source, SourceFault>,
    ) -> Self {
        let mut reading = Self::default();
        for (index, mut copy) in PolicyCopy::all_of(spec, &[]).into_iter().enumerate() {
            match source_of(&copy.entry).and_then(|source| source.as_ref().content_hash(&copy.entry)) {
                Ok(hash) => copy.content_hash = Some(hash),
                Err(fault) => {
                    let earlier =
                        in_force.into_iter().flat_map(AcceptedPolicy::all_copies).find(|it| it.has_source_of(&copy));
                    copy.content_hash = earlier.and_then(|earlier| earlier.content_hash.clone());
                    reading.faults.push(FaultySource {
                        index,
                        entry: copy.entry.clone(),
                        fault,
                        is_new: earlier.is_none(),
                    });
                }
            }
            if copy.is_tracked {
                reading.contents.extend(copy.tracked_content());
            }
        }
        reading
    }
}

/// The content that was seen last, and since when.
#[derive(Default)]
pub struct ContentClock(Option<(Vec<TrackedContent>, Timestamp)>);

#[derive(Debug, PartialEq, Eq)]
pub enum ContentChange {
    None,
    /// The new content has to stay as it is for this much longer.
    Unsteady(Duration),
    Due,
}

impl ContentClock {
    /// New content ends a halt only if it was content that halted. Otherwise it would let the bad spec loose again.
    pub fn observe(
        &mut self,
        in_force: &AcceptedPolicy,
        is_halted: bool,
        contents: &[TrackedContent],
        now: Timestamp,
    ) -> ContentChange {
        if in_force.contents() == contents || is_halted && !in_force.stages_only_content() {
            self.0 = None;
            return ContentChange::None;
        }
        self.0.take_if(|(seen, _)| seen != contents);
        let (_, since) = self.0.get_or_insert_with(|| (contents.to_vec(), now));
        match STILLNESS.checked_sub(Duration::try_from(now.duration_since(*since)).unwrap_or_default()) {
            Some(left) if !left.is_zero() => ContentChange::Unsteady(left),
            _ => ContentChange::Due,
        }
    }
}
