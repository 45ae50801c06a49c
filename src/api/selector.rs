//! Label selectors: their schema, their rules, and matching.

use std::collections::BTreeMap;
use std::fmt;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::FieldProblem;
use super::names::{LABEL_KEY_RULE, LABEL_VALUE_RULE, is_label_key, is_label_value};

const KEY_PATTERN: &str = "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?\
                           [A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$";
const VALUE_PATTERN: &str = "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$";

/// A Kubernetes label selector. An empty one matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Selector {
    /// Labels that must have these values.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend(
        "maxProperties" = 64,
        "additionalProperties" = {"type": "string", "pattern": VALUE_PATTERN},
        "x-kubernetes-validations" = [{
            "rule": format!("self.all(key, key.matches('{KEY_PATTERN}'))"),
            "message": format!("a key is not a valid label key; {LABEL_KEY_RULE}"),
        }],
    ))]
    pub match_labels: BTreeMap<String, String>,
    /// Rules that must all hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64))]
    pub match_expressions: Vec<Requirement>,
}

/// A rule on one label.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
    "message": VALUES_RULE,
}]))]
pub struct Requirement {
    /// The label's key.
    #[schemars(length(max = 317), extend("pattern" = KEY_PATTERN))]
    pub key: String,
    /// In, NotIn, Exists or DoesNotExist.
    pub operator: Operator,
    /// For In and NotIn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("items" = {"type": "string", "pattern": VALUE_PATTERN}))]
    pub values: Vec<String>,
}

const VALUES_RULE: &str = "In and NotIn need values, and Exists and DoesNotExist take none";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

/// Anything that holds labels.
pub trait HasLabels {
    fn label(&self, key: &str) -> Option<&str>;
}

impl HasLabels for BTreeMap<String, String> {
    fn label(&self, key: &str) -> Option<&str> {
        self.get(key).map(String::as_str)
    }
}

/// A JSON object of labels. Anything else has none.
impl HasLabels for Value {
    fn label(&self, key: &str) -> Option<&str> {
        self.get(key).and_then(Value::as_str)
    }
}

impl Selector {
    pub fn matches(&self, labels: &dyn HasLabels) -> bool {
        self.match_labels.iter().all(|(key, value)| labels.label(key) == Some(value))
            && self.match_expressions.iter().all(|requirement| requirement.holds(labels))
    }

    /// Every rule in one form: `matchLabels` are `In` with one value.
    pub fn requirements(&self) -> impl Iterator<Item = Requirement> + '_ {
        let exact = self.match_labels.iter().map(|(key, value)| Requirement::new(key, Operator::In, [value]));
        exact.chain(self.match_expressions.iter().cloned())
    }

    /// The first rule that `labels` fail.
    pub fn first_failing(&self, labels: &dyn HasLabels) -> Option<Requirement> {
        self.requirements().find(|requirement| !requirement.holds(labels))
    }

    pub fn problems(&self, path: &str) -> Vec<FieldProblem> {
        let mut problems = label_problems(&self.match_labels, &format!("{path}.matchLabels"));
        for (index, Requirement { key, operator, values }) in self.match_expressions.iter().enumerate() {
            let path = format!("{path}.matchExpressions[{index}]");
            problems.extend(key_problem(key, &path));
            problems.extend(values.iter().filter_map(|value| value_problem(value, &path)));
            if matches!(operator, Operator::In | Operator::NotIn) == values.is_empty() {
                problems.push(FieldProblem::new(path, VALUES_RULE));
            }
        }
        problems
    }
}

impl From<Selector> for LabelSelector {
    fn from(Selector { match_labels, match_expressions }: Selector) -> Self {
        let rules =
            match_expressions.into_iter().map(|Requirement { key, operator, values }| LabelSelectorRequirement {
                key,
                operator: format!("{operator:?}"),
                values: Some(values).filter(|values| !values.is_empty()),
            });
        Self {
            match_labels: Some(match_labels).filter(|labels| !labels.is_empty()),
            match_expressions: Some(Vec::from_iter(rules)).filter(|rules| !rules.is_empty()),
        }
    }
}

