//! What matching needs to know of a pod.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashSet;

use serde_json::Value;

use super::Mismatch;
use super::team_work::TooCostly;
use crate::api::labels;
use crate::api::selector::HasLabels;
use crate::api::tailoring::Variable;
use crate::inventory::record::{AppliedPolicies, Mark};
use crate::inventory::{AccountLookup, Namespace, SlimPod, Workload, controller_of, workload_name, workload_of};
use crate::merge::{Note, Step};
use crate::pod::defaults::with_server_defaults;
use crate::pod::{LazyPod, PodPath, text};
use crate::policy::AcceptedPolicy;
use crate::policy::fragment::PodToMatch;
use crate::policy::variables::{Sources, conditions};

pub struct Candidate<'a> {
    pub labels: &'a dyn HasLabels,
    pub record: AppliedPolicies<'a>,
    /// Whether it is still to be created.
    pub is_new: bool,
    pub is_controlled: bool,
    pub(super) accounts: AccountLookup<'a>,
    /// What its share of a rollout is drawn by.
    workload: &'a str,
    pin: Option<(&'a str, Pin)>,
    restrictions: Option<&'a Restrictions>,
    skip_policies: &'a str,
    is_mirror: bool,
    content: CandidateContent<'a>,
}

/// What an attempt to tailor the pod has shown, and what changes the policies that it gets.
#[derive(Default)]
pub struct Restrictions {
    /// Why it gets none of its namespace's own policies.
    pub too_costly: Option<TooCostly>,
    /// The notes on the labels that policies could not give it. No other policy may match on those.
    pub skipped_labels: Vec<Note>,
}

impl Restrictions {
    /// None if the notes tell of no further skipped label.
    pub fn with_skipped_labels(&self, notes: &[Note]) -> Option<Self> {
        let is_on_a_label =
            |note: &&Note| note.skip().is_some() && note.step != Step::Remove && note.path.is_within("metadata.labels");
        let known = HashSet::<_>::from_iter(self.skipped_labels.iter().map(Note::part));
        let new =
            Vec::from_iter(notes.iter().filter(is_on_a_label).filter(|note| !known.contains(&note.part())).cloned());
        (!new.is_empty()).then(|| Self { skipped_labels: [&self.skipped_labels[..], &new].concat(), ..*self })
    }
}

/// A version of a staged policy, whatever share a pod is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pin {
    New,
    Settled,
    Neither,
}

