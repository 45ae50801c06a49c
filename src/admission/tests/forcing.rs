//! `remove`, `override` and `images`.

use std::collections::HashSet;

use super::*;

/// A pod with one container, `app`, that has `container`'s fields.
fn pod(spec: &str, container: &str) -> Value {
    let mut pod = json!({"metadata": {"name": "a"}, "spec": yaml(spec)});
    pod["spec"]["containers"] = json!([yaml(container)]);
    json_patch::merge(&mut pod["spec"]["containers"][0], &json!({"name": "app", "image": "app:1"}));
    pod
}

fn app(tailored: &Tailored) -> &Value {
    &tailored.pod["spec"]["containers"][0]
}

fn skips(tailored: &Tailored) -> Vec<(SkipReason, &str)> {
    tailored
        .notes
        .iter()
        .filter_map(|note| Some((note.skip()?.reason, note.path.trim_start_matches("spec."))))
        .collect()
}

#[test]
fn of_removed_name_servers_the_first_stays_when_one_is_needed() {
    let own = pod("{dnsPolicy: None, dnsConfig: {nameservers: [192.0.2.1]}}", "{}");
    let adds = policy("adds", "template: {spec: {dnsConfig: {nameservers: [192.0.2.2, 192.0.2.3]}}}");
    let (removes, again) = (policy("removes", "remove: [dnsConfig]"), policy("again", "remove: [dnsConfig]"));
    let tailored = apply(&own, &[&adds, &removes]);
    assert_eq!(skips(&tailored), [(SkipReason::SizeLimit, "dnsConfig.nameservers[192.0.2.1]")]);
    assert_eq!(tailored.pod, own);
    assert_eq!(apply(&own, &[&adds, &removes, &again]).pod, own);
}

#[test]
fn only_the_removal_that_an_untouched_part_needs_is_skipped() {
    let mounts = "volumeMounts: [{name: a, mountPath: /a, mountPropagation: Bidirectional}]";
    let own = pod(
        "{hostname: a, subdomain: b, volumes: [{name: a, emptyDir: {}}]}",
        &format!("{{{mounts}, securityContext: {{privileged: true, runAsUser: 1}}}}"),
    );
    let tailored = apply(&own, &[&policy("p", "remove: [hostname, 'containers[default].securityContext', subdomain]")]);
    assert_eq!(skips(&tailored), [(SkipReason::SecurityClash, "containers[app].securityContext.privileged")]);
    assert_eq!(
        tailored.pod,
        pod("volumes: [{name: a, emptyDir: {}}]", &format!("{{{mounts}, securityContext: {{privileged: true}}}}"))
    );
}

#[test]
fn a_removal_that_would_break_the_pod_or_be_undone_is_skipped() {
    for (container, path, reason) in [
        ("resources: {limits: {a.io/gpu: 1}}", "resources.limits[a.io/gpu]", SkipReason::ResourceClash),
        ("resources: {requests: {cpu: 1}, limits: {cpu: 2}}", "resources.requests[cpu]", SkipReason::Refilled),
        (
            "{ports: [{name: a, containerPort: 80}], livenessProbe: {tcpSocket: {port: a}}}",
            "ports[80/TCP]",
            SkipReason::Undefined,
        ),
    ] {
        let (own, path) = (pod("{}", container), format!("containers[app].{path}"));
        let tailored = apply(&own, &[&policy("p", &format!("remove: ['{path}']"))]);
        assert_eq!((skips(&tailored), &tailored.pod), (vec![(reason, &*path)], &own));
    }
}

