//! Policies of equal priority that give one field different values. Only their names then decide which one wins.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use serde_json::{Value, json};

use super::AcceptedPolicy;
use crate::api::selector::{Operator, Requirement};
use crate::merge::{Layer, Names, Outcome, Winner, merge};
use crate::pod::Quantity;
use crate::pod::extension::Extension;

pub struct PolicyClash<'a> {
    pub winner: &'a AcceptedPolicy,
    /// Its place among the policies.
    pub loser: usize,
    /// In both policies, such as `spec.template.spec.nodeSelector[pool]`.
    pub path: String,
}

/// A policy's rules on labels, each with whether it is for the pod and not its namespace.
type ScopeRules = Vec<(bool, Requirement)>;

/// Gives each field of a policy at most once, with the first policy that beats it there.
pub fn among(policies: &[AcceptedPolicy]) -> Vec<PolicyClash<'_>> {
    let of_policy = |policy: &AcceptedPolicy| {
        policy.namespace_rules().map(|rule| (false, rule)).chain(policy.pod_rules().map(|rule| (true, rule))).collect()
    };
    let scopes: Vec<ScopeRules> = policies.iter().map(of_policy).collect();
    let mut by_field = BTreeMap::<_, Vec<_>>::new();
    let changing_pods = policies.iter().enumerate().filter(|(_, policy)| policy.settings().webhook.enabled);
    for (index, policy) in changing_pods.sorted_by_key(|(_, policy)| policy.precedence()) {
        for (path, value) in fields_of(policy) {
            by_field.entry((policy.team(), policy.settings().priority, path)).or_default().push((index, value));
        }
    }
    let mut clashes = Vec::new();
    for ((.., path), givers) in by_field.iter().filter(|(_, givers)| !givers.iter().map(|(_, value)| value).all_equal())
    {
        let losers = beaten(givers, &scopes).into_iter();
        clashes.extend(losers.map(|(winner, loser)| PolicyClash {
            winner: &policies[winner],
            loser,
            path: path.clone(),
        }));
    }
    clashes
}

/// Pairs of a winner and a loser. `givers` has the strongest first.
fn beaten(givers: &[(usize, Value)], scopes: &[ScopeRules]) -> Vec<(usize, usize)> {
    // Many policies for one team each differ in one label. Filed under its values, they are never compared.
    let listing = |policy: usize| scopes[policy].iter().filter(|(_, rule)| rule.operator == Operator::In);
    let values = givers
        .iter()
        .flat_map(|(policy, _)| listing(*policy))
        .flat_map(|(side, rule)| rule.values.iter().map(move |value| (side, &rule.key, value)));
    let label = values
        .unique()
        .map(|(side, key, _)| (side, key))
        .counts()
        .into_iter()
        .max_by_key(|(label, count)| (*count, *label));
    let mut filed = HashMap::<Option<&String>, Vec<usize>>::new();
    let mut pairs = Vec::new();
    for (position, (policy, value)) in givers.iter().enumerate() {
        let rule = listing(*policy).find(|(side, rule)| label.is_some_and(|(label, _)| label == (side, &rule.key)));
        let files = rule.map_or(vec![None], |(_, rule)| rule.values.iter().map(Some).collect());
        let beats =
            |earlier: &usize| givers[*earlier].1 != *value && can_meet(&scopes[givers[*earlier].0], &scopes[*policy]);
        let winner = match rule {
            Some(_) => {
                files.iter().chain([&None]).filter_map(|file| filed.get(file)?.iter().copied().find(beats)).min()
            }
            None => (0..position).find(beats),
        };
        pairs.extend(winner.map(|winner| (givers[winner].0, *policy)));
        files.into_iter().for_each(|file| filed.entry(file).or_default().push(position));
    }
    pairs
}

fn can_meet(one: &ScopeRules, other: &ScopeRules) -> bool {
    !one.iter().any(|(side, rule)| other.iter().any(|(other_side, other)| side == other_side && rule.excludes(other)))
}

/// What the policy sets, by the path in its spec. An extension beats nothing, and an empty value is no value.
fn fields_of(policy: &AcceptedPolicy) -> Vec<(String, Value)> {
    let mut fields = Vec::new();
    for (part, template) in [("template", &policy.effect().template), ("override", &policy.effect().overlay)] {
        let notes = merge(&mut json!({}), &[Layer { names: Names::Literal, ..Layer::new("", template) }], Winner::Own);
        let set = notes.into_iter().filter(|note| {
            note.outcome == Outcome::Set && !note.value.is_null() && Extension::of(&note.value).is_none()
        });
        // Node affinity is combined, so that both policies' terms hold.
        for note in set.filter(|note| !note.path.ends_with("nodeSelectorTerms")) {
            let is_amount = matches!(note.path.last_entry(), Some(("requests" | "limits", _)));
            let amount = Quantity::of(&note.value).filter(|_| is_amount).map(Value::from);
            // Two policies can fill the same text from different sources.
            let text = note.value.to_string();
            let variables = policy.rules().variables.iter().filter(|it| text.contains(&format!("$({})", it.name)));
            let value = json!([amount.unwrap_or(note.value), Vec::from_iter(variables)]);
            fields.push((format!("spec.{part}.{}", note.path), value));
        }
    }
    fields.extend(policy.rules().images.iter().map(|rule| (format!("spec.images[{}]", rule.from), json!(rule))));
    fields
}
