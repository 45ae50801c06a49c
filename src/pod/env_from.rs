//! The variables that a container takes from ConfigMaps through `envFrom`.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{items, text};

/// Gives the keys of a ConfigMap in the pod's namespace, by its name. None if it is absent or cannot be read.
pub type ConfigMapLookup<'a> = &'a dyn Fn(&str) -> Option<Arc<ConfigMapKeys>>;

/// The keys of a ConfigMap's `data`, as sorted hashes, so that a long key costs no more than a short one. The kubelet
/// makes no variables of `binaryData`.
#[derive(Debug, Default, PartialEq, Eq)]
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

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn contains(&self, key: &str) -> bool {
        self.0.binary_search(&hash(key)).is_ok()
    }
}

/// From the map in a ConfigMap's `data`.
impl<'de> Deserialize<'de> for ConfigMapKeys {
    fn deserialize<D: Deserializer<'de>>(data: D) -> Result<Self, D::Error> {
        struct KeysOnly;

        impl<'de> Visitor<'de> for KeysOnly {
            type Value = ConfigMapKeys;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a map of keys to texts")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut data: A) -> Result<ConfigMapKeys, A::Error> {
                let mut hashes = Vec::new();
                while let Some((key, IgnoredAny)) = data.next_entry::<String, _>()? {
                    hashes.push(hash(&key));
                }
                hashes.sort_unstable();
                Ok(ConfigMapKeys(hashes.into()))
            }
        }

        data.deserialize_map(KeysOnly)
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
