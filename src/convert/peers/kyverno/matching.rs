//! A rule's `match` and `exclude`.

use itertools::Itertools;
use serde_json::Value;

use super::{OrRefusal, Refusal};
use crate::api::Kind;
use crate::api::selector::{Operator, Requirement};
use crate::convert::peers::change::nest;
use crate::convert::peers::condition::{PodCondition, pattern};
use crate::convert::peers::scope::{MatchedKind, PeerScope, in_namespaces, only_fields, rules_of, texts};
use crate::merge::glob;
use crate::pod::{entries, is_unset, items, text};

/// Each group holds if all of its resource descriptions do.
fn groups(clause: &Value) -> OrRefusal<Vec<Vec<&Value>>> {
    only_fields(clause, &["any", "all", "resources"])?;
    let described = |list: &str| {
        let blocks =
            items(&clause[list]).iter().map(|block| only_fields(block, &["resources"]).map(|()| &block["resources"]));
        blocks.collect::<OrRefusal<Vec<_>>>()
    };
    if ["any", "all", "resources"].iter().filter(|field| !is_unset(&clause[field])).count() > 1 {
        return Err("it has more than one of any, all and resources; keep one".into());
    }
    let groups = match (described("any")?, described("all")?) {
        (any, _) if !any.is_empty() => any.into_iter().map(|one| vec![one]).collect(),
        (_, all) if !all.is_empty() => vec![all],
        _ => Vec::from_iter((!is_unset(&clause["resources"])).then(|| vec![&clause["resources"]])),
    };
    let known = ["kinds", "name", "names", "namespaces", "annotations", "selector", "namespaceSelector", "operations"];
    groups.iter().flatten().try_for_each(|resources| only_fields(resources, &known))?;
    Ok(groups)
}

/// The kinds that a description names. A built-in one loses its group and version. Any other, and a subresource, stays
/// as it is written, so that it counts as another kind.
fn kinds(resources: &Value) -> OrRefusal<Vec<&str>> {
    let bare = |written| match Vec::from_iter(str::split(written, '/'))[..] {
        [version, kind] if MatchedKind::is_built_in(kind, "*", version) => kind,
        [group, version, kind] if MatchedKind::is_built_in(kind, group, version) => kind,
        _ => written,
    };
    Ok(texts(&resources["kinds"])?.into_iter().map(bare).collect())
}

/// Whether each description that is for pods is also for the workloads of this kind that make those pods. A workload's own
/// labels can differ from its pods', and `web-*` fits the pods of `web`, but not `web` itself.
pub fn names_wherever_pods(clause: &Value, kind: &str) -> bool {
    let is_a_prefix =
        |name: &&str| name.strip_suffix('*').is_some_and(|start| !start.ends_with('-') && !glob::is_glob(start));
    let picks_both_alike = |resources: &Value| {
        ["selector", "annotations"].iter().all(|field| is_unset(&resources[field]))
            && ["name", "names"]
                .iter()
                .all(|field| texts(&resources[field]).is_ok_and(|names| names.iter().all(is_a_prefix)))
    };
    let names_it = |resources: &Value| {
        kinds(resources)
            .is_ok_and(|kinds| !is_for(&kinds, Kind::POD.name) || is_for(&kinds, kind) && picks_both_alike(resources))
    };
    groups(clause).is_ok_and(|groups| groups.into_iter().flatten().all(names_it))
}

pub fn is_namespace(kind: &str) -> bool {
    kind.trim_start_matches("v1/") == Kind::NAMESPACE.name
}

pub fn is_only_for_namespaces(clause: &Value) -> bool {
    let blocks = items(&clause["any"]).iter().chain(items(&clause["all"])).chain([clause]);
    let kinds = Vec::from_iter(blocks.flat_map(|block| items(&block["resources"]["kinds"])).map(text));
    !kinds.is_empty() && kinds.into_iter().all(is_namespace)
}

/// Whether it picks only by namespace, and names pods beside no other kind.
pub fn allows_autogen(clause: &Value) -> bool {
    let is_plain = |resources: &Value| {
        ["name", "names", "selector", "annotations"].iter().all(|field| is_unset(&resources[field]))
            && kinds(resources).is_ok_and(|kinds| kinds.len() < 2 || !kinds.contains(&Kind::POD.name))
    };
    groups(clause).is_ok_and(|groups| groups.into_iter().flatten().all(is_plain))
}

fn is_for(listed: &[&str], wanted: &str) -> bool {
    listed.is_empty() || listed.contains(&wanted) || listed.contains(&"*")
}

pub fn subjects(clause: &Value) -> OrRefusal<(Vec<MatchedKind>, Vec<&str>)> {
    let named: Vec<_> = groups(clause)?.into_iter().flatten().map(kinds).flatten_ok().try_collect()?;
    if named.is_empty() {
        return Err("it names no kind; list Pod in kinds".into());
    }
    MatchedKind::among(named.into_iter())
}

