use proptest::prelude::*;

use super::*;
use crate::inventory::SlimPod;
use crate::merge::{Outcome, Step};

const POD: &str = "{spec: {containers: [{name: app, image: 'quay.io/shop/app:1'}]}}";

fn under(of_cluster: &str, of_team: &str, pod: &str) -> Tailored {
    created(&policy_set([policy("platform", of_cluster), team_policy("ours", of_team)]), &yaml(pod))
}

#[test]
fn teams_override_of_what_the_platform_removes_is_skipped_with_a_warning() {
    let team = "override: {spec: {containers: [{name: default, command: [a], env: [{name: DEBUG_ALL}, {name: B}]}]}}";
    let pod = "{spec: {containers: [{name: app, image: a, args: [own]}]}}";
    let tailored = under("remove: ['containers[*].env[DEBUG*]', 'containers[default].command']", team, pod);
    assert_eq!(tailored.pod["spec"]["containers"], yaml("[{name: app, image: a, args: [own], env: [{name: B}]}]"));
    let warning = "shop/ours: skipped spec.containers[app].env[DEBUG_ALL]: the cluster policy platform removes it";
    assert!(tailored.warnings.iter().any(|it| it == warning), "{:?}", tailored.warnings);
}

#[test]
fn team_cannot_take_the_name_of_the_platforms_container_or_volume_nor_reach_it_on_a_second_call() {
    let audit = "{name: audit, image: 'audit:1', volumeMounts: [{name: trail, mountPath: /trail}]}";
    let platform = format!("template: {{spec: {{volumes: [{{name: trail, emptyDir: {{}}}}], containers: [{audit}]}}}}");
    let part = "{spec: {volumes: [{name: trail, configMap: {name: a}}], initContainers: [{name: audit, image: fake}], \
                containers: [{name: default, tty: true}, {name: primary, stdin: true}]}}";
    let team =
        format!("{{template: {part}, override: {part}, remove: ['volumes[*]', 'containers[audit].volumeMounts']}}");
    let policies = policy_set([policy("platform", &platform), team_policy("ours", &team)]);
    let once = created(&policies, &yaml(POD)).pod;
    assert_eq!(once["spec"]["containers"][1], yaml(audit));
    assert_eq!(once["spec"]["volumes"], yaml("[{name: trail, emptyDir: {}}]"));
    assert_eq!((&once["spec"]["containers"][0]["tty"], &once["spec"]["initContainers"]), (&json!(true), &Value::Null));
    assert_eq!(created(&policies, &once).pod, once);
}

#[test]
fn mounted_token_stays_or_goes_by_the_policy_that_wins() {
    let mount = "{name: kube-api-access-x7k2p, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}";
    let pod = format!(
        "{{spec: {{containers: [{{name: app, image: a, volumeMounts: [{mount}]}}], \
         volumes: [{{name: kube-api-access-x7k2p, projected: {{}}}}]}}}}"
    );
    for (of_cluster, of_team, has_token) in [
        (("override", false), ("override", true), false),
        (("override", true), ("override", false), true),
        (("override", false), ("template", true), false),
        (("template", false), ("override", true), true),
        (("template", false), ("template", true), true),
        (("template", true), ("template", false), false),
    ] {
        let [platform, team] = [of_cluster, of_team]
            .map(|(part, is_on)| format!("{part}: {{spec: {{automountServiceAccountToken: {is_on}}}}}"));
        let spec = &under(&platform, &team, &pod).pod["spec"];
        let shown = [&spec["volumes"], &spec["containers"][0]["volumeMounts"]].map(|list| !list.is_null());
        assert_eq!(spec["automountServiceAccountToken"], has_token, "{platform} and {team}");
        assert_eq!(shown, [has_token; 2], "{platform} and {team}");
    }
}

#[test]
fn team_cannot_move_the_platforms_primary() {
    let team = "template: {metadata: {annotations: {kubectl.kubernetes.io/default-container: s}}, \
                spec: {containers: [{name: s, image: s}]}}";
    let pod = "{spec: {containers: [{name: app, image: a, tty: true}]}}";
    for platform in
        ["remove: ['containers[primary].tty']", "override: {spec: {containers: [{name: primary, tty: false}]}}"]
    {
        assert_ne!(under(platform, team, pod).pod["spec"]["containers"][0]["tty"], true, "{platform}");
    }
}

