//! Fills in `$(NAME)` in a policy's templates. An entry whose variable has no value, or a bad one, is left out.

pub mod conditions;
mod namespace_values;
mod slots;
mod sources;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use crate::api::tailoring::Variable;
use crate::merge::{Omission, Skip, SkipReason, env_references};
use crate::pod::{
    ContainerList, Object, PodPath, Quantity, abridged, entries, identity_of, is_map_field, items, name_of,
};

pub use namespace_values::{hash_of_values_read, have_values_changed};
pub use slots::{LONGEST_TEXT, Slot};
pub use sources::Sources;

/// The uses of declared variables in a text. Any other `$(…)` is Kubernetes' own, and so is `$$(NAME)`.
pub fn references<'v>(text: &str, variables: &'v [Variable]) -> Vec<(Range<usize>, &'v Variable)> {
    let (mut found, mut position) = (Vec::new(), 0);
    while let Some(start) = text[position..].find('$').map(|offset| position + offset) {
        let rest = &text[start + 1..];
        let after = |name: &str| rest.strip_prefix('(')?.strip_prefix(name)?.strip_prefix(')');
        let variable = variables.iter().find(|variable| after(&variable.name).is_some());
        position = start + variable.map_or(1 + usize::from(rest.starts_with('$')), |it| it.name.len() + "$()".len());
        found.extend(variable.map(|variable| (start..position, variable)));
    }
    found
}

/// One policy's variables, and where their values come from.
#[derive(Clone, Copy)]
pub struct Filler<'a> {
    pub variables: &'a [Variable],
    /// None gives stand-ins, with which a template can be judged before there is a pod.
    pub sources: Option<Sources<'a>>,
}

/// A whole template, for judging it.
pub fn with_stand_ins(variables: &[Variable], template: &Value) -> Value {
    let filler = Filler { variables, sources: None };
    let mut filled = filler.pod(template).0.into_owned();
    for list in ContainerList::BOTH {
        let entries = filled.pointer_mut(&format!("/spec/{}", list.field)).and_then(Value::as_array_mut);
        entries.into_iter().flatten().for_each(|entry| *entry = filler.container(entry, &[]).0.into_owned());
    }
    filled
}

/// Most parts of a template use no variable, and those need not be copied for each pod.
fn has_a_dollar(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('$'),
        Value::Array(list) => list.iter().any(has_a_dollar),
        Value::Object(fields) => fields.values().any(has_a_dollar),
        _ => false,
    }
}

impl Filler<'_> {
    /// A template, but for its container entries, which have [`Self::container`]. Their images are filled in here, since
    /// those decide which containers there are.
    pub fn pod(self, template: &Value) -> (Cow<'_, Value>, Vec<Omission>) {
        let images = ContainerList::all_in(&template["spec"]).map(|entry| &entry["image"]);
        let of_spec = entries(&template["spec"]).filter(|(field, _)| !ContainerList::is_named(field));
        let mut parts = of_spec.map(|(_, value)| value).chain(images).chain([&template["metadata"]]);
        if self.variables.is_empty() || !parts.any(has_a_dollar) {
            return (Cow::Borrowed(template), Vec::new());
        }
        let mut walk = TemplateWalk { filler: self, trail: Vec::new(), root: 0, omitted: Vec::new() };
        (Cow::Owned(walk.value(template).unwrap_or_default()), walk.omitted)
    }

    /// `omitted` is what [`Self::pod`] left out. What uses a volume or an `env` entry that is left out goes with it.
    pub fn container<'e>(self, entry: &'e Value, omitted: &[Omission]) -> (Cow<'e, Value>, Vec<Omission>) {
        if omitted.is_empty() && !has_a_dollar(entry) {
            return (Cow::Borrowed(entry), Vec::new());
        }
        let mut walk = TemplateWalk { filler: self, trail: vec!["spec", "container"], root: 2, omitted: Vec::new() };
        let (mut filled, mut gone) = (walk.value(entry).unwrap_or_default(), walk.omitted);
        let lists = [("env", "value"), ("volumeMounts", "subPathExpr"), ("volumeDevices", "")];
        for (list, expanded) in lists {
            let users = filled.get_mut(list).filter(|_| !omitted.is_empty() || !gone.is_empty());
            let (Some(Value::Array(users)), Some(identity)) = (users, identity_of("container", list)) else { continue };
            users.retain(|user| {
                let is_its_volume =
                    |it: &&Omission| list != "env" && it.path == PodPath::spec("volumes").key(name_of(user));
                let is_its_variable = |it: &&Omission| {
                    it.path.key_in("env").is_some()
                        && env_references(&user[expanded]).any(|name| name == name_of(&it.value))
                };
                let used = omitted.iter().find(is_its_volume).or_else(|| gone.iter().find(is_its_variable));
                let Some(skip) = used.map(|used| used.skip.clone()) else { return true };
                gone.push(Omission { path: PodPath::from(list).key(&identity.key(user)), value: user.clone(), skip });
                false
            });
        }
        (Cow::Owned(filled), gone)
    }

    /// A value is text: it is never expanded again, by podtailor or by Kubernetes.
    pub fn text<'t>(self, text: &'t str, slot: Slot<'_>) -> Result<Cow<'t, str>, Skip> {
        let references = references(text, self.variables);
        let Some((_, first)) = references.first() else { return Ok(text.into()) };
        let (mut filled, mut position) = (String::new(), 0);
        for (range, variable) in &references {
            let value = match self.sources {
                Some(sources) => sources.value_of(variable),
                None => {
                    self.variables.iter().position(|it| it.name == variable.name).map(|at| (at + 1).to_string().into())
                }
            };
            let value =
                value.ok_or_else(|| Skip::new(SkipReason::NoValue, format!("$({}) has no value", variable.name)))?;
            filled += &text[position..range.start];
            position = range.end;
            if filled.len() <= slots::LONGEST_TEXT {
                filled.push_str(&if slot == Slot::Env { value.replace('$', "$$").into() } else { value });
            }
        }
        filled += &text[position..];
        match (self.sources, slot.lacks(&filled)) {
            (None, _) => Ok(slot.stand_in_amount().map_or(filled.into(), Cow::from)),
            (Some(sources), None) => above_the_limit(first, slot, &filled, sources).map_or(Ok(filled.into()), Err),
            (Some(_), Some(what)) => {
                let name = &first.name;
                let filled = abridged(&filled, 64);
                Err(Skip::new(SkipReason::BadValue, format!("$({name}) gives {filled:?}, which is not {what}")))
            }
        }
    }
}

