//! The records of a ConfigMap or a Secret that is copied, and of what stands where a copy should be.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::Key;
use crate::api::copies::{CopyEntry, CopyKind};
use crate::api::{labels, names};

const OPAQUE: &str = "Opaque";
const TOKEN: &str = "kubernetes.io/service-account-token";
/// A Secret of one of these types needs a key from each group. It mirrors `ValidateSecret` in Kubernetes.
const REQUIRED_KEYS: [(&str, &[&[&str]]); 5] = [
    ("kubernetes.io/basic-auth", &[&["username", "password"]]),
    ("kubernetes.io/dockercfg", &[&[".dockercfg"]]),
    ("kubernetes.io/dockerconfigjson", &[&[".dockerconfigjson"]]),
    ("kubernetes.io/ssh-auth", &[&["ssh-privatekey"]]),
    ("kubernetes.io/tls", &[&["tls.crt"], &["tls.key"]]),
];
/// The digits of a tracked copy's hash.
pub const CONTENT_HASH_LENGTH: usize = 10;

type Entries = BTreeMap<String, String>;

/// What a copy takes from its source. It has no `Debug`, so that a Secret's values cannot reach a log.
#[derive(Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CopyContent {
    /// A ConfigMap has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#type: Option<String>,
    pub data: Entries,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub binary_data: Entries,
}

#[derive(Clone, PartialEq, Eq)]
pub struct CopySource {
    /// Empty in a manifest.
    pub uid: String,
    is_a_copy: bool,
    content: CopyContent,
}

/// Why there is nothing to copy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SourceFault {
    #[error("does not exist")]
    Missing,
    #[error("has no key {0:?}")]
    MissingKey(String),
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("is a service account's token, which is never copied; use a projected token volume")]
    Token,
    #[error("is itself a copy; name the source that its annotation podtailor.dev/copied-from gives")]
    Copy,
}

impl SourceFault {
    /// Whether the policy must change, and waiting for the source would not help.
    pub fn is_a_refusal(&self) -> bool {
        matches!(self, Self::Token | Self::Copy)
    }
}

/// An object that has a copy's name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LiveCopy {
    pub key: Key,
    pub uid: String,
    /// False for someone else's object.
    pub is_ours: bool,
    pub is_deleting: bool,
    pub is_immutable: bool,
    pub r#type: Option<String>,
    /// From [`CopyContent::digest`].
    pub digest: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawContent {
    r#type: Option<String>,
    data: Option<BTreeMap<String, Option<String>>>,
    binary_data: Option<BTreeMap<String, Option<String>>>,
    string_data: Option<BTreeMap<String, Option<String>>>,
}

#[derive(Deserialize)]
struct RawCopy {
    metadata: RawCopyMeta,
    immutable: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawCopyMeta {
    namespace: Option<String>,
    name: Option<String>,
    uid: Option<String>,
    deletion_timestamp: Option<String>,
    labels: Option<CopyMarks>,
    annotations: Option<CopyMarks>,
}

#[derive(Deserialize)]
struct CopyMarks {
    #[serde(rename = "podtailor.dev/copy")]
    copy: Option<String>,
    #[serde(rename = "podtailor.dev/copied-to")]
    copied_to: Option<String>,
}

impl RawCopyMeta {
    fn has_the_label(&self) -> bool {
        self.labels.as_ref().is_some_and(|labels| labels.copy.is_some())
    }
}

impl CopyContent {
    /// As the API server stores it, also from a manifest.
    fn read(kind: CopyKind, json: &str) -> serde_json::Result<Self> {
        let raw: RawContent = serde_json::from_str(json)?;
        let entries = |map: Option<BTreeMap<String, Option<String>>>| {
            map.into_iter().flatten().map(|(key, value)| (key, value.unwrap_or_default()))
        };
        let plain = entries(raw.string_data).map(|(key, value)| (key, BASE64_STANDARD.encode(value)));
        let r#type = raw.r#type.filter(|name| !name.is_empty()).unwrap_or_else(|| OPAQUE.to_owned());
        Ok(Self {
            r#type: (kind == CopyKind::Secret).then_some(r#type),
            data: entries(raw.data).chain(plain).collect(),
            binary_data: entries(raw.binary_data).collect(),
        })
    }