#[test]
fn team_cannot_remove_a_volume_that_the_platforms_container_mounts() {
    let audit = "{name: audit, image: 'audit:1', volumeMounts: [{name: logs, mountPath: /logs}]}";
    let pod = "{spec: {containers: [{name: app, image: a}], volumes: [{name: logs, emptyDir: {}}]}}";
    let tailored = under(&format!("template: {{spec: {{containers: [{audit}]}}}}"), "remove: ['volumes[logs]']", pod);
    assert_eq!(tailored.pod["spec"]["containers"][1], yaml(audit));
    assert!(tailored.warnings[0].contains("the cluster policy platform relies on it"), "{:?}", tailored.warnings);
}

#[test]
fn pods_own_container_is_the_teams_although_the_platform_names_it() {
    let tailored = under(
        "override: {spec: {containers: [{name: app, image: 'forced:1'}]}}",
        "template: {spec: {containers: [{name: default, tty: true}]}}",
        POD,
    );
    assert_eq!(tailored.pod["spec"]["containers"], yaml("[{name: app, image: 'forced:1', tty: true}]"));
}

#[test]
fn on_a_second_call_the_record_tells_the_platforms_container_from_the_pods_own() {
    let platform =
        "template: {spec: {containers: [{name: app, image: a, tty: true}, {name: audit, image: a, tty: true}]}}";
    let policies = policy_set([policy("platform", platform), team_policy("ours", "remove: ['containers[*].tty']")]);
    let mut pod = created(&policies, &yaml(POD)).pod;
    pod["spec"]["containers"][1]["image"] = json!("pinned-by-another-webhook");
    let expected =
        "[{name: app, image: 'quay.io/shop/app:1'}, {name: audit, image: pinned-by-another-webhook, tty: true}]";
    assert_eq!(created(&policies, &pod).pod["spec"]["containers"], yaml(expected));
}

#[test]
fn team_removes_nothing_from_what_an_override_turns_into_the_platforms() {
    let defaults = "{name: default, tty: true, volumeMounts: [{name: data, mountPath: /data}]}";
    let given = "containers: [{name: app, image: 'app:2'}], volumes: [{name: data, emptyDir: {}}]";
    let removals = "remove: ['containers[default].tty', 'volumes[data]']";
    let own =
        yaml("{spec: {containers: [{name: app, image: 'app:1'}], volumes: [{name: data, configMap: {name: a}}]}}");
    let base = policy("base", &format!("template: {{spec: {{containers: [{defaults}]}}}}"));
    for (platform, team) in [("override", "template"), ("template", "override")] {
        let platform = policy("platform", &format!("{platform}: {{spec: {{{given}}}}}"));
        let team = team_policy("ours", &format!("{{{removals}, {team}: {{spec: {{{given}}}}}}}"));
        let policies = policy_set([base.clone(), platform, team]);
        let matching = policies.matching(shop(), &Candidate::new_pod(&own));
        let once = apply(&own, &matching);
        let app = &once.pod["spec"]["containers"][0];
        assert_eq!((&app["image"], &app["tty"]), (&json!("app:2"), &json!(true)));
        let warning = "shop/ours: skipped spec.containers[app].tty: the cluster policy platform also gives it";
        assert!(once.warnings.iter().any(|it| it.starts_with(warning)), "{:?}", once.warnings);
        assert_eq!(apply(&once.pod, &matching).pod, once.pod);
    }
}

#[test]
fn container_that_an_override_turns_into_the_platforms_gets_its_defaults_in_the_first_run() {
    let platform = "{template: {spec: {containers: [{name: default, resources: {limits: {cpu: 250m}}}]}}, override: \
                    {spec: {containers: [{name: helper, image: b}, {name: primary, resources: {limits: {cpu: 1}}}]}}}";
    let pod = "{spec: {containers: [{name: app, image: a}, {name: helper, image: a}]}}";
    let tailored = under(platform, "template: {spec: {resources: {requests: {cpu: 200m}}}}", pod);
    assert_eq!(
        tailored.pod["spec"]["containers"][1],
        yaml("{name: helper, image: b, resources: {limits: {cpu: 250m}}}")
    );
}

