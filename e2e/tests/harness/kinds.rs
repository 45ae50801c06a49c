//! Where each kind lives in the API.

use anyhow::{Context, Result};

pub struct Kind {
    api_version: &'static str,
    plural: String,
    pub namespaced: bool,
}

const NAMESPACED: &[(&str, &[&str])] = &[
    ("v1", &["ConfigMap", "Event", "LimitRange", "PersistentVolumeClaim", "Pod", "PodTemplate", "ResourceQuota"]),
    ("v1", &["Secret", "Service", "ServiceAccount"]),
    ("apps/v1", &["ControllerRevision", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"]),
    ("autoscaling/v2", &["HorizontalPodAutoscaler"]),
    ("batch/v1", &["CronJob", "Job"]),
    ("coordination.k8s.io/v1", &["Lease"]),
    ("discovery.k8s.io/v1", &["EndpointSlice"]),
    ("e2e.example.com/v1", &["Database", "Queue", "Site"]),
    ("networking.k8s.io/v1", &["NetworkPolicy"]),
    ("podtailor.dev/v1alpha1", &["Environment", "NamespacedPodDefaults"]),
    ("policy/v1", &["PodDisruptionBudget"]),
    ("rbac.authorization.k8s.io/v1", &["Role", "RoleBinding"]),
];

const CLUSTER_SCOPED: &[(&str, &[&str])] = &[
    ("v1", &["Namespace", "Node", "PersistentVolume"]),
    ("admissionregistration.k8s.io/v1", &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"]),
    ("admissionregistration.k8s.io/v1", &["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"]),
    ("apiextensions.k8s.io/v1", &["CustomResourceDefinition"]),
    ("node.k8s.io/v1", &["RuntimeClass"]),
    ("podtailor.dev/v1alpha1", &["PodDefaults"]),
    ("rbac.authorization.k8s.io/v1", &["ClusterRole", "ClusterRoleBinding"]),
    ("scheduling.k8s.io/v1", &["PriorityClass"]),
    ("storage.k8s.io/v1", &["StorageClass"]),
];

impl Kind {
    pub fn named(name: &str) -> Result<Self> {
        let find = |table: &[(&'static str, &[&str])], namespaced| {
            let (api_version, _) = table.iter().find(|(_, kinds)| kinds.contains(&name))?;
            Some(Self { api_version, plural: plural(name), namespaced })
        };
        find(NAMESPACED, true)
            .or_else(|| find(CLUSTER_SCOPED, false))
            .with_context(|| format!("the kind {name:?} is not in {}", file!()))
    }

    pub fn api_version(&self) -> &'static str {
        self.api_version
    }

    /// The collection's path. An empty namespace is every namespace.
    pub fn path(&self, namespace: &str) -> String {
        let root = if self.api_version == "v1" { "api" } else { "apis" };
        let scope =
            if self.namespaced && !namespace.is_empty() { format!("/namespaces/{namespace}") } else { "".into() };
        format!("/{root}/{}{scope}/{}", self.api_version, self.plural)
    }
}

fn plural(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None if kind.ends_with("ss") => format!("{kind}es"),
        None if kind.ends_with('s') => kind,
        None => format!("{kind}s"),
    }
}
