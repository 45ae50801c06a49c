//! Status conditions by the kstatus convention, which Flux, Helm 4 and kpt read.

pub use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use schemars::{Schema, SchemaGenerator, json_schema};

pub const READY: &str = "Ready";
pub const RECONCILING: &str = "Reconciling";
pub const STALLED: &str = "Stalled";
pub const SUSPENDED: &str = "Suspended";

/// Reasons that both kinds give.
pub const INVALID_SPEC: &str = "InvalidSpec";
pub const CONFLICT: &str = "Conflict";

/// Messages are cut to this length, because they quote the cluster, whose words have no bound.
pub const MAX_MESSAGE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Ready,
    /// Work goes on.
    Reconciling,
    /// Work cannot go on until someone acts.
    Stalled,
}

/// How a resource is doing as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    pub phase: Phase,
    pub reason: String,
    pub message: String,
}

impl Summary {
    pub fn new(phase: Phase, reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self { phase, reason: reason.into(), message: message.into() }
    }
}

/// Builds the conditions of one generation, keeping the transition times of those whose status did not change.
pub struct Conditions<'a> {
    previous: &'a [Condition],
    generation: i64,
    now: Timestamp,
    list: Vec<Condition>,
}

impl<'a> Conditions<'a> {
    pub fn new(previous: &'a [Condition], generation: i64, now: Timestamp) -> Self {
        Self { previous, generation, now, list: Vec::new() }
    }

    /// Adds `Ready`, and with it `Reconciling` or `Stalled` when it is false.
    #[must_use]
    pub fn summary(self, Summary { phase, reason, message }: &Summary) -> Self {
        let conditions = self.with(READY, *phase == Phase::Ready, reason, message);
        match phase {
            Phase::Ready => conditions,
            Phase::Reconciling => conditions.with(RECONCILING, true, reason, message),
            Phase::Stalled => conditions.with(STALLED, true, reason, message),
        }
    }

    #[must_use]
    pub fn with(self, type_: &str, holds: bool, reason: &str, message: &str) -> Self {
        self.with_status(type_, if holds { "True" } else { "False" }, reason, message)
    }

    #[must_use]
    pub fn with_unknown(self, type_: &str, reason: &str, message: &str) -> Self {
        self.with_status(type_, "Unknown", reason, message)
    }

    fn with_status(mut self, type_: &str, status: &str, reason: &str, message: &str) -> Self {
        let unchanged = find(self.previous, type_).filter(|condition| condition.status == status);
        let now = || stored_time(self.now);
        self.list.push(Condition {
            type_: type_.to_owned(),
            status: status.to_owned(),
            reason: reason.to_owned(),
            message: message[..message.floor_char_boundary(MAX_MESSAGE)].to_owned(),
            observed_generation: Some(self.generation),
            last_transition_time: unchanged.map_or_else(now, |condition| condition.last_transition_time.clone()),
        });
        self
    }

    pub fn finish(self) -> Vec<Condition> {
        self.list
    }

    /// The previous conditions and `Suspended`. They keep their generation, since nothing was seen of this one.
    pub fn suspended(mut self) -> Vec<Condition> {
        let message = "spec.suspend is true: the owned objects are left as they are";
        self.list = self.previous.iter().filter(|condition| condition.type_ != SUSPENDED).cloned().collect();
        if find(self.previous, READY).is_none() {
            self = self.with(READY, false, SUSPENDED, message);
        }
        self.with(SUSPENDED, true, SUSPENDED, message).finish()
    }
}

/// The API stores whole seconds; a finer time would differ from the stored one at every comparison.
pub fn stored_time(time: Timestamp) -> Time {
    Time(Timestamp::from_second(time.as_second()).unwrap_or(time))
}

pub fn find<'a>(conditions: &'a [Condition], type_: &str) -> Option<&'a Condition> {
    conditions.iter().find(|condition| condition.type_ == type_)
}

/// Whether the condition is true, and was found so for `generation`.
pub fn holds(conditions: &[Condition], type_: &str, generation: i64) -> bool {
    find(conditions, type_).is_some_and(|found| found.status == "True" && found.observed_generation == Some(generation))
}

/// For `#[schemars(schema_with)]` on a list of conditions.
pub fn schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "array",
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["type"],
        "items": {
            "type": "object",
            "required": ["type", "status", "reason", "message", "lastTransitionTime"],
            "properties": {
                "type": {"type": "string", "description": "What the condition is about."},
                "status": {"type": "string", "enum": ["True", "False", "Unknown"], "description": "Whether it holds."},
                "reason": {"type": "string", "description": "Why, as one CamelCase word."},
                "message": {"type": "string", "description": "Why, for people."},
                "observedGeneration": {"type": "integer", "format": "int64", "description": "The generation judged."},
                "lastTransitionTime": {"type": "string", "format": "date-time", "description": "When status last changed."},
            },
        },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(previous: &[Condition], second: i64, phase: Phase, reason: &str) -> Vec<Condition> {
        let now = Timestamp::new(second, 500).unwrap();
        Conditions::new(previous, 1, now).summary(&Summary::new(phase, reason, "")).finish()
    }

    fn types(conditions: &[Condition]) -> Vec<String> {
        conditions.iter().map(|condition| format!("{}={}", condition.type_, condition.status)).collect()
    }

    #[test]
    fn reconciling_and_stalled_are_there_only_while_true() {
        let working = next(&[], 1, Phase::Reconciling, "RollingOut");
        let stalled = next(&working, 2, Phase::Stalled, "Conflict");
        assert_eq!(types(&working), ["Ready=False", "Reconciling=True"]);
        assert_eq!(types(&stalled), ["Ready=False", "Stalled=True"]);
        assert_eq!(types(&next(&stalled, 3, Phase::Ready, "Ready")), ["Ready=True"]);
    }

    #[test]
    fn transition_time_changes_only_with_the_status() {
        let first = next(&[], 1, Phase::Reconciling, "RollingOut");
        let second = next(&first, 2, Phase::Reconciling, "Unschedulable");
        assert_eq!(second[0].last_transition_time.0, Timestamp::from_second(1).unwrap());
        assert_eq!(next(&second, 3, Phase::Ready, "Ready")[0].last_transition_time.0.as_second(), 3);
    }

    #[test]
    fn suspending_keeps_the_conditions_and_their_generation() {
        let ready = next(&[], 1, Phase::Ready, "Ready");
        let suspended = Conditions::new(&ready, 2, Timestamp::UNIX_EPOCH).suspended();
        assert_eq!(types(&suspended), ["Ready=True", "Suspended=True"]);
        assert!(holds(&suspended, READY, 1) && !holds(&suspended, READY, 2));
        assert_eq!(
            types(&Conditions::new(&[], 1, Timestamp::UNIX_EPOCH).suspended()),
            ["Ready=False", "Suspended=True"]
        );
    }
}
