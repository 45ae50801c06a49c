//! Gatekeeper's mutators. Each changes one location.

use itertools::Itertools;
use serde_json::{Value, json};

use super::change::{FieldAction, FieldChange, FieldPath, every_in, nest, plain_name};
use super::condition::PodCondition;
use super::input::SharedInput;
use super::scope::{MatchedKind, PeerScope, in_namespaces, only_fields, only_fields_in_each, rules_of, texts};
use super::{OrRefusal, ParsedOriginal, assemble, kyverno};
use crate::api::Kind;
use crate::api::tailoring::{Field, Variable, VariableSource};
use crate::convert::draft::Draft;
use crate::manifest::Manifest;
use crate::pod::{Identity, items, text};

const NAMESPACE: &str = "OWN_NAMESPACE";
const MATCH_FIELDS: [&str; 8] =
    ["scope", "source", "kinds", "namespaces", "excludedNamespaces", "labelSelector", "namespaceSelector", "name"];

/// A place in the pod, and where that is one entry of a list: its key's field, its key, and the path within it.
#[derive(PartialEq)]
struct Location {
    path: FieldPath,
    entry: Option<(String, String, Vec<String>)>,
}

pub fn read(draft: &mut Draft<'_>, shared: &SharedInput) -> ParsedOriginal {
    let kind = draft.original.kind();
    let spec = &draft.original.value["spec"];
    let from = vec![VariableSource { field: Some(Field::Namespace), ..VariableSource::default() }];
    let mut parsed = ParsedOriginal { rules: vec![(String::new(), "spec".into())], ..ParsedOriginal::default() };
    if !spec["parameters"]["assign"]["fromMetadata"].is_null() {
        parsed.variables.push(Variable { name: NAMESPACE.into(), from, ..Variable::default() });
    }
    let subjects = subjects(kind, spec).unwrap_or_else(|why| {
        parsed.refuse(0, "applyTo", &why);
        Default::default()
    });
    kyverno::note_kinds(draft, "spec", &subjects);
    for subject in subjects.0 {
        let scope = scope(spec, subject, &shared.configs).map_err(|why| ("match", why));
        let outcome = scope.and_then(|scope| {
            let changes = changes(kind, spec, subject).map_err(|why| ("parameters", why))?;
            let parts = assemble::parts(0, &scope, &changes).map_err(|why| ("match", why))?;
            let after_others = parts
                .iter()
                .try_for_each(|part| assemble::check_after(&shared.earlier_mutators, part, &parsed.variables));
            after_others.and_then(|()| parsed.follow(parts)).map_err(|why| ("", why))
        });
        outcome.unwrap_or_else(|(field, why)| parsed.refuse(0, field, &why));
    }
    draft.note_once("Gatekeeper leaves its own namespace alone, and any with the label admission.gatekeeper.sh/ignore; leave those out in namespaceSelector, or in the chart's excludeNamespaces");
    if shared.configs.is_empty() {
        draft.note_once("the input has no Config of Gatekeeper's; if the cluster has one that exempts namespaces, add it, or they get the policy");
    }
    parsed
}

/// The kinds that both `applyTo` and `match` name.
fn subjects<'a>(kind: &str, spec: &'a Value) -> OrRefusal<(Vec<MatchedKind>, Vec<&'a str>)> {
    only_fields(spec, &["applyTo", "match", "location", "parameters"])?;
    only_fields_in_each(&spec["applyTo"], &["groups", "versions", "kinds", "operations"])?;
    only_fields_in_each(&spec["match"]["kinds"], &["apiGroups", "kinds"])?;
    let applied = kinds_in(&spec["applyTo"], "groups")?;
    let mut matched = kinds_in(&spec["match"]["kinds"], "apiGroups")?;
    matched.extend(items(&spec["match"]["kinds"]).is_empty().then_some("*"));
    let kinds =
        match kind {
            "AssignMetadata" => matched,
            _ if applied.is_empty() => return Err(
                "it applies to the creation of no built-in kind; list Pod in applyTo, with the group \"\" and CREATE"
                    .into(),
            ),
            _ => applied.into_iter().filter(|kind| matched.contains(kind) || matched.contains(&"*")).collect(),
        };
    if kinds.is_empty() {
        return Err("match.kinds lets no pod in; list Pod there, with the group \"\"".into());
    }
    let subjects = MatchedKind::among(kinds.into_iter())?;
    if subjects.0.contains(&MatchedKind(Kind::CRON_JOB)) {
        return Err("a CronJob's pods cannot be told from other Jobs'; write the mutator for Job or Pod".into());
    }
    Ok(subjects)
}

