//! The cause of each of a workload's pods, where a verdict gives only the workload's first.

use super::view::WorkloadView;
use super::{Cause, cause};
use crate::inventory::{Evidence, SlimPod, Timestamp, Workload};

pub struct PodCauses<'a>(WorkloadView<'a>);

impl<'a> PodCauses<'a> {
    pub fn new(workload: &'a Workload, evidence: &'a Evidence, now: Timestamp) -> Self {
        Self(WorkloadView::new(workload, evidence, now))
    }

    /// What holds up a pod of any of the workload's templates.
    pub fn of(&self, pod: &SlimPod) -> Option<Cause> {
        cause::search_pod(&self.0, pod).map(|(cause, _)| cause)
    }

    pub fn has_older_template(&self, pod: &SlimPod) -> bool {
        self.0.old_pod(&pod.meta.name).is_some()
    }
}
