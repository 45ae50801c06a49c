use proptest::prelude::*;

use super::*;
use crate::merge::Outcome;
use crate::pod::{items, text};

fn objects(environment: &Environment) -> Vec<Value> {
    build(environment).unwrap().into_iter().flat_map(RoleObjects::into_objects).collect()
}

fn pod_spec(part: &RoleObjects) -> &Value {
    &part.deployment["spec"]["template"]["spec"]
}

// A change to a pod template in these snapshots restarts every user's pods when they upgrade podtailor.

#[test]
fn objects_of_an_image_alone() {
    insta::assert_yaml_snapshot!(objects(&ruby("runtime: {image: ruby}")));
}

#[test]
fn objects_of_a_fission_environment_with_every_setting() {
    let environment = ruby(
        "
        version: 3
        poolsize: 2
        resources: {requests: {cpu: 100m}, limits: {}}
        terminationGracePeriod: 20
        imagepullsecret: registry
        allowAccessToExternalNetwork: true
        keeparchive: true
        allowedFunctionsPerContainer: infinite
        progressDeadlineSeconds: 90
        runtime:
          image: ruby
          metadata: {labels: {tier: web}, annotations: {scrape: 'true'}}
          container: {name: app, env: [{name: MODE, value: live}]}
          podspec:
            serviceAccountName: reader
            volumes: [{name: gems, emptyDir: {}}]
            containers: [{name: logs, image: logs}, {name: app, volumeMounts: [{name: gems, mountPath: /gems}]}]
        builder: {image: ruby-build, command: bundle, replicas: 2, strategy: {type: Recreate}}
        ",
    );
    insta::assert_yaml_snapshot!(objects(&environment));
}

#[test]
fn long_name_is_cut_the_same_way_in_every_release() {
    let name = "nightly-reports-for-the-finance-team-in-the-northern-region";
    insta::assert_snapshot!(Role::ALL.map(|role| object_name(name, role)).join("\n"));
}

#[test]
fn each_bad_manifest_gets_one_problem_with_its_path_and_advice() {
    for case in items(&yaml(include_str!("refused.yaml"))) {
        let mut spec = json!({"runtime": {"image": "ruby"}});
        json_patch::merge(&mut spec, &case["spec"]);
        let problems = validate(&named(case["name"].as_str().unwrap_or("ruby"), spec));
        let is_expected =
            |problem: &FieldProblem| problem.path == case["path"] && problem.message.contains(text(&case["says"]));
        assert!(problems.len() == 1 && is_expected(&problems[0]), "{case}: {problems:#?}");
    }
}

#[test]
fn builder_of_names_and_empty_values_is_no_builder() {
    let builder =
        "{command: '', port: 0, container: {name: builder, resources: {}}, podspec: {containers: [{name: builder}]}}";
    assert_eq!(objects(&ruby(&format!("{{runtime: {{image: ruby}}, builder: {builder}}}"))).len(), 1);
}

#[test]
fn deployment_with_the_name_of_an_absent_builder_can_be_a_dependency() {
    assert_eq!(validate(&ruby("{runtime: {image: ruby}, dependsOn: [{kind: Deployment, name: ruby-builder}]}")), []);
}

#[test]
fn environment_with_a_reserved_name_still_has_a_main_container_of_that_name() {
    for name in ["default", "primary", "default-init"] {
        let entries =
            json!([{"name": "logs", "image": "logs"}, {"name": name, "image": "patched", "command": ["run"]}]);
        let settings = json!({"image": "ruby", "container": {"tty": true}, "podspec": {"containers": entries}});
        let part = runtime(&named(name, json!({"runtime": settings})));
        let main = json!({"name": name, "image": "patched", "command": ["run"], "tty": true});
        assert_eq!(pod_spec(&part)["containers"], json!([main, {"name": "logs", "image": "logs"}]));
        assert!(part.notes.iter().any(|note| *note.path == format!("spec.containers[{name}].tty")));
    }
}

#[test]
fn last_http_port_wins_and_the_service_follows_it() {
    let part = runtime(&ruby(
        "
        runtime:
          image: ruby
          port: 80
          container: {ports: [{name: metrics, containerPort: 91}, {name: http, containerPort: 81}]}
          podspec: {containers: [{name: default, ports: [{name: http, containerPort: 91}]}]}
        ",
    ));
    assert_eq!(pod_spec(&part)["containers"][0]["ports"], json!([{"name": "http", "containerPort": 91}]));
    assert_eq!(part.service.unwrap()["spec"]["ports"][0]["port"], 91);
    assert_eq!(part.notes.iter().filter(|note| matches!(note.outcome, Outcome::Lost { .. })).count(), 2);
}

