//! What the controllers and the webhook share.

use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::sync::watch;

use super::cache::Cache;
use super::in_force::InForce;
use super::process::metrics::Metrics;
use super::reconcile::apply::AppliedObjects;
use super::reconcile::events::EventRecorder;
use super::settings::OperatorSettings;
use super::turns::{Turn, Turns};
use super::webhook::fresh::Listing;
use crate::api::{Kind, PodDefaults};
use crate::cluster::Api;

/// How many namespaces can have their own policies accepted or published at once.
const TEAMS_AT_ONCE: usize = 16;

pub struct Context {
    pub settings: OperatorSettings,
    pub api: Api,
    /// For the Lease and for what pods wait for. The `background` thread drives none of its connections.
    pub urgent_api: Api,
    pub cache: Arc<Cache>,
    pub policies: Arc<InForce>,
    pub listing: Listing,
    pub metrics: Metrics,
    pub events: EventRecorder,
    /// The thread for what tenants can make slow and no pod waits for: most watches, and the reconciles.
    pub background: Handle,
    team_turns: Turns,
    pub(super) ca_bundle: watch::Sender<String>,
    pub(super) applied: Arc<AppliedObjects>,
}

impl Context {
    pub(super) fn new(
        settings: OperatorSettings,
        client: kube::Client,
        urgent_client: kube::Client,
        events: EventRecorder,
        background: Handle,
    ) -> Self {
        let cache = Arc::new(Cache::new(&settings.copy_secrets));
        Self {
            policies: InForce::new(&settings, &cache),
            settings,
            api: Api::with_size_limit(client),
            urgent_api: Api::with_size_limit(urgent_client),
            listing: Listing::default(),
            metrics: Metrics::new(&cache),
            events,
            background,
            team_turns: Turns::new(TEAMS_AT_ONCE),
            ca_bundle: watch::Sender::default(),
            applied: AppliedObjects::new(&cache),
            cache,
        }
    }

    /// The thread and the client that read objects of this kind. Tenants decide how many and how large namespaced
    /// objects are, so reading them must not hold up the Lease or an admission.
    pub fn place_to_read(&self, kind: Kind) -> (Handle, kube::Client) {
        if kind.is_namespaced {
            (self.background.clone(), self.api.client().clone())
        } else {
            (Handle::current(), self.urgent_api.client().clone())
        }
    }

    /// Accepting a policy and publishing it each take several parsed copies of it. So that those do not add up, a team's
    /// policies take turns.
    pub(super) async fn turn_to_unpack(&self, policy: &PodDefaults) -> Option<Turn> {
        Some(self.team_turns.wait(policy.team()?).await)
    }

    /// What every `caBundle` must hold, in base64. It is set before any controller runs.
    pub fn ca_bundle(&self) -> String {
        self.ca_bundle.borrow().clone()
    }
}

#[cfg(test)]
impl Context {
    /// With no watch running, so that its cache holds only what a test puts there.
    pub fn fake() -> (crate::cluster::fake::FakeServer, Arc<Self>) {
        let (server, client) = crate::cluster::fake::FakeServer::start();
        let (events, _) = EventRecorder::new(Api::new(client.clone()), "test".into());
        (
            server,
            Arc::new(Self::new(OperatorSettings::of("").unwrap(), client.clone(), client, events, Handle::current())),
        )
    }

    /// As a list at `version` would.
    pub fn fill(&self, store: &dyn crate::cluster::Sink, version: u64, objects: &[serde_json::Value]) {
        store.begin_list();
        objects.iter().for_each(|object| {
            store.put(&crate::cluster::RawObject::read(&object.to_string()).unwrap(), crate::cluster::Delivery::List)
        });
        store.finish_list(crate::cluster::Version(version));
    }
}
