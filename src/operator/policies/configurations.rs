//! Keeps the webhook configurations right, by making the requests that [`crate::fleet::publishing`] decides on.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, sleep, timeout};
use tracing::warn;

use super::reports::Reports;
use super::{LONGEST_RETRY, faults, owner_of, probe};
use crate::api::{Kind, labels};
use crate::cluster::{Error, Sink, Store, backoff};
use crate::fleet::owned::{
    CoScopedWebhooks, Configuration, Route, Stamp, WebhookEndpoint, configuration_name, keep_narrowing_additions,
};
use crate::fleet::publishing::{Conclusion, HANDOVER, LiveConfigurations, ProbeHistory, Round, stamped};
use crate::fleet::status::Publication;
use crate::inventory::{Key, Owned, fingerprint};
use crate::operator::context::Context;
use crate::operator::reconcile::apply::{Applied, ApplyError};
use crate::operator::reconcile::controller::Queue;
use crate::operator::reconcile::events::Severity;
use crate::operator::reconcile::resource::Owner;
use crate::operator::run::OperatorSettings;
use crate::policy::AcceptedPolicy;

/// How many configurations are written and probed at once.
const AT_ONCE: usize = 16;
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub struct Configurations {
    context: Arc<Context>,
    /// There is no report on a policy that is on its way to another configuration.
    pub reports: Reports<Publication>,
    /// The policies whose pods may not be reaching the webhook.
    to_probe: Mutex<HashSet<String>>,
    /// Each is dropped when the next round has ended.
    awaiting_a_round: Mutex<Vec<oneshot::Sender<()>>>,
    wake: Arc<Notify>,
    /// The times in a [`Round`] count from here.
    epoch: Instant,
}

/// What one round leaves to the next.
#[derive(Default)]
struct RoundHistory {
    /// By the configuration's holder.
    probes: HashMap<String, ProbeHistory>,
    /// A fingerprint of each generation that has been warned of its timeouts.
    warned: HashSet<u64>,
    /// How many rounds in a row have left something unpublished.
    failures: u32,
}

impl LiveConfigurations for Store<Owned> {
    fn named(&self, name: &str) -> Option<Arc<Owned>> {
        self.get("", name)
    }
}

impl Configurations {
    pub fn new(context: &Arc<Context>, statuses: &Queue) -> Arc<Self> {
        let wake = Arc::new(Notify::new());
        context.cache.webhook_configurations.wake(wake.clone());
        context.cache.namespaces.wake(wake.clone());
        let reports = Reports::new(statuses);
        Arc::new(Self {
            context: context.clone(),
            reports,
            to_probe: Mutex::default(),
            awaiting_a_round: Mutex::default(),
            wake,
            epoch: Instant::now(),
        })
    }

    /// Has the policy's configuration probed in the next round, even if it is unchanged.
    pub fn probe_again(&self, policy: &AcceptedPolicy) {
        self.to_probe.lock().insert(policy.name().to_owned());
        self.wake.notify_one();
    }

    /// Returns once the reports on these policies rest on a probe that was sent after this call.
    pub async fn probe_now(&self, policies: impl IntoIterator<Item = String>) {
        let (round, has_ended) = oneshot::channel();
        self.to_probe.lock().extend(policies);
        self.awaiting_a_round.lock().push(round);
        self.wake.notify_one();
        _ = has_ended.await;
    }

