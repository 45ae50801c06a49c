//! `KIND/NAME` arguments, with the names that kubectl accepts for each kind.

use std::str::FromStr;

use derive_more::Display;

use crate::api::Kind;
use crate::inventory::PodSource;

/// Finds a kind among those that make pods or shape them.
fn kind_named(text: &str) -> Result<Kind, String> {
    Kind::NAMEABLE.into_iter().find(|kind| kind.is_called(text, &[])).ok_or_else(|| {
        format!("unknown kind {text:?}; use one of {}", Kind::NAMEABLE.map(|kind| kind.short).join(", "))
    })
}

/// One object, named on the command line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[display("{}/{name}", kind.name.to_ascii_lowercase())]
pub struct Target {
    pub kind: Kind,
    pub name: String,
}

impl Target {
    pub fn of(source: &PodSource) -> Self {
        Self { kind: source.kind, name: source.name().to_owned() }
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, name) = text.split_once('/').ok_or("write KIND/NAME, such as deploy/web")?;
        let kind = kind_named(kind)?;
        // The name becomes part of a URL, so it must not be able to name another path.
        let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '.';
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || !name.chars().all(allowed) {
            return Err(format!("{name:?} is not an object's name, which has lower-case letters, digits, - and ."));
        }
        Ok(Target { kind, name: name.to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_are_named_as_kubectl_names_them() {
        for kind in ["deploy", "Deployment", "deployments", "deployment.apps", "deployments.v1.apps"] {
            assert_eq!(format!("{kind}/web").parse(), Ok(Target { kind: Kind::DEPLOYMENT, name: "web".into() }));
        }
    }

    #[test]
    fn another_groups_kind_is_not_taken_for_ours() {
        assert!("environments.fission.io/go".parse::<Target>().is_err());
        assert_eq!(Kind::of("fission.io/v1", "Environment"), None);
        assert_eq!(Kind::of("v1", "Pod"), Some(Kind::POD));
    }

    #[test]
    fn a_name_cannot_reach_another_path() {
        for text in ["pod", "pod/", "pod/..", "pod/a/log", "pod/a?watch=1"] {
            assert!(text.parse::<Target>().is_err(), "{text}");
        }
    }
}
