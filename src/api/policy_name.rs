//! How records, messages and metrics name a policy.

use std::fmt;

/// A policy's full name. It is written `NAME` for a cluster policy and `NAMESPACE/NAME` for a team policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PolicyName<'a> {
    /// The namespace of a team policy.
    pub team: Option<&'a str>,
    /// The policy's `metadata.name`.
    pub name: &'a str,
}

impl<'a> PolicyName<'a> {
    pub fn parse(text: &'a str) -> Self {
        match text.split_once('/') {
            Some((team, name)) => Self { team: Some(team), name },
            None => Self { team: None, name: text },
        }
    }

    /// Whether the policy is the cluster's or that namespace's own. No other policy can apply to a pod there.
    pub fn is_visible_in(self, namespace: &str) -> bool {
        self.team.is_none_or(|team| team == namespace)
    }
}

impl fmt::Display for PolicyName<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.team {
            Some(team) => write!(formatter, "{team}/{}", self.name),
            None => formatter.write_str(self.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn team_policy_is_named_with_its_namespace_and_visible_only_there() {
        for (text, team, is_visible) in
            [("proxy", None, true), ("shop/proxy", Some("shop"), true), ("lab/proxy", Some("lab"), false)]
        {
            let name = PolicyName::parse(text);
            assert_eq!(name, PolicyName { team, name: "proxy" });
            assert_eq!(name.to_string(), text);
            assert_eq!(name.is_visible_in("shop"), is_visible, "{text}");
        }
    }
}
