//! What one part of the leader has found of each policy, for the part that writes statuses.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::inventory::Key;
use crate::operator::reconcile::controller::Queue;
use crate::policy::AcceptedPolicy;

pub struct Reports<T> {
    /// The reports by the policy's name, each with the generation that it is about.
    by_name: Mutex<HashMap<String, (Arc<AcceptedPolicy>, T)>>,
    statuses: Queue,
}

impl<T: Clone + PartialEq> Reports<T> {
    pub fn new(statuses: &Queue) -> Self {
        Self { by_name: Mutex::default(), statuses: statuses.clone() }
    }

    /// The report on this very generation of the policy, once there is one.
    pub fn on(&self, policy: &AcceptedPolicy) -> Option<T> {
        self.by_name.lock().get(policy.name()).filter(|(about, _)| **about == *policy).map(|(_, report)| report.clone())
    }

    /// Stores a report. The status is queued at once for a generation's first report, and after `delay` for a changed
    /// one.
    pub fn put(&self, policy: &Arc<AcceptedPolicy>, report: T, delay: Duration) {
        let before = self.by_name.lock().insert(policy.name().to_owned(), (policy.clone(), report.clone()));
        match before.filter(|(about, _)| Arc::ptr_eq(about, policy)) {
            None => self.statuses.trigger(policy.key()),
            Some((_, before)) if before != report => self.statuses.trigger_after(policy.key(), delay),
            Some(_) => {}
        }
    }

    pub fn retain(&self, keep: impl Fn(&AcceptedPolicy, &T) -> bool) {
        let dropped = Vec::from_iter(self.by_name.lock().extract_if(|_, (about, report)| !keep(about, report)));
        dropped.into_iter().for_each(|(name, _)| self.statuses.trigger(Key::of_policy(&name)));
    }

    pub fn forget(&self, key: &Key) {
        self.by_name.lock().remove(&key.to_string());
    }
}
