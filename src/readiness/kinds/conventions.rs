//! Reads the signs that most controllers give: conditions, a phase or a state, errors, and counts of replicas.

use serde_json::Value;

use super::counts::{self, Count};
use super::status::{Condition, all_conditions, has_a_silent_parent, is_empty};
use super::vocabulary::{Tone, is_among, is_task, tone, words};
use crate::inventory::AnyObject;
use crate::merge::{abridged, text};
use crate::readiness::{State, Verdict};

/// The last words of a condition that tells of an option, or of a first step, and so is no sign either way.
const NO_SUMMARY: &str = "active attached created initialized scheduled updated";
/// What a controller does once the object is well, in the reason of `Progressing=True`.
const SETTLED: &str = "available complete completed succeeded";
/// After "not" in the reason of a false condition, they tell of a part that nobody asked for.
const WANTED: &str = "applicable enabled needed requested required";
/// The last words of the fields that hold a word for the whole object.
const SUMMARY_FIELDS: &str = "compliant health phase state status";
/// The last words of the fields whose entries have such words, as in `health.status` or `memberStatuses[0].state`.
const SUMMARY_HOLDERS: &str = "compliant health phase result state states status statuses sync";
const FLAGS: &str = "attached available healthy ready readytouse succeeded synced";
/// How far below the status its fields are read.
const DEPTH: usize = 2;

/// In order of which one speaks for the object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Final,
    /// The summary condition, when it is not true.
    NotReady,
    Trouble,
    Work,
    Well,
    /// Counts only when nothing says that it is well.
    Doubt,
}

struct Sign {
    weight: Weight,
    reason: String,
    message: String,
}

/// Every sign must agree for Ready. None if there is no sign.
pub(super) fn judge(object: &AnyObject) -> Option<Verdict> {
    let (status, is_task) = (object.status(), is_task(object.kind.name));
    let conditions = all_conditions(status).filter_map(|condition| of_condition(condition, is_task));
    let fields = of_fields(status, Place { depth: 0, sums_up: true }, is_task);
    let silence = has_a_silent_parent(status).then(|| Sign::new(Weight::Work, "Pending", "a parent has not answered"));
    let signs =
        Vec::from_iter(conditions.chain(fields).chain(silence).chain(counts::replicas(&object.content).map(of_count)));
    let sign = signs.iter().min_by_key(|sign| (sign.weight, sign.message.is_empty()))?;
    let words = || {
        signs
            .iter()
            .filter(|other| other.weight < Weight::Well)
            .map(|other| &*other.message)
            .chain([text(&status["message"])])
            .find(|it| !it.is_empty())
    };
    let message = abridged(if sign.message.is_empty() { words().unwrap_or_default() } else { &sign.message }, 1024);
    Some(match sign.weight {
        Weight::Final => Verdict::new(State::Failed, &sign.reason, &message),
        Weight::Well => Verdict::new(State::Ready, &sign.reason, &message),
        _ => Verdict::new(State::Progressing, &sign.reason, &message),
    })
}