#[test]
fn platforms_images_rewrite_a_teams_result_and_ignore_its_destinations() {
    let image = |of_cluster: &str, of_team: &str| {
        under(&format!("images: [{of_cluster}]"), &format!("images: [{of_team}]"), POD).pod["spec"]["containers"][0]["image"].take()
    };
    assert_eq!(image("{from: ghcr.io, to: p.example}", "{from: quay.io, to: ghcr.io}"), "p.example/shop/app:1");
    assert_eq!(image("{from: quay.io, to: p.example}", "{from: ghcr.io, to: quay.io}"), "p.example/shop/app:1");
    assert_eq!(image("{from: ghcr.io, to: quay.io}", "{from: quay.io, to: t.example}"), "quay.io/shop/app:1");
}

#[test]
fn teams_images_leave_what_the_platform_overrides() {
    let pod = "{spec: {containers: [{name: app, image: 'quay.io/shop/app:1'}], \
               initContainers: [{name: setup, image: quay.io/setup}], volumes: [{name: v, image: {reference: quay.io/v}}]}}";
    let team = || team_policy("ours", "images: [{from: quay.io, to: t.example}]");
    for (part, pointer, forced) in [
        ("containers: [{name: app, image: IMAGE}]", "/spec/containers/0/image", "quay.io/approved:2"),
        ("containers: [{name: app, image: IMAGE}]", "/spec/containers/0/image", "quay.io/shop/app:1"),
        ("volumes: [{name: v, image: {reference: IMAGE}}]", "/spec/volumes/0/image/reference", "quay.io/approved:2"),
    ] {
        let platform = format!("override: {{spec: {{{}}}}}", part.replace("IMAGE", &format!("'{forced}'")));
        let policies = policy_set([policy("platform", &platform), team()]);
        let once = created(&policies, &yaml(pod)).pod;
        assert_eq!(once.pointer(pointer), Some(&json!(forced)), "{platform}");
        assert_eq!(once["spec"]["initContainers"][0]["image"], "t.example/setup");
        assert_eq!(created(&policies, &once).pod["spec"], once["spec"], "{platform}");
    }
}

#[test]
fn teams_part_gives_way_to_the_platforms_override_and_to_its_container() {
    let secured =
        |fields: &str| format!("{{spec: {{containers: [{{name: default, securityContext: {{{fields}}}}}]}}}}");
    let (platform, team) = (secured("allowPrivilegeEscalation: false"), secured("privileged: true"));
    let pod = under(&format!("override: {platform}"), &format!("{{priority: 9, override: {team}}}"), POD).pod;
    assert_eq!(pod["spec"]["containers"][0]["securityContext"], json!({"allowPrivilegeEscalation": false}));

    let servers = |list: &str| format!("{{spec: {{dnsConfig: {{nameservers: [{list}]}}}}}}");
    let (platform, team) = (servers("10.0.0.9"), servers("10.0.0.1, 10.0.0.2, 10.0.0.3"));
    let pod = under(&format!("override: {platform}"), &format!("template: {team}"), POD).pod;
    assert_eq!(pod["spec"]["dnsConfig"]["nameservers"], json!(["10.0.0.1", "10.0.0.2", "10.0.0.9"]));

    let on_port = |name: &str| {
        format!("{{spec: {{containers: [{{name: {name}, image: a, ports: [{{containerPort: 1, hostPort: 1}}]}}]}}}}")
    };
    let pod = under(&format!("template: {}", on_port("audit")), &format!("override: {}", on_port("ours")), POD).pod;
    let with_a_port = crate::pod::items(&pod["spec"]["containers"]).iter().filter(|it| it["ports"][0]["hostPort"] == 1);
    assert_eq!(Vec::from_iter(with_a_port.map(crate::pod::name_of)), ["audit"]);
}

