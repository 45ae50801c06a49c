//! Weighs the signs that most controllers give: conditions, a phase or a state, errors, and counts of replicas.

use serde_json::Value;

use super::sign::{Generation, Sign, SignRole, Weight};
use super::status::{all_conditions, has_a_silent_parent, is_behind};
use super::vocabulary::{WordMeaning, tone, words};
use super::{awaits_controller, condition_signs, counts, field_signs};
use crate::pod::{abridged, text};
use crate::readiness::{ReadyState, Verdict};

/// Every sign that is not outranked must agree for Ready. None if there is no sign.
///
/// `counts_ready_replicas` says that the kind is known to have such a count, so that a missing one means zero.
pub(super) fn judge(kind: &str, object: &Value, counts_ready_replicas: bool) -> Option<Verdict> {
    let signs = signs(kind, object, counts_ready_replicas);
    let sign = deciding(&signs)?;
    if rests_on_an_earlier_spec(sign, &signs) {
        return Some(awaits_controller());
    }
    let of_others = signs.iter().filter(|other| other.weight < Weight::Well).map(|other| &*other.message);
    let mut messages = [&*sign.message].into_iter().chain(of_others).chain([text(&object["status"]["message"])]);
    let message = abridged(messages.find(|message| !message.is_empty()).unwrap_or_default(), 1024);
    let state = match sign.weight {
        Weight::Final => ReadyState::Failed,
        Weight::Well => ReadyState::Ready,
        _ => ReadyState::Progressing,
    };
    Some(Verdict::new(state, &sign.reason, &message))
}

/// Whether the condition that decides was written for an earlier generation.
pub(super) fn has_a_stale_condition(kind: &str, object: &Value) -> bool {
    let signs = signs(kind, object, false);
    match deciding(&signs) {
        Some(sign) => rests_on_an_earlier_spec(sign, &signs),
        // None of the conditions is understood, so any of them may be the one that matters.
        None => all_conditions(&object["status"]).any(|condition| is_behind(condition.fields, object)),
    }
}

/// Whether a condition that tells of trouble is true.
pub(super) fn complains(status: &Value) -> bool {
    all_conditions(status)
        .any(|condition| condition.holds() && tone(&words(condition.r#type)) == Some(WordMeaning::Trouble))
}

/// The signs that count.
fn signs(kind: &str, object: &Value, counts_ready_replicas: bool) -> Vec<Sign> {
    let mut signs = condition_signs::of(kind, object);
    signs.extend(field_signs::of(kind, object));
    if has_a_silent_parent(&object["status"]) {
        signs.push(Sign::new(Weight::Work, "Pending", "a parent has not answered"));
    }
    signs.extend(counts::replicas(object, counts_ready_replicas));

    let has_ended = signs.iter().any(|sign| sign.role == SignRole::Ending);
    let summaries = signs.iter().filter(|sign| matches!(sign.role, SignRole::Ending | SignRole::Summary));
    let worst_summary = summaries.map(|sign| sign.weight).min();
    signs.retain(|sign| match sign.role {
        SignRole::Side => match worst_summary {
            None => true,
            Some(Weight::Well) => false,
            // Beside a summary that is not well, a side condition may say why.
            Some(_) => sign.weight < Weight::Well && sign.generation != Generation::Earlier,
        },
        SignRole::WhileRunning => !has_ended,
        SignRole::Ending | SignRole::Summary | SignRole::Independent => true,
    });
    signs
}

fn deciding(signs: &[Sign]) -> Option<&Sign> {
    signs.iter().min_by_key(|sign| (sign.weight, sign.generation == Generation::Earlier, sign.message.is_empty()))
}

/// Bad news about the current generation stands by itself. Any other verdict rests on all the signs that count.
fn rests_on_an_earlier_spec(deciding: &Sign, signs: &[Sign]) -> bool {
    match deciding.generation {
        Generation::Earlier => true,
        Generation::Current if deciding.weight <= Weight::Trouble => false,
        _ => signs.iter().any(|sign| sign.generation == Generation::Earlier && sign.weight != Weight::Doubt),
    }
}
