//! Deletes the copies that no policy wants and no pod or workload names, as [`crate::fleet::copies::unused`] decides.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Deserializer;
use tokio::time::sleep;
use tracing::{info, warn};

use super::Copies;
use crate::api::copies::CopyKind;
use crate::api::{Kind, PodDefaults};
use crate::cluster::{Error, RawObject, Sink, Store, Watch, WatchState};
use crate::fleet::copies::unused::{CopyUse, CopyUser};
use crate::fleet::copies::wanted_by;
use crate::inventory::{LiveCopy, Namespace, PodSource, SlimPod, Timestamp, Workload, fingerprint};
use crate::operator::context::Context;
use crate::operator::reconcile::cached::Cached;
use crate::operator::reconcile::resource::Managed;
use crate::pod::{named_objects, pod_content};
use crate::policy::PolicyCopy;

const INTERVAL: Duration = Duration::from_secs(5);
/// The kinds whose objects can name a copy. A ReplicaSet that matters has pods.
const USERS: [Kind; 6] = [Kind::POD, Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::JOB, Kind::CRON_JOB];

/// What is known of each unwanted copy, by its UID.
type Uses = HashMap<String, CopyUse>;
type UnwantedCopy = (CopyKind, Arc<LiveCopy>);

/// A pod or a workload, and a fingerprint of each object that it names. One too large to be read may name any.
#[derive(PartialEq)]
struct ListedUser {
    user: CopyUser,
    named: Option<HashSet<u64>>,
}

/// Runs on the leader, until it is dropped.
pub async fn sweep(copies: Arc<Copies>) {
    let mut uses = Uses::new();
    loop {
        sleep(INTERVAL).await;
        copies.sources.drop_idle();
        let earlier = std::mem::take(&mut uses);
        for namespace in copies.context.cache.namespaces.all().iter().filter(|namespace| !namespace.terminating) {
            if let Err(error) = copies.sweep_namespace(namespace, &earlier, &mut uses).await {
                warn!("{error}");
            }
            tokio::task::consume_budget().await;
        }
    }
}

impl Copies {
    async fn sweep_namespace(&self, namespace: &Namespace, earlier: &Uses, uses: &mut Uses) -> Result<(), Error> {
        let unwanted = self.unwanted_in(namespace);
        uses.extend(unwanted.iter().filter_map(|(_, live)| Some((live.uid.clone(), earlier.get(&live.uid)?.clone()))));
        let is_unchanged = |user: &CopyUser| self.is_unchanged(&namespace.name, user);
        let is_known = |(_, live): &UnwantedCopy| {
            uses.get(&live.uid).is_some_and(|it| !it.is_stale(is_unchanged, Timestamp::now()))
        };
        if unwanted.iter().all(is_known) {
            return Ok(());
        }
        let users = self.list_users(&namespace.name).await?;
        // The lists took a while, and a policy may want a copy again by now.
        for (kind, live) in self.unwanted_in(namespace) {
            let named = fingerprint(&(kind.kind().name, live.key.name.as_str()));
            let user = users.iter().find(|it| it.named.as_ref().is_none_or(|all| all.contains(&named)));
            match CopyUse::after_a_list(
                uses.remove(&live.uid).as_ref(),
                user.map(|it| it.user.clone()),
                Timestamp::now(),
            ) {
                Some(state) => _ = uses.insert(live.uid.clone(), state),
                None => {
                    self.context.api.delete(kind.kind(), &live.key, &live.uid).await?;
                    info!(%kind, object = %live.key, "deleted a copy that nothing uses");
                }
            }
        }
        Ok(())
    }

    fn unwanted_in(&self, namespace: &Namespace) -> Vec<UnwantedCopy> {
        let Context { cache, policies, settings, .. } = &*self.context;
        let stores = cache.copies.all().filter(|(kind, _)| *kind == CopyKind::Secret || !settings.no_config_map_copies);
        let all =
            stores.flat_map(|(kind, store)| store.in_namespace(&namespace.name).into_iter().map(move |it| (kind, it)));
        let mut unwanted = Vec::from_iter(all.filter(|(_, live)| live.is_ours && !live.is_deleting));
        if unwanted.is_empty() {
            return unwanted;
        }
        let policies = policies.set();
        let wanted = Vec::from_iter(policies.copying().flat_map(|policy| wanted_by(policy, &policies, namespace)));
        unwanted.retain(|(kind, live)| {
            !wanted.iter().any(|it| it.copy.entry.kind == *kind && it.key == live.key)
                && !self.may_be_wanted(*kind, live, namespace)
        });
        unwanted
    }

