use super::*;
use crate::environment::strategy::is_exclusive;

fn with_runtime(settings: &str) -> RoleObjects {
    runtime(&ruby(&format!("{{runtime: {{image: ruby, {settings}}}}}")))
}

#[test]
fn further_ports_follow_http_and_one_of_its_name_or_number_is_laid_over_it() {
    for (given, expected) in [
        (
            "{port: 9090}",
            "{name: http, port: 8080, targetPort: http, protocol: TCP}, {name: tcp-9090, port: 9090, protocol: TCP}",
        ),
        ("{name: http, port: 80}", "{name: http, port: 80, targetPort: http, protocol: TCP}"),
        (
            "{port: 8080, appProtocol: h2c}",
            "{name: http, port: 8080, targetPort: http, protocol: TCP, appProtocol: h2c}",
        ),
        (
            "{port: 8080, protocol: UDP}",
            "{name: http, port: 8080, targetPort: http, protocol: TCP}, {name: udp-8080, port: 8080, protocol: UDP}",
        ),
    ] {
        let service = with_runtime(&format!("port: 8080, service: {{ports: [{given}]}}")).service.unwrap();
        assert_eq!(service["spec"]["ports"], yaml(&format!("[{expected}]")), "{given}");
    }
}

#[test]
fn empty_settings_change_nothing() {
    let [plain, empty] = ["port: 80", "port: 80, service: {}, disruptionBudget: {}, drainSeconds: 0"].map(with_runtime);
    assert_eq!(Vec::from_iter(plain.into_objects()), Vec::from_iter(empty.into_objects()));
}

#[test]
fn service_and_budget_leave_the_pods_alone() {
    let served =
        with_runtime("port: 80, service: {type: NodePort, labels: {a: b}}, disruptionBudget: {maxUnavailable: 25%}");
    assert_eq!(served.deployment["spec"], with_runtime("port: 80").deployment["spec"]);
    assert_eq!(served.deployment["metadata"]["labels"]["a"], Value::Null);
    assert_eq!(
        served.budget.unwrap()["spec"],
        json!({"maxUnavailable": "25%", "selector": served.deployment["spec"]["selector"]})
    );
}

#[test]
fn drain_is_added_to_the_grace_period_and_gives_way_to_an_overlays_hook() {
    for (overlay, grace, lifecycle) in [
        ("container: {}", 38, "{preStop: {sleep: {seconds: 8}}}"),
        ("podspec: {terminationGracePeriodSeconds: 2}", 10, "{preStop: {sleep: {seconds: 8}}}"),
        (
            "container: {lifecycle: {postStart: {sleep: {seconds: 1}}}}",
            38,
            "{postStart: {sleep: {seconds: 1}}, preStop: {sleep: {seconds: 8}}}",
        ),
        (
            "podspec: {containers: [{name: default, lifecycle: {preStop: {exec: {command: [quit]}}}}]}",
            38,
            "{preStop: {exec: {command: [quit]}}}",
        ),
    ] {
        let pod = with_runtime(&format!("drainSeconds: 8, {overlay}")).deployment["spec"]["template"]["spec"].take();
        assert_eq!(
            (&pod["terminationGracePeriodSeconds"], &pod["containers"][0]["lifecycle"]),
            (&json!(grace), &yaml(lifecycle))
        );
    }
}

#[test]
fn claim_for_one_node_is_exclusive_unless_its_volume_is_tied_to_one() {
    let term =
        |key: &str, values: &[&str]| json!({"matchExpressions": [{"key": key, "operator": "In", "values": values}]});
    let host = |names| term("kubernetes.io/hostname", names);
    for (modes, terms, expected) in [
        ("[ReadWriteOnce]", vec![], true),
        ("[ReadWriteOnce]", vec![term("topology.kubernetes.io/zone", &["a"])], true),
        ("[ReadWriteOnce]", vec![host(&["a", "b"])], true),
        ("[ReadWriteOnce]", vec![host(&["a"]), host(&["b"])], true),
        ("[ReadWriteOnce]", vec![host(&["a"])], false),
        ("[ReadWriteOnce]", vec![term("topology.topolvm.io/node", &["a"])], false),
        ("[ReadWriteOncePod]", vec![host(&["a"])], true),
        ("[ReadWriteOnce, ReadWriteMany]", vec![], false),
        ("[]", vec![], false),
    ] {
        let volume = json!({"spec": {"nodeAffinity": {"required": {"nodeSelectorTerms": terms}}}});
        assert_eq!(
            is_exclusive(&json!({"spec": {"accessModes": yaml(modes)}}), &volume),
            expected,
            "{modes} {terms:?}"
        );
    }
}
