//! The policies in force, as their statuses give them. Every replica keeps them ready for the next pod.

use std::collections::HashMap;
use std::sync::Arc;

use kube::ResourceExt;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::settings::Settings;
use crate::api::PodDefaults;
use crate::cluster::Store;
use crate::defaults::{AcceptedPolicy, Installation, PolicySet};

pub struct InForce {
    installation: Installation,
    state: Mutex<State>,
    changed: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    by_name: HashMap<String, Arc<AcceptedPolicy>>,
    /// Built when it is next asked for, so that many changes at once cost one index.
    set: Option<Arc<PolicySet>>,
}

impl InForce {
    pub(super) fn new(settings: &Settings, store: &Arc<Store<PodDefaults>>) -> Arc<Self> {
        let installation = Installation {
            namespace: settings.namespace.clone(),
            exclude_namespaces: settings.exclude_namespaces.clone(),
        };
        let in_force = Arc::new(Self { installation, state: Mutex::default(), changed: watch::Sender::default() });
        let (this, weak_store) = (in_force.clone(), Arc::downgrade(store));
        store.subscribe(move |change| {
            weak_store.upgrade().iter().for_each(|store| this.refresh(store, change.latest().name_any()))
        });
        in_force
    }

    pub fn installation(&self) -> &Installation {
        &self.installation
    }

    pub fn get(&self, name: &str) -> Option<Arc<AcceptedPolicy>> {
        self.state.lock().by_name.get(name).cloned()
    }

    /// Those whose PodTemplate has that name, the strongest first.
    pub fn sharing(&self, pod_template: &str) -> Vec<Arc<AcceptedPolicy>> {
        let mut policies = Vec::from_iter(
            self.state.lock().by_name.values().filter(|it| it.pod_template_name() == pod_template).cloned(),
        );
        policies.sort_by(|one, other| one.precedence().cmp(&other.precedence()));
        policies
    }

    /// Tells of each later change of the set.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub fn set(&self) -> Arc<PolicySet> {
        let State { by_name, set } = &mut *self.state.lock();
        set.get_or_insert_with(|| Arc::new(PolicySet::new(by_name.values().cloned(), self.installation.clone())))
            .clone()
    }

    /// Reads the store and not the change, since the watch and the answer to a write can arrive in either order.
    fn refresh(&self, store: &Store<PodDefaults>, name: String) {
        let mut state = self.state.lock();
        let policy = store.get("", &name).and_then(|policy| AcceptedPolicy::in_force(&policy));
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
