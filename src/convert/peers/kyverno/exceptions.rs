//! PolicyExceptions, which become part of a rule's `exclude`.

use super::autogen;
use serde_json::Value;

use super::matching;
use crate::api::Kind;
use crate::convert::peers::OrRefusal;
use crate::convert::peers::condition::PodCondition;
use crate::convert::peers::scope::{MatchedKind, PeerScope, only_fields, only_fields_in_each, texts};
use crate::manifest::Manifest;
use crate::merge::glob;
use crate::pod::{is_unset, items, name_of, text};

/// The exceptions that name one policy.
pub struct PolicyExceptions<'a> {
    /// Each with the entry that names the policy.
    naming: Vec<(&'a Manifest, &'a Value)>,
    controllers: Vec<&'a str>,
    pub is_input_without_any: bool,
}

impl<'a> PolicyExceptions<'a> {
    /// `name` is `NAMESPACE/NAME` for a `Policy`.
    pub fn of(name: &str, policy: &'a Value, all: &'a [Manifest]) -> Self {
        let entries =
            all.iter().flat_map(|it| items(&it.value["spec"]["exceptions"]).iter().map(move |entry| (it, entry)));
        Self {
            naming: entries.filter(|(_, entry)| glob::fits(text(&entry["policyName"]), name)).collect(),
            controllers: autogen::controllers(policy),
            is_input_without_any: all.is_empty(),
        }
    }

    /// Those that name a rule. One whose list of rules cannot be read is taken to name all.
    pub fn naming(&self, rule: &str) -> impl Iterator<Item = &'a Manifest> {
        let names_it = move |entry: &Value| {
            texts(&entry["ruleNames"])
                .map_or(true, |names| names.is_empty() || names.iter().any(|name| glob::fits(name, rule)))
        };
        self.naming.iter().filter(move |(_, entry)| names_it(entry)).map(|(exception, _)| *exception)
    }

    /// The scope of all that they do not exempt from the rule.
    pub fn scope_left_by(&self, rule: &Value, subject: MatchedKind) -> OrRefusal<PeerScope> {
        let mut scope = PeerScope::of(PodCondition::always());
        for exception in self.naming(name_of(rule)) {
            let left = self.scope_left_by_one(exception, rule, subject);
            scope = scope.and(left.map_err(|why| format!("in the PolicyException {}: {why}", exception.name()))?)?;
        }
        Ok(scope)
    }

    fn scope_left_by_one(&self, exception: &Manifest, rule: &Value, subject: MatchedKind) -> OrRefusal<PeerScope> {
        let spec = &exception.value["spec"];
        only_fields(spec, &["exceptions", "match", "background"])?;
        only_fields_in_each(&spec["exceptions"], &["policyName", "ruleNames"])?;
        if is_unset(&spec["match"]) {
            return Err("it has no match; say which pods it exempts".into());
        }
        let left = matching::excluded(&spec["match"], subject)?;
        let is_exempt = |kind: &&str| {
            let repeated =
                format!("autogen-{}{}", if *kind == Kind::CRON_JOB.name { "cronjob-" } else { "" }, name_of(rule));
            self.naming(&repeated).any(|other| std::ptr::eq(other, exception))
                && matching::names_wherever_pods(&spec["match"], kind)
        };
        let still_changed = Vec::from_iter(self.controllers.iter().copied().filter(|kind| !is_exempt(kind)));
        if subject.is_pod() && !still_changed.is_empty() && left != PeerScope::of(PodCondition::always()) {
            return Err(format!(
                "it exempts pods, but Kyverno's autogen still changes the template of a {}, and a policy cannot tell the two \
                 apart; exempt those kinds and the rule autogen-* too, by namespace or by the start of their name, or give the policy the annotation {}: none",
                still_changed.join(", "),
                autogen::ANNOTATION
            ));
        }
        Ok(left)
    }
}
