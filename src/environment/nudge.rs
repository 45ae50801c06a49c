//! Finds the pending pods that the scheduler has forgotten.
//!
//! When a pod with required anti-affinity goes, the scheduler does not try again the pods that it had repelled, unless
//! they have such a rule themselves. They wait for its five-minute flush. A replacement is scheduled at once.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::inventory::SlimPod;

/// The scheduler's words for a node that another pod's rule keeps this pod from.
const REPELLED: &str = "existing pods anti-affinity";

/// Follows one Deployment's pods, so that a pod is replaced once for each blocker that goes, and never in a loop.
#[derive(Debug, Default)]
pub struct Nudges {
    blockers: BTreeSet<Box<str>>,
    /// Whether the pending pods have been tried since the last blocker went. False at first, since a blocker may have
    /// gone while no operator ran.
    is_caught_up: bool,
}

impl Nudges {
    /// The pods to replace now. They are due until [`Nudges::done`] is called.
    pub fn due<'a>(&mut self, pods: &'a [Arc<SlimPod>]) -> Vec<&'a SlimPod> {
        let unfinished = || pods.iter().map(Arc::as_ref).filter(|pod| !pod.is_finished());
        let blockers = unfinished().filter(|pod| pod.scheduled && !pod.anti_affinity().is_empty());
        let blockers: BTreeSet<_> = blockers.map(|pod| pod.meta.uid.clone()).collect();
        let pending = || unfinished().filter(|pod| !pod.scheduled && !pod.meta.deleting);

        self.is_caught_up = pending().next().is_none() || self.is_caught_up && self.blockers.is_subset(&blockers);
        self.blockers = blockers;
        let repelled = |pod: &&SlimPod| pod.unscheduled.as_ref().is_some_and(|why| why.message.contains(REPELLED));
        if self.is_caught_up { Vec::new() } else { pending().filter(repelled).collect() }
    }

    pub fn done(&mut self) {
        self.is_caught_up = true;
    }
}
