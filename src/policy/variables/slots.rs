//! The places where a variable may stand, and the values that each can hold.

use crate::api::names;
use crate::pod::image::Image;
use crate::pod::{Quantity, is_indivisible};

/// Of a text with its variables filled in. A pod's author chooses the values, and each container may get a copy.
pub const LONGEST_TEXT: usize = 16 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot<'a> {
    Annotation,
    Env,
    LabelValue,
    /// Beside the operator `Gt` or `Lt`.
    Number,
    /// Of an object, or of a node.
    Name,
    SearchDomain,
    Image,
    Request(&'a str),
    Limit(&'a str),
}

impl<'a> Slot<'a> {
    /// `trail` has the fields and map keys that lead to a text from the pod's root, without list positions.
    pub fn at(trail: &[&'a str]) -> Option<Self> {
        Some(match trail {
            ["metadata", "annotations", key] if !is_parsed_by_the_server(key) => Self::Annotation,
            ["metadata", "labels", _] | ["spec", "nodeSelector", _] | ["spec", "tolerations", "value"] => {
                Self::LabelValue
            }
            ["spec", .., "matchLabels", _] | ["spec", .., "matchExpressions", "values"] => Self::LabelValue,
            ["spec", _, "env", "value"] => Self::Env,
            ["spec", "containers" | "initContainers", "image"] => Self::Image,
            ["spec", "dnsConfig", "searches"] => Self::SearchDomain,
            ["spec", .., "resources", "requests", resource] => Self::Request(resource),
            ["spec", .., "resources", "limits", resource] => Self::Limit(resource),
            ["spec", .., "labels" | "annotations" | "volumeAttributes" | "options", _] => return None,
            ["spec", "serviceAccountName" | "serviceAccount" | "schedulerName" | "priorityClassName"]
            | ["spec", "runtimeClassName"]
            | ["spec", .., "secretName" | "claimName" | "resourceClaimName" | "resourceClaimTemplateName"]
            | ["spec", .., "matchFields", "values"]
            | ["spec", .., "imagePullSecrets" | "secret" | "secretRef" | "secretKeyRef", "name"]
            | ["spec", .., "nodePublishSecretRef" | "configMap" | "configMapRef" | "configMapKeyRef", "name"] => {
                Self::Name
            }
            _ => return None,
        })
    }

    /// What the text should have been, if the slot cannot hold it.
    pub fn lacks(self, text: &str) -> Option<&'static str> {
        let (holds, what) = match self {
            _ if text.len() > LONGEST_TEXT => (false, "a text of up to 16 KiB"),
            Self::Annotation => return None,
            Self::Env => (!text.contains('\0'), "a text without a null character"),
            Self::LabelValue => (names::is_label_value(text), "a label's value"),
            Self::Number => (text.parse::<i64>().is_ok_and(|it| it >= 0 && it.to_string() == text), "a whole number"),
            Self::Name => (names::is_dns_subdomain(text), "an object's name"),
            Self::SearchDomain => (names::is_dns_subdomain(text.strip_suffix('.').unwrap_or(text)), "a domain"),
            Self::Image => (Image::parse(text).is_some(), "an image reference"),
            Self::Request(resource) | Self::Limit(resource) => {
                (is_amount_of(resource, text), "an amount of that resource")
            }
        };
        (!holds).then_some(what)
    }

    /// For a whole amount in a dry run: one that clashes with no other.
    pub fn stand_in_amount(self) -> Option<&'static str> {
        match self {
            Self::Request(resource) | Self::Limit(resource) if is_indivisible(resource) || resource == "storage" => {
                Some("1Gi")
            }
            Self::Request(_) => Some("0"),
            Self::Limit(_) => Some("1Ti"),
            _ => None,
        }
    }
}

/// A wrong value in one of these gets the pod refused.
fn is_parsed_by_the_server(annotation: &str) -> bool {
    let prefix = annotation.split('/').next().unwrap_or_default();
    prefix.ends_with("seccomp.security.alpha.kubernetes.io")
        || prefix.ends_with("apparmor.security.beta.kubernetes.io")
        || matches!(
            annotation,
            "scheduler.alpha.kubernetes.io/tolerations" | "controller.kubernetes.io/pod-deletion-cost"
        )
}

fn is_amount_of(resource: &str, text: &str) -> bool {
    let quantity = |text: &str| Quantity::of(&text.into());
    // The API server's time to parse one grows with its exponent.
    let suffix = text.trim_start_matches(|it: char| it.is_ascii_digit() || it == '.');
    let is_plain = text.len() <= 32 && suffix.len() <= 3 && suffix.len() < text.len() && text.trim() == text;
    let Some(amount) = quantity(text).filter(|amount| is_plain && Some(*amount) <= quantity("1Pi")) else {
        return false;
    };
    let unit = resource.strip_prefix("hugepages-").or(is_indivisible(resource).then_some("1"));
    unit.and_then(quantity).is_none_or(|unit| amount.is_multiple_of(unit))
        && (resource != "storage" || amount > Quantity::default())
}
