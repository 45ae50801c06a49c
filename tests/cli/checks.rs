//! `test`, `lint`, the report on a policy, and `diff` as a pull request's check.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::shell::{self, Outcome};

/// Runs a command line in a folder with these files.
fn run_in(files: &[(&str, &str)], line: &str) -> Outcome {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    shell::run(&format!("cd {} && {line}", folder.path().display()))
}

fn policy(name: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: podtailor.dev/v1alpha1, kind: PodDefaults, metadata: {{name: {name}}}, spec: {{{spec}}}}}\n"
    )
}

fn pool(name: &str, scope: &str, value: &str) -> String {
    policy(name, &format!("{scope}, template: {{spec: {{nodeSelector: {{pool: {value}}}}}}}"))
}

fn deployment(name: &str, spec: &str) -> String {
    let template = format!("{{spec: {{containers: [{{name: app, image: app}}], {spec}}}}}");
    format!(
        "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}, namespace: shop}}, spec: {{template: {template}}}}}\n"
    )
}

fn test_of(cases: &str) -> String {
    format!(
        "apiVersion: podtailor.dev/v1alpha1\nkind: Test\nmetadata: {{name: t}}\nfiles: [shop.yaml]\ncases:\n{cases}\n"
    )
}

fn run_cases(cases: &str, flags: &str) -> Outcome {
    let shop = pool("pool", "namespaces: [shop]", "blue") + &deployment("cart", "");
    run_in(
        &[("t/shop.yaml", &shop), ("t/cases.yaml", &test_of(cases)), ("chart.yaml", "{{ podtailor.dev: [")],
        &format!("podtailor test {flags}"),
    )
}

#[test]
fn every_recipe_has_a_test_that_passes_and_fails_once_the_policy_is_emptied() {
    let samples = Path::new(shell::ROOT).join("config/samples");
    for file in std::fs::read_dir(samples.join("policies")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        let [recipe, test, cluster] =
            [format!("policies/{name}"), format!("tests/{name}"), "tests/cluster.yaml".to_owned()];
        let text = |path: &str| shell::read(&format!("config/samples/{path}"));
        let mut emptied = podtailor::manifest::parse(&name, text(&recipe)).objects.remove(0).value;
        let effects = ["template", "override", "remove", "images", "variables", "copies"];
        emptied["spec"].as_object_mut().unwrap().retain(|field, _| !effects.contains(&field.as_str()));
        for (policy, expected) in [(text(&recipe), 0), (emptied.to_string(), 1)] {
            let outcome =
                run_in(&[(&recipe, &policy), (&test, &text(&test)), (&cluster, &text(&cluster))], "podtailor test");
            assert_eq!(outcome.code, Some(expected), "{name}: {outcome}");
        }
    }
}

#[test]
fn recipes_have_no_warning_also_together() {
    let outcome = shell::run("podtailor lint -f config/samples/policies");
    assert!(outcome.code == Some(0) && outcome.stdout.starts_with("0 warnings"), "{outcome}");
}

#[test]
fn failure_has_its_line_and_both_values() {
    let outcome = run_cases(
        "- name: a\n  object: shop/deploy/cart\n  has:\n    spec:\n      containers: [{name: app, env: [{name: A}]}]",
        "",
    );
    let expected = "cases.yaml:10: Test/t: cases[0].has.spec.containers[0].env[0].name: expected \"A\", found nothing\n0 passed, 1 failed\n";
    assert!(outcome.code == Some(1) && outcome.stdout.ends_with(expected), "{outcome}");
}

