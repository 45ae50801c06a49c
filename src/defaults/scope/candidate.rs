//! What matching needs to know  of a pod.

use serde_json::Value;

use super::Mismatch;
use crate::api::labels;
use crate::api::selector::Labels;
use crate::defaults::AppliedPolicies;
use crate::inventory::{Pod, Workload};
use crate::merge::text;

pub struct Candidate<'a> {
    pub(super) labels: &'a dyn Labels,
    pub(super) record: AppliedPolicies<'a>,
    /// Whether it is still to be created.
    pub(super) is_new: bool,
    skip_policies: &'a str,
    is_mirror: bool,
}

impl<'a> Candidate<'a> {
    /// A pod that is being created, or a pod template: `{metadata, spec}`.
    pub fn new_pod(pod: &'a Value) -> Self {
        let annotations = &pod["metadata"]["annotations"];
        Self {
            labels: &pod["metadata"]["labels"],
            record: AppliedPolicies::of(pod),
            is_new: true,
            skip_policies: text(&annotations[labels::SKIP_POLICIES]),
            is_mirror: !annotations[labels::MIRROR_POD].is_null(),
        }
    }

    /// A pod that is in a cluster.
    pub fn existing_pod(pod: &'a Value) -> Self {
        Self { is_new: false, ..Self::new_pod(pod) }
    }

    /// Why the pod is out of a policy's reach, whatever that selects.
    pub(super) fn exemption(&self, policy: &str) -> Option<Mismatch> {
        if self.is_mirror {
            Some(Mismatch::Mirror)
        } else if self.labels.label(labels::SKIP) == Some("true") {
            Some(Mismatch::SkipsAll)
        } else {
            self.skip_policies.split(',').any(|name| name.trim() == policy).then_some(Mismatch::SkipsThis)
        }
    }
}

impl<'a> From<&'a Pod> for Candidate<'a> {
    fn from(pod: &'a Pod) -> Self {
        Self {
            labels: &pod.labels,
            record: AppliedPolicies::new(pod.applied.as_deref().unwrap_or_default()),
            is_new: false,
            skip_policies: pod.skip_policies.as_deref().unwrap_or_default(),
            is_mirror: pod.mirror,
        }
    }
}

/// The next pod that it makes.
impl<'a> From<&'a Workload> for Candidate<'a> {
    fn from(workload: &'a Workload) -> Self {
        Self {
            labels: &workload.pod_labels,
            record: AppliedPolicies::default(),
            is_new: true,
            skip_policies: workload.skip_policies.as_deref().unwrap_or_default(),
            is_mirror: false,
        }
    }
}