    pub async fn run(self: Arc<Self>) {
        let mut edits = self.context.policies.changes();
        let mut bundles = self.context.ca_bundle.subscribe();
        let mut history = RoundHistory::default();
        loop {
            let started = Instant::now();
            let awaiting = std::mem::take(&mut *self.awaiting_a_round.lock());
            let again = self.round(&mut history).await;
            drop(awaiting);
            // A large configuration is costly to write, so while policies pour in, each round waits for more of them.
            sleep((started.elapsed() * 2).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
            tokio::select! {
                _ = timeout(again.unwrap_or(Duration::MAX), self.wake.notified()) => {}
                _ = edits.changed() => {}
                _ = bundles.changed() => {}
            }
        }
    }

    /// Returns how soon the next round is due, if nothing changes before.
    async fn round(&self, history: &mut RoundHistory) -> Option<Duration> {
        let policies = &*self.context.policies.set();
        let namespaces = self.context.cache.namespaces.all();
        let live = &*self.context.cache.webhook_configurations;
        // The versions are read after the set, so that they cover all of it.
        let versions = self.context.cache.policy_stores().map(|store| store.newest().0);
        self.reports.retain(|policy, report| {
            policies.get(policy.name()).is_some()
                && (policy.settings().suspend || !report.is_complete() || !live.lacks(policy))
        });
        let groups = CoScopedWebhooks::all(policies, &namespaces);
        self.warn_of_long_timeouts(&groups, &mut history.warned);

        let mut earlier = std::mem::take(&mut history.probes);
        let wanted = Round { policies, live, probes: &earlier, now: self.epoch.elapsed() }.configurations();
        let to_probe = std::mem::take(&mut *self.to_probe.lock());
        let writes = Vec::from_iter(wanted.iter().map(|configuration| {
            let mut probes = earlier.remove(configuration.holder()).unwrap_or_default();
            if configuration.policies().iter().any(|policy| to_probe.contains(policy.name())) {
                probes.confirmed_hash = None;
            }
            let stamped = stamped(configuration, policies, &groups);
            async move {
                (configuration.holder(), self.publish(configuration, &stamped, versions, &mut probes).await, probes)
            }
        }));
        let mut outcomes = HashMap::new();
        for (holder, outcome, probes) in stream::iter(writes).buffer_unordered(AT_ONCE).collect::<Vec<_>>().await {
            let outcome = outcome.inspect_err(|error| warn!(configuration = configuration_name(holder), "{error}"));
            outcomes.insert(holder, outcome.unwrap_or_else(|error| faults([error])));
            history.probes.insert(holder.to_owned(), probes);
        }

        let mut has_fault = !outcomes.contains_key(labels::SHARED)
            && self.withdraw(&shared_owner()).await.inspect_err(|error| warn!("{error}")).is_err();
        let mut shared = wanted.iter().filter(|it| it.holder() == labels::SHARED).flat_map(Configuration::policies);
        let mut is_moving = shared.any(|policy| !policies.is_shared(policy));
        let round = Round { policies, live, probes: &history.probes, now: self.epoch.elapsed() };
        for policy in policies.all() {
            let report = match round.conclude(policy, &outcomes) {
                Conclusion::Report(report) => report,
                Conclusion::Withdraw => faults(self.withdraw(&owner_of(policy)).await.err().map(Into::into)),
                Conclusion::Moving => {
                    is_moving = true;
                    continue;
                }
            };
            has_fault |= !report.is_complete();
            self.reports.put(policy, report, Duration::ZERO);
        }
        history.failures = if has_fault { history.failures + 1 } else { 0 };
        if has_fault {
            Some(backoff::delay(history.failures, LONGEST_RETRY))
        } else {
            is_moving.then_some(HANDOVER / 8)
        }
    }

    /// Writes one configuration with a stamp that covers `stamped`, and probes it if that is due.
    async fn publish(
        &self,
        configuration: &Configuration<'_>,
        stamped: &[&AcceptedPolicy],
        versions: [u64; 2],
        probes: &mut ProbeHistory,
    ) -> Result<Publication, ApplyError> {
        let context = &*self.context;
        let configurations = &context.cache.webhook_configurations;
        let holder = configuration.holder();
        // An Event about the shared configuration goes to a cluster policy, if it has one.
        let notified = configuration.policies().iter().min_by_key(|policy| policy.team().is_some());
        let notified = notified.map_or_else(shared_owner, |policy| owner_of(policy));
        let owner = if holder == labels::SHARED { shared_owner() } else { notified.clone() };
        let own_namespace = context.cache.namespaces.get("", &context.settings.namespace).unwrap_or_default();
        let ca_bundle = context.ca_bundle();
        let mut since = std::mem::take(&mut probes.serving_since);
        // Pods come to depend on the webhook only once it has been reached, and from then on even while it is not.
        // Deleting the configuration frees them, so the first write after that has no entry for pods.
        let stages: &[bool] = if configurations.sends_pods(holder) { &[true] } else { &[false, true] };
        for &for_pods in stages {
            if !for_pods {
                since.clear();
            }
            let live =
                configurations.held_by(holder).and_then(|it| Some(it.webhooks.as_ref()?.json())).unwrap_or_default();
            let (mut object, config_hash) = configuration.build(Route {
                installation: context.policies.installation(),
                endpoint: &endpoint(&context.settings),
                namespace_uid: &own_namespace.uid,
                ca_bundle: &ca_bundle,
                stamp: Stamp::of(stamped, versions, &live).as_ref(),
                for_pods,
            });
            keep_narrowing_additions(&mut object, &live);
            let fields = "spec.namespaces, spec.namespaceSelector, spec.selector or spec.webhook";
            let applied = super::apply(context, &owner, &notified, &object, fields).await?;
            if probes.is_due(&config_hash, applied != Applied::Unchanged) {
                let patience = if probes.is_failing { Duration::ZERO } else { probe::PATIENCE };
                probes.is_failing = !probe::is_called(context, configuration, &config_hash, patience).await?;
                if probes.is_failing {
                    let unreachable = Some(probe::unreachable(&context.settings, for_pods));
                    return Ok(Publication { unreachable, ..Publication::default() });
                }
                probes.confirmed_hash = Some(config_hash);
            }
        }
        for uid in configuration.policies().iter().map(|policy| policy.uid()) {
            probes.serving_since.insert(uid.to_owned(), since.remove(uid).unwrap_or_else(|| self.epoch.elapsed()));
        }
        Ok(Publication::default())
    }

    async fn withdraw(&self, owner: &Owner) -> Result<bool, Error> {
        let key = Key::cluster(&configuration_name(&owner.key.name));
        self.context.delete_owned(owner, Kind::WEBHOOK_CONFIGURATION, &key).await
    }

    fn warn_of_long_timeouts(&self, groups: &[CoScopedWebhooks<'_>], warned: &mut HashSet<u64>) {
        let before = std::mem::take(warned);
        for (policies, message) in groups.iter().filter_map(CoScopedWebhooks::long_timeouts) {
            for policy in policies {
                let generation = fingerprint(&(policy.uid(), policy.generation()));
                if warned.insert(generation) && !before.contains(&generation) {
                    self.context.events.publish(&owner_of(policy), Severity::Warning, "TimeoutsAddUp", &message);
                }
            }
        }
    }
}

/// Stands in for a policy as the owner of the shared configuration.
fn shared_owner() -> Owner {
    Owner { kind: Kind::POLICY, key: Key::cluster(labels::SHARED), uid: labels::SHARED.to_owned() }
}

fn endpoint(settings: &OperatorSettings) -> WebhookEndpoint {
    let service = || WebhookEndpoint::Service { name: settings.service.clone(), port: settings.service_port };
    settings.webhook_url.clone().map_or_else(service, WebhookEndpoint::Url)
}
