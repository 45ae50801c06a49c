//! Kyverno's `mutate` rules.

mod autogen;
mod empty_dirs;
mod exceptions;
mod expression;
mod filters;
mod generate;
mod json_patch;
mod matching;
mod merge_patch;
mod preconditions;
mod registry;

use itertools::Itertools;
use serde_json::{Value, json};

use self::exceptions::PolicyExceptions;
use self::expression::RuleContext;
use super::change::{FieldChange, every_in, nest};
use super::condition::PodCondition;
use super::scope::{MatchedKind, PeerScope, only_fields};
use super::{OrRefusal, ParsedOriginal, assemble};
use crate::api::Kind;
use crate::api::tailoring::Variable;
use crate::convert::draft::Draft;
use crate::manifest::Manifest;
use crate::pod::{is_unset, items, name_of, text};

pub use registry::to_registry;

const PATCHES: [&str; 2] = ["patchStrategicMerge", "patchesJson6902"];
/// Those after the first five concern reports, other kinds of rule, or how Kyverno itself is called.
const POLICY_FIELDS: [&str; 15] = [
    "rules",
    "applyRules",
    "admission",
    "failurePolicy",
    "webhookConfiguration",
    "background",
    "emitWarning",
    "generateExisting",
    "generateExistingOnPolicyUpdate",
    "mutateExistingOnPolicyUpdate",
    "schemaValidation",
    "useServerSideApply",
    "validationFailureAction",
    "validationFailureActionOverrides",
    "webhookTimeoutSeconds",
];
const RULE_FIELDS: [&str; 8] =
    ["name", "match", "exclude", "context", "preconditions", "mutate", "skipBackgroundRequests", "reportProperties"];
const NOT_MUTATIONS: [&str; 3] = ["validate", "generate", "verifyImages"];
/// The number of rules is limited, because each rule is compared with all those before it.
const MOST_RULES: usize = 100;