/// The kinds whose creation these entries cover. Another group's kind of a built-in name is left out.
fn kinds_in<'a>(entries: &'a Value, groups_field: &str) -> OrRefusal<Vec<&'a str>> {
    let mut kinds = Vec::new();
    for entry in items(entries) {
        let or_any =
            |field: &str| texts(&entry[field]).map(|listed| if listed.is_empty() { vec!["*"] } else { listed });
        let (groups, versions) = (or_any(groups_field)?, or_any("versions")?);
        let is_covered = |kind: &&str| {
            let kind = if *kind == "*" { Kind::POD.name } else { kind };
            let is_in = |(group, version): (&&str, &&str)| MatchedKind::is_built_in(kind, group, version);
            !MatchedKind::is_built_in(kind, "*", "*") || groups.iter().cartesian_product(&versions).any(is_in)
        };
        if or_any("operations")?.iter().any(|operation| matches!(*operation, "CREATE" | "*")) {
            kinds.extend(or_any("kinds")?.into_iter().filter(is_covered));
        }
    }
    Ok(kinds)
}

/// The namespaces that Gatekeeper's Configs keep from all mutators.
fn exempt_namespaces(configs: &[Manifest]) -> OrRefusal<Vec<&str>> {
    let mut exempt = Vec::new();
    for entries in configs.iter().map(|config| &config.value["spec"]["match"]) {
        only_fields_in_each(entries, &["excludedNamespaces", "processes"])
            .map_err(|why| format!("in the Config, {why}"))?;
        for entry in items(entries) {
            if texts(&entry["processes"])?.iter().any(|process| matches!(*process, "mutation-webhook" | "*")) {
                exempt.extend(texts(&entry["excludedNamespaces"])?);
            }
        }
    }
    Ok(exempt)
}

fn scope(spec: &Value, subject: MatchedKind, configs: &[Manifest]) -> OrRefusal<PeerScope> {
    let matching = &spec["match"];
    only_fields(matching, &MATCH_FIELDS)?;
    if matching["scope"] == "Cluster" || matching["source"] == "Generated" {
        return Err("its scope or source lets no real pod in; keep it with Gatekeeper".into());
    }
    let namespace_rules = rules_of(&matching["namespaceSelector"])?;
    let pod_rules = rules_of(&matching["labelSelector"])?;
    if !subject.is_pod() && !pod_rules.is_empty() {
        return Err(subject.own_field("labelSelector"));
    }
    let left_out = [texts(&matching["excludedNamespaces"])?, exempt_namespaces(configs)?].concat();
    let not_left_out = if left_out.is_empty() { PodCondition::always() } else { in_namespaces(&left_out)?.not()? };
    let pods = subject
        .named(&[matching["name"].as_str().filter(|name| !name.is_empty()).unwrap_or("*")])?
        .and(not_left_out)?
        .and(subject.of_its_group())?;
    PeerScope::of_namespaces(&texts(&matching["namespaces"])?)?.and(PeerScope { namespace_rules, pod_rules, pods })
}

