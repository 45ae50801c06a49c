//! Keeps the webhook configurations right, in rounds that each cover every policy: publish, probe, and only then withdraw.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};
use tracing::warn;

use super::reports::Reports;
use super::{LONGEST_RETRY, faults, owner_of, probe};
use crate::api::{Kind, labels};
use crate::cluster::{Error, Sink, backoff};
use crate::fleet::owned::{
    CoScopedWebhooks, Configuration, Route, Stamp, WebhookEndpoint, configuration_name, keep_narrowing_additions,
};
use crate::fleet::status::Publication;
use crate::inventory::{Key, Owned, Webhooks, fingerprint};
use crate::operator::context::Context;
use crate::operator::reconcile::apply::{Applied, ApplyError};
use crate::operator::reconcile::controller::Queue;
use crate::operator::reconcile::events::Severity;
use crate::operator::reconcile::resource::Owner;
use crate::operator::run::OperatorSettings;
use crate::policy::{AcceptedPolicy, PolicySet};

/// A probe passes through one API server. The others get this long before a policy leaves its old configuration.
const SETTLE: Duration = Duration::from_secs(2);
const AT_ONCE: usize = 16;
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub struct Configurations {
    context: Arc<Context>,
    /// None on a policy that is on its way to another configuration.
    pub reports: Reports<Publication>,
    /// The policies whose pods may not be reaching the webhook.
    doubted: Mutex<HashSet<String>>,
    wake: Arc<Notify>,
}

/// What is known of the way through one configuration. It is probed again only on a sign that it changed.
#[derive(Default)]
struct Proof {
    /// The form that last came through.
    form: Option<String>,
    is_failing: bool,
    /// By UID, since when each policy's pods have come through it.
    since: HashMap<String, Instant>,
}

/// What one round leaves to the next.
#[derive(Default)]
struct Memory {
    /// By the configuration's holder.
    proofs: HashMap<String, Proof>,
    warned: HashSet<u64>,
    /// Rounds in a row that left something unpublished.
    setbacks: u32,
}

impl Configurations {
    pub fn new(context: &Arc<Context>, statuses: &Queue) -> Arc<Self> {
        let wake = Arc::new(Notify::new());
        context.cache.webhook_configurations.wake(wake.clone());
        context.cache.namespaces.wake(wake.clone());
        Arc::new(Self { context: context.clone(), reports: Reports::new(statuses), doubted: Mutex::default(), wake })
    }

    pub fn doubt(&self, policy: &AcceptedPolicy) {
        self.doubted.lock().insert(policy.name().to_owned());
        self.wake.notify_one();
    }

    /// Whether the policy has a webhook, and no configuration sends its pods.
    pub fn is_missing(&self, policy: &AcceptedPolicy) -> bool {
        policy.settings().webhook.enabled && !self.sends_pods(policy.name(), |_| true) && !self.is_in_the_shared(policy)
    }

    fn is_in_the_shared(&self, policy: &AcceptedPolicy) -> bool {
        self.sends_pods(labels::SHARED, |webhooks| policy.team().is_some() || webhooks.owners.contains(policy.uid()))
    }

    fn sends_pods(&self, holder: &str, and: impl FnOnce(&Webhooks) -> bool) -> bool {
        self.live(holder).is_some_and(|live| live.webhooks.as_deref().is_some_and(|it| it.has_pod_entry && and(it)))
    }

    fn live(&self, holder: &str) -> Option<Arc<Owned>> {
        let live = self.context.cache.webhook_configurations.get("", &configuration_name(holder));
        live.filter(|live| live.belongs_to(Kind::POLICY) == Some(holder) && !live.deleting)
    }

