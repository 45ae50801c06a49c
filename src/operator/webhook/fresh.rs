//! The API server can be ahead of a replica's cache. Where there is a sign of that, the replica asks it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};

use crate::api::{Kind, PodDefaults};
use crate::cluster::{Error, Failure, Store, Version, Watch, wait_until};
use crate::fleet::owned::{Caller, WebhookPath};
use crate::inventory::{Key, Namespace};
use crate::operator::context::Context;
use crate::operator::reconcile::cached::Cached;
use crate::policy::{AcceptedPolicy, PolicySet};

/// For this long, a new namespace's cached labels are not trusted.
/// A namespace is often labelled just after it is made, and given a pod just after that.
const NEW_NAMESPACE_AGE: SignedDuration = SignedDuration::from_secs(5);

/// How long a call waits for the watch to catch up, before the replica lists the policies itself.
const WATCH_LAG: Duration = Duration::from_millis(100);
const MOST_CHECKED: usize = 64;

/// The policies as they were last listed for a call that the cache was behind: by namespace, and the cluster's under an
/// empty name. Calls take turns, so that one lists.
#[derive(Default)]
pub struct Listing(Mutex<HashMap<String, Arc<tokio::sync::Mutex<Option<Listed>>>>>);

struct Listed {
    policies: Vec<Arc<AcceptedPolicy>>,
    newest: Version,
    /// Versions that no list has reached, such as one from the cluster that a backup was made in.
    checked: HashSet<Version>,
}

