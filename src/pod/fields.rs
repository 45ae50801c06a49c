//! What kind of value each field of a pod holds.

pub const PROBES: [&str; 3] = ["startupProbe", "livenessProbe", "readinessProbe"];

/// Whether a pod's object of this name is a map, whose keys are the user's and stand in brackets in a path.
pub fn is_map_field(name: &str) -> bool {
    matches!(
        name,
        "labels"
            | "annotations"
            | "nodeSelector"
            | "limits"
            | "requests"
            | "matchLabels"
            | "volumeAttributes"
            | "userAnnotations"
    )
}

/// Whether a pod spec's field of this name holds a quantity, or a map of them.
pub fn is_quantity_field(name: &str) -> bool {
    matches!(name, "limits" | "requests" | "overhead" | "sizeLimit" | "divisor")
}

/// Whether an object of this name is valid without any one of its fields. Others are removed whole or not at all.
pub fn has_loose_fields(name: &str) -> bool {
    const OF_POD: [&str; 7] =
        ["metadata", "spec", "dnsConfig", "affinity", "nodeAffinity", "podAffinity", "podAntiAffinity"];
    const OF_CONTAINER: [&str; 7] =
        ["container", "resources", "securityContext", "capabilities", "seLinuxOptions", "windowsOptions", "lifecycle"];
    OF_POD.contains(&name) || OF_CONTAINER.contains(&name)
}

/// Whether the API server stores a field of this name only when it is true.
pub fn drops_false(field: &str) -> bool {
    matches!(field, "hostNetwork" | "hostPID" | "hostIPC" | "stdin" | "stdinOnce" | "tty" | "readOnly")
}
