//! The fields that Kubernetes added after 1.34. Their clashes are in `clashes.yaml`.

use super::*;

fn spec_under(own: &str, policies: &[&AcceptedPolicy]) -> Value {
    apply(&json!({"spec": yaml(own)}), policies).pod["spec"].take()
}

#[test]
fn eviction_responders_are_merged_by_name() {
    let given = "[{name: a.example/drain, priority: 1000}, {name: b.example/save, priority: 1000}]";
    let policy = policy("responders", &format!("template: {{spec: {{evictionResponders: {given}}}}}"));
    let spec = spec_under("evictionResponders: [{name: b.example/save, priority: 5000}]", &[&policy]);
    let expected = "[{name: b.example/save, priority: 5000}, {name: a.example/drain, priority: 1000}]";
    assert_eq!(spec["evictionResponders"], yaml(expected));
}

#[test]
fn only_the_eviction_responders_beyond_the_limit_are_skipped() {
    let responders = |numbers: std::ops::Range<u8>| {
        Value::from_iter(numbers.map(|number| json!({"name": format!("example.com/r{number}"), "priority": 1000})))
    };
    let policy = try_policy("responders", json!({"template": {"spec": {"evictionResponders": responders(8..13)}}}));
    let tailored = apply(&json!({"spec": {"evictionResponders": responders(0..8)}}), &[&policy.unwrap()]);
    assert_eq!(tailored.pod["spec"]["evictionResponders"], responders(0..10));
    assert_eq!(tailored.warnings.len(), 3);
}

#[test]
fn scheduling_group_comes_from_one_side() {
    let policy = policy("gang", "template: {spec: {schedulingGroup: {podGroupName: gang}}}");
    assert_eq!(spec_under("{}", &[&policy]), yaml("schedulingGroup: {podGroupName: gang}"));
    let of_a_later_kind = "schedulingGroup: {otherGroupName: own}";
    assert_eq!(spec_under(of_a_later_kind, &[&policy]), yaml(of_a_later_kind));
}

#[test]
fn native_sidecar_gets_restart_rules() {
    let sidecar = "name: logs, image: logs, restartPolicy: Always";
    let rules = |action: &str| format!("[{{action: {action}, exitCodes: {{operator: In, values: [88]}}}}]");
    let (restart, restart_all) = (rules("Restart"), rules("RestartAllContainers"));
    let of_every = "name: default-init, restartPolicy: Never, restartPolicyRules";
    for (entries, expected) in [
        (format!("{{{sidecar}, restartPolicyRules: {restart}}}"), &restart),
        (format!("{{{sidecar}, restartPolicyRules: {restart_all}}}"), &restart_all),
        (format!("{{{sidecar}}}, {{{of_every}: {restart_all}}}"), &restart_all),
    ] {
        let policy = policy("logs", &format!("template: {{spec: {{initContainers: [{entries}]}}}}"));
        assert_eq!(
            spec_under("{}", &[&policy])["initContainers"][0]["restartPolicyRules"],
            yaml(expected),
            "{entries}"
        );
    }
}

#[test]
fn each_optional_field_can_be_removed() {
    let own = "
      evictionResponders: [{name: example.com/drain, priority: 1000}]
      volumes: [{name: a, emptyDir: {mode: 448}}, {name: b, secret: {secretName: b, defaultUser: 7}}]
      containers:
        - name: app
          volumeMounts: [{name: a, mountPath: /a, bindMountOptions: [noexec]}]
          livenessProbe: {httpGet: {port: 80, protocol: HTTP2}}
          readinessProbe: {grpc: {port: 81, mode: TLS}}";
    let expected = "
      volumes: [{name: a, emptyDir: {}}, {name: b, secret: {secretName: b}}]
      containers:
        - name: app
          volumeMounts: [{name: a, mountPath: /a}]
          livenessProbe: {httpGet: {port: 80}}
          readinessProbe: {grpc: {port: 81}}";
    let paths = [
        "evictionResponders[example.com/*]",
        "volumes[*].emptyDir.mode",
        "volumes[*].secret.defaultUser",
        "containers[default].volumeMounts[*].bindMountOptions",
        "containers[default].livenessProbe.httpGet.protocol",
        "containers[default].readinessProbe.grpc.mode",
    ];
    assert_eq!(spec_under(own, &[&try_policy("plain", json!({"remove": paths})).unwrap()]), yaml(expected));
    for required in ["evictionResponders[*].priority", "schedulingGroup.podGroupName"] {
        assert!(try_policy("broken", json!({"remove": [required]})).is_none(), "{required}");
    }
}

#[test]
fn dropped_field_is_named_when_it_is_zero_or_leaves_an_empty_object() {
    let sent = yaml("volumes: [{name: a, emptyDir: {mode: 448}}, {name: b, secret: {secretName: b, defaultUser: 0}}]");
    let stored = yaml("volumes: [{name: a, emptyDir: {}}, {name: b, secret: {secretName: b}}]");
    assert_eq!(
        crate::pod::dropped::dropped_fields(&sent, &stored),
        ["volumes.emptyDir.mode", "volumes.secret.defaultUser"]
    );
}
