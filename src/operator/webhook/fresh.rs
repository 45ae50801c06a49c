//! The API server can be ahead of a replica's cache. Where there is a sign of that, the replica asks it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::api::ListParams;
use serde::Deserialize;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::api::Kind;
use crate::cluster::{Error, Version};
use crate::defaults::owned::Stamp;
use crate::defaults::{AcceptedPolicy, PolicySet};
use crate::inventory::{Key, Namespace};
use crate::merge::text;
use crate::operator::context::Context;

/// A namespace is often labelled just after it is made, and given a pod just after that.
const SETTLING: SignedDuration = SignedDuration::from_secs(5);

/// A watch that is merely on its way is worth this wait.
const WATCH_LAG: Duration = Duration::from_millis(100);
const MOST_CHECKED: usize = 64;

/// The path of the configuration that made the call.
#[derive(Deserialize)]
pub struct Caller {
    pub policy: String,
    /// 0 for the shared configuration, which stands for no one policy.
    generation: i64,
    /// With the stamp, if there is one.
    revision: String,
}

/// The policies of each kind as they were last listed for a call that the cache was behind. Calls take turns, so that one lists.
#[derive(Default)]
pub struct Listing([tokio::sync::Mutex<Option<Listed>>; 2]);

struct Listed {
    policies: Arc<[Arc<AcceptedPolicy>]>,
    newest: Version,
    /// Versions that no policy has reached: a deleted one's, or one from the cluster that a backup was made in.
    checked: HashSet<Version>,
}

impl Caller {
    fn own_policy(&self) -> Option<&str> {
        (self.generation != 0).then_some(&self.policy)
    }
}

/// Why a replica cannot tell which policies apply.
#[derive(Debug, thiserror::Error)]
pub enum Doubt {
    #[error(transparent)]
    Unanswered(#[from] Error),
    #[error("the policy {0} has no accepted spec that this version of podtailor can read; see its status")]
    Unread(String),
}

pub async fn policies(context: &Context, caller: &Caller) -> Result<Arc<PolicySet>, Doubt> {
    let (revision, versions) = Stamp::read(&caller.revision);
    let cached = as_of(context, versions.map(Version)).await?;
    if caller.own_policy().is_none() {
        return Ok(cached);
    }
    let known = cached.get(&caller.policy);
    if known.is_some_and(|known| {
        known.generation() == caller.generation && known.versions().any(|it| it.revision() == revision)
    }) {
        return Ok(cached);
    }
    let live = context.api.get(Kind::POLICY, &Key::cluster(&caller.policy)).await?;
    let is_wanted =
        |live: &Value| live["metadata"]["deletionTimestamp"].is_null() && live["spec"]["webhook"]["enabled"] != false;
    let unread = || Doubt::Unread(caller.policy.clone());
    let live = live.filter(is_wanted).map(|live| AcceptedPolicy::stored(live).ok_or_else(unread)).transpose()?;
    if known == live.as_ref() {
        return Ok(cached);
    }
    let others = cached.all().iter().filter(|policy| policy.name() != caller.policy).cloned();
    Ok(Arc::new(PolicySet::new(others.chain(live.map(Arc::new)), cached.installation().clone())))
}

/// The policies at those versions of the two kinds, or later ones.
async fn as_of(context: &Context, [cluster, teams]: [Version; 2]) -> Result<Arc<PolicySet>, Error> {
    let of_cluster = listed_if_behind(context, 0, cluster).await?;
    // Nothing about teams may cost a pod its cluster policies.
    let of_teams = listed_if_behind(context, 1, teams).await.unwrap_or_default();
    let cached = context.policies.set();
    if of_cluster.is_none() && of_teams.is_none() {
        return Ok(cached);
    }
    let kept = cached.all().iter().filter(|it| if it.team().is_some() { &of_teams } else { &of_cluster }.is_none());
    let listed = of_cluster.iter().chain(&of_teams).flat_map(|all| all.iter());
    Ok(Arc::new(PolicySet::new(kept.chain(listed).cloned(), cached.installation().clone())))
}

/// For the kind at that place in [`Kind::POLICIES`]. None if the cache has come as far as `version`.
async fn listed_if_behind(
    context: &Context,
    place: usize,
    version: Version,
) -> Result<Option<Arc<[Arc<AcceptedPolicy>]>>, Error> {
    let (store, deadline) = (context.cache.policy_stores()[place], Instant::now() + WATCH_LAG);
    if store.position() >= version || place > 0 && store.is_hidden() {
        return Ok(None);
    }
    let mut listing = context.listing.0[place].lock().await;
    if let Some(listed) =
        listing.as_ref().filter(|listed| listed.newest >= version || listed.checked.contains(&version))
    {
        return Ok((store.position() < listed.newest).then(|| listed.policies.clone()));
    }
    while store.position() < version && Instant::now() < deadline {
        sleep(Duration::from_millis(1)).await;
    }
    if store.position() >= version {
        return Ok(None);
    }
    let objects = context.api.list(Kind::POLICIES[place], "", ListParams::default()).await?;
    let versions = objects.iter().map(|object| Version::parse(text(&object["metadata"]["resourceVersion"])));
    let newest = versions.max().unwrap_or_default();
    let in_force = objects.into_iter().filter_map(AcceptedPolicy::stored);
    let policies: Arc<[_]> = in_force.filter(|it| context.policies.installation().allows(it)).map(Arc::new).collect();
    let mut checked =
        listing.take().map(|listed| listed.checked).filter(|it| it.len() < MOST_CHECKED).unwrap_or_default();
    checked.extend((version > newest).then_some(version));
    *listing = Some(Listed { policies: policies.clone(), newest, checked });
    Ok(Some(policies))
}

/// None if there is no such namespace.
pub async fn namespace(
    context: &Context,
    name: &str,
    policies: &PolicySet,
    caller: &Caller,
) -> Result<Option<Arc<Namespace>>, Error> {
    let is_trusted = |cached: &Arc<Namespace>| {
        let is_new = cached.created.is_some_and(|created| Timestamp::now().duration_since(created) < SETTLING);
        let is_read = |it: &AcceptedPolicy| it.spec().namespace_selector.is_some() || it.reads_namespace_metadata();
        let labels_count = || policies.known_in(name).flat_map(AcceptedPolicy::versions).any(is_read);
        let agrees = match caller.own_policy() {
            Some(name) => policies.get(name).is_none_or(|policy| policies.installation().reaches(policy, cached)),
            None => policies.shared_scope_holds(cached),
        };
        agrees && !(is_new && labels_count())
    };
    if let Some(cached) = context.cache.namespaces.get("", name).filter(is_trusted) {
        return Ok(Some(cached));
    }
    let live = context.api.get(Kind::NAMESPACE, &Key::cluster(name)).await?;
    Ok(live.and_then(|live| Namespace::deserialize(live).ok()).map(Arc::new))
}

#[cfg(test)]
mod tests;
