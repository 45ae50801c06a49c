//! Objects that are no workloads, with nothing around them.

use super::*;
use crate::cluster::{ObjectStores, VerdictInputs, Workloads};
use crate::inventory::{AnyObject, Definition, EndedJobs};

#[derive(Deserialize)]
struct KindCase {
    is: String,
    /// The one version in the definition of its kind.
    defined: Option<Value>,
    /// A patch for a Job that it owns.
    job: Option<Value>,
    #[serde(flatten)]
    object: Value,
}

fn judged(row: &KindCase) -> Verdict {
    let objects = ObjectStores::default();
    let workloads = Workloads::new(Workloads::tainted_nodes(), EndedJobs::kept_for(Default::default()));
    let name = row.object["kind"].as_str().unwrap_or("Database");
    let api_version = row.object["apiVersion"].as_str();
    let kind = Kind::known(api_version.unwrap_or_default(), name)
        .unwrap_or_else(|| Kind::served(api_version.unwrap_or("example.com/v1"), name, "things", true));
    let content = object(name, "db").with(row.object.clone());
    if let Some(version) = &row.defined {
        let spec = json!({"group": kind.group(), "names": {"kind": name}, "versions": [version]});
        objects.define(Definition::of(&json!({"spec": spec})).into());
    }
    if let Some(patch) = &row.job {
        let job = object("Job", "db-1").with(json!({"metadata": {"ownerReferences": [reference(&content)]}}));
        let job = Workload::read(Kind::JOB, &job.with(patch.clone())).unwrap();
        workloads.of(Kind::JOB).unwrap().insert("shop", "db-1", job);
    }
    VerdictInputs { objects: &objects, workloads: &workloads, backends: &Default::default(), now: time(NOW) }
        .judge(&AnyObject::new(kind, content).unwrap())
}

#[test]
fn each_status_gets_its_state_and_reason() {
    let rows = serde_saphyr::from_str::<Vec<KindCase>>(include_str!("kinds.yaml")).unwrap();
    let wrong = Vec::from_iter(rows.iter().filter_map(|row| {
        let verdict = judged(row);
        let found = format!("{} {}", verdict.state, verdict.reason);
        (found != row.is).then(|| format!("{found}, not {}: {}", row.is, row.object))
    }));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn autoscaler_without_metrics_gives_kubernetes_words_and_no_cause_to_fail_fast() {
    let condition = json!({"type": "ScalingActive", "status": "False", "reason": "NoMetrics", "message": "no cpu"});
    let object = json!({"kind": "HorizontalPodAutoscaler", "status": {"conditions": [condition]}});
    let verdict = judged(&KindCase { is: String::new(), defined: None, job: None, object });
    assert_eq!(verdict, Verdict::new(ReadyState::Progressing, "NoMetrics", "no cpu"));
}

#[test]
fn rule_about_a_field_is_stale_only_by_the_deciding_condition() {
    let rule: crate::readiness::ReadyRule = "jsonpath={.status.version}=2".parse().unwrap();
    for (ready_generation, holds) in [(3, true), (2, false)] {
        let conditions = json!([
            {"type": "Ready", "status": "True", "observedGeneration": ready_generation},
            {"type": "Installed", "status": "True", "observedGeneration": 1},
        ]);
        let release = json!({"metadata": {"generation": 3}, "status": {"version": 2, "conditions": conditions}});
        assert_eq!(rule.check(Some(&release)).is_ok(), holds);
    }
}

#[test]
fn budget_is_ready_while_it_selects_only_workloads_that_want_no_pods() {
    let workloads = Workloads::new(Workloads::tainted_nodes(), EndedJobs::kept_for(Default::default()));
    for (name, replicas) in [("idle", 0), ("busy", 1)] {
        let spec = json!({"replicas": replicas, "template": {"metadata": {"labels": {"app": name}}}});
        let deployment = Workload::read(Kind::DEPLOYMENT, &object("Deployment", name).with(json!({"spec": spec})));
        workloads.of(Kind::DEPLOYMENT).unwrap().insert("shop", name, deployment.unwrap());
    }
    let rule = |operator, values| json!({"matchExpressions": [{"key": "app", "operator": operator, "values": values}]});
    for (selector, pods, is_ready) in [
        (json!({"matchLabels": {"app": "idle"}}), 0, true),
        (json!({"matchLabels": {"app": "idle"}}), 1, false),
        (json!({"matchLabels": {"app": "typo"}}), 0, false),
        (rule("NotIn", json!(["busy"])), 0, true),
        (rule("In", json!(["idle", "busy"])), 0, false),
        (json!(null), 0, false),
    ] {
        let status = json!({"observedGeneration": 9, "desiredHealthy": 1, "expectedPods": pods});
        let budget =
            object("PodDisruptionBudget", "db").with(json!({"spec": {"selector": selector}, "status": status}));
        let objects = &ObjectStores::default();
        let verdict = VerdictInputs { objects, workloads: &workloads, backends: &Default::default(), now: time(NOW) }
            .judge(&AnyObject::new(Kind::DISRUPTION_BUDGET, budget).unwrap());
        assert_eq!(verdict.is_ready(), is_ready, "{selector}: {verdict:?}");
    }
}

#[test]
fn columns_of_a_table_show_whether_a_ready_condition_is_promised() {
    let kind = Kind::served("example.com/v1", "Site", "sites", true);
    let by_path = |path| format!("Custom resource definition column (in JSONPath format): {path}");
    for (name, r#type, description, is_promised) in [
        ("Up", "string", by_path(".status.conditions[?(@.type=='Ready')].status"), true),
        ("Ready", "string", by_path(".status.members"), false),
        ("Ready", "string", "Whether it serves".to_owned(), true),
        ("Ready", "integer", "How many serve".to_owned(), false),
    ] {
        let table = json!({"columnDefinitions": [{"name": name, "type": r#type, "description": description}]});
        assert_eq!(Definition::of_table(kind, &table).prints_ready(kind), is_promised, "{table}");
    }
}
