//! The ConfigMaps and Secrets that a preview knows, as sources of copies and as objects that stand in a copy's way.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use super::if_allowed;
use crate::api::copies::{CopyEntry, CopyKind};
use crate::cli::exit::CommandError;
use crate::cli::output;
use crate::cluster::Api;
use crate::fleet::copies::content::{FaultySource, SourceReading};
use crate::fleet::copies::{CopyClaim, WantedCopy};
use crate::inventory::{CopySource, Key, LiveCopy, SourceFault};
use crate::manifest::{Findings, Manifest};
use crate::policy::AcceptedPolicy;

#[derive(Clone, Default)]
pub struct KnownSources {
    sources: BTreeMap<(CopyKind, Key), Arc<CopySource>>,
    /// Those of them that are podtailor's copies.
    copies: BTreeSet<(CopyKind, Key)>,
}

impl KnownSources {
    /// Of two with one name the later stands.
    pub fn add(&mut self, kind: CopyKind, object: &Manifest, namespace: &str, findings: &mut Findings) {
        let place = (kind, Key::new(namespace, object.name()));
        let json = object.value.to_string();
        match CopySource::read(kind, &json) {
            Ok(source) => _ = self.sources.insert(place.clone(), source.into()),
            // The parser's own words could quote a Secret's value.
            Err(_) if kind == CopyKind::Secret => {
                findings.notes.push(object.diagnose("", "passed over; its data must be a map of keys to quoted texts"));
            }
            Err(_) => {}
        }
        self.copies.extend(LiveCopy::read(kind, &json).is_ok_and(|live| live.is_ours).then_some(place));
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    fn get(&self, entry: &CopyEntry) -> Result<Arc<CopySource>, SourceFault> {
        self.sources.get(&entry.place()).cloned().ok_or(SourceFault::Missing)
    }

    pub fn has_a_source_of(&self, policy: &AcceptedPolicy) -> bool {
        policy.copies().iter().any(|copy| self.get(&copy.entry).is_ok())
    }

    /// Adds what a cluster holds. A source that is known already stays, and takes only the UID that salts its hash.
    pub fn add_stored(&mut self, stored: &Self) {
        for (place, source) in &stored.sources {
            let known = self.sources.entry(place.clone()).or_insert_with(|| source.clone());
            if known.uid != source.uid {
                Arc::make_mut(known).uid.clone_from(&source.uid);
            }
        }
    }

    /// The sources of these policies in a cluster, as far as the user may read them.
    pub async fn of_cluster(api: &Api, policies: &[AcceptedPolicy]) -> Result<Self, CommandError> {
        let mut stored = Self::default();
        for (kind, key) in
            BTreeSet::from_iter(policies.iter().flat_map(AcceptedPolicy::copies).map(|it| it.entry.place()))
        {
            let json = if_allowed(api.get_text(kind.kind(), &key).await)?;
            let source = json.and_then(|json| CopySource::read(kind, &json).ok());
            stored.sources.extend(source.map(|source| ((kind, key), source.into())));
        }
        Ok(stored)
    }

    fn read(&self, policy: &AcceptedPolicy, in_force: &AcceptedPolicy) -> SourceReading {
        SourceReading::of(&policy.spec().read_again(), Some(in_force), |entry| self.get(entry))
    }

    /// Gives the policy the content of its sources. For one that is not known it keeps what is `in_force`.
    pub fn fill(&self, policy: &mut AcceptedPolicy, in_force: Option<&AcceptedPolicy>) {
        if !policy.copies().is_empty() {
            *policy = policy.with_contents(&self.read(policy, in_force.unwrap_or(policy)).contents);
        }
    }

    /// Notes each source that is missing, and refuses one that the operator would refuse.
    pub fn check(&self, policy: &AcceptedPolicy) -> Result<(), CommandError> {
        if policy.copies().is_empty() {
            return Ok(());
        }
        for FaultySource { index, entry, fault, .. } in self.read(policy, policy).faults {
            let place = format!("poddefaults/{}: spec.copies[{index}]", policy.name());
            match fault {
                _ if fault.is_a_refusal() => return Err(format!("{place}: {entry} {fault}").into()),
                SourceFault::Missing => output::note(format!(
                    "{place}: the source {entry} was not found, so nothing is copied; add it with -f"
                )),
                _ => output::note(format!("{place}: the source {entry} {fault}, so nothing is copied")),
            }
        }
        Ok(())
    }

    /// The copy as it may be shown, which for a Secret is with empty values. A note says why another holds its name.
    pub fn printable(&self, wanted: &WantedCopy<'_>) -> Option<Value> {
        let entry = &wanted.copy.entry;
        let mut content = self.get(entry).and_then(|source| source.content_for(entry)).ok()?;
        let place = (entry.kind, wanted.key.clone());
        let holder = match wanted.claim {
            CopyClaim::LostTo(policy) => Some(format!("the stronger policy {policy} copies another source there")),
            _ if self.sources.contains_key(&place) && !self.copies.contains(&place) => {
                Some("that is someone else's object".into())
            }
            _ => None,
        };
        if let Some(why) = holder {
            output::note(format!("{entry} is not copied to {}: {why}, and pods use it", wanted.key));
            return None;
        }
        // The settled version of a tracked ConfigMap may be one that its source has no longer.
        if wanted.copy.is_versioned() && !content.digest().starts_with(wanted.copy.content_hash.as_deref()?) {
            return None;
        }
        if entry.kind == CopyKind::Secret {
            content.data.values_mut().for_each(String::clear);
        }
        Some(wanted.object(&content))
    }
}
