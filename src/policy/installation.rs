//! Which namespaces a policy reaches, given where podtailor is installed and what it leaves alone.

use serde_json::Value;

use super::variables::conditions;
use super::{AcceptedPolicy, fragment, teams};
use crate::api::poddefaults::SYSTEM_NAMESPACES;
use crate::api::selector::Requirement;
use crate::inventory::{Lease, Namespace};
use crate::merge::glob;

/// Why a policy does not reach a namespace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OutOfScope {
    /// It is the system's, the operator's, or one in the chart's `excludeNamespaces`.
    ExcludedNamespace,
    NotInNamespaces,
    NamespaceSelector(Requirement),
}

/// What the operator's own settings add to every policy's scope.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installation {
    /// The operator's.
    pub namespace: String,
    pub exclude_namespaces: Vec<String>,
    pub has_team_policies: bool,
}

impl Default for Installation {
    fn default() -> Self {
        Self { namespace: "podtailor-system".into(), exclude_namespaces: Vec::new(), has_team_policies: true }
    }
}

impl Installation {
    /// As the operator's Lease gives it. Of several, the one that was renewed last counts.
    pub fn among(leases: impl Iterator<Item = Lease>) -> Self {
        let of =
            |Lease { namespace, exclude_namespaces, .. }| Self { namespace, exclude_namespaces, ..Self::default() };
        leases.max_by_key(|lease| lease.renewed).map(of).unwrap_or_default()
    }

    /// The namespaces that no policy reaches.
    pub fn out_of_reach(&self) -> impl Iterator<Item = &str> {
        let configured = [&self.namespace].into_iter().chain(&self.exclude_namespaces).map(String::as_str);
        configured.chain(SYSTEM_NAMESPACES)
    }

    /// False for a team policy whose status was written under other settings.
    pub fn allows(&self, policy: &AcceptedPolicy) -> bool {
        policy.team().is_none_or(|team| teams::out_of_reach(self, team).is_none())
    }

    /// Why the policy does not reach the namespace.
    pub fn out_of_scope(&self, policy: &AcceptedPolicy, namespace: &Namespace) -> Option<OutOfScope> {
        let settings = policy.settings();
        if self.out_of_reach().any(|name| name == namespace.name) {
            Some(OutOfScope::ExcludedNamespace)
        } else if policy.namespaces().is_some_and(|names| names.iter().all(|name| *name != namespace.name)) {
            Some(OutOfScope::NotInNamespaces)
        } else {
            let selector = settings.namespace_selector.as_ref().filter(|selector| !selector.matches(namespace))?;
            selector.first_failing(namespace).map(OutOfScope::NamespaceSelector)
        }
    }

    /// By either version, while it is staged.
    pub fn reaches(&self, policy: &AcceptedPolicy, namespace: &Namespace) -> bool {
        policy.versions().any(|version| self.out_of_scope(version, namespace).is_none())
    }

    /// Whether the namespace gets the policy's PodTemplate.
    pub fn publishes(&self, policy: &AcceptedPolicy, namespace: &Namespace) -> bool {
        policy.settings().pod_template.enabled
            && self.reaches(policy, namespace)
            && !policy.rules().only_edits
            && !rules_out_every_pod(policy, namespace)
            && policy.conditions().all(|it| conditions::holds_for_namespace(it, namespace) != Some(false))
    }

    /// Whether the namespace gets this version's copies.
    pub fn copies_to(&self, version: &AcceptedPolicy, namespace: &Namespace) -> bool {
        self.out_of_scope(version, namespace).is_none() && !rules_out_every_pod(version, namespace)
    }

    /// Whether any pod in the namespace can get this version, from the webhook or through a PodTemplate.
    pub fn can_give(&self, version: &AcceptedPolicy, namespace: &Namespace) -> bool {
        let settings = version.settings();
        (settings.webhook.enabled || settings.pod_template.enabled) && self.copies_to(version, namespace)
    }
}

/// Whether `match`, `exclude` or a condition keeps out every pod of the namespace.
fn rules_out_every_pod(policy: &AcceptedPolicy, namespace: &Namespace) -> bool {
    let rules = policy.rules();
    let fits = |pattern: &str| glob::fits(pattern, &namespace.name);
    let is_for_others =
        |fragment: &Value| fragment["metadata"]["namespace"].as_str().is_some_and(|pattern| !fits(pattern));
    rules.r#match.as_ref().is_some_and(|all| all.iter().all(is_for_others))
        || rules.exclude.iter().any(|fragment| fragment::only_namespace(fragment).is_some_and(fits))
        || policy.conditions().any(|condition| conditions::rules_out(condition, namespace))
}
