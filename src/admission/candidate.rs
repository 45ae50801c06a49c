//! What matching needs to know  of a pod.

use std::cell::OnceCell;

use serde_json::Value;

use super::team_work::TooCostly;
use super::{AppliedPolicies, Mismatch};
use crate::api::labels;
use crate::api::selector::HasLabels;
use crate::inventory::{SlimPod, Workload, controller_of, workload_name, workload_of};
use crate::pod::defaults::with_server_defaults;
use crate::pod::text;
use crate::policy::AcceptedPolicy;
use crate::policy::fragment::Subject;
use crate::policy::staging::is_in_share;

pub struct Candidate<'a> {
    pub labels: &'a dyn HasLabels,
    pub record: AppliedPolicies<'a>,
    /// Whether it is still to be created.
    pub is_new: bool,
    pub is_controlled: bool,
    /// What its share of a rollout is drawn by.
    workload: &'a str,
    pin: Option<(&'a str, Pin)>,
    /// Why it gets no team policy, if it gets none.
    too_costly: Option<TooCostly>,
    skip_policies: &'a str,
    is_mirror: bool,
    content: Content<'a>,
}

/// A version of a staged policy, whatever share a pod is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pin {
    New,
    Settled,
    Neither,
}

enum Content<'a> {
    /// The pod, and once that is needed, the same with the API server's defaults.
    Whole(&'a Value, OnceCell<Value>),
    /// What a slim record keeps: the [content rules](AcceptedPolicy::content_rule) that it met when it was read.
    Met(&'a [u64]),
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
            is_controlled: controller_of(pod).is_some(),
            // A pod that exists has a name by now, which it lacked at admission.
            workload: pod["metadata"]["generateName"]
                .as_str()
                .filter(|_| controller_of(pod).is_none())
                .unwrap_or(workload_of(pod)),
            pin: None,
            too_costly: None,
            content: Content::Whole(pod, OnceCell::new()),
        }
    }

    /// A pod that is in a cluster.
    pub fn existing_pod(pod: &'a Value) -> Self {
        Self { is_new: false, ..Self::new_pod(pod) }
    }

    #[must_use]
    pub fn pinned(self, policy: &'a str, pin: Pin) -> Self {
        Self { pin: Some((policy, pin)), ..self }
    }

    #[must_use]
    pub fn without_teams(self, too_costly: Option<TooCostly>) -> Self {
        Self { too_costly, ..self }
    }

    /// The one that the pod gets, if it matches. None outside a new policy's share.
    pub fn version_of<'p>(&self, policy: &'p AcceptedPolicy, namespace: &str) -> Option<&'p AcceptedPolicy> {
        let pin = self.pin.filter(|(name, _)| *name == policy.name()).map(|(_, pin)| pin);
        match (pin, policy.staging()) {
            (Some(Pin::Neither), _) => None,
            (Some(Pin::New), _) | (_, None) => Some(policy),
            (None, Some(staging)) if is_in_share(policy.name(), namespace, self.workload, staging.percent) => {
                Some(policy)
            }
            (_, Some(staging)) => staging.settled.as_ref(),
        }
    }

    /// Why the pod is out of a policy's reach, whatever that selects.
    pub fn exemption(&self, policy: &AcceptedPolicy) -> Option<Mismatch> {
        if self.is_mirror {
            Some(Mismatch::Mirror)
        } else if policy.team().is_some() && self.too_costly.is_some() {
            self.too_costly.map(Mismatch::TooCostly)
        } else if policy.forbids_opting_out() {
            None
        } else if self.labels.label(labels::SKIP) == Some("true") {
            Some(Mismatch::SkipsAll)
        } else {
            self.skip_policies.split(',').any(|name| name.trim() == policy.name()).then_some(Mismatch::SkipsThis)
        }
    }

    /// With the API server's defaults. None for a slim record.
    pub fn whole(&self) -> Option<&Value> {
        let Content::Whole(pod, received) = &self.content else { return None };
        Some(received.get_or_init(|| with_server_defaults(pod)))
    }

    /// Whether the policy's `match` and `exclude` let the pod in, as its author sent it.
    pub fn fits(&self, policy: &AcceptedPolicy, namespace: &str) -> bool {
        if policy.content_rule().is_none() {
            return true;
        }
        let recorded =
            self.record.fitted(policy).filter(|fitted| *fitted || !(self.is_new && policy.forbids_opting_out()));
        recorded.unwrap_or_else(|| self.fits_as_it_stands(policy, namespace))
    }

    pub fn fits_as_it_stands(&self, policy: &AcceptedPolicy, namespace: &str) -> bool {
        if let Content::Met(rules) = self.content {
            return policy.content_rule().is_none_or(|rule| rules.contains(&rule));
        }
        let (pod, spec) = (Subject::new(self.whole().unwrap_or(&Value::Null), namespace), policy.rules());
        let fits_one = |fragments: &Vec<Value>| fragments.iter().any(|fragment| pod.fits(fragment));
        spec.r#match.as_ref().is_none_or(fits_one) && !fits_one(&spec.exclude)
    }

    /// Why it does not [fit](Self::fits).
    pub fn misfit(&self, policy: &AcceptedPolicy, namespace: &str) -> Mismatch {
        let (pod, spec) = (Subject::new(self.whole().unwrap_or(&Value::Null), namespace), policy.rules());
        let paths = spec.r#match.as_ref().and_then(|all| all.iter().map(|fragment| pod.misfit(fragment)).collect());
        let excluded = || spec.exclude.iter().position(|fragment| pod.fits(fragment)).map(Mismatch::Excluded);
        paths.map(Mismatch::Match).or_else(excluded).unwrap_or(Mismatch::PassedOver)
    }
}

impl<'a> From<&'a SlimPod> for Candidate<'a> {
    fn from(pod: &'a SlimPod) -> Self {
        Self {
            labels: &pod.labels,
            record: AppliedPolicies::new(pod.applied.as_deref().unwrap_or_default()),
            is_new: false,
            skip_policies: pod.skip_policies(),
            is_mirror: pod.mirror,
            is_controlled: pod.meta.owner.is_some(),
            workload: pod.workload(),
            pin: None,
            too_costly: None,
            content: Content::Met(&pod.content_rules),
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
            is_controlled: true,
            workload: workload_name(workload.kind().name, &workload.meta.name, None),
            pin: None,
            too_costly: None,
            content: Content::Met(&workload.content_rules),
        }
    }
}
