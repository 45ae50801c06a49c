//! Sends an object to an API server that is older than our schemas, without the fields that it does not know.
//!
//! The API server drops such a field from a webhook's patch by itself. A strict creation and a server-side apply are
//! refused for it, and the first of those refusals gives the path of each one.

use serde_json::Value;

use super::{Api, Error, Failure, Write};
use crate::api::Kind;

/// The outcome of creating an object in a dry run.
pub struct DryRun {
    /// The object without the fields that the API server does not know.
    pub sent: Value,
    /// What the API server would store for that, or why it would not.
    pub answer: Result<Value, Error>,
}

impl Api {
    /// Creates the object in a dry run, without the fields that the API server does not know.
    pub async fn dry_run_known_fields(&self, kind: Kind, object: &Value) -> DryRun {
        let mut sent = object.clone();
        // One refusal names at most 100 fields. Each round removes at least one, so the loop ends.
        loop {
            let answer = self.create(kind, &sent, Write::DryRun).await;
            let refusal = answer.as_ref().err().map(refusal_message).unwrap_or_default();
            if !remove_unknown_fields(&mut sent, refusal) {
                return DryRun { sent, answer };
            }
        }
    }

    /// Server-side apply, taking over any field that another manager changed. A pod spec goes without the fields
    /// that the API server does not know.
    pub async fn apply(&self, kind: Kind, object: &Value, write: Write) -> Result<Value, Error> {
        // Only these hold a pod spec that a user wrote. Every field of the others is one that podtailor relies on.
        let holds_a_pod_spec = [Kind::POD_TEMPLATE, Kind::DEPLOYMENT].contains(&kind);
        let error = match self.apply_whole(kind, object, write).await {
            Err(error) if holds_a_pod_spec && refusal_message(&error).contains("field not declared in schema") => error,
            outcome => return outcome,
        };
        let DryRun { sent, answer } = self.dry_run_known_fields(kind, object).await;
        if sent == *object {
            return Err(answer.err().unwrap_or(error));
        }
        self.apply_whole(kind, &sent, write).await
    }
}

fn refusal_message(error: &Error) -> &str {
    match &error.failure {
        Failure::Refused(status) => &status.message,
        _ => "",
    }
}

/// Removes the fields that a strict decoding error names, and says whether there were any.
fn remove_unknown_fields(object: &mut Value, refusal: &str) -> bool {
    let Some((_, faults)) = refusal.split_once("strict decoding error: ") else { return false };
    let mut has_removed = false;
    for (path, _) in faults.split("unknown field \"").skip(1).filter_map(|rest| rest.split_once('"')) {
        let pointer = format!("/{}", path.replace(['.', '['], "/").replace(']', ""));
        if let Some((parent, field)) = pointer.rsplit_once('/')
            && let Some(Value::Object(parent)) = object.pointer_mut(parent)
        {
            has_removed |= parent.remove(field).is_some();
        }
    }
    has_removed
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const REFUSAL: &str = "Pod in version \"v1\" cannot be handled as a Pod: strict decoding error: \
                           unknown field \"spec.schedulingGroup\", unknown field \"spec.volumes[1].emptyDir.mode\"";

    fn pod() -> Value {
        let volumes = json!([{"name": "a", "secret": {}}, {"name": "b", "emptyDir": {"mode": 0}}]);
        json!({"spec": {"schedulingGroup": {"podGroupName": "gang"}, "volumes": volumes}})
    }

    #[test]
    fn the_named_fields_go_and_what_holds_them_stays() {
        let mut pod = pod();
        assert!(remove_unknown_fields(&mut pod, REFUSAL));
        assert_eq!(pod, json!({"spec": {"volumes": [{"name": "a", "secret": {}}, {"name": "b", "emptyDir": {}}]}}));
        assert!(!remove_unknown_fields(&mut pod, REFUSAL), "the same refusal again must end the rounds");
    }

    #[test]
    fn another_refusal_removes_nothing() {
        for refusal in ["", "denied: unknown field \"spec.volumes\"", "strict decoding error: duplicate field \"spec\""]
        {
            let mut sent = pod();
            assert!(!remove_unknown_fields(&mut sent, refusal));
            assert_eq!(sent, pod());
        }
    }
}
