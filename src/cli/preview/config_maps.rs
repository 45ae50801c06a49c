//! The keys of the ConfigMaps that a preview knows, from the input and from a cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::{StreamExt, stream};
use serde::Deserialize;
use serde_json::Value;

use super::if_allowed;
use crate::api::{Kind, names};
use crate::cli::CommandError;
use crate::cluster::Api;
use crate::inventory::Key;
use crate::manifest::{Findings, Manifest};
use crate::pod::{ConfigMapKeys, ContainerList, config_map_sources};

const AT_ONCE: usize = 8;

#[derive(Clone, Default)]
pub struct ConfigMaps(BTreeMap<Key, Arc<ConfigMapKeys>>);

impl ConfigMaps {
    /// Of two with one name the later stands.
    pub fn add(&mut self, object: &Manifest, namespace: &str, findings: &mut Findings) {
        match Option::<ConfigMapKeys>::deserialize(&object.value["data"]) {
            Ok(keys) => _ = self.0.insert(Key::new(namespace, object.name()), keys.unwrap_or_default().into()),
            Err(_) => findings.notes.push(object.diagnose("data", "passed over; write a map of keys to texts")),
        }
    }

    pub fn get(&self, namespace: &str, name: &str) -> Option<Arc<ConfigMapKeys>> {
        self.0.get(&Key::new(namespace, name)).cloned()
    }

    /// The ConfigMaps that a pod spec takes `envFrom`.
    pub fn named_in(spec: &Value, namespace: &str) -> Vec<Key> {
        let containers = ContainerList::all_in(spec);
        let sources = containers.flat_map(|container| config_map_sources(&container["envFrom"]));
        let valid = sources.filter(|source| names::is_dns_subdomain(source.name));
        valid.map(|source| Key::new(namespace, source.name)).collect()
    }

    /// Reads those of a cluster that the input does not replace. One that the user may not read counts as absent.
    pub async fn add_stored(&mut self, api: &Api, mut wanted: BTreeSet<Key>) -> Result<(), CommandError> {
        wanted.retain(|key| !self.0.contains_key(key));
        let get = async |key: Key| (api.get_text(Kind::CONFIG_MAP, &key).await, key);
        let mut answers = stream::iter(wanted).map(get).buffered(AT_ONCE);
        while let Some((answer, key)) = answers.next().await {
            let keys = if_allowed(answer)?.and_then(|json| ConfigMapKeys::read(&json).ok());
            self.0.extend(keys.map(|keys| (key, keys.into())));
        }
        Ok(())
    }
}