fn changes(kind: &str, spec: &Value, subject: MatchedKind) -> OrRefusal<Vec<FieldChange>> {
    let location = Location::parse(text(&spec["location"]), subject)?;
    let parameters = &spec["parameters"];
    let own: &[&str] = match kind {
        "ModifySet" => &["operation", "values"],
        "AssignImage" => &["assignDomain"],
        _ => &["assign"],
    };
    only_fields(parameters, &[own, &["pathTests"]].concat())?;
    only_fields_in_each(&parameters["pathTests"], &["subPath", "condition"])?;
    only_fields(&parameters["values"], &["fromList"])?;
    let mut pod = PodCondition::always();
    let mut container = PodCondition::always();
    let mut is_default = kind == "AssignMetadata";
    for test in items(&parameters["pathTests"]) {
        let tested = Location::parse(text(&test["subPath"]), subject)?;
        let present = |steps: &[String]| [nest(steps, "*".into())];
        let is_a_whole_entry = tested.entry.as_ref().is_some_and(|(.., rest)| rest.is_empty());
        match (text(&test["condition"]), tested.path.in_container()) {
            ("MustNotExist", _) if kind == "Assign" && (tested == location || is_a_whole_entry) => is_default = true,
            _ if tested.entry.is_some() => {
                return Err("pathTests looks into a list's entry; write that as match".into());
            }
            ("MustExist", Some((_, rest))) if !tested.path.reaches_every() => {
                let wanted = if rest.is_empty() { json!({}) } else { "*".into() };
                pod = pod.and(PodCondition::one_of([tested.path.template(wanted)]))?;
            }
            ("MustExist", Some((_, []))) => {}
            ("MustExist", Some((_, rest))) => container = container.and(PodCondition::one_of(present(rest)))?,
            ("MustExist", None) if tested.path.0.len() < 2 => {}
            ("MustExist", None) => pod = pod.and(PodCondition::one_of(present(&tested.path.0)))?,
            ("MustNotExist", None) => pod = pod.and(PodCondition::none_of(present(&tested.path.0)))?,
            (condition, _) => {
                let path = text(&test["subPath"]);
                return Err(format!("pathTests has {condition} on {path}; give the location itself a default"));
            }
        }
    }
    let changes = match kind {
        "ModifySet" => modify_set(&location, parameters)?,
        "AssignImage" => vec![assign_image(&location, text(&parameters["assignDomain"]))?],
        _ => assign(&location, value(&parameters["assign"])?, is_default)?,
    };
    kyverno::check_node_selection(subject, &changes)?;
    [&pod, &container].into_iter().try_for_each(|condition| subject.check_reading(condition))?;
    changes.into_iter().map(|change| change.for_pods(&pod)?.for_containers(&container)).collect()
}

fn value(assign: &Value) -> OrRefusal<Value> {
    only_fields(assign, &["value", "fromMetadata"])?;
    only_fields(&assign["fromMetadata"], &["field"])?;
    match (assign.get("value"), text(&assign["fromMetadata"]["field"])) {
        (Some(value), "") => Ok(value.clone()),
        (None, "namespace") => Ok(format!("$({NAMESPACE})").into()),
        _ => Err(
            "assign needs a value, or fromMetadata with the namespace; for a name, use a variable with field: Workload"
                .into(),
        ),
    }
}

fn assign(Location { path, entry }: &Location, value: Value, is_default: bool) -> OrRefusal<Vec<FieldChange>> {
    let or_default = |change: FieldChange| match change.action {
        FieldAction::Set(value) if is_default => FieldChange { action: FieldAction::Fill(value), ..change },
        _ => change,
    };
    match (entry, path.in_container()) {
        (None, Some((_, []))) if path.reaches_every() => {
            Err("it replaces every container; name the fields that should change".into())
        }
        (None, Some((name, []))) if !is_default => Err(format!(
            "it replaces a pod's own container {name} whole, and a policy merges; add a MustNotExist test for that container"
        )),
        (None, Some((_, []))) => Ok(vec![or_default(FieldChange::new(path, FieldAction::Set(value)))]),
        (None, _) if is_default => Ok(vec![FieldChange::unless_present(path, value)?]),
        (None, _) => FieldChange::replace(path, value),
        (Some((field, key, rest)), _) => {
            let is_whole = rest.is_empty() || matches!(path.last(), "env" | "options") && rest[..] == ["value"];
            let is_its_identity = matches!(path.identity(), Some(Identity::Field(name)) if name == field);
            if key == "*" || !is_whole || is_default && !is_its_identity && path.identity() != Some(Identity::MountPath)
            {
                return Err(format!("it changes a part of the entries of {path}; assign one whole entry, by its name"));
            }
            let mut whole = nest(rest, value);
            json_patch::merge(&mut whole, &json!({field: key}));
            let earlier = (path.identity() == Some(Identity::Toleration)).then(|| FieldChange::remove_entry(path, key));
            Ok(earlier.into_iter().chain([or_default(FieldChange::append(path, whole)?)]).collect())
        }
    }
}

