use super::*;
use crate::merge::Note;
use crate::pod::{items, name_of};

fn pod(spec: &str) -> Value {
    let mut pod = json!({"spec": {"containers": [{"name": "app", "image": "app:1"}]}});
    json_patch::merge(&mut pod["spec"], &yaml(spec));
    pod
}

fn with_template(name: &str, spec: &str) -> AcceptedPolicy {
    policy(name, &format!("template: {{spec: {spec}}}"))
}

fn spec_under(template: &str, own: &str) -> Value {
    apply(&pod(own), &[&with_template("policy", template)]).pod["spec"].take()
}

#[test]
fn each_clash_is_skipped_whichever_side_brings_which_half() {
    for clash in clashes::all() {
        let policy = try_policy("policy", json!({"template": clash.template})).unwrap();
        let tailored = apply(&clash.pod, &[&policy]);
        let reasons: Vec<_> = tailored.notes.iter().filter_map(Note::skip).map(|skip| skip.reason).collect();
        assert!(
            !reasons.is_empty() && reasons.iter().all(|it| clash.row["reason"] == it.to_string()),
            "{}: {reasons:?}",
            clash.row
        );
        assert_eq!(tailored.warnings.len(), reasons.len());
        assert_eq!(generate::lost(&clash.pod, &tailored.pod), Vec::<String>::new());
        // The webhook parses fewer fields and runs fewer rules, and must find the same.
        assert_eq!(created(&policy_set([policy]), &clash.pod).warnings, tailored.warnings, "{}", clash.row);
    }
}

#[test]
fn container_with_only_a_name_and_an_image_is_checked_against_the_pods_security_settings() {
    let own = "{name: app, image: 'app:1', securityContext: {windowsOptions: {hostProcess: true}}}";
    let pod = pod(&format!("{{hostNetwork: true, containers: [{own}]}}"));
    let policies = policy_set([with_template("logs", "{containers: [{name: logs, image: logs}]}")]);
    let tailored = created(&policies, &pod);
    assert_eq!(tailored.pod["spec"], pod["spec"]);
    assert!(tailored.warnings.concat().contains("must all be host processes"), "{:?}", tailored.warnings);
}

#[test]
fn container_that_would_inherit_user_zero_and_non_root_is_not_added() {
    let pod = pod("{securityContext: {runAsNonRoot: true, runAsUser: 0},
                    containers: [{name: app, image: 'app:1', securityContext: {runAsUser: 1000}}]}");
    let under = |container: &str| {
        created(&policy_set([with_template("logs", &format!("{{containers: [{container}]}}"))]), &pod)
    };
    let bare = under("{name: logs, image: logs}");
    assert_eq!(bare.pod["spec"], pod["spec"]);
    assert!(bare.warnings.concat().contains("cannot start as user 0"), "{:?}", bare.warnings);
    let with_a_user = under("{name: logs, image: logs, securityContext: {runAsUser: 1}}");
    assert_eq!(items(&with_a_user.pod["spec"]["containers"]).len(), 2);
}

#[test]
fn mount_is_the_same_in_every_spelling_of_its_path() {
    for path in ["/data/", "//data", "data", "/data/.", "/tmp/../data"] {
        let own = pod(&format!(
            "{{volumes: [{{name: own, emptyDir: {{}}}}],
               containers: [{{name: app, image: app, volumeMounts: [{{name: own, mountPath: {path}}}]}}]}}"
        ));
        let template = "{containers: [{name: app, volumeMounts: [{name: own, mountPath: /data, subPath: other}]}]}";
        assert_eq!(apply(&own, &[&with_template("default", template)]).pod, own, "{path}");
        for key in ["/data", "/data/.", path] {
            let removal = policy("none", &format!("remove: ['containers[app].volumeMounts[{key}]']"));
            assert!(apply(&own, &[&removal]).pod["spec"]["containers"][0]["volumeMounts"].is_null(), "{path} {key}");
        }
    }
}

#[test]
fn override_of_a_place_that_is_mounted_twice_repeats_no_path() {
    let mount = |path: &str| json!({"name": "own", "mountPath": path});
    let forced =
        "override: {spec: {containers: [{name: app, volumeMounts: [{name: own, mountPath: /data, readOnly: true}]}]}}";
    for (paths, replaced) in
        [(["/data", "data"], "data"), (["/data", "/data/"], "/data/"), (["//data", "data"], "/data")]
    {
        let mut own = pod("{volumes: [{name: own, emptyDir: {}}]}");
        own["spec"]["containers"][0]["volumeMounts"] = json!(paths.map(mount));
        let expected = json!([mount(paths[0]), {"name": "own", "mountPath": replaced, "readOnly": true}]);
        assert_eq!(apply(&own, &[&policy("forced", forced)]).pod["spec"]["containers"][0]["volumeMounts"], expected);
    }
}

