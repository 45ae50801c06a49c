//! Decides when a copy that no policy wants may be deleted. A pod's next container restart needs what it started with,
//! so a copy outlives its policy for as long as a pod or a workload names it.

use k8s_openapi::jiff::SignedDuration;

use crate::api::Kind;
use crate::inventory::Timestamp;

/// How long a copy must have been neither wanted nor used.
const GRACE: SignedDuration = SignedDuration::from_secs(60);
/// How soon to look again at a user whose changes the cache does not show.
const LOOK_AGAIN: SignedDuration = SignedDuration::from_secs(120);

/// A pod or a workload that names a copy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CopyUser {
    pub kind: Kind,
    pub name: String,
    pub uid: String,
    pub generation: i64,
}

/// What the last list of its namespace showed of an unwanted copy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CopyUse {
    By(CopyUser, Timestamp),
    NoneSince(Timestamp),
}

impl CopyUse {
    /// Whether the namespace's pods and workloads are to be listed again. A pod can run for months, so nothing is
    /// listed while a known user `is_unchanged`. That gives None for a user which the cache does not hold.
    pub fn is_stale(&self, is_unchanged: impl Fn(&CopyUser) -> Option<bool>, now: Timestamp) -> bool {
        match self {
            Self::By(user, seen) => !is_unchanged(user).unwrap_or(now.duration_since(*seen) < LOOK_AGAIN),
            Self::NoneSince(since) => now.duration_since(*since) >= GRACE,
        }
    }

    /// What is known after a list that found `user`. None if the copy is to be deleted.
    pub fn after_a_list(earlier: Option<&Self>, user: Option<CopyUser>, now: Timestamp) -> Option<Self> {
        match (user, earlier) {
            (Some(user), _) => Some(Self::By(user, now)),
            (None, Some(Self::NoneSince(since))) => {
                (now.duration_since(*since) < GRACE).then_some(Self::NoneSince(*since))
            }
            (None, _) => Some(Self::NoneSince(now)),
        }
    }
}
