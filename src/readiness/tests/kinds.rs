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
