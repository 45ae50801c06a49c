//! Preconditions that compare one field with literals.

use serde_json::{Value, json};

use super::OrRefusal;
use super::expression::{RuleContext, Term, unknown, whole};
use crate::convert::peers::change::{every_in, nest};
use crate::convert::peers::condition::{PodCondition, pattern};
use crate::convert::peers::scope::only_fields;
use crate::merge::glob;
use crate::pod::{is_map_field, is_unset, items, text};

/// What a rule's preconditions ask of the pod and of a container. Both must hold.
pub struct Preconditions {
    pub pod: PodCondition,
    /// The condition on the element of a `foreach`.
    pub container: PodCondition,
}

/// A condition, and whether it is about the element of a `foreach`.
type ParsedTest = (PodCondition, bool);

pub fn read(preconditions: &Value, context: &RuleContext<'_>) -> OrRefusal<Preconditions> {
    if !preconditions.is_array() {
        only_fields(preconditions, &["any", "all"])?;
    }
    let all = if preconditions.is_array() { preconditions } else { &preconditions["all"] };
    let tests =
        |list: &Value| items(list).iter().map(|entry| test(entry, context)).collect::<OrRefusal<Vec<ParsedTest>>>();
    let mut all = tests(all)?;
    let any = tests(&preconditions["any"])?;
    if let Some((_, of_element)) = any.first() {
        if any.iter().any(|(_, other)| other != of_element) {
            return Err("any mixes conditions on the pod and on the element; split the rule".into());
        }
        all.push((PodCondition::some(any.iter().map(|(condition, _)| Ok(condition.clone())))?, *of_element));
    }
    let about = |wanted: bool| {
        PodCondition::all(all.iter().filter(|(_, it)| *it == wanted).map(|(condition, _)| Ok(condition.clone())))
    };
    Ok(Preconditions { pod: about(false)?, container: about(true)? })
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
        let (steps, of_element, _) = field(list, context)?;
        let present = PodCondition::one_of([nest(&steps, "*".into())]);
        return match (operator, value.as_i64().or_else(|| text(value).parse().ok())) {
            ("GreaterThan" | "NotEquals", Some(0)) | ("GreaterThanOrEquals", Some(1)) => Ok((present, of_element)),
            ("Equals" | "LessThanOrEquals", Some(0)) | ("LessThan", Some(1)) => Ok((present.not()?, of_element)),
            _ => Err(format!("it counts {list}, and a fragment can only ask whether there is any; use match")),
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
    if expression.starts_with("request.operation")
        && context.terms(expression)?.first() == Some(&Term::Path(vec!["request".into(), "operation".into()]))
    {
        let lists_creation = values.iter().any(|value| glob::fits(text(value), "CREATE"));
        return Ok((PodCondition::constant(lists_creation != is_negated), false));
    }
    let (steps, of_element, default) = field(expression, context)?;
    let equal = PodCondition::some(values.iter().map(|value| equals(&steps, default.as_ref(), value, context)))?;
    // With no default, a missing field is an error, and the rule does nothing.
    let readable = if default.is_some() || steps.ends_with(&["namespace".into()]) {
        PodCondition::always()
    } else {
        PodCondition::one_of([nest(&steps, "*".into())])
    };
    Ok((if is_negated { equal.not()?.and(readable)? } else { equal }, of_element))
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
        Value::Bool(flag) if !flag => at(true.into()).not(),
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
