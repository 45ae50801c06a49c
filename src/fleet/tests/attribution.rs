//! Whose fault a cause is. Each row of `attribution.yaml` goes through the real merge and the real verdict.

use std::sync::Arc;

use serde::Deserialize;

use super::*;
use crate::api::Kind;
use crate::fleet::attribution::policies_behind;
use crate::inventory::{Event, Evidence, SlimPod, Workload};
use crate::readiness;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    name: String,
    /// The spec of the policy `a`, and that of a weaker one, `b`.
    a: Value,
    b: Option<Value>,
    /// A patch for the workload's pod spec, and one for its container `app`.
    own: Option<Value>,
    app: Option<Value>,
    /// What befalls the pod, and in which words. See [`trouble`].
    trouble: (String, String),
    /// The container that it befalls, if not `app`.
    container: Option<String>,
    /// Whether the pod was created before the policies.
    #[serde(default)]
    untailored: bool,
    blamed: Vec<String>,
}

/// The pod's status, and the reason of a warning with these words.
fn trouble(kind: &str, words: &str, container: &str) -> (Value, Option<&'static str>) {
    let of_container = |mut status: Value| {
        status["name"] = container.into();
        json!({"containerStatuses": [status]})
    };
    let waiting = |reason: &str| json!({"state": {"waiting": {"reason": reason, "message": words}}});
    let exit = json!({"terminated": {"exitCode": 137, "reason": words, "startedAt": noon(), "finishedAt": noon()}});
    let mut crashed = waiting("CrashLoopBackOff");
    crashed["lastState"] = exit.clone();
    let mut no_sandbox = of_container(waiting("ContainerCreating"));
    no_sandbox["conditions"] = json!([{"type": "PodReadyToStartContainers", "status": "False"}]);
    match kind {
        "refused" => (Value::Null, Some("FailedCreate")),
        "unscheduled" => (json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": words}]}), None),
        "rejected" => (json!({"phase": "Failed", "reason": "Refused", "message": words}), None),
        "mount" => (no_sandbox, Some("FailedMount")),
        "sandbox" => (no_sandbox, Some("FailedCreatePodSandBox")),
        "probe" => (of_container(json!({"state": {"running": {"startedAt": noon()}}})), Some("Unhealthy")),
        "crash" => (of_container(crashed), None),
        "killed" => (of_container(crashed), Some("Killing")),
        "job" => (json!({"phase": "Failed", "containerStatuses": [{"name": container, "state": exit}]}), None),
        reason => (of_container(waiting(reason)), None),
    }
}

fn blamed(row: &Row) -> Vec<String> {
    let specs = [("a", Some(&row.a)), ("b", row.b.as_ref())];
    let policies = specs.into_iter().filter_map(|(name, spec)| Some(try_policy(name, spec?.clone()).expect(&row.name)));
    let policies = Vec::from_iter(policies);
    let policies = Vec::from_iter(&policies);

    let mut spec = json!({"containers": [{"name": "app", "image": "web:1"}]});
    row.own.iter().for_each(|patch| json_patch::merge(&mut spec, patch));
    row.app.iter().for_each(|patch| json_patch::merge(&mut spec["containers"][0], patch));
    let what = &*row.trouble.0;
    let words = &*row.trouble.1;
    let kind = if what == "job" { Kind::JOB } else { Kind::STATEFUL_SET };
    let status = json!({"observedGeneration": 1, "conditions": [{"type": "Failed", "status": "True"}]});
    let workload = json!({"metadata": {"name": "web"}, "spec": {"template": {"spec": spec}}, "status": status});
    let workload = Workload::read(kind, &workload).unwrap();

    let mut pod = json!({"metadata": {"name": "web-0"}, "spec": spec});
    if !row.untailored {
        pod = apply_and_record(&pod, &policies);
    }
    let container = row.container.as_deref().unwrap_or("app");
    let (status, warning) = trouble(what, words, container);
    let image =
        crate::pod::ContainerList::all_in(&pod["spec"]).find(|it| it["name"] == container).unwrap()["image"].clone();
    pod["status"] = status;
    pod.pointer_mut("/status/containerStatuses/0").into_iter().for_each(|status| status["image"] = image.clone());
    let about = if what == "refused" {
        json!({"kind": kind.name, "name": "web"})
    } else {
        json!({"kind": "Pod", "name": "web-0"})
    };
    let event = |reason| json!({"involvedObject": about, "reason": reason, "message": words, "lastTimestamp": noon()});
    let evidence = Evidence {
        pods: Vec::from_iter((what != "refused").then(|| Arc::new(SlimPod::deserialize(pod).unwrap()))),
        events: Vec::from_iter(warning.map(|reason| Arc::new(Event::deserialize(event(reason)).unwrap()))),
        ..Evidence::default()
    };
    let verdict = readiness::judge(&workload, &evidence, noon());
    let site = verdict.site.as_ref().unwrap_or_else(|| panic!("{}: {verdict:?}", row.name));
    policies_behind(site, &workload.own_settings, &policies).into_iter().map(str::to_owned).collect()
}

#[test]
fn a_policy_is_blamed_only_for_what_it_gave() {
    let rows = Vec::<Row>::deserialize(yaml(include_str!("attribution.yaml"))).unwrap();
    let wrong = Vec::from_iter(rows.iter().filter(|row| blamed(row) != row.blamed).map(|row| (&row.name, blamed(row))));
    assert!(wrong.is_empty(), "{wrong:#?}");
}