#[test]
fn mistakes_of_a_test_are_reported_together_with_their_lines() {
    let cases = [
        ("- {name: a, object: deploy/cart, lacks: []}", "it expects nothing"),
        ("- {name: a, object: deploy/carts, unchanged: true}", "did you mean \"cart\""),
        ("- {name: a, unchanged: true}", "either object or pod"),
        ("- {name: a, pod: {spec: {containers: [{name: a, imgae: a}]}}, unchanged: true}", "did you mean \"image\""),
        ("- {name: a, object: deploy/cart, has: {spek: {}}}", "did you mean \"spec\""),
        ("- {name: a, object: deploy/cart, skips: [Undefind]}", "use one of"),
        ("- {name: a, object: deploy/cart, has: {}}", "the fragment is empty"),
    ];
    let outcome = run_cases(&cases.map(|(case, _)| case).join("\n"), "");
    for (line, (_, words)) in (6..).zip(cases) {
        let is_reported =
            outcome.stderr.lines().any(|it| it.contains(&format!("cases.yaml:{line}:")) && it.contains(words));
        assert!(is_reported && outcome.code == Some(2) && outcome.stdout.is_empty(), "{words}: {outcome}");
    }
}

#[test]
fn misspelt_test_is_not_passed_over() {
    let sound = test_of("- {name: a, object: deploy/cart, unchanged: true}");
    for (wrong, words) in [
        (sound.replace("kind: Test", "kind: Tset"), "did you mean \"Test\""),
        (sound.replace(".dev", ".io"), "a Test has"),
        (sound.clone() + "[", "other.yaml:"),
        (sound.replace("kind: Test", "Kind: Test"), "other.yaml:"),
        (sound.clone() + "apiVersion: v1\nkind: Service\n", "put --- between"),
    ] {
        run_in(
            &[
                ("shop.yaml", &(pool("a", "namespaces: [lab]", "x") + &deployment("cart", ""))),
                ("sound.yaml", &sound),
                ("other.yaml", &wrong),
            ],
            "podtailor test",
        )
        .assert_refused(words);
    }
}

#[test]
fn junit_is_read_by_an_xml_parser() {
    let outcome = run_cases(
        "- {name: \"<a> & \\\"b\\\" \\x01]]>\", object: deploy/cart, unchanged: true}\n- {name: b, object: deploy/cart, policies: [pool]}",
        "-o junit",
    );
    let document = roxmltree::Document::parse(&outcome.stdout).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    let cases = Vec::from_iter(
        cases.map(|case| (case.attribute("name").unwrap(), case.children().any(|it| it.has_tag_name("failure")))),
    );
    assert_eq!(cases, [("<a> & \"b\" ]]>", true), ("b", false)]);
    assert_eq!((outcome.code, document.root_element().attribute("failures")), (Some(1), Some("1")));
}

#[test]
fn lint_tells_errors_from_slips_and_leaves_the_rest_alone() {
    let of = |template: &str| policy("p", &format!("namespaces: [shop], template: {template}"));
    let cases = [
        (of("{spec: {nodeSelector: {pool: $(POOL)}}}"), 2, "$(POOL) is not declared"),
        (of("{metadata: {labels: {team: $(TEAM)}}}"), 2, "$(TEAM) is not declared"),
        (
            of("{spec: {containers: [{name: default, ports: [{containerPort: 1, protocol: tcp}]}]}}"),
            2,
            "did you mean \"TCP\"",
        ),
        (of("{spec: {initContainers: [{name: default-int, tty: true}]}}"), 1, "did you mean \"default-init\""),
        (
            of("{spec: {containers: [{name: default, env: [{name: OPTIONS, value: '$(OPTOINS) -a'}]}]}}"),
            1,
            "did you mean $(OPTIONS)",
        ),
        (of("{metadata: {annotations: {owner: $(TEAM)}}}"), 1, "gets it as text"),
        (of("{spec: {containers: [{name: default, image: a}]}}"), 1, "ignored"),
        (of("{spec: {initContainers: [{name: vault-init, tty: true}]}}"), 0, "0 warnings in 1 policy"),
        (
            pool("a", "namespaces: [a, b]", "x") + &pool("b", "namespaces: [b, c]", "z"),
            1,
            "PodDefaults/b: spec.template.spec.nodeSelector[pool]: a has",
        ),
        (
            pool("a", "namespaces: [a], selector: {matchLabels: {t: a}}", "x")
                + &pool("b", "namespaces: [a], selector: {matchLabels: {t: b}}", "z"),
            0,
            "0 warnings",
        ),
        (deployment("cart", ""), 2, "nothing to check"),
(of("{spec: {containers: [{name: default, env: [{name: HTTPS_PROXY, value: $(HTTP_PROXY)}, {name: no_proxy, value: $(NO_PROXY)}]}]}}"), 0, "0 warnings"),
(policy("p", "namespaces: [a], remove: ['containers[defualt].tty']"), 1, "did you mean \"default\""),
(pool("p", "namespaces: [a], match: [{spec: {dnsPolicy: none}}]", "x"), 1, "no pod has \"none\""),
(pool("a", "namespaces: [a], webhook: {enabled: false}", "x") + &pool("b", "namespaces: [a]", "z"), 0, "0 warnings"),
("apiVersion: podtailor.dev/v1alpha1\nkind: PodDefaults\nmetadata: {name: a}\napiVersion: v1\nkind: Service\n".to_owned(), 2, "put --- between"),
    ];
    for (input, code, words) in cases {
        let outcome = shell::feed("podtailor lint -f - 2>&1", &input);
        assert!(outcome.code == Some(code) && outcome.stdout.matches(words).count() == 1, "{input}\n{outcome}");
    }
}