#[test]
fn between_policies_the_losers_half_goes() {
    let shared = with_template("shared", "{shareProcessNamespace: true, hostname: a}");
    let host = with_template("host", "{hostPID: true, subdomain: b}");
    let both = |strong, weak| apply(&pod("{}"), &[strong, weak]).pod;
    assert_eq!(both(&shared, &host), pod("{shareProcessNamespace: true, hostname: a, subdomain: b}"));
    assert_eq!(both(&host, &shared), pod("{hostPID: true, hostname: a, subdomain: b}"));
}

#[test]
fn a_part_is_not_skipped_for_one_that_is_skipped_too() {
    let strong = with_template("strong", "{containers: [{name: app, resources: {limits: {cpu: 3}}}]}");
    let fetch = "{name: fetch, image: a, resources: {limits: {cpu: 3}}}";
    let weak = with_template("weak", &format!("{{resources: {{limits: {{cpu: 1}}}}, initContainers: [{fetch}]}}"));
    let tailored = apply(&pod("{}"), &[&strong, &weak]);
    assert_eq!(tailored.pod["spec"]["initContainers"][0], yaml(fetch));
    let skipped = Vec::from_iter(tailored.notes.iter().filter(|note| note.skip().is_some()).map(|note| &*note.path));
    assert_eq!(skipped, ["spec.resources.limits[cpu]"]);
}

#[test]
fn a_policy_may_mount_a_volume_that_another_brings() {
    let mount = with_template("mount", "{containers: [{name: default, volumeMounts: [{name: v, mountPath: /v}]}]}");
    let tailored = apply(&pod("{}"), &[&mount, &with_template("volume", "{volumes: [{name: v, emptyDir: {}}]}")]);
    assert_eq!(tailored.pod["spec"]["containers"][0]["volumeMounts"][0]["name"], "v");
    assert_eq!(tailored.warnings, Vec::<String>::new());
}

#[test]
fn a_fault_of_the_pods_own_is_left_for_the_api_server() {
    let own = pod("{hostPID: true, shareProcessNamespace: true}");
    let tailored = apply(&own, &[&with_template("policy", "{hostname: a}")]);
    assert_eq!(tailored.pod, pod("{hostPID: true, shareProcessNamespace: true, hostname: a}"));
}

#[test]
fn server_defaults_count_as_unset_and_stay_where_no_policy_differs() {
    let own = "{dnsPolicy: ClusterFirst, enableServiceLinks: true, terminationGracePeriodSeconds: 31}";
    let spec = spec_under("{dnsPolicy: Default, terminationGracePeriodSeconds: 5}", own);
    assert_eq!(spec, pod("{dnsPolicy: Default, enableServiceLinks: true, terminationGracePeriodSeconds: 31}")["spec"]);
}

#[test]
fn a_new_priority_class_takes_the_old_ones_priority_away_but_only_once() {
    let policy = with_template("policy", "{priorityClassName: batch}");
    let facts = NamespaceFacts { default_priority_class: Some("normal"), ..NamespaceFacts::default() };
    let admitted = pod("{priorityClassName: normal, priority: 5, preemptionPolicy: Never}");
    assert_eq!(tailor(&admitted, &[&policy], facts).pod, pod("{priorityClassName: batch}"));
    let reinvoked = pod("{priorityClassName: batch, priority: 1, preemptionPolicy: Never}");
    assert_eq!(tailor(&reinvoked, &[&policy], facts).pod, reinvoked);
}

#[test]
fn a_limit_alone_is_also_the_request() {
    let template = "{containers: [{name: default, resources: {requests: {cpu: 100m, memory: 1Mi}}}]}";
    let spec = spec_under(template, "{containers: [{name: app, resources: {limits: {cpu: 2}}}]}");
    assert_eq!(spec["containers"][0]["resources"], yaml("{limits: {cpu: 2}, requests: {memory: 1Mi}}"));
}

#[test]
fn a_preview_shows_the_pods_request_when_the_server_would_derive_another_from_it() {
    let own = "{resources: {limits: {cpu: 1, memory: 1Gi}}}";
    let spec = spec_under("{containers: [{name: default, resources: {requests: {memory: 1Mi}}}]}", own);
    assert_eq!(spec["resources"]["requests"], json!({"memory": "1Gi"}));
}

