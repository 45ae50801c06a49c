//! The JMESPath expressions that are recognised: paths and literals, joined by `||`.

use serde_json::Value;

use super::OrRefusal;
use crate::api::Kind;
use crate::api::tailoring::{Field, Variable, VariableSource};
use crate::convert::peers::scope::{MatchedKind, only_fields, only_fields_in_each};
use crate::pod::{Object, entries, items, name_of, text};

/// What a context entry that reads the pod's namespace stands for.
const NAMESPACE: &str = "namespaceObject";

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// Fields from one of Kyverno's roots, such as `request`.
    Path(Vec<String>),
    Literal(Value),
}

/// What names mean in one rule.
pub struct RuleContext<'a> {
    pub subject: MatchedKind,
    /// In a `foreach`, the lists of containers that it goes over.
    pub lists: Vec<String>,
    context: Vec<(String, Vec<Term>)>,
    variables: &'a mut Vec<Variable>,
}

/// The expression in a text that is nothing else.
pub fn whole(text: &str) -> Option<&str> {
    Some(text.trim().strip_prefix("{{")?.strip_suffix("}}")?.trim())
}

/// The refusal of an expression that gives a value.
pub fn unknown(expression: &str) -> String {
    let (what, advice) = match expression {
        _ if ["userInfo", "serviceAccountNamespace", "request.roles", "request.clusterRoles"]
            .iter()
            .any(|root| expression.contains(root)) =>
        {
            ("reads the requesting user", "keep the rule with Kyverno")
        }
        _ if expression.contains('(') && expression.contains("resources.") => {
            ("computes an amount", "use variables, with percent, min and max")
        }
        _ if expression.contains('(') => {
            ("computes a value", "put the value in a label or annotation, and use variables")
        }
        _ => ("reads what a policy cannot", "put the value in a label or annotation, and use variables"),
    };
    format!("the expression {expression:?} {what}; {advice}")
}

impl<'a> RuleContext<'a> {
    pub fn new(subject: MatchedKind, variables: &'a mut Vec<Variable>) -> Self {
        Self { subject, lists: Vec::new(), context: Vec::new(), variables }
    }

    /// How an expression on the pod starts.
    pub fn pod_prefix(&self) -> String {
        ["request", "object"].into_iter().chain(self.subject.root()).map(|step| format!("{step}.")).collect()
    }

    pub fn add_context(&mut self, context: &Value) -> OrRefusal<()> {
        only_fields_in_each(
            context,
            &["name", "variable", "apiCall", "configMap", "globalReference", "imageRegistry"],
        )?;
        for entry in items(context) {
            let name = name_of(entry);
            let call = &entry["apiCall"];
            let variable = &entry["variable"];
            only_fields(variable, &["value", "jmesPath", "default"])?;
            let url = text(&call["urlPath"]).replace(' ', "").replace("request.object.metadata.", "request.");
            let mut terms = match (variable.get("value"), variable["jmesPath"].as_str()) {
                (Some(value), None) if !value.to_string().contains("{{") => vec![Term::Literal(value.clone())],
                (None, Some(expression)) => self.terms(expression)?,
                _ if url == "/api/v1/namespaces/{{request.namespace}}" && call["method"] != "POST" => {
                    only_fields(call, &["urlPath", "jmesPath", "method", "default"])?;
                    let mut terms = call["jmesPath"].as_str().map_or(Ok(vec![Term::Path(Vec::new())]), parse)?;
                    for term in &mut terms {
                        if let Term::Path(steps) = term {
                            steps.insert(0, NAMESPACE.into());
                        }
                    }
                    terms
                }
                _ => {
                    let kind =
                        entries(entry).map(|(kind, _)| kind.as_str()).find(|kind| *kind != "name").unwrap_or("nothing");
                    let advice = match kind {
                        "variable" => return Err(unknown(&variable.to_string())),
                        "configMap" => {
                            "bring the ConfigMap with copies and use configMapKeyRef, or put the value in an annotation of the namespace and use variables"
                        }
                        "imageRegistry" => {
                            "for another registry write images entries, and otherwise keep the rule with Kyverno"
                        }
                        _ => "put the value in a label or annotation of the namespace, and use variables",
                    };
                    return Err(format!("{name:?} comes from a look-up by {kind}, and a policy makes none; {advice}"));
                }
            };
            terms
                .extend([variable, call].iter().filter_map(|holder| holder.get("default")).cloned().map(Term::Literal));
            self.context.push((name.to_owned(), terms));
        }
        Ok(())
    }

