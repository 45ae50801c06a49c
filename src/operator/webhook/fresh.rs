//! The API server can be ahead of a replica's cache. Where there is a sign of that, the replica asks it.

use std::sync::Arc;

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use crate::api::Kind;
use crate::cluster::Error;
use crate::defaults::{AcceptedPolicy, PolicySet};
use crate::inventory::{Key, Namespace};
use crate::operator::context::Context;

/// A namespace is often labelled just after it is made, and given a pod just after that.
const SETTLING: SignedDuration = SignedDuration::from_secs(5);

/// The policy whose webhook configuration made the call, as that has it.
#[derive(Deserialize)]
pub struct Caller {
    pub policy: String,
    generation: i64,
    revision: String,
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
    let cached = context.policies.set();
    let known = cached.get(&caller.policy);
    if known.is_some_and(|known| known.generation() == caller.generation && known.revision() == caller.revision) {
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

/// None if there is no such namespace.
pub async fn namespace(
    context: &Context,
    name: &str,
    policies: &PolicySet,
    caller: &Caller,
) -> Result<Option<Arc<Namespace>>, Error> {
    let is_trusted = |cached: &Arc<Namespace>| {
        let is_new = cached.created.is_some_and(|created| Timestamp::now().duration_since(created) < SETTLING);
        let labels_count = || policies.all().iter().any(|policy| policy.spec().namespace_selector.is_some());
        let agrees = policies.get(&caller.policy).is_none_or(|policy| policies.installation().reaches(policy, cached));
        agrees && !(is_new && labels_count())
    };
    if let Some(cached) = context.cache.namespaces.get("", name).filter(is_trusted) {
        return Ok(Some(cached));
    }
    let live = context.api.get(Kind::NAMESPACE, &Key::cluster(name)).await?;
    Ok(live.and_then(|live| Namespace::deserialize(live).ok()).map(Arc::new))
}
