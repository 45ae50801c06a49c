//! Writes a resource's status, and the Event that goes with a change of `Ready`.

use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::events::Severity;
use super::resource::Managed;
use crate::api::conditions::{self, Condition, Conditions, Phase, Summary};
use crate::cluster::Error;
use crate::operator::context::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusWrite {
    Unchanged,
    /// The cache has the new status already.
    Written,
    /// The resource has changed or gone since it was read, so nothing was written. That change triggers a reconcile.
    Stale,
}

impl Context {
    /// Replaces the status if it differs, and only if `resource` is still the newest version.
    pub async fn report<K: Managed>(&self, resource: &K, status: &K::Status) -> Result<StatusWrite, Error> {
        if resource.status() == Some(status) {
            return Ok(StatusWrite::Unchanged);
        }
        let status = json!(status);
        let answer = self.api.set_status(resource.owner().kind, &resource.key(), version_of(resource), &status).await;
        self.take_in(resource, &status, answer)
    }

    /// Marks a resource whose spec is too large or does not parse as stalled. The rest of its status stays.
    pub async fn report_unusable<K: Managed>(&self, resource: &K, message: &str) -> Result<StatusWrite, Error> {
        let generation = resource.meta().generation.unwrap_or_default();
        let summary = Summary::new(Phase::Stalled, conditions::INVALID_SPEC, message);
        let conditions =
            Conditions::new(resource.conditions(), generation, Timestamp::now()).summary(&summary).finish();
        if conditions == resource.conditions() {
            return Ok(StatusWrite::Unchanged);
        }
        let status = json!({"observedGeneration": generation, "conditions": conditions});
        let answer = self.api.patch_status(resource.owner().kind, &resource.key(), version_of(resource), &status).await;
        self.take_in(resource, &status, answer)
    }

    fn take_in<K: Managed>(
        &self,
        resource: &K,
        status: &Value,
        answer: Result<String, Error>,
    ) -> Result<StatusWrite, Error> {
        match answer {
            Ok(answer) => self.cache.absorb_text(resource.owner().kind, &answer),
            Err(error) if error.is_overtaken() => return Ok(StatusWrite::Stale),
            Err(error) => return Err(error),
        }
        let written = Vec::deserialize(&status["conditions"]).unwrap_or_default();
        if let Some((severity, ready)) = news(resource.conditions(), &written) {
            self.events.publish(&resource.owner(), severity, &ready.reason, &ready.message);
        }
        Ok(StatusWrite::Written)
    }
}

fn version_of(resource: &impl Managed) -> &str {
    resource.meta().resource_version.as_deref().unwrap_or_default()
}

/// The new `Ready` condition, if its status or reason changed.
fn news<'a>(before: &[Condition], after: &'a [Condition]) -> Option<(Severity, &'a Condition)> {
    let was = conditions::find(before, conditions::READY);
    let ready = conditions::find(after, conditions::READY)?;
    if was.is_some_and(|was| was.status == ready.status && was.reason == ready.reason) {
        return None;
    }
    // Not being ready is normal while a new spec rolls out, and a fault when nobody changed anything.
    let was_ready = conditions::holds(before, conditions::READY, ready.observed_generation.unwrap_or_default());
    let is_fault = ready.status != "True" && (was_ready || conditions::find(after, conditions::STALLED).is_some());
    Some((if is_fault { Severity::Warning } else { Severity::Normal }, ready))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(generation: i64, phase: Phase, reason: &str, message: &str) -> Vec<Condition> {
        Conditions::new(&[], generation, Timestamp::UNIX_EPOCH).summary(&Summary::new(phase, reason, message)).finish()
    }

    fn severity(before: &[Condition], after: &[Condition]) -> Option<Severity> {
        news(before, after).map(|(severity, _)| severity)
    }

    #[test]
    fn new_message_alone_is_no_event() {
        let rolling = |message| at(1, Phase::Reconciling, "RollingOut", message);
        assert_eq!(severity(&rolling("1 of 3"), &rolling("2 of 3")), None);
    }

    #[test]
    fn rollout_is_normal_and_a_breakdown_is_a_warning() {
        let ready = at(1, Phase::Ready, "Ready", "");
        assert_eq!(severity(&[], &ready), Some(Severity::Normal));
        assert_eq!(severity(&ready, &at(2, Phase::Reconciling, "RollingOut", "")), Some(Severity::Normal));
        assert_eq!(severity(&ready, &at(1, Phase::Reconciling, "CrashLoop", "")), Some(Severity::Warning));
        assert_eq!(severity(&ready, &at(2, Phase::Stalled, "InvalidSpec", "")), Some(Severity::Warning));
    }
}
