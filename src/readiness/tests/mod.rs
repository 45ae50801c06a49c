//! Tests of the engine, on objects shaped as the API server sends them.

mod causes;
mod kinds;
mod patience;
mod properties;
mod records;
mod rules;
mod states;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{ReadyState, Verdict, judge};
use crate::api::Kind;
use crate::inventory::{Event, Evidence, SlimPod, Timestamp, Workload};

const NOW: i64 = 1000;

fn time(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

trait With {
    /// Applies a JSON merge patch.
    fn with(self, patch: Value) -> Value;
}

impl With for Value {
    fn with(mut self, patch: Value) -> Value {
        json_patch::merge(&mut self, &patch);
        self
    }
}

fn template(image: &str) -> Value {
    json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "app", "image": image}]}})
}

fn object(kind: &str, name: &str) -> Value {
    let metadata =
        json!({"namespace": "shop", "name": name, "uid": format!("uid-{name}"), "creationTimestamp": time(100)});
    json!({"kind": kind, "metadata": metadata})
}

fn reference(object: &Value) -> Value {
    let metadata = &object["metadata"];
    json!({"kind": object["kind"], "name": metadata["name"], "uid": metadata["uid"], "controller": true})
}

/// One replica of `web:2`, at its second generation, with no pod counted.
fn workload(kind: Kind) -> Value {
    object(kind.name, "web").with(json!({
        "metadata": {"generation": 2, "annotations": {"deprecated.daemonset.template.generation": "2"}},
        "spec": {"template": template("web:2")},
        "status": {"observedGeneration": 2, "desiredNumberScheduled": 1, "updateRevision": "2"},
    }))
}

fn replica_set(revision: u8) -> Value {
    let labelled = json!({"metadata": {"labels": {"pod-template-hash": revision.to_string()}}});
    object("ReplicaSet", &format!("web-{revision}")).with(json!({
        "metadata": {"ownerReferences": [reference(&workload(Kind::DEPLOYMENT))]},
        "spec": {"replicas": 1, "template": template(&format!("web:{revision}")).with(labelled)},
    }))
}

fn pod(name: &str, owner: &Value, revision: u8) -> Value {
    let revision = revision.to_string();
    object("Pod", name).with(json!({
        "metadata": {
            "ownerReferences": [reference(owner)],
            "labels": {"app": "web", "controller-revision-hash": revision, "pod-template-generation": revision},
        },
        "spec": {"nodeName": "node", "containers": [{"name": "app"}]},
    }))
}

fn event(about: &Value, reason: &str, message: &str, second: i64) -> Value {
    let fields = json!({"type": "Warning", "reason": reason, "message": message, "lastTimestamp": time(second)});
    object("Event", reason).with(fields).with(json!({"involvedObject": reference(about)}))
}

fn status(fields: Value) -> Value {
    json!({"status": fields})
}

fn condition(r#type: &str, holds: &str, reason: &str, message: &str) -> Value {
    status(json!({"conditions": [{"type": r#type, "status": holds, "reason": reason, "message": message}]}))
}

fn container(fields: Value) -> Value {
    status(json!({"containerStatuses": [json!({"name": "app", "image": "web:2"}).with(fields)]}))
}

fn waiting(reason: &str, message: &str) -> Value {
    container(json!({"state": {"waiting": {"reason": reason, "message": message}}}))
}

fn exit(code: i32, started: i64, finished: i64) -> Value {
    json!({"terminated": {"exitCode": code, "reason": "Error", "startedAt": time(started), "finishedAt": time(finished)}})
}

fn running(since: i64) -> Value {
    json!({"running": {"startedAt": time(since)}})
}

fn deleting() -> Value {
    json!({"metadata": {"deletionTimestamp": time(NOW)}})
}

fn records<'a, T: Deserialize<'a>>(objects: &'a [Value], kind: &str) -> Vec<std::sync::Arc<T>> {
    objects
        .iter()
        .filter(|object| object["kind"] == kind)
        .map(|object| T::deserialize(object).unwrap().into())
        .collect()
}

fn evidence(workload: &Workload, related: &[Value]) -> Evidence {
    let sets = records(related, "ReplicaSet");
    let pods = records(related, "Pod");
    let events = records(related, "Event");
    Evidence {
        nodes: records(related, "Node"),
        ..Evidence::gather(workload, |_| sets.clone(), |_| pods.clone(), |_| None, |_| events.clone())
    }
}

fn verdict_at(second: i64, workload: &Value, related: &[Value]) -> Verdict {
    let workload = Workload::deserialize(workload).unwrap();
    judge(&workload, &evidence(&workload, related), time(second))
}

fn verdict(workload: &Value, related: &[Value]) -> Verdict {
    verdict_at(NOW, workload, related)
}

#[track_caller]
fn assert_judged(workload: &Value, related: &[Value], state: ReadyState, reason: &str) -> Verdict {
    let verdict = verdict(workload, related);
    assert_eq!((verdict.state, &*verdict.reason), (state, reason), "{}", verdict.message);
    verdict
}
