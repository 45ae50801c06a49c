//! The answer for a pod that exists: what it was given, and what it lacks of today's policies.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::display::{Explanation, Fate, Outdated, Row, Section, Tone};
use super::fields::{self, Account};
use super::leftovers::add_leftovers;
use super::mismatch;
use super::topic::{Topic, losses, policy_section, priority, reach, restart_advice, surprises, unread_sections};
use crate::admission::{Candidate, Tailored};
use crate::api::{Kind, labels};
use crate::cli::preview::PolicyContext;
use crate::cli::target::Target;
use crate::inventory::record::AppliedPolicies;
use crate::inventory::{PodSource, controller_of};
use crate::merge::{Note, Outcome, SkipReason};
use crate::pod::{PodPath, covers, items, text};
use crate::policy::AcceptedPolicy;

/// As opposed to a manifest of one.
pub fn is_running_pod(workload: &PodSource) -> bool {
    workload.kind == Kind::POD && !workload.value["metadata"]["uid"].is_null()
}

/// The workload that controls a pod, and the reference to it.
pub fn owner_of(pod: &Value) -> Option<(Kind, &Value)> {
    let owner = controller_of(pod)?;
    let kind = Kind::of(text(&owner["apiVersion"]), text(&owner["kind"]))?;
    matches!(kind, Kind::REPLICA_SET | Kind::STATEFUL_SET | Kind::DAEMON_SET | Kind::JOB).then_some((kind, owner))
}

pub fn explain(topic: &Topic, context: &PolicyContext) -> Explanation {
    let (pod, namespace) = (topic.workload.pod(), &context.namespace(topic.workload.namespace()));
    let accounts = |name: &str| context.accounts.get(&namespace.name, name);
    let (existing, record) = (Candidate::existing_pod(pod).with_accounts(&accounts), AppliedPolicies::of(pod));
    let policies = context.policies.matching(namespace, &existing);
    let comparison = Comparison::new(topic, pod, &policies, context);
    let slim = context.slim(pod, &namespace.name);
    let (outdated, missed) = (context.outdated(&slim), context.missed(&slim));
    let with_changed_values = context.with_changed_values(&slim);

    let mut sections = Vec::from_iter(policies.iter().map(|policy| {
        if with_changed_values.iter().any(|name| name == policy.name()) {
            let standing = "applied, but a label or annotation that it read of the namespace has changed since";
            let with_todays_values = Comparison::new(topic, &without_record(pod), &policies, context);
            let rows = with_todays_values.rows_for_changed_values(policy, record, pod);
            return Section { tone: Tone::Attention, ..policy_section(policy, standing.to_owned(), rows, context) };
        }
        let mut rows = comparison.rows(policy, record);
        rows.extend(super::copies::rows(policy, Some(pod), context));
        let section = policy_section(policy, standing(policy, record, &missed), rows, context);
        if record.is_current(policy) { section } else { Section { tone: Tone::Attention, ..section } }
    }));
    let by_revision = outdated.iter().filter(|name| !with_changed_values.contains(name)).cloned();
    let (lacking, unwanted): (Vec<_>, Vec<_>) =
        by_revision.partition(|name| policies.iter().any(|it| it.name() == name));
    let (tone, answer) = if !outdated.is_empty() {
        let parts = [
            ("it lacks the current revision of", &lacking),
            ("its namespace has other values for", &with_changed_values),
            ("a new pod would not get", &unwanted),
        ];
        let parts = parts
            .iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(what, names)| format!("; {what} {}", names.join(", ")));
        (Tone::Attention, format!("outdated{}", String::from_iter(parts)))
    } else if policies.is_empty() {
        let why = mismatch::exemption(context, namespace, &existing).map(|why| format!("; {why}"));
        (Tone::Aside, reach(0, &namespace.name, context) + &why.unwrap_or_default())
    } else {
        let losses = losses(&sections).map(|losses| format!("; {losses}")).unwrap_or_default();
        let state = if !slim.is_active() && policies.iter().any(|it| !record.is_current(it)) {
            "it has ended or is being deleted, and needs no restart"
        } else {
            "up to date"
        };
        (Tone::Good, format!("{state}; {}{losses}", reach(policies.len(), &namespace.name, context)))
    };

    let mut others = mismatch::sections(context, namespace, &existing, pod);
    for (name, _) in record
        .policies()
        .filter(|(name, _)| context.can_read(name) && policies.iter().all(|policy| policy.name() != *name))
    {
        let why = others.extract_if(.., |section| section.name == name).next().map(|section| section.standing);
        let why = why.unwrap_or_else(|| "there is no such policy".to_owned());
        let standing = format!("applied when the pod was created, but not to a new one: {why}");
        sections.push(Section::without_rows(name, Tone::Attention, &standing));
    }
    add_leftovers(&mut sections, topic, comparison.fresh.as_ref(), &outdated, context);
    sections.extend(unread_sections(std::slice::from_ref(pod), context));
    sections.append(&mut others);
    let mut advice = comparison.fresh.as_ref().map(surprises).unwrap_or_default();
    if !outdated.is_empty() {
        advice.push(restart_advice(&namespace.name, rolled_out_by(pod), &policies, context));
    }
    let outdated = Outdated { pods: usize::from(!outdated.is_empty()), policies: outdated.into_iter().collect() };
    Explanation { subject: topic.subject(), outdated, answer, tone, sections, advice }
}

