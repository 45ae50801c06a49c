//! Files as people save and type them.

use serde_json::json;

use crate::shell;

const SAMPLES: [(&str, &str); 4] = [
    ("render", "tests/cli/fixtures/shop.yaml"),
    ("explain", "tests/cli/fixtures/shop.yaml"),
    ("convert", "tests/cli/fixtures/other-tools.yaml"),
    ("status --local", "tests/cli/fixtures/saved.yaml"),
];

/// The same manifests in other bytes, each with a name.
fn forms_of(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let objects = podtailor::manifest::parse("sample", text).objects;
    let doubled = text.lines().map(|line| if line == "---" { "---  # next\n\n---".to_owned() } else { line.into() });
    let mut forms = vec![
        ("UTF-16", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("CRLF with a byte-order mark", windows.into()),
        ("CR", text.replace('\n', "\r").into()),
        ("no last line break", text.trim_end().into()),
        ("empty documents", Vec::from_iter(doubled).join("\n").into()),
    ];
    // JSON has lost how a number was written, which `convert` keeps.
    if !text.contains("fission.io") {
        forms.push(("JSON", objects.iter().map(|object| format!("{:#}", object.value)).collect::<String>().into()));
    }
    forms
}

#[test]
fn every_form_of_a_file_gives_the_same_result() {
    for (command, path) in SAMPLES {
        let (line, text) = (format!("podtailor {command} -f -"), shell::read(path));
        let plain = shell::feed(&line, &text);
        assert!(!plain.stdout.is_empty(), "{command}: {plain}");
        for (form, bytes) in forms_of(&text) {
            let other = shell::feed(&line, bytes);
            assert_eq!((other.code, &other.stdout), (plain.code, &plain.stdout), "{command}, {form}: {other}");
        }
    }
}

#[test]
fn a_folder_gives_its_manifests_in_name_order_and_its_subfolders_only_when_asked() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("b")).unwrap();
    for (file, name) in [("d.json", "d"), ("a.yml", "a"), ("b/c.yaml", "c"), ("e.txt", "e")] {
        let spec = json!({"containers": [{"name": "app", "image": "app"}]});
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec});
        std::fs::write(folder.path().join(file), pod.to_string()).unwrap();
    }
    for (flag, names) in [("", vec!["a", "d"]), ("-R", vec!["a", "c", "d"])] {
        let items = shell::run(&format!("podtailor render -o json {flag} -f {}", folder.path().display())).items();
        assert_eq!(Vec::from_iter(items.iter().map(|item| &item["metadata"]["name"])), names);
    }
}

#[test]
fn errors_of_every_kind_and_file_are_reported_together() {
    let outcome = shell::run("podtailor render -f tests/cli/fixtures/faults.yaml -f docs/examples/web.yaml -f nowhere");
    outcome.assert_refused("nowhere: no such file");
    insta::assert_snapshot!(outcome);
}

#[test]
fn validate_warn_drops_an_unknown_field_of_ours_only() {
    let input = "{apiVersion: v1, kind: List, items: [
        {apiVersion: podtailor.dev/v1alpha1, kind: PodDefaults, metadata: {name: a},
         spec: {namespaces: [default], template: {spec: {colour: red, subdomain: a}}}},
        {apiVersion: v1, kind: Pod, metadata: {name: b}, spec: {containers: [{name: b, image: b}], newer: 1}}]}";
    shell::feed("podtailor render -f -", input).assert_refused("spec.template.spec.colour: unknown field");
    let outcome = shell::feed("podtailor render -f - -o json --validate=warn", input);
    let pod = outcome.items().pop().unwrap();
    assert!(pod["spec"]["newer"] == 1 && pod["spec"]["subdomain"] == "a" && pod["spec"]["colour"].is_null(), "{pod}");
    assert!(outcome.stderr.contains("colour: unknown field, dropped"), "{outcome}");
}

#[test]
fn a_repeated_key_counts_last_in_other_kinds_and_is_an_error_in_ours() {
    let list =
        |item: &str| format!("apiVersion: v1\nkind: List\nitems:\n- {{{item},\n  metadata: {{name: a, name: b}}}}");
    let pod = list("apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: a}]}");
    let outcome = shell::feed("podtailor render -f - -o json", pod);
    assert_eq!(outcome.items()[0]["metadata"]["name"], "b");
    let note = "note: <stdin>:5: Pod/b: metadata.name: this key is given twice, first on line 5; the last one counts\n";
    assert_eq!(outcome.stderr, note);
    let ours = list("apiVersion: podtailor.dev/v1alpha1, kind: Environment, spec: {runtime: {image: a}}");
    for command in shell::OFFLINE_COMMANDS {
        shell::feed(&format!("podtailor {command} -f -"), &ours)
            .assert_refused("given twice, first on line 5; keep one");
    }
}
