//! Checks an object against an OpenAPI schema, and gives its value as the API server would store it.

pub mod known;
pub mod resource;
pub mod strict;
pub mod suggest;

use serde_json::{Map, Value};

use super::tree::{Literal, NodeContent, YamlNode};
use super::{Findings, Manifest};
use crate::api::FieldProblem;
use crate::pod::PodPath;

/// What becomes of a field that the schema does not know. These are also the values of `--validate`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum UnknownFields {
    /// It is an error
    #[value(name = "strict", alias = "true")]
    Refuse,
    /// It is dropped, with a note
    #[value(name = "warn")]
    Drop,
    /// The field is kept, and so are nulls. This is for Kubernetes' own kinds, which may come from a newer cluster.
    #[value(skip)]
    Keep,
}

#[derive(Clone, Copy, Debug)]
pub struct Strictness {
    pub unknown: UnknownFields,
    /// Correct a key's letter case, and quote a number or boolean where a string belongs, each with a note.
    pub lenient: bool,
}

/// An object's value without the fields that were refused.
pub struct Checked {
    pub value: Value,
    /// The refused fields, and those that they were probably meant to be.
    faults: Vec<String>,
}

impl Checked {
    pub fn is_clean(&self) -> bool {
        self.faults.is_empty()
    }

    /// Whether a problem that later validation found may only be the echo of a field that is reported already.
    pub fn explains(&self, problem: &FieldProblem) -> bool {
        let is_within = |inner: &str, outer: &str| PodPath::from(inner).is_within(outer);
        self.faults.iter().any(|fault| is_within(fault, &problem.path) || is_within(&problem.path, fault))
    }
}

pub fn check(object: &Manifest, schema: &Value, rules: Strictness, findings: &mut Findings) -> Checked {
    let errors = findings.errors.len();
    let notes = findings.notes.len();
    let mut walk = SchemaWalk { object, rules, findings, path: String::new(), faults: Vec::new() };
    let mut value = walk.value(&object.node, schema).unwrap_or_default();
    value["apiVersion"] = object.api_version().into();
    value["kind"] = object.kind().into();
    let faults = walk.faults;
    findings.errors[errors..].sort();
    findings.notes[notes..].sort();
    Checked { value, faults }
}

/// The value of an object of one of Kubernetes' own kinds, if the fields that `schema` knows have the right types.
pub fn check_built_in(object: &Manifest, schema: &Value, findings: &mut Findings) -> Option<Value> {
    let checked = check(object, schema, Strictness { unknown: UnknownFields::Keep, lenient: false }, findings);
    checked.is_clean().then_some(checked.value)
}

struct SchemaWalk<'a> {
    object: &'a Manifest,
    rules: Strictness,
    findings: &'a mut Findings,
    path: String,
    faults: Vec<String>,
}

