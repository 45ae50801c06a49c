//! Publishes a policy's webhook configuration, and proves that the API server calls it.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::publish::Publisher;
use crate::api::{Kind, labels};
use crate::cluster::{Error, Write};
use crate::defaults::AcceptedPolicy;
use crate::defaults::census::Census;
use crate::defaults::owned::{Endpoint, Webhook, configuration_name, has_pod_entry, keep_narrowing_additions};
use crate::inventory::Key;
use crate::operator::context::Context;
use crate::operator::reconcile::apply::{Applied, ApplyError};
use crate::operator::settings::Settings;

/// How long the API server may take to pick up a configuration, or a new replica to join its Service.
const PATIENCE: Duration = Duration::from_secs(5);
const RELOAD_AFTER: Duration = Duration::from_secs(1);
const RELOADED: &str = "podtailor.dev/reloaded";
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// What is known of the way from the API server to the webhook. It is probed again only on a sign that it changed.
#[derive(Default)]
pub struct Probe {
    /// The form of the configuration that last came through.
    proved: Option<String>,
    failing: bool,
    newest_outdated: Option<Timestamp>,
}

impl Publisher<'_> {
    /// Gives the reason, if the API server does not reach the webhook.
    pub(super) async fn publish_webhook(
        &self,
        census: &Census,
        probe: &mut Probe,
    ) -> Result<Option<String>, ApplyError> {
        let key = Key::cluster(&configuration_name(self.policy.name()));
        if !self.policy.spec().webhook.enabled {
            *probe = Probe::default();
            self.context.delete_owned(&self.owner, Kind::WEBHOOK_CONFIGURATION, &key).await?;
            return Ok(None);
        }
        // A new pod without this revision may have been missed. Under `Fail` there is none, but a workload that says so.
        if census.newest_outdated > probe.newest_outdated || census.blames_the_webhook {
            (probe.proved, probe.newest_outdated) = (None, census.newest_outdated);
        }
        let live =
            || self.context.cache.webhook_configurations.get("", &key.name).map(|live| live.json()).unwrap_or_default();
        // Pods come to depend on the webhook only once it has been reached, and from then on even while it is not.
        // Deleting the configuration frees them, so that starts afresh.
        let stages: &[bool] = if has_pod_entry(&live()) { &[true] } else { &[false, true] };
        let (installation, endpoint) = (self.context.policies.installation(), endpoint(&self.context.settings));
        let ca_bundle = self.context.ca_bundle();
        for &for_pods in stages {
            let webhook = Webhook { policy: self.policy, installation, endpoint: &endpoint, for_pods };
            let (mut configuration, form) = (webhook.configuration(&ca_bundle), webhook.form(&ca_bundle));
            keep_narrowing_additions(&mut configuration, &live());
            let fields = "spec.namespaces, spec.namespaceSelector, spec.selector or spec.webhook";
            if self.apply(&configuration, fields).await? != Applied::Unchanged {
                (probe.proved, probe.failing) = (None, false);
            }
            if probe.proved.as_ref() != Some(&form) {
                let patience = if probe.failing { Duration::ZERO } else { PATIENCE };
                probe.failing = !self.is_called(&webhook, &form, patience).await?;
                if probe.failing {
                    return Ok(Some(unreachable(&self.context.settings, for_pods)));
                }
                probe.proved = Some(form);
            }
        }
        Ok(None)
    }

    /// Whether a dry run comes back with the mark of this very form of the configuration.
    async fn is_called(&self, webhook: &Webhook<'_>, form: &str, patience: Duration) -> Result<bool, Error> {
        let (probe, start) = (webhook.probe(), Instant::now());
        let (mut pause, mut reload_at) = (FIRST_PAUSE, start + RELOAD_AFTER);
        loop {
            let answer = self.context.api.create(Kind::POD_TEMPLATE, &probe, Write::DryRun).await?;
            let used = answer["metadata"]["annotations"][labels::PROBE].as_str();
            if used == Some(form) {
                return Ok(true);
            }
            let is_last = start.elapsed() >= patience;
            // While nothing answers at all, retries would only make a write every few seconds.
            let may_be_stale = if is_last { used.is_some() } else { Instant::now() >= reload_at };
            if may_be_stale {
                self.make_the_api_server_reload().await?;
                reload_at = Instant::now() + RELOAD_AFTER;
            }
            if is_last {
                return Ok(false);
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// The API server lists the configurations and then caches each by its name. An update that lands between the two
    /// is lost to it until the next one.
    async fn make_the_api_server_reload(&self) -> Result<(), Error> {
        let (kind, key) = (Kind::WEBHOOK_CONFIGURATION, Key::cluster(&configuration_name(self.policy.name())));
        let touch = json!({"metadata": {"annotations": {RELOADED: Timestamp::now().to_string()}}});
        self.context.cache.absorb(kind, &self.context.api.merge_patch(kind, &key, &touch).await?);
        Ok(())
    }
}

pub fn is_missing(context: &Context, policy: &AcceptedPolicy) -> bool {
    let live = context.cache.webhook_configurations.get("", &configuration_name(policy.name()));
    policy.spec().webhook.enabled && live.is_none()
}

fn endpoint(settings: &Settings) -> Endpoint {
    let service = || Endpoint::Service { name: settings.service.clone(), port: settings.service_port };
    settings.webhook_url.clone().map_or_else(service, Endpoint::Url)
}

fn unreachable(settings: &Settings, for_pods: bool) -> String {
    let effect = if for_pods { "failurePolicy decides what becomes of new pods" } else { "no pod is sent to it" };
    format!(
        "the API server does not reach the webhook at {}, so {effect}; check that it has ready endpoints, and that no \
         firewall or NetworkPolicy blocks port {} from the control plane",
        settings.webhook_host(),
        settings.webhook_port,
    )
}
