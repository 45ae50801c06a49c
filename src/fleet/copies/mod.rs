//! Decides which copies of ConfigMaps and Secrets a namespace should have, and what to do about each.
//!
//! ```text
//! wanted_by   which names a policy claims in a namespace, and whether a stronger policy has them first
//! CopyStep    the write that brings what is there to what is wanted
//! content.rs  when new content of a tracked source becomes an edit of the policy
//! unused.rs   when a copy that no policy wants may go
//! ```

pub mod content;
pub mod unused;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::api::copies::CopyCounts;
use crate::api::{Kind, labels};
use crate::inventory::{CopyContent, Key, LiveCopy, Namespace};
use crate::pod::ConfigMapKeys;
use crate::policy::{AcceptedPolicy, Installation, PolicyCopy, PolicySet};

/// A copy that a policy wants in one namespace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WantedCopy<'a> {
    pub copy: &'a PolicyCopy,
    pub key: Key,
    pub claim: CopyClaim<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyClaim<'a> {
    Granted,
    /// This suspended policy shares the copy, so it is left as it is. Where there is none yet, it is made all the same.
    Frozen(&'a str),
    /// This stronger policy copies something else under that name.
    LostTo(&'a str),
}

/// The copies that `policy` wants in a namespace. It need not be one of `policies` yet.
pub fn wanted_by<'a>(
    policy: &'a AcceptedPolicy,
    policies: &'a PolicySet,
    namespace: &Namespace,
) -> Vec<WantedCopy<'a>> {
    let installation = policies.installation();
    let wanted = names_in(policy, installation, namespace).into_iter().map(|(copy, name)| {
        // A version is named after its content, so whoever wants that name wants the same.
        let others = policies.copying().filter(|other| other.name() != policy.name() && !copy.is_versioned());
        let rivals = others.filter_map(|other| {
            let mut theirs = names_in(other, installation, namespace).into_iter();
            Some((other, theirs.find(|(it, named)| it.entry.kind == copy.entry.kind && *named == name)?.0))
        });
        WantedCopy { copy, claim: claim_among(rivals, policy, copy), key: Key::new(&namespace.name, &name) }
    });
    wanted.filter(|wanted| wanted.key != wanted.copy.entry.source()).collect()
}

/// `rivals` are the other policies that want a copy of the same name, the strongest first.
fn claim_among<'a>(
    rivals: impl Iterator<Item = (&'a AcceptedPolicy, &'a PolicyCopy)>,
    policy: &AcceptedPolicy,
    copy: &PolicyCopy,
) -> CopyClaim<'a> {
    let mut claim = CopyClaim::Granted;
    for (rival, theirs) in rivals {
        let is_stronger = rival.precedence() < policy.precedence();
        match theirs.has_source_of(copy) {
            true if rival.settings().suspend => claim = CopyClaim::Frozen(rival.name()),
            // It is the strongest that counts, so a weaker rival between the two has lost already.
            true if is_stronger => break,
            false if is_stronger && claim == CopyClaim::Granted => return CopyClaim::LostTo(rival.name()),
            _ => {}
        }
    }
    claim
}

/// The keys that a ConfigMap will have, if it is a copy that has not arrived in the namespace. A pod that is created first
/// starts only once it has, so its variables must be worked out with it. `stored` gives another ConfigMap's keys.
pub fn keys_of_coming_copy(
    policies: &PolicySet,
    namespace: &Namespace,
    name: &str,
    stored: impl Fn(&str, &str) -> Option<Arc<ConfigMapKeys>>,
) -> Option<Arc<ConfigMapKeys>> {
    let is_it = |copy: &PolicyCopy| copy.provides(Kind::CONFIG_MAP, name);
    let providing = policies.copying().filter(|policy| policy.all_copies().any(is_it));
    let mut wanted = providing.flat_map(|policy| wanted_by(policy, policies, namespace));
    let entry = &wanted
        .find(|it| !matches!(it.claim, CopyClaim::LostTo(_)) && it.key.name == name && is_it(it.copy))?
        .copy
        .entry;
    match &entry.keys {
        Some(keys) => Some(Arc::new(ConfigMapKeys::of(keys))),
        None => stored(&entry.namespace, &entry.name),
    }
}

/// Each name that the policy's versions claim in a namespace, once. The operator's namespace keeps every version of a
/// tracked ConfigMap, so that a new namespace can get the settled one after the source has moved on.
fn names_in<'a>(
    policy: &'a AcceptedPolicy,
    installation: &Installation,
    namespace: &Namespace,
) -> Vec<(&'a PolicyCopy, String)> {
    let mut versions = Vec::from_iter(policy.versions());
    // Where no pod gets the edit, as during a halt, a name that both versions claim is the settled one's.
    if policy.staging().is_some_and(|staging| staging.percent == 0 || !policy.rollout_selects(namespace)) {
        versions.reverse();
    }
    let is_the_operators = namespace.name == installation.namespace;
    let copies = versions.into_iter().flat_map(|version| {
        let is_in_scope = installation.copies_to(version, namespace);
        version.copies().iter().filter(move |copy| is_in_scope || is_the_operators && copy.is_versioned())
    });
    let mut seen = BTreeSet::new();
    let named = copies.filter_map(|copy| Some((copy, copy.copy_name()?)));
    named.filter(|(copy, name)| seen.insert((copy.entry.kind, name.clone()))).collect()
}

