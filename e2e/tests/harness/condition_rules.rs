//! Watches our kinds for the whole run, and holds every status to the rules for conditions.

use std::{collections::HashMap, time::Duration};

use anyhow::{Result, ensure};
use futures::StreamExt;
use kube::{
    Api,
    api::{ApiResource, DynamicObject, GroupVersionKind},
};
use kube_runtime::watcher::{self, Event};
use parking_lot::Mutex;
use serde_json::Value;

use super::ValueExt;

/// Each starts with the object's kind, namespace and name.
static BREACHES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Fails with the breaches so far by objects whose namespace or name holds `id`, and forgets them.
pub fn verdict(id: &str) -> Result<()> {
    let breaches: Vec<String> = BREACHES.lock().extract_if(.., |breach| breach.contains(id)).collect();
    ensure!(breaches.is_empty(), "a status broke the rules for conditions:\n{}", breaches.join("\n"));
    Ok(())
}

pub async fn watch(client: kube::Client, kind: &str, plural: &str) {
    let resource = ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk("podtailor.dev", "v1alpha1", kind), plural);
    let mut events = watcher::watcher(Api::<DynamicObject>::all_with(client, &resource), Default::default()).boxed();
    let mut seen: HashMap<String, Value> = HashMap::new();
    while let Some(event) = events.next().await {
        match event {
            // After a gap, two versions in a row may not be neighbours.
            Ok(Event::Init) => seen.clear(),
            Ok(Event::Apply(object) | Event::InitApply(object)) => {
                let object = serde_json::json!(object);
                let uid = object["metadata"]["uid"].text().to_owned();
                if let Err(breach) = check(&object, seen.get(&uid).unwrap_or(&Value::Null)) {
                    let namespace = object["metadata"]["namespace"].text();
                    BREACHES.lock().push(format!(
                        "{kind} {namespace}/{}: {breach}: {}",
                        object.name(),
                        object["status"]
                    ));
                }
                seen.insert(uid, object);
            }
            Ok(Event::Delete(_) | Event::InitDone) => {}
            // Tests restart the API server.
            Err(_) => tokio::time::sleep(Duration::from_millis(200)).await,
        }
    }
}

/// `previous` is the version just before, or null.
pub fn check(object: &Value, previous: &Value) -> Result<()> {
    let status = &object["status"];
    let generation = object["metadata"]["generation"].as_i64();
    let observed = status["observedGeneration"].as_i64();
    ensure!(observed.is_some() && observed <= generation, "observedGeneration is missing or ahead");
    if observed == Some(-1) && status["conditions"].items().is_empty() {
        return Ok(());
    }
    ensure!(observed >= previous["status"]["observedGeneration"].as_i64(), "observedGeneration went back");
    for condition in status["conditions"].items() {
        check_condition(condition, previous, observed)?;
        ensure!(std::ptr::eq(object.condition(condition["type"].text()), condition), "a condition is there twice");
    }
    ensure!(!object.condition("Ready").is_null(), "Ready is missing");
    for name in ["Reconciling", "Stalled", "Suspended"] {
        let condition = object.condition(name);
        ensure!(condition.is_null() || condition["status"] == "True", "{name} is there without being True");
    }
    let holds = |name: &&str| object.condition(name)["status"] == "True";
    let exclusive: Vec<&str> = ["Ready", "Reconciling", "Stalled"].into_iter().filter(holds).collect();
    ensure!(exclusive.len() <= 1, "{} are True together", exclusive.join(" and "));
    if observed == generation {
        let suspended = object["spec"]["suspend"] == true;
        ensure!(holds(&"Suspended") == suspended, "Suspended does not follow spec.suspend");
        ensure!(
            suspended || !holds(&"Ready") || is_in_place(object),
            "Ready is True before the generation is in place"
        );
    }
    Ok(())
}

fn check_condition(condition: &Value, previous: &Value, observed: Option<i64>) -> Result<()> {
    let name = condition["type"].text();
    let own = condition["observedGeneration"].as_i64();
    ensure!(own >= Some(1) && own <= observed, "{name} has a missing or wrong observedGeneration");
    let reason = condition["reason"].text();
    let is_camel_case = reason.starts_with(char::is_uppercase) && reason.chars().all(char::is_alphanumeric);
    ensure!(is_camel_case, "{name} has no CamelCase reason");
    ensure!(!condition["message"].text().contains('\n'), "{name} has a message of several lines");
    ensure!(condition["lastTransitionTime"].is_string(), "{name} has no lastTransitionTime");
    let before = previous.condition(name);
    let moved =
        before["status"] == condition["status"] && before["lastTransitionTime"] != condition["lastTransitionTime"];
    ensure!(!moved, "the lastTransitionTime of {name} changed without its status");
    Ok(())
}

fn is_in_place(object: &Value) -> bool {
    let status = &object["status"];
    match object["kind"].text() {
        "PodDefaults" | "NamespacedPodDefaults" => status["acceptedGeneration"] == object["metadata"]["generation"],
        _ => status["readyReplicas"].as_i64().unwrap_or(0) >= object["spec"]["poolsize"].as_i64().unwrap_or(0),
    }
}