    /// It is equal for equal content. Copies are named after it, so how it is made must never change.
    pub fn digest(&self) -> String {
        names::short_hash(serde_json::to_vec(&(&self.r#type, &self.data, &self.binary_data)).unwrap_or_default(), 32)
    }

    /// Whether a text gives away one of a Secret's values, plain or encoded.
    pub fn is_revealed_by(&self, text: &str) -> bool {
        let mut secrets = self.data.values().filter(|value| self.r#type.is_some() && !value.is_empty());
        secrets.any(|encoded| {
            let plain = BASE64_STANDARD.decode(encoded).unwrap_or_default();
            text.contains(encoded) || text.contains(String::from_utf8_lossy(&plain).trim())
        })
    }

    fn with_only(&self, keys: &[String]) -> Result<Self, SourceFault> {
        if let Some(key) = keys.iter().find(|key| !self.data.contains_key(*key) && !self.binary_data.contains_key(*key))
        {
            return Err(SourceFault::MissingKey(key.clone()));
        }
        let chosen = |all: &Entries| keys.iter().filter_map(|key| Some((key.clone(), all.get(key)?.clone()))).collect();
        let data: Entries = chosen(&self.data);
        let r#type = self.r#type.as_deref().map(|name| {
            let mut groups = REQUIRED_KEYS.iter().filter(|(of, _)| *of == name).flat_map(|(_, groups)| *groups);
            if groups.all(|group| group.iter().any(|key| data.contains_key(*key))) { name } else { OPAQUE }
        });
        Ok(Self { r#type: r#type.map(str::to_owned), data, binary_data: chosen(&self.binary_data) })
    }
}

impl CopySource {
    pub fn read(kind: CopyKind, json: &str) -> serde_json::Result<Self> {
        let RawCopy { metadata, .. } = serde_json::from_str(json)?;
        let is_a_copy = metadata.has_the_label();
        Ok(Self { uid: metadata.uid.unwrap_or_default(), is_a_copy, content: CopyContent::read(kind, json)? })
    }

    /// All that it holds, whatever it is.
    pub fn into_content(self) -> CopyContent {
        self.content
    }

    pub fn content_for(&self, entry: &CopyEntry) -> Result<CopyContent, SourceFault> {
        if self.is_a_copy {
            Err(SourceFault::Copy)
        } else if self.content.r#type.as_deref() == Some(TOKEN) {
            Err(SourceFault::Token)
        } else {
            entry.keys.as_ref().map_or_else(|| Ok(self.content.clone()), |keys| self.content.with_only(keys))
        }
    }

    /// The hash that a status shows. A Secret's is salted, so that nobody can test a guess of its values against it.
    pub fn content_hash(&self, entry: &CopyEntry) -> Result<String, SourceFault> {
        let digest = self.content_for(entry)?.digest();
        Ok(match entry.kind {
            CopyKind::ConfigMap => digest[..CONTENT_HASH_LENGTH].to_owned(),
            CopyKind::Secret => names::short_hash(format!("{} {digest}", self.uid), CONTENT_HASH_LENGTH),
        })
    }
}

impl LiveCopy {
    /// The content of someone else's object is not read.
    pub fn read(kind: CopyKind, json: &str) -> serde_json::Result<Self> {
        let RawCopy { metadata, immutable } = serde_json::from_str(json)?;
        let key =
            Key::new(metadata.namespace.as_deref().unwrap_or_default(), metadata.name.as_deref().unwrap_or_default());
        let copied_to = metadata.annotations.as_ref().and_then(|annotations| annotations.copied_to.as_ref());
        if !metadata.has_the_label() || copied_to != Some(&key.to_string()) {
            return Ok(Self { key, ..Self::default() });
        }
        let content = CopyContent::read(kind, json)?;
        Ok(Self {
            key,
            uid: metadata.uid.unwrap_or_default(),
            is_ours: true,
            is_deleting: metadata.deletion_timestamp.is_some(),
            is_immutable: immutable == Some(true),
            digest: content.digest(),
            r#type: content.r#type,
        })
    }

    /// The label selector of all copies.
    pub fn selector() -> String {
        format!("{}=true", labels::COPY)
    }
}

impl CopyEntry {
    pub fn source(&self) -> Key {
        Key::new(&self.namespace, &self.name)
    }

    pub fn place(&self) -> (CopyKind, Key) {
        (self.kind, self.source())
    }
}
