//! Proves that the API server calls the webhook by a configuration as it is now.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::api::{Kind, labels};
use crate::cluster::{Error, Write};
use crate::fleet::owned::{Configuration, configuration_name};
use crate::inventory::Key;
use crate::operator::context::Context;
use crate::operator::run::OperatorSettings;

/// How long the API server may take to pick up a configuration, or a new replica to join its Service.
pub const PATIENCE: Duration = Duration::from_secs(5);
const RELOAD_AFTER: Duration = Duration::from_secs(1);
const RELOADED: &str = "podtailor.dev/reloaded";
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

/// Whether a dry run comes back with the configuration's present hash. It tries for as long as `patience`.
pub async fn is_called(
    context: &Context,
    configuration: &Configuration<'_>,
    config_hash: &str,
    patience: Duration,
) -> Result<bool, Error> {
    let probe = configuration.probe(context.policies.installation());
    let start = Instant::now();
    let mut pause = FIRST_PAUSE;
    let mut reload_at = start + RELOAD_AFTER;
    loop {
        let answer = context.api.create(Kind::POD_TEMPLATE, &probe, Write::DryRun).await?;
        let used = answer["metadata"]["annotations"][labels::PROBE].as_str();
        if used == Some(config_hash) {
            return Ok(true);
        }
        let is_last = start.elapsed() >= patience;
        // While nothing answers at all, retries would only make a write every few seconds.
        let may_be_stale = if is_last { used.is_some() } else { Instant::now() >= reload_at };
        if may_be_stale {
            make_the_api_server_reload(context, configuration).await?;
            reload_at = Instant::now() + RELOAD_AFTER;
        }
        if is_last {
            return Ok(false);
        }
        sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

/// The API server lists the configurations and then caches each by its name. An update that lands between the two is
/// lost to it until the next one.
async fn make_the_api_server_reload(context: &Context, configuration: &Configuration<'_>) -> Result<(), Error> {
    let kind = Kind::WEBHOOK_CONFIGURATION;
    let key = Key::cluster(&configuration_name(configuration.holder()));
    let touch = json!({"metadata": {"annotations": {RELOADED: Timestamp::now().to_string()}}});
    context.cache.absorb(kind, &context.api.merge_patch(kind, &key, &touch).await?);
    Ok(())
}

/// The message for the status of a policy whose probe failed.
pub fn unreachable(settings: &OperatorSettings, for_pods: bool) -> String {
    let effect = if for_pods { "failurePolicy decides what becomes of new pods" } else { "no pod is sent to it" };
    format!(
        "the API server does not reach the webhook at {}, so {effect}; check that it has ready endpoints, and that no \
         firewall or NetworkPolicy blocks port {} from the control plane",
        settings.webhook_host(),
        settings.webhook_port,
    )
}