fn standing(policy: &AcceptedPolicy, record: AppliedPolicies<'_>, missed: &[&str]) -> String {
    match record.revision_of(policy.name()) {
        Some(revision) if revision == policy.revision() => format!("applied{}", priority(policy)),
        Some(_) if record.was_given(policy) => {
            "applied to a copy of an earlier pod, which keeps what another revision gave it".to_owned()
        }
        Some(_) => "changed since the pod was created".to_owned(),
        None if missed.contains(&policy.name()) => {
            "missed: the webhook was not reached when the pod was created, or a label has changed since".to_owned()
        }
        None => "not applied when the pod was created".to_owned(),
    }
}

/// The workload whose rollout replaces a pod.
fn rolled_out_by(pod: &Value) -> Option<Target> {
    let (kind, owner) = owner_of(pod)?;
    let name = text(&owner["name"]);
    if kind != Kind::REPLICA_SET {
        return Some(Target { kind, name: name.to_owned() });
    }
    let hash = pod["metadata"]["labels"]["pod-template-hash"].as_str()?;
    Some(Target { kind: Kind::DEPLOYMENT, name: name.strip_suffix(hash)?.strip_suffix('-')?.to_owned() })
}

/// The pod as its author wrote it, which tells its own values from those that a policy gave it.
fn as_written(topic: &Topic) -> Option<Value> {
    let last_applied = &topic.workload.pod()["metadata"]["annotations"][labels::LAST_APPLIED];
    let of_kubectl = || serde_json::from_str::<Value>(text(last_applied)).ok().filter(|it| it["kind"] == "Pod");
    let mut pod = topic.owner.as_ref().map(|owner| owner.pod().clone()).or_else(of_kubectl)?;
    // A template lacks what its controller adds, on which policies may depend.
    let own = &topic.workload.pod()["metadata"];
    json_patch::merge(&mut pod, &json!({"metadata": {"name": own["name"], "ownerReferences": own["ownerReferences"]}}));
    if let Some(hash) = own["labels"].get("pod-template-hash") {
        json_patch::merge(&mut pod, &json!({"metadata": {"labels": {"pod-template-hash": hash}}}));
    }
    Some(pod)
}

/// A pod with a node gets no node selection, but one that the scheduler placed had none at admission.
fn before_scheduling(pod: &Value) -> Value {
    let mut managers = items(&pod["metadata"]["managedFields"]).iter();
    let is_authors = managers.any(|manager| !manager["fieldsV1"]["f:spec"]["f:nodeName"].is_null());
    let mut pod = pod.clone();
    if let Some(Value::Object(spec)) = pod.get_mut("spec").filter(|_| !is_authors) {
        spec.remove("nodeName");
    }
    pod
}

/// A policy with variables passes over a pod whose record names it. This copy gets today's values.
fn without_record(pod: &Value) -> Value {
    let mut pod = pod.clone();
    json_patch::merge(&mut pod, &json!({"metadata": {"annotations": {labels::APPLIED: null}}}));
    pod
}

/// Today's policies laid on the pod as it was written, and on the pod as it is.
struct Comparison {
    fresh: Option<Tailored>,
    again: Tailored,
}

impl Comparison {
    fn new(topic: &Topic, pod: &Value, policies: &[&AcceptedPolicy], context: &PolicyContext) -> Self {
        let tailor = |pod: Value| context.tailor(&pod, topic.workload.namespace(), policies);
        let mut again = tailor(before_scheduling(pod));
        // What one step does and a later one undoes, and what differs only by the API server's defaults, is not lacking.
        for note in again.notes.iter_mut().filter(|note| note.is_change()) {
            let is_as_wanted = match [pod, &again.pod].map(|pod| note.path.value_in(pod)) {
                [Some(own), Some(wanted)] => note.is_forced() && covers(own, wanted) || own == wanted,
                [own, wanted] => own == wanted,
            };
            if is_as_wanted {
                note.outcome = Outcome::Present;
            }
        }
        let fresh = as_written(topic).map(tailor);
        // Policies with variables pass over a pod that has them. Their values may have changed since, so the merge
        // without the record tells only what the pod has, and not what it lacks.
        if fresh.is_none() && policies.iter().any(|policy| policy.reads_the_pod()) {
            let noted = HashSet::<_>::from_iter(again.notes.iter().map(|note| note.source.clone()));
            let unrecorded = tailor(before_scheduling(&without_record(pod))).notes.into_iter();
            again.notes.extend(unrecorded.filter(|it| it.outcome == Outcome::Present && !noted.contains(&it.source)));
        }
        Self { fresh, again }
    }

