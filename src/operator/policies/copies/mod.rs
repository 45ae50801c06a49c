//! Reads the sources that policies copy, and makes the writes that [`crate::fleet::copies`] decides on.

mod sources;
mod sweeper;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use tracing::info;

use self::sources::SourceWatches;
pub use self::sweeper::sweep;
use super::faults;
use super::publisher::NamespaceWrites;
use crate::api::PodDefaultsSpec;
use crate::api::conditions::{self, Phase, Summary};
use crate::api::copies::{CopyEntry, CopyKind};
use crate::cluster::{Error, RawObject, Sink, Version, Write};
use crate::fleet::copies::content::SourceReading;
use crate::fleet::copies::{self, CopyClaim, CopyFindings, CopyStep, WantedCopy};
use crate::fleet::status::Publication;
use crate::inventory::{CopyContent, CopySource, Key, LiveCopy, SourceFault};
use crate::operator::context::Context;
use crate::operator::reconcile::apply::{ABSENT, ApplyError, classify};
use crate::operator::reconcile::controller::Queue;
use crate::policy::{AcceptedPolicy, PolicyCopy};

/// How often a copy is written while others keep changing it.
const ATTEMPTS: usize = 3;

pub struct Copies {
    context: Arc<Context>,
    writes: Arc<NamespaceWrites>,
    sources: SourceWatches,
    /// By policy, the names of the versions that were written ahead of its next revision.
    prepared: Mutex<HashMap<Key, Vec<String>>>,
}

/// What every copy of one entry should hold.
struct EntryContent<'a> {
    copy: &'a PolicyCopy,
    content: CopyContent,
    digest: String,
}

/// A copy, or someone else's object, as it is in the cluster.
type Found = Option<(Arc<LiveCopy>, Version)>;

impl Copies {
    pub fn new(context: &Arc<Context>, writes: &Arc<NamespaceWrites>, queues: [Queue; 2]) -> Arc<Self> {
        let sources = SourceWatches::new(context, queues);
        Arc::new(Self { context: context.clone(), writes: writes.clone(), sources, prepared: Mutex::default() })
    }

