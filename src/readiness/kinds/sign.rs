//! One thing that a status says about the health of its object.

use super::vocabulary::words;

/// How much a sign counts. The sign that stands first in this list decides the verdict.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    /// It has failed, and waiting will not mend it.
    Final,
    /// The `Ready` condition, when it is not true.
    NotReady,
    Trouble,
    Work,
    /// A false condition with a stock reason. It keeps the object from being Ready, but any other sign explains more.
    Unexplained,
    Well,
    /// Counts only when nothing says that it is well.
    Doubt,
}

/// How a sign stands to the other signs of its object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SignRole {
    /// A phase or a condition which says that the object has run to its end.
    Ending,
    /// The condition that sums up the others, such as `Ready`.
    Summary,
    /// A condition that only describes the object. An ending or a summary outranks it.
    Side,
    /// What matters only while the object runs, such as a count of replicas. Only an ending outranks it.
    WhileRunning,
    /// Nothing outranks it.
    Independent,
}

/// Which generation of the object a sign was written for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Generation {
    Current,
    Unstated,
    Earlier,
}

pub(super) struct Sign {
    pub weight: Weight,
    pub role: SignRole,
    pub generation: Generation,
    pub reason: String,
    pub message: String,
}

impl Sign {
    pub fn new(weight: Weight, reason: &str, message: &str) -> Self {
        Self {
            weight,
            role: SignRole::Independent,
            generation: Generation::Unstated,
            reason: one_word(reason),
            message: message.to_owned(),
        }
    }
}

/// A verdict's reason is one word, whatever the controller wrote.
fn one_word(reason: &str) -> String {
    if reason.len() <= 63 && reason.starts_with(char::is_uppercase) && reason.chars().all(char::is_alphanumeric) {
        return reason.to_owned();
    }
    let capitalised = |word: &String| {
        word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>()
    };
    words(reason).iter().take(6).map(capitalised).collect()
}
