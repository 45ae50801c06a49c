//! Fetches the ConfigMaps that a pod takes `envFrom` and that the cache lacks.
//!
//! A ConfigMap is often made a moment before its pod, and the cache leaves out those with very many keys.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use tracing::debug;

use super::lanes::Lanes;
use crate::api::{Kind, names};
use crate::inventory::Key;
use crate::operator::context::Context;
use crate::operator::turns::Turns;
use crate::pod::ConfigMapKeys;

/// For one pod.
const MOST_FETCHED: usize = 8;
/// For all of a pod's ConfigMaps together. One that has not arrived by then counts as absent.
const DEADLINE: Duration = Duration::from_millis(300);
/// A ConfigMap can take megabytes, so only this many are in memory at once, each for another namespace.
const NAMESPACES_AT_ONCE: usize = 4;
/// In bytes of JSON. A larger ConfigMap is read in the slow lane.
const LARGEST_ORDINARY: usize = 64 << 10;

/// By name.
pub type Fetched = BTreeMap<String, Arc<ConfigMapKeys>>;

/// The names that the cache was asked for in vain, as far as they will be fetched.
#[derive(Debug, Default)]
pub struct Uncached(Vec<String>);

impl Uncached {
    pub fn add(&mut self, name: &str) {
        // The name ends up in the path of a request, and the API server has not validated the pod yet.
        if self.0.len() < MOST_FETCHED && self.0.iter().all(|known| known != name) && names::is_dns_subdomain(name) {
            self.0.push(name.to_owned());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

pub struct ConfigMapFetcher(Turns);

impl Default for ConfigMapFetcher {
    fn default() -> Self {
        Self(Turns::new(NAMESPACES_AT_ONCE))
    }
}

impl ConfigMapFetcher {
    pub async fn fetch(&self, context: &Context, lanes: &Lanes, namespace: &str, Uncached(names): Uncached) -> Fetched {
        let mut fetched = Fetched::new();
        let work = async {
            let _turn = self.0.wait(namespace).await;
            for name in names {
                // The watch may have delivered it while this pod waited for its turn.
                let keys = match context.cache.config_maps.get(namespace, &name) {
                    None => fetch_one(context, lanes, &Key::new(namespace, &name)).await,
                    cached => cached,
                };
                fetched.extend(keys.map(|keys| (name, keys)));
            }
        };
        if timeout(DEADLINE, work).await.is_err() {
            debug!(namespace, "a pod's ConfigMaps did not arrive in time, and count as absent");
        }
        fetched
    }
}

async fn fetch_one(context: &Context, lanes: &Lanes, key: &Key) -> Option<Arc<ConfigMapKeys>> {
    let answer = context.urgent_api.get_text(Kind::CONFIG_MAP, key).await;
    let json = answer.inspect_err(|error| debug!("{error}, so it counts as absent")).ok()??;
    let is_ordinary = json.len() <= LARGEST_ORDINARY;
    let read = move || ConfigMapKeys::read(&json).ok().map(Arc::new);
    if is_ordinary { read() } else { lanes.slow(&key.namespace, read).await? }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_most_eight_distinct_and_valid_names_are_fetched() {
        let mut uncached = Uncached::default();
        "a a ../secrets/b c?watch d e f g h i j k".split(' ').for_each(|name| uncached.add(name));
        assert_eq!(uncached.0, ["a", "d", "e", "f", "g", "h", "i", "j"]);
    }
}
