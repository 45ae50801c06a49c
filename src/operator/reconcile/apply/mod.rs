//! Writes the objects that a resource owns: only when needed, and never over someone else's.

mod reclaim;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tracing::info;

use super::cached::Cached;
use super::resource::{Managed, Owner};
use crate::api::{Kind, labels};
use crate::cluster::{Error, Failure, Store, StoreChange, Write};
use crate::inventory::{Key, Owned, fingerprint};
use crate::operator::cache::Cache;
use crate::operator::context::Context;
use crate::pod::items;

/// How often an apply is tried while others keep changing the object.
const ATTEMPTS: usize = 5;
/// No object of a kind that we own has this version. The API server ignores it when an apply creates, and answers with
/// a conflict otherwise: so one request creates an object, with no risk to another of that name.
pub const ABSENT: &str = "1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applied {
    Unchanged,
    Created,
    /// It changed because the wanted object did.
    Updated,
    /// Someone had edited or deleted it since this process applied the same object.
    Repaired,
}

#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    #[error("{} {key} exists and {}; delete it, or use another name", kind.name, belongs_to(controller.as_deref()))]
    Conflict { kind: Kind, key: Key, controller: Option<String> },
    /// The API server will not take this object: it is invalid, or a quota or an admission rule forbids it.
    #[error("the API server rejected {} {key}: {message}", kind.name)]
    Rejected { kind: Kind, key: Key, message: String },
    /// Trying again may help.
    #[error(transparent)]
    Failed(#[from] Error),
}

fn belongs_to(controller: Option<&str>) -> String {
    controller.map_or_else(|| "podtailor does not own it".to_owned(), |controller| format!("belongs to {controller}"))
}

/// How each object's last apply ended, by its owner's UID.
#[derive(Default)]
pub struct AppliedObjects(Mutex<HashMap<String, LastApplies>>);

type LastApplies = HashMap<(Kind, Key), LastApply>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum LastApply {
    /// Fingerprints of what was sent and of what the API server made of it.
    Applied {
        wanted: u64,
        live: u64,
    },
    Conflict,
}

impl AppliedObjects {
    pub fn new(cache: &Cache) -> Arc<Self> {
        let applied = Arc::new(Self::default());
        cache.policy_stores().into_iter().for_each(|policies| applied.forget_with(policies));
        applied.forget_with(&cache.environments);
        let outcomes = applied.clone();
        cache.namespaces.subscribe(move |change| {
            if let StoreChange::Deleted(namespace) = change {
                for objects in outcomes.0.lock().values_mut() {
                    objects.retain(|(_, key), _| key.namespace != namespace.name);
                }
            }
        });
        applied
    }

    fn forget_with<K: Managed>(self: &Arc<Self>, owners: &Store<Cached<K>>) {
        let outcomes = self.clone();
        owners.subscribe(move |change| {
            if let StoreChange::Deleted(resource) = change {
                outcomes.0.lock().remove(&resource.owner().uid);
            }
        });
    }

    fn get(&self, owner: &Owner, kind: Kind, key: &Key) -> Option<LastApply> {
        self.0.lock().get(&owner.uid)?.get(&(kind, key.clone())).copied()
    }

    fn set(&self, owner: &Owner, kind: Kind, key: &Key, outcome: Option<LastApply>) {
        let mut outcomes = self.0.lock();
        let objects = outcomes.entry(owner.uid.clone()).or_default();
        match outcome {
            Some(outcome) => objects.insert((kind, key.clone()), outcome),
            None => objects.remove(&(kind, key.clone())),
        };
    }
}

/// An object as it is in the cluster.
struct LiveObject {
    object: Arc<Owned>,
    version: String,
}

/// One object to apply, and what is known of it without a request.
struct PendingApply {
    kind: Kind,
    key: Key,
    wanted: u64,
    last: Option<LastApply>,
    live: Option<LiveObject>,
}

impl PendingApply {
    fn is_applied(&self) -> bool {
        let live = self.live.as_ref().map(|live| live.object.fingerprint);
        live.is_some_and(|live| self.last == Some(LastApply::Applied { wanted: self.wanted, live }))
    }

