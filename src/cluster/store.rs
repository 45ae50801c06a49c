//! The records of one kind, by namespace, name and owner, and those who want to hear of changes.
//!
//! kube-runtime's store has no index by owner, holds a second copy during a relist, cannot take in the answer to a
//! write, and tells no one what an object was before it changed.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::RwLock;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::{Notify, watch};
use tracing::warn;

use crate::inventory::fingerprint;

/// An object's JSON, and what places it in a store.
pub struct RawObject<'a> {
    pub json: &'a str,
    pub metadata: ObjectIdentity,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ObjectIdentity {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub resource_version: String,
}

impl<'a> RawObject<'a> {
    pub fn read(json: &'a str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            metadata: ObjectIdentity,
        }
        Ok(Self { json, metadata: serde_json::from_str::<Head>(json)?.metadata })
    }

    /// The [`Read`] for a record that is kept of every object.
    pub fn parse<T: DeserializeOwned>(&self) -> serde_json::Result<Option<T>> {
        serde_json::from_str(self.json).map(Some)
    }

    pub fn version(&self) -> Version {
        Version::parse(&self.metadata.resource_version)
    }
}

/// A `resourceVersion`. Within one kind they are integers that grow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u64);

impl Version {
    /// A version that is no integer becomes 0, and then the watch alone decides what a store holds.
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
    fn put(&self, object: &RawObject, delivery: Delivery);
    /// Ends a list. The objects that it did not hold have been deleted.
    fn finish_list(&self, version: Version);

    fn deleted(&self, object: &RawObject);
    fn state(&self) -> WatchState;
    fn set_state(&self, state: WatchState);
    fn is_filled(&self) -> bool;
    /// Tells each time that the watch advances or its state changes.
    fn progress(&self) -> watch::Receiver<Version>;
    /// From now on, wakes `listener` at each change of a record or of the state.
    fn wake(&self, listener: Arc<Notify>);
    /// From now on, hides the records of a kind that may be listed but not watched, because they go stale.
    fn require_watch(&self);
    /// Whether a reader gets the store's lock within `patience`.
    fn responds(&self, patience: Duration) -> bool;
}

/// Returns once `condition` holds. It is tested again each time that the sink's watch advances or changes its state.
pub async fn wait_until(sink: &dyn Sink, condition: impl Fn() -> bool) {
    let mut progress = sink.progress();
    while !condition() && progress.changed().await.is_ok() {}
}

#[derive(Debug)]
pub enum StoreChange<'a, T> {
    Added(&'a Arc<T>),
    Changed {
        old: &'a Arc<T>,
        new: &'a Arc<T>,
    },
    /// Holds the object's last state, which subscribers have already been told of.
    Deleted(&'a Arc<T>),
}

impl<'a, T> StoreChange<'a, T> {
    pub fn latest(&self) -> &'a Arc<T> {
        match *self {
            StoreChange::Added(record) | StoreChange::Changed { new: record, .. } | StoreChange::Deleted(record) => {
                record
            }
        }
    }

    /// The old record and the new, where there are both.
    pub fn records(&self) -> impl Iterator<Item = &'a Arc<T>> + use<'a, T> {
        let old = if let StoreChange::Changed { old, .. } = *self { Some(old) } else { None };
        old.into_iter().chain([self.latest()])
    }
}

/// Makes an object's record; `None` for one that is not worth keeping.
pub trait Read<T>: Fn(&RawObject) -> serde_json::Result<Option<T>> + Send + Sync + 'static {}

impl<T, F: Fn(&RawObject) -> serde_json::Result<Option<T>> + Send + Sync + 'static> Read<T> for F {}

type Subscriber<T> = Box<dyn Fn(&StoreChange<T>) + Send + Sync>;

/// The namespace and name under which [`Store::owned_by`] finds a record.
pub type OwnerOf<T> = fn(&T) -> Option<(&str, &str)>;

pub struct Store<T> {
    read: Box<dyn Read<T>>,
    owner_of: OwnerOf<T>,
    records: RwLock<Records<T>>,
    subscribers: RwLock<Vec<Subscriber<T>>>,
    state: RwLock<WatchState>,
    listener: OnceLock<Arc<Notify>>,
    needs_watch: AtomicBool,
    delivered: watch::Sender<Version>,
}

struct Records<T> {
    by_namespace: BTreeMap<Box<str>, BTreeMap<Box<str>, StoreSlot<T>>>,
    /// The key is a fingerprint of the owner's namespace and name, which spares a copy of each name.
    by_owner: HashMap<u64, Vec<Arc<T>>>,
    /// Counts the lists. A new one replaces records in place, so that it needs no second copy of the store.
    list: u32,
    listing: bool,
    filled: bool,
    /// The watch has delivered everything up to here.
    position: Version,
}

struct StoreSlot<T> {
    record: Arc<T>,
    version: Version,
    /// A hash of the UID, to tell an object from an earlier one of its name.
    incarnation: u64,
    list: u32,
}