impl WantedCopy<'_> {
    /// It has none of the source's labels and annotations, by which Argo CD would prune it. It has no owner, since a
    /// pod that uses it can outlive the policy.
    pub fn object(&self, content: &CopyContent) -> Value {
        let Key { namespace, name } = &self.key;
        let mut object = json!(content);
        object["apiVersion"] = "v1".into();
        object["kind"] = self.copy.entry.kind.to_string().into();
        object["metadata"] = json!({
            "namespace": namespace,
            "name": name,
            "labels": {labels::MANAGED_BY: labels::MANAGER, labels::COPY: "true"},
            "annotations": {labels::COPIED_FROM: self.copy.entry.source().to_string(), labels::COPIED_TO: self.key.to_string()},
        });
        if self.copy.is_versioned() {
            object["immutable"] = true.into();
        }
        object
    }

    /// `digest` is that of `content`, which is worked out once for all namespaces.
    pub fn step(&self, live: Option<&LiveCopy>, content: &CopyContent, digest: &str) -> CopyStep {
        let Some(live) = live else { return CopyStep::Create };
        if !live.is_ours {
            CopyStep::Yield
        } else if live.digest == digest && live.is_immutable == self.copy.is_versioned() {
            CopyStep::Keep
        } else if live.is_immutable || self.copy.is_versioned() || live.r#type != content.r#type {
            if live.is_deleting { CopyStep::Wait } else { CopyStep::Recreate }
        } else {
            CopyStep::Update
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyStep {
    Keep,
    /// The object is someone else's, and pods use it as it is.
    Yield,
    Create,
    Update,
    /// Neither a Secret's type nor an immutable object can be changed.
    Recreate,
    /// It has to be made again, and is still being deleted.
    Wait,
}

/// How a policy's copies stand, for its status.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CopyFindings {
    pub counts: CopyCounts,
    /// In words: the sources that are missing, and the copies that a namespace has refused.
    pub missing: BTreeSet<String>,
    pub conflicts: BTreeSet<String>,
}

impl CopyFindings {
    /// One more than a message names.
    const MOST_KEPT: usize = 6;

    pub fn current() -> Self {
        Self { counts: CopyCounts { current: 1, ..CopyCounts::default() }, ..Self::default() }
    }

    pub fn conflict(wanted: &WantedCopy<'_>) -> Self {
        let holder = match wanted.claim {
            CopyClaim::LostTo(policy) => format!("the stronger policy {policy}'s copy of another source"),
            CopyClaim::Granted | CopyClaim::Frozen(_) => "someone else's".to_owned(),
        };
        let conflicts = [format!("{} {} is {holder}", wanted.copy.entry.kind, wanted.key)].into();
        Self { counts: CopyCounts { conflict: 1, ..CopyCounts::default() }, conflicts, ..Self::default() }
    }

    pub fn refused(wanted: &WantedCopy<'_>, why: &str) -> Self {
        let missing = [format!("{} {} was refused ({why})", wanted.copy.entry.kind, wanted.key)].into();
        Self { counts: CopyCounts { refused: 1, ..CopyCounts::default() }, missing, ..Self::default() }
    }

    /// For a copy that is absent or out of date, and that nobody writes while this other policy is suspended.
    pub fn held_up_by(suspended: &str, wanted: &WantedCopy<'_>) -> Self {
        let kind = wanted.copy.entry.kind;
        let missing = [format!(
            "{kind} {} is not kept current while the policy {suspended}, which copies it too, is suspended",
            wanted.key
        )]
        .into();
        Self { counts: CopyCounts { conflict: 1, ..CopyCounts::default() }, missing, ..Self::default() }
    }

    pub fn without_source() -> Self {
        Self { counts: CopyCounts { without_source: 1, ..CopyCounts::default() }, ..Self::default() }
    }

    #[must_use]
    pub fn and(self, other: Self) -> Self {
        let first = |mut one: BTreeSet<String>, other: BTreeSet<String>| {
            one.extend(other);
            one.into_iter().take(Self::MOST_KEPT).collect()
        };
        Self {
            counts: self.counts + other.counts,
            missing: first(self.missing, other.missing),
            conflicts: first(self.conflicts, other.conflicts),
        }
    }

    pub fn in_words(faults: &BTreeSet<String>) -> String {
        let named = faults.iter().take(Self::MOST_KEPT - 1).map(String::as_str);
        Vec::from_iter(named.chain((faults.len() == Self::MOST_KEPT).then_some("and more"))).join("; ")
    }
}
