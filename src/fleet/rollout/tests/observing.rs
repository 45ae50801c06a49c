//! What the planner is told of real objects.

use std::sync::Arc;

use crate::api::Kind;
use crate::api::rollout::PassReason;
use crate::fleet::rollout::workload::{RestartRisk, SymptomOrigin};
use crate::fleet::rollout::{BudgetAllowance, RolloutObserver, RolloutWorkload, TemplateFacts};
use crate::fleet::tests::staging::after_edits;
use crate::inventory::{Evidence, PodSource, Workload};
use crate::test_support::*;

fn staged(before: &str, after: &str) -> PolicySet {
    let spec = |rest: &str| format!("{{namespaces: [shop], {rest}}}");
    let edits = [
        spec(&format!("template: {{spec: {before}}}")),
        spec(&format!("rollout: {{percent: 0}}, template: {{spec: {after}}}")),
    ];
    policy_set(AcceptedPolicy::in_force(&after_edits(&[&edits[0], &edits[1]])))
}

fn manifest(patch: &str) -> Value {
    let mut object = yaml(
        "{metadata: {name: web, namespace: shop, generation: 1}, status: {observedGeneration: 1}, \
          spec: {template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: a}]}}}}",
    );
    json_patch::merge(&mut object, &yaml(patch));
    object
}

fn observe(policies: &PolicySet, kind: Kind, patch: &str, pods: &[Value]) -> RolloutWorkload {
    let budget = yaml("{spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: 1}}");
    let budgets = &[BudgetAllowance::read(&budget).unwrap()];
    let observer =
        RolloutObserver { policies, policy: policies.get("fleet").unwrap(), namespace: shop(), budgets, now: noon() };
    let pods = pods.iter().map(|pod| Arc::new(serde_json::from_value(pod.clone()).unwrap())).collect();
    let workload = Workload::read(kind, manifest(patch)).unwrap();
    observer.workload(&workload, &Evidence { pods, ..Evidence::default() }, false).unwrap()
}

#[test]
fn each_obstacle_and_risk_is_seen() {
    use {
        PassReason::*,
        RestartRisk::{Surges, TakesPodsDown},
    };
    let owner = |group, kind| {
        format!("metadata: {{ownerReferences: [{{apiVersion: {group}, kind: {kind}, name: a, controller: true}}]}}")
    };
    let cases = [
        (Kind::DEPLOYMENT, "{}", None, Surges),
        (Kind::DAEMON_SET, "status: {desiredNumberScheduled: 3}", None, RestartRisk::DaemonSet),
        (Kind::STATEFUL_SET, "spec: {replicas: 3}", None, TakesPodsDown),
        (Kind::DEPLOYMENT, "spec: {paused: true}", Some(Paused), Surges),
        (Kind::DEPLOYMENT, "spec: {replicas: 0}", Some(NoReplicas), Surges),
        (Kind::DEPLOYMENT, "spec: {replicas: 2, strategy: {type: Recreate}}", Some(DisruptionBudget), TakesPodsDown),
        (Kind::STATEFUL_SET, "spec: {updateStrategy: {rollingUpdate: {partition: 1}}}", Some(Partition), TakesPodsDown),
        (Kind::DEPLOYMENT, &owner("example.com/v1", "Database"), Some(OtherController), Surges),
        (Kind::DEPLOYMENT, &owner("podtailor.dev/v1alpha1", "Environment"), None, Surges),
    ];
    let policies = staged("{subdomain: old}", "{subdomain: new}");
    for (kind, patch, obstacle, risk) in cases {
        let seen = observe(&policies, kind, patch, &[]);
        assert_eq!((seen.obstacle, seen.risk), (obstacle, risk), "{patch}");
    }
    let lost = yaml("status: {phase: Running, containerStatuses: [{name: app, ready: true}]}");
    assert_eq!(observe(&policies, Kind::DEPLOYMENT, "{}", &[lost]).obstacle, Some(LostNode));
}

#[test]
fn cause_is_the_edits_only_where_it_differs_from_the_settled_spec() {
    let ship = |image, subdomain| format!("{{subdomain: {subdomain}, containers: [{{name: ship, image: {image}}}]}}");
    let cases = [
        ("{subdomain: old}".to_owned(), "ship", SymptomOrigin::ThisEdit),
        (ship("earlier", "new"), "ship", SymptomOrigin::ThisEdit),
        (ship("b", "old"), "ship", SymptomOrigin::Unknown),
        ("{subdomain: old}".to_owned(), "app", SymptomOrigin::Unknown),
    ];
    for (before, failing, origin) in cases {
        let policies = staged(&before, &ship("b", "new"));
        let mut pod = apply_and_record(&manifest("{}")["spec"]["template"], &[policies.get("fleet").unwrap()]);
        pod["status"] =
            json!({"containerStatuses": [{"name": failing, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]});
        let symptom = observe(&policies, Kind::STATEFUL_SET, "{}", &[pod]).symptom;
        assert_eq!(symptom.map(|it| it.origin), Some(origin), "{before}: {failing}");
    }
}

#[test]
fn template_shows_what_the_edit_does_to_it() {
    let facts = |after, patch| {
        let source = PodSource::new(Kind::DEPLOYMENT, manifest(patch)).unwrap();
        TemplateFacts::of(&source, &staged("{subdomain: old}", after), "fleet", in_shop())
    };
    let cases = [
        ("{subdomain: new}", "{}", [true, false, false]),
        ("{subdomain: new}", "spec: {template: {spec: {subdomain: own}}}", [false, false, false]),
        ("{nodeSelector: {pool: a}}", "{}", [true, false, true]),
        ("{containers: [{name: default, resources: {requests: {cpu: 1}}}]}", "{}", [true, false, true]),
        ("{containers: [{name: default, volumeMounts: [{name: none, mountPath: /a}]}]}", "{}", [true, true, false]),
    ];
    for (after, patch, expected) in cases {
        let it = facts(after, patch);
        assert_eq!([it.differs_from_settled, it.skips_more, it.changes_room], expected, "{after} on {patch}");
    }
    let hash = |patch| facts("{subdomain: new}", patch).hash;
    assert_eq!(hash("{}"), hash("spec: {template: {metadata: {annotations: {podtailor.dev/restarted: a}}}}"));
    assert_eq!(hash("{}"), hash("spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: a}}}}"));
    assert_ne!(hash("{}"), hash("spec: {template: {spec: {hostname: a}}}"));
}