/// Whether a condition that tells of trouble is true.
pub(super) fn complains(status: &Value) -> bool {
    all_conditions(status).any(|condition| condition.holds() && tone(&words(condition.r#type)) == Some(Tone::Trouble))
}

impl Sign {
    /// A reason is one word, whatever the controller wrote.
    fn new(weight: Weight, reason: &str, message: &str) -> Self {
        let is_a_word =
            reason.len() <= 63 && reason.starts_with(char::is_uppercase) && reason.chars().all(char::is_alphanumeric);
        let capitalised = || {
            words(reason)
                .iter()
                .take(6)
                .map(|word| {
                    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>()
                })
                .collect()
        };
        Self { weight, reason: if is_a_word { reason.to_owned() } else { capitalised() }, message: message.to_owned() }
    }
}

fn of_condition(condition: Condition<'_>, is_task: bool) -> Option<Sign> {
    let (name, holds, reason) =
        (words(condition.r#type), condition.holds() || condition.is_bare(), words(condition.reason()));
    let (last, is_false) = (name.last()?.as_str(), condition.status().eq_ignore_ascii_case("False"));
    let reason_has = |list| reason.iter().any(|word| is_among(word, list));
    let weight = match (condition.r#type, tone(&name)?) {
        ("Stalled" | "Failed" | "ACK.Terminal", _) if condition.holds() => Weight::Final,
        // Knative's and Tekton's convention for what runs to an end: it is Unknown until then.
        ("Succeeded", _) if is_false && is_task => Weight::Final,
        ("Ready", _) if !holds => Weight::NotReady,
        ("Progressing", _) if holds && reason_has(SETTLED) => return None,
        ("Progressing", _)
            if is_false && tone(&reason) == Some(Tone::Trouble) || condition.reason() == "ProgressDeadlineExceeded" =>
        {
            Weight::Trouble
        }
        ("Progressing", _) if !holds && !is_false => Weight::Work,
        // The Operator SDK's Ansible operators: the reason turns to Successful when the run is over.
        ("Running", _)
            if condition.reason() == "Running" && condition.message().to_lowercase().contains("reconcil") =>
        {
            Weight::Work
        }
        ("Running", _) if is_false && reason_has(SETTLED) => return None,
        ("Running", _) if is_task => {
            if holds {
                Weight::Doubt
            } else {
                return None;
            }
        }
        (_, Tone::Trouble) if holds => Weight::Trouble,
        (_, Tone::Work) if holds => Weight::Work,
        (_, Tone::Trouble | Tone::Work) => return None,
        _ if is_among(last, "available") && name.iter().any(|word| is_among(word, "update updates upgrade")) => {
            return None;
        }
        _ if is_among(last, NO_SUMMARY) && tone(&reason) != Some(Tone::Trouble) => {
            if holds && name.len() == 1 && last == "active" { Weight::Well } else { Weight::Doubt }
        }
        _ if holds => Weight::Well,
        _ if name.len() > 1 && (reason_has("disabled") || reason_has("not") && reason_has(WANTED)) => return None,
        _ => Weight::Trouble,
    };
    let fallback = if holds { condition.r#type.to_owned() } else { format!("Not{}", condition.r#type) };
    Some(Sign::new(weight, if reason.is_empty() { &fallback } else { condition.reason() }, condition.message()))
}

#[derive(Clone, Copy)]
struct Place {
    depth: usize,
    /// Whether its words speak of the object. Elsewhere only counts and `health` do.
    sums_up: bool,
}

fn of_fields(holder: &Value, place: Place, is_task: bool) -> Vec<Sign> {
    let (is_top, below) = (place.depth == 0, Place { depth: place.depth + 1, ..place });
    let mut signs = Vec::new();
    for (field, value) in holder.as_object().into_iter().flatten() {
        let name = words(field);
        let (last, whole) = (name.last().map_or("", String::as_str), name.concat());
        if name.iter().any(|word| is_among(word, "conditions desired history last previous")) {
            continue;
        }
        // At the top, `readyReplicas` is measured against the spec.
        if let Some(count) = counts::in_field(holder, field).filter(|_| !(is_top && field == "readyReplicas")) {
            signs.push(of_count(count));
            continue;
        }
        let is_error = place.sums_up && is_among(&whole, "error errors errormessage failuremessage failurereason");
        let is_summary = whole == "health"
            || place.sums_up && is_among(if place.depth < DEPTH { last } else { &whole }, SUMMARY_FIELDS);
        let sums_up = if is_top { is_among(last, SUMMARY_HOLDERS) } else { place.sums_up };
        match value {
            Value::String(_) | Value::Object(_) | Value::Array(_) if is_error && !is_empty(value) => {
                signs.push(Sign::new(Weight::Trouble, "Error", value.as_str().unwrap_or(text(&value["message"]))));
            }
            Value::String(word) if is_summary => {
                let weight = of_word(word, is_top && name.len() == 1, is_task);
                signs.extend(weight.map(|weight| Sign::new(weight, word, text(&holder["message"]))));
            }
            Value::Bool(_) | Value::String(_) if is_top && is_among(&whole, FLAGS) => {
                let Some(holds) = value.as_bool().or_else(|| text(value).to_lowercase().parse().ok()) else { continue };
                let (weight, reason) = if holds { (Weight::Well, "Ready") } else { (Weight::Work, "NotReady") };
                signs.push(Sign::new(weight, reason, &format!("{field} is {holds}")));
            }
            Value::Object(_) if place.depth < DEPTH => {
                signs.extend(of_fields(value, Place { sums_up, ..below }, is_task))
            }
            Value::Array(entries) if is_top => {
                let place = Place { depth: DEPTH, sums_up };
                signs.extend(entries.iter().flat_map(|entry| of_fields(entry, place, is_task)));
            }
            _ => {}
        }
    }
    signs
}

fn of_word(value: &str, is_main: bool, is_task: bool) -> Option<Weight> {
    let words = words(value);
    let whole = words.concat();
    Some(match tone(&words) {
        _ if is_main && whole == "failed" => Weight::Final,
        Some(Tone::Trouble) => Weight::Trouble,
        // A sentence, such as "Waiting for the instances to become active".
        _ if words.len() > 2 && words[0].ends_with("ing") && words[0] != "running" => Weight::Work,
        None if whole == "up" => Weight::Well,
        Some(Tone::Well) if !(is_task && is_among(&whole, "accepted active created running scheduled")) => Weight::Well,
        Some(_) => Weight::Work,
        None if words.iter().any(|word| word.ends_with("ing")) => Weight::Work,
        None => return None,
    })
}

fn of_count(count: Count) -> Sign {
    let (weight, message) = match count {
        Count::Ready { have, want } => {
            (if have < want { Weight::Work } else { Weight::Well }, format!("{have}/{want} ready"))
        }
        Count::Outdated { updated, want } => (Weight::Work, format!("{updated}/{want} updated")),
        Count::Untold { want } => (Weight::Doubt, format!("0/{want} ready")),
    };
    Sign::new(weight, if weight == Weight::Well { "Ready" } else { "RollingOut" }, &message)
}
