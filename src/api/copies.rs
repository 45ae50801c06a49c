//! A policy's `spec.copies`, and what its status says of them.

use derive_more::{Add, Display};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Kind;

pub const MOST_COPIES: usize = 16;

/// A message that the CRD's rule and `policy::validate` both give.
pub const ONE_ENTRY_PER_NAME: &str =
    "two entries have one kind and name, and a namespace can hold only one; remove one";

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema)]
#[display("{kind} {namespace}/{name}")]
pub struct CopyEntry {
    /// ConfigMap or Secret. A Secret's name must be in the chart's copies.secrets.
    pub kind: CopyKind,
    /// The source's namespace.
    #[schemars(length(min = 1, max = 63))]
    pub namespace: String,
    /// The source's name, which its copies have too.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// Copy only these keys. All of them when left out.
    #[schemars(length(min = 1))]
    pub keys: Option<Vec<String>>,
    /// Whether new content is an edit of the policy, which outdates pods and is rolled out. When left out, it is true
    /// if the policy reads the object through env, envFrom or a subPath.
    pub tracked: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, Serialize, Deserialize, JsonSchema)]
pub enum CopyKind {
    ConfigMap,
    Secret,
}

impl CopyKind {
    pub const BOTH: [Self; 2] = [Self::ConfigMap, Self::Secret];

    pub fn kind(self) -> Kind {
        match self {
            Self::ConfigMap => Kind::CONFIG_MAP,
            Self::Secret => Kind::SECRET,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrackedContent {
    /// ConfigMap or Secret.
    pub kind: CopyKind,
    /// The source's name.
    pub name: String,
    /// A ConfigMap's copies end in this. A Secret's is salted with the source's UID.
    pub content_hash: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Add, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CopyCounts {
    /// Those that have the content which they should.
    pub current: i32,
    /// Those whose name belongs to someone else's object, or to a stronger policy's copy.
    pub conflict: i32,
    /// Those that a namespace has refused, as by a quota.
    pub refused: i32,
    /// Those that cannot be made or updated, since their source is missing.
    pub without_source: i32,
}