    /// Parses an expression. The context's names are replaced, and the terms after the first literal are dropped, since
    /// they are never reached.
    pub fn terms(&self, expression: &str) -> OrRefusal<Vec<Term>> {
        let mut terms = Vec::new();
        for term in parse(expression)? {
            let Term::Path(steps) = &term else {
                terms.push(term);
                continue;
            };
            match self.context.iter().rfind(|(name, _)| *name == steps[0]).map(|(_, meant)| &meant[..]) {
                None => terms.push(term),
                Some(meant) if steps.len() == 1 => terms.extend_from_slice(meant),
                Some([Term::Path(start)]) => terms.push(Term::Path([start, &steps[1..]].concat())),
                Some(_) => return Err(unknown(expression)),
            }
        }
        let is_final = |term: &Term| matches!(term, Term::Literal(value) if value != "");
        terms.truncate(terms.iter().position(is_final).map_or(terms.len(), |last| last + 1));
        if terms.len() > crate::api::tailoring::MOST_ENTRIES { Err(unknown(expression)) } else { Ok(terms) }
    }

    /// A value with podtailor's variables in the place of Kyverno's. `has_element` says that it is for that container.
    pub fn value(&mut self, value: &Value, has_element: bool) -> OrRefusal<Value> {
        match value {
            Value::String(text) => self.text(text, has_element).map(Value::from),
            Value::Array(list) => list.iter().map(|entry| self.value(entry, has_element)).collect(),
            Value::Object(fields) => {
                let field =
                    |(name, value): (&String, _)| Ok((plain_key(name)?.to_owned(), self.value(value, has_element)?));
                fields.iter().map(field).collect::<OrRefusal<Object>>().map(Value::Object)
            }
            _ => Ok(value.clone()),
        }
    }

    fn text(&mut self, written: &str, has_element: bool) -> OrRefusal<String> {
        if written.matches("$(").count() > written.matches("\\$(").count() {
            return Err(format!(
                "in {written:?}, Kyverno reads $(…) as a reference into the policy; write \\$( for Kubernetes' own"
            ));
        }
        let mut result = String::new();
        let mut rest = written;
        while let Some((before, opened)) = rest.split_once("{{") {
            let (expression, after) =
                opened.split_once("}}").filter(|(inner, _)| !inner.contains("{{")).ok_or_else(|| unknown(written))?;
            result += &match before.strip_suffix('\\') {
                Some(before) => format!("{before}{{{{{expression}}}}}"),
                None => before.to_owned() + &self.reference(expression.trim(), has_element)?,
            };
            rest = after;
        }
        Ok((result + rest).replace("\\$(", "$("))
    }

    fn reference(&mut self, expression: &str, has_element: bool) -> OrRefusal<String> {
        let mut variable = Variable::default();
        for term in self.terms(expression)? {
            match term {
                Term::Literal(Value::String(default)) => variable.default = Some(default),
                Term::Path(steps) => {
                    variable.from.push(self.source(&steps, has_element).ok_or_else(|| unknown(expression))?);
                    variable.default = None;
                    if variable.name.is_empty() {
                        variable.name = name_for(&steps);
                    }
                }
                Term::Literal(_) => return Err(unknown(expression)),
            }
        }
        if variable.from.is_empty() {
            return variable.default.ok_or_else(|| unknown(expression));
        }
        let known =
            self.variables.iter().find(|known| (&known.from, &known.default) == (&variable.from, &variable.default));
        if let Some(known) = known {
            return Ok(format!("$({})", known.name));
        }
        if self.variables.iter().any(|known| known.name == variable.name) {
            variable.name += &format!("_{}", self.variables.len());
        }
        let reference = format!("$({})", variable.name);
        self.variables.push(variable);
        Ok(reference)
    }