#[test]
fn a_variable_that_a_sub_path_needs_is_neither_removed_nor_emptied() {
    let with = |variables: &str| {
        let mounts = "volumeMounts: [{name: v, mountPath: /v, subPathExpr: $(A)}]";
        pod("volumes: [{name: v, emptyDir: {}}]", &format!("{{{mounts}, {variables}}}"))
    };
    let (listed, imported) = ("env: [{name: A, value: a}]", "envFrom: [{configMapRef: {name: a}}]");
    for (own, spec, is_skipped) in [
        (listed, "remove: ['containers[default].env[A]']", true),
        (listed, "override: {spec: {containers: [{name: default, env: [{name: A, value: ''}]}]}}", true),
        (imported, "remove: ['containers[default].envFrom']", true),
        (&format!("{listed}, {imported}"), "remove: ['containers[default].env[A]']", false),
        (listed, "override: {spec: {containers: [{name: default, env: [{name: A, value: b}]}]}}", false),
    ] {
        let tailored = apply(&with(own), &[&policy("p", spec)]);
        let has_reason = skips(&tailored).iter().any(|(reason, _)| *reason == SkipReason::Undefined);
        assert_eq!([tailored.pod == with(own), has_reason], [is_skipped; 2], "{spec} on {own}");
    }
}

#[test]
fn a_limit_beside_a_limit_range_goes_only_where_its_default_can_follow() {
    let limit_ranges = &[LimitRange::read(&yaml("spec: {limits: [{type: Container, default: {cpu: 1}}]}")).into()];
    let policy = policy("p", "remove: ['containers[default].resources.limits[cpu]']");
    let reasons = |container: &str| {
        let tailored =
            tailor(&pod("{}", container), &[&policy], NamespaceFacts { limit_ranges, ..NamespaceFacts::default() });
        Vec::from_iter(tailored.notes.iter().filter_map(|note| Some(note.skip()?.reason)))
    };
    assert_eq!(reasons("{}"), [SkipReason::Refilled]);
    assert_eq!(reasons("resources: {limits: {cpu: 2}}"), [SkipReason::RequestAboveLimit]);
    assert!(reasons("resources: {requests: {cpu: 1}, limits: {cpu: 2}}").is_empty());
}

#[test]
fn what_the_server_gives_every_pod_stays_without_a_warning() {
    let default = "{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}";
    let tailored =
        apply(&pod(&format!("tolerations: [{{key: own}}, {default}]"), "{}"), &[&policy("p", "remove: [tolerations]")]);
    assert_eq!((&tailored.pod["spec"]["tolerations"], tailored.warnings.len()), (&json!([yaml(default)]), 0));
}

#[test]
fn a_template_gives_way_before_an_override_whatever_its_priority() {
    let strong = policy("strong", "{priority: 9, template: {spec: {securityContext: {runAsNonRoot: true}}}}");
    let weak = policy("weak", "override: {spec: {securityContext: {runAsUser: 0}}}");
    assert_eq!(apply(&pod("{}", "{}"), &[&strong, &weak]).pod["spec"]["securityContext"], yaml("runAsUser: 0"));
}

#[test]
fn nothing_gives_way_to_an_override_that_is_skipped() {
    let own = pod("resources: {limits: {cpu: 2}}", "resources: {limits: {cpu: 1}}");
    let tailored =
        apply(&own, &[&policy("p", "override: {spec: {containers: [{name: app, resources: {requests: {cpu: 3}}}]}}")]);
    assert_eq!((tailored.warnings.len(), &tailored.pod), (1, &own));
}

#[test]
fn an_overriding_limit_drops_a_higher_request_and_leaves_a_derived_one() {
    let policy = policy("p", "override: {spec: {containers: [{name: default, resources: {limits: {cpu: 2}}}]}}");
    let resources = |own: &str| app(&apply(&pod("{}", own), &[&policy]))["resources"].clone();
    assert_eq!(resources("resources: {requests: {cpu: 3}}"), yaml("limits: {cpu: 2}"));
    assert_eq!(resources("resources: {limits: {cpu: 1}}"), yaml("{limits: {cpu: 2}, requests: {cpu: 1}}"));
}