/// The rule is for the pods in any of these.
pub fn scopes(rule: &Value, subject: MatchedKind) -> Result<Vec<PeerScope>, Refusal> {
    let left_out = excluded(&rule["exclude"], subject).map_err(|why| ("exclude", why))?;
    let matched = |group: Vec<&Value>| {
        let mut described = group.into_iter().filter(|resources| !is_unset(resources));
        described.try_fold(left_out.clone().and(PeerScope::of(subject.named(&["*"])?))?, |scope, it| {
            scope.and(selected(it, subject)?)
        })
    };
    groups(&rule["match"]).and_then(|groups| groups.into_iter().map(matched).collect()).map_err(|why| ("match", why))
}

fn selected(resources: &Value, subject: MatchedKind) -> OrRefusal<PeerScope> {
    let mut pods = content(resources, subject)?;
    if pods.is_never() {
        return Ok(PeerScope::of(pods));
    }
    let (globbed, pod_rules): (Vec<_>, _) =
        label_rules(resources, subject)?.into_iter().partition(|rule| rule.values.iter().any(|it| glob::is_glob(it)));
    pods = pods.and(PodCondition::all(globbed.iter().map(label_condition))?)?;
    PeerScope::of_namespaces(&texts(&resources["namespaces"])?)?.and(PeerScope {
        namespace_rules: rules_of(&resources["namespaceSelector"])?,
        pod_rules,
        pods,
    })
}

/// The scope of all that `clause` does not exclude.
pub fn excluded(clause: &Value, subject: MatchedKind) -> OrRefusal<PeerScope> {
    let mut scope = PeerScope::of(PodCondition::always());
    for group in groups(clause)?.into_iter().filter(|group| !group.iter().all(|resources| is_unset(resources))) {
        let mut pods = PodCondition::all(group.iter().map(|it| content(it, subject)))?;
        let mut namespace_rules = Vec::new();
        // The labels are not read of a description that excludes nothing, so they cannot cause a refusal.
        let described = if pods.is_never() { Vec::new() } else { group };
        for resources in described {
            let labelled = PodCondition::all(label_rules(resources, subject)?.iter().map(label_condition))?;
            pods = pods.and(labelled)?.and(in_namespaces(&texts(&resources["namespaces"])?)?)?;
            namespace_rules.extend(rules_of(&resources["namespaceSelector"])?);
        }
        match &namespace_rules[..] {
            [] => scope.pods = scope.pods.and(pods.not()?)?,
            [rule] if pods == PodCondition::always() => scope.namespace_rules.push(rule.negated()),
            _ => {
                return Err(
                    "a namespaceSelector excludes only by one label, and with nothing beside it; split the entry"
                        .into(),
                );
            }
        }
    }
    Ok(scope)
}

/// What a description asks of the kind, the operation, the name and the annotations.
fn content(resources: &Value, subject: MatchedKind) -> OrRefusal<PodCondition> {
    let kinds = kinds(resources)?;
    let operations = texts(&resources["operations"])?;

    if !is_for(&kinds, subject.0.name) || !is_for(&operations, "CREATE") {
        return Ok(PodCondition::constant(false));
    }
    if !subject.is_pod() && !is_unset(&resources["annotations"]) {
        return Err(subject.own_field("annotations"));
    }
    let names = [texts(&resources["name"])?, texts(&resources["names"])?];
    let named = names.iter().filter(|names| !names.is_empty()).map(|names| subject.named(names));
    let annotated = entries(&resources["annotations"]).map(|(key, value)| in_map("annotations", key, value));
    let is_qualified = !is_for(&texts(&resources["kinds"])?, subject.0.name);
    PodCondition::all(named.chain(annotated).chain(is_qualified.then(|| Ok(subject.of_its_group()))))
}

fn label_rules(resources: &Value, subject: MatchedKind) -> OrRefusal<Vec<Requirement>> {
    let rules = rules_of(&resources["selector"])?;
    if subject.is_pod() || rules.is_empty() { Ok(rules) } else { Err(subject.own_field("the selector's label")) }
}

fn label_condition(Requirement { key, operator, values }: &Requirement) -> OrRefusal<PodCondition> {
    let values = if values.is_empty() { &["*".to_owned()][..] } else { values };
    let fits = PodCondition::some(values.iter().map(|value| in_map("labels", key, &value.as_str().into())))?;
    if matches!(operator, Operator::In | Operator::Exists) { Ok(fits) } else { fits.not() }
}

fn in_map(map: &str, key: &str, value: &Value) -> OrRefusal<PodCondition> {
    if glob::is_glob(key) || text(value).contains("{{") {
        return Err(format!(
            "{key:?} has a wildcard in its key or a variable in its value; list plain keys and values"
        ));
    }
    Ok(PodCondition::one_of([nest(&["metadata", map, key], pattern(map, value)?)]))
}