#[test]
fn running_pod_of_another_controller_is_compared_without_what_its_policy_gave() {
    let spec = |pool: &str, agent: &str| {
        let containers = format!(
            "[{{name: default, env: [{{name: OPTIONS, value: '$(OPTIONS) {agent}'}}]}}, {{name: logs, image: '{pool}'}}]"
        );
        policy(
            "p",
            &format!(
                "namespaces: [shop], template: {{spec: {{nodeSelector: {{pool: {pool}}}, containers: {containers}}}}}"
            ),
        )
    };
    let pod = "---\n{apiVersion: v1, kind: Pod, metadata: {name: broker-0, namespace: shop, uid: a,
      annotations: {podtailor.dev/applied: 'p=0123456789;added=containers/logs:p;init=;containers=app,logs'},
      ownerReferences: [{apiVersion: example.com/v1, kind: StatefulSet, name: broker, uid: b, controller: true}]},
      spec: {nodeName: n1, nodeSelector: {pool: blue}, containers: [{name: app, image: app, env: [{name: OPTIONS, value: -own -one}]}, {name: logs, image: blue}]}}\n";
    let items = run_in(
        &[("edit.yaml", &spec("green", "-two")), ("main.yaml", &(spec("blue", "-one") + pod))],
        "podtailor diff -f edit.yaml --against main.yaml -o json",
    )
    .items();
    let change = |path: &str| {
        items[0]["changes"].as_array().unwrap().iter().find(|it| it["path"] == path).unwrap_or(&Value::Null)
    };
    assert_eq!(change("nodeSelector[pool]"), &json!({"path": "nodeSelector[pool]", "old": "blue", "new": "green"}));
    assert_eq!(change("containers[logs].image")["new"], "green");
    assert_eq!(change("containers[app].env[OPTIONS]")["new"]["value"], "-own -two");
}

#[test]
fn diff_says_who_is_in_the_share_and_fails_on_a_sidecar_that_the_level_refuses() {
    let namespace = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}}\n";
    let main = namespace.to_owned() + &(0..40).map(|n| deployment(&format!("web-{n}"), "")).collect::<String>();
    let diff = |edit: &str| {
        run_in(&[("edit.yaml", edit), ("main.yaml", &main)], "podtailor diff -f edit.yaml --against main.yaml -o json")
    };
    let items = diff(&pool("p", "namespaces: [shop], rollout: {percent: 50}", "blue")).items();
    assert!([true, false].iter().all(|share| items.iter().any(|item| item["inShare"] == *share)), "{items:?}");

    let sidecar = "namespaces: [shop], template: {spec: {containers: [{name: tap, image: tap, securityContext: {privileged: true}}]}}";
    for (settings, words) in [
        ("", "skipped spec.containers[tap]"),
        (", allowOptOut: false, webhook: {failurePolicy: Fail}", "will be refused"),
    ] {
        let outcome = diff(&policy("p", &format!("{sidecar}{settings}")));
        assert!(outcome.code == Some(1) && outcome.stdout.contains(words), "{outcome}");
    }
}