    fn effect(&self, result: u64) -> Applied {
        let wanted_before = matches!(self.last, Some(LastApply::Applied { wanted, .. }) if wanted == self.wanted);
        match &self.live {
            Some(live) if live.object.fingerprint == result => Applied::Unchanged,
            _ if wanted_before => Applied::Repaired,
            Some(_) => Applied::Updated,
            None => Applied::Created,
        }
    }
}

impl Context {
    /// Makes the cluster hold `object`, with the `managed-by` label and, unless it names its owners, with `owner` as
    /// its controller. It makes no request when neither the object nor its live copy has changed since the last call.
    pub async fn apply(&self, owner: &Owner, object: &Value) -> Result<Applied, ApplyError> {
        let plan = self.plan(owner, object)?;
        if plan.is_applied() {
            return Ok(Applied::Unchanged);
        }
        let (plan, answer) = self.send(owner, object, plan, Write::Persist).await?;
        let answer = reclaim::remove_additions(&self.api, plan.kind, object, answer).await?;
        let answer = reclaim::take_over_from_restorer(&self.api, plan.kind, object, answer).await?;
        self.cache.absorb(plan.kind, &answer);
        let live = Owned::from_json(answer).fingerprint;
        self.applied.set(owner, plan.kind, &plan.key, Some(LastApply::Applied { wanted: plan.wanted, live }));
        let effect = plan.effect(live);
        if effect != Applied::Unchanged {
            info!(kind = plan.kind.name, object = %plan.key, ?effect, "applied");
        }
        Ok(effect)
    }

    /// Gives `owner` the objects that bear its labels and have no controller, as after a restore from a backup. Nothing
    /// else in them changes, so this is also right for a resource that is suspended.
    pub async fn adopt_orphans(&self, owner: &Owner) -> Result<(), Error> {
        for (kind, store) in self.cache.owned() {
            let objects = store.owned_by(&owner.key.namespace, &owner.key.name);
            let is_orphan = |object: &Owned| object.controller.is_none() && !object.is_shared && !object.deleting;
            for orphan in objects.iter().filter(|object| owns(owner, object) && is_orphan(object)) {
                let Some(live) = self.api.get(kind, &orphan.key).await? else { continue };
                let metadata = &live["metadata"];
                let mut references = items(&metadata["ownerReferences"]).to_vec();
                if references.iter().all(|reference| reference["controller"] != true) {
                    references.push(controlled_by(owner));
                }
                let version = &metadata["resourceVersion"];
                let patch = json!({"metadata": {"resourceVersion": version, "ownerReferences": references}});
                self.cache.absorb(kind, &self.api.merge_patch(kind, &orphan.key, &patch).await?);
                info!(kind = kind.name, object = %orphan.key, "adopted");
            }
        }
        Ok(())
    }

    /// The object that the API server would store for [`Context::apply`].
    pub async fn dry_run(&self, owner: &Owner, object: &Value) -> Result<Value, ApplyError> {
        Ok(self.send(owner, object, self.plan(owner, object)?, Write::DryRun).await?.1)
    }

    /// Whether [`Context::apply`] would make no request.
    pub fn is_applied(&self, owner: &Owner, object: &Value) -> bool {
        self.plan(owner, object).is_ok_and(|plan| plan.is_applied())
    }

    /// Spares [`Context::apply`] a request, for a `live` object that is known to be what it would make.
    pub fn take_as_applied(&self, owner: &Owner, kind: Kind, object: &Value, live: &Owned) {
        let applied = LastApply::Applied { wanted: fingerprint(object), live: live.fingerprint };
        self.applied.set(owner, kind, &live.key, Some(applied));
    }

    /// Deletes the object if the cache has it and `owner` owns it. Says whether it did.
    pub async fn delete_owned(&self, owner: &Owner, kind: Kind, key: &Key) -> Result<bool, Error> {
        let live = self.cached(kind, key).filter(|live| owns(owner, &live.object) && !live.object.deleting);
        let deleted = match live {
            Some(live) => self.api.delete(kind, key, &live.object.uid).await?,
            None => false,
        };
        self.applied.set(owner, kind, key, None);
        if deleted {
            info!(kind = kind.name, object = %key, "deleted");
        }
        Ok(deleted)
    }