#[test]
fn probe_and_service_use_the_number_once_no_port_is_named_http() {
    let part =
        runtime(&ruby("runtime: {image: ruby, port: 80, container: {ports: [{containerPort: 80, hostPort: 8080}]}}"));
    assert_eq!(pod_spec(&part)["containers"][0]["readinessProbe"], json!({"tcpSocket": {"port": 80}}));
    assert_eq!(part.service.unwrap()["spec"]["ports"], yaml("[{name: http, port: 80, targetPort: 80, protocol: TCP}]"));
}

#[test]
fn http_port_in_an_overlay_alone_makes_no_service() {
    let environment = ruby("runtime: {image: ruby, container: {ports: [{name: http, containerPort: 80}]}}");
    assert_eq!(runtime(&environment).service, None);
    assert_eq!(runtime(&ruby("{version: 2, runtime: {image: ruby, port: 0}}")).service, None);
}

#[test]
fn old_spelling_of_the_service_account_brings_the_new_one_and_the_token() {
    let part = runtime(&ruby("runtime: {image: ruby, podspec: {serviceAccount: reader}}"));
    assert_eq!(pod_spec(&part)["serviceAccountName"], "reader");
    assert_eq!(pod_spec(&part)["automountServiceAccountToken"], Value::Null);
}

#[test]
fn mount_that_a_later_overlay_replaces_needs_no_volume() {
    let environment = ruby(
        "
        runtime:
          image: ruby
          container: {volumeMounts: [{name: gone, mountPath: /gems}]}
          podspec:
            volumes: [{name: gems, emptyDir: {}}]
            containers: [{name: ruby, volumeMounts: [{name: gems, mountPath: /gems}]}]
        ",
    );
    assert_eq!(validate(&environment), []);
}

#[test]
fn revision_ignores_scaling_and_follows_everything_else() {
    let revision = |rest: &str| runtime(&ruby(&format!("{{{rest}}}"))).revision;
    let plain = revision("runtime: {image: ruby}");
    assert_eq!(revision("runtime: {image: ruby}, poolsize: 9, dependsOn: [{kind: Job, name: a}]"), plain);
    for changed in [
        "runtime: {image: other}",
        "runtime: {image: ruby, port: 80}",
        "runtime: {image: ruby, strategy: {type: Recreate}}",
        "runtime: {image: ruby}, progressDeadlineSeconds: 5",
        "runtime: {image: ruby}, keeparchive: true",
    ] {
        assert_ne!(revision(changed), plain, "{changed}");
    }
}

#[test]
fn only_the_outermost_dropped_fields_are_named() {
    let deployment = |spec: &str| json!({"spec": {"template": {"spec": yaml(spec)}}});
    let sent = deployment(
        "{hostUsers: false, hostPID: false, resources: {limits: {cpu: 0.5}}, containers: [{name: a, lifecycle: {stopSignal: SIGINT, preStop: {sleep: {seconds: 1}}}, ports: [{containerPort: 80, hostPort: 0}]}]}",
    );
    let stored = deployment(
        "containers: [{name: injected}, {name: a, lifecycle: {preStop: {sleep: {seconds: 1}}}, ports: [{containerPort: 80}]}]",
    );
    assert_eq!(
        crate::pod::dropped::dropped_fields(&sent["spec"]["template"]["spec"], &stored["spec"]["template"]["spec"]),
        ["containers.lifecycle.stopSignal", "hostUsers", "resources"]
    );
    assert!(crate::pod::dropped::dropped_fields(&sent, &sent).is_empty());
}

/// JSON of any shape, with the keys and values that the code looks for.
fn mangled() -> impl Strategy<Value = Value> {
    const WORDS: [&str; 18] = [
        "name",
        "image",
        "containers",
        "initContainers",
        "ports",
        "containerPort",
        "readinessProbe",
        "tcpSocket",
        "port",
        "volumeMounts",
        "serviceAccount",
        "rollingUpdate",
        "type",
        "limits",
        "http",
        "ruby",
        "default",
        "",
    ];
    let word = || prop::sample::select(&WORDS[..]);
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (0..3).prop_map(Value::from),
        word().prop_map(Value::from)
    ];
    leaf.prop_recursive(5, 48, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((word(), inner), 0..6).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(crate::test_support::seeded(500))]

    #[test]
    fn overlays_of_any_shape_leave_the_main_container_first(container in mangled(), podspec in mangled(), other in mangled()) {
        let settings = json!({"image": "ruby", "container": container, "podspec": podspec, "strategy": other});
        for part in build(&named("ruby", json!({"version": 2, "runtime": settings, "resources": other}))).unwrap_or_default() {
            prop_assert_eq!(&pod_spec(&part)["containers"][0]["name"], "ruby");
        }
    }
}
