//! Well-known labels and annotations.

/// Every label and annotation of podtailor's own starts with this.
pub const PREFIX: &str = "podtailor.dev/";

/// Label on every owned object, with the value [`MANAGER`].
pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
/// Also the field manager for server-side apply.
pub const MANAGER: &str = "podtailor";

/// The label selector of all that podtailor makes.
pub const OURS: &str = "app.kubernetes.io/managed-by=podtailor";

/// Pod label: `"true"` opts out of every policy.
pub const SKIP: &str = "podtailor.dev/skip";
/// Pod annotation: the policies to opt out of, separated by commas.
pub const SKIP_POLICIES: &str = "podtailor.dev/skip-policies";
/// Pod annotation: the policies that the pod was given, and its containers at the time.
pub const APPLIED: &str = "podtailor.dev/applied";
/// Label on the objects that a policy owns: its name.
pub const POLICY: &str = "podtailor.dev/policy";
/// Label on the objects that a team policy owns: its name.
pub const TEAM_POLICY: &str = "podtailor.dev/team-policy";
/// Stands for all policies that share a webhook configuration, in that label and the next. No policy can have this name.
pub const SHARED: &str = "Shared";
/// Label on the dry-run PodTemplate that tests a policy's webhook: the policy's name.
pub const PROBE: &str = "podtailor.dev/probe";

/// Annotation on a policy: a new value ends a halt, or an edit's wait for the objects that it needs.
pub const RETRY: &str = "podtailor.dev/retry";
/// Annotation on a workload or its pod template: `"false"` keeps every rollout from restarting it.
pub const RESTART: &str = "podtailor.dev/restart";
/// Annotation on a pod template, by which a rollout restarts the workload.
pub const RESTARTED: &str = "podtailor.dev/restarted";

/// Annotation on the operator's Lease: its `--exclude-namespaces`, separated by commas.
pub const EXCLUDE_NAMESPACES: &str = "podtailor.dev/exclude-namespaces";
/// Label on a copy of a ConfigMap or a Secret, with the value `"true"`.
pub const COPY: &str = "podtailor.dev/copy";
/// Annotation on a copy: its source's namespace and name.
pub const COPIED_FROM: &str = "podtailor.dev/copied-from";
/// Annotation on a copy: its own namespace and name. Whoever duplicates a copy elsewhere keeps the duplicate.
pub const COPIED_TO: &str = "podtailor.dev/copied-to";
/// Pod label: the name of its Environment.
pub const ENVIRONMENT: &str = "podtailor.dev/environment";
/// Pod label: `runtime` or `builder`.
pub const ROLE: &str = "podtailor.dev/role";

/// Label that the API server puts on every namespace.
pub const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";
/// A namespace's enforced Pod Security level, and the version of Kubernetes whose standard it means.
pub const POD_SECURITY: &str = "pod-security.kubernetes.io/enforce";
pub const POD_SECURITY_VERSION: &str = "pod-security.kubernetes.io/enforce-version";
/// Annotation on the API's copy of a static pod.
pub const MIRROR_POD: &str = "kubernetes.io/config.mirror";
/// Annotation in which `kubectl apply` keeps the object as it was written.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