/// How a copy of an object reached the store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    List,
    Watch,
    /// The answer to one of our own requests, which may be ahead of the watch or behind it.
    Answer,
    /// The rules for reading a record have changed. It is built again if it is of this very version of the object.
    Reread,
}

impl<T: PartialEq> Store<T> {
    pub fn new(read: impl Read<T>) -> Arc<Self> {
        Self::indexed(read, |_| None)
    }

    pub fn indexed(read: impl Read<T>, owner_of: OwnerOf<T>) -> Arc<Self> {
        let records = Records {
            by_namespace: BTreeMap::new(),
            by_owner: HashMap::new(),
            list: 0,
            listing: false,
            filled: false,
            position: Version::default(),
        };
        Arc::new(Self {
            read: Box::new(read),
            owner_of,
            records: RwLock::new(records),
            subscribers: RwLock::default(),
            state: RwLock::new(WatchState::Loading),
            listener: OnceLock::new(),
            needs_watch: AtomicBool::new(false),
            delivered: watch::Sender::default(),
        })
    }

    /// The namespace of a cluster-scoped object is empty.
    pub fn get(&self, namespace: &str, name: &str) -> Option<Arc<T>> {
        self.get_with_version(namespace, name).map(|(record, _)| record)
    }

    pub fn get_with_version(&self, namespace: &str, name: &str) -> Option<(Arc<T>, Version)> {
        self.records.read().slot(namespace, name).map(|slot| (slot.record.clone(), slot.version))
    }

    /// The watch has delivered everything up to here, and the subscribers have heard of it.
    pub fn position(&self) -> Version {
        *self.delivered.borrow()
    }

    /// The version of the record that was written last.
    pub fn newest(&self) -> Version {
        let records = self.records.read();
        records.by_namespace.values().flat_map(BTreeMap::values).map(|slot| slot.version).max().unwrap_or_default()
    }

    /// The records of one namespace, in name order.
    pub fn in_namespace(&self, namespace: &str) -> Vec<Arc<T>> {
        let records = self.records.read();
        records.by_namespace.get(namespace).into_iter().flat_map(BTreeMap::values).map(StoreSlot::share).collect()
    }

    /// All records, in order of namespace and name.
    pub fn all(&self) -> Vec<Arc<T>> {
        if self.is_hidden() {
            return Vec::new();
        }
        self.records.read().by_namespace.values().flat_map(BTreeMap::values).map(StoreSlot::share).collect()
    }

    /// The records whose owner has this name. They include those of an earlier owner of the same name.
    pub fn owned_by(&self, namespace: &str, name: &str) -> Vec<Arc<T>> {
        if self.is_hidden() {
            return Vec::new();
        }
        self.records.read().by_owner.get(&fingerprint(&(namespace, name))).cloned().unwrap_or_default()
    }

    /// Whether the cluster may hold objects that cannot be seen.
    pub fn is_hidden(&self) -> bool {
        let state = self.state.read().clone();
        match state {
            WatchState::Loading | WatchState::Synced => false,
            WatchState::Forbidden(_) if self.needs_watch.load(Ordering::Relaxed) => true,
            _ => !self.records.read().filled,
        }
    }

    /// Adds a record directly, to a store that is filled from files.
    pub fn insert(&self, namespace: &str, name: &str, record: T) {
        let mut records = self.records.write();
        records.remove(namespace, name, self.owner_of);
        let slot = StoreSlot { record: record.into(), version: Version(0), incarnation: 0, list: 0 };
        records.insert(namespace, name, slot, self.owner_of);
    }

    /// Calls `subscriber` after each later change of a record. It runs on the watch's task, so it must be quick; it may
    /// read any store, this one included.
    pub fn subscribe(&self, subscriber: impl Fn(&StoreChange<T>) + Send + Sync + 'static) {
        self.subscribers.write().push(Box::new(subscriber));
    }

    fn record_of(&self, object: &RawObject) -> Option<Arc<T>> {
        let ObjectIdentity { namespace, name, .. } = &object.metadata;
        let record = (self.read)(object).inspect_err(|error| {
            // The error's text could quote a value, so only its place is logged.
            warn!(namespace, name, column = error.column(), "passing over an object that cannot be read");
        });
        record.ok().flatten().map(Arc::new)
    }

    fn replace(&self, object: &RawObject, delivery: Delivery) {
        let ObjectIdentity { namespace, name, uid, .. } = &object.metadata;
        let version = object.version();
        let incarnation = fingerprint(uid);
        let record = self.record_of(object);

        let mut records = self.records.write();
        if !records.admits(object, delivery) {
            return;
        }
        let list = records.list;
        let slot = records.by_namespace.get_mut(&**namespace).and_then(|names| names.get_mut(&**name));
        if let Some(slot) = slot.filter(|slot| slot.incarnation == incarnation && Some(&slot.record) == record.as_ref())
        {
            slot.version = version;
            slot.list = list;
            return;
        }
        let old = records.remove(namespace, name, self.owner_of);
        if let Some(record) = &record {
            let slot = StoreSlot { record: record.clone(), version, incarnation, list };
            records.insert(namespace, name, slot, self.owner_of);
        }
        drop(records);

        match (&old, &record) {
            (Some(old), Some(new)) if old.incarnation == incarnation => {
                self.notify(&StoreChange::Changed { old: &old.record, new });
            }
            _ => {
                old.iter().for_each(|old| self.notify(&StoreChange::Deleted(&old.record)));
                record.iter().for_each(|new| self.notify(&StoreChange::Added(new)));
            }
        }
    }

