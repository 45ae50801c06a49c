//! The outcome of the cases: for people, as JSON, and as JUnit's XML.

use console::style;
use itertools::Itertools;
use quick_xml::escape::escape;
use serde_json::json;

use super::CaseOutcome;
use crate::cli::output::{self, clean};
use crate::cli::wording;
use crate::manifest::ManifestFormat;

const MOST_NAMED: usize = 20;

fn failed(outcomes: &[CaseOutcome]) -> impl Iterator<Item = &CaseOutcome> {
    outcomes.iter().filter(|outcome| !outcome.failures.is_empty())
}

pub fn failures(outcomes: &[CaseOutcome]) -> String {
    let of_case = |CaseOutcome { test, name, failures, .. }: &CaseOutcome| {
        let lines: String = failures.iter().map(|failure| format!("  {}\n", clean(&failure.to_string()))).collect();
        format!("{} {}: {}\n{lines}", style("FAIL").red().bold(), clean(test), clean(name))
    };
    failed(outcomes).map(of_case).collect()
}

/// The last lines.
pub fn summary(outcomes: &[CaseOutcome], unapplied: &[String]) -> Vec<String> {
    let unapplied =
        (!unapplied.is_empty()).then(|| format!("applied by no case: {}", wording::first_of(unapplied, MOST_NAMED)));
    let failed = failed(outcomes).count();
    unapplied.into_iter().chain([format!("{} passed, {failed} failed", outcomes.len() - failed)]).collect()
}

pub fn json(outcomes: &[CaseOutcome]) -> String {
    let item = |CaseOutcome { test, name, place, failures, .. }: &CaseOutcome| {
        let failures = Vec::from_iter(failures.iter().map(ToString::to_string));
        json!({"test": test, "name": name, "file": &*place.file, "line": place.line, "passed": failures.is_empty(), "failures": failures})
    };
    output::items(ManifestFormat::Json, outcomes.iter().map(item).collect())
}

pub fn junit(outcomes: &[CaseOutcome]) -> String {
    // XML cannot hold control characters or these two, even escaped.
    let xml = |text: &str| escape(clean(text).replace(['\u{fffe}', '\u{ffff}'], "")).into_owned();
    let counts =
        |outcomes: &[CaseOutcome]| format!(r#"tests="{}" failures="{}""#, outcomes.len(), failed(outcomes).count());
    let mut text =
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"podtailor\" {}>\n", counts(outcomes));
    for suite in outcomes.chunk_by(|one, other| one.suite == other.suite) {
        text += &format!("  <testsuite name=\"{}\" {}>\n", xml(&suite[0].test), counts(suite));
        for CaseOutcome { test, name, place, failures, .. } in suite {
            let [test, name, file] = [test, name, &*place.file].map(xml);
            text += &format!(
                r#"    <testcase classname="{test}" name="{name}" file="{file}" line="{}">"#,
                place.line.unwrap_or(1)
            );
            if let Some(first) = failures.first() {
                let all = failures.iter().map(|failure| xml(&failure.to_string())).join("\n");
                text += &format!(r#"<failure message="{}">{all}</failure>"#, xml(&first.message));
            }
            text += "</testcase>\n";
        }
        text += "  </testsuite>\n";
    }
    text + "</testsuites>\n"
}
