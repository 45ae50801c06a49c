//! The names of the objects that a policy can need, and nothing else of them.

use std::sync::Arc;

use crate::api::Kind;
use crate::cluster::{RawObject, Sink, Store, Watch};
use crate::inventory::Key;
use crate::policy::needs::NEEDED_KINDS;

pub struct ObjectNames(Vec<(Kind, Arc<Store<Key>>)>);

impl Default for ObjectNames {
    fn default() -> Self {
        Self(Vec::from(NEEDED_KINDS.map(|kind| {
            let store = Store::new(|it: &RawObject| Ok(Some(Key::new(&it.metadata.namespace, &it.metadata.name))));
            store.require_watch();
            (kind, store)
        })))
    }
}

impl ObjectNames {
    pub fn stores(&self) -> impl Iterator<Item = (Kind, &Arc<Store<Key>>)> {
        self.0.iter().map(|(kind, store)| (*kind, store))
    }

    /// Has each store fed by the watch of its kind. A kind that has no watch yet gets one that reads only metadata.
    pub fn join(&self, watches: &mut Vec<Watch>) {
        for (kind, store) in self.stores() {
            if let Some(watch) = watches.iter_mut().find(|watch| watch.kind == kind) {
                watch.add_sink(store.clone());
            } else {
                let mut watch = Watch::new(kind, store.clone());
                watch.only_metadata = true;
                watches.push(watch);
            }
        }
    }

    /// None while the kind cannot be read, as when an upgrade has not granted the right yet.
    pub fn exists(&self, kind: Kind, namespace: &str, name: &str) -> Option<bool> {
        let (_, store) = self.stores().find(|(stored, _)| *stored == kind)?;
        (store.is_filled() && !store.is_hidden()).then(|| store.get(namespace, name).is_some())
    }
}
