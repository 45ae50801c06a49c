//! Reads the annotation `podtailor.dev/applied`, the pod's record. `docs/design/record.md` gives the reasons for it.
//!
//! A record reads `logs=5e0c1f72ab,gpu=0b7a11c4de+not;added=containers/shipper:logs;init=fetch;containers=app,shipper`:
//!
//! - First come the policies, the strongest first, each with its revision and perhaps a [`Mark`].
//! - `added=` says which policy added which container or volume.
//! - `values=` has a [`ValuesHash`] for each policy that read a label or annotation of the pod's namespace.
//! - `init=` and `containers=` list the containers that the pod had then.

use std::fmt;

use derive_more::Display;
use serde_json::Value;

use crate::api::labels;
use crate::pod::text;

pub const ADDED: &str = "added";
pub const CONTAINERS: &str = "containers";
pub const INIT_CONTAINERS: &str = "init";
pub const VALUES: &str = "values";
pub const VOLUMES: &str = "volumes";

/// What follows a revision in the record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// The pod got this revision.
    None,
    /// The pod got this revision, but came with another in its record, as one from a backup does. It may still hold
    /// what that other revision gave it.
    Copy,
    /// The policy's `match` or `exclude` kept the pod out. What other policies then made of the pod cannot let it in.
    PassedOver,
    /// The policy is a team's, and the namespace's policies together would have taken too much work for this pod.
    TooCostly,
}

impl Mark {
    pub fn text(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Copy => "+copy",
            Self::PassedOver => "+not",
            Self::TooCostly => "+costly",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display)]
#[display("{list}/{name}:{policy}")]
pub struct Added<'a> {
    /// [`CONTAINERS`], for init containers too, or [`VOLUMES`].
    pub list: &'a str,
    pub name: &'a str,
    pub policy: &'a str,
}

/// What a policy read of the namespace's labels and annotations for one pod: `1a2b3c4d`, or `1a2b3c4d.2` with `unread`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValuesHash {
    pub hash: u32,
    /// A bit for each of the policy's namespace sources, in their order. It is set if an earlier source gave the
    /// variable its value, so that this one was not read.
    pub unread: u64,
}

impl ValuesHash {
    fn parse(text: &str) -> Option<Self> {
        let (hash, unread) = text.split_once('.').unwrap_or((text, "0"));
        Some(Self { hash: u32::from_str_radix(hash, 16).ok()?, unread: u64::from_str_radix(unread, 16).ok()? })
    }
}

impl fmt::Display for ValuesHash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:08x}", self.hash)?;
        if self.unread == 0 { Ok(()) } else { write!(formatter, ".{:x}", self.unread) }
    }
}

/// A pod's author can write any text here. What makes no sense names no policy.
#[derive(Clone, Copy, Debug, Default)]
pub struct AppliedPolicies<'a>(pub &'a str);

impl<'a> AppliedPolicies<'a> {
    pub fn new(annotation: &'a str) -> Self {
        Self(annotation)
    }

    pub fn of(pod: &'a Value) -> Self {
        Self(text(&pod["metadata"]["annotations"][labels::APPLIED]))
    }

    /// The texts of the first section, such as `logs=5e0c1f72ab`.
    pub fn policy_entries(self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.0.split(';').next().unwrap_or_default().split(',')
    }

    /// The entries of a later section, if the record has it.
    pub fn section(self, name: &str) -> Option<impl Iterator<Item = &'a str> + use<'a>> {
        let mut sections = self.0.split(';').skip(1);
        Some(sections.find_map(|section| section.strip_prefix(name)?.strip_prefix('='))?.split(','))
    }

    /// The name of each policy that the pod got, and its revision with any mark.
    pub fn policies(self) -> impl DoubleEndedIterator<Item = (&'a str, &'a str)> {
        let entries = self.policy_entries().filter_map(|entry| entry.split_once('='));
        entries.filter(|(_, revision)| {
            [Mark::PassedOver, Mark::TooCostly].iter().all(|mark| !revision.ends_with(mark.text()))
        })
    }

    pub fn revision_of(self, policy: &str) -> Option<&'a str> {
        self.policies().find_map(|(name, revision)| (name == policy).then_some(revision))
    }

    /// None if the record does not have this revision of the policy.
    pub fn mark_of(self, policy: &str, revision: &str) -> Option<Mark> {
        let recorded = self.policy_entries().find_map(|entry| entry.strip_prefix(policy)?.strip_prefix('='))?;
        mark_in(recorded, revision)
    }

    /// The names of the init containers and containers that the pod had when the record was written.
    pub fn containers(self) -> impl Iterator<Item = &'a str> {
        [INIT_CONTAINERS, CONTAINERS].into_iter().filter_map(move |list| self.section(list)).flatten()
    }

    /// None if the policy read nothing of the namespace, or an earlier release wrote the record.
    pub fn values_of(self, policy: &str) -> Option<ValuesHash> {
        ValuesHash::parse(self.section(VALUES)?.find_map(|entry| entry.strip_prefix(policy)?.strip_prefix(':'))?)
    }

    pub fn added(self) -> impl Iterator<Item = Added<'a>> {
        self.section(ADDED).into_iter().flatten().filter_map(|entry| {
            let (part, policy) = entry.split_once(':')?;
            part.split_once('/').map(|(list, name)| Added { list, name, policy })
        })
    }
}

/// The mark of a recorded revision, if that is `revision`.
pub fn mark_in(recorded: &str, revision: &str) -> Option<Mark> {
    let mark = recorded.strip_prefix(revision)?;
    [Mark::None, Mark::Copy, Mark::PassedOver, Mark::TooCostly].into_iter().find(|known| known.text() == mark)
}
