//! Preconditions that compare one field with literals.

use serde_json::{Value, json};

use super::expression::{RuleContext, Term, unknown, whole};
use super::{OrRefusal, filters};
use crate::api::embedded::{container_fields, pod_spec_fields};
use crate::convert::peers::change::{FieldAction, FieldChange, FieldPath, every_in, nest};
use crate::convert::peers::condition::{PodCondition, pattern};
use crate::convert::peers::scope::{only_fields, only_fields_in_each};
use crate::merge::glob;
use crate::pod::{Quantity, is_map_field, is_quantity_field, is_unset, items, text};

/// What a rule's preconditions ask of the pod and of a container. Both must hold.
pub struct Preconditions {
    pub pod: PodCondition,
    /// The condition on the element of a `foreach`.
    pub container: PodCondition,
    /// One more that must hold.
    missing: Option<MissingTest>,
}

/// `{{ FIELD || 'word' }}` equals `word`, which holds where the field is absent or has that very value.
struct MissingTest {
    steps: Vec<String>,
    of_element: bool,
    word: String,
}

impl MissingTest {
    fn of(entry: &Value, context: &RuleContext<'_>) -> Option<Self> {
        let (steps, of_element, default) = field(whole(text(&entry["key"]))?, context).ok()?;
        let word = entry["value"]
            .as_str()
            .filter(|word| !word.is_empty() && !glob::is_glob(word) && default.is_some_and(|it| it == *word))?;
        (matches!(text(&entry["operator"]), "Equals" | "Equal") && type_at(&steps) != Some("boolean")).then(|| Self {
            steps,
            of_element,
            word: word.to_owned(),
        })
    }
}

impl Preconditions {
    /// Under a test for a missing value, a change that sets just that value is a default.
    pub fn as_defaults(&self, changes: Vec<FieldChange>) -> OrRefusal<Vec<FieldChange>> {
        let Some(MissingTest { steps, of_element, word }) = &self.missing else { return Ok(changes) };
        let is_at_it = |path: &FieldPath| {
            if *of_element { path.reaches_every() && path.0[3..] == *steps } else { path.0 == *steps }
        };
        let (change, value) = match &changes[..] {
            [change @ FieldChange { action: FieldAction::Set(value), path, .. }] if is_at_it(path) => (change, value),
            _ => {
                return Err(format!(
                    "it holds when {} is {word:?} or absent, and does not set just one plain value there; exclude the other values instead",
                    steps.join(".")
                ));
            }
        };
        let default =
            FieldChange { action: FieldChange::unless_present(&change.path, value.clone())?.action, ..change.clone() };
        let is_an_amount = matches!(&steps[..], [.., side, _] if is_quantity_field(side));
        let is_in_a_map = !is_an_amount && matches!(&steps[..], [.., map, _] if is_map_field(map));
        let cannot_hold_it =
            is_an_amount && Quantity::of(&word.as_str().into()).is_none() || type_at(steps) == Some("integer");
        if cannot_hold_it || value == word && !is_in_a_map {
            return Ok(vec![default]);
        }
        // `||` takes an empty text for a missing one, and only a map can hold that.
        let words = [word.as_str()].into_iter().chain(is_in_a_map.then_some(""));
        let has_the_word = PodCondition::one_of(words.map(|word| nest(steps, word.into())));
        let replacement = if *of_element {
            change.clone().for_containers(&has_the_word)
        } else {
            change.clone().for_pods(&has_the_word)
        };
        Ok(vec![replacement?, default])
    }
}

/// A condition, and whether it is about the element of a `foreach`.
type ParsedTest = (PodCondition, bool);

pub fn read(preconditions: &Value, context: &RuleContext<'_>) -> OrRefusal<Preconditions> {
    if !preconditions.is_array() {
        only_fields(preconditions, &["any", "all"])?;
    }
    let all = if preconditions.is_array() { preconditions } else { &preconditions["all"] };
    [all, &preconditions["any"]]
        .into_iter()
        .try_for_each(|list| only_fields_in_each(list, &["key", "operator", "value", "message"]))?;
    let mut all = Vec::from_iter(items(all));
    let mut any = Vec::from_iter(items(&preconditions["any"]));
    if any.len() == 1 {
        all.append(&mut any);
    }
    let missing = all
        .iter()
        .position(|entry| MissingTest::of(entry, context).is_some())
        .and_then(|position| MissingTest::of(all.remove(position), context));
    let tests =
        |list: Vec<&Value>| list.into_iter().map(|entry| test(entry, context)).collect::<OrRefusal<Vec<ParsedTest>>>();
    let mut all = tests(all)?;
    let any = tests(any)?;
    if let Some((_, of_element)) = any.first() {
        if any.iter().any(|(_, other)| other != of_element) {
            return Err("any mixes conditions on the pod and on the element; split the rule".into());
        }
        all.push((PodCondition::some(any.iter().map(|(condition, _)| Ok(condition.clone())))?, *of_element));
    }
    let about = |wanted: bool| {
        PodCondition::all(all.iter().filter(|(_, it)| *it == wanted).map(|(condition, _)| Ok(condition.clone())))
    };
    Ok(Preconditions { pod: about(false)?, container: about(true)?, missing })
}

