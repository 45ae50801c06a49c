//! The one table of kinds.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;

use super::API_VERSION;

/// A value, and no closed list: [`Kind::served`] makes one for whatever else a cluster has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind(&'static KindNames);

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct KindNames {
    pub api_version: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    /// As kubectl has it. Empty for a kind that no command takes.
    pub short: &'static str,
}

const fn names(api_version: &'static str, name: &'static str, plural: &'static str, short: &'static str) -> KindNames {
    KindNames { api_version, name, plural, short }
}

impl Kind {
    pub const POD: Kind = Kind(&names("v1", "Pod", "pods", "po"));
    pub const DEPLOYMENT: Kind = Kind(&names("apps/v1", "Deployment", "deployments", "deploy"));
    pub const STATEFUL_SET: Kind = Kind(&names("apps/v1", "StatefulSet", "statefulsets", "sts"));
    pub const DAEMON_SET: Kind = Kind(&names("apps/v1", "DaemonSet", "daemonsets", "ds"));
    pub const REPLICA_SET: Kind = Kind(&names("apps/v1", "ReplicaSet", "replicasets", "rs"));
    pub const JOB: Kind = Kind(&names("batch/v1", "Job", "jobs", "job"));
    pub const CRON_JOB: Kind = Kind(&names("batch/v1", "CronJob", "cronjobs", "cj"));
    pub const ENVIRONMENT: Kind = Kind(&names(API_VERSION, "Environment", "environments", "penv"));
    pub const POLICY: Kind = Kind(&names(API_VERSION, "PodDefaults", "poddefaults", "pdef"));
    pub const TEAM_POLICY: Kind = Kind(&names(API_VERSION, "NamespacedPodDefaults", "namespacedpoddefaults", "npdef"));
    pub const CLAIM: Kind = Kind(&names("v1", "PersistentVolumeClaim", "persistentvolumeclaims", ""));
    pub const CONFIG_MAP: Kind = Kind(&names("v1", "ConfigMap", "configmaps", ""));
    pub const QUOTA: Kind = Kind(&names("v1", "ResourceQuota", "resourcequotas", ""));
    pub const EVENT: Kind = Kind(&names("v1", "Event", "events", ""));
    pub const LIMIT_RANGE: Kind = Kind(&names("v1", "LimitRange", "limitranges", ""));
    pub const NAMESPACE: Kind = Kind(&names("v1", "Namespace", "namespaces", ""));
    pub const NODE: Kind = Kind(&names("v1", "Node", "nodes", ""));
    pub const POD_TEMPLATE: Kind = Kind(&names("v1", "PodTemplate", "podtemplates", ""));
    pub const SECRET: Kind = Kind(&names("v1", "Secret", "secrets", ""));
    pub const SERVICE: Kind = Kind(&names("v1", "Service", "services", ""));
    pub const LEASE: Kind = Kind(&names("coordination.k8s.io/v1", "Lease", "leases", ""));
    pub const ENDPOINT_SLICE: Kind = Kind(&names("discovery.k8s.io/v1", "EndpointSlice", "endpointslices", ""));
    pub const RUNTIME_CLASS: Kind = Kind(&names("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", ""));
    pub const PRIORITY_CLASS: Kind = Kind(&names("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", ""));
    pub const WEBHOOK_CONFIGURATION: Kind = Kind(&names(
        "admissionregistration.k8s.io/v1",
        "MutatingWebhookConfiguration",
        "mutatingwebhookconfigurations",
        "",
    ));

    pub const POLICIES: [Kind; 2] = [Kind::POLICY, Kind::TEAM_POLICY];
    pub const WORKLOADS: [Kind; 4] = [Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::JOB];
    /// Those that a command can be pointed at, in the order in which they are listed.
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

    /// Its names stay in memory until the process ends.
    pub fn served(api_version: &str, name: &str, plural: &str) -> Self {
        let [api_version, name, plural] = [api_version, name, plural].map(|text| &*text.to_owned().leak());
        Self(Box::leak(Box::new(names(api_version, name, plural, ""))))
    }

    /// Among [`Kind::NAMEABLE`]. The group counts, so Fission's Environment and Volcano's Job are not found; but a
    /// reference that is written by hand may have no API version.
    pub fn of(api_version: &str, name: &str) -> Option<Kind> {
        let has_group = |kind: &Kind| api_version.is_empty() || kind.group() == group_of(api_version);
        Kind::NAMEABLE.into_iter().find(|kind| kind.name == name && has_group(kind))
    }

    /// Of the policies in that namespace, which is empty for the cluster's.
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

impl Deref for Kind {
    type Target = KindNames;

    fn deref(&self) -> &KindNames {
        self.0
    }
}

impl Ord for Kind {
    fn cmp(&self, other: &Self) -> Ordering {
        let order = |kind: &Kind| {
            let listed = Kind::NAMEABLE.iter().take_while(|listed| *listed != kind).count();
            (listed, kind.name, kind.api_version)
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
        let certificate = Kind::served("cert-manager.io/v1", "Certificate", "certificates");
        assert_eq!(certificate.path("shop"), "/apis/cert-manager.io/v1/namespaces/shop/certificates");
        assert_eq!(Kind::POD.path(""), "/api/v1/pods");
        assert!(Kind::NAMEABLE.is_sorted() && Kind::POLICY < certificate);
    }
}
