//! What each condition of a status says.

use serde_json::Value;

use super::sign::{Generation, Sign, SignRole, Weight};
use super::status::{StatusCondition, conditions, conditions_of_parts, is_behind};
use super::vocabulary::{WordMeaning, has_any, is_among, is_task, tells_of_failure, tone, words};

/// The first of these that a status has sums up its other conditions.
const SUMMARIES: [&str; 3] = ["Ready", "Available", "Succeeded"];
/// These say only that it is over. The reason says how it went.
const ENDINGS: [&str; 5] = ["Complete", "Completed", "Done", "Finished", "Succeeded"];
/// A task does not go on after one of these, whether it is a true condition or the reason of a false `Ready`.
const REFUSALS: [&str; 7] = ["Aborted", "Canceled", "Cancelled", "Denied", "Failed", "InvalidRequest", "Rejected"];
/// The last words of a condition that tells of an option, or of a first step, and so is no sign either way.
const NO_SUMMARY: &str = "active attached created initialized reserved scheduled updated";
/// The last words of a condition that says whether the spec has taken effect. A false one is unfinished work.
const APPLIED: &str = "applied reconciled synced synchronized uptodate";
/// These words in the reason of `Progressing=True` say that the work is finished.
const FINISHED: &str = "available complete completed succeeded";
/// After "not" in the reason of a false condition, they tell of a part that nobody asked for.
const WANTED: &str = "applicable enabled needed requested required";

