//! A scope that covers those of many policies, in rules that a webhook configuration can hold.

use std::collections::{BTreeMap, BTreeSet};

use super::AcceptedPolicy;
use crate::api::labels;
use crate::api::selector::{HasLabels, Operator, Requirement};

/// Each selector repeats the rules before it, so their size grows by the square. Past these, one selector covers all.
const MOST_SELECTORS: usize = 64;
const MOST_BYTES: usize = 512 << 10;
/// Kubernetes takes an expression of up to 100,000 characters.
const LONGEST_CONDITION: usize = 64 << 10;

/// It holds wherever one of the policies' own scopes does, and nowhere that meets no rule of any.
#[derive(Debug)]
pub struct SharedScope {
    /// The rules that every policy has.
    common: Vec<Requirement>,
    /// One more rule of each policy, with those of one key and operator joined. None if a policy has no more.
    one_of: Option<Vec<Requirement>>,
}

/// The rule for the namespaces of those that are team policies, if any are.
pub fn team_namespaces<'a>(policies: impl Iterator<Item = &'a AcceptedPolicy>) -> Option<Requirement> {
    let names = BTreeSet::from_iter(policies.filter_map(AcceptedPolicy::team));
    (!names.is_empty()).then(|| Requirement::new(labels::NAMESPACE_NAME, Operator::In, names))
}

impl SharedScope {
    /// Each selector is to hold the rule `beside` too.
    pub fn of_namespaces<'a>(policies: impl Iterator<Item = &'a AcceptedPolicy>, beside: Option<&Requirement>) -> Self {
        let mut scope = Self::covering(policies.map(|policy| policy.namespace_rules().collect()).collect());
        scope.one_of.take_if(|rules| {
            let bytes = rules.iter().enumerate().map(|(index, rule)| size_of(rule) * (rules.len() - index));
            let repeated = beside.map_or(0, size_of) * rules.len();
            rules.len() > MOST_SELECTORS || bytes.sum::<usize>() + repeated > MOST_BYTES
        });
        scope
    }

    /// Nothing that a team writes goes into a configuration, so its policies ask for every pod.
    pub fn of_pods<'a>(policies: impl Iterator<Item = &'a AcceptedPolicy>) -> Self {
        Self::covering(
            policies
                .map(|policy| if policy.team().is_some() { Vec::new() } else { policy.pod_rules().collect() })
                .collect(),
        )
    }

    fn covering(scopes: Vec<Vec<Requirement>>) -> Self {
        let first = BTreeSet::from_iter(scopes.first().into_iter().flatten());
        let common =
            Vec::from_iter(first.into_iter().filter(|rule| scopes.iter().all(|scope| scope.contains(rule))).cloned());
        let narrowest = |scope: Vec<Requirement>| {
            let breadth = |rule: &Requirement| {
                [Operator::In, Operator::Exists].iter().take_while(|it| **it != rule.operator).count()
            };
            scope.into_iter().filter(|rule| !common.contains(rule)).min_by_key(breadth)
        };
        let one_of = scopes.into_iter().map(narrowest).collect::<Option<Vec<_>>>().map(joined);
        Self { common, one_of }
    }

    pub fn holds(&self, labels: &dyn HasLabels) -> bool {
        self.common.iter().all(|rule| rule.holds(labels))
            && self.one_of.as_ref().is_none_or(|rules| rules.iter().any(|rule| rule.holds(labels)))
    }

    /// The rules of selectors that together cover it, and of which no two hold for the same labels.
    pub fn partition(&self) -> Vec<Vec<Requirement>> {
        let Some(rules) = &self.one_of else { return vec![self.common.clone()] };
        let selector = |(index, rule): (usize, &Requirement)| {
            let not_earlier = rules[..index].iter().map(Requirement::negated);
            [rule.clone()].into_iter().chain(not_earlier).chain(self.common.iter().cloned()).collect()
        };
        rules.iter().enumerate().map(selector).collect()
    }

    /// For a pod's labels: the rules for its selector, and a CEL condition for what no selector can say.
    pub fn rules_and_condition(self) -> (Vec<Requirement>, Option<String>) {
        match self.one_of {
            Some(rules) if rules.len() == 1 => ([self.common, rules].concat(), None),
            rules => {
                let condition = rules.map(|rules| Vec::from_iter(rules.iter().map(cel)).join(" || "));
                (self.common, condition.filter(|condition| condition.len() <= LONGEST_CONDITION))
            }
        }
    }
}

/// Rules that hold wherever one of `rules` does. The largest is last, where no other selector repeats it.
fn joined(rules: Vec<Requirement>) -> Vec<Requirement> {
    let mut values = BTreeMap::<_, BTreeSet<String>>::new();
    for rule in rules {
        let own = BTreeSet::from_iter(rule.values);
        match values.get_mut(&(rule.key.clone(), rule.operator)) {
            None => drop(values.insert((rule.key, rule.operator), own)),
            Some(values) if rule.operator == Operator::NotIn => values.retain(|value| own.contains(value)),
            Some(values) => values.extend(own),
        }
    }
    let mut joined = Vec::new();
    for ((key, operator), values) in values {
        // `NotIn` nothing holds everywhere, and Kubernetes refuses it.
        let operators = if operator == Operator::NotIn && values.is_empty() {
            &[Operator::Exists, Operator::DoesNotExist][..]
        } else {
            &[operator]
        };
        joined.extend(operators.iter().map(|operator| Requirement::new(&key, *operator, &values)));
    }
    joined.sort_by_key(size_of);
    joined
}

/// About its size as JSON.
fn size_of(rule: &Requirement) -> usize {
    40 + rule.key.len() + rule.values.iter().map(|value| value.len() + 3).sum::<usize>()
}

/// Keys and values are valid labels, so they hold no quote, and none is `/`.
fn cel(Requirement { key, operator, values }: &Requirement) -> String {
    let label = format!("object.metadata.?labels[?'{key}']");
    let values = values.join("','");
    match operator {
        Operator::In => format!("{label}.orValue('/') in ['{values}']"),
        Operator::NotIn => format!("!({label}.orValue('/') in ['{values}'])"),
        Operator::Exists => format!("{label}.hasValue()"),
        Operator::DoesNotExist => format!("!{label}.hasValue()"),
    }
}
