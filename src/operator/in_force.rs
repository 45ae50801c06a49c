//! The policies in force, as their statuses give them. Every replica keeps them ready for the next pod.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

use super::cache::Cache;
use super::reconcile::cached::Cached;
use super::reconcile::resource::Managed;
use super::settings::OperatorSettings;
use crate::api::PodDefaults;
use crate::cluster::Store;
use crate::inventory::Key;
use crate::policy::{AcceptedPolicy, Installation, PolicySet};

pub struct InForce {
    installation: Installation,
    state: Mutex<LoadedPolicies>,
    /// One for each kind of policy, so that no cluster policy waits for a team's to be read.
    refreshing: [Mutex<()>; 2],
    changed: watch::Sender<()>,
}

#[derive(Default)]
struct LoadedPolicies {
    by_name: HashMap<String, Arc<AcceptedPolicy>>,
    /// Built when it is next asked for, so that many changes at once cost one index.
    set: Option<Arc<PolicySet>>,
}

impl InForce {
    pub(super) fn new(settings: &OperatorSettings, cache: &Cache) -> Arc<Self> {
        let installation = Installation {
            namespace: settings.namespace.clone(),
            exclude_namespaces: settings.exclude_namespaces.clone(),
            has_team_policies: !settings.no_team_policies,
        };
        let in_force = Arc::new(Self {
            installation,
            state: Mutex::default(),
            refreshing: Default::default(),
            changed: watch::Sender::default(),
        });
        for store in cache.policy_stores() {
            let this = in_force.clone();
            let weak_store = Arc::downgrade(store);
            store.subscribe(move |change| {
                weak_store.upgrade().iter().for_each(|store| this.refresh(store, change.latest().key()))
            });
        }
        in_force
    }

    pub fn installation(&self) -> &Installation {
        &self.installation
    }

    pub fn get(&self, key: &Key) -> Option<Arc<AcceptedPolicy>> {
        self.state.lock().by_name.get(&key.to_string()).cloned()
    }

    /// The policies whose settled version publishes a PodTemplate of that name. With a `team`, other teams' are left
    /// out. They are clones, so that the stored policies stay packed.
    pub fn sharing(&self, pod_template: &str, team: Option<&str>) -> Vec<AcceptedPolicy> {
        let shares = |it: &AcceptedPolicy| {
            it.settings().pod_template.enabled
                && it.team().zip(team).is_none_or(|(own, team)| own == team)
                && it.pod_template_name() == pod_template
        };
        let state = self.state.lock();
        state.by_name.values().map(Arc::as_ref).filter(|policy| policy.settled().is_some_and(shares)).cloned().collect()
    }

    /// Tells of each later change of the set.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub fn set(&self) -> Arc<PolicySet> {
        let LoadedPolicies { by_name, set } = &mut *self.state.lock();
        set.get_or_insert_with(|| Arc::new(PolicySet::new(by_name.values().cloned(), self.installation.clone())))
            .clone()
    }

    /// The generation that a replica serves, if any.
    pub fn read(&self, policy: &PodDefaults) -> Option<AcceptedPolicy> {
        AcceptedPolicy::in_force(policy).filter(|policy| self.installation.allows(policy)).map(AcceptedPolicy::packed)
    }

    /// Reads the store and not the change, since the watch and the answer to a write can arrive in either order.
    fn refresh(&self, store: &Store<Cached<PodDefaults>>, key: Key) {
        let _one_at_a_time = self.refreshing[usize::from(!key.namespace.is_empty())].lock();
        // A large policy takes a while to read, and no pod may wait for the state meanwhile.
        let policy = store.get(&key.namespace, &key.name).and_then(|policy| self.read(&policy));
        let mut state = self.state.lock();
        let name = key.to_string();
        if state.by_name.get(&name).map(Arc::as_ref) != policy.as_ref() {
            state.set = None;
            match policy {
                Some(policy) => state.by_name.insert(name, Arc::new(policy)),
                None => state.by_name.remove(&name),
            };
            self.changed.send_replace(());
        }
    }
}