/// The signs of the status's own conditions, and then those of each parent or listener.
pub(super) fn of(kind: &str, object: &Value) -> Vec<Sign> {
    let is_task = is_task(kind);
    let own = conditions(&object["status"]);
    let summary = SUMMARIES.into_iter().find(|summary| own.iter().any(|condition| condition.r#type == *summary));
    // Where neither the status nor its summary does, as in Crossplane, `Synced` tells which spec has taken effect.
    let summaries = own.iter().filter(|condition| Some(condition.r#type) == summary).map(|summary| summary.fields);
    let states_a_generation = summaries.chain([&object["status"]]).any(|it| !it["observedGeneration"].is_null());
    let of_own = own.iter().filter_map(|condition| {
        let reading = ConditionWords::new(*condition, is_task);
        let sign = reading.sign(object)?;
        let shows_the_lag =
            !states_a_generation && sign.generation == Generation::Earlier && reading.is_about_the_spec();
        let role = if shows_the_lag { SignRole::Independent } else { reading.role(sign.weight, summary) };
        Some(Sign { role, ..sign })
    });
    let of_parts = conditions_of_parts(&object["status"]);
    of_own.chain(of_parts.filter_map(|condition| ConditionWords::new(condition, is_task).sign(object))).collect()
}

/// A condition, with its type and its reason split into words.
struct ConditionWords<'a> {
    condition: StatusCondition<'a>,
    name: Vec<String>,
    reason: Vec<String>,
    holds: bool,
    is_false: bool,
    is_task: bool,
}

impl<'a> ConditionWords<'a> {
    fn new(condition: StatusCondition<'a>, is_task: bool) -> Self {
        Self {
            condition,
            name: words(condition.r#type),
            reason: words(condition.reason()),
            holds: condition.holds() || condition.is_bare(),
            is_false: condition.status().eq_ignore_ascii_case("False"),
            is_task,
        }
    }

    fn sign(&self, object: &Value) -> Option<Sign> {
        let StatusCondition { r#type, fields } = self.condition;
        let weight = self.weight()?;
        let reason = self.condition.reason();
        let message = self.condition.message();
        let negated = format!("Not{type}");
        let sign = if self.has_a_stock_reason() {
            let weight =
                if matches!(weight, Weight::NotReady | Weight::Trouble) { Weight::Unexplained } else { weight };
            Sign::new(weight, &negated, if message == reason { "" } else { message })
        } else if self.reason.is_empty() {
            Sign::new(weight, if self.holds { r#type } else { &negated }, message)
        } else {
            Sign::new(weight, reason, message)
        };
        let generation = if is_behind(fields, object) {
            Generation::Earlier
        } else if fields["observedGeneration"].is_null() {
            Generation::Unstated
        } else {
            Generation::Current
        };
        Some(Sign { generation, ..sign })
    }

    /// Some controllers give a condition one reason whatever its status, as in `Completed=False: RolloutCompleted`.
    fn has_a_stock_reason(&self) -> bool {
        let repeats_the_type = self.name.last().is_some_and(|last| self.reason.contains(last));
        let is_untrue = self.is_false || !self.holds && repeats_the_type;
        is_untrue && tone(&self.reason) == Some(WordMeaning::Well) && self.reason.len() <= self.name.len() + 1
    }

    fn is_final(&self) -> bool {
        match self.condition.r#type {
            "Stalled" | "Failed" | "ACK.Terminal" => self.condition.holds(),
            ending if ENDINGS.contains(&ending) && self.holds => tells_of_failure(&self.reason),
            // Knative's and Tekton's convention for what runs to an end: it is Unknown until then.
            "Succeeded" => self.is_task && self.is_false,
            "Ready" => self.is_task && self.is_false && REFUSALS.contains(&self.condition.reason()),
            other => self.is_task && self.condition.holds() && REFUSALS.contains(&other),
        }
    }

    /// None for a condition that says nothing of health.
    fn weight(&self) -> Option<Weight> {
        let Self { condition, ref name, ref reason, holds, is_false, is_task } = *self;
        if self.is_final() {
            return Some(Weight::Final);
        }
        // The type of a false one may name any activity, as in `ContinuousArchiving=False: ContinuousArchivingFailing`.
        let names_an_activity = matches!(tone(name), None | Some(WordMeaning::Work)) && !tells_of_failure(name);
        if (holds || is_false && names_an_activity) && tells_of_failure(reason) {
            return Some(Weight::Trouble);
        }
        let last = name.last()?.as_str();
        let has_a_bad_reason = tone(reason) == Some(WordMeaning::Trouble);
        Some(match (condition.r#type, tone(name)?) {
            // A pod that has run to its end is not ready any more, and some tasks say the same of themselves.
            ("Ready", _) if is_false && is_task && has_any(reason, "completed") && !has_a_bad_reason => Weight::Doubt,
            ("Ready", _) if !holds => Weight::NotReady,
            ("Progressing", _) if holds && has_any(reason, FINISHED) => return None,
            ("Progressing", _) if is_false && has_a_bad_reason || condition.reason() == "ProgressDeadlineExceeded" => {
                Weight::Trouble
            }
            ("Progressing", _) if !holds && !is_false => Weight::Work,
            // The Operator SDK's Ansible operators: the reason turns to Successful when the run is over.
            ("Running", _)
                if condition.reason() == "Running" && condition.message().to_lowercase().contains("reconcil") =>
            {
                Weight::Work
            }
            ("Running", _) if is_false && has_any(reason, FINISHED) => return None,
            ("Running", _) if is_task => return holds.then_some(Weight::Doubt),
            (_, WordMeaning::Trouble) if holds => Weight::Trouble,
            (_, WordMeaning::Work) if holds => Weight::Work,
            (_, WordMeaning::Trouble | WordMeaning::Work) => return None,
            _ if last == "available" && has_any(name, "update updates upgrade") => return None,
            // Being scheduled is all that a group of pods is for.
            _ if holds && last == "scheduled" && has_any(name, "group") => Weight::Well,
            ("Active", _) if holds && !has_a_bad_reason => Weight::Well,
            _ if is_among(last, NO_SUMMARY) && !has_a_bad_reason => Weight::Doubt,
            _ if holds => Weight::Well,
            _ if name.len() > 1 && has_any(reason, "disabled") => return None,
            _ if name.len() > 1 && has_any(reason, "not") && has_any(reason, WANTED) => return None,
            _ => Weight::Trouble,
        })
    }

    fn role(&self, weight: Weight, summary: Option<&str>) -> SignRole {
        let r#type = self.condition.r#type;
        // On a kind that keeps running, `Completed` tells only of its last rollout.
        if self.holds && ENDINGS.contains(&r#type) && (self.is_task || r#type == "Finished") {
            return SignRole::Ending;
        }
        if summary == Some(r#type) {
            return SignRole::Summary;
        }
        match weight {
            Weight::Well | Weight::Doubt => SignRole::Side,
            Weight::Final => SignRole::Independent,
            // Knative marks the conditions that have no part in `Ready` this way.
            _ if !self.holds && self.condition.fields["severity"] == "Info" => SignRole::Side,
            _ if self.tells_of_trouble_or_work() => SignRole::Independent,
            // A type of one word, such as `Healthy`, is about the whole object and not about a part of it.
            _ if self.name.len() == 1 => SignRole::WhileRunning,
            _ => SignRole::Side,
        }
    }

    /// Whether a condition that is not as it should be reports a fault or unfinished work, and not just an unused
    /// option.
    fn tells_of_trouble_or_work(&self) -> bool {
        if self.holds || self.condition.r#type == "Progressing" {
            return true;
        }
        let is_history = has_any(&self.name, "last previous");
        match tone(&self.reason) {
            Some(WordMeaning::Trouble) => self.reason != ["not", "configured"],
            Some(WordMeaning::Work) if self.is_false && !is_history => true,
            _ => self.is_about_the_spec(),
        }
    }

    fn is_about_the_spec(&self) -> bool {
        self.name.last().is_some_and(|last| is_among(last, APPLIED))
    }
}
