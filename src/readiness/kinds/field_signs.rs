//! What the plain fields of a status say: a phase or a state, flags, errors, and counts of members.

use serde_json::Value;

use super::counts;
use super::sign::{Sign, SignRole, Weight};
use super::vocabulary::{WordMeaning, has_any, is_a_bad_end, is_a_good_end, is_among, is_task, tone, words};
use crate::pod::{entries, is_blank, text};

/// The last words of the fields that hold a word for the whole object.
const SUMMARY_FIELDS: &str = "compliant health phase state status";
/// The last words of the fields whose entries have such words, as in `health.status` or `memberStatuses[0].state`.
const SUMMARY_HOLDERS: &str = "compliant health phase result state states status statuses sync";
const FLAGS: &str = "attached available healthy ready readytouse succeeded synced";
/// How far below the status its fields are read.
const DEPTH: usize = 2;

pub(super) fn of(kind: &str, object: &Value) -> Vec<Sign> {
    let reader = FieldReader { kind: words(kind), is_task: is_task(kind), may_try_again: may_try_again(object) };
    reader.signs(&object["status"], StatusField { depth: 0, sums_up: true, is_main: true })
}

/// Whether a field of two words, such as a RayJob's `jobStatus`, may tell of one attempt only. The RayJob's
/// `jobDeploymentStatus` is then `Retrying`, or still `Running`.
fn may_try_again(object: &Value) -> bool {
    let says = |word: &str| entries(&object["status"]).any(|(_, value)| text(value).eq_ignore_ascii_case(word));
    says("retrying") || says("running") && object["spec"]["backoffLimit"].as_i64().is_some_and(|limit| limit > 0)
}

struct FieldReader {
    /// The words of the kind's name.
    kind: Vec<String>,
    is_task: bool,
    may_try_again: bool,
}

#[derive(Clone, Copy)]
struct StatusField {
    depth: usize,
    /// Whether its words speak of the object. Elsewhere only counts and `health` do.
    sums_up: bool,
    /// Whether it may hold the object's own phase, and not that of a step or a member.
    is_main: bool,
}

impl FieldReader {
    fn signs(&self, holder: &Value, place: StatusField) -> Vec<Sign> {
        let is_top = place.depth == 0;
        let mut signs = Vec::new();
        for (field, value) in entries(holder) {
            let name = words(field);
            let last = name.last().map_or("", String::as_str);
            let whole = name.concat();
            if has_any(&name, "conditions desired history last previous") {
                continue;
            }
            // At the top, `readyReplicas` is measured against the spec.
            if let Some(count) = counts::in_field(holder, field)
                && !(is_top && field == "readyReplicas")
            {
                signs.push(count);
                continue;
            }
            let is_error = place.sums_up && is_among(&whole, "error errors errormessage failuremessage failurereason");
            let is_summary = whole == "health"
                || place.sums_up && is_among(if place.depth < DEPTH { last } else { &whole }, SUMMARY_FIELDS);
            let sums_up = if is_top { is_among(last, SUMMARY_HOLDERS) } else { place.sums_up };
            let is_main = place.is_main && self.names_the_phase(&name);
            match value {
                Value::String(_) | Value::Object(_) | Value::Array(_) if is_error && !is_blank(value) => {
                    signs.push(Sign::new(Weight::Trouble, "Error", value.as_str().unwrap_or(text(&value["message"]))));
                }
                Value::String(word) if is_summary => {
                    let is_one_attempt = self.may_try_again && name.len() == 2;
                    signs.extend(self.of_word(word, is_main && !is_one_attempt, text(&holder["message"])));
                }
                Value::Bool(_) | Value::String(_) if is_top && is_among(&whole, FLAGS) => {
                    let Some(holds) = value.as_bool().or_else(|| text(value).to_lowercase().parse().ok()) else {
                        continue;
                    };
                    let (weight, reason) = if holds { (Weight::Well, "Ready") } else { (Weight::Work, "NotReady") };
                    signs.push(Sign::new(weight, reason, &format!("{field} is {holds}")));
                }
                Value::Object(_) if place.depth < DEPTH => {
                    // A task may keep its phase one level down, as Volcano's Job does in `state.phase`.
                    let is_main = is_main && is_top && self.is_task;
                    signs.extend(self.signs(value, StatusField { depth: place.depth + 1, sums_up, is_main }));
                }
                Value::Array(members) if is_top => {
                    let place = StatusField { depth: DEPTH, sums_up, is_main: false };
                    signs.extend(members.iter().flat_map(|member| self.signs(member, place)));
                }
                _ => {}
            }
        }
        signs
    }

    /// A task may name the field after itself, as a RayJob does with `jobStatus`.
    fn names_the_phase(&self, name: &[String]) -> bool {
        match name {
            [_] => true,
            [first, ..] => self.is_task && (first == "overall" || self.kind.last() == Some(first)),
            [] => false,
        }
    }

    fn of_word(&self, value: &str, is_main: bool, message: &str) -> Option<Sign> {
        let words = words(value);
        let whole = words.concat();
        let has_ended_badly = if self.is_task { is_a_bad_end(&words) } else { whole == "failed" };
        let is_only_begun = self.is_task && is_among(&whole, "accepted active created running scheduled started");
        let weight = match tone(&words) {
            _ if is_main && has_ended_badly => Weight::Final,
            Some(WordMeaning::Trouble) => Weight::Trouble,
            // A sentence, such as "Waiting for the instances to become active".
            _ if words.len() > 2 && words[0].ends_with("ing") && words[0] != "running" => Weight::Work,
            None if whole == "up" => Weight::Well,
            _ if is_only_begun => Weight::Work,
            Some(WordMeaning::Well) => Weight::Well,
            Some(_) => Weight::Work,
            None if words.iter().any(|word| word.ends_with("ing")) => Weight::Work,
            None => return None,
        };
        let role = match (is_main && is_a_good_end(&whole), self.is_task) {
            (true, true) => SignRole::Ending,
            // What keeps running still needs its replicas after its last operation has succeeded.
            (true, false) => SignRole::Summary,
            (false, _) if !is_main && weight == Weight::Work => SignRole::WhileRunning,
            (false, _) => SignRole::Independent,
        };
        Some(Sign { role, ..Sign::new(weight, value, message) })
    }
}