#[test]
fn a_pod_with_resources_has_no_room_for_more_huge_pages_than_its_containers_ask() {
    let limits = "resources: {limits: {cpu: 1, hugepages-2Mi: 2Mi}}";
    let own = format!("{{resources: {{limits: {{cpu: 4}}}}, containers: [{{name: app, {limits}}}]}}");
    let spec = spec_under(
        "{containers: [{name: logs, image: a, resources: {limits: {memory: 1Mi, hugepages-2Mi: 2Mi}}}]}",
        &own,
    );
    assert_eq!(spec["containers"][1]["resources"], yaml("limits: {memory: 1Mi}"));
    assert_eq!(spec["resources"], yaml("limits: {cpu: 4}"));
}

#[test]
fn a_pods_request_for_huge_pages_follows_from_its_limit_and_is_not_written_out() {
    let own = "{resources: {limits: {cpu: 4, hugepages-2Mi: 4Mi}}, \
               containers: [{name: app, resources: {limits: {cpu: 1, hugepages-2Mi: 2Mi}}}]}";
    assert_eq!(spec_under("{hostname: a}", own)["resources"], yaml("limits: {cpu: 4, hugepages-2Mi: 4Mi}"));
}

#[test]
fn an_added_containers_server_default_also_stands_on_reinvocation() {
    let strong = with_template("strong", "{containers: [{name: default, imagePullPolicy: Never}]}");
    let weak = with_template("weak", "{containers: [{name: logs, image: logs, imagePullPolicy: Always}]}");
    let once = apply(&pod("{}"), &[&strong, &weak]).pod;
    assert_eq!(once["spec"]["containers"][1]["imagePullPolicy"], "Always");
    assert_eq!(apply(&once, &[&strong, &weak]).pod, once);
}

#[test]
fn a_sidecar_that_a_later_webhook_puts_first_is_not_the_primary() {
    let policy = with_template(
        "gpu",
        "{containers: [{name: primary, tty: true}], initContainers: [{name: primary-init, tty: true}]}",
    );
    let mut first = apply_and_record(&pod("{}"), &[&policy]);
    first["spec"]["containers"].as_array_mut().unwrap().insert(0, json!({"name": "proxy"}));
    first["spec"]["initContainers"] = json!([{"name": "proxy-init"}]);
    assert_eq!(apply(&first, &[&policy]).pod, first);
}

#[test]
fn turning_the_token_off_removes_only_the_api_servers() {
    let mount = |name: &str, path: &str| json!({"name": format!("kube-api-access-{name}"), "mountPath": path});
    let volume = |name: &str| json!({"name": format!("kube-api-access-{name}"), "projected": {}});
    let mounts = [mount("vault", "/vault"), mount("x7k2p", "/var/run/secrets/kubernetes.io/serviceaccount")];
    let own =
        json!({"containers": [{"name": "app", "volumeMounts": mounts}], "volumes": [volume("vault"), volume("x7k2p")]});
    let spec = spec_under("{automountServiceAccountToken: false}", &own.to_string());
    assert_eq!(
        (&spec["volumes"], &spec["containers"][0]["volumeMounts"]),
        (&json!([volume("vault")]), &json!([mounts[0]]))
    );
}

#[test]
fn a_sysctl_is_the_same_in_both_spellings() {
    let own = "{securityContext: {sysctls: [{name: net/ipv4/conf/eth0.1/rp_filter, value: '1'}]}}";
    let template = "{securityContext: {sysctls: [{name: net.ipv4.conf.eth0/1.rp_filter, value: '2'}]}}";
    assert_eq!(spec_under(template, own), pod(own)["spec"]);
}

#[test]
fn a_reserved_entry_that_has_no_effect_leaves_a_note() {
    let policy = with_template(
        "policy",
        "{containers: [{name: default, image: other}], initContainers: [{name: primary-init, tty: true}]}",
    );
    let notes = apply(&pod("{}"), &[&policy]).notes;
    let lines = Vec::from_iter(notes.iter().map(|note| format!("{} {:?}", note.path, note.outcome)));
    let lost = r#"spec.containers[app].image Lost { to: PodPath("spec.containers[app].image") }"#;
    assert_eq!(lines, ["spec.initContainers[primary-init] Unused", lost]);
}

#[test]
fn a_daemon_sets_pod_gets_no_node_selection() {
    let policy = with_template("policy", "{nodeSelector: {pool: a}, tolerations: [{key: pool, operator: Exists}]}");
    let mut own = pod("{}");
    own["metadata"] = yaml("{ownerReferences: [{kind: DaemonSet, controller: true}]}");
    assert_eq!(apply(&own, &[&policy]).pod["spec"], pod("{tolerations: [{key: pool, operator: Exists}]}")["spec"]);
}

