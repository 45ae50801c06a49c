use proptest::prelude::*;
use serde_json::{Value, json};

use super::schema::{self, Strictness, UnknownFields, known};
use super::*;

const HEAD: &str = "apiVersion: v1\nkind: Thing\n";

fn value_of(yaml: &str) -> Value {
    let mut input = parse("a.yaml", format!("{HEAD}x: {yaml}"));
    assert_eq!(input.errors, [], "{yaml}");
    input.objects[0].value["x"].take()
}

fn errors_of(content: impl Into<Vec<u8>>) -> Vec<String> {
    parse("a.yaml", content).errors.iter().map(Diagnostic::to_string).collect()
}

/// The expected values are what kubectl gave for the same text.
#[test]
fn scalars_mean_what_they_mean_to_kubectl() {
    for (yaml, value) in [
        ("[y, n, Y, yEs, on, OFF, ~, Null]", json!([true, false, true, "yEs", true, false, null, null])),
        ("[0o17, 017, 08, 0x1F, 0X1F, 0b11, -0b11, 1_000, +1, -0]", json!([15, 15, 8, 31, 31, 3, -3, 1000, 1, 0])),
        ("[09.5, 1e3, 1., .5, -.5e-2, 1.0, 0.1_0, 1e21]", json!([9.5, 1000, 1, 0.5, -0.005, 1, 0.1, 1e21])),
        ("[_1, ._5, 1e400, 12:30, 2001-01-01, =, <<]", json!(["_1", "._5", "1e400", "12:30", "2001-01-01", "=", "<<"])),
        ("[!!str 1, !!int \"3\", !foo 3, !!binary aGk=, ! 12, 'no']", json!(["1", 3, "3", "hi", "12", "no"])),
        ("{1: a, yes: b, 1.50: c, 0x10: d}", json!({"1": "a", "true": "b", "1.5": "c", "16": "d"})),
        ("{a: 1, <<: {a: 2, b: 2}, b: 3}", json!({"a": 2, "b": 3})),
        ("{<<: [{a: 2}, {a: 3}], <<: {c: 1}}", json!({"a": 2, "c": 1})),
        ("\t1", json!(1)),
        ("[apply, -f, -]", json!(["apply", "-f", "-"])),
        ("\"b\"# comment", json!("b")),
        ("{a: 1, a: 2}", json!({"a": 2})),
        ("|\n  no final line break", json!("no final line break\n")),
    ] {
        assert_eq!(value_of(yaml), value, "{yaml}");
    }
}

#[test]
fn json_keeps_its_escapes_and_lines() {
    let text = "{\"apiVersion\":\"v1\",\"kind\":\"A\"}{\"apiVersion\":\"v1\",\n\t\"kind\":\"B\",\n\"x\":[\"\\ud83d\\ude00\\/\\\\\",\"\",\"no\",-1.5]}";
    let input = parse("a.json", text);
    assert_eq!(input.objects[1].value["x"], json!(["😀/\\", "", "no", -1.5]));
    assert_eq!(input.objects[1].diagnose("x[2]", "here").to_string(), "a.json:3: B: x[2]: here");
}

#[test]
fn broken_json_is_reported_as_json() {
    let errors = errors_of("{\"apiVersion\":\"v1\",\"kind\":\"A\"}\n{\"kind\":\n\"B\" \"x\"}");
    assert!(errors[0].starts_with("a.yaml:3: broken JSON"), "{errors:?}");
}

#[test]
fn every_broken_document_is_reported_and_the_rest_are_read() {
    let text =
        format!("a: b: c\n---\n{HEAD}---\n{HEAD}x:\n  k: 1\n  k: 2\n---\nkind: Thing\n---\n- a\n---\nx: &a [*a]\n");
    let input = parse("a.yaml", text);
    assert_eq!(input.objects.len(), 2);
    assert_eq!(Vec::from_iter(input.errors.iter().filter_map(|error| error.line)), [1, 12, 14, 16]);
}

#[test]
fn text_that_ends_or_breaks_anywhere_is_an_error_and_no_panic() {
    for broken in ["[!a, b]", "\"a\\", "[a", "\"a", "a\u{7f}", "*", "!<"] {
        assert_eq!(errors_of(format!("{HEAD}x: {broken}")).len(), 1, "{broken}");
        let input = parse("a", format!("{HEAD}x: {broken}\n---\n{HEAD}"));
        assert_eq!((input.errors.len(), input.objects.len()), (1, 1), "{broken}");
    }
}

#[test]
fn what_could_drive_a_terminal_or_pass_for_a_line_break_is_printed_escaped() {
    for text in ["a\u{202e}b", "a\u{1b}b", "a\u{85}b", "a\u{2028}b", "a\n\u{7f}b"] {
        let printed = to_yaml(&json!(text));
        assert!(printed.trim_end().bytes().all(|byte| byte.is_ascii_graphic()), "{printed}");
        assert_eq!(value_of(&printed), text);
    }
}