/// The field of a rule that cannot be converted, and why.
type Refusal = (&'static str, String);

/// `namespace` is that of a `Policy`.
pub fn read(draft: &mut Draft<'_>, namespace: Option<&str>, exceptions: &[Manifest]) -> ParsedOriginal {
    let original = draft.original;
    let spec = &original.value["spec"];
    if let Err(why) = check_policy(spec) {
        return ParsedOriginal::refused(&why);
    }
    let mut parsed = ParsedOriginal::default();
    let name =
        namespace.map_or_else(|| original.name().to_owned(), |namespace| format!("{namespace}/{}", original.name()));
    let exceptions = PolicyExceptions::of(&name, &original.value, exceptions);
    let is_repeated = !autogen::controllers(&original.value).is_empty();
    let mut for_pods = Vec::new();
    let mut for_jobs = Vec::new();
    let mut for_cron_jobs = Vec::new();
    for (index, rule) in items(&spec["rules"]).iter().enumerate() {
        let path = format!("spec.rules[{index}]");
        parsed.rules.push((name_of(rule).to_owned(), path.clone()));
        if namespace.is_none()
            && let Some(change) = generate::clone_into_namespaces(rule)
        {
            let outcome = generate::parts(rule, index, change, &exceptions)
                .and_then(|parts| parsed.follow(parts).map_err(|why| ("", why)));
            outcome.unwrap_or_else(|(field, why)| parsed.refuse(index, field, &why));
            continue;
        }
        if let Some(other) = NOT_MUTATIONS.iter().find(|field| is_unset(&rule["mutate"]) && !is_unset(&rule[field])) {
            draft.note(&path, format!("rule {:?} is passed over, since {other} stays with Kyverno", name_of(rule)));
            continue;
        }
        let outcome = matching::subjects(&rule["match"]).map_err(|why| ("match", why)).and_then(|subjects| {
            note_kinds(draft, &path, &subjects);
            subjects.0.into_iter().try_for_each(|subject| {
                let within = exceptions
                    .scope_left_by(rule, subject)
                    .and_then(|left| left.and(PeerScope::of_namespaces(namespace.as_slice())?));
                let parts = read_rule(rule, index, subject, &within.map_err(|why| ("", why))?, &mut parsed.variables)?;
                for part in &parts {
                    if is_repeated || !subject.is_pod() {
                        autogen::check_unread(&for_pods, part, &parsed.variables).map_err(|why| ("", why))?;
                    }
                    if !subject.is_pod() {
                        autogen::check_unchanged(&for_pods, part).map_err(|why| ("", why))?;
                    }
                }
                match subject.0 {
                    Kind::POD => for_pods.extend(parts.clone()),
                    Kind::CRON_JOB => {
                        for_cron_jobs.extend(parts);
                        return Ok(());
                    }
                    Kind::JOB => for_jobs.extend(parts.clone()),
                    _ => {}
                }
                parsed.follow(parts).map_err(|why| ("", why))
            })
        });
        outcome.unwrap_or_else(|(field, why)| parsed.refuse(index, field, &why));
    }
    for lone in for_cron_jobs.iter().filter(|part| !for_jobs.iter().any(|of_jobs| of_jobs.is_like(part))) {
        let why = "a CronJob's pods cannot be told from other Jobs'; add an equal rule for Jobs";
        parsed.refuse(lone.rule, "match", why);
    }
    let fails_open = spec["failurePolicy"] == "Ignore" || spec["webhookConfiguration"]["failurePolicy"] == "Ignore";
    if !parsed.parts.is_empty() && !fails_open {
        draft.note("spec.failurePolicy", "it was fail-closed, and the result is fail-open; see webhook.failurePolicy");
    }
    if !parsed.parts.is_empty() {
        draft.note_once("Kyverno leaves its own namespace alone; leave it out in namespaceSelector, or in the chart's excludeNamespaces");
        if exceptions.is_input_without_any {
            draft.note_once(
                "the input has no PolicyException; if the cluster has some, add them, or their pods get the policy",
            );
        }
    }
    parsed
}

fn check_policy(spec: &Value) -> OrRefusal<()> {
    let is_converted = |rule: &&Value| !is_unset(&rule["mutate"]) || generate::clone_into_namespaces(rule).is_some();
    let mutations = items(&spec["rules"]).iter().filter(is_converted).count();
    if !(1..=MOST_RULES).contains(&items(&spec["rules"]).len()) {
        Err(format!("rules must be a list of 1 to {MOST_RULES}; mend or split the policy"))
    } else if mutations == 0 {
        Ok(())
    } else if spec["applyRules"] == "One" && items(&spec["rules"]).len() > 1 {
        Err("applyRules: One stops at the first rule that applies; exclude each rule's pods from the later ones".into())
    } else if spec["admission"] == false {
        Err("admission: false changes only existing objects; keep it with Kyverno".into())
    } else {
        only_fields(spec, &POLICY_FIELDS)?;
        only_fields(&spec["webhookConfiguration"], &["failurePolicy", "timeoutSeconds"])
    }
}

pub fn note_kinds(draft: &mut Draft<'_>, path: &str, (subjects, others): &(Vec<MatchedKind>, Vec<&str>)) {
    let workloads = subjects.iter().filter(|subject| !subject.is_pod()).map(|subject| subject.0.name).join(" or ");
    if !workloads.is_empty() {
        draft.note(path, format!("the {workloads} itself no longer changes, only its pods"));
    }
    if !others.is_empty() {
        draft.note(path, format!("only pods get it now, and no other kind ({})", others.join(", ")));
    }
}

/// Refuses node selection for a DaemonSet, because its pods have their nodes by the time podtailor sees them.
pub fn check_node_selection(subject: MatchedKind, changes: &[FieldChange]) -> OrRefusal<()> {
    let mut fields = changes.iter().filter_map(|change| change.path.0.get(1));
    if subject.0 == Kind::DAEMON_SET
        && let Some(field) = fields.find(|field| ["nodeSelector", "affinity", "tolerations"].contains(&field.as_str()))
    {
        return Err(format!("a DaemonSet's {field} chooses its nodes before there are pods; set it in the DaemonSet"));
    }
    Ok(())
}

fn read_rule(
    rule: &Value,
    index: usize,
    subject: MatchedKind,
    within: &PeerScope,
    variables: &mut Vec<Variable>,
) -> Result<Vec<assemble::ChangeGroup>, Refusal> {
    only_fields(rule, &RULE_FIELDS).map_err(|why| ("", why))?;
    let scopes = matching::scopes(rule, subject)?;
    let mut context = RuleContext::new(subject, variables);
    context.add_context(&rule["context"]).map_err(|why| ("context", why))?;
    let changes = mutation(&rule["mutate"], &mut context).map_err(|why| ("mutate", why))?;
    let asked = preconditions::read(&rule["preconditions"], &context).map_err(|why| ("preconditions", why))?;
    let changes = asked.as_defaults(changes).map_err(|why| ("preconditions", why))?;
    let mut conditions = changes.iter().flat_map(|change| [&change.pod, &change.container]).chain([&asked.pod]);
    conditions.try_for_each(|condition| subject.check_reading(condition)).map_err(|why| ("", why))?;
    let parts_in = |scope: PeerScope| {
        let scope = within.clone().and(scope)?.and(PeerScope::of(asked.pod.clone()))?;
        assemble::parts(index, &scope, &changes)
    };
    let parts = scopes.into_iter().map(parts_in).collect::<OrRefusal<Vec<_>>>().map_err(|why| ("", why))?.concat();
    if parts.is_empty() {
        return Err(("", "it changes no pod as that is created; remove it, or keep it with Kyverno".into()));
    }
    Ok(parts)
}

fn mutation(mutate: &Value, context: &mut RuleContext<'_>) -> OrRefusal<Vec<FieldChange>> {
    only_fields(mutate, &[&PATCHES[..], &["foreach", "mutateExistingOnPolicyUpdate"]].concat())?;
    if !is_unset(&mutate["foreach"]) && PATCHES.iter().any(|field| !is_unset(&mutate[field])) {
        return Err("it has both foreach and a patch; give each a rule of its own".into());
    }
    let mut changes = if is_unset(&mutate["foreach"]) { patch(mutate, context)? } else { Vec::new() };
    for each in items(&mutate["foreach"]) {
        changes.extend(for_each(each, context)?);
    }
    for (position, after) in changes.iter().enumerate() {
        changes[..position].iter().try_for_each(|before| assemble::check_order(before, after))?;
    }
    check_node_selection(context.subject, &changes).map(|()| changes)
}

fn patch(holder: &Value, context: &mut RuleContext<'_>) -> OrRefusal<Vec<FieldChange>> {
    const MOST_CHANGES: usize = 500;
    let changes = match PATCHES.map(|field| &holder[field]) {
        [merge, json] if merge.is_object() && is_unset(json) => merge_patch::read(merge, context)?,
        [merge, Value::String(json)] if is_unset(merge) => json_patch::read(json, context)?,
        _ => return Err(format!("it needs one of {}; mend it", PATCHES.join(" and "))),
    };
    if changes.len() > MOST_CHANGES {
        Err(format!("it makes over {MOST_CHANGES} changes; split it"))
    } else {
        Ok(changes)
    }
}

fn for_each(each: &Value, context: &mut RuleContext<'_>) -> OrRefusal<Vec<FieldChange>> {
    only_fields(each, &[&PATCHES[..], &["list", "context", "preconditions", "order"]].concat())?;
    let list = text(&each["list"]).replace([' ', '\n'], "");
    let prefix = format!("{}spec.", context.pod_prefix());
    let named = list.trim_end_matches("||`[]`").trim_end_matches("[]").strip_prefix(&prefix).unwrap_or_default();
    let lists = Vec::from_iter(named.trim_start_matches('[').trim_end_matches(']').split(',').map(str::to_owned));
    if lists == ["volumes"]
        && let Some(change) = empty_dirs::size_limit(each, context.subject)
    {
        return Ok(vec![change]);
    }
    if !lists.iter().all(|list| every_in(list).is_some()) {
        return Err(format!("foreach goes over {}, and a policy only over containers; name each entry", each["list"]));
    }
    context.lists.clone_from(&lists);
    context.add_context(&each["context"])?;
    let asked = preconditions::read(&each["preconditions"], context)?;
    let changes = asked.as_defaults(patch(each, context)?)?;
    context.lists.clear();
    // What is not for the element is done if there is any element.
    let has_one = || match (&asked.container.any, lists.iter().any(|list| list == "containers")) {
        (_, true) if asked.container == PodCondition::always() => Ok(PodCondition::always()),
        (_, _) if !asked.container.none.is_empty() => {
            Err("it changes the pod if any container lacks something; use exclude".to_owned())
        }
        (any, _) => Ok(PodCondition::one_of(
            lists.iter().flat_map(|list| any.iter().map(move |it| nest(&["spec", list], json!([it])))),
        )),
    };
    let narrowed = |change: FieldChange| {
        let change = change.for_pods(&asked.pod)?;
        if change.path.reaches_every() {
            change.for_containers(&asked.container)?.into_default_if_absent()
        } else {
            change.for_pods(&has_one()?)
        }
    };
    changes.into_iter().map(narrowed).collect()
}