    fn source(&self, steps: &[String], has_element: bool) -> Option<VariableSource> {
        let steps = Vec::from_iter(steps.iter().map(String::as_str));
        let mut source = VariableSource::default();
        let key = steps.last().map(|key| (*key).to_owned());
        let in_pod = steps.strip_prefix(&["request", "object"]).and_then(|rest| self.subject.within_pod(rest).ok());
        // A Job that a CronJob made would give the CronJob's name.
        let has_its_name = [Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET].contains(&self.subject.0);
        match (&steps[..], in_pod) {
            (["request", "namespace"] | ["request", "object", "metadata", "namespace"], _)
            | ([NAMESPACE, "metadata", "name"], _) => source.field = Some(Field::Namespace),
            (["request", "name"] | ["request", "object", "metadata", "name"], _) if has_its_name => {
                source.field = Some(Field::Workload)
            }
            (_, Some(["metadata", "labels", _])) => source.pod_label = key,
            (_, Some(["metadata", "annotations", _])) => source.pod_annotation = key,
            (_, Some(["spec", "serviceAccountName"])) if self.subject.is_pod() => {
                source.field = Some(Field::ServiceAccount)
            }
            ([NAMESPACE, "metadata", "labels", _], _) => source.namespace_label = key,
            ([NAMESPACE, "metadata", "annotations", _], _) => source.namespace_annotation = key,
            _ if !has_element => return None,
            (["element", "name"], _) => source.field = Some(Field::ContainerName),
            (["element", "image"], _) => source.field = Some(Field::ContainerImage),
            (["element", "resources", "requests", _], _) => source.container_request = key,
            (["element", "resources", "limits", _], _) => source.container_limit = key,
            _ => return None,
        }
        Some(source)
    }
}

/// Names a variable. The prefix keeps it from hiding one of Kubernetes' own `$(NAME)` references.
fn name_for(steps: &[String]) -> String {
    let last = steps.last().and_then(|key| key.rsplit('/').next()).unwrap_or_default();
    format!("ITS_{}", last.to_ascii_uppercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"))
}

pub fn plain_key(key: &str) -> OrRefusal<&str> {
    match key {
        _ if key.contains("{{") => {
            Err(format!("the key {key:?} holds a variable, and a policy's keys are fixed; list the keys"))
        }
        _ if key.starts_with('$') => Err(format!("the directive {key} has no counterpart; use remove and override")),
        _ if key.ends_with(')') => {
            Err(format!("the anchor {key} has no counterpart here; use match, or give the whole entry"))
        }
        _ => Ok(key),
    }
}

fn parse(expression: &str) -> OrRefusal<Vec<Term>> {
    expression.split("||").map(|term| parse_term(term.trim()).ok_or_else(|| unknown(expression))).collect()
}

fn parse_term(term: &str) -> Option<Term> {
    let between =
        |quote: char| term.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.contains([quote, '\\']));
    if let Some(text) = between('\'').or(between('"').filter(|inner| inner.is_empty())) {
        return Some(Term::Literal(text.into()));
    }
    if let Some(json) = between('`') {
        return serde_json::from_str(json).ok().map(Term::Literal);
    }
    let mut steps = Vec::new();
    let mut rest = term.trim_end_matches("[]");
    loop {
        let is_bare = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let (step, after) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').filter(|(step, _)| !step.contains(['{', '\\']))?,
            None => rest.split_at(rest.find(|letter| !is_bare(letter)).unwrap_or(rest.len())),
        };
        steps.push(Some(step).filter(|step| !step.is_empty())?.to_owned());
        if after.is_empty() {
            return Some(Term::Path(steps));
        }
        rest = after.strip_prefix('.')?;
    }
}
