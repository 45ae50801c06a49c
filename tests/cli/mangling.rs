//! Feeds mangled manifests to every offline command. For a longer run: `PROPTEST_CASES=3000 cargo test mangled`.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::shell;

const CASES: u32 = 40;
const SPLINTERS: [&[u8]; 24] = [
    b"\n",
    b"\t",
    b"\r",
    b" ",
    b"- ",
    b": ",
    b"? ",
    b"---\n",
    b"...\n",
    b"[",
    b"}",
    b"\"",
    b"'",
    b"\\",
    b"&a ",
    b"*a",
    b"<<: ",
    b"|\n",
    b"!!binary ",
    b"#",
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"\xe2\x80\xa8",
];

/// A file that is right as it stands, and the commands that act on it.
#[derive(Clone, Debug)]
struct Sample {
    path: &'static str,
    commands: &'static [&'static str],
}

static SAMPLES: [Sample; 4] = [
    Sample { path: "tests/cli/fixtures/peers.yaml", commands: &["convert"] },
    Sample { path: "tests/cli/fixtures/shop.yaml", commands: &["render", "render --diff", "explain"] },
    Sample { path: "tests/cli/fixtures/other-tools.yaml", commands: &["convert"] },
    Sample { path: "tests/cli/fixtures/saved.yaml", commands: &["status --local", "explain"] },
];

static ODD_VALUES: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let strings =
        ["", "default", "primary-init", "a.b[c]", "$(", "é\u{1b}[2J日本", "9999999999Ei", "-", "0001-01-01T00:00:00Z"];
    let others = json!([null, true, -1, 0, 0.5, i32::MAX, i64::MAX, u64::MAX, [], [null], [{}], {}, {"name": "app"}]);
    strings
        .map(Value::from)
        .into_iter()
        .chain(["é".repeat(200).into()])
        .chain(others.as_array().unwrap().clone())
        .collect()
});

/// Cuts bytes out at some places, and puts syntax in.
fn mangle_text(sample: &Sample, edits: &[(Index, usize, &[u8])]) -> Vec<u8> {
    let mut text = shell::read(sample.path).into_bytes();
    for (place, cut, splinter) in edits {
        let start = place.index(text.len());
        text.splice(start..(start + cut).min(text.len()), splinter.iter().copied());
    }
    text
}

/// Keeps the syntax whole, so that the input gets past the parser and often past the schema.
fn mangle_values(sample: &Sample, edits: &[(Index, Value)]) -> Vec<u8> {
    let objects = podtailor::manifest::parse("sample", shell::read(sample.path)).objects;
    let mut items = Value::from_iter(objects.into_iter().map(|object| object.value));
    for (place, odd) in edits {
        let mut all = Vec::new();
        pointers(&items, "", &mut all);
        // A value of the same type, or none, is the likeliest to reach the code behind the schema.
        let fits = |found: &Value| odd.is_null() || std::mem::discriminant(found) == std::mem::discriminant(odd);
        if place.index(1 << 16) % 4 != 0 {
            all.retain(|pointer| items.pointer(pointer).is_some_and(fits));
        }
        if !all.is_empty() {
            *items.pointer_mut(place.get::<String>(&all)).unwrap() = odd.clone();
        }
    }
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string().into_bytes()
}

fn pointers(value: &Value, pointer: &str, all: &mut Vec<String>) {
    let fields = value.as_object().into_iter().flatten().map(|(key, field)| (key.replace('/', "~1"), field));
    let entries = value.as_array().into_iter().flatten().enumerate().map(|(index, entry)| (index.to_string(), entry));
    for (step, child) in fields.chain(entries) {
        all.push(format!("{pointer}/{step}"));
        pointers(child, &format!("{pointer}/{step}"), all);
    }
}

fn check(sample: &Sample, input: &[u8]) -> Result<(), TestCaseError> {
    for command in sample.commands {
        let outcome = shell::feed(&format!("podtailor {command} -f -"), input);
        let is_clean_end = match outcome.code {
            Some(0) => true,
            Some(1 | 3) => command.starts_with("status"),
            Some(2) => outcome.stdout.is_empty() && outcome.stderr.contains("error: "),
            _ => false,
        };
        let drives_terminal = [&outcome.stdout, &outcome.stderr].iter().any(|text| text.contains('\u{1b}'));
        prop_assert!(is_clean_end && !drives_terminal, "{command} on\n{}\n{outcome}", String::from_utf8_lossy(input));
        if *command == "convert" && outcome.code == Some(0) {
            let rendered = shell::feed("podtailor render -f -", &outcome.stdout);
            prop_assert_eq!(rendered.code, Some(0), "render refuses\n{}\n{}", outcome.stdout, rendered);
        }
    }
    Ok(())
}

#[test]
fn the_samples_pass_as_they_are() {
    for Sample { path, commands } in &SAMPLES {
        for command in *commands {
            let outcome = shell::run(&format!("podtailor {command} -f {path}"));
            assert!(outcome.code != Some(2) && !outcome.stdout.is_empty(), "{command} {path}: {outcome}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: CASES,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 30,
        ..Default::default()
    })]

    #[test]
    fn mangled_text_ends_cleanly(edits in prop::collection::vec((any::<Index>(), 0..12usize, select(&SPLINTERS)), 1..3)) {
        SAMPLES.iter().try_for_each(|sample| check(sample, &mangle_text(sample, &edits)))?;
    }

    #[test]
    fn mangled_values_end_cleanly(edits in prop::collection::vec((any::<Index>(), select(&ODD_VALUES[..])), 1..4)) {
        SAMPLES.iter().try_for_each(|sample| check(sample, &mangle_values(sample, &edits)))?;
    }
}