#[test]
fn comment_stays_under_its_limit_and_closes_its_last_block() {
    let edit = policy(
        "p",
        "namespaces: [shop], variables: [{name: W, from: [{field: Workload}]}], template: {metadata: {annotations: {a: \"```\\n@all $(W)\"}}}",
    );
    let main: String = (0..1500).map(|n| deployment(&format!("web-{n}"), "")).collect();
    let comment = run_in(
        &[("edit.yaml", &edit), ("main.yaml", &main)],
        "podtailor diff -f edit.yaml --against main.yaml -o markdown",
    )
    .stdout;
    assert!((50_000..60_000).contains(&comment.len()) && comment.ends_with("left out; `-o json` has all.\n"));
    let outside = Vec::from_iter(comment.split("\n```").step_by(2));
    assert!(comment.matches("\n```").count().is_multiple_of(2) && outside.iter().all(|text| !text.contains("@all")));
}

#[test]
fn report_counts_a_part_that_another_policy_overrides_as_lacking() {
    let forcing = policy(
        "forcing",
        "namespaces: [shop], match: [{spec: {hostname: '*'}}], override: {spec: {nodeSelector: {pool: red}}}",
    );
    let input = pool("p", "namespaces: [shop]", "blue")
        + &forcing
        + &deployment("forced", "hostname: a")
        + &deployment("plain", "");
    let items = shell::feed("podtailor explain pdef/p -f - -o json", input).items();
    let states = Vec::from_iter(items.iter().map(|it| json!([it["name"], it["state"], it["paths"]])));
    assert_eq!(states, [json!(["forced", "partial", ["nodeSelector[pool]"]]), json!(["plain", "complete", []])]);
}

#[test]
fn expectation_that_cannot_fail_is_refused() {
    for (expectation, words) in [
        ("has: {spec: {containers: [{name: app, env: []}]}}", "every pod fits an empty list"),
        ("lacks: [{spec: {containers: [{name: default, tty: true}]}}]", "leave the name out"),
        ("lacks: [{spec: {containers: [{imagePullPolicy: Allways}]}}]", "no pod has"),
    ] {
        run_cases(&format!("- {{name: a, object: deployment/cart, {expectation}}}"), "").assert_refused(words);
    }
}

#[test]
fn diff_fails_when_a_pod_loses_what_got_it_past_its_level() {
    let level = "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}}\n";
    let cluster = level.to_owned()
        + &policy("safe", "namespaces: [shop], remove: [hostPID]")
        + &deployment("cart", "hostPID: true");
    let outcome = run_in(&[("cluster.yaml", &cluster)], "podtailor diff --delete pdef/safe --against cluster.yaml");
    assert!(outcome.code == Some(1) && outcome.stdout.contains("hostPID"), "{outcome}");
}

#[test]
fn unlike_pods_of_another_controller_each_get_a_row() {
    let pod = |name: &str, role: &str| {
        let owner = "{apiVersion: example.com/v1, kind: Cluster, name: c, uid: '1', controller: true}";
        let metadata = format!(
            "{{name: {name}, namespace: shop, labels: {{role: {role}, pod: {name}}}, ownerReferences: [{owner}]}}"
        );
        format!(
            "---\n{{apiVersion: v1, kind: Pod, metadata: {metadata}, spec: {{containers: [{{name: a, image: a}}]}}}}\n"
        )
    };
    let input = pool("pool", "namespaces: [shop], selector: {matchLabels: {role: worker}}", "blue")
        + &pod("a", "driver")
        + &pod("b", "worker")
        + &pod("c", "worker");
    let rows = shell::feed("podtailor explain pdef/pool -o json -f -", input).items();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["name"])), ["b"]);
}
