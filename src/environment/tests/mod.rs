mod build;
mod dependencies;
mod rollout;
mod serving;
mod status;

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::*;
use crate::api::Kind;
use crate::inventory::{SlimPod, Workload};
use crate::readiness::{ReadyState, Verdict};

const CREATED: &str = "2026-01-01T00:00:00Z";

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

fn named(name: &str, spec: Value) -> Environment {
    let metadata =
        json!({"name": name, "namespace": "shop", "uid": "env", "generation": 1, "creationTimestamp": CREATED});
    serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap()
}

fn ruby(spec: &str) -> Environment {
    named("ruby", yaml(spec))
}

fn runtime(environment: &Environment) -> RoleObjects {
    build(environment).unwrap().remove(0)
}

fn pod(uid: &str, rest: Value) -> Arc<SlimPod> {
    let labels = Role::Runtime.selector("ruby");
    let mut pod = json!({"metadata": {"name": uid, "uid": uid, "namespace": "shop", "labels": labels}});
    json_patch::merge(&mut pod, &rest);
    Arc::new(SlimPod::deserialize(&pod).unwrap())
}

fn workload(kind: Kind, object: &Value) -> Arc<Workload> {
    Arc::new(Workload::read(kind, object).unwrap())
}

fn verdict(state: ReadyState, reason: &str) -> Verdict {
    Verdict::new(state, reason, "details")
}

fn absent() -> LiveRole {
    LiveRole { deployment: None, verdict: Verdict::not_found(), neighbours: Default::default() }
}

/// A role's Deployment as the operator writes it, rolled out, and then changed by `patch`.
fn deployed(part: &RoleObjects, patch: Value) -> LiveRole {
    let mut object = part.deployment.clone();
    let owner = json!({"kind": "Environment", "name": "ruby", "uid": "env", "controller": true});
    json_patch::merge(&mut object, &json!({"metadata": {"uid": "deployment", "ownerReferences": [owner]}}));
    object["status"] = json!({"replicas": object["spec"]["replicas"], "readyReplicas": object["spec"]["replicas"]});
    json_patch::merge(&mut object, &patch);
    LiveRole {
        deployment: Some(workload(Kind::DEPLOYMENT, &object)),
        verdict: verdict(ReadyState::Ready, "Ready"),
        ..absent()
    }
}

/// A cluster in which `environment` has rolled out.
fn running(environment: &Environment) -> Observed {
    let parts = build(environment).unwrap();
    let live = |index: usize| parts.get(index).map_or_else(absent, |part| deployed(part, json!({})));
    Observed { runtime: live(0), builder: live(1), dependencies: Vec::new() }
}

fn empty_cluster() -> Observed {
    Observed { runtime: absent(), builder: absent(), dependencies: Vec::new() }
}

fn plan_for(environment: &Environment, observed: &Observed) -> EnvironmentPlan {
    plan(environment, build(environment), observed)
}