enum CandidateContent<'a> {
    /// The pod, and once that is needed, the same with the API server's defaults.
    Whole(&'a Value, OnceCell<Value>),
    /// Gives the pod with those defaults, which the merge's variables read too.
    Shared(LazyPod<'a>),
    /// What a slim record keeps: the [content rules](AcceptedPolicy::content_rule) that it met when it was read,
    /// and the marks of their conditions.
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
            workload: match pod["metadata"]["generateName"].as_str() {
                Some(prefix) if controller_of(pod).is_none() => prefix,
                _ => workload_of(pod),
            },
            pin: None,
            accounts: &|_| None,
            restrictions: None,
            content: CandidateContent::Whole(pod, OnceCell::new()),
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
    pub fn restricted(self, restrictions: &'a Restrictions) -> Self {
        Self { restrictions: Some(restrictions), ..self }
    }

    #[must_use]
    pub fn with_accounts(self, accounts: AccountLookup<'a>) -> Self {
        Self { accounts, ..self }
    }

    /// For a candidate that was made of a pod's metadata alone. `defaulted` gives the pod with the API server's defaults.
    #[must_use]
    pub fn with_content(self, defaulted: LazyPod<'a>) -> Self {
        Self { content: CandidateContent::Shared(defaulted), ..self }
    }

    /// Why the pod goes without a team policy, or went without it when it was created.
    pub fn why_too_costly(&self, policy: &AcceptedPolicy) -> Option<TooCostly> {
        policy.team()?;
        let was_too_costly = !self.is_new && self.record.mark(policy) == Some(Mark::TooCostly);
        self.restrictions.and_then(|it| it.too_costly).or(was_too_costly.then_some(TooCostly::AsRecorded))
    }

    pub fn is_label_skipped(&self, policy: &AcceptedPolicy, step: Step, key: &str) -> bool {
        let mut skipped = self.restrictions.iter().flat_map(|restrictions| &restrictions.skipped_labels);
        skipped.any(|note| note.step == step && *note.source == *policy.name() && note.path == PodPath::label(key))
    }

    /// The one that the pod gets, if it matches. None outside a new policy's share.
    pub fn version_of<'p>(&self, policy: &'p AcceptedPolicy, namespace: &Namespace) -> Option<&'p AcceptedPolicy> {
        let pin = self.pin.filter(|(name, _)| *name == policy.name()).map(|(_, pin)| pin);
        match (pin, policy.staging()) {
            (Some(Pin::Neither), _) => None,
            (Some(Pin::New), _) | (_, None) => Some(policy),
            (None, Some(staging)) if staging.gives_edit(policy, namespace, self.workload, self.labels) => Some(policy),
            (_, Some(staging)) => staging.settled.as_ref(),
        }
    }

    /// Why the pod is out of a policy's reach, whatever that selects.
    pub fn exemption(&self, policy: &AcceptedPolicy) -> Option<Mismatch> {
        if self.is_mirror {
            Some(Mismatch::Mirror)
        } else if let Some(why) = self.why_too_costly(policy) {
            Some(Mismatch::TooCostly(why))
        } else if policy.forbids_opting_out() {
            None
        } else if self.labels.label(labels::SKIP) == Some("true") {
            Some(Mismatch::SkipsAll)
        } else {
            self.skip_policies.split(',').any(|name| name.trim() == policy.name()).then_some(Mismatch::SkipsThis)
        }
    }

    /// The fields that fragments and variables can read, with the API server's defaults. None for a slim record.
    pub fn with_defaults(&self) -> Option<&Value> {
        match &self.content {
            CandidateContent::Whole(pod, defaulted) => {
                Some(defaulted.get_or_init(|| with_server_defaults((*pod).clone())))
            }
            CandidateContent::Shared(defaulted) => Some(&***defaulted),
            CandidateContent::Met(_) => None,
        }
    }

    /// Whether the policy's `match`, `exclude` and conditions let the pod in, as its author sent it.
    pub fn fits(&self, policy: &AcceptedPolicy, namespace: &Namespace) -> bool {
        if policy.content_rule().is_none() {
            return true;
        }
        // A namespace can come to fit a condition after it has ruled a pod out.
        let may_fit_by_now =
            || !self.is_new && policy.reads_namespace_metadata() && policy.conditions().next().is_some();
        let recorded = self
            .record
            .fitted(policy)
            .filter(|fitted| *fitted || !(self.is_new && policy.forbids_opting_out() || may_fit_by_now()));
        recorded.unwrap_or_else(|| {
            self.fits_fragments(policy, &namespace.name) && self.unmet_condition(policy, namespace).is_none()
        })
    }

    fn unmet_condition<'p>(&self, policy: &'p AcceptedPolicy, namespace: &Namespace) -> Option<&'p Variable> {
        let rule = policy.content_rule()?;
        policy.conditions().find(|condition| match self.content {
            CandidateContent::Met(marks) => !conditions::holds_by_marks(rule, condition, namespace, marks),
            _ => !conditions::holds(condition, self.sources(namespace)),
        })
    }

    fn sources<'s>(&'s self, namespace: &'s Namespace) -> Sources<'s> {
        Sources::new(namespace, self.with_defaults()).with_accounts(self.accounts)
    }

    /// What a slim record keeps of the policy's content rule: nothing if the fragments rule the pod out.
    pub(super) fn marks_for(&self, policy: &AcceptedPolicy, namespace: &Namespace) -> Vec<u64> {
        let Some(rule) = policy.content_rule().filter(|_| self.fits_fragments(policy, &namespace.name)) else {
            return Vec::new();
        };
        let marks =
            policy.conditions().filter_map(|condition| conditions::mark(rule, condition, self.sources(namespace)));
        marks.chain([rule]).collect()
    }

    fn fits_fragments(&self, policy: &AcceptedPolicy, namespace: &str) -> bool {
        if let CandidateContent::Met(rules) = self.content {
            return policy.content_rule().is_none_or(|rule| rules.contains(&rule));
        }
        let pod = PodToMatch::new(self.with_defaults().unwrap_or(&Value::Null), namespace);
        let spec = policy.rules();
        let fits_one = |fragments: &Vec<Value>| fragments.iter().any(|fragment| pod.fits(fragment));
        spec.r#match.as_ref().is_none_or(fits_one) && !fits_one(&spec.exclude)
    }

    /// Why it does not [fit](Self::fits).
    pub fn misfit(&self, policy: &AcceptedPolicy, namespace: &Namespace) -> Mismatch {
        let pod = PodToMatch::new(self.with_defaults().unwrap_or(&Value::Null), &namespace.name);
        let spec = policy.rules();
        let misfits = spec.r#match.as_ref().and_then(|all| all.iter().map(|fragment| pod.misfit(fragment)).collect());
        let excluded = || spec.exclude.iter().position(|fragment| pod.fits(fragment)).map(Mismatch::Excluded);
        let unmet = || {
            let condition = self.unmet_condition(policy, namespace)?;
            Some(Mismatch::Condition(
                condition.clone(),
                self.sources(namespace).value_of(condition).map(Cow::into_owned),
            ))
        };
        misfits.map(Mismatch::Match).or_else(excluded).or_else(unmet).unwrap_or(Mismatch::PassedOver)
    }
}

impl<'a> From<&'a SlimPod> for Candidate<'a> {
    fn from(pod: &'a SlimPod) -> Self {
        Self {
            labels: &pod.labels,
            record: pod.record(),
            is_new: false,
            skip_policies: pod.skip_policies(),
            is_mirror: pod.mirror,
            is_controlled: pod.meta.owner.is_some(),
            workload: pod.workload(),
            pin: None,
            accounts: &|_| None,
            restrictions: None,
            content: CandidateContent::Met(&pod.content_rules),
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
            accounts: &|_| None,
            restrictions: None,
            content: CandidateContent::Met(&workload.content_rules),
        }
    }
}