/// An override's request would push out a limit below it. One that was worked out from the container must not.
fn above_the_limit(variable: &Variable, slot: Slot<'_>, request: &str, sources: Sources<'_>) -> Option<Skip> {
    let (Slot::Request(resource), true) = (slot, variable.adjusts_an_amount()) else { return None };
    let limit = Quantity::of(&sources.container?["resources"]["limits"][resource])?;
    (Quantity::of(&request.into())? > limit).then(|| {
        Skip::new(
            SkipReason::RequestAboveLimit,
            format!("the request of {request} would be above the limit of {limit}"),
        )
    })
}

struct TemplateWalk<'f, 'v> {
    filler: Filler<'f>,
    trail: Vec<&'v str>,
    /// How many steps of the trail lead to where the walk began, from which an omission's path starts.
    root: usize,
    omitted: Vec<Omission>,
}

impl<'v> TemplateWalk<'_, 'v> {
    /// Outside lists, where the smallest part that can be left out is one text or one whole entry.
    fn value(&mut self, value: &'v Value) -> Option<Value> {
        match (value, &self.trail[..]) {
            (Value::Object(fields), _) => {
                let mut filled = Object::new();
                for (name, field) in fields {
                    self.trail.push(name);
                    filled.extend(self.value(field).map(|field| (name.clone(), field)));
                    self.trail.pop();
                }
                Some(filled.into())
            }
            (Value::Array(entries), ["spec", "containers" | "initContainers"]) => {
                Some(entries.iter().filter_map(|entry| self.with_its_image(entry)).collect())
            }
            (Value::Array(_), [.., parent, list]) => {
                let identity = identity_of(parent, list);
                let key = |entry: &Value| identity.map(|identity| identity.key(entry).into_owned());
                Some(items(value).iter().filter_map(|entry| self.or_omit(entry, || key(entry))).collect())
            }
            _ => self.or_omit(value, || None),
        }
    }

    fn with_its_image(&mut self, entry: &'v Value) -> Option<Value> {
        let mut filled = entry.clone();
        if let Some(image) = filled.get_mut("image") {
            self.trail.push("image");
            let outcome = self.whole(&entry["image"], false);
            self.trail.pop();
            *image = outcome.map_err(|skip| self.omit(&entry["image"], Some(name_of(entry)), skip)).ok()?;
        }
        Some(filled)
    }

    fn or_omit(&mut self, value: &'v Value, key: impl FnOnce() -> Option<String>) -> Option<Value> {
        let filled = self.whole(value, false);
        filled.map_err(|skip| self.omit(value, key().as_deref(), skip)).ok()
    }

    /// `key` names an entry of the list that the trail leads to. Few values are left out, so only they get a path.
    fn omit(&mut self, value: &Value, key: Option<&str>, skip: Skip) {
        let mut path = PodPath::default();
        for (depth, step) in self.trail.iter().enumerate().skip(self.root) {
            let is_in_a_map = self.trail[..depth].last().is_some_and(|field| is_map_field(field));
            path = if is_in_a_map { path.key(step) } else { path.field(step) };
        }
        let path = key.map_or_else(|| path.clone(), |key| path.key(key));
        self.omitted.push(Omission { path, value: value.clone(), skip });
    }

    /// `is_compared` says that the operator beside it takes a number.
    fn whole(&mut self, value: &'v Value, is_compared: bool) -> Result<Value, Skip> {
        match value {
            _ if !has_a_dollar(value) => Ok(value.clone()),
            Value::String(text) => match Slot::at(&self.trail) {
                Some(Slot::LabelValue) if is_compared => self.filler.text(text, Slot::Number).map(Value::from),
                Some(slot) => self.filler.text(text, slot).map(Value::from),
                None => Ok(value.clone()),
            },
            Value::Array(entries) => entries.iter().map(|entry| self.whole(entry, is_compared)).collect(),
            Value::Object(fields) => {
                let is_compared = value["operator"] == "Gt" || value["operator"] == "Lt";
                let fill = |(name, field): (&'v String, &'v Value)| {
                    self.trail.push(name);
                    let filled = self.whole(field, is_compared);
                    self.trail.pop();
                    Ok((name.clone(), filled?))
                };
                fields.iter().map(fill).collect::<Result<Object, _>>().map(Value::Object)
            }
            _ => Ok(value.clone()),
        }
    }
}