    fn rows(&self, policy: &AcceptedPolicy, record: AppliedPolicies<'_>) -> Vec<Row> {
        let rows = match &self.fresh {
            Some(fresh) => self.checked_rows(fresh, policy.name(), record.is_current(policy)),
            None => self.inferred_rows(policy, record),
        };
        fields::arrange(rows)
    }

    /// The policy's rows, in which each value that a new pod would not share stands beside the one that this pod has.
    fn rows_for_changed_values(&self, policy: &AcceptedPolicy, record: AppliedPolicies<'_>, pod: &Value) -> Vec<Row> {
        let running = Account { notes: &[], pod };
        let is_the_pods_own = |note: &Note| {
            let mut of_new = self.fresh.iter().flat_map(|fresh| Account::of(fresh).notes_of(policy.name()));
            of_new.any(|new| new.path == note.path && matches!(new.outcome, Outcome::Lost { .. }))
        };
        let mut rows = self.rows(policy, record);
        for note in Account::of(&self.again).notes_of(policy.name()) {
            let is_other = matches!(note.outcome, Outcome::Set | Outcome::Lost { .. })
                || note.skip().is_some_and(|skip| matches!(skip.reason, SkipReason::NoValue | SkipReason::BadValue));
            if !is_other || note.path.value_in(pod).is_none() || is_the_pods_own(note) {
                continue;
            }
            for row in rows.iter_mut().filter(|row| row.path == note.path.short()) {
                row.fate = Fate::Differs;
                row.reason = Some(format!("the pod has {}", running.value_at(&note.path)));
            }
        }
        fields::arrange(rows)
    }

    /// What a new pod would get, but for what this one turns out not to have.
    fn checked_rows(&self, fresh: &Tailored, policy: &str, is_current: bool) -> Vec<Row> {
        let (of_new, of_this) = (Account::of(fresh), Account::of(&self.again));
        let is_given = |path: &PodPath| {
            let around = of_new.notes_of(policy).filter(|note| path.is_within(&note.path));
            around.max_by_key(|note| note.path.len()).is_some_and(Note::is_change)
        };
        let is_lacking = |note: &&Note| note.outcome != Outcome::Present && is_given(&note.path);
        let lacking = Vec::from_iter(of_this.notes_of(policy).filter(is_lacking));
        let held = of_new.notes_of(policy).filter(|note| lacking.iter().all(|lacked| lacked.path != note.path));
        // An added container's row shows its image, which must not be one that this pod lacks.
        let is_image_of = |note: &Note, lacked: &Note| lacked.path == note.path.field("image");
        let held = held.map(|note| match lacking.iter().find(|lacked| is_image_of(note, lacked)) {
            Some(image) => Row { value: of_this.value_at(&image.path), ..of_new.row(note) },
            None => of_new.row(note),
        });
        // What is left of an entry without a field that the API server dropped would pass for the pod's own.
        let is_left_of = |note: &Note| note.path.value_in(of_this.pod).is_some_and(|own| covers(&note.value, own));
        let lacking = lacking.iter().map(|note| match note.outcome {
            Outcome::Set if is_current => dropped(of_this.row(note)),
            Outcome::Lost { .. } if is_current && is_left_of(note) => dropped(of_this.row(note)),
            // Something before the webhook filled the field in, as a LimitRange does.
            Outcome::Lost { .. } | Outcome::Skipped(_) if is_current => of_this.row(note),
            Outcome::Removed => still_there(of_this.row(note)),
            _ => Row { fate: Fate::Missing, ..of_this.row(note) },
        });
        held.chain(lacking).collect()
    }

    /// With only the pod as it is to go by, a value that a recorded policy asks for is taken to have come from it.
    fn inferred_rows(&self, policy: &AcceptedPolicy, record: AppliedPolicies<'_>) -> Vec<Row> {
        let mut notes = self.again.notes.clone();
        let was_given =
            |note: &&mut Note| note.outcome == Outcome::Present && record.revision_of(&note.source).is_some();
        notes.iter_mut().filter(was_given).for_each(|note| note.outcome = Outcome::Set);
        let account = Account { notes: &notes, pod: &self.again.pod };
        let had_an_older = record.revision_of(policy.name()).is_some() && !record.is_current(policy);
        let own = notes.iter().zip(&self.again.notes).filter(|(note, _)| &*note.source == policy.name());
        let rows = own.map(|(note, seen)| match (&seen.outcome, account.row(note)) {
            (Outcome::Set, row) => Row { fate: Fate::Missing, ..row },
            (Outcome::Removed, row) => still_there(row),
            (Outcome::Lost { .. }, row) if had_an_older => Row { fate: Fate::Differs, ..row },
            (_, row) => row,
        });
        rows.collect()
    }
}

fn dropped(row: Row) -> Row {
    let reason = "it was given, but the cluster ignores a field of it, or a later webhook took that out";
    Row { fate: Fate::Missing, reason: Some(reason.to_owned()), ..row }
}

fn still_there(row: Row) -> Row {
    Row { fate: Fate::Differs, reason: Some("a new pod would not have it".to_owned()), ..row }
}
