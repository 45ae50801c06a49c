//! Which pods a ResourceQuota counts, and which amounts it requires of their containers. It mirrors `podEvaluator` in
//! Kubernetes' `pkg/quota/v1/evaluator/core/pods.go`.

use serde_json::Value;

use super::{Identity, PodPath, is_unset, items, name_of, text};

/// The keys of `spec.hard` under which a container without that amount is refused. No other resource has this effect.
const REQUIRING: [(&[&str], RequiredAmount); 4] = [
    (&["cpu", "requests.cpu"], RequiredAmount { side: "requests", resource: "cpu" }),
    (&["memory", "requests.memory"], RequiredAmount { side: "requests", resource: "memory" }),
    (&["limits.cpu"], RequiredAmount { side: "limits", resource: "cpu" }),
    (&["limits.memory"], RequiredAmount { side: "limits", resource: "memory" }),
];

/// A quota without its figures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceQuota {
    pub name: String,
    pub required: Vec<RequiredAmount>,
    /// It counts the pods that are in all of these.
    pub scopes: Vec<QuotaScope>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RequiredAmount {
    /// `requests` or `limits`.
    pub side: &'static str,
    pub resource: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum QuotaScope {
    Terminating,
    NotTerminating,
    BestEffort,
    NotBestEffort,
    /// A pod with no class has the empty name.
    PriorityClassIn(Vec<String>),
    PriorityClassNotIn(Vec<String>),
    CrossNamespacePodAffinity,
    /// A scope for another kind of object, or of a newer Kubernetes. No pod is in it.
    Other,
}

/// A pod as scopes see it, once the API server has filled it in.
pub struct ScopedPod<'a> {
    pub spec: &'a Value,
    pub priority_class: &'a str,
    pub is_best_effort: bool,
}

impl ResourceQuota {
    pub fn read(object: &Value) -> Self {
        let spec = &object["spec"];
        let required = REQUIRING.iter().filter(|(keys, _)| keys.iter().any(|key| !spec["hard"][key].is_null()));
        let named = items(&spec["scopes"]).iter().map(|scope| QuotaScope::read(text(scope), &Value::Null));
        let rules = items(&spec["scopeSelector"]["matchExpressions"]).iter();
        Self {
            name: name_of(&object["metadata"]).to_owned(),
            required: required.map(|(_, amount)| *amount).collect(),
            scopes: named.chain(rules.map(|rule| QuotaScope::read(text(&rule["scopeName"]), rule))).collect(),
        }
    }

    /// None for a quota that requires no amount, which admission can ignore.
    pub fn read_for_admission(object: &Value) -> Option<Self> {
        Some(Self::read(object)).filter(|quota| !quota.required.is_empty())
    }

    pub fn covers(&self, pod: &ScopedPod<'_>) -> bool {
        self.scopes.iter().all(|scope| scope.holds(pod))
    }
}

impl QuotaScope {
    /// `rule` is the entry of a `scopeSelector`, and null for one of `scopes`.
    fn read(name: &str, rule: &Value) -> Self {
        let classes = || items(&rule["values"]).iter().map(|class| text(class).to_owned()).collect();
        match (name, text(&rule["operator"])) {
            ("Terminating", _) => Self::Terminating,
            ("NotTerminating", _) => Self::NotTerminating,
            ("BestEffort", _) => Self::BestEffort,
            ("NotBestEffort", _) => Self::NotBestEffort,
            ("PriorityClass", "In") => Self::PriorityClassIn(classes()),
            ("PriorityClass", "NotIn") => Self::PriorityClassNotIn(classes()),
            ("PriorityClass", "DoesNotExist") => Self::PriorityClassIn(vec![String::new()]),
            ("PriorityClass", _) => Self::PriorityClassNotIn(vec![String::new()]),
            ("CrossNamespacePodAffinity", _) => Self::CrossNamespacePodAffinity,
            _ => Self::Other,
        }
    }

    fn holds(&self, pod: &ScopedPod<'_>) -> bool {
        match self {
            Self::Terminating => !pod.spec["activeDeadlineSeconds"].is_null(),
            Self::NotTerminating => pod.spec["activeDeadlineSeconds"].is_null(),
            Self::BestEffort => pod.is_best_effort,
            Self::NotBestEffort => !pod.is_best_effort,
            Self::PriorityClassIn(classes) => classes.iter().any(|class| class == pod.priority_class),
            Self::PriorityClassNotIn(classes) => classes.iter().all(|class| class != pod.priority_class),
            Self::CrossNamespacePodAffinity => !cross_namespace_terms(pod.spec).is_empty(),
            Self::Other => false,
        }
    }
}

/// The pod's affinity and anti-affinity terms that name namespaces.
pub fn cross_namespace_terms(spec: &Value) -> Vec<PodPath> {
    let mut paths = Vec::new();
    for kind in ["podAffinity", "podAntiAffinity"] {
        for list in
            ["requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"]
        {
            for entry in items(&spec["affinity"][kind][list]) {
                let term = entry.get("podAffinityTerm").unwrap_or(entry);
                if !is_unset(&term["namespaces"]) || !term["namespaceSelector"].is_null() {
                    paths.push(PodPath::spec("affinity").field(kind).field(list).key(&Identity::WholeEntry.key(entry)));
                }
            }
        }
    }
    paths
}
