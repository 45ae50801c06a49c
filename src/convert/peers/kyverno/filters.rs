//! The two kinds of JMESPath comparison that are recognised: a filter on a list, and a guard on the request.

use serde_json::{Value, json};

use super::expression::{RuleContext, Term};
use crate::convert::peers::OrRefusal;
use crate::convert::peers::change::nest;
use crate::convert::peers::condition::{PodCondition, pattern};

/// Splits `list[?filter] || fallback` into the filter, and the expression without it.
pub fn split(expression: &str) -> Option<(&str, String)> {
    let (list, rest) = expression.split_once("[?")?;
    let (filter, after) = rest.split_once(']')?;
    Some((filter, format!("{list}{after}")))
}

/// What a filter asks of a list's entry.
pub fn entry_condition(filter: &str, context: &RuleContext<'_>) -> OrRefusal<PodCondition> {
    let alternative = |all: &str| PodCondition::all(all.split("&&").map(|test| entry_test(test.trim(), context)));
    PodCondition::some(filter.split("||").map(alternative))
}

fn entry_test(test: &str, context: &RuleContext<'_>) -> OrRefusal<PodCondition> {
    let unknown = || format!("the filter {test:?} is more than a fragment can say; write it as match or exclude");
    let calls = [("starts_with(", "", "*"), ("ends_with(", "*", "")].into_iter();
    let call = calls
        .filter_map(|(start, before, after)| {
            Some((test.strip_prefix(start)?.strip_suffix(')')?.split_once(',')?, before, after))
        })
        .next();
    let ((field, wanted), before, after) =
        call.or_else(|| Some((test.split_once("==")?, "", ""))).unwrap_or(((test, ""), "", ""));
    let [Term::Path(steps)] = &context.terms(field).map_err(|_| unknown())?[..] else { return Err(unknown()) };
    let name = steps.last().map_or("", String::as_str);
    let wanted = match context.terms(wanted).as_deref() {
        // An empty object counts as false, so only a source that always has a field can be asked for by its name alone.
        _ if wanted.is_empty() && matches!(name, "configMap" | "hostPath" | "persistentVolumeClaim" | "secret") => {
            json!({})
        }
        Ok([Term::Literal(Value::String(text))]) if !text.is_empty() && !text.contains(['*', '?']) => {
            pattern(name, &format!("{before}{text}{after}").into())?
        }
        Ok([Term::Literal(value @ (Value::Number(_) | Value::Bool(true)))]) => value.clone(),
        _ => return Err(unknown()),
    };
    Ok(PodCondition::one_of([nest(steps, wanted)]))
}

/// The value of an expression that reads only the request's operation and kind, which are the same for each new pod.
pub fn constant(expression: &str, context: &RuleContext<'_>) -> Option<Value> {
    let value = |operand: &str| match context.terms(operand).ok()?.first()? {
        Term::Literal(value) => Some(value.clone()),
        Term::Path(steps) => match &*steps.join(".") {
            "request.operation" => Some("CREATE".into()),
            "request.object.kind" | "request.kind.kind" => Some(context.subject.0.name.into()),
            _ => None,
        },
    };
    let holds = |comparison: &str| {
        let (operator, (one, other)) =
            ["==", "!="].into_iter().find_map(|it| Some((it, comparison.split_once(it)?)))?;
        Some((value(one)? == value(other)?) == (operator == "=="))
    };
    let all_hold = |all: &str| all.split("&&").try_fold(true, |all, comparison| Some(holds(comparison)? && all));
    value(expression)
        .or_else(|| expression.split("||").try_fold(false, |any, all| Some(all_hold(all)? || any)).map(Value::from))
}