    fn notify(&self, change: &StoreChange<T>) {
        self.subscribers.read_recursive().iter().for_each(|subscriber| subscriber(change));
        self.listener.get().into_iter().for_each(|listener| listener.notify_one());
    }
}

impl<T: PartialEq + Send + Sync> Sink for Store<T> {
    fn begin_list(&self) {
        let mut records = self.records.write();
        records.list = records.list.wrapping_add(1);
        records.listing = true;
    }

    fn put(&self, object: &RawObject, delivery: Delivery) {
        self.replace(object, delivery);
        if delivery == Delivery::Watch {
            self.delivered.send_replace(object.version());
        }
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
        records.listing = false;
        records.filled = true;
        records.position = version;
        drop(records);
        gone.iter().for_each(|slot| self.notify(&StoreChange::Deleted(&slot.record)));
        self.delivered.send_replace(version);
        self.set_state(WatchState::Synced);
    }

    fn deleted(&self, object: &RawObject) {
        let last = self.record_of(object);
        let mut records = self.records.write();
        if !records.admits(object, Delivery::Watch) {
            return;
        }
        let old = records.remove(&object.metadata.namespace, &object.metadata.name, self.owner_of);
        drop(records);
        if let Some(old) = old.map(|slot| slot.record) {
            let last = last.filter(|last| *last != old);
            last.iter().for_each(|new| self.notify(&StoreChange::Changed { old: &old, new }));
            self.notify(&StoreChange::Deleted(&last.unwrap_or(old)));
        }
    }

    fn state(&self) -> WatchState {
        self.state.read().clone()
    }

    fn set_state(&self, state: WatchState) {
        if std::mem::replace(&mut *self.state.write(), state.clone()) != state {
            self.delivered.send_modify(|_| {});
            self.listener.get().into_iter().for_each(|listener| listener.notify_one());
        }
    }

    fn progress(&self) -> watch::Receiver<Version> {
        self.delivered.subscribe()
    }

    fn wake(&self, listener: Arc<Notify>) {
        self.listener.get_or_init(|| listener);
    }

    fn require_watch(&self) {
        self.needs_watch.store(true, Ordering::Relaxed);
    }

    fn is_filled(&self) -> bool {
        self.records.read().filled
    }

    fn responds(&self, patience: Duration) -> bool {
        self.records.try_read_for(patience).is_some()
    }
}

impl<T> Records<T> {
    fn slot(&self, namespace: &str, name: &str) -> Option<&StoreSlot<T>> {
        self.by_namespace.get(namespace)?.get(name)
    }

    /// Whether this copy of an object should replace the stored one. It also notes how far the watch has come.
    fn admits(&mut self, object: &RawObject, delivery: Delivery) -> bool {
        let version = object.version();
        let held = self.slot(&object.metadata.namespace, &object.metadata.name).map(|slot| slot.version);
        let is_newest = held.is_none_or(|held| held <= version);
        match delivery {
            Delivery::List => true,
            Delivery::Reread => held == Some(version),
            Delivery::Watch => {
                self.position = version;
                is_newest
            }
            // Behind the watch, an answer could bring back an object that has been deleted since.
            Delivery::Answer => is_newest && self.filled && !self.listing && version > self.position,
        }
    }

    fn insert(&mut self, namespace: &str, name: &str, slot: StoreSlot<T>, owner_of: OwnerOf<T>) {
        if let Some(owner) = owner_of(&slot.record) {
            self.by_owner.entry(fingerprint(&owner)).or_default().push(slot.record.clone());
        }
        self.by_namespace.entry(namespace.into()).or_default().insert(name.into(), slot);
    }

    fn remove(&mut self, namespace: &str, name: &str, owner_of: OwnerOf<T>) -> Option<StoreSlot<T>> {
        let names = self.by_namespace.get_mut(namespace)?;
        let slot = names.remove(name)?;
        if names.is_empty() {
            self.by_namespace.remove(namespace);
        }
        if let Some(owner) = owner_of(&slot.record).map(|owner| fingerprint(&owner))
            && let Some(siblings) = self.by_owner.get_mut(&owner)
        {
            siblings.retain(|sibling| !Arc::ptr_eq(sibling, &slot.record));
            if siblings.is_empty() {
                self.by_owner.remove(&owner);
            }
        }
        Some(slot)
    }
}

impl<T> StoreSlot<T> {
    fn share(&self) -> Arc<T> {
        self.record.clone()
    }
}

#[cfg(test)]
mod tests;
