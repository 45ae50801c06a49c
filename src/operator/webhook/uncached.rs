//! Fetches what a pod's result depends on and the cache lacks: the ConfigMaps in its `envFrom`, and its service account.
//!
//! These are often made a moment before their pod, and the cache leaves out the very large ones.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use tracing::debug;

use super::lanes::Lanes;
use crate::admission::NamespaceFacts;
use crate::api::{Kind, names};
use crate::inventory::{Key, ServiceAccount};
use crate::operator::context::Context;
use crate::operator::turns::Turns;
use crate::pod::ConfigMapKeys;

/// For one pod.
const MOST_FETCHED: usize = 8;
/// For all of a pod's objects together. One that has not arrived by then counts as absent.
const DEADLINE: Duration = Duration::from_millis(300);
/// A ConfigMap can take megabytes, so only this many are in memory at once, each for another namespace.
const NAMESPACES_AT_ONCE: usize = 4;
/// In bytes of JSON. A larger object is read in the slow lane.
const LARGEST_ORDINARY: usize = 64 << 10;

/// What has been asked of the API server for one pod.
#[derive(Clone, Default)]
pub struct Fetched {
    asked: Vec<(Kind, String)>,
    /// It is set by the first request.
    deadline: Option<Instant>,
    config_maps: BTreeMap<String, Arc<ConfigMapKeys>>,
    account: Option<Arc<ServiceAccount>>,
}

/// The objects that the cache was asked for in vain, as far as they will be fetched.
#[derive(Debug, Default)]
pub struct Uncached(Vec<(Kind, String)>);

impl Fetched {
    /// Calls `work` with facts that include what was fetched. Gives no result if that depends on further objects.
    pub fn complete<T>(
        &self,
        facts: NamespaceFacts<'_>,
        work: impl FnOnce(NamespaceFacts<'_>) -> T,
    ) -> Result<T, Uncached> {
        let uncached = RefCell::new(Vec::new());
        let note = |kind: Kind, name: &str| {
            let mut uncached = uncached.borrow_mut();
            let is_known = self.asked.iter().chain(&*uncached).any(|(of, known)| *of == kind && known == name);
            // The name ends up in the path of a request, and the API server has not validated the pod yet.
            if self.asked.len() + uncached.len() < MOST_FETCHED && !is_known && names::is_dns_subdomain(name) {
                uncached.push((kind, name.to_owned()));
            }
        };
        let config_maps = |name: &str| {
            let keys = (facts.config_maps)(name).or_else(|| self.config_maps.get(name).cloned());
            if keys.is_none() {
                note(Kind::CONFIG_MAP, name);
            }
            keys
        };
        let accounts = |name: &str| {
            let account = (facts.accounts)(name).or_else(|| self.account.clone());
            if account.is_none() {
                note(Kind::SERVICE_ACCOUNT, name);
            }
            account
        };
        let result = work(NamespaceFacts { config_maps: &config_maps, accounts: &accounts, ..facts });
        let uncached = uncached.into_inner();
        if uncached.is_empty() { Ok(result) } else { Err(Uncached(uncached)) }
    }
}

pub struct ObjectFetcher(Turns);

impl Default for ObjectFetcher {
    fn default() -> Self {
        Self(Turns::new(NAMESPACES_AT_ONCE))
    }
}

impl ObjectFetcher {
    pub async fn fetch(
        &self,
        context: &Context,
        lanes: &Lanes,
        namespace: &str,
        Uncached(objects): Uncached,
        fetched: &mut Fetched,
    ) {
        fetched.asked.extend_from_slice(&objects);
        let deadline = *fetched.deadline.get_or_insert_with(|| Instant::now() + DEADLINE);
        let work = async {
            let _turn = self.0.wait(namespace).await;
            for (kind, name) in objects {
                let key = Key::new(namespace, &name);
                if kind == Kind::SERVICE_ACCOUNT {
                    let read = |json: &str| serde_json::from_str(json).map(|it| ServiceAccount::read(&it));
                    fetched.account = fetch_one(context, lanes, kind, &key, read).await;
                    continue;
                }
                // The watch may have delivered it while this pod waited for its turn.
                let keys = match context.cache.config_maps.get(namespace, &name) {
                    None => fetch_one(context, lanes, kind, &key, ConfigMapKeys::read).await,
                    cached => cached,
                };
                fetched.config_maps.extend(keys.map(|keys| (name, keys)));
            }
        };
        if timeout_at(deadline, work).await.is_err() {
            debug!(namespace, "a pod's ConfigMaps or its service account did not arrive in time, and count as absent");
        }
    }
}

async fn fetch_one<T: Send + Sync + 'static>(
    context: &Context,
    lanes: &Lanes,
    kind: Kind,
    key: &Key,
    read: fn(&str) -> serde_json::Result<T>,
) -> Option<Arc<T>> {
    let answer = context.urgent_api.get_text(kind, key).await;
    let json = answer.inspect_err(|error| debug!("{error}, so it counts as absent")).ok()??;
    let is_ordinary = json.len() <= LARGEST_ORDINARY;
    let read = move || read(&json).ok().map(Arc::new);
    if is_ordinary { read() } else { lanes.slow(&key.namespace, read).await? }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn uncached(fetched: &Fetched, names: &str) -> Vec<String> {
        let look_up = |facts: NamespaceFacts<'_>| names.split(' ').for_each(|name| drop((facts.config_maps)(name)));
        let Uncached(objects) = fetched.complete(NamespaceFacts::default(), look_up).err().unwrap_or_default();
        objects.into_iter().map(|(_, name)| name).collect()
    }

    #[test]
    fn at_most_eight_distinct_and_valid_names_are_fetched_and_none_twice() {
        let names = "a a ../secrets/b c?watch d e f g h i j k";
        assert_eq!(uncached(&Fetched::default(), names), ["a", "d", "e", "f", "g", "h", "i", "j"]);
        let asked = vec![(Kind::CONFIG_MAP, "a".to_owned()), (Kind::SERVICE_ACCOUNT, "d".to_owned())];
        assert_eq!(uncached(&Fetched { asked, ..Fetched::default() }, names), ["d", "e", "f", "g", "h", "i"]);
    }
}