#[test]
fn a_plain_sidecar_on_a_pod_that_completes_is_kept_with_a_warning() {
    let policy = with_template("logs", "{containers: [{name: logs, image: logs}]}");
    let tailored = apply(&pod("{restartPolicy: Never}"), &[&policy]);
    assert_eq!(Vec::from_iter(items(&tailored.pod["spec"]["containers"]).iter().map(name_of)), ["app", "logs"]);
    assert!(tailored.warnings.concat().contains("runs to completion"), "{:?}", tailored.warnings);
    assert_eq!(apply(&pod("{}"), &[&policy]).warnings, Vec::<String>::new());
}

#[test]
fn annotations_leave_room_for_the_record() {
    let annotations = |key: &str, kib: usize| json!({"metadata": {"annotations": {key: "x".repeat(kib * 1024)}}});
    let policy = try_policy("large", json!({"template": annotations("policy", 100)})).unwrap();
    let tailored = apply_and_record(&annotations("own", 154), &[&policy]);
    let kept = Vec::from_iter(crate::pod::entries(&tailored["metadata"]["annotations"]).map(|(key, _)| key.as_str()));
    assert_eq!(kept, ["own", "podtailor.dev/applied"]);
}

/// Running pods and the API server's match conditions both read it.
#[test]
fn the_record_stays_as_released() {
    let (fetch, plain) = (with_template("fetch", "{initContainers: [{name: fetch, image: a}]}"), policy("plain", "{}"));
    let tailored = apply_and_record(&pod("{}"), &[&fetch, &plain]);
    let expected = format!(
        "fetch={},plain={};added=containers/fetch:fetch;init=fetch;containers=app",
        fetch.revision(),
        plain.revision()
    );
    assert_eq!(tailored["metadata"]["annotations"]["podtailor.dev/applied"], expected);
    assert!(AppliedPolicies::of(&tailored).is_current(&fetch));
    assert!(!AppliedPolicies::of(&tailored).is_current(&policy("fetch", "{}")));
    assert_eq!(AppliedPolicies::new(";init=a=b;,=").policies().count(), 0);

    let untouched = apply_and_record(&pod("{}"), &[&plain]);
    assert_eq!(
        untouched["metadata"]["annotations"]["podtailor.dev/applied"],
        format!("plain={};init=;containers=app", plain.revision())
    );
}

#[test]
fn a_copy_with_another_revision_is_never_current() {
    let version = |sidecar: &str| {
        with_template("logs", &format!("{{containers: [{{name: {sidecar}, image: a}}, {{name: primary, tty: true}}]}}"))
    };
    let (old, new, other) = (version("old"), version("new"), policy("other", "{}"));
    let admit = apply_and_record;
    let mut restored = admit(&admit(&pod("{}"), &[&old, &other]), &[&new, &other]);
    let expected = format!(
        "logs={}+copy,other={};added=containers/new:logs,containers/old:logs;init=;containers=app,old,new",
        new.revision(),
        other.revision()
    );
    assert_eq!(restored["metadata"]["annotations"]["podtailor.dev/applied"], expected);

    restored["spec"]["containers"].as_array_mut().unwrap().insert(0, json!({"name": "proxy"}));
    let reinvoked = admit(&restored, &[&new]);
    assert_eq!(reinvoked["spec"], restored["spec"]);
    let record = AppliedPolicies::of(&reinvoked);
    assert!(record.was_given(&new) && !record.is_current(&new) && !record.was_given(&old));
    assert!(!AppliedPolicies::of(&admit(&reinvoked, &[&old])).is_current(&old));
}

#[test]
fn primary_leaves_an_excluded_container_only_for_one_that_has_it_all() {
    let entry = "{name: primary, workingDir: /work, imagePullPolicy: Always, env: [{name: A, value: a}]}";
    for (excluded, later, is_first) in [
        ("proxy", "workingDir: /work, imagePullPolicy: Always, env: [{name: B}, {name: A, value: a}]", false),
        ("proxy", "workingDir: /own, env: [{name: A, value: a}]", false),
        ("proxy", "workingDir: /work", true),
        ("proxy", "workingDir: /own, env: [{name: A, value: own}]", true),
        ("other", "workingDir: /work, env: [{name: A, value: a}]", true),
    ] {
        let policy = policy(
            "main",
            &format!("{{excludeContainers: [{excluded}], template: {{spec: {{containers: [{entry}]}}}}}}"),
        );
        let own = pod(&format!("{{containers: [{{name: proxy, image: a}}, {{name: app, image: a, {later}}}]}}"));
        assert_eq!(apply(&own, &[&policy]).pod["spec"]["containers"][0]["workingDir"] == "/work", is_first, "{later}");
    }
}
