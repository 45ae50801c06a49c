//! Corrects the `caBundle` of webhook configurations that the policy controller leaves alone, such as a suspended
//! policy's. Runs on the leader.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, interval};
use tracing::{info, warn};

use crate::api::{Kind, labels};
use crate::cluster::{Error, Write};
use crate::inventory::{Key, Owned};
use crate::operator::cache::Cache;
use crate::operator::context::Context;
use crate::pod::items;

/// The controller goes first, since a patch would make a second manager of its field.
const CONTROLLERS_TURN: Duration = Duration::from_secs(5);
const LOOK_EVERY: Duration = Duration::from_secs(1);

fn configurations(cache: &Cache) -> impl Iterator<Item = Arc<Owned>> {
    let is_ours = |owned: &Arc<Owned>| owned.belongs_to(Kind::POLICY).is_some();
    cache.webhook_configurations.all().into_iter().filter(is_ours)
}

fn bundles_of(configuration: &Owned) -> &[String] {
    configuration.webhooks.as_ref().map_or(&[], |webhooks| &webhooks.ca_bundles)
}

/// The distinct `caBundle` values of our configurations.
pub fn published(cache: &Cache) -> Vec<String> {
    let mut bundles: Vec<_> = configurations(cache).flat_map(|owned| bundles_of(&owned).to_vec()).collect();
    bundles.sort_unstable();
    bundles.dedup();
    bundles
}

pub async fn keep_right(context: &Context) {
    let mut due = HashMap::<String, Instant>::new();
    let mut looks = interval(LOOK_EVERY);
    loop {
        looks.tick().await;
        let bundle = context.ca_bundle();
        let mut earlier = std::mem::take(&mut due);
        for owned in configurations(&context.cache).filter(|owned| bundles_of(owned).iter().any(|held| *held != bundle))
        {
            let holder = owned.belongs_to(Kind::POLICY).unwrap_or_default();
            let is_looked_after = holder == labels::SHARED
                || context.policies.get(&Key::cluster(holder)).is_some_and(|policy| !policy.settings().suspend);
            let wait = if is_looked_after { CONTROLLERS_TURN } else { Duration::ZERO };
            let mut when = earlier.remove(&owned.uid).unwrap_or_else(|| Instant::now() + wait);
            if when <= Instant::now() {
                match correct(context, &owned, &bundle).await {
                    Ok(()) => continue,
                    Err(error) => warn!("{error}"),
                }
                when = Instant::now() + CONTROLLERS_TURN;
            }
            due.insert(owned.uid.clone(), when);
        }
    }
}

async fn correct(context: &Context, configuration: &Owned, bundle: &str) -> Result<(), Error> {
    let entries = configuration.webhooks.as_ref().map_or(0, |webhooks| items(&webhooks.json()["webhooks"]).len());
    let set = |index| json!({"op": "add", "path": format!("/webhooks/{index}/clientConfig/caBundle"), "value": bundle});
    let same_object = json!({"op": "test", "path": "/metadata/uid", "value": configuration.uid});
    let patch: Value = [same_object].into_iter().chain((0..entries).map(set)).collect();
    let answer =
        context.api.json_patch(Kind::WEBHOOK_CONFIGURATION, &configuration.key, &patch, Write::Persist).await?;
    context.cache.absorb(Kind::WEBHOOK_CONFIGURATION, &answer);
    info!(object = %configuration.key, "corrected the caBundle");
    Ok(())
}