#[test]
fn slips_of_copying_from_a_page_are_named() {
    for (text, advice) in [
        (format!("```yaml\n{HEAD}```\n"), "remove the Markdown fence on line 1"),
        (format!("{HEAD}```\n"), "remove the Markdown fence on line 3"),
        (format!("x: 1\ny:\u{a0}1\n{HEAD}"), "line 2 has a no-break space; use plain spaces"),
        (format!("{HEAD}x:\n\u{a0}\u{a0}a: 1"), "indented with no-break spaces; use plain spaces"),
    ] {
        let errors = errors_of(text);
        assert!(errors[0].ends_with(advice), "{errors:?}");
    }
    assert_eq!(value_of("a\u{a0}b"), "a\u{a0}b");
}

#[test]
fn items_of_a_typed_list_get_its_type() {
    let input = parse("a", "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: PodList, items: [{}]}]}");
    assert_eq!(input.objects[0].value, json!({"apiVersion": "v1", "kind": "Pod"}));
}

#[test]
fn encodings_and_joined_files_are_read() {
    let text = format!("\u{feff}{HEAD}x: 日本😀\r\n---\n\u{feff}{HEAD}");
    let wide = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    for bytes in [text.clone().into_bytes(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)] {
        let input = parse("a", bytes);
        assert_eq!((input.objects.len(), &input.objects[0].value["x"]), (2, &json!("日本😀")));
    }
}

#[test]
fn bytes_that_are_not_text_are_refused_with_their_line() {
    assert_eq!(errors_of(*b"a: 1\nb: caf\xe9"), ["a.yaml:2: this is not UTF-8 text; save the file as UTF-8"]);
    assert!(errors_of(format!("{HEAD}\0x: 1"))[0].starts_with("a.yaml:3: this is not UTF-8 text"));
}

#[test]
fn nesting_is_limited_also_through_aliases() {
    let nested = |depth, inner: &str| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(value_of(&nested(99, "")).is_array());
    let through_alias = format!("[&a {}, {}]", nested(60, ""), nested(60, "*a"));
    for yaml in [nested(100, ""), nested(5000, ""), through_alias] {
        assert_eq!(errors_of(format!("{HEAD}x: {yaml}")), ["a.yaml:3: nested deeper than the limit of 100 levels"]);
    }
}

fn findings_of(spec: &str, rules: Strictness) -> (Value, Vec<String>) {
    let text = format!("apiVersion: podtailor.dev/v1alpha1\nkind: PodDefaults\nmetadata: {{name: a}}\nspec:\n{spec}");
    let mut findings = Findings::default();
    let object = &parse("a.yaml", text).objects[0];
    let mut checked = schema::check(object, known::ours("PodDefaults").unwrap(), rules, &mut findings);
    (checked.value["spec"].take(), findings.errors.iter().chain(&findings.notes).map(Diagnostic::to_string).collect())
}

#[test]
fn schema_errors_say_where_and_what_to_do() {
    let spec = "  priorty: 1
  suspend: 'true'
  initContainerPosition: last
  namespaces: shop
  template:
    tolerations: []
    metadata: {labels: {app.kubernetes.io/version: 1.10}}
    spec:
      containers:
      - ports: [{containerPort: 3000000000}]
      -
";
    let (_, errors) = findings_of(spec, Strictness { unknown: UnknownFields::Refuse, lenient: false });
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn lenient_reading_keeps_a_scalar_as_it_was_written() {
    let spec = "  Template: {metadata: {labels: {a: 1.10, b: yes, c: 010}}}\n  colour: red\n  priority:\n";
    let (value, notes) = findings_of(spec, Strictness { unknown: UnknownFields::Drop, lenient: true });
    assert_eq!(value, json!({"template": {"metadata": {"labels": {"a": "1.10", "b": "yes", "c": "010"}}}}));
    assert_eq!(notes.len(), 5);
}

fn any_json() -> impl Strategy<Value = Value> {
    let text =
        || prop_oneof!["[-?:,\\[\\]{}#&*!|>'\"%@ \t\n\r.a0<=~\\\\]{0,6}", "[0-9yYnN_.exo+-]{1,4}", ".{0,8}", "k{1100}"];
    let leaf = prop_oneof![
        8 => text().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => prop_oneof![Just(json!(null)), Just(json!(true)), Just(json!(0.25))],
    ];
    leaf.prop_recursive(3, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(crate::test_support::seeded(1000))]

    #[test]
    fn what_is_printed_reads_back_the_same(x in any_json()) {
        let object = json!({"apiVersion": "v1", "kind": "Thing", "x": x});
        for format in [ManifestFormat::Yaml, ManifestFormat::Json] {
            let text: String = format.print([object.clone(), object.clone()]).collect();
            let input = parse("a", text.clone());
            prop_assert_eq!(Vec::from_iter(input.objects.iter().map(|read| &read.value)), [&object, &object], "{}", text);
        }
    }
}
