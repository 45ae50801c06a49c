//! Runs the `console` blocks of the manual. Each `$ command` must print the lines after it, where `...` is any lines.

use crate::shell;

const ANY_LINES: &str = "...";

struct Example<'a> {
    command: &'a str,
    shown: Vec<&'a str>,
}

fn examples(page: &str) -> Vec<Example<'_>> {
    let mut examples: Vec<Example<'_>> = Vec::new();
    let mut lines = page.lines();
    while lines.any(|line| line == "```console") {
        for line in lines.by_ref().take_while(|line| *line != "```") {
            match line.strip_prefix("$ ") {
                Some(command) => examples.push(Example { command, shown: Vec::new() }),
                None => examples.last_mut().expect("a console block opens with a command").shown.push(line),
            }
        }
    }
    examples
}

fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((&ANY_LINES, rest)) => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        Some((line, rest)) => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}

fn assert_prints_what_it_shows(name: &str) {
    let page = shell::read(name);
    let examples = examples(&page);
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
    assert_prints_what_it_shows("docs/cli.md");
    assert_prints_what_it_shows("docs/migrating.md");
    assert_prints_what_it_shows("docs/teams.md");
    assert_prints_what_it_shows("docs/kinds.md");
    assert_prints_what_it_shows("docs/rollout.md");
}

#[test]
fn dots_stand_for_any_lines_and_nothing_else_does() {
    assert!(matches(&["a", "...", "d", "..."], &["a", "b", "c", "d"]));
    assert!(!matches(&["a", "...", "c"], &["a", "c", "d"]));
    assert!(!matches(&["a"], &["a", "b"]));
}