fn test(entry: &Value, context: &RuleContext<'_>) -> OrRefusal<ParsedTest> {
    let key = text(&entry["key"]);
    let operator = text(&entry["operator"]);
    let value = &entry["value"];
    let Some(expression) = whole(key) else {
        return some_registry(key, operator, value).map(|condition| (condition, false));
    };
    if value.to_string().contains("{{") {
        return Err(format!("it compares {key} with another expression; compare it with a literal"));
    }
    let counted = expression.strip_suffix("length(@)").and_then(|list| list.trim_end().strip_suffix('|'));
    if let Some(list) = counted.or_else(|| expression.strip_prefix("length(")?.strip_suffix(')')) {
        let (filter, list) =
            filters::split(list).map_or((None, list.to_owned()), |(filter, list)| (Some(filter), list));
        let (steps, of_element, default) = field(&list, context).map_err(|_| unknown_test(key))?;
        let present = PodCondition::one_of([nest(&steps, "*".into())]);
        let fitting = match filter {
            Some(filter) => PodCondition::one_of(
                filters::entry_condition(filter, context)
                    .map_err(|why| format!("in {key}, {why}"))?
                    .any
                    .into_iter()
                    .map(|entry| nest(&steps, json!([entry]))),
            ),
            None => present.clone(),
        };
        // With no default, a missing list is an error, and the rule does nothing.
        let readable =
            if default.is_some() || steps.ends_with(&["containers".into()]) { PodCondition::always() } else { present };
        return match (operator, value.as_i64().or_else(|| text(value).parse().ok())) {
            ("GreaterThan" | "NotEquals", Some(0)) | ("GreaterThanOrEquals", Some(1)) => Ok((fitting, of_element)),
            ("Equals" | "LessThanOrEquals", Some(0)) | ("LessThan", Some(1)) => {
                Ok((fitting.not()?.and(readable)?, of_element))
            }
            _ => Err(format!("{key} counts entries, and a fragment can only ask whether there is any; use match")),
        };
    }
    let (is_negated, values) = match (operator, value) {
        ("Equals" | "Equal", _) => (false, std::slice::from_ref(value)),
        ("NotEquals" | "NotEqual", _) => (true, std::slice::from_ref(value)),
        ("In" | "AnyIn" | "AllIn" | "NotIn" | "AnyNotIn" | "AllNotIn", Value::Array(values)) => {
            (operator.ends_with("NotIn"), &values[..])
        }
        _ => {
            return Err(format!(
                "the operator {operator} on {key} is arithmetic or needs a list; compare with plain values"
            ));
        }
    };
    if let Some(known) = filters::constant(expression, context) {
        let is_listed =
            values.iter().any(|value| *value == known || known.is_string() && glob::fits(text(value), text(&known)));
        // Kyverno's operators differ on whether the text "true" equals true.
        if values.iter().any(|value| value.is_string() != known.is_string()) {
            return Err(unknown_test(key));
        }
        return Ok((PodCondition::constant(is_listed != is_negated), false));
    }
    let (steps, of_element, default) =
        field(expression, context).map_err(|why| if why == unknown(expression) { unknown_test(key) } else { why })?;
    if is_negated
        && default.as_ref().is_some_and(|default| default.is_string() && !is_unset(default) && values.contains(default))
    {
        // An absent field counts as one of the values, so the test is that of a field with no default.
        let equal = PodCondition::some(values.iter().map(|value| equals(&steps, None, value, context)))?;
        return Ok((equal.not()?.and(PodCondition::one_of([nest(&steps, "?*".into())]))?, of_element));
    }
    let equal = PodCondition::some(values.iter().map(|value| equals(&steps, default.as_ref(), value, context)))?;
    // With no default, a missing field is an error, and the rule does nothing.
    let readable = if default.is_some() || steps.ends_with(&["namespace".into()]) {
        PodCondition::always()
    } else {
        PodCondition::one_of([nest(&steps, "*".into())])
    };
    Ok((if is_negated { equal.not()?.and(readable)? } else { equal }, of_element))
}

