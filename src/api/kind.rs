//! The one table of kinds.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;

use derive_more::Deref;
use parking_lot::Mutex;

use super::API_VERSION;

/// A kind of object. The list is open: [`Kind::served`] makes a value for whatever else a cluster has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deref)]
#[deref(forward)]
pub struct Kind(&'static KindNames);

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct KindNames {
    pub api_version: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    /// The short name that kubectl takes. It may be empty.
    pub short: &'static str,
    pub is_namespaced: bool,
}

const fn names(api_version: &'static str, name: &'static str, plural: &'static str, short: &'static str) -> KindNames {
    KindNames { api_version, name, plural, short, is_namespaced: true }
}

const fn cluster(
    api_version: &'static str,
    name: &'static str,
    plural: &'static str,
    short: &'static str,
) -> KindNames {
    KindNames { is_namespaced: false, ..names(api_version, name, plural, short) }
}

/// Declares a constant for each kind, and the list of them all, so that no kind can be missing from the list.
macro_rules! known_kinds {
    ($($constant:ident = $names:expr;)*) => {
        impl Kind {
            $(pub const $constant: Kind = Kind(&$names);)*
            const KNOWN: &[Kind] = &[$(Kind::$constant),*];
        }
    };
}

known_kinds! {
    POD = names("v1", "Pod", "pods", "po");
    DEPLOYMENT = names("apps/v1", "Deployment", "deployments", "deploy");
    STATEFUL_SET = names("apps/v1", "StatefulSet", "statefulsets", "sts");
    DAEMON_SET = names("apps/v1", "DaemonSet", "daemonsets", "ds");
    REPLICA_SET = names("apps/v1", "ReplicaSet", "replicasets", "rs");
    JOB = names("batch/v1", "Job", "jobs", "job");
    CRON_JOB = names("batch/v1", "CronJob", "cronjobs", "cj");
    ENVIRONMENT = names(API_VERSION, "Environment", "environments", "penv");
    POLICY = cluster(API_VERSION, "PodDefaults", "poddefaults", "pdef");
    TEAM_POLICY = names(API_VERSION, "NamespacedPodDefaults", "namespacedpoddefaults", "npdef");
    CLAIM = names("v1", "PersistentVolumeClaim", "persistentvolumeclaims", "pvc");
    CONFIG_MAP = names("v1", "ConfigMap", "configmaps", "cm");
    QUOTA = names("v1", "ResourceQuota", "resourcequotas", "quota");
    EVENT = names("v1", "Event", "events", "ev");
    LIMIT_RANGE = names("v1", "LimitRange", "limitranges", "limits");
    NAMESPACE = cluster("v1", "Namespace", "namespaces", "ns");
    NODE = cluster("v1", "Node", "nodes", "no");
    POD_TEMPLATE = names("v1", "PodTemplate", "podtemplates", "");
    SECRET = names("v1", "Secret", "secrets", "");
    SERVICE_ACCOUNT = names("v1", "ServiceAccount", "serviceaccounts", "sa");
    SERVICE = names("v1", "Service", "services", "svc");
    LEASE = names("coordination.k8s.io/v1", "Lease", "leases", "");
    ENDPOINT_SLICE = names("discovery.k8s.io/v1", "EndpointSlice", "endpointslices", "");
    RUNTIME_CLASS = cluster("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", "");
    PRIORITY_CLASS = cluster("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", "pc");
    WEBHOOK_CONFIGURATION =
        cluster("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", "");
    INGRESS = names("networking.k8s.io/v1", "Ingress", "ingresses", "ing");
    DISRUPTION_BUDGET = names("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", "pdb");
    AUTOSCALER = names("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers", "hpa");
    DEFINITION = cluster("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", "crd");
    API_SERVICE = cluster("apiregistration.k8s.io/v1", "APIService", "apiservices", "");
    VOLUME = cluster("v1", "PersistentVolume", "persistentvolumes", "pv");
    STORAGE_CLASS = cluster("storage.k8s.io/v1", "StorageClass", "storageclasses", "sc");
}

impl Kind {
    pub const POLICIES: [Kind; 2] = [Kind::POLICY, Kind::TEAM_POLICY];
    pub const WORKLOADS: [Kind; 4] = [Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::JOB];
    /// The kinds that make pods or shape them, in the order in which they are listed.
    pub const NAMEABLE: [Kind; 10] = [
        Kind::POD,
        Kind::DEPLOYMENT,
        Kind::STATEFUL_SET,
        Kind::DAEMON_SET,
        Kind::REPLICA_SET,
        Kind::JOB,
        Kind::CRON_JOB,
        Kind::ENVIRONMENT,
        Kind::POLICY,
        Kind::TEAM_POLICY,
    ];

    /// Every kind of this table.
    pub fn all_known() -> impl Iterator<Item = Kind> {
        Kind::KNOWN.iter().copied()
    }

    /// Finds a kind among [`Kind::all_known`], in any version. An empty API version stands for any group.
    pub fn known(api_version: &str, name: &str) -> Option<Kind> {
        Kind::all_known().find(|kind| kind.is(api_version, name))
    }

    /// The table's own entry, where it has one. Any other kind's names stay in memory, once, until the process ends.
    pub fn served(api_version: &str, name: &str, plural: &str, is_namespaced: bool) -> Self {
        static MADE: Mutex<BTreeMap<(String, bool), Kind>> = Mutex::new(BTreeMap::new());
        let make = || {
            let [api_version, name, plural] = [api_version, name, plural].map(|text| &*text.to_owned().leak());
            Self(Box::leak(Box::new(KindNames { is_namespaced, ..names(api_version, name, plural, "") })))
        };
        let made =
            || *MADE.lock().entry((format!("{api_version} {name} {plural}"), is_namespaced)).or_insert_with(make);
        Kind::known(api_version, name).unwrap_or_else(made)
    }

    pub(super) fn is(self, api_version: &str, name: &str) -> bool {
        self.name == name && (api_version.is_empty() || self.group() == group_of(api_version))
    }

    /// Takes `deploy`, `Deployment`, `deployments`, `deployment.apps` and `deployments.v1.apps`.
    pub fn is_called(self, word: &str, other_names: &[String]) -> bool {
        let lower = word.to_ascii_lowercase();
        let (name, suffix) = lower.split_once('.').unwrap_or((&lower, ""));
        let (group, version) = self.api_version.split_once('/').unwrap_or(("", self.api_version));
        let mut names = [self.name, self.plural, self.short].into_iter().chain(other_names.iter().map(String::as_str));
        !name.is_empty()
            && names.any(|own| own.eq_ignore_ascii_case(name))
            && (suffix.is_empty() || suffix == group || suffix == format!("{version}.{group}"))
    }

    /// Such as `services` or `databases.example.com`, which is also the name of its CRD.
    pub fn resource(self) -> String {
        if self.group().is_empty() { self.plural.to_owned() } else { format!("{}.{}", self.plural, self.group()) }
    }

    /// Finds a kind among [`Kind::NAMEABLE`]. The group must match, so Fission's Environment and Volcano's Job are not
    /// found. A reference that is written by hand may have no API version.
    pub fn of(api_version: &str, name: &str) -> Option<Kind> {
        Kind::NAMEABLE.into_iter().find(|kind| kind.is(api_version, name))
    }

    /// The kind of the policies in that namespace. The namespace is empty for a cluster policy.
    pub fn of_policy(namespace: &str) -> Kind {
        if namespace.is_empty() { Kind::POLICY } else { Kind::TEAM_POLICY }
    }

    pub fn is_policy(self) -> bool {
        Kind::POLICIES.contains(&self)
    }

    pub fn group(self) -> &'static str {
        group_of(self.api_version)
    }

    /// The path of the kind's objects in a namespace; with an empty one, in the whole cluster.
    pub fn path(self, namespace: &str) -> String {
        let root = if self.group().is_empty() { "api" } else { "apis" };
        let scope = if namespace.is_empty() { "" } else { "/namespaces/" };
        format!("/{root}/{}{scope}{namespace}/{}", self.api_version, self.plural)
    }
}

fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

impl Ord for Kind {
    fn cmp(&self, other: &Self) -> Ordering {
        let order = |kind: &Kind| {
            let listed = Kind::NAMEABLE.iter().take_while(|listed| *listed != kind).count();
            (listed, kind.name, kind.api_version, kind.plural, kind.is_namespaced)
        };
        order(self).cmp(&order(other))
    }
}

impl PartialOrd for Kind {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kind_made_at_run_time_has_a_path_and_sorts_last() {
        let certificate = Kind::served("cert-manager.io/v1", "Certificate", "certificates", true);
        assert_eq!(certificate.path("shop"), "/apis/cert-manager.io/v1/namespaces/shop/certificates");
        assert_eq!(Kind::POD.path(""), "/api/v1/pods");
        assert!(Kind::NAMEABLE.is_sorted() && Kind::POLICY < certificate);
    }
}
