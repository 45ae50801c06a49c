//! Verdicts on objects that are no workloads.

mod built_in;
mod condition_signs;
mod conventions;
mod counts;
mod cron_job;
mod field_signs;
mod sign;
pub(super) mod staleness;
pub(super) mod status;
mod table;
mod vocabulary;

use std::sync::Arc;

use k8s_openapi::jiff::SignedDuration;
use serde_json::Value;

use self::table::{KindRules, Ready};
use super::view::newest;
use super::{ReadyRule, ReadyState, Verdict, judge_by_rules};
use crate::api::Kind;
use crate::inventory::{AnyObject, Definition, Event, EventReason, Timestamp};
use crate::pod::is_blank;

pub use built_in::{Backends, is_built_in, reads_only_metadata};
pub use cron_job::NewestJob;

const READY_WHEN: &str = "podtailor.dev/ready-when";
const FAILED_WHEN: &str = "podtailor.dev/failed-when";
/// A controller that writes a status at all has written one by then.
const FIRST_STATUS: SignedDuration = SignedDuration::from_secs(60);

/// What else a verdict on an object reads. Each kind asks for little of it.
pub trait RelatedObjects {
    fn definition(&self, kind: Kind) -> Option<Arc<Definition>>;
    /// The events about this very object, and not about an earlier one of its name.
    fn events(&self, object: &AnyObject) -> Vec<Arc<Event>>;
    fn storage_class(&self, name: &str) -> Option<Arc<AnyObject>>;
    /// None if they cannot be seen.
    fn endpoint_slices(&self, service: &AnyObject) -> Option<Vec<Arc<AnyObject>>>;
    /// Of a Service or a disruption budget.
    fn backends(&self, object: &AnyObject) -> Backends;
    fn are_jobs_hidden(&self) -> bool;
    fn newest_job(&self, cron_job: &AnyObject) -> Option<NewestJob>;
}

pub fn judge_object(object: &AnyObject, related: &impl RelatedObjects, now: Timestamp) -> Verdict {
    if object.meta.deleting {
        return Verdict::terminating();
    }
    let verdict = built_in::judge(object, related)
        .unwrap_or_else(|| judge_custom(object, related.definition(object.kind).as_deref(), now));
    if !verdict.message.is_empty() {
        return verdict;
    }
    let events = if verdict.is_ready() { Vec::new() } else { related.events(object) };
    let no_details = if verdict.is_ready() { "its status says so" } else { "its status gives no details" };
    let words = newest_warning(&events).map_or(no_details, |event| &event.message);
    Verdict::new(verdict.state, &verdict.reason, words)
}

fn newest_warning(events: &[Arc<Event>]) -> Option<&Event> {
    newest(events.iter().map(Arc::as_ref).filter(|event| event.reason == EventReason::Warning))
}

fn judge_custom(object: &AnyObject, definition: Option<&Definition>, now: Timestamp) -> Verdict {
    let own = |key| own_rules(key, &object.content["metadata"]["annotations"], definition);
    let (ready_when, failed_when) = match (own(READY_WHEN), own(FAILED_WHEN)) {
        (Ok(ready_when), Ok(failed_when)) => (ready_when, failed_when),
        (Err(problem), _) | (_, Err(problem)) => return Verdict::new(ReadyState::Failed, "InvalidRule", &problem),
    };
    let row = table::row(object.kind.group(), object.kind.name);
    let holds = |rule: &&ReadyRule| rule.check(Some(&object.content)).is_ok();
    let has_own_rules = !ready_when.is_empty() || !failed_when.is_empty();
    if !has_own_rules && row.is_some_and(|row| row.only_data_when.iter().any(|rule| holds(&rule))) {
        return exists();
    }
    if staleness::is_unobserved(&object.content) {
        return awaits_controller();
    }
    let counts_ready_replicas = built_in::counts_ready_replicas(object.kind)
        || definition.is_some_and(|it| it.status_fields.iter().any(|field| counts::is_of_ready_replicas(field)));
    let by_convention = conventions::judge(object.kind.name, &object.content, counts_ready_replicas);
    let objection = by_convention.as_ref().filter(|verdict| !verdict.is_ready());

    if let Some(rule) = failed_when.iter().find(holds) {
        return failed_by(rule, objection);
    }
    if !ready_when.is_empty() {
        return ready_by(&ready_when, object, objection);
    }
    row.and_then(|row| judge_by_row(row, object, objection))
        .or(by_convention)
        .unwrap_or_else(|| without_a_sign(object, definition, now))
}

