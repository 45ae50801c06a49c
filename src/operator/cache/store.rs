//! The records of one kind, by namespace, name and owner, and those who want to hear of changes.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::RwLock;
use serde::Deserialize;
use tokio::sync::watch;
use tracing::warn;

/// An object's JSON, and what places it in a store.
pub struct Object<'a> {
    pub json: &'a str,
    pub metadata: Identity,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Identity {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub resource_version: String,
}

impl<'a> Object<'a> {
    pub fn read(json: &'a str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            metadata: Identity,
        }
        Ok(Self { json, metadata: serde_json::from_str::<Head>(json)?.metadata })
    }

    fn version(&self) -> Version {
        Version::parse(&self.metadata.resource_version)
    }
}

/// A `resourceVersion`. Within one kind they are integers that grow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u64);

impl Version {
    /// One that is no integer is 0, and then the watch alone decides what a store holds.
    pub fn parse(text: &str) -> Self {
        Self(text.parse().unwrap_or_default())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WatchState {
    Loading,
    Synced,
    Forbidden(String),
    /// The cluster has no such kind, as when a CRD is missing.
    NotServed,
    Unreachable(String),
}

/// What a watch feeds.
pub trait Sink: Send + Sync {
    fn begin_list(&self);
    fn listed(&self, object: &Object);
    /// Whatever the list did not hold is gone.
    fn finish_list(&self, version: Version);
    fn changed(&self, object: &Object);
    fn deleted(&self, object: &Object);
    /// The answer to a request of our own, which is ahead of the watch or behind it.
    fn answered(&self, object: &Object);
    fn state(&self) -> WatchState;
    fn set_state(&self, state: WatchState);
    fn is_filled(&self) -> bool;
    /// Whether a reader gets in within `patience`.
    fn responds(&self, patience: Duration) -> bool;
}

#[derive(Debug)]
pub enum Change<'a, T> {
    Added(&'a Arc<T>),
    Changed {
        old: &'a Arc<T>,
        new: &'a Arc<T>,
    },
    /// With its last state.
    Deleted(&'a Arc<T>),
}

impl<'a, T> Change<'a, T> {
    pub fn latest(&self) -> &'a Arc<T> {
        match *self {
            Change::Added(record) | Change::Changed { new: record, .. } | Change::Deleted(record) => record,
        }
    }

    /// The old record and the new, where there are both.
    pub fn records(&self) -> impl Iterator<Item = &'a Arc<T>> + use<'a, T> {
        let old = if let Change::Changed { old, .. } = *self { Some(old) } else { None };
        old.into_iter().chain([self.latest()])
    }
}

/// Makes an object's record; `None` for one that is not worth keeping.
pub type Read<T> = fn(&Object) -> serde_json::Result<Option<T>>;
type Subscriber<T> = Box<dyn Fn(&Change<T>) + Send + Sync>;

pub struct Store<T> {
    read: Read<T>,
    owner_of: fn(&T) -> Option<&str>,
    records: RwLock<Records<T>>,
    subscribers: RwLock<Vec<Subscriber<T>>>,
    state: watch::Sender<WatchState>,
}

struct Records<T> {
    by_namespace: BTreeMap<Box<str>, BTreeMap<Box<str>, Slot<T>>>,
    by_owner: HashMap<Box<str>, Vec<Arc<T>>>,
    /// Counts the lists. A new one replaces records in place, so that it needs no second copy of the store.
    list: u32,
    listing: bool,
    filled: bool,
    /// The watch has delivered everything up to here.
    position: Version,
}

struct Slot<T> {
    record: Arc<T>,
    version: Version,
    /// A hash of the UID, to tell an object from an earlier one of its name.
    incarnation: u64,
    list: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    List,
    Watch,
    Answer,
}

impl<T: PartialEq> Store<T> {
    pub fn new(read: Read<T>) -> Arc<Self> {
        Self::indexed(read, |_| None)
    }

    /// `owner_of` gives the UID under which [`Store::owned_by`] finds a record.
    pub fn indexed(read: Read<T>, owner_of: fn(&T) -> Option<&str>) -> Arc<Self> {
        let records = Records {
            by_namespace: BTreeMap::new(),
            by_owner: HashMap::new(),
            list: 0,
            listing: false,
            filled: false,
            position: Version::default(),
        };
        let state = watch::Sender::new(WatchState::Loading);
        Arc::new(Self { read, owner_of, records: RwLock::new(records), subscribers: RwLock::default(), state })
    }

    /// The namespace of a cluster-scoped object is empty.
    pub fn get(&self, namespace: &str, name: &str) -> Option<Arc<T>> {
        self.get_with_version(namespace, name).map(|(record, _)| record)
    }

    pub fn get_with_version(&self, namespace: &str, name: &str) -> Option<(Arc<T>, Version)> {
        self.records.read().slot(namespace, name).map(|slot| (slot.record.clone(), slot.version))
    }

    /// In name order.
    pub fn in_namespace(&self, namespace: &str) -> Vec<Arc<T>> {
        let records = self.records.read();
        records.by_namespace.get(namespace).into_iter().flat_map(BTreeMap::values).map(Slot::share).collect()
    }

    /// In order of namespace and name.
    pub fn all(&self) -> Vec<Arc<T>> {
        self.records.read().by_namespace.values().flat_map(BTreeMap::values).map(Slot::share).collect()
    }

    pub fn owned_by(&self, uid: &str) -> Vec<Arc<T>> {
        self.records.read().by_owner.get(uid).cloned().unwrap_or_default()
    }

    /// Calls `subscriber` after each later change of a record. It runs on the watch's task, so it must be quick; it may
    /// read any store, this one included.
    pub fn subscribe(&self, subscriber: impl Fn(&Change<T>) + Send + Sync + 'static) {
        self.subscribers.write().push(Box::new(subscriber));
    }

    pub fn states(&self) -> watch::Receiver<WatchState> {
        self.state.subscribe()
    }

    fn record_of(&self, object: &Object) -> Option<Arc<T>> {
        let Identity { namespace, name, .. } = &object.metadata;
        let record = (self.read)(object).inspect_err(|error| {
            // The error's text could quote a value, so only its place is logged.
            warn!(namespace, name, column = error.column(), "passing over an object that cannot be read");
        });
        record.ok().flatten().map(Arc::new)
    }

    fn put(&self, object: &Object, source: Source) {
        let Identity { namespace, name, uid, .. } = &object.metadata;
        let (version, incarnation) = (object.version(), incarnation(uid));
        let record = self.record_of(object);

        let mut records = self.records.write();
        if !records.admits(object, source) {
            return;
        }
        let list = records.list;
        let slot = records.by_namespace.get_mut(&**namespace).and_then(|names| names.get_mut(&**name));
        if let Some(slot) = slot.filter(|slot| slot.incarnation == incarnation && Some(&slot.record) == record.as_ref())
        {
            (slot.version, slot.list) = (version, list);
            return;
        }
        let old = records.remove(namespace, name, self.owner_of);
        if let Some(record) = &record {
            records.insert(namespace, name, Slot { record: record.clone(), version, incarnation, list }, self.owner_of);
        }
        drop(records);

        match (&old, &record) {
            (Some(old), Some(new)) if old.incarnation == incarnation => {
                self.notify(&Change::Changed { old: &old.record, new });
            }
            _ => {
                old.iter().for_each(|old| self.notify(&Change::Deleted(&old.record)));
                record.iter().for_each(|new| self.notify(&Change::Added(new)));
            }
        }
    }

    fn notify(&self, change: &Change<T>) {
        self.subscribers.read_recursive().iter().for_each(|subscriber| subscriber(change));
    }
}

impl<T: PartialEq + Send + Sync> Sink for Store<T> {
    fn begin_list(&self) {
        let mut records = self.records.write();
        records.list = records.list.wrapping_add(1);
        records.listing = true;
    }

    fn listed(&self, object: &Object) {
        self.put(object, Source::List);
    }

    fn finish_list(&self, version: Version) {
        let mut records = self.records.write();
        let mut unlisted = Vec::new();
        for (namespace, names) in &records.by_namespace {
            let names = names.iter().filter(|(_, slot)| slot.list != records.list);
            unlisted.extend(names.map(|(name, _)| (namespace.clone(), name.clone())));
        }
        let gone: Vec<_> =
            unlisted.iter().filter_map(|(namespace, name)| records.remove(namespace, name, self.owner_of)).collect();
        (records.listing, records.filled, records.position) = (false, true, version);
        drop(records);
        gone.iter().for_each(|slot| self.notify(&Change::Deleted(&slot.record)));
        self.set_state(WatchState::Synced);
    }

    fn changed(&self, object: &Object) {
        self.put(object, Source::Watch);
    }

    fn deleted(&self, object: &Object) {
        let last = self.record_of(object);
        let mut records = self.records.write();
        if !records.admits(object, Source::Watch) {
            return;
        }
        let old = records.remove(&object.metadata.namespace, &object.metadata.name, self.owner_of);
        drop(records);
        if let Some(old) = old {
            self.notify(&Change::Deleted(&last.unwrap_or(old.record)));
        }
    }

    fn answered(&self, object: &Object) {
        self.put(object, Source::Answer);
    }

    fn state(&self) -> WatchState {
        self.state.borrow().clone()
    }

    fn set_state(&self, state: WatchState) {
        self.state.send_if_modified(|current| std::mem::replace(current, state) != *current);
    }

    fn is_filled(&self) -> bool {
        self.records.read().filled
    }

    fn responds(&self, patience: Duration) -> bool {
        self.records.try_read_for(patience).is_some()
    }
}

impl<T> Records<T> {
    fn slot(&self, namespace: &str, name: &str) -> Option<&Slot<T>> {
        self.by_namespace.get(namespace)?.get(name)
    }

    /// Whether this view of an object is news. Notes how far the watch has come.
    fn admits(&mut self, object: &Object, source: Source) -> bool {
        let version = object.version();
        let held = self.slot(&object.metadata.namespace, &object.metadata.name).map(|slot| slot.version);
        let is_newest = held.is_none_or(|held| held <= version);
        match source {
            Source::List => true,
            Source::Watch => {
                self.position = version;
                is_newest
            }
            // Behind the watch, an answer could bring back an object that has been deleted since.
            Source::Answer => is_newest && self.filled && !self.listing && version > self.position,
        }
    }

    fn insert(&mut self, namespace: &str, name: &str, slot: Slot<T>, owner_of: fn(&T) -> Option<&str>) {
        if let Some(owner) = owner_of(&slot.record) {
            self.by_owner.entry(owner.into()).or_default().push(slot.record.clone());
        }
        self.by_namespace.entry(namespace.into()).or_default().insert(name.into(), slot);
    }

    fn remove(&mut self, namespace: &str, name: &str, owner_of: fn(&T) -> Option<&str>) -> Option<Slot<T>> {
        let names = self.by_namespace.get_mut(namespace)?;
        let slot = names.remove(name)?;
        if names.is_empty() {
            self.by_namespace.remove(namespace);
        }
        if let Some(owner) = owner_of(&slot.record)
            && let Some(siblings) = self.by_owner.get_mut(owner)
        {
            siblings.retain(|sibling| !Arc::ptr_eq(sibling, &slot.record));
            if siblings.is_empty() {
                self.by_owner.remove(owner);
            }
        }
        Some(slot)
    }
}

impl<T> Slot<T> {
    fn share(&self) -> Arc<T> {
        self.record.clone()
    }
}

fn incarnation(uid: &str) -> u64 {
    super::fingerprint(uid)
}

#[cfg(test)]
mod tests;
