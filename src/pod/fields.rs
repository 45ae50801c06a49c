//! The table of a pod's fields: which are maps or quantities, and which empty values the API server drops.
//! `identity.rs` says what tells a list's entries apart.

use serde_json::Value;

pub const PROBES: [&str; 3] = ["startupProbe", "livenessProbe", "readinessProbe"];

/// Whether a pod's object of this name is a map, whose keys are the user's and stand in brackets in a path.
pub fn is_map_field(name: &str) -> bool {
    matches!(
        name,
        "labels"
            | "annotations"
            | "nodeSelector"
            | "overhead"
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

/// Whether the API server keeps this value of the field `parent.field`. It drops an empty text, list or map. It keeps an
/// empty object, such as a selector for everything, an empty value in a map, and most `false` values.
pub fn is_stored(parent: &str, field: &str, value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(is_true) => *is_true || !drops_false(field),
        Value::Number(_) => true,
        Value::String(text) => !text.is_empty() || is_map_field(parent),
        Value::Array(list) => !list.is_empty(),
        Value::Object(fields) => !fields.is_empty() || !is_map_field(field),
    }
}

/// What these tables call the objects in the field or list of this name, where that is not the name itself.
pub fn object_kind(field: &str) -> &str {
    match field {
        "containers" | "initContainers" => "container",
        "hostAliases" => "hostAlias",
        other => other,
    }
}
