use super::*;
use crate::fleet::edit::{Pods, Quota, leftovers};
use crate::policy::needs::newly_needed;

#[test]
fn only_what_is_newly_needed_and_not_optional_is_looked_for() {
    let old = yaml("spec: {volumes: [{name: a, secret: {secretName: kept}}]}");
    let new = yaml(
        "spec: {imagePullSecrets: [{name: pull}], containers: [{envFrom: [{configMapRef: {name: maybe, optional: true}}]}],
                volumes: [{secret: {secretName: kept}}, {projected: {sources: [{configMap: {name: ca}}]}}]}",
    );
    assert_eq!(
        Vec::from_iter(newly_needed(&old, &new).iter().map(|(kind, name)| format!("{kind} {name}"))),
        ["ConfigMap ca", "Secret pull"]
    );
}

#[test]
fn quota_counts_all_replicas_within_its_scopes() {
    let pod = |resources: &str| yaml(&format!("spec: {{containers: [{{name: a, resources: {resources}}}]}}"));
    let problems = |quota: &str, new: &str| {
        let pods = Pods { replicas: 4, always_run: true, old: pod("{limits: {cpu: 250m}}"), new: pod(new) };
        let quota = Quota(yaml(&format!("{{metadata: {{name: q, namespace: shop}}, {quota}}}")));
        Vec::from_iter(
            quota
                .problems(&[&pods])
                .into_iter()
                .map(|(_, problem)| problem.replace("the quota \"q\" of shop would ", "")),
        )
    };
    let quota = "spec: {hard: {limits.cpu: 2, pods: 4}}";
    let more = "{limits: {cpu: 500m}}";
    assert!(problems(quota, more).is_empty());
    assert_eq!(
        problems(&format!("{quota}, status: {{used: {{limits.cpu: 1100m}}}}"), more),
        ["need 2100m of 2 for limits.cpu"]
    );
    assert_eq!(problems("spec: {hard: {cpu: 1}, scopes: [NotTerminating]}", more), ["need 2 of 1 for cpu"]);
    assert_eq!(problems("spec: {hard: {cpu: 1500m}}, status: {used: {cpu: 100m}}", more), ["need 2 of 1500m for cpu"]);
    assert_eq!(problems("spec: {hard: {pods: 2}, scopes: [BestEffort]}", "{}"), ["need 4 of 2 for pods"]);
    assert!(problems("spec: {hard: {cpu: 1}, scopes: [Terminating]}", more).is_empty());
    assert_eq!(problems(quota, "{requests: {cpu: 1m}}"), ["refuse a container without limits.cpu"]);
}

#[test]
fn another_spelling_of_an_amount_is_no_difference() {
    let pod = |memory: &str| {
        yaml(&format!("spec: {{containers: [{{name: a, resources: {{limits: {{memory: {memory}}}}}}}]}}"))
    };
    assert_eq!(["1024Mi", "1025Mi"].map(|memory| crate::pod::differences(&pod("1Gi"), &pod(memory)).len()), [0, 1]);
}

#[test]
fn what_kubernetes_gave_a_running_pod_is_no_leftover() {
    let running = yaml(
        "{metadata: {uid: a, labels: {pod-template-hash: a, team: red}}, spec: {nodeName: a, priority: 0, priorityClassName: gold,
          tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}],
          dnsPolicy: ClusterFirst, containers: [{name: a, image: 'a:1', imagePullPolicy: IfNotPresent, env: [{name: OLD}]}]}}",
    );
    let lost = leftovers(&running, &yaml("spec: {containers: [{name: a, image: 'a:1'}]}"));
    let expected = ["metadata.labels[team]", "spec.containers[a].env[OLD]", "spec.priorityClassName"];
    assert_eq!(Vec::from_iter(lost.into_iter().map(|it| it.path)), expected);
}
