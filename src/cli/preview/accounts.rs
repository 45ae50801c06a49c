//! The service accounts that a preview knows, from the input and from a cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use kube::api::ListParams;

use super::if_allowed;
use crate::api::Kind;
use crate::cli::CommandError;
use crate::cluster::Api;
use crate::inventory::{Key, ServiceAccount};
use crate::manifest::Manifest;

/// With more namespaces than this, one list of the whole cluster is faster.
const MOST_LISTED_ALONE: usize = 8;

#[derive(Clone, Default)]
pub struct Accounts {
    by_key: BTreeMap<Key, Arc<ServiceAccount>>,
    listed: BTreeSet<String>,
}

impl Accounts {
    /// Of two with one name the later stands.
    pub fn add(&mut self, object: &Manifest, namespace: &str) {
        self.by_key.insert(Key::new(namespace, object.name()), ServiceAccount::read(&object.value).into());
    }

    pub fn get(&self, namespace: &str, name: &str) -> Option<Arc<ServiceAccount>> {
        self.by_key.get(&Key::new(namespace, name)).cloned()
    }

    /// Reads those of a cluster's namespaces that the input does not replace.
    pub async fn add_stored(&mut self, api: &Api, namespaces: &BTreeSet<String>) -> Result<(), CommandError> {
        let new = &namespaces.difference(&self.listed).cloned().collect::<Vec<_>>();
        let everywhere = [String::new()];
        for namespace in if new.len() > MOST_LISTED_ALONE { &everywhere[..] } else { new } {
            for account in if_allowed(api.list(Kind::SERVICE_ACCOUNT, namespace, ListParams::default()).await)? {
                self.by_key.entry(Key::of(&account)).or_insert_with(|| ServiceAccount::read(&account).into());
            }
        }
        self.listed.extend(new.iter().cloned());
        Ok(())
    }
}