    pub async fn run(self: Arc<Self>) {
        let (mut edits, mut bundles) = (self.context.policies.changes(), self.context.ca_bundle_changes());
        let mut memory = Memory::default();
        loop {
            let started = Instant::now();
            let again = self.round(&mut memory).await;
            // A large configuration is costly to write, so while policies pour in, each round waits for more of them.
            sleep((started.elapsed() * 2).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
            tokio::select! {
                _ = timeout(again.unwrap_or(Duration::MAX), self.wake.notified()) => {}
                _ = edits.changed() => {}
                _ = bundles.changed() => {}
            }
        }
    }

    /// Says when the next is due, if nothing changes before.
    async fn round(&self, memory: &mut Memory) -> Option<Duration> {
        let context = &*self.context;
        let (policies, namespaces) = (context.policies.set(), context.cache.namespaces.all());
        // Read after the set, so that it covers all of it.
        let versions = context.cache.policy_stores().map(|store| store.newest().0);
        self.reports.retain(|policy, report| {
            policies.get(policy.name()).is_some()
                && (policy.settings().suspend || !report.is_complete() || !self.is_missing(policy))
        });
        let (wanted, companies) = (self.wanted(&policies, memory), CoScopedWebhooks::all(&policies, &namespaces));
        self.warn_of_long_timeouts(&companies, memory);

        let doubted = std::mem::take(&mut *self.doubted.lock());
        let mut proofs = std::mem::take(&mut memory.proofs);
        let work =
            Vec::from_iter(wanted.iter().map(|configuration| {
                let mut proof = proofs.remove(configuration.holder()).unwrap_or_default();
                proof.form.take_if(|_| configuration.policies().iter().any(|policy| doubted.contains(policy.name())));
                let covered: Vec<_> = match configuration {
                    Configuration::Own(policy) => companies
                        .iter()
                        .flat_map(|company| company.after(policy))
                        .chain(policy.staging().map(|_| *policy))
                        .collect(),
                    Configuration::Shared(_) => policies.all().map(Arc::as_ref).collect(),
                };
                async move {
                    (configuration.holder(), self.publish(configuration, &covered, versions, &mut proof).await, proof)
                }
            }));
        let mut outcomes = HashMap::new();
        for (holder, outcome, proof) in stream::iter(work).buffer_unordered(AT_ONCE).collect::<Vec<_>>().await {
            let outcome = outcome.inspect_err(|error| warn!(configuration = configuration_name(holder), "{error}"));
            let reached = |unreachable| Publication { unreachable, ..Publication::default() };
            outcomes.insert(holder, outcome.map_or_else(|error| faults([error]), reached));
            memory.proofs.insert(holder.to_owned(), proof);
        }

        let (mut is_moving, mut has_fault) = (false, false);
        if !outcomes.contains_key(labels::SHARED) {
            has_fault |= self.withdraw(&shared_owner()).await.inspect_err(|error| warn!("{error}")).is_err();
        }
        for policy in policies.all() {
            match self.conclude(policy, &policies, &outcomes, memory).await {
                Some(report) => {
                    has_fault |= !report.is_complete();
                    self.reports.put(policy, report, Duration::ZERO);
                }
                None => is_moving = true,
            }
        }
        memory.setbacks = if has_fault { memory.setbacks + 1 } else { 0 };
        is_moving |= wanted.iter().any(|it| matches!(it, Configuration::Shared(members) if members.iter().any(|policy| !policies.is_shared(policy))));
        (is_moving && !has_fault)
            .then_some(SETTLE / 8)
            .or(has_fault.then(|| backoff::delay(memory.setbacks, LONGEST_RETRY)))
    }

    /// A policy that leaves the shared configuration stays in it until its own has settled. Only for that time is a
    /// suspended policy's own configuration written.
    fn wanted<'a>(&self, policies: &'a PolicySet, memory: &Memory) -> Vec<Configuration<'a>> {
        let (mut wanted, mut shared) = (Vec::new(), Vec::new());
        for policy in policies.all().map(Arc::as_ref).filter(|policy| policy.settings().webhook.enabled) {
            let (belongs, is_there) = (policies.is_shared(policy), self.is_in_the_shared(policy));
            if belongs || is_there && !memory.has_settled(policy.name(), policy) {
                shared.push(policy);
            }
            if !belongs && (is_there || !policy.settings().suspend) {
                wanted.push(Configuration::Own(policy));
            }
        }
        wanted.extend((!shared.is_empty()).then_some(Configuration::Shared(shared)));
        wanted
    }

    /// Gives the reason, if the API server does not reach the webhook. `covered` are the other policies that a call
    /// through this configuration can be the first to apply.
    async fn publish(
        &self,
        configuration: &Configuration<'_>,
        covered: &[&AcceptedPolicy],
        versions: [u64; 2],
        proof: &mut Proof,
    ) -> Result<Option<String>, ApplyError> {
        let (context, holder) = (&*self.context, configuration.holder());
        let told = configuration.policies().iter().min_by_key(|policy| policy.team().is_some());
        let told = told.map_or_else(shared_owner, |policy| owner_of(policy));
        let home = context.cache.namespaces.get("", &context.settings.namespace).unwrap_or_default();
        let owner = if holder == labels::SHARED { shared_owner() } else { told.clone() };
        let (installation, endpoint, ca_bundle) =
            (context.policies.installation(), &endpoint(&context.settings), &context.ca_bundle());
        // Pods come to depend on the webhook only once it has been reached, and from then on even while it is not.
        // Deleting the configuration frees them, so that starts afresh.
        let stages: &[bool] = if self.sends_pods(holder, |_| true) { &[true] } else { &[false, true] };
        let mut since = std::mem::take(&mut proof.since);
        since.retain(|_, _| stages.len() == 1);
        for &for_pods in stages {
            let live = self.live(holder).and_then(|live| Some(live.webhooks.as_ref()?.json())).unwrap_or_default();
            let stamp = Stamp::of(covered, versions, &live);
            let (mut object, form) = configuration.build(Route {
                installation,
                endpoint,
                namespace_uid: &home.uid,
                ca_bundle,
                stamp: stamp.as_ref(),
                for_pods,
            });
            keep_narrowing_additions(&mut object, &live);
            let fields = "spec.namespaces, spec.namespaceSelector, spec.selector or spec.webhook";
            if super::apply(context, &owner, &told, &object, fields).await? != Applied::Unchanged {
                (proof.form, proof.is_failing) = (None, false);
            }
            if proof.form.as_ref() != Some(&form) {
                let patience = if proof.is_failing { Duration::ZERO } else { probe::PATIENCE };
                proof.is_failing = !probe::is_called(context, configuration, &form, patience).await?;
                if proof.is_failing {
                    return Ok(Some(probe::unreachable(&context.settings, for_pods)));
                }
                proof.form = Some(form);
            }
        }
        let uids = configuration.policies().iter().map(|policy| policy.uid());
        proof.since = uids.map(|uid| (uid.to_owned(), since.get(uid).copied().unwrap_or_else(Instant::now))).collect();
        Ok(None)
    }

    /// Deletes the configuration that the policy has left, and gives its report. None while it is still moving.
    async fn conclude(
        &self,
        policy: &AcceptedPolicy,
        policies: &PolicySet,
        outcomes: &HashMap<&str, Publication>,
        memory: &Memory,
    ) -> Option<Publication> {
        let (spec, is_shared) = (policy.settings(), policies.is_shared(policy));
        let report = outcomes.get(if is_shared { labels::SHARED } else { policy.name() }).cloned().unwrap_or_default();
        if !report.is_complete() {
            return Some(if policy.team().is_some() { report.for_a_team() } else { report });
        }
        if (is_shared || !spec.webhook.enabled && !spec.suspend) && self.live(policy.name()).is_some() {
            if is_shared && !memory.has_settled(labels::SHARED, policy) {
                return None;
            }
            return Some(faults(self.withdraw(&owner_of(policy)).await.err().map(Into::into)));
        }
        let is_stuck = outcomes.get(labels::SHARED).is_some_and(|shared| !shared.is_complete());
        (is_shared || is_stuck || !spec.suspend || !self.is_in_the_shared(policy)).then_some(report)
    }

    async fn withdraw(&self, owner: &Owner) -> Result<(), Error> {
        let key = Key::cluster(&configuration_name(&owner.key.name));
        self.context.delete_owned(owner, Kind::WEBHOOK_CONFIGURATION, &key).await.map(drop)
    }

    fn warn_of_long_timeouts(&self, companies: &[CoScopedWebhooks<'_>], memory: &mut Memory) {
        let before = std::mem::take(&mut memory.warned);
        for (policies, message) in companies.iter().filter_map(CoScopedWebhooks::long_timeouts) {
            for policy in policies {
                let generation = fingerprint(&(policy.uid(), policy.generation()));
                if memory.warned.insert(generation) && !before.contains(&generation) {
                    self.context.events.publish(&owner_of(policy), Severity::Warning, "TimeoutsAddUp", &message);
                }
            }
        }
    }
}

impl Memory {
    fn has_settled(&self, holder: &str, policy: &AcceptedPolicy) -> bool {
        self.proofs
            .get(holder)
            .and_then(|proof| proof.since.get(policy.uid()))
            .is_some_and(|since| since.elapsed() >= SETTLE)
    }
}

fn shared_owner() -> Owner {
    Owner { kind: Kind::POLICY, key: Key::cluster(labels::SHARED), uid: labels::SHARED.to_owned() }
}

fn endpoint(settings: &OperatorSettings) -> WebhookEndpoint {
    let service = || WebhookEndpoint::Service { name: settings.service.clone(), port: settings.service_port };
    settings.webhook_url.clone().map_or_else(service, WebhookEndpoint::Url)
}