/// Why a replica cannot tell which policies apply.
#[derive(Debug, thiserror::Error)]
pub enum PolicyLookupError {
    #[error(transparent)]
    Unanswered(#[from] Error),
    #[error("the policy {0} has no accepted spec that this version of podtailor can read; see its status")]
    Unread(String),
    #[error("this replica is stopping")]
    Stopping,
}

/// The policies in force, with the cluster's at least as recent as the call.
pub async fn policies(context: &Context, path: &WebhookPath) -> Result<Arc<PolicySet>, PolicyLookupError> {
    let version = path.stamp.as_ref().map_or(0, |stamp| stamp.cluster_version);
    let cached = cluster_policies_as_of(context, Version(version)).await?;
    let Caller::Own { policy: name, generation, revision } = &path.caller else { return Ok(cached) };
    let known = cached.get(name);
    if known
        .is_some_and(|known| known.generation() == *generation && known.versions().any(|it| it.revision() == revision))
    {
        return Ok(cached);
    }
    let live = context.urgent_api.get(Kind::POLICY, &Key::cluster(name)).await?;
    let is_wanted =
        |live: &Value| live["metadata"]["deletionTimestamp"].is_null() && live["spec"]["webhook"]["enabled"] != false;
    let unread = || PolicyLookupError::Unread(name.clone());
    let live = live.filter(is_wanted).map(|live| AcceptedPolicy::stored(live).ok_or_else(unread)).transpose()?;
    if known == live.as_ref() {
        return Ok(cached);
    }
    let others = cached.all().filter(|policy| policy.name() != name).cloned();
    Ok(Arc::new(PolicySet::new(others.chain(live.map(Arc::new)), cached.installation().clone())))
}

/// The set to judge the namespace's pod with, whose own policies are at least as recent as the call.
pub async fn with_team_policies(
    context: &Context,
    path: &WebhookPath,
    policies: &Arc<PolicySet>,
    namespace: &str,
) -> Arc<PolicySet> {
    let version = path.stamp.as_ref().and_then(|stamp| stamp.team_version).unwrap_or_default();
    // Nothing about teams may cost a pod its cluster policies.
    let listed = listed_if_behind(context, namespace, Version(version)).await.unwrap_or_default();
    policies.with_team(match listed {
        Some(listed) => listed.iter().map(|policy| AcceptedPolicy::clone(policy)).collect(),
        // The watch may have caught up only just now.
        None => context.policies.set().of_team(namespace).cloned().collect(),
    })
}

async fn cluster_policies_as_of(context: &Context, version: Version) -> Result<Arc<PolicySet>, Error> {
    let listed = listed_if_behind(context, "", version).await?;
    let cached = context.policies.set();
    let Some(listed) = listed else { return Ok(cached) };
    let of_teams = cached.all().filter(|policy| policy.team().is_some()).cloned();
    Ok(Arc::new(PolicySet::new(of_teams.chain(listed), cached.installation().clone())))
}

/// The policies of one namespace, or with an empty name the cluster's. None if the cache has come as far as `version`.
/// Only that namespace is listed, so that what one team stores cannot slow another's pods.
async fn listed_if_behind(
    context: &Context,
    namespace: &str,
    version: Version,
) -> Result<Option<Vec<Arc<AcceptedPolicy>>>, Error> {
    let store = if namespace.is_empty() { &context.cache.policies } else { &context.cache.team_policies };
    let deadline = Instant::now() + WATCH_LAG;
    if store.position() >= version || !namespace.is_empty() && store.is_hidden() {
        context.listing.0.lock().remove(namespace);
        return Ok(None);
    }
    let listing = context.listing.0.lock().entry(namespace.to_owned()).or_default().clone();
    let mut listing = listing.lock().await;
    if let Some(listed) =
        listing.as_ref().filter(|listed| listed.newest >= version || listed.checked.contains(&version))
    {
        return Ok((store.position() < listed.newest).then(|| listed.policies.clone()));
    }
    if timeout_at(deadline, wait_until(&**store, || store.position() >= version)).await.is_ok() {
        return Ok(None);
    }
    let (newest, policies) = list(context, namespace).await?;
    let mut checked =
        listing.take().map(|listed| listed.checked).filter(|it| it.len() < MOST_CHECKED).unwrap_or_default();
    checked.extend((version > newest).then_some(version));
    *listing = Some(Listed { policies: policies.clone(), newest, checked });
    Ok(Some(policies))
}

/// Gives the version of the list too. The policies are read as the cache would read them, and on its thread.
async fn list(context: &Context, namespace: &str) -> Result<(Version, Vec<Arc<AcceptedPolicy>>), Error> {
    let kind = Kind::of_policy(namespace);
    let store = Store::new(Cached::<PodDefaults>::read);
    let watch = Watch::new(kind, store.clone()).within(namespace);
    let (runtime, client) = context.place_to_read(kind);
    let in_force = context.policies.clone();
    let mut task = JoinSet::new();
    let work = async move {
        let version = Version::parse(&watch.list(&client).await?);
        Ok((version, store.all().iter().filter_map(|policy| in_force.read(policy)).map(Arc::new).collect()))
    };
    task.spawn_on(work, &runtime);
    let stopped = || Err(Failure::Unreachable("this replica is stopping".to_owned()));
    let listed = task.join_next().await.and_then(Result::ok).unwrap_or_else(stopped);
    listed.map_err(|failure| Error { action: format!("list {}", kind.plural), failure })
}

/// The namespace from the cache, or from the API server if the cached one may be outdated. None if it does not exist.
pub async fn namespace(
    context: &Context,
    name: &str,
    policies: &PolicySet,
    path: &WebhookPath,
) -> Result<Option<Arc<Namespace>>, Error> {
    let is_trusted = |cached: &Arc<Namespace>| {
        let is_new = cached.created.is_some_and(|created| Timestamp::now().duration_since(created) < NEW_NAMESPACE_AGE);
        let is_read = |it: &AcceptedPolicy| it.settings().namespace_selector.is_some() || it.reads_namespace_metadata();
        let labels_count = || policies.known_in(name).flat_map(AcceptedPolicy::versions).any(is_read);
        let agrees = match path.own_policy() {
            Some(name) => policies.get(name).is_none_or(|policy| policies.installation().reaches(policy, cached)),
            None => policies.shared_scope_holds(cached),
        };
        agrees && !(is_new && labels_count())
    };
    if let Some(cached) = context.cache.namespaces.get("", name).filter(is_trusted) {
        return Ok(Some(cached));
    }
    let live = context.urgent_api.get(Kind::NAMESPACE, &Key::cluster(name)).await?;
    Ok(live.and_then(|live| Namespace::deserialize(live).ok()).map(Arc::new))
}

#[cfg(test)]
mod tests;