/// The JSON type of a field of the pod's spec, or of a container.
fn type_at(steps: &[String]) -> Option<&'static str> {
    let (schema, steps) = match steps {
        [spec, rest @ ..] if spec == "spec" => (pod_spec_fields(), rest),
        _ => (container_fields(), steps),
    };
    steps.iter().fold(schema, |schema, step| &schema["properties"][step])["type"].as_str()
}

fn unknown_test(key: &str) -> String {
    if key.contains("userInfo") {
        return unknown(key);
    }
    format!(
        "the condition {key:?} is more than a fragment can say; write it as match or exclude, or select the pods by a label"
    )
}

/// The steps in the pod or in the element, which of the two it is, and the value for when it is absent.
fn field(expression: &str, context: &RuleContext<'_>) -> OrRefusal<(Vec<String>, bool, Option<Value>)> {
    let (steps, default) = match &context.terms(expression)?[..] {
        [Term::Path(steps)] => (steps.clone(), None),
        [Term::Path(steps), Term::Literal(default)] => (steps.clone(), Some(default.clone())),
        _ => return Err(unknown(expression)),
    };
    let owned = |steps: &[&str]| steps.iter().map(|step| (*step).to_owned()).collect();
    match &Vec::from_iter(steps.iter().map(String::as_str))[..] {
        ["request", "namespace"] | ["request", "object", "metadata", "namespace"] => {
            Ok((owned(&["metadata", "namespace"]), false, None))
        }
        ["request", "object", "metadata", "name"] if !context.subject.is_pod() => Ok((Vec::new(), false, None)),
        // A fragment would take a pod's generateName for its name.
        ["request", "object", "metadata", "name"] => {
            Err("the pods of workloads have no name yet; use names in match".into())
        }
        ["request", "object", rest @ ..] if rest.len() > 1 => {
            Ok((owned(context.subject.within_pod(rest)?), false, default))
        }
        ["element", rest @ ..] if !context.lists.is_empty() && !rest.is_empty() => Ok((owned(rest), true, default)),
        _ => Err(unknown(expression)),
    }
}

/// The condition that the field at `steps` equals `value`. Empty `steps` stand for the workload's name.
fn equals(
    steps: &[String],
    default: Option<&Value>,
    value: &Value,
    context: &RuleContext<'_>,
) -> OrRefusal<PodCondition> {
    let [.., name] = steps else { return context.subject.named(&[text(value)]) };
    let is_in_a_map = matches!(steps, [.., map, _] if is_map_field(map));
    let at = |value: Value| PodCondition::one_of([nest(steps, value)]);
    let takes_absent = default.is_some_and(|default| {
        default == value || default.is_string() && value.is_string() && glob::fits(text(value), text(default))
    });
    match value {
        _ if !takes_absent => Ok(at(pattern(if is_in_a_map { "" } else { name }, value)?)),
        // `||` takes false for a missing value.
        _ if *value == false || *value != true && *value != "*" && type_at(steps) == Some("boolean") => {
            at(true.into()).not()
        }
        _ if value == "*" => Ok(PodCondition::always()),
        _ if is_unset(value) => at(if is_in_a_map { "?*" } else { "*" }.into()).not(),
        _ => Err(format!("it holds when {name} is {value} or absent; exclude the other values instead")),
    }
}

/// Reads the precondition that some container is from a registry: `key: REGISTRY`, `AnyIn`,
/// `images.containers.*.registry`.
fn some_registry(registry: &str, operator: &str, value: &Value) -> OrRefusal<PodCondition> {
    let expression = whole(text(value)).unwrap_or_default().replace(' ', "");
    let list =
        expression.trim_end_matches("||`[]`").strip_prefix("images.").and_then(|rest| rest.strip_suffix(".*.registry"));
    let list = list.filter(|list| every_in(list).is_some() && operator == "AnyIn" && !registry.contains("{{"));
    let list = list.ok_or_else(|| {
        format!("it looks for {registry:?} in {value}; compare one of the pod's fields with a literal")
    })?;
    Ok(PodCondition::one_of([json!({"spec": {list: [{"image": format!("{registry}/*")}]}})]))
}
