//! What makes two entries of a list the same one.

use std::borrow::Cow;

use serde_json::Value;

use super::{is_stored, mount_path_of, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    Field(&'static str),
    MountPath,
    Port,
    Toleration,
    Spread,
    Sysctl,
    WholeEntry,
}

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// The identity of the list `parent.list`; none for a list that the winner's replaces.
pub fn identity_of(parent: &str, list: &str) -> Option<Identity> {
    Some(match (parent, list) {
        ("spec", "containers" | "initContainers" | "volumes" | "imagePullSecrets")
        | ("spec", "resourceClaims" | "schedulingGates" | "evictionResponders")
        | ("container", "env")
        | ("resources", "claims")
        | ("dnsConfig", "options") => Identity::Field("name"),
        ("securityContext", "sysctls") => Identity::Sysctl,
        ("spec", "hostAliases") => Identity::Field("ip"),
        ("spec", "readinessGates") => Identity::Field("conditionType"),
        ("spec", "tolerations") => Identity::Toleration,
        ("spec", "topologySpreadConstraints") => Identity::Spread,
        ("container", "volumeMounts") => Identity::MountPath,
        ("container", "volumeDevices") => Identity::Field("devicePath"),
        ("container", "resizePolicy") => Identity::Field("resourceName"),
        ("container", "ports") => Identity::Port,
        ("container", "envFrom")
        | ("capabilities", "add" | "drop")
        | ("securityContext", "supplementalGroups")
        | ("dnsConfig", "nameservers" | "searches")
        | ("hostAlias", "hostnames")
        | ("podAffinity" | "podAntiAffinity", REQUIRED | PREFERRED)
        | ("nodeAffinity", PREFERRED) => Identity::WholeEntry,
        _ => return None,
    })
}

impl Identity {
    /// Equal for the same entry, and short enough to stand in a path.
    pub fn key(self, entry: &Value) -> Cow<'_, str> {
        let field = |name: &str| text(&entry[name]);
        match self {
            Self::Field(name) => field(name).into(),
            Self::MountPath => mount_path_of(entry),
            Self::Port => {
                let protocol = Some(field("protocol")).filter(|protocol| !protocol.is_empty()).unwrap_or("TCP");
                format!("{}/{protocol}", entry["containerPort"]).into()
            }
            Self::Toleration => {
                let value = match field("operator") {
                    "Exists" => String::new(),
                    "" | "Equal" => format!("={}", field("value")),
                    operator => format!(" {operator} {}", field("value")),
                };
                let separator = if field("effect").is_empty() { "" } else { ":" };
                format!("{}{value}{separator}{}", field("key"), field("effect")).into()
            }
            Self::Spread => format!("{} {}", field("topologyKey"), field("whenUnsatisfiable")).into(),
            // A name can be written with slashes, and a dot is then part of a word.
            Self::Sysctl if field("name").matches(['.', '/']).next() == Some("/") => {
                Vec::from_iter(field("name").split('/').map(|word| word.replace('.', "/"))).join(".").into()
            }
            Self::Sysctl => field("name").into(),
            Self::WholeEntry => entry.as_str().map_or_else(|| as_stored("", entry).to_string().into(), Cow::from),
        }
    }

    /// The field without which an entry has no identity.
    pub fn required_field(self) -> Option<&'static str> {
        match self {
            Self::Field(name) => Some(name),
            Self::MountPath => Some("mountPath"),
            Self::Port => Some("containerPort"),
            Self::Sysctl => Some("name"),
            Self::Spread => Some("topologyKey"),
            Self::Toleration | Self::WholeEntry => None,
        }
    }
}

/// The value of `field`, without what the API server drops from it.
fn as_stored(field: &str, value: &Value) -> Value {
    match value {
        Value::Array(list) => list.iter().map(|entry| as_stored(field, entry)).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(name, value)| is_stored(field, name, value));
            kept.map(|(name, value)| (name, as_stored(name, value))).collect()
        }
        scalar => scalar.clone(),
    }
}
