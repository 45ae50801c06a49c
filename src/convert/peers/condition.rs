//! What a rule asks of a pod or a container, as far as `match` and `exclude` can say it.

use serde_json::{Value, json};

use super::OrRefusal;
use crate::merge::glob;
use crate::pod::drops_false;
use crate::pod::image::Image;

const TOO_INVOLVED: &str = "these conditions together are more than match and exclude can say; split the rule";
/// Joining conditions multiplies their alternatives, so they need a limit. A policy holds far fewer, but many names of
/// namespaces can still become one rule.
const MOST_ALTERNATIVES: usize = 256;

/// The condition holds if one fragment of `any` fits, and no fragment of `none` does.
#[derive(Clone, Debug, PartialEq)]
pub struct PodCondition {
    pub any: Vec<Value>,
    pub none: Vec<Value>,
}

impl PodCondition {
    pub fn always() -> Self {
        Self::one_of([json!({})])
    }

    pub fn constant(holds: bool) -> Self {
        Self::one_of(holds.then(|| json!({})))
    }

    pub fn one_of(fragments: impl IntoIterator<Item = Value>) -> Self {
        Self { any: fragments.into_iter().collect(), none: Vec::new() }
    }

    pub fn none_of(fragments: impl IntoIterator<Item = Value>) -> Self {
        Self { none: fragments.into_iter().collect(), ..Self::always() }
    }

    /// Whether `any` lets everything in.
    pub fn is_open(&self) -> bool {
        self.any.contains(&json!({}))
    }

    pub fn is_never(&self) -> bool {
        self.any.is_empty() || self.none.contains(&json!({}))
    }

    pub fn and(mut self, other: Self) -> OrRefusal<Self> {
        if self.any.len() * other.any.len() > MOST_ALTERNATIVES
            || self.none.len() + other.none.len() > MOST_ALTERNATIVES
        {
            return Err(TOO_INVOLVED.into());
        }
        let pairs = self.any.iter().flat_map(|one| other.any.iter().map(move |other| both(one, other)));
        let any = pairs.filter_map(Result::transpose).collect::<OrRefusal<_>>()?;
        self.none.extend(Vec::from_iter(other.none.into_iter().filter(|fragment| !self.none.contains(fragment))));
        Ok(Self { any, none: self.none })
    }

    pub fn or(mut self, other: Self) -> OrRefusal<Self> {
        if self.is_never() || other == Self::always() {
            Ok(other)
        } else if other.is_never() || self == Self::always() {
            Ok(self)
        } else if self.none == other.none && self.any.len() < MOST_ALTERNATIVES {
            self.any.extend(Vec::from_iter(other.any.into_iter().filter(|fragment| !self.any.contains(fragment))));
            Ok(self)
        } else if self.is_open() && other.is_open() {
            self.not()?.and(other.not()?)?.not()
        } else {
            Err(TOO_INVOLVED.into())
        }
    }

    pub fn not(self) -> OrRefusal<Self> {
        match (self.is_open(), self.none.is_empty()) {
            _ if self.is_never() => Ok(Self::always()),
            (true, _) => Ok(Self::one_of(self.none)),
            (false, true) => Ok(Self::none_of(self.any)),
            (false, false) => Err(TOO_INVOLVED.into()),
        }
    }

    pub fn all(mut parts: impl Iterator<Item = OrRefusal<Self>>) -> OrRefusal<Self> {
        parts.try_fold(Self::always(), |all, part| all.and(part?))
    }

    pub fn some(mut parts: impl Iterator<Item = OrRefusal<Self>>) -> OrRefusal<Self> {
        parts.try_fold(Self::constant(false), |some, part| some.or(part?))
    }
}

/// The fragment that fits what both do. None if nothing can.
fn both(one: &Value, other: &Value) -> OrRefusal<Option<Value>> {
    let is_glob = |value: &Value| value.as_str().is_some_and(glob::is_glob);
    Ok(match (one, other) {
        (Value::Object(fields), Value::Object(others)) => {
            let mut joined = fields.clone();
            for (name, other) in others {
                let Some(field) = fields.get(name).map_or(Ok(Some(other.clone())), |one| both(one, other))? else {
                    return Ok(None);
                };
                joined.insert(name.clone(), field);
            }
            Some(joined.into())
        }
        (Value::Array(entries), Value::Array(others)) => Some(entries.iter().chain(others).cloned().collect()),
        _ if one == other || other == "*" => Some(one.clone()),
        _ if one == "*" => Some(other.clone()),
        (Value::String(pattern), Value::String(text)) if !is_glob(other) => {
            glob::fits(pattern, text).then(|| other.clone())
        }
        (Value::String(text), Value::String(pattern)) if !is_glob(one) => {
            glob::fits(pattern, text).then(|| one.clone())
        }
        _ if is_glob(one) || is_glob(other) => return Err(TOO_INVOLVED.into()),
        _ => None,
    })
}

/// The other tools' value for a field, in which `*` and `?` are wild and nothing escapes, as a fragment's.
pub fn pattern(field: &str, value: &Value) -> OrRefusal<Value> {
    match value {
        Value::String(text) if field == "image" && fits_more_in_full(text) => Err(format!(
            "the image pattern {text:?} would also fit short names, which podtailor reads in full (nginx is \
             docker.io/library/nginx:latest); if that is fine, write the fragment by hand"
        )),
        Value::String(text) => Ok(text.replace('\\', "\\\\").into()),
        Value::Bool(false) if drops_false(field) => {
            Err(format!("the API server never stores {field}: false; exclude true instead"))
        }
        Value::Bool(_) | Value::Number(_) => Ok(value.clone()),
        _ => Err(format!("{field} is compared with {value}, which is no plain value; write a fragment in match")),
    }
}

/// Whether podtailor would match more images than the other tool did, because it spells short names out in full. A few
/// short forms are tried.
fn fits_more_in_full(pattern: &str) -> bool {
    let example = pattern.replace(['*', '?'], "x");
    let short = example.trim_start_matches("docker.io/").trim_start_matches("library/").trim_end_matches(":latest");
    let fits_in_full = |written: &str| Image::parse(written).is_some_and(|image| glob::fits(pattern, &image.in_full()));
    [short, "x", "x:1", "x/x"].iter().any(|written| !glob::fits(pattern, written) && fits_in_full(written))
}
