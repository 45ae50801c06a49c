//! What a namespace demands of a pod that is valid already: its Pod Security level, and the amounts for its quotas.
//!
//! Nearly every pod meets these with all of its policies. So the merge first runs without them, and its result is
//! checked once. Only if that fails does it run again, and skip what is in the way.

use std::sync::Arc;

use serde_json::Value;

use super::pod::{MergedPod, ValidationContext};
use super::pod_security::SecurityLevel;
use super::rules::{self, DemandKind, ValidityRule};
use super::{MergeResult, Violation, Violations};
use crate::admission::NamespaceFacts;
use crate::merge::SkipReason;
use crate::pod::{FieldSet, LazyPod, ResourceQuota};

/// The newest Kubernetes whose rules are known here. A namespace's `latest` means the API server's own version.
const NEWEST_MINOR: u32 = 37;

/// The default demands nothing.
#[derive(Clone, Copy, Default)]
pub struct Demands<'a> {
    pub(super) level: Option<SecurityLevel>,
    pub(super) quotas: &'a [Arc<ResourceQuota>],
    pub(super) default_priority_class: Option<&'a str>,
    pub(super) kubernetes_minor: u32,
}

impl<'a> Demands<'a> {
    pub fn of(facts: NamespaceFacts<'a>) -> Self {
        let kubernetes_minor = facts.kubernetes_minor.unwrap_or(NEWEST_MINOR);
        Self {
            level: SecurityLevel::of(facts.namespace, kubernetes_minor),
            quotas: facts.quotas,
            default_priority_class: facts.default_priority_class,
            kubernetes_minor,
        }
    }

    /// The reason for which a namespace with these demands refuses a container.
    pub fn refusal(self) -> Option<SkipReason> {
        self.level.map(|_| SkipReason::PodSecurity).or((!self.quotas.is_empty()).then_some(SkipReason::Quota))
    }

    pub(super) fn is_empty(self) -> bool {
        self.level.is_none() && self.quotas.is_empty()
    }

    pub(super) fn include(self, demand: DemandKind) -> bool {
        match demand {
            DemandKind::Level => self.level.is_some(),
            DemandKind::Quota => self.quotas.iter().any(|quota| quota.scopes.is_empty()),
            DemandKind::ScopedQuota => self.quotas.iter().any(|quota| !quota.scopes.is_empty()),
        }
    }
}

/// Gives what `merge` makes of a pod, under as many of the namespace's demands as it takes for the pod to be admitted.
/// If a mandatory policy gets the pod refused all the same, it also gives the namespace's objection.
///
/// `written` are the fields that the policies can change. `whole` is the pod before them, with every field.
pub fn meet_demands<'a>(
    facts: NamespaceFacts<'a>,
    written: impl FnOnce() -> FieldSet,
    whole: LazyPod<'_>,
    mut merge: impl FnMut(Demands<'a>) -> MergeResult,
) -> (MergeResult, Option<String>) {
    let unchecked = merge(Demands::default());
    let demands = Demands::of(facts);
    if demands.is_empty() {
        return (unchecked, None);
    }
    let written = written();
    let is_written = |rule: &ValidityRule| rule.concerns(written);
    if objection(&unchecked.pod, facts, demands, is_written).is_none() {
        return (unchecked, None);
    }
    let checked = merge(demands);
    // The fields of the other rules may not have been parsed, but no policy has changed them.
    let only_level = Demands { quotas: &[], ..demands };
    let is_forbidden = objection(&checked.pod, facts, only_level, is_written).is_some()
        || demands.level.is_some() && objection(whole, facts, only_level, |rule| !is_written(rule)).is_some();
    let merged = match (is_forbidden, demands.quotas) {
        (false, _) => checked,
        // Such a pod is refused whatever is skipped, or else it is exempt from the level.
        (true, []) => unchecked,
        (true, _) => merge(Demands { level: None, ..demands }),
    };
    let refusal = objection(&merged.pod, facts, demands, is_written);
    let is_the_policies_doing = refusal.is_some() && objection(whole, facts, demands, |_| true).is_none();
    (merged, if is_the_policies_doing { refusal } else { None })
}

/// What the namespace's Pod Security level has against a whole pod.
pub fn objection_of_level(pod: &Value, facts: NamespaceFacts<'_>) -> Option<String> {
    objection(pod, facts, Demands { quotas: &[], ..Demands::of(facts) }, |_| true)
}

/// The first thing that the namespace has against the pod, by those of its rules that `count`.
fn objection(
    pod: &Value,
    facts: NamespaceFacts,
    demands: Demands,
    count: impl Fn(&ValidityRule) -> bool,
) -> Option<String> {
    let mut rules = rules::demanded(demands).filter(|rule| count(rule)).peekable();
    rules.peek()?;
    let context = ValidationContext { plugins: facts.plugins(), demands, ..ValidationContext::default() };
    let pod = MergedPod::new(pod, &context, &[], &[]);
    rules.find_map(|rule| {
        let mut first = None;
        let report = &mut |found: Violation| _ = first.get_or_insert(found.message);
        (rule.check)(&pod, &mut Violations { reason: rule.reason, report });
        first
    })
}