#[test]
fn an_override_that_loses_takes_no_amount_from_the_pod() {
    let own = "resources: {requests: {memory: 2Gi, a.io/gpu: 1}, limits: {memory: 4Gi, a.io/gpu: 1}}";
    for (strong, weak, changed, skipped) in [
        ("limits: {memory: 3Gi}", "requests: {memory: 5Gi}", "limits: {memory: 3Gi}", 1),
        ("requests: {memory: 3Gi}", "limits: {memory: 1Gi}", "requests: {memory: 3Gi}", 1),
        ("limits: {memory: 3Gi}", "limits: {memory: 1Gi}", "limits: {memory: 3Gi}", 0),
        ("limits: {a.io/gpu: 1}", "requests: {a.io/gpu: 2}", "{}", 0),
        ("limits: {memory: 3Gi}", "requests: {memory: 1Gi}", "{limits: {memory: 3Gi}, requests: {memory: 1Gi}}", 0),
    ] {
        let mut expected = yaml(own);
        json_patch::merge(&mut expected["resources"], &yaml(changed));
        let places: [fn(Value) -> Value; 2] =
            [|it| json!({"containers": [{"name": "app", "resources": it}]}), |it| json!({"resources": it})];
        for place in places {
            let forcing = |name, priority, resources| {
                try_policy(name, json!({"priority": priority, "override": {"spec": place(yaml(resources))}})).unwrap()
            };
            let pod = json!({"spec": place(yaml(own)["resources"].clone())});
            let tailored = apply(&pod, &[&forcing("strong", 1, strong), &forcing("weak", 0, weak)]);
            assert_eq!(tailored.pod["spec"], place(expected["resources"].clone()), "{strong} and {weak}");
            assert_eq!(tailored.warnings.len(), skipped, "{strong} and {weak}");
        }
    }
}

#[test]
fn a_container_that_an_override_adds_gets_every_default() {
    let adds = policy("adds", "override: {spec: {initContainers: [{name: logs, image: logs, restartPolicy: Always}]}}");
    let fills = policy("fills", "template: {spec: {initContainers: [{name: default-init, tty: true}]}}");
    let added = &apply(&pod("{}", "{}"), &[&adds, &fills]).pod["spec"]["initContainers"];
    assert_eq!(*added, yaml("[{name: logs, image: logs, restartPolicy: Always, tty: true}]"));
}

#[test]
fn what_the_server_worked_out_from_a_replaced_value_goes_with_it() {
    let spec = "{hostNetwork: true, runtimeClassName: a, overhead: {cpu: 1}, serviceAccountName: a, serviceAccount: a}";
    let own = pod(spec, "{imagePullPolicy: IfNotPresent, ports: [{containerPort: 80, hostPort: 80}]}");
    let policy = policy(
        "p",
        "{remove: [hostNetwork, runtimeClassName, serviceAccountName], override: {spec: {containers: [{name: app, image: app}]}}}",
    );
    assert_eq!(
        apply(&own, &[&policy]).pod["spec"],
        yaml("containers: [{name: app, image: app, ports: [{containerPort: 80}]}]")
    );
}

#[test]
fn an_image_that_would_not_be_valid_after_its_move_stays() {
    let tailored =
        apply(&pod("{}", "{}"), &[&policy("p", "images: [{from: docker.io/library/app, to: mirror.example.com}]")]);
    assert_eq!(skips(&tailored), [(SkipReason::BadValue, "containers[app].image")]);
}

#[test]
fn only_new_debug_containers_change() {
    let own =
        pod("ephemeralContainers: [{name: old, image: a}, {name: new, image: a, targetContainerName: app}]", "{}");
    let entry = "{name: default-ephemeral, tty: true, volumeMounts: [{name: absent, mountPath: /a}]}";
    let spec = format!(
        "{{images: [{{from: docker.io, to: b.io}}], template: {{spec: {{hostname: a, ephemeralContainers: [{entry}]}}}}}}"
    );
    let tailored = super::super::debug::tailor_debug_containers(
        &own,
        &HashSet::from(["old".to_owned()]),
        &[&policy("p", &spec)],
        in_shop(),
        &mut validity::Effort::new(merge::Detail::Brief),
    );
    let shaped = "{name: new, image: b.io/library/a, targetContainerName: app, tty: true}";
    assert_eq!(tailored.pod, pod(&format!("ephemeralContainers: [{{name: old, image: a}}, {shaped}]"), "{}"));
    assert!(tailored.warnings[0].contains("ephemeralContainers[new].volumeMounts[/a]"), "{:?}", tailored.warnings);
}