fn modify_set(Location { path, entry }: &Location, parameters: &Value) -> OrRefusal<Vec<FieldChange>> {
    let identity = if entry.is_none() && !path.is_container_list() { path.identity() } else { None };
    let advice = "override the whole list, or use env";
    let identity = identity
        .ok_or_else(|| format!("ModifySet on {path} adds to a list that a policy can only replace; {advice}"))?;
    let values = items(&parameters["values"]["fromList"]).iter();
    match text(&parameters["operation"]) {
        "" | "merge" => values.map(|value| FieldChange::append(path, value.clone())).collect(),
        "prune" if matches!(identity, Identity::WholeEntry | Identity::Toleration) => {
            Ok(values.map(|value| FieldChange::remove_entry(path, &identity.key(value))).collect())
        }
        "prune" => Err(format!(
            "prune takes an entry of {path} only if all its fields are equal; list it in remove, by its name"
        )),
        other => Err(format!("{other:?} is no operation; use merge or prune")),
    }
}

fn assign_image(Location { path, .. }: &Location, domain: &str) -> OrRefusal<FieldChange> {
    let Some((name, _)) = path.in_container().filter(|(_, rest)| rest[..] == ["image"] && !domain.is_empty()) else {
        return Err("only assignDomain on a container's image converts; write images entries".into());
    };
    let container =
        if path.reaches_every() { PodCondition::always() } else { PodCondition::one_of([json!({"name": name})]) };
    Ok(FieldChange { container, ..FieldChange::new(path, FieldAction::Move(kyverno::to_registry(domain))) })
}

impl Location {
    /// Such as `spec.containers[name: *].env[name: A]`, or `metadata.labels."a.io/b"`.
    fn parse(location: &str, subject: MatchedKind) -> OrRefusal<Self> {
        let unreadable = || format!("the location {location:?} cannot be read; mend it");
        let mut steps = Vec::<String>::new();
        let mut entry = None::<(String, String, Vec<String>)>;
        let mut rest = location.trim();
        while !rest.is_empty() {
            let (field, after) = word(rest, &['.', '[']).ok_or_else(unreadable)?;
            entry.as_mut().map_or(&mut steps, |(.., within)| within).push(field.to_owned());
            rest = after;
            if let Some(keyed) = rest.strip_prefix('[') {
                let (key_field, after) = word(keyed, &[':']).ok_or_else(unreadable)?;
                let (key, after) =
                    after.strip_prefix(':').and_then(|after| word(after, &[']'])).ok_or_else(unreadable)?;
                if entry.is_some() {
                    return Err(unreadable());
                }
                rest = after.strip_prefix(']').ok_or_else(unreadable)?;
                match every_in(field) {
                    Some(_) if key_field != "name" => {
                        return Err(format!("it picks containers by {key_field}; use matchContainers"));
                    }
                    Some(every) => steps.push(if key == "*" { every } else { plain_name(key)? }.to_owned()),
                    None => entry = Some((key_field.to_owned(), key.to_owned(), Vec::new())),
                }
            }
            rest = rest.strip_prefix('.').or(rest.is_empty().then_some("")).ok_or_else(unreadable)?;
        }
        let path = FieldPath(subject.within_pod(&steps)?.to_vec());
        if path.0.is_empty() { Err(unreadable()) } else { Ok(Self { path, entry }) }
    }
}

/// A bare or a quoted word, and what follows it.
fn word<'a>(text: &'a str, ends: &[char]) -> Option<(&'a str, &'a str)> {
    let text = text.trim_start();
    let (word, rest) = match text.chars().next().filter(|first| ['"', '\''].contains(first)) {
        Some(quote) => text[1..].split_once(quote)?,
        None => text.split_at(text.find(ends).unwrap_or(text.len())),
    };
    Some((word.trim_end(), rest.trim_start())).filter(|(word, _)| !word.is_empty() && !word.contains('\\'))
}
