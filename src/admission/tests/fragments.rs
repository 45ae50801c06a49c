//! `match`, `exclude`, `matchContainers` and `allowOptOut`.

use super::*;
use crate::inventory::SlimPod;

fn names(policies: &[&AcceptedPolicy]) -> Vec<String> {
    policies.iter().map(|policy| policy.name().to_owned()).collect()
}

fn outdated(policies: &PolicySet, pod: &Value) -> Vec<String> {
    let slim = SlimPod {
        content_rules: policies.content_rules_met(pod.clone(), "shop", &|_| None),
        ..SlimPod::of_manifest(pod)
    };
    policies.outdated(shop(), &slim).into_iter().map(str::to_owned).collect()
}

#[test]
fn a_fragment_fits_by_the_kind_of_its_value() {
    let pod = yaml("
        metadata: {labels: {empty: '', city: Zürich}, annotations: {}}
        spec: {hostPID: false, containers: [{name: a, image: nginx, ports: [{containerPort: 80}], resources: {limits: {cpu: 1}}}]}");
    for (fragment, fits) in [
        ("metadata: {labels: {empty: '*', city: 'Z?rich'}, namespace: 's*'}", true),
        ("metadata: {annotations: {}, namespace: shop}", false),
        ("spec: {hostNetwork: false, hostPID: false}", true),
        ("spec: {hostPID: '*'}", false),
        ("spec: {automountServiceAccountToken: false}", false),
        (
            "spec: {containers: [{ports: [{protocol: TCP}], imagePullPolicy: Always, image: 'docker.io/*:latest'}]}",
            true,
        ),
        ("spec: {containers: [{resources: {requests: {cpu: 1000m}}}]}", true),
        ("spec: {containers: [{name: a}, {name: b}]}", false),
    ] {
        let policies = policy_set([policy("p", &format!("match: [{{{fragment}}}]"))]);
        assert_eq!(policies.matching(shop(), &Candidate::new_pod(&pod)).len(), usize::from(fits), "{fragment}");
    }
}

#[test]
fn the_spec_is_parsed_for_matching_only_if_a_policy_reads_some_of_it() {
    let pod =
        yaml("{metadata: {labels: {a: b}}, spec: {initContainers: [{name: i}], containers: [{name: a}, {name: b}]}}");
    let given = "template: {spec: {containers: [{name: default, workingDir: /given}]}}";
    let condition =
        |source: &str, value: &str| format!("variables: [{{name: A, from: [{source}], matches: [{value}]}}]");
    for (rule, reads_the_spec, changed) in [
        ("match: [{metadata: {labels: {a: b}}}]", false, vec!["a", "b"]),
        (&condition("{podLabel: a}", "b"), false, vec!["a", "b"]),
        (&condition("{field: ServiceAccount}", "default"), true, vec!["a", "b"]),
        ("match: [{spec: {initContainers: [{name: i}]}}]", true, vec!["a", "b"]),
        ("exclude: [{spec: {containers: [{name: b}]}}]", true, vec![]),
        ("matchContainers: [{name: b}]", true, vec!["b"]),
    ] {
        let policies = policy_set([policy("p", &format!("{{{rule}, {given}}}"))]);
        assert_eq!(policies.fields_read_in("shop").is_within_metadata(), !reads_the_spec, "{rule}");
        let admitted = stored(&policies, &pod);
        let containers = crate::pod::items(&admitted["spec"]["containers"]).iter();
        let with_folder = containers.filter(|it| it["workingDir"] == "/given").map(crate::pod::name_of);
        assert_eq!(Vec::from_iter(with_folder), changed, "{rule}");
    }
}

#[test]
fn what_policies_do_changes_no_fit_on_reinvocation_or_in_the_counts() {
    let policies = policy_set([
        policy("swap", "{match: [{spec: {hostname: own}}], override: {spec: {hostname: new}}}"),
        policy("late", "{match: [{spec: {hostname: new}}], template: {spec: {subdomain: late}}}"),
    ]);
    let admitted = stored(&policies, &yaml("spec: {hostname: own, containers: [{name: a}]}"));
    assert!(record::is_up_to_date(&admitted, &policies.select(shop(), &Candidate::new_pod(&admitted))));
    assert_eq!((&admitted["spec"]["subdomain"], outdated(&policies, &admitted)), (&Value::Null, vec![]));
    assert_eq!(outdated(&policies, &yaml("spec: {hostname: new}")), ["late"]);
}

#[test]
fn selectors_see_labels_as_policies_leave_them() {
    let policies = policy_set([
        policy(
            "move",
            "{selector: {matchLabels: {tier: old}}, remove: ['labels[gone]'], override: {metadata: {labels: {tier: new}}}}",
        ),
        policy("next", "selector: {matchLabels: {tier: new}, matchExpressions: [{key: gone, operator: DoesNotExist}]}"),
    ]);
    let mut pod = yaml("metadata: {labels: {tier: old, gone: a}}");
    let admitted = stored(&policies, &pod);
    assert_eq!(names(&policies.matching(shop(), &Candidate::existing_pod(&admitted))), ["move", "next"]);
    assert!(outdated(&policies, &admitted).is_empty());
    pod["metadata"]["ownerReferences"] = yaml("[{kind: ReplicaSet, controller: true}]");
    assert_eq!(names(&policies.matching(shop(), &Candidate::new_pod(&pod))), ["move"]);
}

#[test]
fn on_reinvocation_only_new_containers_are_judged() {
    let env = "{name: default, env: [{name: WAS, value: $(IMAGE)}]}";
    let spec = format!(
        "{{variables: [{{name: IMAGE, from: [{{field: ContainerImage}}]}}], images: [{{from: a.io, to: b.io}}], override: {{spec: {{containers: [{env}]}}}}}}"
    );
    let policies = policy_set([policy("p", &spec)]);
    let mut pod = stored(&policies, &yaml("spec: {containers: [{name: a, image: a.io/a}]}"));
    pod["spec"]["containers"].as_array_mut().unwrap().push(yaml("{name: proxy, image: a.io/proxy}"));
    let containers = &stored(&policies, &pod)["spec"]["containers"];
    assert_eq!([0, 1].map(|index| &containers[index]["env"][0]["value"]), ["a.io/a", "a.io/proxy"]);
    assert_eq!(containers[1]["image"], "b.io/proxy");
}

#[test]
fn no_record_excuses_a_pod_from_a_policy_that_forbids_opting_out() {
    for (allows, hostname) in [(true, "own"), (false, "forced")] {
        let spec = format!(
            "{{allowOptOut: {allows}, match: [{{spec: {{hostname: '*'}}}}], matchContainers: [{{name: a}}], override: {{spec: {{hostname: forced}}}}}}"
        );
        let policies = policy_set([policy("p", &spec)]);
        for mark in ["", "+not"] {
            let record = format!("p={}{mark};init=;containers=a", policies.all().next().unwrap().revision());
            let mut pod = yaml("spec: {hostname: own, containers: [{name: a}]}");
            pod["metadata"] = json!({"annotations": {"podtailor.dev/applied": record}});
            assert_eq!(stored(&policies, &pod)["spec"]["hostname"], hostname, "{mark}");
        }
    }
}

#[test]
fn a_weak_policy_that_forbids_opting_out_does_not_win_the_second_call() {
    let policies = policy_set([
        policy(
            "strong",
            "{priority: 1, variables: [{name: V, default: a}], override: {spec: {nodeSelector: {pool: $(V)}}}}",
        ),
        policy("weak", "{allowOptOut: false, override: {spec: {nodeSelector: {pool: weak}}}}"),
    ]);
    assert_eq!(stored(&policies, &stored(&policies, &json!({})))["spec"]["nodeSelector"]["pool"], "a");
}

#[test]
fn a_policy_that_forbids_opting_out_and_has_nothing_to_mend_leaves_the_others_as_they_were() {
    let policies = policy_set([
        policy(
            "threads",
            "
            variables: [{name: V, from: [{containerLimit: cpu}], default: '1'}]
            remove: ['containers[default].resources.limits[cpu]']
            override: {spec: {containers: [{name: default, env: [{name: THREADS, value: $(V)}]}]}}",
        ),
        policy("strict", "{allowOptOut: false, override: {spec: {containers: [{name: default, tty: true}]}}}"),
    ]);
    let mut pod = stored(&policies, &yaml("spec: {containers: [{name: app, resources: {limits: {cpu: 8}}}]}"));
    assert_eq!(stored(&policies, &pod), pod);

    pod["spec"]["containers"].as_array_mut().unwrap().push(yaml("{name: proxy, resources: {limits: {cpu: 2}}}"));
    let containers = &stored(&policies, &pod)["spec"]["containers"];
    assert_eq!([0, 1].map(|index| &containers[index]["env"][0]["value"]), ["8", "2"]);
    assert_eq!(containers[1]["tty"], true);
}