#[test]
fn primary_is_one_container_also_when_its_annotation_goes() {
    let own = yaml(
        "{metadata: {annotations: {kubectl.kubernetes.io/default-container: b}}, spec: {containers: [{name: a}, {name: b}]}}",
    );
    let policy = policy("p", "{remove: [annotations], template: {spec: {containers: [{name: primary, tty: true}]}}}");
    assert_eq!(apply(&own, &[&policy]).pod["spec"]["containers"], yaml("[{name: a, tty: true}, {name: b}]"));
}

#[test]
fn an_override_does_not_make_a_sidecar_of_a_pods_own_init_container() {
    let policy = policy("p", "override: {spec: {initContainers: [{name: setup, image: b, restartPolicy: Always}]}}");
    let tailored = apply(&pod("initContainers: [{name: setup, image: a}]", "{}"), &[&policy]);
    assert_eq!(skips(&tailored), [(SkipReason::OwnRestartPolicy, "initContainers[setup].restartPolicy")]);
}

#[test]
fn in_a_pod_template_an_overrides_default_beats_a_named_entry() {
    let policy = policy(
        "p",
        "{template: {spec: {containers: [{name: logs, workingDir: /a}]}}, override: {spec: {containers: [{name: default, workingDir: /b}]}}}",
    );
    let published = crate::fleet::owned::PublishedTemplate::new(&[&policy], shop()).published_in("shop");
    assert_eq!([0, 1].map(|index| &published["template"]["spec"]["containers"][index]["workingDir"]), ["/b"; 2]);
}

#[test]
fn a_crowd_of_policies_merges_as_a_few_do() {
    let giving = |number: usize| {
        let env = format!("[{{name: V{}, value: v{number}}}]", number % 20);
        policy(&format!("p{number}"), &format!("template: {{spec: {{containers: [{{name: default, env: {env}}}]}}}}"))
    };
    let (policies, own) = (Vec::from_iter((0..40).map(giving)), pod("{}", "env: [{name: V3, value: own}]"));
    let under = |count: usize| apply(&own, &Vec::from_iter(&policies[..count])).pod;
    assert_eq!(under(40), under(20));
}

#[test]
fn a_request_that_an_override_states_is_shown_although_the_server_would_derive_it() {
    let policy = policy("p", "override: {spec: {containers: [{name: default, resources: {requests: {cpu: 1}}}]}}");
    assert_eq!(
        app(&apply(&pod("{}", "resources: {limits: {cpu: 1}}"), &[&policy]))["resources"]["requests"],
        yaml("cpu: 1")
    );
}

#[test]
fn no_path_leads_into_what_the_server_gives_every_pod() {
    let token = format!("{{name: kube-api-access-a, mountPath: {}, readOnly: true}}", crate::pod::defaults::TOKEN_PATH);
    let own = pod("{}", &format!("volumeMounts: [{token}]"));
    assert_eq!(apply(&own, &[&policy("p", "remove: ['containers[default].volumeMounts[*].readOnly']")]).pod, own);
}

#[test]
fn a_pods_amounts_are_shown_once_they_no_longer_follow_from_its_containers() {
    let own = pod("resources: {requests: {cpu: 2}}", "resources: {limits: {hugepages-2Mi: 2Mi, cpu: 1}}");
    let tailored = apply(&own, &[&policy("p", "remove: ['containers[default].resources']")]);
    assert_eq!(
        Quantity::of(&tailored.pod["spec"]["resources"]["limits"]["hugepages-2Mi"]),
        Quantity::of(&json!("2Mi"))
    );
}
