//! What a namespace demands of a pod that is valid already: its Pod Security level, and the amounts for its quotas.
//!
//! Nearly every pod meets these with all of its policies. So the merge first runs without them, and its result is
//! checked once. Only if that fails does it run again, and skip what is in the way.

use std::sync::Arc;

use serde_json::Value;

use super::pod::{MergedPod, ValidationContext};
use super::pod_security::SecurityLevel;
use super::rules::{self, DemandKind, ValidityRule};
use super::{MergeResult, Violations};
use crate::admission::NamespaceFacts;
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
///
/// `written` are the fields that the policies can change. `whole` is the pod before them, with every field.
pub fn meet_demands<'a>(
    facts: NamespaceFacts<'a>,
    written: impl FnOnce() -> FieldSet,
    whole: LazyPod<'_>,
    mut merge: impl FnMut(Demands<'a>) -> MergeResult,
) -> MergeResult {
    let unchecked = merge(Demands::default());
    let demands = Demands::of(facts);
    if demands.is_empty() {
        return unchecked;
    }
    let written = written();
    let is_written = |rule: &&ValidityRule| rule.concerns(written);
    if !breaks_any(&unchecked.pod, facts, demands, rules::demanded(demands).filter(is_written)) {
        return unchecked;
    }
    let checked = merge(demands);
    // The fields of the other rules may not have been parsed, but no policy has changed them.
    let only_level = Demands { quotas: &[], ..demands };
    let is_forbidden = breaks_any(&checked.pod, facts, only_level, rules::demanded(only_level).filter(is_written))
        || demands.level.is_some()
            && breaks_any(whole, facts, only_level, rules::demanded(only_level).filter(|rule| !is_written(rule)));
    match (is_forbidden, demands.quotas) {
        (false, _) => checked,
        // Such a pod is refused whatever is skipped, or else it is exempt from the level.
        (true, []) => unchecked,
        (true, _) => merge(Demands { level: None, ..demands }),
    }
}

fn breaks_any(
    pod: &Value,
    facts: NamespaceFacts<'_>,
    demands: Demands<'_>,
    rules: impl Iterator<Item = &'static ValidityRule>,
) -> bool {
    let mut rules = rules.peekable();
    if rules.peek().is_none() {
        return false;
    }
    let context = ValidationContext { plugins: facts.plugins(), demands, ..ValidationContext::default() };
    let pod = MergedPod::new(pod, &context, &[], &[]);
    rules.any(|rule| {
        let mut is_broken = false;
        (rule.check)(&pod, &mut Violations { reason: rule.reason, report: &mut |_| is_broken = true });
        is_broken
    })
}