#[test]
fn teams_label_steers_no_cluster_policy_on_a_second_call_or_in_the_counts() {
    let policies = policy_set([
        policy("trusted", "selector: {matchLabels: {trusted: 'true'}}"),
        policy("plain", "selector: {matchExpressions: [{key: trusted, operator: DoesNotExist}]}"),
        team_policy("ours", "template: {metadata: {labels: {trusted: 'true'}}}"),
    ]);
    let pod = created(&policies, &yaml(POD)).pod;
    let again = policies.matching(shop(), &Candidate::new_pod(&pod));
    assert_eq!(Vec::from_iter(again.iter().map(|policy| policy.name())), ["shop/ours", "plain"]);
    assert!(policies.outdated(shop(), &SlimPod::of_manifest(&pod)).is_empty());
    let mismatches = policies.mismatches(shop(), &Candidate::existing_pod(&pod));
    assert_eq!(Vec::from_iter(mismatches.into_iter().filter_map(|(_, why)| why)), [Mismatch::TeamLabels]);
}

#[test]
fn other_namespaces_know_nothing_of_a_teams_policy() {
    let of = |team| try_team_policy(team, "ours", yaml("match: [{spec: {hostname: a}}]")).unwrap();
    let policies = policy_set([of("lab"), of("shop"), of("shop-2"), policy("platform", "{}")]);
    assert_eq!(Vec::from_iter(policies.known_in("shop").map(AcceptedPolicy::name)), ["shop/ours", "platform"]);
    assert!(policies.content_rules_met(yaml("spec: {hostname: a}"), "other", &|_| None).is_empty());
}

fn any_policy() -> impl Strategy<Value = Value> {
    let fields = generate::fields("shop");
    prop_oneof![generate::policy(&fields), generate::forcing_policy(&fields)]
}

proptest! {
    #![proptest_config(crate::test_support::seeded(256))]

    #[test]
    fn team_touches_nothing_that_the_platform_adds_and_a_second_call_changes_nothing(
        pod in generate::pod(&generate::fields("shop")),
        of_cluster in any_policy(),
        of_team in any_policy(),
    ) {
        let context = format!("pod: {pod}\ncluster: {of_cluster}\nteam: {of_team}");
        let policies = policy_set(try_policy("platform", of_cluster).into_iter().chain(try_team_policy("shop", "ours", of_team)));
        let Tailored { pod: once, notes, .. } = created(&policies, &pod);
        let (of_team, of_cluster): (Vec<_>, Vec<_>) = notes.iter().filter(|it| it.is_change()).partition(|it| it.source.contains('/'));
        let is_added = |note: &&&merge::Note| {
            let (list, rest) = note.path.split_once('[').unwrap_or_default();
            let is_new = crate::pod::items(&pod["spec"][list.trim_start_matches("spec.")]).iter().all(|own| format!("{}]", crate::pod::name_of(own)) != rest);
            ["spec.containers", "spec.initContainers", "spec.volumes"].contains(&list) && rest.find(']') == Some(rest.len() - 1) && is_new && note.outcome == Outcome::Set
        };
        for added in of_cluster.iter().filter(is_added) {
            prop_assert!(!of_team.iter().any(|note| note.path.is_within(&added.path)), "{}\n{context}", added.path);
        }
        for removed in of_cluster.iter().filter(|note| note.step == Step::Remove) {
            let is_set = |note: &&merge::Note| note.step == Step::Override && note.outcome == Outcome::Set && note.path == removed.path;
            prop_assert!(!of_team.iter().any(is_set), "{}\n{context}", removed.path);
        }
        let changes = json_patch::diff(&once, &created(&policies, &once).pod);
        prop_assert!(changes.is_empty(), "{changes}\n{context}");
        let matching = policies.matching(shop(), &Candidate::new_pod(&pod));
        let unrecorded = apply(&pod, &matching).pod;
        let changes = json_patch::diff(&unrecorded, &apply(&unrecorded, &matching).pod);
        prop_assert!(changes.is_empty(), "without a record: {changes}\n{context}");
    }
}