/// None if the row leaves the object to the conventions. `objection` is their verdict, unless that is Ready.
fn judge_by_row(row: &KindRules, object: &AnyObject, objection: Option<&Verdict>) -> Option<Verdict> {
    let holds = |rule: &&ReadyRule| rule.check(Some(&object.content)).is_ok();
    if let Some(rule) = row.failed_when.iter().find(holds) {
        return Some(failed_by(rule, objection));
    }
    let is_in_trouble =
        conventions::complains(object.status()) || objection.is_some_and(|it| it.state == ReadyState::Failed);
    match &row.ready {
        Ready::ByConventions => None,
        _ if row.may_get_no_status && is_blank(object.status()) => None,
        Ready::WhenOneHolds(rules) if !is_in_trouble => {
            let rule = rules.iter().find(holds).or(rules.first())?;
            Some(ready_by(std::slice::from_ref(rule), object, objection))
        }
        Ready::WhenOneHolds(_) | Ready::WithoutAStatus => Some(objection.cloned().unwrap_or_else(exists)),
    }
}

/// The verdict when a rule for Failed holds. The conventions only supply the reason and the details.
fn failed_by(rule: &ReadyRule, objection: Option<&Verdict>) -> Verdict {
    let details = objection.filter(|it| !it.message.is_empty()).map(|it| format!("; {}", it.message));
    let message = format!("{rule} holds{}", details.unwrap_or_default());
    Verdict::new(ReadyState::Failed, objection.map_or("Failed", |it| &it.reason), &message)
}

/// The verdict by the rules for Ready. The conventions only supply the reason and the details.
fn ready_by(rules: &[ReadyRule], object: &AnyObject, objection: Option<&Verdict>) -> Verdict {
    let usual = objection.map_or_else(exists, |it| Verdict { state: ReadyState::Progressing, ..it.clone() });
    judge_by_rules(rules, Some(&object.content), usual)
}

/// The object's own annotation takes the place of its definition's.
fn own_rules(key: &str, annotations: &Value, definition: Option<&Definition>) -> Result<Vec<ReadyRule>, String> {
    let text = annotations[key].as_str().or_else(|| definition?.annotations[key].as_str()).unwrap_or_default();
    ReadyRule::all_in(text).map_err(|why| format!("the annotation {key} cannot be read: {why}"))
}

fn without_a_sign(object: &AnyObject, definition: Option<&Definition>, now: Timestamp) -> Verdict {
    let unknown = |what: &str| {
        let message = format!(
            "{what}; say when it is ready with --for, or with the annotation {READY_WHEN} on it or on its CustomResourceDefinition"
        );
        Verdict::new(ReadyState::Unknown, "NoRule", &message)
    };
    let due = object.meta.created.and_then(|created| created.checked_add(FIRST_STATUS).ok());
    let no_status = |message| Verdict::progressing("NoStatus", message);
    if built_in::always_reports_health(object.kind) {
        no_status("waiting for its controller to write a status")
    } else if is_built_in(object.kind) || definition.is_some_and(|definition| !definition.has_status) {
        exists()
    } else if definition.is_some_and(|definition| definition.prints_ready(object.kind)) {
        no_status("waiting for the Ready condition that its definition prints; check that its controller runs")
    } else if !is_blank(object.status()) {
        unknown("its status follows no convention that podtailor knows")
    } else if due.is_some_and(|due| due <= now) {
        unknown("it has no status")
    } else {
        Verdict { changes_at: due, ..no_status("waiting for its controller to write a status") }
    }
}

fn exists() -> Verdict {
    Verdict::ready("it exists")
}

fn awaits_controller() -> Verdict {
    Verdict::progressing("Reconciling", "waiting for its controller to see the latest spec")
}