    /// Why this installation does not let a policy have one of these entries.
    pub fn refusal<'a>(&self, mut entries: impl Iterator<Item = &'a CopyEntry>) -> Option<Summary> {
        let settings = &self.context.settings;
        let certificate = settings.tls_existing_secret.as_ref().unwrap_or(&settings.tls_secret);
        entries.find_map(|entry| {
            let (reason, why) = match entry.kind {
                CopyKind::Secret if entry.name == *certificate && entry.namespace == settings.namespace => {
                    (conditions::INVALID_SPEC, "it is podtailor's own certificate; remove the entry".to_owned())
                }
                CopyKind::Secret if !settings.copy_secrets.contains(&entry.name) => {
                    ("CopyNotAllowed", format!("add {} to the chart's copies.secrets", entry.name))
                }
                CopyKind::ConfigMap if settings.no_config_map_copies => {
                    ("CopyNotAllowed", "set the chart's copies.configMaps to true".to_owned())
                }
                _ => return None,
            };
            Some(Summary::new(Phase::Stalled, reason, format!("spec.copies: the operator may not copy {entry}; {why}")))
        })
    }

    fn is_allowed(&self, entry: &CopyEntry) -> bool {
        self.refusal([entry].into_iter()).is_none()
    }

    /// What the sources of a spec hold now. Its entries must be allowed.
    pub async fn read(&self, policy: &Key, spec: &PodDefaultsSpec) -> Result<SourceReading, Error> {
        for entry in &spec.copies {
            self.sources.follow(policy, entry).await?;
        }
        Ok(SourceReading::of(spec, self.context.policies.get(policy).as_deref(), |entry| self.sources.get(entry)))
    }

    /// Writes the versions that a revision names before it comes into force, so that no pod is given a name too early.
    pub async fn prepare(&self, candidate: &AcceptedPolicy) -> Publication {
        let versions = candidate.copies().iter().filter(|copy| copy.is_versioned());
        let names = Vec::from_iter(versions.filter_map(PolicyCopy::copy_name));
        if names.is_empty() {
            self.forget(&candidate.key());
            return Publication::default();
        }
        self.prepared.lock().insert(candidate.key(), names);
        self.keep(candidate, PolicyCopy::is_versioned).await
    }

    pub fn forget(&self, policy: &Key) {
        self.prepared.lock().remove(policy);
    }

    /// Brings the `chosen` copies of a policy up to date in every namespace.
    pub async fn keep(&self, policy: &AcceptedPolicy, chosen: fn(&PolicyCopy) -> bool) -> Publication {
        let mut publication = Publication::default();
        let mut contents = Vec::new();
        for copy in policy.all_copies().filter(|copy| chosen(copy) && self.is_allowed(&copy.entry)) {
            match self.content_of(policy, copy, &mut publication.copies).await {
                Ok(content) => {
                    contents.extend(content.map(|content| EntryContent { copy, digest: content.digest(), content }))
                }
                Err(error) => publication.failures.push(error.to_string()),
            }
        }
        if policy.all_copies().next().is_none() {
            return publication;
        }
        let policies = self.context.policies.set();
        let mut due = Vec::new();
        for namespace in self.context.cache.namespaces.all().iter().filter(|namespace| !namespace.terminating) {
            for wanted in copies::wanted_by(policy, &policies, namespace).into_iter().filter(|it| chosen(it.copy)) {
                let content = contents.iter().find(|it| it.copy == wanted.copy);
                let live = || self.cached(&wanted).map(|(live, _)| live);
                let would_rewrite = |it: &EntryContent<'_>| {
                    matches!(
                        wanted.step(live().as_deref(), &it.content, &it.digest),
                        CopyStep::Update | CopyStep::Recreate
                    )
                };
                let is_suspended = |name: &str| policies.copying().any(|it| it.name() == name && it.settings().suspend);
                let found = match (wanted.claim, content) {
                    (CopyClaim::LostTo(rival), _) if is_suspended(rival) && live().is_none() => {
                        CopyFindings::held_up_by(rival, &wanted)
                    }
                    (CopyClaim::LostTo(_), _) => CopyFindings::conflict(&wanted),
                    (_, None) => CopyFindings::without_source(),
                    (CopyClaim::Frozen(rival), Some(content)) if would_rewrite(content) => {
                        CopyFindings::held_up_by(rival, &wanted)
                    }
                    (_, Some(content)) => {
                        due.push((wanted, content));
                        continue;
                    }
                };
                publication.copies = publication.copies.and(found);
            }
        }
        publication.and(self.writes.for_each(due, |(wanted, content)| self.keep_one(wanted, content)).await)
    }

    /// None if there is nothing to copy, and then the findings say why.
    async fn content_of(
        &self,
        policy: &AcceptedPolicy,
        copy: &PolicyCopy,
        findings: &mut CopyFindings,
    ) -> Result<Option<CopyContent>, Error> {
        let entry = &copy.entry;
        self.sources.follow(&policy.key(), entry).await?;
        // Until its store is filled, every copy would seem to be absent.
        let is_listed = self.context.cache.copies.of(entry.kind, &entry.name).is_some_and(|store| store.is_filled());
        let unlisted = || SourceFault::Unreadable("the operator cannot list its copies; see its log".to_owned());
        let of_source = if is_listed { self.sources.get(entry) } else { Err(unlisted()) };
        let of_source = of_source.and_then(|source| {
            source.content_for(&policy.with_keys_of_both_versions(copy)).or_else(|_| source.content_for(entry))
        });
        if let Err(fault) = &of_source {
            findings.missing.insert(format!("the source {entry} {fault}, so its copies stay as they are"));
        }
        let Some(hash) = copy.content_hash.as_ref().filter(|_| copy.is_versioned()) else { return Ok(of_source.ok()) };
        if let Some(content) = of_source.ok().filter(|content| content.digest().starts_with(hash)) {
            return Ok(Some(content));
        }
        let version = self.kept_version(copy, hash).await?;
        if version.is_none() {
            findings.missing.insert(format!("the content {hash} of {entry} is in no namespace any more"));
        }
        Ok(version)
    }

    /// The content of a version that the source has no longer. The operator's namespace keeps it, and any other
    /// intact copy will do if that one is gone.
    async fn kept_version(&self, copy: &PolicyCopy, hash: &str) -> Result<Option<CopyContent>, Error> {
        let Context { api, cache, settings, .. } = &*self.context;
        let kind = copy.entry.kind;
        let mut intact = cache.copies.of(kind, &copy.entry.name).map(|store| store.all()).unwrap_or_default();
        let name = copy.copy_name();
        intact.retain(|live| Some(&live.key.name) == name.as_ref() && live.digest.starts_with(hash));
        intact.sort_by_key(|live| live.key.namespace != settings.namespace);
        for live in intact.iter().take(ATTEMPTS) {
            let fetched = api.get_text(kind.kind(), &live.key).await?;
            let content = fetched.and_then(|json| CopySource::read(kind, &json).ok()).map(CopySource::into_content);
            if let Some(content) = content.filter(|content| content.digest().starts_with(hash)) {
                return Ok(Some(content));
            }
        }
        Ok(None)
    }

    async fn keep_one(&self, wanted: WantedCopy<'_>, content: &EntryContent<'_>) -> Publication {
        let copies = match self
            .write(&wanted, content)
            .await
            .map_err(|it| classify(it, wanted.copy.entry.kind.kind(), wanted.key.clone()))
        {
            Ok(CopyStep::Yield) => CopyFindings::conflict(&wanted),
            Ok(CopyStep::Wait) => {
                CopyFindings::refused(&wanted, "a finalizer holds the outdated copy, which is being deleted")
            }
            Ok(_) => CopyFindings::current(),
            // Another admission rule can quote the object in its refusal.
            Err(error) if content.content.is_revealed_by(&error.to_string()) => {
                CopyFindings::refused(&wanted, "the reason is left out, since it may quote the content")
            }
            Err(ApplyError::Rejected { message, .. }) => CopyFindings::refused(&wanted, &message),
            Err(error) => return faults([error]),
        };
        Publication { copies, ..Publication::default() }
    }

    /// Gives the step that it took. Each write is for the object as it was seen, so none can hit someone else's.
    async fn write(
        &self,
        wanted: &WantedCopy<'_>,
        EntryContent { content, digest, .. }: &EntryContent<'_>,
    ) -> Result<CopyStep, Error> {
        let mut found = self.cached(wanted);
        let mut attempt = 1;
        loop {
            let step = wanted.step(found.as_ref().map(|(live, _)| &**live), content, digest);
            if matches!(step, CopyStep::Keep | CopyStep::Yield | CopyStep::Wait) {
                return Ok(step);
            }
            let _turn = self.writes.turn().await;
            match self.take_step(step, wanted, content, found).await {
                Err(error) if error.is_overtaken() && !error.is_namespace_gone() && attempt < ATTEMPTS => {
                    found = self.fetch(wanted).await?;
                }
                outcome => return outcome.map(|()| step),
            }
            attempt += 1;
        }
    }

    async fn take_step(
        &self,
        step: CopyStep,
        wanted: &WantedCopy<'_>,
        content: &CopyContent,
        found: Found,
    ) -> Result<(), Error> {
        let Context { api, cache, .. } = &*self.context;
        let kind = wanted.copy.entry.kind.kind();
        let mut object = wanted.object(content);
        let answer = match found {
            // An apply would leave a key that someone has added.
            Some((_, version)) if step == CopyStep::Update => {
                let set = |path: &str, value| json!({"op": "add", "path": path, "value": value});
                let mut patch = vec![
                    set("/metadata/resourceVersion", json!(version.0.to_string())),
                    set(
                        "/metadata/annotations/podtailor.dev~1copied-from",
                        json!(wanted.copy.entry.source().to_string()),
                    ),
                    set("/data", object["data"].take()),
                ];
                patch.extend(content.r#type.is_none().then(|| set("/binaryData", json!(content.binary_data))));
                api.json_patch(kind, &wanted.key, &patch.into(), Write::Persist).await?
            }
            found => {
                if let Some((live, _)) = found {
                    api.delete(kind, &wanted.key, &live.uid).await?;
                }
                // Only an apply can create an object under a right that is limited to its name.
                object["metadata"]["resourceVersion"] = ABSENT.into();
                api.apply(kind, &object, Write::Persist).await?
            }
        };
        cache.absorb(kind, &answer);
        info!(kind = kind.name, object = %wanted.key, ?step, "copied");
        Ok(())
    }

    fn cached(&self, WantedCopy { copy, key, .. }: &WantedCopy<'_>) -> Found {
        let cache = &self.context.cache;
        let stored = cache.copies.of(copy.entry.kind, &key.name)?.get_with_version(&key.namespace, &key.name);
        // Of someone else's ConfigMap the cache holds only the name.
        let is_taken = || cache.exists(copy.entry.kind.kind(), &key.namespace, &key.name) == Some(true);
        stored.or_else(|| is_taken().then(Default::default))
    }

    async fn fetch(&self, WantedCopy { copy, key, .. }: &WantedCopy<'_>) -> Result<Found, Error> {
        let Some(json) = self.context.api.get_text(copy.entry.kind.kind(), key).await? else { return Ok(None) };
        let version = RawObject::read(&json).map(|object| object.version()).unwrap_or_default();
        Ok(Some((LiveCopy::read(copy.entry.kind, &json).unwrap_or_default().into(), version)))
    }
}
