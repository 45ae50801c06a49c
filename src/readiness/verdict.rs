//! The answer that readiness gives.

use std::sync::Arc;
use std::time::Duration;

use derive_more::Display;
use itertools::Itertools;
use serde::Serialize;

use super::{Cause, Site};
use crate::inventory::Timestamp;

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize)]
#[display("{}", self.as_str())]
pub enum ReadyState {
    Ready,
    Progressing,
    Failed,
    /// Its status follows no rule that podtailor knows.
    Unknown,
}

impl ReadyState {
    pub fn as_str(self) -> &'static str {
        match self {
            ReadyState::Ready => "Ready",
            ReadyState::Progressing => "Progressing",
            ReadyState::Failed => "Failed",
            ReadyState::Unknown => "Unknown",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub state: ReadyState,
    /// One CamelCase word.
    pub reason: String,
    /// One line, with no control characters.
    pub message: String,
    /// What the search for a cause found. The message holds its words already.
    pub finding: Option<Finding>,
    /// The container that the message blames.
    pub culprit: Option<Culprit>,
    /// The parts of a pod in which its cause or its failure lies.
    pub site: Option<Arc<Site>>,
    /// When to judge again even if nothing changes in the cluster.
    pub changes_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Culprit {
    pub pod: Box<str>,
    pub container: Arc<str>,
    /// Whether the run to blame is the one before its present state.
    pub has_restarted: bool,
}

/// A cause, with its evidence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub cause: Cause,
    pub message: String,
    /// Whether only an Event says so. Events can lag behind the fix.
    pub from_event: bool,
    pub culprit: Option<Culprit>,
}

impl Verdict {
    pub fn new(state: ReadyState, reason: &str, message: &str) -> Self {
        Self {
            state,
            reason: one_line(reason),
            message: one_line(message),
            finding: None,
            culprit: None,
            site: None,
            changes_at: None,
        }
    }

    pub(super) fn ready(message: &str) -> Self {
        Self::new(ReadyState::Ready, "Ready", message)
    }

    pub(super) fn progressing(reason: &str, message: &str) -> Self {
        Self::new(ReadyState::Progressing, reason, message)
    }

    pub fn not_found() -> Self {
        Self::not_found_in("")
    }

    /// The namespace is empty for a kind that has none.
    pub fn not_found_in(namespace: &str) -> Self {
        let place = if namespace.is_empty() { String::new() } else { format!(" in the namespace {namespace}") };
        Self::progressing("NotFound", &format!("it does not exist{place}"))
    }

    /// The verdict on a policy whose status says Ready while no operator runs.
    pub fn operator_down() -> Self {
        let message =
            "no replica of podtailor holds its Lease, so the status may be out of date; check the operator's pods";
        Self::progressing("OperatorDown", message)
    }

    pub(super) fn terminating() -> Self {
        Self::progressing("Terminating", "it is being deleted")
    }

    pub(super) fn caused(finding: Finding) -> Self {
        let plain = Self::progressing(&finding.cause.to_string(), &finding.message);
        Self { culprit: finding.culprit.clone(), finding: Some(finding), ..plain }
    }

    pub fn is_ready(&self) -> bool {
        self.state == ReadyState::Ready
    }

    pub fn cause(&self) -> Option<Cause> {
        self.finding.as_ref().map(|finding| finding.cause)
    }

    /// Whether the reason rests on an Event alone.
    pub(super) fn rests_on_event(&self) -> bool {
        self.finding.as_ref().is_some_and(|finding| finding.from_event && finding.cause.to_string() == self.reason)
    }
}

impl Finding {
    pub(super) fn new(cause: Cause, message: &str) -> Self {
        Self { cause, message: one_line(message), from_event: false, culprit: None }
    }

    /// How much longer than other causes it can last in a start that turns out well.
    pub fn grace(&self) -> Duration {
        Duration::from_secs(match self.cause {
            // A slow start fails its readiness probe too.
            Cause::ProbeFailed => 60,
            // The kubelet's second try comes after 10 to 20 s.
            Cause::ImagePullFailed if !self.message.contains("pull policy of Never") => 20,
            _ => 0,
        })
    }
}

/// A probe's output ends up in messages, with its line breaks and terminal escapes.
pub(super) fn one_line(text: &str) -> String {
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    words.filter(|word| !word.is_empty()).join(" ")
}
