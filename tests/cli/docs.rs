//! Runs the `console` blocks of the manual, which need no cluster, and follows its links.

use crate::examples::{Example, examples, matches};
use crate::shell;

fn assert_prints_what_it_shows(name: &str) {
    let page = shell::read(name);
    let examples = examples(&page, "```console");
    assert!(!examples.is_empty(), "{name} has no console block");
    for Example { command, shown } in examples {
        let line = command.replace("cargo run -- ", "podtailor ").replace("cargo run -q -- ", "podtailor ");
        let outcome = shell::run(&format!("exec 2>&1; {line}"));
        let printed = Vec::from_iter(outcome.stdout.lines().map(str::trim_end));
        assert!(!shown.is_empty() && matches(&shown, &printed), "{name}: $ {command}\n{outcome}");
        let shows_error = shown.iter().any(|line| line.starts_with("error:"));
        assert_eq!(outcome.code == Some(2), shows_error, "{name}: $ {command}\n{outcome}");
    }
}

#[test]
fn the_readme_prints_what_it_shows() {
    assert_prints_what_it_shows("README.md");
}

#[test]
fn the_manual_prints_what_it_shows() {
    let with_examples = Vec::from_iter(pages().into_iter().filter(|page| shell::read(page).contains("```console")));
    assert!(with_examples.len() > 5, "{with_examples:?}");
    with_examples.iter().for_each(|page| assert_prints_what_it_shows(page));
}

/// The paths of the manual's pages.
fn pages() -> Vec<String> {
    shell::run("find docs -name '*.md' | sort").stdout.lines().map(str::to_owned).collect()
}

/// As GitHub makes them of a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    let is_kept = |letter: &char| letter.is_alphanumeric() || ['-', '_'].contains(letter);
    headings.map(|heading| heading.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect()).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let mut broken = Vec::new();
    for page in pages().into_iter().chain(shell::run("ls *.md").stdout.lines().map(str::to_owned)) {
        let own_path = std::path::Path::new(shell::ROOT).join(&page);
        for found in link.captures_iter(&shell::read(&page)) {
            let target = if found[1].is_empty() { own_path.clone() } else { own_path.with_file_name(&found[1]) };
            let has_heading = |anchor: regex::Match| {
                anchors(&std::fs::read_to_string(&target).unwrap()).contains(&anchor.as_str().to_owned())
            };
            if !target.exists() || !found.get(2).is_none_or(has_heading) {
                broken.push(format!("{page}: {}", &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn dots_stand_for_any_lines_and_nothing_else_does() {
    assert!(matches(&["a", "...", "d", "..."], &["a", "b", "c", "d"]));
    assert!(!matches(&["a", "...", "c"], &["a", "c", "d"]));
    assert!(!matches(&["a"], &["a", "b"]));
    assert!(matches(&["a...c"], &["abbc"]) && !matches(&["a...c"], &["abcd"]));
}