impl SchemaWalk<'_> {
    fn value(&mut self, node: &YamlNode, schema: &Value) -> Option<Value> {
        let expected = match (schema["type"].as_str(), &node.content) {
            (Some("object"), NodeContent::Map(entries)) => return Some(self.map(node, entries, schema)),
            (Some("array"), NodeContent::List(items)) => return Some(self.list(node, items, schema)),
            (Some("string"), NodeContent::Literal(literal))
                if literal.value.is_boolean() || literal.value.is_number() =>
            {
                return self.unquoted(node, literal, schema);
            }
            (Some("string"), _) => match node.as_str() {
                Some(text) => return self.string(node, text, schema),
                None => "a string",
            },
            (Some("integer"), NodeContent::Literal(literal)) if literal.value.is_number() => {
                let fits = |number: i64| schema["format"] != "int32" || i32::try_from(number).is_ok();
                match literal.value.as_i64() {
                    Some(number) if fits(number) => return Some(number.into()),
                    Some(_) => "a whole number that fits in 32 bits",
                    None => "a whole number",
                }
            }
            (Some("boolean"), NodeContent::Literal(literal)) if literal.value.is_boolean() => {
                return Some(node.to_value());
            }
            (Some("object"), _) => "a map",
            (Some("array"), _) => "a list",
            (Some("integer"), _) => "a whole number",
            (Some("boolean"), _) => "true or false",
            _ => {
                let value = node.to_value();
                if schema["x-kubernetes-int-or-string"] != true || value.is_string() || value.is_i64() {
                    return Some(value);
                }
                "a whole number or a string"
            }
        };
        self.refuse(node, format!("expected {expected}, found {}{}", node.describe(), suggest::repair(node, schema)));
        None
    }

    fn unquoted(&mut self, node: &YamlNode, literal: &Literal, schema: &Value) -> Option<Value> {
        let written = &literal.written;
        if !self.rules.lenient {
            self.refuse(node, format!("expected a string, found {}; quote it: {written:?}", node.describe()));
            return None;
        }
        self.note(node, format!("quoted as {written:?}, since a string belongs here"));
        self.string(node, written, schema)
    }

    fn string(&mut self, node: &YamlNode, text: &str, schema: &Value) -> Option<Value> {
        let allowed: Vec<&str> = schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        if allowed.is_empty() || allowed.contains(&text) {
            return Some(text.into());
        }
        self.refuse(node, format!("{text:?} is not allowed; use one of {}", allowed.join(", ")));
        None
    }

    fn list(&mut self, node: &YamlNode, items: &[YamlNode], schema: &Value) -> Value {
        self.count(node, items.len(), &schema["maxItems"]);
        // A refused entry leaves a null, so that the paths of later ones stay true.
        let checked = items.iter().enumerate().map(|(index, item)| {
            self.at(&format!("[{index}]"), |walk| walk.value(item, &schema["items"])).unwrap_or_default()
        });
        checked.collect()
    }

    fn map(&mut self, node: &YamlNode, entries: &[(std::sync::Arc<str>, YamlNode)], schema: &Value) -> Value {
        self.count(node, entries.len(), &schema["maxProperties"]);
        let faults = self.faults.len();
        let mut map = Map::new();
        for (key, child) in entries {
            let step = if self.path.is_empty() { key.to_string() } else { format!(".{key}") };
            let Some((key, value)) = self.at(&step, |walk| walk.entry(node, key, child, schema)) else { continue };
            if map.insert(key.clone(), value).is_some() {
                self.at(&step, |walk| {
                    walk.refuse(child, format!("{key:?} is given twice, in different cases; keep one"))
                });
            }
        }
        for name in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            let step = if self.path.is_empty() { name.to_owned() } else { format!(".{name}") };
            let reported = || self.faults[faults..].contains(&format!("{}{step}", self.path));
            if !map.contains_key(name) && !reported() {
                self.at(&step, |walk| walk.refuse(node, "this field is required".to_owned()));
            }
        }
        Value::Object(map)
    }

    fn entry(&mut self, parent: &YamlNode, key: &str, node: &YamlNode, schema: &Value) -> Option<(String, Value)> {
        let keeps = self.rules.unknown == UnknownFields::Keep;
        let (key, field) = match (schema["properties"].get(key), schema.get("additionalProperties")) {
            (Some(field), _) => (key, field),
            (None, Some(field)) => {
                if node.is_null() && !keeps {
                    self.note(node, "has no value, so it is dropped; write \"\" for an empty one".to_owned());
                }
                (key, field)
            }
            (None, None) if keeps || schema["x-kubernetes-preserve-unknown-fields"] == true => (key, &Value::Null),
            (None, None) => self.misnamed(parent, key, node, schema)?,
        };
        let value = if node.is_null() { keeps.then_some(Value::Null) } else { self.value(node, field) };
        Some((key.to_owned(), value?))
    }

    /// Reports a key that the schema lacks, and gives the field that it is read as, if any.
    fn misnamed<'s>(
        &mut self,
        parent: &YamlNode,
        key: &str,
        node: &YamlNode,
        schema: &'s Value,
    ) -> Option<(&'s str, &'s Value)> {
        let mut fields = schema["properties"].as_object().into_iter().flatten();
        if let Some((name, field)) = fields.find(|(name, _)| self.rules.lenient && name.eq_ignore_ascii_case(key)) {
            self.note(node, format!("read as {name:?}"));
            return Some((name, field));
        }
        let meant = suggest::field(key, schema).filter(|meant| parent.get(meant).is_none());
        let advice = meant.as_ref().map(|meant| format!("; did you mean {meant:?}?"));
        if self.rules.unknown == UnknownFields::Drop {
            self.note(node, format!("unknown field, dropped{}", advice.unwrap_or_default()));
        } else {
            self.refuse(node, format!("unknown field{}", advice.unwrap_or_else(|| suggest::choices(schema))));
            let parent_path = self.path.strip_suffix(key).unwrap_or_default();
            self.faults.extend(meant.map(|meant| format!("{parent_path}{meant}")));
        }
        None
    }

    fn count(&mut self, node: &YamlNode, count: usize, limit: &Value) {
        if let Some(limit) = limit.as_u64().filter(|limit| count as u64 > *limit) {
            self.refuse(node, format!("has {count} entries, over the limit of {limit}"));
        }
    }

    fn at<T>(&mut self, step: &str, visit: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push_str(step);
        let result = visit(self);
        self.path.truncate(self.path.len() - step.len());
        result
    }

    fn refuse(&mut self, node: &YamlNode, message: String) {
        self.findings.errors.push(self.object.diagnose_at(node.line, &self.path, message));
        self.faults.push(self.path.clone());
    }

    fn note(&mut self, node: &YamlNode, message: String) {
        self.findings.notes.push(self.object.diagnose_at(node.line, &self.path, message));
    }
}
