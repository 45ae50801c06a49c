//! Verdicts on objects that are no workloads.

mod built_in;
mod conventions;
mod counts;
pub(super) mod status;
mod table;
mod vocabulary;

use std::sync::Arc;

use k8s_openapi::jiff::SignedDuration;
use serde_json::Value;

use super::view::newest;
use super::{Rule, State, Verdict, judge_by_rules};
use crate::api::Kind;
use crate::inventory::{AnyObject, Definition, Event, EventReason, Timestamp};

pub use built_in::{Backends, reads_only_metadata};

const READY_WHEN: &str = "podtailor.dev/ready-when";
const FAILED_WHEN: &str = "podtailor.dev/failed-when";
/// A controller that writes a status at all has written one by then.
const FIRST_STATUS: SignedDuration = SignedDuration::from_secs(60);

/// What else a verdict on an object reads. Each kind asks for little of it.
pub trait Surroundings {
    fn definition(&self, kind: Kind) -> Option<Arc<Definition>>;
    /// About this very object.
    fn events(&self, object: &AnyObject) -> Vec<Arc<Event>>;
    fn storage_class(&self, name: &str) -> Option<Arc<AnyObject>>;
    /// None if they cannot be seen.
    fn endpoint_slices(&self, service: &AnyObject) -> Option<Vec<Arc<AnyObject>>>;
    fn backends(&self, service: &AnyObject) -> Backends;
    fn are_jobs_hidden(&self) -> bool;
    /// The name and verdict of the newest Job from its current template.
    fn newest_job(&self, cron_job: &AnyObject) -> Option<(Box<str>, Verdict)>;
}

pub fn judge_object(object: &AnyObject, around: &impl Surroundings, now: Timestamp) -> Verdict {
    if object.meta.deleting {
        return Verdict::terminating();
    }
    let verdict = built_in::judge(object, around)
        .unwrap_or_else(|| judge_custom(object, around.definition(object.kind).as_deref(), now));
    if !verdict.message.is_empty() {
        return verdict;
    }
    let events = if verdict.is_ready() { Vec::new() } else { around.events(object) };
    let words = newest_warning(&events)
        .map_or(if verdict.is_ready() { "its status says so" } else { "its status gives no details" }, |event| {
            &event.message
        });
    Verdict::new(verdict.state, &verdict.reason, words)
}

fn newest_warning(events: &[Arc<Event>]) -> Option<&Event> {
    newest(events.iter().map(Arc::as_ref).filter(|event| event.reason == EventReason::Warning))
}

fn judge_custom(object: &AnyObject, definition: Option<&Definition>, now: Timestamp) -> Verdict {
    let own = |key| own_rules(key, &object.content["metadata"]["annotations"], definition);
    let (ready_when, failed_when) = match (own(READY_WHEN), own(FAILED_WHEN)) {
        (Ok(ready_when), Ok(failed_when)) => (ready_when, failed_when),
        (Err(problem), _) | (_, Err(problem)) => return Verdict::new(State::Failed, "InvalidRule", &problem),
    };
    if status::is_stale(&object.content) {
        return awaits_controller();
    }
    let by_convention = conventions::judge(object);
    let words = by_convention.as_ref().filter(|verdict| !verdict.is_ready());
    let failed = |rule: &Rule| {
        let details = words.map(|it| format!("; {}", it.message)).unwrap_or_default();
        Verdict::new(State::Failed, words.map_or("Failed", |it| &it.reason), &format!("{rule} holds{details}"))
    };
    // The rule decides, and the conventions only lend their words.
    let unless_ready = |rules: &[Rule]| {
        let usual = words.map_or_else(exists, |words| Verdict { state: State::Progressing, ..words.clone() });
        judge_by_rules(rules, Some(&object.content), usual)
    };
    let holds = |rule: &&Rule| rule.check(Some(&object.content)).is_ok();

    if let Some(rule) = failed_when.iter().find(holds) {
        return failed(rule);
    }
    if !ready_when.is_empty() {
        return unless_ready(&ready_when);
    }
    if let Some(row) = table::row(object.kind) {
        return match (row.failed.iter().find(holds), row.ready.iter().find(holds).or(row.ready.first())) {
            (Some(rule), _) => failed(rule),
            (None, Some(rule)) if !conventions::complains(object.status()) => unless_ready(std::slice::from_ref(rule)),
            (None, _) => words.cloned().unwrap_or_else(exists),
        };
    }
    by_convention.unwrap_or_else(|| without_a_sign(object, definition, now))
}

/// The object's own annotation takes the place of its definition's.
fn own_rules(key: &str, annotations: &Value, definition: Option<&Definition>) -> Result<Vec<Rule>, String> {
    let text = annotations[key].as_str().or_else(|| definition?.annotations[key].as_str()).unwrap_or_default();
    Rule::all_in(text).map_err(|why| format!("the annotation {key} cannot be read: {why}"))
}

fn without_a_sign(object: &AnyObject, definition: Option<&Definition>, now: Timestamp) -> Verdict {
    let unknown = |what: &str| {
        let message = format!(
            "{what}; say when it is ready with --for, or with the annotation {READY_WHEN} on it or on its CustomResourceDefinition"
        );
        Verdict::new(State::Unknown, "NoRule", &message)
    };
    let due = object.meta.created.and_then(|created| created.checked_add(FIRST_STATUS).ok());
    if definition.is_some_and(|definition| !definition.has_status) {
        exists()
    } else if !status::is_empty(object.status()) {
        unknown("its status follows no convention that podtailor knows")
    } else if due.is_some_and(|due| due <= now) {
        unknown("it has no status")
    } else {
        Verdict {
            changes_at: due,
            ..Verdict::new(State::Progressing, "NoStatus", "waiting for its controller to write a status")
        }
    }
}

fn exists() -> Verdict {
    Verdict::new(State::Ready, "Ready", "it exists")
}

fn awaits_controller() -> Verdict {
    Verdict::new(State::Progressing, "Reconciling", "waiting for its controller to see the latest spec")
}