/// The keys and values among `labels` that Kubernetes would refuse.
pub fn label_problems(labels: &BTreeMap<String, String>, path: &str) -> Vec<FieldProblem> {
    labels.iter().flat_map(|(key, value)| [key_problem(key, path), value_problem(value, path)]).flatten().collect()
}

fn key_problem(key: &str, path: &str) -> Option<FieldProblem> {
    (!is_label_key(key)).then(|| FieldProblem::new(path, format!("{key:?} is not a valid label key; {LABEL_KEY_RULE}")))
}

fn value_problem(value: &str, path: &str) -> Option<FieldProblem> {
    let problem = || FieldProblem::new(path, format!("{value:?} is not a valid label value; {LABEL_VALUE_RULE}"));
    (!is_label_value(value)).then(problem)
}

impl Requirement {
    pub fn new(key: &str, operator: Operator, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { key: key.to_owned(), operator, values: values.into_iter().map(Into::into).collect() }
    }

    /// The rule that holds exactly where this one does not.
    pub fn negated(&self) -> Self {
        let operator = match self.operator {
            Operator::In => Operator::NotIn,
            Operator::NotIn => Operator::In,
            Operator::Exists => Operator::DoesNotExist,
            Operator::DoesNotExist => Operator::Exists,
        };
        Self { operator, ..self.clone() }
    }

    /// Whether no labels can meet both.
    pub fn excludes(&self, other: &Self) -> bool {
        let one_way = |one: &Self, other: &Self| match (one.operator, other.operator) {
            (Operator::In, Operator::In) => !one.values.iter().any(|value| other.values.contains(value)),
            (Operator::In, Operator::NotIn) => one.values.iter().all(|value| other.values.contains(value)),
            (Operator::In | Operator::Exists, Operator::DoesNotExist) => true,
            _ => false,
        };
        self.key == other.key && (one_way(self, other) || one_way(other, self))
    }

    pub fn holds(&self, labels: &dyn HasLabels) -> bool {
        let value = labels.label(&self.key);
        let listed = || value.is_some_and(|value| self.values.iter().any(|listed| listed == value));
        match self.operator {
            Operator::In => listed(),
            Operator::NotIn => !listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
        }
    }
}

/// In the syntax of `kubectl -l`.
impl fmt::Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&Vec::from_iter(self.requirements().map(|rule| rule.to_string())).join(","))
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = &self.key;
        match (self.operator, self.values.as_slice()) {
            (Operator::In, [value]) => write!(formatter, "{key}={value}"),
            (Operator::NotIn, [value]) => write!(formatter, "{key}!={value}"),
            (Operator::In, values) => write!(formatter, "{key} in ({})", values.join(",")),
            (Operator::NotIn, values) => write!(formatter, "{key} notin ({})", values.join(",")),
            (Operator::Exists, _) => write!(formatter, "{key}"),
            (Operator::DoesNotExist, _) => write!(formatter, "!{key}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_first_failing_rule_is_named() {
        let selector: Selector = serde_json::from_value(json!({
            "matchLabels": {"role": "task"},
            "matchExpressions": [
                {"key": "tier", "operator": "NotIn", "values": ["gold", "silver"]},
                {"key": "owner", "operator": "Exists"},
                {"key": "legacy", "operator": "DoesNotExist"},
            ],
        }))
        .unwrap();
        for (labels, failing) in [
            (json!({"role": "task", "owner": ""}), None),
            (json!(null), Some("role=task")),
            (json!({"role": "task", "tier": "gold"}), Some("tier notin (gold,silver)")),
            (json!({"role": "task"}), Some("owner")),
            (json!({"role": "task", "owner": "a", "legacy": ""}), Some("!legacy")),
        ] {
            assert_eq!(selector.first_failing(&labels).map(|rule| rule.to_string()).as_deref(), failing);
            assert_eq!(selector.matches(&labels), failing.is_none());
        }
    }
}