    /// Applies the object, again after each conflict. It gives the plan back, with the live object that the write
    /// replaced.
    async fn send(
        &self,
        owner: &Owner,
        object: &Value,
        mut plan: PendingApply,
        write: Write,
    ) -> Result<(PendingApply, Value), ApplyError> {
        let kind = plan.kind;
        let key = plan.key.clone();
        if plan.last == Some(LastApply::Conflict) {
            plan.live = self.fetch(kind, &key).await?;
        }
        let mut attempt = 1;
        loop {
            if let Some(LiveObject { object: foreign, .. }) =
                plan.live.as_ref().filter(|live| !owns(owner, &live.object))
            {
                self.applied.set(owner, kind, &key, Some(LastApply::Conflict));
                let controller = foreign.controller.clone().map(|(in_words, _)| in_words);
                return Err(ApplyError::Conflict { kind, key, controller });
            }
            let version = plan.live.as_ref().map_or(ABSENT, |live| &live.version);
            match self.api.apply(kind, &adopted(object, owner, version), write).await {
                Ok(answer) => return Ok((plan, answer)),
                Err(error) if error.is_conflict() && attempt < ATTEMPTS => plan.live = self.fetch(kind, &key).await?,
                Err(error) if error.is_invalid() && plan.live.is_some() && attempt < ATTEMPTS => {
                    match reclaim::reclaim(&self.api, kind, object, write).await? {
                        None => return Err(classify(error, kind, key)),
                        Some(answer) if write == Write::DryRun => return Ok((plan, answer)),
                        Some(_) => plan.live = self.fetch(kind, &key).await?,
                    }
                }
                Err(error) => return Err(classify(error, kind, key)),
            }
            attempt += 1;
        }
    }

    fn plan(&self, owner: &Owner, object: &Value) -> Result<PendingApply, ApplyError> {
        let key = Key::of(object);
        let Some((kind, _)) = self.cache.owned().into_iter().find(|(kind, _)| object["kind"] == kind.name) else {
            let message = format!("podtailor makes no {}", object["kind"]);
            return Err(ApplyError::Rejected { kind: owner.kind, key, message });
        };
        let last = self.applied.get(owner, kind, &key);
        let live = self.cached(kind, &key);
        Ok(PendingApply { kind, key, wanted: fingerprint(object), last, live })
    }

    fn cached(&self, kind: Kind, key: &Key) -> Option<LiveObject> {
        let (_, store) = self.cache.owned().into_iter().find(|(owned, _)| *owned == kind)?;
        let (object, version) = store.get_with_version(&key.namespace, &key.name)?;
        Some(LiveObject { object, version: version.0.to_string() })
    }

    async fn fetch(&self, kind: Kind, key: &Key) -> Result<Option<LiveObject>, Error> {
        Ok(self.api.get(kind, key).await?.map(|object| LiveObject {
            version: object["metadata"]["resourceVersion"].as_str().unwrap_or_default().to_owned(),
            object: Arc::new(Owned::from_json(object)),
        }))
    }
}

fn owns(owner: &Owner, object: &Owned) -> bool {
    object.belongs_to(owner.kind) == Some(&owner.key.name)
}

fn adopted(object: &Value, owner: &Owner, version: &str) -> Value {
    let mut object = object.clone();
    let metadata = &mut object["metadata"];
    metadata["resourceVersion"] = json!(version);
    metadata["labels"][labels::MANAGED_BY] = json!(labels::MANAGER);
    if metadata["ownerReferences"].is_null() {
        metadata["ownerReferences"] = json!([controlled_by(owner)]);
    }
    object
}

pub fn controlled_by(owner: &Owner) -> Value {
    json!({
        "apiVersion": owner.kind.api_version,
        "kind": owner.kind.name,
        "name": owner.key.name,
        "uid": owner.uid,
        "controller": true,
    })
}

/// Tells a refusal of the object itself from a failure that may pass.
pub fn classify(error: Error, kind: Kind, key: Key) -> ApplyError {
    let Failure::Refused(status) = &error.failure else { return error.into() };
    // An object that does not fit its kind's schema is answered with a 500.
    let untyped = status.message.starts_with("failed to create typed patch object");
    if (untyped || matches!(status.code, 400 | 403 | 413 | 422)) && !error.is_namespace_gone() {
        ApplyError::Rejected { kind, key, message: status.message.clone() }
    } else {
        error.into()
    }
}

#[cfg(test)]
mod tests;
