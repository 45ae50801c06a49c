//! A `generate` rule that clones one ConfigMap or Secret into namespaces, which is what `copies` does.

use serde_json::{Value, json};

use super::exceptions::PolicyExceptions;
use super::expression::whole;
use super::{Refusal, matching};
use crate::api::Kind;
use crate::convert::peers::OrRefusal;
use crate::convert::peers::assemble::{self, ChangeGroup};
use crate::convert::peers::change::{FieldAction, FieldChange, FieldPath};
use crate::convert::peers::scope::{MatchedKind, only_fields, texts};
use crate::pod::{entries, is_unset, name_of, text};

const RULE_FIELDS: [&str; 6] = ["name", "match", "exclude", "generate", "skipBackgroundRequests", "reportProperties"];
const GENERATE_FIELDS: [&str; 8] = [
    "apiVersion",
    "kind",
    "name",
    "namespace",
    "clone",
    "synchronize",
    "generateExisting",
    "orphanDownstreamOnPolicyDelete",
];

/// None for any other rule, such as one that renames the clone, or that something other than a Namespace sets off.
pub fn clone_into_namespaces(rule: &Value) -> Option<FieldChange> {
    let generate = &rule["generate"];
    let [kind, name, namespace] = [&generate["kind"], &generate["name"], &generate["clone"]["namespace"]].map(text);
    let is_a_clone = matches!(kind, "ConfigMap" | "Secret")
        && generate["clone"]["name"] == name
        && !(name.to_owned() + namespace).contains("{{");
    let goes_into_it =
        matches!(whole(text(&generate["namespace"])), Some("request.object.metadata.name" | "request.name"));
    // A workload may name a ConfigMap's copy itself, so that must keep its name.
    let entry = json!({"kind": kind, "namespace": namespace, "name": name, "tracked": false});
    (is_a_clone && goes_into_it && matching::is_only_for_namespaces(&rule["match"]))
        .then(|| FieldChange::new(&FieldPath::of(&["copies", kind, name]), FieldAction::Copy(entry)))
}

pub fn parts(
    rule: &Value,
    index: usize,
    change: FieldChange,
    exceptions: &PolicyExceptions<'_>,
) -> Result<Vec<ChangeGroup>, Refusal> {
    only_fields(rule, &RULE_FIELDS).map_err(|why| ("", why))?;
    only_fields(&rule["generate"], &GENERATE_FIELDS).map_err(|why| ("generate", why))?;
    if let Some(exception) = exceptions.naming(name_of(rule)).next() {
        return Err((
            "",
            format!("the PolicyException {} names it; put those namespaces in the rule's exclude", exception.name()),
        ));
    }
    let [matched, excluded] =
        ["match", "exclude"].map(|field| for_their_pods(&rule[field], "").map_err(|why| (field, why)));
    let scopes = matching::scopes(&json!({"match": matched?, "exclude": excluded?}), MatchedKind(Kind::POD))?;
    let parts = scopes.iter().map(|scope| assemble::parts(index, scope, std::slice::from_ref(&change)));
    Ok(parts.collect::<OrRefusal<Vec<_>>>().map_err(|why| ("match", why))?.concat())
}

/// Turns a clause that picks Namespaces into one that picks the pods in them. `field` is what holds the clause.
fn for_their_pods(clause: &Value, field: &str) -> OrRefusal<Value> {
    match clause {
        Value::Array(blocks) => blocks.iter().map(|block| for_their_pods(block, "")).collect(),
        Value::Object(_) if field == "resources" => {
            only_fields(
                clause,
                &["kinds", "name", "names", "namespaces", "selector", "namespaceSelector", "operations"],
            )?;
            let one_of =
                |fields: &[&str]| match Vec::from_iter(fields.iter().filter(|field| !is_unset(&clause[field])))[..] {
                    [] => Ok(Value::Null),
                    [field] => Ok(clause[field].clone()),
                    _ => Err(format!("it has more than one of {}; keep one", fields.join(", "))),
                };
            let kinds = texts(&clause["kinds"])?
                .into_iter()
                .map(|kind| if matching::is_namespace(kind) || kind == "*" { "Pod" } else { "Other" });
            Ok(json!({
                "kinds": Vec::from_iter(kinds),
                "operations": clause["operations"],
                "namespaces": one_of(&["name", "names", "namespaces"])?,
                "namespaceSelector": one_of(&["selector", "namespaceSelector"])?,
            }))
        }
        Value::Object(_) => entries(clause).map(|(field, value)| Ok((field, for_their_pods(value, field)?))).collect(),
        _ => Ok(clause.clone()),
    }
}