    /// Whether a policy can want the copy although what is in force does not say so: it is suspended, is not accepted
    /// yet, as after a restore, or cannot be read.
    fn may_be_wanted(&self, kind: CopyKind, live: &LiveCopy, namespace: &Namespace) -> bool {
        let Context { cache, policies, settings, .. } = &*self.context;
        let may_want = |policy: &Arc<Cached<PodDefaults>>| {
            let in_force = policies.get(&policy.key());
            let is_open = policy.spec.suspend || in_force.is_none();
            let provides = |copy: &PolicyCopy| {
                PolicyCopy { is_tracked: true, ..copy.clone() }.provides(kind.kind(), &live.key.name)
            };
            let frozen = in_force.iter().flat_map(|in_force| in_force.all_copies()).cloned();
            let is_in_scope = namespace.name == settings.namespace
                || policy.spec.namespaces.as_ref().is_none_or(|names| names.contains(&namespace.name))
                    && policy
                        .spec
                        .namespace_selector
                        .as_ref()
                        .is_none_or(|selector| selector.matches(&namespace.labels));
            let written = PolicyCopy::all_of(&policy.spec, &[]).into_iter().filter(|_| is_in_scope);
            is_open && frozen.chain(written).any(|copy| provides(&copy))
                || in_force.is_none() && policy.unreadable().is_some()
        };
        cache.policies.state() != WatchState::Synced
            || self.prepared.lock().values().flatten().any(|name| *name == live.key.name && self.is_newer(name))
            || cache.policies.all().iter().any(may_want)
    }

    /// Whether no policy in force has this version yet.
    fn is_newer(&self, version: &str) -> bool {
        let policies = self.context.policies.set();
        let mut in_force = policies.copying().flat_map(|policy| policy.all_copies());
        in_force.all(|copy| copy.copy_name().as_deref() != Some(version))
    }

    /// None for a kind that the cache does not hold.
    fn is_unchanged(&self, namespace: &str, user: &CopyUser) -> Option<bool> {
        let workloads = &self.context.cache.workloads;
        if user.kind == Kind::POD {
            return Some(
                workloads
                    .pods
                    .get(namespace, &user.name)
                    .is_some_and(|it| *it.meta.uid == user.uid && !it.is_finished()),
            );
        }
        let workload = workloads.of(user.kind)?.get(namespace, &user.name);
        Some(
            workload
                .is_some_and(|it| *it.meta.uid == user.uid && it.generation == user.generation && it.ended().is_none()),
        )
    }

    /// The unfinished pods and workloads of a namespace. The cache keeps no spec, so they are listed.
    async fn list_users(&self, namespace: &str) -> Result<Vec<Arc<ListedUser>>, Error> {
        let mut users = Vec::new();
        for kind in USERS {
            let store = Store::new(move |object| ListedUser::read(kind, object));
            Watch::new(kind, store.clone()).within(namespace).list_once(&self.context.api).await?;
            users.extend(store.all());
        }
        // A user that lasts spares the most lists.
        users.sort_by_key(|it| match it.user.kind {
            Kind::DEPLOYMENT | Kind::STATEFUL_SET | Kind::DAEMON_SET => 0,
            Kind::CRON_JOB => 2,
            _ => 1,
        });
        Ok(users)
    }
}

impl ListedUser {
    /// None for a pod or a Job that has ended.
    fn read(kind: Kind, object: &RawObject) -> serde_json::Result<Option<Self>> {
        let (generation, has_ended) = match kind {
            Kind::POD => (0, SlimPod::deserialize(&mut Deserializer::from_str(object.json))?.is_finished()),
            Kind::CRON_JOB => (0, false),
            _ => Workload::read(kind, &mut Deserializer::from_str(object.json))
                .map(|it| (it.generation, it.ended().is_some()))?,
        };
        let source = pod_content(object.json)?.and_then(|content| PodSource::new(kind, content));
        let named = source
            .map(|it| named_objects(&it.pod()["spec"]).iter().map(|it| fingerprint(&(it.kind, it.name))).collect());
        let user = CopyUser { kind, name: object.metadata.name.clone(), uid: object.metadata.uid.clone(), generation };
        Ok((!has_ended).then_some(Self { user, named }))
    }
}
