//! The fields of a pod that take one of a few words, in the newest Kubernetes that podtailor knows.

/// What holds the field, the field, and its values. Those that gain a value in most releases are left to the API server.
const ENUMERATIONS: [(&str, &str, &str); 25] = [
    ("container", "imagePullPolicy", "Always IfNotPresent Never"),
    ("container", "restartPolicy", "Always OnFailure Never"),
    ("container", "terminationMessagePolicy", "File FallbackToLogsOnError"),
    ("appArmorProfile", "type", "RuntimeDefault Localhost Unconfined"),
    ("seccompProfile", "type", "RuntimeDefault Localhost Unconfined"),
    ("hostPath", "type", "Directory DirectoryOrCreate File FileOrCreate Socket CharDevice BlockDevice"),
    ("httpGet", "scheme", "HTTP HTTPS"),
    ("image", "pullPolicy", "Always IfNotPresent Never"),
    ("matchExpressions", "operator", "In NotIn Exists DoesNotExist Gt Lt"),
    ("matchFields", "operator", "In NotIn"),
    ("os", "name", "linux windows"),
    ("ports", "protocol", "TCP UDP SCTP"),
    ("resizePolicy", "restartPolicy", "NotRequired RestartContainer"),
    ("securityContext", "fsGroupChangePolicy", "Always OnRootMismatch"),
    ("securityContext", "procMount", "Default Unmasked"),
    ("securityContext", "supplementalGroupsPolicy", "Merge Strict"),
    ("spec", "dnsPolicy", "ClusterFirst ClusterFirstWithHostNet Default None"),
    ("spec", "restartPolicy", "Always OnFailure Never"),
    ("tolerations", "effect", "NoSchedule PreferNoSchedule NoExecute"),
    ("tolerations", "operator", "Equal Exists Gt Lt"),
    ("topologySpreadConstraints", "nodeAffinityPolicy", "Honor Ignore"),
    ("topologySpreadConstraints", "nodeTaintsPolicy", "Honor Ignore"),
    ("topologySpreadConstraints", "whenUnsatisfiable", "DoNotSchedule ScheduleAnyway"),
    ("volumeMounts", "mountPropagation", "None HostToContainer Bidirectional"),
    ("volumeMounts", "recursiveReadOnly", "Disabled IfPossible Enabled"),
];

/// None if the field takes other texts too. `parent` is the field or the list that holds it.
pub fn allowed_values(parent: &str, field: &str) -> Option<Vec<&'static str>> {
    let parent =
        if matches!(parent, "containers" | "initContainers" | "ephemeralContainers") { "container" } else { parent };
    let (.., values) = ENUMERATIONS.iter().find(|(holder, name, _)| (*holder, *name) == (parent, field))?;
    Some(values.split(' ').collect())
}
