//! The variables that a container takes from ConfigMaps through `envFrom`.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{items, text};

/// Gives the keys of a ConfigMap in the pod's namespace, by its name. None if it is absent or cannot be read.
pub type ConfigMapLookup<'a> = &'a dyn Fn(&str) -> Option<Arc<ConfigMapKeys>>;

/// The keys of a ConfigMap's `data`, as sorted hashes, so that a long key costs no more than a short one. The kubelet
/// makes no variables of `binaryData`.
#[derive(Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "BTreeMap<KeyHash, IgnoredAny>")]
pub struct ConfigMapKeys(Box<[u64]>);

fn hash(key: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(key)
}

impl ConfigMapKeys {
    /// Reads a ConfigMap's JSON without copying any value.
    pub fn read(json: &str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct ConfigMap {
            data: Option<ConfigMapKeys>,
        }
        Ok(serde_json::from_str::<ConfigMap>(json)?.data.unwrap_or_default())
    }

    pub fn of(keys: &[String]) -> Self {
        Self::from(BTreeMap::from_iter(keys.iter().map(|key| (KeyHash(hash(key)), IgnoredAny))))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn contains(&self, key: &str) -> bool {
        self.0.binary_search(&hash(key)).is_ok()
    }
}

/// A key is hashed as it is read, so that a ConfigMap's keys are never in memory together.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "String")]
struct KeyHash(u64);

impl From<String> for KeyHash {
    fn from(key: String) -> Self {
        Self(hash(&key))
    }
}

impl From<BTreeMap<KeyHash, IgnoredAny>> for ConfigMapKeys {
    fn from(data: BTreeMap<KeyHash, IgnoredAny>) -> Self {
        Self(data.into_keys().map(|KeyHash(hash)| hash).collect())
    }
}

/// An entry of `envFrom` that names a ConfigMap.
pub struct ConfigMapSource<'a> {
    pub name: &'a str,
    /// It stands before each key in the variable's name.
    pub prefix: &'a str,
}

/// The ConfigMaps in a container's `envFrom`. The last comes first, since the kubelet lets it win.
pub fn config_map_sources(env_from: &Value) -> impl Iterator<Item = ConfigMapSource<'_>> {
    items(env_from).iter().rev().filter_map(|entry| {
        Some(ConfigMapSource { name: entry["configMapRef"]["name"].as_str()?, prefix: text(&entry["prefix"]) })
    })
}
