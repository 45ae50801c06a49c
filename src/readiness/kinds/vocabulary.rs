//! What the words in other projects' statuses mean.

/// Words for being as it should be.
const WELL: &str = "accepted active admitted applied approved attached available bound complete completed compliant configured \
    connected created deployed done established exists finished found functional green healthy initialized installed issued ok online \
    operational passed programmed promoted provisioned reachable ready reconciled reserved resolved running scheduled served serving stable succeed \
    succeeded success successful successfully synced synchronized targetevicted updated uptodate valid validated verified";
const TROUBLE: &str = "aborted backoff blocked broken canceled cancelled conflict conflicted crash dangling degradation degraded denied \
    disconnected down err error errored errors exhausted expired fail failed failing failure failures fallback fatal inconclusive insufficient \
    invalid irreconcilable lost misconfigured missing noncompliant offline outofsync overdue pressure recoverable red rejected rollback stalled \
    stuck terminal timedout timeout unavailable unhealthy unreachable unready unschedulable unsupported warn yellow";
const WORK: &str = "applying binding bootstrapping building cloning configuring creating deleting deploying draining importing inactive init \
    initialising initializing installing issuing migrating new paused pausing pending preparing processing progress progressing \
    provisioning queued reconciling recovering resizing restarting restoring retrying rolling scaling scheduling starting stopped \
    stopping submitted suspended syncing terminated terminating unbound unknown updating upgrading waiting";
/// Words for a failure, which cannot be mistaken in the reason of a true condition as "down" can in `ScaledDown`.
const FAILURES: &str = "aborted canceled cancelled degraded denied error errored errors exceeded fail failed failing \
    failure failures fatal invalid killed outofsync rejected timedout timeout unavailable unhealthy";
/// Words in the phase of a task that has ended badly.
const BAD_ENDS: &str = "aborted canceled cancelled denied error errored exceeded expired failed failure inconclusive \
    invalid rejected stopped timedout timeout";
const GOOD_ENDS: &str = "complete completed done finished succeed succeeded success successful";
const NEGATIONS: &str = "cannot never no non not partial partially unable";
/// First words after which a good one is only hoped for, or is not about being well.
const NOT_YET: &str = "awaiting delete pending wait waiting";
/// The last words of kinds that run to an end, for which "running" is not yet well.
const TASKS: &str = "backup build evaluation execution experiment export import job migration operation order request restore run \
    snapshot task test workflow";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum WordMeaning {
    Well,
    Work,
    Trouble,
}

/// `ACK.ResourceSynced`, `resource_synced` and `RESOURCE SYNCED` all end in "resource" and "synced".
pub(super) fn words(name: &str) -> Vec<String> {
    let letters = Vec::from_iter(name.chars().take(253));
    let mut spaced = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let follows_a_word = index > 0
            && (letters[index - 1].is_lowercase() || letters.get(index + 1).is_some_and(|next| next.is_lowercase()));
        if letter.is_uppercase() && follows_a_word {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    // Alone, "up" says nothing: ScalingUp is work.
    spaced.replace("up to date", "uptodate").split_whitespace().map(str::to_owned).collect()
}

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub(super) fn has_any(words: &[String], list: &str) -> bool {
    words.iter().any(|word| is_among(word, list))
}

/// Whether a reason tells of a failure that stands, unlike `NoErrors`, `RecoveredFromFailure` and `ErrorResolved`.
pub(super) fn tells_of_failure(reason: &[String]) -> bool {
    let is_dismissed = has_any(reason, "ignored no not recovered tolerated without");
    let ends_well = reason.last().is_some_and(|last| is_among(last, WELL)) && !has_any(reason, "to");
    is_among(&reason.concat(), FAILURES) || has_any(reason, FAILURES) && !is_dismissed && !ends_well
}

/// Whether a task's phase is a bad end, unlike `ErrorRetrying` and `FinalizingPartiallyFailed`, which go on.
pub(super) fn is_a_bad_end(phase: &[String]) -> bool {
    let goes_on = has_any(phase, "backoff progress retry") || phase.iter().any(|word| word.ends_with("ing"));
    let is_dismissed = has_any(phase, "no not without");
    is_among(&phase.concat(), BAD_ENDS) || has_any(phase, BAD_ENDS) && !goes_on && !is_dismissed
}

pub(super) fn is_a_good_end(phase: &str) -> bool {
    is_among(phase, GOOD_ENDS)
}

/// The worst that any of the words says, unless a negation turns it around.
pub(super) fn tone(words: &[String]) -> Option<WordMeaning> {
    let of = |word: &str| {
        [(TROUBLE, WordMeaning::Trouble), (WORK, WordMeaning::Work), (WELL, WordMeaning::Well)]
            .into_iter()
            .find_map(|(list, tone)| is_among(word, list).then_some(tone))
    };
    // Unless a word tells of trouble, the last known word decides: `ProvisioningSucceeded` is well, and not work.
    let each = || words.iter().filter_map(|word| of(word));
    let tone = of(&words.concat())
        .or_else(|| each().find(|tone| *tone == WordMeaning::Trouble))
        .or_else(|| each().next_back())?;
    let is_negated = words.len() > 1 && has_any(words, NEGATIONS);
    Some(match tone {
        WordMeaning::Well if is_negated => WordMeaning::Trouble,
        WordMeaning::Well if is_among(&words[0], NOT_YET) => WordMeaning::Work,
        WordMeaning::Trouble if is_negated && words[0] == "no" => WordMeaning::Well,
        tone => tone,
    })
}

pub(super) fn is_task(kind: &str) -> bool {
    let words = words(kind);
    words.last().is_some_and(|last| is_among(last, TASKS)) && !has_any(&words, "cron scheduled")
}
